use efh::prelude::*;

#[derive(Category)]
enum Region {
    North,
    South,
}

#[harmonium(hidden = [Bernoulli; 4])]
struct Patient {
    #[unit(Gaussian)]
    region: Region,
}

fn main() {
    let _ = Patient::new();
    let _ = Patient::read_csv("patients.csv");
}
