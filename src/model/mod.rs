//! A model with its declaration and its precision as types. The engine, which knows neither, does the work.

mod assembled;
mod conditional;
mod evaluator;
mod missing;
mod mixtures;
mod moments;
mod new;
mod parameters;
mod sampling;
mod scores;
mod training;

use std::fmt;
use std::marker::PhantomData;

use efh_engine::{Bins, ColumnKey, OddValues, internals};
use efh_runtime::rows::RowModel;
use efh_runtime::{Float, Harmonium, Result, Side};

pub use assembled::Assembled;
pub use conditional::Conditional;
pub use evaluator::Evaluator;
pub use new::{Constructible, New0, New1, New2, New3, New4, New5, New6, New7, New8};
pub use sampling::Chains;

/// The harmonium that `H` declares, with its sizes and parameters, in precision `T`.
///
/// `H::new(sizes)` makes one in `f32`, and `Model::<H, f64>::new(sizes)` in `f64`. Parameters, scores
/// and samples are passed as `f64` in either case.
pub struct Model<H, T: Float = f32> {
    pub(crate) engine: internals::Model,
    declaration: PhantomData<fn() -> (H, T)>,
}

impl<H, T: Float> Model<H, T> {
    /// `engine` has the spec of `H` in `T`.
    pub(crate) fn of(engine: internals::Model) -> Self {
        #[cfg(feature = "progress")]
        internals::draw_bars_with(crate::progress::BARS);
        Self { engine, declaration: PhantomData }
    }

    /// A copy of a model with a block of counts, for rows whose counts add up to `total`.
    ///
    /// Scores of visible rows are always conditional on each row's own total. log Z, samples and whatever
    /// starts from hidden rows have no such row, and use this one.
    ///
    /// # Errors
    /// The model has no such block, or `total` is above 2²⁴.
    pub fn given_total(&self, total: usize) -> Result<Self> {
        self.engine.given_total(total).map(Self::of)
    }

    /// The number of columns in a row of the layer.
    pub fn columns(&self, side: Side) -> usize {
        self.engine.columns(side)
    }

    /// The names of the visible columns, from the model's record type or else from its first training data.
    pub fn column_names(&self) -> Option<&[String]> {
        self.engine.column_names()
    }

    /// Says which columns of its first training data the blocks take: all of the first block's, then the second's.
    /// The data may have them in any order, which samples, slices and column indices then keep.
    ///
    /// # Errors
    /// The names are not as many as the columns, or a record or an earlier fit has settled them.
    pub fn set_column_names(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        self.engine.set_column_names(names.into_iter().map(|name| name.as_ref().to_owned()).collect())
    }

    /// A copy for which the numbers in slices, clamps, chains and reconstructions are codes, that is, places in a
    /// column's [`labels`](Self::labels). Without it, a label that is a number stands for itself.
    #[must_use]
    pub fn in_codes(&self) -> Self {
        Self::of(self.engine.in_codes())
    }

    /// The labels of a categorical visible column in the order of their codes, from the model's record type
    /// or else from its first training data. `None` if there is no such column, or it has no labels.
    pub fn labels(&self, column: impl ColumnKey) -> Option<&[String]> {
        self.engine.labels(&column)
    }

    /// The bins of an `Empirical` column, once training has cut them.
    pub fn bins(&self, column: impl ColumnKey) -> Option<&Bins> {
        self.engine.bins(&column)
    }

    /// Chooses what becomes of a visible value that the model cannot take, so that one odd row need not stop
    /// the scoring of the rest. Training refuses such values whatever is chosen here.
    pub fn set_odd_values(&mut self, odd_values: OddValues) {
        self.engine.set_odd_values(odd_values)
    }
}

impl<H: Harmonium, T: Float> Model<H, T> {
    /// The model's mathematics, as the compiler derived it.
    pub fn explain(&self) -> &'static str {
        H::EXPLANATION
    }

    /// A copy of the parameters, for a loop of your own over [single rows](crate::rows).
    ///
    /// # Errors
    /// The model is in `f32`, and keeps these parameters in `f64` because they would cancel.
    pub fn to_row_model(&self) -> Result<RowModel<H, T>> {
        let (parameters, total) = self.engine.to_rows()?;
        Ok(RowModel::of(parameters.converted(), total))
    }

    /// Takes the parameters of a [`RowModel`]. `fit` continues from them.
    ///
    /// # Errors
    /// It has other sizes.
    pub fn set_row_model(&mut self, rows: &RowModel<H, T>) -> Result<()> {
        self.engine.set_rows(&rows.stored().converted())
    }
}

impl<H, T: Float> Clone for Model<H, T> {
    fn clone(&self) -> Self {
        Self::of(self.engine.clone())
    }
}

impl<H, T: Float> fmt::Debug for Model<H, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.engine.fmt(formatter)
    }
}
