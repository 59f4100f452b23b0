//! The names and labels of a model's columns, and how a data set's columns are matched to them.

use std::collections::{BTreeMap, HashMap, HashSet};

use efh_runtime::error::damaged;
use efh_runtime::record::RecordColumn;
use efh_runtime::units::Layout;
use efh_runtime::{Error, ErrorKind, Result};

use super::translation::{Takes, Translation, spare_label};
use crate::data::{Dataset, DatasetBuilder, folded, listed, without_underscore};

/// What a model remembers of its record type, or of the columns that it was first trained on.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Schema {
    pub names: Option<Vec<String>>,
    /// The labels of each categorical column that has any. `None` until a record or training settles them.
    pub labels: Option<BTreeMap<usize, Vec<String>>>,
}

/// Where a layer's columns are in a data set, and what their cells mean.
#[derive(Default)]
pub(crate) struct Binding {
    /// The data's column for each of the layer's; empty when they are the same.
    columns: Vec<usize>,
    /// One for each of the layer's columns; empty when none needs one.
    translations: Vec<Option<Translation>>,
}

/// What becomes of labels that the model does not know.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum NewLabels {
    /// A model without labels takes them. Only training may: other data could lack one, and shift the codes
    /// of the rest.
    Settle,
    Refuse,
    /// Their cells read as NaN.
    Pass,
}

impl Schema {
    pub fn of_record(columns: &[RecordColumn]) -> Self {
        if columns.is_empty() {
            return Self::default();
        }
        let labelled = columns.iter().enumerate().filter(|(_, column)| !column.labels.is_empty());
        let labels = labelled
            .map(|(index, column)| (index, column.labels.iter().map(|&label| label.into()).collect()));
        Self {
            names: Some(columns.iter().map(|column| column.name.clone()).collect()),
            labels: Some(labels.collect()),
        }
    }

    pub fn labels(&self, column: usize) -> Option<&[String]> {
        Some(self.labels.as_ref()?.get(&column)?)
    }

    /// Takes what is not known yet from training data.
    pub fn completed_from(&self, data: &Dataset, layout: &Layout) -> Self {
        let categorical =
            takes(layout).enumerate().filter(|(_, takes)| matches!(takes, Takes::Categories(_)));
        let labels = categorical.filter_map(|(column, _)| Some((column, data.labels(column)?.to_vec())));
        Self {
            names: self.names.clone().or_else(|| data.names().map(<[String]>::to_vec)),
            labels: self.labels.clone().or_else(|| Some(labels.collect())),
        }
    }

    /// Takes the names from a stream's first chunk and, while the labels are `open`, new ones from each.
    pub fn take_in(&mut self, data: &Dataset, layout: &Layout, open: bool) -> Result<()> {
        let binding = self.bind(data, layout, NewLabels::Pass)?;
        self.names = self.names.take().or_else(|| data.names().map(<[String]>::to_vec));
        let labels = self.labels.get_or_insert_default();
        for (own, takes) in takes(layout).enumerate().filter(|_| open) {
            let column = binding.column(own);
            if let (Takes::Categories(categories), Some(theirs)) = (takes, data.labels(column)) {
                let known = labels.entry(own).or_default();
                let seen: HashSet<_> = known.iter().map(|label| folded(label)).collect();
                known.extend(theirs.iter().filter(|label| !seen.contains(&folded(label))).cloned());
                expect_room(data, column, known, categories)?;
            }
        }
        Ok(())
    }

    /// Takes the names and labels from a file. A record's own must agree with them.
    pub fn restore(
        &mut self,
        names: Option<Vec<String>>,
        labels: Option<BTreeMap<usize, Vec<String>>>,
        layout: &Layout,
    ) -> Result<()> {
        if let Some(names) = names.as_ref().filter(|names| names.len() != layout.columns) {
            let cause = format!("there are {} names for {} columns", names.len(), layout.columns);
            return Err(damaged(ErrorKind::Shape, cause));
        }
        let takes = Vec::from_iter(takes(layout));
        for (&column, labels) in labels.iter().flatten() {
            let room = match takes.get(column) {
                Some(&Takes::Categories(count)) => count,
                Some(Takes::TwoValues(_)) => 2,
                _ => 0,
            };
            if labels.len() > room || room == 0 {
                let cause = format!("there are {} labels for {room} categories", labels.len());
                return Err(damaged(ErrorKind::Shape, cause).at_column(column, None));
            }
        }
        let Some(fields) = &self.names else {
            *self = Self { names, labels };
            return Ok(());
        };
        let differs = |what, saved: &[String], own: &[String]| {
            let cause =
                format!("the {what} are {} in the file, and {} in the record", listed(saved), listed(own));
            Error::new(ErrorKind::Shape, cause, "load the file with the record that it was saved with")
        };
        if let Some(names) = names
            && names != *fields
            && !match_names(fields, &names).is_ok_and(|columns| columns.is_sorted())
        {
            return Err(differs("columns", &names, fields));
        }
        for (column, saved) in labels.into_iter().flatten() {
            let own = self.labels(column).unwrap_or_default();
            if !saved.iter().map(|label| folded(label)).eq(own.iter().map(|label| folded(label))) {
                return Err(differs("labels", &saved, own).at_column(column, Some(&fields[column])));
            }
        }
        Ok(())
    }

    /// The same with a label for each category that has none in a labelled column.
    pub fn with_spare_labels(&self, layout: &Layout) -> Self {
        let mut schema = self.clone();
        for (column, takes) in takes(layout).enumerate() {
            if let Takes::Categories(count) = takes
                && let Some(labels) = schema.labels.as_mut().and_then(|labels| labels.get_mut(&column))
            {
                labels.extend((labels.len()..count).map(spare_label));
            }
        }
        schema
    }

