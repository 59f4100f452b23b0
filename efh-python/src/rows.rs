//! A `Dataset` from Python's arrays, and back.

use std::collections::BTreeMap;
use std::sync::Arc;

use efh::{Cell, Dataset, Error, ErrorKind, Result};
use efh_engine::internals::Labels;
use efh_runtime::numeric::Precise;
use numpy::{Element, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::{Lent, Matrix, expect_room, to_numpy};
use crate::errors::exception;
use crate::work::run;

/// The labels of each column that has any.
pub type ColumnLabels = BTreeMap<usize, Vec<String>>;

#[pyclass(frozen, module = "efh._engine")]
pub struct Rows(pub Dataset);

#[pymethods]
impl Rows {
    #[staticmethod]
    fn dense(cells: &Bound<'_, PyUntypedArray>, labels: ColumnLabels) -> PyResult<Self> {
        let columns = cells.shape().get(1).copied().unwrap_or(0);
        let floats = match cells.dtype().to_string().as_str() {
            "uint8" => return packed::<u8>(cells, columns),
            "int32" => return packed::<i32>(cells, columns),
            "int64" => return packed::<i64>(cells, columns),
            "float32" => Precise::Single(Arc::new(Lent::<f32>::new(cells)?) as _),
            _ => Precise::Double(Arc::new(Lent::<f64>::new(cells)?) as _),
        };
        read(cells, move || Dataset::sharing(floats, columns, labels))
    }

    #[staticmethod]
    fn sparse(py: Python<'_>, parts: [Bound<'_, PyAny>; 3], columns: usize) -> PyResult<Self> {
        let (starts, places) = (Lent::<usize>::new(&parts[0])?, Lent::<usize>::new(&parts[1])?);
        let values = Lent::<f64>::new(&parts[2])?;
        run(py, move || {
            let (starts, places, values) = (starts.as_ref(), places.as_ref(), values.as_ref());
            if !starts.is_sorted() || starts.last() > Some(&places.len().min(values.len())) {
                return Err(Error::new(ErrorKind::Shape, "the sparse matrix is damaged", "build it again"));
            }
            let cell = |entry: usize| (places[entry], Some(values[entry]).filter(|value| !value.is_nan()));
            let rows = starts.windows(2).map(|ends| (ends[0]..ends[1]).map(cell));
            Dataset::from_sparse_rows(rows, columns).map(Self)
        })
    }

    fn with_names(&self, names: Vec<String>) -> PyResult<Self> {
        self.0.clone().with_names(names).map(Self).map_err(exception)
    }

    fn with_weights(&self, weights: &Bound<'_, PyAny>) -> PyResult<Self> {
        self.0.clone().with_weights(Lent::<f64>::new(weights)?.as_ref()).map(Self).map_err(exception)
    }

    fn with_categories(&self, py: Python<'_>, columns: Vec<usize>) -> PyResult<Self> {
        let data = self.0.clone();
        run(py, move || data.with_categories(columns).map(Self))
    }

    fn cells<'py>(&self, py: Python<'py>) -> PyResult<Matrix<'py>> {
        let data = self.0.clone();
        to_numpy(
            py,
            run(py, move || expect_room::<f64>(data.rows(), data.columns()).map(|()| data.to_matrix()))?,
        )
    }

    fn labels(&self) -> ColumnLabels {
        (0..self.0.columns()).filter_map(|column| Some((column, self.0.labels(column)?.to_vec()))).collect()
    }

    fn names(&self) -> Option<&[String]> {
        self.0.names()
    }

    fn missing_cells(&self) -> usize {
        self.0.missing_cells()
    }

    fn shared_hash(&self, py: Python<'_>) -> u64 {
        py.detach(|| self.0.shared_hash())
    }

    fn range(&self) -> (f64, f64, bool) {
        let (ends, are_whole) = self.0.range();
        (ends.0, ends.1, are_whole)
    }
}

fn packed<V: Cell + Element>(cells: &Bound<'_, PyUntypedArray>, columns: usize) -> PyResult<Rows> {
    let values = Lent::<V>::new(cells)?;
    read(cells, move || Dataset::from_slice(values.as_ref(), columns))
}

fn read(
    cells: &Bound<'_, PyUntypedArray>,
    work: impl FnOnce() -> Result<Dataset> + Send + 'static,
) -> PyResult<Rows> {
    /// So few take less time than threads take to start, and the engine would not share them out.
    const FEW_CELLS: usize = 1 << 16;
    if cells.len() <= FEW_CELLS { work().map_err(exception) } else { run(cells.py(), work) }.map(Rows)
}

/// One row without cells, which shows a model its columns.
pub fn heading(columns: usize, names: Option<Vec<String>>, labels: ColumnLabels) -> Result<Dataset> {
    let row = Dataset::sharing(Precise::Double(Arc::new(vec![f64::NAN; columns])), columns, labels)?;
    names.into_iter().try_fold(row, Dataset::with_names)
}

#[pyfunction]
pub fn match_labels(known: Vec<String>, labels: Vec<String>) -> Vec<Option<usize>> {
    let index = Labels::declared(&known);
    let exact = BTreeMap::from_iter(known.iter().zip(0..));
    labels.iter().map(|label| exact.get(label).copied().or_else(|| index.find(label))).collect()
}
