use efh::harmonium;

#[harmonium(visible = Gaussian, hidden = Bernoulli, hidden = Gaussian)]
struct Digits;

fn main() {
    println!("{}", <Digits as efh::Harmonium>::NAME);
}
