use efh::harmonium;

#[harmonium(visible = (), hidden = Bernoulli)]
struct Digits;

fn main() {
    println!("{}", <Digits as efh::Harmonium>::NAME);
}
