//! Chains and samples against sums over every joint state.

use efh::Float;
use efh::prelude::*;

use crate::common::{BitsBits, Classic, assert_mean, test_classics};
use crate::exactness::textbook::Textbook;

const DRAWS: usize = 20_000;
/// Many times what these weakly coupled models need to forget their start.
const SWEEPS: usize = 40;

/// Each unit's square, and the product of each set of units. For bits these fix every state's probability.
fn monomials(state: &[f64]) -> impl Iterator<Item = f64> {
    let product =
        |set: usize| (0..state.len()).filter(|unit| set >> unit & 1 == 1).map(|unit| state[unit]).product();
    (1..1 << state.len()).map(product).chain(state.iter().map(|value| value * value))
}

/// `visible` and `hidden` list independent draws, one after another.
fn assert_drawn_from(textbook: &Textbook, draws: &[(&str, &[f64], &[f64])]) {
    let (mut sums, mut z) = (Vec::new(), 0.0);
    textbook.for_each_state(|state, share| {
        z += share;
        sums.resize((1 << state.len()) - 1 + state.len(), 0.0);
        sums.iter_mut().zip(monomials(state)).for_each(|(sum, monomial)| *sum += share * monomial);
    });
    for (source, visible, hidden) in draws {
        let states = visible.chunks(textbook.visible.len()).zip(hidden.chunks(textbook.hidden.len()));
        let drawn: Vec<Vec<_>> = states.map(|(x, h)| monomials(&[x, h].concat()).collect()).collect();
        assert_eq!(drawn.len(), DRAWS);
        for (index, sum) in sums.iter().enumerate() {
            assert_mean(&format!("moment {index} of {source}"), drawn.iter().map(|row| row[index]), sum / z);
        }
    }
}

test_classics!(long_chains_and_samples_have_the_joint_moments in f64, f32);
fn long_chains_and_samples_have_the_joint_moments<H: Classic, T: Float>() {
    let textbook = Textbook::small(H::KINDS);
    let model = textbook.model::<H, T>();
    let mut chains = model.chains(DRAWS, 1).unwrap();
    (0..SWEEPS).for_each(|_| chains.sweep().unwrap());
    let samples = model.sample(DRAWS, &Sampling::default()).unwrap();
    assert!(samples.is_exact);
    let (x, h) = (samples.visible.to_matrix().transpose(), samples.hidden.transpose());
    let draws =
        [("the chains", chains.visible(), chains.hidden()), ("the samples", x.as_slice(), h.as_slice())];
    assert_drawn_from(&textbook, &draws);
}

#[test]
fn samples_of_a_model_with_too_many_states_come_from_chains() {
    // Only a corner of W is not zero, so that corner is a model that can be summed.
    let (corner, mut whole) = (Textbook::small(BitsBits::KINDS), Textbook::new(BitsBits::KINDS, 25, 25));
    whole.visible[..3].copy_from_slice(&corner.visible);
    whole.hidden[..2].copy_from_slice(&corner.hidden);
    whole.w.fill(0.0);
    whole.w.view_mut((0, 0), (3, 2)).copy_from(&corner.w);
    let sampling = Sampling::default().chains(300).burn_in(SWEEPS).thinning(SWEEPS / 2);
    let samples = whole.model::<BitsBits, f32>().sample(DRAWS, &sampling).unwrap();
    assert!(!samples.is_exact);
    let (x, h) =
        (samples.visible.to_matrix().columns(0, 3).transpose(), samples.hidden.columns(0, 2).transpose());
    assert_drawn_from(&corner, &[("the samples", x.as_slice(), h.as_slice())]);
}
