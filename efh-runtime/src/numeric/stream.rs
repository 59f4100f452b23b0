//! Seeded streams of random bits. The generators are Blackman and Vigna's xoshiro family.

use std::array;
use std::convert::Infallible;

use rand::{RngExt, TryRng};
use rand_distr::StandardNormal;

use super::{Draws, Float, LANES, Line, Registers, Words};

/// A stream of random numbers: one generator for each lane of a vector or a line, and one for scalars.
#[derive(Clone, Debug)]
pub struct Stream {
    /// The four words of xoshiro128++, for each lane.
    pub(super) lanes: [[u32; LANES]; 4],
    /// The same for each lane of a line.
    lines: [[i32; 16]; 4],
    /// The state of xoshiro256++.
    scalar: [u64; 4],
}

/// One step of SplitMix64.
fn split_mix(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (*state ^ (*state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

impl Stream {
    /// The stream that `path` names under `seed`. Different arguments give independent streams.
    pub fn new(seed: u64, path: [u64; 3]) -> Self {
        let mut key = path.into_iter().fold(seed, |mut key, step| split_mix(&mut key) ^ step);
        key = split_mix(&mut key);
        let mut lanes = [[0; LANES]; 4];
        for pair in lanes.as_flattened_mut().as_chunks_mut().0 {
            let bits = split_mix(&mut key);
            *pair = [bits as u32, (bits >> 32) as u32];
        }
        let (scalar, mut lines) = (array::from_fn(|_| split_mix(&mut key)), [[0; 16]; 4]);
        for pair in lines.as_flattened_mut().as_chunks_mut().0 {
            let bits = split_mix(&mut key);
            *pair = [bits as i32, (bits >> 32) as i32];
        }
        Self { lanes, lines, scalar }
    }

    #[inline]
    fn bits(&mut self) -> u64 {
        let [a, b, c, d] = self.scalar;
        self.scalar = [a ^ d ^ b, b ^ c ^ a, c ^ a ^ (b << 17), (d ^ b).rotate_left(45)];
        a.wrapping_add(d).rotate_left(23).wrapping_add(a)
    }
}

/// A stream's generator for lines, in registers until it is [returned](Self::finish).
pub struct LineDraws<R: Registers>([R::Words; 4]);

impl<R: Registers> LineDraws<R> {
    #[inline(always)]
    pub fn new(registers: R, stream: &Stream) -> Self {
        let [a, b, c, d] = &stream.lines;
        Self([
            R::Words::load(registers, a),
            R::Words::load(registers, b),
            R::Words::load(registers, c),
            R::Words::load(registers, d),
        ])
    }

    #[inline(always)]
    pub fn bits(&mut self) -> R::Words {
        let [a, b, c, d] = self.0;
        let (sum, c, d) = (a + d, c ^ a, d ^ b);
        self.0 = [a ^ d, b ^ c, c ^ b.raised(9), d.raised(11) ^ d.lowered_unsigned(21)];
        (sum.raised(7) ^ sum.lowered_unsigned(25)) + a
    }

    /// Uniform on (0, 1), from 31 bits in `f32`, so that small values keep their precision, and from 52 in `f64`.
    #[inline(always)]
    pub fn uniform<T: Float>(&mut self, registers: R) -> T::Line<R> {
        if size_of::<T>() == 4 {
            // Just under 2⁻³¹, as the largest draws are rounded up to 2³¹.
            const STEP: f32 = (1.0 / (1_u32 << 31) as f32).next_down();
            let whole = self.bits().lowered_unsigned(1).to_single();
            return T::Line::of_bits(
                whole
                    .mul_add(R::Single::splat(registers, STEP), R::Single::splat(registers, STEP / 2.0))
                    .bits(),
            );
        }
        let [mantissa, one] = [
            R::Double::splat(registers, f64::MIN_POSITIVE.next_down()).bits(),
            R::Double::splat(registers, 1.0).bits(),
        ];
        T::Line::of_bits((self.bits() & mantissa) ^ one)
            - T::Line::splat(registers, T::from_f64(1f64.next_down()))
    }

    #[inline(always)]
    pub fn finish(self, stream: &mut Stream) {
        for word in 0..4 {
            self.0[word].store(&mut stream.lines[word]);
        }
    }
}

impl TryRng for Stream {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok((self.bits() >> 32) as u32)
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.bits())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        rand::rand_core::utils::fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}

impl Draws<f64> for Stream {
    #[inline]
    fn uniform(&mut self) -> f64 {
        self.sample(rand::distr::Open01)
    }

    #[inline]
    fn normal(&mut self) -> f64 {
        self.sample(StandardNormal)
    }

    #[inline]
    fn stream(&mut self) -> &mut Stream {
        self
    }
}
