//! The built-in scalar families, each with the `verify()` that [`family!`](crate::family) gives a user's.
//!
//! A model names them bare, as in `visible = Gaussian`, and needs no import. Where declarations share a
//! name, `verify()` checks them all.

efh_macros::built_in_families!();
