//! Random draws for every lane of a vector at once.

use fearless_simd::Level;
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f64x8, u32x8, u64x8};

use super::elementary::Binary;
use super::lanes::{DoubleLanes, SingleLanes};
use super::{Draws, LANES, Stream, Vector, lane_variates, on_lanes};

/// Eight lanes of xoshiro128++.
pub struct Generator<S: Simd>([u32x8<S>; 4]);

impl<S: Simd> Generator<S> {
    #[inline(always)]
    fn load(simd: S, stream: &Stream) -> Self {
        let mut words = [u32x8::splat(simd, 0); 4];
        for (word, stored) in words.iter_mut().zip(&stream.lanes) {
            *word = u32x8::load_array_ref(simd, stored);
        }
        Self(words)
    }

    #[inline(always)]
    fn store(&self, stream: &mut Stream) {
        let [a, b, c, d] = self.0;
        stream.lanes = [*a, *b, *c, *d];
    }

    #[inline(always)]
    fn bits(&mut self) -> u32x8<S> {
        let [a, b, c, d] = self.0;
        let (sum, c, d) = (a + d, c ^ a, d ^ b);
        self.0 = [a ^ d, b ^ c, c ^ (b << 9), (d << 11) | (d >> 21)];
        ((sum << 7) | (sum >> 25)) + a
    }
}

/// A vector that can be drawn uniformly from (0, 1).
///
/// More bits are drawn than the mantissa holds, so that small values keep their precision: they decide
/// rare events and the normal's tails. Every instruction set rounds them alike.
pub trait Uniform<S: Simd> {
    fn uniform(generator: &mut Generator<S>) -> Self;
}

const fn two_to_minus(exponent: u32) -> f64 {
    1.0 / (1u128 << exponent) as f64
}

impl<S: Simd> Uniform<S> for SingleLanes<S> {
    #[inline(always)]
    fn uniform(generator: &mut Generator<S>) -> Self {
        let whole: f32x8<S> = (generator.bits() >> 1).cast_signed().to_float();
        let centred = whole.mul_add(const { two_to_minus(31) as f32 }, const { two_to_minus(32) as f32 });
        Self(centred.min(const { 1f32.next_down() }))
    }
}

impl<S: Simd> Uniform<S> for DoubleLanes<S> {
    #[inline(always)]
    fn uniform(generator: &mut Generator<S>) -> Self {
        // The last mantissa bits of these two numbers are worth 2⁻³² and 2⁻⁶⁴.
        const HIGH: f64 = (1 << 20) as f64;
        const LOW: f64 = two_to_minus(12);
        let bits: u64x8<S> = generator.bits().combine(generator.bits()).bitcast();
        let high = f64x8::from_bits((bits >> 32) | HIGH.to_bits()) - HIGH;
        let low = f64x8::from_bits((bits & 0xffff_ffff) | LOW.to_bits()) - const { LOW - two_to_minus(65) };
        Self((high + low).min(const { 1f64.next_down() }))
    }
}

type Sampler<T> = fn(Level, &[T; LANES], &mut Stream) -> [T; LANES];

/// A vector whose gamma sampler has a copy that is compiled once, in this crate rather than in every user's.
pub trait Compiled<S: Simd>: Vector<S> {
    const LOG_GAMMA: Sampler<Self::Element>;
}

macro_rules! compiled {
    ($lanes:ident, $float:ident) => {
        impl<S: Simd> Compiled<S> for $lanes<S> {
            const LOG_GAMMA: Sampler<$float> = {
                #[inline(never)]
                fn sampler(level: Level, shapes: &[$float; LANES], stream: &mut Stream) -> [$float; LANES] {
                    on_lanes!(@at level, simd => {
                        let mut draws = $lanes::draws(simd, stream);
                        lane_variates::log_gamma(&mut draws, $lanes::load(simd, shapes)).to_array()
                    })
                }
                sampler
            };
        }
    };
}

compiled!(SingleLanes, f32);
compiled!(DoubleLanes, f64);

/// A stream's vector generator, borrowed into registers.
pub struct LaneDraws<'a, S: Simd, V> {
    generator: Generator<S>,
    /// Normal draws come in pairs; this is the second of the last pair.
    spare: Option<V>,
    stream: &'a mut Stream,
}

impl<'a, S: Simd, V> LaneDraws<'a, S, V> {
    #[inline(always)]
    pub fn new(simd: S, stream: &'a mut Stream) -> Self {
        Self { generator: Generator::load(simd, stream), spare: None, stream }
    }

    /// Lends the generator to a compiled sampler.
    #[inline(always)]
    fn call(&mut self, sampler: Sampler<V::Element>, parameter: V) -> V
    where
        V: Vector<S>,
    {
        let simd = self.generator.0[0].simd;
        self.generator.store(self.stream);
        let drawn = sampler(simd.level(), &parameter.to_array(), self.stream);
        self.generator = Generator::load(simd, self.stream);
        V::load(simd, &drawn)
    }
}

impl<S: Simd, V> Drop for LaneDraws<'_, S, V> {
    #[inline(always)]
    fn drop(&mut self) {
        self.generator.store(self.stream);
    }
}

impl<S: Simd, V: Binary<S> + Uniform<S> + Compiled<S>> Draws<V> for LaneDraws<'_, S, V> {
    #[inline(always)]
    fn uniform(&mut self) -> V {
        V::uniform(&mut self.generator)
    }

    #[inline(always)]
    fn stream(&mut self) -> &mut Stream {
        self.stream
    }

    /// Box and Muller's method, from the sine and cosine of half the angle.
    #[inline(always)]
    fn normal(&mut self) -> V {
        if let Some(spare) = self.spare.take() {
            return spare;
        }
        let radius = self.uniform().rayleigh();
        let turns = self.uniform() - 0.5;
        let (sine, cosine) = (turns.sine_pi(), turns.cosine_pi());
        self.spare = Some(radius * (cosine - sine) * (cosine + sine));
        radius * (sine + sine) * cosine
    }

    #[inline(always)]
    fn log_gamma(&mut self, shape: V) -> V {
        self.call(V::LOG_GAMMA, shape)
    }

    /// It is inlined, since a call would cost as much as a draw at small rates.
    #[inline(always)]
    fn poisson(&mut self, rate: V) -> V {
        lane_variates::poisson(self, rate)
    }

    #[inline(always)]
    fn binomial(&mut self, trials: V, probability: V) -> V {
        lane_variates::binomial(self, trials, probability)
    }
}
