//! Rows times a small W, arranged for the latency of one row rather than the throughput of many.
//!
//! No branch depends on the row, and each vector of inputs has a partial sum of its own, so few additions
//! wait for another. That order rounds differently from [`multiply`](super::multiply).

use efh_runtime::contract::Kernel;
use efh_runtime::matrix::{Aligned, Panels, View, ViewMut};
use efh_runtime::numeric::{Float, LANES, Level, Real, Vector, on_lanes};
use fearless_simd::Simd;

/// The largest W, in bytes. Its table of sums is four times as large, and stays in the second-level cache.
pub(super) const MOST_BYTES: usize = 32 << 10;

/// A vector of inputs that are 0 or 1 has two halves, each with this many patterns.
pub(super) const PATTERNS: usize = 1 << (LANES / 2);

/// The vectors of inputs that a small W can have.
pub(super) const MOST_INPUTS: usize = MOST_BYTES / size_of::<[[f32; LANES]; LANES]>();

/// W with its bias.
pub struct SmallProduct<T: Float> {
    /// For each vector of outputs and each of inputs, the rows of W, or their sum for every pattern.
    entries: Aligned<T>,
    bias: Vec<T>,
    inputs: usize,
    outputs: usize,
    has_sums: bool,
}

/// A [`SmallProduct`] taken apart, so that a loop does that once.
pub struct Prepared<'p, T> {
    entries: &'p [[T; LANES]],
    coupled: &'p [[T; LANES]],
    uncoupled: &'p [[T; LANES]],
    inputs: usize,
    has_sums: bool,
    /// A bit for each input that is 1.
    ones: [u8; MOST_INPUTS],
}

impl<T: Float> SmallProduct<T> {
    /// `None` unless `weights` is small. `bias` may be wider than it.
    pub fn new(weights: &Panels<T>, bias: &[T], kernel: Kernel) -> Option<Self> {
        if !(1..=MOST_BYTES).contains(&size_of_val(weights.values())) {
            return None;
        }
        let (inputs, outputs) = (weights.rows() / LANES, weights.columns() / LANES);
        let has_sums = kernel == Kernel::RowSums;
        let height = inputs * if has_sums { 2 * PATTERNS } else { LANES };
        let mut entries = Aligned::zeros(height * weights.columns());
        for (place, slot) in entries.iter_mut().enumerate() {
            let (entry, column) = (place / LANES % height, place / LANES / height * LANES + place % LANES);
            *slot = if has_sums {
                T::from_f64(pattern_sum(weights, entry, column))
            } else {
                weights.get(entry, column)
            };
        }
        Some(Self { entries, bias: bias.to_vec(), inputs, outputs, has_sums })
    }

    /// Sets each row of `out` to the bias plus the row of `input` times W.
    #[inline]
    pub fn write(&self, input: View<T>, out: ViewMut<T>) {
        write(Level::best(), self, input, out);
    }

    #[inline(always)]
    pub fn prepared(&self) -> Prepared<'_, T> {
        let (coupled, uncoupled) = self.bias.as_chunks().0.split_at(self.outputs);
        let (entries, &Self { inputs, has_sums, .. }) = (self.entries.as_chunks().0, self);
        Prepared { entries, coupled, uncoupled, inputs, has_sums, ones: [0; MOST_INPUTS] }
    }
}

/// The sum of the weights that a pattern selects. Entries list every pattern of four rows, then of the next four.
pub(super) fn pattern_sum<T: Float>(weights: &Panels<T>, entry: usize, column: usize) -> f64 {
    let rows = (0..LANES / 2).filter(|bit| (entry % PATTERNS) >> bit & 1 == 1);
    rows.map(|bit| weights.get(entry / PATTERNS * LANES / 2 + bit, column).to_f64()).sum()
}

pub fn write<T: Float>(level: Level, product: &SmallProduct<T>, input: View<T>, mut out: ViewMut<T>) {
    let mut product = product.prepared();
    on_lanes!(level, simd => for (row, out) in input.iter().zip(out.iter_mut()) {
        product.write(simd, row, out);
        product.write_uncoupled(out);
    });
}

