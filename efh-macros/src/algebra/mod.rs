//! Formulas as a hash-consed graph, and what can be done with them.

mod differentiate;
mod evaluate;
mod graph;
mod interval;
mod notation;
mod number;
mod primitives;
mod rewrite;
mod rewrite_special;
// A copy of the runtime's file, so that constants fold to the values that generated code computes.
mod special;
#[cfg(test)]
mod tests;

pub use graph::{Comparison, Graph, Id, Node, Summed, Symbol};
pub use interval::Interval;
pub use notation::subscript;
pub use number::Number;
pub use primitives::{Code, Draw, Primitive};
