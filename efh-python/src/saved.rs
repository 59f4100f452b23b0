//! Writing model files, whose bytes are also what a pickle holds.

use std::path::PathBuf;

use efh::AnyModel;
use pyo3::prelude::*;

use crate::work::run;

/// A function, and the arguments that give the model back.
pub type Reduced<'py> = (Bound<'py, PyAny>, (Vec<u8>, bool));

pub fn save(py: Python<'_>, model: AnyModel, path: PathBuf, notes: String) -> PyResult<()> {
    run(py, move || model.save(&path, notes))
}

/// A file does not say whether the model `takes_means`.
pub fn reduce(py: Python<'_>, model: AnyModel, takes_means: bool) -> PyResult<Reduced<'_>> {
    Ok((
        py.import("efh._engine")?.getattr("from_bytes")?,
        (run(py, move || model.to_bytes(true))?, takes_means),
    ))
}
