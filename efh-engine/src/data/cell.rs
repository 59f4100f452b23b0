//! The types that a data set is built from.

use std::fmt::Debug;

/// A type that a [`Dataset`](super::Dataset) is built from: any primitive number type, `bool`, or an
/// `Option` of one, whose `None` is a missing cell.
pub trait Cell: Sealed {}

pub trait Sealed: Copy + PartialEq + Debug + Send + Sync + 'static {
    const ZERO: Self;
    const ONE: Self;

    fn widened(self) -> f64;
    fn narrowed(self) -> f32;
    /// Whether the value is `None`, or is finite and an `f64` holds it exactly.
    fn fits_f64(self) -> bool;
    /// Whether an `f32` holds the value exactly.
    fn fits_f32(self) -> bool;

    /// Whether it is a whole number from 0 to 255. The first test is decided as it compiles for `u8`.
    #[inline(always)]
    fn fits_byte(self) -> bool {
        size_of::<Self>() == 1 && self.narrowed() >= 0.0 || f32::from(self.low_byte()) == self.narrowed()
    }

    /// The value if it does. Unlike a cast, the sum vectorises.
    #[inline(always)]
    fn low_byte(self) -> u8 {
        (self.narrowed() + (1 << 23) as f32).to_bits() as u8
    }
}

macro_rules! cells {
    ($($cell:ty),* => $zero:literal, $one:literal, |$x:ident| $number:expr, $fits_f64:expr, $fits_f32:expr) => {$(
        impl Cell for $cell {}

        impl Sealed for $cell {
            const ZERO: Self = $zero;
            const ONE: Self = $one;

            #[inline(always)]
            fn widened(self) -> f64 {
                let $x = self;
                $number as f64
            }

            #[inline(always)]
            fn narrowed(self) -> f32 {
                let $x = self;
                $number as f32
            }

            #[inline(always)]
            fn fits_f64(self) -> bool {
                let $x = self;
                $fits_f64
            }

            #[inline(always)]
            fn fits_f32(self) -> bool {
                let $x = self;
                $fits_f32
            }
        }
    )*};
}

cells!(bool => false, true, |_x| u8::from(_x), true, true);
cells!(u8, i8, u16, i16 => 0, 1, |_x| _x, true, true);
cells!(u32, i32, u64, i64, u128, i128, usize, isize => 0, 1, |x| x,
    fits_mantissa(x.abs_diff(0), f64::MANTISSA_DIGITS),
    fits_mantissa(x.abs_diff(0), f32::MANTISSA_DIGITS));
cells!(f32 => 0.0, 1.0, |_x| _x, _x.is_finite(), true);
cells!(f64 => 0.0, 1.0, |x| x, x.is_finite(), f64::from(x as f32) == x);

impl<V: Cell> Cell for Option<V> {}

impl<V: Cell> Sealed for Option<V> {
    const ZERO: Self = Some(V::ZERO);
    const ONE: Self = Some(V::ONE);

    fn widened(self) -> f64 {
        self.map_or(f64::NAN, V::widened)
    }

    fn narrowed(self) -> f32 {
        self.map_or(f32::NAN, V::narrowed)
    }

    fn fits_f64(self) -> bool {
        self.is_none_or(V::fits_f64)
    }

    fn fits_f32(self) -> bool {
        self.is_none_or(V::fits_f32)
    }
}

#[inline(always)]
fn fits_mantissa(magnitude: impl TryInto<u128>, digits: u32) -> bool {
    magnitude
        .try_into()
        .is_ok_and(|bits: u128| bits >> digits == 0 || bits >> bits.trailing_zeros() >> digits == 0)
}
