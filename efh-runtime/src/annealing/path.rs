//! Chains on the straight line of natural parameters from independent units (β = 0) to a model (β = 1).
//!
//! The parameters with a finite Z are a convex set, so every point of the line is a proper model.

use super::Ais;
use crate::contract::{Harmonium, Side};
use crate::kernels::{Rows, View};
use crate::numeric::{Float, Stream};
use crate::state::{Pair, Parameters, Purpose, Source, dot, streams};
use crate::train::Baseline;
use crate::{Error, ErrorKind, Result};

pub(super) struct Path<'m, T: Float> {
    model: &'m Parameters<T>,
    base: Parameters<T>,
    steps: usize,
    pub pair: Pair<T>,
    /// The model's own λ̂ for the present visible states.
    field: Rows<T>,
    /// The model's θ less the base's.
    bias_gap: Vec<T>,
    streams: Vec<Stream>,
    /// Each chain's log-marginal before and after a step, without the bias terms.
    partitions: [Vec<f64>; 2],
    log_weights: Vec<f64>,
}

impl<'m, T: Float> Path<'m, T> {
    pub fn new<H: Harmonium>(model: &'m Parameters<T>, train: &Source<'_>, ais: &Ais) -> Result<Self> {
        let mut base = Baseline::of::<H, T>(model, train)?.independent;
        base.move_origin(&model.visible.origin);
        let gaps = model.visible.bias.iter().zip(&base.visible.bias);
        Ok(Self {
            model,
            steps: ais.steps,
            pair: Pair::new(ais.chains, model),
            field: Rows::new(ais.chains, model.hidden.layout.width),
            bias_gap: gaps.map(|(own, base)| T::from_f64(own.to_f64() - base)).collect(),
            base: base.converted(),
            streams: streams(Purpose::Annealing, ais.seed, ais.chains),
            partitions: [(); 2].map(|()| vec![0.0; ais.chains]),
            log_weights: vec![0.0; ais.chains],
        })
    }

    /// The base's log Z about the origins.
    pub fn base_log_z<H: Harmonium>(&self, total: f64) -> f64 {
        let (base, mut sum) = (self.base.converted::<f64>(), [0.0]);
        let mut visible = base.visible.bias.clone();
        base.visible.layout.total.into_iter().for_each(|position| visible[position] = total);
        base.visible.add_log_partitions::<H::Visible>(View::single(&visible), &mut sum);
        base.hidden.add_log_partitions::<H::Hidden>(View::single(&base.hidden.bias), &mut sum);
        sum[0]
    }

    /// Anneals draws from the base to the model. The weights' expectation is Z over the base's Z.
    pub fn forwards<H: Harmonium>(&mut self, total: f64) -> Result<Vec<f64>> {
        let rows = 0..self.streams.len();
        for eta in self.pair.visible.eta.view_mut(rows.clone()).iter_mut() {
            eta.copy_from_slice(&self.base.visible.bias);
            self.model.visible.layout.total.into_iter().for_each(|at| eta[at] = T::from_f64(total));
        }
        self.pair.take_draws::<H>(self.model, Side::Visible, rows, &mut self.streams, None);
        for step in 0..self.steps {
            self.advance::<H>(step, step + 1)?;
        }
        Ok(self.log_weights.clone())
    }

    /// Anneals the present visible states from the model to the base.
    pub fn backwards<H: Harmonium>(&mut self) -> Result<Vec<f64>> {
        self.advance::<H>(self.steps, self.steps)?;
        for step in (0..self.steps).rev() {
            self.advance::<H>(step + 1, step)?;
        }
        Ok(self.log_weights.clone())
    }

    /// Weighs the visible states by the ratio of their marginals at two steps, then sweeps at the second.
    fn advance<H: Harmonium>(&mut self, from: usize, to: usize) -> Result<()> {
        let (model, rows) = (self.model, 0..self.streams.len());
        let betas = [from, to].map(|step| step as f64 / self.steps as f64);
        self.pair.condition(model, Side::Hidden, rows.clone());
        std::mem::swap(&mut self.field, &mut self.pair.hidden.eta);
        for (beta, partitions) in betas.into_iter().zip(&mut self.partitions) {
            self.pair.hidden.eta.values_mut().copy_from_slice(self.field.values());
            temper(&mut self.pair.hidden.eta, &self.base, Side::Hidden, beta);
            partitions.fill(0.0);
            model.hidden.add_log_partitions::<H::Hidden>(self.pair.hidden.eta.view(rows.clone()), partitions);
        }
        for (row, log_weight) in self.log_weights.iter_mut().enumerate() {
            let bias_terms = dot(&self.bias_gap, self.pair.visible.statistics.row(row));
            *log_weight +=
                (betas[1] - betas[0]) * bias_terms + self.partitions[1][row] - self.partitions[0][row];
        }
        if !self.log_weights.iter().all(|weight| weight.is_finite()) {
            let cause = format!("a chain's weight is too large for {} at step {to}", T::NAME);
            let remedy = "rescale the data, make the parameters smaller, or use a model in f64";
            return Err(Error::new(ErrorKind::Value, cause, remedy));
        }
        self.pair.take_draws::<H>(model, Side::Hidden, rows.clone(), &mut self.streams, None);
        self.pair.condition(model, Side::Visible, rows.clone());
        temper(&mut self.pair.visible.eta, &self.base, Side::Visible, betas[1]);
        self.pair.take_draws::<H>(model, Side::Visible, rows, &mut self.streams, None);
        Ok(())
    }
}

/// Turns the model's shifted parameters into those at `beta`. Each row keeps its total.
fn temper<T: Float>(eta: &mut Rows<T>, base: &Parameters<T>, side: Side, beta: f64) {
    let half = base.halves(side).0;
    let bias = &half.bias[half.layout.statistics()];
    for row in eta.view_mut(0..eta.rows()).iter_mut() {
        for (eta, base) in row.iter_mut().zip(bias) {
            *eta = T::from_f64(beta * eta.to_f64() + (1.0 - beta) * base.to_f64());
        }
    }
}
