//! The empirical unit's bins, and the base measure that spreads each one over its numbers.
//!
//! The line is tiled by *pieces*, each of an even density, and a tail at either end. A bin is a run of pieces. A piece
//! without width is an atom. Where the data has a fixed number of decimals, pieces are measured in steps of the last one,
//! and end halfway between two steps.

mod cut;
mod tally;

use std::ops::Range;

use efh_runtime::error::damaged;
use efh_runtime::{ErrorKind, Result};

pub use tally::Tally;

/// The rows that a score counts for a piece that had none, for a tail, and for the tail beyond a cap or a zero.
const EMPTY_PIECE: f64 = 0.25;
const TAIL: f64 = 1.0;
const TAIL_OF_CAP: f64 = 0.05;
const MOST_DECIMALS: u8 = 6;

/// The ordered bins of one column of numbers, as an `Empirical` unit has cut them.
#[derive(Clone, Debug, PartialEq)]
pub struct Bins {
    decimals: Option<u8>,
    /// The median distance of a tail's values from its end.
    reach: f64,
    pieces: Vec<Piece>,
    bins: Vec<Bin>,
    /// The weight that each piece's bin has below it, tail included.
    below: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Piece {
    low: f64,
    high: f64,
    rows: f64,
    mean: f64,
    bin: usize,
}

#[derive(Clone, Debug, PartialEq)]
struct Bin {
    pieces: Range<usize>,
    rows: f64,
    mean: f64,
    /// With its empty pieces and tails.
    weight: f64,
}

/// Where a number lies.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub bin: usize,
    /// Given the bin. It is a probability for an atom or a whole number.
    pub log_density: f64,
    /// The bin's shares that are no greater than the number, and no less.
    pub tails: [f64; 2],
}

/// The decimals, the reach of the tails, and each piece's ends, rows, mean and bin.
pub type SavedBins = (Option<u8>, f64, Vec<(f64, f64, f64, f64, usize)>);

impl Piece {
    /// The weight of the tail beyond it.
    fn tail(&self, decimals: Option<u8>) -> f64 {
        let is_one_value = self.high - self.low <= f64::from(decimals.is_some());
        if is_one_value && self.rows >= cut::SHARED.0 as f64 { TAIL_OF_CAP } else { TAIL }
    }

    fn weight(&self) -> f64 {
        if self.rows > 0.0 { self.rows } else { EMPTY_PIECE }
    }
}

impl Bins {
    /// The first piece has rows, and the bins of the `pieces` count up from 0.
    fn new(decimals: Option<u8>, reach: f64, pieces: Vec<Piece>) -> Self {
        let (mut bins, mut below) = (Vec::<Bin>::new(), Vec::new());
        for own in pieces.chunk_by(|a, b| a.bin == b.bin) {
            let (first, mut weight) =
                (below.len(), if bins.is_empty() { own[0].tail(decimals) } else { 0.0 });
            for piece in own {
                below.push(weight);
                weight += piece.weight();
            }
            let rows: f64 = own.iter().map(|piece| piece.rows).sum();
            let mean = match bins.last() {
                Some(last) if rows == 0.0 => last.mean,
                _ => own.iter().map(|piece| piece.rows / rows * piece.mean).sum(),
            };
            let tail = if below.len() == pieces.len() { own[own.len() - 1].tail(decimals) } else { 0.0 };
            bins.push(Bin { pieces: first..below.len(), rows, mean, weight: weight + tail });
        }
        Self { decimals, reach, pieces, bins, below }
    }

    /// The number of bins.
    pub fn count(&self) -> usize {
        self.bins.len()
    }

    /// Where a bin begins and ends, but for the tails of the outer two.
    ///
    /// # Panics
    /// There is no such bin.
    pub fn range(&self, bin: usize) -> Range<f64> {
        let pieces = &self.bins[bin].pieces;
        self.pieces[pieces.start].low / self.scale()..self.pieces[pieces.end - 1].high / self.scale()
    }

    /// The mean of a bin's training values.
    ///
    /// # Panics
    /// There is no such bin.
    pub fn mean(&self, bin: usize) -> f64 {
        self.bins[bin].mean / self.scale()
    }

    /// The bin of a number.
    pub fn bin_of(&self, number: f64) -> usize {
        self.pieces[self.piece_at(self.in_steps(number))].bin
    }

    fn scale(&self) -> f64 {
        scale(self.decimals)
    }

    /// Half a step, or 0 if there are none.
    fn half(&self) -> f64 {
        if self.decimals.is_some() { 0.5 } else { 0.0 }
    }

    fn in_steps(&self, number: f64) -> f64 {
        let steps = (number * self.scale()).clamp(f64::MIN / 2.0, f64::MAX / 2.0);
        if steps.round() / self.scale() == number { steps.round() } else { steps }
    }

    /// The nearest piece, for a point in a tail.
    fn piece_at(&self, at: f64) -> usize {
        let next = self.pieces.partition_point(|piece| piece.high <= at);
        let is_atom = next > 0 && self.pieces[next - 1].low == at;
        if is_atom { next - 1 } else { next.min(self.pieces.len() - 1) }
    }
}

