use efh::harmonium;

#[harmonium(visible = Gaussian(couple = [x * x * x]), hidden = Bernoulli)]
struct Digits;

fn main() {
    println!("{}", <Digits as efh::Harmonium>::NAME);
}
