//! One epoch in file order, in f32, by plain SGD from weights N(0, 0.01²).

use std::path::Path;
use std::time::Instant;

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;
use efh::{Report, Svmlight, Trainer};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::{Distribution, Normal};

use crate::Outcome;
use crate::inputs::{PIXELS, mnist};

#[harmonium(visible = Bernoulli, hidden = Bernoulli)]
pub struct Binary;

#[harmonium(visible = Gaussian(1 stat), hidden = Bernoulli)]
struct Grey;

#[harmonium(visible = Poisson, hidden = Bernoulli)]
struct Topics;

#[harmonium(visible = Categorical, hidden = Bernoulli)]
struct Potts;

const LETTERS: usize = 21;
const WORDS: usize = 2000;

macro_rules! plain_epoch {
    ($trainer:expr, $batch:expr, $rate:expr) => {
        $trainer
            .epochs(1)
            .batch_size($batch)
            .learning_rate($rate)
            .optimiser(Optimiser::sgd())
            .schedule(Schedule::Constant)
            .shuffled(false)
            .centred(false)
            .scaled(false)
    };
}

pub fn rbm(data: &Path, rows: usize, hidden: usize, batch: usize, rate: f64) -> efh::Result<Outcome> {
    let read = |split, rows| mnist(data, split, rows, |pixel| u8::from(pixel > 127.0));
    let (train, test) = (read("train", rows), Dataset::from_slice(&read("t10k", 10_000), PIXELS)?);
    let mut model = start(Binary::new(PIXELS, hidden)?, DVector::zeros(PIXELS))?;
    let trainer = plain_epoch!(Pcd::new(1).chains(batch).jumps(false), batch, rate);
    let seconds = time(&mut model, || Dataset::from_slice(&train, PIXELS), &trainer, batch)?;
    Ok(Outcome { seconds, check: explained_variance(&model, &test)? })
}

pub fn gaussian_rbm(data: &Path) -> efh::Result<Outcome> {
    let read = |split, rows| mnist(data, split, rows, |pixel| pixel as f32 / 64.0);
    let (train, test) = (read("train", 60_000), Dataset::from_slice(&read("t10k", 10_000), PIXELS)?);
    let mut model = start(Grey::new(PIXELS, 256)?, column_means(&train, PIXELS))?;
    let seconds =
        time(&mut model, || Dataset::from_vec(train, PIXELS), &plain_epoch!(Cd::new(1), 100, 0.005), 100)?;
    Ok(Outcome { seconds, check: explained_variance(&model, &test)? })
}

pub fn topics(data: &Path) -> efh::Result<Outcome> {
    let read = |split| -> efh::Result<Vec<u8>> {
        let (counts, _) = Svmlight::new(WORDS, 1).read(data.join(format!("20newsgroups/{split}.svm.gz")))?;
        Ok(counts.to_matrix().transpose().iter().map(|&count| count.min(5.0) as u8).collect())
    };
    let (train, test) = (read("train")?, Dataset::from_slice(&read("test")?, WORDS)?);
    let mut model =
        start(Topics::new(WORDS, 128)?, column_means(&train, WORDS).map(|mean| (mean + 1e-4).ln()))?;
    // The peers leave out the last, short batch.
    let whole_batches = train.len() - train.len() % (100 * WORDS);
    let seconds = time(
        &mut model,
        || Dataset::from_slice(&train[..whole_batches], WORDS),
        &plain_epoch!(Cd::new(1), 100, 0.05),
        100,
    )?;
    Ok(Outcome { seconds, check: explained_variance(&model, &test)? })
}

pub fn potts(data: &Path) -> efh::Result<Outcome> {
    let alignment = Dataset::from_fasta(data.join("proteins/kunitz.fasta.gz"))?;
    let (sites, codes) = (
        alignment.columns(),
        Vec::from_iter(alignment.to_matrix().transpose().iter().map(|&code| code as u8)),
    );
    let one_hot = Vec::from_iter(
        codes.iter().flat_map(|&code| (0..LETTERS).map(move |letter| u8::from(letter == usize::from(code)))),
    );
    let theta = column_means(&one_hot, sites * LETTERS).map(|mean| (mean + 1e-4).ln());
    let (mut model, copies) = (start(Potts::new(vec![LETTERS; sites], 100)?, theta)?, codes.repeat(5));
    let whole_batches = &copies[..copies.len() - copies.len() % (100 * sites)];
    let trainer = plain_epoch!(Pcd::new(1).chains(100).jumps(false), 100, 0.05);
    let seconds = time(&mut model, || Dataset::from_slice(whole_batches, sites), &trainer, 100)?;

    // `reconstruct` would give each site's likeliest letter, and the check needs its probabilities.
    let given = DMatrix::from_row_slice(alignment.rows(), sites * LETTERS, &one_hot).map(f64::from);
    let mut means =
        model.w() * model.transform(&Dataset::from_slice(&codes, sites)?)?.cast::<f64>().transpose();
    let theta = model.theta();
    means.column_iter_mut().for_each(|mut eta| eta += &theta);
    for site in means.as_mut_slice().chunks_mut(LETTERS) {
        let sum: f64 = site.iter().map(|eta| eta.exp()).sum();
        site.iter_mut().for_each(|eta| *eta = eta.exp() / sum);
    }
    Ok(Outcome {
        seconds,
        check: 1.0
            - (means.transpose() - &given).norm_squared() / given.len() as f64 / given.row_variance().mean(),
    })
}

fn column_means<V: Copy + Into<f64>>(values: &[V], columns: usize) -> DVector<f64> {
    let mut sums = DVector::zeros(columns);
    values.iter().enumerate().for_each(|(index, &value)| sums[index % columns] += value.into());
    sums * columns as f64 / values.len() as f64
}

fn start<H: Harmonium>(model: Model<H>, theta: DVector<f64>) -> efh::Result<Model<H>> {
    let (mut random, normal) =
        (Xoshiro256PlusPlus::seed_from_u64(0), Normal::new(0.0, 0.01).expect("σ is positive"));
    let w = DMatrix::from_fn(theta.len(), model.feature_count(), |_, _| normal.sample(&mut random));
    model.with_parameters(&theta, &DVector::zeros(w.ncols()), &w)
}

/// The seconds of an epoch. `pack` makes the training set.
fn time<H: Harmonium>(
    model: &mut Model<H>,
    pack: impl FnOnce() -> efh::Result<Dataset>,
    trainer: &impl Trainer<Report = Report>,
    batch: usize,
) -> efh::Result<f64> {
    let started = Instant::now();
    let train = pack()?;
    let report = model.fit(&train, trainer)?;
    let seconds = started.elapsed().as_secs_f64();
    assert_eq!((report.updates, report.rows), (train.rows() / batch, train.rows()));
    Ok(seconds)
}

/// The share of the test set's variance that one mean-field reconstruction explains.
fn explained_variance<H: Harmonium>(model: &Model<H>, test: &Dataset) -> efh::Result<f64> {
    let (mut error, mut sums, mut squares) = (0.0, DVector::zeros(test.columns()), 0.0);
    for start in (0..test.rows()).step_by(500) {
        let part = test.select_rows(start..test.rows().min(start + 500))?;
        let given = part.to_matrix();
        error += (model.reconstruct(&part)? - &given).norm_squared();
        sums += given.row_sum_tr();
        squares += given.norm_squared();
    }
    Ok(1.0 - error / (squares - sums.norm_squared() / test.rows() as f64))
}
