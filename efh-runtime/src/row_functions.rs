//! The four functions that the compiler emits for a model, and the words that they are written in.
//!
//! Rows hold statistics about the origins, at the positions of a [`Layout`](crate::units::Layout).

use std::slice;

use crate::contract::Side;
use crate::matrix::{self, Panels, Run, View, ViewMut};
pub use crate::matrix::{add_outer, dot};
use crate::numeric::{Float, Stream};
use crate::parameters::{Parameters, Sums};
use crate::units::{Block, RunFormulas, UnitFormulas};

/// A model's mathematics for one row. None of it allocates.
pub trait RowFunctions: 'static {
    /// Writes λ̂ for the visible statistics `f`, and what `out` wants of the conditional.
    fn hidden_given_visible<T: Float>(p: &Parameters<T>, f: &[T], lambda_hat: &mut [T], out: Output<T>);

    /// Writes θ̂ for the hidden statistics `g`, or their means, and what `out` wants of the conditional.
    fn visible_given_hidden<T: Float>(p: &Parameters<T>, g: &[T], theta_hat: &mut [T], out: Output<T>);

    /// The free energy of the cells `x`, whose statistics are `f`, but for [`Parameters::exponent_offset`].
    fn free_energy<T: Float>(p: &Parameters<T>, x: &[f64], f: &[T], lambda_hat: &mut [T]) -> f64;

    /// Adds `weight` times the gradient of the exponent at `f` and `g`.
    fn add_gradient<T: Float>(p: &Parameters<T>, f: &[T], g: &[T], weight: T, gradient: &mut Sums<T>);
}

// The compiler uses this for a model that it has reported an error for.
impl RowFunctions for () {
    fn hidden_given_visible<T: Float>(_: &Parameters<T>, _: &[T], _: &mut [T], _: Output<T>) {}
    fn visible_given_hidden<T: Float>(_: &Parameters<T>, _: &[T], _: &mut [T], _: Output<T>) {}
    fn free_energy<T: Float>(_: &Parameters<T>, _: &[f64], _: &[T], _: &mut [T]) -> f64 {
        unreachable!()
    }
    fn add_gradient<T: Float>(_: &Parameters<T>, _: &[T], _: &[T], _: T, _: &mut Sums<T>) {}
}

type Conditional<T> = fn(&Parameters<T>, &[T], &mut [T], Output<T>);
type FreeEnergy<T> = fn(&Parameters<T>, &[f64], &[T], &mut [T]) -> f64;

/// The functions that score, for the engine, which does not know a model's type.
#[derive(Clone, Copy)]
pub struct RowTable<T: Float> {
    pub hidden_given_visible: Conditional<T>,
    pub visible_given_hidden: Conditional<T>,
    pub free_energy: FreeEnergy<T>,
}

impl<T: Float> RowTable<T> {
    pub fn of<F: RowFunctions>() -> Self {
        Self {
            hidden_given_visible: F::hidden_given_visible,
            visible_given_hidden: F::visible_given_hidden,
            free_energy: F::free_energy,
        }
    }
}

/// What is wanted of a conditional, beyond its parameters.
pub enum Output<'a, T> {
    Nothing,
    /// The mean statistics.
    Mean(&'a mut [T]),
    /// The statistics of a draw, and its cells about the origins.
    Draw(&'a mut [T], &'a mut [f64], &'a mut Stream),
}

impl<T: Float> Output<'_, T> {
    /// Fills in a block's part, given the shifted parameters `eta`.
    #[inline]
    pub fn take(&mut self, formulas: impl RunFormulas<T>, block: &Block, eta: &[T]) {
        match self {
            Self::Nothing => {}
            Self::Mean(means) => formulas.means(block, View::single(eta), ViewMut::single(means)),
            Self::Draw(statistics, cells, stream) => formulas.draw_row(block, eta, stream, statistics, cells),
        }
    }

    /// Passes the total on from the other layer's statistics to the shifted parameters of `side`, and to this.
    #[inline]
    pub fn carry_total(&mut self, p: &Parameters<T>, side: Side, given: &[T], eta: &mut [T]) {
        let (own, other) = p.layers(side);
        let Some((own, other)) = own.layout.total.zip(other.layout.total) else { return };
        eta[own] = given[other];
        if let Self::Mean(statistics) | Self::Draw(statistics, ..) = self {
            statistics[own] = given[other];
        }
    }
}

impl<T: Float> Parameters<T> {
    /// What multiplies the coupled hidden biases: the row's total, unless the sizes have made the model a mixture.
    #[inline]
    pub fn total(&self, f: &[T]) -> T {
        let layout = &self.visible.layout;
        layout.total.filter(|_| layout.total_scales_lambda).map_or(T::ONE, |position| f[position])
    }

    /// The block of W between a visible statistic and a hidden one.
    #[inline]
    pub fn w_block(&self, visible: Run, hidden: Run) -> Weights<'_, T> {
        Weights {
            by_input: &self.visible.incoming,
            by_output: &self.hidden.incoming,
            runs: [hidden, visible],
        }
    }
}

/// A block of W, as a matrix that multiplies a column.
pub struct Weights<'p, T: Float> {
    by_input: &'p Panels<T>,
    by_output: &'p Panels<T>,
    /// Where its input lies, and its output.
    runs: [Run; 2],
}

impl<T: Float> Weights<'_, T> {
    #[inline]
    pub fn transposed(self) -> Self {
        Self { by_input: self.by_output, by_output: self.by_input, runs: [self.runs[1], self.runs[0]] }
    }
}

/// `eta += weights · statistics`.
#[inline]
pub fn shift<T: Float>(eta: &mut [T], weights: Weights<T>, statistics: &[T]) {
    matrix::add_product(weights.by_input, weights.runs, statistics, eta);
}

/// `values *= factor`, in a run.
#[inline]
pub fn scale<T: Float>(values: &mut [T], run: Run, factor: T) {
    values[run.positions()].iter_mut().for_each(|value| *value *= factor);
}

/// `sums += weight · values`, in a run.
#[inline]
pub fn add<T: Float>(sums: &mut [T], run: Run, weight: T, values: &[T]) {
    matrix::add_scaled(&mut sums[run.positions()], weight, &values[run.positions()]);
}

/// Σ ln r(x) over a block, given the layer's cells.
#[inline]
pub fn log_base(formulas: impl UnitFormulas, block: &Block, cells: &[f64]) -> f64 {
    formulas.log_base(&block.family, &cells[block.columns.clone()])
}

/// `sum += Σ A(η)` over a block.
#[inline]
pub fn add_log_partition<T: Float>(sum: &mut f64, formulas: impl RunFormulas<T>, block: &Block, eta: &[T]) {
    formulas.add_log_partitions(block, View::single(eta), slice::from_mut(sum));
}
