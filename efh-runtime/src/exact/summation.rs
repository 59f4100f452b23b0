//! Sums over the states of one layer.

use std::ops::Range;

use super::gaussian::Marginal;
use super::two_valued::TwoValued;
use crate::contract::{Harmonium, Side};
use crate::kernels::Segment;
use crate::numeric::{Draws, Stream};
use crate::state::{CHUNK, Factors, Pair, Parameters, Sums, chunks};
use crate::{Error, ErrorKind, Result};

enum States {
    Finite(usize),
    Quadratic(Box<Marginal>),
}

/// The plan and the workspace for exact sums over models of one shape.
pub(crate) struct Summation {
    /// The total that the sums are conditional on, if the model needs one.
    pub total: f64,
    side: Side,
    states: States,
    two_valued: Option<TwoValued>,
    pair: Pair<f64>,
    factors: Factors<f64>,
    cells: Vec<f64>,
    weights: Vec<f64>,
}

impl Summation {
    /// Chooses the layer, and refuses if the sum has more than `most_terms`.
    pub fn new<H: Harmonium>(parameters: &Parameters<f64>, most_terms: u64) -> Result<Self> {
        require_proper::<H>("a likelihood")?;
        let (visible, hidden) = (&*parameters.visible.layout, &*parameters.hidden.layout);
        let finite = [(Side::Hidden, hidden), (Side::Visible, visible)]
            .into_iter()
            .filter_map(|(side, layout)| Some((side, layout.states()?)))
            .min_by(|a, b| a.1.total_cmp(&b.1));
        // Writing a state out costs about as much as this many terms.
        let terms_for_each = |side: Side| side.order(hidden, visible).0.width.max(128) as f64;
        let (side, states) = match finite {
            Some((side, states)) if states * terms_for_each(side) <= most_terms as f64 => {
                (side, States::Finite(states as usize))
            }
            Some((side, _)) => {
                let units = &parameters.halves(side).0.layout.units;
                let bits: f64 = units.iter().filter_map(|unit| Some((unit.states()? as f64).log2())).sum();
                return Err(Error::new(
                    ErrorKind::Limit,
                    format!(
                        "the {side} layer has 2^{bits:.0} states to sum over, and this model allows 2^{:.0}",
                        (most_terms as f64 / terms_for_each(side)).log2().floor()
                    ),
                    "use fewer units, or what needs no exact sum: `Pcd` to train, `estimate_log_z` to score",
                ));
            }
            None if visible.is_quadratic() && hidden.is_quadratic() => {
                let marginal = Marginal::new(parameters);
                (marginal.side(), States::Quadratic(Box::new(marginal)))
            }
            None => {
                return Err(Error::new(
                    ErrorKind::Unavailable,
                    "neither layer is finite, and Z has no closed form",
                    "use what needs no exact sum: `Pcd` to train, `estimate_log_z` to score",
                ));
            }
        };
        Ok(Self {
            total: 0.0,
            side,
            states,
            two_valued: TwoValued::new(parameters, side),
            pair: Pair::new(CHUNK, parameters),
            factors: Factors::new(CHUNK, visible, hidden, side.order(&*visible.segments, Segment::ANY).0),
            cells: vec![0.0; CHUNK * parameters.halves(side).0.layout.columns],
            weights: vec![0.0; CHUNK],
        })
    }

    /// The layer whose states are summed over.
    pub fn side(&self) -> Side {
        self.side
    }

    /// log Z, for statistics measured from the origins.
    pub fn log_z<H: Harmonium>(&mut self, parameters: &Parameters<f64>) -> Result<f64> {
        let half = parameters.halves(self.side).0;
        let by_products = self.two_valued.as_mut().and_then(|sum| sum.log_z::<H>(parameters, self.side));
        let log_z = match &mut self.states {
            _ if let Some(log_z) = by_products => log_z,
            &mut States::Finite(count) => chunks(count, CHUNK).fold(f64::NEG_INFINITY, |total, states| {
                log_sum_exp(&[total, log_sum_exp(self.weigh::<H>(parameters, states))])
            }),
            States::Quadratic(marginal) => {
                let volume =
                    if marginal.solve::<H>(parameters) { marginal.log_volume() } else { f64::INFINITY };
                marginal.write_mean(&half.origin, &mut self.cells[..half.layout.columns]);
                self.weigh_cells::<H>(parameters, 1)[0] + volume
            }
        };
        if !log_z.is_finite() {
            return Err(Error::new(
                ErrorKind::Value,
                "log Z is too large for f64",
                "make the parameters smaller",
            ));
        }
        Ok(log_z)
    }

