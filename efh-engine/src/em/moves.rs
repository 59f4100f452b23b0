//! Split-and-merge moves: two components that share a cluster become one, and one that covers two becomes two.
//!
//! EM cannot carry a component across the gap between clusters. Moves are ranked by what they add to its bound, the
//! expected log-likelihood of rows and components together, plus the entropy of the components.

use efh_runtime::numeric::Stream;
use efh_runtime::parameters::{Parameters, Sums};

use super::divergence::Shape;
use super::matching::{Matcher, Scale};
use super::seeding::{Cluster, Member, Points};

/// The merges and the splits that are tried with each other.
const BEST: usize = 3;
/// Among more components than this, only those that share rows may merge.
const FEW: usize = 32;
/// A row with a smaller responsibility plays no part in a component's moves.
const SLIGHT: f64 = 1e-3;

/// Components as clusters, and the moves between them.
pub(super) struct Moves {
    pub clusters: Vec<Cluster>,
    /// The component that is split, and its halves.
    splits: Vec<(usize, [Cluster; 2])>,
    /// Each merge and place in `splits`, the most promising first.
    ranked: Vec<([usize; 2], usize)>,
}

impl Moves {
    /// `sums` and `shares` are the hybrid moments and the responsibilities of the `points` under the `parameters`.
    pub fn new(
        points: &Points<'_>,
        parameters: &Parameters<f64>,
        (sums, shares): (&Sums, &[f64]),
        matcher: &mut Matcher,
        stream: &mut Stream,
    ) -> Self {
        let (layer, count) = (&parameters.visible, parameters.hidden.layout.coupled_order.len());
        let (mut members, mut entropies) = (vec![Vec::<Member>::new(); count], vec![0.0; count * count]);
        for ((row, weight), shares) in points.members().into_iter().zip(shares.chunks_exact(count)) {
            let present =
                Vec::from_iter(shares.iter().copied().enumerate().filter(|&(_, share)| share > SLIGHT));
            for (index, &(a, one)) in present.iter().enumerate() {
                members[a].push((row, weight * one));
                for &(b, other) in &present[..index] {
                    entropies[a * count + b] -=
                        weight * (one * (one / (one + other)).ln() + other * (other / (one + other)).ln());
                }
            }
        }
        let cluster = |component: usize| {
            let (mass, mut means) = (sums.hidden[component], sums.visible.clone());
            (0..layer.layout.coupled)
                .filter(|_| mass > 0.0)
                .for_each(|p| means[p] = sums.cross.get(p, component) / mass);
            Cluster { mass, rows: members[component].len() as f64, means }
        };
        let clusters = Vec::from_iter((0..count).map(cluster));
        let etas = Vec::from_iter((0..count).map(|component| {
            let mut eta = layer.bias.clone();
            parameters.write_component(component, &mut eta);
            eta
        }));
        let shapes = Vec::from_iter(etas.iter().map(|eta| Shape::new(layer, eta, true)));
        let bounds = Vec::from_iter((0..count).map(|a| bound(&clusters[a], (&shapes[a], &etas[a]), matcher)));

        let pairs = (0..count).flat_map(|a| (0..a).map(move |b| (a, b)));
        let pairs = pairs.filter(|(a, b)| count <= FEW || entropies[a * count + b] > 0.0);
        let mut merges = Vec::from_iter(pairs.map(|(a, b)| {
            let merged = bound(&clusters[a].merged(&clusters[b]), (&shapes[a], &etas[a]), matcher);
            (merged - bounds[a] - bounds[b] - entropies[a * count + b], [a, b])
        }));
        let mut splits = Vec::new();
        for component in 0..count {
            let (members, reference) = (&members[component], (&shapes[component], &*etas[component]));
            let plain = layer
                .layout
                .blocks
                .iter()
                .any(|block| block.family.support.spans_columns() && block.family.is_normal());
            let plain = plain.then(|| Shape::new(layer, &etas[component], false));
            let tried = plain.iter().chain([&shapes[component]]).filter_map(|shape| {
                let labels = points.partition(members, (shape, matcher), (2, true), stream);
                let mut halves: [Cluster; 2] = points.clusters(members, &labels, 2).try_into().ok()?;
                halves.iter().all(|half| half.mass > 0.0).then_some(())?;
                let whole = bound(&halves[0].merged(&halves[1]), reference, matcher);
                halves.iter_mut().for_each(|half| shape.soften(matcher, &mut half.means, half.rows));
                let gain = halves.iter().map(|half| bound(half, reference, matcher)).sum::<f64>() - whole;
                // Cutting one cluster in two loses in proportion to its size, and EM wins that back.
                Some((
                    if gain > 0.0 { gain } else { SLIGHT * gain / clusters[component].mass },
                    (component, halves),
                ))
            });
            splits.extend(tried.max_by(|a, b| a.0.total_cmp(&b.0)));
        }
        keep_best(&mut merges);
        keep_best(&mut splits);
        let pairs = merges.iter().flat_map(|&(gain, pair)| {
            let others = splits.iter().enumerate().filter(move |(_, split)| !pair.contains(&split.1.0));
            others.map(move |(index, split)| (gain + split.0, (pair, index)))
        });
        let mut ranked = Vec::from_iter(pairs);
        keep_best(&mut ranked);
        Self {
            clusters,
            splits: splits.into_iter().map(|split| split.1).collect(),
            ranked: ranked.into_iter().map(|own| own.1).collect(),
        }
    }

    /// The clusters after each of the most promising moves.
    pub fn outcomes(&self) -> impl Iterator<Item = Vec<Cluster>> {
        self.ranked.iter().map(|&([a, b], split)| {
            let (mut clusters, (component, halves)) = (self.clusters.clone(), &self.splits[split]);
            clusters[a] = clusters[a].merged(&clusters[b]);
            [clusters[b], clusters[*component]] = halves.clone();
            clusters
        })
    }
}

fn keep_best<T>(gains: &mut Vec<(f64, T)>) {
    gains.retain(|gain| gain.0.is_finite());
    gains.sort_by(|a, b| b.0.total_cmp(&a.0));
    gains.truncate(BEST);
}

/// A cluster's part of EM's bound, but for terms that no move changes. What the components share is as in `shape`.
fn bound(cluster: &Cluster, (shape, start): (&Shape<'_>, &[f64]), matcher: &mut Matcher) -> f64 {
    if cluster.mass <= 0.0 {
        return 0.0;
    }
    let layout = &shape.layer.layout;
    let (mut means, mut eta, mut scratch) =
        (cluster.means.clone(), start.to_vec(), vec![0.0; 2 * layout.largest_unit]);
    let mut sum = cluster.mass.ln();
    for (index, unit) in layout.units.iter().enumerate() {
        if unit.family.statistics.iter().all(|statistic| statistic.coupled) {
            matcher.regularise(unit, &mut means, cluster.mass, Scale::Own);
            matcher.solve(unit, &mut means, &mut eta, None);
            let total = layout.blocks[unit.block]
                .total
                .map_or(1.0, |_| unit.positions().map(|p| cluster.means[p]).sum());
            sum -= total * unit.log_partition(unit.gather(&eta, &mut scratch));
        } else {
            sum -= shape.locate_unit(index, matcher, (&mut means, cluster.rows), &mut eta, &mut scratch);
        }
        sum +=
            unit.positions().filter(|&p| p < layout.coupled).map(|p| eta[p] * cluster.means[p]).sum::<f64>();
    }
    matcher.floors.clear();
    cluster.mass * sum
}
