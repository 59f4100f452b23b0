//! The names and labels of a model's columns, and how a data set's columns are matched to them.

use std::collections::{BTreeMap, HashMap};

use efh_runtime::contract::Order;
use efh_runtime::error::damaged;
use efh_runtime::numeric::{Draws, Stream};
use efh_runtime::record::RecordColumn;
use efh_runtime::units::{Layout, Unit};
use efh_runtime::{Error, ErrorKind, Result};

use super::arrangement;
use super::binding::{Binding, Binned};
use super::translation::{Takes, Translation, refusal, spare_label};
use crate::bins::Tally;
use crate::data::{
    ColumnKey, Dataset, DatasetBuilder, Labels, Supply, folded, listed, numbered_name, without_underscore,
};

/// What a model remembers of its record type, or of the columns that it was first trained on.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Schema {
    /// In the order that programs see.
    pub names: Option<Vec<String>>,
    /// The place of each of the layer's columns in that order; empty when it is the layer's own.
    pub places: Vec<usize>,
    /// Plain numbers are codes, even where the labels are numbers.
    pub takes_codes: bool,
    /// The labels of each of the layer's categorical columns that has any. `None` until a record or training
    /// settles them.
    pub labels: Option<BTreeMap<usize, Vec<String>>>,
    /// Empty until training cuts them.
    pub bins: Binned,
}

