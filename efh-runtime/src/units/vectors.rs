//! A block of units whose statistics are vectors: a loop over the units, each with its own formulas.

use std::ops::Range;

use super::categories::{self, Job};
use super::{Block, RunFormulas, Unit, UnitFormulas};
use crate::contract::{Family, Form, Support, VectorFamily};
use crate::matrix::{View, ViewMut, with_scratch};
use crate::numeric::{Float, Stream};

/// A block of independent units of the family `F`.
#[derive(Clone, Copy, Default)]
pub struct Vectors<F, const K: usize>(pub F);

impl<F: VectorFamily<K>, const K: usize, T: Float> RunFormulas<T> for Vectors<F, K> {
    fn encode(&self, block: &Block, cells: &[f64], origin: &[f64], statistics: &mut [T]) {
        if block.family.support == Support::Categories {
            return categories::encode(block, cells, statistics);
        }
        for unit in &block.vector_units {
            let (cells, origin) = (&cells[unit.columns.clone()], &origin[unit.columns.clone()]);
            let parts = parts_mut::<T, K>(unit, statistics);
            write_statistics(unit, parts, |column| cells[column] - origin[column]);
            if let Some(total) = block.total {
                statistics[total] = T::from_f64(cells.iter().sum());
            }
        }
    }

    #[inline(never)]
    fn add_log_partitions(&self, block: &Block, eta: View<'_, T>, sums: &mut [f64]) {
        categories::run(block, eta, Job::AddLogPartitions(sums));
        for (eta, sum) in eta.iter().zip(sums) {
            let units = one_by_one(block);
            *sum += units.map(|unit| F::log_partition(parts(unit, eta), total(block, eta))).sum::<f64>();
        }
    }

    #[inline(never)]
    fn means(&self, block: &Block, eta: View<'_, T>, mut means: ViewMut<'_, T>) {
        categories::run(block, eta, Job::Means(means.reborrow()));
        for (eta, means) in eta.iter().zip(means.iter_mut()) {
            for unit in one_by_one(block) {
                F::mean(parts(unit, eta), total(block, eta), parts_mut(unit, means));
            }
        }
    }

    #[inline(never)]
    fn draws(
        &self,
        block: &Block,
        eta: View<'_, T>,
        streams: &mut [Stream],
        mut statistics: ViewMut<'_, T>,
        mut cells: Option<ViewMut<'_, f64>>,
    ) {
        categories::run(
            block,
            eta,
            Job::Draws(streams, statistics.reborrow(), cells.as_mut().map(ViewMut::reborrow)),
        );
        for (row, ((eta, statistics), stream)) in
            eta.iter().zip(statistics.iter_mut()).zip(streams).enumerate()
        {
            for unit in one_by_one(block) {
                let first = &mut statistics[unit.parts[0].clone()];
                F::draw(parts(unit, eta), total(block, eta), stream, first);
                if let Some(cells) = &mut cells {
                    write_cells(unit, first, &mut cells.row_mut(row)[unit.columns.clone()]);
                }
                write_products::<T, K>(unit, parts_mut(unit, statistics));
            }
        }
    }
}

impl<F: VectorFamily<K>, const K: usize> UnitFormulas for Vectors<F, K> {
    fn family(&self) -> Family {
        F::family()
    }

    fn log_base(&self, _: &Family, cells: &[f64]) -> f64 {
        F::log_base(cells)
    }

    fn listed_log_base(&self, _: &Family, nonzeros: &[f64], _: usize) -> Option<f64> {
        F::BASE_SKIPS_ZEROS.then(|| F::log_base(nonzeros))
    }

    fn statistics(&self, unit: &Unit, cells: &[f64], statistics: &mut [f64]) {
        write_statistics::<f64, K>(unit, split_mut(unit, statistics), |column| cells[column]);
    }

    fn log_partition(&self, unit: &Unit, eta: &[f64]) -> f64 {
        F::log_partition(split(unit, eta), 1.0)
    }

    fn mean(&self, unit: &Unit, eta: &[f64], mean: &mut [f64]) {
        F::mean(split(unit, eta), 1.0, split_mut(unit, mean));
    }

    fn covariance(&self, unit: &Unit, eta: &[f64], covariance: &mut [f64]) {
        F::covariance(split(unit, eta), 1.0, &mut covariance[..unit.len() * unit.len()]);
    }

    fn variances(&self, unit: &Unit, eta: &[f64], variances: &mut [f64]) {
        self.mean(unit, eta, variances);
        if unit.family.support != Support::Vector {
            return variances[..unit.len()].iter_mut().for_each(|share| *share *= 1.0 - *share);
        }
        // Those of the products are about the mean, which is close enough to scale a step by.
        let (columns, form) = (unit.columns.len(), unit.family.statistics[K - 1].form);
        let (linear, second) = variances[..unit.len()].split_at_mut(columns);
        form.products(columns, |entry, i, j| second[entry] -= linear[i] * linear[j]);
        let sharers = if form == Form::SquaredNorm { columns as f64 } else { 1.0 };
        form.products(columns, |entry, i, j| {
            if i == j {
                linear[i] = second[entry] / sharers;
            }
        });
        form.products(columns, |entry, i, j| second[entry] = 2.0 * sharers * linear[i] * linear[j]);
    }

