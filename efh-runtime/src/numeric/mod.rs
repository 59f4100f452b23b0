//! Numbers: the two precisions, vector lanes, elementary functions and random draws.

mod real;

pub use real::{Draws, Real};

/// The precision of a model: `f32` or `f64`.
pub trait Float: Copy + 'static {}
impl Float for f32 {}
impl Float for f64 {}
