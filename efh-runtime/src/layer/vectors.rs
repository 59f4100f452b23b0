//! A block of units whose statistics are vectors: a loop over the units, each with its own formulas.

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::Simd;

use super::{Block, Layer, Matched, Unit, categories};
use crate::contract::{Family, Form, Support, VectorFamily};
use crate::kernels::{View, ViewMut, with_scratch};
use crate::numeric::{Float, Stream};

/// A block of independent units of the family `F`.
pub struct Vectors<F, const K: usize>(PhantomData<F>);

impl<F: VectorFamily<K>, const K: usize> Layer for Vectors<F, K> {
    const BLOCKS: usize = 1;

    fn family(_: usize) -> &'static Family {
        &F::FAMILY
    }

    fn encode<T: Float>(_: usize, block: &Block, cells: &[f64], origin: &[f64], statistics: &mut [T]) {
        for unit in &block.vector_units {
            let (cells, origin) = (&cells[unit.columns.clone()], &origin[unit.columns.clone()]);
            let parts = parts_mut::<T, K>(unit, statistics);
            write_statistics(unit, parts, |column| cells[column] - origin[column]);
            if let Some(total) = block.total {
                statistics[total] = T::from_f64(cells.iter().sum());
            }
        }
    }

    fn log_base(_: usize, cells: &[f64]) -> f64 {
        F::log_base(cells)
    }

    fn has_listed_base(_: usize) -> bool {
        F::BASE_SKIPS_ZEROS
    }

    fn listed_log_base(_: usize, nonzeros: &[f64], _: usize) -> f64 {
        F::log_base(nonzeros)
    }

    fn log_partitions<T: Float>(_: usize, block: &Block, eta: View<'_, T>, sums: &mut [f64]) {
        if const { Self::HAS_CATEGORIES } {
            categories::add_log_partitions(block, eta, sums);
        }
        for (eta, sum) in eta.iter().zip(sums) {
            let units = Self::one_by_one(block);
            *sum += units.map(|unit| F::log_partition(parts(unit, eta), total(block, eta))).sum::<f64>();
        }
    }

    fn means<T: Float>(_: usize, block: &Block, eta: View<'_, T>, mut means: ViewMut<'_, T>) {
        if const { Self::HAS_CATEGORIES } {
            categories::means(block, eta, means.reborrow());
        }
        for (eta, means) in eta.iter().zip(means.iter_mut()) {
            for unit in Self::one_by_one(block) {
                F::mean(parts(unit, eta), total(block, eta), parts_mut(unit, means));
            }
        }
    }

    fn draws<T: Float>(
        _: usize,
        block: &Block,
        eta: View<'_, T>,
        streams: &mut [Stream],
        mut statistics: ViewMut<'_, T>,
        mut cells: Option<ViewMut<'_, f64>>,
    ) {
        if const { Self::HAS_CATEGORIES } {
            categories::draws(
                block,
                eta,
                streams,
                statistics.reborrow(),
                cells.as_mut().map(ViewMut::reborrow),
            );
        }
        for (row, ((eta, statistics), stream)) in
            eta.iter().zip(statistics.iter_mut()).zip(streams).enumerate()
        {
            for unit in Self::one_by_one(block) {
                let first = &mut statistics[unit.parts[0].clone()];
                F::draw(parts(unit, eta), total(block, eta), stream, first);
                if let Some(cells) = &mut cells {
                    write_cells(unit, first, &mut cells.row_mut(row)[unit.columns.clone()]);
                }
                write_products::<T, K>(unit, parts_mut(unit, statistics));
            }
        }
    }

    fn draw_row<S: Simd, T: Float>(_: S, blocks: &[Block], eta: &[T], stream: &mut Stream, out: &mut [T]) {
        Self::draws(
            0,
            &blocks[0],
            View::single(eta),
            std::slice::from_mut(stream),
            ViewMut::single(out),
            None,
        );
    }

    fn unit_statistics(_: usize, unit: &Unit, cells: &[f64], statistics: &mut [f64]) {
        write_statistics::<f64, K>(unit, split_mut(unit, statistics), |column| cells[column]);
    }

    fn unit_log_partition(_: usize, unit: &Unit, eta: &[f64]) -> f64 {
        F::log_partition(split(unit, eta), 1.0)
    }

    fn unit_mean(_: usize, unit: &Unit, eta: &[f64], mean: &mut [f64]) {
        F::mean(split(unit, eta), 1.0, split_mut(unit, mean));
    }

    fn unit_covariance(_: usize, unit: &Unit, eta: &[f64], covariance: &mut [f64]) {
        F::covariance(split(unit, eta), 1.0, &mut covariance[..unit.len() * unit.len()]);
    }

    fn unit_variances(index: usize, unit: &Unit, eta: &[f64], variances: &mut [f64]) {
        Self::unit_mean(index, unit, eta, variances);
        if F::FAMILY.support != Support::Vector {
            return variances[..unit.len()].iter_mut().for_each(|share| *share *= 1.0 - *share);
        }
        // Those of the products are about the mean, which is close enough to scale a step by.
        let (columns, form) = (unit.columns.len(), F::FAMILY.statistics[K - 1].form);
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

    fn unit_expected_cells(index: usize, unit: &Unit, eta: &[f64], cells: &mut [f64]) {
        match F::FAMILY.support {
            Support::Categories => write_cells(unit, eta, cells),
            _ => with_scratch(unit.len(), |mean| {
                Self::unit_mean(index, unit, eta, mean);
                cells.copy_from_slice(&mean[..cells.len()]);
            }),
        }
    }

    fn unit_has_expected_cells(_: usize, _: &[f64]) -> bool {
        true
    }

    fn unit_match_moments(_: usize, unit: &Unit, mean: &[f64], eta: &mut [f64]) -> Matched {
        F::from_moments(split(unit, mean), split_mut(unit, eta));
        Matched::Exactly
    }

    fn unit_terms(_: usize, unit: &Unit, eta: &[f64], terms: &mut [f64]) {
        F::terms(split(unit, eta), split_mut(unit, terms));
    }

    fn unit_from_terms(_: usize, unit: &Unit, terms: &[f64], eta: &mut [f64]) -> bool {
        F::from_terms(split(unit, terms), split_mut(unit, eta));
        true
    }
}

impl<F: VectorFamily<K>, const K: usize> Vectors<F, K> {
    const HAS_CATEGORIES: bool = matches!(F::FAMILY.support, Support::Categories);

    /// The units that [`categories`] leaves to the family's own formulas.
    fn one_by_one(block: &Block) -> impl Iterator<Item = &Unit> {
        block.vector_units.iter().filter(|unit| !(Self::HAS_CATEGORIES && unit.has_few_categories()))
    }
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
