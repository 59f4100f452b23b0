//! Clusters with empty space between them, which no chain crosses.
//!
//! k-means cuts a sample into pieces, and pieces are joined unless a gap parts them. The gap is measured along the log
//! of their likelihood ratio, with each half of the rows judged by the other half's means, so that noise in many columns
//! makes none.

use efh_runtime::Result;
use efh_runtime::matrix::{Rows, add_scaled};
use efh_runtime::numeric::Stream;
use efh_runtime::parameters::{Layer, Parameters};
use nalgebra::DVector;

use super::components::Components;
use super::divergence::Shape;
use super::matching::Matcher;
use super::seeding::{Cluster, Member, Points};
use super::{Em, Floor, sample};
use crate::batch::Purpose;
use crate::data::Dataset;
use crate::feed::Feed;
use crate::model::Model;
use crate::source::{Schema, Source};

const PIECES: usize = 16;
/// Two pieces lie apart if their means differ by so many times the sum of their deviations. The halves of a normal
/// cluster differ by 1.3, and those of a uniform one by 1.7.
const GAP: f64 = 2.5;
/// A piece with fewer rows has no deviation to measure, and goes to the nearest one.
const FEWEST_ROWS: usize = 4;

pub(crate) struct Islands {
    clusters: Vec<Cluster>,
    matcher: Matcher,
}

impl Islands {
    /// `independent` has the data's moments and origins.
    pub fn find(model: &Model, feed: &Feed<'_>, independent: &Parameters<f64>, seed: u64) -> Result<Self> {
        let (layer, mut stream) = (&independent.visible, Purpose::Start.stream(seed, 1, 0));
        let mut plain = model.clone();
        plain.adopt(independent);
        let scores = |rows: &Source<'_>| match rows.has_gaps() {
            true => Ok(DVector::zeros(rows.rows())),
            false => plain.log_marginals(rows, false).map(|scores| scores.0),
        };
        let size = (sample::size(0, layer.layout.width), layer);
        let sample =
            sample::draw((feed, feed.census.counted), size, (&scores, Some(independent)), &mut stream)?;
        Self::cut(&sample, layer, true, &mut stream)
    }

    /// The pieces themselves, of at most so many rows. `layer` has the data's moments and origins.
    pub fn pieces(data: &Source<'_>, layer: &Layer<f64>, rows: usize) -> Result<Self> {
        let mut stream = Purpose::Start.stream(0, 2, 0);
        let size = (sample::size(0, layer.layout.width).min(rows), layer);
        let alike = |rows: &Source<'_>| Ok(DVector::zeros(rows.rows()));
        Self::cut(
            &sample::draw((data, data.counted()), size, (&alike, None), &mut stream)?,
            layer,
            false,
            &mut stream,
        )
    }

    fn cut(sample: &Dataset, layer: &Layer<f64>, joins: bool, stream: &mut Stream) -> Result<Self> {
        let source = Source::for_training(sample, &Schema::default(), layer)?;
        let matcher = Matcher::new(layer, &Em::default().smoothing(1.0), sample.rows() as f64, 1.0);
        let (points, shape) = (Points::new(&source, layer, &matcher), Shape::new(layer, &layer.bias, false));
        let (members, count) = (points.members(), PIECES.min(sample.rows() / (4 * FEWEST_ROWS)).max(1));
        let mut labels = points.partition(&members, (&shape, &matcher), (count, true), stream);
        join_pieces(&points, &members, (&shape, &matcher), &mut labels, (count, joins));
        let mut clusters = points.clusters(&members, &labels, count);
        clusters.retain(|cluster| cluster.mass > 0.0);
        clusters.sort_by(|a, b| b.mass.total_cmp(&a.mass));
        Ok(Self { clusters, matcher })
    }

    /// Each one's share of the rows, the largest first.
    pub fn shares(&self) -> Vec<f64> {
        self.clusters.iter().map(|cluster| cluster.mass).collect()
    }

    /// Each one's visible parameters, with the mean of any total. They differ only where W can make them, and not in a
    /// unit that has collapsed.
    pub fn parameters(&mut self, layer: &Layer<f64>) -> Rows<f64> {
        self.matcher.floors.clear();
        let mut etas = Components::of_clusters(&self.clusters, &layer.layout, &mut self.matcher);
        for floor in &self.matcher.floors {
            let Floor::Variance { column, .. } = floor else { continue };
            for eta in etas.view_mut(0..self.clusters.len()).iter_mut() {
                layer
                    .layout
                    .unit_of(*column)
                    .positions()
                    .for_each(|position| eta[position] = self.matcher.reference[position]);
            }
        }
        if let Some(at) = layer.layout.total {
            let total =
                self.clusters.iter().map(|cluster| cluster.mass * cluster.means[at]).sum::<f64>().max(1.0);
            etas.view_mut(0..self.clusters.len()).iter_mut().for_each(|eta| eta[at] = total);
        }
        etas
    }

    /// Makes one of the two at these places, the earlier first.
    pub fn join(&mut self, [one, other]: [usize; 2]) {
        let other = self.clusters.remove(other);
        self.clusters[one] = self.clusters[one].merged(&other);
        self.clusters.sort_by(|a, b| b.mass.total_cmp(&a.mass));
    }

    /// For each statistic, the part of its standard deviation that lies between the islands.
    pub fn deviations(&self, layer: &Layer<f64>) -> Vec<f64> {
        let [mut means, mut between] = [(); 2].map(|()| vec![0.0; layer.layout.width]);
        self.clusters.iter().for_each(|cluster| add_scaled(&mut means, cluster.mass, &cluster.means));
        for unit in &layer.layout.units {
            let scatter = |p: usize| {
                self.clusters.iter().map(|own| own.mass * (own.means[p] - means[p]).powi(2)).sum::<f64>()
            };
            // A unit's parameters move its mean together, so each has the largest share that any has.
            let share =
                unit.positions().map(|p| scatter(p) / self.matcher.variances[p]).fold(0.0, f64::max).min(1.0);
            let share = if unit.parts.len() > 1 { share } else { 0.0 };
            unit.positions()
                .for_each(|p| between[p] = scatter(p).max(share * self.matcher.variances[p]).sqrt());
        }
        between
    }
}

