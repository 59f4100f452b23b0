use efh::prelude::*;

#[harmonium(visible = Gaussian(couple = [x, x ^ 2]), hidden = Bernoulli)]
struct Digits;

fn main() {
    let _ = Digits::new(3, 4);
}
