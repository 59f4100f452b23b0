//! One layer with a unit of each built-in scalar family beyond the classic two.

use efh::prelude::*;

#[harmonium(
    visible = (
        [Spin; 1], [Binomial(6); 1], [Poisson; 1], [NegativeBinomial(3); 1], [TruncatedGaussian; 1],
        [Exponential; 1], [Gamma; 1], [Beta; 1], [ContinuousBernoulli; 1], [VonMises; 1],
    ),
    hidden = [Bernoulli; 1]
)]
pub struct EveryFamily;

type Statistics = &'static [fn(f64) -> f64];

const X: Statistics = &[|x| x];

/// The layer's families in order, with their statistics.
pub const FAMILIES: [(&str, Statistics); 10] = [
    ("Spin", X),
    ("Binomial(6)", X),
    ("Poisson", X),
    ("NegativeBinomial(3)", X),
    ("TruncatedGaussian", &[|x| x, |x| x * x]),
    ("Exponential", X),
    ("Gamma", &[f64::ln, |x| x]),
    ("Beta", &[f64::ln, |x| (-x).ln_1p()]),
    ("ContinuousBernoulli", X),
    ("VonMises", &[f64::cos, f64::sin]),
];
