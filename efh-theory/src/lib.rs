//! The mathematics that efh's compiler and its runtime both use, so that the two cannot disagree.

pub mod finite;
mod interval;
mod side;
pub mod special;

pub use interval::Interval;
pub use side::Side;

/// The most free statistics that a family may have.
pub const MAX_STATISTICS: usize = 8;

/// Whether `f32` may cancel in any model of this structure: between components that lie far apart, in a visible unit
/// whose origin a total rules out, or in a joint precision that is nearly singular.
pub fn needs_f64(
    is_mixture: bool,
    has_total: bool,
    has_origin: bool,
    constraints: &[finite::Constraint],
) -> bool {
    is_mixture || has_total && has_origin || constraints.contains(&finite::Constraint::JointPrecision)
}
