//! Random draws: fresh each time, repeatable by seed, and from the right distribution.

use efh::Float;
use efh::prelude::*;

use crate::common::{BitsBits, Classic, RealsBits, assert_mean, correlated_rows, parameters, test_classics};

const DRAWS: usize = 100_000;

#[harmonium(visible = Gaussian(1 stat), hidden = Gaussian(2 stats))]
struct FewerStatistics;

test_classics!(draws_differ_within_a_run_and_runs_repeat in f32);
fn draws_differ_within_a_run_and_runs_repeat<H: Classic, T: Float>() {
    // W is zero, so every sweep draws from the same conditionals.
    let model = H::sized::<T>(64, 3);
    let run = |seed| {
        let mut chains = model.chains(2, seed).unwrap();
        [(); 2].map(|()| chains.sweep().map(|()| chains.visible().to_vec()).unwrap())
    };
    let [first, second] = run(7);
    assert_ne!(first, second);
    assert_ne!(first[..64], first[64..]);
    assert_ne!(run(8)[0], first);
    assert_eq!(run(7), [first, second]);
}

test_classics!(training_repeats_with_its_seed in f32);
fn training_repeats_with_its_seed<H: Classic, T: Float>() {
    let data = correlated_rows(H::KINDS[0], 50, 5);
    let [first, again, other] = [7, 7, 8].map(|seed| {
        let mut model = H::sized::<T>(5, 3);
        model.fit(&data, &Pcd::default().epochs(3).seed(seed)).unwrap();
        parameters(&model)
    });
    assert_eq!(first, again);
    assert_ne!(first, other);
}

/// Draws one unit of an uncoupled model, whose mean and variance are then its own.
fn assert_moments<H: Harmonium, T: Float>(model: &Model<H, T>, side: Side, mean: f64, variance: f64) {
    let mut chains = model.chains(DRAWS, 3).unwrap();
    chains.sweep().unwrap();
    let draws = if side == Side::Visible { chains.visible() } else { chains.hidden() };
    assert_mean(&format!("the mean of {model:?}"), draws.iter().copied(), mean);
    assert_mean(&format!("the variance of {model:?}"), draws.iter().map(|x| (x - mean).powi(2)), variance);
}

fn assert_families_have_their_moments<T: Float>() {
    let terms = Terms::new().visible("probability", [0.01]).hidden("probability", [0.7]);
    let model = BitsBits::sized::<T>(1, 1).with_terms(&terms).unwrap();
    assert_moments(&model, Side::Visible, 0.01, 0.0099);
    assert_moments(&model, Side::Hidden, 0.7, 0.21);

    let terms = Terms::new().visible("mean", [-300.0]).visible("std_dev", [0.25]);
    assert_moments(&RealsBits::sized::<T>(1, 1).with_terms(&terms).unwrap(), Side::Visible, -300.0, 0.0625);

    let terms = Terms::new().visible("mean", [1.5]).hidden("mean", [-2.0]).hidden("std_dev", [3.0]);
    let model = Model::<FewerStatistics, T>::new(1, 1).unwrap().with_terms(&terms).unwrap();
    assert_moments(&model, Side::Visible, 1.5, 1.0);
    assert_moments(&model, Side::Hidden, -2.0, 9.0);
}

#[test]
fn each_family_draws_with_its_mean_and_variance() {
    assert_families_have_their_moments::<f32>();
    assert_families_have_their_moments::<f64>();
}
