//! Model files and checkpoints: `container` is the safetensors file, and `description` its one line of JSON.

mod container;
mod description;

use std::path::Path;

use efh_runtime::saved::{Constructible, Saved};
use efh_runtime::{Float, Harmonium, Model, Result};

use self::description::Description;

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

impl<H: Harmonium, T: Float> SaveModel for Model<H, T> {
    fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write(Saved::of(self, false), path.as_ref())
    }

    fn save_checkpoint(&self, path: impl AsRef<Path>) -> Result<()> {
        write(Saved::of(self, true), path.as_ref())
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
        let path = path.as_ref();
        let loaded = read(path).and_then(|(saved, intact)| {
            // What is wrong with the contents says more than that they have changed.
            let model = saved.into_model()?;
            intact.map(|()| model)
        });
        loaded.map_err(|error| error.in_file(path))
    }
}

impl<M: Constructible> LoadModel for M {}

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
