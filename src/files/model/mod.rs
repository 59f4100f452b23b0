//! Model files and checkpoints: `container` is the safetensors file, and `description` its one line of JSON.

mod container;
mod description;

use efh_engine::internals;
use std::path::Path;

use efh_engine::Assembly;
use efh_engine::internals::Saved;
use efh_runtime::spec::ModelSpec;
use efh_runtime::{Float, Harmonium, Result};

use self::description::Description;
use crate::model::{Assembled, Constructible, Model};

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
        write(Saved::of(&self.engine, false), path.as_ref())
    }

    fn save_checkpoint(&self, path: impl AsRef<Path>) -> Result<()> {
        write(Saved::of(&self.engine, true), path.as_ref())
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

fn load(path: &Path, spec: ModelSpec) -> Result<internals::Model> {
    let loaded = read(path).and_then(|(saved, intact)| {
        // What is wrong with the contents says more than that they have changed.
        let model = saved.into_model(spec)?;
        intact.map(|()| model)
    });
    loaded.map_err(|error| error.in_file(path))
}

fn write(saved: Result<Saved>, path: &Path) -> Result<()> {
    let saved = saved.map_err(|error| error.in_file(path))?;
    let own = saved.tensors.iter().map(|(name, tensor)| (name.clone(), tensor));
    let run =
        saved.run.iter().flat_map(|run| &run.tensors).map(|(name, tensor)| (format!("{RUN}{name}"), tensor));
    let (description, tensors) = (Description::of(&saved).to_json(), own.chain(run).collect());
    crate::atomic::write(path, |file| container::write(file, description, &tensors))
}

/// The contents, and whether they have their checksum.
fn read(path: &Path) -> Result<(Saved, Result<()>)> {
    let file = container::Reader::open(path)?;
    let description = Description::from_json(file.description()?)?;
    let (tensors, intact) = file.tensors()?;
    let (run, own): (Vec<_>, Vec<_>) = tensors.into_iter().partition(|(name, _)| name.starts_with(RUN));
    let run = run.into_iter().map(|(name, tensor)| (name[RUN.len()..].to_owned(), tensor));
    Ok((description.with_tensors(own.into_iter().collect(), run.collect())?, intact))
}
