//! Pairs of angles: the backbone of a protein.
//!
//! `cargo run --release --example angles -- FILE` reads the columns `phi` and `psi`, in radians. Without a
//! path it draws angles of its own.

mod shared;

use efh::nalgebra::DMatrix;
use efh::prelude::*;

#[harmonium(visible = [VonMises; 2], hidden = Bernoulli)]
struct Backbone;

fn main() -> efh::Result<()> {
    let data = match std::env::args().nth(1) {
        Some(path) => Csv::new().columns(["phi", "psi"]).read(path)?,
        None => draw_angles()?,
    };
    let model = shared::train_and_compare(Backbone::new(6)?, &data)?;

    let rows = data.select_rows(0..data.rows().min(3))?;
    let (given, rebuilt) =
        (rows.to_matrix().map(f64::to_degrees), model.reconstruct(&rows)?.map(f64::to_degrees));
    for (given, rebuilt) in given.row_iter().zip(rebuilt.row_iter()) {
        println!(
            "({:.0}°, {:.0}°) is near the mode ({:.0}°, {:.0}°)",
            given[0], given[1], rebuilt[0], rebuilt[1]
        );
    }
    Ok(())
}

/// Two clusters, between which a hidden unit turns both mean directions by a half circle.
fn draw_angles() -> efh::Result<Dataset> {
    let terms = Terms::new()
        .visible("mean_direction", [0.0, 0.0])
        .visible("concentration", [4.0, 4.0])
        .weights(DMatrix::from_column_slice(4, 1, &[-8.0, 0.0, -8.0, 0.0]));
    Ok(Backbone::new(1)?.with_terms(&terms)?.sample(1000, &Sampling::default())?.visible)
}
