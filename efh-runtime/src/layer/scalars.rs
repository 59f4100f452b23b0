//! A block of scalar units: the loops that apply generated formulas, with lanes across the units.

use std::marker::PhantomData;

use fearless_simd::Simd;

use super::newton::{self, Point};
use super::{Block, Layer, Matched, Unit, wide_draws};
use crate::contract::{Family, Form, ScalarFamily, Support};
use crate::kernels::{View, ViewMut};
use crate::numeric::{Float, LANES, Real, Stream, Vector, on_lanes};

/// A block of independent units of the family `F`.
pub struct Scalars<F, const K: usize>(PhantomData<F>);

/// The draws that stand in for E[x] where a family does not declare it: a standard error of 1/64 of σ.
const AVERAGED_DRAWS: u32 = 4096;

/// Counts below this recur within a row, so ln r is worked out once for each.
const SMALL_COUNTS: usize = 16;

impl<F: ScalarFamily<K>, const K: usize> Layer for Scalars<F, K> {
    const BLOCKS: usize = 1;

    fn family(_: usize) -> &'static Family {
        &F::FAMILY
    }

    fn encode<T: Float>(_: usize, block: &Block, cells: &[f64], origin: &[f64], statistics: &mut [T]) {
        let runs = Runs::<K>::of(block);
        let columns = block.columns.clone();
        for (unit, (cell, origin)) in cells[columns.clone()].iter().zip(&origin[columns]).enumerate() {
            runs.set(statistics, unit, F::statistics(cell - origin));
        }
    }

    fn log_base(_: usize, cells: &[f64]) -> f64 {
        if !matches!(F::FAMILY.support, Support::Integers(_)) || cells.len() < SMALL_COUNTS {
            return cells.iter().map(|&cell| F::log_base(cell)).sum();
        }
        let mut known = [f64::NAN; SMALL_COUNTS];
        let each = cells.iter().map(|&cell| match known.get_mut(cell as usize) {
            Some(known) if (cell as usize) as f64 == cell => {
                if known.is_nan() {
                    *known = F::log_base(cell);
                }
                *known
            }
            _ => F::log_base(cell),
        });
        each.sum()
    }

    fn has_listed_base(_: usize) -> bool {
        true
    }

    fn listed_log_base(index: usize, nonzeros: &[f64], zeros: usize) -> f64 {
        // Zero need not be in the support of a row that has none.
        Self::log_base(index, nonzeros) + if zeros == 0 { 0.0 } else { zeros as f64 * F::log_base(0.0) }
    }

    fn log_partitions<T: Float>(_: usize, block: &Block, eta: View<'_, T>, sums: &mut [f64]) {
        let runs = Runs::<K>::of(block);
        if const { F::FAMILY.lane_by_lane } {
            for (eta, sum) in eta.iter().zip(sums) {
                *sum += (0..runs.units).map(|unit| F::log_partition(runs.get(eta, unit))).sum::<f64>();
            }
            return;
        }
        on_lanes!(simd => for (eta, sum) in eta.iter().zip(sums) {
            let zero = T::Lanes::splat(simd, T::ZERO);
            let (mut earlier, mut last) = (zero, zero);
            for vector in 0..runs.vectors() {
                earlier = earlier + last;
                last = F::log_partition(runs.load(simd, eta, vector));
            }
            *sum += (earlier + runs.without_padding::<_, T>(simd, last)).sum().to_f64();
        });
    }

    fn means<T: Float>(_: usize, block: &Block, eta: View<'_, T>, mut means: ViewMut<'_, T>) {
        let runs = Runs::<K>::of(block);
        if const { F::FAMILY.lane_by_lane } {
            for (eta, means) in eta.iter().zip(means.iter_mut()) {
                (0..runs.units).for_each(|unit| runs.set(means, unit, F::mean(runs.get(eta, unit))));
            }
            return;
        }
        on_lanes!(simd => for (eta, means) in eta.iter().zip(means.iter_mut()) {
            for vector in 0..runs.vectors() {
                runs.store(simd, means, vector, F::mean(runs.load(simd, eta, vector)));
            }
            runs.clear_padding(simd, means);
        });
    }

    fn draws<T: Float>(
        _: usize,
        block: &Block,
        eta: View<'_, T>,
        streams: &mut [Stream],
        mut statistics: ViewMut<'_, T>,
        mut cells: Option<ViewMut<'_, f64>>,
    ) {
        if const { F::DRAWS_IN_WIDE_LANES } && block.units.len() >= wide_draws::FEWEST_UNITS {
            return wide_draws::draws::<F, K, T>(block, eta, streams, statistics, cells);
        }
        let runs = Runs::<K>::of(block);
        let rows = eta.iter().zip(statistics.iter_mut()).zip(streams);
        if const { F::FAMILY.lane_by_lane } {
            for (row, ((eta, statistics), stream)) in rows.enumerate() {
                for unit in 0..runs.units {
                    let (cell, drawn) = F::draw(runs.get(eta, unit), stream);
                    runs.set(statistics, unit, drawn);
                    if let Some(cells) = &mut cells {
                        cells.row_mut(row)[block.columns.start + unit] = cell;
                    }
                }
            }
            return;
        }
        let Some(mut cells) = cells else {
            return on_lanes!(simd => for ((eta, statistics), stream) in rows {
                Self::draw_in_lanes(simd, runs, eta, stream, statistics);
            });
        };
        on_lanes!(simd => for (row, ((eta, statistics), stream)) in rows.enumerate() {
            let mut draws = T::Lanes::draws(simd, stream);
            let cells = &mut cells.row_mut(row)[block.columns.clone()];
            for vector in 0..runs.vectors() {
                let (values, drawn) = F::draw(runs.load(simd, eta, vector), &mut draws);
                runs.store(simd, statistics, vector, drawn);
                widen(values.to_array(), &mut cells[vector * LANES..]);
            }
            runs.clear_padding(simd, statistics);
        });
    }

    #[inline(always)]
    fn draw_row<S: Simd, T: Float>(simd: S, blocks: &[Block], eta: &[T], stream: &mut Stream, out: &mut [T]) {
        if const { F::FAMILY.lane_by_lane || F::DRAWS_IN_WIDE_LANES } {
            let (streams, out) = (std::slice::from_mut(stream), ViewMut::single(out));
            return Self::draws(0, &blocks[0], View::single(eta), streams, out, None);
        }
        Self::draw_in_lanes(simd, Runs::of(&blocks[0]), eta, stream, out);
    }

    fn unit_statistics(_: usize, _: &Unit, cells: &[f64], statistics: &mut [f64]) {
        statistics[..K].copy_from_slice(&F::statistics(cells[0]));
    }

    fn unit_log_partition(_: usize, _: &Unit, eta: &[f64]) -> f64 {
        F::log_partition(first(eta))
    }

    fn unit_mean(_: usize, _: &Unit, eta: &[f64], mean: &mut [f64]) {
        mean[..K].copy_from_slice(&F::mean(first(eta)));
    }

    fn unit_covariance(_: usize, _: &Unit, eta: &[f64], covariance: &mut [f64]) {
        covariance[..K * K].copy_from_slice(F::covariance(first(eta)).as_flattened());
    }

    fn unit_variances(_: usize, _: &Unit, eta: &[f64], variances: &mut [f64]) {
        let covariance = F::covariance(first(eta));
        (0..K).for_each(|a| variances[a] = covariance[a][a]);
    }

    fn unit_expected_cells(_: usize, _: &Unit, eta: &[f64], cells: &mut [f64]) {
        let eta = first(eta);
        let identity = F::FAMILY.statistics.iter().position(|statistic| statistic.form == Form::Identity);
        cells[0] = match identity {
            Some(a) => F::mean(eta)[a],
            None => F::expected_value(eta).unwrap_or_else(|| Self::average_draw(eta)),
        };
    }

    fn unit_has_expected_cells(_: usize, eta: &[f64]) -> bool {
        F::FAMILY.statistics.iter().any(|statistic| statistic.form == Form::Identity)
            || F::expected_value(first(eta)).is_some()
    }

    fn unit_match_moments(_: usize, unit: &Unit, mean: &[f64], eta: &mut [f64]) -> Matched {
        let domains: [_; K] = std::array::from_fn(|a| F::FAMILY.statistics[a].domain);
        let inside =
            |eta: &[f64; K]| eta.iter().zip(domains).all(|(&eta, domain)| domain.holds_strictly(eta));
        if let Some(solved) = F::from_moments(first(mean)).filter(inside) {
            eta[..K].copy_from_slice(&solved);
            return Matched::Exactly;
        }
        let mut point = Point::default();
        point[..K].copy_from_slice(&eta[..K]);
        let matched = newton::minimise(&mut point, &domains.map(Some), &mut |point| {
            newton::cross_entropy::<Self>(unit, point, mean)
        });
        eta[..K].copy_from_slice(&point[..K]);
        matched
    }

    fn unit_terms(_: usize, _: &Unit, eta: &[f64], terms: &mut [f64]) {
        terms[..K].copy_from_slice(&F::terms(first(eta)));
    }

    fn unit_from_terms(_: usize, _: &Unit, terms: &[f64], eta: &mut [f64]) -> bool {
        F::from_terms(first(terms)).map(|found| eta[..K].copy_from_slice(&found)).is_some()
    }
}

