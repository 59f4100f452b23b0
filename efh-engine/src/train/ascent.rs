//! One step up the gradient: centred, scaled, penalised, and kept inside the constraints.
//!
//! The step is that of the same model written for (f − its mean)/spread and (g − its mean)/spread. Only the
//! step is: parameters stay those of the plain statistics, so 0/1 states keep their fast kernels.

use efh_runtime::Result;
use efh_runtime::contract::{Kernel, Side};
use efh_runtime::matrix::{Tile, View, ViewMut};
use efh_runtime::numeric::{Draws, Float, LANES, Vector, on_lanes};
use efh_runtime::parameters::{Parameters, Sums};
use efh_runtime::units::Segment;

use super::curves::Curves;
use super::frozen::{Freezer, Held};
use super::optimiser::{Memory, Rule};
use super::pooling;
use super::scales::Scales;
use super::settings::Settings;
use super::weight_step::WeightStep;
use crate::batch::{Purpose, Shift};
use crate::checkpoint::{Archive, Places};
use crate::feed::Baseline;
use crate::kernels::mirror_w;
use crate::projection::{Centres, Projection};
use crate::threads;

/// The standard deviation of the first scaled weights: enough to tell the hidden units apart.
const FIRST_WEIGHTS: f64 = 0.05;
/// The updates between measurements of the spreads.
const MEASURE_EVERY: usize = 16;
/// About how many recent rows the hidden centre averages.
const CENTRE_MEMORY: f64 = 1000.0;

/// Hybrid moments − model moments, for one batch.
pub(super) trait Slope<T: Float>: Sync {
    /// The gradient in θ and in λ.
    fn biases(&self) -> (&[T], &[T]);
    /// Adds the gradient in one tile of W.
    fn add_cross(&self, tile: Tile<'_, T>);
    /// The hidden means of some of the batch's rows.
    fn hidden_means(&self) -> View<'_, T>;
}

/// One layer's part in a step.
pub(super) struct Wing<T: Float> {
    pub scales: Scales<T>,
    /// What steps in the bias are scaled by: the inverse spread, and of the total where that multiplies it.
    bias_scale: Vec<T>,
    /// The same for its weights, and zero where they are frozen.
    pub weight_scale: Vec<T>,
    /// The bias's gradient, and then its step.
    bias_step: Vec<T>,
    /// The mean that is subtracted, which is zero without centring.
    pub offset: Vec<T>,
    /// The step in W times the other layer's offset.
    pub drift: Vec<T>,
    memory: Vec<Memory<T>>,
}

pub(super) struct Ascent<T: Float> {
    settings: Settings,
    centres: Centres<T>,
    projection: Projection,
    freezer: Option<Freezer<T>>,
    visible: Wing<T>,
    hidden: Wing<T>,
    /// A plain step needs none.
    weight_step: Option<WeightStep<T>>,
    /// There are some if a scaled step meets an ordered unit.
    curves: Option<Curves<T>>,
    threads: usize,
    updates: usize,
    /// The transposed W is behind.
    is_stale: bool,
}

impl<T: Float> Ascent<T> {
    /// A plain step of a model without constraints needs nothing from the data.
    pub fn new(
        threads: usize,
        parameters: &mut Parameters<T>,
        settings: &Settings,
        baseline: Option<&Baseline>,
    ) -> Result<Self> {
        let (projection, is_plain) = (Projection::new(parameters), settings.is_plain());
        let weight_step = (!is_plain).then(|| WeightStep::new(threads, &mut parameters.hidden.incoming));
        let Parameters { visible, hidden, .. } = &*parameters;
        let zeros = |length| vec![T::ZERO; length];
        let mut centres =
            Centres { visible: zeros(visible.layout.width), hidden: zeros(hidden.layout.width) };
        if let Some(baseline) = baseline {
            centres.visible = baseline.means.iter().copied().map(T::from_f64).collect();
            let mut eta = zeros(hidden.layout.width);
            hidden.shift(View::single(&centres.visible), Segment::ANY, ViewMut::single(&mut eta));
            hidden.means(View::single(&eta), ViewMut::single(&mut centres.hidden));
        }
        let memory = |values: usize| vec![Memory::<T>::default(); if is_plain { 0 } else { values / LANES }];
        let [visible_wing, hidden_wing] = [visible, hidden].map(|layer| Wing {
            scales: Scales::new(layer),
            bias_scale: zeros(layer.layout.width),
            weight_scale: zeros(layer.layout.width),
            bias_step: zeros(layer.layout.width),
            offset: zeros(layer.layout.coupled),
            drift: zeros(layer.layout.coupled),
            memory: memory(layer.layout.width),
        });
        let mut ascent = Self {
            settings: settings.clone(),
            centres,
            projection,
            freezer: Freezer::new(parameters, &settings.frozen)?,
            visible: visible_wing,
            hidden: hidden_wing,
            weight_step,
            curves: settings.scaled.then(|| Curves::new(parameters, settings.smoothness)).flatten(),
            threads,
            updates: 0,
            is_stale: false,
        };
        if let Some(baseline) = baseline {
            ascent.measure(&baseline.independent.converted());
            ascent.visible.scales.set_floor();
            ascent.hidden.scales.set_floor();
        }
        Ok(ascent)
    }

