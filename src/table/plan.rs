//! Picks each column's unit from the survey, and says what it picked.

use std::fmt;

use efh_engine::internals::{Labels, Tally, truth};
use efh_engine::{Assembly, Bins};
use efh_macros::compiled_family;
use efh_runtime::error::{counted, require};
use efh_runtime::{Error, ErrorKind, Result};

use super::amounts::Amounts;
use super::columns::Columns;
use super::dates::{Calendar, Moment};
use super::dummies::{self, Dummies, Group};
use super::survey::{Contents, Survey};
use super::variable::{Coding, Notation, Value, Variable};
use super::vocabulary::Vocabulary;
use super::{ColumnUnit, DateOrder, TableOptions};

const ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];
const MOST_BINS: usize = 1024;
/// The texts that are tried first, to see whether a column may be one of dates.
const TRIED: usize = 64;
/// With this share of dates or of amounts, a column's other texts are slips.
const MOSTLY: f64 = 0.8;
/// Whole numbers are identifiers if none repeats where chance would have repeated so many.
const REPEATS: f64 = 20.0;

/// Which unit models each column.
#[derive(Clone)]
pub(crate) struct Plan {
    pub columns: Columns,
    /// Those that it was made from.
    pub rows: usize,
    /// The ordered ones come first, as they do in the visible layer.
    pub variables: Vec<Variable>,
    /// Each column that has no variable, with the reason.
    pub left_out: Vec<(usize, String)>,
}

/// A text with its number of rows and their weight.
type Text = (String, usize, f64);

impl Plan {
    pub(super) fn new(Survey { columns, contents, rows }: Survey, options: &TableOptions) -> Result<Self> {
        let mut units = vec![None; columns.count];
        for (key, unit) in &options.units {
            units[columns.find(key)?] = Some(unit);
        }
        let free = contents.iter().enumerate().filter(|(column, _)| units[*column].is_none());
        let flags = free
            .filter_map(|(column, own)| Some((column, own.flags.as_ref().filter(|flags| flags.varies())?)));
        let mut variables = Vec::from_iter(
            dummies::groups(&Vec::from_iter(flags)).iter().map(|group| dummies(group, &contents)),
        );
        let mut is_taken = vec![false; columns.count];
        variables.iter().flat_map(|variable| &variable.columns).for_each(|&column| is_taken[column] = true);

        let (mut left_out, bins) = (Vec::new(), default_bins(rows));
        for (column, own) in contents.iter().enumerate().filter(|(column, _)| !is_taken[*column]) {
            let chooser = Chooser { contents: own, name: columns.name(column), bins, options };
            match chooser.choose(units[column]).map_err(|error| columns.at(error, column))? {
                Ok(coding) => {
                    variables.push(Variable { columns: vec![column], is_text: own.is_text(), coding })
                }
                Err(reason) => left_out.push((column, reason.to_owned())),
            }
        }
        variables.sort_by_key(|variable| (!variable.coding.is_ordered(), variable.columns[0]));
        let plan = Self { columns, rows, variables, left_out };
        if plan.variables.is_empty() {
            let cause = format!("no column is left to model ({})", plan.to_string().replace('\n', "; "));
            return Err(Error::new(
                ErrorKind::Shape,
                cause,
                "give other columns, or choose a unit with `TableOptions::column`",
            ));
        }
        Ok(plan)
    }

    /// The harmonium of the variables and so many hidden units.
    pub fn assembly(&self, hidden_units: usize) -> Result<Assembly> {
        let mut assembly = Assembly::new("Table").hidden(&compiled_family!(Bernoulli)?, hidden_units);
        for block in self.variables.chunk_by(|a, b| a.coding.is_ordered() == b.coding.is_ordered()) {
            let family = if block[0].coding.is_ordered() {
                compiled_family!(Ordinal)?
            } else {
                compiled_family!(Categorical)?
            };
            assembly = assembly
                .visible(&family, Vec::from_iter(block.iter().map(|variable| variable.coding.categories())));
        }
        Ok(assembly)
    }

