use efh::prelude::*;

#[harmonium(visible = Gaussian(couple = [1, x]), hidden = Bernoulli)]
struct Digits;

fn main() {
    let _ = Digits::new(3, 4);
}
