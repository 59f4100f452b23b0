//! The first pass: tokens become a small tree that keeps its spans.

pub mod blocks;
mod family;
mod layer;
mod limits;
mod mixture;
mod options;
mod own_family;
mod record;
mod tokens;

pub use family::{FamilyDeclaration, Table};
pub use layer::{Block, Couple, FamilyUse, Layer, Size};
pub use limits::item_within_limits;
pub use mixture::MIXTURE;
pub use options::{Declaration, declaration, lone_family, remove_derive};
pub use own_family::OwnFamily;
pub use record::{Field, Record};
pub use tokens::{mentions, without_parentheses};
