use efh::harmonium;

#[harmonium(visible = Gaussian, hiden = Bernoulli)]
struct Digits;

fn main() {
    println!("{}", <Digits as efh::Harmonium>::NAME);
}
