//! The threads' workspaces for scoring, and the loop that hands them chunks of rows.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use efh_runtime::contract::{Kernel, Side};
use efh_runtime::error::{counted, too_large};
use efh_runtime::matrix::{are_finite, cast};
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;
use efh_runtime::row_functions::{Output, RowTable};
use efh_runtime::{Error, ErrorKind, Result};

use super::incomplete::Incomplete;
use super::pseudo_likelihood::Alternatives;
use crate::batch::Listed;
use crate::batch::{CHUNK, Pair};
use crate::source::Source;
use crate::threads;

/// Up to this many visible statistics, a dense chunk is too small to be worth putting off.
const NARROW: usize = 4096;

/// Where a row of results goes for each row of input.
pub(super) enum Out<'a, V> {
    RowMajor(&'a mut [V]),
    ColumnMajor(&'a mut [V]),
}

/// Fills the row-major results of some of the source's rows.
type Work<'w, T, V> = &'w (dyn Fn(&mut Worker<T>, Range<usize>, &mut [V]) + Sync);

/// What one thread needs for a chunk. Each part is made when a call first needs it.
pub(super) struct Worker<T: Float> {
    pub pair: Pair<T>,
    /// The emitted functions, which take a row that is alone. An assembled model has none.
    pub row_table: Option<RowTable<T>>,
    pub listed: Option<Listed<T>>,
    pub alternatives: Option<Alternatives<T>>,
    pub incomplete: Option<Box<Incomplete>>,
    /// Scratch for one row's cells, or for its statistics.
    pub row: Vec<f64>,
}

impl<T: Float> Worker<T> {
    pub fn new(parameters: &Parameters<T>, row_table: Option<RowTable<T>>) -> Self {
        let [visible, hidden] = Side::BOTH.map(|side| &parameters.layers(side).0.layout);
        Self {
            pair: Pair::new(if visible.width <= NARROW { CHUNK } else { 1 }, parameters),
            row_table,
            listed: None,
            alternatives: None,
            incomplete: None,
            row: vec![0.0; visible.width.max(hidden.width).max(visible.columns).max(hidden.columns)],
        }
    }

    /// Makes room for a chunk of `rows` dense rows.
    pub fn hold(&mut self, parameters: &Parameters<T>, rows: usize) {
        if self.pair.visible.statistics.rows() < rows.min(CHUNK) {
            self.pair = Pair::new(rows.min(CHUNK), parameters);
        }
    }

    /// Sets the first rows of `side` to the source's `rows`, and returns their places.
    pub fn load(
        &mut self,
        parameters: &Parameters<T>,
        side: Side,
        source: &Source<'_>,
        rows: Range<usize>,
    ) -> Range<usize> {
        let (layer, places) = (parameters.layers(side).0, 0..rows.len());
        let mut statistics = self.pair.batch_mut(side).statistics.view_mut(places.clone());
        let cells = &mut self.row[..layer.layout.columns];
        source.read(layer, rows, cells, statistics.reborrow());
        // An incomplete row's result is replaced later, but the kernels for 0/1 inputs must not meet NaN.
        if source.has_gaps() {
            statistics
                .values
                .iter_mut()
                .filter(|value| value.to_f64().is_nan())
                .for_each(|value| *value = T::ZERO);
        }
        places
    }

    /// Sets `side` to its means given the loaded `rows` of the other layer, or what was observed of them.
    pub fn take_means(
        &mut self,
        parameters: &Parameters<T>,
        side: Side,
        source: &Source<'_>,
        rows: Range<usize>,
    ) {
        if let Some(table) = self.row_table.filter(|_| rows.len() == 1) {
            let (own, other) = side.order(&mut self.pair.visible, &mut self.pair.hidden);
            let conditional = side.pick(table.visible_given_hidden, table.hidden_given_visible);
            conditional(
                parameters,
                other.statistics.row(0),
                own.eta.row_mut(0),
                Output::Mean(own.statistics.row_mut(0)),
            );
        } else {
            self.condition(parameters, side, 0..rows.len());
            self.pair.take_means(parameters, side, 0..rows.len());
        }
        let Some(work) = &mut self.incomplete else { return };
        for (place, row) in rows.enumerate() {
            if work.infer(source, row) {
                cast(&work.posterior.hidden_mean, self.pair.hidden.statistics.row_mut(place));
            }
        }
    }

    /// Shifts θ by the hidden means.
    pub fn condition_visible(&mut self, parameters: &Parameters<T>, places: Range<usize>) {
        let Pair { visible, hidden } = &mut self.pair;
        match self.row_table.filter(|_| places.len() == 1) {
            Some(table) => (table.visible_given_hidden)(
                parameters,
                hidden.statistics.row(0),
                visible.eta.row_mut(0),
                Output::Nothing,
            ),
            None => self.pair.condition_on_means(parameters, Side::Visible, places),
        }
    }

    /// Writes the log-marginals of the loaded `rows` of `side`, but for log Z.
    pub fn log_marginals(
        &mut self,
        parameters: &Parameters<T>,
        side: Side,
        source: &Source<'_>,
        rows: Range<usize>,
        scores: &mut [f64],
    ) {
        if let Some(table) = self.row_table.filter(|_| rows.len() == 1 && side == Side::Visible) {
            let (Pair { visible, hidden }, cells) =
                (&mut self.pair, &mut self.row[..parameters.visible.layout.columns]);
            source.read_cells(rows.start, cells);
            scores[0] =
                -(table.free_energy)(parameters, cells, visible.statistics.row(0), hidden.eta.row_mut(0));
            return;
        }
        self.log_bases(parameters, side, source, rows, scores);
        self.condition(parameters, side.other(), 0..scores.len());
        self.pair.add_conditioned_marginals(parameters, side, scores);
    }

    /// The kernel for signs rounds in its own way, so it is left to chains: a row has one score in any batch.
    pub fn condition(&mut self, parameters: &Parameters<T>, side: Side, places: Range<usize>) {
        match parameters.layers(side).1.layout.segments.iter().any(|segment| segment.kernel == Kernel::Signs)
        {
            true => self.pair.condition_on_means(parameters, side, places),
            false => self.pair.condition(parameters, side, places),
        }
    }

    /// Writes ln r of the source's `rows`.
    pub fn log_bases(
        &mut self,
        parameters: &Parameters<T>,
        side: Side,
        source: &Source<'_>,
        rows: Range<usize>,
        out: &mut [f64],
    ) {
        let layer = parameters.layers(side).0;
        source.log_bases(layer, rows, &mut self.row[..layer.layout.columns], out);
    }
}

/// Fills `out` with `width` values for each of `rows` rows, on a thread for each of the `workers`.
///
/// The error names the first row whose result is not finite.
pub(super) fn fill<T: Float, V: Float>(
    workers: &mut [Worker<T>],
    rows: usize,
    width: usize,
    out: Out<'_, V>,
    work: Work<'_, T, V>,
) -> Result<()> {
    let (Out::RowMajor(values) | Out::ColumnMajor(values)) = &out;
    if values.len() != rows * width {
        let cause = format!(
            "the buffer holds {}, for {} of {width}",
            counted(values.len(), "value"),
            counted(rows, "row")
        );
        return Err(Error::new(ErrorKind::Shape, cause, format!("give a buffer of {}", rows * width)));
    }
    let failed = AtomicUsize::new(usize::MAX);
    let fill_chunk = |worker: &mut Worker<T>, chunk: usize, values: &mut [V]| {
        let first = chunk * CHUNK;
        if first > failed.load(Ordering::Relaxed) {
            return;
        }
        work(worker, first..rows.min(first + CHUNK), values);
        if !are_finite(values) {
            let finite = values.iter().take_while(|value| value.to_f64().is_finite()).count();
            failed.fetch_min(first + finite / width, Ordering::Relaxed);
        }
    };
    match out {
        Out::RowMajor(values) if rows <= CHUNK => fill_chunk(&mut workers[0], 0, values),
        Out::RowMajor(values) => {
            let pieces = values.chunks_mut(CHUNK * width).enumerate();
            threads::for_each_with(workers, pieces, |worker, (chunk, values)| {
                fill_chunk(worker, chunk, values)
            });
        }
        Out::ColumnMajor(values) => {
            let mut bands: Vec<_> = (0..rows.div_ceil(CHUNK)).map(|_| Vec::with_capacity(width)).collect();
            for column in values.chunks_mut(rows) {
                bands.iter_mut().zip(column.chunks_mut(CHUNK)).for_each(|(band, part)| band.push(part));
            }
            let mut staged: Vec<_> =
                workers.iter_mut().map(|own| (own, vec![V::ZERO; rows.min(CHUNK) * width])).collect();
            threads::for_each_with(
                &mut staged,
                bands.into_iter().enumerate(),
                |(worker, values), (chunk, band)| {
                    let values = &mut values[..CHUNK.min(rows - chunk * CHUNK) * width];
                    fill_chunk(worker, chunk, values);
                    for (column, part) in band.into_iter().enumerate() {
                        part.iter_mut()
                            .enumerate()
                            .for_each(|(row, out)| *out = values[row * width + column]);
                    }
                },
            );
        }
    }
    match failed.into_inner() {
        usize::MAX => Ok(()),
        row => Err(too_large::<T>("a result").at_row(row)),
    }
}
