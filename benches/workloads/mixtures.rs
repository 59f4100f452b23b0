//! EM in f64: full-covariance Gaussians on MNIST averaged over square blocks, and latent classes of bits.

use std::path::Path;
use std::time::Instant;

use efh::Start;
use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;

use crate::Outcome;
use crate::inputs::{PIXELS, mnist};

const ROWS: usize = 60_000;
const SIDE: usize = 28;

#[harmonium(visible = MultivariateGaussian, hidden = Mixture)]
struct Clusters;

/// Starts from the first rows as means, and ends with a pass that scores the data.
pub fn gaussian(data: &Path, block: usize, components: usize, steps: usize) -> efh::Result<Outcome> {
    let (values, columns) =
        (pooled(&mnist(data, "train", ROWS, |pixel| pixel as u8), block), PIXELS / block.pow(2));
    let covariance = DMatrix::identity(columns, columns) / 100.0;
    let around = |mean| Component::normal(1.0, DVector::from_row_slice(mean), covariance.clone());
    let start: Vec<_> = values.chunks(columns).take(components).map(around).collect();
    let mut model = Model::<Clusters, f64>::new(columns, components)?.with_components(&start)?;
    let em = Em::default().start(Start::Given).iterations(steps).tolerance(0.0).ridge(1e-4);

    let started = Instant::now();
    let train = Dataset::from_slice(&values, columns)?;
    let report = model.fit(&train, &em)?;
    let check = model.log_likelihood(&train)?;
    let seconds = started.elapsed().as_secs_f64();
    assert_eq!((report.iterations, train.rows()), (steps, ROWS));
    Ok(Outcome { seconds, check })
}

#[harmonium(visible = Bernoulli, hidden = Mixture)]
struct Classes;

/// Starts a fifth of the way from the data's mean to each of the first rows.
pub fn latent_class(data: &Path) -> efh::Result<Outcome> {
    let (classes, steps, rows) =
        (16, 100, Dataset::from_csv(data.join("binary/baudio.train.csv.gz"))?.to_matrix());
    let around =
        |row| Component::new(1.0).term("probability", &(0.2 * rows.row(row) + 0.8 * rows.row_mean()));
    let mut model = Model::<Classes, f64>::new(rows.ncols(), classes)?
        .with_components(&Vec::from_iter((0..classes).map(around)))?;
    let (em, values) =
        (Em::default().start(Start::Given).iterations(steps).tolerance(0.0).smoothing(0.0), rows.transpose());

    let started = Instant::now();
    let train = Dataset::from_slice(values.as_slice(), rows.ncols())?;
    let report = model.fit(&train, &em)?;
    let check = model.log_likelihood(&train)?;
    let seconds = started.elapsed().as_secs_f64();
    assert_eq!(report.iterations, steps);
    Ok(Outcome { seconds, check })
}

/// The mean of each block of each image, from 0 to 1.
fn pooled(pixels: &[u8], block: usize) -> Vec<f64> {
    let side = SIDE / block;
    let mut means = vec![0.0; pixels.len() / block.pow(2)];
    for (image, means) in pixels.chunks(PIXELS).zip(means.chunks_mut(side * side)) {
        for (index, &pixel) in image.iter().enumerate() {
            means[index / SIDE / block * side + index % SIDE / block] += f64::from(pixel);
        }
        means.iter_mut().for_each(|mean| *mean /= 255.0 * block.pow(2) as f64);
    }
    means
}
