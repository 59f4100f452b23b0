//! The chains that are swept together, on one thread.

use std::ops::Range;

use efh_runtime::contract::{Kernel, Side};
use efh_runtime::matrix::{View, ViewMut, are_finite};
use efh_runtime::numeric::{Float, Stream, Vector, on_lanes};
use efh_runtime::parameters::Parameters;
use efh_runtime::units::{Block, Layout};

use super::Ladder;
use super::convergence::Convergence;
use super::shared::{MANY_ROWS, Shared, Steered};
use crate::batch::{Pair, Purpose, conditional};
use crate::kernels::{BitChain, MOST_SWEEPS, Odds, SmallProduct};
use crate::threads::runs;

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
    pub fn new(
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
            ladder: (rungs > 1).then(|| Ladder::new(parameters, rungs, chains.len())),
            convergence: None,
            sweeps: 0,
        }
    }

    pub fn chains(&self) -> usize {
        self.chains
    }

    /// Draws the hidden layer from neutral parameters, and the visible one from that.
    pub fn start_at_random(&mut self, shared: &Shared<T>, total: f64) -> Result<(), Overflow> {
        let (neutral, rows) = (shared.parameters.hidden.layout.neutral_bias(), 0..self.streams.len());
        rows.clone().for_each(|row| self.pair.hidden.eta.row_mut(row).copy_from_slice(&neutral));
        let steering = &mut Steered { shared, ladder: None };
        self.pair.slice(rows.clone()).draw(
            shared.parameters,
            Side::Hidden,
            &mut self.streams,
            &mut self.hidden,
            steering,
        );
        self.finish_cells(shared, Side::Hidden)?;
        self.pair.set_totals(shared.parameters, rows, total);
        self.resample(shared, Side::Visible, true)
    }

    /// Sets `side` to the given rows, and draws the other layer from them.
    pub fn start(
        &mut self,
        shared: &Shared<T>,
        side: Side,
        cells: &[f64],
        total: f64,
    ) -> Result<(), Overflow> {
        let layer = shared.parameters.layers(side).0;
        for (row, cells) in cells.chunks_exact(layer.layout.columns).enumerate() {
            layer.encode(cells, self.pair.batch_mut(side).statistics.row_mut(row));
        }
        side.order(&mut self.visible, &mut self.hidden).0[..cells.len()].copy_from_slice(cells);
        if side == Side::Hidden {
            self.pair.set_totals(shared.parameters, 0..self.streams.len(), total);
        }
        self.resample(shared, side.other(), true)
    }

    /// Only the last sweep writes the cells, unless a clamp or a sum needs them.
    pub fn run(&mut self, shared: &Shared<T>, sweeps: usize) -> Result<(), Overflow> {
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
                self.run_alone(shared.parameters, [visible, hidden], chain, done)?;
            }
            self.sweeps += done as u64;
        }
        for left in (0..sweeps - done).rev() {
            self.resample(shared, Side::Visible, left == 0 || sums_cells)?;
            self.resample(shared, Side::Hidden, left == 0)?;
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
        let columns = Side::BOTH.map(|side| parameters.layers(side).0.layout.columns);
        for stretch in runs(0..sweeps, if self.convergence.is_some() { 1 } else { MOST_SWEEPS }) {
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

    /// The sweeps of one chain of a small model, with both products inlined.
    fn run_alone(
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
            // Zero times anything but a finite number is NaN, which then stays.
            let zero = T::Lanes::splat(simd, T::ZERO);
            let mut spoilt = zero;
            to_visible.write_uncoupled(theta);
            to_hidden.write_uncoupled(lambda);
            for _ in 0..sweeps {
                to_visible.write(simd, g, theta);
                draw(blocks.0, theta, stream, f);
                to_hidden.write(simd, f, lambda);
                draw(blocks.1, lambda, stream, g);
                add(sums, f);
                for drawn in [&f[..visible.coupled], &g[..hidden.coupled]] {
                    for vector in drawn.as_chunks().0 {
                        spoilt = spoilt + T::Lanes::load(simd, vector) * zero;
                    }
                }
            }
            if spoilt.sum() == T::ZERO { Ok(()) } else { Err(Overflow) }
        })
    }

    /// Half a sweep. A layer with a clamp always writes its cells.
    fn resample(&mut self, shared: &Shared<T>, side: Side, writes_cells: bool) -> Result<(), Overflow> {
        let (writes_cells, rows) = (writes_cells || shared.clamp(side).is_some(), 0..self.streams.len());
        let cells =
            if writes_cells { &mut side.pick(&mut self.visible, &mut self.hidden)[..] } else { &mut [] };
        let steering = &mut Steered { shared, ladder: self.ladder.as_mut() };
        self.pair.slice(rows.clone()).resample(shared.parameters, side, &mut self.streams, cells, steering);
        if writes_cells {
            return self.finish_cells(shared, side);
        }
        let (layout, drawn) =
            (&shared.parameters.layers(side).0.layout, self.pair.batch(side).statistics.view(rows));
        if drawn.iter().all(|row| is_finite(layout, row)) { Ok(()) } else { Err(Overflow) }
    }

    fn finish_cells(&mut self, shared: &Shared<T>, side: Side) -> Result<(), Overflow> {
        let cells = side.pick(&mut self.visible, &mut self.hidden);
        let finite = shared.parameters.layers(side).0.finish_cells(cells);
        shared.clamp(side).into_iter().for_each(|clamp| clamp.write(cells));
        if finite { Ok(()) } else { Err(Overflow) }
    }
}

#[inline(always)]
fn draw<T: Float>(blocks: &[Block], eta: &[T], stream: &mut Stream, statistics: &mut [T]) {
    for block in blocks {
        match conditional::is_of_bits::<T>(block) {
            true => conditional::draw(
                block,
                View::single(eta),
                std::slice::from_mut(stream),
                ViewMut::single(statistics),
            ),
            false => block.draw_row(eta, stream, statistics, &mut []),
        }
    }
}

/// A later draw could hide an overflow, so every state that is not written out is checked.
#[inline(always)]
fn is_finite<T: Float>(layout: &Layout, statistics: &[T]) -> bool {
    // A two-valued draw is never NaN, but a one-hot draw can be.
    layout.blocks.iter().all(|block| block.family.kernel == Kernel::RowSums && block.vector_units.is_empty())
        || are_finite(&statistics[..layout.coupled])
}

#[inline(always)]
fn add<T: Float>(sums: &mut [f64], values: &[T]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value.to_f64();
    }
}
