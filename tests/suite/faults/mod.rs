//! Inputs on which libraries of this kind often fail, each with its derived result.

mod batches;
mod cancellation;
mod constraints;
mod data;
mod draws;
mod precision;
