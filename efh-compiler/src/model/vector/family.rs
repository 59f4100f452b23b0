//! A block family's declaration, with its log-partition differentiated in its reductions.

use super::chain_rule::{Link, links};
use super::formula::{Call, Kind, Names, VectorFormula, VectorFormulas, spelling};
use super::primitives::DRAWS;
use super::statistic::{Order, VectorForm, VectorStatistic, VectorSupport};
use crate::algebra::Id;
use crate::errors::refuse;
use crate::parse::{FamilyDeclaration, Table};

/// A family whose statistics are the vector x and, over real vectors, one of second order.
pub struct VectorFamily {
    pub name: String,
    pub support: VectorSupport,
    pub order: Order,
    pub statistics: Vec<VectorStatistic>,
    pub formulas: VectorFormulas,
    pub log_base: Option<Id>,
    pub log_partition: Id,
    pub links: Vec<Link>,
    pub sample: Call,
    pub term_names: Vec<String>,
    pub terms: Vec<VectorFormula>,
    pub from_terms: Vec<VectorFormula>,
    /// The parameters, or the terms that they follow from.
    pub from_moments: (Kind, Vec<VectorFormula>),
}

impl VectorFamily {
    pub(super) fn new(declaration: &FamilyDeclaration) -> syn::Result<Self> {
        let (name, variable) = (&declaration.name, declaration.variable.to_string());
        let (support, order) = match &*spelling(&declaration.support) {
            "categories" => (VectorSupport::Categories, Order::None),
            "ordered_categories" => (VectorSupport::Categories, Order::Ranks),
            "bins" => (VectorSupport::Categories, Order::Bins),
            "counts" => (VectorSupport::Counts, Order::None),
            "vectors" => (VectorSupport::Vector, Order::None),
            _ => {
                return refuse(
                    &declaration.support,
                    "expected `categories`, `ordered_categories`, `bins`, `counts` or `vectors`",
                );
            }
        };
        let (Some(log_partition), Some(sample), Some(terms), Some(from_terms), Some(from_moments)) = (
            &declaration.log_partition,
            &declaration.sample,
            &declaration.terms,
            &declaration.from_terms,
            &declaration.from_moments,
        ) else {
            return refuse(
                name,
                "expected `log_partition`, `sample`, `terms`, `from_terms` and `from_moments`",
            );
        };
        let statistics = statistics(declaration, support)?;
        let parameters = Names(Kind::Parameter, row_names(&declaration.statistics));
        let term_names = Names(Kind::Term, row_names(terms));
        let moment = |statistic: &VectorStatistic| format!("E[{}]", statistic.form.source(&variable));
        let moments = Names(Kind::Moment, statistics.iter().map(moment).collect());
        let matched = if row_names(from_moments) == term_names.1 { &term_names } else { &parameters };

        let mut formulas = VectorFormulas::default();
        let log_partition = formulas.read(log_partition, &parameters)?;
        let links = links(&mut formulas, log_partition).or_else(|expected| refuse(name, expected))?;
        let Some(sample) = formulas.read_call(sample, DRAWS, &parameters)? else {
            return refuse(sample, "expected a draw of a vector");
        };
        let value = Names(Kind::Value, vec![variable]);
        let log_base = declaration.log_base.as_ref().map(|base| formulas.read(base, &value)).transpose()?;
        let mut read = |table: &Table, from: &Names, to: &Names| -> syn::Result<Vec<_>> {
            if !table.lets.is_empty() || row_names(table) != to.1 || to.1.len() != statistics.len() {
                return table.refuse("expected one vector for each statistic, in their order");
            }
            table.rows.iter().map(|row| formulas.read_vector(&row.1, from)).collect()
        };
        Ok(Self {
            terms: read(terms, &parameters, &term_names)?,
            from_terms: read(from_terms, &term_names, &parameters)?,
            from_moments: (matched.0, read(from_moments, &moments, matched)?),
            name: name.to_string(),
            term_names: term_names.1,
            support,
            order,
            statistics,
            log_base,
            log_partition,
            links,
            sample,
            formulas,
        })
    }

    /// Whether the exponent is a quadratic in x over the whole space: the unit is Gaussian-tailed and has an origin.
    pub fn is_normal(&self) -> bool {
        self.support == VectorSupport::Vector && self.log_base.is_none()
    }

    /// Whether A is quadratic in the coupled parameters.
    pub fn is_quadratic(&self) -> bool {
        let mut forms = Vec::new();
        for Link { symbol, reduced, .. } in &self.links {
            for (argument, vector) in reduced.vectors.iter().enumerate() {
                match (self.statistics[vector.1].coupled, reduced.reduction.quadratic_in == Some(argument)) {
                    (true, true) => forms.push(*symbol),
                    (true, false) => return false,
                    (false, _) => {}
                }
            }
        }
        self.formulas.graph().degree(self.log_partition, &forms) == Some(1)
    }
}

fn statistics(declaration: &FamilyDeclaration, support: VectorSupport) -> syn::Result<Vec<VectorStatistic>> {
    let (table, variable) = (&declaration.statistics, declaration.variable.to_string());
    let mut statistics = Vec::new();
    for (parameter, written) in &table.rows {
        let form = VectorForm::ALL.into_iter().find(|form| form.source(&variable) == spelling(written));
        let Some(form) = form.filter(|&form| (form == VectorForm::Identity) == statistics.is_empty()) else {
            return refuse(written, "expected the vector itself, and then its `outer` or `squared_norm`");
        };
        let coupled = declaration.couple.as_ref().is_none_or(|listed| listed.contains(parameter));
        statistics.push(VectorStatistic { form, coupled });
    }
    if statistics.len() != if support == VectorSupport::Vector { 2 } else { 1 } {
        return table.refuse("expected two statistics over `vectors`, and one otherwise");
    }
    Ok(statistics)
}

fn row_names(table: &Table) -> Vec<String> {
    table.rows.iter().map(|row| row.0.to_string()).collect()
}