    /// The variable of a column, and the column's place in it.
    pub(super) fn variable_of(&self, column: usize) -> Result<(usize, usize)> {
        let mut variables = self.variables.iter().enumerate();
        variables
            .find_map(|(index, own)| Some((index, own.columns.iter().position(|&own| own == column)?)))
            .ok_or_else(|| {
                let error = Error::new(
                    ErrorKind::Unavailable,
                    "the column is left out of the model",
                    "give it a unit with `TableOptions::column`",
                );
                self.columns.at(error, column)
            })
    }
}

/// As many as the rows can tell apart. Columns that all but fix one another need them fine.
fn default_bins(rows: usize) -> usize {
    rows.isqrt().clamp(8, 64)
}

fn dummies(group: &Group, contents: &[Contents]) -> Variable {
    let (columns, mut shares): (Vec<_>, Vec<_>) = group.columns.iter().copied().unzip();
    if group.has_none() {
        shares.push((1.0 - shares.iter().sum::<f64>()).max(1.0 / group.rows));
    }
    let words = |&column: &usize| {
        let word =
            |flag: usize| contents[column].labels.iter().find(|label| truth(label) == Some(flag)).cloned();
        [0, 1].map(|flag| word(flag).unwrap_or_else(|| flag.to_string()))
    };
    let dummies =
        Dummies { words: columns.iter().map(words).collect(), shares, novelty: 0.25 / (group.rows + 1.0) };
    Variable {
        is_text: columns.iter().any(|&column| contents[column].is_text()),
        columns,
        coding: Coding::Dummies(dummies),
    }
}

/// Chooses for one column.
struct Chooser<'c> {
    contents: &'c Contents,
    name: String,
    bins: usize,
    options: &'c TableOptions,
}

