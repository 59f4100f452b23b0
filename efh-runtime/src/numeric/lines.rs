//! The vectors of the matrix kernels: a cache line of numbers, in as many registers as that takes.
//!
//! Formulas and random streams keep to [`LANES`] lanes on every processor. Kernels need not.

use std::ops::{Add, BitAnd, BitXor, Div, Mul, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16, f64x8, i32x16};

use super::LANES;

/// The numbers of type `T` in a line.
pub const fn line_length<T>() -> usize {
    64 / size_of::<T>()
}

/// An instruction set. A value is proof that the processor has it.
pub trait Registers: Copy {
    /// The lines that its registers hold at once.
    const LINES: usize;
    /// The same processor, for vectors of [`LANES`].
    type Simd: Simd;
    type Single: Line<Self, f32>;
    type Double: Line<Self, f64>;
    type Words: Words<Self>;

    fn simd(self) -> Self::Simd;
}

/// Sixteen `f32` or eight `f64`.
pub trait Line<R: Registers, T>:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn splat(registers: R, value: T) -> Self;
    /// Reads the start of `values`, which are whole vectors. Lanes past their end are zero.
    fn load(registers: R, values: &[T]) -> Self;
    /// Writes as many whole vectors as fit.
    fn store(self, values: &mut [T]);
    /// `self * a + b`, rounded once where there is an instruction for that.
    fn mul_add(self, a: Self, b: Self) -> Self;
    /// The larger of the two, or `other` if either is NaN.
    fn max(self, other: Self) -> Self;
    /// The smaller of the two, or `other` if either is NaN.
    fn min(self, other: Self) -> Self;
    /// 1 in the lanes where `self < other`, and 0 elsewhere.
    fn below(self, other: Self) -> Self;
    /// A bit for each lane that differs, the first lane lowest.
    fn differs(self, other: Self) -> u16;
    /// Moves the lowest bits of the mantissa into the exponent.
    fn into_exponent(self) -> Self;
    /// The same 64 bytes.
    fn of_bits(words: R::Words) -> Self;
    fn bits(self) -> R::Words;
}

/// Sixteen `i32`, whose sums wrap.
pub trait Words<R: Registers>:
    Copy + Add<Output = Self> + BitAnd<Output = Self> + BitXor<Output = Self>
{
    fn splat(registers: R, value: i32) -> Self;
    fn load(registers: R, values: &[i32; 16]) -> Self;
    fn store(self, values: &mut [i32; 16]);
    /// `self << bits`.
    fn raised(self, bits: u32) -> Self;
    /// `self >> bits`, which keeps the sign.
    fn lowered(self, bits: u32) -> Self;
    /// The same with zeros shifted in.
    fn lowered_unsigned(self, bits: u32) -> Self;
    /// The lanes of `self` and `other` in turn.
    fn interleave(self, other: Self) -> (Self, Self);
    fn to_single(self) -> R::Single;
    /// Rounds towards zero. A lane that does not fit gives any number.
    fn of_single(line: R::Single) -> Self;
}

impl<S: Simd> Registers for S {
    const LINES: usize = 8;
    type Simd = S;
    type Single = f32x16<S>;
    type Double = f64x8<S>;
    type Words = i32x16<S>;

    #[inline(always)]
    fn simd(self) -> S {
        self
    }
}

macro_rules! arithmetic {
    ($float:ident) => {
        #[inline(always)]
        fn splat(simd: S, value: $float) -> Self {
            SimdBase::splat(simd, value)
        }

        #[inline(always)]
        fn mul_add(self, a: Self, b: Self) -> Self {
            SimdFloat::mul_add(self, a, b)
        }

        #[inline(always)]
        fn max(self, other: Self) -> Self {
            other.simd_lt(self).select(self, other)
        }

        #[inline(always)]
        fn min(self, other: Self) -> Self {
            self.simd_lt(other).select(self, other)
        }

        #[inline(always)]
        fn below(self, other: Self) -> Self {
            self.simd_lt(other).select(SimdBase::splat(self.simd, 1.0), SimdBase::splat(self.simd, 0.0))
        }

        #[inline(always)]
        fn into_exponent(self) -> Self {
            Self::from_bits(self.to_bits() << ($float::MANTISSA_DIGITS - 1))
        }

        #[inline(always)]
        fn of_bits(words: i32x16<S>) -> Self {
            words.bitcast()
        }

        #[inline(always)]
        fn bits(self) -> i32x16<S> {
            self.bitcast()
        }
    };
}

impl<S: Simd> Line<S, f32> for f32x16<S> {
    arithmetic!(f32);

    /// Half by half, which takes fewer steps than a mask of sixteen does.
    #[inline(always)]
    fn differs(self, other: Self) -> u16 {
        let ((low, high), (other_low, other_high)) = (self.split(), other.split());
        !(low.simd_eq(other_low).to_bitmask() | high.simd_eq(other_high).to_bitmask() << LANES) as u16
    }

    #[inline(always)]
    fn load(simd: S, values: &[f32]) -> Self {
        let vectors = values.as_chunks::<LANES>().0;
        let [low, high] = [vectors.first().unwrap_or(&[0.0; LANES]), vectors.get(1).unwrap_or(&[0.0; LANES])];
        f32x8::load_array_ref(simd, low).combine(f32x8::load_array_ref(simd, high))
    }

    #[inline(always)]
    fn store(self, values: &mut [f32]) {
        let (low, high) = self.split();
        for (values, vector) in values.as_chunks_mut().0.iter_mut().zip([low, high]) {
            vector.store_array(values);
        }
    }
}

impl<S: Simd> Line<S, f64> for f64x8<S> {
    arithmetic!(f64);

    #[inline(always)]
    fn differs(self, other: Self) -> u16 {
        (!self.simd_eq(other)).to_bitmask() as u16
    }

    #[inline(always)]
    fn load(simd: S, values: &[f64]) -> Self {
        Self::load_array_ref(simd, values.first_chunk().unwrap_or(&[0.0; LANES]))
    }

    #[inline(always)]
    fn store(self, values: &mut [f64]) {
        if let Some(values) = values.first_chunk_mut() {
            self.store_array(values);
        }
    }
}

impl<S: Simd> Words<S> for i32x16<S> {
    #[inline(always)]
    fn splat(simd: S, value: i32) -> Self {
        SimdBase::splat(simd, value)
    }

    #[inline(always)]
    fn load(simd: S, values: &[i32; 16]) -> Self {
        Self::load_array_ref(simd, values)
    }

    #[inline(always)]
    fn store(self, values: &mut [i32; 16]) {
        self.store_array(values);
    }

    #[inline(always)]
    fn raised(self, bits: u32) -> Self {
        self << bits
    }

    #[inline(always)]
    fn lowered(self, bits: u32) -> Self {
        self >> bits
    }

    #[inline(always)]
    fn lowered_unsigned(self, bits: u32) -> Self {
        (self.cast_unsigned() >> bits).cast_signed()
    }

    #[inline(always)]
    fn interleave(self, other: Self) -> (Self, Self) {
        SimdBase::interleave(self, other)
    }

    #[inline(always)]
    fn to_single(self) -> f32x16<S> {
        self.to_float()
    }

    #[inline(always)]
    fn of_single(line: f32x16<S>) -> Self {
        line.to_int()
    }
}
