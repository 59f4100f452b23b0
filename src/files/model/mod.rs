//! Model files and checkpoints: `container` is the safetensors file, and `description` its one line of JSON.

mod any;
mod container;
mod covariates;
mod description;
mod table;

use std::io::{BufRead, Seek, Write};
use std::path::Path;

use efh_engine::internals::Saved;
use efh_engine::{Assembly, internals};
use efh_runtime::error::damaged;
use efh_runtime::spec::ModelSpec;
use efh_runtime::{Error, ErrorKind, Float, Harmonium, Result};

pub use self::any::AnyModel;
use self::covariates::CovariatesForm;
use self::description::Description;
use self::table::TableForm;
use crate::model::{Assembled, Conditional, Constructible, Model};
use crate::table::Table;

/// What the names of a run's tensors begin with.
const RUN: &str = "run.";

/// Saves a [`Model`] as a safetensors file.
///
/// Saving is atomic: whatever happens, the path holds its old file or the new one, whole.
pub trait SaveModel: super::sealed::Sealed {
    /// Saves the declaration, the parameters, the columns' names and labels, and the model's choices.
    ///
    /// # Errors
    /// The file cannot be written, or the names and labels take more than 100 MB.
    fn save(&self, path: impl AsRef<Path>) -> Result<()>;

    /// Also saves the run of training that the model carries, with its optimiser and chains, for
    /// [`resume`](Model::resume) or [`partial_fit`](Model::partial_fit). It can be called in the callback of
    /// [`fit_with`](Model::fit_with), or after it.
    ///
    /// # Errors
    /// As for [`save`](Self::save).
    fn save_checkpoint(&self, path: impl AsRef<Path>) -> Result<()>;
}

impl<H, T: Float> SaveModel for Model<H, T> {
    fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write(Saved::of(&self.engine, false), Extra::None, path.as_ref())
    }

    fn save_checkpoint(&self, path: impl AsRef<Path>) -> Result<()> {
        write(Saved::of(&self.engine, true), Extra::None, path.as_ref())
    }
}

/// Loads a [`Model`]: `H::load(path)` in `f32`, and `Model::<H, f64>::load(path)` in `f64`.
pub trait LoadModel: Constructible {
    /// Loads a model or a checkpoint of either precision. Sizes that the declaration leaves open come from
    /// the file.
    ///
    /// # Errors
    /// The file is damaged or in a later format, was saved from another declaration, or has parameters
    /// that are not finite or break a constraint.
    fn load(path: impl AsRef<Path>) -> Result<Model<Self::Declaration, Self::Precision>> {
        load(path.as_ref(), Self::Declaration::spec::<Self::Precision>()).map(Model::of)
    }
}

impl<M: Constructible> LoadModel for M {}

impl<T: Float> Model<Assembled, T> {
    /// Loads a model or a checkpoint that has the blocks of `assembly`, whether it was assembled or declared.
    ///
    /// # Errors
    /// As for [`assemble`](Self::assemble) and [`LoadModel::load`].
    pub fn load_assembled(path: impl AsRef<Path>, assembly: &Assembly) -> Result<Self> {
        load(path.as_ref(), assembly.spec::<T>()?).map(Self::of)
    }
}

impl Table {
    /// Saves the table as a model file, atomically.
    ///
    /// # Errors
    /// As for [`SaveModel::save`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write(Saved::of(&self.model.engine, false), Extra::Table(TableForm::of(self)), path.as_ref())
    }

    /// Loads what [`save`](Self::save) wrote.
    ///
    /// # Errors
    /// The file is damaged, is in a later format, or holds another kind of model.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        open(path.as_ref(), |saved, extra| match extra {
            Extra::Table(table) => Self::restore(saved, table),
            other => Err(other.refusal()),
        })
    }

    fn restore(saved: Saved, table: TableForm) -> Result<Self> {
        let (plan, report) = table.into_parts()?;
        let assembly = plan.assembly(saved.layers[1].first().map_or(0, |block| block.columns))?;
        let sizes = plan.variables.iter().map(|variable| variable.coding.categories());
        if !saved.layers[0].iter().flat_map(|block| block.categories.iter().copied()).eq(sizes) {
            return Err(damaged(ErrorKind::Shape, "the variables of `table` are not the visible units"));
        }
        Ok(Self::new(plan, Model::of(saved.into_model(assembly.spec::<f32>()?)?), report))
    }
}

