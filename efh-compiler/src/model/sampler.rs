//! The part of the formula language that only `sample` may use: draws and rejection loops.

use syn::{Expr, ExprCall, ExprLoop, Stmt};

use super::formula::{Formulas, Scope};
use crate::algebra::{Draw, Graph, Id, Node, Primitive};
use crate::errors::refuse;

/// A draw as it is written.
pub(super) struct WrittenDraw {
    pub name: &'static str,
    pub arguments: &'static [Requirement],
    build: fn(&mut Graph, &[Id]) -> Id,
}

/// What an argument must be, in words and as a test of a constant.
type Requirement = (&'static str, fn(f64) -> bool);

pub(super) const DRAWS: &[WrittenDraw] = &[
    WrittenDraw { name: "uniform", arguments: &[], build: |graph, _| graph.draw(Draw::UNIFORM) },
    WrittenDraw { name: "normal", arguments: &[], build: |graph, _| graph.draw(Draw::NORMAL) },
    WrittenDraw {
        name: "exponential",
        arguments: &[],
        build: |graph, _| {
            let uniform = graph.draw(Draw::UNIFORM);
            let logarithm = graph.call(Primitive::Ln, &[uniform]);
            graph.negate(logarithm)
        },
    },
    WrittenDraw {
        name: "gamma",
        arguments: &[("a shape above 0", |shape| shape > 0.0)],
        // A small shape rounds the draw to 0. Rewriting cancels this exp wherever a logarithm is taken.
        build: |graph, shape| {
            let logarithm = graph.draw_given(Draw::LOG_GAMMA, shape);
            graph.call(Primitive::Exp, &[logarithm])
        },
    },
    WrittenDraw {
        name: "poisson",
        arguments: &[("a rate of at least 0", |rate| rate >= 0.0)],
        build: |graph, rate| graph.draw_given(Draw::POISSON, rate),
    },
    WrittenDraw {
        name: "binomial",
        arguments: &[
            ("a whole number of trials from 0 to 2⁵³", |trials| {
                trials.fract() == 0.0 && (0.0..=2_f64.powi(53)).contains(&trials)
            }),
            ("a probability from 0 to 1", |probability| (0.0..=1.0).contains(&probability)),
        ],
        build: |graph, arguments| graph.draw_given(Draw::BINOMIAL, arguments),
    },
];

impl Formulas {
    pub(super) fn draw(&mut self, draw: &WrittenDraw, call: &ExprCall, arguments: &[Id]) -> syn::Result<Id> {
        for ((&argument, written), (wanted, holds)) in arguments.iter().zip(&call.args).zip(draw.arguments) {
            if let Some(value) = self.graph.constant_value(argument).filter(|&value| !holds(value)) {
                return refuse(written, format!("`{}` cannot draw with {value}: give {wanted}", draw.name));
            }
        }
        Ok((draw.build)(&mut self.graph, arguments))
    }

    pub(super) fn rejection_loop(&mut self, written: &ExprLoop, scope: &Scope) -> syn::Result<Id> {
        if !scope.allows_draws {
            return refuse(written.loop_token, "a `loop` belongs in `sample`");
        }
        let (serial, retry) = (self.graph.serial(), self.graph.retry());
        let body = self.attempt(&written.body.stmts, scope, retry)?;
        if self.graph[body] == Node::Retry {
            return refuse(written.loop_token, "this loop never ends: add `if … { break value }`");
        }
        Ok(self.graph.repeat(serial, body))
    }

    /// The outcome of some statements of a loop, which is `after` if they run to their end.
    fn attempt(&mut self, statements: &[Stmt], scope: &Scope, after: Id) -> syn::Result<Id> {
        match statements {
            [] => Ok(after),
            [Stmt::Expr(Expr::Break(_) | Expr::Continue(_), _), unreached, ..] => {
                refuse(unreached, "this is never reached: remove it")
            }
            [Stmt::Expr(statement, _), rest @ ..] => {
                let after = self.attempt(rest, scope, after)?;
                self.statement(statement, scope, after)
            }
            [_, rest @ ..] => {
                let scope = self.lets(&statements[..1], scope)?;
                self.attempt(rest, &scope, after)
            }
        }
    }

    fn statement(&mut self, statement: &Expr, scope: &Scope, after: Id) -> syn::Result<Id> {
        match statement {
            Expr::Break(exit) if let (None, Some(value)) = (&exit.label, &exit.expr) => {
                self.read(value, scope)
            }
            Expr::Continue(next) if next.label.is_none() => Ok(self.graph.retry()),
            Expr::Block(block) => self.attempt(&block.block.stmts, scope, after),
            Expr::If(choice) => {
                let yes = self.attempt(&choice.then_branch.stmts, scope, after)?;
                let no = match &choice.else_branch {
                    Some((_, otherwise)) => self.statement(otherwise, scope, after)?,
                    None => after,
                };
                self.choose(&choice.cond, yes, no, scope)
            }
            _ => refuse(
                statement,
                "expected `let`, `if`, `continue` or `break value`; nothing carries over from one try to the next",
            ),
        }
    }
}
