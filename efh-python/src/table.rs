//! A model of any table.

use std::path::PathBuf;
use std::sync::Arc;

use efh::nalgebra::DMatrix;
use efh::{AnyModel, Automatic, ColumnUnit, DateOrder, Prediction, Result, TableOptions};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Matrix, to_numpy};
use crate::model::{Clamps, imputation, sampling};
use crate::partitions::Input;
use crate::rows::Rows;
use crate::saved::{self, Reduced};
use crate::work::{Report, run, run_with};

#[pyclass(frozen, module = "efh._engine")]
pub struct Table(pub Arc<efh::Table>);

#[derive(FromPyObject)]
enum Unit {
    Bins(usize),
    Named(String),
    Ordered(Vec<String>),
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    units: Vec<(usize, Unit)>,
    dayfirst: Option<bool>,
    decimal_comma: Option<bool>,
    n_components: Option<usize>,
    budget: Option<usize>,
    seed: u64,
}

impl Options {
    fn into_parts(self) -> PyResult<(TableOptions, Automatic)> {
        let order =
            self.dayfirst.map(|first| if first { DateOrder::DayFirst } else { DateOrder::MonthFirst });
        let mut options = order.into_iter().fold(TableOptions::new(), TableOptions::date_order);
        options = self.decimal_comma.into_iter().fold(options, TableOptions::decimal_comma);
        for (column, unit) in self.units {
            let unit = match unit {
                Unit::Bins(count) => ColumnUnit::Bins(count),
                Unit::Ordered(labels) => ColumnUnit::Ordered(labels),
                Unit::Named(name) => match name.as_str() {
                    "numbers" => ColumnUnit::Numbers,
                    "labels" => ColumnUnit::Labels,
                    "left_out" => ColumnUnit::LeftOut,
                    // Python asks for this only where it has written the dates itself, in ISO 8601.
                    "dates" => ColumnUnit::Dates(order.unwrap_or(DateOrder::DayFirst)),
                    _ => return Err(PyValueError::new_err(format!("there is no unit {name:?}"))),
                },
            };
            options = options.column(column, unit);
        }
        Ok((
            self.n_components.into_iter().fold(options, TableOptions::hidden_units),
            self.budget.into_iter().fold(Automatic::default().seed(self.seed), Automatic::budget),
        ))
    }
}

impl Table {
    fn run<R: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&efh::Table) -> Result<R> + Send + 'static,
    ) -> PyResult<R> {
        let table = self.0.clone();
        run(py, move || work(&table))
    }

    fn any(&self) -> AnyModel {
        AnyModel::Table(efh::Table::clone(&self.0).into())
    }
}

#[pymethods]
impl Table {
    #[staticmethod]
    fn fit(rows: &Bound<'_, PyAny>, options: Options, report: Report<'_, '_>) -> PyResult<Self> {
        let (input, (options, trainer)) = (Input::new(rows)?, options.into_parts()?);
        run_with(rows.py(), report, move |caller| {
            Ok(Self(options.fit(&input.data(caller), &trainer)?.into()))
        })
    }

    fn impute(&self, py: Python<'_>, rows: &Rows, seed: Option<u64>) -> PyResult<Rows> {
        let data = rows.0.clone();
        self.run(py, move |table| table.impute(&data, imputation(seed)).map(Rows))
    }

    fn impute_many(
        &self,
        py: Python<'_>,
        rows: &Rows,
        count: usize,
        seed: u64,
        report: Report<'_, '_>,
    ) -> PyResult<Vec<Rows>> {
        let (table, data) = (self.0.clone(), rows.0.clone());
        run_with(py, report, move |_| {
            Ok(table.impute_many(&data, count, seed)?.into_iter().map(Rows).collect())
        })
    }

    fn sample(&self, py: Python<'_>, count: usize, seed: u64, clamps: Clamps) -> PyResult<Rows> {
        self.run(py, move |table| Ok(Rows(table.sample(count, &sampling(seed, &clamps))?.visible)))
    }

    fn surprise(&self, py: Python<'_>, rows: &Rows) -> PyResult<Rows> {
        let data = rows.0.clone();
        self.run(py, move |table| table.surprise(&data).map(Rows))
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        rows: &Rows,
        column: usize,
        shares: Vec<f64>,
        as_text: bool,
    ) -> PyResult<(Vec<String>, Matrix<'py>, Vec<String>)> {
        let data = rows.0.clone();
        let (labels, values, texts) = self.run(py, move |table| {
            let predictions = table.predict(&data, column)?;
            let labels = Vec::from_iter(predictions[0].labels().into_iter().map(|label| label.0.to_owned()));
            let row = |own: &Prediction<'_>| match labels.is_empty() {
                true => own
                    .mean()
                    .into_iter()
                    .chain(shares.iter().filter_map(|&share| own.quantile(share)))
                    .collect(),
                false => Vec::from_iter(own.labels().iter().map(|label| label.1)),
            };
            let values = DMatrix::from_row_iterator(
                data.rows(),
                row(&predictions[0]).len(),
                predictions.iter().flat_map(row),
            );
            let texts = values
                .iter()
                .take_while(|_| as_text && labels.is_empty())
                .map(|&number| predictions[0].text(number))
                .collect();
            Ok((labels, values, texts))
        })?;
        Ok((labels, to_numpy(py, values)?, texts))
    }

    fn log_likelihood(&self, rows: &Bound<'_, PyAny>, report: Report<'_, '_>) -> PyResult<f64> {
        let (table, input) = (self.0.clone(), Input::new(rows)?);
        run_with(rows.py(), report, move |caller| Ok(table.log_likelihood(&input.data(caller))?.mean))
    }

    fn explain(&self) -> String {
        self.0.explain()
    }

    fn columns(&self) -> (usize, Option<&[String]>) {
        self.0.columns()
    }

    fn save(&self, py: Python<'_>, path: PathBuf, notes: String) -> PyResult<()> {
        saved::save(py, self.any(), path, notes)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Reduced<'py>> {
        saved::reduce(py, self.any(), false)
    }
}
