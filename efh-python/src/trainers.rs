//! A trainer from an estimator's arguments, and what its fit reports.

use std::ops::ControlFlow;

use efh::{
    Automatic, Cd, Data, Em, EmReport, Error, ErrorKind, Exact, Maximum, MaximumLikelihood, Optimiser, Pcd,
    Result, Schedule, Start, Tempered,
};
use efh_engine::internals::{Conditional, Mode};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::partitions::Input;
use crate::work::Caller;

const STARTS: [(&str, Start); 5] = [
    ("search", Start::Search),
    ("kmeans", Start::KMeans),
    ("k-means++", Start::KMeans),
    ("random", Start::Random),
    ("random_from_data", Start::Random),
];

pub enum AnyTrainer {
    Pcd(Pcd),
    Cd(Cd),
    Tempered(Tempered),
    Exact(Exact),
    Automatic(Automatic),
    Em(Em),
    Maximum(MaximumLikelihood),
}

/// What a trainer does not report is `None`.
#[derive(Default, IntoPyObject)]
pub struct Outcome {
    n_iter: Option<usize>,
    converged: Option<bool>,
    log_likelihoods: Vec<f64>,
}

/// The arguments that no setter has taken yet. `None` is the trainer's default.
struct Arguments<'py>(Bound<'py, PyDict>);

impl<'py> Arguments<'py> {
    fn take<V: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<V>> {
        let value = self.0.call_method1("pop", (name, None::<bool>))?;
        let refusal = |_| {
            PyValueError::new_err(format!(
                "{name} is {value:?}; see the estimator's docstring for its values"
            ))
        };
        value.extract::<Option<V>>().map_err(refusal)
    }

    fn set<T, V: FromPyObjectOwned<'py>>(
        &self,
        trainer: T,
        name: &str,
        setter: fn(T, V) -> T,
    ) -> PyResult<T> {
        Ok(self.take(name)?.into_iter().fold(trainer, setter))
    }
}

/// Applies each setter whose argument is given.
macro_rules! set {
    ($arguments:ident, $trainer:expr, $($name:literal => $setter:ident),*) => {{
        let trainer = $trainer;
        $(let trainer = $arguments.set(trainer, $name, |trainer, value| trainer.$setter(value))?;)*
        trainer
    }};
}

impl AnyTrainer {
    pub fn new(arguments: &Bound<'_, PyDict>) -> PyResult<Self> {
        let arguments = Arguments(arguments.copy()?);
        let name = arguments.take::<String>("trainer")?.unwrap_or_default();
        macro_rules! gradient {
            ($trainer:expr) => {
                set!(arguments, $trainer, "seed" => seed, "n_iter" => epochs, "batch_size" => batch_size,
                    "learning_rate" => learning_rate, "weight_decay" => weight_decay, "l1" => l1)
            };
        }
        let trainer = match name.as_str() {
            "pcd" => Self::Pcd(gradient!(arguments.take("n_sweeps")?.map_or_else(Pcd::default, Pcd::new))),
            "cd" => Self::Cd(gradient!(arguments.take("n_sweeps")?.map_or_else(Cd::default, Cd::new))),
            "tempered" => Self::Tempered(gradient!(
                arguments.take("n_sweeps")?.map_or_else(Tempered::default, Tempered::new)
            )),
            "exact" => Self::Exact(gradient!(Exact::default())),
            "textbook" => Self::Pcd(gradient!(set!(arguments, textbook(), "chains" => chains))),
            "automatic" => Self::Automatic(set!(arguments, Automatic::default(), "seed" => seed)),
            "em" => Self::Em(em(&arguments)?),
            "maximum_likelihood" => Self::Maximum(
                set!(arguments, MaximumLikelihood::default(), "seed" => seed, "max_iter" => iterations, "n_init" => starts),
            ),
            _ => return Err(PyValueError::new_err(format!("there is no trainer {name:?}"))),
        };
        match arguments.0.iter().find(|(_, value)| !value.is_none()) {
            Some((key, _)) => {
                Err(PyValueError::new_err(format!("the trainer {name:?} has no {key}; leave it at None")))
            }
            None => Ok(trainer),
        }
    }

    pub fn fit(
        &self,
        given: &mut Conditional,
        input: &Input,
        caller: &Caller,
        mode: Mode,
    ) -> Result<Outcome> {
        let data = &*input.data(caller);
        if given.has_covariates() {
            return self.fit_given(given, data);
        }
        let model = &mut given.model;
        macro_rules! train {
            ($trainer:expr) => {
                model.train(data, $trainer, mode, &mut |_, _| Ok(ControlFlow::Continue(())))?
            };
        }
        let epochs = match self {
            Self::Pcd(trainer) => train!(trainer).epoch,
            Self::Cd(trainer) => train!(trainer).epoch,
            Self::Tempered(trainer) => train!(trainer).epoch,
            Self::Exact(trainer) => train!(trainer).epoch,
            Self::Automatic(trainer) => train!(trainer).chosen.epochs,
            Self::Maximum(trainer) => return Ok(train!(trainer).into()),
            Self::Em(em) => {
                let mut steps = Vec::new();
                let note = &mut |step: &EmReport, _: &mut _| {
                    steps.push((step.restart, step.log_likelihood));
                    Ok(ControlFlow::Continue(()))
                };
                let kept = match input {
                    Input::Whole(data) => model.train(data, em, mode, note)?,
                    Input::Partitions(parts) => model.train_on_partitions(
                        (&parts.chunks(caller), &|question| parts.ask(caller, question)),
                        em,
                        note,
                    )?,
                };
                let log_likelihoods =
                    steps.iter().filter(|step| step.0 == kept.restart).map(|step| step.1).collect();
                return Ok(Outcome {
                    n_iter: Some(kept.iterations),
                    converged: Some(kept.converged),
                    log_likelihoods,
                });
            }
        };
        Ok(Outcome { n_iter: Some(epochs), ..Outcome::default() })
    }

    fn fit_given(&self, given: &mut Conditional, data: &dyn Data) -> Result<Outcome> {
        match self {
            Self::Em(trainer) => given.fit(data, trainer).map(Outcome::from),
            Self::Maximum(trainer) => given.fit(data, trainer).map(Outcome::from),
            _ => Err(Error::new(
                ErrorKind::Unavailable,
                "this trainer takes no covariates",
                "use \"maximum_likelihood\"",
            )),
        }
    }
}

impl From<Maximum> for Outcome {
    fn from(maximum: Maximum) -> Self {
        Self { converged: Some(maximum.converged), ..Self::default() }
    }
}

/// The rule of scikit-learn's `BernoulliRBM`.
fn textbook() -> Pcd {
    let plain = Pcd::new(1).jumps(false).shuffled(false).centred(false).scaled(false);
    plain.optimiser(Optimiser::sgd()).schedule(Schedule::Constant)
}

fn em(arguments: &Arguments<'_>) -> PyResult<Em> {
    let em = set!(arguments, Em::default(), "seed" => seed, "max_iter" => iterations, "n_iter" => iterations, "tol" => tolerance,
        "n_init" => restarts, "reg_covar" => ridge, "smoothing" => smoothing, "earlier_bound" => lagging);
    let Some(name) = arguments.take::<String>("init_params")? else { return Ok(em) };
    STARTS.iter().find(|start| start.0 == name).map(|start| em.start(start.1)).ok_or_else(|| {
        PyValueError::new_err(format!(
            "init_params is {name:?}; use one of {:?}",
            STARTS.map(|start| start.0)
        ))
    })
}
