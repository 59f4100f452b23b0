use efh::prelude::*;

#[harmonium(visible = Mixture, hidden = Bernoulli)]
struct Declared;

fn main() {
    let _ = Declared::explain();
}
