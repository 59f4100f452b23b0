//! What the text of one cell means.

use crate::table::Amounts;

const MISSING: [&str; 13] =
    ["", "NA", "N/A", "N.A.", "#N/A", "<NA>", "NaN", "-NaN", "null", "\\N", "?", ".", "--"];
const SPREADSHEET_ERRORS: [&str; 6] = ["#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NULL!", "#NAME?"];

/// In front of a cell, it tells spreadsheets that the rest is text.
const MARK: char = '\'';
/// Enough of a cell's parts to tell that it is separated numbers.
const PARTS_JUDGED: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Missing,
    Number(f64),
    /// A number, if its comma is a decimal mark.
    CommaNumber(f64),
    /// Digits with separators among them, as in `1.234,5` or `1 2 3`: no number, yet hardly a label.
    Separated,
    Text,
}

impl Content {
    pub(super) fn of(cell: &str) -> Self {
        if let Some(value) = number(cell) {
            return Self::Number(value);
        }
        if unmarked(cell).len() < cell.len() {
            return Self::Text;
        }
        if MISSING.iter().chain(&SPREADSHEET_ERRORS).any(|spelling| spelling.eq_ignore_ascii_case(cell)) {
            return Self::Missing;
        }
        if let Some((whole, fraction)) = cell.split_once(',')
            && let Some(value) = number(&format!("{whole}.{fraction}"))
        {
            return Self::CommaNumber(value);
        }
        let is_separator = |c: char| c.is_whitespace() || ",;|'".contains(c);
        let numeric = |part: &str| part.is_empty() || number(&part.replace('.', "")).is_some();
        let separated = cell.contains(is_separator)
            && cell.contains(|c: char| c.is_ascii_digit())
            && cell.split(is_separator).take(PARTS_JUDGED).all(numeric);
        if separated { Self::Separated } else { Self::Text }
    }

    pub(super) fn is_numeric(self) -> bool {
        !matches!(self, Self::Missing | Self::Text)
    }
}

/// Whether a number's point or comma may separate thousands, as in `3.750`.
pub(super) fn may_be_thousands(number: &str) -> bool {
    number.trim_start_matches(['+', '-', '−']).split_once(['.', ',']).is_some_and(|(whole, fraction)| {
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && fraction.len() == 3
    })
}

/// Whether a number with a comma may be two choices from a short list, as in `1,2`.
pub(super) fn may_be_choices(number: &str) -> bool {
    let choice =
        |text: &str| text.parse::<u8>().ok().filter(|choice| !text.starts_with('0') && *choice <= 20);
    number.split_once(',').is_some_and(|(one, other)| choice(one).is_some() && choice(one) < choice(other))
}

/// Whether a spelling of a missing cell may be one more of a column's `labels`: sodium's `Na` always, `NA` among
/// codes of two capitals, and `--` among signs.
pub(super) fn may_be_label(gap: &str, labels: &[String]) -> bool {
    let shape = |word: &str| match word.as_bytes() {
        [b'A'..=b'Z', b'A'..=b'Z'] if word != "NO" => 1,
        [b'a'..=b'z', b'a'..=b'z'] if word != "no" => 2,
        _ if !word.contains(char::is_alphanumeric) => 3,
        _ => 0,
    };
    let alike = labels.iter().filter(|label| shape(label) == shape(gap)).count();
    ["Na", "Nan", "Null"].contains(&gap) || shape(gap) > 0 && 2 * alike > labels.len()
}

fn number(cell: &str) -> Option<f64> {
    // Typeset tables write a true minus sign.
    let typeset = || cell.contains('−').then(|| cell.replace('−', "-"))?.parse().ok();
    let value: f64 = cell.parse().ok().or_else(typeset)?;
    (!value.is_nan()).then_some(value)
}

/// Drops the spaces around a cell, and the quotes that a space before them hid from the parser.
pub(super) fn trimmed(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(cell, str::trim)
}

/// A name or label as it is written.
pub(super) fn marked(word: &str) -> String {
    if needs_mark(word) && !Amounts::is_inert(word) { format!("{MARK}{word}") } else { word.to_owned() }
}

/// A cell as a name or label. Only a mark that was needed is taken off, so `'90s` keeps its apostrophe.
pub(super) fn unmarked(cell: &str) -> &str {
    cell.strip_prefix(MARK).filter(|word| needs_mark(word)).unwrap_or(cell)
}

/// Whether a spreadsheet would run the word, or the reader would take it for something else.
fn needs_mark(word: &str) -> bool {
    let bare = word.trim_start_matches(MARK);
    // `'5'` is a number in single quotes, rather than a marked `5'`.
    let is_no_text = || !bare.is_empty() && !bare.ends_with(MARK) && Content::of(bare) != Content::Text;
    bare.starts_with(|first: char| first.is_whitespace() || "=+-@\"\u{feff}".contains(first)) || is_no_text()
}
