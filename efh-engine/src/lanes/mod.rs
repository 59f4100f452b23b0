//! A mixture's scores and hybrid moments, with lanes across rows.
//!
//! Each component's exponent λₖ + (θ + Wₖ)·f is a polynomial in a row's features. Those are its statistics,
//! except that a long x xᵀ is never written out.

mod exponents;
mod features;
mod pass;
mod tally;

pub(crate) use exponents::Exponents;
pub(crate) use features::Features;
pub(crate) use pass::Pass;
