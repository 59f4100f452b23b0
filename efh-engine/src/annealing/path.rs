//! Chains on the straight line of natural parameters from a base (β = 0) to a model (β = 1).
//!
//! The parameters with a finite Z are a convex set, so every point of the line is a proper model.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use efh_runtime::contract::Side;
use efh_runtime::matrix::{Rows, ViewMut, add_scaled, dot};
use efh_runtime::numeric::{Draws, Float, Level, Stream, on_lines, padded};
use efh_runtime::parameters::Parameters;
use efh_runtime::{Error, ErrorKind, Result};

use super::base::{Base, Pieces};
use super::results::Average;
use crate::batch::{Coupling, Pair, PairSlice, Steering, conditional, row_work};

use crate::kernels::{Rounded, blend};
use crate::progress::{NamedScore, Task, Work};

use crate::threads;

/// The multiply–adds that a thread does between two additions to the shared count: about a millisecond.
const WORK_IN_A_STRIDE: usize = 1 << 22;

/// Even steps follow a unit whose precision grows up to so many times.
const SHARP: f64 = 30.0;

pub(super) struct Path<'m, T: Float> {
    line: Line<'m, T>,
    pub pair: Pair<T>,
    /// The hidden parameters at the step that the chains leave.
    earlier: Rows<T>,
    /// The piece of the base that each chain is in, and room for its exponents in all of them.
    pieces: Vec<usize>,
    exponents: Rows<T>,
    pub streams: Vec<Stream>,
    log_weights: Vec<f64>,
    partitions: Vec<f64>,
}

/// The two ends.
struct Line<'m, T: Float> {
    model: &'m Parameters<T>,
    /// If there is one, the line ends at the model with this W, and a last weight leads from there to the true one.
    rounded: Option<Rounded>,
    base: Pieces<T>,
    steps: usize,
    /// The model's θ less each piece's.
    bias_gaps: Rows<T>,
    /// The most times that a visible parameter is further from its bound than the base's, as a narrow unit's precision is.
    sharpening: f64,
}

/// One thread's chains.
struct Group<'a, T> {
    slice: PairSlice<'a, T>,
    streams: &'a mut [Stream],
    books: Books<'a, T>,
}

/// Their part of the path's fields.
struct Books<'a, T> {
    earlier: ViewMut<'a, T>,
    pieces: &'a mut [usize],
    exponents: ViewMut<'a, T>,
    log_weights: &'a mut [f64],
    partitions: &'a mut [f64],
}

