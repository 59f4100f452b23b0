//! The compiler behind `#[harmonium]` and `family!`.
//!
//! Its passes are `parse`, `model`, `check`, `derive` and `emit`. Formulas live in `algebra`.
//! `efh-macros` runs it inside rustc, and [`describe`] runs it inside a program.

mod algebra;
mod category;
mod check;
mod derive;
mod describe;
mod emit;
mod errors;
pub mod expand;
mod model;
mod parse;
mod relay;
#[cfg(test)]
mod tests;
mod trial;

pub use describe::{DescribedBlock, Description, describe};
