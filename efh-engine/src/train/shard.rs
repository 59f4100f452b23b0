//! The visible side of an update, for all of the layer or for a part of it.
//!
//! W changes at every update, and sending it to another core costs as much as using it. So a large model is
//! cut by its size, whatever the number of threads: each part of W is read and written by the same threads, and only
//! hidden rows pass between them.

use std::ops::Range;

use efh_runtime::contract::Side;
use efh_runtime::matrix::{Tile, View, full_width};
use efh_runtime::numeric::{Float, Stream, padded};
use efh_runtime::parameters::Parameters;

use super::window::Window;
use crate::batch::{Coupling, Factors, Pair, PairSlice, Purpose, conditional, streams};

use crate::missing::{Completer, Route};
use crate::source::Source;

/// The weights from which a model is cut.
const LARGE: usize = 1 << 16;
/// Past two shards, the weights and the rows of W that each has at least. Adding up their terms then costs little.
const SHARD_WEIGHTS: usize = 1 << 19;
const SHARD_ROWS: usize = 256;
const MOST_SHARDS: usize = 64;

pub(super) struct Shard<T: Float> {
    /// Without it, the shard is the whole layer.
    window: Option<Window>,
    /// The visible rows, and this shard's terms of λ̂.
    pair: Pair<T>,
    pub factors: Factors<T>,
    /// One for each chain. The first shard's also serve the hidden layer.
    pub streams: Vec<Stream>,
    /// One for each thread.
    readers: Vec<Reader>,
}

/// What a thread needs to read rows of data.
pub(super) struct Reader {
    cells: Vec<f64>,
    /// There is one if any row has a missing cell.
    completer: Option<Completer>,
}

/// Some rows of a shard.
pub(super) struct Piece<'a, T> {
    window: Option<&'a Window>,
    slice: PairSlice<'a, T>,
}

impl<T: Float> Shard<T> {
    /// The parts of the visible layer. Totals, clamped parameters and missing cells all need whole rows.
    pub fn windows(parameters: &Parameters<T>, rows: usize, has_gaps: bool) -> Vec<Option<Window>> {
        let (visible, hidden) = (&parameters.visible.layout, &parameters.hidden.layout);
        let is_whole = has_gaps
            || visible.total.is_some()
            || !visible.confined.is_empty()
            || !hidden.confined.is_empty();
        // Each shard has room for whole `rows`, which together should not outgrow W. Many rows are shared out as well.
        let count = (parameters.weights() / SHARD_WEIGHTS)
            .min(visible.coupled / SHARD_ROWS)
            .min(hidden.coupled / rows)
            .clamp(2, MOST_SHARDS);
        // A power of two keeps the usual numbers of threads busy.
        let counts = (1..=count.ilog2()).rev().filter(|_| parameters.weights() >= LARGE && !is_whole);
        let windows = counts.into_iter().find_map(|power| Window::cut(visible, 1 << power));
        windows.map_or(vec![None], |windows| windows.into_iter().map(Some).collect())
    }

    /// `route` completes the rows with missing cells.
    pub fn new(
        parameters: &Parameters<T>,
        window: Option<Window>,
        [rows, chains, threads]: [usize; 3],
        route: Option<Route>,
    ) -> Self {
        let (visible, hidden) = (&parameters.visible.layout, &parameters.hidden.layout);
        let reader = |_| Reader {
            cells: vec![0.0; visible.columns],
            completer: route.map(|route| Completer::new(parameters, route)),
        };
        let mut factors = Factors::new(
            rows,
            visible,
            hidden,
            window.as_ref().map_or(&visible.segments, |window| &window.segments),
        );
        if let Some(window) = &window {
            factors.uncoupled = window
                .runs()
                .filter(|run| run.start >= visible.coupled)
                .map(|run| run.start..padded(run.end))
                .collect();
        }
        Self {
            window,
            pair: Pair::new(rows, parameters),
            factors,
            streams: streams(Purpose::Training, 0, chains),
            readers: (0..threads).map(reader).collect(),
        }
    }

    pub fn holds(&self, tile: &Tile<'_, T>) -> bool {
        self.window.as_ref().is_none_or(|window| {
            window.coupled.start < tile.rows().end && tile.first_row < window.coupled.end
        })
    }

