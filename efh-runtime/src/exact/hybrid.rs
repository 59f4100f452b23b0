//! The moments of the hybrid joint: the data's marginal times the model's posterior.

use std::ops::Range;

use super::piece::{Piece, Task};
use crate::Result;
use crate::contract::Harmonium;
use crate::kernels::View;
use crate::missing::{Inference, Job};
use crate::mixture::lanes::{Exponents, Formulas};
use crate::numeric::Float;
use crate::state::{CHUNK, Parameters, Picked, Pieces, Source, Sums, work_for_a_row};

/// The fewest rows in a piece of a mixture's sum, whose rows are cheap beside its moments.
const SHORTEST_IN_LANES: usize = 1024;

type AddPiece = fn(&mut Piece, &Task<'_>, Range<usize>, &mut Sums);

/// The workspace for summing over rows of data in `f64`.
pub(crate) struct Hybrid {
    /// The total and the scaled weight of each of the last rows, where Z depends on the total.
    pub totals: Vec<(f64, f64)>,
    exponents: Option<Exponents>,
    /// One for each thread that has been needed, with sums of its own once there are several pieces.
    workspaces: Vec<(Piece, Option<Sums>)>,
    /// The workspace that had the last piece.
    last: usize,
    add_piece: AddPiece,
}

impl Hybrid {
    pub fn new<H: Harmonium>(parameters: &Parameters<f64>) -> Self {
        Self::with(parameters, Formulas::of::<H::Visible>(), Piece::add::<H>)
    }

    fn with(parameters: &Parameters<f64>, formulas: Formulas, add_piece: AddPiece) -> Self {
        let exponents = Exponents::suit(&parameters.visible.layout, &parameters.hidden.layout)
            .then(|| Exponents::new(parameters, formulas));
        let workspaces = vec![(Piece::new(parameters, exponents.as_ref()), None)];
        Self { totals: Vec::new(), exponents, workspaces, last: 0, add_piece }
    }

    /// Refuses incomplete rows that cannot be summed over exactly. Only a source that passes may be added.
    pub fn expect_exact<H: Harmonium, T: Float>(
        parameters: &Parameters<T>,
        source: &Source<'_>,
    ) -> Result<()> {
        Job::of(parameters, source, None).route::<H>(Inference::Exact).map(drop)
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
        let Piece { means, filled, .. } = &self.workspaces[self.last].0;
        means.view(0..*filled)
    }

    fn sum(
        &mut self,
        parameters: &Parameters<f64>,
        source: &Source<'_>,
        rows: Picked<'_>,
        scale: Option<f64>,
        sums: &mut Sums,
    ) -> f64 {
        let Self { totals, exponents, workspaces, last, add_piece } = self;
        exponents.iter_mut().for_each(|exponents| exponents.set(parameters));
        let task = Task { parameters, exponents: exponents.as_ref(), source, rows, scale };
        let shortest = if exponents.is_some() { SHORTEST_IN_LANES } else { 2 * CHUNK };
        let pieces = Pieces::new(rows.places(source), work_for_a_row(parameters), shortest);
        let threads = pieces.threads();
        *last = (pieces.count - 1) % threads;
        if pieces.count == 1 {
            let piece = &mut workspaces[0].0;
            add_piece(piece, &task, 0..rows.places(source), sums);
            totals.clone_from(&piece.totals);
            return piece.total;
        }
        if workspaces.len() < threads {
            workspaces.resize_with(threads, || (Piece::new(parameters, task.exponents), None));
        }
        let mut total = 0.0;
        totals.clear();
        pieces.sum(
            &mut workspaces[..threads],
            &|(piece, own), places| {
                let own = own
                    .get_or_insert_with(|| Sums::new(&parameters.visible.layout, &parameters.hidden.layout));
                own.clear();
                add_piece(piece, &task, places, own);
            },
            &mut |(piece, own)| {
                total += piece.total;
                totals.extend_from_slice(&piece.totals);
                own.iter().for_each(|own| merge(sums, own));
            },
        );
        total
    }
}

fn merge(sums: &mut Sums, part: &Sums) {
    let add = |sums: &mut [f64], part: &[f64]| sums.iter_mut().zip(part).for_each(|(sum, part)| *sum += part);
    sums.mass += part.mass;
    add(&mut sums.visible, &part.visible);
    add(&mut sums.hidden, &part.hidden);
    add(sums.cross.values_mut(), part.cross.values());
}
