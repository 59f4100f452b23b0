//! The emitted functions against finite differences, and against sums of the energy's definition.

use efh::Float;
use efh::nalgebra::DVector;
use efh::prelude::*;
use efh::rows::{RowModel, Take};

use super::{
    Clusters, EveryHidden, EveryVisible, Topics, at_random, for_every_kind, holding, some_rows, statistics,
};
use crate::common::assert_close;

fn free_energy<H: Harmonium, T: Float>(model: &RowModel<H, T>, row: &[f64]) -> f64 {
    model.free_energy(&mut holding(model, Side::Visible, row)).unwrap()
}

// The constant statistics' parameters follow the others, and add the same to every row's free energy. A mixture
// of counts is normalised after a change, which keeps the difference between two rows of one total only up to λ.
// So the slope is that of the difference between two rows, in directions that need no normalising.
for_every_kind!(the_gradient_is_the_slope_of_the_free_energy in f64);
fn the_gradient_is_the_slope_of_the_free_energy<H: Harmonium, T: Float>(model: Model<H, T>) {
    const STEP: f64 = 1e-5;
    let (rows, [visible, _]) = (model.to_row_model().unwrap(), some_rows(&model, 2));
    let mut gradient = rows.gradient();
    for (row, weight) in visible.iter().zip([1.0, -1.0]) {
        let mut state = holding(&rows, Side::Visible, row);
        rows.hidden_given_visible(&mut state, Take::Mean).unwrap();
        rows.add_gradient(&mut state, weight, &mut gradient).unwrap();
    }
    let (parameters, mut compared) = (rows.parameters(), 0);
    for (index, slope) in gradient.values().into_iter().enumerate() {
        let [up, down] = [STEP, -STEP].map(|step| {
            let (mut moved, mut changed) = (rows.clone(), parameters.clone());
            changed[index] += step;
            moved.set_parameters(&changed).unwrap();
            let is_as_given =
                moved.parameters().iter().zip(&changed).all(|(own, given)| (own - given).abs() < 1e-12);
            is_as_given.then(|| free_energy(&moved, &visible[1]) - free_energy(&moved, &visible[0]))
        });
        if let Some((up, down)) = up.zip(down) {
            assert_close(&format!("entry {index}"), &[slope], &[(up - down) / (2.0 * STEP)], 1e-6);
            compared += 1;
        }
    }
    let normalised = if H::NAME == "Clusters" { 3 + 3 * 3 } else { 0 };
    assert_eq!(compared, parameters.len() - normalised);
}

/// Every row whose columns hold 0 up to their numbers of values.
fn states(values: &[usize]) -> Vec<Vec<f64>> {
    values.iter().fold(vec![Vec::new()], |rows, &count| {
        rows.iter()
            .flat_map(|row| (0..count).map(move |value| [&row[..], &[value as f64]].concat()))
            .collect()
    })
}

/// θ·f + `total` λ·g + f·W g, from the matrices that users see. `total` multiplies only the coupled λ.
fn exponent<H: Harmonium>(model: &Model<H, f64>, [f, g]: [&[f64]; 2], total: f64) -> f64 {
    let coupled = |side, all: &[f64]| {
        let labelled = model.statistics(side).into_iter().zip(all);
        DVector::from_vec(labelled.filter_map(|(label, &value)| label.index_in_w.map(|_| value)).collect())
    };
    let biases = model.theta().dot(&DVector::from_column_slice(f))
        + total * model.lambda().dot(&DVector::from_column_slice(g));
    biases + coupled(Side::Visible, f).dot(&(model.w() * coupled(Side::Hidden, g)))
}

