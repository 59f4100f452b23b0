//! A family's declaration with its constants filled in and its formulas in a graph.

use crate::algebra::Node;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{BinOp, Expr, Ident};

use super::formula::{Formulas, Scope};
use super::{Side, Support};
use crate::algebra::{Id, Interval, Number, Symbol};
use crate::errors::{one_of, refuse, unknown};
use crate::parse::{Couple, FamilyDeclaration, Table, without_parentheses};

pub struct Family {
    /// The name with its arguments, such as `Gaussian(3 stats)`.
    pub name: String,
    /// A program declared it.
    pub is_own: bool,
    pub formulas: Formulas,
    pub support: Support,
    pub statistics: Vec<Statistic>,
    pub log_base: Id,
    pub log_partition: Option<Id>,
    pub sample: Option<Id>,
    pub expected_value: Option<Id>,
    pub terms: Vec<(String, Id)>,
    /// A formula for each free parameter.
    pub from_terms: Option<Vec<Id>>,
    /// A formula for each free parameter.
    pub from_moments: Option<Vec<Id>>,
    /// The arguments as they are written, if they are left to run time.
    pub arguments: Vec<Expr>,
    /// The ends of a range of whole numbers, where they depend on those.
    pub ends: [Option<Id>; 2],
    /// What a statistic may refer to.
    pub(super) statistic_scope: Scope,
}

pub struct Statistic {
    /// Its place in the declaration, by which symbols refer to it.
    pub index: usize,
    /// The declared name of its natural parameter.
    pub parameter: String,
    pub formula: Id,
    /// The formula as it is declared, for messages.
    pub source: String,
    pub is_constant: bool,
    pub range: Interval,
    pub domain: Interval,
    pub coupled: bool,
}

impl Family {
    pub fn new(declaration: &FamilyDeclaration, name: String, arguments: &[Expr]) -> syn::Result<Self> {
        let mut formulas = Formulas::default();
        let mut constants = Scope::default();
        for (constant, argument) in declaration.constants.iter().zip(arguments) {
            formulas.constant(argument, &Scope::default())?;
            constants.bind(constant, formulas.read(argument, &Scope::default())?);
        }
        let support = Support::read(&declaration.support, &mut formulas, &constants)?;
        Self::read(declaration, name, support, formulas, &constants)
    }

    pub(super) fn read(
        declaration: &FamilyDeclaration,
        name: String,
        support: Support,
        mut formulas: Formulas,
        constants: &Scope,
    ) -> syn::Result<Self> {
        let variable = declaration.variable.unraw().to_string();
        let mut family = Self {
            name,
            is_own: false,
            support,
            arguments: Vec::new(),
            ends: [None; 2],
            statistic_scope: constants.with(&variable, formulas.graph.symbol(Symbol::Value)),
            log_base: formulas.graph.whole(0),
            formulas,
            statistics: Vec::new(),
            log_partition: None,
            sample: None,
            expected_value: None,
            terms: Vec::new(),
            from_terms: None,
            from_moments: None,
        };
        family.read_statistics(&declaration.statistics)?;
        if let Some(log_base) = &declaration.log_base {
            family.log_base = family.formulas.read(log_base, &family.statistic_scope)?;
        }
        if let Some(atom) = family.atom() {
            let remedy = format!(
                "measure {variable} from there, and write `support: {variable} in zero_or_positive` for an atom at 0"
            );
            return refuse(
                &declaration.support,
                format!(
                    "the formulas jump at {variable} = {atom} alone, and one real number has no probability: {remedy}"
                ),
            );
        }
        if let Some(domain) = &declaration.domain {
            family.read_domain(domain, constants)?;
        }
        if let Some(couple) = &declaration.couple {
            let coupled =
                couple.iter().map(|name| family.free_parameter(name)).collect::<syn::Result<Vec<_>>>()?;
            if coupled.is_empty() {
                return refuse(&declaration.name, "`couple` is empty: list at least one parameter");
            }
            family.couple_only(&coupled);
        }
        family.read_formulas(declaration, constants)?;
        if let Some(table) = &declaration.from_moments {
            let statistics = family.statistics.iter().map(|statistic| statistic.formula).collect();
            family.from_moments =
                Some(family.read_inverse(table, &constants.with_moments(&variable, statistics))?);
        }
        Ok(family)
    }

