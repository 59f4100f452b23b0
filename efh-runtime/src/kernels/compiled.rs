//! The kernels of each precision, compiled once in this crate rather than in every user's.

use fearless_simd::Level;

use super::{Nonzeros, Panel, Panels, View, ViewMut, dense, nonzeros, row_sums, transpose};
use crate::contract::Kernel;
use crate::numeric::Float;

type List<T> = fn(Level, View<T>, usize, Kernel, usize, &mut Nonzeros<T>) -> bool;

/// The entry points. Each dispatches on the level that it is given.
pub struct Kernels<T: Float> {
    pub(super) dense: fn(Level, View<T>, Panel<T>, ViewMut<T>),
    pub(super) sparse: fn(Level, &Nonzeros<T>, Panel<T>, ViewMut<T>),
    pub(super) list: List<T>,
    pub(super) transpose_rows: fn(Level, View<T>, usize, ViewMut<T>),
    pub(super) transpose_panels: fn(Level, &Panels<T>, &mut Panels<T>),
}

impl<T: Float> Kernels<T> {
    const fn new() -> Self {
        Self {
            dense: dense::add_product,
            sparse: row_sums::add_product,
            list: nonzeros::list,
            transpose_rows: transpose::of_rows,
            transpose_panels: transpose::of_panels,
        }
    }
}

/// A precision that has kernels. Other crates cannot name this trait, which seals [`Float`].
pub trait HasKernels: Sized {
    #[doc(hidden)]
    fn kernels() -> &'static Kernels<Self>
    where
        Self: Float;
}

// A static is instantiated in the crate that defines it; a constant would not be.
static SINGLE: Kernels<f32> = Kernels::new();
static DOUBLE: Kernels<f64> = Kernels::new();

impl HasKernels for f32 {
    #[inline]
    fn kernels() -> &'static Kernels<f32> {
        &SINGLE
    }
}

impl HasKernels for f64 {
    #[inline]
    fn kernels() -> &'static Kernels<f64> {
        &DOUBLE
    }
}
