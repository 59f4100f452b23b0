use efh::harmonium;

#[harmonium(visible = Gaussian, hidden = Bernoulli)]
enum Digits {}

fn main() {
    println!("{}", <Digits as efh::Harmonium>::NAME);
}
