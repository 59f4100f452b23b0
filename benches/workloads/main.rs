//! The workloads that are timed beside scikit-learn, NumPy and JAX.
//!
//! `cargo bench --bench workloads -- NAME DATA_DIRECTORY` prints `{"seconds": …, "check": …}`. Reading files
//! and computing a training workload's check are outside the timed part; converting and checking the data
//! are inside it.

mod annealing;
mod exact;
mod gibbs;
mod inputs;
mod mixtures;
mod training;

use std::path::Path;
use std::process::ExitCode;

/// A workload's time, and the value that shows that it did the same work as its peers.
struct Outcome {
    seconds: f64,
    check: f64,
}

type Workload = fn(&Path) -> efh::Result<Outcome>;

const WORKLOADS: &[(&str, Workload)] = &[
    ("rbm", |data| training::rbm(data, 60_000, 500, 100, 0.05)),
    ("rbm-small-batch", |data| training::rbm(data, 20_000, 256, 10, 0.02)),
    ("gaussian-rbm", training::gaussian_rbm),
    ("gmm-4d", |data| mixtures::gaussian(data, 14, 8, 50)),
    ("gmm-49d", |data| mixtures::gaussian(data, 4, 16, 5)),
    ("gibbs-small", gibbs::small),
    ("topics", training::topics),
    ("potts", training::potts),
    ("latent-class", mixtures::latent_class),
    ("ais", annealing::ais),
    ("exact-log-z", exact::log_z),
];

fn main() -> efh::Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let chosen = WORKLOADS.iter().find(|(name, _)| arguments.first().is_some_and(|first| first == name));
    let (Some((_, workload)), [_, data]) = (chosen, arguments.as_slice()) else {
        let names: Vec<_> = WORKLOADS.iter().map(|(name, _)| *name).collect();
        eprintln!("usage: cargo bench --bench workloads -- NAME DATA_DIRECTORY\nnames: {}", names.join(", "));
        return Ok(ExitCode::FAILURE);
    };
    let Outcome { seconds, check } = workload(Path::new(data))?;
    println!(r#"{{"seconds": {seconds}, "check": {check}}}"#);
    Ok(ExitCode::SUCCESS)
}
