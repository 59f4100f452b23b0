//! The batch operations, writing into the caller's buffers.

use std::ops::Range;

use super::incomplete::Incomplete;
use super::pseudo_likelihood::Alternatives;
use super::{Model, Storage};
use crate::contract::{Harmonium, Side};
use crate::kernels::Nonzeros;
use crate::layer::Layer;
use crate::missing::{Inference, Job, Route};
use crate::numeric::Float;
use crate::state::{CHUNK, Input, Pair, Source, chunks, dot, on_side};
use crate::{Error, ErrorKind, Result};

/// A model with the workspace for scoring, so that no call allocates.
///
/// Every method takes a [`Dataset`](crate::Dataset) or a row-major slice, and fills a row-major buffer of
/// exactly the right length. Each fails if the buffer's length is wrong, a value is outside its column's
/// support, or a result is too large for the model's precision.
pub struct Evaluator<'m, H: Harmonium, T: Float = f32> {
    pub(super) model: &'m Model<H, T>,
    pub(super) pair: Pair<Storage<H, T>>,
    pub(super) alternatives: Option<Alternatives<Storage<H, T>>>,
    nonzeros: Nonzeros<Storage<H, T>>,
    cells: Vec<f64>,
    row: Vec<f64>,
    offset: f64,
    /// Made when the first incomplete row is met.
    incomplete: Option<Box<Incomplete>>,
    /// The first of the rows that are loaded.
    first: usize,
}

impl<H: Harmonium, T: Float> Model<H, T> {
    /// The batch operations for an inner loop.
    pub fn evaluator(&self) -> Evaluator<'_, H, T> {
        let [visible, hidden] = Side::BOTH.map(|side| &self.parameters.halves(side).0.layout);
        Evaluator {
            model: self,
            pair: Pair::new(CHUNK, &self.parameters),
            nonzeros: Nonzeros::with_capacity(CHUNK, 0),
            alternatives: None,
            incomplete: None,
            first: 0,
            cells: vec![0.0; visible.columns.max(hidden.columns)],
            row: vec![0.0; visible.width.max(hidden.width)],
            offset: self.exponent_offset(),
        }
    }
}

