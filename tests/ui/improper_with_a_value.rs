use efh::prelude::*;

#[harmonium(visible = Gaussian, hidden = Gaussian, improper = true)]
struct Topics;

fn main() {
    let _ = Topics::new(3, 4);
}
