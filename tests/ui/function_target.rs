#[efh::harmonium(visible = Gaussian, hidden = Bernoulli)]
fn digits() {}

fn main() {
    digits();
}
