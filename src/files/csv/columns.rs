//! Turns the chosen columns into numbers: a survey of what each holds, then the conversion.

use std::collections::HashSet;

use efh_engine::Dataset;
use efh_engine::internals::{DatasetBuilder, Labels, numbered_name};
use efh_runtime::{Error, ErrorKind, Result};

use super::cell::Content;
use super::column::{Evidence, Text};
use super::footer::Footer;
use super::records::Record;
use super::table::{Pass, Table};
use super::{Choice, Csv, plain};
use crate::files::bytes::{Input, changed};
use crate::files::lines::quoted;
use crate::files::rows::{Rows, check_chunk, no_rows};

/// Every chunk carries all the labels, so a column of identifiers would make memory grow with the file.
const MAX_CHUNK_LABELS: usize = 100_000;
const MAX_CHUNK_LABEL_BYTES: usize = 16 << 20;

/// The chosen columns of a table.
pub(super) struct Columns {
    pub table: Table,
    options: Csv,
    pub places: Vec<usize>,
    /// The cells that a row needs. Short rows are not padded, so a table never has more cells than its file.
    width: usize,
    /// By place, for the columns that have labels.
    pub texts: Vec<Option<Box<Text>>>,
    /// The spellings of a missing cell that the options add.
    missing: Labels,
    /// Unless the file leaves it open.
    pub decimal_mark: Option<char>,
    /// The whole table, if it is [plain] and so needs no second pass.
    numbers: Option<Dataset>,
}

impl Columns {
    /// `chunk` is the number of rows that will be read at a time, unless it is all of them.
    pub(super) fn survey(input: &Input, options: &Csv, chunk: Option<usize>) -> Result<Self> {
        let table = Table::find(input, options)?;
        let places = table.choose(options)?;
        DatasetBuilder::new(places.len())?;
        chunk.map_or(Ok(()), |rows| check_chunk(rows, places.len()))?;
        let mut texts: Vec<Option<Box<Text>>> = (0..table.width()).map(|_| None).collect();
        if let Choice::Fields(fields) = &options.choice {
            for (&place, (_, labels)) in places.iter().zip(fields).filter(|(_, field)| !field.1.is_empty()) {
                texts[place].get_or_insert_default().declare(labels);
            }
        }
        for (name, labels) in &options.labels {
            let text = texts[table.place_of(name)?].get_or_insert_default();
            text.declare(labels);
            text.takes_numbers = true;
        }
        let (width, missing) =
            (places.iter().max().map_or(0, |last| last + 1), Labels::declared(&options.missing));
        let mut this = Self {
            table,
            options: options.clone(),
            places,
            width,
            texts,
            missing,
            decimal_mark: None,
            numbers: None,
        };
        let is_plain = chunk.is_none()
            && this.texts.iter().all(Option::is_none)
            && options.missing.is_empty()
            && options.footer.is_none()
            && !(options.drop_incomplete_rows || this.table.dialect.is_aligned);
        let evidence = match is_plain.then(|| plain::read(&this.table, &this.places)).flatten() {
            Some((numbers, evidence, footer)) => {
                this.numbers = Some(numbers);
                footer.check().map(|()| evidence)?
            }
            None => this.observe(chunk.is_some())?,
        };
        this.decimal_mark = this.find_decimal_mark(&evidence);
        let is_open = |&place: &usize| {
            evidence[place].numbers > 0 && this.texts[place].as_ref().is_some_and(|text| !text.takes_numbers)
        };
        let long =
            Vec::from_iter(this.places.iter().filter(|&&place| evidence[place].has_long_identifiers()));
        if this.places.iter().any(is_open) || !long.is_empty() {
            long.into_iter()
                .for_each(|&place| this.texts[place].get_or_insert_default().takes_numbers = true);
            this.numbers = None;
            this.each_text(|text, place, name| text.settle_mixture(&evidence[place], name))?;
            this.observe(chunk.is_some())?;
        }
        // A record's enum may be written as its codes.
        for (text, evidence) in this.texts.iter_mut().zip(&evidence) {
            text.take_if(|text| evidence.words == 0 && !text.takes_numbers);
        }
        let among_numbers = evidence.iter().filter(|column| column.numbers > 0 && column.words == 0);
        let mut known =
            HashSet::<&str>::from_iter(among_numbers.flat_map(|column| &column.gaps).map(|gap| &*gap.0));
        known.extend(options.missing.iter().map(String::as_str));
        this.each_text(|text, place, name| text.check(&evidence[place], &|gap| known.contains(gap), name))?;
        this.texts.iter_mut().flatten().for_each(|text| text.sort());
        Ok(this)
    }

