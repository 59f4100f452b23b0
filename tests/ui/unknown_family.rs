use efh::prelude::*;

#[harmonium(visible = Gausian, hidden = Bernoulli)]
struct Digits;

fn main() {
    let _ = Digits::new(3, 4);
}
