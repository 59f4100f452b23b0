//! The data's moments, and the independent units that match them.

use efh_runtime::Result;
use efh_runtime::contract::{Interval, Support};
use efh_runtime::numeric::Float;
use efh_runtime::parameters::{Layer, Parameters};
use efh_runtime::units::Unit;

use super::{Answer, Chunk, Passes, Query, Survey, Topic};
use crate::missing::Gaps;
use crate::newton::match_moments;
use crate::source::Source;

/// What training takes from the data before its first step.
#[derive(Clone)]
pub(crate) struct Baseline {
    /// Independent units with the data's moments, and their origins at its means.
    pub independent: Parameters<f64>,
    /// The mean of each visible statistic, measured from those origins.
    pub means: Vec<f64>,
}

impl Baseline {
    /// Also checks that the rows suit a model of this shape and precision.
    pub fn of<T: Float>(shape: &Parameters<T>, rows: &dyn Passes) -> Result<Self> {
        let columns = shape.visible.layout.columns;
        let found = rows.gather(Query(Topic::Survey, None, &Answer::default()), &|chunk| {
            Ok(Survey::answer(chunk, columns))
        })?;
        let survey = Survey::of_answer(&found);
        let mut independent = survey.neutral_like(shape);
        let visible = &mut independent.visible;
        let mut means = rows
            .gather(Query(Topic::Means, None, &found), &|chunk| survey.sums_of::<T>(chunk, visible))?
            .sums;
        let squares = means.split_off(visible.layout.width);
        if survey.has_gaps {
            observed_means(visible, &survey, &mut means, &squares);
        }
        set_biases(visible, &means, &survey);
        Ok(Self { independent, means })
    }
}

impl Survey {
    /// Neutral parameters with each origin at its column's mean.
    pub fn neutral_like<T: Float>(&self, shape: &Parameters<T>) -> Parameters<f64> {
        let mut neutral = shape.neutral_like();
        for column in shape.visible.layout.units_with_origins().flat_map(|unit| unit.columns.clone()) {
            neutral.visible.origin[column] =
                self.means[column].max(self.ranges[column].0).min(self.ranges[column].1);
        }
        neutral
    }

    /// A chunk's part of each statistic's mean and then of each column's variance, once it is checked in `T`.
    pub fn sums_of<T: Float>(
        &self,
        Chunk { source, share, .. }: Chunk<'_>,
        layer: &Layer<f64>,
    ) -> Result<Answer> {
        source.check::<T>(&layer.converted())?;
        let mut sums = vec![0.0; layer.layout.width + layer.layout.columns];
        let (means, squares) = sums.split_at_mut(layer.layout.width);
        if self.has_gaps {
            add_observed((source, share), layer, self, means, squares);
        } else {
            means
                .iter_mut()
                .zip(self.mean_statistics(source, layer))
                .for_each(|(mean, own)| *mean = share * own);
        }
        Ok(Answer::of_sums(sums))
    }

    /// Values that share the weight of one more row, so that no moment lies on the edge of what is possible.
    fn pseudo_cells(&self, unit: &Unit) -> Vec<f64> {
        let (mean, Interval(least, greatest)) =
            (self.means[unit.columns.start], self.ranges[unit.columns.start]);
        match unit.family.support {
            Support::List(values) => values.to_vec(),
            Support::Categories | Support::Counts | Support::Vector => Vec::new(),
            Support::Integers(Interval(low, high)) => {
                [-1.0, 0.0, 1.0].map(|step| (mean.round() + step).clamp(low, high)).to_vec()
            }
            Support::Hurdle => {
                let typical = if greatest > 0.0 { mean.max(least).midpoint(greatest) } else { 1.0 };
                vec![0.0, typical / 2.0, typical]
            }
            _ if least < greatest => Vec::new(),
            Support::Circle => vec![least - 1.0, least + 1.0],
            Support::Reals(Interval(low, high)) => {
                let towards =
                    |end: f64, step: f64| if end.is_finite() { least.midpoint(end) } else { least + step };
                vec![towards(low, -1.0), towards(high, 1.0)]
            }
        }
    }
}

