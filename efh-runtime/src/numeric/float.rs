//! The two precisions.

use std::fmt::{Debug, Display};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use fearless_simd::Simd;

use super::Vector;
use super::format::Format;
use super::lanes::{DoubleLanes, SingleLanes};
use super::portable::Portable;
use super::{FormulaLanes, Line, Precise, Registers};

/// The precision of a model: `f32` or `f64`. No other type can implement it.
pub trait Float:
    Sealed
    + Format
    + Copy
    + Default
    + Debug
    + Display
    + PartialOrd
    + Send
    + Sync
    + 'static
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
{
    #[doc(hidden)]
    const ZERO: Self;
    #[doc(hidden)]
    const ONE: Self;
    /// The type's name in Rust.
    #[doc(hidden)]
    const NAME: &str;
    /// The gap between 1 and the next number.
    #[doc(hidden)]
    const EPSILON: f64;
    /// The largest finite number.
    #[doc(hidden)]
    const LARGEST: f64;

    #[doc(hidden)]
    type Lanes<S: Simd>: Vector<S, Element = Self> + FormulaLanes<Self>;
    #[doc(hidden)]
    type Line<R: Registers>: Line<R, Self>;
    #[doc(hidden)]
    type Portable: FormulaLanes<Self> + Default;

    #[doc(hidden)]
    fn from_f64(value: f64) -> Self;
    #[doc(hidden)]
    fn to_f64(self) -> f64;
    #[doc(hidden)]
    fn precise(values: &mut [Self]) -> Precise<&mut [f32], &mut [f64]>;
    #[doc(hidden)]
    fn as_single(values: &[Self]) -> Option<&[f32]>;
    #[doc(hidden)]
    fn from_precise<'a>(values: Precise<&'a [f32], &'a [f64]>) -> Option<&'a [Self]>;
}

/// Other crates cannot name this.
pub trait Sealed {}

macro_rules! precision {
    ($float:ident, $lanes:ident, $variant:ident) => {
        impl Sealed for $float {}

        impl Float for $float {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const NAME: &str = stringify!($float);
            const EPSILON: f64 = $float::EPSILON as f64;
            const LARGEST: f64 = $float::MAX as f64;

            type Lanes<S: Simd> = $lanes<S>;
            type Line<R: Registers> = R::$variant;
            type Portable = Portable<$float>;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline]
            fn precise(values: &mut [Self]) -> Precise<&mut [f32], &mut [f64]> {
                Precise::$variant(values)
            }

            #[inline]
            fn as_single(values: &[Self]) -> Option<&[f32]> {
                f32::from_precise(Precise::$variant(values))
            }

            #[inline]
            fn from_precise<'a>(values: Precise<&'a [f32], &'a [f64]>) -> Option<&'a [Self]> {
                if let Precise::$variant(values) = values { Some(values) } else { None }
            }
        }
    };
}

precision!(f32, SingleLanes, Single);
precision!(f64, DoubleLanes, Double);
