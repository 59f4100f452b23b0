use efh::prelude::*;

#[harmonium(visible = Gaussian(3 stats), hidden = Bernoulli)]
struct Digits;

fn main() -> efh::Result<()> {
    let data = Csv::new().without(["digit"]).read("digits.csv")?;
    let mut model = Digits::new(data.columns(), 16)?;
    model.fit(&data, &Pcd::default().epochs(50).seed(7))?;
    println!("{:.2} nats a row", model.log_likelihood(&data)?);

    let features = model.transform(&data)?; // an nalgebra matrix
    println!("{} rows of {} features", features.nrows(), features.ncols());
    model.save("digits.safetensors") // `Digits::load` reads it back
}
