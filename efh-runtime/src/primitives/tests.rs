use super::small_softmax::SmallSoftmax;
use super::{exponentials, ln_orderings, logsumexp, softmax_draws};
use crate::numeric::{Draws, Float, Stream, levels};

/// Both sides of the switch to lanes, with and without a remainder.
const SIZES: [usize; 7] = [1, 3, 4, 5, 8, 19, 2000];

/// Entries that `f32` holds exactly, and whose exponentials would overflow unshifted.
fn entries<T: Float>(size: usize) -> Vec<T> {
    (0..size).map(|index| T::from_f64(900.0 + (index * 7 % 11) as f64 / 4.0)).collect()
}

fn shares(size: usize) -> (Vec<f64>, f64) {
    let weights: Vec<f64> = entries::<f64>(size).iter().map(|entry| (entry - 900.0).exp()).collect();
    let sum: f64 = weights.iter().sum();
    (weights.iter().map(|weight| weight / sum).collect(), 900.0 + sum.ln())
}

fn matches_its_definition<T: Float>() {
    for size in SIZES {
        let ((shares, value), mut gradient) = (shares(size), vec![T::ZERO; size]);
        let tolerance = (8.0 * T::EPSILON).max(1e-12);
        assert!((logsumexp::value(&entries::<T>(size)) - value).abs() <= tolerance, "{size}");
        logsumexp::gradient(&entries(size), 3.0, &mut gradient);
        for (found, share) in gradient.iter().zip(shares) {
            assert!((found.to_f64() / (3.0 * share) - 1.0).abs() <= tolerance, "{size}");
        }
    }
}

#[test]
fn logsumexp_matches_its_definition() {
    matches_its_definition::<f32>();
    matches_its_definition::<f64>();
}

fn check_exponentials<T: Float>() {
    let mut stream = Stream::new(6, [0; 3]);
    for (level, size) in
        levels().into_iter().flat_map(|level| [1, 5, 8, 13, 27, 1003].map(|size| (level, size)))
    {
        // Multiples of 1/64, whose differences are exact.
        let entries: Vec<f64> = (0..size).map(|_| (4000.0 * stream.uniform()).round() / 64.0).collect();
        let (rounded, mut weights): (Vec<T>, _) =
            (entries.iter().map(|&a| T::from_f64(a)).collect(), vec![T::ZERO; size]);
        let found = exponentials::in_lanes(level, &rounded, &mut weights);
        assert_eq!(found.largest, entries.iter().copied().fold(0.0, f64::max));
        let exact = entries.iter().map(|entry| (entry - found.largest).exp());
        let pairs = weights.iter().map(|weight| weight.to_f64()).zip(exact.clone());
        assert!(pairs.into_iter().all(|(weight, exact)| (weight / exact - 1.0).abs() < 4.0 * T::EPSILON));
        assert!((found.sum / exact.sum::<f64>() - 1.0).abs() < 4.0 * T::EPSILON + size as f64 * f64::EPSILON);
    }
}

#[test]
fn exponentials_match_scalar_ones_at_every_level() {
    check_exponentials::<f32>();
    check_exponentials::<f64>();
}

/// Evenly spaced uniforms fall on each position in proportion to its share, to within one of them.
/// `tolerance` is for a share.
fn check_short_vectors<T: Float>(tolerance: f64) {
    const POINTS: usize = 5000;
    let (sizes, mut softmax) = ([1, 16, 2, 3, 7, 9, 48, 21, 21, 5], SmallSoftmax::<T>::EMPTY);
    for level in levels() {
        softmax.clear();
        sizes.iter().for_each(|&size| softmax.push(&entries(size)));
        softmax.push(&[-1e30, 0.0, f64::NEG_INFINITY].map(T::from_f64));
        softmax.push(&[0.0, f64::NAN, 0.0].map(T::from_f64));
        softmax.compute(level);
        let choose = |uniform: f64| {
            let mut chosen = [T::from_f64(uniform); 16];
            softmax.choose(level, &mut chosen);
            chosen.map(T::to_f64)
        };
        for (lane, size) in sizes.into_iter().enumerate() {
            let ((shares, log_sum), mut found, mut counts) =
                (shares(size), vec![T::ZERO; size], vec![0.0; size]);
            assert!((softmax.log_sum(lane) - log_sum).abs() < tolerance.max(1e-12));
            (0..POINTS)
                .for_each(|point| counts[choose((point as f64 + 0.5) / POINTS as f64)[lane] as usize] += 1.0);
            softmax.write_shares(lane, &mut found);
            for ((found, count), share) in found.iter().zip(counts).zip(shares) {
                assert!(
                    (found.to_f64() / share - 1.0).abs() < tolerance
                        && (count - share * POINTS as f64).abs() <= 1.0
                );
            }
        }
        assert_eq!([1e-30, 1.0].map(|uniform| choose(uniform)[10]), [1.0; 2]);
        assert!(choose(0.5)[11].is_nan() && softmax.log_sum(11).is_nan());
    }
}

