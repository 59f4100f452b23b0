//! A block of scalar units: the loops that apply generated formulas, with lanes across the units.

use super::{Block, RunFormulas, Unit, UnitFormulas, wide_draws};
use crate::Result;
use crate::contract::{Family, ScalarFamily, Support};
use crate::matrix::{View, ViewMut};
use crate::numeric::{Float, FormulaLanes, LANES, Stream, on_formula_lanes};
use crate::verify::verify;

/// A block of independent units of the family `F`.
#[derive(Clone, Copy, Default)]
pub struct Scalars<F, const K: usize>(pub F);

/// The draws that stand in for `E[x]` where a family does not declare it: a standard error of 1/64 of σ.
const AVERAGED_DRAWS: u32 = 4096;
/// Counts below this recur within a row, so ln r is worked out once for each.
const SMALL_COUNTS: usize = 16;

impl<F: ScalarFamily<K>, const K: usize, T: Float> RunFormulas<T> for Scalars<F, K> {
    fn encode(&self, block: &Block, cells: &[f64], origin: &[f64], statistics: &mut [T]) {
        let (runs, columns) = (Runs::<K>::of(block), block.columns.clone());
        // With every bound checked here, the loop is vectorised.
        let (cells, origin) = (&cells[columns.clone()][..runs.units], &origin[columns][..runs.units]);
        let spans = runs.starts.map(|start| start..start + runs.units);
        let mut outputs = statistics
            .get_disjoint_mut(spans)
            .expect("a layout's runs do not overlap")
            .map(|run| &mut run[..runs.units]);
        for unit in 0..runs.units {
            for (run, statistic) in outputs.iter_mut().zip(self.0.statistics(cells[unit] - origin[unit])) {
                run[unit] = T::from_f64(statistic);
            }
        }
    }

    #[inline(never)]
    fn add_log_partitions(&self, block: &Block, eta: View<'_, T>, sums: &mut [f64]) {
        let (family, runs) = (self.0, Runs::<K>::of(block));
        if const { F::LANE_BY_LANE } {
            for (eta, sum) in eta.iter().zip(sums) {
                *sum += (0..runs.units).map(|unit| family.log_partition(runs.get(eta, unit))).sum::<f64>();
            }
            return;
        }
        on_formula_lanes!(T, zero => for (row, sum) in eta.places().zip(sums) {
            let (eta, mut earlier, mut last) = (eta.row(row), zero, zero);
            for vector in 0..runs.vectors() {
                earlier = earlier + last;
                last = family.log_partition(runs.load(zero, eta, vector));
            }
            *sum += (earlier + last.first(runs.in_last_vector())).total().to_f64();
        });
    }

    #[inline(never)]
    fn means(&self, block: &Block, eta: View<'_, T>, mut means: ViewMut<'_, T>) {
        let (family, runs) = (self.0, Runs::<K>::of(block));
        if const { F::LANE_BY_LANE } {
            for (eta, means) in eta.iter().zip(means.iter_mut()) {
                (0..runs.units).for_each(|unit| runs.set(means, unit, family.mean(runs.get(eta, unit))));
            }
            return;
        }
        on_formula_lanes!(T, zero => for row in eta.places() {
            let (eta, means) = (eta.row(row), means.row_mut(row));
            for vector in 0..runs.vectors() {
                runs.store(means, vector, family.mean(runs.load(zero, eta, vector)));
            }
            runs.clear_padding(zero, means);
        });
    }

    fn draws(
        &self,
        block: &Block,
        eta: View<'_, T>,
        streams: &mut [Stream],
        mut statistics: ViewMut<'_, T>,
        mut cells: Option<ViewMut<'_, f64>>,
    ) {
        for (row, stream) in eta.places().zip(streams) {
            let cells = cells.as_mut().map_or(&mut [][..], |cells| cells.row_mut(row));
            self.draw_row(block, eta.row(row), stream, statistics.row_mut(row), cells);
        }
    }