impl<F: ScalarFamily<K>, const K: usize> Scalars<F, K> {
    #[inline(always)]
    fn draw_in_lanes<S: Simd, T: Float>(
        simd: S,
        runs: Runs<K>,
        eta: &[T],
        stream: &mut Stream,
        out: &mut [T],
    ) {
        // With every bound checked here, the loop cannot unwind, and the generator stays in registers.
        let (spans, vectors) =
            (runs.starts.map(|start| start / LANES..start / LANES + runs.vectors()), runs.vectors());
        let inputs = spans.clone().map(|span| &eta.as_chunks().0[span][..vectors]);
        let outputs = out.as_chunks_mut().0.get_disjoint_mut(spans).expect("a layout's runs do not overlap");
        let mut outputs = outputs.map(|run| &mut run[..vectors]);
        let mut draws = T::Lanes::draws(simd, stream);
        for vector in 0..vectors {
            let mut parameters = [T::Lanes::splat(simd, T::ZERO); K];
            for (parameter, run) in parameters.iter_mut().zip(inputs) {
                *parameter = T::Lanes::load(simd, &run[vector]);
            }
            for (drawn, run) in F::draw(parameters, &mut draws).1.iter().zip(&mut outputs) {
                drawn.store(&mut run[vector]);
            }
        }
        drop(draws);
        runs.clear_padding(simd, out);
    }

