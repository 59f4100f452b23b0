//! The vectors of each precision.

use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f64x8, mask32x8, mask64x8};

use super::draws::LaneDraws;
use super::elementary::{self, Binary};
use super::format::Format;
use super::{Draws, FormulaLanes, LANES, Real, Stream, Vector};

/// Eight `f32`.
#[derive(Clone, Copy, Debug)]
pub struct SingleLanes<S: Simd>(pub(super) f32x8<S>);

/// Eight `f64`.
#[derive(Clone, Copy, Debug)]
pub struct DoubleLanes<S: Simd>(pub(super) f64x8<S>);

macro_rules! operators {
    ($lanes:ident: $($operator:ident $method:ident),*) => {$(
        impl<S: Simd> $operator for $lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }

        impl<S: Simd> $operator<f64> for $lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(self.constant(other))
            }
        }
    )*};
}

/// Methods that `elementary` defines.
macro_rules! polynomials {
    ($($name:ident),*) => {$(
        #[inline(always)]
        fn $name(self) -> Self {
            elementary::$name(self)
        }
    )*};
}

macro_rules! lanes {
    ($lanes:ident, $float:ident, $raw:ident, $mask:ident) => {
        operators!($lanes: Add add, Sub sub, Mul mul, Div div);

        impl<S: Simd> Neg for $lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self(-self.0)
            }
        }

        impl<S: Simd> Real for $lanes<S> {
            type Mask = $mask<S>;

            polynomials!( exp, exp_m1, ln, ln_1p, ln_1m_exp, softplus, sigmoid, tanh);

            #[inline(always)]
            fn constant(self, value: f64) -> Self {
                Self::splat(self.0.simd, value as $float)
            }

            #[inline(always)]
            fn below(self, other: Self) -> Self::Mask {
                self.0.simd_lt(other.0)
            }

            #[inline(always)]
            fn at_most(self, other: Self) -> Self::Mask {
                self.0.simd_le(other.0)
            }

            #[inline(always)]
            fn equals(self, other: Self) -> Self::Mask {
                self.0.simd_eq(other.0)
            }

            #[inline(always)]
            fn select(mask: Self::Mask, yes: Self, no: Self) -> Self {
                Self(mask.select(yes.0, no.0))
            }

            #[inline(always)]
            fn any(mask: Self::Mask) -> bool {
                mask.any_true()
            }

            #[inline(always)]
            fn abs(self) -> Self {
                Self(self.0.abs())
            }

            #[inline(always)]
            fn min(self, other: Self) -> Self {
                Self::select(other.0.is_nan(), other, Self::select(other.below(self), other, self))
            }

            #[inline(always)]
            fn max(self, other: Self) -> Self {
                Self::select(other.0.is_nan(), other, Self::select(self.below(other), other, self))
            }

            #[inline(always)]
            fn floor(self) -> Self {
                Self(self.0.floor())
            }

            #[inline(always)]
            fn sqrt(self) -> Self {
                Self(self.0.sqrt())
            }

            #[inline(always)]
            fn each_lane<const N: usize, const M: usize>(
                inputs: [Self; N],
                mut formula: impl FnMut([f64; N]) -> [f64; M],
            ) -> [Self; M] {
                const { assert!(N > 0, "an input must lend its instruction set") };
                let mut outputs = [inputs[0]; M];
                for lane in 0..LANES {
                    let results = formula(std::array::from_fn(|i| inputs[i].0[lane] as f64));
                    for (output, result) in outputs.iter_mut().zip(results) {
                        output.0[lane] = result as $float;
                    }
                }
                outputs
            }
        }

        impl<S: Simd> Vector<S> for $lanes<S> {
            type Element = $float;

            #[inline(always)]
            fn splat(simd: S, value: $float) -> Self {
                Self($raw::splat(simd, value))
            }

            #[inline(always)]
            fn load(simd: S, values: &[$float; LANES]) -> Self {
                Self($raw::load_array_ref(simd, values))
            }

            #[inline(always)]
            fn with_lanes(self, values: &[$float; LANES]) -> Self {
                Self::load(self.0.simd, values)
            }

            #[inline(always)]
            fn store(self, values: &mut [$float; LANES]) {
                self.0.store_array(values);
            }

            #[inline(always)]
            fn to_array(self) -> [$float; LANES] {
                self.0.to_array()
            }

            #[inline(always)]
            fn mul_add(self, a: Self, b: Self) -> Self {
                Self(self.0.mul_add(a.0, b.0))
            }

            #[inline(always)]
            fn split(self) -> (Self, Self) {
                const LOWEST: $float = FRAC_1_SQRT_2 as $float;
                const INTEGERS: $float = (1u64 << $float::MANTISSA) as $float;
                let bits = self.0.to_bits() + ($float::to_bits(1.0) - LOWEST.to_bits());
                let exponent = $raw::from_bits((bits >> $float::MANTISSA) | INTEGERS.to_bits());
                let mantissa = $raw::from_bits((bits & ((1 << $float::MANTISSA) - 1)) + LOWEST.to_bits());
                (Self(exponent - (INTEGERS + $float::BIAS as $float)), Self(mantissa))
            }

            #[inline(always)]
            fn sum(self) -> $float {
                self.0.reduce_sum()
            }

            #[inline(always)]
            fn largest(self) -> $float {
                self.0.reduce_max()
            }

            #[inline(always)]
            fn interleave(self, other: Self) -> (Self, Self) {
                let (low, high) = self.0.interleave(other.0);
                (Self(low), Self(high))
            }

            #[inline(always)]
            fn bitmask(mask: Self::Mask) -> u8 {
                mask.to_bitmask() as u8
            }

            #[inline(always)]
            fn first_lanes(simd: S, count: usize) -> Self::Mask {
                let positions = Self::load(simd, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
                positions.below(Self::splat(simd, count.min(LANES) as $float))
            }

            #[inline(always)]
            fn draws(simd: S, stream: &mut Stream) -> impl Draws<Self> {
                LaneDraws::<S, Self>::new(simd, stream)
            }
        }

        impl<S: Simd> FormulaLanes<$float> for $lanes<S> {
            #[inline(always)]
            fn read(self, values: &[$float; LANES]) -> Self {
                Self::load(self.0.simd, values)
            }

            #[inline(always)]
            fn values(self) -> [$float; LANES] {
                self.to_array()
            }

            #[inline(always)]
            fn first(self, count: usize) -> Self {
                Self::select(Self::first_lanes(self.0.simd, count), self, self.constant(0.0))
            }

            #[inline(always)]
            fn total(self) -> $float {
                self.sum()
            }

            #[inline(always)]
            fn draws_from(self, stream: &mut Stream) -> impl Draws<Self> {
                LaneDraws::<S, Self>::new(self.0.simd, stream)
            }
        }

        impl<S: Simd> Binary<S> for $lanes<S> {
            type Format = $float;

            polynomials!( rayleigh, sine_pi, cosine_pi);

            #[inline(always)]
            fn into_exponent(self) -> Self {
                Self($raw::from_bits(self.0.to_bits() << $float::MANTISSA))
            }
        }
    };
}

lanes!(SingleLanes, f32, f32x8, mask32x8);
lanes!(DoubleLanes, f64, f64x8, mask64x8);
