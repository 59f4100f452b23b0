//! What a fit says, for a program, a person and a file.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::RangeInclusive;

use efh_runtime::Result;

use crate::data::{Dataset, DatasetBuilder};

/// The pairs of columns that a printed summary lists.
const PAIRS_SHOWN: usize = 5;

/// What a number of a [`Summary`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// A component's share, averaged over the rows' covariates.
    Share,
    /// One of a family's usual terms in a component, at the covariates' means.
    Term,
    /// A slope or an intercept of a column: in the mean for a normal one, and else in the natural parameter. A category's is
    /// in its log-odds against the first.
    Coefficient,
    /// The same for the hidden layer. In a mixture it is in a component's log-odds against the first.
    HiddenCoefficient,
    /// An entry of W, in a model that is no mixture.
    Weight,
}

/// Whether the data determines a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// It has a standard error.
    Estimated,
    /// The likelihood rises towards an end of its range, as for a probability of 0 or a covariate that separates the classes.
    Boundary,
    /// Other values of it are just as likely.
    NotIdentified,
}

/// One number of a [`Summary`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parameter {
    /// What it is.
    pub part: Part,
    /// The component or the hidden statistic that it belongs to, from 0. `None` if they share it.
    pub component: Option<usize>,
    /// The column, as in `colour` or `colour = red`. It is empty for the hidden layer.
    pub column: String,
    /// The term, such as `probability`, or else the covariate or `intercept`.
    pub name: String,
    /// `None` if it is not identified, or is a coefficient that runs to infinity.
    pub estimate: Option<f64>,
    /// `None` unless it is [`Estimated`](Standing::Estimated).
    pub standard_error: Option<f64>,
    /// The 95% interval, likewise.
    pub interval: Option<RangeInclusive<f64>>,
    /// Whether the data determines it.
    pub standing: Standing,
}

/// Observed against expected counts of the complete rows' patterns.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PatternFit {
    /// The likelihood ratio statistic.
    pub g_squared: f64,
    /// Pearson's.
    pub chi_squared: f64,
    /// The possible patterns, less 1 and the free parameters.
    pub degrees_of_freedom: f64,
}

/// What the model leaves of the association between two columns.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Dependence {
    /// Their names.
    pub columns: [String; 2],
    /// Pearson's χ² of their table, over the rows that have both.
    pub chi_squared: f64,
    /// That over the table's degrees of freedom. Well above 1, it shows local dependence.
    pub residual: f64,
}

/// A fit with its errors and checks. It prints as tables.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The shares, the terms and the coefficients.
    pub parameters: Vec<Parameter>,
    /// The rows, counted by their weights.
    pub observations: f64,
    /// The parameters that were learned.
    pub free_parameters: usize,
    /// The data tells apart all the values of the parameters near these.
    pub is_identified: bool,
    /// The sum over the rows.
    pub total_log_likelihood: f64,
    /// Akaike's criterion. For this and the next two, lower is better.
    pub aic: f64,
    /// Schwarz's.
    pub bic: f64,
    /// BIC plus twice the entropy of the rows' hidden states.
    pub icl: f64,
    /// From 0 to 1, where every row's hidden state is certain.
    pub entropy: f64,
    /// If every column has finitely many values, and no covariate shifts them.
    pub patterns: Option<PatternFit>,
    /// For the columns of up to 64 values, from the largest residual down.
    pub pairs: Vec<Dependence>,
    /// The refits that the errors come from, without those that found no maximum or lacked a covariate's label; or 0 for the observed information.
    pub refits: usize,
}

impl fmt::Display for Part {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(["share", "term", "coefficient", "hidden coefficient", "weight"][*self as usize])
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(["estimated", "boundary", "not identified"][*self as usize])
    }
}

/// The estimate with its error, or why it has none.
impl fmt::Display for Parameter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals =
            self.standard_error.map_or(3, |error| (1.0 - error.log10().floor()).clamp(3.0, 12.0) as usize);
        formatter.pad(&match (self.estimate, self.standard_error) {
            (Some(estimate), Some(error)) => format!("{estimate:.decimals$} ± {error:.decimals$}"),
            (Some(estimate), None) => format!("{estimate:.decimals$} {}", self.standing),
            (None, _) => self.standing.to_string(),
        })
    }
}

impl Summary {
    /// The parameter of this component, column and name. Where a covariate has the name of a term, it is the coefficient.
    pub fn get(&self, component: Option<usize>, column: &str, name: &str) -> Option<&Parameter> {
        self.parameters
            .iter()
            .rfind(|own| own.component == component && own.column == column && own.name == name)
    }

