//! The threads' workspaces for scoring, and the loop that hands them chunks of rows.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::incomplete::Incomplete;
use super::listed::Listed;
use super::pseudo_likelihood::Alternatives;
use super::too_large;
use crate::contract::{Harmonium, Side};
use crate::error::counted;
use crate::numeric::Float;
use crate::state::{CHUNK, Pair, Parameters, Source, on_side};
use crate::{Error, ErrorKind, Result, threads};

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
    pub listed: Option<Listed<T>>,
    pub alternatives: Option<Alternatives<T>>,
    pub incomplete: Option<Box<Incomplete>>,
    /// Scratch for one row's cells, or for its statistics.
    pub row: Vec<f64>,
}

impl<T: Float> Worker<T> {
    pub fn new(parameters: &Parameters<T>) -> Self {
        let [visible, hidden] = Side::BOTH.map(|side| &parameters.halves(side).0.layout);
        Self {
            pair: Pair::new(if visible.width <= NARROW { CHUNK } else { 1 }, parameters),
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
    pub fn load<H: Harmonium>(
        &mut self,
        parameters: &Parameters<T>,
        side: Side,
        source: &Source<'_>,
        rows: Range<usize>,
    ) -> Range<usize> {
        let (half, places) = (parameters.halves(side).0, 0..rows.len());
        let mut statistics = self.pair.batch_mut(side).statistics.view_mut(places.clone());
        let cells = &mut self.row[..half.layout.columns];
        on_side!(side, L => source.read::<L<H>, _>(half, rows, cells, statistics.reborrow()));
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
    pub fn take_means<H: Harmonium>(
        &mut self,
        parameters: &Parameters<T>,
        side: Side,
        source: &Source<'_>,
        rows: Range<usize>,
    ) {
        self.pair.condition(parameters, side, 0..rows.len());
        self.pair.take_means::<H>(parameters, side, 0..rows.len());
        let Some(work) = &mut self.incomplete else { return };
        for (place, row) in rows.enumerate() {
            if work.infer::<H>(source, row) {
                let means = self.pair.hidden.statistics.row_mut(place).iter_mut();
                means.zip(&work.posterior.hidden_mean).for_each(|(own, &mean)| *own = T::from_f64(mean));
            }
        }
    }

    /// Writes ln r of the source's `rows`.
    pub fn log_bases<H: Harmonium>(
        &mut self,
        parameters: &Parameters<T>,
        side: Side,
        source: &Source<'_>,
        rows: Range<usize>,
        out: &mut [f64],
    ) {
        let half = parameters.halves(side).0;
        on_side!(side, L => source.log_bases::<L<H>, _>(half, rows, &mut self.row[..half.layout.columns], out));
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
        // A fold and not `all`, whose early exit would not vectorise.
        if !values.iter().fold(true, |all, &value| all & (value * V::ZERO == V::ZERO)) {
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
