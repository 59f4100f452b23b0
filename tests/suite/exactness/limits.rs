//! Sums that could never finish are refused. A missing guard shows as a test that does not end.

use efh::ErrorKind;
use efh::prelude::*;

use crate::common::{BitsBits, BitsReals, Classic, RealsBits, assert_close, correlated_rows, refusal};

fn assert_refused<H: Classic>(visible: usize, hidden: usize) {
    let (mut model, data) = (H::sized::<f32>(visible, hidden), correlated_rows(H::KINDS[0], 4, visible));
    refusal(model.log_z(), ErrorKind::Limit);
    refusal(model.log_likelihood(&data), ErrorKind::Limit);
    refusal(model.gradient(&data), ErrorKind::Limit);
    refusal(model.fit(&data, &Exact::default()), ErrorKind::Limit);
    assert_eq!(model.free_energies(&data).unwrap().len(), 4);
}

#[test]
fn too_many_states_are_refused() {
    for units in [28, 64, 1100] {
        assert_refused::<BitsBits>(units, units);
        assert_refused::<RealsBits>(2, units);
        assert_refused::<BitsReals>(units, 2);
    }
}

#[test]
fn the_layer_with_fewer_states_is_summed() {
    for (visible, hidden) in [(3, 200), (200, 3)] {
        let log_z = BitsBits::sized::<f64>(visible, hidden).log_z().unwrap();
        assert_close("log Z", &[log_z], &[203.0 * std::f64::consts::LN_2], 1e-12);
    }
}

#[test]
fn sizes_and_counts_that_are_zero_or_huge_are_refused() {
    refusal(BitsBits::new(0, 2), ErrorKind::Shape);
    refusal(BitsBits::new(2, usize::MAX), ErrorKind::Limit);
    let model = BitsBits::new(2, 2).unwrap();
    for (count, kind) in [(0, ErrorKind::Setting), (usize::MAX, ErrorKind::Limit)] {
        refusal(model.chains(count, 0), kind);
        refusal(model.sample(count, &Sampling::default()), kind);
    }
}