    /// Adds `scale` times the model's moments, and returns log Z.
    pub fn add_moments<H: Harmonium>(
        &mut self,
        parameters: &Parameters<f64>,
        scale: f64,
        sums: &mut Sums,
    ) -> Result<f64> {
        let log_z = self.log_z::<H>(parameters)?;
        let count = match &self.states {
            States::Finite(count) => *count,
            States::Quadratic(marginal) => marginal.points(),
        };
        for states in chunks(count, CHUNK) {
            let rows = 0..states.len();
            self.weigh::<H>(parameters, states);
            let weights = &mut self.weights[rows.clone()];
            match self.states {
                States::Finite(_) => {
                    weights.iter_mut().for_each(|weight| *weight = scale * (*weight - log_z).exp())
                }
                States::Quadratic(_) => weights.fill(scale / count as f64),
            }
            self.pair.take_means::<H>(parameters, self.side.other(), rows.clone());
            let Pair { visible, hidden } = &self.pair;
            sums.add(
                &mut self.factors,
                visible.statistics.view(rows.clone()),
                hidden.statistics.view(rows),
                weights,
            );
        }
        Ok(log_z)
    }

    /// Fills `cells` with independent draws of the summed layer.
    pub fn draw<H: Harmonium>(
        &mut self,
        parameters: &Parameters<f64>,
        stream: &mut Stream,
        cells: &mut [f64],
    ) -> Result<()> {
        let log_z = self.log_z::<H>(parameters)?;
        let half = parameters.halves(self.side).0;
        let rows = cells.chunks_exact_mut(half.layout.columns);
        let count = match &self.states {
            States::Finite(count) => *count,
            States::Quadratic(marginal) => {
                rows.for_each(|cells| marginal.write_draw(stream, &half.origin, cells));
                return Ok(());
            }
        };
        let mut cumulative = Vec::with_capacity(count);
        let mut total = 0.0;
        for states in chunks(count, CHUNK) {
            for weight in self.weigh::<H>(parameters, states) {
                total += (weight - log_z).exp();
                cumulative.push(total);
            }
        }
        for cells in rows {
            let level = stream.uniform() * total;
            half.layout.write_state(cumulative.partition_point(|&below| below < level), cells);
        }
        Ok(())
    }

    /// The unnormalised log-marginals of some states.
    fn weigh<H: Harmonium>(&mut self, parameters: &Parameters<f64>, states: Range<usize>) -> &[f64] {
        let half = parameters.halves(self.side).0;
        for (number, cells) in states.clone().zip(self.cells.chunks_exact_mut(half.layout.columns)) {
            match &self.states {
                States::Finite(_) => half.layout.write_state(number, cells),
                States::Quadratic(marginal) => marginal.write_point(number, &half.origin, cells),
            }
        }
        self.weigh_cells::<H>(parameters, states.len())
    }

    fn weigh_cells<H: Harmonium>(&mut self, parameters: &Parameters<f64>, rows: usize) -> &[f64] {
        let weights = &mut self.weights[..rows];
        self.pair.set_states::<H>(parameters, self.side, &self.cells, weights);
        self.pair.set_totals(parameters, 0..rows, self.total);
        self.pair.add_log_marginals::<H>(parameters, self.side, weights);
        weights
    }
}

/// Refuses `what` for a model whose Z may be infinite.
pub(crate) fn require_proper<H: Harmonium>(what: &str) -> Result<()> {
    if H::IS_PROPER {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Unavailable,
        format!("{} is declared `improper`, and {what} needs a finite Z", H::NAME),
        "train it with `Cd` and use its features, or declare layers whose Z is finite",
    ))
}

/// ln Σ exp, without overflow. NaN is passed on.
pub(crate) fn log_sum_exp(values: &[f64]) -> f64 {
    let largest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let shift = if largest.is_finite() { largest } else { 0.0 };
    // Below this, a term is lost in the rounding of the largest.
    let term = |value: f64| if value < -40.0 { 0.0 } else { value.exp() };
    shift + values.iter().map(|value| term(value - shift)).sum::<f64>().ln()
}
