//! What a file says about a [`Table`], beside its model. These types are the format, as `docs/model-format.md` states it.

use efh_engine::internals::SavedBins;
use efh_engine::{AutomaticReport, Bins, Trial};
use efh_runtime::error::damaged;
use efh_runtime::{ErrorKind, Result};
use serde::{Deserialize, Serialize};

use crate::table::{
    Amounts, Calendar, Coding, Columns, DateOrder, Dummies, MOST_DECIMALS, Notation, Plan, Table, Variable,
    Vocabulary,
};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TableForm {
    names: Option<Vec<String>>,
    rows: usize,
    variables: Vec<VariableForm>,
    left_out: Vec<(usize, String)>,
    /// Each one's penalty, epochs and score: the chosen one, and then those that were tried.
    trials: Vec<(f64, usize, f64)>,
    updates: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct VariableForm {
    columns: Vec<usize>,
    is_text: bool,
    coding: CodingForm,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum CodingForm {
    Numbers {
        bins: SavedBins,
    },
    Dates {
        bins: SavedBins,
        day_first: Option<bool>,
        century: i32,
        format: String,
        offset: i32,
        step: Option<i64>,
    },
    Amounts {
        bins: SavedBins,
        affixes: [String; 2],
        decimal_mark: char,
        decimals: usize,
        thousands: Option<char>,
    },
    Labels {
        labels: Vec<(String, f64)>,
        codes: Vec<usize>,
        ordered: bool,
        novelty: f64,
    },
    Dummies {
        words: Vec<[String; 2]>,
        shares: Vec<f64>,
        novelty: f64,
    },
}

impl TableForm {
    pub fn of(table: &Table) -> Self {
        let (Plan { columns, rows, variables, left_out }, report) = (table.plan.clone(), table.report());
        let variable = |Variable { columns, is_text, coding }| VariableForm {
            columns,
            is_text,
            coding: CodingForm::of(coding),
        };
        let trials = [&report.chosen]
            .into_iter()
            .chain(&report.trials)
            .map(|trial| (trial.l1, trial.epochs, trial.validation));
        Self {
            names: columns.names,
            rows,
            variables: variables.into_iter().map(variable).collect(),
            left_out,
            trials: trials.collect(),
            updates: report.updates,
        }
    }

    pub fn into_parts(self) -> Result<(Plan, AutomaticReport)> {
        let mut places = Vec::from_iter(
            self.variables
                .iter()
                .flat_map(|own| own.columns.clone())
                .chain(self.left_out.iter().map(|own| own.0)),
        );
        places.sort_unstable();
        let count = self.names.as_ref().map_or(places.len(), Vec::len);
        if !places.into_iter().eq(0..count) {
            return Err(damaged(ErrorKind::Shape, "`table` does not have each column once"));
        }
        let variable = |VariableForm { columns, is_text, coding }: VariableForm| {
            Ok(Variable { coding: coding.restore(columns.len())?, columns, is_text })
        };
        let variables = self.variables.into_iter().map(variable).collect::<Result<_>>()?;
        let mut trials = self.trials.into_iter().map(|saved| {
            let mut trial = Trial::default();
            (trial.l1, trial.epochs, trial.validation) = saved;
            trial
        });
        let mut report = AutomaticReport::default();
        report.chosen = trials
            .next()
            .filter(|chosen| (1..1 << 30).contains(&chosen.epochs))
            .ok_or_else(|| damaged(ErrorKind::Value, "`trials` has no chosen one"))?;
        (report.trials, report.updates) = (trials.collect(), self.updates);
        Ok((
            Plan {
                columns: Columns { names: self.names, count },
                rows: self.rows,
                variables,
                left_out: self.left_out,
            },
            report,
        ))
    }
}

impl CodingForm {
    fn of(coding: Coding) -> Self {
        match coding {
            Coding::Numbers(bins, None) => Self::Numbers { bins: bins.saved() },
            Coding::Numbers(
                bins,
                Some(Notation::Amounts(Amounts { affixes, decimal_mark, decimals, thousands })),
            ) => Self::Amounts { bins: bins.saved(), affixes, decimal_mark, decimals, thousands },
            Coding::Numbers(
                bins,
                Some(Notation::Dates(Calendar { order, century, format, offset, step })),
            ) => Self::Dates {
                bins: bins.saved(),
                day_first: order.map(|order| order == DateOrder::DayFirst),
                century,
                format,
                offset,
                step,
            },
            Coding::Labels(own) => Self::Labels {
                labels: own.labels,
                codes: own.codes,
                ordered: own.is_ordered,
                novelty: own.novelty,
            },
            Coding::Dummies(Dummies { words, shares, novelty }) => Self::Dummies { words, shares, novelty },
        }
    }

    /// For a variable of so many columns.
    fn restore(self, columns: usize) -> Result<Coding> {
        let is_share = |share: &f64| *share > 0.0 && *share < 1.0;
        let coding = match self {
            Self::Numbers { bins } => {
                Some(Coding::Numbers(Bins::restore(bins)?, None)).filter(|_| columns == 1)
            }
            Self::Dates { bins, day_first, century, format, offset, step } => {
                let order = day_first
                    .map(|day_first| if day_first { DateOrder::DayFirst } else { DateOrder::MonthFirst });
                let (bins, calendar) =
                    (Bins::restore(bins)?, Calendar { order, century, format, offset, step });
                let ends = [bins.quantile(0, 0.0), bins.quantile(bins.count() - 1, 1.0)];
                let is_valid = columns == 1
                    && (1500..2500).contains(&century)
                    && step != Some(0)
                    && ends.iter().all(|&end| calendar.text(end).is_some());
                is_valid.then_some(Coding::Numbers(bins, Some(Notation::Dates(calendar))))
            }
            Self::Amounts { bins, affixes, decimal_mark, decimals, thousands } => {
                let notation = Notation::Amounts(Amounts { affixes, decimal_mark, decimals, thousands });
                let is_valid = columns == 1 && decimals <= MOST_DECIMALS && ".,".contains(decimal_mark);
                is_valid.then_some(Coding::Numbers(Bins::restore(bins)?, Some(notation)))
            }
            Self::Labels { labels, codes, ordered, novelty } => {
                let vocabulary = Vocabulary::of_codes(labels, codes, ordered, novelty)
                    .filter(|_| columns == 1 && is_share(&novelty));
                vocabulary.map(|vocabulary| Coding::Labels(vocabulary.into()))
            }
            Self::Dummies { words, shares, novelty } => {
                let is_valid = columns > 1
                    && words.len() == columns
                    && shares.len().wrapping_sub(columns) <= 1
                    && shares.iter().chain([&novelty]).all(is_share);
                is_valid.then_some(Coding::Dummies(Dummies { words, shares, novelty }))
            }
        };
        coding
            .ok_or_else(|| damaged(ErrorKind::Value, "a variable of `table` has a coding that no fit gives"))
    }
}
