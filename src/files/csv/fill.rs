//! Copies a file with its gaps filled in, and every other cell as it was written.

use std::collections::HashMap;
use std::io::Write;

use csv::{QuoteStyle, WriterBuilder};
use efh_engine::Dataset;
use efh_engine::internals::folded;
use efh_runtime::{Error, ErrorKind, Result};

use super::cell::marked;
use super::columns::Columns;
use super::records::Records;
use super::write::{shortest, unwritten};
use crate::atomic::unwritable;
use crate::files::rows::Rows;

/// `data` is what the `columns` hold.
pub(super) fn write(columns: &Columns, [data, filled]: [&Dataset; 2], file: &mut dyn Write) -> Result<()> {
    let names =
        |data: &Dataset| data.names().map(|names| Vec::from_iter(names.iter().map(|name| folded(name))));
    if (filled.rows(), filled.columns(), names(filled)) != (data.rows(), data.columns(), names(data)) {
        return Err(Error::new(
            ErrorKind::Shape,
            "the filled table has other rows or columns than the file",
            "change only its missing cells",
        ));
    }
    let spellings = Vec::from_iter(columns.places.iter().map(|&place| spellings(columns, place)));
    let dialect = &columns.table.dialect;
    let mut writer = WriterBuilder::new()
        .delimiter(if dialect.is_aligned { b',' } else { dialect.delimiter })
        .quote_style(if dialect.quotes == Some(false) { QuoteStyle::Never } else { QuoteStyle::Necessary })
        .flexible(true)
        .from_writer(file);
    let (mut records, mut pass, mut row) = (Records::new(dialect)?, columns.start()?, 0);
    let mut has_row = columns.advance(&mut pass)?;
    while records.advance()? {
        let mut cells = Vec::from_iter(records.current.as_written().map(str::to_owned));
        if has_row && pass.row().line == records.current.line {
            for (column, &place) in
                columns.places.iter().enumerate().filter(|own| data.is_missing(row, own.0))
            {
                cells[place] = match (filled.label(row, column), filled.get(row, column)) {
                    (Some(label), _) => {
                        spellings[column].get(label).map_or_else(|| marked(label), |&own| own.into())
                    }
                    (_, Some(number)) if columns.decimal_mark == Some(',') => {
                        shortest(number, &mut String::new()).replace('.', ",")
                    }
                    (_, Some(number)) => shortest(number, &mut String::new()).into(),
                    (None, None) => continue,
                };
            }
            (has_row, row) = (columns.advance(&mut pass)?, row + 1);
        }
        writer.write_record(&cells).map_err(unwritten)?;
    }
    writer.flush().map_err(unwritable)
}

/// How the file writes each label of a column.
fn spellings(columns: &Columns, place: usize) -> HashMap<&str, &str> {
    let Some(text) = &columns.texts[place] else { return HashMap::new() };
    let mut cells =
        Vec::from_iter(text.codes.iter().map(|(cell, &code)| (text.spellings[code].as_str(), &**cell)));
    // The last one counts.
    cells.sort_by_key(|&(label, cell)| (label == cell, cell));
    cells.into_iter().collect()
}
