//! The declarations under test, with the names that the reference files give their families.

use efh::prelude::*;

use crate::answers::{Answers, Question, answer};
use crate::own_families;

pub struct Declared {
    pub name: &'static str,
    pub visible: &'static str,
    pub hidden: &'static str,
    pub couple_all: bool,
    /// Its Gaussians have the constant statistic, which the files leave out.
    pub has_constant: bool,
    pub precisions: [Precision; 2],
}

pub struct Precision {
    pub name: &'static str,
    pub tolerance: f64,
    pub least_normal: f64,
    pub answer: fn(&Question) -> efh::Result<Answers>,
}

macro_rules! catalogue {
    ($($name:ident: $visible:literal, $hidden:literal, ($($options:tt)*);)*) => {
        $(#[harmonium($($options)*)] struct $name;)*

        pub fn declarations() -> Vec<Declared> {
            vec![$(Declared {
                name: stringify!($name),
                visible: $visible,
                hidden: $hidden,
                couple_all: stringify!($($options)*).contains("couple = all"),
                has_constant: stringify!($($options)*).contains("3 stats"),
                precisions: [
                    catalogue!(@in $name, $visible, $hidden, f64, 1e-9),
                    catalogue!(@in $name, $visible, $hidden, f32, 1e-4),
                ],
            }),*]
        }
    };
    (@in $name:ident, $visible:literal, $hidden:literal, $float:ident, $tolerance:literal) => {
        Precision {
            name: stringify!($float),
            tolerance: $tolerance,
            least_normal: $float::MIN_POSITIVE.into(),
            answer: |asked| {
                let (visible, hidden) = (last_block($visible, &asked.x), last_block($hidden, &asked.h));
                answer(Model::<$name, $float>::new(visible, hidden), asked)
            },
        }
    };
}

catalogue! {
    Binary: "Bernoulli", "Bernoulli", (visible = Bernoulli, hidden = Bernoulli);
    Visible1: "Gaussian(1 stat)", "Bernoulli", (visible = Gaussian(1 stat), hidden = Bernoulli);
    Visible2: "Gaussian", "Bernoulli", (visible = Gaussian(2 stats), hidden = Bernoulli);
    Visible3: "Gaussian", "Bernoulli", (visible = Gaussian(3 stats), hidden = Bernoulli);
    Hidden1: "Bernoulli", "Gaussian(1 stat)", (visible = Bernoulli, hidden = Gaussian(1 stat));
    Hidden2: "Bernoulli", "Gaussian", (visible = Bernoulli, hidden = Gaussian(2 stats));
    Hidden3: "Bernoulli", "Gaussian", (visible = Bernoulli, hidden = Gaussian(3 stats));
    Both2: "Gaussian", "Gaussian", (visible = Gaussian(2 stats), hidden = Gaussian(2 stats));
    Both3: "Gaussian", "Gaussian", (visible = Gaussian(3 stats), hidden = Gaussian(3 stats));
    Coupled2: "Gaussian", "Bernoulli", (visible = Gaussian(2 stats, couple = all), hidden = Bernoulli);
    Coupled3: "Gaussian", "Bernoulli", (visible = Gaussian(3 stats, couple = all), hidden = Bernoulli);
    VisibleSpin: "Spin", "Bernoulli", (visible = Spin, hidden = Bernoulli);
    VisibleBinomial: "Binomial(6)", "Bernoulli", (visible = Binomial(6), hidden = Bernoulli);
    VisiblePoisson: "Poisson", "Bernoulli", (visible = Poisson, hidden = Bernoulli);
    VisibleNegativeBinomial: "NegativeBinomial(3)", "Bernoulli", (visible = NegativeBinomial(3), hidden = Bernoulli);
    VisibleTruncatedGaussian: "TruncatedGaussian", "Bernoulli", (visible = TruncatedGaussian, hidden = Bernoulli);
    VisibleExponential: "Exponential", "Bernoulli", (visible = Exponential, hidden = Bernoulli);
    VisibleGamma: "Gamma", "Bernoulli", (visible = Gamma, hidden = Bernoulli);
    VisibleBeta: "Beta", "Bernoulli", (visible = Beta, hidden = Bernoulli);
    VisibleContinuousBernoulli: "ContinuousBernoulli", "Bernoulli", (visible = ContinuousBernoulli, hidden = Bernoulli);
    VisibleVonMises: "VonMises", "Bernoulli", (visible = VonMises, hidden = Bernoulli);
    VisibleRayleigh: "Rayleigh", "Bernoulli", (visible = own_families::Rayleigh, hidden = Bernoulli);
    VisibleInverseGaussian: "InverseGaussian", "Bernoulli", (visible = own_families::InverseGaussian, hidden = Bernoulli);
    VisibleConwayMaxwell: "ConwayMaxwell", "Bernoulli", (visible = own_families::ConwayMaxwell, hidden = Bernoulli);
    HiddenSpin: "Gaussian(1 stat)", "Spin", (visible = Gaussian(1 stat), hidden = Spin);
    BinomialGaussian: "Binomial(6)", "Gaussian", (visible = Binomial(6), hidden = Gaussian(2 stats));
    HiddenTruncated: "Bernoulli", "TruncatedGaussian", (visible = Bernoulli, hidden = TruncatedGaussian);
    VisibleCategorical: "Categorical(3)", "Bernoulli", (visible = Categorical(3), hidden = Bernoulli);
    HiddenCategorical: "Bernoulli", "Categorical(3)", (visible = Bernoulli, hidden = Categorical(3));
    GaussianMixture: "Gaussian", "Categorical(3)", (visible = Gaussian(2 stats, couple = all), hidden = Categorical(3));
    Mixed: "Gaussian, Bernoulli, Categorical(3), Poisson, VonMises", "Bernoulli, Categorical(3)", (
        visible = ([Gaussian(2 stats); 1], [Bernoulli; 1], [Categorical(3); 1], [Poisson; 1], VonMises),
        hidden = ([Bernoulli; 1], Categorical(3))
    );
}

/// In a layer of several families, all blocks but the last are declared with one column.
fn last_block(families: &str, rows: &Dataset) -> usize {
    rows.columns() - families.matches(", ").count()
}

impl Declared {
    /// θ₁ = −μ²/2σ² − ln σ√(2π) of each unit of a layer that has the constant statistic.
    pub fn constants(&self, family: &str, parameters: &[f64]) -> Vec<f64> {
        if !(self.has_constant && family == "Gaussian") {
            return Vec::new();
        }
        let constant = |eta: &[f64]| {
            let variance = -0.5 / eta[1];
            -0.5 * (eta[0] * eta[0] * variance + (std::f64::consts::TAU * variance).ln())
        };
        parameters.chunks(2).map(constant).collect()
    }
}
