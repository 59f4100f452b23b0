//! Numbers with a currency or a percent sign, and back.

use std::collections::BTreeSet;

const SIGNS: &str = "%$€£¥₹₩₽₺₪¢";
/// What may part the thousands, besides the one of point and comma that is no decimal mark.
const SPACERS: &str = " \u{a0}\u{202f}'’";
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
    /// The spelling of the `texts`, if all are amounts with one sign. Where `1,200` may have decimals or thousands, the
    /// reading with the more even decimals wins, and then the custom of the sign's side.
    pub(super) fn of<'t>(texts: impl Iterator<Item = &'t str> + Clone) -> Option<Self> {
        let (_, first) = Self::read(texts.clone().next()?, '.').or(Self::read(texts.clone().next()?, ','))?;
        let marks =
            if first.affixes[1].trim().is_empty() || first.sign() == "%" { ['.', ','] } else { [',', '.'] };
        let readings = marks.into_iter().filter_map(|mark| {
            let (mut whole, mut decimals) =
                (Self { decimal_mark: mark, thousands: None, ..first.clone() }, BTreeSet::new());
            for text in texts.clone() {
                let (_, own) = Self::read(text, mark).filter(|(_, own)| own.sign() == first.sign())?;
                decimals.insert(own.decimals);
                whole.thousands = whole.thousands.or(own.thousands);
            }
            Some((decimals.len(), Self { decimals: *decimals.last()?, ..whole }))
        });
        readings.min_by_key(|reading| reading.0).map(|reading| reading.1)
    }

    /// `None` unless the text is an amount with this sign.
    pub(super) fn number(&self, text: &str) -> Option<f64> {
        Self::read(text, self.decimal_mark).filter(|(_, own)| own.sign() == self.sign()).map(|read| read.0)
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
    pub(super) fn sign(&self) -> String {
        self.affixes.concat().trim().to_owned()
    }

    /// The value of one amount, and its own spelling.
    fn read(text: &str, decimal_mark: char) -> Option<(f64, Self)> {
        let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let text = bracketed.unwrap_or(text);
        let start = text.find(|own: char| own.is_ascii_digit() || own == decimal_mark)?;
        let end = text.rfind(|own: char| own.is_ascii_digit())? + 1;
        let (prefix, digits) = (text[..start].replacen(['-', '−'], "", 1), text.get(start..end)?);
        let is_negative = bracketed.is_some() || prefix.len() < start;
        let (whole, fraction) = digits.split_once(decimal_mark).unwrap_or((digits, ""));
        let thousands = whole.chars().find(|own| !own.is_ascii_digit());
        let groups = Vec::from_iter(whole.split(thousands.unwrap_or(decimal_mark)));
        let affixes = [prefix, text[end..].to_owned()];
        let spelling = Self { affixes, decimal_mark, decimals: fraction.len(), thousands };

        let sign = spelling.sign();
        let symbol = sign.trim_start_matches(|own: char| own.is_ascii_uppercase());
        let is_signed =
            symbol.chars().count() == 1 && SIGNS.contains(symbol) && sign.len() <= symbol.len() + 2;
        // India's groups have two digits, but for the last.
        let is_grouped = |own: char| {
            (".,".contains(own) && sign != "%" || SPACERS.contains(own))
                && groups.iter().all(|group| (1..=3).contains(&group.len()))
                && groups[groups.len() - 1].len() == 3
                && !whole.starts_with('0')
        };
        let plain = groups.concat() + fraction;
        let is_amount = is_signed
            && thousands.is_none_or(is_grouped)
            && fraction.len() <= MOST_DECIMALS
            && plain.bytes().all(|own| own.is_ascii_digit());
        let size = format!("{plain}e-{}", fraction.len())
            .parse::<f64>()
            .ok()
            .filter(|size| is_amount && size.is_finite())?;
        Some((if is_negative { -size } else { size }, spelling))
    }
}