#[allow(clippy::missing_errors_doc)]
impl<H: Harmonium, T: Float> Evaluator<'_, H, T> {
    /// The features of each row: the conditional means of the coupled hidden statistics, one for each
    /// column of W.
    pub fn transform(&mut self, rows: &(impl Input + ?Sized), features: &mut [T]) -> Result<()> {
        let (source, parameters) = (self.model.source(Side::Visible, rows.raw())?, &self.model.parameters);
        let layout = &parameters.hidden.layout;
        let width = self.model.feature_count();
        self.plan(&source, self.model.inference)?;
        let sparse = source.sparse_statistics(&parameters.visible.layout);
        self.fill_chunks(&source, features, width, |this, picked, features| {
            let rows = 0..picked.len();
            if let Some(sparse) = &sparse {
                let (hidden, mut totals) = (&mut this.pair.hidden, [Float::from_f64(0.0); CHUNK]);
                sparse.read(picked, &mut this.nonzeros, &mut totals);
                parameters.hidden.shift_sparse(&this.nonzeros, &totals, hidden.eta.view_mut(rows.clone()));
                this.pair.take_means::<H>(parameters, Side::Hidden, rows.clone());
            } else {
                this.load(Side::Visible, &source, picked);
                this.take_means(Side::Hidden, &source, rows.clone());
            }
            for (features, means) in
                features.chunks_exact_mut(width).zip(this.pair.hidden.statistics.view(rows).iter())
            {
                for (feature, &position) in features.iter_mut().zip(&layout.coupled_order) {
                    *feature = T::from_f64(means[position].to_f64());
                }
            }
        })
    }

    /// The means of all the [`statistics`](Model::statistics) of `side`, given rows of the other layer.
    pub fn conditional_means(
        &mut self,
        side: Side,
        given: &(impl Input + ?Sized),
        means: &mut [f64],
    ) -> Result<()> {
        let (source, parameters) = (self.model.source(side.other(), given.raw())?, &self.model.parameters);
        let half = parameters.halves(side).0;
        let width = half.layout.positions().count();
        if side == Side::Visible {
            self.model.chosen_total()?;
        }
        self.plan(&source, self.model.inference)?;
        self.for_chunks(side.other(), &source, means, width, |this, rows, means| {
            this.take_means(side, &source, rows.clone());
            for (means, own) in
                means.chunks_exact_mut(width).zip(this.pair.batch(side).statistics.view(rows).iter())
            {
                this.row.iter_mut().zip(own).for_each(|(wide, own)| *wide = own.to_f64());
                half.restore_moments(&mut this.row, 1.0);
                means
                    .iter_mut()
                    .zip(half.layout.positions())
                    .for_each(|(mean, position)| *mean = this.row[position]);
            }
        })
    }

    /// Each row's mean-field reconstruction: the visible layer's expected values, given the row's features.
    pub fn reconstruct(&mut self, rows: &(impl Input + ?Sized), cells: &mut [f64]) -> Result<()> {
        let (source, parameters) = (self.model.source(Side::Visible, rows.raw())?, &self.model.parameters);
        let layout = &parameters.visible.layout;
        self.plan(&source, self.model.inference)?;
        self.for_chunks(Side::Visible, &source, cells, layout.columns, |this, rows, cells| {
            this.take_means(Side::Hidden, &source, rows.clone());
            this.pair.condition_on_means(parameters, Side::Visible, rows.clone());
            for (cells, eta) in
                cells.chunks_exact_mut(layout.columns).zip(this.pair.visible.eta.view(rows).iter())
            {
                for unit in &layout.units {
                    let eta = unit.gather(eta, &mut this.row);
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

    /// The free energy of each row: −(log p(x) + log Z). Low is likely.
    pub fn free_energies(&mut self, rows: &(impl Input + ?Sized), energies: &mut [f64]) -> Result<()> {
        let source = self.model.source(Side::Visible, rows.raw())?;
        self.plan(&source, Inference::Exact)?;
        self.log_marginals(Side::Visible, &source, false, energies)?;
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
        let source = self.model.source(side, rows.raw())?;
        match side {
            Side::Visible => self.model.expect_affordable_totals(&source)?,
            Side::Hidden => _ = self.model.chosen_total()?,
        }
        self.plan(&source, Inference::Exact)?;
        self.log_marginals(side, &source, true, scores)
    }

    /// The energy of each pair of rows: −(log p(x, h) + log Z). Low is likely.
    pub fn energies(
        &mut self,
        visible: &(impl Input + ?Sized),
        hidden: &(impl Input + ?Sized),
        energies: &mut [f64],
    ) -> Result<()> {
        let parameters = &self.model.parameters;
        let (visible, hidden) = (
            self.model.source(Side::Visible, visible.raw())?,
            self.model.source(Side::Hidden, hidden.raw())?,
        );
        visible.expect_observed(0..parameters.visible.layout.columns, "an energy needs whole rows")?;
        if visible.rows() != hidden.rows() {
            let cause =
                format!("there are {} visible rows and {} hidden ones", visible.rows(), hidden.rows());
            return Err(Error::new(ErrorKind::Shape, cause, "give one hidden row for each visible row"));
        }
        let (mut next, mut hidden_bases) = (0, [0.0; CHUNK]);
        self.for_chunks(Side::Visible, &visible, energies, 1, |this, rows, energies| {
            let picked = next..next + rows.len();
            next = picked.end;
            this.load(Side::Hidden, &hidden, picked.clone());
            this.log_bases(Side::Visible, &visible, picked.clone(), energies);
            this.log_bases(Side::Hidden, &hidden, picked, &mut hidden_bases);
            parameters.visible.add_bias_terms(this.pair.visible.statistics.view(rows.clone()), energies);
            this.pair.condition(parameters, Side::Hidden, rows);
            for (row, energy) in energies.iter_mut().enumerate() {
                let hidden = dot(
                    &this.pair.hidden.eta.row(row)[parameters.hidden.layout.statistics()],
                    this.pair.hidden.statistics.row(row),
                );
                *energy = -(*energy + hidden_bases[row] + hidden + this.offset);
            }
        })
    }

    /// Gets ready for the source's incomplete rows, and returns their route if there are any.
    pub(super) fn plan(&mut self, source: &Source<'_>, inference: Inference) -> Result<Option<Route>> {
        if !source.has_gaps() {
            return Ok(None);
        }
        let route = Job::of(&self.model.parameters, source, None).route::<H>(inference)?;
        if route != self.incomplete.as_ref().map(|work| work.posterior.route) {
            let work = |route| Box::new(Incomplete::new::<H>(self.model.parameters.converted(), route));
            self.incomplete = route.map(work);
        }
        Ok(route)
    }

    /// Sets `side` to its means given the loaded rows of the other layer, or what was observed of them.
    fn take_means(&mut self, side: Side, source: &Source<'_>, rows: Range<usize>) {
        self.pair.condition(&self.model.parameters, side, rows.clone());
        self.pair.take_means::<H>(&self.model.parameters, side, rows.clone());
        let Some(work) = &mut self.incomplete else { return };
        for row in rows {
            if work.infer::<H>(source, self.first + row) {
                let means = self.pair.hidden.statistics.row_mut(row).iter_mut();
                means.zip(&work.posterior.hidden_mean).for_each(|(own, &mean)| *own = Float::from_f64(mean));
            }
        }
    }

    pub(super) fn log_marginals(
        &mut self,
        side: Side,
        source: &Source<'_>,
        normalised: bool,
        scores: &mut [f64],
    ) -> Result<()> {
        let (model, total) = (self.model, self.model.parameters.halves(side).0.layout.total);
        let constant = match total {
            _ if !normalised => self.offset,
            None => -model.log_z_about_origins(0.0)?,
            Some(_) => 0.0,
        };
        let (mut next, mut failure) = (0, Ok(()));
        self.for_scores(side, source, scores, |this, rows, scores| {
            this.log_bases(side, source, next..next + rows.len(), scores);
            next += rows.len();
            this.pair.add_log_marginals::<H>(&model.parameters, side, scores);
            for (row, (score, statistics)) in
                (this.first..).zip(scores.iter_mut().zip(this.pair.batch(side).statistics.view(rows).iter()))
            {
                if let Some(work) = &mut this.incomplete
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
                if let (Some(total), true, Ok(())) = (total, normalised, &failure) {
                    failure =
                        model.log_z_about_origins(statistics[total].to_f64()).map(|log_z| *score -= log_z);
                }
            }
        })?;
        failure
    }

    /// Loads each chunk of rows into `side`, has `work` fill its part of `out`, and checks the result.
    pub(super) fn for_chunks<V: Float>(
        &mut self,
        side: Side,
        source: &Source<'_>,
        out: &mut [V],
        width: usize,
        mut work: impl FnMut(&mut Self, Range<usize>, &mut [V]),
    ) -> Result<()> {
        self.fill_chunks(source, out, width, |this, rows, out| {
            this.load(side, source, rows.clone());
            work(this, 0..rows.len(), out);
        })
    }

    /// The same for `work` that is given the source's rows, and loads them itself.
    fn fill_chunks<V: Float>(
        &mut self,
        source: &Source<'_>,
        out: &mut [V],
        width: usize,
        mut work: impl FnMut(&mut Self, Range<usize>, &mut [V]),
    ) -> Result<()> {
        if out.len() != source.rows() * width {
            let cause =
                format!("the buffer holds {} values, for {} rows of {width}", out.len(), source.rows());
            return Err(Error::new(
                ErrorKind::Shape,
                cause,
                format!("give a buffer of {}", source.rows() * width),
            ));
        }
        for (rows, out) in chunks(source.rows(), CHUNK).zip(out.chunks_mut(CHUNK * width)) {
            work(self, rows.clone(), out);
            if let Some(index) = out.iter().position(|value| !value.to_f64().is_finite()) {
                return Err(too_large::<Storage<H, T>>("a result").at_row(rows.start + index / width));
            }
        }
        Ok(())
    }

    fn load(&mut self, side: Side, source: &Source<'_>, rows: Range<usize>) {
        self.first = rows.start;
        self.pair.set_totals(&self.model.parameters, 0..rows.len(), self.model.total.unwrap_or(0.0));
        let half = self.model.parameters.halves(side).0;
        let statistics = self.pair.batch_mut(side).statistics.view_mut(0..rows.len());
        let cells = &mut self.cells[..half.layout.columns];
        on_side!(side, L => source.read::<L<H>, _>(half, rows.clone(), cells, statistics));
        // An incomplete row's result is replaced later, but the kernels for 0/1 inputs must not meet NaN.
        if source.has_gaps() {
            let mut statistics = self.pair.batch_mut(side).statistics.view_mut(0..rows.len());
            statistics
                .iter_mut()
                .flatten()
                .filter(|value| value.to_f64().is_nan())
                .for_each(|value| *value = Float::from_f64(0.0));
        }
    }

    pub(super) fn log_bases(&mut self, side: Side, source: &Source<'_>, rows: Range<usize>, out: &mut [f64]) {
        let half = self.model.parameters.halves(side).0;
        on_side!(side, L => source.log_bases::<L<H>, _>(half, rows, &mut self.cells[..half.layout.columns], out));
    }
}

pub(crate) fn too_large<T: Float>(what: &str) -> Error {
    let remedy = "rescale the data, make the parameters smaller, or use a model in f64";
    Error::new(ErrorKind::Value, format!("{what} is too large for {}", T::NAME), remedy)
}
