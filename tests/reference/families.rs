//! `families.json`: each point as one unit, on either side, opposite an uncoupled fair bit.

use std::f64::consts::LN_2;

use efh::nalgebra::DMatrix;
use efh::{Dataset, Side};
use serde_json::Value;

use crate::answers::Question;
use crate::catalogue::{Declared, Precision, declarations};
use crate::compare::Misses;
use crate::json::{entries, expect_keys, list, numbers};

/// The points of a family after these are extreme.
const ORDINARY_POINTS: usize = 3;

#[test]
fn families_match_their_reference_values() {
    let (families, mut misses) = (entries("families.json"), Misses::default());
    let mut unchecked: Vec<_> = families.keys().collect();
    for declared in &declarations() {
        for (side, family, opposite) in [
            (Side::Visible, declared.visible, declared.hidden),
            (Side::Hidden, declared.hidden, declared.visible),
        ] {
            if opposite != "Bernoulli" {
                continue;
            }
            unchecked.retain(|name| *name != family);
            for (index, values) in list(&families[family]).iter().enumerate() {
                expect_keys(family, values, &["eta", "log_partition", "mean", "covariance", "x", "log_p_x"]);
                for precision in &declared.precisions {
                    Point { family, index, values, side }.check(declared, precision, &mut misses);
                }
            }
        }
    }
    assert!(unchecked.is_empty(), "the catalogue has no declaration of {unchecked:?}");
    misses.assert_none();
}

struct Point<'a> {
    family: &'a str,
    index: usize,
    values: &'a Value,
    side: Side,
}

impl Point<'_> {
    fn question(&self) -> Question {
        let unit = (numbers(&self.values["eta"]), Dataset::from_rows([numbers(&self.values["x"])]).unwrap());
        let bit = (vec![0.0], Dataset::from_rows([[0.0]]).unwrap());
        let ((theta, x), (lambda, h)) = if self.side == Side::Visible { (unit, bit) } else { (bit, unit) };
        Question { w: DMatrix::zeros(theta.len(), lambda.len()), theta, lambda, x, h, partial_x: None }
    }

    fn check(&self, declared: &Declared, precision: &Precision, misses: &mut Misses) {
        let Self { family, index, values, side } = *self;
        let place = format!("{family}, point {index}, {side} in {} in {}", declared.name, precision.name);
        let answers = (precision.answer)(&self.question()).unwrap_or_else(|error| panic!("{place}: {error}"));
        let unit = if side == Side::Visible { &answers.visible } else { &answers.hidden };
        let constant: f64 = declared.constants(family, &numbers(&values["eta"])).iter().sum();

        let mut compare = |key: &str, got: &[f64]| {
            misses.compare(&format!("{place}: {key}"), got, &numbers(&values[key]), precision.tolerance);
        };
        compare("log_partition", &[answers.log_z - LN_2 - constant]);
        if side == Side::Hidden {
            // log Z is always summed in f64; the free energy has A in the model's own precision.
            compare("log_partition", &[-answers.free_energies[0] - constant]);
        }
        compare("mean", &unit.means);
        compare("covariance", unit.covariance.as_slice());

        let [log_p, log_partition] = ["log_p_x", "log_partition"].map(|key| numbers(&values[key])[0]);
        let largest_term = log_partition.abs().max((log_p + log_partition).abs());
        let scale = if index < ORDINARY_POINTS { log_p.abs() } else { largest_term.max(log_p.abs()) };
        misses.within(
            &format!("{place}: log_p_x"),
            unit.log_p[0],
            log_p,
            precision.tolerance * scale.max(1.0),
        );

        for (a, row) in list(&values["covariance"]).iter().enumerate() {
            let (got, variance) = (unit.covariance[(a, a)], numbers(row)[a]);
            assert!(got >= 0.0, "{place}: a variance is {got}");
            if variance >= precision.least_normal {
                misses.within(&format!("{place}: variance {a}"), got, variance, 0.01 * variance);
            }
        }
    }
}
