//! Energies, marginals and the pseudo-likelihood against brute force.

use efh::prelude::*;
use efh::{ErrorKind, Float};

use crate::common::{Classic, Kind, assert_close, refusal, test_classics, tolerance};
use crate::exactness::textbook::{Textbook, table};

test_classics!(energies_match_the_formula in f64, f32);
fn energies_match_the_formula<H: Classic, T: Float>() {
    let textbook = Textbook::new(H::KINDS, 37, 70);
    let (x, h) = (textbook.rows(110), textbook.mirrored().rows(110));
    let expected: Vec<_> = x.iter().zip(&h).map(|(x, h)| textbook.energy(x, h)).collect();
    let energies = textbook.model::<H, T>().energies(&table(&x), &table(&h)).unwrap();
    assert_close("the energy", energies.as_slice(), &expected, tolerance::<T>());
}

test_classics!(marginals_match_brute_force in f64, f32);
fn marginals_match_brute_force<H: Classic, T: Float>() {
    let textbook = Textbook::small(H::KINDS);
    let (model, log_z, tolerance) = (textbook.model::<H, T>(), textbook.log_z(), tolerance::<T>());
    assert_close("log Z", &[model.log_z().unwrap()], &[log_z], tolerance);
    let x = textbook.rows(6);
    let expected: Vec<_> = x.iter().map(|x| textbook.free_energy(x)).collect();
    assert_close(
        "the free energy",
        model.free_energies(&table(&x)).unwrap().as_slice(),
        &expected,
        tolerance,
    );
    for (side, textbook) in [(Side::Hidden, textbook.mirrored()), (Side::Visible, textbook)] {
        let rows = textbook.rows(6);
        let expected: Vec<_> = rows.iter().map(|row| -textbook.free_energy(row) - log_z).collect();
        let scores = model.log_probabilities(side, &table(&rows)).unwrap();
        assert_close(&format!("the {side} marginal"), scores.as_slice(), &expected, tolerance);
    }
}

test_classics!(pseudo_likelihood_matches_brute_force_or_is_refused in f64, f32);
fn pseudo_likelihood_matches_brute_force_or_is_refused<H: Classic, T: Float>() {
    let textbook = Textbook::new(H::KINDS, 5, 2);
    let rows = textbook.rows(110);
    let score = textbook.model::<H, T>().pseudo_likelihood(&table(&rows));
    if H::KINDS[0] == Kind::Reals {
        refusal(score, ErrorKind::Unavailable);
        return;
    }
    let mut total = 0.0;
    for row in &rows {
        for unit in 0..row.len() {
            let mut flipped = row.clone();
            flipped[unit] = 1.0 - row[unit];
            total -= (textbook.free_energy(row) - textbook.free_energy(&flipped)).exp().ln_1p();
        }
    }
    assert_close("the pseudo-likelihood", &[score.unwrap()], &[total / rows.len() as f64], tolerance::<T>());
}
