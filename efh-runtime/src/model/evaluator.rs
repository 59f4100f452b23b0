//! The batch operations, writing into the caller's buffers.

use super::incomplete::Incomplete;
use super::listed::Listed;
use super::workers::{Out, Worker, fill};
use super::{Model, Storage};
use crate::contract::{Harmonium, Side};
use crate::error::counted;
use crate::layer::Layer;
use crate::missing::{Inference, Job, Route};
use crate::numeric::Float;
use crate::state::{CHUNK, Input, Source, UNIT_WORK, dot};
use crate::{Error, ErrorKind, Result, threads};

/// A model with the workspace for scoring, so that a call like an earlier one does not allocate.
///
/// Every method takes a [`Dataset`](crate::Dataset) or a row-major slice, and fills a row-major buffer of
/// exactly the right length. A call with much work is shared between threads, and a small one stays on the
/// caller's.
///
/// # Errors
/// Each method fails if the buffer's length is wrong, a value is outside its column's support, or a result
/// is too large for the model's precision.
pub struct Evaluator<'m, H: Harmonium, T: Float = f32> {
    pub(super) model: &'m Model<H, T>,
    /// One for each thread that a call has used.
    pub(super) workers: Vec<Worker<Storage<H, T>>>,
    offset: f64,
}

impl<H: Harmonium, T: Float> std::fmt::Debug for Evaluator<'_, H, T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Evaluator").field("model", self.model).finish_non_exhaustive()
    }
}

/// How a call goes through its rows.
#[derive(Clone, Copy)]
pub(super) enum Pass {
    /// From their non-zeros.
    Listed,
    /// In dense chunks, with about this many products with W for each.
    Dense(usize),
}

impl<H: Harmonium, T: Float> Model<H, T> {
    /// The batch operations for an inner loop.
    pub fn evaluator(&self) -> Evaluator<'_, H, T> {
        Evaluator {
            model: self,
            workers: vec![Worker::new(&self.parameters)],
            offset: self.exponent_offset(),
        }
    }
}

