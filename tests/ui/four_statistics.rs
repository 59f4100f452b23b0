use efh::prelude::*;

#[harmonium(visible = Gaussian(4 stats), hidden = Bernoulli)]
struct Digits;

fn main() {
    let _ = Digits::new(3, 4);
}
