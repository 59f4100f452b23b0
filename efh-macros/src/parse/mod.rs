//! The first pass: tokens become a small tree that keeps its spans.

mod family;
mod layer;
mod options;
mod tokens;

pub use family::{FamilyDeclaration, Table};
pub use layer::{Block, Couple, FamilyUse, Layer, Size};
pub use options::{Declaration, declaration, remove_derive};
pub use tokens::{mentions, without_parentheses};
