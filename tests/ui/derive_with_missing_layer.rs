#[derive(efh::Harmonium)]
#[harmonium(hidden = Bernoulli)]
struct Digits;

fn main() {
    println!("{}", <Digits as efh::Harmonium>::NAME);
}
