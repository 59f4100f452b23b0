//! The weights of ordered categories as smooth curves.
//!
//! A step in W is taken in the coefficients of a ramp and a few cosines along each ordered unit, whose sizes fall with their
//! frequency, and the penalties apply to those. Neighbouring categories then share what they learn. W itself keeps a row
//! for each category, so that one-hot states keep their fast kernels.
//!
//! A category with large weights gains mass whatever their sign, so θ would have to creep after every step, and the rows
//! at a curve's ends would hold its growth back. Each step therefore moves θ by as much as keeps the categories' shares.

use std::f64::consts::PI;
use std::ops::Range;

use efh_runtime::contract::Order;
use efh_runtime::matrix::{Panels, Tile, add_scaled, dot, full_width};
use efh_runtime::numeric::{Float, LANES, Level, on_lines};
use efh_runtime::parameters::Parameters;
use nalgebra::DVector;

use super::weight_step::Cross;
use crate::threads;

/// The most waves of one unit.
const WAVES: usize = 32;
/// The size of the first one, and the power of the frequency by which the others' fall.
const SIZE: (f64, f64) = (2.1, 0.8);

/// Hidden units go together, so a category moves each by more than its own weight to it would.
const COMPANY: f64 = 1.5;

/// One ordered unit. Its coefficients take the first of its rows.
struct Curve<T> {
    rows: Range<usize>,
    /// For each category, its weight in terms of the coefficients.
    weights: Vec<T>,
    /// For each coefficient, its slope in terms of the weights' slopes, and its value in terms of the weights.
    slopes: Vec<T>,
    coefficients: Vec<T>,
}

pub(super) struct Curves<T: Float> {
    curves: Vec<Curve<T>>,
    smoothness: f64,
    /// The gradient in the coefficients, and in the other units' weights.
    gradient: Panels<T>,
    /// Their values, and a copy from before the step.
    values: [Panels<T>; 2],
    /// How fast each weight raises its category's log-share, beyond what centring takes out.
    lifts: Panels<T>,
    /// The gradient in θ, in the same terms.
    theta: Vec<T>,
    scratch: Vec<T>,
}

impl<T: Float> Curve<T> {
    fn new(rows: Range<usize>, smoothness: f64) -> Self {
        let (length, count) = (rows.len(), WAVES.min(rows.len() - 1));
        let waves = waves(length, count);
        let shape = |category: usize, wave: usize| waves[wave][category];
        let size = |wave: usize| {
            SIZE.0 * ((wave + 1) as f64).powf(-SIZE.1) / if wave > 0 { smoothness } else { 1.0 }
        };
        let by_wave = |scale: &dyn Fn(usize) -> f64| {
            Vec::from_iter(
                (0..count * length)
                    .map(|at| T::from_f64(scale(at / length) * shape(at % length, at / length))),
            )
        };
        let weights =
            (0..length * count).map(|at| T::from_f64(size(at % count) * shape(at / count, at % count)));

        Self {
            rows,
            weights: weights.collect(),
            slopes: by_wave(&size),
            coefficients: by_wave(&|wave| 2.0 / length as f64 / size(wave)),
        }
    }

    fn span(&self, width: usize) -> Range<usize> {
        self.rows.start * width..self.rows.end * width
    }

    /// Sets the coefficients' rows from the categories' by one of the two maps, and clears the rest.
    fn project(&self, map: &[T], (from, to): (&[T], &mut [T]), width: usize) {
        let to = &mut to[self.span(width)];
        to.fill(T::ZERO);
        add_product(map.chunks_exact(self.rows.len()), &from[self.span(width)], to, width);
    }

    /// Writes the lifts: how far a category takes each hidden bit from its mean, by a Padé form of the sigmoid.
    fn lift(&self, (w, lifts): (&[T], &mut [T]), shares: &[T], variances: &[T]) {
        let (width, mut mean) = (variances.len(), [T::ZERO; 64]);
        let (w, mean) = (&w[self.span(width)], &mut mean[..width]);
        add_product([&shares[self.rows.clone()]].into_iter(), w, mean, width);
        on_lines!(Level::best(), _ => for (lifts, w) in lifts[self.span(width)].chunks_exact_mut(width).zip(w.chunks_exact(width)) {
            for (((lift, &w), &mean), &variance) in lifts.iter_mut().zip(w).zip(&*mean).zip(variances) {
                let field = w - mean;
                *lift = T::from_f64(COMPANY) * variance * field / (T::ONE + T::from_f64(0.1) * field * field);
            }
        });
    }

