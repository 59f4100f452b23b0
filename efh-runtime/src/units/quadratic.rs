//! Units whose second statistic is made of products xᵢ xⱼ: their precision, and their origins.

use super::Unit;
use crate::contract::Form;

/// One term of f(x + δ) = f(x) + Σ terms: position `of` gains `factor` times position `from`, or
/// `factor` alone.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub of: usize,
    pub from: Option<usize>,
    pub factor: f64,
}

impl Form {
    pub fn is_second_order(self) -> bool {
        matches!(self, Self::Square | Self::Outer | Self::SquaredNorm)
    }

    /// The entries that a statistic of this form has, for a vector x of this length.
    pub fn length(self, vector: usize) -> usize {
        match self {
            Self::Outer => vector.saturating_mul(vector.saturating_add(1)) / 2,
            Self::SquaredNorm => 1,
            _ => vector,
        }
    }

    /// Visits each product xᵢ xⱼ, with i ≤ j, and the entry that it adds to.
    #[inline]
    pub fn products(self, columns: usize, mut visit: impl FnMut(usize, usize, usize)) {
        if self != Self::Outer {
            return (0..columns).for_each(|i| visit(0, i, i));
        }
        let mut start = 0;
        for i in 0..columns {
            (i..columns).for_each(|j| visit(start + j - i, i, j));
            start += columns - i;
        }
    }
}

impl Unit {
    /// The positions of x itself.
    pub fn linear(&self) -> std::ops::Range<usize> {
        self.part(Form::Identity).map_or(0..0, |(part, _)| part)
    }

    /// Visits each product xᵢ xⱼ among the unit's own columns, with i ≤ j, and the position that it adds to.
    pub fn products(&self, mut visit: impl FnMut(usize, usize, usize)) {
        for (part, statistic) in self.parts.iter().zip(&self.family.statistics) {
            if statistic.form.is_second_order() {
                statistic.form.products(self.columns.len(), |entry, i, j| visit(part.start + entry, i, j));
            }
        }
    }

    /// Writes the precision of a Gaussian-tailed unit's columns, given its parameter at each position.
    pub fn precision(&self, parameter: impl Fn(usize) -> f64, precision: &mut [f64]) {
        let columns = self.columns.len();
        precision[..columns * columns].fill(0.0);
        (0..columns)
            .for_each(|i| precision[i * columns + i] = -2.0 * self.family.gaussian_tail.unwrap_or(0.0));
        self.products(|position, i, j| {
            let parameter = parameter(position);
            precision[i * columns + j] -= parameter;
            precision[j * columns + i] -= parameter;
        });
    }

    /// The position that xᵢ xⱼ adds to, for i ≤ j.
    pub fn product(&self, i: usize, j: usize) -> Option<usize> {
        let (part, statistic) = self
            .parts
            .iter()
            .zip(&self.family.statistics)
            .find(|(_, statistic)| statistic.form.is_second_order())?;
        match statistic.form {
            Form::Outer => Some(part.start + i * (2 * self.columns.len() - i - 1) / 2 + j),
            _ => (i == j).then_some(part.start),
        }
    }

    /// Row `i` of the [`precision`](Self::precision), from a layer's row of parameters.
    pub fn precision_row(&self, eta: &[f64], i: usize, row: &mut [f64]) {
        for (j, entry) in row.iter_mut().enumerate() {
            *entry = self.product(i.min(j), i.max(j)).map_or(0.0, |position| -eta[position]);
        }
        row[i] = 2.0 * (row[i] - self.family.gaussian_tail.unwrap_or(0.0));
    }

    /// Moving the origin adds to x's parameter a multiple of the products', so W must have room for that.
    pub fn has_origin(&self) -> bool {
        let linear_is_coupled = self.part(Form::Identity).is_some_and(|(_, statistic)| statistic.coupled);
        self.family.has_origin && linear_is_coupled
    }

    /// The terms for the shifts `delta`, one for each of the layer's columns. A position is read by no
    /// term that comes after one that writes it, so the terms can be applied in place.
    pub fn origin_terms(&self, delta: &[f64], mut visit: impl FnMut(Term)) {
        let delta = &delta[self.columns.clone()];
        let Some((linear, _)) = self.part(Form::Identity).filter(|_| delta.iter().any(|&delta| delta != 0.0))
        else {
            return;
        };
        self.products(|of, i, j| {
            visit(Term { of, from: Some(linear.start + i), factor: delta[j] });
            visit(Term { of, from: Some(linear.start + j), factor: delta[i] });
            visit(Term { of, from: None, factor: delta[i] * delta[j] });
        });
        linear.zip(delta).for_each(|(of, &factor)| visit(Term { of, from: None, factor }));
    }
}