    pub fn visible(&self, rows: Range<usize>) -> View<'_, T> {
        self.pair.visible.statistics.view(rows)
    }

    /// The shard's terms of λ̂.
    pub fn terms(&self, rows: Range<usize>) -> View<'_, T> {
        self.pair.hidden.eta.view(rows)
    }

    /// Sets the factors from the shard's visible `rows`, and their features and weights.
    pub fn set_factors(
        &mut self,
        threads: usize,
        rows: Range<usize>,
        features: View<'_, T>,
        weights: &[f64],
    ) {
        self.factors.set(threads, self.pair.visible.statistics.view(rows), features, weights);
    }

    /// Writes its part of the gradient in θ into the whole.
    pub fn write_bias(&self, gradient: &mut [T]) {
        let Some(window) = &self.window else { return gradient.copy_from_slice(&self.factors.visible) };
        for run in window.runs() {
            gradient[run.clone()].copy_from_slice(&self.factors.visible[run]);
        }
    }

    /// The first rows, with a piece for each thread and the rows of the data that it is to read.
    pub fn readings<'a>(
        &'a mut self,
        rows: &'a [usize],
    ) -> impl DoubleEndedIterator<Item = ((Piece<'a, T>, &'a [usize]), &'a mut Reader)> {
        let (window, size) = (self.window.as_ref(), rows.len().div_ceil(self.readers.len()));
        let pieces = self.pair.slice(0..rows.len()).split(size).map(move |slice| Piece { window, slice });
        pieces.zip(rows.chunks(size)).zip(&mut self.readers)
    }

    /// The chains in `rows`, with a piece for each thread, its hidden states and its streams.
    pub fn sweepings<'a>(
        &'a mut self,
        rows: Range<usize>,
        states: View<'a, T>,
    ) -> impl DoubleEndedIterator<Item = ((Piece<'a, T>, View<'a, T>), &'a mut [Stream])> {
        let (window, size) = (self.window.as_ref(), rows.len().div_ceil(self.readers.len()));
        let pieces = self.pair.slice(rows).split(size).map(move |slice| Piece { window, slice });
        pieces.zip(states.bands(size)).zip(self.streams.chunks_mut(size))
    }
}

impl<T: Float> Piece<'_, T> {
    /// Reads rows of data, and draws their missing cells from the posterior with this seed and epoch.
    pub fn read(
        &mut self,
        coupling: Coupling<'_, T>,
        (source, rows): (&Source<'_>, &[usize]),
        reader: &mut Reader,
        round: (u64, usize),
    ) {
        let (parameters, statistics) = (coupling.parameters, &mut self.slice.visible.statistics);
        let blocks = self.window.map_or(&parameters.visible.layout.blocks, |window| &window.blocks);
        source.read_blocks::<T>(
            (&parameters.visible, blocks),
            rows.iter().copied(),
            &mut reader.cells,
            statistics.reborrow(),
        );
        if let Some(completer) = &mut reader.completer {
            completer.fill::<T>(parameters, source, rows, round, statistics.reborrow());
        }
        self.go_up(coupling);
    }

    /// Draws the visible units given the hidden `states`.
    pub fn sweep(&mut self, coupling: Coupling<'_, T>, states: View<'_, T>, streams: &mut [Stream]) {
        let (Parameters { visible, hidden, .. }, own) = (coupling.parameters, &mut self.slice.visible);
        if let Some(window) = self.window {
            // The product fills whole panels, and the formulas read whole vectors.
            let Range { start, end } = window.coupled;
            let panels = start - start % full_width::<T>()
                ..end.next_multiple_of(full_width::<T>()).min(visible.layout.coupled);
            let uncoupled = window.runs().filter(|run| run.start >= visible.layout.coupled);
            for run in uncoupled.map(|run| run.start..padded(run.end)).chain([panels]) {
                own.eta
                    .iter_mut()
                    .for_each(|eta| eta[run.clone()].copy_from_slice(&visible.bias[run.clone()]));
            }
            coupling.add_terms(
                Side::Visible,
                (states, &hidden.layout.segments),
                (own.eta.reborrow(), start..end),
            );
            for block in &window.blocks {
                conditional::draw(block, own.eta.as_view(), streams, own.statistics.reborrow());
            }
        } else {
            coupling.shift(Side::Visible, states, own.eta.reborrow());
            self.slice.draw(coupling.parameters, Side::Visible, streams, &mut [], &mut ());
        }
        self.go_up(coupling);
    }

    /// Finds the shard's terms of λ̂. The first shard's include λ.
    fn go_up(&mut self, coupling: Coupling<'_, T>) {
        let Some(window) = self.window else { return self.slice.condition_by(coupling, Side::Hidden) };
        let (hidden, mut terms) = (&coupling.parameters.hidden, self.slice.hidden.eta.reborrow());
        match window.coupled.start {
            0 => terms.iter_mut().for_each(|terms| terms.copy_from_slice(&hidden.bias)),
            _ => terms.values.fill(T::ZERO),
        }
        coupling.add_terms(
            Side::Hidden,
            (self.slice.visible.statistics.as_view(), &window.segments),
            (terms, 0..hidden.layout.coupled),
        );
    }
}
