use efh::harmonium;

#[harmonium(visible = Gaussian, hidden = Bernoulli, crate = "efh")]
struct Digits;

fn main() {
    println!("{}", <Digits as efh::Harmonium>::NAME);
}
