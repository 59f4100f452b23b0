use efh::prelude::*;

#[derive(Harmonium)]
#[harmonium(hidden = Bernoulli)]
struct Digits;

fn main() {
    let _ = Digits::new(3, 4);
}