    /// The builder's rows under these names and labels.
    pub fn finish(self, mut builder: DatasetBuilder) -> Result<Dataset> {
        self.labels.into_iter().flatten().for_each(|(column, labels)| builder.set_labels(column, labels));
        let data = builder.finish()?;
        match self.names {
            Some(names) => data.with_names(names),
            None => Ok(data),
        }
    }

    pub(super) fn bind(&self, data: &Dataset, layout: &Layout, new_labels: NewLabels) -> Result<Binding> {
        let is_by_name = self.names.is_some() && data.names().is_some();
        if !is_by_name && data.columns() != layout.columns && layout.blocks.len() > 1 {
            return Err(misfit(data, layout));
        }
        self.bind_columns(data, layout.columns, takes(layout), new_labels)
    }

    pub fn bind_columns(
        &self,
        data: &Dataset,
        count: usize,
        takes: impl Iterator<Item = Takes>,
        new_labels: NewLabels,
    ) -> Result<Binding> {
        let columns = match (&self.names, data.names()) {
            (Some(own), Some(theirs)) if own != theirs => match_names(own, theirs)?,
            _ if data.columns() == count => Vec::new(),
            _ => {
                return Err(Error::new(
                    ErrorKind::Shape,
                    format!("the data has {} columns and the layer has {count}", data.columns()),
                    "choose the model's columns when reading the data, or size the model from `data.columns()`",
                ));
            }
        };
        let mut binding = Binding { columns, translations: Vec::new() };
        for (own, takes) in takes.enumerate() {
            let column = binding.column(own);
            if let (None, Takes::Categories(categories), Some(labels)) =
                (&self.labels, takes, data.labels(column))
                && new_labels == NewLabels::Settle
            {
                expect_room(data, column, labels, categories)?;
            } else if let Some(translation) = Translation::new(data, column, takes, self.labels(own)) {
                if new_labels != NewLabels::Pass {
                    translation.expect_known(data, column, takes, self.labels(own))?;
                }
                binding.translations.resize(count, None);
                binding.translations[own] = Some(translation);
            }
        }
        Ok(binding)
    }
}

impl Binding {
    pub fn column(&self, own: usize) -> usize {
        self.columns.get(own).copied().unwrap_or(own)
    }

    /// The value for the layer's column `own`, or NaN if it is missing or an unknown label.
    pub fn cell(&self, data: &Dataset, row: usize, own: usize) -> f64 {
        data.get(row, self.column(own)).and_then(|cell| self.translated(own, cell)).unwrap_or(f64::NAN)
    }

    pub fn translated(&self, own: usize, cell: f64) -> Option<f64> {
        self.translation(own).map_or(Some(cell), |to| to.get(cell))
    }

    pub fn translates(&self, own: usize) -> bool {
        self.translation(own).is_some()
    }

    pub fn is_identity(&self) -> bool {
        self.columns.is_empty() && self.translations.is_empty()
    }

    fn translation(&self, own: usize) -> Option<&Translation> {
        self.translations.get(own)?.as_ref()
    }
}

fn takes(layout: &Layout) -> impl Iterator<Item = Takes> {
    let units = layout.units.iter();
    units
        .flat_map(|unit| std::iter::repeat_n(Takes::new(unit.family.support, unit.len()), unit.columns.len()))
}

/// Sizes from `category_counts` go wrong when a column is text that was not meant to be.
fn misfit(data: &Dataset, layout: &Layout) -> Error {
    let blocks =
        layout.blocks.iter().map(|block| format!("{} of {}", block.columns.len(), block.family.name));
    let name = |column: usize| data.names().map_or_else(|| column.to_string(), |names| names[column].clone());
    let text = Vec::from_iter((0..data.columns()).filter(|&column| data.labels(column).is_some()).map(name));
    let cause = format!(
        "the data has {} columns and the layer has {}: {}",
        data.columns(),
        layout.columns,
        Vec::from_iter(blocks).join(", ")
    );
    let mut remedy =
        "choose the model's columns when reading the data, or size its blocks to match".to_owned();
    if !text.is_empty() {
        remedy += &format!(", given that `category_counts` counts every text column: {}", listed(&text));
    }
    Error::new(ErrorKind::Shape, cause, remedy)
}

/// The data's column for each of the model's, which must be one to one.
fn match_names(own: &[String], theirs: &[String]) -> Result<Vec<usize>> {
    let mut places: HashMap<String, Vec<usize>> = HashMap::new();
    theirs.iter().enumerate().for_each(|(column, name)| places.entry(folded(name)).or_default().push(column));
    let matched = own.iter().map(|name| {
        let wanted = folded(name);
        let found = match places
            .remove(&wanted)
            .or_else(|| places.remove(&without_underscore(&wanted)?))
            .as_deref()
        {
            Some(&[column]) => return Ok(column),
            Some(_) => "several",
            None => "none",
        };
        Err(Error::new(
            ErrorKind::Shape,
            format!("the model has a column {name:?}, and the data has {found} of that name for it"),
            format!("read each of the model's columns once, or use `with_names` to rename the data's, which are {}", listed(theirs)),
        ))
    });
    matched.collect()
}

fn expect_room(data: &Dataset, column: usize, labels: &[String], categories: usize) -> Result<()> {
    if labels.len() <= categories {
        return Ok(());
    }
    let cause = format!(
        "the column has {} labels ({}), and its unit has {categories} categories",
        labels.len(),
        listed(labels)
    );
    let error = Error::new(
        ErrorKind::Shape,
        cause,
        "correct the labels, or size the model from `data.category_counts()`",
    );
    Err(error.at_column(column, data.names().map(|names| names[column].as_str())))
}
