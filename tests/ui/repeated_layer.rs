use efh::prelude::*;

#[harmonium(visible = Gaussian, hidden = Bernoulli, hidden = Gaussian)]
struct Digits;

fn main() {
    let _ = Digits::new(3, 4);
}