/// Checks the conditional of `side`, whose units have no base measure, by summing over its `states`.
fn assert_enumerated<H: Harmonium>(model: &Model<H, f64>, side: Side, states: &[Vec<f64>], total: f64) {
    let (rows, [visible, hidden]) = (model.to_row_model().unwrap(), some_rows(model, 4));
    let (other, given) = if side == Side::Hidden { (Side::Visible, visible) } else { (Side::Hidden, hidden) };
    let each = Vec::from_iter(
        states.iter().map(|state| DVector::from_vec(statistics(&rows, &holding(&rows, side, state), side))),
    );
    for values in given {
        let mut state = holding(&rows, other, &values);
        let known = statistics(&rows, &state, other);
        let pair = |own| if side == Side::Hidden { [&known[..], own] } else { [own, &known[..]] };
        let exponents = Vec::from_iter(each.iter().map(|own| exponent(model, pair(own.as_slice()), total)));
        let sum: f64 = exponents.iter().map(|exponent| exponent.exp()).sum();
        let mean: DVector<f64> =
            each.iter().zip(&exponents).map(|(own, exponent)| own * exponent.exp() / sum).sum();
        match side {
            Side::Hidden => rows.hidden_given_visible(&mut state, Take::Mean).unwrap(),
            Side::Visible => rows.visible_given_hidden(&mut state, Take::Mean).unwrap(),
        }
        assert_close("a conditional mean", &statistics(&rows, &state, side), mean.as_slice(), 1e-10);
        if side == Side::Hidden {
            // The energy of one pair has the base measure and the constants, which no hidden state changes.
            let [x, h] = [&values, &states[0]].map(|row| Dataset::from_rows([row]).unwrap());
            let expected = model.energies(&x, &h).unwrap()[0] + exponents[0] - sum.ln();
            assert_close("the free energy", &[free_energy(&rows, &values)], &[expected], 1e-10);
        }
    }
}

#[test]
fn conditionals_and_free_energies_are_sums_over_the_other_layer() {
    for seed in 0..3 {
        let total = super::TOTAL as f64;
        assert_enumerated(
            &at_random(Model::<EveryVisible, f64>::new(3).unwrap(), seed),
            Side::Hidden,
            &states(&[2, 2, 2, 3]),
            1.0,
        );
        assert_enumerated(
            &at_random(Model::<EveryHidden, f64>::new().unwrap(), seed),
            Side::Visible,
            &states(&[2; 4]),
            1.0,
        );
        assert_enumerated(
            &at_random(Model::<Topics, f64>::new().unwrap(), seed),
            Side::Hidden,
            &states(&[2; 3]),
            total,
        );
        assert_enumerated(
            &at_random(Model::<Clusters, f64>::new().unwrap(), seed),
            Side::Hidden,
            &states(&[3]),
            1.0,
        );
    }
}

/// The slope of log Z in θ is the mean of `visible_given_hidden` over p(h), which tests every family's mean.
#[test]
fn visible_means_are_the_slope_of_log_z() {
    const STEP: f64 = 1e-5;
    let model = at_random(Model::<EveryVisible, f64>::new(1).unwrap(), 0);
    let (rows, hidden) = (model.to_row_model().unwrap(), states(&[2, 3]));
    let shares = model.log_probabilities(Side::Hidden, &Dataset::from_rows(&hidden).unwrap()).unwrap();
    let weighted = hidden.iter().zip(&shares).map(|(values, share)| {
        let mut state = holding(&rows, Side::Hidden, values);
        rows.visible_given_hidden(&mut state, Take::Mean).unwrap();
        DVector::from_vec(statistics(&rows, &state, Side::Visible)) * share.exp()
    });
    // −log p of one row is F + log Z, in which the constant statistics cancel.
    let row = some_rows(&model, 1)[0].remove(0);
    let own = statistics(&rows, &holding(&rows, Side::Visible, &row), Side::Visible);
    for (index, mean) in weighted.sum::<DVector<f64>>().iter().enumerate() {
        let [up, down] = [STEP, -STEP].map(|step| {
            let (mut moved, mut changed) = (rows.clone(), rows.parameters());
            changed[index] += step;
            moved.set_parameters(&changed).unwrap();
            free_energy(&moved, &row) + moved.log_z().unwrap()
        });
        assert_close(
            &format!("statistic {index}"),
            &[mean - own[index]],
            &[(up - down) / (2.0 * STEP)],
            1e-6,
        );
    }
}

#[test]
fn the_probabilities_of_all_rows_add_up_to_one() {
    fn total<H: Harmonium>(model: Model<H, f64>, states: Vec<Vec<f64>>) -> f64 {
        let rows = at_random(model, 1).to_row_model().unwrap();
        let log_z = rows.log_z().unwrap();
        states.iter().map(|row| (-free_energy(&rows, row) - log_z).exp()).sum()
    }
    let mut documents = states(&[5, 5, 5, 2]);
    documents.retain(|row| row[..3].iter().sum::<f64>() == super::TOTAL as f64);
    let totals = [
        total(Model::<Topics, f64>::new().unwrap(), documents),
        total(Model::<EveryHidden, f64>::new().unwrap(), states(&[2; 4])),
    ];
    assert_close("the sum", &totals, &[1.0; 2], 1e-12);
}