/// Adds a chunk's part of each statistic's mean, and of each vector column's variance.
///
/// Within a vector, a missing cell counts as independent of the others, with its column's mean and variance.
/// Unlike moments taken pair by pair, that keeps the covariance positive definite.
fn add_observed(
    (source, share): (&Source<'_>, f64),
    layer: &Layer<f64>,
    survey: &Survey,
    means: &mut [f64],
    squares: &mut [f64],
) {
    let layout = &layer.layout;
    let vectors = || layout.units.iter().filter(|unit| unit.family.support == Support::Vector);
    let (mut cells, mut gaps) = (vec![0.0; layout.columns], Gaps::new(layout));
    for row in source.counted_rows() {
        let share = share * source.weight(row) / source.counted() as f64;
        source.read_cells(row, &mut cells);
        for column in vectors().flat_map(|unit| unit.columns.clone()) {
            if cells[column].is_nan() {
                cells[column] = survey.means[column];
            }
            squares[column] += share * (cells[column] - survey.means[column]).powi(2);
        }
        gaps.set(layer, &cells);
        means.iter_mut().zip(&gaps.observed).for_each(|(mean, statistic)| *mean += share * statistic);
    }
}

/// Turns those sums into means over the rows that observe each unit, or its neutral mean if none does.
fn observed_means(layer: &Layer<f64>, survey: &Survey, means: &mut [f64], squares: &[f64]) {
    let layout = &layer.layout;
    let [mut eta, mut neutral] = [(); 2].map(|()| vec![0.0; layout.largest_unit]);
    for unit in &layout.units {
        let first = unit.columns.start;
        if unit.family.support == Support::Vector {
            unit.products(|position, i, j| {
                let (share, square) = (survey.shares[first + i], squares[first + i]);
                if i == j {
                    means[position] += if share > 0.0 { square / share - square } else { 1.0 };
                }
            });
        } else if survey.counts[first] == 0 {
            unit.mean(unit.gather(&layer.bias, &mut eta), &mut neutral);
            unit.scatter(&neutral, means);
        } else {
            unit.positions().for_each(|position| means[position] /= survey.shares[first]);
        }
    }
}

/// Sets the biases to those of independent units with the given mean statistics.
fn set_biases(layer: &mut Layer<f64>, means: &[f64], survey: &Survey) {
    let layout = layer.layout.clone();
    let [mut target, mut eta, mut pseudo] = [(); 3].map(|()| vec![0.0; layout.largest_unit]);
    for unit in &layout.units {
        let rows = survey.counts[unit.columns.clone()].iter().copied().max().unwrap_or(0);
        if rows == 0 {
            continue;
        }
        let (target, eta) = (unit.gather(means, &mut target), unit.gather(&layer.bias, &mut eta));
        let cells = survey.pseudo_cells(unit);
        for (index, cell) in cells.iter().enumerate() {
            unit.statistics(&[cell - layer.origin[unit.columns.start]], &mut pseudo);
            let share = 1.0 / (rows * cells.len() + index + 1) as f64;
            target.iter_mut().zip(&pseudo).for_each(|(target, pseudo)| *target += share * (pseudo - *target));
        }
        if unit.family.support == Support::Vector {
            // Constant or collinear columns would leave the covariance singular.
            let (columns, second) = (unit.columns.len(), unit.family.statistics[1].form);
            second.products(columns, |entry, i, j| {
                let Interval(least, greatest) = survey.ranges[unit.columns.start + i];
                let more =
                    if least < greatest { 1e-9 * target[columns + entry] } else { 1.0 / (rows + 1) as f64 };
                target[columns + entry] += if i == j { more } else { 0.0 };
            });
        } else if unit.family.support.has_vectors() {
            // One more observation, spread evenly over the categories or words.
            let (total, even) = (target.iter().sum::<f64>() * rows as f64, 1.0 / target.len() as f64);
            target.iter_mut().for_each(|target| *target = (*target * rows as f64 + even) / (total + 1.0));
        }
        match_moments(unit, target, eta);
        unit.scatter(eta, &mut layer.bias);
    }
}
