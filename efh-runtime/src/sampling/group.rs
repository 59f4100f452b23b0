//! The chains that are swept together, on one thread.

use std::ops::Range;

use super::Ladder;
use super::clamp::Clamps;
use super::convergence::Convergence;
use crate::contract::{Harmonium, Kernel, Side};
use crate::kernels::{BitChain, MOST_SWEEPS, Odds, SmallProduct, ViewMut};
use crate::layer::{Layer, Layout};
use crate::numeric::{Float, Stream, on_lanes};
use crate::state::{Half, Pair, Parameters, Purpose, chunks, on_side};

/// From this many rows on, a pass over all of them hides the latency of each, and tiles pay.
const MANY_ROWS: usize = 6;

/// What all groups read.
pub(super) struct Shared<'m, T: Float> {
    pub parameters: &'m Parameters<T>,
    pub clamps: Clamps,
    /// What shifts the visible layer and the hidden one, where the model is small.
    small: [Option<SmallProduct<T>>; 2],
    /// The same in place of those, where both layers are bits.
    odds: Option<[Odds<T>; 2]>,
}

impl<'m, T: Float> Shared<'m, T> {
    /// For groups of `rows` rows.
    pub fn new<H: Harmonium>(parameters: &'m Parameters<T>, clamps: Clamps, rows: usize) -> Self {
        let visible = matches!(clamps, (None, None)).then(|| odds::<H::Visible, T>(&parameters.visible));
        let odds =
            visible.flatten().and_then(|visible| Some([visible, odds::<H::Hidden, T>(&parameters.hidden)?]));
        let small = Side::BOTH.map(|side| {
            let (own, other) = parameters.halves(side);
            let is_affine = own.layout.total.is_none() && own.layout.confined.is_empty();
            let pays = kernel(&other.layout) == Kernel::RowSums || rows < MANY_ROWS;
            (is_affine && pays && odds.is_none())
                .then(|| SmallProduct::new(&own.incoming, &own.bias, kernel(&other.layout)))?
        });
        Self { parameters, clamps, small, odds }
    }
}

/// The most general kernel that any block of the layer needs.
#[inline(always)]
fn kernel(layout: &Layout) -> Kernel {
    layout.blocks.iter().map(|block| block.family.kernel).max().unwrap_or(Kernel::Dense)
}

/// The table of a small layer whose only statistics are its 0/1 values. Their ln r is one more bias.
fn odds<L: Layer, T: Float>(half: &Half<T>) -> Option<Odds<T>> {
    let (layout, support) = (&half.layout, half.layout.blocks[0].family.support);
    if !(layout.is_linear() && kernel(layout) == Kernel::RowSums && support.holds(0.0) && support.holds(1.0))
    {
        return None;
    }
    let tilt = L::log_base(0, &[1.0]) - L::log_base(0, &[0.0]);
    let bias: Vec<f64> = half.bias[..layout.columns].iter().map(|bias| bias.to_f64() + tilt).collect();
    Odds::new(&half.incoming, &bias)
}

/// A drawn value was not finite.
pub(super) struct Overflow;

pub(super) struct Group<T: Float> {
    chains: usize,
    /// With a ladder, the hotter rungs' rows follow the chains' own, here and in the buffers below.
    pair: Pair<T>,
    streams: Vec<Stream>,
    pub visible: Vec<f64>,
    pub hidden: Vec<f64>,
    /// Each chain's sum of visible values, or nothing if none is asked for.
    pub sums: Vec<f64>,
    pub ladder: Option<Ladder<T>>,
    pub convergence: Option<Convergence>,
    pub sweeps: u64,
}

impl<T: Float> Group<T> {
    /// The given `chains` among `count`.
    pub fn new<H: Harmonium>(
        parameters: &Parameters<T>,
        chains: Range<usize>,
        count: usize,
        rungs: usize,
        seed: u64,
    ) -> Self {
        let rows = chains.len() * rungs;
        let places = (0..rungs).flat_map(|rung| chains.clone().map(move |chain| rung * count + chain));
        Self {
            chains: chains.len(),
            pair: Pair::new(rows, parameters),
            streams: places.map(|place| Purpose::Sampling.stream(seed, 0, place)).collect(),
            visible: vec![0.0; rows * parameters.visible.layout.columns],
            hidden: vec![0.0; rows * parameters.hidden.layout.columns],
            sums: Vec::new(),
            ladder: (rungs > 1).then(|| Ladder::new::<H>(parameters, rungs, chains.len())),
            convergence: None,
            sweeps: 0,
        }
    }

    pub fn chains(&self) -> usize {
        self.chains
    }

