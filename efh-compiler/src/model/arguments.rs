//! A family whose arguments are known only at run time, such as the n of a Binomial that suits a column.
//!
//! Its formulas hold the arguments as symbols. The compiler's findings must not depend on their values, so
//! they may stand in formulas and at the ends of a range of whole numbers, and nowhere else.

use quote::quote;
use syn::{Expr, RangeLimits, parse_quote};

use super::formula::{Formulas, Scope};
use super::{Family, Form, Support};
use crate::algebra::{Id, Interval, Node, Symbol};
use crate::errors::refuse;
use crate::parse::{FamilyDeclaration, without_parentheses};

impl Family {
    /// As [`new`](Self::new) if all the `arguments` are constant, and else with all of them left to run time.
    pub fn with_any_arguments(
        declaration: &FamilyDeclaration,
        name: String,
        arguments: &[Expr],
    ) -> syn::Result<Self> {
        // Here a name is the program's own, even `pi`.
        let constant = |argument: &Expr| {
            let names_pi = quote!(#argument).to_string().contains("pi");
            Formulas::default().constant(argument, &Scope::default()).ok().filter(|_| !names_pi)
        };
        let Some(open) = arguments.iter().find(|argument| constant(argument).is_none()) else {
            return Self::new(declaration, name, arguments);
        };
        let needs_constant = |reason: &str| {
            refuse(
                open,
                format!("`{}` needs a constant here, since {reason}: write a number", declaration.name),
            )
        };
        let (mut formulas, mut scope) = (Formulas::default(), Scope::default());
        for (index, constant) in declaration.constants.iter().enumerate() {
            scope.bind(constant, formulas.graph.symbol(Symbol::Argument(index)));
        }
        let Some((support, ends)) = support(&declaration.support, &mut formulas, &scope) else {
            return needs_constant("its support depends on it, and is not a range such as `0..=n`");
        };
        let Ok(family) = Self::read(declaration, name, support, formulas, &scope) else {
            return needs_constant("its domain or a power depends on it");
        };
        if family.statistics.iter().any(|statistic| has_argument(&family.formulas, statistic.formula)) {
            return needs_constant("a statistic depends on it");
        }
        if ends != [None; 2] && family.free().any(|statistic| family.form(statistic) != Form::Identity) {
            return needs_constant("the range of a statistic other than x depends on it");
        }
        if family.log_partition.is_none() || family.sample.is_none() {
            return needs_constant("it does not declare both `log_partition` and `sample`");
        }
        // Rust would read the constant `1 / 2` as 0.
        let as_rust =
            |argument| constant(argument).map_or_else(|| argument.clone(), |value| parse_quote!(#value));
        Ok(Self { arguments: arguments.iter().map(as_rust).collect(), ends, ..family })
    }
}

/// The support, and those of its ends that depend on the arguments. Such an end is put so far out that the
/// compiler counts on a bound and lists no values.
fn support(written: &Expr, formulas: &mut Formulas, scope: &Scope) -> Option<(Support, [Option<Id>; 2])> {
    const FAR: f64 = u32::MAX as f64;
    if let Ok(support) = Support::read(written, formulas, scope) {
        return Some((support, [None; 2]));
    }
    let Expr::Range(range) = without_parentheses(written) else { return None };
    let (RangeLimits::Closed(_), Some(start), Some(end)) = (range.limits, &range.start, &range.end) else {
        return None;
    };
    let [low, high] = [formulas.read(start, scope).ok()?, formulas.read(end, scope).ok()?];
    let value = |end, far| formulas.graph.constant_value(end).unwrap_or(far);
    let hull = Interval(value(low, -FAR), value(high, FAR));
    let has_point = |end: &Expr| quote!(#end).to_string().contains('.');
    let is_whole = hull.0.fract() == 0.0 && hull.1.fract() == 0.0 && !has_point(start) && !has_point(end);
    is_whole
        .then(|| (Support::Integers(hull), [low, high].map(|end| has_argument(formulas, end).then_some(end))))
}

fn has_argument(formulas: &Formulas, formula: Id) -> bool {
    formulas.graph.contains(formula, |node| matches!(node, Node::Symbol(Symbol::Argument(_))))
}
