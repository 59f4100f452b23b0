use efh::prelude::*;

#[derive(Harmonium)]
struct Digits;

fn main() {
    let _ = Digits::new(3, 4);
}
