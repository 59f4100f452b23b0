use efh::prelude::*;

#[harmonium(visible = Gaussian, hidden = (Mixture, [Bernoulli; 2]))]
struct Declared;

fn main() {
    let _ = Declared::explain();
}