impl<'m, T: Float> Path<'m, T> {
    /// `wide` is the model in `f64`. There is a chain for each of the `streams`.
    pub fn new(
        (model, wide): (&'m Parameters<T>, &Parameters<f64>),
        base: &Base,
        mut streams: Vec<Stream>,
        steps: usize,
    ) -> Self {
        let (pieces, base, chains) = (base.deal(&mut streams), Pieces::new(base, model, wide), streams.len());
        let (mut bias_gaps, mut sharpening) = (base.biases[0].clone(), 1.0_f64);
        for gap in bias_gaps.view_mut(0..base.count()).iter_mut() {
            for (at, statistic) in model.visible.layout.units.iter().flat_map(|unit| unit.entries()) {
                for bound in [statistic.domain.0, statistic.domain.1] {
                    sharpening = sharpening.max((wide.visible.bias[at] - bound) / (gap[at].to_f64() - bound));
                }
            }
            gap.iter_mut().zip(&model.visible.bias).for_each(|(gap, &own)| *gap = own - *gap);
        }
        let rounded = Rounded::suiting(model)
            .map(Rounded::for_energies)
            .and_then(|mut rounded| rounded.set(Level::best(), 1, model.w()).then_some(rounded));
        Self {
            pair: Pair::new(chains, model),
            earlier: Rows::new(chains, model.hidden.layout.width),
            pieces,
            exponents: Rows::new(chains, padded(base.count())),
            line: Line { model, rounded, base, steps, bias_gaps, sharpening },
            streams,
            log_weights: vec![0.0; chains],
            partitions: vec![0.0; chains],
        }
    }

    /// The base's log Z about the origins. `wide` is the model in `f64`.
    pub fn base_log_z(&self, wide: &Parameters<f64>, total: f64) -> f64 {
        let [mut visible, hidden] = self.line.base.biases.each_ref().map(Rows::converted);
        wide.visible.layout.total.into_iter().for_each(|position| visible.row_mut(0)[position] = total);
        wide.visible.log_partition(visible.row(0)) + wide.hidden.log_partition(hidden.row(0))
    }

    /// Anneals draws from the base to the model. The weights' expectation is Z over the base's Z.
    ///
    /// `base` is its log Z on the scale of `log_z`, for the running estimate.
    pub fn forwards(&mut self, total: f64, base: f64) -> Result<Vec<f64>> {
        let rows = 0..self.streams.len();
        for (eta, &piece) in self.pair.visible.eta.view_mut(rows.clone()).iter_mut().zip(&self.pieces) {
            eta.copy_from_slice(self.line.base.biases[0].row(piece));
            self.line.model.visible.layout.total.into_iter().for_each(|at| eta[at] = T::from_f64(total));
        }
        self.pair.take_draws(self.line.model, Side::Visible, rows, &mut self.streams);

        self.walk(self.line.steps, &|step| [step, step + 1], &|log_mean| ("log Z", base + log_mean))?;
        self.unround(1.0);
        Ok(self.log_weights.clone())
    }

    /// Anneals the present visible states from the model to the base, after one sweep at the model.
    pub fn backwards(&mut self) -> Result<Vec<f64>> {
        let steps = self.line.steps;
        let ends = |step: usize| [steps.min(steps + 1 - step), steps - step];
        self.unround(-1.0);
        self.walk(steps + 1, &ends, &|log_mean| ("log weight", log_mean))?;
        Ok(self.log_weights.clone())
    }

    /// Weighs the visible states by a `power` of their true marginal over the rounded model's.
    fn unround(&mut self, power: f64) {
        let (parameters, rows) = (self.line.model, 0..self.streams.len());
        let Some(rounded) = &self.line.rounded else { return };
        for (rounded, sign) in [(Some(rounded), -power), (None, power)] {
            self.pair.slice(rows.clone()).condition_by(Coupling { parameters, rounded }, Side::Hidden);
            self.partitions.fill(0.0);
            parameters
                .hidden
                .add_log_partitions(self.pair.hidden.eta.view(rows.clone()), &mut self.partitions);
            add_scaled(&mut self.log_weights, sign, &self.partitions);
        }
    }

    /// Makes `moves` moves, each between the two steps that `ends` gives for its number. `score` is given
    /// the logarithm of the mean weight so far.
    fn walk(
        &mut self,
        moves: usize,
        ends: &(dyn Fn(usize) -> [usize; 2] + Sync),
        score: &(dyn Fn(f64) -> NamedScore + Sync),
    ) -> Result<()> {
        let work = row_work(self.line.model).saturating_mul(2 * self.streams.len()).saturating_mul(moves);
        // No thread waits for another on the way, since cores run at different speeds from moment to moment.
        let (threads, first_failure) = (threads::worth(work), AtomicUsize::new(moves));
        let chains = self.streams.len() as u64;
        let (all, size) = (0..self.streams.len(), self.streams.len().div_ceil(threads));
        let rows =
            self.pair.slice(all.clone()).split(size).zip(self.earlier.view_mut(all.clone()).bands(size));
        let sums = self.log_weights.chunks_mut(size).zip(self.partitions.chunks_mut(size));
        let pieces = self.pieces.chunks_mut(size).zip(self.exponents.view_mut(all).bands(size));
        let groups = rows.zip(self.streams.chunks_mut(size)).zip(sums).zip(pieces);
        let (task, chain_moves) = (Task::begin(Work::Annealing, moves as u64), AtomicU64::new(0));
        let stride = WORK_IN_A_STRIDE.div_ceil(row_work(self.line.model).saturating_mul(2 * size).max(1));
        let score = |log_weights: &[f64]| score(Average::of(log_weights).log_mean);
        task.advance_or_fail(0, None)?;
        threads::for_each(threads, groups.enumerate(), |(index, group)| {
            let ((((slice, earlier), streams), (log_weights, partitions)), (pieces, exponents)) = group;
            let mut group = Group {
                slice,
                streams,
                books: Books { earlier, pieces, exponents, log_weights, partitions },
            };
            for step in (0..moves).take_while(|&step| step < first_failure.load(Relaxed)) {
                self.line.advance(&mut group, ends(step));
                if !group.books.log_weights.iter().all(|weight| weight.is_finite()) {
                    first_failure.fetch_min(step, Relaxed);
                } else if task.is_watched() && (step + 1) % stride == 0 && step + 1 < moves {
                    let more = (stride * group.streams.len()) as u64;
                    let done = (chain_moves.fetch_add(more, Relaxed) + more) / chains;
                    // The groups are at different steps, so only one of them gives the score.
                    if task.advance(done, (index == 0).then(|| score(group.books.log_weights))).is_break() {
                        break;
                    }
                }
            }
        });
        // A stop is remembered, and leaves the weights unfinished.
        task.advance_or_fail(0, None)?;
        if let Some(step) = Some(first_failure.into_inner()).filter(|&step| step < moves) {
            let cause = format!("a chain's weight is too large for {} at step {}", T::NAME, ends(step)[1]);
            let remedy = "rescale the data, make the parameters smaller, or use a model in f64";
            return Err(Error::new(ErrorKind::Value, cause, remedy));
        }
        task.advance_or_fail(moves as u64, Some(score(&self.log_weights)))
    }
}

impl<T: Float> Line<'_, T> {
    /// Weighs the visible states by the ratio of their marginals at two steps, then sweeps at the second.
    fn advance(&self, group: &mut Group<'_, T>, ends: [usize; 2]) {
        let Group { slice, streams, books } = group;
        slice.sweep(self.model, Side::Hidden, streams, &mut Step { line: self, ends, books });
    }

