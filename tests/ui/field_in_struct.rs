use efh::harmonium;

#[harmonium(visible = Gaussian, hidden = Bernoulli)]
struct Digits {
    r#type: u8,
}

fn main() {
    println!("{}", <Digits as efh::Harmonium>::NAME);
}
