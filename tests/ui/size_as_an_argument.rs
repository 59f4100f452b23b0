use efh::prelude::*;

#[harmonium(visible = Multinomial(100), hidden = Bernoulli)]
struct Topics;

fn main() {
    let _ = Topics::new(3, 4);
}