    /// Evenly spaced, unless some unit narrows so much that nearly all of that would happen in the first step. The first
    /// quarter of the steps then narrow it by equal factors.
    fn beta(&self, step: usize) -> f64 {
        let (done, knee) = (step as f64 / self.steps as f64, 1.0 / SHARP);
        match self.sharpening > SHARP {
            false => done,
            true if done < 0.25 => ((1.0 + self.sharpening * knee).powf(4.0 * done) - 1.0) / self.sharpening,
            true => 1.0 - (1.0 - knee) * (1.0 - done) / 0.75,
        }
    }

    /// Turns the model's shifted parameters into those at `beta`. Each row keeps its total.
    fn temper(&self, mut eta: ViewMut<'_, T>, side: Side, pieces: &[usize], beta: f64) {
        let (positions, mut first) = (self.model.layers(side).0.layout.statistics(), 0);
        for run in pieces.chunk_by(|a, b| a == b) {
            blend(
                eta.view_mut(first..first + run.len()),
                &self.base.biases[side as usize].row(run[0])[positions.clone()],
                beta,
            );
            first += run.len();
        }
    }
}

/// A move from one step to another. The hidden parameters that its sweep needs also give the weights.
struct Step<'a, 'b, T: Float> {
    line: &'a Line<'a, T>,
    ends: [usize; 2],
    books: &'a mut Books<'b, T>,
}

impl<T: Float> Step<'_, '_, T> {
    /// Draws each chain's piece anew. At the model, a piece has the probability that it has one step before, which
    /// enters the weight of a chain that arrives there or sets out from there.
    fn choose_pieces(&mut self, rows: &PairSlice<T>, streams: &mut [Stream]) {
        let Self { line, ends: [from, to], books: Books { pieces, exponents, log_weights, .. } } = self;
        let (is_at_model, sets_out) = (*to == line.steps, from == to);
        let power = 1.0 - line.beta((*to).min(line.steps - 1));
        line.base.weigh(rows, power, exponents.reborrow(), &mut |row, log_chances| {
            if sets_out || !is_at_model {
                let mut level = streams[row].uniform();
                let drawn = log_chances.iter().position(|log_chance| {
                    level -= log_chance.exp();
                    level < 0.0
                });
                pieces[row] = drawn.unwrap_or(pieces[row]);
            }
            if is_at_model {
                log_weights[row] += if sets_out { -1.0 } else { 1.0 } * log_chances[pieces[row]];
            }
        });
    }
}

impl<T: Float> Steering<T> for Step<'_, '_, T> {
    fn condition(
        &mut self,
        rows: &mut PairSlice<T>,
        model: &Parameters<T>,
        side: Side,
        streams: &mut [Stream],
    ) {
        let (line, [from, to]) = (self.line, self.ends.map(|step| self.line.beta(step)));
        rows.condition_by(Coupling { parameters: model, rounded: line.rounded.as_ref() }, side);
        if side == Side::Visible {
            if line.base.count() > 1 {
                self.choose_pieces(rows, streams);
            }
            return line.temper(rows.visible.eta.reborrow(), side, self.books.pieces, to);
        }
        let Books { earlier, pieces, log_weights, partitions, .. } = &mut *self.books;
        earlier.values.copy_from_slice(rows.hidden.eta.values);
        line.temper(earlier.reborrow(), side, pieces, from);
        line.temper(rows.hidden.eta.reborrow(), side, pieces, to);
        on_lines!(Level::best(), _ => for (row, &piece) in pieces.iter().enumerate() {
            partitions[row] = (from - to) * (dot(line.bias_gaps.row(piece), rows.visible.statistics.row(row)) - line.base.constants[piece]);
        });
        conditional::add_log_partitions(&model.hidden, earlier.as_view(), partitions);
        conditional::add_log_partitions(&model.hidden, rows.hidden.eta.as_view(), log_weights);
        add_scaled(log_weights, -1.0, partitions);
    }
}
