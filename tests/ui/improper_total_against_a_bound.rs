use efh::prelude::*;

#[harmonium(visible = Multinomial, hidden = Gamma, improper)]
struct Declared;

fn main() {
    let _ = Declared::explain();
}
