//! The exact gradient against central differences of the log-likelihood.

use efh::Float;

use crate::common::{Classic, Kind, assert_close, gradient, parameters, test_classics, with_parameters};
use crate::exactness::textbook::{Textbook, table};

/// Truncation, of order step², and rounding, of order 1e-15/step, both stay far below the tolerance.
const STEP: f64 = 1e-5;

test_classics!(matches_finite_differences in f64);
fn matches_finite_differences<H: Classic, T: Float>() {
    // The wide layer has more units than a vector, and the narrow one more states than a chunk.
    let (visible, hidden) = if H::KINDS[0] == Kind::Bits { (8, 18) } else { (18, 8) };
    for (visible, hidden, rows) in [(5, 3, 4), (visible, hidden, 130)] {
        let textbook = Textbook::new(H::KINDS, visible, hidden);
        let (model, data) = (textbook.model::<H, T>(), table(&textbook.rows(rows)));
        let start = parameters(&model);
        let moved = |index: usize, by: f64| {
            let mut moved = start.clone();
            moved[index] += by;
            with_parameters(&model, &moved).unwrap().log_likelihood(&data).unwrap()
        };
        let slopes: Vec<_> =
            (0..start.len()).map(|a| (moved(a, STEP) - moved(a, -STEP)) / (2.0 * STEP)).collect();
        assert_close("the gradient", &gradient(&model, &data), &slopes, 1e-6);
        let score = model.gradient(&data).unwrap().log_likelihood();
        assert_close("its log-likelihood", &[score], &[model.log_likelihood(&data).unwrap()], 1e-9);
    }
}
