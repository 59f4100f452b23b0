//! The table in a file: its rows, its names and the places of the chosen columns.

use std::cell::LazyCell;
use std::ops::Range;

use efh_engine::internals::{folded, numbered_name, without_underscore};
use efh_runtime::{Error, ErrorKind, Result};

use super::cell::unmarked;
use super::delimiter::Sample;
use super::heading::Heading;
use super::records::{Dialect, Record, Records};

use super::{Choice, Csv};
use crate::files::bytes::Input;
use crate::files::lines::quoted;

const NAMES_SHOWN: usize = 100;

pub(super) struct Table {
    pub dialect: Dialect,
    /// The records that are its rows, counted from the file's first.
    rows: Range<usize>,
    /// The table's first record, which sets its width.
    first: Record,
    /// Its cells, less the empty ones at the end.
    extent: usize,
    has_header: bool,
    /// In a table of one column a blank line may be a missing cell, which matters unless those are dropped.
    refuses_blank_lines: bool,
}

/// One pass over a table's rows.
pub(super) struct Pass {
    records: Records,
    /// The records so far.
    read: usize,
}

impl Pass {
    pub(super) fn row(&self) -> &Record {
        &self.records.current
    }
}

impl Table {
    pub(super) fn find(input: &Input, options: &Csv) -> Result<Self> {
        let Heading { dialect, titles, first, is_header } =
            Heading::find(Sample::find(input, options)?, options)?;
        let mut rows = options.skip_rows.saturating_add(titles + usize::from(is_header))..usize::MAX;
        if let Some(footer @ 1..) = options.footer {
            let (mut records, mut count) = (Records::new(&dialect)?, 0_usize);
            while records.advance()? {
                count += 1;
            }
            rows.end = count.saturating_sub(footer);
        }
        let refuses_blank_lines = first.width() == 1 && !options.drop_incomplete_rows;
        Ok(Self { dialect, rows, extent: first.extent(), first, has_header: is_header, refuses_blank_lines })
    }

    pub(super) fn width(&self) -> usize {
        self.first.width()
    }

    pub(super) fn start(&self) -> Result<Pass> {
        Ok(Pass { records: Records::new(&self.dialect)?, read: 0 })
    }

    /// Moves to the next row of data, if there is one. It is of the table's width, and has at least `least` cells.
    pub(super) fn advance(&self, pass: &mut Pass, least: usize) -> Result<bool> {
        let (least, most) = (least.max(self.extent), self.first.width());
        while pass.read < self.rows.end && pass.records.advance()? {
            pass.read += 1;
            let row = &pass.records.current;
            if pass.read <= self.rows.start
                || row.extent() == 0 && most > 1
                || row.may_be_comment && row.width() != most
            {
                continue;
            }
            if row.may_be_comment {
                let remedy = "put its first cell in quotes if it is a row, or start the file with a line of `#` to make such lines comments";
                return Err(row.error("the line may be a comment or a row", remedy));
            }
            if row.width() < least || row.extent() > most {
                let cause =
                    format!("the number of cells is {}, but {most} on line {}", row.width(), self.first.line);
                let remedy = "mend the line, or set `Csv::new().skip_lines(n)` for a title, `.footer(n)` for notes below, \
                              `.row_names(true)`, `.decimal_comma(true)`, or `.delimiter(b',')` for one column of lists";
                return Err(row.error(cause, remedy));
            }
            if self.refuses_blank_lines && row.follows_blank_line && row.line > self.first.line {
                let cause = "the blank line above may be spacing or, in a file of one column, a missing cell";
                let remedy = "write NA on it, or skip such lines with `Csv::new().drop_incomplete_rows()`";
                return Err(row.error(cause, remedy));
            }
            return Ok(true);
        }
        Ok(false)
    }

    pub(super) fn name(&self, column: usize) -> Option<&str> {
        self.has_header.then(|| unmarked(self.first.cell(column)))
    }

