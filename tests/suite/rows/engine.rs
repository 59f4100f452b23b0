//! The batched kernels give what the emitted functions give, and a row that is alone runs those.

use efh::Float;
use efh::codegen::{self, Output, Parameters, RowFunctions, Size, Sums};
use efh::prelude::*;
use efh::rows::{Random, Take};

use super::{EveryVisible, Improper, at_random, for_every_kind, holding, some_rows, statistics, written};
use crate::common::{BitsBits, assert_close, assert_mean, tolerance};

/// More than a tile of the dense kernel, and not a whole number of them.
const ROWS: usize = 15;

for_every_kind!(conditionals_and_free_energies in f32);
fn conditionals_and_free_energies<H: Harmonium, T: Float>(model: Model<H, T>) {
    let (rows, [visible, hidden]) = (model.to_row_model().unwrap(), some_rows(&model, ROWS));
    for (side, given, values) in
        [(Side::Hidden, Side::Visible, &visible), (Side::Visible, Side::Hidden, &hidden)]
    {
        let batch = model.conditional_means(side, &Dataset::from_rows(values).unwrap()).unwrap();
        for (batched, values) in batch.row_iter().zip(values) {
            let mut state = holding(&rows, given, values);
            match side {
                Side::Hidden => rows.hidden_given_visible(&mut state, Take::Mean).unwrap(),
                Side::Visible => rows.visible_given_hidden(&mut state, Take::Mean).unwrap(),
            }
            assert_close("a mean", batched.transpose().as_slice(), &statistics(&rows, &state, side), 1e-14);
        }
    }
    let energies = model.free_energies(&Dataset::from_rows(&visible).unwrap()).unwrap();
    let alone = visible.iter().map(|row| rows.free_energy(&mut holding(&rows, Side::Visible, row)).unwrap());
    assert_eq!(energies.as_slice(), Vec::from_iter(alone));
}

for_every_kind!(a_row_has_the_same_bits_alone in f32);
fn a_row_has_the_same_bits_alone<H: Harmonium, T: Float>(model: Model<H, T>) {
    let ([visible, _], mut evaluator) = (some_rows(&model, ROWS), model.evaluator());
    let mut results = |rows: &[f64]| {
        let count = rows.len() / visible[0].len();
        (
            written(rows, count * model.feature_count(), |rows, out| evaluator.transform(rows, out)),
            written(rows, count, |rows, out| evaluator.free_energies(rows, out)),
            written(rows, rows.len(), |rows, out| evaluator.reconstruct(rows, out)),
        )
    };
    let (features, (energies, rebuilt)): (Vec<_>, (Vec<_>, Vec<_>)) =
        visible.iter().map(|row| results(row)).map(|(a, b, c)| (a, (b, c))).unzip();
    assert_eq!((features.concat(), energies.concat(), rebuilt.concat()), results(&visible.concat()));
}

for_every_kind!(moments in f64);
fn moments<H: Harmonium, T: Float>(model: Model<H, T>) {
    let (rows, [visible, _]) = (model.to_row_model().unwrap(), some_rows(&model, ROWS));
    let mut gradient = rows.gradient();
    for row in &visible {
        let mut state = holding(&rows, Side::Visible, row);
        rows.hidden_given_visible(&mut state, Take::Mean).unwrap();
        rows.add_gradient(&mut state, 1.0 / ROWS as f64, &mut gradient).unwrap();
    }
    let moments = model.hybrid_moments(&Dataset::from_rows(&visible).unwrap()).unwrap();
    let batched =
        [moments.visible().as_slice(), moments.hidden().as_slice(), moments.cross().transpose().as_slice()]
            .concat();
    assert_close("a moment", &batched, &gradient.values(), tolerance::<T>());
}

#[test]
fn a_w_of_several_panels_and_a_model_without_a_z() {
    for seed in 0..3 {
        conditionals_and_free_energies(at_random(EveryVisible::new(93).unwrap(), seed));
        a_row_has_the_same_bits_alone(at_random(Model::<EveryVisible, f64>::new(93).unwrap(), seed));
        moments(at_random(Model::<EveryVisible, f64>::new(93).unwrap(), seed));
    }
    // These hidden values would take θ̂ out of its domain, where it is held.
    let model = at_random(Improper::new().unwrap(), 0);
    let (rows, hidden) = (model.to_row_model().unwrap(), [[90.0, -90.0], [-90.0, 90.0]]);
    let batch = model.conditional_means(Side::Visible, &Dataset::from_rows(hidden).unwrap()).unwrap();
    assert!(batch.max() > 1e6);
    for (batched, values) in batch.row_iter().zip(hidden) {
        let mut state = holding(&rows, Side::Hidden, &values);
        rows.visible_given_hidden(&mut state, Take::Mean).unwrap();
        assert_eq!(batched.transpose().as_slice(), statistics(&rows, &state, Side::Visible));
    }
}

