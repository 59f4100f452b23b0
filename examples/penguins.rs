//! Models a table of penguins as records: measurements and categories in one visible layer.

use efh::prelude::*;

#[derive(Category, Debug)]
enum Species {
    Adelie,
    Chinstrap,
    Gentoo,
}

#[derive(Category, Debug)]
enum Island {
    Biscoe,
    Dream,
    Torgersen,
}

#[derive(Category, Debug)]
enum Sex {
    Female,
    Male,
}

#[derive(Harmonium, Debug)]
#[harmonium(hidden = [Bernoulli; 8])]
struct Penguin {
    #[unit(Categorical)]
    species: Species,
    #[unit(Categorical)]
    island: Island,
    #[unit(Categorical)]
    sex: Sex,
    #[unit(Gaussian)]
    bill_length_mm: f32,
    #[unit(Gaussian)]
    bill_depth_mm: f32,
    #[unit(Gaussian)]
    flipper_length_mm: u16,
    #[unit(Gaussian)]
    body_mass_g: u32,
}

fn main() -> efh::Result<()> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/data/penguins.csv");
    let penguins: Vec<Penguin> = Csv::new().drop_incomplete_rows().read_records(path)?;
    let (train, held_out) = Dataset::from_records(&penguins)?.hold_out_every(5)?;

    let mut model = Penguin::new()?;
    model.fit(&train, &Exact::default())?;
    println!("training log-likelihood in nats a row: {:.2}", model.log_likelihood(&train)?);
    println!("held-out log-likelihood in nats a row: {:.2}", model.log_likelihood(&held_out)?);

    println!("\nPenguins drawn from the model:");
    for penguin in model.sample(5, &Sampling::default())?.visible.to_records::<Penguin>()? {
        println!("{penguin:.1?}");
    }

    println!("\nWeights from each species to the hidden units:");
    for (label, weights) in Species::LABELS.iter().zip(model.weights_of("species")?.row_iter()) {
        let weights: Vec<_> = weights.iter().map(|weight| format!("{weight:6.1}")).collect();
        println!("{label:<10}{}", weights.join(" "));
    }
    Ok(())
}
