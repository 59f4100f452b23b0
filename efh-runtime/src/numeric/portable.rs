//! The vectors that generated formulas run on, which are compiled again for every model.
//!
//! A release build inlines a formula into AVX2 or NEON code. That is slow to compile, so a debug build, and an x86
//! processor without AVX2, use vectors whose every operation is a call into this crate. Both give the same bits.

use std::array;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::lanes::{DoubleLanes, SingleLanes};
use super::{Draws, LANES, Real, Stream, Vector, on_lanes};

/// What the loops over a block ask of a vector of `T`. `self` lends its instruction set.
pub trait FormulaLanes<T>: Real {
    fn read(self, values: &[T; LANES]) -> Self;

    fn values(self) -> [T; LANES];

    /// Zeros from lane `count` on.
    fn first(self, count: usize) -> Self;

    /// The sum of the lanes, in the same order on every machine.
    fn total(self) -> T;

    fn draws_from(self, stream: &mut Stream) -> impl Draws<Self>;
}

/// `on_formula_lanes!(T, zero => expression)` evaluates the expression with a vector of zeros of `T`.
macro_rules! on_formula_lanes {
    ($float:ty, $zero:ident => $body:expr) => {
        'lanes: {
            #[cfg(all(not(debug_assertions), target_arch = "x86_64"))]
            if let Some(avx2) = ::fearless_simd::Level::new().as_avx2() {
                let result = $crate::numeric::on_formula_lanes!(@inlined avx2, $float, $zero => $body);
                break 'lanes result;
            }
            #[cfg(all(not(debug_assertions), target_arch = "aarch64"))]
            if let Some(neon) = ::fearless_simd::Level::new().as_neon() {
                let result = $crate::numeric::on_formula_lanes!(@inlined neon, $float, $zero => $body);
                break 'lanes result;
            }
            let $zero = <<$float as $crate::numeric::Float>::Portable>::default();
            let result = $body;
            break 'lanes result;
        }
    };
    (@inlined $simd:ident, $float:ty, $zero:ident => $body:expr) => {
        $crate::numeric::on_lanes!(@with $simd, simd => {
            let $zero: <$float as $crate::numeric::Float>::Lanes<_> = $crate::numeric::Vector::splat(simd, Default::default());
            $body
        })
    };
}

pub(crate) use on_formula_lanes;

#[derive(Clone, Copy, Default)]
pub struct Portable<T>([T; LANES]);

pub struct PortableDraws<'a, T> {
    stream: &'a mut Stream,
    /// The second of the last pair of normal draws.
    spare: Option<Portable<T>>,
}

macro_rules! operators {
    ($float:ident: $($operator:ident $method:ident),*) => {$(
        impl $operator for Portable<$float> {
            type Output = Self;

            #[inline(never)]
            fn $method(self, other: Self) -> Self {
                Self(array::from_fn(|lane| self.0[lane].$method(other.0[lane])))
            }
        }

        impl $operator<f64> for Portable<$float> {
            type Output = Self;

            #[inline(never)]
            fn $method(self, other: f64) -> Self {
                Self(self.0.map(|value| value.$method(other as $float)))
            }
        }
    )*};
}

/// Methods that are those of the machine's own vectors.
macro_rules! native {
    ($lanes:ident: $(fn $name:ident(self $(, $other:ident)?);)*) => {$(
        #[inline(never)]
        fn $name(self $(, $other: Self)?) -> Self {
            Self(on_lanes!(simd => $lanes::load(simd, &self.0).$name($($lanes::load(simd, &$other.0))?).to_array()))
        }
    )*};
}

macro_rules! comparisons {
    ($($name:ident $operator:tt),*) => {$(
        #[inline(never)]
        fn $name(self, other: Self) -> u8 {
            (0..LANES).fold(0, |mask, lane| mask | u8::from(self.0[lane] $operator other.0[lane]) << lane)
        }
    )*};
}

