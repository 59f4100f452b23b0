//! Functions of whole vectors, which the formulas of block families are written in.
//!
//! A reduction is a module with its `value`. One that a log-partition may use also has its derivatives, times
//! a scale: one term of the chain rule. `gradient` and `hessian` write the only term, while `add_gradient` and
//! `add_hessian` add one of several.

mod exponentials;
mod hessian;
pub mod inverse_form;
pub mod ln_det;
pub mod ln_orderings;
pub mod logsumexp;
pub mod normal_draws;
mod numbers;
pub mod packed;
pub(crate) mod small_softmax;
pub mod softmax_draws;
pub mod squared_norm;
#[cfg(test)]
mod tests;

pub use hessian::Hessian;
pub use numbers::{length, negative, positive};
