//! Reads the formula language into the graph.

use syn::ext::IdentExt;
use syn::{BinOp, Expr, ExprCall, ExprIndex, Ident, Lit, Pat, Stmt, UnOp};

use super::sampler::DRAWS;
use crate::algebra::{Comparison, Graph, Id, Number, Primitive, Symbol};
use crate::errors::{refuse, unknown};
use crate::parse::without_parentheses;

/// Powers become repeated products, so they must stay small.
const HIGHEST_POWER: i32 = 64;

/// What a formula may refer to.
#[derive(Clone, Default)]
pub struct Scope {
    /// A later binding hides an earlier one.
    bindings: Vec<(String, Id)>,
    /// The statistics that may stand in `E[…]`, and the variable that they are written in.
    moments: Option<(String, Vec<Id>)>,
    pub(super) allows_draws: bool,
}

impl Scope {
    pub fn bind(&mut self, name: &Ident, value: Id) {
        self.bindings.push((name.unraw().to_string(), value));
    }

    pub fn with(&self, name: &str, value: Id) -> Self {
        let mut scope = self.clone();
        scope.bindings.push((name.into(), value));
        scope
    }

    pub fn with_draws(&self) -> Self {
        Self { allows_draws: true, ..self.clone() }
    }

    pub fn with_moments(&self, variable: &str, statistics: Vec<Id>) -> Self {
        Self { moments: Some((variable.into(), statistics)), ..self.clone() }
    }
}

/// A graph, and the names that `let` has given to its nodes.
#[derive(Default)]
pub struct Formulas {
    pub graph: Graph,
    pub names: Vec<(String, Id)>,
}

