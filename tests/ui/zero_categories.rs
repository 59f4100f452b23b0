use efh::prelude::*;

#[harmonium(visible = Categorical(0), hidden = Bernoulli)]
struct Topics;

fn main() {
    let _ = Topics::new(3, 4);
}
