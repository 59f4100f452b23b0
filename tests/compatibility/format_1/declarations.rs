//! The models that the files were saved from.

use efh::prelude::*;

#[harmonium(visible = Bernoulli, hidden = Bernoulli)]
pub struct Bits;

#[harmonium(visible = Gaussian(3 stats), hidden = Gaussian)]
pub struct Factors;

#[harmonium(visible = Multinomial, hidden = Bernoulli)]
pub struct Topics;

#[harmonium(visible = MultivariateGaussian, hidden = Mixture)]
pub struct Clusters;

#[harmonium(visible = (Multinomial, Categorical), hidden = [Mixture; 2])]
pub struct Genres;

#[derive(Category, Clone, Copy, Debug, PartialEq)]
pub enum Region {
    North,
    East,
    #[category(label = "=south")]
    South,
}

#[derive(Harmonium, Debug, PartialEq)]
#[harmonium(hidden = [Bernoulli; 2])]
pub struct Patient {
    #[unit(Gaussian)]
    pub height: f32,
    #[unit(Gaussian)]
    pub pulse: Option<f32>,
    #[unit(Poisson)]
    pub visits: u32,
    #[unit(Bernoulli)]
    pub smoker: bool,
    #[unit(Categorical)]
    pub region: Option<Region>,
}

efh::family! {
    pub Rayleigh {
        support: x in positive,
        statistics: { a: x * x },
        log_base: ln(x),
        domain: a < 0,
        log_partition: -ln(-2 * a),
        sample: sqrt(ln(uniform()) / a),
    }
}

#[harmonium(visible = ([self::Rayleigh; 1], [Poisson; 1]), hidden = [Gaussian(1 stat); 1], improper)]
pub struct Improper;

/// The built-in families that the other models lack.
#[harmonium(
    visible = (
        [Spin; 1], [Binomial(3); 1], [NegativeBinomial(2); 1], [Gaussian(2 stats, couple = all); 1],
        [TruncatedGaussian; 1], [Exponential; 1], [Gamma; 1], [Beta; 1], [ContinuousBernoulli; 1], [VonMises; 1],
        [IsotropicGaussian; 2],
    ),
    hidden = [Categorical(2); 1]
)]
pub struct Families;