#[doc(hidden)]
impl Bins {
    pub fn decimals(&self) -> Option<u8> {
        self.decimals
    }

    /// The values that have a probability, and no density.
    pub fn atoms(&self) -> impl Iterator<Item = f64> {
        self.pieces.iter().filter(|piece| piece.low == piece.high).map(|piece| piece.low / self.scale())
    }

    pub fn place(&self, number: f64) -> Place {
        let (at, half) = (self.in_steps(number), self.half());
        let index = self.piece_at(at);
        let (piece, width) = (&self.pieces[index], self.pieces[index].high - self.pieces[index].low);
        let whole = self.bins[piece.bin].weight;
        let step = if half > 0.0 { (at + half).floor() } else { at };
        let (log_weight, tails) = if at < piece.low || at >= piece.high && at > piece.low {
            // The share of a tail that lies beyond a distance d is reach / (reach + d).
            let is_low = at < piece.low;
            let distance = if is_low { piece.low - step } else { step - piece.high };
            let [near, far] = [-half, half].map(|side| self.reach + (distance + side).max(0.0));
            let tail = piece.tail(self.decimals) * self.reach;
            let (beyond, within) = (tail / near, whole - tail / far);
            let log_density = tail.ln() - near.ln() - far.ln() + self.scale().ln();
            (log_density, if is_low { [beyond, within] } else { [within, beyond] })
        } else if width == 0.0 {
            (piece.weight().ln(), [self.below[index] + piece.weight(), whole - self.below[index]])
        } else {
            let up_to =
                |end: f64| self.below[index] + piece.weight() * ((end - piece.low) / width).clamp(0.0, 1.0);
            (
                piece.weight().ln() - width.ln() + self.scale().ln(),
                [up_to(step + half), whole - up_to(step - half)],
            )
        };
        Place { bin: piece.bin, log_density: log_weight - whole.ln(), tails: tails.map(|tail| tail / whole) }
    }

    /// The number that has this share of a bin's rows below it. A uniform share gives a draw, which is never
    /// in a tail or an empty piece.
    pub fn quantile(&self, bin: usize, share: f64) -> f64 {
        let Bin { pieces, rows, mean, .. } = &self.bins[bin];
        let (mut left, mut at) = (share * rows, *mean);
        for piece in self.pieces[pieces.clone()].iter().filter(|piece| piece.rows > 0.0) {
            at = piece.low + (piece.high - piece.low) * (left / piece.rows).min(1.0);
            at = at.min(piece.high.next_down()).max(piece.low);
            left -= piece.rows;
            if left < 0.0 {
                break;
            }
        }
        if self.decimals.is_some() { (at + 0.5).floor() / self.scale() } else { at }
    }

    /// With as many decimals as the column has.
    pub fn rounded(&self, number: f64) -> f64 {
        // Adding zero turns −0 into 0.
        if self.decimals.is_some() { (number * self.scale()).round() / self.scale() + 0.0 } else { number }
    }

    /// The mean of a number whose bins have these probabilities.
    pub fn expectation(&self, probabilities: &[f64]) -> f64 {
        let mean: f64 = probabilities.iter().enumerate().map(|(bin, share)| share * self.mean(bin)).sum();
        // Rounding must not take a constant off its value.
        mean.max(self.mean(0)).min(self.mean(self.count() - 1))
    }

    pub fn saved(&self) -> SavedBins {
        let pieces =
            self.pieces.iter().map(|piece| (piece.low, piece.high, piece.rows, piece.mean, piece.bin));
        (self.decimals, self.reach, pieces.collect())
    }

    pub fn restore((decimals, reach, pieces): SavedBins) -> Result<Self> {
        let pieces = Vec::from_iter(pieces.into_iter().map(|(low, high, rows, mean, bin)| Piece {
            low,
            high,
            rows,
            mean,
            bin,
        }));
        let is_moderate = |value: f64| value.abs() < 1e200;
        let is_valid = |&Piece { low, high, rows, mean, .. }: &Piece| {
            [low, high, rows, mean].into_iter().all(is_moderate) && low <= high && rows >= 0.0
        };
        let follows = |a: &Piece, b: &Piece| a.high == b.low && b.bin.wrapping_sub(a.bin) <= 1;
        let is_whole = pieces.first().is_some_and(|first| first.bin == 0 && first.rows > 0.0)
            && pieces.iter().all(is_valid)
            && pieces.is_sorted_by(follows)
            && reach > 0.0
            && is_moderate(reach)
            && decimals <= Some(MOST_DECIMALS);
        is_whole
            .then(|| Self::new(decimals, reach, pieces))
            .ok_or_else(|| damaged(ErrorKind::Value, "the pieces of a column's bins do not tile a range"))
    }
}

fn scale(decimals: Option<u8>) -> f64 {
    [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6][usize::from(decimals.unwrap_or(0))]
}
