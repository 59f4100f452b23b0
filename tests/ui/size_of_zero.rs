use efh::prelude::*;

#[harmonium(visible = Gaussian, hidden = [Bernoulli; 0])]
struct Digits;

fn main() {
    let _ = Digits::new(3);
}
