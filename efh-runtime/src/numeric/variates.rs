//! Basic draws that have parameters, one number at a time. An invalid parameter gives NaN.

use rand::RngExt;
use rand_distr::{Binomial, Gamma, Poisson};

use super::{Draws, Stream};

/// Up to here, an `f64` holds every whole number.
const MOST_TRIALS: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

pub fn log_gamma(shape: f64, stream: &mut Stream) -> f64 {
    if shape > 0.0 && shape <= 1.0 {
        // Gamma(shape) is Gamma(shape + 1) U^(1 / shape), and only the second factor can underflow.
        return ln_of_gamma(shape + 1.0, stream) + stream.uniform().ln() / shape;
    }
    ln_of_gamma(shape, stream)
}

fn ln_of_gamma(shape: f64, stream: &mut Stream) -> f64 {
    Gamma::new(shape, 1.0).map_or(f64::NAN, |gamma| stream.sample::<f64, _>(gamma).ln())
}

pub fn poisson(rate: f64, stream: &mut Stream) -> f64 {
    if rate == 0.0 {
        0.0
    } else if rate > Poisson::<f64>::MAX_LAMBDA {
        // The skew would move a draw by a few counts, and neighbouring numbers here are thousands apart.
        rate + rate.sqrt() * stream.normal()
    } else {
        Poisson::new(rate).map_or(f64::NAN, |poisson| stream.sample(poisson))
    }
}

pub fn binomial(trials: f64, probability: f64, stream: &mut Stream) -> f64 {
    if trials.fract() != 0.0 || !(0.0..=MOST_TRIALS).contains(&trials) {
        return f64::NAN;
    }
    Binomial::new(trials as u64, probability).map_or(f64::NAN, |binomial| stream.sample(binomial) as f64)
}
