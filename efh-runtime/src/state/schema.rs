//! The names of a model's columns, and how a data set's columns are matched to them.

use std::collections::BTreeMap;

use crate::data::Dataset;
use crate::layer::Layout;
use crate::{Error, ErrorKind, Result};

/// What a model remembers of the columns that it was first trained on.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Schema {
    pub names: Option<Vec<String>>,
}

/// Where a layer's columns are in a data set.
#[derive(Default)]
pub(super) struct Binding {
    /// The data's column for each of the layer's; empty when they are the same.
    pub columns: Vec<usize>,
}

impl Schema {
    /// Takes what is not known yet from training data.
    pub fn completed_from(&self, data: &Dataset) -> Self {
        Self { names: self.names.clone().or_else(|| data.names().map(<[String]>::to_vec)) }
    }

    pub(super) fn bind(&self, data: &Dataset, layout: &Layout) -> Result<Binding> {
        let columns = match (&self.names, data.names()) {
            (Some(own), Some(theirs)) if own != theirs => match_names(own, theirs)?,
            _ if data.columns() == layout.columns => Vec::new(),
            _ => {
                return Err(Error::new(
                    ErrorKind::Shape,
                    format!("the data has {} columns and the layer has {}", data.columns(), layout.columns),
                    "choose the model's columns when reading the data, or size the model from `data.columns()`",
                ));
            }
        };
        let binding = Binding { columns };
        for column in (0..layout.columns).map(|column| binding.column(column)) {
            if let Some(labels) = data.labels(column) {
                return Err(text_for_numbers(data, column, labels));
            }
        }
        Ok(binding)
    }
}

impl Binding {
    pub fn column(&self, own: usize) -> usize {
        self.columns.get(own).copied().unwrap_or(own)
    }

    pub fn is_identity(&self) -> bool {
        self.columns.is_empty()
    }
}

/// The data's column for each of the model's, which must be one to one.
fn match_names(own: &[String], theirs: &[String]) -> Result<Vec<usize>> {
    let fold = |name: &String| name.to_lowercase();
    let mut places: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    theirs.iter().enumerate().for_each(|(column, name)| places.entry(fold(name)).or_default().push(column));
    let matched = own.iter().map(|name| {
        let found = match places.remove(&fold(name)).as_deref() {
            Some(&[column]) => return Ok(column),
            Some(_) => "several",
            None => "none",
        };
        Err(Error::new(
            ErrorKind::Shape,
            format!("the model has a column {name:?}, and the data has {found} of that name for it"),
            "read each of the model's columns once, or rename the data's columns with `with_names`",
        ))
    });
    matched.collect()
}

fn text_for_numbers(data: &Dataset, column: usize, labels: &[String]) -> Error {
    let label = |row| data.get(row, column).map_or("", |code| labels[code as usize].as_str());
    let row = (0..data.rows()).find(|&row| label(row).parse::<f64>().is_err()).unwrap_or(0);
    Error::new(
        ErrorKind::Value,
        format!("{:?} is text, where the model takes a number", label(row)),
        "correct the cell, or leave the column out",
    )
    .at_row(row)
    .at_column(column, data.names().map(|names| names[column].as_str()))
}
