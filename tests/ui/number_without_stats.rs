use efh::prelude::*;

#[harmonium(visible = Gaussian(3), hidden = Bernoulli)]
struct Digits;

fn main() {
    let _ = Digits::new(3, 4);
}
