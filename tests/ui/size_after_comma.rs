use efh::prelude::*;

#[harmonium(visible = Gaussian, hidden = [Bernoulli, 16])]
struct Digits;

fn main() {
    let _ = Digits::new(3);
}