impl<H, T: Float> Conditional<H, T> {
    /// Saves the model with its covariates, atomically.
    ///
    /// # Errors
    /// It is not fitted, or as for [`SaveModel::save`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write(
            Saved::of(&self.engine.model, false),
            Extra::Covariates(CovariatesForm::of(&self.engine)?),
            path.as_ref(),
        )
    }

    fn load_as(path: &Path, spec: ModelSpec) -> Result<Self> {
        open(path, |saved, extra| match extra {
            Extra::Covariates(covariates) => covariates.restore(saved.into_model(spec)?).map(Self::of),
            other => Err(other.refusal()),
        })
    }
}

impl<H: Harmonium, T: Float> Conditional<H, T> {
    /// Loads what [`save`](Self::save) wrote, as in `Conditional::<Classes>::load(path)`.
    ///
    /// # Errors
    /// The file holds another kind of model, or as for [`LoadModel::load`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_as(path.as_ref(), H::spec::<T>())
    }
}

impl<T: Float> Conditional<Assembled, T> {
    /// The same for a model that has the blocks of `assembly`.
    ///
    /// # Errors
    /// The file holds another kind of model, or as for [`Model::load_assembled`].
    pub fn load_assembled(path: impl AsRef<Path>, assembly: &Assembly) -> Result<Self> {
        Self::load_as(path.as_ref(), assembly.spec::<T>()?)
    }
}

/// What a file holds beside its model.
enum Extra {
    None,
    Table(TableForm),
    Covariates(CovariatesForm),
}

impl Extra {
    fn refusal(&self) -> Error {
        let (kind, loader) = match self {
            Self::None => ("a plain model", "its declaration's `load`"),
            Self::Table(_) => ("a `Table`", "`Table::load`"),
            Self::Covariates(_) => ("a model with covariates", "`Conditional::load`"),
        };
        Error::new(ErrorKind::Shape, format!("the file holds {kind}"), format!("load it with {loader}"))
    }
}

fn load(path: &Path, spec: ModelSpec) -> Result<internals::Model> {
    open(path, |saved, extra| match extra {
        Extra::None => saved.into_model(spec),
        other => Err(other.refusal()),
    })
}

fn write(saved: Result<Saved>, extra: Extra, path: &Path) -> Result<()> {
    let saved = saved.map_err(|error| error.in_file(path))?;
    crate::atomic::write(path, |file| write_to(file, &saved, extra))
}

fn write_to(file: &mut dyn Write, saved: &Saved, extra: Extra) -> Result<()> {
    let own = saved.tensors.iter().map(|(name, tensor)| (name.clone(), tensor));
    let run =
        saved.run.iter().flat_map(|run| &run.tensors).map(|(name, tensor)| (format!("{RUN}{name}"), tensor));
    let mut description = Description::of(saved);
    match extra {
        Extra::None => {}
        Extra::Table(table) => description.table = Some(table),
        Extra::Covariates(covariates) => description.covariates = Some(covariates),
    }
    container::write(file, description.to_json(), &own.chain(run).collect())
}

fn open<M>(path: &Path, make: impl FnOnce(Saved, Extra) -> Result<M>) -> Result<M> {
    container::Reader::open(path).and_then(|file| read(file, make)).map_err(|error| error.in_file(path))
}

fn read<M>(
    file: container::Reader<impl BufRead + Seek>,
    make: impl FnOnce(Saved, Extra) -> Result<M>,
) -> Result<M> {
    let mut description = Description::from_json(file.description()?)?;
    let (tensors, intact) = file.tensors()?;
    let extra = match (description.table.take(), description.covariates.take()) {
        (None, None) => Extra::None,
        (Some(table), None) => Extra::Table(table),
        (None, Some(covariates)) => Extra::Covariates(covariates),
        _ => return Err(damaged(ErrorKind::Format, "the description has both `table` and `covariates`")),
    };
    let (run, own): (Vec<_>, Vec<_>) = tensors.into_iter().partition(|(name, _)| name.starts_with(RUN));
    let run = run.into_iter().map(|(name, tensor)| (name[RUN.len()..].to_owned(), tensor));
    // What is wrong with the contents says more than that they have changed.
    let made = make(description.with_tensors(own.into_iter().collect(), run.collect())?, extra)?;
    intact.map(|()| made)
}
