//! Inputs on which libraries of this kind often fail, each with its derived result.

mod batches;
mod constraints;
mod data;
mod draws;
mod precision;
