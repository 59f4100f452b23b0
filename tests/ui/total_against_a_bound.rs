use efh::prelude::*;

#[harmonium(visible = Multinomial, hidden = Gaussian(couple = all))]
struct Topics;

fn main() {
    let _ = Topics::new(3, 4);
}
