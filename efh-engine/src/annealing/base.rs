//! Where annealing begins: a mixture of independent units, with a piece for each part of the data.
//!
//! From one set of independent units, a cluster that appears all at once gets no chain. Here each chain starts in a
//! piece, and at the step β its state and piece c have the density model^β (share of c × units of c)^(1 − β). Near
//! the model every piece fits every state, so the last step weighs a chain by its piece's probability.

use efh_runtime::contract::{Interval, Side};
use efh_runtime::matrix::{Panels, Rows, ViewMut, with_scratch};
use efh_runtime::numeric::{Draws, Float, Stream, log_sum_exp, padded};
use efh_runtime::parameters::Parameters;
use efh_runtime::units::Segment;

use super::Sketch;
use crate::batch::{PairSlice, Shift, systematic};
use crate::kernels::multiply;

/// The share of the chains that is spread evenly over the pieces, as the model may weigh them otherwise than the data.
const EVEN: f64 = 0.25;
/// A piece leaves each bounded hidden unit in this much doubt, since its rows may differ in it.
const SUREST: f64 = 4.0;

pub(super) struct Base {
    shares: Vec<f64>,
    /// Each piece's visible biases, and its hidden ones.
    pub biases: [Rows<f64>; 2],
}

impl Base {
    pub fn single(biases: [&[f64]; 2]) -> Self {
        let biases = biases.map(|values| {
            let mut row = Rows::new(1, values.len());
            row.row_mut(0).copy_from_slice(values);
            row
        });
        Self { shares: vec![1.0], biases }
    }

    /// A piece's hidden units are as the `model` has them at the piece's mean.
    pub fn of(sketch: &Sketch, model: &Parameters<f64>) -> Self {
        let Some((shares, visible)) = &sketch.pieces else {
            return Self::single([&sketch.independent.visible.bias, &sketch.independent.hidden.bias]);
        };
        let (all, layout) = (0..shares.len(), &model.hidden.layout);
        let (mut means, mut hidden) = (visible.clone(), Rows::new(shares.len(), layout.width));
        model.visible.means(visible.view(all.clone()), means.view_mut(all.clone()));
        model.hidden.shift(means.view(all.clone()), Segment::ANY, hidden.view_mut(all.clone()));
        for (position, statistic) in layout.units.iter().flat_map(|unit| unit.entries()) {
            let surest = SUREST / (statistic.range.1 - statistic.range.0);
            for eta in hidden
                .view_mut(all.clone())
                .iter_mut()
                .filter(|_| surest > 0.0 && statistic.domain == Interval::ALL)
            {
                eta[position] = eta[position].clamp(-surest, surest);
            }
        }
        let shares = shares.iter().map(|share| (1.0 - EVEN) * share + EVEN / shares.len() as f64).collect();
        Self { shares, biases: [visible.clone(), hidden] }
    }

    /// A piece for each chain.
    pub fn deal(&self, streams: &mut [Stream]) -> Vec<usize> {
        systematic(
            &self.shares,
            streams.len(),
            if self.shares.len() > 1 { streams[0].uniform() } else { 0.0 },
        )
    }
}

/// A base in the chains' precision.
pub(super) struct Pieces<T: Float> {
    pub biases: [Rows<T>; 2],
    /// What each one's exponent needs besides, so that together they have the first one's Z.
    pub constants: Vec<f64>,
    /// Each one's biases less the first one's, as columns.
    columns: [Panels<T>; 2],
}

impl<T: Float> Pieces<T> {
    pub fn new(base: &Base, model: &Parameters<T>, wide: &Parameters<f64>) -> Self {
        let count = base.shares.len();
        let mut biases = base.biases.each_ref().map(|rows| rows.converted::<T>());
        model
            .visible
            .layout
            .total
            .into_iter()
            .for_each(|at| biases[0].row_mut(0)[at] = model.visible.bias[at]);
        let mut log_zs = vec![0.0; count];
        for side in Side::BOTH.into_iter().filter(|_| count > 1) {
            wide.layers(side)
                .0
                .add_log_partitions(biases[side as usize].converted().view(0..count), &mut log_zs);
        }
        let constants =
            base.shares.iter().zip(&log_zs).map(|(share, log_z)| share.ln() - log_z + log_zs[0]).collect();
        let columns = biases.each_ref().map(|rows| {
            let mut columns = Panels::new(rows.stride(), padded(count));
            for (piece, position) in
                (1..count).flat_map(|piece| (0..rows.stride()).map(move |at| (piece, at)))
            {
                columns.set(position, piece, rows.row(piece)[position] - rows.row(0)[position]);
            }
            columns
        });
        Self { biases, constants, columns }
    }

    pub fn count(&self) -> usize {
        self.constants.len()
    }

    /// Visits each row with the log-probability of each piece, where the base has this `power`.
    pub fn weigh(
        &self,
        rows: &PairSlice<T>,
        power: f64,
        mut room: ViewMut<'_, T>,
        visit: &mut dyn FnMut(usize, &[f64]),
    ) {
        room.values.fill(T::ZERO);
        let states = [rows.visible.statistics.as_view(), rows.hidden.statistics.as_view()];
        states
            .into_iter()
            .zip(&self.columns)
            .for_each(|(states, columns)| multiply(states, Segment::ANY, columns, room.reborrow()));
        with_scratch(self.count(), |chances| {
            for (row, exponents) in room.iter().enumerate() {
                let terms = chances.iter_mut().zip(exponents).zip(&self.constants);
                terms.for_each(|((chance, exponent), constant)| {
                    *chance = power * (exponent.to_f64() + constant)
                });
                let log_sum = log_sum_exp(chances);
                chances.iter_mut().for_each(|chance| *chance -= log_sum);
                visit(row, chances);
            }
        });
    }
}
