//! Seeded streams of random bits. The generators are Blackman and Vigna's xoshiro family.

use std::array;
use std::convert::Infallible;

use rand::{RngExt, TryRng};
use rand_distr::StandardNormal;

use super::{Draws, LANES};

/// A stream of random numbers: one generator for each lane of a vector, and one for scalars.
#[derive(Clone, Debug)]
pub struct Stream {
    /// The four words of xoshiro128++, for each lane.
    pub(super) lanes: [[u32; LANES]; 4],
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
        Self { lanes, scalar: array::from_fn(|_| split_mix(&mut key)) }
    }

    #[inline]
    fn bits(&mut self) -> u64 {
        let [a, b, c, d] = self.scalar;
        self.scalar = [a ^ d ^ b, b ^ c ^ a, c ^ a ^ (b << 17), (d ^ b).rotate_left(45)];
        a.wrapping_add(d).rotate_left(23).wrapping_add(a)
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