    /// Notes what every column holds, and the labels of the chosen ones.
    fn observe(&mut self, limits_labels: bool) -> Result<Vec<Evidence>> {
        let mut evidence: Vec<_> = self.texts.iter().map(|_| Evidence::default()).collect();
        let (mut pass, mut footer, mut contents) = (self.table.start()?, Footer::default(), Vec::new());
        let (mut rows, mut kept, mut labels, mut label_bytes) = (0, 0, 0, 0);

        while self.table.advance(&mut pass, self.width)? {
            let row = pass.row();
            contents.clear();
            for (place, (cell, evidence)) in row.cells().zip(&mut evidence).enumerate() {
                contents.push(self.content(cell, place));
                evidence.note(cell, contents[place], row.line, self.table.dialect.delimiter);
            }
            footer.note(row, &contents);
            rows += 1;
            if self.is_dropped(row) {
                continue;
            }
            kept += 1;

            for &place in self.places.iter().filter(|&&place| contents[place] != Content::Missing) {
                let is_label = contents[place] == Content::Text
                    || self.texts[place].as_ref().is_some_and(|text| text.takes_numbers);
                if is_label && self.texts[place].get_or_insert_default().admit(row.cell(place), row.line) {
                    (labels, label_bytes) = (labels + 1, label_bytes + row.cell(place).len());
                    if limits_labels && (labels > MAX_CHUNK_LABELS || label_bytes > MAX_CHUNK_LABEL_BYTES) {
                        return Err(self.too_many_labels().at_line(row.line));
                    }
                }
            }
        }

        match (rows, kept) {
            (0, _) => Err(no_rows()),
            (_, 0) => {
                let cause = "every row has a missing value in a chosen column";
                Err(Error::new(ErrorKind::Shape, cause, "leave out the columns with the most gaps"))
            }
            _ if self.options.footer.is_none() => footer.check().map(|()| evidence),
            _ => Ok(evidence),
        }
    }

    fn find_decimal_mark(&self, evidence: &[Evidence]) -> Option<char> {
        let is_declared = |place: usize| self.texts[place].as_ref().is_some_and(|text| text.takes_numbers);
        let any = |sign: fn(&Evidence) -> bool| {
            evidence
                .iter()
                .enumerate()
                .any(|(place, column)| column.numbers > column.words && !is_declared(place) && sign(column))
        };
        // Files with semicolons come from places where a point separates thousands.
        let points_are_doubtful = self.table.dialect.delimiter == b';' || any(Evidence::has_thousands_points);
        match self.options.decimal_comma {
            Some(true) => Some(','),
            None if any(|column| column.has_decimal_comma) => Some(','),
            None if points_are_doubtful && !any(|column| column.has_decimal_point) => None,
            _ => Some('.'),
        }
    }

    fn each_text(&mut self, mut visit: impl FnMut(&mut Text, usize, &str) -> Result<()>) -> Result<()> {
        self.places.iter().try_for_each(|&place| {
            let (name, Some(text)) = (self.table.name(place), &mut self.texts[place]) else { return Ok(()) };
            visit(text, place, &name.map_or_else(|| numbered_name(place), str::to_owned))
                .map_err(|error| error.at_column(place, name))
        })
    }

    fn too_many_labels(&self) -> Error {
        let count = |&place: &usize| self.texts[place].as_ref().map_or(0, |text| text.codes.len());
        let most = (0..self.texts.len()).max_by_key(count).unwrap_or(0);
        let cause = format!(
            "the labels are past the limit for chunks of {MAX_CHUNK_LABELS}, or {} MiB",
            MAX_CHUNK_LABEL_BYTES >> 20
        );
        let remedy = "leave out identifiers and free text with `Csv::new().without([…])`";
        Error::new(ErrorKind::Limit, cause, remedy).at_column(most, self.table.name(most))
    }

    /// Moves an error from a cell of the data set to the line and column that it was read from.
    pub(super) fn place_in_file(&self, error: Error) -> Error {
        let (Some(wanted), Some(column), Ok(mut pass)) = (error.row(), error.column(), self.table.start())
        else {
            return error;
        };
        if !(0..=wanted).all(|_| self.advance(&mut pass) == Ok(true)) {
            return error;
        }
        let moved = Error::new(error.kind(), error.cause(), error.remedy()).at_line(pass.row().line);
        moved.at_column(self.places[column], self.table.name(self.places[column]))
    }