#[test]
fn draws_have_the_conditional_means() {
    let model = at_random(EveryVisible::new(3).unwrap(), 0).to_row_model().unwrap();
    let (mut state, mut random) = (holding(&model, Side::Hidden, &[1.0, 0.0, 1.0, 2.0]), Random::new(0));
    let draws = Vec::from_iter((0..3000).map(|_| {
        model.visible_given_hidden(&mut state, Take::Draw(&mut random)).unwrap();
        let drawn = statistics(&model, &state, Side::Visible);
        let again = holding(&model, Side::Visible, state.values(Side::Visible).unwrap());
        assert_close(
            "a statistic of the drawn values",
            &statistics(&model, &again, Side::Visible),
            &drawn,
            1e-4,
        );
        drawn
    }));
    model.visible_given_hidden(&mut state, Take::Mean).unwrap();
    for (index, mean) in statistics(&model, &state, Side::Visible).into_iter().enumerate() {
        assert_mean(&format!("statistic {index}"), draws.iter().map(|draw| draw[index]), mean);
    }
}

/// A declaration whose emitted functions have been changed: λ̂ and θ̂ ignore the other layer, and F is 7.
struct Tampered;

type Emitted = <BitsBits as Harmonium>::Functions;

impl Harmonium for Tampered {
    type Visible = <BitsBits as Harmonium>::Visible;
    type Hidden = <BitsBits as Harmonium>::Hidden;
    type Functions = Self;
    type Sizes = <BitsBits as Harmonium>::Sizes;
    type Storage<T: Float> = T;
    const NAME: &str = "Tampered";
    const VISIBLE: &[Size] = BitsBits::VISIBLE;
    const HIDDEN: &[Size] = BitsBits::HIDDEN;
    const EXPLANATION: &str = "";
}

impl RowFunctions for Tampered {
    fn hidden_given_visible<T: codegen::Float>(
        p: &Parameters<T>,
        f: &[T],
        lambda_hat: &mut [T],
        out: Output<T>,
    ) {
        Emitted::hidden_given_visible(p, &vec![T::ZERO; f.len()], lambda_hat, out);
    }

    fn visible_given_hidden<T: codegen::Float>(
        p: &Parameters<T>,
        g: &[T],
        theta_hat: &mut [T],
        out: Output<T>,
    ) {
        Emitted::visible_given_hidden(p, &vec![T::ZERO; g.len()], theta_hat, out);
    }

    fn free_energy<T: codegen::Float>(_: &Parameters<T>, _: &[f64], _: &[T], _: &mut [T]) -> f64 {
        7.0
    }

    fn add_gradient<T: codegen::Float>(_: &Parameters<T>, _: &[T], _: &[T], _: T, _: &mut Sums<T>) {}
}

#[test]
fn changing_the_emitted_functions_changes_what_an_evaluator_gives() {
    fn results<H: Harmonium>(model: &Model<H>, rows: &[f64]) -> [Vec<f64>; 4] {
        let (mut evaluator, count) = (model.evaluator(), rows.len() / 3);
        let features = written(rows, 3 * count, |rows, out| evaluator.transform(rows, out));
        [
            features.into_iter().map(f64::from).collect(),
            written(rows, 3 * count, |rows, out| evaluator.conditional_means(Side::Hidden, rows, out)),
            written(rows, 3 * count, |rows, out| evaluator.conditional_means(Side::Visible, rows, out)),
            written(rows, count, |rows, out| evaluator.free_energies(rows, out)),
        ]
    }
    let (honest, tampered) =
        (at_random(BitsBits::new(3, 3).unwrap(), 0), at_random(Tampered::new(3, 3).unwrap(), 0));
    let (row, zeros) = ([1.0, 0.0, 1.0], results(&honest, &[0.0; 3]));
    let (expected, found) = (results(&honest, &row), results(&tampered, &row));
    assert!(expected.iter().zip(&found).all(|(expected, found)| expected != found));
    assert_eq!((&found[..3], &found[3][..]), (&zeros[..3], &[7.0][..]));
    // A batch has kernels of its own.
    assert_eq!(results(&honest, &row.repeat(2)), results(&tampered, &row.repeat(2)));
}

#[test]
fn changing_them_changes_what_the_row_api_and_its_drivers_give() -> efh::Result<()> {
    let mut rows = at_random(Tampered::new(3, 4)?, 0).to_row_model().unwrap();
    let (row, before) = ([1.0, 0.0, 1.0], rows.parameters());
    assert_eq!(rows.free_energy(&mut holding(&rows, Side::Visible, &row))?, 7.0);
    assert_close("log Z", &[rows.log_z()?], &[8_f64.ln() - 7.0], 1e-12);
    efh::rows::Contrastive::cd(&rows, 1)?.step(&mut rows, &row, 1.0, &mut efh::rows::Random::new(0))?;
    assert_eq!(rows.parameters(), before);
    Ok(())
}
