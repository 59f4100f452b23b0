use super::{ln_orderings, logsumexp, softmax_draws};
use crate::numeric::{Float, Stream};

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
