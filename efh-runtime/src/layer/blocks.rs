//! The operations of a layer, each addressed to one of its blocks.

use fearless_simd::Simd;

use super::{Block, Unit};
use crate::contract::Family;
use crate::kernels::{View, ViewMut};
use crate::numeric::{Float, Stream};

/// How well parameters were matched to moments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matched {
    /// A′ equals the moments.
    Exactly,
    /// No parameters have those moments; these stop just inside the domain.
    AtFloor,
}

/// Declares the trait, and implements it for a pair of layers and for no blocks at all.
macro_rules! layer {
    ($($(#[$doc:meta])* fn $name:ident $(<$float:ident>)? ($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        /// One or more blocks of units. A pair of layers is the first one's blocks, then the second's.
        pub trait Layer: 'static {
            /// The number of blocks.
            const BLOCKS: usize;
            /// [`draws`](Self::draws) for one row and no cells, to be inlined into a loop over sweeps.
            fn draw_row<S: Simd, T: Float>(
                simd: S, blocks: &[Block], eta: &[T], stream: &mut Stream, out: &mut [T],
            );
            $($(#[$doc])* fn $name $(<$float: Float>)? (index: usize, $($argument: $type),*) $(-> $result)?;)*
        }

        impl<A: Layer, B: Layer> Layer for (A, B) {
            const BLOCKS: usize = A::BLOCKS + B::BLOCKS;
            #[inline(always)]
            fn draw_row<S: Simd, T: Float>(
                simd: S, blocks: &[Block], eta: &[T], stream: &mut Stream, out: &mut [T],
            ) {
                A::draw_row(simd, blocks, eta, stream, out);
                B::draw_row(simd, &blocks[A::BLOCKS..], eta, stream, out);
            }
            $(#[inline]
            fn $name $(<$float: Float>)? (index: usize, $($argument: $type),*) $(-> $result)? {
                match index.checked_sub(A::BLOCKS) {
                    None => A::$name(index, $($argument),*),
                    Some(index) => B::$name(index, $($argument),*),
                }
            })*
        }

        // The compiler uses this in place of a layer that it has reported an error for.
        impl Layer for () {
            const BLOCKS: usize = 0;
            fn draw_row<S: Simd, T: Float>(_: S, _: &[Block], _: &[T], _: &mut Stream, _: &mut [T]) {}
            $(fn $name $(<$float: Float>)? (_: usize, $(_: $type),*) $(-> $result)? {
                unreachable!("a layer without blocks has no block to address")
            })*
        }
    };
}

layer! {
    /// The block's family.
    fn family() -> &'static Family;

    /// Writes f(x − origin) for one row of cells.
    fn encode<T>(block: &Block, cells: &[f64], origin: &[f64], statistics: &mut [T]);
    /// ln r(x) for the block's own cells.
    fn log_base(cells: &[f64]) -> f64;
    /// Whether ln r(x) follows from the cells that are not zero.
    fn has_listed_base() -> bool;
    /// If so, ln r(x) from those cells and the number of the others.
    fn listed_log_base(nonzeros: &[f64], zeros: usize) -> f64;
    /// Adds Σ A(η) to each row's sum.
    fn log_partitions<T>(block: &Block, eta: View<'_, T>, sums: &mut [f64]);
    /// Writes A′(η) for each row.
    fn means<T>(block: &Block, eta: View<'_, T>, means: ViewMut<'_, T>);
    /// Draws each row from its own stream, and writes its statistics and, if asked, its cells.
    fn draws<T>(
        block: &Block,
        eta: View<'_, T>,
        streams: &mut [Stream],
        statistics: ViewMut<'_, T>,
        cells: Option<ViewMut<'_, f64>>
    );

    /// f(x) of one unit. Like all that follow, it lists the unit's statistics in declared order.
    fn unit_statistics(unit: &Unit, cells: &[f64], statistics: &mut [f64]);
    /// A(η) of one unit.
    fn unit_log_partition(unit: &Unit, eta: &[f64]) -> f64;
    /// A′(η) of one unit.
    fn unit_mean(unit: &Unit, eta: &[f64], mean: &mut [f64]);
    /// A″(η) of one unit, row by row.
    fn unit_covariance(unit: &Unit, eta: &[f64], covariance: &mut [f64]);
    /// The diagonal of A″(η).
    fn unit_variances(unit: &Unit, eta: &[f64], variances: &mut [f64]);
    /// The cells that stand for one unit's distribution: `E[x]` wherever that is a value.
    fn unit_expected_cells(unit: &Unit, eta: &[f64], cells: &mut [f64]);
    /// Whether a formula gives those cells. An average of draws stands in for them otherwise.
    fn unit_has_expected_cells(eta: &[f64]) -> bool;
    /// Solves A′(η) = mean, starting from `eta`.
    fn unit_match_moments(unit: &Unit, mean: &[f64], eta: &mut [f64]) -> Matched;
    /// The family's usual parameters.
    fn unit_terms(unit: &Unit, eta: &[f64], terms: &mut [f64]);
    /// The natural parameters for the usual ones; false if the family does not declare the way back.
    fn unit_from_terms(unit: &Unit, terms: &[f64], eta: &mut [f64]) -> bool;
}