/// What becomes of labels that the model does not know.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum NewLabels {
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
            ..Self::default()
        }
    }

    pub fn labels(&self, column: usize) -> Option<&[String]> {
        Some(self.labels.as_ref()?.get(&column)?)
    }

    /// Where programs see one of the layer's columns.
    pub fn place(&self, column: usize) -> usize {
        self.places.get(column).copied().unwrap_or(column)
    }

    /// The layer's column that programs see at a place.
    pub fn column_at(&self, place: usize) -> usize {
        self.places.iter().position(|&own| own == place).unwrap_or(place)
    }

    /// The layer's columns, in the order that programs see them.
    pub fn order(&self, columns: usize) -> Vec<usize> {
        let mut order = Vec::from_iter(0..columns);
        order.sort_by_key(|&column| self.place(column));
        order
    }

    /// The layer's column that a program means.
    pub fn find(&self, key: &dyn ColumnKey, layout: &Layout) -> Result<usize> {
        key.find(self.names.as_deref(), layout.columns).map(|place| self.column_at(place))
    }

    /// What a label means in the layer's `column`.
    pub fn cell_of_label(&self, column: usize, label: &str, layout: &Layout) -> Result<f64> {
        let (unit, own) = (layout.unit_of(column), self.labels(column));
        let takes = Takes::of(unit);
        let translation = Translation::of_labels(&[label.into()], takes, own);
        translation
            .map_or(Some(0.0), |to| to.get(0.0))
            .ok_or_else(|| refusal(&format!("{label:?}"), takes, own))
    }

    /// Places an error at one of the layer's columns.
    pub fn at_column(&self, error: Error, column: usize) -> Error {
        error.at_column(self.place(column), self.names.as_ref().map(|names| &*names[self.place(column)]))
    }

    /// The same with the names and the order of training data, unless an earlier fit or a record has settled them.
    pub fn arranged_for(&self, data: &Dataset, layout: &Layout) -> Result<Self> {
        let mut this = self.clone();
        match (&self.names, data.names()) {
            (Some(own), Some(theirs)) if self.labels.is_none() => {
                let columns = match_names(own, theirs)?;
                let mut sorted = columns.clone();
                sorted.sort_unstable();
                this.places = Vec::from_iter(
                    columns.iter().map(|column| sorted.partition_point(|other| other < column)),
                );
                this.names = Some(sorted.iter().map(|&column| theirs[column].clone()).collect());
            }
            (Some(_), _) => {}
            (None, theirs) => {
                this.names = theirs.map(<[String]>::to_vec);
                if self.labels.is_none() {
                    this.places = arrangement::find(data, layout).unwrap_or_default();
                }
            }
        }
        if this.places.is_sorted() {
            this.places.clear();
        }
        Ok(this)
    }

    /// The same with bins that are cut from these rows, if the layer still needs any.
    pub fn with_bins_from(&self, rows: Supply<'_>, layout: &Layout) -> Result<Self> {
        let mut tallies = Vec::from_iter(binned_units(layout).map(|unit| (unit, Tally::default())));
        if tallies.is_empty() || !self.bins.is_empty() {
            return Ok(self.clone());
        }
        let mut arranged = self.clone();
        rows.each(&mut |data| {
            arranged = arranged.arranged_for(data, layout)?;
            // Labels are not taken yet, and only the order of the columns must stay.
            arranged.labels.get_or_insert_default();
            let binding = arranged.bind(data, layout, NewLabels::Pass)?;
            for (unit, tally) in &mut tallies {
                let (own, column) = (unit.columns.start, binding.column(unit.columns.start));
                Translation::new(data, column, Takes::Numbers, None)
                    .map_or(Ok(()), |to| to.expect_known(data, column, Takes::Numbers, None))?;
                for row in 0..data.rows() {
                    let (number, weight) = (binding.cell(data, row, own), data.weight(row));
                    if weight > 0.0 && !number.is_nan() {
                        tally.add(number, weight);
                    }
                }
            }
            Ok(())
        })?;
        let cut = |(unit, tally): (&Unit, Tally)| {
            let bins = tally
                .bins(unit.len(), true)
                .map_err(|error| arranged.at_column(error, unit.columns.start))?;
            Ok((unit.columns.start, bins.into()))
        };
        Ok(Self { bins: tallies.into_iter().map(cut).collect::<Result<_>>()?, ..self.clone() })
    }

    /// Turns the bin in each empirical column of a row into a draw from it.
    pub fn draw_numbers(&self, cells: &mut [f64], stream: &mut Stream) {
        for (&column, bins) in &self.bins {
            cells[column] = bins.quantile(cells[column] as usize, stream.uniform());
        }
    }

    /// Adds the labels of the data's categorical columns to those `found` so far, and takes them all.
    pub fn take_labels(
        &mut self,
        data: &Dataset,
        layout: &Layout,
        found: &mut BTreeMap<usize, Labels>,
    ) -> Result<()> {
        let (binding, labels) =
            (self.bind(data, layout, NewLabels::Pass)?, self.labels.get_or_insert_default());
        for (own, takes) in takes(layout).enumerate() {
            let column = binding.column(own);
            if let (Takes::Categories(categories), Some(theirs)) = (takes, data.labels(column)) {
                let known = found.entry(own).or_default();
                known
                    .extend(theirs)
                    .map_err(|error| error.at_column(column, data.names().map(|names| &*names[column])))?;
                expect_room(data, column, known.spellings(), categories)?;
                labels.insert(own, known.spellings().to_vec());
            }
        }
        Ok(())
    }

    /// Takes the names and labels from a file. A record's own must agree with them.
    pub fn restore(&mut self, Self { names, places, labels, bins, .. }: Self, layout: &Layout) -> Result<()> {
        let cut = bins.iter().map(|(&column, bins)| (column, bins.count()));
        if !bins.is_empty() && !cut.eq(binned_units(layout).map(|unit| (unit.columns.start, unit.len()))) {
            return Err(damaged(ErrorKind::Shape, "`bins` does not have those of each empirical column"));
        }
        self.bins = bins;
        let mut sorted = places.clone();
        sorted.sort_unstable();
        if !places.is_empty() && !sorted.into_iter().eq(0..layout.columns) {
            return Err(damaged(ErrorKind::Shape, "`places` does not list each column once"));
        }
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
            (self.names, self.places, self.labels) = (names, places, labels);
            return Ok(());
        };
        let differs = |what, saved: &[String], own: &[String]| {
            let cause =
                format!("the {what} are {} in the file, and {} in the record", listed(saved), listed(own));
            Error::new(ErrorKind::Shape, cause, "load the file with the record that it was saved with")
        };
        let in_order = |names: Vec<String>| {
            Vec::from_iter((0..names.len()).map(|own| names[*places.get(own).unwrap_or(&own)].clone()))
        };
        if let Some(names) = names.map(in_order)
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

    /// The builder's rows, which are the layer's cells, under these names and labels and in this order.
    pub fn finish(self, mut builder: DatasetBuilder) -> Result<Dataset> {
        self.labels.iter().flatten().for_each(|(&column, labels)| builder.set_labels(column, labels.clone()));
        let mut data = builder.finish()?;
        if !self.places.is_empty() {
            data = data.select_columns(self.order(data.columns()))?;
        }
        match self.names {
            Some(names) => data.with_names(names),
            None => Ok(data),
        }
    }

    pub(super) fn bind(&self, data: &Dataset, layout: &Layout, new_labels: NewLabels) -> Result<Binding> {
        let is_by_name =
            self.names.as_deref().zip(data.names()).is_some_and(|(own, theirs)| go_by_name(own, theirs));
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
            (Some(own), Some(theirs)) if own != theirs && go_by_name(own, theirs) => {
                let columns = match_names(own, theirs)?;
                (0..count).map(|own| columns[self.place(own)]).collect()
            }
            _ if data.columns() == count => self.places.clone(),
            _ => {
                return Err(Error::new(
                    ErrorKind::Shape,
                    format!("the data has {} columns and the layer has {count}", data.columns()),
                    "choose the model's columns when reading the data, or size the model from `data.columns()`",
                ));
            }
        };
        let mut translations = Vec::new();
        for (own, takes) in takes.enumerate() {
            let column = columns.get(own).copied().unwrap_or(own);
            if let Some(translation) = Translation::new(data, column, takes, self.labels(own)) {
                if new_labels == NewLabels::Refuse {
                    translation.expect_known(data, column, takes, self.labels(own))?;
                }
                translations.resize(count, None);
                translations[own] = Some(translation);
            }
        }
        Ok(Binding::new(&columns, data.columns(), translations).with_bins(&self.bins))
    }
}

fn binned_units(layout: &Layout) -> impl Iterator<Item = &Unit> {
    layout.units.iter().filter(|unit| unit.family.order == Order::Bins)
}

fn takes(layout: &Layout) -> impl Iterator<Item = Takes> {
    let units = layout.units.iter();
    units.flat_map(|unit| std::iter::repeat_n(Takes::of(unit), unit.columns.len()))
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

/// Whether the names are only those that a table without any was written with.
fn is_numbered(names: &[String]) -> bool {
    names
        .iter()
        .enumerate()
        .all(|(column, name)| name.starts_with("column_") && *name == numbered_name(column))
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

/// The names that a written file gives to nameless columns stand for their places, unless the model has them too.
fn go_by_name(own: &[String], theirs: &[String]) -> bool {
    !is_numbered(theirs) || match_names(own, theirs).is_ok()
}
