//! Clusters of a sample of rows, by greedy k-means++ in the families' own divergence.

use efh_runtime::contract::Support;
use efh_runtime::matrix::{Rows, add_scaled, dot};
use efh_runtime::numeric::{Draws, Level, Stream, on_lines, padded};
use efh_runtime::parameters::Layer;

use super::divergence::Shape;
use super::matching::Matcher;
use crate::source::Source;

/// The clusterings that are tried in a shape with correlations.
const ROUND_TRIES: usize = 4;
const LLOYD_STEPS: usize = 10;

/// A row's number in the sample, and its weight.
pub(super) type Member = (usize, f64);

/// Some rows' share of the sample's weight, their number, and their mean statistics.
#[derive(Clone)]
pub(super) struct Cluster {
    pub mass: f64,
    pub rows: f64,
    pub means: Vec<f64>,
}

impl Cluster {
    pub fn merged(&self, other: &Self) -> Self {
        let mass = self.mass + other.mass;
        let share = if mass > 0.0 { other.mass / mass } else { 0.0 };
        let means = self.means.iter().zip(&other.means).map(|(one, other)| one + share * (other - one));
        Self { mass, rows: self.rows + other.rows, means: means.collect() }
    }
}

pub(super) struct Points<'a> {
    pub source: &'a Source<'a>,
    layer: &'a Layer<f64>,
    positions: Vec<usize>,
    /// Each row's statistics at those positions.
    values: Rows<f64>,
    /// Each row's ln r, but for its normal units.
    log_bases: Vec<f64>,
    /// What stands for missing statistics.
    whole: Vec<f64>,
}

impl<'a> Points<'a> {
    pub fn new(source: &'a Source<'a>, layer: &'a Layer<f64>, matcher: &Matcher) -> Self {
        let (layout, positions) = (&layer.layout, Shape::positions(layer));
        let values = Rows::new(source.rows(), padded(positions.len()));
        let mut this =
            Self { source, layer, positions, values, log_bases: Vec::new(), whole: matcher.whole.clone() };
        let (mut cells, mut statistics) = (vec![0.0; layout.columns], vec![0.0; layout.width]);
        for row in 0..source.rows() {
            this.read(row, &mut cells, &mut statistics);
            this.values
                .row_mut(row)
                .iter_mut()
                .zip(&this.positions)
                .for_each(|(value, &p)| *value = statistics[p]);
            let units = layout
                .units
                .iter()
                .filter(|unit| !unit.family.is_normal() && !cells[unit.columns.start].is_nan());
            this.log_bases.push(units.map(|unit| unit.family.log_base(&cells[unit.columns.clone()])).sum());
        }
        this
    }

    pub fn members(&self) -> Vec<Member> {
        (0..self.source.rows())
            .map(|row| (row, self.source.weight(row) / self.source.rows() as f64))
            .collect()
    }

