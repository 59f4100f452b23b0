use efh::prelude::*;

#[harmonium(visible = Gaussian, hidden = Bernoulli)]
enum Digits {}

fn main() {
    let _ = Digits::new(3, 4);
}
