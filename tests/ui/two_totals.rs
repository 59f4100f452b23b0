use efh::prelude::*;

#[harmonium(visible = (Multinomial, [Multinomial; 5]), hidden = Bernoulli)]
struct Topics;

fn main() {
    let _ = Topics::new(3, 4);
}
