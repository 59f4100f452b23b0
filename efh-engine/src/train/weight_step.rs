//! The standardised step in W, a tile at a time.

use efh_runtime::Result;
use efh_runtime::matrix::{Panels, Rows, Tile};
use efh_runtime::numeric::{Float, LANES, Real, Vector, on_lanes};

use super::ascent::Wing;
use super::optimiser::{Memory, Rule};
use super::settings::Settings;
use crate::checkpoint::{Archive, Places};
use crate::threads;

/// Adds the gradient in one tile of W.
pub(super) type Cross<'c, T> = &'c (dyn Fn(Tile<'_, T>) + Sync);

/// What one tile of W keeps between steps, and what a step in it does to the biases.
pub(super) struct Patch<T: Float> {
    pub memory: Vec<Memory<T>>,
    /// The tile's first row and column, and its part of each layer's drift from there.
    drifts: [(usize, Vec<T>); 2],
}

pub(super) struct WeightStep<T: Float> {
    /// For each panel, a patch for each of its tiles.
    pub patches: Vec<Vec<Patch<T>>>,
    /// A tile of the gradient for each thread.
    gradients: Vec<Rows<T>>,
    /// The slope of the L1 penalties at the scaled weights of each column.
    pulls: Vec<T>,
}

/// What every tile's step reads.
struct Shared<'a, T: Float> {
    visible: &'a Wing<T>,
    hidden: &'a Wing<T>,
    /// The gradient in θ and in λ.
    biases: (&'a [T], &'a [T]),
    settings: &'a Settings,
    rule: Rule,
    pulls: &'a [T],
}

impl<T: Float> WeightStep<T> {
    pub fn new(threads: usize, w: &mut Panels<T>) -> Self {
        let patch = |tile: Tile<'_, T>| Patch {
            memory: vec![Memory::<T>::default(); tile.values.len() / LANES],
            drifts: [tile.rows(), tile.columns()].map(|range| (range.start, vec![T::ZERO; range.len()])),
        };
        let largest = w.tiles_mut().next().map_or(0, |tile| tile.values.len());
        Self {
            pulls: vec![T::ZERO; w.columns()],
            patches: w.panels_mut().map(|panel| panel.tiles().map(patch).collect()).collect(),
            gradients: vec![Rows::new(1, largest); threads],
        }
    }

    /// The optimiser's memory, as two matrices in the order of the users' W.
    pub fn exchange(&mut self, [rows, columns]: &[Places; 2], archive: &mut Archive<'_>) -> Result<()> {
        for (kind, name) in ["w.velocity", "w.square"].into_iter().enumerate() {
            archive.table(name, &[rows.coupled, columns.coupled], |entries| {
                for Patch { memory, drifts: [(first_row, _), (first_column, width)] } in
                    self.patches.iter_mut().flatten()
                {
                    let block = memory.chunks_exact_mut(width.len() / LANES);
                    let block = block.map(|row| row.iter_mut().flat_map(|vector| &mut vector[kind]));
                    entries.trade_block([rows, columns], [*first_row, *first_column], block);
                }
            })?;
        }
        Ok(())
    }

    fn set_pulls(&mut self, w: &Panels<T>, [visible, hidden]: [&Wing<T>; 2], settings: &Settings) {
        self.pulls.fill(T::ZERO);
        let spreads = &visible.scales.spread[..w.rows()];
        for panel in w.panels().filter(|_| settings.squared_l1 > 0.0) {
            for (weights, &spread) in panel.values.chunks_exact(panel.width).zip(spreads) {
                let sums = self.pulls[panel.first_column..].iter_mut().zip(weights);
                sums.for_each(|(sum, &weight)| {
                    *sum += spread * if weight < T::ZERO { T::ZERO - weight } else { weight }
                });
            }
        }
        let cost = T::from_f64(
            settings.squared_l1 / spreads.iter().filter(|&&spread| spread > T::ZERO).count().max(1) as f64,
        );
        self.pulls
            .iter_mut()
            .zip(&hidden.scales.spread)
            .for_each(|(pull, &spread)| *pull = T::from_f64(settings.l1) + cost * spread * *pull);
    }

    /// Steps `w`, and sets each wing's drift.
    pub fn take(
        &mut self,
        w: &mut Panels<T>,
        (add_cross, biases): (Cross<'_, T>, (&[T], &[T])),
        [visible, hidden]: [&mut Wing<T>; 2],
        settings: &Settings,
        rule: Rule,
    ) {
        self.set_pulls(w, [visible, hidden], settings);
        let shared = Shared { visible, hidden, biases, settings, rule, pulls: &self.pulls };
        let tiles = w.panels_mut().zip(&mut self.patches).map(|(panel, patches)| panel.tiles().zip(patches));
        threads::for_each_abreast(&mut self.gradients, tiles, |gradient, (tile, patch)| {
            let gradient = &mut gradient.values_mut()[..tile.values.len()];
            gradient.fill(T::ZERO);
            add_cross(Tile { values: gradient, ..tile });
            shared.penalise(&tile, gradient);
            shared.step(tile, gradient, patch);
        });
        for (side, wing) in [visible, hidden].into_iter().enumerate() {
            wing.drift.fill(T::ZERO);
            for (first, part) in self.patches.iter().flatten().map(|patch| &patch.drifts[side]) {
                wing.drift[*first..].iter_mut().zip(part).for_each(|(drift, &part)| *drift += part);
            }
        }
    }
}

impl<T: Float> Shared<'_, T> {
    fn penalise(&self, tile: &Tile<'_, T>, gradient: &mut [T]) {
        let Some(penalty) = &self.settings.penalty else { return };
        for (index, (gradient, weight)) in gradient.iter_mut().zip(&*tile.values).enumerate() {
            let (i, j) = (tile.first_row + index / tile.width, tile.first_column + index % tile.width);
            let spread = (self.visible.scales.spread[i] * self.hidden.scales.spread[j]).to_f64();
            if spread > 0.0 {
                *gradient -= T::from_f64(spread * penalty.0(spread * weight.to_f64()));
            }
        }
    }

    #[inline(never)]
    fn step(&self, tile: Tile<'_, T>, gradient: &[T], patch: &mut Patch<T>) {
        let Self { visible, hidden, biases: (theta, lambda), settings, rule, pulls } = *self;
        let (columns, vectors) = (tile.columns(), tile.width / LANES);
        let [pulls, lambda, offsets, spreads, inverses] =
            [pulls, lambda, &hidden.offset, &hidden.scales.spread, &hidden.weight_scale]
                .map(|row| &row[columns.clone()].as_chunks::<LANES>().0[..vectors]);
        let [(_, own_drifts), (_, drifts)] = &mut patch.drifts;
        drifts.fill(T::ZERO);
        let drifts = &mut drifts.as_chunks_mut::<LANES>().0[..vectors];
        let gradients = gradient.as_chunks::<LANES>().0.chunks_exact(vectors);
        let rows = tile.values.as_chunks_mut::<LANES>().0.chunks_exact_mut(vectors);
        let rows = rows.zip(gradients).zip(patch.memory.chunks_exact_mut(vectors));
        let decay = settings.weight_decay;
        on_lanes!(simd => for (row, ((weights, gradients), memory)) in rows.enumerate() {
            let i = tile.first_row + row;
            let theta = T::Lanes::splat(simd, theta[i]);
            let own_offset = T::Lanes::splat(simd, visible.offset[i]);
            let own_inverse = T::Lanes::splat(simd, visible.weight_scale[i]);
            let own_spread = T::Lanes::splat(simd, visible.scales.spread[i]);
            let mut own_drift = theta.constant(0.0);
            for j in 0..vectors {
                let (weight, offset) = (T::Lanes::load(simd, &weights[j]), T::Lanes::load(simd, &offsets[j]));
                let centred = T::Lanes::load(simd, &gradients[j]) - own_offset * T::Lanes::load(simd, &lambda[j]) - theta * offset;
                let inverse = own_inverse * T::Lanes::load(simd, &inverses[j]);
                let (scaled, zero) = (weight * own_spread * T::Lanes::load(simd, &spreads[j]), weight.constant(0.0));
                let l1 = T::Lanes::load(simd, &pulls[j]);
                let pull = Real::select(scaled.below(zero), zero - l1, Real::select(zero.below(scaled), l1, zero));
                let gradient = centred * inverse - scaled * decay - pull;
                let step = rule.step::<_, T>(simd, gradient, &mut memory[j]) * inverse;
                (weight + step).store(&mut weights[j]);
                own_drift = step.mul_add(offset, own_drift);
                step.mul_add(own_offset, T::Lanes::load(simd, &drifts[j])).store(&mut drifts[j]);
            }
            own_drifts[row] = own_drift.sum();
        });
    }
}
