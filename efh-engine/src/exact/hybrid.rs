//! The moments of the hybrid joint: the data's marginal times the model's posterior.

use efh_runtime::Result;
use efh_runtime::matrix::View;
use efh_runtime::numeric::Float;
use efh_runtime::parameters::{Parameters, Sums};

use super::piece::{Piece, Task};
use crate::batch::{CHUNK, listed_work, moments_work};
use crate::lanes::Exponents;
use crate::missing::{Inference, Job, Route};
use crate::source::{Picked, Source};
use crate::threads::Pieces;

/// The fewest rows in a piece of a mixture's sum, whose rows are cheap beside its moments.
const SHORTEST_IN_MIXTURES: usize = 1024;

/// The workspace for summing over rows of data in `f64`.
pub(crate) struct Hybrid {
    /// The total and the scaled weight of each of the last rows, where Z depends on the total.
    pub totals: Vec<(f64, f64)>,
    exponents: Option<Exponents>,
    /// One for each thread that has been needed.
    workspaces: Vec<Piece>,
    parts: Vec<Part>,
}

impl Hybrid {
    pub fn new(parameters: &Parameters<f64>) -> Self {
        let exponents = Exponents::suit(&parameters.visible.layout, &parameters.hidden.layout)
            .then(|| Exponents::new(parameters));
        let workspaces = vec![Piece::new(parameters, exponents.as_ref())];
        Self { totals: Vec::new(), exponents, workspaces, parts: Vec::new() }
    }

    /// Refuses incomplete rows that cannot be summed over exactly. Only a source that passes may be added.
    pub fn expect_exact<T: Float>(parameters: &Parameters<T>, source: &Source<'_>) -> Result<()> {
        Job::of(parameters, source, None).route(Inference::Exact).map(drop)
    }

    /// Adds `scale` times the weighted moments of each row, and returns the weighted sum of the rows'
    /// log-marginals but for log Z.
    pub fn add_moments(
        &mut self,
        parameters: &Parameters<f64>,
        source: &Source<'_>,
        rows: Picked<'_>,
        scale: f64,
        sums: &mut Sums,
    ) -> f64 {
        self.sum(parameters, source, rows, Some(scale), sums)
    }

    /// The same sum over the counted rows, without what only the moments need. `scratch` is spoilt.
    pub fn score(&mut self, parameters: &Parameters<f64>, source: &Source<'_>, scratch: &mut Sums) -> f64 {
        self.sum(parameters, source, Picked::Counted, None, scratch)
    }

    /// The hidden means of the last few rows that were added.
    pub fn last_means(&self) -> View<'_, f64> {
        let last = self.workspaces.iter().max_by_key(|piece| piece.filled).expect("there is a workspace");
        last.means.view(0..last.filled)
    }

    fn sum(
        &mut self,
        parameters: &Parameters<f64>,
        source: &Source<'_>,
        rows: Picked<'_>,
        scale: Option<f64>,
        sums: &mut Sums,
    ) -> f64 {
        let Self { totals, exponents, workspaces, parts } = self;
        exponents.iter_mut().for_each(|exponents| exponents.set(parameters));
        let task = Task { parameters, exponents: exponents.as_ref(), source, rows, scale };
        let (visible, hidden) = (&parameters.visible.layout, &parameters.hidden.layout);
        let fewest = if hidden.is_one_category() { SHORTEST_IN_MIXTURES } else { 2 * CHUNK };
        let (work, shortest) = match source.lists(visible).then(|| source.entries_in_a_row(visible)) {
            // Merging a piece costs about as much as an entry for every statistic.
            Some(entries) => {
                (2 * listed_work(entries, hidden), (8 * visible.width / entries.max(1)).max(fewest))
            }
            None => (moments_work(parameters), if exponents.is_some() { fewest } else { 2 * CHUNK }),
        };
        let most_threads = if source.has_gaps() { Route::Finite.most_copies(parameters) } else { usize::MAX };
        let pieces = Pieces::new(rows.places(source), work, shortest)
            .limited(most_threads, size_of_val(sums.cross.values()));
        workspaces.iter_mut().for_each(|piece| (piece.filled, piece.is_prepared) = (0, false));
        totals.clear();
        if pieces.is_single() {
            return workspaces[0].add(&task, 0..rows.places(source), sums, totals);
        }
        workspaces.resize_with(pieces.threads, || Piece::new(parameters, task.exponents));
        parts.resize_with(pieces.parts(), || Part::new(parameters));
        let mut total = 0.0;
        let work = |piece: &mut Piece, part: &mut Part, places| {
            part.sums.clear();
            part.total = piece.add(&task, places, &mut part.sums, &mut part.totals);
        };
        pieces.sum(workspaces, parts, work, |part| {
            total += part.total;
            totals.append(&mut part.totals);
            sums.add(1.0, &part.sums);
        });
        total
    }
}

/// What one piece adds up to.
struct Part {
    sums: Sums,
    total: f64,
    totals: Vec<(f64, f64)>,
}

impl Part {
    fn new(parameters: &Parameters<f64>) -> Self {
        let sums = Sums::new(parameters);
        Self { sums, total: 0.0, totals: Vec::new() }
    }
}