macro_rules! portable {
    ($float:ident, $lanes:ident) => {
        operators!($float: Add add, Sub sub, Mul mul, Div div);

        impl Neg for Portable<$float> {
            type Output = Self;

            #[inline(never)]
            fn neg(self) -> Self {
                Self(self.0.map(Neg::neg))
            }
        }

        impl Real for Portable<$float> {
            type Mask = u8;

            comparisons!(below <, at_most <=, equals ==);

            native! { $lanes:
                fn abs(self); fn floor(self); fn sqrt(self); fn min(self, other); fn max(self, other);
                fn exp(self); fn exp_m1(self); fn ln(self); fn ln_1p(self); fn ln_1m_exp(self);
                fn softplus(self); fn sigmoid(self); fn tanh(self);
            }

            #[inline(never)]
            fn constant(self, value: f64) -> Self {
                Self([value as $float; LANES])
            }

            fn any(mask: u8) -> bool {
                mask != 0
            }

            #[inline(never)]
            fn select(mask: u8, yes: Self, no: Self) -> Self {
                Self(array::from_fn(|lane| [no.0[lane], yes.0[lane]][usize::from(mask >> lane & 1)]))
            }

            fn each_lane<const N: usize, const M: usize>(
                inputs: [Self; N],
                mut formula: impl FnMut([f64; N]) -> [f64; M],
            ) -> [Self; M] {
                let mut outputs = [Self::default(); M];
                for lane in 0..LANES {
                    let results = formula(array::from_fn(|i| inputs[i].0[lane] as f64));
                    (0..M).for_each(|i| outputs[i].0[lane] = results[i] as $float);
                }
                outputs
            }
        }

        impl FormulaLanes<$float> for Portable<$float> {
            fn read(self, values: &[$float; LANES]) -> Self {
                Self(*values)
            }

            fn values(self) -> [$float; LANES] {
                self.0
            }

            #[inline(never)]
            fn first(self, count: usize) -> Self {
                Self(array::from_fn(|lane| if lane < count { self.0[lane] } else { 0.0 }))
            }

            #[inline(never)]
            fn total(self) -> $float {
                on_lanes!(simd => $lanes::load(simd, &self.0).sum())
            }

            fn draws_from(self, stream: &mut Stream) -> impl Draws<Self> {
                PortableDraws { stream, spare: None }
            }
        }

        impl Draws<Portable<$float>> for PortableDraws<'_, $float> {
            #[inline(never)]
            fn uniform(&mut self) -> Portable<$float> {
                Portable(on_lanes!(simd => $lanes::draws(simd, self.stream).uniform().to_array()))
            }

            #[inline(never)]
            fn normal(&mut self) -> Portable<$float> {
                self.spare.take().unwrap_or_else(|| {
                    let [first, second] = on_lanes!(simd => {
                        let mut draws = $lanes::draws(simd, self.stream);
                        [draws.normal().to_array(), draws.normal().to_array()]
                    });
                    self.spare = Some(Portable(second));
                    Portable(first)
                })
            }

            fn stream(&mut self) -> &mut Stream {
                self.stream
            }

            #[inline(never)]
            fn log_gamma(&mut self, shape: Portable<$float>) -> Portable<$float> {
                Portable(on_lanes!(simd => $lanes::draws(simd, self.stream).log_gamma($lanes::load(simd, &shape.0)).to_array()))
            }

            #[inline(never)]
            fn poisson(&mut self, rate: Portable<$float>) -> Portable<$float> {
                Portable(on_lanes!(simd => $lanes::draws(simd, self.stream).poisson($lanes::load(simd, &rate.0)).to_array()))
            }

            #[inline(never)]
            fn binomial(&mut self, trials: Portable<$float>, probability: Portable<$float>) -> Portable<$float> {
                Portable(on_lanes!(simd => {
                    $lanes::draws(simd, self.stream).binomial($lanes::load(simd, &trials.0), $lanes::load(simd, &probability.0)).to_array()
                }))
            }
        }
    };
}

portable!(f32, SingleLanes);
portable!(f64, DoubleLanes);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::Float;

    /// Every operation and every kind of draw, on values that include NaN and an infinity.
    #[inline(always)]
    fn everything<T: Float, V: FormulaLanes<T>>(zero: V) -> Vec<u64> {
        let x = zero.read(&[0.3, -2.5, 0.0, 40.0, 1e-9, f64::NAN, f64::INFINITY, 7.0].map(T::from_f64));
        let mut stream = Stream::new(1, [0; 3]);
        let mut draws = zero.draws_from(&mut stream);
        let (y, shape) = (draws.normal(), draws.uniform() * 90.0);
        let mask = (x.below(y) | x.equals(zero)) & !shape.at_most(x);
        let results = [
            [x + y, x - 0.1, x * y / 3.0, -x / y, V::select(mask, x, y), x.min(y), x.max(y), x.first(3)],
            [x.abs(), x.floor(), x.sqrt(), x.exp(), x.exp_m1(), x.ln(), x.ln_1p(), (-x).ln_1m_exp()],
            [
                x.softplus(),
                x.sigmoid(),
                x.tanh(),
                draws.poisson(shape),
                draws.log_gamma(shape),
                draws.normal(),
                draws.normal(),
                draws.binomial(shape.floor(), y.sigmoid()),
            ],
        ];
        let values = results.as_flattened().iter().flat_map(|result| result.values()).chain([y.total()]);
        values.map(|value| if value.to_f64().is_nan() { 0 } else { value.to_f64().to_bits() }).collect()
    }

    #[test]
    fn they_give_the_bits_of_the_machines_own_vectors() {
        assert_eq!(
            everything(Portable([0_f32; LANES])),
            on_lanes!(simd => everything(SingleLanes::splat(simd, 0.0)))
        );
        assert_eq!(
            everything(Portable([0_f64; LANES])),
            on_lanes!(simd => everything(DoubleLanes::splat(simd, 0.0)))
        );
    }
}
