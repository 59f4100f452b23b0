//! What the drivers and kernels ask of a vector, beyond the arithmetic of formulas.

use fearless_simd::Simd;

use super::{Draws, Float, Real, Stream};

/// The lanes of a vector. No precision or instruction set changes it, so none changes what a seed means.
pub const LANES: usize = 8;

/// `count`, rounded up to whole vectors.
#[inline(always)]
pub const fn padded(count: usize) -> usize {
    count.next_multiple_of(LANES)
}

/// [`LANES`] numbers in the registers of instruction set `S`.
pub trait Vector<S: Simd>: Real {
    /// The number in one lane.
    type Element: Float;

    /// `value` in every lane.
    fn splat(simd: S, value: Self::Element) -> Self;
    /// Reads the lanes from memory.
    fn load(simd: S, values: &[Self::Element; LANES]) -> Self;
    /// The same, with the instruction set that `self` lends.
    fn with_lanes(self, values: &[Self::Element; LANES]) -> Self;
    /// Writes the lanes to memory.
    fn store(self, values: &mut [Self::Element; LANES]);
    /// The lanes.
    fn to_array(self) -> [Self::Element; LANES];
    /// `self * a + b`, rounded once where `S` has an instruction for that.
    fn mul_add(self, a: Self, b: Self) -> Self;
    /// k and m in [√½, √2) such that `self` = 2ᵏ m, for a positive normal number.
    fn split(self) -> (Self, Self);
    /// The sum of the lanes, in the same order on every machine.
    fn sum(self) -> Self::Element;
    /// The largest lane. A NaN may be passed over.
    fn largest(self) -> Self::Element;
    /// The lanes of `self` and `other` in turn.
    fn interleave(self, other: Self) -> (Self, Self);
    /// One bit for each lane, the first lane lowest.
    fn bitmask(mask: Self::Mask) -> u8;
    /// True in the lanes before `count`, which may exceed [`LANES`].
    fn first_lanes(simd: S, count: usize) -> Self::Mask;
    /// Draws from `stream`, whose state stays in registers until the result is dropped.
    fn draws(simd: S, stream: &mut Stream) -> impl Draws<Self>;
}
