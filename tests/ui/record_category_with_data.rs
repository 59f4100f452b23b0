use efh::prelude::*;

#[derive(Category)]
enum Region {
    North,
    Other(String),
}

#[harmonium(hidden = [Bernoulli; 4])]
struct Patient {
    #[unit(Categorical)]
    region: Region,
}

fn main() {
    let _ = Patient::new();
    let _ = Patient::read_csv("patients.csv");
}
