use efh::prelude::*;

#[harmonium(visible = Poisson, hidden = Gaussian)]
struct Topics;

fn main() {
    let _ = Topics::new(3, 4);
}