    pub fn exchange(&mut self, archive: &mut Archive<'_>, parameters: &Parameters<T>) -> Result<()> {
        let places = Places::of_both(parameters);
        archive.count("updates", &mut self.updates)?;
        self.projection.exchange(archive)?;
        let wings =
            [(&mut self.visible, &mut self.centres.visible), (&mut self.hidden, &mut self.centres.hidden)];
        for ((side, places), (wing, centre)) in Side::BOTH.into_iter().zip(&places).zip(wings) {
            archive.row(&format!("{side}.centre"), &places.state, centre)?;
            if self.weight_step.is_none() {
                continue;
            }
            wing.scales.exchange(side, &parameters.layers(side).0.layout, archive)?;
            for (kind, name) in ["velocity", "square"].into_iter().enumerate() {
                archive.table(&format!("{side}.{name}"), &[places.statistics.len()], |entries| {
                    for (index, position) in places.statistics.iter().enumerate() {
                        entries.trade(index, &mut wing.memory[position / LANES][kind][position % LANES]);
                    }
                })?;
            }
        }
        self.weight_step.iter_mut().try_for_each(|step| step.exchange(&places, archive))?;
        self.freezer.iter_mut().try_for_each(|freezer| archive.parameters("last_valid.", &mut freezer.valid))
    }

    pub fn projection(&mut self) -> &mut Projection {
        &mut self.projection
    }

    /// What a slope must be multiplied by. A plain step adds the slope to the parameters as it is.
    pub fn gain(&self, rate: f64) -> f64 {
        if self.weight_step.is_none() { rate } else { 1.0 }
    }

    /// Keeps the spreads of two quadratic layers from falling below those of their marginals, which have these `moments`.
    pub fn follow_marginals(&mut self, parameters: &Parameters<f64>, moments: &Sums) {
        self.visible.scales.widen_floor(&parameters.visible, &moments.visible);
        self.hidden.scales.widen_floor(&parameters.hidden, &moments.hidden);
    }

    /// Keeps each visible spread from falling below that of this standard deviation.
    pub fn widen_visible(&mut self, deviations: &[f64]) {
        self.visible.scales.raise_floor(deviations);
    }

    /// The inverse spread of each statistic, in the visible and in the hidden layer.
    pub fn inverse_spreads(&mut self, parameters: &Parameters<T>) -> [&[T]; 2] {
        self.measure(parameters);
        [&self.visible.scales.inverse, &self.hidden.scales.inverse]
    }

    /// Gives the hidden units that have no weights small random ones, keeping the means.
    pub fn break_symmetry(&mut self, parameters: &mut Parameters<T>) {
        self.measure(parameters);
        self.standardise(parameters);
        self.projection.note(parameters, &self.centres);
        let mut stream = Purpose::Start.stream(self.settings.seed, 0, 0);
        let (visible, hidden) = (parameters.visible.layout.clone(), parameters.hidden.layout.clone());
        let size = first_weights(parameters);
        let is_idle =
            |&j: &usize| visible.coupled_order.iter().all(|&i| parameters.weight(Side::Visible, i, j) == 0.0);
        let idle = Vec::from_iter(hidden.coupled_order.iter().copied().filter(is_idle));
        for unit in visible.units.iter().filter(|_| !idle.is_empty()) {
            let rows = Vec::from_iter(unit.positions().filter(|&i| i < visible.coupled));
            let mut noise = Vec::from_iter((0..rows.len() * idle.len()).map(|_| stream.normal()));
            self.curves.iter().for_each(|curves| curves.smooth(unit.parts[0].start, &mut noise, idle.len()));
            for (&i, noise) in rows.iter().zip(noise.chunks_exact(idle.len())) {
                for (&j, noise) in idle.iter().zip(noise) {
                    let scale = (self.visible.weight_scale[i] * self.hidden.weight_scale[j]).to_f64();
                    self.centres.set_weight(parameters, Side::Visible, i, j, size * scale * noise);
                }
            }
        }
        self.settle(parameters);
    }

