//! One incomplete row, and what its missing cells contribute given one hidden state.

use std::f64::consts::TAU;

use efh_runtime::contract::Form;
use efh_runtime::matrix::{definite, with_scratch};
use efh_runtime::numeric::{Draws, Stream};
use efh_runtime::parameters::Layer;
use efh_runtime::units::{Layout, Unit};

#[derive(Clone)]
pub(crate) struct Gaps {
    /// The row, with NaN in each missing cell.
    pub cells: Vec<f64>,
    /// Its statistics, to which missing cells add nothing.
    pub observed: Vec<f64>,
    /// The positions that depend on no missing cell.
    pub known: Vec<bool>,
    /// ln r of the observed cells.
    pub log_base: f64,
    /// The units with no cell observed.
    pub missing: Vec<usize>,
    /// The units with some cells observed. Only a Gaussian vector can be one.
    pub partial: Vec<usize>,
    filled: Vec<f64>,
}

impl Gaps {
    pub fn new(layout: &Layout) -> Self {
        Self {
            cells: vec![0.0; layout.columns],
            observed: vec![0.0; layout.width],
            known: vec![true; layout.width],
            log_base: 0.0,
            missing: Vec::with_capacity(layout.units.len()),
            partial: Vec::with_capacity(layout.blocks.len()),
            filled: vec![0.0; layout.columns],
        }
    }

    pub fn set(&mut self, layer: &Layer<f64>, cells: &[f64]) {
        self.cells.copy_from_slice(cells);
        for ((filled, &cell), &origin) in self.filled.iter_mut().zip(cells).zip(&layer.origin) {
            *filled = if cell.is_nan() { origin } else { cell };
        }
        layer.encode(&self.filled, &mut self.observed);
        self.known.fill(true);
        self.missing.clear();
        self.partial.clear();
        self.log_base = 0.0;
        for (index, unit) in layer.layout.units.iter().enumerate() {
            let own = &cells[unit.columns.clone()];
            let absent = own.iter().filter(|cell| cell.is_nan()).count();
            if absent == own.len() {
                self.missing.push(index);
                unit.positions().for_each(|at| (self.observed[at], self.known[at]) = (0.0, false));
                continue;
            }
            self.log_base += unit.family.log_base(&self.filled[unit.columns.clone()]);
            if absent > 0 {
                self.partial.push(index);
                unit.parts[0].clone().zip(own).for_each(|(at, cell)| self.known[at] = !cell.is_nan());
                unit.products(|at, i, j| self.known[at] &= !(own[i].is_nan() || own[j].is_nan()));
            }
        }
    }

    /// The unit's missing columns, counted from its first.
    pub fn absent(&self, unit: &Unit) -> impl Iterator<Item = usize> + Clone {
        self.cells[unit.columns.clone()].iter().enumerate().filter(|(_, x)| x.is_nan()).map(|(i, _)| i)
    }

    /// What the missing cells add to the exponent. `partitions` holds each missing unit's A(θ̂).
    pub fn log_partition(&self, layout: &Layout, eta: &[f64], partitions: &[f64]) -> f64 {
        let partial = self.partial.iter().map(|&index| {
            self.with_conditional(&layout.units[index], eta, |factor, whitened| {
                let (count, square) = (whitened.len(), whitened.iter().map(|z| z * z).sum::<f64>());
                (square + count as f64 * TAU.ln() - definite::ln_det(factor, count)) / 2.0
            })
        });
        self.missing.iter().map(|&index| partitions[index]).chain(partial).sum()
    }

    /// Takes the means of the layer given θ̂, or with a stream a draw of it, to those given the row as well.
    pub fn clamp(&self, layout: &Layout, eta: &[f64], mut stream: Option<&mut Stream>, row: &mut [f64]) {
        for ((statistic, &observed), &known) in row.iter_mut().zip(&self.observed).zip(&self.known) {
            *statistic = if known { observed } else { *statistic };
        }
        for unit in self.partial.iter().map(|&index| &layout.units[index]) {
            self.with_conditional(unit, eta, |factor, values| {
                let (count, columns, x) = (values.len(), unit.columns.len(), unit.parts[0].start);
                if let Some(stream) = &mut stream {
                    values.iter_mut().for_each(|value| *value += stream.normal());
                }
                definite::solve_upper(factor, count, values);
                self.absent(unit).zip(&*values).for_each(|(i, &value)| row[x + i] = value);
                with_scratch(columns * columns + count * count, |scratch| {
                    let (covariance, inverse) = scratch.split_at_mut(columns * columns);
                    if stream.is_none() {
                        definite::invert(factor, count, inverse);
                        self.pairs(unit).zip(&*inverse).for_each(|(at, &entry)| covariance[at] = entry);
                    }
                    row[unit.parts[1].clone()].fill(0.0);
                    unit.products(|at, i, j| {
                        row[at] += row[x + i] * row[x + j] + covariance[i * columns + j]
                    });
                });
            });
        }
    }

    /// Lends the distribution of a normal unit's missing cells: L, where L Lᵀ is their precision, and Lᵀ
    /// times their mean.
    pub fn with_conditional<R>(
        &self,
        unit: &Unit,
        eta: &[f64],
        work: impl FnOnce(&[f64], &mut [f64]) -> R,
    ) -> R {
        let (columns, count) = (unit.columns.len(), self.absent(unit).count());
        with_scratch(columns * columns + count * count + count, |scratch| {
            let (precision, rest) = scratch.split_at_mut(columns * columns);
            let (factor, slopes) = rest.split_at_mut(count * count);
            unit.precision(|position| eta[position], precision);
            factor.iter_mut().zip(self.pairs(unit)).for_each(|(entry, at)| *entry = precision[at]);
            if let Some((x, _)) = unit.part(Form::Identity) {
                for (slope, i) in slopes.iter_mut().zip(self.absent(unit)) {
                    let pulls = precision[i * columns..].iter().zip(&self.observed[x.clone()]);
                    *slope = eta[x.start + i] - pulls.map(|(entry, x)| entry * x).sum::<f64>();
                }
            }
            if !definite::cholesky(factor, count) {
                factor.fill(f64::NAN);
            }
            definite::solve_lower(factor, count, slopes);
            work(factor, slopes)
        })
    }

    /// Where each pair of missing columns lies in a matrix over all of the unit's columns.
    fn pairs(&self, unit: &Unit) -> impl Iterator<Item = usize> {
        self.absent(unit).flat_map(move |i| self.absent(unit).map(move |j| i * unit.columns.len() + j))
    }
}
