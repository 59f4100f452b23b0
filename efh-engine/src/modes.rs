//! A model's modes. Chains do not cross between them, so whatever runs chains starts some in each.
//!
//! For independent hidden units with any parameters b and means m, Jensen's inequality gives
//! log Z ≥ Σ A(θ + W m) + (λ − b)·m + Σ B(b). Alternating conditional means never lowers this bound, and a mode is
//! where that climb ends. One hidden state is the limit of large b, so the bound holds for any family.

use efh_runtime::contract::{Interval, Side};
use efh_runtime::matrix::{View, cast, dot};
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;

use crate::batch::{CHUNK, PUSHES, Pair, PairSlice, row_work};
use crate::threads;

pub(crate) const MOST_MODES: usize = 47;
const CLIMBS: usize = 20;
/// Two distributions of the hidden layer are one mode if their symmetrised divergence is below this many nats.
const NEAR: f64 = 1.0;
/// The share of the terms' size that is given up, so that their rounding cannot raise the bound.
const ROUNDING: f64 = 1e-12;
/// A climb does not undo a hidden parameter as large as this, so the search turns it over.
const STUCK: f64 = 6.0;
const FLIP_ROUNDS: usize = 4;

/// The distinct modes that a search has found, the highest first.
#[derive(Default)]
pub(crate) struct Modes(pub Vec<Mode>);

pub(crate) struct Mode {
    /// The bound on the logarithm of its mass, about the origins.
    pub height: f64,
    /// The hidden parameters b, their means m, and the visible parameters θ + W m.
    pub eta: Vec<f64>,
    pub means: Vec<f64>,
    pub visible: Vec<f64>,
    is_flipped: bool,
}

/// Where a climb ended.
pub(crate) struct Summit<'a> {
    pub height: f64,
    pub eta: &'a [f64],
    pub means: &'a [f64],
}

struct Search<'p, T: Float> {
    /// The bound holds wherever a climb ends, so only its last step needs `f64`.
    rough: (&'p Parameters<T>, Pair<T>),
    parameters: &'p Parameters<f64>,
    pair: Pair<f64>,
    total: f64,
    found: Vec<Mode>,
}

impl Modes {
    /// Climbs from some visible rows of statistics, from the extremes of each layer, and from the best modes with one
    /// hidden unit turned over. The `model` comes with its copy in `f64`. An improper one has no masses to weigh its modes
    /// by, and gets none.
    pub fn of<T: Float>(
        (model, parameters): (&Parameters<T>, &Parameters<f64>),
        total: f64,
        starts: &[View<'_, f64>],
    ) -> Self {
        if !parameters.finite_z.is_proper {
            return Self::default();
        }
        let rough = (model, Pair::new(CHUNK, model));
        let mut search =
            Search { rough, parameters, pair: Pair::new(CHUNK, parameters), total, found: Vec::new() };
        for rows in starts.iter().filter_map(|rows| rows.bands(CHUNK).next()) {
            search.pair.visible.statistics.view_mut(0..rows.rows()).values.copy_from_slice(rows.values);
            search.pair.condition(parameters, Side::Hidden, 0..rows.rows());
            search.climb(rows.rows(), CLIMBS);
        }
        for (side, push) in Side::BOTH.into_iter().flat_map(|side| PUSHES.map(|push| (side, push))) {
            search.pair.start_at_extremes(parameters, side, push);
            if side == Side::Visible {
                search.pair.take_means(parameters, Side::Visible, 0..CHUNK);
                search.pair.condition_on_means(parameters, Side::Hidden, 0..CHUNK);
            }
            search.climb(CHUNK, CLIMBS);
        }
        (0..FLIP_ROUNDS).for_each(|_| search.flip());
        Self(search.found)
    }

    /// A proven lower bound on log Z about the origins.
    pub fn bound(&self) -> f64 {
        self.0.first().map_or(f64::NEG_INFINITY, |mode| mode.height)
    }
}

impl<T: Float> Search<'_, T> {
    /// Starts from the highest modes that have not had their turn, each time with another unit turned over.
    fn flip(&mut self) {
        let hidden = &self.parameters.hidden.layout;
        let entries = hidden.units.iter().flat_map(|unit| unit.entries());
        let bounded = entries.filter(|(_, own)| {
            own.coupled && own.domain == Interval::ALL && (own.range.1 - own.range.0).is_finite()
        });
        let (positions, mut rows) = (Vec::from_iter(bounded.map(|entry| entry.0)), 0);
        for mode in self.found.iter_mut().filter(|mode| !mode.is_flipped) {
            let mut stuck = Vec::from_iter(positions.iter().copied().filter(|&j| mode.eta[j].abs() > STUCK));
            if rows > 0 && rows + stuck.len() > CHUNK {
                break;
            }
            stuck.sort_by(|&a, &b| mode.eta[b].abs().total_cmp(&mode.eta[a].abs()));
            for j in stuck.into_iter().take(CHUNK) {
                let eta = self.pair.hidden.eta.row_mut(rows);
                eta.copy_from_slice(&mode.eta);
                (eta[j], rows) = (-eta[j], rows + 1);
            }
            mode.is_flipped = true;
        }
        if rows > 0 {
            self.climb(rows, CLIMBS / 2);
        }
    }