    /// A value of a continuous x that a choice singles out, and at which a formula jumps.
    fn atom(&self) -> Option<f64> {
        const NEAR: f64 = 1e-13;
        const JUMP: f64 = 1e-2;
        let (graph, hull) = (&self.formulas.graph, self.support.hull());
        let at = |formula, x: f64| graph.evaluate(formula, |_| x);
        let is_continuous = |x: f64| match self.support {
            Support::Hurdle => x != 0.0,
            _ => matches!(self.support, Support::Reals(_) | Support::Circle),
        };
        let mut formulas = self.statistics.iter().map(|statistic| statistic.formula).chain([self.log_base]);
        formulas.find_map(|formula| {
            let choices = graph.parts(formula).into_iter().filter_map(|id| match graph[id] {
                // The root of left − right, taken for a straight line.
                Node::Select(_, [left, right, ..]) => {
                    let gap = |x| at(left, x) - at(right, x);
                    Some([gap(0.0) / (gap(0.0) - gap(1.0)) + 0.0, hull.0, hull.1])
                }
                _ => None,
            });
            choices.flatten().filter(|&x| is_continuous(x) && x.is_finite() && hull.holds(x)).find(|&x| {
                let mut sides = [-NEAR, NEAR]
                    .map(|step| x + step * x.abs().max(1e-200))
                    .into_iter()
                    .filter(|&side| hull.holds(side));
                at(formula, x).is_finite()
                    && sides.all(|side| (at(formula, side) - at(formula, x)).abs() > JUMP)
            })
        })
    }

    /// The statistics that are not constant.
    pub fn free(&self) -> impl Iterator<Item = &Statistic> {
        self.statistics.iter().filter(|statistic| !statistic.is_constant)
    }

    pub fn coupled(&self) -> impl Iterator<Item = &Statistic> {
        self.statistics.iter().filter(|statistic| statistic.coupled)
    }

    /// A statistic as a person writes it.
    pub fn notation(&self, statistic: &Statistic, side: Side) -> String {
        self.formulas.graph.notation(statistic.formula, |_| side.variable().into())
    }

    /// Replaces the declaration's choice of coupled statistics with a model's.
    pub fn couple(&mut self, couple: &Couple, side: Side) -> syn::Result<()> {
        let Couple::Listed(list) = couple else {
            self.couple_only(&self.free().map(|statistic| statistic.index).collect::<Vec<_>>());
            return Ok(());
        };
        let mut scope = self.statistic_scope.clone();
        if side == Side::Hidden {
            scope = scope.with(side.variable(), self.formulas.graph.symbol(Symbol::Value));
        }
        let mut coupled = Vec::new();
        for written in &list.elems {
            let formula = self.formulas.read(written, &scope)?;
            let problem = match self.statistics.iter().find(|statistic| statistic.formula == formula) {
                Some(statistic) if statistic.is_constant => {
                    "a constant statistic is never coupled: remove it".into()
                }
                Some(statistic) if coupled.contains(&statistic.index) => {
                    "this statistic is listed twice: remove one".into()
                }
                Some(statistic) => {
                    coupled.push(statistic.index);
                    continue;
                }
                None => {
                    let choices = one_of(&self.free().map(|statistic| &statistic.source).collect::<Vec<_>>());
                    format!("this is not a statistic of `{}`: write {choices}", self.name)
                }
            };
            return refuse(written, problem);
        }
        self.couple_only(&coupled);
        Ok(())
    }

    fn couple_only(&mut self, indices: &[usize]) {
        self.statistics
            .iter_mut()
            .for_each(|statistic| statistic.coupled = indices.contains(&statistic.index));
    }

    fn read_statistics(&mut self, table: &Table) -> syn::Result<()> {
        let scope = self.formulas.lets(&table.lets, &self.statistic_scope)?;
        for (index, (parameter, written)) in table.rows.iter().enumerate() {
            let formula = self.formulas.read(written, &scope)?;
            let graph = &self.formulas.graph;
            let is_constant = graph.constant_value(formula).is_some();
            if is_constant && graph.as_number(formula) != Some(Number::ONE) {
                return refuse(written, "a constant statistic must be `1`");
            }
            if self.statistics.iter().any(|earlier| earlier.formula == formula) {
                return refuse(written, "this statistic is declared twice: remove one");
            }
            let range = self.support.range_of(graph, formula);
            let parameter = parameter.unraw().to_string();
            let source = written.to_token_stream().to_string();
            let (domain, coupled) = (Interval::ALL, !is_constant);
            self.statistics.push(Statistic {
                index,
                parameter,
                formula,
                source,
                is_constant,
                range,
                domain,
                coupled,
            });
        }
        match self.free().next() {
            Some(_) => Ok(()),
            None => {
                table.refuse("a family needs a statistic that depends on its variable, such as `{ a: x }`")
            }
        }
    }

