//! The visible side of an update, for all of the layer or for one half of it.
//!
//! W changes at every update, and sending it to another core costs as much as using it. So a large model is
//! cut in two, whatever the number of threads: each half of W is read and written by the same threads, and only
//! hidden rows pass between them.

use std::ops::Range;

use efh_runtime::contract::Side;
use efh_runtime::matrix::{Tile, View};
use efh_runtime::numeric::{Float, Stream};
use efh_runtime::parameters::Parameters;

use super::window::Window;
use crate::batch::{Factors, Pair, PairSlice, Purpose, Shift, streams};
use crate::kernels::{multiply, multiply_columns};
use crate::missing::{Completer, Route};
use crate::source::Source;

/// The weights from which a model is cut.
const LARGE: usize = 1 << 16;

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
    pub fn windows(parameters: &Parameters<T>, has_gaps: bool) -> Vec<Option<Window>> {
        let (visible, hidden) = (&parameters.visible.layout, &parameters.hidden.layout);
        let is_whole = has_gaps
            || visible.total.is_some()
            || !visible.confined.is_empty()
            || !hidden.confined.is_empty();
        let cut = (visible.coupled + Tile::<T>::ROWS) / (2 * Tile::<T>::ROWS) * Tile::<T>::ROWS;
        let is_worth =
            parameters.weights() >= LARGE && 3 * cut >= visible.coupled && 3 * cut <= 2 * visible.coupled;
        match (is_worth && !is_whole).then(|| Window::pair(visible, cut)).flatten() {
            Some(halves) => halves.map(Some).into(),
            None => vec![None],
        }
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
        window.iter().for_each(|window| factors.restrict(window.runs()));
        Self {
            window,
            pair: Pair::new(rows, parameters),
            factors,
            streams: streams(Purpose::Training, 0, chains),
            readers: (0..threads).map(reader).collect(),
        }
    }

    pub fn holds(&self, tile: &Tile<'_, T>) -> bool {
        self.window.as_ref().is_none_or(|window| window.coupled.contains(&tile.first_row))
    }

    pub fn visible(&self, rows: Range<usize>) -> View<'_, T> {
        self.pair.visible.statistics.view(rows)
    }

    /// The shard's terms of λ̂.
    pub fn terms(&self, rows: Range<usize>) -> View<'_, T> {
        self.pair.hidden.eta.view(rows)
    }

    /// Sets the factors from the shard's visible rows, and the features and weights of all.
    pub fn set_factors(&mut self, threads: usize, features: View<'_, T>, weights: &[f64]) {
        self.factors.set(threads, self.pair.visible.statistics.view(0..weights.len()), features, weights);
    }

    /// Writes its part of the gradient in θ into the whole.
    pub fn write_bias(&self, gradient: &mut [T]) {
        for run in self.window.iter().flat_map(Window::runs) {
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
        parameters: &Parameters<T>,
        (source, rows): (&Source<'_>, &[usize]),
        reader: &mut Reader,
        round: (u64, usize),
    ) {
        let statistics = &mut self.slice.visible.statistics;
        source.read::<T>(&parameters.visible, rows.iter().copied(), &mut reader.cells, statistics.reborrow());
        if let Some(completer) = &mut reader.completer {
            completer.fill::<T>(parameters, source, rows, round, statistics.reborrow());
        }
        self.go_up(parameters);
    }

    /// Draws the visible units given the hidden `states`.
    pub fn sweep(&mut self, parameters: &Parameters<T>, states: View<'_, T>, streams: &mut [Stream]) {
        let (layer, segments, own) =
            (&parameters.visible, &parameters.hidden.layout.segments, &mut self.slice.visible);
        if let Some(window) = self.window {
            for eta in own.eta.iter_mut() {
                window.runs().for_each(|run| eta[run.clone()].copy_from_slice(&layer.bias[run]));
            }
            multiply_columns(states, segments, &layer.incoming, window.coupled.clone(), own.eta.reborrow());
            for block in &window.blocks {
                block.draws(own.eta.as_view(), streams, own.statistics.reborrow(), None);
            }
        } else {
            layer.shift(states, segments, own.eta.reborrow());
            self.slice.draw(parameters, Side::Visible, streams, &mut [], &mut ());
        }
        self.go_up(parameters);
    }

    /// Finds the shard's terms of λ̂. The first shard's include λ.
    fn go_up(&mut self, parameters: &Parameters<T>) {
        let (states, terms) = (self.slice.visible.statistics.as_view(), self.slice.hidden.eta.reborrow());
        match self.window {
            Some(window) if window.coupled.start > 0 => {
                terms.values.fill(T::ZERO);
                multiply(states, &window.segments, parameters.w(), terms);
            }
            Some(window) => parameters.hidden.shift(states, &window.segments, terms),
            None => self.slice.condition(parameters, Side::Hidden),
        }
    }
}
