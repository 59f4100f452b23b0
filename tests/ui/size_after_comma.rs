use efh::harmonium;

#[harmonium(visible = Gaussian, hidden = [Bernoulli, 16])]
struct Digits;

fn main() {
    println!("{}", <Digits as efh::Harmonium>::NAME);
}