    /// Bounds such as `a > -1 && b < 0`.
    fn read_domain(&mut self, bounds: &Expr, constants: &Scope) -> syn::Result<()> {
        let expected = "expected a parameter, `<` or `>`, and a constant, as in `a > -1 && b < 0`";
        let Expr::Binary(bound) = without_parentheses(bounds) else { return refuse(bounds, expected) };
        match (&bound.op, without_parentheses(&bound.left)) {
            (BinOp::And(_), _) => {
                self.read_domain(&bound.left, constants)?;
                self.read_domain(&bound.right, constants)
            }
            (BinOp::Lt(_) | BinOp::Gt(_), Expr::Path(path)) if let Some(name) = path.path.get_ident() => {
                let (index, limit) =
                    (self.free_parameter(name)?, self.formulas.constant(&bound.right, constants)?);
                let Interval(low, high) = &mut self.statistics[index].domain;
                if matches!(bound.op, BinOp::Lt(_)) {
                    *high = high.min(limit)
                } else {
                    *low = low.max(limit)
                }
                if low < high {
                    Ok(())
                } else {
                    refuse(bounds, format!("this leaves no value for `{name}`: widen it"))
                }
            }
            _ => refuse(bounds, expected),
        }
    }

    /// Reads all that is written in the parameters. The terms may be used there too.
    fn read_formulas(&mut self, declaration: &FamilyDeclaration, constants: &Scope) -> syn::Result<()> {
        let mut scope = constants.clone();
        for statistic in &self.statistics {
            scope = scope
                .with(&statistic.parameter, self.formulas.graph.symbol(Symbol::Parameter(statistic.index)));
        }
        let mut in_terms = constants.clone();
        if let Some(table) = &declaration.terms {
            if table.rows.len() != self.free().count() {
                return table.refuse(format!(
                    "expected one term for each of the {} free parameters",
                    self.free().count()
                ));
            }
            let parameters = self.formulas.lets(&table.lets, &scope)?;
            for (index, (name, written)) in table.rows.iter().enumerate() {
                let formula = self.formulas.read(written, &parameters)?;
                if !self.statistics.iter().any(|statistic| name.unraw() == statistic.parameter) {
                    scope.bind(name, formula);
                }
                in_terms.bind(name, self.formulas.graph.symbol(Symbol::Term(index)));
                self.terms.push((name.unraw().to_string(), formula));
            }
        }
        if let Some(table) = &declaration.from_terms {
            if self.terms.is_empty() {
                return table.refuse("`from_terms` is the inverse of `terms`: declare those too");
            }
            self.from_terms = Some(self.read_inverse(table, &in_terms)?);
        }
        let mut read = |formula: &Option<Expr>, scope: &Scope| {
            formula.as_ref().map(|formula| self.formulas.read(formula, scope)).transpose()
        };
        self.log_partition = read(&declaration.log_partition, &scope)?;
        self.expected_value = read(&declaration.mean, &scope)?;
        self.sample = read(&declaration.sample, &scope.with_draws())?;
        Ok(())
    }

    /// A table that gives every free parameter.
    fn read_inverse(&mut self, table: &Table, scope: &Scope) -> syn::Result<Vec<Id>> {
        let scope = self.formulas.lets(&table.lets, scope)?;
        let mut given = vec![None; self.statistics.len()];
        for (name, written) in &table.rows {
            given[self.free_parameter(name)?] = Some(self.formulas.read(written, &scope)?);
        }
        let formula = |statistic: &Statistic| match given[statistic.index] {
            Some(formula) => Ok(formula),
            None => table.refuse(format!("a parameter is missing: add `{}: …`", statistic.parameter)),
        };
        self.free().map(formula).collect()
    }

    fn free_parameter(&self, name: &Ident) -> syn::Result<usize> {
        let written = name.unraw().to_string();
        match self.free().find(|statistic| statistic.parameter == written) {
            Some(statistic) => Ok(statistic.index),
            None => {
                let known: Vec<_> = self.free().map(|statistic| &statistic.parameter).collect();
                refuse(name, unknown("free parameter", &written, &known))
            }
        }
    }
}
