use efh::harmonium;

#[harmonium(visible = Gausian, hidden = Bernoulli)]
struct Digits;

fn main() {
    println!("{}", <Digits as efh::Harmonium>::NAME);
}
