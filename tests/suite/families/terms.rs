//! The usual parameters of each family, both ways.

use efh::prelude::*;

use crate::families::every_family::EveryFamily;

/// Each term lists the units that have it.
const TERMS: [(&str, &[f64]); 9] = [
    ("probability", &[0.8, 0.25, 0.4, 0.1]),
    ("rate", &[3.0, 0.5, 4.0]),
    ("location", &[-1.0]),
    ("scale", &[2.0]),
    ("shape", &[2.5]),
    ("alpha", &[0.5]),
    ("beta", &[3.0]),
    ("mean_direction", &[-2.0]),
    ("concentration", &[5.0]),
];

#[test]
fn terms_give_the_textbook_parameters_and_are_read_back() {
    let given = TERMS.iter().fold(Terms::new(), |terms, (name, values)| terms.visible(name, *values));
    let model = Model::<EveryFamily, f64>::new().unwrap().with_terms(&given).unwrap();
    let ln = f64::ln;
    let expected: [&[f64]; 10] = [
        &[ln(4.0) / 2.0],
        &[-ln(3.0)],
        &[ln(3.0)],
        &[ln(0.6)],
        &[-0.25, -0.125],
        &[-0.5],
        &[1.5, -4.0],
        &[-0.5, 2.0],
        &[-ln(9.0)],
        &[5.0 * f64::cos(-2.0), 5.0 * f64::sin(-2.0)],
    ];
    assert_close("θ", model.theta().as_slice(), &expected.concat());
    for (name, values) in TERMS {
        assert_close(name, model.terms().get(Side::Visible, name).unwrap().as_slice(), values);
    }
}

#[test]
fn a_term_outside_its_range_is_refused() {
    let mut model = Model::<EveryFamily, f64>::new().unwrap();
    for name in ["scale", "shape", "alpha", "beta", "concentration"] {
        assert!(model.set_terms(&Terms::new().visible(name, [-1.0])).is_err(), "{name}");
    }
}

fn assert_close(what: &str, found: &[f64], expected: &[f64]) {
    let agree = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-12);
    assert!(agree && found.len() == expected.len(), "{what} is {found:?}, not {expected:?}");
}
