//! The classic models written out in μ, σ and w, with sums by brute force. It shares no code with efh.

use std::f64::consts::TAU;

use efh::Float;
use efh::nalgebra::DMatrix;
use efh::prelude::*;

use crate::common::{Classic, Kind, noise};

/// The spacing of the trapezoid rule in σ. On a Gaussian its error is 2 exp(−2π²/0.8²), below 1e-13.
const SPACING: f64 = 0.8;
/// The nodes on each side of μ, which reach past 11 σ.
const NODES: i32 = 14;

#[derive(Clone, Copy)]
pub struct Unit {
    pub kind: Kind,
    /// μ, or a bit's bias.
    pub centre: f64,
    /// σ, which is 1 for a bit.
    pub std_dev: f64,
}

impl Unit {
    fn energy(self, x: f64) -> f64 {
        match self.kind {
            Kind::Bits => -self.centre * x,
            Kind::Reals => {
                0.5 * ((x - self.centre) / self.std_dev).powi(2) + (self.std_dev * TAU.sqrt()).ln()
            }
        }
    }

    /// Values to sum over, with their weights.
    fn nodes(self) -> Vec<(f64, f64)> {
        let step = SPACING * self.std_dev;
        match self.kind {
            Kind::Bits => vec![(0.0, 1.0), (1.0, 1.0)],
            Kind::Reals => {
                (-NODES..=NODES).map(|node| (self.centre + f64::from(node) * step, step)).collect()
            }
        }
    }

    /// The mean and the variance when the other layer adds `input` to the centre.
    fn moments(self, input: f64) -> (f64, f64) {
        let probability = 1.0 / (1.0 + (-self.centre - input).exp());
        match self.kind {
            Kind::Bits => (probability, probability * (1.0 - probability)),
            Kind::Reals => (self.centre + input, self.std_dev.powi(2)),
        }
    }
}

pub struct Textbook {
    pub visible: Vec<Unit>,
    pub hidden: Vec<Unit>,
    pub w: DMatrix<f64>,
}

impl Textbook {
    pub fn new(kinds: [Kind; 2], visible: usize, hidden: usize) -> Self {
        let mut noise = noise(0);
        let mut layer = |kind, units| -> Vec<Unit> {
            let spread = if kind == Kind::Reals { 0.5 } else { 0.0 };
            (0..units).map(|_| Unit { kind, centre: noise(), std_dev: 1.0 + spread * noise() }).collect()
        };
        let (visible, hidden) = (layer(kinds[0], visible), layer(kinds[1], hidden));
        // A bound on the norm of w/σσ. Below 1, two Gaussian layers are positive definite.
        let norm = if kinds == [Kind::Reals; 2] { 0.7 } else { 3.0 };
        let largest = norm / ((visible.len() * hidden.len()) as f64).sqrt();
        let w = DMatrix::from_fn(visible.len(), hidden.len(), |i, j| {
            largest * noise() * visible[i].std_dev * hidden[j].std_dev
        });
        Self { visible, hidden, w }
    }

    /// A model that is small enough to sum over every unit at once.
    pub fn small(kinds: [Kind; 2]) -> Self {
        Self::new(kinds, if kinds == [Kind::Reals; 2] { 2 } else { 3 }, 2)
    }

    /// The same model with the layers exchanged.
    pub fn mirrored(&self) -> Self {
        Self { visible: self.hidden.clone(), hidden: self.visible.clone(), w: self.w.transpose() }
    }

    /// The side, the name and the values of each term.
    pub fn named_terms(&self) -> Vec<(Side, &'static str, Vec<f64>)> {
        let mut named = Vec::new();
        for (side, units) in [(Side::Visible, &self.visible), (Side::Hidden, &self.hidden)] {
            let centres = units.iter().map(|unit| unit.centre).collect();
            let std_devs = units.iter().map(|unit| unit.std_dev).collect();
            match units[0].kind {
                Kind::Bits => named.push((side, "bias", centres)),
                Kind::Reals => named.extend([(side, "mean", centres), (side, "std_dev", std_devs)]),
            }
        }
        named
    }

    pub fn terms(&self) -> Terms {
        let add = |terms: Terms, (side, name, values): (Side, &str, Vec<f64>)| match side {
            Side::Visible => terms.visible(name, values),
            Side::Hidden => terms.hidden(name, values),
        };
        self.named_terms().into_iter().fold(Terms::new().weights(self.w.clone()), add)
    }

    pub fn model<H: Classic, T: Float>(&self) -> Model<H, T> {
        H::sized(self.visible.len(), self.hidden.len()).with_terms(&self.terms()).unwrap()
    }

    /// W = w/(σᵢ² σⱼ²).
    pub fn coupling(&self, i: usize, j: usize) -> f64 {
        self.w[(i, j)] / (self.visible[i].std_dev * self.hidden[j].std_dev).powi(2)
    }

    /// Some rows of the visible layer.
    pub fn rows(&self, count: usize) -> Vec<Vec<f64>> {
        let mut noise = noise(self.visible.len() as u64);
        let mut cell = |unit: &Unit| match unit.kind {
            Kind::Bits => f64::from(noise() > 0.0),
            Kind::Reals => 2.0 * noise(),
        };
        (0..count).map(|_| self.visible.iter().map(&mut cell).collect()).collect()
    }

    /// The mean and the variance of each visible unit, given the hidden layer.
    pub fn conditional(&self, h: &[f64]) -> Vec<(f64, f64)> {
        let input = |i| (0..h.len()).map(|j| self.w[(i, j)] * h[j] / self.hidden[j].std_dev.powi(2)).sum();
        self.visible.iter().enumerate().map(|(i, unit)| unit.moments(input(i))).collect()
    }

    pub fn energy(&self, x: &[f64], h: &[f64]) -> f64 {
        let own = self.visible.iter().zip(x).chain(self.hidden.iter().zip(h));
        let cross = |i: usize| (0..h.len()).map(|j| x[i] * self.coupling(i, j) * h[j]).sum::<f64>();
        own.map(|(unit, &value)| unit.energy(value)).sum::<f64>() - (0..x.len()).map(cross).sum::<f64>()
    }

    pub fn free_energy(&self, x: &[f64]) -> f64 {
        -states(&self.hidden).iter().map(|(h, weight)| weight * (-self.energy(x, h)).exp()).sum::<f64>().ln()
    }

    /// Visits every joint state, visible values first, with its share of Z.
    pub fn for_each_state(&self, mut visit: impl FnMut(&[f64], f64)) {
        let hidden = states(&self.hidden);
        for (x, x_weight) in states(&self.visible) {
            for (h, h_weight) in &hidden {
                visit(&[&x[..], h].concat(), x_weight * h_weight * (-self.energy(&x, h)).exp());
            }
        }
    }

    pub fn log_z(&self) -> f64 {
        let mut z = 0.0;
        self.for_each_state(|_, share| z += share);
        z.ln()
    }
}

fn states(units: &[Unit]) -> Vec<(Vec<f64>, f64)> {
    units.iter().fold(vec![(Vec::new(), 1.0)], |states, unit| {
        let extended = |(state, weight): (Vec<f64>, f64)| {
            unit.nodes().into_iter().map(move |(x, own)| ([&state[..], &[x]].concat(), weight * own))
        };
        states.into_iter().flat_map(extended).collect()
    })
}

pub fn table(rows: &[Vec<f64>]) -> Dataset {
    Dataset::from_rows(rows).unwrap()
}
