//! The compiler's tests that run in process.

mod algebra;
mod attributes;
mod explanations;
mod families;
mod mutations;
mod own_families;
mod properties;
mod snapshots;
mod verdicts;

use crate::algebra::Symbol;
use crate::derive::{Operator, Program, Step};

/// Runs a program, passing each step's result through `round`.
fn run(program: &Program, round: fn(f64) -> f64, symbols: impl Fn(Symbol) -> f64) -> Vec<f64> {
    let mut values: Vec<f64> = Vec::new();
    for step in &program.steps {
        let operands: Vec<f64> = step.operands().iter().map(|&operand| values[operand]).collect();
        values.push(round(match step {
            Step::Literal(bits) => f64::from_bits(*bits),
            Step::Symbol(symbol) => symbols(*symbol),
            Step::Negate(_) => -operands[0],
            Step::Binary(Operator::Add, _) => operands[0] + operands[1],
            Step::Binary(Operator::Subtract, _) => operands[0] - operands[1],
            Step::Binary(Operator::Multiply, _) => operands[0] * operands[1],
            Step::Binary(Operator::Divide, _) => operands[0] / operands[1],
            Step::Call(primitive, _) => (primitive.entry().value)(&operands),
            Step::Select(comparison, _) if comparison.holds(operands[0], operands[1]) => operands[2],
            Step::Select(..) => operands[3],
            Step::Draw(draw, serial, _) => symbols(Symbol::Draw(*draw, *serial)),
            Step::Loop(..) => operands[0],
            Step::Retry => f64::NAN,
        }));
    }
    program.outputs.iter().map(|&output| values[output]).collect()
}
