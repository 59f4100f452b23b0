use efh::prelude::*;

#[harmonium(visible = MultivariateGaussian(couple = all), hidden = Bernoulli)]
struct Declared;

fn main() {
    let _ = Declared::explain();
}
