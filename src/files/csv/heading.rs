//! What stands above a table's rows: a title, a header, or nothing.

use std::collections::HashSet;

use efh_engine::internals::folded;
use efh_runtime::Result;

use super::Csv;
use super::cell::Content;
use super::delimiter::Sample;
use super::records::{Dialect, Record};
use crate::files::lines::quoted;
use crate::files::rows::no_rows;

const CHOOSE: &str =
    "choose with `Csv::new().header(true)` or `.header(false)`; `.skip_lines(n)` skips a title";

pub(super) struct Heading {
    pub dialect: Dialect,
    /// The number of records above the table.
    pub titles: usize,
    /// The table's first record, which sets its width.
    pub first: Record,
    pub is_header: bool,
}

impl Heading {
    pub(super) fn find(sample: Sample, options: &Csv) -> Result<Self> {
        // With its rows cut short, a table could be taken for its title.
        sample.fault.clone()?;
        let titles = if options.header == Some(false) { 0 } else { count_titles(&sample) };
        let (first, below) = sample.records[titles..].split_first().ok_or_else(no_rows)?;
        let below = below.get(options.skip_rows..).unwrap_or_default();
        let mut this =
            Self { dialect: sample.dialect.clone(), titles, first: first.clone(), is_header: true };
        if options.header == Some(false) {
            this.is_header = false;
        } else if has_row_names(first, below, (sample.dialect.delimiter, options))? {
            this.first = first.indented();
        } else if let Some((dialect, comment)) = commented_header(&sample)?
            .filter(|_| first.has_number() || options.header.is_none() && !names_numbers(first, below))
        {
            if !first.has_number() {
                let remedy = "take the line below with `Csv::new().header(true)`, or delete the `#`";
                return Err(comment.error("the header may be this comment, or the line below it", remedy));
            }
            this = Self { dialect, titles: 0, first: comment, is_header: true };
        } else if options.header.is_none() {
            this.is_header = is_header(first, below, (sample.dialect.delimiter, options))?;
        }
        Ok(this)
    }
}

/// Lines of another width are a title only if none of them could be the header or a row.
fn count_titles(sample: &Sample) -> usize {
    let (records, width) = (&sample.records, sample.width());
    let full = records.iter().filter(|record| record.width() == width).map(Record::extent).max().unwrap_or(0);
    let (titles, table) =
        records.split_at(records.iter().take_while(|record| record.extent() != full).count());
    let [header, rows @ ..] = table else { return 0 };
    // Above words alone, `genres` may name one column of lists such as `Action|Comedy`.
    let is_apart = |title: &Record| {
        let is_phrase = title.cell(0).contains([' ', '=']) && b",\t".contains(&sample.dialect.delimiter);
        title.extent() == 1
            && (header.follows_blank_line
                || title.width() == width && width > 2
                || is_phrase
                || title.cell(0).starts_with("sep="))
    };
    let is_above_words =
        header.has_text() && !header.has_number() && !rows.is_empty() && titles.iter().all(is_apart);
    if names_numbers(header, rows) || is_above_words { titles.len() } else { 0 }
}

/// Whether a line without numbers has a word above one, as no row of data does.
fn names_numbers(line: &Record, below: &[Record]) -> bool {
    let has_numbers = |column| below.iter().any(|row| Content::of(row.cell(column)).is_numeric());
    !line.has_number()
        && line
            .contents()
            .enumerate()
            .any(|(column, content)| content == Content::Text && has_numbers(column))
}

/// The last of the comments at the top, if it has a word for each column.
fn commented_header(sample: &Sample) -> Result<Option<(Dialect, Record)>> {
    if sample.dialect.last_comment.is_none() {
        return Ok(None);
    }
    let is_aligned = sample.dialect.delimiter == b' ';
    let with = Sample::of(Dialect { has_commented_header: true, is_aligned, ..sample.dialect.clone() })?;
    Ok(match &with.records[..] {
        [comment, row, ..]
            if Some(comment.line) == with.dialect.last_comment
                && comment.extent() == row.width()
                && !comment.cells().any(|cell| cell.starts_with(char::is_numeric)) =>
        {
            Some((with.dialect, comment.clone()))
        }
        _ => None,
    })
}

