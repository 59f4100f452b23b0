use efh::prelude::*;

#[harmonium(visible = Gaussian, hidden = Bernoulli)]
struct Digits {
    r#type: u8,
}

fn main() {
    let _ = Digits::new(3, 4);
}
