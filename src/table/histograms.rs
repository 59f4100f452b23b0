//! Each variable's values in two sets of rows, counted for a picture.

use efh_engine::Dataset;
use efh_runtime::Result;

use super::Table;
use super::reader::Reader;
use super::variable::{Coding, Value, Variable};

const MOST_BARS: usize = 24;
/// The share of the numbers at either end that goes into the outer bar, so that a long tail leaves room for the bulk.
const TRIMMED: f64 = 0.005;

pub(crate) struct Histogram {
    pub name: String,
    /// What each bar stands for, and its share in either set.
    pub bars: Vec<(String, [f64; 2])>,
    /// The bars lie along a line.
    pub is_ordered: bool,
}

impl Table {
    /// In the order of the columns.
    pub(crate) fn histograms(&self, sets: [&Dataset; 2]) -> Result<Vec<Histogram>> {
        let readers = [Reader::new(&self.plan, sets[0], None)?, Reader::new(&self.plan, sets[1], None)?];
        let codes = [readers[0].codes()?, readers[1].codes()?];
        let mut variables = Vec::from_iter(self.plan.variables.iter().enumerate());
        variables.sort_by_key(|own| own.1.columns[0]);
        let histogram = |(index, variable): (usize, &Variable)| {
            let (coding, column) = (&variable.coding, variable.columns[0]);
            let cell = |set: usize, row: usize| {
                let (code, place) = (codes[set].get(row, index)?, readers[set].places[column]?);
                let Coding::Numbers(_, notation) = coding else { return Some(code) };
                let value = sets[set].label(row, place).map(|text| Value::Text(text.into()));
                value.or(sets[set].get(row, place).map(Value::Number))?.on_line(notation.as_ref()).ok()
            };
            let weighted = |set: usize, row: usize| Some((cell(set, row)?, sets[set].weight(row)));
            let values =
                [0, 1].map(|set| Vec::from_iter((0..sets[set].rows()).filter_map(|row| weighted(set, row))));
            let (first, width, count) = match coding {
                Coding::Numbers(bins, _) => span(&values, bins.decimals()),
                _ => (-0.5, 1.0, coding.categories()),
            };
            let mut bars = Vec::from_iter(
                (0..count)
                    .map(|bar| (self.caption(variable, bar, first + (bar as f64 + 0.5) * width), [0.0; 2])),
            );
            for (set, values) in values.iter().enumerate() {
                let all = values.iter().map(|value| value.1).sum::<f64>().max(f64::MIN_POSITIVE);
                values.iter().for_each(|&(at, weight)| {
                    bars[(((at - first) / width) as usize).min(count - 1)].1[set] += weight / all
                });
            }
            if !coding.is_ordered() {
                bars.sort_by(|a, b| b.1[0].total_cmp(&a.1[0]));
                bars.truncate(MOST_BARS);
            }
            let more = if variable.columns.len() > 1 { " and its fellow dummies" } else { "" };
            Histogram {
                name: self.plan.columns.name(column) + more,
                bars,
                is_ordered: matches!(coding, Coding::Numbers(..)),
            }
        };
        Ok(variables.into_iter().map(histogram).collect())
    }

    fn caption(&self, variable: &Variable, bar: usize, middle: f64) -> String {
        match &variable.coding {
            Coding::Numbers(bins, _) if bins.decimals().is_none() => format!("{middle:.3e}"),
            Coding::Numbers(bins, _) => variable.coding.show(bins.rounded(middle)).text().into(),
            Coding::Labels(labels) if labels.rare() > 0 && bar + 1 == labels.categories() => "(rare)".into(),
            Coding::Labels(labels) => labels.label_at(bar, 0.0).into(),
            Coding::Dummies(_) => {
                variable.columns.get(bar).map_or("(none)".into(), |&column| self.plan.columns.name(column))
            }
        }
    }
}

/// Where the bars begin, their width and their number. Each covers the same number of steps of the last decimal.
fn span(values: &[Vec<(f64, f64)>; 2], decimals: Option<u8>) -> (f64, f64, usize) {
    let mut all = Vec::from_iter(values.iter().flatten().map(|value| value.0));
    all.sort_by(f64::total_cmp);
    let trimmed = (TRIMMED * all.len() as f64) as usize;
    let Some(&[low, .., high]) = all.get(trimmed..all.len() - trimmed).filter(|all| all.first() < all.last())
    else {
        return (all.get(trimmed).map_or(0.0, |only| only - 0.5), 1.0, 1);
    };
    let Some(step) = decimals.map(|decimals| 0.1_f64.powi(decimals.into())) else {
        return (low, high / MOST_BARS as f64 - low / MOST_BARS as f64, MOST_BARS);
    };
    let steps = ((high - low) / step).round() + 1.0;
    let each = (steps / MOST_BARS as f64).ceil();
    (low - step / 2.0, each * step, ((steps / each).ceil() as usize).clamp(1, MOST_BARS))
}
