//! Numbers with a currency or a percent sign, and back.

use efh_runtime::{Error, ErrorKind, Result};

/// Up to two capitals may stand before one of these, as in `R$`.
const SYMBOLS: &str = "%$€£¥₹₩₽₺₪¢";
const CURRENCIES: [&str; 6] = ["USD", "EUR", "GBP", "CHF", "kr", "zł"];
/// What may part the thousands, besides the one of point and comma that is no decimal mark.
const SPACERS: &str = " \u{a0}\u{202f}'’";
const MARKS: [char; 2] = ['.', ','];
pub(crate) const MOST_DECIMALS: usize = 15;

/// How a column writes its amounts.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Amounts {
    /// What stands before the digits and after them.
    pub affixes: [String; 2],
    pub decimal_mark: char,
    pub decimals: usize,
    pub thousands: Option<char>,
}

impl Amounts {
    /// The spelling that reads most of the `texts`, if that is at least this `share` of them.
    ///
    /// Where either mark may be the decimal one, only `$1,200` and `1.200 €` go without saying.
    pub(super) fn of(texts: &[&str], share: f64, decimal_comma: Option<bool>) -> Result<Option<Self>> {
        let [(points, by_point), (commas, by_comma)] = MARKS.map(|mark| Self::with_mark(texts, mark));
        if (points.max(commas) as f64) < share * texts.len() as f64 {
            return Ok(None);
        }
        let (Some(point), Some(comma), true) = (&by_point, &by_comma, points == commas) else {
            return Ok(if points > commas { by_point } else { by_comma });
        };
        let is_leading = point.affixes[1].trim().is_empty();
        let (custom, other) = if is_leading || point.sign() == "%" { (point, comma) } else { (comma, point) };
        let doubtful = texts.iter().find(|text| custom.number(text) != other.number(text));
        match (decimal_comma, doubtful) {
            (Some(is_comma), _) => Ok(if is_comma { by_comma } else { by_point }),
            (None, Some(text)) if custom.decimals > 0 || custom.sign() == "%" => Err(Error::new(
                ErrorKind::Value,
                format!("in amounts such as {text:?}, the last three digits may be decimals or not"),
                "say whether the decimal mark is a comma, as in `TableOptions::new().decimal_comma(false)`",
            )),
            (None, _) => Ok(Some(custom.clone())),
        }
    }

    /// How many of the `texts` can be read with this decimal mark and the first one's sign, and their spelling.
    fn with_mark(texts: &[&str], mark: char) -> (usize, Option<Self>) {
        let spellings = || texts.iter().filter_map(|text| Some(Self::read(text, mark)?.1));
        let Some(mut whole) = spellings().find(|own| !own.sign().is_empty()) else { return (0, None) };
        let (sign, mut count) = (whole.sign(), 0);
        for own in spellings().filter(|own| own.goes_with(&sign)) {
            (whole.decimals, whole.thousands) =
                (whole.decimals.max(own.decimals), whole.thousands.or(own.thousands));
            count += 1;
        }
        (count, Some(whole))
    }

    /// Whether the text is an amount with no letter in it, so that no spreadsheet takes it for a formula.
    #[cfg(feature = "files")]
    pub(crate) fn is_inert(text: &str) -> bool {
        !text.contains(char::is_alphabetic)
            && MARKS.iter().any(|&mark| Self::read(text, mark).is_some_and(|read| !read.1.sign().is_empty()))
    }

    /// `None` unless the text is an amount with this sign, or with none.
    pub(super) fn number(&self, text: &str) -> Option<f64> {
        Self::read(text, self.decimal_mark).filter(|(_, own)| own.goes_with(&self.sign())).map(|read| read.0)
    }

    pub(super) fn text(&self, number: f64) -> String {
        let digits = format!("{:.*}", self.decimals, number.abs());
        let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
        let mut text = String::from(if number < 0.0 { "-" } else { "" }) + &self.affixes[0];
        for (place, digit) in whole.chars().enumerate() {
            text.extend(self.thousands.filter(|_| place > 0 && (whole.len() - place) % 3 == 0));
            text.push(digit);
        }
        text.extend(fraction.chars().map(|own| if own == '.' { self.decimal_mark } else { own }));
        text + &self.affixes[1]
    }

    /// Such as `%` or `R$`.
    fn sign(&self) -> String {
        self.affixes.concat().trim().to_owned()
    }

    fn goes_with(&self, sign: &str) -> bool {
        ["", sign].contains(&self.sign().as_str())
    }

    /// The value of one amount or bare number, and its own spelling.
    fn read(text: &str, decimal_mark: char) -> Option<(f64, Self)> {
        let Some(last) = text.rfind(|own: char| own.is_ascii_digit()) else {
            // Accountants write a dash for zero.
            let zero = text.contains('-').then(|| Self::read(&text.replacen('-', "0", 1), decimal_mark));
            return zero.flatten().filter(|(_, own)| !own.sign().is_empty());
        };
        let start = text.find(|own: char| own.is_ascii_digit() || own == decimal_mark)?;
        let (before, digits, after) = (&text[..start], text.get(start..=last)?, &text[last + 1..]);
        let is_bracketed = before.contains('(') && after.contains(')');
        let affixes = match is_bracketed {
            true => [before.replacen('(', "", 1), after.replacen(')', "", 1)],
            false => [before.replacen(['-', '−', '+'], "", 1), after.to_owned()],
        };
        let (whole, fraction) = digits.split_once(decimal_mark).unwrap_or((digits, ""));
        let thousands = whole.chars().find(|own| !own.is_ascii_digit());
        let groups = Vec::from_iter(whole.split(thousands.unwrap_or(decimal_mark)));
        let spelling = Self { affixes, decimal_mark, decimals: fraction.len(), thousands };

        // India's groups have two digits, but for the last.
        let is_grouped = |own: char| {
            (MARKS.contains(&own) || SPACERS.contains(own))
                && groups.iter().all(|group| (1..=3).contains(&group.len()))
                && groups[groups.len() - 1].len() == 3
                && !whole.starts_with('0')
        };
        let plain = groups.concat() + fraction;
        let is_amount = is_sign(&spelling.sign())
            && thousands.is_none_or(is_grouped)
            && fraction.len() <= MOST_DECIMALS
            && plain.bytes().all(|own| own.is_ascii_digit());
        let size = format!("{plain}e-{}", fraction.len())
            .parse::<f64>()
            .ok()
            .filter(|size| is_amount && size.is_finite())?;
        Some((if is_bracketed || before.contains(['-', '−']) { -size } else { size }, spelling))
    }
}

/// No sign at all counts too.
fn is_sign(sign: &str) -> bool {
    let symbol = sign.trim_start_matches(|own: char| own.is_ascii_uppercase());
    let is_symbol = symbol.chars().count() == 1 && SYMBOLS.contains(symbol) && sign.len() <= symbol.len() + 2;
    is_symbol || sign.is_empty() || CURRENCIES.contains(&sign)
}
