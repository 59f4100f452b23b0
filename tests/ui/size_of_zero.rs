use efh::harmonium;

#[harmonium(visible = Gaussian, hidden = [Bernoulli; 0])]
struct Digits;

fn main() {
    println!("{}", <Digits as efh::Harmonium>::NAME);
}
