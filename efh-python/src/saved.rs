//! Model files, whose bytes are also what a pickle holds.

use std::path::PathBuf;

use efh::AnyModel;
use pyo3::prelude::*;

use crate::declaration::spec_of;
use crate::model::Model;
use crate::table::Table;
use crate::work::run;

/// A function, and the arguments that give the model back.
pub type Reduced<'py> = (Bound<'py, PyAny>, (Vec<u8>,));

#[derive(IntoPyObject)]
pub enum Opened {
    Model(Model),
    Table(Table),
}

impl From<AnyModel> for Opened {
    fn from(model: AnyModel) -> Self {
        match model {
            AnyModel::Harmonium(given) => Self::Model((*given).into()),
            AnyModel::Table(table) => Self::Table(Table(table.into())),
        }
    }
}

pub fn save(py: Python<'_>, model: AnyModel, path: PathBuf, notes: String) -> PyResult<()> {
    run(py, move || model.save(&path, notes))
}

pub fn reduce(py: Python<'_>, model: AnyModel) -> PyResult<Reduced<'_>> {
    Ok((py.import("efh._engine")?.getattr("from_bytes")?, (run(py, move || model.to_bytes(true))?,)))
}

#[pyfunction]
pub fn load(py: Python<'_>, path: PathBuf) -> PyResult<(Opened, Option<String>)> {
    run(py, move || AnyModel::load(&path, spec_of).map(|(model, notes)| (model.into(), notes)))
}

#[pyfunction]
pub fn from_bytes(py: Python<'_>, bytes: Vec<u8>) -> PyResult<Opened> {
    run(py, move || AnyModel::from_bytes(&bytes, spec_of).map(Opened::from))
}
