use efh::harmonium;

#[harmonium(visible = Gaussian, hidden = [Bernoulli; UNITS - 8])]
struct Digits;

const UNITS: usize = 8;

fn main() {
    println!("{}", <Digits as efh::Harmonium>::NAME);
}
