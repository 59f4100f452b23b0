use efh::prelude::*;

#[harmonium(visible = Gamma, hidden = Poisson)]
struct Topics;

fn main() {
    let _ = Topics::new(3, 4);
}