impl<T: Float> Prepared<'_, T> {
    /// The part of a row of [`SmallProduct::write`] that is the same for every input.
    #[inline(always)]
    pub fn write_uncoupled(&self, out: &mut [T]) {
        for (out, bias) in out.as_chunks_mut().0[self.coupled.len()..].iter_mut().zip(self.uncoupled) {
            *out = *bias;
        }
    }

    /// The rest of it.
    #[inline(always)]
    pub fn write<S: Simd>(&mut self, simd: S, row: &[T], out: &mut [T]) {
        let (row, zero) = (&row.as_chunks().0[..self.inputs], T::Lanes::splat(simd, T::ZERO));
        let coupled = &mut out.as_chunks_mut().0[..self.coupled.len()];
        if self.has_sums {
            let (ones, mut tables) =
                (&mut self.ones[..row.len()], self.entries.as_chunks::<{ 2 * PATTERNS }>().0);
            for (ones, inputs) in ones.iter_mut().zip(row) {
                *ones = T::Lanes::<S>::bitmask(zero.below(T::Lanes::load(simd, inputs)));
            }
            for (out, bias) in coupled.iter_mut().zip(self.coupled) {
                let (mut sum, (own, later)) = (T::Lanes::load(simd, bias), tables.split_at(row.len()));
                for (table, &ones) in own.iter().zip(&*ones) {
                    let (low, high) = (usize::from(ones) % PATTERNS, PATTERNS + usize::from(ones) / PATTERNS);
                    sum = sum + (T::Lanes::load(simd, &table[low]) + T::Lanes::load(simd, &table[high]));
                }
                sum.store(out);
                tables = later;
            }
        } else {
            // Two vectors of outputs share the loading of each input.
            let (mut squares, (pairs, last)) =
                (self.entries.as_chunks::<LANES>().0, coupled.as_chunks_mut::<2>());
            let (biases, last_bias) = self.coupled.as_chunks::<2>();
            for (out, bias) in pairs.iter_mut().zip(biases) {
                write_dense::<S, T, 2>(simd, row, &mut squares, bias, out);
            }
            if let ([out], [bias]) = (last, last_bias) {
                write_dense::<S, T, 1>(
                    simd,
                    row,
                    &mut squares,
                    std::array::from_ref(bias),
                    std::array::from_mut(out),
                );
            }
        }
    }
}

/// Writes `N` vectors of outputs, and takes their weights off the front of `squares`.
#[inline(always)]
fn write_dense<S: Simd, T: Float, const N: usize>(
    simd: S,
    row: &[[T; LANES]],
    squares: &mut &[[[T; LANES]; LANES]],
    bias: &[[T; LANES]; N],
    out: &mut [[T; LANES]; N],
) {
    let zero = T::Lanes::splat(simd, T::ZERO);
    let (mut sums, mut own) = ([zero; N], [&squares[..row.len()]; N]);
    for n in 0..N {
        (own[n], *squares) = squares.split_at(row.len());
        sums[n] = T::Lanes::load(simd, &bias[n]);
    }
    for (vector, inputs) in row.iter().enumerate() {
        let mut parts = [zero; N];
        for (lane, &input) in inputs.iter().enumerate() {
            for n in 0..N {
                parts[n] = T::Lanes::splat(simd, input)
                    .mul_add(T::Lanes::load(simd, &own[n][vector][lane]), parts[n]);
            }
        }
        for n in 0..N {
            sums[n] = sums[n] + parts[n];
        }
    }
    for n in 0..N {
        sums[n].store(&mut out[n]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use efh_runtime::numeric::{Draws, Stream, levels, padded};

    fn check<T: Float>(rows: usize, columns: usize, kernel: Kernel) {
        let mut stream = Stream::new(0, [rows as u64, columns as u64, 0]);
        let (height, width) = (padded(rows), padded(columns) + LANES);
        let mut weights = Panels::new(height, padded(columns));
        (0..rows * columns)
            .for_each(|at| weights.set(at / columns, at % columns, T::from_f64(stream.normal())));
        let bias: Vec<T> = (0..width).map(|_| T::from_f64(stream.normal())).collect();
        let state = |x: f64| T::from_f64(if kernel == Kernel::RowSums { f64::from(x > 0.0) } else { x });
        let input: Vec<T> = (0..3 * height).map(|_| state(stream.normal())).collect();
        let product = SmallProduct::new(&weights, &bias, kernel).unwrap();
        for level in levels() {
            let mut out = vec![T::ONE; 3 * width];
            let view = ViewMut { values: &mut out, stride: width };
            write(level, &product, View { values: &input, stride: height }, view);
            for (at, found) in out.iter().enumerate() {
                let (input, column) = (&input[at / width * height..], at % width);
                let terms = (0..if column < columns { rows } else { 0 })
                    .map(|row| input[row].to_f64() * weights.get(row, column).to_f64())
                    .chain([bias[column].to_f64()]);
                // The usual bound for a sum in any order.
                let allowed = (rows + 1) as f64 * T::EPSILON * terms.clone().map(f64::abs).sum::<f64>();
                assert!((found.to_f64() - terms.sum::<f64>()).abs() <= allowed, "{rows} × {columns} at {at}");
            }
        }
    }

    #[test]
    fn small_products_match_scalar_sums() {
        for (rows, columns) in [(1, 1), (13, 21), (61, 15), (19, 117)] {
            for kernel in [Kernel::RowSums, Kernel::Dense] {
                check::<f32>(rows, columns, kernel);
                check::<f64>(rows, columns, kernel);
            }
        }
    }
}
