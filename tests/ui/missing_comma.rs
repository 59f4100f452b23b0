use efh::harmonium;

#[harmonium(visible = Gaussian hidden = Bernoulli)]
struct Digits;

fn main() {
    println!("{}", <Digits as efh::Harmonium>::NAME);
}
