//! The four classic harmoniums, each trained on the digits and read back in its usual terms.

use efh::prelude::*;

#[harmonium(visible = Bernoulli, hidden = Bernoulli)]
struct Binary;

#[harmonium(visible = Gaussian, hidden = Bernoulli)]
struct RealToBinary;

#[harmonium(visible = Bernoulli, hidden = Gaussian)]
struct BinaryToReal;

#[harmonium(visible = Gaussian, hidden = Gaussian)]
struct Factors;

fn main() -> efh::Result<()> {
    // Six pixels from the middle of each image.
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/data/digits.csv");
    let grey = Csv::new().column_range(25..31).read(path)?;
    let black_and_white = grey.map(|pixel| f64::from(pixel > 7.0))?;

    show("Bernoulli–Bernoulli", Binary::new(6, 3)?, &black_and_white, "probability")?;
    show("Gaussian–Bernoulli", RealToBinary::new(6, 3)?, &grey, "std_dev")?;
    show("Bernoulli–Gaussian", BinaryToReal::new(6, 3)?, &black_and_white, "probability")?;
    show("Gaussian–Gaussian", Factors::new(6, 3)?, &grey, "std_dev")
}

fn show<H: Harmonium>(title: &str, mut model: Model<H>, data: &Dataset, term: &str) -> efh::Result<()> {
    let (train, held_out) = data.hold_out_every(5)?;
    model.fit(&train, &Pcd::default())?;
    println!("{title}: {:.3} nats a held-out row", model.log_likelihood(&held_out)?);

    let terms = model.terms();
    if let (Some(values), Some(w)) = (terms.get(Side::Visible, term), terms.w()) {
        println!("  {term}: {:.2?}", values.as_slice());
        println!("  w of the first hidden unit: {:.2?}", w.column(0).as_slice());
    }
    Ok(())
}