    /// Climbs from the hidden parameters in the first rows, and keeps the distinct ends.
    fn climb(&mut self, rows: usize, steps: usize) {
        let (parameters, mut terms) = (self.parameters, [[0.0; CHUNK]; 3]);

        let (model, rough) = &mut self.rough;
        let (threads, total) =
            (threads::worth(row_work(parameters).saturating_mul(rows * steps)), self.total);
        cast(self.pair.hidden.eta.values(), rough.hidden.eta.values_mut());
        threads::for_each(threads, rough.slice(0..rows).split(rows.div_ceil(threads)), |mut own| {
            for _ in 0..steps {
                descend(&mut own, model, total);
                own.take_means(model, Side::Visible);
                own.condition_on_means(model, Side::Hidden);
            }
        });
        cast(rough.hidden.eta.values(), self.pair.hidden.eta.values_mut());
        descend(&mut self.pair.slice(0..rows), parameters, total);
        let Pair { visible, hidden } = &self.pair;
        parameters.visible.add_log_partitions(visible.eta.view(0..rows), &mut terms[0][..rows]);
        parameters.hidden.add_log_partitions(hidden.eta.view(0..rows), &mut terms[1][..rows]);
        parameters.hidden.add_bias_terms(hidden.statistics.view(0..rows), &mut terms[2][..rows]);
        self.found.extend((0..rows).map(|row| {
            let [eta, means, visible] =
                [&hidden.eta, &hidden.statistics, &visible.eta].map(|rows| rows.row(row).to_vec());
            let terms = [
                terms[0][row],
                terms[1][row],
                terms[2][row],
                -dot(&eta[parameters.hidden.layout.statistics()], &means),
            ];
            Mode {
                height: terms.iter().map(|term| term - ROUNDING * term.abs()).sum(),
                eta,
                means,
                visible,
                is_flipped: false,
            }
        }));
        let summit = |index: usize| {
            let Mode { height, eta, means, .. } = &self.found[index];
            Summit { height: *height, eta, means }
        };
        let mut chosen = Vec::from_iter(0..self.found.len());
        keep_distinct(&mut chosen, &summit, MOST_MODES, f64::INFINITY);
        let mut all = Vec::from_iter(self.found.drain(..).map(Some));
        self.found.extend(chosen.into_iter().filter_map(|index| all[index].take()));
    }
}

/// From the hidden parameters to their means, and from those to the visible parameters.
fn descend<T: Float>(rows: &mut PairSlice<'_, T>, parameters: &Parameters<T>, total: f64) {
    rows.take_means(parameters, Side::Hidden);
    if let Some(position) = parameters.hidden.layout.total {
        rows.hidden.statistics.iter_mut().for_each(|means| means[position] = T::from_f64(total));
    }
    rows.condition_on_means(parameters, Side::Visible);
}

/// Keeps at most `most` of the `indices`: the highest of each mode, if it is within `depth` of the highest of all.
pub(crate) fn keep_distinct<'a>(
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
