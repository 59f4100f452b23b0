//! The default `Em` finds the best fit, whatever the seed.

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;
use efh::{Float, Result};

use crate::common::{RealsBits, RealsReals, column, noise};
use crate::mixtures::{Diagonal, Full, Tied, assert_near};

#[harmonium(visible = Poisson, hidden = Mixture)]
struct Counts;

#[harmonium(visible = Gamma, hidden = Mixture)]
struct Waits;

#[harmonium(visible = Binomial(5000), hidden = Mixture)]
struct Trials;

/// For each of 20 seeds, a fit to draws of the `truth` comes within 0.02 of its mean log-density.
#[track_caller]
fn assert_finds<H: Harmonium>(fresh: Result<Model<H>>, truth: &[Component], rows: usize) {
    let (fresh, mut misses) = (fresh.unwrap(), Vec::new());
    let truth = fresh.clone().with_components(truth).unwrap();
    for seed in 0..20 {
        let data = truth.sample(rows, &Sampling::default().seed(seed)).unwrap().visible;
        let report = fresh.clone().fit(&data, &Em::default().seed(seed)).unwrap();
        misses.push(truth.log_likelihood(&data).unwrap() - report.log_likelihood);
    }
    assert!(misses.iter().all(|&miss| miss < 0.02), "{misses:.3?}");
}

fn rates(shares_and_rates: &[(f64, f64)]) -> Vec<Component> {
    shares_and_rates.iter().map(|&(share, rate)| Component::new(share).term("rate", [rate])).collect()
}

fn normal(share: f64, mean: &[f64], covariance: &[f64]) -> Component {
    Component::normal(
        share,
        DVector::from_row_slice(mean),
        DMatrix::from_row_slice(mean.len(), mean.len(), covariance),
    )
}

#[test]
fn m9_smoothing_and_the_ridge_follow_each_components_scale() {
    assert_finds(Counts::new(1, 2), &rates(&[(0.05, 0.5), (0.95, 5000.0)]), 1000);
    let chances =
        [(0.05, 1e-4), (0.95, 0.9)].map(|(share, p)| Component::new(share).term("probability", [p]));
    assert_finds(Trials::new(1, 2), &chances, 1000);
    assert_finds(Diagonal::new(1, 2), &[normal(0.3, &[0.0], &[1e-9]), normal(0.7, &[10.0], &[4.0])], 1000);
}

#[test]
fn m10_the_scale_of_the_weights_changes_no_parameter() -> Result<()> {
    let fit = |values: &[f64], weights: &[f64], scale: f64| {
        let (data, mut model) =
            (column(values).with_weights(weights.iter().map(|weight| weight * scale))?, Counts::new(1, 2)?);
        let score = model.fit(&data, &Em::default())?.log_likelihood;
        Ok::<_, efh::Error>((score, model.bic(&data)?, model.w().as_slice().to_vec()))
    };
    for (values, weights) in
        [(&[2.0, 100.0][..], &[1.0, 1.0][..]), (&[0.0, 1.0, 7.0, 9.0], &[5.0, 1.0, 2.0, 3.0])]
    {
        for scale in [1e-6, 500.0] {
            assert_near(&fit(values, weights, scale)?.2, &fit(values, weights, 0.5)?.2, 1e-9);
        }
    }
    // ½ Poisson(2) + ½ Poisson(100) gives −2.958. n is the weights' sum, and at least the number of rows.
    for (scale, n) in [(0.5, 2.0_f64), (500.0, 1000.0)] {
        let (score, bic, _) = fit(&[2.0, 100.0], &[1.0, 1.0], scale)?;
        assert_near(&[score, bic], &[-2.958, 3.0 * n.ln() - 2.0 * n * score], 0.002);
    }
    Ok(())
}

#[test]
fn m11_seeds_follow_the_familys_divergence() {
    assert_finds(
        Counts::new(1, 5),
        &rates(&[0.1, 10.0, 100.0, 1000.0, 10_000.0].map(|rate| (0.2, rate))),
        1000,
    );
    let waits = [1e3, 30.0, 1.0, 0.03, 1e-3]
        .map(|rate| Component::new(0.2).term("shape", [8.0]).term("rate", [rate]));
    assert_finds(Waits::new(1, 5), &waits, 500);
}

#[test]
fn m12_thin_clusters_side_by_side_are_told_apart() {
    let (along, across) = (400.0, 1.0);
    let covariance =
        [along + across, along - across, along - across, along + across].map(|entry| entry / 2.0);
    let at =
        |share, offset: f64| normal(share, &[offset / 2_f64.sqrt(), -offset / 2_f64.sqrt()], &covariance);
    assert_finds(Full::new(2, 2), &[at(0.5, -4.0), at(0.5, 4.0)], 1000);
    assert_finds(Full::new(2, 3), &[at(0.5, -9.0), at(0.3, 0.0), at(0.2, 9.0)], 1000);
    assert_finds(Tied::new(2, 2), &[at(0.7, -4.0), at(0.3, 4.0)], 1000);
}

