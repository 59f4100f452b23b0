//! How a gradient becomes a direction.

use efh_runtime::Result;
use efh_runtime::error::require;
use efh_runtime::numeric::{Float, LANES, Real, Vector};
use fearless_simd::Simd;

/// How a gradient becomes a step: Adam, which is the default, or SGD with or without momentum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Optimiser {
    momentum: f64,
    /// Adam's decay of the squared gradient.
    squares: Option<f64>,
}

impl Default for Optimiser {
    fn default() -> Self {
        Self::adam()
    }
}

impl Optimiser {
    /// Plain stochastic gradient ascent.
    pub fn sgd() -> Self {
        Self::momentum(0.0)
    }

    /// SGD whose velocity keeps `momentum` of itself at each step and gains the gradient.
    pub fn momentum(momentum: f64) -> Self {
        Self { momentum, squares: None }
    }

    /// Adam (Kingma and Ba, 2015) with β₁ = 0.9 and β₂ = 0.999.
    pub fn adam() -> Self {
        Self::adam_with(0.9, 0.999)
    }

    /// Adam with other decay rates.
    pub fn adam_with(beta_1: f64, beta_2: f64) -> Self {
        Self { momentum: beta_1, squares: Some(beta_2) }
    }

    pub(super) fn check(self) -> Result<()> {
        [Some(self.momentum), self.squares].into_iter().flatten().try_for_each(|decay| {
            require(
                (0.0..1.0).contains(&decay),
                "the optimiser's decay rate",
                decay,
                "use a number from 0 to below 1",
            )
        })
    }

    /// The default learning rate relative to Adam's, whose steps have unit size.
    pub(super) fn rate_factor(self) -> f64 {
        if self.squares.is_some() { 1.0 } else { 3.0 * (1.0 - self.momentum) }
    }

    /// As a checkpoint names it.
    pub(super) fn description(self) -> String {
        match self.squares {
            Some(squares) => format!("adam {} {squares}", self.momentum),
            None => format!("momentum {}", self.momentum),
        }
    }

    pub(super) fn of_description(text: &str) -> Option<Self> {
        match Vec::from_iter(text.split(' '))[..] {
            ["adam", beta_1, beta_2] => Some(Self::adam_with(beta_1.parse().ok()?, beta_2.parse().ok()?)),
            ["momentum", momentum] => Some(Self::momentum(momentum.parse().ok()?)),
            _ => None,
        }
    }

    pub(super) fn has_memory(self) -> bool {
        self != Self::sgd()
    }

    /// The rule for the update with this number, counted from 1.
    pub(super) fn rule(self, update: usize, rate: f64, scaled: bool) -> Rule {
        let warmed = |decay: f64| 1.0 - decay.powf(update as f64);
        let rate = self.squares.map_or(rate, |squares| rate * warmed(squares).sqrt() / warmed(self.momentum));
        // Adam bounds its own steps. SGD overshoots where a variance has become small.
        let clip = if scaled && self.squares.is_none() { 1.0 } else { f64::INFINITY };
        Rule { optimiser: self, rate, clip }
    }
}

/// An optimiser at one update.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    optimiser: Optimiser,
    rate: f64,
    clip: f64,
}

/// What an optimiser remembers of one vector of parameters: the gradient's average, and its square's.
pub(super) type Memory<T> = [[T; LANES]; 2];

/// Keeps Adam's step finite where the gradient is zero, and its averages clear of slow subnormal numbers.
const TINY: f64 = 1e-8;

impl Rule {
    #[inline(always)]
    pub fn step<S: Simd, T: Float>(
        self,
        simd: S,
        gradient: T::Lanes<S>,
        memory: &mut Memory<T>,
    ) -> T::Lanes<S> {
        let Optimiser { momentum, squares } = self.optimiser;
        let gradient = gradient.min(gradient.constant(self.clip)).max(gradient.constant(-self.clip));
        let gain = if squares.is_some() { 1.0 - momentum } else { 1.0 };
        let velocity = T::Lanes::load(simd, &memory[0]) * momentum + gradient * gain;
        let zero = gradient.constant(0.0);
        let velocity = Real::select(velocity.abs().below(gradient.constant(TINY * TINY)), zero, velocity);
        velocity.store(&mut memory[0]);
        let Some(decay) = squares else { return velocity * self.rate };
        let square =
            T::Lanes::load(simd, &memory[1]) * decay + (gradient * gradient + TINY * TINY) * (1.0 - decay);
        square.store(&mut memory[1]);
        velocity * self.rate / square.sqrt()
    }
}
