//! Finds the table in a file: its header, its rows and the places of the chosen columns.

use std::cell::LazyCell;

use efh_engine::internals::{folded, without_underscore};
use efh_runtime::{Error, ErrorKind, Result};

use super::cell::{Content, unmarked};
use super::records::{Record, Records};
use super::source::{Source, usual_width};
use super::{Choice, Csv};
use crate::files::bytes::Input;
use crate::files::lines::quoted;

const NAMES_SHOWN: usize = 100;

pub(super) struct Table {
    source: Source,
    /// The number of records above the table.
    titles: usize,
    /// The number of rows to leave out at its top.
    skipped: usize,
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
    is_below_first: bool,
}

impl Pass {
    pub(super) fn row(&self) -> &Record {
        &self.records.current
    }
}

impl Table {
    pub(super) fn find(input: &Input, options: &Csv) -> Result<Self> {
        let source = Source::new(input, options)?;
        let (sample, fault) = source.sample()?;
        // With its rows cut short, a table could be taken for its title.
        fault?;
        let titles = if options.header == Some(false) { 0 } else { count_titles(&sample) };
        let Some(first) = sample.get(titles).cloned() else {
            return Err(no_rows());
        };
        let refuses_blank_lines = first.width() == 1 && !options.drop_incomplete_rows;
        let mut table = Self {
            source,
            titles,
            skipped: options.skip_rows,
            extent: first.extent(),
            first,
            has_header: false,
            refuses_blank_lines,
        };
        table.has_header = match options.header {
            Some(header) => header,
            None => table
                .infer_header(sample[titles + 1..].get(options.skip_rows..).unwrap_or_default(), options)?,
        };
        Ok(table)
    }

    fn infer_header(&self, below: &[Record], options: &Csv) -> Result<bool> {
        let first = &self.first;
        // pandas writes `,0,1,2` above a table without names.
        let is_index = first.cell(0).is_empty() && first.width() > 1 && counts_up(first.cells().skip(1));
        if is_index
            && (first.width() > 3 || (below.len() > 1 && counts_up(below.iter().map(|row| row.cell(0)))))
        {
            return Ok(true);
        }
        if first.width() > 2 && counts_up(first.cells()) {
            let cause =
                "the line counts up from 0, so it may be the header that pandas gives a table without names";
            let remedy = "choose with `Csv::new().header(true)` or `.header(false)`";
            return Err(self.error(first, ErrorKind::Format, cause, remedy));
        }
        if !first.has_text() {
            return Ok(false);
        }
        let by_name = matches!(options.choice, Choice::Named(_) | Choice::Fields(_))
            || !options.without.is_empty()
            || !options.labels.is_empty();
        if first.has_number() && !by_name {
            let cause = "the line has both numbers and text, so it may be a header or data";
            let remedy =
                "choose with `Csv::new().header(true)` or `.header(false)`; `.skip_lines(n)` skips a title";
            return Err(self.error(first, ErrorKind::Format, cause, remedy));
        }
        let (wordy, rest) = below.split_at(below.iter().take_while(|record| !record.has_number()).count());
        // A row whose numbers are all missing has text only where other rows do.
        let has_numbers = |column| rest.iter().any(|record| Content::of(record.cell(column)).is_numeric());
        let is_misplaced = |(column, cell)| Content::of(cell) == Content::Text && has_numbers(column);
        if let Some(second) = wordy.iter().find(|record| record.cells().enumerate().any(is_misplaced))
            && rest.len() > wordy.len()
            && rest.iter().all(Record::has_number)
        {
            let cause =
                "unlike the rows of data the line has no number, so it may be a second header or units";
            let remedy = "skip it with `Csv::new().skip_rows(1)`, or the lines above with `.skip_lines(n)`, or call \
                          it data with `.header(true)`";
            return Err(self.error(second, ErrorKind::Format, cause, remedy));
        }
        Ok(true)
    }

    pub(super) fn input(&self) -> &Input {
        &self.source.input
    }

    pub(super) fn start(&self) -> Result<Pass> {
        let mut records = self.source.records()?;
        for _ in 0..self.skipped.saturating_add(self.titles + usize::from(self.has_header)) {
            if !records.advance()? {
                break;
            }
        }
        Ok(Pass { records, is_below_first: self.has_header })
    }

    /// Moves to the next row of data, if there is one. It is of the table's width, and has at least `least` cells.
    pub(super) fn advance(&self, pass: &mut Pass, least: usize) -> Result<bool> {
        let (least, most) = (least.max(self.extent), self.first.width());
        while pass.records.advance()? {
            let row = &pass.records.current;
            if row.extent() == 0 && most > 1 {
                continue;
            }
            if row.width() < least || row.extent() > most {
                let cause =
                    format!("the number of cells is {}, but {most} on line {}", row.width(), self.first.line);
                let remedy = "mend or delete the line, or set `Csv::new().skip_lines(n)` for a title, `.delimiter(b';')` or \
                              `.decimal_comma(true)`";
                return Err(self.error(row, ErrorKind::Format, cause, remedy));
            }
            if std::mem::replace(&mut pass.is_below_first, true)
                && self.refuses_blank_lines
                && row.follows_blank_line
            {
                let cause = "the blank line above may be spacing or, in a file of one column, a missing cell";
                let remedy = "write NA on it, or skip such lines with `Csv::new().drop_incomplete_rows()`";
                return Err(self.error(row, ErrorKind::Format, cause, remedy));
            }
            return Ok(true);
        }
        Ok(false)
    }

    pub(super) fn name(&self, column: usize) -> Option<&str> {
        self.has_header.then(|| unmarked(self.first.cell(column)))
    }

    fn folded_names(&self) -> Vec<String> {
        (0..self.first.width()).filter_map(|column| self.name(column)).map(folded).collect()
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
            return Err(self.error(&self.first, ErrorKind::Format, cause, remedy).at_column(column, None));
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
                "choose with `.column_range(…)`, or set `.header(true)`".into(),
            ),
        };
        Err(self.error(&self.first, ErrorKind::Shape, cause, remedy))
    }

    pub(super) fn error(
        &self,
        record: &Record,
        kind: ErrorKind,
        cause: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Error {
        Error::new(kind, cause, remedy).at_line(record.line)
    }
}

fn counts_up<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    cells.enumerate().all(|(place, cell)| cell.parse() == Ok(place))
}

/// Lines narrower than the table are a title, provided that an unmistakable header follows them.
fn count_titles(sample: &[Record]) -> usize {
    let width = usual_width(sample);
    let full = sample.iter().filter(|record| record.width() == width).map(Record::extent).max().unwrap_or(0);
    let (titles, table) = sample.split_at(sample.iter().take_while(|record| record.extent() < full).count());
    let [header, row, ..] = table else { return 0 };
    let unmistakable = header.has_text()
        && !header.has_number()
        && header.extent() == full
        && (row.has_number() || titles.iter().all(|title| title.extent() == 1));
    if unmistakable { titles.len() } else { 0 }
}

pub(super) fn no_rows() -> Error {
    Error::new(
        ErrorKind::Shape,
        "the file has no rows of data",
        "check the file, `.skip_lines(n)` and `.header(…)`",
    )
}
