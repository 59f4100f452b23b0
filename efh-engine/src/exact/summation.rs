//! Sums over the states of one layer.

use efh_runtime::contract::Side;
use efh_runtime::numeric::{Draws, Stream};
use efh_runtime::parameters::{Parameters, Sums};
use efh_runtime::{Error, ErrorKind, Result};

use super::enumeration::Enumeration;
use super::gaussian::Marginal;
use super::scaled_sum::ScaledSum;
use super::tally::Tally;
use super::two_valued::TwoValued;
use super::workspace::{Summand, Workspace};
use crate::batch::CHUNK;
use crate::threads::runs;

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
    pub fn new(parameters: &Parameters<f64>, most_terms: u64) -> Result<Self> {
        parameters.finite_z.require("a likelihood")?;
        let (visible, hidden) = (&*parameters.visible.layout, &*parameters.hidden.layout);
        let (side, states) = match parameters.layer_to_sum(most_terms)? {
            Some((side, states)) => {
                (side, States::Finite(Box::new(Enumeration::new(states, parameters.terms_for_a_state(side)))))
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
    pub fn log_z(&mut self, parameters: &Parameters<f64>) -> Result<f64> {
        let summand = Summand { parameters, side: self.side, total: self.total };
        let tally = Tally::new(parameters);
        let by_products = self.two_valued.as_mut().and_then(|sum| sum.log_z(parameters, self.side, tally));
        expect_finite(match &mut self.states {
            _ if let Some(log_z) = by_products => log_z?,
            States::Finite(enumeration) => enumeration.log_z(summand, tally)?,
            States::Quadratic(marginal, workspace) => {
                let volume = if marginal.solve(parameters) { marginal.log_volume() } else { f64::INFINITY };
                let origin = &parameters.layers(self.side).0.origin;
                workspace.weigh(summand, 0..1, &|_, cells| marginal.write_mean(origin, cells))[0] + volume
            }
        })
    }

    /// Adds `scale` times the model's moments, and returns log Z.
    pub fn add_moments(&mut self, parameters: &Parameters<f64>, scale: f64, sums: &mut Sums) -> Result<f64> {
        let summand = Summand { parameters, side: self.side, total: self.total };
        if let States::Finite(enumeration) = &mut self.states {
            let tally = Tally::new(parameters);
            return expect_finite(enumeration.add_moments(summand, scale, sums, tally)?);
        }
        let log_z = self.log_z(parameters)?;
        if let States::Quadratic(marginal, workspace) = &mut self.states {
            let origin = &parameters.layers(self.side).0.origin;
            for points in runs(0..marginal.points(), CHUNK) {
                let weights = workspace
                    .weigh(summand, points, &|point, cells| marginal.write_point(point, origin, cells));
                weights.fill(scale / marginal.points() as f64);
                workspace.add_moments(summand, sums);
            }
        }
        Ok(log_z)
    }

    /// Fills `cells` with independent draws of the summed layer.
    pub fn draw(
        &mut self,
        parameters: &Parameters<f64>,
        stream: &mut Stream,
        cells: &mut [f64],
    ) -> Result<()> {
        let layer = parameters.layers(self.side).0;
        let rows = cells.chunks_exact_mut(layer.layout.columns);
        let States::Finite(enumeration) = &mut self.states else {
            self.log_z(parameters)?;
            if let States::Quadratic(marginal, _) = &self.states {
                rows.for_each(|cells| marginal.write_draw(stream, &layer.origin, cells));
            }
            return Ok(());
        };
        let summand = Summand { parameters, side: self.side, total: self.total };
        let mut cumulative = enumeration.log_weights(summand, Tally::new(parameters))?;
        let (mut z, mut total) = (ScaledSum::ZERO, 0.0);
        z.add_exponentials(&mut cumulative);
        expect_finite(z.ln())?;
        for weight in &mut cumulative {
            total += *weight;
            *weight = total;
        }
        for cells in rows {
            let level = stream.uniform() * total;
            layer.layout.write_state(cumulative.partition_point(|&below| below < level), cells);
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
