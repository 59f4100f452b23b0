use efh::prelude::*;

#[harmonium(visible = Gaussian, hidden = Mixture(3))]
struct Declared;

fn main() {
    let _ = Declared::explain();
}
