//! A model's modes, from which the chains of an incomplete row start. A chain does not cross between them.

use efh_runtime::contract::Side;
use efh_runtime::matrix::{Rows, dot};
use efh_runtime::parameters::Parameters;

use crate::batch::{CHUNK, PUSHES, Pair};

pub(super) const MOST_MODES: usize = 47;
const CLIMBS: usize = 15;
/// Two distributions of the hidden layer are one mode if their symmetrised divergence is below this many nats.
const NEAR: f64 = 1.0;

/// The hidden means at the highest of the distinct points that mean-field steps reach from extreme starts.
#[derive(Default)]
pub(crate) struct Modes(pub(super) Vec<Vec<f64>>);

/// Where a climb ended.
pub(super) struct Summit<'a> {
    /// The mean-field bound on the logarithm of its mass.
    pub height: f64,
    pub eta: &'a [f64],
    pub means: &'a [f64],
}

impl Modes {
    /// An improper model has no masses to weigh its modes by, and gets none.
    pub fn of(parameters: &Parameters<f64>) -> Self {
        if !parameters.finite_z.is_proper {
            return Self::default();
        }
        let (mut pair, rows, width) =
            (Pair::new(CHUNK, parameters), 0..CHUNK, parameters.hidden.layout.width);
        let (mut ends, mut heights) = (Vec::<[Rows<f64>; 2]>::new(), Vec::new());
        for (side, push) in Side::BOTH.into_iter().flat_map(|side| PUSHES.map(|push| (side, push))) {
            pair.start_at_extremes(parameters, side, push);
            for side in
                [side, side.other()].into_iter().cycle().take(2 * CLIMBS + usize::from(side == Side::Hidden))
            {
                pair.take_means(parameters, side, rows.clone());
                pair.set_totals(parameters, rows.clone(), 1.0);
                pair.condition_on_means(parameters, side.other(), rows.clone());
            }
            let mut sums = [0.0; CHUNK];
            parameters.visible.add_log_partitions(pair.visible.eta.view(rows.clone()), &mut sums);
            parameters.hidden.add_log_partitions(pair.hidden.eta.view(rows.clone()), &mut sums);
            parameters.hidden.add_bias_terms(pair.hidden.statistics.view(rows.clone()), &mut sums);
            let own = |row| {
                dot(
                    &pair.hidden.eta.row(row)[parameters.hidden.layout.statistics()],
                    pair.hidden.statistics.row(row),
                )
            };
            heights.extend(rows.clone().map(|row| sums[row] - own(row)));
            ends.push([pair.hidden.eta.clone(), pair.hidden.statistics.clone()]);
        }
        let summit = |index: usize| {
            let [eta, means] = ends[index / CHUNK].each_ref().map(|rows| &rows.row(index % CHUNK)[..width]);
            Summit { height: heights[index], eta, means }
        };
        let mut chosen = Vec::from_iter(0..heights.len());
        keep_distinct(&mut chosen, &summit, MOST_MODES, f64::INFINITY);
        Self(chosen.into_iter().map(|index| summit(index).means.to_vec()).collect())
    }
}

/// Keeps at most `most` of the `indices`: the highest of each mode, if it is within `depth` of the highest of all.
pub(super) fn keep_distinct<'a>(
    indices: &mut Vec<usize>,
    summit: &dyn Fn(usize) -> Summit<'a>,
    most: usize,
    depth: f64,
) {
    indices.retain(|&index| summit(index).height.is_finite());
    indices.sort_unstable_by(|&a, &b| summit(b).height.total_cmp(&summit(a).height).then(a.cmp(&b)));
    let mut kept = 0;
    for place in 0..indices.len() {
        let own = summit(indices[place]);
        let is_near = |&other: &usize| {
            let Summit { eta, means, .. } = summit(other);
            (0..eta.len()).map(|j| (eta[j] - own.eta[j]) * (means[j] - own.means[j])).sum::<f64>() < NEAR
        };
        if kept < most
            && summit(indices[0]).height - own.height <= depth
            && !indices[..kept].iter().any(is_near)
        {
            indices[kept] = indices[place];
            kept += 1;
        }
    }
    indices.truncate(kept);
}