    /// Draws the hidden layer from neutral parameters, and the visible one from that.
    pub fn start_at_random<H: Harmonium>(&mut self, shared: &Shared<T>, total: f64) -> Result<(), Overflow> {
        let (neutral, rows) = (shared.parameters.hidden.layout.neutral_bias(), 0..self.streams.len());
        rows.clone().for_each(|row| self.pair.hidden.eta.row_mut(row).copy_from_slice(&neutral));
        self.draw_cells::<H>(shared, Side::Hidden)?;
        self.pair.set_totals(shared.parameters, rows, total);
        self.resample::<H>(shared, Side::Visible)
    }

    /// Sets `side` to the given rows, and draws the other layer from them.
    pub fn start<H: Harmonium>(
        &mut self,
        shared: &Shared<T>,
        side: Side,
        cells: &[f64],
        total: f64,
    ) -> Result<(), Overflow> {
        let half = shared.parameters.halves(side).0;
        for (row, cells) in cells.chunks_exact(half.layout.columns).enumerate() {
            on_side!(side, L => half.encode::<L<H>>(cells, self.pair.batch_mut(side).statistics.row_mut(row)));
        }
        side.order(&mut self.visible, &mut self.hidden).0[..cells.len()].copy_from_slice(cells);
        if side == Side::Hidden {
            self.pair.set_totals(shared.parameters, 0..self.streams.len(), total);
        }
        self.resample::<H>(shared, side.other())
    }

    /// Only the last sweep writes the cells, unless a clamp or a sum needs them.
    pub fn run<H: Harmonium>(&mut self, shared: &Shared<T>, sweeps: usize) -> Result<(), Overflow> {
        let layout = &shared.parameters.visible.layout;
        if let (Some(odds), None) = (&shared.odds, &self.ladder) {
            self.run_bits(shared.parameters, odds, sweeps);
            return Ok(());
        }
        let sums_cells = !self.sums.is_empty() && !layout.is_plain();
        let mut done = 0;
        if let (Shared { small: [Some(visible), Some(hidden)], clamps: (None, None), .. }, None, None) =
            (shared, &self.ladder, &self.convergence)
            && self.chains < MANY_ROWS
            && !sums_cells
            && sweeps > 1
        {
            done = sweeps - 1;
            for chain in 0..self.chains {
                self.run_alone::<H>(shared.parameters, [visible, hidden], chain, done)?;
            }
            self.sweeps += done as u64;
        }
        for left in (0..sweeps - done).rev() {
            match left == 0 || sums_cells || shared.clamps.0.is_some() {
                true => self.resample::<H>(shared, Side::Visible)?,
                false => self.resample_statistics::<H>(shared, Side::Visible)?,
            }
            match left == 0 || shared.clamps.1.is_some() {
                true => self.resample::<H>(shared, Side::Hidden)?,
                false => self.resample_statistics::<H>(shared, Side::Hidden)?,
            }
            if sums_cells {
                add(&mut self.sums, &self.visible);
            } else if !self.sums.is_empty() {
                for chain in 0..self.chains {
                    let sums = &mut self.sums[chain * layout.columns..][..layout.columns];
                    add(sums, self.pair.visible.statistics.row(chain));
                }
            }
            if let Some(convergence) = &mut self.convergence {
                convergence.watch(self.pair.visible.statistics.view(0..self.chains));
            }
            self.sweeps += 1;
        }
        Ok(())
    }

    fn run_bits(&mut self, parameters: &Parameters<T>, odds: &[Odds<T>; 2], sweeps: usize) {
        let Self { pair: Pair { visible, hidden, .. }, streams, .. } = self;
        let columns = Side::BOTH.map(|side| parameters.halves(side).0.layout.columns);
        for stretch in chunks(sweeps, if self.convergence.is_some() { 1 } else { MOST_SWEEPS }) {
            for (row, stream) in streams.iter_mut().enumerate() {
                // This path has no other use for θ̂.
                let counts = visible.eta.row_mut(row);
                counts.fill(T::ZERO);
                let (visible, hidden) = (visible.statistics.row_mut(row), hidden.statistics.row_mut(row));
                Odds::sweep(odds, BitChain { visible, hidden, counts, stream }, stretch.len());
                add(self.sums.get_mut(row * columns[0]..(row + 1) * columns[0]).unwrap_or_default(), counts);
            }
            self.convergence
                .iter_mut()
                .for_each(|watcher| watcher.watch(visible.statistics.view(0..self.chains)));
            self.sweeps += stretch.len() as u64;
        }
        for ((cells, batch), columns) in
            [(&mut self.visible, visible), (&mut self.hidden, hidden)].into_iter().zip(columns)
        {
            for (row, cells) in cells.chunks_exact_mut(columns).enumerate() {
                cells.iter_mut().zip(batch.statistics.row(row)).for_each(|(cell, bit)| *cell = bit.to_f64());
            }
        }
    }

