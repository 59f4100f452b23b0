//! The conditionals of chains: by the [kernel for bits](bits) where a block has that structure, and else by its formulas.

use std::ops::Range;

use efh_runtime::contract::{Form, Support};
use efh_runtime::matrix::{View, ViewMut, cast};
use efh_runtime::numeric::{Float, Level, Precise, Stream, on_lines, padded};
use efh_runtime::parameters::Layer;
use efh_runtime::units::Block;

use crate::kernels::bits;

/// A block with fewer units would leave much of a line empty.
const FEWEST: usize = 24;

pub(crate) fn is_of_bits<T: Float>(block: &Block) -> bool {
    let family = &block.family;
    size_of::<T>() == 4
        && block.units.len() >= FEWEST
        && family.support == Support::List(&[0.0, 1.0])
        && matches!(&family.statistics[..], [only] if only.form == Form::Identity)
        && [0.0, 1.0].map(|x| family.log_base(&[x])) == [0.0; 2]
}

/// The parameters as `f32`, and the block's positions, if the kernel is for it.
fn of_bits<'a, T: Float>(block: &Block, eta: View<'a, T>) -> Option<(View<'a, f32>, Range<usize>)> {
    let values = T::as_single(eta.values).filter(|_| is_of_bits::<T>(block))?;
    Some((View { values, stride: eta.stride }, block.runs[0].start..padded(block.runs[0].end)))
}

/// Draws each row of a block from its own stream.
pub(crate) fn draw<T: Float>(
    block: &Block,
    eta: View<'_, T>,
    streams: &mut [Stream],
    mut states: ViewMut<'_, T>,
) {
    let (Some((eta, run)), stride, Precise::Single(values)) =
        (of_bits(block, eta), states.stride, T::precise(states.values))
    else {
        return block.draws(eta, streams, states.reborrow(), None);
    };
    on_lines!(Level::best(), registers => for row in 0..eta.rows().min(streams.len()) {
        let states = &mut values[row * stride..][run.clone()];
        bits::draw(registers, &eta.row(row)[run.clone()], &mut streams[row], states);
        states[block.units.len()..].fill(0.0);
    });
}

/// As [`Layer::draws`] does. Asking for the `cells` changes no draw.
pub(crate) fn draws<T: Float>(
    layer: &Layer<T>,
    eta: View<'_, T>,
    streams: &mut [Stream],
    mut states: ViewMut<'_, T>,
    mut cells: Option<ViewMut<'_, f64>>,
) {
    for block in &layer.layout.blocks {
        match &mut cells {
            Some(cells) if !is_of_bits::<T>(block) => {
                block.draws(eta, streams, states.reborrow(), Some(cells.reborrow()))
            }
            _ => {
                draw(block, eta, streams, states.reborrow());
                for (cells, states) in cells.iter_mut().flat_map(ViewMut::iter_mut).zip(states.iter()) {
                    cast(&states[block.runs[0].clone()], &mut cells[block.columns.clone()]);
                }
            }
        }
    }
    layer.pass_totals(eta, states);
}

pub(crate) fn means<T: Float>(layer: &Layer<T>, eta: View<'_, T>, mut means: ViewMut<'_, T>) {
    for block in &layer.layout.blocks {
        let (Some((eta, run)), stride, Precise::Single(values)) =
            (of_bits(block, eta), means.stride, T::precise(means.values))
        else {
            block.means(eta, means.reborrow());
            continue;
        };
        on_lines!(Level::best(), registers => for row in 0..eta.rows() {
            let means = &mut values[row * stride..][run.clone()];
            bits::means(registers, &eta.row(row)[run.clone()], means);
            means[block.units.len()..].fill(0.0);
        });
    }
    layer.pass_totals(eta, means);
}

/// Adds Σ A(η) to each row's sum.
pub(crate) fn add_log_partitions<T: Float>(layer: &Layer<T>, eta: View<'_, T>, sums: &mut [f64]) {
    for block in &layer.layout.blocks {
        let Some((eta, run)) = of_bits(block, eta) else {
            block.add_log_partitions(eta, sums);
            continue;
        };
        on_lines!(Level::best(), registers => for row in 0..eta.rows().min(sums.len()) {
            sums[row] += bits::log_partition(registers, &eta.row(row)[run.clone()], block.units.len());
        });
    }
}
