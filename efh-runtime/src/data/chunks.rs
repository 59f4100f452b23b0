//! More rows than memory holds.

use std::fmt;
use std::sync::Arc;

use super::Dataset;
use crate::Result;

type Pass<'a> = Box<dyn Iterator<Item = Result<Dataset>> + 'a>;

/// A stream of rows that is read a [`Dataset`] at a time, and can be read again from its start.
///
/// ```
/// # use efh_runtime::{Chunks, Dataset};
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
}

impl fmt::Debug for Chunks<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Chunks").finish_non_exhaustive()
    }
}

/// Rows to train on or to score: a [`Dataset`] in memory, or a stream of [`Chunks`].
pub trait Data {
    #[doc(hidden)]
    fn supply(&self) -> Supply<'_>;
}

/// The forms of [`Data`]. Programs cannot name it, which seals the trait.
#[derive(Clone, Copy)]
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

impl<D: Data> Data for &D {
    fn supply(&self) -> Supply<'_> {
        D::supply(self)
    }
}
