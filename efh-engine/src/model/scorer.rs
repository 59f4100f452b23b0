//! The operations on rows, in one precision.

use efh_runtime::contract::Side;
use efh_runtime::error::counted;
use efh_runtime::matrix::{cast, dot};
use efh_runtime::numeric::Float;
use efh_runtime::parameters::{LARGEST_TOTAL_IN_F32, Parameters};
use efh_runtime::row_functions::RowTable;

use efh_runtime::{Error, ErrorKind, Result};

use super::Model;
use super::alone::{Alone, gather_features};
use super::incomplete::Incomplete;
use super::workers::{Out, Worker, fill};
use crate::batch::Listed;
use crate::batch::{CHUNK, listed_work, row_work};
use crate::missing::{Inference, Job, Route};
use crate::source::{Presentation, Raw, Source};
use crate::threads;

/// A model with the workspace for scoring.
pub(super) struct Scorer<'m, T: Float> {
    pub model: &'m Model,
    pub parameters: &'m Parameters<T>,
    /// One for each thread that a call has used.
    workers: Vec<Worker<T>>,
    offset: f64,
    alone: Option<Alone<'m, T>>,
    presentation: Presentation,
}

/// How a call goes through its rows.
#[derive(Clone, Copy)]
pub(super) enum Pass {
    /// From their non-zeros.
    Listed,
    /// In dense chunks, with about this many products with W for each.
    Dense(usize),
}

impl Pass {
    fn of(is_listed: bool) -> Self {
        if is_listed { Self::Listed } else { Self::Dense(1) }
    }
}

impl<'m, T: Float> Scorer<'m, T> {
    pub fn new(model: &'m Model, parameters: &'m Parameters<T>, row_table: Option<RowTable<T>>) -> Self {
        let presentation = model.presentation();
        Self {
            model,
            parameters,
            workers: vec![Worker::new(parameters, row_table)],
            offset: parameters.exponent_offset(),
            alone: row_table
                .filter(|_| presentation.is_plain())
                .and_then(|table| Alone::new(parameters, table)),
            presentation,
        }
    }

