//! Functions of whole vectors, which the formulas of block families are written in.
//!
//! A reduction is a module with its `value`. One that a log-partition may use also has `gradient` and
//! `hessian`, which write a multiple of the derivative: one term of the chain rule.

mod exponentials;
pub mod ln_orderings;
pub mod logsumexp;
pub mod softmax_draws;
#[cfg(test)]
mod tests;
