use efh::prelude::*;

#[harmonium(visible = Gaussian, hidden = [Bernoulli; UNITS - 8])]
struct Digits;

const UNITS: usize = 8;

fn main() {
    let _ = Digits::new(3);
}
