//! Scores a `BernoulliRBM` that scikit-learn trained on MNIST's pixels above 127, exactly and by AIS.
//!
//! `cargo run --release --example sklearn -- MODEL.safetensors MNIST_DIRECTORY`

use std::path::Path;

use efh::prelude::*;

#[harmonium(visible = Bernoulli, hidden = Bernoulli)]
struct Rbm;

fn main() -> efh::Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [file, directory] = &arguments[..] else {
        eprintln!("usage: sklearn MODEL.safetensors MNIST_DIRECTORY");
        std::process::exit(2);
    };
    let pixels = |name: &str| {
        Dataset::from_idx(Path::new(directory).join(name))?.map(|pixel| f64::from(pixel > 127.0))
    };
    let (train, test) = (pixels("train-images-idx3-ubyte.gz")?, pixels("t10k-images-idx3-ubyte.gz")?);
    let model = Model::<Rbm, f64>::from_sklearn(file)?;
    println!("exact test log-likelihood: {:.6}", model.log_likelihood(&test)?);
    println!("exact log Z: {:.6}", model.log_z()?);
    println!("estimated log Z: {}", model.anneal(&train, &Ais::default())?);
    Ok(())
}