    /// The sweeps of one chain of a small model, in a loop without a call or a dispatch.
    fn run_alone<H: Harmonium>(
        &mut self,
        parameters: &Parameters<T>,
        products: [&SmallProduct<T>; 2],
        chain: usize,
        sweeps: usize,
    ) -> Result<(), Overflow> {
        let (visible, hidden) = (&*parameters.visible.layout, &*parameters.hidden.layout);
        let Self { pair, streams, sums, .. } = self;
        let sums = sums.chunks_mut(visible.columns).nth(chain).unwrap_or_default();
        let (theta, f) = (pair.visible.eta.row_mut(chain), pair.visible.statistics.row_mut(chain));
        let (lambda, g) = (pair.hidden.eta.row_mut(chain), pair.hidden.statistics.row_mut(chain));
        on_lanes!(simd => {
            // Moved in, so that the compiler knows that no store changes them.
            let (mut to_visible, mut to_hidden) = (products[0].prepared(), products[1].prepared());
            let (theta, f, lambda, g, sums) = (&mut *theta, &mut *f, &mut *lambda, &mut *g, &mut *sums);
            let (stream, blocks) = (&mut streams[chain], (&visible.blocks[..], &hidden.blocks[..]));
            for _ in 0..sweeps {
                to_visible.write(simd, g, theta);
                H::Visible::draw_row(simd, blocks.0, theta, stream, f);
                to_hidden.write(simd, f, lambda);
                H::Hidden::draw_row(simd, blocks.1, lambda, stream, g);
                add(sums, f);
                if !(is_finite(visible, f) && is_finite(hidden, g)) {
                    return Err(Overflow);
                }
            }
            Ok(())
        })
    }

    fn resample<H: Harmonium>(&mut self, shared: &Shared<T>, side: Side) -> Result<(), Overflow> {
        self.condition::<H>(shared, side);
        self.draw_cells::<H>(shared, side)
    }

    fn resample_statistics<H: Harmonium>(&mut self, shared: &Shared<T>, side: Side) -> Result<(), Overflow> {
        self.condition::<H>(shared, side);
        let (half, batch, rows) =
            (shared.parameters.halves(side).0, self.pair.batch_mut(side), 0..self.streams.len());
        let (eta, statistics) = (batch.eta.view(rows.clone()), batch.statistics.view_mut(rows.clone()));
        on_side!(side, L => half.draws::<L<H>>(eta, &mut self.streams, statistics, None));
        let all_finite = rows.into_iter().all(|row| is_finite(&half.layout, batch.statistics.row(row)));
        if all_finite { Ok(()) } else { Err(Overflow) }
    }

    fn condition<H: Harmonium>(&mut self, shared: &Shared<T>, side: Side) {
        let Self { pair, streams, .. } = self;
        let rows = 0..streams.len();
        match (&mut self.ladder, side.order(&shared.small[0], &shared.small[1]).0) {
            (Some(ladder), _) => {
                ladder.condition::<H>(shared.parameters, side, pair, streams, shared.clamps.0.as_ref());
            }
            (None, Some(small)) => {
                let (own, other) = side.order(&mut pair.visible, &mut pair.hidden);
                small.write(other.statistics.view(rows.clone()), own.eta.view_mut(rows));
            }
            (None, None) => pair.condition(shared.parameters, side, rows),
        }
    }

    fn draw_cells<H: Harmonium>(&mut self, shared: &Shared<T>, side: Side) -> Result<(), Overflow> {
        let Shared { parameters, clamps, .. } = shared;
        let (half, values) = (parameters.halves(side).0, side.order(&mut self.visible, &mut self.hidden).0);
        let cells = ViewMut { values, stride: half.layout.columns };
        self.pair.take_draws::<H>(parameters, side, 0..self.streams.len(), &mut self.streams, Some(cells));
        let clamp = side.order(&clamps.0, &clamps.1).0;
        clamp.iter().for_each(|clamp| clamp.hold(half, self.pair.batch_mut(side), &mut self.streams, values));
        let finite = half.finish_cells(values);
        clamp.iter().for_each(|clamp| clamp.write(values));
        if finite { Ok(()) } else { Err(Overflow) }
    }
}

/// A later draw could hide an overflow, so every state that is not written out is checked.
#[inline(always)]
fn is_finite<T: Float>(layout: &Layout, statistics: &[T]) -> bool {
    // A two-valued draw is never NaN, but a one-hot draw can be.
    layout.blocks.iter().all(|block| block.family.kernel == Kernel::RowSums && block.vector_units.is_empty())
        || statistics[..layout.coupled].iter().fold(true, |all, &value| all & (value * T::ZERO == T::ZERO))
}

#[inline(always)]
fn add<T: Float>(sums: &mut [f64], values: &[T]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value.to_f64();
    }
}
