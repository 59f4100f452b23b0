//! A harmonium, with or without covariates.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use efh::nalgebra::DVector;
use efh::{AnyModel, Component, ErrorKind, Imputation, MaximumLikelihood, Result, Sampling, Side, Summary};
use efh_engine::internals::{Conditional, Mode, Values};
use efh_runtime::numeric::Precise;
use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{Matrix, Vector, columns_to_numpy, expect_room, from_numpy, to_numpy};
use crate::families::spelling;
use crate::partitions::Input;
use crate::rows::{ColumnLabels, Rows};
use crate::saved::{self, Reduced};
use crate::trainers::{AnyTrainer, Outcome};
use crate::work::{Caller, Report, run, run_with};

/// A component's weight, and the values of each of its terms.
type Terms = (f64, BTreeMap<String, Vec<f64>>);

/// A visible column's place, with its number or its label.
pub type Clamps = Vec<(usize, Held)>;

#[derive(FromPyObject)]
pub enum Held {
    Number(f64),
    Label(String),
}

pub fn sampling(seed: u64, clamps: &Clamps) -> Sampling {
    clamps.iter().fold(Sampling::default().seed(seed), |sampling, (column, held)| match held {
        Held::Number(number) => sampling.clamp(Side::Visible, *column, *number),
        Held::Label(label) => sampling.clamp_label(*column, label),
    })
}

pub fn imputation(seed: Option<u64>) -> Imputation {
    seed.map_or(Imputation::MostLikely, |seed| Imputation::Draw { seed })
}

#[pyclass(frozen, module = "efh._engine")]
pub struct Model {
    given: Arc<Conditional>,
    log_z: OnceLock<Option<f64>>,
}

impl From<Conditional> for Model {
    fn from(given: Conditional) -> Self {
        Self { given: given.into(), log_z: OnceLock::new() }
    }
}

impl Model {
    fn run<R: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Conditional) -> Result<R> + Send + 'static,
    ) -> PyResult<R> {
        self.run_with(py, None, |given, _| work(given))
    }

    fn run_with<R: Send + 'static>(
        &self,
        py: Python<'_>,
        report: Report<'_, '_>,
        work: impl FnOnce(&Conditional, &Caller) -> Result<R> + Send + 'static,
    ) -> PyResult<R> {
        let given = self.given.clone();
        run_with(py, report, move |caller| work(&given, caller))
    }

    fn changed(
        &self,
        py: Python<'_>,
        change: impl FnOnce(&mut Conditional) -> Result<()> + Send + 'static,
    ) -> PyResult<Self> {
        let mut given = Conditional::clone(&self.given);
        run(py, move || change(&mut given).map(|()| given.into()))
    }

    fn takes_means(&self) -> bool {
        self.given.model.blocks(Side::Visible).any(|block| block.0.takes_means())
    }

    fn any(&self) -> AnyModel {
        AnyModel::Harmonium(Conditional::clone(&self.given).into())
    }
}

#[pymethods]
impl Model {
    #[pyo3(signature = (rows, arguments, report, partial = false))]
    fn fit(
        &self,
        rows: &Bound<'_, PyAny>,
        arguments: &Bound<'_, PyDict>,
        report: Report<'_, '_>,
        partial: bool,
    ) -> PyResult<(Self, Outcome)> {
        let (input, trainer) = (Input::new(rows)?, AnyTrainer::new(arguments)?);
        self.run_with(rows.py(), report, move |given, caller| {
            let (mut given, mode) = (given.clone(), if partial { Mode::Partial } else { Mode::Begin });
            trainer.fit(&mut given, &input, caller, mode).map(|outcome| (given.into(), outcome))
        })
    }

