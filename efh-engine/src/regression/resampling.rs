//! Refits to other rows: a bootstrap of the data, or draws from a smaller model.

use std::fmt;

use efh_runtime::error::require;
use efh_runtime::matrix::{Rows, View};
use efh_runtime::numeric::{Draws, Stream};
use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::{DMatrix, DVector};

use super::MaximumLikelihood;
use super::ascent::{Climber, End, Summit};
use super::cases::{Case, Cases, Observations};
use super::likelihood::{States, evaluate};
use super::quantities::Quantities;
use super::report::{Standing, Summary};
use super::starts::{bases, highest, in_parallel, random};
use super::summary::Fit;
use crate::batch::Purpose;
use crate::covariates::Conditional;
use crate::data::Dataset;

const MOST_REFITS: usize = 100_000;
/// The most rows that a ratio test draws at a time.
const MOST_DRAWN: f64 = 1e7;

/// A bootstrap likelihood ratio test of a smaller model against a larger one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RatioTest {
    /// Twice the difference of the total log-likelihoods.
    pub statistic: f64,
    /// The share of the data sets, the real one included, whose statistic is at least as large.
    pub p_value: f64,
    /// The data sets that were drawn from the smaller model.
    pub draws: usize,
}

impl fmt::Display for RatioTest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "a ratio of {:.3}, with p = {:.3} from {} draws",
            self.statistic, self.p_value, self.draws
        )
    }
}

impl Conditional {
    pub fn bootstrap(&self, data: &Dataset, refits: usize, seed: u64) -> Result<Summary> {
        require(
            (2..=MOST_REFITS).contains(&refits),
            "the number of refits",
            refits,
            "use from 2 to 100,000",
        )?;
        let fit = Fit::of(self, data)?;
        let (summary, original) = (fit.summary(self)?, fit.posteriors(&fit.point)?);
        let values = in_parallel(refits, &|index| {
            let weights = resampled(&fit.cases.weights, &mut Purpose::Refits.stream(seed, 0, index));
            let observations = Observations::Held(&fit.cases.cases, &weights);
            let climber = Climber { observations, ..fit.climber(MaximumLikelihood::default().iterations) };
            let Summit { mut point, end, .. } = climber.climb(fit.point.clone())?;
            let drawn = || {
                fit.cases.cases.iter().zip(&weights).filter(|own| *own.1 > 0.0).map(|own| &own.0.regressors)
            };
            let is_constant = |at: usize| drawn().zip(drawn().skip(1)).all(|(one, next)| one[at] == next[at]);
            if end == End::Blocked
                || self
                    .design
                    .regressors
                    .iter()
                    .enumerate()
                    .any(|(at, own)| !own.is_offset() && is_constant(at))
            {
                return Ok(None);
            }
            if fit.coordinates.is_mixture {
                point = fit
                    .coordinates
                    .reordered(&point, &matched(&original * fit.posteriors(&point)?.transpose()));
            }
            Ok(Some(Quantities::new(&self.model, &fit.coordinates, &fit.cases, &weights).values(&point)))
        })?;
        let values = Vec::from_iter(values.into_iter().flatten());
        if values.len() < 2.max(refits / 2) {
            let cause = format!("only {} of {refits} resamples determine the model", values.len());
            return Err(Error::new(
                ErrorKind::Unavailable,
                cause,
                "join rare labels of the covariates, or use fewer components",
            ));
        }
        let refits = values.len();
        let mut summary = Summary { refits, ..summary };
        for (index, parameter) in
            summary.parameters.iter_mut().enumerate().filter(|own| own.1.standing == Standing::Estimated)
        {
            let mut own = Vec::from_iter(values.iter().map(|values| values[index]));
            own.sort_by(f64::total_cmp);
            let quantile = |share: f64| {
                let place = (share * (refits + 1) as f64 - 1.0).clamp(0.0, (refits - 1) as f64);
                own[place as usize] + place.fract() * (own[place.ceil() as usize] - own[place as usize])
            };
            parameter.interval = Some(quantile(0.025)..=quantile(0.975));
            let own = DVector::from_vec(own);
            parameter.standard_error =
                Some(own.add_scalar(-own.mean()).norm() / ((refits - 1) as f64).sqrt());
        }
        Ok(summary)
    }

