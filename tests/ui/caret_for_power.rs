use efh::harmonium;

#[harmonium(visible = Gaussian(couple = [x, x ^ 2]), hidden = Bernoulli)]
struct Digits;

fn main() {
    println!("{}", <Digits as efh::Harmonium>::NAME);
}