    /// Options know the columns of a file without a header as `column_0`, `column_1` and so on.
    fn folded_names(&self) -> Vec<String> {
        (0..self.width())
            .map(|column| self.name(column).map_or_else(|| numbered_name(column), folded))
            .collect()
    }

    pub(super) fn place_of(&self, name: &str) -> Result<usize> {
        self.place(name, &self.folded_names())
    }

    /// The places of the columns to read.
    pub(super) fn choose(&self, options: &Csv) -> Result<Vec<usize>> {
        let width = self.first.width();
        let names = LazyCell::new(|| self.folded_names());
        let places = |wanted: &[String]| -> Result<Vec<_>> {
            wanted.iter().map(|name| self.place(name, &names)).collect()
        };
        let mut chosen: Vec<_> = match &options.choice {
            Choice::All => self.data_columns()?,
            Choice::Named(wanted) => places(wanted)?,
            Choice::Fields(fields) => {
                let place = |name: &str| {
                    let other = || without_underscore(name).filter(|other| names.contains(&folded(other)));
                    let other = if names.contains(&folded(name)) { None } else { other() };
                    self.place(other.as_deref().unwrap_or(name), &names)
                };
                return fields.iter().map(|(name, _)| place(name)).collect();
            }
            Choice::Range(range) if range.end <= width => range.clone().collect(),
            Choice::Range(range) => {
                let cause = format!("columns {range:?} were chosen, but the file has {width}");
                return Err(Error::new(ErrorKind::Shape, cause, format!("choose a range within 0..{width}")));
            }
        };
        let left_out = places(&options.without)?;
        chosen.retain(|column| !left_out.contains(column));
        Ok(chosen)
    }

    /// All but the empty columns, and the nameless first one in which pandas and R number the rows.
    fn data_columns(&self) -> Result<Vec<usize>> {
        let mut used: Vec<_> = self.first.cells().map(|cell| !cell.is_empty()).collect();
        if used.contains(&false) {
            let mut pass = self.start()?;
            while self.advance(&mut pass, 0)? {
                used.iter_mut().zip(pass.row().cells()).for_each(|(used, cell)| *used |= !cell.is_empty());
            }
        }
        used[0] &= self.name(0) != Some("");
        // Without a header to say otherwise, an empty column between others is one of missing values.
        let end = used.iter().rposition(|&used| used).map_or(0, |last| last + 1);
        let columns: Vec<_> = (0..end).filter(|&column| used[column] || !self.has_header).collect();
        if let Some(&column) = columns.iter().find(|&&column| self.name(column) == Some("")) {
            let cause = "the header gives this column no name";
            let remedy =
                "name it, skip a title with `Csv::new().skip_lines(n)`, or choose with `.column_range(…)`";
            return Err(self.first.error(cause, remedy).at_column(column, None));
        }
        Ok(columns)
    }

    fn place(&self, name: &str, folded_names: &[String]) -> Result<usize> {
        let wanted = folded(name);
        let mut places = (0..folded_names.len()).filter(|&column| folded_names[column] == wanted);
        let (cause, remedy) = match (places.next(), places.next()) {
            (Some(column), None) => return Ok(column),
            (Some(one), Some(other)) => (
                format!("columns {one} and {other} are both named {name:?}"),
                "rename one, or choose with `.column_range(…)`".into(),
            ),
            (None, _) if self.has_header => {
                let mut known: Vec<_> = self.first.cells().take(NAMES_SHOWN).map(quoted).collect();
                known.extend((self.first.width() > NAMES_SHOWN).then(|| "…".into()));
                (format!("no column is named {name:?}"), format!("choose from {}", known.join(", ")))
            }
            (None, _) => (
                format!("no column is named {name:?}, as the file has no header"),
                "call the first \"column_0\", choose with `.column_range(…)`, or set `.header(true)`".into(),
            ),
        };
        Err(Error::new(ErrorKind::Shape, cause, remedy).at_line(self.first.line))
    }
}
