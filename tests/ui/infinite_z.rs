use efh::prelude::*;

#[harmonium(visible = Gaussian(couple = all), hidden = Gaussian)]
struct Digits;

fn main() {
    let _ = Digits::new(3, 4);
}
