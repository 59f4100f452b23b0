//! A model with its sizes and parameters, and everything that a program asks of it.

mod alone;
mod bits;
mod classes;
mod covariance;
mod evaluator;
mod gradient;

mod impute;
mod incomplete;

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
use std::sync::{Arc, OnceLock};

use efh_runtime::contract::Side;
use efh_runtime::numeric::{Float, Precise};
use efh_runtime::parameters::{Layer, Parameters, cancels_in_f32};
use efh_runtime::spec::ModelSpec;
use efh_runtime::units::{CompiledFamily, Layout};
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
use crate::bins::Bins;
use crate::checkpoint::Run;
use crate::data::{ColumnKey, Dataset};
use crate::missing::Inference;
use crate::modes::Modes;
use crate::source::{OddValues, Presentation, Raw, Schema, Source};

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
    /// The hidden cells of some draws, row after row, if training has found that chains do not mix.
    pub(crate) reservoir: Option<Arc<[f64]>>,
    normalisers: Normalisers,
    /// Where the chains of incomplete rows start, once some have run.
    modes: OnceLock<Arc<Modes>>,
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
            reservoir: None,
            normalisers: Normalisers::default(),
            modes: OnceLock::new(),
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
        self.schema.labels(self.schema.find(column, self.layout(Side::Visible)).ok()?)
    }

    pub fn bins(&self, column: &dyn ColumnKey) -> Option<&Bins> {
        Some(self.schema.bins.get(&self.schema.find(column, self.layout(Side::Visible)).ok()?)?)
    }

    pub fn set_column_names(&mut self, names: Vec<String>) -> Result<()> {
        if self.schema.labels.is_some() {
            let cause = "a record or an earlier fit has settled the model's columns";
            return Err(Error::new(
                ErrorKind::Unavailable,
                cause,
                "rename the data's with `with_names`, or make a new model",
            ));
        }
        expect_shape("the list of names", (names.len(), 1), (self.columns(Side::Visible), 1))?;
        self.schema.names = Some(names);
        Ok(())
    }

    /// Takes the names, the order and the labels of these columns, as a first fit would.
    pub fn settle_columns(&mut self, data: &Dataset) -> Result<()> {
        let layout = self.layout(Side::Visible);
        let mut schema = self.schema.arranged_for(data, layout)?;
        schema.take_labels(data, layout, &mut Default::default()).map(|()| self.schema = schema)
    }

    /// Each block's family, and the places of its columns in the order that programs see.
    pub fn blocks(&self, side: Side) -> impl Iterator<Item = (&CompiledFamily, Vec<usize>)> {
        let place = move |column| if side == Side::Visible { self.schema.place(column) } else { column };
        self.layout(side)
            .blocks
            .iter()
            .map(move |block| (&block.family, block.columns.clone().map(place).collect()))
    }

    pub fn is_mixture(&self) -> bool {
        self.layout(Side::Hidden).is_one_category()
    }

    pub fn is_proper(&self) -> bool {
        self.spec.finite_z.is_proper
    }

    pub fn in_codes(&self) -> Self {
        Self { schema: Schema { takes_codes: true, ..self.schema.clone() }, ..self.clone() }
    }

    pub(crate) fn presentation(&self) -> Presentation {
        Presentation::of(&self.schema, self.layout(Side::Visible))
    }

    pub fn explain(&self) -> &str {
        &self.spec.explanation
    }

    pub fn set_odd_values(&mut self, odd_values: OddValues) {
        self.odd_values = odd_values;
    }

    pub fn given_total(&self, total: usize) -> Result<Self> {
        let mut model = Self { total: Some(self.layout(Side::Visible).check_total(total)?), ..self.clone() };
        model.choose_precision();
        Ok(model)
    }

    /// The chosen total, or 0 for a model that needs none.
    pub(crate) fn chosen_total(&self) -> Result<f64> {
        self.layout(Side::Visible).chosen_total(self.total)
    }

    /// The parameters as they are kept, and the chosen total: all that a `RowModel` is.
    pub fn to_rows(&self) -> Result<(Parameters<f64>, Option<f64>)> {
        match (&self.parameters, self.spec.row_table) {
            (Stored::Double(_), Precise::Single(_)) => Err(cancels_in_f32()),
            _ => Ok((self.parameters.converted(), self.total)),
        }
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
        let needs_f64 = self.needs_f64(parameters);
        self.parameters.set(parameters, needs_f64);
        self.given = Given::ALL;
        (self.run, self.streamed, self.reservoir) = (Run::None, 0.0, None);
        self.normalisers.known().clear();
        self.modes = OnceLock::new();
    }

    /// Whether the model would keep these parameters in `f64`.
    pub(crate) fn needs_f64<U: Float>(&self, parameters: &Parameters<U>) -> bool {
        self.is_always_f64() || parameters.cancel_in_f32(self.total)
    }

    /// By the program's choice, or by its structure.
    pub(crate) fn is_always_f64(&self) -> bool {
        matches!(self.spec.row_table, Precise::Double(_))
    }

    /// Other parameters, as the model would keep them.
    pub(crate) fn rounded<U: Float>(&self, parameters: &Parameters<U>) -> Stored {
        Stored::of(parameters, self.needs_f64(parameters))
    }

    /// Moves the parameters to the precision that they need.
    pub(crate) fn choose_precision(&mut self) {
        if stored!(&self.parameters, own => self.needs_f64(own)) != self.parameters.is_f64() {
            self.parameters = stored!(&self.parameters, own => self.rounded(own));
        }
    }

    /// Checks rows of either layer against the model.
    pub(crate) fn source<'a>(&self, side: Side, raw: Raw<'a>) -> Result<Source<'a>> {
        stored!(&self.parameters, own => self.source_for(own.layers(side).0, side, raw, None))
    }

    fn source_for<'a, T: Float>(
        &self,
        layer: &Layer<T>,
        side: Side,
        raw: Raw<'a>,
        presentation: Option<&Presentation>,
    ) -> Result<Source<'a>> {
        if side == Side::Visible {
            return Source::new(raw, (&self.schema, presentation), layer, self.odd_values);
        }
        let source = Source::new(raw, (&Schema::default(), None), layer, OddValues::Refuse)?;
        source.expect_observed(0..layer.layout.columns, "a hidden row must be complete").map(|()| source)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Model<{}, {}> ", self.spec.finite_z.model, self.spec.precision)?;
        stored!(&self.parameters, own => fmt::Display::fmt(own, formatter))
    }
}
