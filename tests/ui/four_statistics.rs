use efh::harmonium;

#[harmonium(visible = Gaussian(4 stats), hidden = Bernoulli)]
struct Digits;

fn main() {
    println!("{}", <Digits as efh::Harmonium>::NAME);
}
