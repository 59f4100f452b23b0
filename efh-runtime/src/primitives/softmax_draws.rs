//! Exact draws of positions, with probabilities in proportion to exp(aᵢ). A NaN makes every result NaN.

use std::cell::RefCell;

use rand::RngExt;
use rand_distr::Binomial;

use super::exponentials::exponentials;
use crate::numeric::{Draws, Float, LANES, Stream};

/// About how many searches cost as much as one binomial draw.
const SEARCHES_PER_BINOMIAL: f64 = 4.0;

thread_local! {
    /// For each position, the sum of the weights from there on.
    static TAILS: RefCell<Vec<f64>> = const { RefCell::new(Vec::new()) };
}

/// Writes 1 at one drawn position and 0 elsewhere.
#[inline]
pub fn one_hot<T: Float>(entries: &[T], stream: &mut Stream, drawn: &mut [T]) {
    let sum = exponentials(entries, drawn).sum;
    let target = stream.uniform() * sum;
    if sum.is_nan() {
        return drawn.fill(T::from_f64(f64::NAN));
    }
    // Whole vectors are passed by their sums. Rounding must never choose a position without weight.
    let (mut passed, mut start, mut before) = (0.0, 0, 0.0);
    for (index, weights) in drawn.chunks(LANES).enumerate() {
        let sum: f64 = weights.iter().map(|weight| weight.to_f64()).sum();
        if passed > target {
            break;
        } else if sum > 0.0 {
            (start, before) = (index * LANES, passed);
        }
        passed += sum;
    }
    let mut chosen = start;
    for (index, weight) in drawn.iter().enumerate().skip(start).take(LANES) {
        if before <= target && *weight > T::ZERO {
            chosen = index;
        }
        before += weight.to_f64();
    }
    drawn.fill(T::ZERO);
    drawn[chosen] = T::ONE;
}

/// Writes how often each position comes up in `total` draws.
pub fn tally<T: Float>(entries: &[T], total: f64, stream: &mut Stream, counts: &mut [T]) {
    if !(exponentials(entries, counts).sum + total).is_finite() {
        return counts.fill(T::from_f64(f64::NAN));
    }
    TAILS.with_borrow_mut(|tails| {
        if tails.len() < counts.len() {
            tails.resize(counts.len(), 0.0);
        }
        let (tails, mut sum) = (&mut tails[..counts.len()], 0.0);
        for (tail, weight) in tails.iter_mut().zip(&*counts).rev() {
            sum += weight.to_f64();
            *tail = sum;
        }
        if total <= SEARCHES_PER_BINOMIAL * counts.len() as f64 {
            one_by_one(tails, total as u64, stream, counts);
        } else {
            by_binomials(tails, total as u64, stream, counts);
        }
    });
}

fn one_by_one<T: Float>(tails: &[f64], total: u64, stream: &mut Stream, counts: &mut [T]) {
    counts.fill(T::ZERO);
    for _ in 0..total {
        let target = stream.uniform() * tails[0];
        counts[tails[1..].partition_point(|&tail| tail > target)] += T::ONE;
    }
}

/// Turns weights into counts: each position takes its share of the draws that are left.
fn by_binomials<T: Float>(tails: &[f64], mut left: u64, stream: &mut Stream, weights: &mut [T]) {
    for (weight, tail) in weights.iter_mut().zip(tails) {
        // The last position with any weight has a share of 1, so no draw is left where the tail is 0.
        let count = match left {
            0 => 0,
            _ => stream
                .sample(Binomial::new(left, weight.to_f64() / tail).expect("a tail includes its weight")),
        };
        left -= count;
        *weight = T::from_f64(count as f64);
    }
}
