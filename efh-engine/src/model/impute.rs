//! Filling in missing cells.

use efh_runtime::contract::{Side, Support};
use efh_runtime::error::too_large;

use efh_runtime::units::Unit;
use efh_runtime::{Error, ErrorKind, Result};

use super::incomplete::Incomplete;
use super::{Model, stored};
use crate::batch::{Purpose, row_work};
use crate::data::{Dataset, DatasetBuilder};
use crate::missing::{Completer, Job, Means, Route};
use crate::source::{Input, Source, opposite};
use crate::threads;

/// The rows that a thread imputes at a time.
pub(super) const PIECE: usize = 256;

/// The number and the cells of each row that a thread has completed.
type Completed = Vec<(usize, Vec<f64>)>;

/// What `Model::impute` puts in a missing cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Imputation {
    /// Its conditional mean, which need not be a whole number. An angle gets its mean direction, and a
    /// column of categories or of text its most likely value.
    Mean,
    /// Its own most likely value where a unit has finitely many, and its mean elsewhere.
    MostLikely,
    /// A draw of all of a row's missing cells together.
    Draw {
        /// The same seed gives the same draws.
        seed: u64,
    },
}

impl Model {
    pub fn impute(&self, data: &Dataset, imputation: Imputation) -> Result<Dataset> {
        let source = self.source(Side::Visible, data.raw())?;
        let Some(route) =
            stored!(&self.parameters, own => Job::of(own, &source, None)).route(self.inference)?
        else {
            return Ok(data.clone());
        };
        let mut table = Table::new(self, data, &source);
        let (count, pieces) = (self.threads_to_infer(data.rows(), Some(route)), data.rows().div_ceil(PIECE));
        let rows = |piece: usize| piece * PIECE..data.rows().min((piece + 1) * PIECE);
        let mut parts = vec![Completed::new(); count];
        let merge =
            |done: &mut Completed, _| done.drain(..).try_for_each(|(row, cells)| table.fill(row, &cells));
        if let Imputation::Draw { seed } = imputation {
            let completer = |_| {
                let Incomplete { parameters, posterior, .. } = Incomplete::new(self, route);
                Completer::with(parameters, Some(posterior), route)
            };
            let mut workspaces: Vec<_> = (0..count).map(completer).collect();
            let draw = |completer: &mut Completer, done: &mut Completed, piece| {
                let rows: Vec<_> = rows(piece).collect();
                completer.draw(&source, &rows, (seed, 0), &mut |place, _, cells| {
                    let mut cells = cells.to_vec();
                    self.schema
                        .draw_numbers(&mut cells, &mut Purpose::WithinBins.stream(seed, 1, rows[place]));
                    done.push((rows[place], cells));
                });
            };
            threads::in_order(&mut workspaces, &mut parts, pieces, draw, merge)?;
            return table.finish();
        }
        let takes_mode = |unit: &Unit| {
            imputation == Imputation::MostLikely
                || unit.family.support == Support::Categories
                || data.labels(source.data_column(unit.columns.start)).is_some()
        };
        let workspace = |_| {
            let work = Incomplete::new(self, route);
            (Means::new(&work.posterior, &work.parameters.visible), work)
        };
        let summarise = |(means, work): &mut (Means, Incomplete), done: &mut Completed, piece| {
            for row in rows(piece) {
                if work.infer(&source, row) {
                    let mut cells = vec![0.0; self.columns(Side::Visible)];
                    means.write(&work.posterior, &work.parameters.visible, takes_mode, &mut cells);
                    for (&column, bins) in
                        self.schema.bins.iter().filter(|own| work.posterior.gaps.cells[*own.0].is_nan())
                    {
                        cells[column] = bins.rounded(bins.expectation(&work.probabilities(column)));
                    }
                    done.push((row, cells));
                }
            }
        };
        let mut workspaces: Vec<_> = (0..count).map(workspace).collect();
        threads::in_order(&mut workspaces, &mut parts, pieces, summarise, merge)?;
        table.finish()
    }

    /// Visits, in order, the row, the layer's column and the probabilities of each missing cell. Every unit has finitely many values.
    pub fn each_gap(&self, data: &Dataset, visit: &mut dyn FnMut(usize, usize, &[f64])) -> Result<()> {
        let source = self.source(Side::Visible, data.raw())?;
        let Some(route) =
            stored!(&self.parameters, own => Job::of(own, &source, None)).route(self.inference)?
        else {
            return Ok(());
        };
        let count = self.threads_to_infer(data.rows(), Some(route));
        let mut workspaces = Vec::from_iter((0..count).map(|_| Incomplete::new(self, route)));
        let infer = |work: &mut Incomplete, done: &mut Vec<_>, piece: usize| {
            for row in piece * PIECE..data.rows().min((piece + 1) * PIECE) {
                if work.infer(&source, row) {
                    let gaps = work.posterior.gaps.cells.iter().enumerate().filter(|cell| cell.1.is_nan());
                    done.extend(gaps.map(|(column, _)| (row, column, work.probabilities(column))));
                }
            }
        };
        threads::in_order(
            &mut workspaces,
            &mut vec![Vec::new(); count],
            data.rows().div_ceil(PIECE),
            infer,
            |done, _| {
                done.drain(..).for_each(|(row, column, shares)| visit(row, column, &shares));
                Ok(())
            },
        )
    }

