//! A model with its sizes and parameters, and everything that a program asks of it.

mod binary;
mod covariance;
mod evaluator;
mod gradient;

mod impute;
mod incomplete;
mod listed;
mod moments;
mod natural;
mod new;
mod normalisers;
mod pseudo_likelihood;
mod scores;
mod terms;
mod total;
mod workers;

use std::fmt;
use std::marker::PhantomData;

pub use evaluator::Evaluator;
pub(crate) use evaluator::too_large;
pub use gradient::Gradient;
pub use impute::Imputation;
pub use incomplete::Score;
pub use moments::Moments;
pub use natural::StatisticLabel;
pub(crate) use natural::{expect_shape, exponent_offset};
pub use new::{Constructible, New0, New1, New2, New3, New4, New5, New6, New7, New8};
pub use terms::Terms;

use self::normalisers::Normalisers;
use crate::Result;
use crate::contract::{Harmonium, Side};
use crate::data::ColumnKey;
use crate::missing::Inference;
use crate::numeric::Float;
use crate::saved::Run;
use crate::state::{OddValues, Parameters, Raw, Schema, Source, on_side};

/// The precision in which a `Model<H, T>` keeps its parameters.
pub(crate) type Storage<H, T> = <H as Harmonium>::Storage<T>;

/// Which parameters were given or learned. `fit` chooses the others.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Given {
    pub theta: bool,
    pub w: bool,
}

impl Given {
    pub const ALL: Self = Self { theta: true, w: true };
}

/// The harmonium that `H` declares, with its sizes and parameters, in precision `T`.
///
/// `H::new(sizes)` makes one in `f32`, and `Model::<H, f64>::new(sizes)` in `f64`. Parameters, scores
/// and samples are passed as `f64` in either case.
pub struct Model<H: Harmonium, T: Float = f32> {
    pub(crate) parameters: Parameters<Storage<H, T>>,
    pub(crate) schema: Schema,
    pub(crate) given: Given,
    /// The epochs and chunks trained on so far, which number the random streams of the next.
    pub(crate) rounds: u32,
    /// The total weight of the rows that EM made the parameters from, if it did.
    pub(crate) streamed: f64,
    /// The last run of training, unless the parameters have changed since.
    pub(crate) run: Run,
    /// The total for whatever does not start from a visible row.
    pub(crate) total: Option<f64>,
    pub(crate) odd_values: OddValues,
    pub(crate) inference: Inference,
    normalisers: Normalisers,
    declaration: PhantomData<fn() -> (H, T)>,
}

impl<H: Harmonium, T: Float> Model<H, T> {
    /// The number of columns in a row of the layer.
    pub fn columns(&self, side: Side) -> usize {
        self.parameters.halves(side).0.layout.columns
    }

    /// The names of the visible columns, from the model's record type or else from its first training data.
    pub fn column_names(&self) -> Option<&[String]> {
        self.schema.names.as_deref()
    }

    /// The labels of a categorical visible column in the order of their codes, from the model's record type
    /// or else from its first training data. `None` if there is no such column, or it has no labels.
    pub fn labels(&self, column: impl ColumnKey) -> Option<&[String]> {
        self.schema.labels(column.find(self.column_names(), self.columns(Side::Visible)).ok()?)
    }

    /// The model's mathematics, as the compiler derived it.
    pub fn explain(&self) -> &'static str {
        H::EXPLANATION
    }

    /// Chooses what becomes of a visible value that the model cannot take, so that one odd row need not stop
    /// the scoring of the rest. Training refuses such values whatever is chosen here.
    pub fn set_odd_values(&mut self, odd_values: OddValues) {
        self.odd_values = odd_values;
    }

    /// Takes parameters that are known to be valid.
    pub(crate) fn adopt<U: Float>(&mut self, parameters: &Parameters<U>) {
        self.parameters.copy_from(parameters);
        self.given = Given::ALL;
        (self.run, self.streamed) = (Run::None, 0.0);
        self.normalisers.known().clear();
    }

    /// Checks rows of either layer against the model.
    pub(crate) fn source<'a>(&self, side: Side, raw: Raw<'a>) -> Result<Source<'a>> {
        let nameless = Schema::default();
        let (schema, half) = (side.order(&self.schema, &nameless).0, self.parameters.halves(side).0);
        let odd_values = if side == Side::Visible { self.odd_values } else { OddValues::Refuse };
        let source = on_side!(side, L => Source::new::<L<H>, _>(raw, schema, half, odd_values))?;
        if side == Side::Hidden {
            source.expect_observed(0..half.layout.columns, "a hidden row must be complete")?;
        }
        Ok(source)
    }
}

impl<H: Harmonium, T: Float> Clone for Model<H, T> {
    fn clone(&self) -> Self {
        Self {
            parameters: self.parameters.clone(),
            schema: self.schema.clone(),
            run: self.run.clone(),
            normalisers: self.normalisers.clone(),
            ..*self
        }
    }
}

impl<H: Harmonium, T: Float> fmt::Debug for Model<H, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Model<{}, {}>", H::NAME, T::NAME)?;
        for side in Side::BOTH {
            let blocks = self.parameters.halves(side).0.layout.blocks.iter();
            let blocks: Vec<_> =
                blocks.map(|block| format!("[{}; {}]", block.family.name, block.columns.len())).collect();
            write!(formatter, " {side} = {}", blocks.join(" + "))?;
        }
        Ok(())
    }
}
