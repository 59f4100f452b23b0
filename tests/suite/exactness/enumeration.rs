//! Sums that are large enough to be cut into pieces and shared between threads.

use efh::prelude::*;

use crate::common::{BitsBits, Classic, RealsBits, assert_close, gradient, parameters, with_parameters};
use crate::exactness::textbook::{Textbook, table};

/// The sizes must make more pieces than threads.
fn assert_threads_change_nothing<H: Classic>(visible: usize, hidden: usize) {
    let textbook = Textbook::new(H::KINDS, visible, hidden);
    let results = |threads| {
        // A new model each time, since a model remembers its log Z.
        let (model, data) = (textbook.model::<H, f64>(), table(&textbook.rows(5)));
        let work = || {
            let samples = model.sample(50, &Sampling::default()).unwrap();
            assert!(samples.is_exact);
            (model.log_z().unwrap(), gradient(&model, &data), samples.hidden, samples.visible.to_matrix())
        };
        efh::with_threads(threads, work).unwrap()
    };
    let alone = results(1);
    assert!(results(2) == alone && results(5) == alone);
}

#[test]
fn log_z_the_gradient_and_draws_are_the_same_on_any_number_of_threads() {
    assert_threads_change_nothing::<BitsBits>(387, 17);
    assert_threads_change_nothing::<RealsBits>(21, 15);
}

/// Each hidden unit is joined to its own visible one, so Z and the moments are those of separate pairs.
#[test]
fn sums_in_pieces_are_right_for_weights_of_any_size() {
    const PAIRS: usize = 14;
    for scale in [0.3, 30.0, 1e4] {
        let mut textbook = Textbook::new(BitsBits::KINDS, PAIRS + 5, PAIRS);
        textbook.w.fill(0.0);
        (0..PAIRS).for_each(|pair| textbook.w[(pair, pair)] = scale * (pair as f64 - 4.5));
        let (model, data) = (textbook.model::<BitsBits, f64>(), table(&textbook.rows(3)));
        let mut log_z: f64 = textbook.visible[PAIRS..].iter().map(|unit| unit.centre.exp().ln_1p()).sum();
        for pair in 0..PAIRS {
            let (a, b) = (textbook.visible[pair].centre, textbook.hidden[pair].centre);
            let exponents = [0.0, a, b, a + b + textbook.w[(pair, pair)]];
            let peak = exponents.into_iter().fold(0.0, f64::max);
            log_z += peak + exponents.iter().map(|exponent| (exponent - peak).exp()).sum::<f64>().ln();
        }
        assert_close("log Z", &[model.log_z().unwrap() / log_z], &[1.0], 1e-14);

        // The slope along one direction, by central differences.
        const STEP: f64 = 1e-4;
        let direction = |index: usize| (index % 7) as f64 / 7.0 - 0.4;
        let moved = |by: f64| {
            let start = parameters(&model).into_iter().enumerate();
            let moved: Vec<f64> = start.map(|(index, value)| value + by * direction(index)).collect();
            with_parameters(&model, &moved).unwrap().log_likelihood(&data).unwrap()
        };
        let slope =
            gradient(&model, &data).iter().enumerate().map(|(index, slope)| slope * direction(index)).sum();
        assert_close("the slope", &[slope], &[(moved(STEP) - moved(-STEP)) / (2.0 * STEP)], 1e-5);
    }
}