    /// Adds to the categories' rows the curves of some coefficients.
    fn expand(&self, coefficients: &[T], to: &mut [T], width: usize) {
        add_product(self.weights.chunks_exact(self.weights.len() / self.rows.len()), coefficients, to, width);
    }
}

/// Orthogonal, with squares that add up to half the length. The first is the categories' normal scores: a cosine is flat at
/// both ends, and would cut a trend short just where rows are fewest.
fn waves(length: usize, count: usize) -> Vec<DVector<f64>> {
    let mut waves = Vec::<DVector<f64>>::new();
    for frequency in 1..=count {
        let mut wave = DVector::from_fn(length, |category, _| {
            let share = (category as f64 + 0.5) / length as f64;
            match frequency {
                // Tukey's approximation.
                1 => (1.0 - share).powf(0.14) - share.powf(0.14),
                _ => (PI * frequency as f64 * share).cos(),
            }
        });
        waves.iter().for_each(|earlier| wave.axpy(-wave.dot(earlier) / earlier.norm_squared(), earlier, 1.0));
        waves.push(wave.normalize() * (length as f64 / 2.0).sqrt());
    }
    waves
}

/// Adds to each row of `to` the rows of `from`, times a row of `factors`.
fn add_product<'f, T: Float>(factors: impl Iterator<Item = &'f [T]>, from: &[T], to: &mut [T], width: usize) {
    #[inline(always)]
    fn add<T: Float, const N: usize>(
        factors: &[T],
        from: &[T],
        to: &mut [T],
        (width, first): (usize, usize),
    ) -> usize {
        let (blocks, _) = to[first..].as_chunks_mut::<N>();
        for (index, block) in blocks.iter_mut().enumerate() {
            let mut sums = *block;
            for (row, &factor) in factors.iter().enumerate() {
                let terms = &from[row * width + first + index * N..][..N];
                (0..N).for_each(|lane| sums[lane] += factor * terms[lane]);
            }
            *block = sums;
        }
        first + N * blocks.len()
    }
    on_lines!(Level::best(), _ => for (factors, to) in factors.zip(to.chunks_exact_mut(width)) {
        let done = add::<T, 64>(factors, from, to, (width, 0));
        let done = add::<T, LANES>(factors, from, to, (width, done));
        add::<T, 1>(factors, from, to, (width, done));
    });
}

impl<T: Float> Curves<T> {
    /// `None` if no visible unit has more than two ordered categories.
    pub fn new(parameters: &Parameters<T>, smoothness: f64) -> Option<Self> {
        let (layout, w) = (&parameters.visible.layout, parameters.w());
        let ordered = layout.units.iter().filter(|unit| unit.family.order != Order::None && unit.len() > 2);
        let curves = Vec::from_iter(ordered.map(|unit| Curve::new(unit.parts[0].clone(), smoothness)));
        (!curves.is_empty()).then(|| Self {
            curves,
            smoothness,
            gradient: w.clone(),
            lifts: w.clone(),
            values: [w.clone(), w.clone()],
            theta: vec![T::ZERO; layout.width],
            scratch: vec![T::ZERO; layout.width],
        })
    }

    /// Takes rows of noise for the coefficients of the unit at this position, if it is ordered, and gives their curves.
    pub fn smooth(&self, position: usize, noise: &mut [f64], width: usize) {
        if let Ok(place) = self.curves.binary_search_by_key(&position, |curve| curve.rows.start) {
            let coefficients = noise.to_vec();
            noise.fill(0.0);
            Curve::new(self.curves[place].rows.clone(), self.smoothness).expand(&coefficients, noise, width);
        }
    }