    fn average_draw(eta: [f64; K]) -> f64 {
        let mut stream = Stream::new(0, [0; 3]);
        let draws = (0..AVERAGED_DRAWS).map(|_| F::draw(eta, &mut stream).0);
        if F::FAMILY.support == Support::Circle {
            let (sine, cosine) =
                draws.fold((0.0, 0.0), |(sine, cosine), x| (sine + x.sin(), cosine + x.cos()));
            return f64::atan2(sine, cosine);
        }
        draws.sum::<f64>() / f64::from(AVERAGED_DRAWS)
    }
}

fn first<const K: usize>(values: &[f64]) -> [f64; K] {
    std::array::from_fn(|a| values[a])
}

#[inline(always)]
fn widen<T: Float>(values: [T; LANES], cells: &mut [f64]) {
    match cells.first_chunk_mut::<LANES>() {
        Some(whole) => (0..LANES).for_each(|lane| whole[lane] = values[lane].to_f64()),
        None => cells.iter_mut().zip(values).for_each(|(cell, value)| *cell = value.to_f64()),
    }
}

/// Where a block's `K` runs start in a row.
#[derive(Clone, Copy)]
struct Runs<const K: usize> {
    starts: [usize; K],
    units: usize,
}

impl<const K: usize> Runs<K> {
    #[inline(always)]
    fn of(block: &Block) -> Self {
        Self { starts: std::array::from_fn(|a| block.runs[a].start), units: block.units.len() }
    }

    #[inline(always)]
    fn vectors(self) -> usize {
        self.units.div_ceil(LANES)
    }

    #[inline(always)]
    fn get<T: Float>(self, row: &[T], unit: usize) -> [f64; K] {
        self.starts.map(|start| row[start + unit].to_f64())
    }

    #[inline(always)]
    fn set<T: Float>(self, row: &mut [T], unit: usize, values: [f64; K]) {
        (0..K).for_each(|a| row[self.starts[a] + unit] = T::from_f64(values[a]));
    }

    // Plain loops, because a closure that is not inlined would run without the vector instructions.
    #[inline(always)]
    fn load<S: Simd, T: Float>(self, simd: S, row: &[T], vector: usize) -> [T::Lanes<S>; K] {
        let mut values = [T::Lanes::splat(simd, T::ZERO); K];
        for (value, start) in values.iter_mut().zip(&self.starts) {
            *value = T::Lanes::load(simd, &row.as_chunks().0[start / LANES + vector]);
        }
        values
    }

    #[inline(always)]
    fn store<S: Simd, T: Float>(self, _: S, row: &mut [T], vector: usize, values: [T::Lanes<S>; K]) {
        for (value, start) in values.iter().zip(&self.starts) {
            value.store(&mut row.as_chunks_mut().0[start / LANES + vector]);
        }
    }

    #[inline(always)]
    fn without_padding<S: Simd, T: Float>(self, simd: S, last: T::Lanes<S>) -> T::Lanes<S> {
        let live = T::Lanes::first_lanes(simd, self.units - (self.vectors() - 1) * LANES);
        Real::select(live, last, T::Lanes::splat(simd, T::ZERO))
    }

    #[inline(always)]
    fn clear_padding<S: Simd, T: Float>(self, simd: S, row: &mut [T]) {
        if self.units.is_multiple_of(LANES) {
            return;
        }
        let mut last = self.load(simd, row, self.vectors() - 1);
        for value in &mut last {
            *value = self.without_padding::<S, T>(simd, *value);
        }
        self.store(simd, row, self.vectors() - 1, last);
    }
}
