//! Gibbs sweeps between two small layers of bits, with no exponential and no division.
//!
//! The odds against a unit, e^−η, are a product with a factor for every four units of the other layer, and
//! a table holds that factor for each of their patterns. The unit is 1 when u (1 + e^−η) < 1.

use efh_runtime::matrix::{Aligned, Panels};
use efh_runtime::numeric::{Float, LANES, Level, Line, LineDraws, Registers, Stream, line_length, on_lines};

use super::small::{MOST_BYTES, MOST_INPUTS, PATTERNS};

/// The most sweeps in one call: every precision counts this far exactly.
pub const MOST_SWEEPS: usize = 1 << 24;

/// The odds against each unit of a layer, given the other.
pub struct Odds<T: Float> {
    /// For each line of units and each vector of inputs, the factor of every pattern.
    factors: Aligned<T>,
    /// The odds when every input is 0. They are infinite in the padding.
    base: Vec<T>,
}

/// One chain. Each row is whole vectors.
pub struct BitChain<'a, T> {
    pub visible: &'a mut [T],
    pub hidden: &'a mut [T],
    /// Every visible state that is drawn is added to these.
    pub counts: &'a mut [T],
    pub stream: &'a mut Stream,
}

impl<T: Float> Odds<T> {
    /// From each unit's η when every input is 0. `None` unless W is small, and no product can leave the
    /// range of normal numbers.
    pub fn new(weights: &Panels<T>, bias: &[f64]) -> Option<Self> {
        let fits = |(column, bias): (usize, &f64)| {
            let weights = (0..weights.rows()).map(|row| weights.get(row, column).to_f64());
            let (down, up) =
                weights.chain([*bias]).fold((0.0, 0.0), |(down, up), w| (down - w.min(0.0), up + w.max(0.0)));
            f64::max(down, up) < T::LARGEST.ln() - 2.0
        };
        if !(1..=MOST_BYTES).contains(&size_of_val(weights.values())) || !bias.iter().enumerate().all(fits) {
            return None;
        }
        let height = weights.rows() / LANES * 2 * PATTERNS;
        let (length, columns) = (line_length::<T>(), weights.columns().next_multiple_of(line_length::<T>()));
        let mut factors = Aligned::zeros(height * columns);
        for (place, factor) in factors.iter_mut().enumerate() {
            let (entry, column) =
                (place / length % height, place / length / height * length + place % length);
            let sum =
                if column < bias.len() { super::small::pattern_sum(weights, entry, column) } else { 0.0 };
            *factor = T::from_f64((-sum).exp());
        }
        let base = (0..columns).map(|unit| bias.get(unit).map_or(f64::INFINITY, |bias| (-bias).exp()));
        Some(Self { factors, base: base.map(T::from_f64).collect() })
    }

    /// Draws the visible layer and then the hidden one, up to [`MOST_SWEEPS`] times.
    #[inline]
    pub fn sweep(odds: &[Self; 2], chain: BitChain<'_, T>, sweeps: usize) {
        sweep(Level::best(), odds, chain, sweeps);
    }
}

pub fn sweep<T: Float>(level: Level, odds: &[Odds<T>; 2], chain: BitChain<'_, T>, sweeps: usize) {
    on_lines!(level, registers => sweep_with(registers, odds, chain, sweeps));
}

#[inline(always)]
fn sweep_with<R: Registers, T: Float>(
    registers: R,
    odds: &[Odds<T>; 2],
    chain: BitChain<'_, T>,
    sweeps: usize,
) {
    let BitChain { visible, hidden, counts, stream } = chain;
    // A byte for each vector of units, and a spare one for the rest of a line.
    let [mut visible_ones, mut hidden_ones] = [[0; MOST_INPUTS + 1]; 2];
    for (unit, _) in hidden.iter().enumerate().filter(|(_, state)| **state > T::ZERO) {
        hidden_ones[unit / LANES] |= 1 << (unit % LANES);
    }
    let [to_visible, to_hidden] = odds.each_ref().map(|odds| (&odds.factors[..], &odds.base[..]));
    let mut draws = LineDraws::new(registers, stream);
    for _ in 0..sweeps {
        draw(
            registers,
            to_visible,
            &hidden_ones[..hidden.len() / LANES],
            &mut draws,
            &mut visible_ones,
            counts,
        );
        draw(
            registers,
            to_hidden,
            &visible_ones[..visible.len() / LANES],
            &mut draws,
            &mut hidden_ones,
            &mut [],
        );
    }
    draws.finish(stream);
    for (states, ones) in [(visible, visible_ones), (hidden, hidden_ones)].into_iter().filter(|_| sweeps > 0)
    {
        for (unit, state) in states.iter_mut().enumerate() {
            *state = T::from_f64((ones[unit / LANES] >> (unit % LANES) & 1).into());
        }
    }
}