    #[inline(never)]
    fn draw_row(
        &self,
        block: &Block,
        eta: &[T],
        stream: &mut Stream,
        statistics: &mut [T],
        cells: &mut [f64],
    ) {
        let cells = cells.get_mut(block.columns.clone()).unwrap_or_default();
        if const { F::DRAWS_IN_WIDE_LANES } && block.units.len() >= wide_draws::FEWEST_UNITS {
            return wide_draws::draw_row(self.0, block, eta, stream, statistics, cells);
        }
        let runs = Runs::<K>::of(block);
        if const { F::LANE_BY_LANE } {
            for unit in 0..runs.units {
                let (value, drawn) = self.0.draw(runs.get(eta, unit), stream);
                runs.set(statistics, unit, drawn);
                cells.get_mut(unit).into_iter().for_each(|cell| *cell = value);
            }
            return;
        }
        on_formula_lanes!(T, zero => self.draw_in_lanes(zero, runs, eta, stream, statistics, cells));
    }
}

impl<F: ScalarFamily<K>, const K: usize> UnitFormulas for Scalars<F, K> {
    fn family(&self) -> Family {
        self.0.family()
    }

    fn verify(&self) -> Result<()> {
        if const { F::IS_OWN } { verify(self.0) } else { Ok(()) }
    }

    fn log_base(&self, family: &Family, cells: &[f64]) -> f64 {
        if !matches!(family.support, Support::Integers(_)) || cells.len() < SMALL_COUNTS {
            return cells.iter().map(|&cell| self.0.log_base(cell)).sum();
        }
        let mut known = [f64::NAN; SMALL_COUNTS];
        let each = cells.iter().map(|&cell| match known.get_mut(cell as usize) {
            Some(known) if (cell as usize) as f64 == cell => {
                if known.is_nan() {
                    *known = self.0.log_base(cell);
                }
                *known
            }
            _ => self.0.log_base(cell),
        });
        each.sum()
    }

    fn listed_log_base(&self, family: &Family, nonzeros: &[f64], zeros: usize) -> Option<f64> {
        // Zero need not be in the support of a row that has none.
        Some(
            self.log_base(family, nonzeros)
                + if zeros == 0 { 0.0 } else { zeros as f64 * self.0.log_base(0.0) },
        )
    }

    fn statistics(&self, _: &Unit, cells: &[f64], statistics: &mut [f64]) {
        statistics[..K].copy_from_slice(&self.0.statistics(cells[0]));
    }

    fn log_partition(&self, _: &Unit, eta: &[f64]) -> f64 {
        self.0.log_partition(first(eta))
    }

    fn mean(&self, _: &Unit, eta: &[f64], mean: &mut [f64]) {
        mean[..K].copy_from_slice(&self.0.mean(first(eta)));
    }

    fn covariance(&self, _: &Unit, eta: &[f64], covariance: &mut [f64]) {
        covariance[..K * K].copy_from_slice(self.0.covariance(first(eta)).as_flattened());
    }

    fn variances(&self, _: &Unit, eta: &[f64], variances: &mut [f64]) {
        let covariance = self.0.covariance(first(eta));
        (0..K).for_each(|a| variances[a] = covariance[a][a]);
    }

    fn expected_cells(&self, unit: &Unit, eta: &[f64], cells: &mut [f64]) {
        let eta = first(eta);
        cells[0] = match F::IDENTITY {
            Some(a) => self.0.mean(eta)[a],
            None => self.0.expected_value(eta).unwrap_or_else(|| self.average_draw(unit.family.support, eta)),
        };
    }

    fn has_expected_cells(&self, _: &Unit, eta: &[f64]) -> bool {
        F::IDENTITY.is_some() || self.0.expected_value(first(eta)).is_some()
    }

    fn invert_mean(&self, unit: &Unit, mean: &[f64], eta: &mut [f64]) -> bool {
        let inside = |eta: &[f64; K]| (0..K).all(|a| unit.family.statistics[a].domain.holds_strictly(eta[a]));
        self.0
            .from_moments(first(mean))
            .filter(inside)
            .map(|solved| eta[..K].copy_from_slice(&solved))
            .is_some()
    }

    fn terms(&self, _: &Unit, eta: &[f64], terms: &mut [f64]) {
        terms[..K].copy_from_slice(&self.0.terms(first(eta)));
    }