#[test]
fn m13_every_row_can_become_a_seed() -> Result<()> {
    let unit = |share, mean| normal(share, &[mean], &[1.0]);
    // Two far groups of ten rows; then one of fifty that lies between the others, at the mean of all.
    for (big, small) in [([0.0, 8.0], vec![(100.0, 10), (-100.0, 10)]), ([-40.0, 60.0], vec![(0.0, 50)])] {
        let mut truth = vec![unit(0.6, big[0]), unit(0.4, big[1])];
        let bulk =
            Diagonal::new(1, 2)?.with_components(&truth)?.sample(50_000, &Sampling::default())?.visible;
        let (mut values, mut noise) = (bulk.to_matrix().as_slice().to_vec(), noise(3));
        for &(centre, rows) in &small {
            values.extend((0..rows).map(|_| centre + 3_f64.sqrt() * noise()));
            truth.push(unit(f64::from(rows) / 50_000.0, centre));
        }
        let (data, fresh) = (column(&values), Diagonal::new(1, truth.len())?);
        let best = fresh.clone().with_components(&truth)?.log_likelihood(&data)?;
        let stream = Chunks::new(|| values.chunks(5000).map(|chunk| Ok(column(chunk))));
        for seed in 0..20 {
            let em = Em::default().seed(seed);
            let report = if seed % 4 == 0 {
                fresh.clone().fit(&stream, &em)?
            } else {
                fresh.clone().fit(&data, &em)?
            };
            assert!(best - report.log_likelihood < 0.002, "{report}, and the truth is {best}");
        }
    }
    Ok(())
}

/// Five columns j · (z + `blur` · noise), each in its own `unit`.
fn collinear(blur: f64, unit: impl Fn(i32) -> f64) -> Dataset {
    let mut noise = noise(5);
    let row = |_| {
        let z = 3_f64.sqrt() * noise();
        [1, 2, 3, 4, 5].map(|j| unit(j) * f64::from(j) * (z + blur * 3_f64.sqrt() * noise()))
    };
    Dataset::from_rows((0..1000).map(row)).unwrap()
}

fn fitted<H: Harmonium, T: Float>(
    model: Result<Model<H, T>>,
    data: &Dataset,
    trainer: &impl efh::Trainer,
) -> f64 {
    let mut model = model.unwrap();
    model.fit(data, trainer).unwrap();
    model.log_likelihood(data).unwrap()
}

/// The mean log-density of the normal distribution with the data's mean and covariance, which no other reaches.
fn best_normal(data: &Dataset) -> f64 {
    let mut centred = data.to_matrix();
    centred.column_iter_mut().for_each(|mut column| column.add_scalar_mut(-column.mean()));
    let root = (centred.tr_mul(&centred) / data.rows() as f64).cholesky().unwrap();
    -0.5 * (root.ln_determinant() + data.columns() as f64 * (1.0 + std::f64::consts::TAU.ln()))
}

#[test]
fn m14_factor_analysis_of_collinear_columns_is_the_same_in_f32() {
    for data in
        [collinear(1e-3, |_| 1.0), collinear(1e-3, |j| 1e3_f64.powi(j % 3 - 1)), collinear(1e-4, |_| 1e5)]
    {
        let [single, double] = [
            fitted(RealsReals::new(5, 1), &data, &Em::default()),
            fitted(Model::<RealsReals, f64>::new(5, 1), &data, &Em::default()),
        ];
        // Its five spare parameters gain the full covariance χ²₅ / 2000, which is above 0.012 once in 4,000 data sets.
        assert!(
            (single - double).abs() < 0.002 && (0.0..0.012).contains(&(best_normal(&data) - single)),
            "{single}, {double}"
        );
    }
}

#[test]
fn m15_a_model_has_no_more_parameters_than_its_data_can_show() {
    #[harmonium(visible = Bernoulli, hidden = Mixture)]
    struct Classes;

    assert_eq!([1, 3, 9].map(|factors| RealsReals::new(4, factors).unwrap().free_parameters()), [12, 14, 14]);
    assert_eq!([1, 2, 3].map(|classes| Classes::new(3, classes).unwrap().free_parameters()), [3, 7, 7]);
}

#[test]
fn m16_gradient_trainers_come_near_em_on_correlated_columns() {
    for data in [collinear(0.03, |_| 1.0), collinear(1e-3, |j| 10_f64.powi(j))] {
        let model = || RealsReals::new(5, 1);
        let best = fitted(model(), &data, &Em::default());
        let reached =
            [fitted(model(), &data, &Pcd::default()), fitted(model(), &data, &Exact::default().epochs(300))];
        assert_near(&reached, &[best; 2], 0.05);
    }
}

#[test]
fn m16_a_frozen_lambda_is_no_worse_than_the_start_far_from_zero() {
    let mut noise = noise(8);
    for (centre, frozen) in [
        (2005.0, Frozen::Biases(Side::Hidden)),
        (-1e5, Frozen::Unit(Side::Hidden, 0)),
        (40.0, Frozen::Biases(Side::Hidden)),
    ] {
        let row = |row: i32| {
            [centre + 4.0 * noise(), f64::from(row % 2) * 6.0 + noise(), f64::from(row % 2) * -6.0 + noise()]
        };
        let data = Dataset::from_rows((0..400).map(row)).unwrap();
        let start = fitted(RealsBits::new(3, 3), &data, &Independent::default());
        let reached = fitted(RealsBits::new(3, 3), &data, &Pcd::default().frozen([frozen]));
        assert!(reached > start + 0.5, "{reached} from {start}, near {centre}");
    }
}

#[test]
fn a_small_cluster_keeps_no_stray_rows_of_a_large_one() -> Result<()> {
    let sizes = [20, 50, 100, 500, 2000];
    for seed in 0..20 {
        let (mut noise, mut values) = (noise(seed), Vec::new());
        for size in sizes {
            let centre = [(); 10].map(|()| 10.0 * noise());
            values
                .extend(centre.iter().cycle().take(10 * size).map(|mean| mean + noise() + noise() + noise()));
        }
        let (data, mut model, mut found) = (Dataset::from_vec(values, 10)?, Full::new(10, 5)?, [0; 5]);
        model.fit(&data, &Em::default().seed(seed))?;
        model.predict(&data)?.iter().for_each(|&component| found[component] += 1);
        found.sort_unstable();
        assert_eq!(found, sizes, "seed {seed}");
    }
    Ok(())
}