#[inline(always)]
fn draw<R: Registers, T: Float>(
    registers: R,
    (mut factors, base): (&[T], &[T]),
    inputs: &[u8],
    draws: &mut LineDraws<R>,
    ones: &mut [u8; MOST_INPUTS + 1],
    counts: &mut [T],
) {
    let (zero, one, length) =
        (T::Line::splat(registers, T::ZERO), T::Line::splat(registers, T::ONE), line_length::<T>());
    for (line, base) in base.chunks_exact(length).enumerate() {
        // A loop that cannot unwind keeps the generator in registers.
        let Some((tables, later)) = factors.split_at_checked(2 * PATTERNS * length * inputs.len()) else {
            break;
        };
        let (uniform, mut odds) = (draws.uniform::<T>(registers), T::Line::load(registers, base));
        for (table, &input) in tables.chunks_exact(2 * PATTERNS * length).zip(inputs) {
            let (low, high) = (usize::from(input) % PATTERNS, PATTERNS + usize::from(input) / PATTERNS);
            odds = odds
                * (T::Line::load(registers, &table[low * length..])
                    * T::Line::load(registers, &table[high * length..]));
        }
        let drawn = uniform.mul_add(odds, uniform).below(one);
        ones[line * length / LANES % MOST_INPUTS..][..2].copy_from_slice(&drawn.differs(zero).to_le_bytes());
        if let Some(counts) = counts.get_mut(line * length..(line + 1) * length) {
            (T::Line::load(registers, counts) + drawn).store(counts);
        } else if let Some(counts) = counts.get_mut(line * length..line * length + LANES) {
            (T::Line::load(registers, counts) + drawn).store(counts);
        }
        factors = later;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use efh_runtime::numeric::{Draws, levels, padded};

    /// Replays the chain's uniform draws against scalar sigmoids.
    fn check<T: Float>(level: Level, sizes: [usize; 2]) {
        let mut stream = Stream::new(0, [sizes[0] as u64, 0, 0]);
        let mut weights =
            [1, 0].map(|other| Panels::<T>::new(padded(sizes[other]), padded(sizes[1 - other])));
        for at in 0..sizes[0] * sizes[1] {
            let (i, j, weight) = (at / sizes[1], at % sizes[1], T::from_f64(stream.normal()));
            weights[0].set(j, i, weight);
            weights[1].set(i, j, weight);
        }
        let biases = sizes.map(|size| (0..size).map(|_| stream.normal()).collect::<Vec<f64>>());
        let odds = [0, 1].map(|side| Odds::new(&weights[side], &biases[side]).unwrap());
        let [mut visible, mut hidden] = sizes.map(|size| vec![T::ZERO; padded(size)]);
        let (mut counts, mut sums, mut replay) = (visible.clone(), visible.clone(), stream.clone());
        for _ in 0..50 {
            let before = hidden.clone();
            let chain = BitChain {
                visible: &mut visible,
                hidden: &mut hidden,
                counts: &mut counts,
                stream: &mut stream,
            };
            sweep(level, &odds, chain, 1);
            for (side, given, drawn) in [(0, &before, &visible), (1, &visible, &hidden)] {
                let mut uniforms = Vec::new();
                while uniforms.len() < drawn.len() {
                    on_lines!(level, registers => {
                        let (mut draws, mut line) = (LineDraws::new(registers, &replay), vec![T::ZERO; line_length::<T>()]);
                        draws.uniform::<T>(registers).store(&mut line);
                        draws.finish(&mut replay);
                        uniforms.extend(line);
                    });
                }
                for (unit, (drawn, uniform)) in drawn.iter().zip(uniforms).enumerate() {
                    let terms =
                        given.iter().enumerate().map(|(row, x)| (*x * weights[side].get(row, unit)).to_f64());
                    let eta =
                        biases[side].get(unit).map_or(f64::NEG_INFINITY, |bias| bias + terms.sum::<f64>());
                    let margin = 1.0 / (1.0 + (-eta).exp()) - uniform.to_f64();
                    // Each of fewer than 32 factors is rounded twice.
                    assert!(drawn.to_f64() == f64::from(margin > 0.0) || margin.abs() < 64.0 * T::EPSILON);
                }
            }
            sums.iter_mut().zip(&visible).for_each(|(sum, &x)| *sum += x);
        }
        assert!(counts == sums);
    }

    #[test]
    fn bits_are_drawn_as_a_scalar_sigmoid_draws_them() {
        for level in levels() {
            for sizes in [[1, 1], [13, 21], [61, 15]] {
                check::<f32>(level, sizes);
                check::<f64>(level, sizes);
            }
        }
    }

    #[test]
    fn weights_whose_product_could_overflow_have_no_table() {
        let mut weights = Panels::<f32>::new(LANES, LANES);
        (0..2).for_each(|row| weights.set(row, 0, -50.0));
        assert!(Odds::new(&weights, &[90.0]).is_none());
    }
}
