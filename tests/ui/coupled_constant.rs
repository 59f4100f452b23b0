use efh::harmonium;

#[harmonium(visible = Gaussian(couple = [1, x]), hidden = Bernoulli)]
struct Digits;

fn main() {
    println!("{}", <Digits as efh::Harmonium>::NAME);
}
