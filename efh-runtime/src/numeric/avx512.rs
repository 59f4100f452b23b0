//! Lines in the registers of AVX-512.
//!
//! `fearless_simd` has these only from Ice Lake on, and this needs just what Skylake has. It is all of efh's `unsafe`,
//! and makes the kernels up to twice as fast.
#![expect(unsafe_code, reason = "intrinsics are unsafe outside a function with their features")]

use std::arch::x86_64::*;
use std::ops::{Add, BitAnd, BitXor, Div, Mul, Sub};

use fearless_simd::Avx2;

use super::lines::{Line, Registers, Words};

/// Proof that the processor has the F, BW, DQ and VL parts of AVX-512.
#[derive(Clone, Copy, Debug)]
pub struct Avx512(Avx2);

impl Avx512 {
    pub(super) fn detect(level: fearless_simd::Level) -> Option<Self> {
        let has_all = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl");
        level.as_avx2().filter(|_| has_all).map(Self)
    }

    /// Runs `work`, which is compiled for these registers as far as it is inlined.
    #[inline(always)]
    pub fn vectorize<R>(self, work: impl FnOnce() -> R) -> R {
        // Those of `Avx2` are all listed, or its methods could not be inlined.
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
        #[target_feature(enable = "avx2,bmi1,bmi2,cmpxchg16b,f16c,fma,fxsr,lzcnt,movbe,popcnt,xsave")]
        fn widely<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` proves the first list, and its `Avx2` the second.
        unsafe { widely(work) }
    }
}

impl Registers for Avx512 {
    const LINES: usize = 32;
    type Simd = Avx2;
    type Single = Single;
    type Double = Double;
    type Words = Whole;

    #[inline(always)]
    fn simd(self) -> Avx2 {
        self.0
    }
}

#[derive(Clone, Copy)]
pub struct Single(__m512);

#[derive(Clone, Copy)]
pub struct Double(__m512d);

#[derive(Clone, Copy)]
pub struct Whole(__m512i);

/// Methods whose bodies are intrinsics.
macro_rules! methods {
    ($(fn $name:ident $arguments:tt $(-> $result:ty)? $body:block)*) => {$(
        #[inline(always)]
        fn $name $arguments $(-> $result)? {
            // SAFETY: every method takes an `Avx512`, or a line, which only one of those can make. Each load and
            // store is unaligned, and covers just the array whose pointer it is given.
            unsafe { $body }
        }
    )*};
}

macro_rules! operators {
    ($line:ident: $($operator:ident $method:ident $intrinsic:ident),*) => {$(
        impl $operator for $line {
            type Output = Self;

            methods! { fn $method(self, other: Self) -> Self { Self($intrinsic(self.0, other.0)) } }
        }
    )*};
}

operators!(Single: Add add _mm512_add_ps, Sub sub _mm512_sub_ps, Mul mul _mm512_mul_ps, Div div _mm512_div_ps);
operators!(Double: Add add _mm512_add_pd, Sub sub _mm512_sub_pd, Mul mul _mm512_mul_pd, Div div _mm512_div_pd);
operators!(Whole: Add add _mm512_add_epi32, BitAnd bitand _mm512_and_si512, BitXor bitxor _mm512_xor_si512);

impl Line<Avx512, f32> for Single {
    methods! {
        fn splat(_: Avx512, value: f32) -> Self { Self(_mm512_set1_ps(value)) }
        fn load(_: Avx512, values: &[f32]) -> Self {
            Self(match (values.first_chunk::<16>(), values.first_chunk::<8>()) {
                (Some(line), _) => _mm512_loadu_ps(line.as_ptr()),
                (_, Some(half)) => _mm512_zextps256_ps512(_mm256_loadu_ps(half.as_ptr())),
                _ => _mm512_setzero_ps(),
            })
        }
        fn store(self, values: &mut [f32]) {
            if let Some(line) = values.first_chunk_mut::<16>() {
                _mm512_storeu_ps(line.as_mut_ptr(), self.0);
            } else if let Some(half) = values.first_chunk_mut::<8>() {
                _mm256_storeu_ps(half.as_mut_ptr(), _mm512_castps512_ps256(self.0));
            }
        }
        fn mul_add(self, a: Self, b: Self) -> Self { Self(_mm512_fmadd_ps(self.0, a.0, b.0)) }
        fn max(self, other: Self) -> Self { Self(_mm512_max_ps(self.0, other.0)) }
        fn min(self, other: Self) -> Self { Self(_mm512_min_ps(self.0, other.0)) }
        fn below(self, other: Self) -> Self { Self(_mm512_maskz_mov_ps(_mm512_cmplt_ps_mask(self.0, other.0), _mm512_set1_ps(1.0))) }
        fn differs(self, other: Self) -> u16 { _mm512_cmpneq_ps_mask(self.0, other.0) }
        fn into_exponent(self) -> Self { Self(_mm512_castsi512_ps(_mm512_slli_epi32::<23>(_mm512_castps_si512(self.0)))) }
        fn of_bits(words: Whole) -> Self { Self(_mm512_castsi512_ps(words.0)) }
        fn bits(self) -> Whole { Whole(_mm512_castps_si512(self.0)) }
    }
}

impl Line<Avx512, f64> for Double {
    methods! {
        fn splat(_: Avx512, value: f64) -> Self { Self(_mm512_set1_pd(value)) }
        fn load(_: Avx512, values: &[f64]) -> Self { Self(_mm512_loadu_pd(values.first_chunk().unwrap_or(&[0.0; 8]).as_ptr())) }
        fn store(self, values: &mut [f64]) {
            if let Some(line) = values.first_chunk_mut::<8>() {
                _mm512_storeu_pd(line.as_mut_ptr(), self.0);
            }
        }
        fn mul_add(self, a: Self, b: Self) -> Self { Self(_mm512_fmadd_pd(self.0, a.0, b.0)) }
        fn max(self, other: Self) -> Self { Self(_mm512_max_pd(self.0, other.0)) }
        fn min(self, other: Self) -> Self { Self(_mm512_min_pd(self.0, other.0)) }
        fn below(self, other: Self) -> Self { Self(_mm512_maskz_mov_pd(_mm512_cmplt_pd_mask(self.0, other.0), _mm512_set1_pd(1.0))) }
        fn differs(self, other: Self) -> u16 { _mm512_cmpneq_pd_mask(self.0, other.0).into() }
        fn into_exponent(self) -> Self { Self(_mm512_castsi512_pd(_mm512_slli_epi64::<52>(_mm512_castpd_si512(self.0)))) }
        fn of_bits(words: Whole) -> Self { Self(_mm512_castsi512_pd(words.0)) }
        fn bits(self) -> Whole { Whole(_mm512_castpd_si512(self.0)) }
    }
}

impl Words<Avx512> for Whole {
    methods! {
        fn splat(_: Avx512, value: i32) -> Self { Self(_mm512_set1_epi32(value)) }
        fn load(_: Avx512, values: &[i32; 16]) -> Self { Self(_mm512_loadu_epi32(values.as_ptr())) }
        fn store(self, values: &mut [i32; 16]) { _mm512_storeu_epi32(values.as_mut_ptr(), self.0) }
        fn raised(self, bits: u32) -> Self { Self(_mm512_sll_epi32(self.0, _mm_cvtsi32_si128(bits as i32))) }
        fn lowered(self, bits: u32) -> Self { Self(_mm512_sra_epi32(self.0, _mm_cvtsi32_si128(bits as i32))) }
        fn lowered_unsigned(self, bits: u32) -> Self { Self(_mm512_srl_epi32(self.0, _mm_cvtsi32_si128(bits as i32))) }
        fn interleave(self, other: Self) -> (Self, Self) {
            let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
            (Self(_mm512_permutex2var_epi32(self.0, low, other.0)), Self(_mm512_permutex2var_epi32(self.0, high, other.0)))
        }
        fn to_single(self) -> Single { Single(_mm512_cvtepi32_ps(self.0)) }
        fn of_single(line: Single) -> Self { Self(_mm512_cvttps_epi32(line.0)) }
    }
}