impl Formulas {
    pub fn read(&mut self, formula: &Expr, scope: &Scope) -> syn::Result<Id> {
        let id = match without_parentheses(formula) {
            Expr::Lit(literal) => self.literal(&literal.lit)?,
            Expr::Path(path) if let Some(name) = path.path.get_ident() => self.name(name, scope)?,
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
                let operand = self.read(&unary.expr, scope)?;
                self.graph.negate(operand)
            }
            Expr::Binary(binary) => {
                let operation: fn(&mut Graph, Id, Id) -> Id = match binary.op {
                    BinOp::Add(_) => Graph::add,
                    BinOp::Sub(_) => Graph::subtract,
                    BinOp::Mul(_) => Graph::multiply,
                    BinOp::Div(_) => |graph, left, right| graph.product([(left, 1), (right, -1)]),
                    BinOp::BitXor(_) => {
                        return refuse(
                            binary.op,
                            "`^` is not a power in Rust: write `x * x` or `powi(x, 2)`",
                        );
                    }
                    _ => {
                        return refuse(
                            binary.op,
                            "expected `+`, `-`, `*` or `/`; a comparison goes after `if`",
                        );
                    }
                };
                let (left, right) = (self.read(&binary.left, scope)?, self.read(&binary.right, scope)?);
                operation(&mut self.graph, left, right)
            }
            Expr::Call(call) => self.call(call, scope)?,
            Expr::Index(index) => self.moment(index, scope)?,
            Expr::Block(block) => self.block(&block.block, scope)?,
            Expr::Loop(written) => self.rejection_loop(written, scope)?,
            Expr::If(choice) => {
                let Some((_, otherwise)) = &choice.else_branch else {
                    return refuse(
                        choice,
                        "this `if` has no value when its condition fails: add `else { … }`",
                    );
                };
                let (yes, no) = (self.block(&choice.then_branch, scope)?, self.read(otherwise, scope)?);
                self.choose(&choice.cond, yes, no, scope)?
            }
            Expr::MethodCall(call) => {
                return refuse(&call.method, format!("formulas have no methods: write `{}(…)`", call.method));
            }
            _ => {
                return refuse(
                    formula,
                    "expected a formula: numbers, names, arithmetic, functions, `let` or `if`",
                );
            }
        };
        let ((_, factors), (constant, terms)) = (self.graph.as_product(id), self.graph.as_sum(id));
        if factors.iter().any(|factor| factor.1.abs() > HIGHEST_POWER) {
            return refuse(
                formula,
                format!("this is a power beyond {HIGHEST_POWER}: write it as `exp(n * ln(x))`"),
            );
        }
        if terms.iter().map(|term| term.1).chain([constant]).any(|number| !number.value().is_finite()) {
            return refuse(
                formula,
                "this is not a finite number: check for a division by zero or an overflow",
            );
        }
        Ok(id)
    }

    /// The value of a formula in a scope that binds only constants.
    pub fn constant(&mut self, formula: &Expr, scope: &Scope) -> syn::Result<f64> {
        let id = self.read(formula, scope)?;
        match self.graph.constant_value(id) {
            Some(value) if value.is_finite() => Ok(value),
            _ => refuse(formula, "expected a finite constant, such as `0` or `pi / 2`"),
        }
    }

    /// `scope` with the bindings of some `let` statements.
    pub fn lets(&mut self, statements: &[Stmt], scope: &Scope) -> syn::Result<Scope> {
        let mut scope = scope.clone();
        for statement in statements {
            if let Stmt::Local(local) = statement
                && let (Pat::Ident(pattern), Some(init)) = (&local.pat, &local.init)
                && init.diverge.is_none()
            {
                let value = self.read(&init.expr, &scope)?;
                scope.bind(&pattern.ident, value);
                self.names.push((pattern.ident.unraw().to_string(), value));
            } else {
                return refuse(statement, "expected `let name = formula;`");
            }
        }
        Ok(scope)
    }

    fn block(&mut self, block: &syn::Block, scope: &Scope) -> syn::Result<Id> {
        let Some((Stmt::Expr(value, None), lets)) = block.stmts.split_last() else {
            return refuse(block, "this block has no value: end it with a formula, without `;`");
        };
        let scope = self.lets(lets, scope)?;
        self.read(value, &scope)
    }

    fn literal(&mut self, literal: &Lit) -> syn::Result<Id> {
        let number = match literal {
            Lit::Int(whole) if whole.suffix().is_empty() => Number::from_decimal(whole.base10_digits()),
            Lit::Float(real) if real.suffix().is_empty() => Number::from_decimal(real.base10_digits()),
            _ => None,
        };
        match number {
            Some(number) => Ok(self.graph.number(number)),
            None => refuse(literal, "expected a plain number, such as `2` or `0.5`; a product is `2 * x`"),
        }
    }

    fn name(&mut self, name: &Ident, scope: &Scope) -> syn::Result<Id> {
        let written = name.unraw().to_string();
        match scope.bindings.iter().rfind(|binding| binding.0 == written) {
            Some(binding) => Ok(binding.1),
            None if written == "pi" => Ok(self.graph.pi()),
            None => refuse(
                name,
                unknown(
                    "name",
                    &written,
                    &scope.bindings.iter().map(|binding| &binding.0).collect::<Vec<_>>(),
                ),
            ),
        }
    }

    fn call(&mut self, call: &ExprCall, scope: &Scope) -> syn::Result<Id> {
        let name = quote::ToTokens::to_token_stream(&call.func).to_string();
        let mut arguments = |arity: usize| {
            if call.args.len() != arity {
                return refuse(
                    call,
                    format!("wrong number of arguments: write `{name}({})`", vec!["…"; arity].join(", ")),
                );
            }
            call.args.iter().map(|argument| self.read(argument, scope)).collect::<syn::Result<Vec<Id>>>()
        };
        if let Some(primitive) = Primitive::written().find(|primitive| primitive.entry().name == name) {
            let arguments = arguments(primitive.entry().arity)?;
            Ok(self.graph.call(primitive, &arguments))
        } else if let Some(draw) = DRAWS.iter().find(|draw| draw.name == name) {
            let arguments = arguments(draw.arguments.len())?;
            if scope.allows_draws {
                self.draw(draw, call, &arguments)
            } else {
                refuse(call, "a random draw belongs in `sample`")
            }
        } else if name == "powf" {
            let arguments = arguments(2)?;
            Ok(self.real_power(arguments[0], arguments[1]))
        } else if name == "powi" {
            let arguments = arguments(2)?;
            match self.graph.as_number(arguments[1]).and_then(Number::as_whole) {
                Some(exponent) if exponent.unsigned_abs() <= HIGHEST_POWER as u64 => {
                    Ok(self.graph.power(arguments[0], exponent as i32))
                }
                _ => refuse(
                    &call.args[1],
                    format!("expected a whole number from -{HIGHEST_POWER} to {HIGHEST_POWER}"),
                ),
            }
        } else {
            let functions = Primitive::written().map(|primitive| primitive.entry().name);
            let known: Vec<_> =
                functions.chain(["powi", "powf"]).chain(DRAWS.iter().map(|draw| draw.name)).collect();
            refuse(&call.func, unknown("function", &name, &known))
        }
    }

    /// A small whole exponent suits a base of either sign. Any other needs a base of at least 0.
    fn real_power(&mut self, base: Id, exponent: Id) -> Id {
        match self.graph.as_number(exponent).and_then(Number::as_whole) {
            Some(whole) if whole.unsigned_abs() <= HIGHEST_POWER as u64 => {
                self.graph.power(base, whole as i32)
            }
            _ => {
                let logarithm = self.graph.call(Primitive::Ln, &[base]);
                let scaled = self.graph.multiply(exponent, logarithm);
                self.graph.call(Primitive::Exp, &[scaled])
            }
        }
    }

    /// `E[statistic]`.
    fn moment(&mut self, index: &ExprIndex, scope: &Scope) -> syn::Result<Id> {
        let is_expectation = matches!(&*index.expr, Expr::Path(name) if name.path.is_ident("E"));
        let Some((variable, statistics)) = scope.moments.as_ref().filter(|_| is_expectation) else {
            return refuse(index, "square brackets are only for a moment in `from_moments`, such as `E[x]`");
        };
        let x = self.graph.symbol(Symbol::Value);
        let written = self.read(&index.index, &scope.with(variable, x))?;
        match statistics.iter().position(|&statistic| statistic == written) {
            Some(_) if self.graph.as_number(written).is_some() => Ok(written),
            Some(position) => Ok(self.graph.symbol(Symbol::Moment(position))),
            None => refuse(&index.index, "expected one of the family's statistics, as it is declared"),
        }
    }

    /// `yes` where `condition` holds, and `no` elsewhere.
    pub(super) fn choose(&mut self, condition: &Expr, yes: Id, no: Id, scope: &Scope) -> syn::Result<Id> {
        let expected = "expected a comparison, such as `a < 0`";
        let binary = match without_parentheses(condition) {
            Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => {
                return self.choose(&unary.expr, no, yes, scope);
            }
            Expr::Binary(binary) => binary,
            _ => return refuse(condition, expected),
        };
        if let BinOp::And(_) | BinOp::Or(_) = binary.op {
            if self.graph.has_loop(yes) || self.graph.has_loop(no) {
                // Nested choices would share a branch, which would then run whether or not it is taken.
                let (zero, one) = (self.graph.whole(0), self.graph.whole(1));
                let holds = self.choose(condition, one, zero, scope)?;
                return Ok(self.graph.select(Comparison::Below, [zero, holds, yes, no]));
            }
            let second = self.choose(&binary.right, yes, no, scope)?;
            let (yes, no) = if matches!(binary.op, BinOp::And(_)) { (second, no) } else { (yes, second) };
            return self.choose(&binary.left, yes, no, scope);
        }
        let (left, right) = (self.read(&binary.left, scope)?, self.read(&binary.right, scope)?);
        let (comparison, operands) = match binary.op {
            BinOp::Lt(_) => (Comparison::Below, [left, right, yes, no]),
            BinOp::Gt(_) => (Comparison::Below, [right, left, yes, no]),
            BinOp::Le(_) => (Comparison::AtMost, [left, right, yes, no]),
            BinOp::Ge(_) => (Comparison::AtMost, [right, left, yes, no]),
            BinOp::Eq(_) => (Comparison::Equals, [left, right, yes, no]),
            BinOp::Ne(_) => (Comparison::Equals, [left, right, no, yes]),
            _ => return refuse(condition, expected),
        };
        Ok(self.graph.select(comparison, operands))
    }
}
