//! Replicated softmax: counts that are conditional on their total.

use efh::prelude::*;

use crate::structures::with;

#[harmonium(visible = Multinomial, hidden = Bernoulli)]
struct Words;

const THETA: [f64; 3] = [0.3, -0.5, 0.9];
const LAMBDA: [f64; 2] = [-0.4, 0.2];
const W: [f64; 6] = [0.7, -0.3, -0.6, 0.5, 0.1, 0.8];

fn model(parameters: &[f64]) -> Model<Words, f64> {
    with(Model::<Words, f64>::new(3, 2).unwrap(), &parameters[..3], &parameters[3..5], &parameters[5..])
        .unwrap()
}

fn parameters() -> Vec<f64> {
    [&THETA[..], &LAMBDA, &W].concat()
}

fn rows_with_total(total: u32) -> Vec<[u32; 3]> {
    (0..=total).flat_map(|a| (0..=total - a).map(move |b| [a, b, total - a - b])).collect()
}

/// The unnormalised joint, from its definition.
fn joint(x: [u32; 3], h: [f64; 2]) -> f64 {
    let factorial = |n: u32| f64::from((1..=n).product::<u32>());
    let total: u32 = x.iter().sum();
    let words =
        (0..3).map(|i| f64::from(x[i]) * (THETA[i] + W[2 * i] * h[0] + W[2 * i + 1] * h[1])).sum::<f64>();
    let exponent = words + f64::from(total) * (LAMBDA[0] * h[0] + LAMBDA[1] * h[1]);
    factorial(total) / x.map(factorial).iter().product::<f64>() * exponent.exp()
}

const STATES: [[f64; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];

fn marginal(x: [u32; 3]) -> f64 {
    STATES.iter().map(|&h| joint(x, h)).sum()
}

#[test]
fn every_quantity_matches_enumeration_for_totals_up_to_four() {
    let model = model(&parameters());
    for total in 0..=4 {
        let (rows, given) = (rows_with_total(total), model.given_total(total as usize).unwrap());
        let (data, z) = (Dataset::from_rows(&rows).unwrap(), rows.iter().map(|&x| marginal(x)).sum::<f64>());
        assert!((given.log_z().unwrap() - z.ln()).abs() < 1e-12);
        let (scores, features) =
            (model.log_probabilities(Side::Visible, &data).unwrap(), model.transform(&data).unwrap());
        let ones = Dataset::from_rows(vec![[1, 1]; rows.len()]).unwrap();
        let energies = model.energies(&data, &ones).unwrap();
        for (row, &x) in rows.iter().enumerate() {
            assert!((scores[row] - (marginal(x) / z).ln()).abs() < 1e-12);
            assert!(
                (features[(row, 0)] - (joint(x, STATES[1]) + joint(x, STATES[3])) / marginal(x)).abs()
                    < 1e-12
            );
            assert!((energies[row] + joint(x, STATES[3]).ln()).abs() < 1e-12);
        }
        let states = Dataset::from_rows(STATES).unwrap();
        let hidden = given.log_probabilities(Side::Hidden, &states).unwrap();
        let means = given.conditional_means(Side::Visible, &states).unwrap();
        for (row, &h) in STATES.iter().enumerate() {
            let mass: f64 = rows.iter().map(|&x| joint(x, h)).sum();
            assert!((hidden[row] - (mass / z).ln()).abs() < 1e-12);
            assert!(
                (means[(row, 2)] - rows.iter().map(|&x| f64::from(x[2]) * joint(x, h)).sum::<f64>() / mass)
                    .abs()
                    < 1e-12
            );
        }
    }
}

#[test]
fn the_gradient_on_rows_of_mixed_totals_matches_finite_differences() {
    let data = Dataset::from_rows([[0, 0, 0], [1, 0, 0], [2, 1, 4], [0, 1, 0], [3, 3, 0]]).unwrap();
    for (index, slope) in model(&parameters()).gradient(&data).unwrap().values().enumerate() {
        let score = |step: f64| {
            let mut moved = parameters();
            moved[index] += step;
            model(&moved).log_likelihood(&data).unwrap()
        };
        assert!((slope - (score(1e-5) - score(-1e-5)) / 2e-5).abs() < 1e-7, "parameter {index}");
    }
}

#[test]
fn a_mixture_that_is_built_from_its_components_has_their_probabilities() {
    #[harmonium(visible = Multinomial, hidden = Mixture)]
    struct Topics;

    let topics = [(0.25, [0.5, 0.3, 0.2]), (0.75, [0.1, 0.1, 0.8])];
    let components = topics.map(|(share, chances)| Component::new(share).term("probability", chances));
    let model = Model::<Topics, f64>::new(3, 2).unwrap().with_components(&components).unwrap();
    let scores = model.log_probabilities(Side::Visible, &Dataset::from_rows([[2, 1, 0], [0, 0, 4]]).unwrap());
    let expected: [f64; 2] = [3.0 * (0.25 * 0.5 * 0.5 * 0.3 + 0.75 * 0.001), 0.25 * 0.0016 + 0.75 * 0.4096];
    for (score, expected) in scores.unwrap().iter().zip(expected) {
        assert!((score - expected.ln()).abs() < 1e-12, "{score} against ln {expected}");
    }
}

#[test]
fn log_z_grows_with_the_total() {
    let model = with(Words::new(2, 1).unwrap(), &[0.0; 2], &[0.0], &[1.0, 0.0]).unwrap();
    for (total, expected) in [(1, 1.743668), (10, 13.134642), (100, 131.326169)] {
        assert!((model.given_total(total).unwrap().log_z().unwrap() - expected).abs() < 1e-6);
    }
    assert!(model.log_z().unwrap_err().remedy().contains("given_total"));
    assert!(model.sample(1, &Sampling::default()).is_err());
}

#[test]
fn chains_keep_their_totals_and_reach_the_enumerated_probabilities() {
    const CHAINS: usize = 20_000;
    let model = model(&parameters());
    let starts: Vec<f64> =
        (0..CHAINS).flat_map(|chain| [0.0, if chain == 0 { 9.0 } else { 3.0 }, 0.0]).collect();
    let mut chains = model.chains_from(Side::Visible, &starts, 1).unwrap();
    (0..20).for_each(|_| chains.sweep().unwrap());
    let (first, others) = chains.visible().split_at(3);
    assert_eq!(first.iter().sum::<f64>(), 9.0);
    let z: f64 = rows_with_total(3).into_iter().map(marginal).sum();
    for x in rows_with_total(3) {
        let (p, count) = (marginal(x) / z, (CHAINS - 1) as f64);
        let share = others.chunks(3).filter(|row| *row == x.map(f64::from)).count() as f64 / count;
        // The chains are independent, so the share is binomial; five standard errors fail once in a million.
        assert!((share - p).abs() < 5.0 * (p * (1.0 - p) / count).sqrt(), "{x:?}: {share} against {p}");
    }
}