impl<H: Harmonium, T: Float> Evaluator<'_, H, T> {
    /// The features of each row: the conditional means of the coupled hidden statistics, one for each
    /// column of W.
    pub fn transform(&mut self, rows: &(impl Input + ?Sized), features: &mut [T]) -> Result<()> {
        self.write_features(&self.model.source(Side::Visible, rows.raw())?, Out::RowMajor(features))
    }

    /// The means of all the [`statistics`](Model::statistics) of `side`, given rows of the other layer.
    pub fn conditional_means(
        &mut self,
        side: Side,
        given: &(impl Input + ?Sized),
        means: &mut [f64],
    ) -> Result<()> {
        self.write_means(side, &self.model.source(side.other(), given.raw())?, Out::RowMajor(means))
    }

    /// Each row's mean-field reconstruction: the visible layer's expected values, given the row's features.
    pub fn reconstruct(&mut self, rows: &(impl Input + ?Sized), cells: &mut [f64]) -> Result<()> {
        self.write_reconstructions(&self.model.source(Side::Visible, rows.raw())?, Out::RowMajor(cells))
    }

    /// The free energy of each row: −(log p(x) + log Z). Low is likely.
    pub fn free_energies(&mut self, rows: &(impl Input + ?Sized), energies: &mut [f64]) -> Result<()> {
        let source = self.model.source(Side::Visible, rows.raw())?;
        self.log_marginals(Side::Visible, &source, Inference::Exact, false, energies)?;
        energies.iter_mut().for_each(|energy| *energy = -*energy);
        Ok(())
    }

    /// The exact log-probability of each row of `side`, with the other layer summed out.
    ///
    /// The first call on a model computes [`log_z`](Model::log_z), and fails where that does.
    pub fn log_probabilities(
        &mut self,
        side: Side,
        rows: &(impl Input + ?Sized),
        scores: &mut [f64],
    ) -> Result<()> {
        self.log_marginals(side, &self.model.source(side, rows.raw())?, Inference::Exact, true, scores)
            .map(drop)
    }

    /// The energy of each pair of rows: −(log p(x, h) + log Z). Low is likely.
    pub fn energies(
        &mut self,
        visible: &(impl Input + ?Sized),
        hidden: &(impl Input + ?Sized),
        energies: &mut [f64],
    ) -> Result<()> {
        let (model, parameters, offset) = (self.model, &self.model.parameters, self.offset);
        let (visible, hidden) =
            (model.source(Side::Visible, visible.raw())?, model.source(Side::Hidden, hidden.raw())?);
        visible.expect_observed(0..parameters.visible.layout.columns, "an energy needs whole rows")?;
        if visible.rows() != hidden.rows() {
            let cause = format!(
                "the call has {} and {}",
                counted(visible.rows(), "visible row"),
                counted(hidden.rows(), "hidden row")
            );
            return Err(Error::new(ErrorKind::Shape, cause, "give one hidden row for each visible row"));
        }
        let (workers, _) = self.plan(&visible, Inference::Exact, Pass::Dense(1))?;
        fill(workers, visible.rows(), 1, Out::RowMajor(energies), &|worker, rows, energies| {
            let (places, mut hidden_bases) =
                (worker.load::<H>(parameters, Side::Visible, &visible, rows.clone()), [0.0; CHUNK]);
            worker.load::<H>(parameters, Side::Hidden, &hidden, rows.clone());
            worker.log_bases::<H>(parameters, Side::Visible, &visible, rows.clone(), energies);
            worker.log_bases::<H>(parameters, Side::Hidden, &hidden, rows, &mut hidden_bases);
            let pair = &mut worker.pair;
            pair.set_totals(parameters, places.clone(), model.total.unwrap_or(0.0));
            parameters.visible.add_bias_terms(pair.visible.statistics.view(places.clone()), energies);
            pair.condition(parameters, Side::Hidden, places);
            for (row, energy) in energies.iter_mut().enumerate() {
                let eta = &pair.hidden.eta.row(row)[parameters.hidden.layout.statistics()];
                *energy = -(*energy + hidden_bases[row] + dot(eta, pair.hidden.statistics.row(row)) + offset);
            }
        })
    }

    pub(super) fn write_features(&mut self, source: &Source<'_>, out: Out<'_, T>) -> Result<()> {
        let (parameters, width) = (&self.model.parameters, self.model.feature_count());
        let (layout, data) = (&parameters.hidden.layout, source.listed(&parameters.visible.layout));
        let (workers, _) =
            self.plan(source, self.model.inference, data.map_or(Pass::Dense(1), |_| Pass::Listed))?;
        fill(workers, source.rows(), width, out, &|worker, rows, features| {
            let places = 0..rows.len();
            let means = if let (Some(data), Some(listed)) = (data, &mut worker.listed) {
                listed.condition(parameters, data, rows, None);
                parameters.hidden.means::<H::Hidden>(
                    listed.eta.view(places.clone()),
                    listed.means.view_mut(places.clone()),
                );
                &listed.means
            } else {
                worker.load::<H>(parameters, Side::Visible, source, rows.clone());
                worker.take_means::<H>(parameters, Side::Hidden, source, rows);
                &worker.pair.hidden.statistics
            };
            for place in places {
                let (features, means) = (features[place * width..][..width].iter_mut(), means.row(place));
                if layout.is_linear() {
                    features.zip(means).for_each(|(feature, mean)| *feature = T::from_f64(mean.to_f64()));
                } else {
                    let means = layout.coupled_order.iter().map(|&position| means[position]);
                    features.zip(means).for_each(|(feature, mean)| *feature = T::from_f64(mean.to_f64()));
                }
            }
        })
    }

    pub(super) fn write_means(&mut self, side: Side, source: &Source<'_>, out: Out<'_, f64>) -> Result<()> {
        let (parameters, half) = (&self.model.parameters, self.model.parameters.halves(side).0);
        let width = half.layout.positions().count();
        let total = if side == Side::Visible { self.model.chosen_total()? } else { 0.0 };
        let (workers, _) = self.plan(source, self.model.inference, Pass::Dense(1))?;
        fill(workers, source.rows(), width, out, &|worker, rows, means| {
            let places = worker.load::<H>(parameters, side.other(), source, rows.clone());
            worker.pair.set_totals(parameters, places.clone(), total);
            worker.take_means::<H>(parameters, side, source, rows);
            let Worker { pair, row, .. } = worker;
            for (means, own) in
                means.chunks_exact_mut(width).zip(pair.batch(side).statistics.view(places).iter())
            {
                row.iter_mut().zip(own).for_each(|(wide, own)| *wide = own.to_f64());
                half.restore_moments(row, 1.0);
                means
                    .iter_mut()
                    .zip(half.layout.positions())
                    .for_each(|(mean, position)| *mean = row[position]);
            }
        })
    }

    pub(super) fn write_reconstructions(&mut self, source: &Source<'_>, out: Out<'_, f64>) -> Result<()> {
        let (parameters, layout) = (&self.model.parameters, &self.model.parameters.visible.layout);
        let (workers, _) = self.plan(source, self.model.inference, Pass::Dense(2))?;
        fill(workers, source.rows(), layout.columns, out, &|worker, rows, cells| {
            let places = worker.load::<H>(parameters, Side::Visible, source, rows.clone());
            worker.take_means::<H>(parameters, Side::Hidden, source, rows);
            let Worker { pair, row, .. } = worker;
            pair.condition_on_means(parameters, Side::Visible, places.clone());
            for (cells, eta) in
                cells.chunks_exact_mut(layout.columns).zip(pair.visible.eta.view(places).iter())
            {
                for unit in &layout.units {
                    let eta = unit.gather(eta, row);
                    H::Visible::unit_expected_cells(unit.block, unit, eta, &mut cells[unit.columns.clone()]);
                }
                for (block, total) in
                    layout.blocks.iter().filter_map(|block| Some((block, eta[block.total?])))
                {
                    cells[block.columns.clone()].iter_mut().for_each(|share| *share *= total.to_f64());
                }
            }
            parameters.visible.finish_cells(cells);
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
        let (model, parameters, offset) = (self.model, &self.model.parameters, self.offset);
        let layout = &parameters.halves(side).0.layout;
        let total = if side == Side::Hidden { model.chosen_total()? } else { 0.0 };
        if normalised && side == Side::Visible {
            model.expect_affordable_totals(source)?;
        }
        let data = source.listed(layout).filter(|_| side == Side::Visible && H::Visible::has_listed_base(0));
        let (workers, route) = self.plan(source, inference, data.map_or(Pass::Dense(1), |_| Pass::Listed))?;
        let has_own_totals = side == Side::Visible && layout.total.is_some();
        let constant = match normalised {
            false => offset,
            true if has_own_totals => 0.0,
            true => -model.log_z_about_origins(total)?,
        };
        fill(workers, source.rows(), 1, Out::RowMajor(scores), &|worker, rows, scores| {
            if let (Some(data), Some(listed)) = (data, &mut worker.listed) {
                listed.condition(parameters, data, rows.clone(), Some((H::Visible::listed_log_base, scores)));
                parameters.hidden.add_log_partitions::<H::Hidden>(listed.eta.view(0..rows.len()), scores);
            } else {
                let places = worker.load::<H>(parameters, side, source, rows.clone());
                worker.pair.set_totals(parameters, places, total);
                worker.log_bases::<H>(parameters, side, source, rows.clone(), scores);
                worker.pair.add_log_marginals::<H>(parameters, side, scores);
            }
            for (row, score) in rows.clone().zip(&mut *scores) {
                if let Some(work) = &mut worker.incomplete
                    && work.infer::<H>(source, row)
                {
                    // Chains would only estimate that seeing nothing is certain.
                    let blank = work.posterior.gaps.cells.iter().all(|cell| cell.is_nan());
                    *score = if blank && normalised {
                        -constant
                    } else {
                        work.posterior.log_marginal::<H>(&work.parameters)
                    };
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
        source.fill_impossible(0, scores, f64::NEG_INFINITY);
        Ok(route)
    }

    /// The workers that the source is worth, ready for it, and the route of its incomplete rows if it has any.
    pub(super) fn plan(
        &mut self,
        source: &Source<'_>,
        inference: Inference,
        pass: Pass,
    ) -> Result<Plan<'_, Storage<H, T>>> {
        let (model, parameters) = (self.model, &self.model.parameters);
        let route =
            if source.has_gaps() { Job::of(parameters, source, None).route::<H>(inference)? } else { None };
        let mut count = match pass {
            _ if source.rows() <= CHUNK => 1,
            Pass::Listed => threads::worth(source.listed_work(parameters.hidden.layout.width, UNIT_WORK)),
            Pass::Dense(products) => {
                let products = products + route.map_or(0, |_| Incomplete::PRODUCTS);
                threads::worth(
                    model.parameters.row_work().saturating_mul(source.rows()).saturating_mul(products),
                )
            }
        };
        count = count.min(source.rows().div_ceil(CHUNK));
        if let Some(route) = route {
            count = count.min(route.most_copies(parameters));
        }
        if self.workers.len() < count {
            self.workers.resize_with(count, || Worker::new(parameters));
        }
        for worker in &mut self.workers[..count] {
            match pass {
                Pass::Listed => _ = worker.listed.get_or_insert_with(|| Listed::new(parameters)),
                Pass::Dense(_) => worker.hold(parameters, source.rows()),
            }
            if let Some(route) = route
                && worker.incomplete.as_ref().is_none_or(|work| work.posterior.route != route)
            {
                worker.incomplete = Some(Box::new(Incomplete::new::<H>(parameters.converted(), route)));
            }
        }
        Ok((&mut self.workers[..count], route))
    }
}

type Plan<'w, T> = (&'w mut [Worker<T>], Option<Route>);

pub(crate) fn too_large<T: Float>(what: &str) -> Error {
    let remedy = "rescale the data, make the parameters smaller, or use a model in f64";
    Error::new(ErrorKind::Value, format!("{what} is too large for {}", T::NAME), remedy)
}