    pub(super) fn threads_to_infer(&self, rows: usize, route: Option<Route>) -> usize {
        let most = route.map_or(usize::MAX, |route| stored!(&self.parameters, own => route.most_copies(own)));
        match rows.div_ceil(PIECE).min(most) {
            1 => 1,
            most => most.min(threads::worth(
                stored!(&self.parameters, own => row_work(own)).saturating_mul(rows * Incomplete::PRODUCTS),
            )),
        }
    }
}

/// A copy of the data, which takes the model's values in the data's own order of columns and labels.
struct Table<'a> {
    data: &'a Dataset,
    source: &'a Source<'a>,
    values: Vec<f64>,
    /// For each of the model's columns, its labels and the data's.
    labels: Vec<[Option<Vec<String>>; 2]>,
    given: Vec<f64>,
}

impl<'a> Table<'a> {
    fn new(model: &Model, data: &'a Dataset, source: &'a Source<'a>) -> Self {
        let mut values = vec![0.0; data.rows() * data.columns()];
        values.chunks_exact_mut(data.columns()).enumerate().for_each(|(row, out)| data.read_row(row, out));
        let (schema, columns) =
            (model.schema.with_spare_labels(model.layout(Side::Visible)), model.columns(Side::Visible));
        let labels = (0..columns).map(|column| {
            let (own, theirs) = (schema.labels(column), source.data_column(column));
            // A column with nothing in it cannot show that it is one of text.
            let empty = || own.filter(|_| (0..data.rows()).all(|row| data.is_missing(row, theirs)));
            [own, data.labels(theirs).or_else(empty)].map(|labels| labels.map(<[String]>::to_vec))
        });
        Self { data, source, values, labels: labels.collect(), given: vec![0.0; columns] }
    }

    fn fill(&mut self, row: usize, cells: &[f64]) -> Result<()> {
        self.source.read_cells(row, &mut self.given);
        for (column, &value) in cells.iter().enumerate() {
            if self.given[column].is_nan() {
                let cell =
                    self.cell_for(column, value).map_err(|e| self.source.at_column(e.at_row(row), column))?;
                self.values[row * self.data.columns() + self.source.data_column(column)] = cell;
            }
        }
        Ok(())
    }

    /// The data's way to write a value. A label that it lacks is added after the others.
    fn cell_for(&mut self, column: usize, value: f64) -> Result<f64> {
        if !value.is_finite() {
            return Err(too_large::<f64>("the imputed value"));
        }
        let ([own, theirs], source) = (&mut self.labels[column], self.source);
        let text =
            || own.as_ref().and_then(|own| own.get(value as usize).cloned()).unwrap_or(value.to_string());
        let means_it = |cell: f64| source.translated(column, cell) == Some(value);
        let Some(labels) = theirs else {
            return [value].into_iter().chain(text().parse()).find(|&cell| means_it(cell)).ok_or_else(|| {
                let cause = format!("the imputed label is {:?}, and the column holds numbers", text());
                Error::new(ErrorKind::Value, cause, "read the column as text")
            });
        };
        let original = self.data.labels(source.data_column(column)).map_or(0, <[String]>::len);
        let code = (0..original).find(|&code| means_it(code as f64)).unwrap_or_else(|| {
            // For a unit without labels, the column has only its other value.
            let other = labels.iter().find_map(|label| opposite(label)).filter(|_| own.is_none());
            let text = other.map_or_else(text, String::from);
            labels.iter().position(|label| *label == text).unwrap_or_else(|| {
                labels.push(text);
                labels.len() - 1
            })
        });
        Ok(code as f64)
    }

    fn finish(self) -> Result<Dataset> {
        let (data, mut builder) = (self.data, DatasetBuilder::new(self.data.columns())?);
        for (column, labels) in (0..data.columns()).filter_map(|column| Some((column, data.labels(column)?)))
        {
            builder.set_labels(column, labels.to_vec());
        }
        for (column, [_, labels]) in self.labels.into_iter().enumerate() {
            labels.into_iter().for_each(|labels| builder.set_labels(self.source.data_column(column), labels));
        }
        self.values.chunks_exact(data.columns()).try_for_each(|row| builder.push_with_gaps(row))?;
        let filled = data.names().into_iter().try_fold(builder.finish()?, Dataset::with_names)?;
        data.weights().into_iter().try_fold(filled, Dataset::with_weights)
    }
}
