//! One incomplete row, and what its missing cells contribute given one hidden state.

use std::f64::consts::TAU;

use efh_runtime::contract::Form;
use efh_runtime::matrix::{definite, with_scratch};
use efh_runtime::numeric::{Draws, Stream};
use efh_runtime::parameters::Layer;
use efh_runtime::units::{Layout, Unit};

use super::factorisations::{Factorisation, with_factorisation};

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
    /// The missing columns, in order.
    absent: Vec<usize>,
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
            absent: Vec::with_capacity(layout.columns),
        }
    }

    pub fn set(&mut self, layer: &Layer<f64>, cells: &[f64]) {
        self.cells.copy_from_slice(cells);
        for ((filled, &cell), &origin) in self.filled.iter_mut().zip(cells).zip(&layer.origin) {
            *filled = if cell.is_nan() { origin } else { cell };
        }
        layer.encode(&self.filled, &mut self.observed);
        self.absent.clear();
        self.absent.extend((0..cells.len()).filter(|&column| cells[column].is_nan()));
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
    pub fn absent(&self, unit: &Unit) -> impl ExactSizeIterator<Item = usize> + Clone {
        let [start, end] = [unit.columns.start, unit.columns.end]
            .map(|at| self.absent.partition_point(|&column| column < at));
        self.absent[start..end].iter().map(|column| column - unit.columns.start)
    }

    /// What the missing cells add to the exponent. `partitions` holds each missing unit's A(θ̂).
    pub fn log_partition(&self, layout: &Layout, eta: &[f64], partitions: &[f64]) -> f64 {
        let partial = self.partial.iter().map(|&index| {
            self.with_conditional(&layout.units[index], (eta, false), |precision, whitened| {
                let (count, square) = (whitened.len(), whitened.iter().map(|z| z * z).sum::<f64>());
                (square + count as f64 * TAU.ln() - precision.ln_det) / 2.0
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
            self.with_conditional(unit, (eta, stream.is_none()), |precision, values| {
                let (count, x, absent) = (values.len(), unit.parts[0].start, self.absent(unit));
                if let Some(stream) = &mut stream {
                    values.iter_mut().for_each(|value| *value += stream.normal());
                }
                definite::solve_upper(precision.factor, count, values);
                absent.clone().zip(&*values).for_each(|(i, &value)| row[x + i] = value);
                row[unit.parts[1].clone()].fill(0.0);
                unit.products(|at, i, j| row[at] += row[x + i] * row[x + j]);
                for (i, covariances) in
                    absent.clone().zip(precision.covariance.chunks_exact(count)).filter(|_| stream.is_none())
                {
                    for (j, covariance) in absent.clone().zip(covariances).filter(|(j, _)| i <= *j) {
                        unit.product(i, j).into_iter().for_each(|at| row[at] += covariance);
                    }
                }
            });
        }
    }

    /// Lends the distribution of a normal unit's missing cells: their precision L Lᵀ, and Lᵀ
    /// times their mean.
    pub fn with_conditional<R>(
        &self,
        unit: &Unit,
        (eta, inverts): (&[f64], bool),
        work: impl FnOnce(Factorisation<'_>, &mut [f64]) -> R,
    ) -> R {
        let (columns, absent, x) =
            (unit.columns.len(), self.absent(unit), unit.part(Form::Identity).map(|(x, _)| x));
        let count = absent.len();
        with_scratch(columns + count * count + count, |scratch| {
            let (row, rest) = scratch.split_at_mut(columns);
            let (precision, slopes) = rest.split_at_mut(count * count);
            for ((i, own), slope) in absent.clone().zip(precision.chunks_exact_mut(count)).zip(&mut *slopes) {
                unit.precision_row(eta, i, row);
                own.iter_mut().zip(absent.clone()).for_each(|(entry, j)| *entry = row[j]);
                if let Some(x) = &x {
                    *slope = eta[x.start + i]
                        - row.iter().zip(&self.observed[x.clone()]).map(|(entry, x)| entry * x).sum::<f64>();
                }
            }
            with_factorisation(precision, (count, inverts), |precision| {
                definite::solve_lower(precision.factor, count, slopes);
                work(precision, slopes)
            })
        })
    }
}
