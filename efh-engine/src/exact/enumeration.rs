//! Sums over every state of a finite layer, in pieces that are cut at fixed places and merged in order.

use std::ops::Range;

use efh_runtime::Result;
use efh_runtime::parameters::Sums;

use super::scaled_sum::ScaledSum;
use super::tally::Tally;
use super::workspace::{Summand, Workspace};
use crate::batch::CHUNK;
use crate::threads;

/// A few milliseconds.
const TERMS_IN_A_PIECE: usize = 1 << 19;
/// About how many multiply–adds a term costs, with its share of the product and its log-partition.
const WORK_IN_A_TERM: usize = 32;

pub(super) struct Enumeration {
    states: usize,
    states_in_a_piece: usize,
    /// One for each thread that has been used.
    pieces: Vec<Piece>,
    /// The moments of the pieces merged so far.
    merged: Option<Sums>,
}

/// A workspace, and what its last piece came to.
struct Piece {
    workspace: Workspace,
    sum: ScaledSum,
    moments: Option<Sums>,
    log_weights: Vec<f64>,
}

impl Enumeration {
    pub fn new(states: usize, terms_for_each: usize) -> Self {
        let states_in_a_piece = TERMS_IN_A_PIECE.div_ceil(terms_for_each).next_multiple_of(CHUNK);
        Self { states, states_in_a_piece, pieces: Vec::new(), merged: None }
    }

    pub fn log_z(&mut self, summand: Summand<'_>, tally: Tally<'_>) -> Result<f64> {
        let mut total = ScaledSum::ZERO;
        let work = |piece: &mut Piece, states| {
            piece.sum.add_exponentials(weigh(&mut piece.workspace, summand, states));
        };
        self.run(summand, tally, &work, &mut |piece| {
            total.add(piece.sum);
            Some(total)
        })?;
        Ok(total.ln())
    }

    /// Returns log Z and, if it is finite, adds `scale` times the moments. One pass gives both.
    pub fn add_moments(
        &mut self,
        summand: Summand<'_>,

        scale: f64,
        sums: &mut Sums,
        tally: Tally<'_>,
    ) -> Result<f64> {
        let zeros = || Sums::new(summand.parameters);
        let (mut total, mut merged) = (ScaledSum::ZERO, self.merged.take().unwrap_or_else(zeros));
        merged.clear();
        let work = |piece: &mut Piece, states| {
            let shrinkage = piece.sum.add_exponentials(weigh(&mut piece.workspace, summand, states));
            let moments = piece.moments.get_or_insert_with(zeros);
            if shrinkage != 1.0 {
                moments.scale(shrinkage);
            }
            piece.workspace.add_moments(summand, moments);
        };
        self.run(summand, tally, &work, &mut |piece| {
            let [own, other] = total.add(piece.sum);
            merged.scale(own);
            piece.moments.iter().for_each(|moments| merged.add(other, moments));
            Some(total)
        })?;
        if total.ln().is_finite() {
            sums.add(scale / total.sum, &merged);
        }
        self.merged = Some(merged);
        Ok(total.ln())
    }

    /// The unnormalised log-marginal of each state.
    pub fn log_weights(&mut self, summand: Summand<'_>, tally: Tally<'_>) -> Result<Vec<f64>> {
        let mut all = Vec::with_capacity(self.states);
        let work = |piece: &mut Piece, states| {
            piece.log_weights.extend_from_slice(weigh(&mut piece.workspace, summand, states));
        };
        self.run(summand, tally, &work, &mut |piece| {
            all.append(&mut piece.log_weights);
            None
        })?;
        Ok(all)
    }

    /// Does `work` on each chunk of each piece, and hands the pieces to `merge` in order, which may
    /// return the sum so far.
    fn run(
        &mut self,
        summand: Summand<'_>,
        tally: Tally<'_>,
        work: &(dyn Fn(&mut Piece, Range<usize>) + Sync),
        merge: &mut dyn FnMut(&mut Piece) -> Option<ScaledSum>,
    ) -> Result<()> {
        let (states, length) = (self.states, self.states_in_a_piece);
        let count = states.div_ceil(length);
        let threads =
            threads::worth((count - 1).saturating_mul(TERMS_IN_A_PIECE * WORK_IN_A_TERM)).min(count);
        while self.pieces.len() < threads {
            let workspace = Workspace::new(summand.parameters, summand.side);
            self.pieces.push(Piece {
                workspace,
                sum: ScaledSum::ZERO,
                moments: None,
                log_weights: Vec::new(),
            });
        }
        let counter = tally.begin(states, length);
        threads::in_order(
            &mut vec![(); threads],
            &mut self.pieces[..threads],
            count,
            |(), piece, index| {
                piece.sum = ScaledSum::ZERO;
                piece.log_weights.clear();
                piece.moments.iter_mut().for_each(Sums::clear);
                let end = states.min((index + 1) * length);
                (index * length..end)
                    .step_by(CHUNK)
                    .for_each(|first| work(piece, first..end.min(first + CHUNK)));
            },
            |piece, index| counter.count(index, merge(piece)),
        )
    }
}

fn weigh<'a>(workspace: &'a mut Workspace, summand: Summand<'_>, states: Range<usize>) -> &'a mut [f64] {
    let layout = &summand.parameters.layers(summand.side).0.layout;
    workspace.weigh(summand, states, &|number, cells| layout.write_state(number, cells))
}
