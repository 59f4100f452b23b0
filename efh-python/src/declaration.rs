//! From families' names to a model: the compiler checks them, and an `Assembly` joins their compiled formulas.

use std::sync::Arc;

use efh::{CompiledFamily, Covariates, Error, ErrorKind, Extent, Result};
use efh_compiler::{DescribedBlock, Description, describe};
use efh_engine::internals::Conditional;
use efh_runtime::contract::{Order, Support};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::families::find;
use crate::model::Model;
use crate::rows::{ColumnLabels, heading};
use crate::spec::assembly;
use crate::work::run;

#[pyclass(frozen, module = "efh._engine")]
pub struct Declaration {
    name: String,
    description: Arc<Description>,
    improper: bool,
    /// For each visible block, whether its columns are labels whose number the data gives.
    #[pyo3(get)]
    counts_labels: Vec<bool>,
    /// And whether their order matters.
    #[pyo3(get)]
    ranks_labels: Vec<bool>,
}

/// The columns of the data that a model is for.
#[derive(FromPyObject)]
struct Columns {
    /// The places of each visible block's.
    blocks: Vec<Vec<usize>>,
    names: Option<Vec<String>>,
    labels: ColumnLabels,
    /// Each one's role and name.
    covariates: Vec<(String, String)>,
}

#[pymethods]
impl Declaration {
    #[new]
    fn new(
        py: Python<'_>,
        name: String,
        visible: Vec<String>,
        hidden: Vec<String>,
        improper: bool,
    ) -> PyResult<Self> {
        run(py, move || {
            let description = describe(&name, [&visible, &hidden], improper)
                .map_err(|messages| Error::new(ErrorKind::Declaration, messages, ""))?;
            let counts = |block: &DescribedBlock| {
                let family = find(&block.family, &block.coupled)?;
                let has_labels = family.support == Support::Categories && family.order != Order::Bins;
                Ok((has_labels && block.categories.is_none(), family.order == Order::Ranks))
            };
            let (counts_labels, ranks_labels) =
                description.layers[0].iter().map(counts).collect::<Result<_>>()?;
            Ok(Self { name, description: description.into(), improper, counts_labels, ranks_labels })
        })
    }

    fn explain(&self) -> &str {
        &self.description.explanation
    }

    #[pyo3(signature = (columns, hidden_size, *, double, takes_means = false, plain_start = None))]
    fn build(
        &self,
        py: Python<'_>,
        columns: Columns,
        hidden_size: usize,
        double: bool,
        takes_means: bool,
        plain_start: Option<u64>,
    ) -> PyResult<Model> {
        let covariates = covariates(&columns.covariates)?;
        let (mut assembly, description) = (assembly(&self.name, self.improper), self.description.clone());
        run(py, move || {
            let ([visible, hidden], Columns { blocks, names, labels, .. }) = (&description.layers, columns);
            for (block, places) in visible.iter().zip(&blocks) {
                let family = find(&block.family, &block.coupled)?;
                let family = if takes_means { family.taking_means() } else { family };
                let counts = places.iter().map(|place| block.categories.or(labels.get(place).map(Vec::len)));
                assembly = assembly.visible(&family, extent(&family, counts)?);
            }
            for block in hidden {
                let family = find(&block.family, &block.coupled)?;
                let size = match block.counts_components {
                    true => Extent::from([hidden_size]),
                    false => extent(&family, std::iter::repeat_n(block.categories, hidden_size))?,
                };
                assembly = assembly.hidden(&family, size);
            }
            let mut model = if double { assembly.build::<f64>() } else { assembly.build::<f32>() }?;
            plain_start.into_iter().for_each(|seed| model.start_plainly(seed));
            let mut places = blocks.concat();
            if let Some(names) = &names {
                model.set_column_names(places.iter().map(|&place| names[place].clone()).collect())?;
            }
            places.sort_unstable();
            let count = names.as_ref().map_or(places.len(), Vec::len);
            if names.is_some() || !labels.is_empty() {
                model.settle_columns(&heading(count, names, labels)?.select_columns(places)?)?;
            }
            Ok(Conditional::new(model, &covariates).into())
        })
    }
}

/// That of columns with so many categories each, where those are known.
fn extent(family: &CompiledFamily, counts: impl ExactSizeIterator<Item = Option<usize>>) -> Result<Extent> {
    const MOST_COLUMNS: usize = 1 << 24;
    if family.support != Support::Categories {
        return Ok(Extent::Columns(counts.len()));
    }
    counts.take(MOST_COLUMNS + 1).collect::<Option<_>>().map(Extent::Categories).ok_or_else(|| {
        let cause = format!("nothing says how many categories {} has", family.name);
        Error::new(ErrorKind::Setting, cause, format!("write their number, as in `{}(3)`", family.name))
    })
}

fn covariates(roles: &[(String, String)]) -> PyResult<Covariates> {
    roles.iter().try_fold(Covariates::new(), |all, (role, name)| match role.as_str() {
        "hidden" => Ok(all.hidden([name])),
        "visible" => Ok(all.visible([name])),
        "by_component" => Ok(all.by_component([name])),
        "offset" => Ok(all.offset(name)),
        "exposure" => Ok(all.exposure(name)),
        _ => Err(PyValueError::new_err(format!(
            "covariates has the key {role:?}; use \"hidden\", \"visible\", \"by_component\", \"offset\" or \"exposure\""
        ))),
    })
}
