//! Trains an RBM on MNIST, and scores the test images.
//!
//! `cargo run --release --example mnist -- DIRECTORY small` takes the pixels above 127 and 16 hidden units,
//! and scores exactly. `large` draws pixels as Bernoulli(value / 255), each training image eight times and
//! each test image once, takes 500 hidden units, and scores by AIS and RAISE. The directory holds the gzipped idx files.
//! Both draw the filters, some samples and the learning curve.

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
        [directory, "large"] => large(Path::new(directory)),
        _ => Err("give the directory of MNIST, and `small` or `large`".into()),
    }
}

fn small(directory: &Path) -> Outcome<()> {
    let [train, test] = read(directory, 1, |pixel| pixel > 127.0)?;
    let model = train_timed(16, &train, &Pcd::new(1).epochs(20).learning_rate(0.01))?;
    println!("exact test log-likelihood: {:.2}", model.log_likelihood(&test)?);
    Ok(())
}

fn large(directory: &Path) -> Outcome<()> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let [train, test] = read(directory, 8, |pixel| pixel > 0.0 && random.random_bool(pixel / 255.0))?;
    // With this many hidden units a jump is never accepted.
    let trainer =
        Pcd::new(3).jumps(false).epochs(11).learning_rate(0.003).weight_decay(1.5e-5).averaging(0.2);
    let model = train_timed(500, &train, &trainer)?;

    let ais = Ais::default().steps(20_000);
    let log_z = model.anneal(&train, &ais)?;
    println!("log Z: {log_z}");
    println!("test log-likelihood by AIS: {}", model.log_likelihood_given(&test, &log_z)?);
    println!("test log-likelihood by RAISE: {}", model.reverse_anneal(&train, &test, &ais)?);
    Ok(())
}

/// The training images, `copies` times over, and the test images.
fn read(directory: &Path, copies: usize, mut is_on: impl FnMut(f64) -> bool) -> efh::Result<[Dataset; 2]> {
    let mut split = |name, copies| {
        let grey = Dataset::from_idx(directory.join(format!("{name}-images-idx3-ubyte.gz")))?;
        let mut image = |row| {
            (0..grey.columns())
                .map(|column| grey.get(row, column).is_some_and(&mut is_on))
                .collect::<Vec<_>>()
        };
        Dataset::from_rows((0..copies * grey.rows()).map(|index| image(index % grey.rows())))
    };
    Ok([split("train", copies)?, split("t10k", 1)?])
}

/// Trains a model, and draws what it has learnt.
fn train_timed(hidden: usize, data: &Dataset, trainer: &Pcd) -> Outcome<Model<Mnist>> {
    let (mut model, started) = (Mnist::new(hidden)?, Instant::now());
    let mut curves = Curves::new().title("MNIST");
    model.fit_with(data, trainer, |report, _| {
        println!("{report}, after {:.0?}", started.elapsed());
        curves.push_report(report);
    })?;

    let samples = model.sample(100, &Sampling::default())?.visible;
    ImageGrid::filters(&model, 28, 28).save(pictures::path("mnist-filters.png")?)?;
    ImageGrid::rows(&samples, 28, 28).save(pictures::path("mnist-samples.png")?)?;
    curves.save(pictures::path("mnist-learning.svg")?)?;
    Ok(model)
}