    /// The transposed W may be behind until [`mirror`](Self::mirror) is called.
    pub fn step(&mut self, parameters: &mut Parameters<T>, slope: &dyn Slope<T>, rate: f64) {
        let is_plain = self.weight_step.is_none();
        if !(is_plain && self.projection.is_idle()) {
            self.follow_hidden(slope.hidden_means());
        }
        self.projection.note(parameters, &self.centres);
        if is_plain {
            let panels = parameters.hidden.incoming.panels_mut().map(|panel| panel.tiles());
            threads::for_each_abreast(&mut vec![(); self.threads], panels, |(), tile| slope.add_cross(tile));
            let (theta, lambda) = slope.biases();
            parameters.visible.bias.iter_mut().zip(theta).for_each(|(bias, &step)| *bias += step);
            parameters.hidden.bias.iter_mut().zip(lambda).for_each(|(bias, &step)| *bias += step);
        } else {
            if self.updates.is_multiple_of(MEASURE_EVERY) {
                self.mirror(parameters);
                self.measure(parameters);
            }
            self.updates += 1;
            self.standardised_step(
                parameters,
                slope,
                self.settings.optimiser.rule(self.updates, rate, self.settings.scaled),
            );
        }
        self.is_stale = true;
        if !self.projection.is_idle() || self.freezer.is_some() || parameters.mixed_counts().is_some() {
            self.mirror(parameters);
            self.settle(parameters);
        }
    }

    pub fn mirror(&mut self, parameters: &mut Parameters<T>) {
        if std::mem::take(&mut self.is_stale) {
            mirror_w(parameters, self.threads);
        }
    }

    fn settle(&mut self, parameters: &mut Parameters<T>) {
        self.projection.restore(parameters, &self.centres);
        if let Some(freezer) = &mut self.freezer {
            freezer.restore(parameters, &mut self.projection);
        }
        parameters.normalise_counts();
    }

    fn measure(&mut self, parameters: &Parameters<T>) {
        if self.settings.scaled {
            self.visible.scales.measure(parameters, Side::Visible, &self.centres);
            self.hidden.scales.measure(parameters, Side::Hidden, &self.centres);
        }
    }

    fn follow_hidden(&mut self, means: View<'_, T>) {
        let rows = means.rows() as f64;
        let (kept, share) =
            (T::from_f64(CENTRE_MEMORY / (CENTRE_MEMORY + rows)), T::from_f64(1.0 / (CENTRE_MEMORY + rows)));
        self.centres.hidden.iter_mut().for_each(|centre| *centre *= kept);
        for row in means.iter() {
            self.centres.hidden.iter_mut().zip(row).for_each(|(centre, &mean)| *centre += share * mean);
        }
    }

    /// Sets each wing's offsets and scales.
    fn standardise(&mut self, parameters: &Parameters<T>) {
        let per_total = self.centres.per_total(&parameters.visible.layout);
        if self.settings.centred {
            self.visible
                .offset
                .iter_mut()
                .zip(&self.centres.visible)
                .for_each(|(offset, &centre)| *offset = centre * per_total);
            self.hidden
                .offset
                .iter_mut()
                .zip(&self.centres.hidden)
                .for_each(|(offset, &centre)| *offset = centre);
        }
        for wing in [&mut self.visible, &mut self.hidden] {
            wing.bias_scale.copy_from_slice(&wing.scales.inverse);
            wing.weight_scale.copy_from_slice(&wing.scales.inverse);
        }
        if let Some(freezer) = &self.freezer {
            self.visible.hold(&freezer.visible, &mut self.hidden, self.settings.scaled);
            self.hidden.hold(&freezer.hidden, &mut self.visible, self.settings.scaled);
        }
    }