    fn expected_cells(&self, unit: &Unit, eta: &[f64], cells: &mut [f64]) {
        match unit.family.support {
            Support::Categories => write_cells(unit, eta, cells),
            _ => with_scratch(unit.len(), |mean| {
                self.mean(unit, eta, mean);
                cells.copy_from_slice(&mean[..cells.len()]);
            }),
        }
    }

    fn has_expected_cells(&self, _: &Unit, _: &[f64]) -> bool {
        true
    }

    fn invert_mean(&self, unit: &Unit, mean: &[f64], eta: &mut [f64]) -> bool {
        F::from_moments(split(unit, mean), split_mut(unit, eta));
        true
    }

    fn terms(&self, unit: &Unit, eta: &[f64], terms: &mut [f64]) {
        F::terms(split(unit, eta), split_mut(unit, terms));
    }

    fn invert_terms(&self, unit: &Unit, terms: &[f64], eta: &mut [f64]) -> bool {
        F::from_terms(split(unit, terms), split_mut(unit, eta));
        true
    }
}

/// The units that [`categories`] leaves to the family's own formulas.
#[inline]
fn one_by_one(block: &Block) -> impl Iterator<Item = &Unit> {
    block.vector_units.iter().filter(|unit| !unit.has_few_categories())
}

fn total<T: Float>(block: &Block, eta: &[T]) -> f64 {
    block.total.map_or(1.0, |position| eta[position].to_f64())
}

/// f(x), where `cell` gives x for each of the unit's own columns.
fn write_statistics<T: Float, const K: usize>(
    unit: &Unit,
    parts: [&mut [T]; K],
    cell: impl Fn(usize) -> f64,
) {
    let first = parts[0].iter_mut().enumerate();
    match unit.family.support {
        Support::Categories => {
            first.for_each(|(category, f)| *f = if category as f64 == cell(0) { T::ONE } else { T::ZERO })
        }
        _ => first.for_each(|(column, f)| *f = T::from_f64(cell(column))),
    }
    write_products(unit, parts);
}

/// Fills in the second vector of statistics, if there is one, from x in the first.
fn write_products<T: Float, const K: usize>(unit: &Unit, mut parts: [&mut [T]; K]) {
    let [x, second] = &mut parts[..] else { return };
    if unit.family.statistics[1].form == Form::SquaredNorm {
        second[0] = x.iter().fold(T::ZERO, |sum, &x| sum + x * x);
        return;
    }
    let mut rest = &mut **second;
    for (i, &left) in x.iter().enumerate() {
        let (row, later) = rest.split_at_mut(x.len() - i);
        row.iter_mut().zip(&x[i..]).for_each(|(product, &right)| *product = left * right);
        rest = later;
    }
}

/// x, from the first vector of statistics. A category is the one with the largest entry.
fn write_cells<T: Float>(unit: &Unit, first: &[T], cells: &mut [f64]) {
    if unit.family.support == Support::Categories {
        let best = (0..unit.parts[0].len())
            .fold(0, |best, category| if first[category] > first[best] { category } else { best });
        cells[0] = if first[best].to_f64().is_nan() { f64::NAN } else { best as f64 };
    } else {
        cells.iter_mut().zip(first).for_each(|(cell, value)| *cell = value.to_f64());
    }
}

/// The unit's vectors within a row.
fn parts<'a, T, const K: usize>(unit: &Unit, row: &'a [T]) -> [&'a [T]; K] {
    std::array::from_fn(|a| &row[unit.parts[a].clone()])
}

fn parts_mut<'a, T, const K: usize>(unit: &Unit, row: &'a mut [T]) -> [&'a mut [T]; K] {
    disjoint(row, std::array::from_fn(|a| unit.parts[a].clone()))
}

/// The unit's vectors within a list of its own entries.
fn split<'a, const K: usize>(unit: &Unit, values: &'a [f64]) -> [&'a [f64]; K] {
    spans(unit).map(|span| &values[span])
}

fn split_mut<'a, const K: usize>(unit: &Unit, values: &'a mut [f64]) -> [&'a mut [f64]; K] {
    disjoint(values, spans(unit))
}

fn spans<const K: usize>(unit: &Unit) -> [Range<usize>; K] {
    let mut end = 0;
    std::array::from_fn(|a| {
        end += unit.parts[a].len();
        end - unit.parts[a].len()..end
    })
}

fn disjoint<T, const K: usize>(values: &mut [T], ranges: [Range<usize>; K]) -> [&mut [T]; K] {
    values.get_disjoint_mut(ranges).expect("a layout's runs do not overlap")
}