    fn transform<'py>(&self, py: Python<'py>, rows: &Rows, single: bool) -> PyResult<Bound<'py, PyAny>> {
        let (data, count) = (rows.0.clone(), rows.0.rows());
        let features = self.run(py, move |given| {
            let (model, length) = (&given.model, count * given.model.feature_count());
            expect_room::<f64>(count, model.feature_count())?;
            if given.has_covariates() {
                Ok(Values::Double(given.transform(&data)?.data.into()))
            } else if single {
                let mut values = vec![0.0; length];
                model.transform(&data, Precise::Single(&mut values)).map(|()| Values::Single(values))
            } else {
                let mut values = vec![0.0; length];
                model.transform(&data, Precise::Double(&mut values)).map(|()| Values::Double(values))
            }
        })?;
        Ok(match features {
            Values::Single(values) => columns_to_numpy(py, values, count)?.into_any(),
            Values::Double(values) => columns_to_numpy(py, values, count)?.into_any(),
        })
    }

    fn log_z(&self, py: Python<'_>, report: Report<'_, '_>) -> PyResult<Option<f64>> {
        if let Some(&known) = self.log_z.get() {
            return Ok(known);
        }
        let found = self.run_with(py, report, |given, _| match given.model.log_z() {
            _ if given.has_covariates() => Ok(None),
            Err(error) if is_out_of_reach(error.kind()) => {
                given.model.estimate_own_log_z().map(|own| Some(own.value))
            }
            exact => Ok(exact.ok()),
        })?;
        Ok(*self.log_z.get_or_init(|| found))
    }

    fn log_probabilities<'py>(
        &self,
        py: Python<'py>,
        rows: &Rows,
        log_z: Option<f64>,
    ) -> PyResult<Vector<'py>> {
        let data = rows.0.clone();
        let scores = self.run(py, move |given| match given.has_covariates() {
            true => given.log_probabilities(&data),
            false => match (given.model.log_probabilities(Side::Visible, &data), log_z) {
                (Err(error), Some(log_z)) if is_out_of_reach(error.kind()) => {
                    Ok(given.model.unnormalised_log_probabilities(&data)?.add_scalar(-log_z))
                }
                (exact, _) => exact,
            },
        })?;
        Ok(PyArray1::from_vec(py, scores.data.into()))
    }

    fn pseudo_likelihoods<'py>(&self, py: Python<'py>, rows: &Rows) -> PyResult<Vector<'py>> {
        let (data, mut scores) = (rows.0.clone(), vec![0.0; rows.0.rows()]);
        let scores = self.run(py, move |given| {
            given.model.evaluator().pseudo_likelihoods(&data, &mut scores).map(|()| scores)
        })?;
        Ok(PyArray1::from_vec(py, scores))
    }

    fn criterion(&self, rows: &Bound<'_, PyAny>, bayesian: bool) -> PyResult<f64> {
        let input = Input::new(rows)?;
        self.run_with(rows.py(), None, move |given, caller| match &input {
            Input::Whole(data) if given.has_covariates() => {
                given.summary(data).map(|own| if bayesian { own.bic } else { own.aic })
            }
            _ if bayesian => given.model.bic(&*input.data(caller)),
            _ => given.model.aic(&*input.data(caller)),
        })
    }

    fn impute(&self, py: Python<'_>, rows: &Rows, seed: Option<u64>) -> PyResult<Rows> {
        let (data, imputation) = (rows.0.clone(), imputation(seed));
        self.run(py, move |given| match given.has_covariates() {
            true => given.impute(&data, imputation).map(Rows),
            false => given.model.impute(&data, imputation).map(Rows),
        })
    }

    fn sample<'py>(
        &self,
        py: Python<'py>,
        count: usize,
        seed: u64,
        clamps: Clamps,
        total: Option<usize>,
    ) -> PyResult<(Rows, Matrix<'py>, bool)> {
        let samples = self.run(py, move |given| {
            let totalled = total.map(|total| given.model.given_total(total)).transpose()?;
            totalled.as_ref().unwrap_or(&given.model).sample(count, &sampling(seed, &clamps))
        })?;
        let has_converged = samples.has_converged();
        Ok((Rows(samples.visible), to_numpy(py, samples.hidden)?, has_converged))
    }

    fn sample_given(&self, py: Python<'_>, covariates: &Rows, seed: u64) -> PyResult<Rows> {
        let data = covariates.0.clone();
        self.run(py, move |given| given.sample(&data, &Sampling::default().seed(seed)).map(Rows))
    }

    fn gibbs<'py>(&self, py: Python<'py>, rows: &Rows, seed: u64) -> PyResult<Vector<'py>> {
        let data = rows.0.clone();
        let cells = self.run(py, move |given| {
            let mut chains = given.model.chains_from(Side::Visible, &data, seed)?;
            chains.sweep().map(|()| chains.visible().to_vec())
        })?;
        Ok(PyArray1::from_vec(py, cells))
    }

    fn summary(
        &self,
        rows: &Rows,
        refits: usize,
        seed: u64,
        py: Python<'_>,
        report: Report<'_, '_>,
    ) -> PyResult<(String, Rows, Figures)> {
        let data = rows.0.clone();
        self.run_with(py, report, move |given, _| {
            let mut top = given.clone();
            top.fit(&data, &MaximumLikelihood::nearest())?;
            let summary = if refits == 0 { top.summary(&data) } else { top.bootstrap(&data, refits, seed) }?;
            Ok((summary.to_string(), Rows(summary.to_dataset()?), summary.into()))
        })
    }

    fn parameters<'py>(&self, py: Python<'py>) -> PyResult<(Vector<'py>, Vector<'py>, Matrix<'py>)> {
        let (theta, lambda, w) = py.detach(|| self.given.model.natural_parameters());
        let [theta, lambda] = [theta, lambda].map(|own| PyArray1::from_vec(py, own.data.into()));
        Ok((theta, lambda, to_numpy(py, w)?))
    }

    fn with_parameters(
        &self,
        theta: Vec<f64>,
        lambda: Vec<f64>,
        w: PyReadonlyArray2<'_, f64>,
    ) -> PyResult<Self> {
        let (theta, lambda, weights) = (DVector::from_vec(theta), DVector::from_vec(lambda), from_numpy(&w));
        self.changed(w.py(), move |given| given.model.set_parameters(&theta, &lambda, &weights))
    }

    fn components(&self, py: Python<'_>) -> PyResult<Vec<(Terms, Vec<f64>)>> {
        let read = |component: &Component| {
            let values =
                |values: Option<&DVector<f64>>| Vec::from_iter(values.into_iter().flatten().copied());
            let terms =
                component.terms().names(Side::Visible).map(|name| (name.into(), values(component.get(name))));
            ((component.weight(), terms.collect()), values(component.mean()))
        };
        self.run(py, move |given| Ok(given.model.read_components(false)?.iter().map(read).collect()))
    }

    fn with_components(&self, py: Python<'_>, components: Vec<Terms>) -> PyResult<Self> {
        let make = |(weight, terms): Terms| {
            terms.iter().fold(Component::new(weight), |all, (name, values)| all.term(name, values))
        };
        self.changed(py, move |given| {
            given.model.set_components(&Vec::from_iter(components.into_iter().map(make)))
        })
    }

    fn chains<'py>(&self, py: Python<'py>) -> Vector<'py> {
        PyArray1::from_vec(py, self.given.model.chain_states().unwrap_or_default())
    }

    fn shape(&self) -> Shape {
        let (given, model) = (&self.given, &self.given.model);
        let blocks = |side| {
            model
                .blocks(side)
                .map(|(family, places)| (spelling(family, model.is_mixture()), places))
                .collect()
        };

        Shape {
            visible: blocks(Side::Visible),
            hidden: blocks(Side::Hidden),
            names: model.column_names().map(<[String]>::to_vec),
            features: model.feature_count(),
            is_mixture: model.is_mixture(),
            improper: !model.is_proper(),
            takes_means: self.takes_means(),
            has_covariates: given.has_covariates(),
        }
    }

    fn labels(&self) -> ColumnLabels {
        let model = &self.given.model;
        (0..model.columns(Side::Visible))
            .filter_map(|column| Some((column, model.labels(&column)?.to_vec())))
            .collect()
    }

    fn explain_covariates(&self) -> String {
        self.given.effects_in_words()
    }

    fn save(&self, py: Python<'_>, path: PathBuf, notes: String) -> PyResult<()> {
        saved::save(py, self.any(), path, notes)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        saved::reduce(py, self.any(), self.takes_means())
    }
}

/// An exact sum is, and an estimate may not be.
fn is_out_of_reach(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::Limit | ErrorKind::Unavailable)
}

#[derive(IntoPyObject)]
struct Shape {
    visible: Vec<(String, Vec<usize>)>,
    hidden: Vec<(String, Vec<usize>)>,
    names: Option<Vec<String>>,
    features: usize,
    is_mixture: bool,
    improper: bool,
    takes_means: bool,
    has_covariates: bool,
}

#[derive(IntoPyObject)]
struct Figures {
    log_likelihood: f64,
    n_parameters: usize,
    is_identified: bool,
    aic: f64,
    bic: f64,
    icl: f64,
    entropy: f64,
}

impl From<Summary> for Figures {
    fn from(
        Summary { total_log_likelihood, free_parameters, is_identified, aic, bic, icl, entropy, .. }: Summary,
    ) -> Self {
        Self {
            log_likelihood: total_log_likelihood,
            n_parameters: free_parameters,
            is_identified,
            aic,
            bic,
            icl,
            entropy,
        }
    }
}
