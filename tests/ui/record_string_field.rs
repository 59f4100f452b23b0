use efh::prelude::*;

#[harmonium(hidden = [Bernoulli; 4])]
struct Patient {
    #[unit(Gaussian)]
    name: String,
}

fn main() {
    let _ = Patient::new();
    let _ = Patient::read_csv("patients.csv");
}
