use efh::prelude::*;

#[harmonium(hidden = [Bernoulli; 4])]
struct Patient {
    #[unit(Categorical)]
    region: f32,
}

fn main() {
    let _ = Patient::new();
    let _ = Patient::read_csv("patients.csv");
}
