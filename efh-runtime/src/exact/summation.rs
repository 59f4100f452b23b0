//! Sums over the states of one layer.

use super::enumeration::Enumeration;
use super::gaussian::Marginal;
use super::scaled_sum::ScaledSum;
use super::tally::Tally;
use super::two_valued::TwoValued;
use super::workspace::{Summand, Workspace};
use crate::contract::{Harmonium, Side};
use crate::numeric::{Draws, Stream};
use crate::state::{CHUNK, Pair, Parameters, Sums, chunks};
use crate::{Error, ErrorKind, Result};

enum States {
    Finite(Box<Enumeration>),
    Quadratic(Box<Marginal>, Box<Workspace>),
}

/// The plan and the workspace for exact sums over models of one shape.
pub(crate) struct Summation {
    /// The total that the sums are conditional on, if the model needs one.
    pub total: f64,
    side: Side,
    states: States,
    two_valued: Option<TwoValued>,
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
            Some((side, states)) if states * terms_for_each(side) <= most_terms as f64 => (
                side,
                States::Finite(Box::new(Enumeration::new(states as usize, terms_for_each(side) as usize))),
            ),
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
                let workspace = Workspace::new(parameters, marginal.side());
                (marginal.side(), States::Quadratic(Box::new(marginal), Box::new(workspace)))
            }
            None => {
                return Err(Error::new(
                    ErrorKind::Unavailable,
                    "neither layer is finite, and Z has no closed form",
                    "use what needs no exact sum: `Pcd` to train, `estimate_log_z` to score",
                ));
            }
        };
        Ok(Self { total: 0.0, side, states, two_valued: TwoValued::new(parameters, side) })
    }

    /// The layer whose states are summed over.
    pub fn side(&self) -> Side {
        self.side
    }

    /// log Z, for statistics measured from the origins.
    pub fn log_z<H: Harmonium>(&mut self, parameters: &Parameters<f64>) -> Result<f64> {
        let summand = Summand::new::<H>(parameters, self.side, self.total);
        let tally = Tally::new::<H>(parameters);
        let by_products =
            self.two_valued.as_mut().and_then(|sum| sum.log_z::<H>(parameters, self.side, tally));
        expect_finite(match &mut self.states {
            _ if let Some(log_z) = by_products => log_z?,
            States::Finite(enumeration) => enumeration.log_z(summand, tally)?,
            States::Quadratic(marginal, workspace) => {
                let volume =
                    if marginal.solve::<H>(parameters) { marginal.log_volume() } else { f64::INFINITY };
                let origin = &parameters.halves(self.side).0.origin;
                workspace.weigh(summand, 0..1, &|_, cells| marginal.write_mean(origin, cells))[0] + volume
            }
        })
    }

    /// Adds `scale` times the model's moments, and returns log Z.
    pub fn add_moments<H: Harmonium>(
        &mut self,
        parameters: &Parameters<f64>,
        scale: f64,
        sums: &mut Sums,
    ) -> Result<f64> {
        let (summand, take_means) =
            (Summand::new::<H>(parameters, self.side, self.total), Pair::take_means::<H>);
        if let States::Finite(enumeration) = &mut self.states {
            let tally = Tally::new::<H>(parameters);
            return expect_finite(enumeration.add_moments(summand, take_means, scale, sums, tally)?);
        }
        let log_z = self.log_z::<H>(parameters)?;
        if let States::Quadratic(marginal, workspace) = &mut self.states {
            let origin = &parameters.halves(self.side).0.origin;
            for points in chunks(marginal.points(), CHUNK) {
                let weights = workspace
                    .weigh(summand, points, &|point, cells| marginal.write_point(point, origin, cells));
                weights.fill(scale / marginal.points() as f64);
                workspace.add_moments(summand, take_means, sums);
            }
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
        let half = parameters.halves(self.side).0;
        let rows = cells.chunks_exact_mut(half.layout.columns);
        let States::Finite(enumeration) = &mut self.states else {
            self.log_z::<H>(parameters)?;
            if let States::Quadratic(marginal, _) = &self.states {
                rows.for_each(|cells| marginal.write_draw(stream, &half.origin, cells));
            }
            return Ok(());
        };
        let summand = Summand::new::<H>(parameters, self.side, self.total);
        let mut cumulative = enumeration.log_weights(summand, Tally::new::<H>(parameters))?;
        let (mut z, mut total) = (ScaledSum::ZERO, 0.0);
        z.add_exponentials(&mut cumulative);
        expect_finite(z.ln())?;
        for weight in &mut cumulative {
            total += *weight;
            *weight = total;
        }
        for cells in rows {
            let level = stream.uniform() * total;
            half.layout.write_state(cumulative.partition_point(|&below| below < level), cells);
        }
        Ok(())
    }
}

fn expect_finite(log_z: f64) -> Result<f64> {
    if log_z.is_finite() {
        return Ok(log_z);
    }
    Err(Error::new(ErrorKind::Value, "log Z is too large for f64", "make the parameters smaller"))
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
