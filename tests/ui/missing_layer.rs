use efh::harmonium;

#[harmonium(visible = Gaussian)]
struct Digits;

fn main() {
    println!("{}", <Digits as efh::Harmonium>::NAME);
}
