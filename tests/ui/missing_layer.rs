use efh::prelude::*;

#[harmonium(visible = Gaussian)]
struct Digits;

fn main() {
    let _ = Digits::new(3, 4);
}
