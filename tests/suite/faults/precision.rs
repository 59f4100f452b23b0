//! Values that `f32` holds, but that careless formulas lose.

use efh::prelude::*;

use crate::common::{BitsBits, RealsBits, assert_close, column};

#[test]
fn the_free_energy_is_not_clamped_at_extreme_biases() {
    for (bias, expected) in [(200.0, -200.0), (-30.0, -9.357623e-14)] {
        let model = BitsBits::new(1, 1).unwrap().with_terms(&Terms::new().hidden("bias", [bias])).unwrap();
        for energy in &model.free_energies(&column(&[0.0, 1.0])).unwrap() {
            assert!((energy / expected - 1.0).abs() < 1e-5, "{energy}, not {expected}");
        }
    }
}

#[test]
fn unix_times_are_scored_to_full_precision() {
    let terms = Terms::new().visible("mean", [1.7e9]).visible("std_dev", [3600.0]);
    let model = RealsBits::new(1, 1).unwrap().with_terms(&terms).unwrap();
    let scores = model.log_probabilities(Side::Visible, &column(&[1.7e9, 1.7e9 + 3600.0])).unwrap();
    assert_close("the score", scores.as_slice(), &[-9.107628, -9.607628], 1e-6);
}

#[test]
fn unix_times_train_as_their_offsets_do() {
    let [times, offsets] = [1.7e9, 0.0].map(|start| {
        let data = column(&[-5000.0, -1000.0, 1000.0, 5000.0].map(|offset| start + offset));
        let mut model = RealsBits::new(1, 2).unwrap();
        model.fit(&data, &Exact::default().epochs(50)).unwrap();
        model.log_likelihood(&data).unwrap()
    });
    assert_close("the log-likelihood", &[times], &[offsets], 1e-6);
}