    /// Restates for the coefficients the gradient in W and in θ, and the statistics' `offsets`. Returns the values to
    /// step, and those two gradients. The `variances` are those of the hidden statistics that are bits, and 0 for others.
    pub fn enter<'c>(
        &'c mut self,
        (threads, w): (usize, &Panels<T>),
        (add_cross, theta): (Cross<'_, T>, &[T]),
        (offsets, variances): (&mut [T], &[T]),
    ) -> (&'c mut Panels<T>, impl Fn(Tile<'_, T>) + Sync + use<'c, T>, &'c [T]) {
        let Self { curves, gradient, values: [values, before], lifts, scratch, .. } = self;
        // `before` holds the plain gradient until it is needed.
        let tiles = before.panels_mut().map(|panel| panel.tiles());
        threads::for_each_abreast(&mut vec![(); threads], tiles, |(), tile| {
            tile.values.fill(T::ZERO);
            add_cross(tile);
        });
        let panels = gradient
            .panels_mut()
            .zip(values.panels_mut())
            .zip(before.panels_mut())
            .zip(lifts.panels_mut())
            .enumerate();
        let shares = &*offsets;
        threads::for_each(threads, panels, |(index, (((gradient, values), before), lifts))| {
            let w = w.panel(index);
            gradient.values.copy_from_slice(before.values);
            values.values.copy_from_slice(w.values);
            for curve in curves.iter() {
                curve.lift((w.values, lifts.values), shares, &variances[w.first_column..][..w.width]);
                for row in curve.rows.clone() {
                    add_scaled(
                        &mut before.values[row * w.width..][..w.width],
                        -theta[row],
                        &lifts.values[row * w.width..][..w.width],
                    );
                }
                curve.project(&curve.slopes, (before.values, gradient.values), w.width);
                curve.project(&curve.coefficients, (w.values, values.values), w.width);
            }
            before.values.copy_from_slice(values.values);
        });
        self.theta.copy_from_slice(theta);
        scratch[..offsets.len()].copy_from_slice(offsets);
        for curve in curves.iter() {
            curve.project(&curve.slopes, (theta, &mut self.theta), 1);
            curve.project(&curve.slopes, (scratch, offsets), 1);
        }
        let gradient = &*gradient;
        let write = move |tile: Tile<'_, T>| {
            let panel = gradient.panel(tile.first_column / full_width::<T>());
            tile.values.copy_from_slice(&panel.values[tile.first_row * tile.width..][..tile.values.len()]);
        };
        (values, write, &self.theta)
    }

    /// Adds to W the step that the values have taken, and restates what it does to θ.
    pub fn leave(&mut self, (threads, w): (usize, &mut Panels<T>), drift: &mut [T]) {
        let Self { curves, values: [values, before], gradient: changes, lifts, scratch, .. } = self;
        threads::for_each(
            threads,
            w.panels_mut().zip(before.panels_mut()).zip(changes.panels_mut()).enumerate(),
            |(index, ((w, steps), changes))| {
                let (values, mut done) = (values.panel(index).values, 0);
                steps.values.iter_mut().zip(values).for_each(|(step, &value)| *step = value - *step);
                for curve in curves.iter() {
                    let span = curve.span(w.width);
                    w.values[done..span.start].copy_from_slice(&values[done..span.start]);
                    changes.values[span.clone()].fill(T::ZERO);
                    curve.expand(&steps.values[span.clone()], &mut changes.values[span.clone()], w.width);
                    add_scaled(&mut w.values[span.clone()], T::ONE, &changes.values[span.clone()]);
                    done = span.end;
                }
                w.values[done..].copy_from_slice(&values[done..]);
            },
        );
        scratch[..drift.len()].copy_from_slice(drift);
        for curve in curves.iter() {
            drift[curve.span(1)].fill(T::ZERO);
            curve.expand(&scratch[curve.span(1)], &mut drift[curve.span(1)], 1);
            for (lifts, changes) in lifts.panels().zip(changes.panels()) {
                for row in curve.rows.clone() {
                    let span = row * lifts.width..(row + 1) * lifts.width;
                    drift[row] += T::from_f64(dot(&lifts.values[span.clone()], &changes.values[span]));
                }
            }
        }
    }
}