#[test]
fn short_vectors_in_lanes_have_their_sums_shares_and_draws_at_every_level() {
    check_short_vectors::<f32>(8.0 * f64::from(f32::EPSILON));
    check_short_vectors::<f64>(1e-14);
}

#[test]
fn the_hessian_keeps_a_variance_that_would_cancel() {
    let mut hessian = [0.0; 4];
    logsumexp::hessian(&[500.0, 400.0], 2.0, &mut hessian);
    for (found, sign) in hessian.iter().zip([1.0, -1.0, -1.0, 1.0]) {
        assert!((found / (2.0 * sign * (-100.0_f64).exp()) - 1.0).abs() < 1e-12, "{hessian:?}");
    }
}

#[test]
fn orderings_are_counted() {
    // MISSISSIPPI.
    assert!((ln_orderings::value(&[1.0, 4.0, 0.0, 4.0, 2.0]) - 34650_f64.ln()).abs() < 1e-12);
    assert_eq!(ln_orderings::value(&[0.0, 0.0]), 0.0);
}

/// Pearson's statistic of one tally has mean k − 1 and variance 2(k − 1) + (Σ 1/p − k² − 2k + 2)/total, which
/// tests the spread. That of all tallies together tests the means. Both may be five deviations off.
#[test]
fn draws_have_the_right_means_and_spread() {
    const ROUNDS: usize = 20_000;
    for (size, total) in
        [(3, None), (19, None), (3, Some(5.0)), (19, Some(40.0)), (3, Some(50.0)), (19, Some(1e4))]
    {
        let (entries, (shares, _), count) = (entries::<f32>(size), shares(size), total.unwrap_or(1.0));
        let pearson = |counts: &mut dyn Iterator<Item = f64>, total: f64| -> f64 {
            counts.zip(&shares).map(|(count, share)| (count - total * share).powi(2) / (total * share)).sum()
        };
        let (mut stream, mut drawn) = (Stream::new(1, [0; 3]), vec![0.0; size]);
        let (mut sums, mut spread) = (vec![0.0; size], 0.0);
        for _ in 0..ROUNDS {
            match total {
                None => softmax_draws::one_hot(&entries, &mut stream, &mut drawn),
                Some(total) => softmax_draws::tally(&entries, total, &mut stream, &mut drawn),
            }
            assert_eq!(drawn.iter().sum::<f32>(), count as f32);
            sums.iter_mut().zip(&drawn).for_each(|(sum, &count)| *sum += f64::from(count));
            spread += pearson(&mut drawn.iter().map(|&count| count.into()), count) / ROUNDS as f64;
        }
        let (k, inverses) = (size as f64, shares.iter().map(|share| share.recip()).sum::<f64>());
        let variance = 2.0 * (k - 1.0) + (inverses - k * k - 2.0 * k + 2.0) / count;
        assert!((spread - (k - 1.0)).abs() < 5.0 * (variance / ROUNDS as f64).sqrt(), "{size}, {total:?}");
        let pooled = pearson(&mut sums.into_iter(), count * ROUNDS as f64);
        assert!(pooled < k - 1.0 + 5.0 * (2.0 * (k - 1.0)).sqrt(), "{size}, {total:?}: {pooled}");
    }
}

#[test]
fn a_nan_anywhere_reaches_every_result() {
    let mut stream = Stream::new(1, [0; 3]);
    for (size, place) in SIZES.into_iter().flat_map(|size| [(size, 0), (size, size - 1)]) {
        let (mut entries, mut results) = (entries::<f32>(size), [0; 3].map(|_| vec![0.0; size]));
        entries[place] = f32::NAN;
        logsumexp::gradient(&entries, 1.0, &mut results[0]);
        softmax_draws::one_hot(&entries, &mut stream, &mut results[1]);
        softmax_draws::tally(&entries, 3.0, &mut stream, &mut results[2]);
        assert!(logsumexp::value(&entries).is_nan() && results.concat().iter().all(|entry| entry.is_nan()));
    }
}

#[test]
fn a_position_without_weight_is_never_drawn() {
    let (entries, mut stream, mut drawn) =
        ([-1e30, 0.0, -1e30, -1e30, -1e30], Stream::new(1, [0; 3]), [7.0_f32; 5]);
    for total in [0.0, 3.0, 1000.0] {
        softmax_draws::tally(&entries, total, &mut stream, &mut drawn);
        assert_eq!(drawn, [0.0, total as f32, 0.0, 0.0, 0.0]);
    }
    softmax_draws::one_hot(&entries, &mut stream, &mut drawn);
    assert_eq!(drawn, [0.0, 1.0, 0.0, 0.0, 0.0]);
}
