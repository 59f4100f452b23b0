//! A block family's declaration, with its log-partition differentiated in its reduction.

use quote::ToTokens;
use syn::Expr;

use super::formula::{Input, Vector, VectorFormulas};
use super::primitives::{DRAWS, Reduction, VectorDraw};
use crate::algebra::{Id, Interval};
use crate::errors::refuse;
use crate::model::Kernel;
use crate::parse::{FamilyDeclaration, Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorSupport {
    /// One column, whose vector is one-hot.
    Categories,
    /// A count in each column, given their total.
    Counts,
}

impl VectorSupport {
    /// The values of one entry.
    pub fn range(self) -> Interval {
        match self {
            Self::Categories => Interval(0.0, 1.0),
            Self::Counts => Interval(0.0, f64::INFINITY),
        }
    }

    pub fn kernel(self) -> Kernel {
        match self {
            Self::Categories => Kernel::RowSums,
            Self::Counts => Kernel::Sparse,
        }
    }
}

/// A family whose one statistic is the vector x.
pub struct VectorFamily {
    pub name: String,
    pub support: VectorSupport,
    pub formulas: VectorFormulas,
    pub log_base: Option<Id>,
    pub log_partition: Id,
    /// A is linear in this reduction r of the parameters, so A′ = `slope` r′ and A″ = `slope` r″.
    pub reduction: &'static Reduction,
    pub slope: Id,
    /// The draw, and its numbers.
    pub sample: (&'static VectorDraw, Vec<Id>),
    pub term: (String, Id),
    pub from_terms: Id,
    pub from_moments: Id,
}

impl VectorFamily {
    pub(super) fn new(declaration: &FamilyDeclaration) -> syn::Result<Self> {
        let (name, variable) = (&declaration.name, declaration.variable.to_string());
        let support = match &*declaration.support.to_token_stream().to_string() {
            "categories" => VectorSupport::Categories,
            "counts" => VectorSupport::Counts,
            _ => return refuse(&declaration.support, "expected `categories` or `counts`"),
        };
        let (
            Some(log_partition),
            Some(Expr::Call(sample)),
            Some(terms),
            Some(from_terms),
            Some(from_moments),
        ) = (
            &declaration.log_partition,
            &declaration.sample,
            &declaration.terms,
            &declaration.from_terms,
            &declaration.from_moments,
        )
        else {
            return refuse(
                name,
                "expected `log_partition`, `sample`, `terms`, `from_terms` and `from_moments`",
            );
        };
        let (parameter, statistic) = only_row(&declaration.statistics)?;
        if statistic.to_token_stream().to_string() != variable {
            return refuse(statistic, format!("expected the statistic `{variable}`"));
        }

        let mut formulas = VectorFormulas::default();
        let log_partition = formulas.read(log_partition, &parameter, Vector::Parameter)?;
        let mut inputs = formulas.inputs(log_partition);
        inputs.retain(|input| input.1 != Input::Total);
        let [(symbol, Input::Reduced(reduction @ Reduction { derivatives: Some(_), .. }, _))] = inputs[..]
        else {
            return refuse(name, "expected a log-partition in one reduction that has derivatives");
        };
        let slope = formulas.derivative(log_partition, symbol);
        if formulas.inputs(slope).iter().any(|input| input.1 != Input::Total) {
            return refuse(name, "expected a log-partition that is linear in its reduction");
        }

        let called = sample.func.to_token_stream().to_string();
        let Some(draw) =
            DRAWS.iter().find(|draw| draw.name == called && draw.numbers + 1 == sample.args.len())
        else {
            return refuse(sample, "expected a draw of a vector");
        };
        let numbers =
            sample.args.iter().skip(1).map(|number| formulas.read(number, &parameter, Vector::Parameter));
        let numbers = numbers.collect::<syn::Result<_>>()?;
        let log_base =
            declaration.log_base.as_ref().map(|base| formulas.read(base, &variable, Vector::Value));
        let (term, in_parameters) = only_row(terms)?;
        Ok(Self {
            name: name.to_string(),
            support,
            log_base: log_base.transpose()?,
            log_partition,
            reduction,
            slope,
            sample: (draw, numbers),
            from_terms: formulas.read(only_row(from_terms)?.1, &term, Vector::Term)?,
            from_moments: formulas.read(
                only_row(from_moments)?.1,
                &format!("E[{variable}]"),
                Vector::Moment,
            )?,
            term: (term, formulas.read(in_parameters, &parameter, Vector::Parameter)?),
            formulas,
        })
    }
}

fn only_row(table: &Table) -> syn::Result<(String, &Expr)> {
    match (&table.lets[..], &table.rows[..]) {
        ([], [(name, formula)]) => Ok((name.to_string(), formula)),
        _ => table.refuse("expected one vector"),
    }
}
