//! Trains an RBM on MNIST, and scores the test images.
//!
//! `cargo run --release --example mnist -- DIRECTORY small` takes the pixels above 127 and 16 hidden units,
//! and scores exactly. `large` draws each image's pixels once as Bernoulli(value / 255), takes 500 hidden units, and
//! scores by AIS and RAISE. `validate` does the same with the last 10,000 training images in place of the test images,
//! which is how the settings were chosen. The directory holds the gzipped idx files.
//! All draw the filters, some samples and the learning curve.

#[path = "shared/pictures.rs"]
mod pictures;

use std::path::Path;
use std::time::Instant;

use efh::Ais;
use efh::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

#[harmonium(visible = [Bernoulli; 784], hidden = Bernoulli)]
struct Mnist;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

fn main() -> Outcome<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [directory, "small"] => small(Path::new(directory)),
        [directory, "large"] => large(drawn(Path::new(directory))?),
        [directory, "validate"] => {
            let [train, _] = drawn(Path::new(directory))?;
            large([train.select_rows(0..50_000)?, train.select_rows(50_000..train.rows())?])
        }
        _ => Err("give the directory of MNIST, and `small`, `large` or `validate`".into()),
    }
}

fn small(directory: &Path) -> Outcome<()> {
    let [train, test] = read(directory, |pixel| pixel > 127.0)?;
    let (model, curves) = train_timed(16, &train, &Pcd::new(1).epochs(20).learning_rate(0.01))?;
    println!("exact test log-likelihood: {:.2}", model.log_likelihood(&test)?);
    draw(&model, &curves)
}

fn drawn(directory: &Path) -> efh::Result<[Dataset; 2]> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    read(directory, |pixel| pixel > 0.0 && random.random_bool(pixel / 255.0))
}

fn large([train, test]: [Dataset; 2]) -> Outcome<()> {
    // With this many hidden units a jump is never accepted.
    let trainer =
        Pcd::new(3).jumps(false).epochs(200).learning_rate(0.0025).weight_decay(5e-5).l1(4e-5).averaging(0.2);
    let (model, curves) = train_timed(500, &train, &trainer)?;

    let ais = Ais::default().steps(20_000);
    let log_z = model.anneal(&train, &ais)?;
    println!("log Z: {log_z}");
    println!("test log-likelihood by AIS: {}", model.log_likelihood_given(&test, &log_z)?);
    println!("test log-likelihood by RAISE: {}", model.reverse_anneal(&train, &test, &ais)?);
    draw(&model, &curves)
}

/// The training images and the test images.
fn read(directory: &Path, mut is_on: impl FnMut(f64) -> bool) -> efh::Result<[Dataset; 2]> {
    let mut split = |name| {
        let grey = Dataset::from_idx(directory.join(format!("{name}-images-idx3-ubyte.gz")))?;
        let image = |row| {
            (0..grey.columns())
                .map(|column| grey.get(row, column).is_some_and(&mut is_on))
                .collect::<Vec<_>>()
        };
        Dataset::from_rows((0..grey.rows()).map(image))
    };
    Ok([split("train")?, split("t10k")?])
}

fn train_timed(hidden: usize, data: &Dataset, trainer: &Pcd) -> Outcome<(Model<Mnist>, Curves)> {
    let (mut model, started) = (Mnist::new(hidden)?, Instant::now());
    let mut curves = Curves::new().title("MNIST");
    model.fit_with(data, trainer, |report, _| {
        println!("{report}, after {:.0?}", started.elapsed());
        curves.push_report(report);
    })?;
    Ok((model, curves))
}

fn draw(model: &Model<Mnist>, curves: &Curves) -> Outcome<()> {
    let samples = model.sample(100, &Sampling::default())?.visible;
    ImageGrid::filters(model, 28, 28).save(pictures::path("mnist-filters.png")?)?;
    ImageGrid::rows(&samples, 28, 28).save(pictures::path("mnist-samples.png")?)?;
    curves.save(pictures::path("mnist-learning.svg")?)?;
    Ok(())
}