    /// A row for each parameter, with the columns `part`, `class` (from 1), `column`, `name`, `estimate`, `standard_error`, `low`,
    /// `high` and `standing`. `write_csv` saves it.
    ///
    /// # Errors
    /// There is no parameter.
    pub fn to_dataset(&self) -> Result<Dataset> {
        let texts = |own: &Parameter| {
            [own.part.to_string(), own.column.clone(), own.name.clone(), own.standing.to_string()]
        };
        let labels = [0, 1, 2, 3].map(|text| {
            Vec::from_iter(BTreeSet::from_iter(
                self.parameters.iter().map(|own| texts(own)[text].clone()).filter(|text| !text.is_empty()),
            ))
        });
        let mut builder = DatasetBuilder::new(9)?;
        for own in &self.parameters {
            let [part, column, name, standing] = [0, 1, 2, 3]
                .map(|text| labels[text].binary_search(&texts(own)[text]).ok().map(|code| code as f64));
            let (low, high) = own.interval.clone().map(RangeInclusive::into_inner).unzip();
            let class = own.component.map(|component| component as f64 + 1.0);
            builder.push(&[
                part,
                class,
                column,
                name,
                own.estimate,
                own.standard_error,
                low,
                high,
                standing,
            ])?;
        }
        [0, 2, 3, 8].into_iter().zip(labels).for_each(|(column, labels)| builder.set_labels(column, labels));
        builder.finish()?.with_names([
            "part",
            "class",
            "column",
            "name",
            "estimate",
            "standard_error",
            "low",
            "high",
            "standing",
        ])
    }

    /// One part as lines of cells, with a column for each component.
    fn table(&self, parts: &[Part], title: &str) -> Vec<Vec<String>> {
        let own = || self.parameters.iter().filter(|own| parts.contains(&own.part));
        let components = Vec::from_iter(BTreeSet::from_iter(own().map(|own| own.component)));
        let is_mixture = self.parameters.iter().any(|own| own.part == Part::Share);
        let heading = |component: &Option<usize>| {
            component.map_or("all".into(), |own| {
                format!("{} {}", if is_mixture { "class" } else { "hidden" }, own + 1)
            })
        };
        let mut lines =
            vec![Vec::from_iter([title.to_owned()].into_iter().chain(components.iter().map(heading)))];
        for parameter in own() {
            let label = format!(
                "{}{}{}",
                parameter.column,
                if parameter.column.is_empty() { "" } else { ": " },
                parameter.name
            );
            let place =
                lines.iter().skip(1).position(|line| line[0] == label).map_or(lines.len(), |place| place + 1);
            lines.resize(lines.len().max(place + 1), vec![String::new(); 1 + components.len()]);
            lines[place][0] = label;
            lines[place][1 + components.partition_point(|&own| own < parameter.component)] =
                parameter.to_string();
        }
        lines
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tables = [
            self.table(&[Part::Share, Part::Term], "Shares and terms"),
            self.table(&[Part::Coefficient], "Coefficients"),
            self.table(&[Part::HiddenCoefficient], "Hidden coefficients"),
            self.table(&[Part::Weight], "Weights"),
        ];
        for lines in tables.iter().filter(|lines| lines.len() > 1) {
            let widths = Vec::from_iter(
                (0..lines[0].len())
                    .map(|cell| lines.iter().map(|line| line[cell].chars().count()).fold(0, usize::max)),
            );
            for line in lines {
                let cells = line
                    .iter()
                    .zip(&widths)
                    .map(|(cell, &width)| format!("{cell}{}", " ".repeat(3 + width - cell.chars().count())));
                writeln!(formatter, "{}", String::from_iter(cells).trim_end())?;
            }
            writeln!(formatter)?;
        }
        if tables[..2].iter().all(|lines| lines.len() > 1) {
            writeln!(formatter, "The terms are those at the covariates' means.")?;
        }
        match self.refits {
            0 => writeln!(formatter, "± is the standard error, from the observed information.")?,
            refits => writeln!(formatter, "± is the standard error, from {refits} bootstrap refits.")?,
        }
        if !self.is_identified {
            writeln!(
                formatter,
                "The model is not identified: other parameters fit as well. Use fewer classes or more columns."
            )?;
        }
        for Dependence { columns: [one, other], residual, .. } in self.pairs.iter().take(PAIRS_SHOWN) {
            writeln!(formatter, "Residual of {one} with {other}: {residual:.2}")?;
        }
        if let Some(PatternFit { g_squared, chi_squared, degrees_of_freedom }) = self.patterns {
            writeln!(
                formatter,
                "G² {g_squared:.3} and χ² {chi_squared:.3}, with {} degrees of freedom",
                efh_runtime::error::shown(degrees_of_freedom)
            )?;
        }
        let Self { observations, free_parameters, aic, bic, icl, entropy, total_log_likelihood, .. } = self;
        writeln!(
            formatter,
            "{observations:.0} rows, {free_parameters} parameters, AIC {aic:.2}, BIC {bic:.2}, ICL {icl:.2}, entropy {entropy:.3}"
        )?;
        write!(formatter, "total log-likelihood: {total_log_likelihood:.4}")
    }
}
