//! A model with its sizes and parameters, and everything that a program asks of it.

mod alone;
mod bits;
mod covariance;
mod evaluator;
mod gradient;

mod impute;
mod incomplete;
mod listed;
mod mixture_scores;
mod moments;
mod natural;
mod normalisers;
mod pseudo_likelihood;
mod run;
mod scorer;
mod scores;
mod stored;
mod terms;
mod workers;

use std::fmt;
use std::sync::Arc;

use efh_runtime::contract::Side;
use efh_runtime::numeric::{Float, Precise};
use efh_runtime::parameters::{Layer, Parameters};
use efh_runtime::spec::ModelSpec;
use efh_runtime::units::Layout;
use efh_runtime::{Error, ErrorKind, Result};

pub use evaluator::Evaluator;

pub use gradient::Gradient;
pub use impute::Imputation;
pub use incomplete::Score;
pub use moments::Moments;
pub use natural::StatisticLabel;
pub(crate) use natural::expect_shape;
pub(crate) use stored::{Stored, stored};
pub use terms::Terms;

use self::normalisers::Normalisers;
use crate::checkpoint::Run;
use crate::data::ColumnKey;
use crate::missing::Inference;
use crate::source::{OddValues, Raw, Schema, Source};

/// Which parameters were given or learned. `fit` chooses the others.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Given {
    pub theta: bool,
    pub w: bool,
}

impl Given {
    pub const ALL: Self = Self { theta: true, w: true };
}

/// What `efh::Model` holds. The methods are documented there.
#[doc(hidden)]
#[derive(Clone)]
pub struct Model {
    pub(crate) spec: Arc<ModelSpec>,
    pub(crate) parameters: Stored,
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
}

impl Model {
    /// `sizes` are those that the spec leaves to run time.
    pub fn new(spec: ModelSpec, sizes: &[&[usize]]) -> Result<Self> {
        spec.layouts(sizes).map(|layouts| Self::of_layouts(spec, layouts))
    }

    pub(crate) fn of_layouts(spec: ModelSpec, layouts: [Arc<Layout>; 2]) -> Self {
        Self {
            parameters: match spec.row_table {
                Precise::Single(_) => Stored::Single(Parameters::neutral(layouts, spec.finite_z.clone())),
                Precise::Double(_) => Stored::Double(Parameters::neutral(layouts, spec.finite_z.clone())),
            },
            schema: Schema::of_record(&spec.record_columns()),
            spec: Arc::new(spec),
            given: Given::default(),
            rounds: 0,
            streamed: 0.0,
            run: Run::None,
            total: None,
            odd_values: OddValues::default(),
            inference: Inference::default(),
            normalisers: Normalisers::default(),
        }
    }

    pub(crate) fn layout(&self, side: Side) -> &Arc<Layout> {
        stored!(&self.parameters, own => &own.layers(side).0.layout)
    }

    pub(crate) fn weight_count(&self) -> usize {
        stored!(&self.parameters, own => own.weights())
    }

    pub fn columns(&self, side: Side) -> usize {
        self.layout(side).columns
    }

    pub fn column_names(&self) -> Option<&[String]> {
        self.schema.names.as_deref()
    }

    pub fn labels(&self, column: &dyn ColumnKey) -> Option<&[String]> {
        self.schema.labels(column.find(self.column_names(), self.columns(Side::Visible)).ok()?)
    }

    pub fn explain(&self) -> &str {
        &self.spec.explanation
    }

    pub fn set_odd_values(&mut self, odd_values: OddValues) {
        self.odd_values = odd_values;
    }

    pub fn given_total(&self, total: usize) -> Result<Self> {
        Ok(Self { total: Some(self.layout(Side::Visible).check_total(total)?), ..self.clone() })
    }

    /// The chosen total, or 0 for a model that needs none.
    pub(crate) fn chosen_total(&self) -> Result<f64> {
        self.layout(Side::Visible).chosen_total(self.total)
    }

    /// The parameters as they are kept, and the chosen total: all that a `RowModel` is.
    pub fn to_rows(&self) -> (Parameters<f64>, Option<f64>) {
        (self.parameters.converted(), self.total)
    }

    /// Takes those of a `RowModel` of the same declaration.
    pub fn set_rows(&mut self, parameters: &Parameters<f64>) -> Result<()> {
        if !stored!(&self.parameters, own => own.has_layout_of(parameters)) {
            let cause = "the row model has other sizes than this model";
            return Err(Error::new(
                ErrorKind::Shape,
                cause,
                "make the model with the sizes that the row model has",
            ));
        }
        self.install_as_is(parameters)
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
        stored!(&self.parameters, own => self.source_for(own.layers(side).0, side, raw))
    }

    fn source_for<'a, T: Float>(&self, layer: &Layer<T>, side: Side, raw: Raw<'a>) -> Result<Source<'a>> {
        if side == Side::Visible {
            return Source::new(raw, &self.schema, layer, self.odd_values);
        }
        let source = Source::new(raw, &Schema::default(), layer, OddValues::Refuse)?;
        source.expect_observed(0..layer.layout.columns, "a hidden row must be complete").map(|()| source)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Model<{}, {}> ", self.spec.finite_z.model, self.spec.precision)?;
        stored!(&self.parameters, own => fmt::Display::fmt(own, formatter))
    }
}
