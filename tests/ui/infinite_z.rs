use efh::harmonium;

#[harmonium(visible = Gaussian(couple = all), hidden = Gaussian)]
struct Digits;

fn main() {
    println!("{}", <Digits as efh::Harmonium>::NAME);
}
