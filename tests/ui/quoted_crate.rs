use efh::prelude::*;

#[harmonium(visible = Gaussian, hidden = Bernoulli, crate = "efh")]
struct Digits;

fn main() {
    let _ = Digits::new(3, 4);
}