/// Gives the smallest pieces the label of the nearest. If it `joins`, pieces that no gap parts get one label too.
fn join_pieces(
    points: &Points<'_>,
    members: &[Member],
    (shape, matcher): (&Shape<'_>, &Matcher),
    labels: &mut [usize],
    (count, joins): (usize, bool),
) {
    let mut sizes = vec![0; count];
    let halves = Vec::from_iter(labels.iter().map(|&piece| {
        sizes[piece] += 1;
        2 * piece + sizes[piece] % 2
    }));
    let large = Vec::from_iter((0..count).filter(|&piece| sizes[piece] >= FEWEST_ROWS));
    let (parts, mut surprises) =
        (points.clusters(members, &halves, 2 * count), points.surprises(members, shape, matcher));
    let table = Vec::from_iter(parts.iter().map(|part| match part.mass > 0.0 {
        true => surprises(&points.located(&part.means), part.rows),
        false => Vec::new(),
    }));
    let surprise = |member: usize, piece: usize| table[2 * piece + 1 - halves[member] % 2][member];
    // The ratio grows with a row's total, whose spread says nothing of a gap.
    let totals = match shape.layer.layout.total {
        Some(_) => Vec::from_iter(points.source.totals(&shape.layer.layout).map(|total| total.max(1.0))),
        None => vec![1.0; members.len()],
    };
    let mut islands = Vec::from_iter(0..count);
    for (index, &a) in large.iter().enumerate().filter(|_| joins) {
        for &b in &large[..index] {
            let [(one, spread), (other, more)] = [a, b].map(|piece| {
                let own = (0..members.len()).filter(|&member| labels[member] == piece);
                mean_and_deviation(&Vec::from_iter(own.map(|member| {
                    (
                        members[member].1 * totals[member],
                        (surprise(member, b) - surprise(member, a)) / totals[member],
                    )
                })))
            });
            if one - other <= GAP * (spread + more)
                || are_steps_apart(shape.layer, [a, b].map(|piece| &*parts[2 * piece].means))
            {
                let (from, to) = (islands[a], islands[b]);
                islands.iter_mut().filter(|island| **island == from).for_each(|island| *island = to);
            }
        }
    }
    for (member, label) in labels.iter_mut().enumerate() {
        let nearest =
            || large.iter().copied().min_by(|&a, &b| surprise(member, a).total_cmp(&surprise(member, b)));
        *label = islands[if sizes[*label] < FEWEST_ROWS { nearest().unwrap_or(0) } else { *label }];
    }
}

/// Whether two means of discrete units are only a few steps apart, which a chain takes in its stride however little
/// the rows vary.
fn are_steps_apart(layer: &Layer<f64>, [one, other]: [&[f64]; 2]) -> bool {
    let steps = layer.layout.units.iter().map(|unit| {
        let distance =
            unit.positions().map(|position| (one[position] - other[position]).abs()).fold(0.0, f64::max);
        if distance > 0.0 { distance / unit.family.support.step() } else { 0.0 }
    });
    steps.sum::<f64>() < 2.0 * GAP
}

/// Of values that follow their weights.
fn mean_and_deviation(values: &[(f64, f64)]) -> (f64, f64) {
    let mean_of = |of: &dyn Fn(f64) -> f64| {
        values.iter().map(|own| own.0 * of(own.1)).sum::<f64>() / values.iter().map(|own| own.0).sum::<f64>()
    };
    let mean = mean_of(&|value| value);
    (mean, mean_of(&|value| (value - mean).powi(2)).sqrt())
}
