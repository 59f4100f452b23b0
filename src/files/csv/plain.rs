//! A table whose lines are nothing but numbers and gaps, read in one pass that need not look for the cells' ends.

use efh_engine::Dataset;
use efh_engine::internals::DatasetBuilder;

use super::cell::Content;
use super::column::Evidence;
use super::footer::Footer;
use super::table::Table;
use crate::files::lines::{Lines, is_line_end};

/// The columns at `places`, what all have shown, and the signs of a footer. Any other file gives `None`, and no error.
pub(super) fn read(table: &Table, places: &[usize]) -> Option<(Dataset, Vec<Evidence>, Footer)> {
    let (mut pass, mut lines, delimiter) =
        (table.start().ok()?, Lines::new(&table.dialect.input).ok()?, table.dialect.delimiter);
    table
        .advance(&mut pass, 0)
        .ok()
        .filter(|&has_row| has_row && table.width() > 1 && b",;\t| ".contains(&delimiter))?;
    let (mut builder, mut footer) = (DatasetBuilder::new(places.len()).ok()?, Footer::default());
    let mut evidence = Vec::from_iter((0..table.width()).map(|_| Evidence::default()));
    let (mut values, mut chosen) = (vec![0.0; table.width()], vec![0.0; places.len()]);
    while lines.advance().ok()? {
        let (mut rest, line) = (lines.line(), lines.number());
        if line < pass.row().line || is_line_end(&rest[0]) {
            continue;
        }
        let mut end = delimiter;
        for (value, evidence) in values.iter_mut().zip(&mut evidence) {
            let number = leading_number(rest);
            let (cell, later) = rest.split_at(number.map_or(0, |(_, length)| length));
            *value = number.map_or(f64::NAN, |(number, _)| number);
            if number.is_some() && !evidence.has_decimal_point {
                evidence.note(str::from_utf8(cell).ok()?, Content::Number(*value), line, delimiter);
            } else {
                evidence.numbers += usize::from(number.is_some());
            }
            if end != delimiter || number.is_some() && !value.is_finite() {
                return None;
            }
            (end, rest) = later.split_first().map(|(end, rest)| (*end, rest))?;
        }
        if !is_line_end(&end) || values.iter().all(|value| value.is_nan()) {
            return None;
        }
        footer.note_numbers(line, values.iter().map(|&value| if value.is_nan() { 0.0 } else { value }));
        chosen.iter_mut().zip(places).for_each(|(own, &place)| *own = values[place]);
        builder.push_with_gaps(&chosen).ok()?;
    }
    Some((builder.finish().ok()?, evidence, footer))
}

/// The number that `text` starts with, and its length.
fn leading_number(text: &[u8]) -> Option<(f64, usize)> {
    // The parser would branch on the sign, which is as good as random.
    let signed = usize::from(text.first() == Some(&b'-'));
    let digits =
        text.get(signed..).filter(|digits| digits.first().is_some_and(|first| !b"+-".contains(first)))?;
    let (size, length) = fast_float2::parse_partial::<f64, _>(digits).ok()?;
    Some((f64::from_bits(size.to_bits() | (signed as u64) << 63), signed + length))
}
