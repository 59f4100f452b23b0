//! More rows than memory holds.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{ControlFlow, Deref};
use std::sync::Arc;

use efh_runtime::{Error, ErrorKind, Result};

use super::words::Key;
use super::{Dataset, Labels};

type Pass<'a> = Box<dyn Iterator<Item = Result<Dataset>> + 'a>;

/// A stream of rows that is read a [`Dataset`] at a time, and can be read again from its start.
///
/// `fit` and `log_likelihood` take one in place of a
/// data set, and hold one chunk at a time.
///
/// ```
/// # use efh_engine::{Chunks, Dataset};
/// let stream = Chunks::new(|| (0..3).map(|day| Dataset::from_rows([[day, 0], [day, 1]])));
/// assert_eq!(stream.iter().count(), 3);
/// ```
#[derive(Clone)]
pub struct Chunks<'a>(Arc<dyn Fn() -> Pass<'a> + Send + Sync + 'a>);

impl<'a> Chunks<'a> {
    /// `open` is called for each pass, and must give the same rows each time.
    pub fn new<I>(open: impl Fn() -> I + Send + Sync + 'a) -> Self
    where
        I: IntoIterator<Item = Result<Dataset>, IntoIter: 'a>,
    {
        Self(Arc::new(move || Box::new(open().into_iter())))
    }

    /// One pass over the chunks.
    pub fn iter(&self) -> impl Iterator<Item = Result<Dataset>> + use<'a> {
        self.0()
    }

    /// The number of columns in the first chunk.
    ///
    /// # Errors
    /// There is no chunk, or it cannot be read.
    pub fn columns(&self) -> Result<usize> {
        Ok(self.iter().next().ok_or_else(no_chunks)??.columns())
    }

    /// [`Dataset::category_counts`] of all the chunks together, which takes one pass.
    ///
    /// # Errors
    /// There is no chunk, or one cannot be read or lacks a named text column of another's.
    pub fn category_counts(&self) -> Result<Vec<usize>> {
        let (mut names, mut labels) = (None, BTreeMap::<usize, Labels>::new());
        each_chunk(self, &mut |chunk| {
            let names = names.get_or_insert_with(|| chunk.names().map(<[String]>::to_vec));
            for (&column, own) in &chunk.header.labels {
                let place = match (&names, chunk.header.name(column)) {
                    (Some(names), Some(name)) => Key::Name(name.into()).find(Some(names), names.len())?,
                    _ => column,
                };
                labels
                    .entry(place)
                    .or_default()
                    .extend(own)
                    .map_err(|error| error.at_column(column, chunk.header.name(column)))?;
            }
            Ok(())
        })?;
        Ok(labels.values().map(|labels| labels.spellings().len()).collect())
    }
}

impl<'a> IntoIterator for &Chunks<'a> {
    type Item = Result<Dataset>;
    type IntoIter = Box<dyn Iterator<Item = Result<Dataset>> + 'a>;

    fn into_iter(self) -> Self::IntoIter {
        self.0()
    }
}

impl fmt::Debug for Chunks<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Chunks").finish_non_exhaustive()
    }
}

/// Rows to train on or to score: a [`Dataset`] in memory, a stream of [`Chunks`], or a pointer to either.
pub trait Data {
    #[doc(hidden)]
    fn supply(&self) -> Supply<'_>;
}

/// The forms of [`Data`]. Programs cannot name it, which seals the trait.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Supply<'a> {
    Whole(&'a Dataset),
    Stream(&'a dyn Reopen),
}

/// [`Chunks`] without its lifetime.
pub trait Reopen: Sync {
    fn reopen(&self) -> Pass<'_>;
}

impl Reopen for Chunks<'_> {
    fn reopen(&self) -> Pass<'_> {
        self.0()
    }
}

impl Data for Dataset {
    fn supply(&self) -> Supply<'_> {
        Supply::Whole(self)
    }
}

impl Data for Chunks<'_> {
    fn supply(&self) -> Supply<'_> {
        Supply::Stream(self)
    }
}

impl<P: Deref<Target: Data>> Data for P {
    fn supply(&self) -> Supply<'_> {
        (**self).supply()
    }
}

/// Visits each chunk, and says in a visitor's error which it was.
pub(crate) fn each_chunk(chunks: &dyn Reopen, visit: &mut dyn FnMut(&Dataset) -> Result<()>) -> Result<()> {
    chunks_until(chunks, &mut |chunk| visit(chunk).map(ControlFlow::Continue)).map(drop)
}

/// The same until the visitor breaks.
pub(crate) fn chunks_until(
    chunks: &dyn Reopen,
    visit: &mut dyn FnMut(&Dataset) -> Result<ControlFlow<()>>,
) -> Result<ControlFlow<()>> {
    let mut outcome = Err(no_chunks());
    for (index, chunk) in chunks.reopen().enumerate() {
        let flow = visit(&chunk?).map_err(|error| match error.kind() {
            ErrorKind::Shape | ErrorKind::Value | ErrorKind::Limit => {
                error.concerning(&format!("chunk {index}"))
            }
            _ => error,
        })?;
        outcome = Ok(flow);
        if flow.is_break() {
            break;
        }
    }
    outcome
}

/// How much data there is.
pub(crate) struct Amount {
    pub weight: f64,
    /// Those whose weight is not zero.
    pub rows: usize,
}

impl Supply<'_> {
    /// Visits each chunk. A data set is one.
    pub fn each(self, visit: &mut dyn FnMut(&Dataset) -> Result<()>) -> Result<()> {
        match self {
            Self::Whole(data) => visit(data),
            Self::Stream(chunks) => each_chunk(chunks, visit),
        }
    }

    /// The mean over all the rows of what `mean` gives for each chunk.
    pub(crate) fn mean(self, mean: &dyn Fn(&Dataset) -> Result<f64>) -> Result<(f64, Amount)> {
        let chunks = match self {
            Self::Whole(data) => {
                return Ok((mean(data)?, Amount { weight: data.total_weight(), rows: data.counted_rows() }));
            }
            Self::Stream(chunks) => chunks,
        };
        let (mut sum, mut amount) = (0.0, Amount { weight: 0.0, rows: 0 });
        each_chunk(chunks, &mut |chunk| {
            sum += chunk.total_weight() * mean(chunk)?;
            amount = Amount {
                weight: amount.weight + chunk.total_weight(),
                rows: amount.rows + chunk.counted_rows(),
            };
            Ok(())
        })?;
        Ok((sum / amount.weight, amount))
    }
}

fn no_chunks() -> Error {
    Error::new(ErrorKind::Shape, "the stream has no chunks", "give at least one, on every pass")
}
