//! Each optimiser's steps against its published rule, applied to the exact gradient.

use efh::Float;
use efh::prelude::*;

use crate::common::{
    Classic, Kind, assert_close, gradient, parameters, plain, test_classics, with_parameters,
};
use crate::exactness::textbook::{Textbook, table};

const RATE: f64 = 0.01;
const UPDATES: i32 = 3;

/// A direction from a gradient, what is remembered of it, and the update's number.
type Rule = fn(f64, &mut [f64; 2], i32) -> f64;

fn sgd(gradient: f64, _: &mut [f64; 2], _: i32) -> f64 {
    gradient
}

fn momentum(gradient: f64, [velocity, _]: &mut [f64; 2], _: i32) -> f64 {
    *velocity = 0.8 * *velocity + gradient;
    *velocity
}

fn adam(gradient: f64, [mean, square]: &mut [f64; 2], update: i32) -> f64 {
    *mean = 0.9 * *mean + 0.1 * gradient;
    *square = 0.999 * *square + 0.001 * gradient * gradient;
    *mean / (1.0 - 0.9_f64.powi(update)) / (*square / (1.0 - 0.999_f64.powi(update))).sqrt()
}

test_classics!(steps_follow_the_optimisers_rule in f64);
fn steps_follow_the_optimisers_rule<H: Classic, T: Float>() {
    let textbook = Textbook::new(H::KINDS, 5, 3);
    let mut rows = textbook.rows(9);
    if H::KINDS[0] == Kind::Reals {
        // Steps are taken for x minus its column's mean, which this row makes zero.
        rows.push((0..5).map(|column| -rows.iter().map(|row| row[column]).sum::<f64>()).collect());
    }
    let (start, data) = (textbook.model::<H, T>(), table(&rows));
    let rules: [(_, Rule); 3] =
        [(Optimiser::sgd(), sgd), (Optimiser::momentum(0.8), momentum), (Optimiser::adam(), adam)];
    for ((optimiser, rule), decay) in rules.into_iter().flat_map(|rule| [(rule, 0.0), (rule, 0.5)]) {
        let mut expected = parameters(&start);
        let (first_weight, mut memory) = (expected.len() - textbook.w.len(), vec![[0.0; 2]; expected.len()]);
        for update in 1..=UPDATES {
            let slopes = gradient(&with_parameters(&start, &expected).unwrap(), &data);
            for (index, value) in expected.iter_mut().enumerate() {
                let penalty = if index < first_weight { 0.0 } else { decay * *value };
                *value += RATE * rule(slopes[index] - penalty, &mut memory[index], update);
            }
        }
        let trainer = plain!(Exact::default()).optimiser(optimiser).weight_decay(decay);
        let mut model = start.clone();
        model.fit(&data, &trainer.learning_rate(RATE).epochs(UPDATES as usize)).unwrap();
        assert_close(&format!("{optimiser:?} with a decay of {decay}"), &parameters(&model), &expected, 1e-9);
    }
}
