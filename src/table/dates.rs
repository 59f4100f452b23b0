//! Dates and times as numbers, and back.

use std::collections::{BTreeMap, BTreeSet};

use chrono::format::{Parsed, StrftimeItems, parse_and_remainder};
use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};

use super::DateOrder;

/// The spellings of a date, in chrono's notation. The last is that of a time alone.
const DATES: [&str; 23] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%d",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%d/%b/%Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%a, %d %b %Y",
    "%A, %B %d, %Y",
    "%Y-%m",
    "%m/%Y",
    "%b %Y",
    "%B %Y",
    "%b-%Y",
    "",
];
const DAY_FIRST: [&str; 4] = ["%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d-%m-%y"];
const MONTH_FIRST: [&str; 4] = ["%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m-%d-%y"];
const JOINS: [&str; 3] = [" ", "T", ", "];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
const ZONES: [&str; 4] = ["", "Z", " UTC", "%:z"];
/// The seconds of a day, an hour, a minute and a second.
const STEPS: [i64; 4] = [86_400, 3600, 60, 1];

/// How a column counts time, and writes it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Calendar {
    /// `None` if training has met no date that needs one.
    pub order: Option<DateOrder>,
    /// The first of the hundred years that two digits stand for.
    pub century: i32,
    /// The commonest spelling, in chrono's notation.
    pub format: String,
    /// The commonest offset from UTC, in seconds. Time is counted in that zone.
    pub offset: i32,
    /// The seconds in one step since 1970, or `None` for months.
    pub step: Option<i64>,
}

/// A date as it was read. A time alone is on the first day of 1970.
pub(super) struct Moment {
    local: NaiveDateTime,
    offset: Option<i32>,
    /// The date, the join, the time and the zone.
    spelling: [&'static str; 4],
}

impl Moment {
    pub fn read(text: &str, order: DateOrder) -> Option<Self> {
        let ordered = if order == DateOrder::DayFirst { DAY_FIRST } else { MONTH_FIRST };
        DATES.iter().chain(&ordered).find_map(|&date| {
            let (parsed, rest) = advance(&Parsed::new(), text, date)?;
            let (day, spelling) = (day(parsed, date, &text[..text.len() - rest.len()])?, [date, "", "", ""]);
            if rest.is_empty() && !date.is_empty() {
                return Some(Self { local: day.and_time(NaiveTime::MIN), offset: None, spelling });
            }
            let joins = if date.is_empty() { &[""][..] } else { &JOINS };
            joins.iter().flat_map(|&join| TIMES.map(|time| (join, time))).find_map(|(join, time)| {
                let (parsed, rest) = advance(&Parsed::new(), rest.strip_prefix(join)?, time)?;
                ZONES.iter().find_map(|&zone| {
                    let (parsed, _) = advance(&parsed, rest, zone).filter(|(_, rest)| rest.is_empty())?;
                    let offset = parsed.offset().or((!zone.is_empty()).then_some(0));
                    offset.map_or(Some(()), |offset| FixedOffset::east_opt(offset).map(drop))?;
                    let local = day.and_time(parsed.to_naive_time().ok()?);
                    Some(Self { local, offset, spelling: [date, join, time, zone] })
                })
            })
        })
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.local == other.local
    }

    fn has_short_year(&self) -> bool {
        self.spelling[0].contains("%y")
    }

    fn in_zone(&self, offset: i32, century: i32) -> NaiveDateTime {
        let year = century + (self.local.year() - century).rem_euclid(100);
        self.local.with_year(year).filter(|_| self.has_short_year()).unwrap_or(self.local)
            + TimeDelta::seconds(i64::from(offset - self.offset.unwrap_or(offset)))
    }
}

fn advance<'t>(parsed: &Parsed, text: &'t str, format: &str) -> Option<(Parsed, &'t str)> {
    let mut parsed = parsed.clone();
    parse_and_remainder(&mut parsed, text, StrftimeItems::new(format)).ok().map(|rest| (parsed, rest))
}

/// The day that a `text` gave in this `format`.
fn day(mut parsed: Parsed, format: &str, text: &str) -> Option<NaiveDate> {
    if format.is_empty() {
        return Some(DateTime::UNIX_EPOCH.date_naive());
    }
    if !format.contains("%d") {
        parsed.set_day(1).ok()?;
    }
    // chrono takes any number of digits, and would read a code such as `202011` or `1.4.16` as a date.
    let short_year =
        text.rsplit(|letter: char| !letter.is_ascii_digit()).next().is_some_and(|year| year.len() == 2);
    let is_whole = (!["%Y%m%d", "%d.%m.%y"].contains(&format) || text.len() == 8)
        && (short_year || !format.contains("%y"));
    parsed.to_naive_date().ok().filter(|day| is_whole && (1500..2500).contains(&day.year()))
}

impl Calendar {
    /// There is at least one moment.
    pub(super) fn of(moments: &[Moment], order: Option<DateOrder>) -> Self {
        let century = century(moments);
        let offset = commonest(moments.iter().filter_map(|moment| moment.offset)).unwrap_or(0);
        let times = || moments.iter().map(|moment| moment.in_zone(offset, century));
        let step = STEPS.into_iter().find(|step| times().all(|time| time.and_utc().timestamp() % step == 0));
        // A program may leave the time out at midnight, and then no spelling without one can stand for the column.
        let is_daily = step == Some(STEPS[0]);
        let spellings =
            moments.iter().map(|moment| moment.spelling).filter(|own| is_daily || !own[2].is_empty());
        let spelling = commonest(spellings).unwrap_or(moments[0].spelling);
        let is_monthly = is_daily && times().all(|time| time.day() == 1);
        Self { order, century, format: spelling.concat(), offset, step: step.filter(|_| !is_monthly) }
    }

    pub(super) fn number(&self, moment: &Moment) -> f64 {
        let time = moment.in_zone(self.offset, self.century);
        match self.step {
            Some(step) => time.and_utc().timestamp() as f64 / step as f64,
            None => {
                f64::from(12 * (time.year() - 1970) + time.month0() as i32) + f64::from(time.day0()) / 62.0
            }
        }
    }

    /// `None` if the number or the format is not one that a fit gives.
    pub fn text(&self, number: f64) -> Option<String> {
        let steps = number.round() as i64;
        let local = match self.step {
            Some(step) => DateTime::from_timestamp(steps.checked_mul(step)?, 0)?.naive_utc(),
            None => {
                let year = i32::try_from(1970 + steps.div_euclid(12)).ok()?;
                NaiveDate::from_ymd_opt(year, steps.rem_euclid(12) as u32 + 1, 1)?.and_time(NaiveTime::MIN)
            }
        };
        let (time, mut text) =
            (local.and_local_timezone(FixedOffset::east_opt(self.offset)?).single()?, String::new());
        time.format(&self.format).write_to(&mut text).ok().map(|()| text)
    }
}

/// It begins in the middle of the longest stretch of years without a date, and has the dates end by 2069.
fn century(moments: &[Moment]) -> i32 {
    let short = moments.iter().filter(|moment| moment.has_short_year());
    let years = Vec::from_iter(BTreeSet::from_iter(short.map(|moment| moment.local.year())));
    let earlier = years.last().map(|last| last - 100).into_iter().chain(years.iter().copied());
    let Some((before, &after)) = earlier.zip(&years).max_by_key(|&(before, after)| after - before) else {
        return 1970;
    };
    (before + after + 1) / 2 - if before < years[0] { 0 } else { 100 }
}

fn commonest<T: Ord>(values: impl Iterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::<T, usize>::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().max_by_key(|own| own.1).map(|own| own.0)
}