    fn named(&self, data: Dataset) -> Result<Dataset> {
        let names = self.places.iter().map(|&place| self.table.name(place)).collect::<Option<Vec<_>>>();
        names.into_iter().try_fold(data, Dataset::with_names)
    }

    fn is_dropped(&self, row: &Record) -> bool {
        self.options.drop_incomplete_rows
            && self.places.iter().any(|&place| self.content(row.cell(place), place) == Content::Missing)
    }

    /// Moves to the next row that is not dropped.
    pub(super) fn advance(&self, pass: &mut Pass) -> Result<bool> {
        while self.table.advance(pass, self.width)? {
            if !self.is_dropped(pass.row()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn content(&self, cell: &str, place: usize) -> Content {
        let lists = |labels: &Labels| !labels.spellings().is_empty() && !labels.twins(cell).is_empty();
        let declared = self.texts[place].as_ref().map(|text| &text.declared);
        match Content::of(cell) {
            // With sodium's `Na` declared, `NA` is still a gap.
            Content::Missing if declared.is_some_and(|labels| labels.find_exactly(cell).is_some()) => {
                Content::Text
            }
            Content::Missing => Content::Missing,
            _ if declared.is_some_and(lists) => Content::Text,
            _ if lists(&self.missing) => Content::Missing,
            Content::CommaNumber(_) | Content::Separated
                if self.options.decimal_comma == Some(false) && cell.contains(',') =>
            {
                Content::Text
            }
            content => content,
        }
    }

    fn convert(&self, row: &Record, place: usize) -> Result<f64> {
        let cell = row.cell(place);
        let (kind, cause, remedy) = match (self.content(cell, place), &self.texts[place]) {
            (Content::Missing, _) => return Ok(f64::NAN),
            (_, Some(text)) => return text.codes.get(cell).map(|&code| code as f64).ok_or_else(changed),
            (Content::Text, None) => return Err(changed()),
            (Content::Number(value) | Content::CommaNumber(value), _) if value.is_infinite() => (
                ErrorKind::Value,
                "is not a finite number",
                "replace it, or make it a missing cell with `Csv::new().missing([…])`",
            ),
            (Content::Number(value), _) if self.decimal_mark == Some('.') || !cell.contains('.') => {
                return Ok(value);
            }
            (Content::CommaNumber(value), _) if self.decimal_mark == Some(',') => return Ok(value),
            (Content::Number(_), _) => (
                ErrorKind::Format,
                "has a point, which separates thousands if the decimal mark of this file is a comma",
                "save the file without thousands separators, or set `Csv::new().decimal_comma(false)`",
            ),
            (Content::CommaNumber(_), _) => (
                ErrorKind::Format,
                "may have a decimal comma or a thousands separator, or be a list",
                "set `Csv::new().decimal_comma(true)`, or `.decimal_comma(false)` for text, or save the file without thousands separators",
            ),
            (Content::Separated, _) => (
                ErrorKind::Format,
                "is several numbers, or one with thousands separators",
                "save the file without the separators, make the column text with `Csv::new().categories([…])`, or set `.delimiter(b' ')` if spaces part all its cells",
            ),
        };
        let error = Error::new(kind, format!("{} {cause}", quoted(cell)), remedy);
        Err(error.at_line(row.line).at_column(place, self.table.name(place)))
    }
}

impl Rows for Columns {
    type Pass = Pass;

    fn input(&self) -> &Input {
        &self.table.dialect.input
    }

    fn start(&self) -> Result<Pass> {
        self.table.start()
    }

    fn all(&self) -> Result<Dataset> {
        match self.numbers.clone().filter(|_| self.decimal_mark == Some('.')) {
            Some(numbers) => self.named(numbers),
            None => self.next(&mut self.start()?, usize::MAX)?.ok_or_else(no_rows),
        }
    }

    fn next(&self, pass: &mut Pass, rows: usize) -> Result<Option<Dataset>> {
        let mut builder = DatasetBuilder::new(self.places.len())?;
        let (mut values, mut read) = (vec![0.0; self.places.len()], 0);
        while read < rows && self.advance(pass)? {
            for (value, &place) in values.iter_mut().zip(&self.places) {
                *value = self.convert(pass.row(), place)?;
            }
            builder.push_with_gaps(&values)?;
            read += 1;
        }
        if read == 0 {
            return Ok(None);
        }
        for (index, text) in self
            .places
            .iter()
            .enumerate()
            .filter_map(|(index, &place)| Some((index, self.texts[place].as_ref()?)))
        {
            if !text.spellings.is_empty() {
                builder.set_labels(index, text.spellings.clone());
            }
        }
        self.named(builder.finish()?).map(Some)
    }
}