    /// Each member's cluster, of at most `count`. Unless it is `greedy`, that is the nearest of some random members.
    pub fn partition(
        &self,
        members: &[Member],
        (shape, matcher): (&Shape<'_>, &Matcher),
        (count, greedy): (usize, bool),
        stream: &mut Stream,
    ) -> Vec<usize> {
        if !greedy {
            return self.seed(members, (shape, matcher), (count, false), stream);
        }
        // With its correlations taken out, the data is as wide in every direction, so the first seeds choose the cut.
        let outcomes = (0..if shape.has_correlations { ROUND_TRIES } else { 1 }).map(|_| {
            let seeded = self.seed(members, (shape, matcher), (count, true), stream);
            self.settle(members, (shape, matcher), count, seeded)
        });
        outcomes.min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a try").0
    }

    fn seed(
        &self,
        members: &[Member],
        (shape, matcher): (&Shape<'_>, &Matcher),
        (count, greedy): (usize, bool),
        stream: &mut Stream,
    ) -> Vec<usize> {
        let mut surprises = self.surprises(members, shape, matcher);
        let (mut nearest, mut labels) = (vec![f64::INFINITY; members.len()], vec![0; members.len()]);
        let mut is_seed = vec![false; members.len()];
        for cluster in 0..count {
            let least = nearest.iter().copied().fold(f64::INFINITY, f64::min);
            let excess = |index: usize| {
                if cluster > 0 && greedy { nearest[index] - least + f64::MIN_POSITIVE.sqrt() } else { 1.0 }
            };
            let chances = Vec::from_iter(
                (0..members.len())
                    .map(|index| if is_seed[index] { 0.0 } else { members[index].1 * excess(index) }),
            );
            let tries = if cluster > 0 && greedy { 2 + (count as f64).ln() as usize } else { 1 };
            let candidates = (0..tries).filter_map(|_| pick(&chances, stream)).map(|index| {
                let own = surprises(self.values.row(members[index].0), 1.0);
                let left = members
                    .iter()
                    .zip(&own)
                    .zip(&nearest)
                    .map(|((member, own), nearest)| member.1 * own.min(*nearest));
                (left.sum::<f64>(), index, own)
            });
            // With no distinct row left, the remaining clusters stay empty.
            let Some((_, seed, own)) = candidates.min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            claim(cluster, &own, &mut nearest, &mut labels);
            for (index, is_seed) in is_seed.iter_mut().enumerate() {
                *is_seed |= own[index] == own[seed]
                    && self.values.row(members[index].0) == self.values.row(members[seed].0);
            }
        }
        labels
    }

    /// Lloyd's steps from these `labels`: each member moves to the nearest of the `count` clusters' means. Also gives their
    /// weighted surprise there.
    pub fn settle(
        &self,
        members: &[Member],
        (shape, matcher): (&Shape<'_>, &Matcher),
        count: usize,
        mut labels: Vec<usize>,
    ) -> (Vec<usize>, f64) {
        let (mut surprises, mut nearest) =
            (self.surprises(members, shape, matcher), vec![0.0; members.len()]);
        for _ in 0..LLOYD_STEPS {
            let (mut sums, mut sizes) = (Rows::new(count, self.values.stride()), vec![(0.0, 0.0); count]);
            for (&(row, weight), &label) in members.iter().zip(&labels) {
                add_scaled(sums.row_mut(label), weight, self.values.row(row));
                sizes[label] = (sizes[label].0 + weight, sizes[label].1 + 1.0);
            }
            let before = labels.clone();
            nearest.fill(f64::INFINITY);
            for (cluster, &(mass, rows)) in sizes.iter().enumerate().filter(|(_, size)| size.0 > 0.0) {
                sums.row_mut(cluster).iter_mut().for_each(|sum| *sum /= mass);
                claim(cluster, &surprises(sums.row(cluster), rows), &mut nearest, &mut labels);
            }
            if labels == before {
                break;
            }
        }
        (labels, members.iter().zip(nearest).map(|(member, surprise)| member.1 * surprise).sum())
    }

    /// Each member's negated log-probability in a cluster, given the cluster's mean values and its number of rows.
    pub fn surprises(
        &self,
        members: &[Member],
        shape: &Shape<'_>,
        matcher: &Matcher,
    ) -> impl FnMut(&[f64], f64) -> Vec<f64> {
        let (own_terms, mut eta) = (self.own_terms(members, shape), vec![0.0; self.layer.layout.width]);
        move |means, rows| {
            let partition = shape.locate(matcher, &mut self.spread(means), rows, &mut eta);
            let mut slopes = Vec::from_iter(self.positions.iter().map(|&position| eta[position]));
            slopes.resize(self.values.stride(), 0.0);
            let mut surprises = own_terms.clone();
            on_lines!(Level::best(), _ => for (index, own) in surprises.iter_mut().enumerate() {
                *own = partition - dot(&slopes, self.values.row(members[index].0)) - *own;
            });
            surprises
        }
    }

    /// Of all the statistics' `means`, those that `surprises` takes.
    pub fn located(&self, means: &[f64]) -> Vec<f64> {
        self.positions.iter().map(|&position| means[position]).collect()
    }

    /// The `count` clusters when each member belongs wholly to that of its label.
    pub fn clusters(&self, members: &[Member], labels: &[usize], count: usize) -> Vec<Cluster> {
        let layout = &self.layer.layout;
        let mut clusters = vec![Cluster { mass: 0.0, rows: 0.0, means: vec![0.0; layout.width] }; count];
        let (mut cells, mut statistics) = (vec![0.0; layout.columns], vec![0.0; layout.width]);
        // A missing unit counts as the cluster's other rows do. The whole data's moments would widen it.
        let mut unseen = Rows::<f64>::new(count, layout.width);
        for (&(row, weight), &label) in members.iter().zip(labels) {
            self.read(row, &mut cells, &mut statistics);
            for position in self.missing(&cells) {
                statistics[position] = 0.0;
                unseen.row_mut(label)[position] += weight;
            }
            let cluster = &mut clusters[label];
            (cluster.mass, cluster.rows) = (cluster.mass + weight, cluster.rows + 1.0);
            add_scaled(&mut cluster.means, weight, &statistics);
        }
        for (label, Cluster { mass, means, .. }) in
            clusters.iter_mut().enumerate().filter(|own| own.1.mass > 0.0)
        {
            for ((mean, unseen), whole) in means.iter_mut().zip(unseen.row(label)).zip(&self.whole) {
                *mean = if *unseen < (1.0 - 1e-9) * *mass { *mean / (*mass - unseen) } else { *whole };
            }
        }
        clusters
    }

    /// The part of each member's log-probability that is the same in every cluster.
    fn own_terms(&self, members: &[Member], shape: &Shape<'_>) -> Vec<f64> {
        let [mut statistics, mut scratch] = [(); 2].map(|()| vec![0.0; self.layer.layout.width]);
        let term = |&(row, _): &Member| {
            self.positions
                .iter()
                .zip(self.values.row(row))
                .for_each(|(&position, &value)| statistics[position] = value);
            self.log_bases[row] + shape.quadratic_term(&statistics, &mut scratch)
        };
        members.iter().map(term).collect()
    }

    /// Values at their positions among the statistics.
    fn spread(&self, values: &[f64]) -> Vec<f64> {
        let mut statistics = vec![0.0; self.layer.layout.width];
        self.positions.iter().zip(values).for_each(|(&position, &value)| statistics[position] = value);
        statistics
    }

    /// A row's statistics, with the whole data's in place of missing ones.
    fn read(&self, row: usize, cells: &mut [f64], statistics: &mut [f64]) {
        let (layer, units) =
            (self.layer, || self.layer.layout.units.iter().filter(|_| self.source.has_gaps()));
        self.source.read_cells(row, cells);
        for column in units()
            .filter(|unit| unit.family.support == Support::Vector)
            .flat_map(|unit| unit.columns.clone())
        {
            cells[column] = if cells[column].is_nan() { layer.origin[column] } else { cells[column] };
        }
        layer.encode(cells, statistics);
        self.missing(cells).for_each(|position| statistics[position] = self.whole[position]);
    }

    /// The positions of the units that a row lacks.
    fn missing(&self, cells: &[f64]) -> impl Iterator<Item = usize> {
        let units = self.layer.layout.units.iter().take_while(|_| self.source.has_gaps());
        units.filter(|unit| cells[unit.columns.start].is_nan()).flat_map(|unit| unit.positions())
    }
}

/// An index, each with a chance in proportion to its entry.
fn pick(chances: &[f64], stream: &mut Stream) -> Option<usize> {
    let mut level = stream.uniform() * chances.iter().sum::<f64>();
    chances.iter().position(|chance| {
        level -= chance;
        level < 0.0
    })
}

/// Gives the cluster the members that it surprises less than any other so far.
fn claim(cluster: usize, surprises: &[f64], nearest: &mut [f64], labels: &mut [usize]) {
    for ((&surprise, nearest), label) in surprises.iter().zip(nearest).zip(labels) {
        if surprise < *nearest {
            (*nearest, *label) = (surprise, cluster);
        }
    }
}
