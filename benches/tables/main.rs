//! `cargo bench --bench tables -- JOB`, where the job is one of these:
//!
//! - `coverage [SIMULATIONS]`: how often 95% intervals from multiple imputation hold a true slope.
//! - `surprise FILE`: how well surprise and a z-score find spoilt numbers.
//! - `size ROWS COLUMNS [BUDGET]`: the time and the memory of a fit to numbers.

mod coverage;

use std::time::Instant;

use efh::Result;
use efh::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let words = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    match Vec::from_iter(words.iter().map(String::as_str))[..] {
        [] | ["coverage"] => coverage(200)?,
        ["coverage", count] => coverage(count.parse()?)?,
        ["surprise", file] => surprise(&Dataset::from_csv(file)?)?,
        ["size", rows, columns] => size(rows.parse()?, columns.parse()?, &Automatic::default())?,
        ["size", rows, columns, budget] => {
            size(rows.parse()?, columns.parse()?, &Automatic::default().budget(budget.parse()?))?
        }
        _ => return Err("give `coverage`, `surprise FILE` or `size ROWS COLUMNS`".into()),
    }
    Ok(())
}

fn coverage(count: u64) -> Result<()> {
    let simulate = |seed| efh::with_threads(1, || coverage::pooled_slope(300, seed, &Automatic::default()))?;
    let pooled = (0..count).into_par_iter().map(simulate).collect::<Result<Vec<_>>>()?;
    let covers = pooled
        .iter()
        .filter(|own| own.interval(0.95).is_ok_and(|interval| interval.contains(&coverage::SLOPE)));
    let [slope, error] = [|own: &efh::Pooled| own.estimate, |own: &efh::Pooled| own.standard_error]
        .map(|part| pooled.iter().map(part).sum::<f64>() / count as f64);
    println!(
        "{} of {count} intervals hold {}; the mean slope is {slope:.3} ± {error:.3}",
        covers.count(),
        coverage::SLOPE
    );
    Ok(())
}

/// Half of the spoilt cells are multiplied by 10, and half take another row's value. A cell that stays the same is not spoilt.
fn surprise(clean: &Dataset) -> Result<()> {
    let (mut random, truth) = (Xoshiro256PlusPlus::seed_from_u64(0), clean.to_matrix());
    let numeric = Vec::from_iter((0..clean.columns()).filter(|&column| clean.labels(column).is_none()));
    let cells = Vec::from_iter(
        (0..clean.rows())
            .flat_map(|row| numeric.iter().map(move |&column| (row, column)))
            .filter(|&cell| !truth[cell].is_nan()),
    );
    let (mut places, mut kinds) = (cells.iter(), Vec::new());
    let spoilt = clean.map(|value| {
        let (column, is_spoilt) = (places.next().map_or(0, |cell| cell.1), random.random_bool(0.01));
        let (is_swapped, other) =
            (random.random_bool(0.5), clean.get(random.random_range(0..clean.rows()), column));
        let changed = if is_swapped { other.unwrap_or(value) } else { 10.0 * value };
        kinds.push((is_spoilt && changed != value).then_some(is_swapped));
        if is_spoilt { changed } else { value }
    })?;
    let (surprises, values) =
        (Table::fit(&spoilt, &Automatic::default())?.surprise(&spoilt)?.to_matrix(), spoilt.to_matrix());
    let moments = Vec::from_iter(values.column_iter().map(|column| {
        let known = efh::nalgebra::DVector::from_vec(
            column.iter().copied().filter(|value| !value.is_nan()).collect(),
        );
        (known.mean(), known.variance().sqrt())
    }));
    let z_scores =
        values.map_with_location(|_, column, value| (value - moments[column].0).abs() / moments[column].1);
    println!("{:10} {:>8} {:>10} {:>8} {:>18}", "AUC", "all", "times 10", "swapped", "average precision");
    for (name, scores) in [("surprise", surprises), ("z-score", z_scores)] {
        let mut ranked = Vec::from_iter(cells.iter().map(|&cell| scores[cell]).zip(kinds.iter().copied()));
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let [all, tenfold, swapped] = [None, Some(false), Some(true)].map(|kind| auc(&ranked, kind));
        let found =
            Vec::from_iter((1..).zip(&ranked).filter(|own| own.1.1.is_some()).map(|own| f64::from(own.0)));
        let precision =
            (1..).zip(&found).map(|(hits, rank)| f64::from(hits) / rank).sum::<f64>() / found.len() as f64;
        println!("{name:10} {all:8.3} {tenfold:10.3} {swapped:8.3} {precision:18.3}");
    }
    Ok(())
}

/// The chance that a spoilt cell, of one kind or of any, ranks above a clean one. Ties count half.
fn auc(ranked: &[(f64, Option<bool>)], kind: Option<bool>) -> f64 {
    let (mut spoilt, mut clean, mut wins) = (0.0, 0.0, 0.0);
    for tied in ranked.chunk_by(|a, b| a.0 == b.0) {
        let own =
            tied.iter().filter(|cell| cell.1.is_some() && (kind.is_none() || cell.1 == kind)).count() as f64;
        let others = tied.iter().filter(|cell| cell.1.is_none()).count() as f64;
        (wins, spoilt, clean) = (wins + others * (spoilt + own / 2.0), spoilt + own, clean + others);
    }
    wins / (spoilt * clean)
}

/// Each column follows the one before it, and every third is skewed.
fn size(rows: usize, columns: usize, trainer: &Automatic) -> Result<()> {
    let (mut random, mut last) = (Xoshiro256PlusPlus::seed_from_u64(0), 0.0);
    let cell = |index: usize| {
        last = if index.is_multiple_of(columns) { 0.0 } else { 0.8 * last }
            + random.sample::<f64, _>(StandardNormal);
        if (index % columns).is_multiple_of(3) { last.exp() } else { last }
    };
    let (data, started) =
        (Dataset::from_vec((0..rows * columns).map(cell).collect(), columns)?, Instant::now());
    let report = Table::fit(&data, trainer)?.report().clone();
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown").trim();
    println!(
        "{:.1} s for {} updates, ending with {} epochs; peak memory {peak}",
        started.elapsed().as_secs_f64(),
        report.updates,
        report.chosen.epochs
    );
    Ok(())
}
