//! Reading a model of either kind from a file or a pickle.

use std::path::PathBuf;

use efh::AnyModel;
use pyo3::prelude::*;

use crate::model::Model;
use crate::spec::spec_of;
use crate::table::Table;
use crate::work::run;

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

#[pyfunction]
pub fn load(py: Python<'_>, path: PathBuf) -> PyResult<(Opened, Option<String>)> {
    run(py, move || AnyModel::load(&path, spec_of::<false>).map(|(model, notes)| (model.into(), notes)))
}

#[pyfunction]
pub fn from_bytes(py: Python<'_>, bytes: Vec<u8>, takes_means: bool) -> PyResult<Opened> {
    let spec_of = if takes_means { spec_of::<true> } else { spec_of::<false> };
    run(py, move || AnyModel::from_bytes(&bytes, spec_of).map(Opened::from))
}
