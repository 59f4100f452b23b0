//! The emitted functions: the engine is held to them, and they are held to independent truth.

mod drivers;
mod engine;
mod truth;
mod usage;

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;
use efh::rows::{RowModel, State};
use efh::{Float, Input};

use crate::common::noise;

efh::family! {
    /// A user's family, whose x is not among its statistics.
    pub Rayleigh {
        support: x in positive,
        statistics: { a: x * x },
        log_base: ln(x),
        domain: a < 0,
        log_partition: -ln(-2 * a),
        sample: sqrt(ln(uniform()) / a),
    }
}

// Runs longer than a vector and than a word of a mask, and W wider than a panel.
#[harmonium(
    visible = (
        [Bernoulli; 70], [Spin; 19], [Binomial(6); 2], [Poisson; 3], [NegativeBinomial(3); 2], [Gaussian(1 stat); 2],
        [Gaussian(2 stats, couple = all); 2], [Gaussian; 9], [TruncatedGaussian; 2], [Exponential; 2], [Gamma; 2],
        [Beta; 2], [ContinuousBernoulli; 2], [VonMises; 2], [Categorical(3); 2], [MultivariateGaussian; 3],
        [IsotropicGaussian; 2], [self::Rayleigh; 2],
    ),
    hidden = (Bernoulli, [Categorical(3); 1])
)]
struct EveryVisible;

#[harmonium(
    visible = [Bernoulli; 4],
    hidden = (
        [Spin; 17], [Binomial(3); 1], [Poisson; 1], [NegativeBinomial(2); 1], [Gaussian(1 stat); 1], [Gaussian(2 stats); 1],
        [Gaussian(couple = all); 2], [TruncatedGaussian; 1], [Exponential; 1], [Gamma; 1], [Beta; 1],
        [ContinuousBernoulli; 1], [VonMises; 1], [MultivariateGaussian; 2], [IsotropicGaussian; 2],
    )
)]
struct EveryHidden;

#[harmonium(visible = ([Multinomial; 3], [Bernoulli; 1]), hidden = [Bernoulli; 3])]
struct Topics;

#[harmonium(visible = ([MultivariateGaussian; 2], [Multinomial; 3]), hidden = [Mixture; 3])]
struct Clusters;

#[harmonium(visible = [Exponential; 3], hidden = [Gaussian; 2], improper)]
struct Improper;

#[derive(Category, Clone, Copy)]
enum Colour {
    Red,
    Green,
    Blue,
}

#[harmonium(hidden = [Gaussian; 2])]
struct Flower {
    #[unit(Gaussian)]
    length: f64,
    #[unit(Categorical)]
    colour: Colour,
    #[unit(Bernoulli)]
    is_wild: bool,
}

/// The total of a row's counts, in a model that has any.
const TOTAL: usize = 4;

/// Makes a test of `check(model)` for each kind of model, and each of a few seeds.
macro_rules! for_every_kind {
    ($check:ident in $float:ident) => {
        $crate::rows::for_every_kind!(@each $check $float:
            every_visible_family EveryVisible(3), every_hidden_family EveryHidden(), a_total Topics(),
            a_mixture Clusters(), a_record Flower());
    };
    (@each $check:ident $float:ident: $($test:ident $model:ident($($size:literal)?)),*) => {
        mod $check {$(
            #[test]
            fn $test() {
                use efh::prelude::*;
                for seed in 0..3 {
                    super::$check($crate::rows::at_random(Model::<$crate::rows::$model, $float>::new($($size)?).unwrap(), seed));
                }
            }
        )*}
    };
}
use for_every_kind;

/// Parameters near those of a new model, with weights that are halved until every constraint holds.
fn at_random<H: Harmonium, T: Float>(model: Model<H, T>, seed: u64) -> Model<H, T> {
    let mut noise = noise(seed);
    let mut model = model.given_total(TOTAL).unwrap_or(model);
    let mut near = |values: DVector<f64>| values.map(|value| value + 0.1 * noise());
    let (theta, lambda, shape) = (near(model.theta()), near(model.lambda()), model.w().shape());
    let w = DMatrix::from_fn(shape.0, shape.1, |_, _| 0.3 * noise());
    assert!(
        (0..8)
            .any(|halvings| model.set_parameters(&theta, &lambda, &(&w / f64::from(1 << halvings))).is_ok())
    );
    model
}

/// Visible rows and hidden ones, from short chains.
fn some_rows<H: Harmonium, T: Float>(model: &Model<H, T>, count: usize) -> [Vec<Vec<f64>>; 2] {
    let mut chains = model.chains(count, 5).unwrap();
    chains.sweeps(2).unwrap();
    [chains.visible(), chains.hidden()]
        .map(|cells| cells.chunks(cells.len() / count).map(<[f64]>::to_vec).collect())
}

fn holding<H: Harmonium, T: Float>(model: &RowModel<H, T>, side: Side, values: &[f64]) -> State<H, T> {
    let mut state = model.state();
    model.set(&mut state, side, values).unwrap();
    state
}

fn statistics<H: Harmonium, T: Float>(model: &RowModel<H, T>, state: &State<H, T>, side: Side) -> Vec<f64> {
    let mut statistics = vec![0.0; model.statistic_count(side)];
    state.write_statistics(side, &mut statistics).unwrap();
    statistics
}

/// The `length` results that an evaluator's method writes.
fn written<V: Default + Clone, I: Input + ?Sized>(
    rows: &I,
    length: usize,
    write: impl FnOnce(&I, &mut [V]) -> efh::Result<()>,
) -> Vec<V> {
    let mut results = vec![V::default(); length];
    write(rows, &mut results).unwrap();
    results
}
