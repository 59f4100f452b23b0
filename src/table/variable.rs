//! One visible unit of a table, and how its cells become a category and back.

use std::borrow::Cow;

use efh_engine::Bins;
use efh_engine::internals::truth;
use efh_runtime::{Error, ErrorKind, Result};

use super::DateOrder;
use super::amounts::Amounts;
use super::dates::{Calendar, Moment};
use super::dummies::Dummies;
use super::vocabulary::Vocabulary;

#[derive(Clone)]
pub(crate) struct Variable {
    /// Several for dummies, and else one.
    pub columns: Vec<usize>,
    /// Its columns were text, and not numbers.
    pub is_text: bool,
    pub coding: Coding,
}

#[derive(Clone)]
pub(crate) enum Coding {
    /// With a notation, the cells are text.
    Numbers(Bins, Option<Notation>),
    Labels(Box<Vocabulary>),
    Dummies(Dummies),
}

/// How text stands for a number.
#[derive(Clone)]
pub(crate) enum Notation {
    Dates(Calendar),
    Amounts(Amounts),
}

/// What a cell holds.
#[derive(Clone)]
pub(super) enum Value<'t> {
    Number(f64),
    Text(Cow<'t, str>),
}

/// A variable's cells in one row, as the model sees them.
#[derive(Clone, Copy)]
pub(super) struct Coded {
    /// `None` if they are missing, or something that training has not seen.
    pub code: Option<usize>,
    /// The logarithm of their probability or density, given the code or without one.
    pub log_share: f64,
    /// For a number, the shares of its bin that are no greater and no less.
    pub tails: [f64; 2],
}

impl Coded {
    pub const MISSING: Self = Self::new(None, 0.0);

    pub const fn new(code: Option<usize>, log_share: f64) -> Self {
        Self { code, log_share, tails: [1.0; 2] }
    }
}

impl Value<'_> {
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Number(number) => number.to_string().into(),
            Self::Text(text) => Cow::Borrowed(text),
        }
    }

    pub fn number(&self) -> Result<f64> {
        match self {
            &Self::Number(number) => Some(number),
            Self::Text(text) => text.parse().ok(),
        }
        .filter(|number| number.is_finite())
        .ok_or_else(|| self.refusal("a number"))
    }

    /// The number itself, or the one that the text stands for.
    pub fn on_line(&self, notation: Option<&Notation>) -> Result<f64> {
        match notation {
            None => self.number(),
            Some(Notation::Dates(calendar)) => {
                self.moment(calendar.order).map(|moment| calendar.number(&moment))
            }
            Some(Notation::Amounts(amounts)) => {
                let spelt = if let Self::Text(text) = self { amounts.number(text) } else { None };
                spelt
                    .or(self.number().ok())
                    .ok_or_else(|| self.refusal(&format!("an amount such as {}", amounts.text(1200.0))))
            }
        }
    }

    pub fn moment(&self, order: Option<DateOrder>) -> Result<Moment> {
        let read = |own| Moment::read(&self.text(), own).filter(|_| order.is_none_or(|order| order == own));
        match [DateOrder::DayFirst, DateOrder::MonthFirst].map(read) {
            [Some(one), Some(other)] if !one.is_same(&other) => Err(Error::new(
                ErrorKind::Value,
                format!("in dates such as {:?}, the day may come first or the month", self.text()),
                "say which, as in `TableOptions::new().date_order(DateOrder::DayFirst)`",
            )),
            [one, other] => one.or(other).ok_or_else(|| self.refusal("a date from the years 1500 to 2499")),
        }
    }

    pub fn flag(&self) -> Result<bool> {
        let number = self.number().ok().filter(|number| [0.0, 1.0].contains(number));
        let flag = number.map(|number| number == 1.0).or_else(|| truth(&self.text()).map(|truth| truth == 1));
        flag.ok_or_else(|| self.refusal("0 or 1"))
    }

    pub fn refusal(&self, wanted: &str) -> Error {
        let cause = format!("{:?} is not {wanted}, which the column's unit needs", self.text());
        Error::new(
            ErrorKind::Value,
            cause,
            "correct it, list it in `Csv::missing`, or give the column another unit with `TableOptions::column`",
        )
    }
}

impl Coding {
    pub fn categories(&self) -> usize {
        match self {
            Self::Numbers(bins, _) => bins.count(),
            Self::Labels(vocabulary) => vocabulary.categories(),
            Self::Dummies(dummies) => dummies.shares.len(),
        }
    }

    pub fn is_ordered(&self) -> bool {
        matches!(self, Self::Numbers(..)) || matches!(self, Self::Labels(vocabulary) if vocabulary.is_ordered)
    }

    /// That of a single column. The code of a dummy is whether it is on.
    pub(super) fn encode(&self, value: &Value<'_>) -> Result<Coded> {
        Ok(match self {
            Self::Numbers(bins, notation) => {
                let place = bins.place(value.on_line(notation.as_ref())?);
                Coded { code: Some(place.bin), log_share: place.log_density, tails: place.tails }
            }
            Self::Labels(vocabulary) => {
                let label = match value {
                    &Value::Number(number) => vocabulary.find_number(number),
                    Value::Text(text) => vocabulary.find(text),
                };
                match label.map(|label| vocabulary.place(label)) {
                    Some((code, share)) => Coded::new(Some(code), share.ln() + (-vocabulary.novelty).ln_1p()),
                    None => Coded::new(None, vocabulary.novelty.ln()),
                }
            }
            Self::Dummies(_) => Coded::new(Some(usize::from(value.flag()?)), 0.0),
        })
    }

    /// What the variable's column number `member` holds in a category, at this share of the way through it.
    pub(super) fn decode(&self, member: usize, code: usize, share: f64) -> Value<'_> {
        match self {
            Self::Numbers(bins, _) => self.show(bins.quantile(code, share)),
            Self::Labels(vocabulary) => Value::Text(vocabulary.label_at(code, share).into()),
            Self::Dummies(dummies) => {
                Value::Text((&dummies.words[member][usize::from(member == code)]).into())
            }
        }
    }

    /// The same for the mean of a number, and otherwise for the most likely value, given each category's probability.
    pub(super) fn best_guess(&self, member: usize, probabilities: &[f64]) -> Value<'_> {
        match self {
            Self::Numbers(bins, _) => self.show(bins.rounded(bins.expectation(probabilities))),
            Self::Labels(vocabulary) => {
                Value::Text(most_likely(vocabulary.probabilities(probabilities)).into())
            }
            Self::Dummies(_) => {
                self.decode(member, most_likely(probabilities.iter().copied().enumerate()), 0.0)
            }
        }
    }

    /// A number as the column writes it.
    pub(super) fn show(&self, number: f64) -> Value<'static> {
        let text = match self {
            Self::Numbers(_, Some(Notation::Dates(calendar))) => calendar.text(number),
            Self::Numbers(_, Some(Notation::Amounts(amounts))) => Some(amounts.text(number)),
            _ => None,
        };
        text.map_or(Value::Number(number), |text| Value::Text(text.into()))
    }
}

fn most_likely<T: Default>(values: impl Iterator<Item = (T, f64)>) -> T {
    values.reduce(|best, own| if own.1 > best.1 { own } else { best }).map(|best| best.0).unwrap_or_default()
}
