//! Every built-in scalar family's draws, at the ordinary and the extreme reference points.

use efh::Float;
use efh::codegen::{ScalarFamily, Scalars, Stream};
use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;
use serde_json::Value;

use crate::families::every_family::{EveryFamily, FAMILIES};

const DRAWS: usize = 100_000;

/// The mean and the variance must each lie within five standard errors, plus what rounding to `epsilon` explains.
fn assert_moments(what: &str, draws: &[f64], mean: f64, variance: f64, epsilon: f64) {
    let (draws, count) = (DVector::from_column_slice(draws), draws.len() as f64);
    let (deviations, rounding) = (draws.add_scalar(-mean), 8.0 * epsilon * mean.abs());
    let (error, allowed) = (deviations.mean(), 5.0 * (variance / count).sqrt() + rounding);
    assert!(error.abs() <= allowed, "{what}: the mean is {error:e} from {mean}, beyond {allowed:e}");

    // Where fewer than one draw is expected to differ from the rest, there is no variance to measure.
    if draws.min() < draws.max() || variance * count > 1.0 {
        let squares = deviations.map(|deviation| deviation * deviation);
        let allowed =
            5.0 * (squares.variance() / count).sqrt() + rounding * (rounding + 2.0 * variance.sqrt());
        let found = squares.mean();
        assert!((found - variance).abs() <= allowed, "{what}: the variance is {found}, not {variance}");
    }
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

fn uncoupled<T: Float>(theta: Vec<f64>) -> Model<EveryFamily, T> {
    let model = Model::<EveryFamily, T>::new().unwrap();
    let w = DMatrix::zeros(model.w().nrows(), 1);
    model.with_parameters(&theta.into(), &DVector::zeros(1), &w).unwrap()
}

/// Each family's point number `round`, starting again where a family has fewer.
fn points(round: usize) -> [Value; FAMILIES.len()] {
    let file: Value = serde_json::from_str(include_str!("../../reference/families.json")).unwrap();
    FAMILIES.map(|(name, _)| file[name][round % file[name].as_array().unwrap().len()].clone())
}

fn assert_chains_have_the_reference_moments<T: Float>() {
    const MOST_POINTS: usize = 9;
    for round in 0..MOST_POINTS {
        let points = points(round);
        let model = uncoupled::<T>(points.iter().flat_map(|point| numbers(&point["eta"])).collect());
        let mut chains = model.chains(DRAWS, round as u64).unwrap();
        chains.sweep().unwrap();
        // Whatever is drawn is also valid as data.
        model.free_energies(&Dataset::from_rows(chains.visible().chunks(FAMILIES.len())).unwrap()).unwrap();

        for (column, ((name, statistics), point)) in FAMILIES.into_iter().zip(&points).enumerate() {
            let eta = numbers(&point["eta"]);
            if matches!(name, "Gamma" | "Beta") && eta[0] < -0.5 {
                // Here x itself has lost its logarithm to rounding, so the next test takes the statistics.
                continue;
            }
            for (a, statistic) in statistics.iter().enumerate() {
                let cells = chains.visible().iter().skip(column).step_by(FAMILIES.len());
                let draws: Vec<f64> = cells.map(|&x| statistic(x)).collect();
                let (mean, variance) = (numbers(&point["mean"])[a], numbers(&point["covariance"][a])[a]);
                let what = format!("statistic {a} of {name} at {eta:?} in {}", T::NAME);
                assert_moments(&what, &draws, mean, variance, T::EPSILON);
            }
        }
    }
}

#[test]
fn h16_draws_have_their_means_and_variances_in_f32() {
    assert_chains_have_the_reference_moments::<f32>();
}

#[test]
fn h16_draws_have_their_means_and_variances_in_f64() {
    assert_chains_have_the_reference_moments::<f64>();
}

/// The statistics that a chain of a two-parameter unit carries, rounded to `f32`.
trait Carried {
    fn carried(eta: [f64; 2]) -> [Vec<f64>; 2];
}

impl<F: ScalarFamily<2> + Default> Carried for Scalars<F, 2> {
    fn carried(eta: [f64; 2]) -> [Vec<f64>; 2] {
        assert!(const { F::LANE_BY_LANE }, "the chains of this family draw in f64");
        let mut stream = Stream::new(5, [0; 3]);
        let draws: Vec<[f64; 2]> = (0..DRAWS).map(|_| F::default().draw(eta, &mut stream).1).collect();
        [0, 1].map(|a| draws.iter().map(|statistics| f64::from(statistics[a] as f32)).collect())
    }
}

#[harmonium(visible = Beta, hidden = Bernoulli)]
struct Proportions;

#[harmonium(visible = Gamma, hidden = Bernoulli)]
struct Durations;

#[test]
fn h20_small_shapes_keep_their_logarithms() {
    // The moments of a logarithm are differences of ψ and ψ′, here from mpmath.
    let epsilon = f32::EPSILON.into();
    for logarithms in <Proportions as Harmonium>::Visible::carried([-0.9, -0.9]) {
        assert_moments("a logarithm of Beta(0.1, 0.1)", &logarithms, -5.134715, 75.165922, epsilon);
    }
    let [logarithms, values] = <Durations as Harmonium>::Visible::carried([-0.99, -1.0]);
    assert_moments("ln x of Gamma(0.01)", &logarithms, -100.560885, 10001.621214, epsilon);
    assert_moments("x of Gamma(0.01)", &values, 0.01, 0.01, epsilon);
}

#[test]
fn a_count_too_large_for_f32_is_drawn_as_in_f64() {
    let mut points = points(0);
    points[FAMILIES.iter().position(|family| family.0 == "Poisson").unwrap()]["eta"][0] = 100.0.into();
    let theta: Vec<f64> = points.iter().flat_map(|point| numbers(&point["eta"])).collect();
    let (single, double) = (uncoupled::<f32>(theta.clone()), uncoupled::<f64>(theta));
    let (mut single, mut double) = (single.chains(1, 0).unwrap(), double.chains(1, 0).unwrap());
    single.sweep().and(double.sweep()).unwrap();
    assert_eq!(single.visible(), double.visible());
    assert!(single.visible().iter().any(|count| (count.ln() - 100.0).abs() < 1e-9));
}