    fn standardised_step(&mut self, parameters: &mut Parameters<T>, slope: &dyn Slope<T>, rule: Rule) {
        let per_total = self.centres.per_total(&parameters.visible.layout);
        self.standardise(parameters);
        let (w, (theta, lambda)) = (&mut parameters.hidden.incoming, slope.biases());
        let add_cross = |tile: Tile<'_, T>| slope.add_cross(tile);
        if let (Some(step), Some(curves)) = (&mut self.weight_step, &mut self.curves) {
            {
                let layout = &parameters.hidden.layout;
                let bits = layout.segments.iter().filter(|segment| segment.kernel == Kernel::RowSums);
                let variances = &mut self.hidden.bias_step;
                variances.fill(T::ZERO);

                for j in bits.flat_map(|segment| segment.positions.clone()).filter(|&j| j < layout.coupled) {
                    variances[j] = self.hidden.offset[j] * (T::ONE - self.hidden.offset[j]);
                }
                let (values, add_cross, theta) = curves.enter(
                    (self.threads, w),
                    (&add_cross, theta),
                    (&mut self.visible.offset, variances),
                );
                step.take(
                    values,
                    (&add_cross, (theta, lambda)),
                    [&mut self.visible, &mut self.hidden],
                    &self.settings,
                    rule,
                );
            }
            curves.leave((self.threads, w), &mut self.visible.drift);
        } else if let Some(step) = &mut self.weight_step {
            step.take(
                w,
                (&add_cross, (theta, lambda)),
                [&mut self.visible, &mut self.hidden],
                &self.settings,
                rule,
            );
        }
        if self.settings.scaled {
            self.hidden.bias_scale[parameters.hidden.layout.scaled_by_total()]
                .iter_mut()
                .for_each(|scale| *scale *= per_total);
        }
        self.visible.bias_step.copy_from_slice(theta);
        self.hidden.bias_step.copy_from_slice(lambda);
        if self.settings.pooling > 0.0 {
            let (share, steps) = (self.settings.pooling, &mut self.visible.bias_step);
            pooling::each(&parameters.visible.layout, &self.centres.visible, |_, position, gap| {
                steps[position] += T::from_f64(share * gap)
            });
        }
        if let Some((target, cost)) = self.settings.sparsity {
            let means = slope.hidden_means();
            for &j in &parameters.hidden.layout.coupled_order {
                let mean = means.iter().map(|row| row[j].to_f64()).sum::<f64>() / means.rows() as f64;
                self.hidden.bias_step[j] += T::from_f64(cost * (target - mean)) / per_total;
            }
        }
        self.visible.step_bias(&mut parameters.visible.bias, rule);
        self.hidden.step_bias(&mut parameters.hidden.bias, rule);
    }
}

impl<T: Float> Wing<T> {
    /// A bias that cannot move cannot absorb the other layer's offset, nor another statistic's step.
    fn hold(&mut self, held: &Held, other: &mut Self, is_scaled: bool) {
        held.weights.iter().for_each(|&position| self.weight_scale[position] = T::ZERO);
        if held
            .biases
            .iter()
            .any(|&position| position < self.offset.len() && self.weight_scale[position] != T::ZERO)
        {
            // A weight then moves the exponent by its statistic's distance from zero too, and all of them do so at once.
            let moved =
                if is_scaled { other.offset.iter().filter(|&&offset| offset != T::ZERO).count() } else { 0 };
            for (scale, &offset) in other.weight_scale.iter_mut().zip(&other.offset) {
                *scale /= T::from_f64((1.0 + 4.0 * moved as f64 * (offset * *scale).to_f64().powi(2)).sqrt());
            }
            other.offset.fill(T::ZERO);
        }
        if !held.biases.is_empty() {
            self.scales.residuals.clear();
        }
    }

    #[inline(never)]
    fn step_bias(&mut self, bias: &mut [T], rule: Rule) {
        for residual in &self.scales.residuals {
            let explained = residual.slope * self.bias_step[residual.first];
            self.bias_step[residual.position] -= explained;
            self.bias_scale[residual.position] = residual.inverse_spread;
        }
        let vectors = self.bias_step.as_chunks_mut().0.iter_mut().zip(self.bias_scale.as_chunks().0);
        let memory = &mut self.memory;
        on_lanes!(simd => for ((step, scale), memory) in vectors.zip(memory) {
            let scale = T::Lanes::load(simd, scale);
            (rule.step::<_, T>(simd, T::Lanes::load(simd, step) * scale, memory) * scale).store(step);
        });
        bias.iter_mut().zip(&self.bias_step).for_each(|(bias, &step)| *bias += step);
        for residual in &self.scales.residuals {
            bias[residual.first] -= residual.slope * self.bias_step[residual.position];
        }
        bias.iter_mut().zip(&self.drift).for_each(|(bias, &drift)| *bias -= drift);
    }
}

/// The deviation of the first weights in this model, as many of them add up in one unit's parameter.
pub(super) fn first_weights<T: Float>(parameters: &Parameters<T>) -> f64 {
    FIRST_WEIGHTS
        .min(0.5 / (parameters.visible.layout.coupled.max(parameters.hidden.layout.coupled) as f64).sqrt())
}