impl Chooser<'_> {
    /// The coding, or the reason to have none.
    fn choose(&self, unit: Option<&ColumnUnit>) -> Result<std::result::Result<Coding, &'static str>> {
        let Contents { numbers, .. } = self.contents;
        let is_text = self.contents.is_text();
        Ok(Ok(match unit {
            Some(ColumnUnit::LeftOut) => return Ok(Err("by choice")),
            _ if !is_text && numbers.count == 0 => return Ok(Err("it is empty")),
            Some(ColumnUnit::Numbers) => self.numbers(self.amounts(0.0)?, self.bins)?,
            Some(&ColumnUnit::Bins(count)) if is_text && are_dates(&self.contents.texts()) => {
                self.dates(&self.contents.texts(), None, count)?
            }
            Some(&ColumnUnit::Bins(count)) => self.numbers(self.amounts(0.0)?, count)?,
            Some(ColumnUnit::Labels) => labels(self.contents.texts()),
            Some(ColumnUnit::Ordered(order)) => ordered(self.contents.texts(), order)?,
            Some(&ColumnUnit::Dates(order)) => self.dates(&self.contents.texts(), Some(order), self.bins)?,
            None if !is_text && !self.may_be_dates() => match self.are_serial_numbers() {
                true => return Ok(Err("its numbers are identifiers")),
                false => self.numbers(None, self.bins)?,
            },
            None => match self.contents.texts() {
                texts if are_dates(&texts) => self.dates(&texts, None, self.bins)?,
                _ if let amounts @ Some(_) = self.amounts(MOSTLY)? => self.numbers(amounts, self.bins)?,
                texts if are_identifiers(&texts) => return Ok(Err("it holds identifiers or free text")),
                texts => labels(texts),
            },
        }))
    }

    fn numbers(&self, amounts: Option<Amounts>, bins: usize) -> Result<Coding> {
        let (mut tally, notation) = (self.contents.numbers.clone(), amounts.map(Notation::Amounts));
        for (label, &(count, weight)) in self.labels() {
            repeat(&mut tally, Value::Text(label.into()).on_line(notation.as_ref())?, count, weight);
        }
        Ok(Coding::Numbers(cut(&tally, bins)?, notation))
    }

    /// Those that occur, with their rows and their weight.
    fn labels(&self) -> impl Iterator<Item = (&String, &(usize, f64))> {
        self.contents.labels.iter().zip(&self.contents.rows).filter(|own| own.1.0 > 0)
    }

    fn amounts(&self, share: f64) -> Result<Option<Amounts>> {
        Amounts::of(
            &Vec::from_iter(self.labels().map(|own| own.0.as_str())),
            share,
            self.options.decimal_comma,
        )
    }

    /// Whether the numbers are all dates such as 20210403.
    fn may_be_dates(&self) -> bool {
        let numbers = &self.contents.numbers;
        let is_date = |value: &(f64, f64)| Moment::read(&value.0.to_string(), DateOrder::DayFirst).is_some();
        numbers.least >= 1900_0101.0
            && numbers.greatest <= 2100_1231.0
            && numbers.sorted().iter().all(is_date)
    }

    fn are_serial_numbers(&self) -> bool {
        let (numbers, sorted) = (&self.contents.numbers, self.contents.numbers.sorted());
        let (count, distinct) = (sorted.len() as f64, sorted.chunk_by(|a, b| a.0 == b.0).count() as f64);
        let is_whole = sorted.iter().all(|value| value.0.fract() == 0.0);
        let middle = sorted[3 * sorted.len() / 4].0 - sorted[sorted.len() / 4].0 + 1.0;
        let last_word = self.name.rsplit(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
        let is_named = ["id", "key", "uuid"].contains(&&*last_word.to_lowercase())
            || last_word.ends_with("Id")
            || last_word.ends_with("ID") && last_word.contains(char::is_lowercase);
        let are_unique =
            distinct == count && (count * count / (4.0 * middle) >= REPEATS || numbers.decimals().is_none());
        let are_years = numbers.least >= 1500.0 && numbers.greatest < 2200.0;
        is_whole
            && (are_unique && count >= 5.0 && !are_years
                || is_named && (distinct > 100.0 || distinct > count / 2.0))
    }

    /// Unless the program has `chosen` it, the order is the one that the texts show, or else that of the options.
    fn dates(&self, texts: &[Text], chosen: Option<DateOrder>, bins: usize) -> Result<Coding> {
        let (mut votes, mut is_ambiguous) = ([0; 2], false);
        for (text, ..) in texts {
            match ORDERS.map(|order| Moment::read(text, order)) {
                [Some(_), None] => votes[0] += 1,
                [None, Some(_)] => votes[1] += 1,
                [Some(one), Some(other)] => is_ambiguous |= !one.is_same(&other),
                _ => {}
            }
        }
        let shown = (votes != [0, 0]).then(|| ORDERS[usize::from(votes[1] > votes[0])]);
        // One mistyped date must not overrule the options.
        let is_doubtful = is_ambiguous && votes[0] + votes[1] == 1;
        let order =
            chosen.or(self.options.date_order.filter(|_| is_doubtful)).or(shown).or(self.options.date_order);
        let read = |(text, ..): &Text| Value::Text(text.into()).moment(order);
        let (moments, mut tally) = (texts.iter().map(read).collect::<Result<Vec<_>>>()?, Tally::default());
        let calendar = Calendar::of(&moments, order);
        for (moment, &(_, count, weight)) in moments.iter().zip(texts) {
            repeat(&mut tally, calendar.number(moment), count, weight);
        }
        Ok(Coding::Numbers(cut(&tally, bins)?, Some(Notation::Dates(calendar))))
    }
}

fn cut(tally: &Tally, bins: usize) -> Result<Bins> {
    require(
        (1..=MOST_BINS).contains(&bins),
        "the number of bins",
        bins,
        &format!("use from 1 to {MOST_BINS}"),
    )?;
    tally.bins(bins, false)
}

fn are_dates(texts: &[Text]) -> bool {
    let tried = Vec::from_iter(texts.iter().step_by(texts.len().div_ceil(TRIED)));
    let dates =
        tried.iter().filter(|text| ORDERS.iter().any(|&order| Moment::read(&text.0, order).is_some()));
    dates.count() as f64 >= MOSTLY * tried.len() as f64
}

fn repeat(tally: &mut Tally, value: f64, count: usize, weight: f64) {
    (0..count).for_each(|_| tally.add(value, weight / count as f64));
}

