//! Model files, checkpoints and streams.

mod atomic;
#[allow(unused_macros, unused_imports)]
mod damage;
mod files;
mod guards;
pub mod resuming;
mod streams;

use std::path::PathBuf;

use efh::prelude::*;

/// It has origins, a family whose statistics are nearly collinear, labels and gaps.
#[harmonium(visible = (Gaussian, Gamma, Categorical), hidden = Bernoulli)]
struct Table;

#[harmonium(visible = MultivariateGaussian, hidden = Mixture)]
struct Clusters;

#[harmonium(visible = Multinomial, hidden = Bernoulli)]
struct Topics;

const PENGUINS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data/penguins.csv");
const TABLE: [&str; 5] = ["bill_length_mm", "body_mass_g", "bill_depth_mm", "species", "sex"];

/// The rows are sorted by species.
fn penguins() -> Dataset {
    Csv::new().columns(TABLE).read(PENGUINS).unwrap()
}

fn table() -> Model<Table> {
    Table::new(2, 1, [3, 2], 3).unwrap()
}

fn measurements() -> Dataset {
    penguins().select_columns(0..3).unwrap()
}

fn documents() -> Dataset {
    let mut noise = crate::common::noise(3);
    let row = |row: usize| [0, 1, 2, 3, 4].map(|word| ((noise() + 1.0) * ((row + word) % 3) as f64).round());
    Dataset::from_rows((0..90).map(row)).unwrap()
}

/// A path in a folder that goes when this does.
fn scratch() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.safetensors");
    (folder, path)
}

/// The bytes of the model's checkpoint, which are equal only if all its state is.
fn checkpoint_bytes(model: &impl SaveModel) -> Vec<u8> {
    let (_folder, path) = scratch();
    model.save_checkpoint(&path).unwrap();
    std::fs::read(path).unwrap()
}