    fn invert_terms(&self, _: &Unit, terms: &[f64], eta: &mut [f64]) -> bool {
        self.0.from_terms(first(terms)).map(|found| eta[..K].copy_from_slice(&found)).is_some()
    }
}

impl<F: ScalarFamily<K>, const K: usize> Scalars<F, K> {
    /// `cells` are the block's own, or none if they are not wanted.
    #[inline(always)]
    fn draw_in_lanes<T: Float>(
        self,
        zero: impl FormulaLanes<T>,
        runs: Runs<K>,
        eta: &[T],
        stream: &mut Stream,
        out: &mut [T],
        cells: &mut [f64],
    ) {
        // With every bound checked here, the loop cannot unwind, and the generator stays in registers.
        let (spans, vectors) =
            (runs.starts.map(|start| start / LANES..start / LANES + runs.vectors()), runs.vectors());
        let inputs = spans.clone().map(|span| &eta.as_chunks().0[span][..vectors]);
        let outputs = out.as_chunks_mut().0.get_disjoint_mut(spans).expect("a layout's runs do not overlap");
        let mut outputs = outputs.map(|run| &mut run[..vectors]);
        let mut draws = zero.draws_from(stream);
        for vector in 0..vectors {
            let mut parameters = [zero; K];
            for (parameter, run) in parameters.iter_mut().zip(inputs) {
                *parameter = zero.read(&run[vector]);
            }
            let (values, drawn) = self.0.draw(parameters, &mut draws);
            for (drawn, run) in drawn.iter().zip(&mut outputs) {
                run[vector] = drawn.values();
            }
            if const { F::IDENTITY.is_none() } {
                widen(&values.values(), cells.get_mut(vector * LANES..).unwrap_or_default());
            }
        }
        drop(draws);
        if let Some(x) = F::IDENTITY {
            widen(outputs[x].as_flattened(), cells);
        }
        runs.clear_padding(zero, out);
    }

    fn average_draw(self, support: Support, eta: [f64; K]) -> f64 {
        let mut stream = Stream::new(0, [0; 3]);
        let draws = (0..AVERAGED_DRAWS).map(|_| self.0.draw(eta, &mut stream).0);
        if support == Support::Circle {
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
fn widen<T: Float>(values: &[T], cells: &mut [f64]) {
    for (cell, value) in cells.iter_mut().zip(values) {
        *cell = value.to_f64();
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
    fn in_last_vector(self) -> usize {
        self.units - (self.vectors() - 1) * LANES
    }

    // Plain loops, because a closure that is not inlined would run without the vector instructions.
    #[inline(always)]
    fn load<T, V: FormulaLanes<T>>(self, zero: V, row: &[T], vector: usize) -> [V; K] {
        let mut values = [zero; K];
        for (value, start) in values.iter_mut().zip(&self.starts) {
            *value = zero.read(&row.as_chunks().0[start / LANES + vector]);
        }
        values
    }

    #[inline(always)]
    fn store<T>(self, row: &mut [T], vector: usize, values: [impl FormulaLanes<T>; K]) {
        for (value, start) in values.iter().zip(&self.starts) {
            row.as_chunks_mut().0[start / LANES + vector] = value.values();
        }
    }

    #[inline(always)]
    fn clear_padding<T>(self, zero: impl FormulaLanes<T>, row: &mut [T]) {
        if self.units.is_multiple_of(LANES) {
            return;
        }
        let mut last = self.load(zero, row, self.vectors() - 1);
        for value in &mut last {
            *value = value.first(self.in_last_vector());
        }
        self.store(row, self.vectors() - 1, last);
    }

    #[inline(always)]
    fn get<T: Float>(self, row: &[T], unit: usize) -> [f64; K] {
        self.starts.map(|start| row[start + unit].to_f64())
    }

    #[inline(always)]
    fn set<T: Float>(self, row: &mut [T], unit: usize, values: [f64; K]) {
        (0..K).for_each(|a| row[self.starts[a] + unit] = T::from_f64(values[a]));
    }
}
