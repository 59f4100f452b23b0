//! The second derivatives of a function of several vectors, summed term by term.

use std::array;

use crate::matrix::with_scratch;

/// A square matrix, row by row, over the entries of `K` vectors.
pub struct Hessian<'a, const K: usize> {
    entries: &'a mut [f64],
    size: usize,
    starts: [usize; K],
}

impl<'a, const K: usize> Hessian<'a, K> {
    /// Sets every entry to zero.
    pub fn new(entries: &'a mut [f64], vectors: [&[f64]; K]) -> Self {
        entries.fill(0.0);
        let start = |vector: usize| vectors[..vector].iter().map(|vector| vector.len()).sum();
        Self { entries, size: start(K), starts: array::from_fn(start) }
    }

    /// The rows and columns of some of the vectors: the arguments of one reduction.
    pub fn over<const N: usize>(&mut self, vectors: [usize; N]) -> Hessian<'_, N> {
        Hessian { entries: self.entries, size: self.size, starts: vectors.map(|vector| self.starts[vector]) }
    }

    /// Adds to one entry. Its row and its column are each a vector and an index in it.
    #[inline]
    pub(super) fn add(&mut self, row: (usize, usize), column: (usize, usize), value: f64) {
        self.entries[(self.starts[row.0] + row.1) * self.size + self.starts[column.0] + column.1] += value;
    }

    /// Adds `scale` u vᵀ, where `left` adds the gradient u to zeros and `right` adds v.
    pub fn add_product(
        &mut self,
        scale: f64,
        left: impl FnOnce([&mut [f64]; K]),
        right: impl FnOnce([&mut [f64]; K]),
    ) {
        with_scratch(2 * self.size, |both| {
            let (u, v) = both.split_at_mut(self.size);
            left(self.split(u));
            right(self.split(v));
            for (row, u) in self.entries.chunks_exact_mut(self.size).zip(u) {
                row.iter_mut().zip(&*v).for_each(|(entry, v)| *entry += scale * (*u * v));
            }
        });
    }

    fn split<'b>(&self, mut rest: &'b mut [f64]) -> [&'b mut [f64]; K] {
        array::from_fn(|vector| {
            let length = self.starts.get(vector + 1).unwrap_or(&self.size) - self.starts[vector];
            rest.split_off_mut(..length).expect("the vectors fill a row")
        })
    }
}