    pub fn ratio_test(
        &self,
        larger: &Self,
        data: &Dataset,
        draws: usize,
        trainer: &MaximumLikelihood,
    ) -> Result<RatioTest> {
        require((1..=MOST_REFITS).contains(&draws), "the number of draws", draws, "use from 1 to 100,000")?;
        trainer.check()?;
        let fits = [Fit::of(self, data)?, Fit::of(larger, data)?];
        let [small, large] = fits.each_ref().map(|fit| &fit.coordinates);
        let is_alike = small.visible() == large.visible()
            && small.shape.visible.origin == large.shape.visible.origin
            && small.design == large.design;
        if !is_alike || small.free.len() >= large.free.len() {
            let cause = "the second model is not the first with more hidden states";
            return Err(Error::new(
                ErrorKind::Shape,
                cause,
                "fit both to the same rows and covariates, and give the larger as the argument",
            ));
        }
        let weights = &fits[0].cases.weights;
        let are_counts =
            weights.iter().all(|weight| weight.fract() == 0.0) && weights.iter().sum::<f64>() <= MOST_DRAWN;
        require(
            are_counts,
            "the weight of the rows",
            "not a count of up to 10⁷",
            "give whole weights, as each row is drawn so many times",
        )?;
        let statistic = 2.0
            * (fits[1].summary(larger)?.total_log_likelihood - fits[0].summary(self)?.total_log_likelihood);
        let ratios = in_parallel(draws, &|index| {
            let mut stream = Purpose::Refits.stream(trainer.seed, 1, index);
            let cases = fits[0].drawn(&mut stream)?;
            let mut best = |fit: &Fit, starts: usize| {
                let climber =
                    Climber { observations: cases.observations(), ..fit.climber(trainer.iterations) };
                let starts = if fit.coordinates.states.rows() > 1 { starts } else { 1 };
                let bases = bases(&climber, &fit.point[fit.coordinates.visible_row(0)], starts)?;
                let mut summits = vec![climber.climb(fit.point.clone())?];
                for base in bases.iter().cycle().take(starts).skip(1) {
                    summits.push(climber.climb(random(&climber, base, &mut stream)?)?);
                }
                Ok::<_, Error>(highest(summits).value)
            };
            // The smaller model starts at the truth, and needs fewer others.
            Ok(2.0 * (best(&fits[1], trainer.starts)? - best(&fits[0], trainer.starts.div_ceil(4))?))
        })?;
        let as_large = ratios.iter().filter(|&&ratio| ratio >= statistic - 1e-4).count();
        Ok(RatioTest { statistic, p_value: (1 + as_large) as f64 / (1 + draws) as f64, draws })
    }
}

impl Fit {
    /// A column for each case, times the root of its weight.
    fn posteriors(&self, point: &[f64]) -> Result<DMatrix<f64>> {
        let mut all = DMatrix::zeros(self.coordinates.states.rows(), self.cases.cases.len());
        let mut keep = |states: &States<'_>, index: usize, _: &Case, weight: f64| {
            all.column_mut(index)
                .iter_mut()
                .zip(&states.posterior)
                .for_each(|(own, share)| *own = weight.sqrt() * share);
        };
        evaluate(&self.coordinates, self.cases.observations(), point, &mut keep).map(|_| all)
    }

    /// New rows with the covariates and the gaps of the real ones. They lack ln r, which a ratio does not need.
    fn drawn(&self, stream: &mut Stream) -> Result<Cases> {
        let (layer, mut rows) = (&self.coordinates.shape.visible, Vec::new());
        let mut drawn = Rows::new(1, layer.layout.width);
        let mut draw = |states: &States<'_>, _, case: &Case, weight: f64| {
            for _ in 0..weight as usize {
                let mut left = stream.uniform();
                let state = states
                    .prior
                    .iter()
                    .position(|share| {
                        left -= share;
                        left < 0.0
                    })
                    .unwrap_or(0);
                layer.draws(
                    View::single(states.eta.row(state)),
                    std::slice::from_mut(stream),
                    drawn.view_mut(0..1),
                    None,
                );
                let statistics = &mut drawn.row_mut(0)[layer.layout.statistics()];
                case.missing
                    .iter()
                    .flat_map(|&unit| layer.layout.units[unit].positions())
                    .for_each(|at| statistics[at] = 0.0);
                let entries = statistics.iter().copied().enumerate().filter(|entry| entry.1 != 0.0).collect();
                if rows.len() == rows.capacity() {
                    Cases::join(&mut rows);
                    rows.reserve(rows.len().max(1024));
                }
                rows.push((Case { entries, log_base: 0.0, ..case.clone() }, 1.0));
            }
        };
        evaluate(&self.coordinates, self.cases.observations(), &self.point, &mut draw)?;
        Ok(Cases::joined(rows))
    }
}

/// Multinomial counts with these means.
fn resampled(weights: &[f64], stream: &mut Stream) -> Vec<f64> {
    let mut mass: f64 = weights.iter().sum();
    let mut left = mass.round();
    let count = |&weight: &f64| {
        let count = stream.binomial(left, (weight / mass.max(weight)).min(1.0));
        (left, mass) = (left - count, mass - weight);
        count
    };
    weights.iter().map(count).collect()
}

/// For each original component, the refit's that shares most rows with it, taking the clearest pairs first.
fn matched(mut overlaps: DMatrix<f64>) -> Vec<usize> {
    let mut order = vec![0; overlaps.nrows()];
    overlaps.add_scalar_mut(1.0);
    for _ in 0..order.len() {
        let (original, refit) = overlaps.iamax_full();
        order[original] = refit;
        overlaps.fill_row(original, 0.0);
        overlaps.fill_column(refit, 0.0);
    }
    order
}
