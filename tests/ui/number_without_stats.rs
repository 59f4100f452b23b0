use efh::harmonium;

#[harmonium(visible = Gaussian(3), hidden = Bernoulli)]
struct Digits;

fn main() {
    println!("{}", <Digits as efh::Harmonium>::NAME);
}