/// Whether each row starts with its name, for which the header has no cell, as R's `write.table` writes them.
fn has_row_names(header: &Record, rows: &[Record], (delimiter, options): (u8, &Csv)) -> Result<bool> {
    if let Some(choice) = options.row_names {
        return Ok(choice);
    }
    let names = || rows.iter().map(|row| row.cell(0));
    let are_wider = rows.first().is_some_and(|row| !row.follows_blank_line)
        && rows.iter().all(|row| row.width() == header.width() + 1);
    if !are_wider || header.has_number() || HashSet::<_>::from_iter(names()).len() < rows.len() {
        return Ok(false);
    }
    let (are_quoted, count) =
        (rows.iter().all(|row| row.starts_quoted), counts_from(0, names()) || counts_from(1, names()));
    let are_words = names().all(|name| name.starts_with(char::is_alphabetic));
    let doubt = |other: &str| {
        let cause = format!(
            "each row has one cell more than the header: a name such as {}, or else {other}",
            quoted(rows[0].cell(0))
        );
        Err(rows[0].error(cause, "choose with `Csv::new().row_names(true)` or `.row_names(false)`"))
    };
    if rows.iter().any(|row| row.extent() == row.width()) {
        let has_stray_comma = |row: &Record| {
            let last = row.cell(header.width());
            row.has_space_before(1) && !row.has_space_before(header.width())
                || last.len() == 3 && last.parse::<u16>().is_ok()
        };
        // As in `Smith, John` or `1,500`.
        if delimiter == b',' && !are_quoted && header.width() > 1 && rows.iter().all(has_stray_comma) {
            return doubt("a comma inside a cell");
        }
        // Under one name, the cells may as well be a list or a number with a decimal comma.
        return Ok(are_quoted || (count && delimiter != b',') || header.width() > 1 && (count || are_words));
    }
    if count != are_quoted || are_words { doubt("an empty last one") } else { Ok(count) }
}

fn is_header(first: &Record, below: &[Record], (delimiter, options): (u8, &Csv)) -> Result<bool> {
    let doubt = |sign: &str| Err(first.error(format!("{sign}, so the line may be a header or data"), CHOOSE));
    // pandas writes `,0,1,2` above a table without names.
    if first.cell(0).is_empty()
        && first.width() > 1
        && counts_from(0, first.cells().skip(1))
        && (first.width() > 3 || below.len() > 1 && counts_from(0, below.iter().map(|row| row.cell(0))))
    {
        return Ok(true);
    }
    let named = HashSet::<_>::from_iter(options.names().map(folded));
    if !named.is_empty() && first.cells().any(|cell| named.contains(&folded(cell))) {
        return Ok(true);
    }
    let is_repeated = |&(column, name): &(usize, &str)| {
        !name.is_empty() && below.iter().any(|row| row.cell(column) == name)
    };
    let is_split_number = |row: &Record| {
        row.width() == 2
            && row.cell(1).starts_with("0")
            && row.cell(1).len() > 1
            && !row.cell(1).contains('.')
    };
    match (first.has_text(), first.has_number()) {
        (true, true) => doubt("it has both numbers and text"),
        (true, false) => {
            match first.cells().enumerate().find(is_repeated).filter(|_| !names_numbers(first, below)) {
                Some((_, name)) => doubt(&format!("{} also stands further down its column", quoted(name))),
                None => Ok(true),
            }
        }
        _ if counts_from(0, first.cells()) && (first.width() > 2 || have_points(below))
            || is_series(first) && below.first().is_some_and(|row| !is_series(row)) =>
        {
            doubt(&format!("its numbers from {} on are years or rise in equal steps", quoted(first.cell(0))))
        }
        _ => match below
            .iter()
            .chain([first])
            .find(|row| is_split_number(row))
            .filter(|_| delimiter == b',' && options.decimal_comma.is_none())
        {
            Some(row) => {
                let cause = format!(
                    "{} may be two numbers, or one with a decimal comma",
                    quoted(&format!("{},{}", row.cell(0), row.cell(1)))
                );
                Err(row
                    .error(cause, "choose with `Csv::new().decimal_comma(true)` or `.decimal_comma(false)`"))
            }
            None => Ok(false),
        },
    }
}

/// As pandas writes every float.
fn have_points(rows: &[Record]) -> bool {
    !rows.is_empty() && rows.iter().flat_map(Record::cells).all(|cell| cell.is_empty() || cell.contains('.'))
}

fn counts_from<'a>(start: usize, cells: impl Iterator<Item = &'a str>) -> bool {
    cells.zip(start..).all(|(cell, place)| cell.parse() == Ok(place))
}

/// Whether the cells are years, or three or more whole numbers that rise in equal steps, as names often are.
fn is_series(line: &Record) -> bool {
    let cells = line.cells().take(line.extent()).skip(usize::from(line.cell(0).is_empty()));
    let numbers: Vec<i64> =
        cells.map(|cell| cell.parse::<i32>().ok().map(i64::from)).collect::<Option<_>>().unwrap_or_default();
    let is_even = numbers.len() > 2
        && numbers.windows(3).all(|run| run[0] < run[1] && run[1] - run[0] == run[2] - run[1]);
    is_even || !numbers.is_empty() && numbers.iter().all(|year| (1800..=2100).contains(year))
}
