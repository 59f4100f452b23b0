use efh::prelude::*;

#[harmonium(visible = Bernoulli, hidden = Multinomial)]
struct Topics;

fn main() {
    let _ = Topics::new(3, 4);
}