/// Most rows have a text of their own, or one of very many that few others share.
fn are_identifiers(texts: &[Text]) -> bool {
    let rows =
        |fewer: usize| texts.iter().map(|text| text.1).filter(|&count| count < fewer).sum::<usize>() as f64;
    texts.len() >= 5 && rows(2) > 0.5 * rows(usize::MAX)
        || texts.len() > 100 && rows(10) > 0.8 * rows(usize::MAX)
}

/// Each text with its weight, on a scale where a row has 1 on average.
fn in_rows(texts: Vec<Text>) -> impl Iterator<Item = (String, f64)> {
    let scale =
        texts.iter().map(|text| text.1).sum::<usize>() as f64 / texts.iter().map(|text| text.2).sum::<f64>();
    texts.into_iter().map(move |(text, _, weight)| (text, weight * scale))
}

fn labels(texts: Vec<Text>) -> Coding {
    Coding::Labels(Vocabulary::new(in_rows(texts).collect(), false).into())
}

fn ordered(texts: Vec<Text>, order: &[String]) -> Result<Coding> {
    let (index, mut labels) =
        (Labels::declared(order), Vec::from_iter(order.iter().map(|label| (label.clone(), 0.0))));
    let refuse = |cause| Error::new(ErrorKind::Setting, cause, "list each label once");
    if let Some((_, twice)) =
        order.iter().enumerate().find(|(place, label)| index.find(label) != Some(*place))
    {
        return Err(refuse(format!("the order has {twice:?} twice")));
    }
    for (text, rows) in in_rows(texts) {
        let place = index.find(&text).ok_or_else(|| refuse(format!("the order lacks {text:?}")))?;
        labels[place] = (text, labels[place].1 + rows);
    }
    Ok(Coding::Labels(Vocabulary::new(labels, true).into()))
}

/// A line for each column.
impl fmt::Display for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let left_out = self.left_out.iter().map(|(column, reason)| (*column, format!("left out: {reason}")));
        let modelled = self.variables.iter().flat_map(|variable| {
            let first = self.columns.name(variable.columns[0]);
            let line = move |member| {
                if member == 0 {
                    describe(variable)
                } else {
                    format!("a dummy of the same variable as {first}")
                }
            };
            variable.columns.iter().enumerate().map(move |(member, &column)| (column, line(member)))
        });
        let mut lines = Vec::from_iter(
            modelled.chain(left_out).map(|(column, line)| (column, self.columns.name(column), line)),
        );
        lines.sort();
        let width = lines.iter().map(|line| line.1.chars().count()).max().unwrap_or(0).min(32);
        let lines = lines.iter().map(|(_, name, line)| format!("{name:width$}  {line}"));
        formatter.write_str(&Vec::from_iter(lines).join("\n"))
    }
}

fn describe(Variable { columns, coding, .. }: &Variable) -> String {
    match coding {
        Coding::Numbers(bins, Some(Notation::Amounts(amounts))) => {
            let (least, count) = (amounts.text(bins.quantile(0, 0.0)), counted(bins.count(), "bin"));
            format!("amounts from {least}, with the decimal mark {:?}, in {count}", amounts.decimal_mark)
        }
        Coding::Numbers(bins, Some(Notation::Dates(calendar))) => {
            let (first, count) = (coding.show(bins.quantile(0, 0.0)), counted(bins.count(), "bin"));
            format!("dates or times from {}, written {}, in {count}", first.text(), calendar.format)
        }
        Coding::Numbers(bins, None) => {
            let kind = if bins.decimals() == Some(0) { "whole numbers" } else { "numbers" };
            let shared = Some(bins.atoms().count()).filter(|&count| count > 0);
            let shared = shared.map(|count| format!(", with {}", counted(count, "shared value")));
            format!("{kind} in {}{}", counted(bins.count(), "bin"), shared.unwrap_or_default())
        }
        Coding::Labels(vocabulary) => {
            let labels = counted(
                vocabulary.labels.len(),
                if vocabulary.is_ordered { "ordered label" } else { "label" },
            );
            match vocabulary.rare() {
                0 => labels,
                rare => format!("{labels}, of which {rare} are rare and share their weights"),
            }
        }
        Coding::Dummies(_) => format!("the first of {} dummies that code one variable", columns.len()),
    }
}
