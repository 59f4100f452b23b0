//! The kernels of each precision, compiled once in this crate rather than in every user's.

use std::ops::Range;

use fearless_simd::Level;

use super::{
    BitChain, Nonzeros, Odds, Operands, Outer, Panels, Segment, SmallProduct, Tile, View, ViewMut, blend,
    odds, outer, product, small, transpose,
};
use crate::numeric::Float;

type Multiply<T> = fn(Level, View<T>, &[Segment], &Panels<T>, Range<usize>, ViewMut<T>);
type Prepare<T> = fn(Level, &mut Outer<T>, usize, Operands<T>, [&mut [T]; 2]);

/// The entry points. Each dispatches on the level that it is given.
pub struct Kernels<T: Float> {
    pub(super) blend: fn(Level, ViewMut<T>, &[T], f64),
    pub(super) multiply: Multiply<T>,
    pub(super) multiply_sparse: fn(Level, &Nonzeros<T>, &Panels<T>, ViewMut<T>),
    pub(super) prepare_outer: Prepare<T>,
    pub(super) add_outer: fn(Level, &Outer<T>, View<T>, Tile<T>),
    pub(super) small: fn(Level, &SmallProduct<T>, View<T>, ViewMut<T>),
    pub(super) sweep_bits: fn(Level, &[Odds<T>; 2], BitChain<T>, usize),
    pub(super) transpose: fn(Level, usize, &Panels<T>, &mut Panels<T>),
}

impl<T: Float> Kernels<T> {
    const fn new() -> Self {
        Self {
            blend: blend::of_rows,
            multiply: product::of_rows,
            multiply_sparse: product::of_lists,
            prepare_outer: outer::prepare,
            add_outer: outer::add,
            small: small::write,
            sweep_bits: odds::sweep,
            transpose: transpose::of_panels,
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