    pub fn source<'a>(&self, side: Side, raw: Raw<'a>) -> Result<Source<'a>> {
        self.model.source_for(self.parameters.layers(side).0, side, raw, Some(&self.presentation))
    }

    pub fn transform<V: Float>(&mut self, rows: Raw<'_>, features: &mut [V]) -> Result<()> {
        if self.alone.as_mut().and_then(|alone| alone.features(rows, features)).is_some() {
            return Ok(());
        }
        self.write_features(&self.source(Side::Visible, rows)?, Out::RowMajor(features))
    }

    pub fn conditional_means(&mut self, side: Side, given: Raw<'_>, means: &mut [f64]) -> Result<()> {
        self.write_means(side, &self.source(side.other(), given)?, Out::RowMajor(means))
    }

    pub fn reconstruct(&mut self, rows: Raw<'_>, cells: &mut [f64]) -> Result<()> {
        self.write_reconstructions(&self.source(Side::Visible, rows)?, Out::RowMajor(cells))
    }

    pub fn free_energies(&mut self, rows: Raw<'_>, energies: &mut [f64]) -> Result<()> {
        if let ([energy], Some(alone)) = (&mut *energies, &mut self.alone)
            && let Some(found) = alone.free_energy(rows)
        {
            *energy = found - self.offset;
            if energy.is_finite() {
                return Ok(());
            }
        }
        let source = self.source(Side::Visible, rows)?;
        self.log_marginals(Side::Visible, &source, Inference::Exact, false, energies)?;
        energies.iter_mut().for_each(|energy| *energy = -*energy);
        Ok(())
    }

    pub fn log_probabilities(&mut self, side: Side, rows: Raw<'_>, scores: &mut [f64]) -> Result<()> {
        self.log_marginals(side, &self.source(side, rows)?, Inference::Exact, true, scores).map(drop)
    }

    pub fn energies(&mut self, visible: Raw<'_>, hidden: Raw<'_>, energies: &mut [f64]) -> Result<()> {
        let (visible, hidden) = (self.source(Side::Visible, visible)?, self.source(Side::Hidden, hidden)?);
        visible.expect_observed(0..self.parameters.visible.layout.columns, "an energy needs whole rows")?;
        if visible.rows() != hidden.rows() {
            let cause = format!(
                "the call has {} and {}",
                counted(visible.rows(), "visible row"),
                counted(hidden.rows(), "hidden row")
            );
            return Err(Error::new(ErrorKind::Shape, cause, "give one hidden row for each visible row"));
        }
        self.write_energies(&visible, &hidden, energies)?;
        self.redo_long_rows(&visible, energies, &|wide, energies| {
            wide.write_energies(&visible, &hidden, energies)
        })
    }

    fn write_energies(
        &mut self,
        visible: &Source<'_>,
        hidden: &Source<'_>,
        energies: &mut [f64],
    ) -> Result<()> {
        let (model, parameters, offset) = (self.model, self.parameters, self.offset);
        let (workers, _) = self.plan(visible, Inference::Exact, Pass::Dense(1))?;
        fill(workers, visible.rows(), 1, Out::RowMajor(energies), &|worker, rows, energies| {
            let (places, mut hidden_bases) =
                (worker.load(parameters, Side::Visible, visible, rows.clone()), [0.0; CHUNK]);
            worker.load(parameters, Side::Hidden, hidden, rows.clone());
            worker.log_bases(parameters, Side::Visible, visible, rows.clone(), energies);
            worker.log_bases(parameters, Side::Hidden, hidden, rows, &mut hidden_bases);
            worker.pair.set_totals(parameters, places.clone(), model.total.unwrap_or(0.0));
            parameters.visible.add_bias_terms(worker.pair.visible.statistics.view(places.clone()), energies);
            worker.condition(parameters, Side::Hidden, places);
            let pair = &worker.pair;
            for (row, energy) in energies.iter_mut().enumerate() {
                let eta = &pair.hidden.eta.row(row)[parameters.hidden.layout.statistics()];
                *energy = -(*energy + hidden_bases[row] + dot(eta, pair.hidden.statistics.row(row)) + offset);
            }
        })?;
        visible.add_log_densities_in_bins(&parameters.visible.layout, -1.0, energies);
        Ok(())
    }

    pub(super) fn write_features<V: Float>(&mut self, source: &Source<'_>, out: Out<'_, V>) -> Result<()> {
        let (parameters, width) = (self.parameters, self.model.feature_count());
        let (layout, pass) = (&parameters.hidden.layout, Pass::of(source.lists(&parameters.visible.layout)));
        let (workers, _) = self.plan(source, self.model.inference, pass)?;
        fill(workers, source.rows(), width, out, &|worker, rows, features| {
            let places = 0..rows.len();
            let means = if let (Pass::Listed, Some(listed)) = (pass, &mut worker.listed) {
                listed.condition(parameters, source, rows, None);
                parameters
                    .hidden
                    .means(listed.eta.view(places.clone()), listed.means.view_mut(places.clone()));
                &listed.means
            } else {
                worker.load(parameters, Side::Visible, source, rows.clone());
                worker.take_means(parameters, Side::Hidden, source, rows);
                &worker.pair.hidden.statistics
            };
            for (place, features) in places.zip(features.chunks_exact_mut(width)) {
                gather_features(layout, means.row(place), features);
            }
        })
    }

    pub(super) fn write_means(&mut self, side: Side, source: &Source<'_>, out: Out<'_, f64>) -> Result<()> {
        let (parameters, layer) = (self.parameters, self.parameters.layers(side).0);
        let width = layer.layout.positions().count();
        let total = if side == Side::Visible { self.model.chosen_total()? } else { 0.0 };
        let (workers, _) = self.plan(source, self.model.inference, Pass::Dense(1))?;
        fill(workers, source.rows(), width, out, &|worker, rows, means| {
            let places = worker.load(parameters, side.other(), source, rows.clone());
            worker.pair.set_totals(parameters, places.clone(), total);
            worker.take_means(parameters, side, source, rows);
            let Worker { pair, row, .. } = worker;
            for (means, own) in
                means.chunks_exact_mut(width).zip(pair.batch(side).statistics.view(places).iter())
            {
                cast(own, row);
                layer.restore_moments(row, 1.0);
                means
                    .iter_mut()
                    .zip(layer.layout.positions())
                    .for_each(|(mean, position)| *mean = row[position]);
            }
        })
    }

    pub(super) fn write_reconstructions(&mut self, source: &Source<'_>, out: Out<'_, f64>) -> Result<()> {
        let presentation = std::mem::take(&mut self.presentation);
        let filled = self.fill_reconstructions(source, &presentation, out);
        self.presentation = presentation;
        filled
    }

    fn fill_reconstructions(
        &mut self,
        source: &Source<'_>,
        presentation: &Presentation,
        out: Out<'_, f64>,
    ) -> Result<()> {
        let (parameters, layout) = (self.parameters, &self.parameters.visible.layout);
        let (workers, _) = self.plan(source, self.model.inference, Pass::Dense(2))?;
        fill(workers, source.rows(), layout.columns, out, &|worker, rows, cells| {
            let places = worker.load(parameters, Side::Visible, source, rows.clone());
            worker.take_means(parameters, Side::Hidden, source, rows);
            worker.condition_visible(parameters, places.clone());
            let Worker { pair, row, .. } = worker;
            for (cells, eta) in
                cells.chunks_exact_mut(layout.columns).zip(pair.visible.eta.view(places).iter())
            {
                for unit in &layout.units {
                    let eta = unit.gather(eta, row);
                    unit.expected_cells(eta, &mut cells[unit.columns.clone()]);
                }
                for (block, total) in
                    layout.blocks.iter().filter_map(|block| Some((block, eta[block.total?])))
                {
                    cells[block.columns.clone()].iter_mut().for_each(|share| *share *= total.to_f64());
                }
            }
            parameters.visible.finish_cells(cells);
            presentation.show(cells, layout.columns);
        })
    }

    /// Returns the route of the incomplete rows, if there are any.
    pub(super) fn log_marginals(
        &mut self,
        side: Side,
        source: &Source<'_>,
        inference: Inference,
        normalised: bool,
        scores: &mut [f64],
    ) -> Result<Option<Route>> {
        let (model, parameters, offset) = (self.model, self.parameters, self.offset);
        let layout = &parameters.layers(side).0.layout;
        let total = if side == Side::Hidden { model.chosen_total()? } else { 0.0 };
        if normalised && side == Side::Visible {
            model.expect_affordable_totals(source)?;
        }
        let pass = Pass::of(side == Side::Visible && source.lists(layout));
        let (workers, route) = self.plan(source, inference, pass)?;
        let has_own_totals = side == Side::Visible && layout.total.is_some();
        let constant = match normalised {
            false => offset,
            true if has_own_totals => 0.0,
            true => -model.log_z_about_origins(total)?,
        };
        fill(workers, source.rows(), 1, Out::RowMajor(scores), &|worker, rows, scores| {
            if let (Pass::Listed, Some(listed)) = (pass, &mut worker.listed) {
                listed.condition(parameters, source, rows.clone(), Some(scores));
                parameters.hidden.add_log_partitions(listed.eta.view(0..rows.len()), scores);
            } else {
                let places = worker.load(parameters, side, source, rows.clone());
                worker.pair.set_totals(parameters, places, total);
                worker.log_marginals(parameters, side, source, rows.clone(), scores);
            }
            for (row, score) in rows.clone().zip(&mut *scores) {
                if let Some(work) = &mut worker.incomplete
                    && work.infer(source, row)
                {
                    // Chains would only estimate that seeing nothing is certain.
                    let blank = work.posterior.gaps.cells.iter().all(|cell| cell.is_nan());
                    *score = if blank && normalised { -constant } else { work.posterior.log_marginal };
                }
                *score += constant;
            }
            // Zero passes the check for overflow.
            source.fill_impossible(rows.start, scores, 0.0);
        })?;
        // Here, so that no two threads compute the same total's log Z.
        if normalised && has_own_totals {
            for (score, total) in scores.iter_mut().zip(source.totals(layout)) {
                *score -= model.log_z_about_origins(total)?;
            }
        }
        source.add_log_densities_in_bins(layout, 1.0, scores);
        source.fill_impossible(0, scores, f64::NEG_INFINITY);
        if has_own_totals {
            self.redo_long_rows(source, scores, &|wide, scores| {
                wide.log_marginals(side, source, inference, normalised, scores).map(drop)
            })?;
        }
        Ok(route)
    }

    /// Takes the scores of rows with a large total from `f64`, as their terms would cancel in `f32`.
    fn redo_long_rows(&self, source: &Source<'_>, scores: &mut [f64], score: Scoring<'_>) -> Result<()> {
        let are_long =
            || source.totals(&self.parameters.visible.layout).map(|total| total > LARGEST_TOTAL_IN_F32);
        if size_of::<T>() == 4 && are_long().any(|is_long| is_long) {
            let mut wide = vec![0.0; scores.len()];
            score(&mut Scorer::new(self.model, &self.parameters.converted(), None), &mut wide)?;
            scores
                .iter_mut()
                .zip(wide)
                .zip(are_long())
                .filter(|(_, is_long)| *is_long)
                .for_each(|((score, wide), _)| *score = wide);
        }
        Ok(())
    }

    /// The workers that the source is worth, ready for it, and the route of its incomplete rows if it has any.
    pub(super) fn plan(
        &mut self,
        source: &Source<'_>,
        inference: Inference,
        pass: Pass,
    ) -> Result<Plan<'_, T>> {
        let parameters = self.parameters;
        let route =
            if source.has_gaps() { Job::of(parameters, source, None).route(inference)? } else { None };
        let mut count = match pass {
            _ if source.rows() <= CHUNK => 1,
            Pass::Listed => threads::worth(source.rows().saturating_mul(listed_work(
                source.entries_in_a_row(&parameters.visible.layout),
                &parameters.hidden.layout,
            ))),
            Pass::Dense(products) => {
                let products = products + route.map_or(0, |_| Incomplete::PRODUCTS);
                threads::worth(row_work(parameters).saturating_mul(source.rows()).saturating_mul(products))
            }
        };
        count = count.min(source.rows().div_ceil(CHUNK));
        if let Some(route) = route {
            count = count.min(route.most_copies(parameters));
        }
        if self.workers.len() < count {
            let row_table = self.workers[0].row_table;
            self.workers.resize_with(count, || Worker::new(parameters, row_table));
        }
        for worker in &mut self.workers[..count] {
            match pass {
                Pass::Listed => _ = worker.listed.get_or_insert_with(|| Listed::new(parameters)),
                Pass::Dense(_) => worker.hold(parameters, source.rows()),
            }
            if let Some(route) = route
                && worker.incomplete.as_ref().is_none_or(|work| work.posterior.route != route)
            {
                worker.incomplete = Some(Box::new(Incomplete::new(self.model, route)));
            }
        }
        Ok((&mut self.workers[..count], route))
    }
}

type Scoring<'s> = &'s dyn Fn(&mut Scorer<'_, f64>, &mut [f64]) -> Result<()>;

type Plan<'w, T> = (&'w mut [Worker<T>], Option<Route>);
