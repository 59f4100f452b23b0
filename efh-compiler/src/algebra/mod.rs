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

pub use efh_theory::Interval;
use efh_theory::special;
pub use graph::{Comparison, Graph, Id, Node, Summed, Symbol};
pub use notation::subscript;
pub use number::Number;
pub use primitives::{Code, Draw, Primitive};
