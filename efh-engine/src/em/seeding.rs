//! First responsibilities for a mixture, from clusters of a bounded sample of rows.

use efh_runtime::contract::Support;
use efh_runtime::numeric::{Draws, Stream};
use efh_runtime::parameters::{Layer, Parameters, Sums};

use super::matching::Matcher;
use crate::source::Source;

/// The most values in the sample, and the most rows.
const MOST_VALUES: usize = 1 << 23;
const MOST_ROWS: usize = 10_000;
const LLOYD_STEPS: usize = 10;
/// The rows' worth of the whole data that each cluster also gets, so that a small one has a spread.
const SOFTENING: f64 = 0.5;

pub(super) struct Sample {
    rows: Vec<usize>,
    weights: Vec<f64>,
    /// For each row, its standardised first-order statistics.
    points: Vec<f64>,
    dimensions: usize,
}

impl Sample {
    pub fn new(
        source: &Source<'_>,
        layer: &Layer<f64>,
        matcher: &Matcher,
        components: usize,
        stream: &mut Stream,
    ) -> Self {
        let mut axes = Vec::new();
        for unit in &layer.layout.units {
            // Products say little that x does not, and would outnumber it.
            let has_others =
                unit.entries().any(|(_, statistic)| statistic.coupled && !statistic.form.is_second_order());
            let used = unit.entries().filter(|(_, statistic)| {
                statistic.coupled && !(has_others && statistic.form.is_second_order())
            });
            let floor = unit.family.support.step() / 2.0;
            axes.extend(used.map(|(p, _)| {
                (p, matcher.variances[p].sqrt().max(floor), unit.family.support == Support::Counts)
            }));
        }
        let wanted = (MOST_VALUES / axes.len().max(1)).clamp(components, MOST_ROWS.max(components));
        // Selection sampling: each row in turn, with the chance that the places left give it.
        let (mut rows, mut unseen) = (Vec::new(), source.counted());
        for row in source.counted_rows() {
            if stream.uniform() * (unseen as f64) < (wanted - rows.len()) as f64 {
                rows.push(row);
            }
            unseen -= 1;
        }
        let (mut cells, mut statistics) = (vec![0.0; layer.layout.columns], vec![0.0; layer.layout.width]);
        let mut points = Vec::with_capacity(rows.len() * axes.len());
        for &row in &rows {
            read_filled(source, layer, matcher, row, &mut cells, &mut statistics);
            let total = layer.layout.total.map_or(1.0, |total| statistics[total].max(1.0));
            // Square roots of shares, so that documents are compared by the Hellinger distance.
            points.extend(axes.iter().map(|&(p, spread, counts)| if counts { (statistics[p] / total).sqrt() } else { statistics[p] } / spread));
        }
        Self {
            weights: rows.iter().map(|&row| source.weight(row)).collect(),
            rows,
            points,
            dimensions: axes.len(),
        }
    }

    /// Each row's cluster. With `spread_out` this is k-means++; without, the nearest of some random rows.
    pub fn clusters(&self, count: usize, spread_out: bool, stream: &mut Stream) -> Vec<usize> {
        let (mut nearest, mut labels) = (vec![f64::INFINITY; self.rows.len()], vec![0; self.rows.len()]);
        for cluster in 0..count {
            let chance = |row: usize| match nearest[row] {
                distance if spread_out && distance.is_finite() => self.weights[row] * distance,
                distance => self.weights[row] * f64::from(distance > 0.0),
            };
            let mut level = stream.uniform() * (0..self.rows.len()).map(chance).sum::<f64>();
            let passes = |&row: &usize| {
                level -= chance(row);
                level < 0.0
            };
            // With no distinct row left, the remaining clusters stay empty.
            let Some(centre) = (0..self.rows.len()).find(passes) else { break };
            self.claim(cluster, self.point(centre), &mut nearest, &mut labels);
        }
        for _ in 0..if spread_out { LLOYD_STEPS } else { 0 } {
            let (mut centres, mut masses) = (vec![0.0; count * self.dimensions], vec![0.0; count]);
            for (row, (&label, weight)) in labels.iter().zip(&self.weights).enumerate() {
                masses[label] += weight;
                let centre = centres[label * self.dimensions..].iter_mut().zip(self.point(row));
                centre.for_each(|(mean, value)| *mean += weight / masses[label] * (value - *mean));
            }
            nearest.fill(f64::INFINITY);
            for cluster in (0..count).filter(|&cluster| masses[cluster] > 0.0) {
                self.claim(cluster, &centres[cluster * self.dimensions..], &mut nearest, &mut labels);
            }
        }
        labels
    }

    /// The hybrid moments when each row belongs wholly to its cluster.
    pub fn moments(
        &self,
        source: &Source<'_>,
        parameters: &Parameters<f64>,
        matcher: &Matcher,
        labels: &[usize],
    ) -> Sums {
        let (layer, hidden, mut sums) =
            (&parameters.visible, &parameters.hidden.layout, Sums::new(parameters));
        let mut add = |label: usize, weight: f64, statistics: &[f64]| {
            sums.mass += weight;
            sums.hidden[label] += weight;
            sums.visible.iter_mut().zip(statistics).for_each(|(sum, f)| *sum += weight * f);
            (0..layer.layout.coupled)
                .for_each(|p| sums.cross.set(p, label, sums.cross.get(p, label) + weight * statistics[p]));
        };
        let (mut cells, mut statistics) = (vec![0.0; layer.layout.columns], vec![0.0; layer.layout.width]);
        let mut is_softened = vec![false; hidden.coupled];
        for ((&row, &weight), &label) in self.rows.iter().zip(&self.weights).zip(labels) {
            read_filled(source, layer, matcher, row, &mut cells, &mut statistics);
            add(label, weight, &statistics);
            if !std::mem::replace(&mut is_softened[label], true) {
                add(label, SOFTENING, &matcher.whole);
            }
        }
        sums
    }

    fn point(&self, row: usize) -> &[f64] {
        &self.points[row * self.dimensions..][..self.dimensions]
    }

    /// Gives the cluster the rows that are nearer to its centre than to any other so far.
    fn claim(&self, cluster: usize, centre: &[f64], nearest: &mut [f64], labels: &mut [usize]) {
        for (row, (nearest, label)) in nearest.iter_mut().zip(labels).enumerate() {
            let distance = self.point(row).iter().zip(centre).map(|(a, b)| (a - b) * (a - b)).sum();
            if distance < *nearest {
                (*nearest, *label) = (distance, cluster);
            }
        }
    }
}

/// A row's statistics, with the whole data's in place of missing ones.
fn read_filled(
    source: &Source<'_>,
    layer: &Layer<f64>,
    matcher: &Matcher,
    row: usize,
    cells: &mut [f64],
    statistics: &mut [f64],
) {
    source.read_cells(row, cells);
    for unit in layer.layout.units.iter().filter(|unit| unit.family.support == Support::Vector) {
        unit.columns.clone().for_each(|column| {
            cells[column] = if cells[column].is_nan() { layer.origin[column] } else { cells[column] }
        });
    }
    layer.encode(cells, statistics);
    for unit in layer.layout.units.iter().filter(|unit| cells[unit.columns.start].is_nan()) {
        unit.positions().for_each(|position| statistics[position] = matcher.whole[position]);
    }
}
