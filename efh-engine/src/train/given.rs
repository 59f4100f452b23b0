//! CD and PCD with covariates. Z depends on them, so every chain belongs to one row.

use efh_runtime::contract::{Interval, Side};
use efh_runtime::error::require;
use efh_runtime::matrix::{Rows, Tile, View, add_scaled, are_finite};
use efh_runtime::numeric::Stream;
use efh_runtime::parameters::Parameters;
use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::DMatrix;
use rand::seq::SliceRandom;

use super::Mode;
use super::ascent::Slope;
use super::contrastive::{DEFAULT_UPDATES, default_batch_size};
use super::jumps::{Jumps, Posteriors, Target};
use super::settings::Settings;
use super::start::Start;
use crate::batch::{Coupling, Factors, Pair, PairSlice, Purpose, Steering};
use crate::covariates::{Conditional, Design, Effects, Role, offset_positions, shifted_positions};
use crate::data::Supply;
use crate::feed::Feed;
use crate::missing::Gaps;
use crate::progress::{Task, Work};
use crate::source::Source;

/// Those that complete a row with gaps.
const COMPLETING_SWEEPS: usize = 10;
/// The share of the mean squared gradient that an update keeps.
const MEMORY: f64 = 0.99;

/// Chains persist from epoch to epoch only for rows in memory.
pub(super) fn train(
    given: &mut Conditional,
    (feed, rows): (&Feed<'_>, Supply<'_>),
    settings: &Settings,
    persists: bool,
) -> Result<()> {
    check(given, settings)?;
    let Conditional { model, design, effects, .. } = given;
    let counted = feed.census.counted;
    let plan = settings.plan(
        (counted, Mode::Begin),
        model.weight_count(),
        default_batch_size(counted),
        DEFAULT_UPDATES,
    )?;
    model.expect_room("rows in a batch", plan.batch_size)?;
    let mut parameters = model.parameters.converted::<f64>();
    // Clusters that an offset makes need no hidden states.
    let has_offsets = [Role::Offset, Role::Exposure].into_iter().any(|role| !design.span(role).is_empty());
    let start =
        Start::new(model, feed, &Settings { jumps: settings.jumps && !has_offsets, ..settings.clone() })?;
    let mut ascent = start.begin(1, model.given, settings, &mut parameters)?;
    let mut contrast = Contrast::new(&parameters, plan.batch_size, settings);
    let scales = ascent.inverse_spreads(&parameters);
    let mut steppers = Side::BOTH.map(|side| Stepper::new(&parameters, side, scales[side as usize], effects));
    let kept = if persists && matches!(rows, Supply::Whole(_)) { feed.sample.rows() } else { 0 };
    let mut chains = Rows::new(kept, parameters.hidden.layout.width);
    let all = plan.epochs * counted.div_ceil(plan.batch_size);
    let (task, mut done, mut updates, mut round) =
        (Task::begin(Work::Training, all as u64), 0, 0, model.rounds as usize);
    for epoch in 0..plan.epochs {
        rows.each(&mut |data| {
            let (source, regressors) =
                (Source::for_training(data, &feed.schema, &parameters.visible)?, design.read(data)?);
            let mut order = Vec::from_iter(source.counted_rows());
            if settings.shuffled {
                order.shuffle(&mut Purpose::Shuffle.stream(settings.seed, round, 0));
            }
            let weight = data.total_weight() / feed.census.weight * counted as f64 / order.len() as f64;
            round += 1;
            for batch in order.chunks(plan.batch_size) {
                let rate = plan.learning_rate
                    * plan.schedule.factor((done as f64 / (plan.epochs * counted) as f64).min(1.0));
                let own = regressors.select_columns(batch);
                let mut streams = Vec::from_iter(
                    batch.iter().map(|&row| Purpose::Training.stream(settings.seed, round, row)),
                );
                contrast.read(&parameters, (&source, batch), (design, effects, &own));
                contrast.observe(&parameters, source.has_gaps(), &mut streams);
                contrast.run(&parameters, (&mut chains, batch, epoch > 0), &mut streams);
                let shares = Vec::from_iter(
                    batch.iter().map(|&row| weight * source.weight(row) / plan.batch_size as f64),
                );
                contrast.sum(&shares, ascent.gain(rate));
                if !(are_finite(&contrast.factors.visible) && are_finite(&contrast.factors.hidden)) {
                    let cause =
                        format!("training diverged at step {updates}, and the model is as it was before");
                    return Err(Error::new(
                        ErrorKind::Diverged,
                        cause,
                        format!("use a learning rate well below {rate:e}"),
                    ));
                }
                let layers = [(Role::Visible, &mut effects.visible), (Role::Hidden, &mut effects.hidden)];
                for (stepper, (role, rows)) in steppers.iter_mut().zip(layers) {
                    let weighted = |regressor| {
                        Vec::from_iter(
                            own.row(regressor).iter().zip(&shares).map(|(value, share)| value * share),
                        )
                    };
                    stepper.step(&contrast.pair, design.span(role).map(weighted), rows, (rate, updates));
                }
                ascent.step(&mut parameters, &contrast, rate);
                ascent.mirror(&mut parameters);
                (done, updates) = (done + batch.len(), updates + 1);
                task.advance_or_fail((done.div_ceil(plan.batch_size).min(all)) as u64, None)?;
            }
            Ok(())
        })?;
    }
    model.rounds = round as u32;
    model.install_as_is(&parameters)
}

fn check(Conditional { model, design, .. }: &Conditional, settings: &Settings) -> Result<()> {
    let refuse = |cause: &str, remedy: &str| Err(Error::new(ErrorKind::Unavailable, cause, remedy));
    let is_bounded = |side: Side, roles: &[Role]| {
        let layout = model.layout(side);
        let shifts = |role: Role| match role {
            Role::Offset | Role::Exposure => offset_positions(layout, role).collect(),
            _ => Vec::from_iter(layout.units.iter().flat_map(shifted_positions)),
        };
        let shifted = std::collections::BTreeSet::from_iter(
            roles.iter().copied().filter(|&role| !design.span(role).is_empty()).flat_map(shifts),
        );
        layout
            .units
            .iter()
            .flat_map(|unit| unit.entries())
            .any(|(at, own)| own.domain != Interval::ALL && shifted.contains(&at))
    };
    if model.layout(Side::Hidden).is_one_category() {
        return refuse(
            "a mixture with covariates has no use for chains",
            "fit it with `Em` or `MaximumLikelihood`",
        );
    }
    if is_bounded(Side::Visible, &[Role::Visible, Role::Offset, Role::Exposure])
        || is_bounded(Side::Hidden, &[Role::Hidden])
    {
        return refuse(
            "chains cannot keep a bounded parameter inside its domain at every row's covariates",
            "fit the model with `MaximumLikelihood`",
        );
    }
    if settings.early_stopping.is_some()
        || settings.averaging > 0.0
        || settings.chains.is_some()
        || settings.restarts > 0.0
    {
        return refuse(
            "training with covariates has no `early_stopping`, `averaging`, `chains` or `restarts`",
            "leave it out",
        );
    }
    model.spec.finite_z.require("a covariate")?;
    require(settings.sweeps > 0, "the number of sweeps", 0, "use at least 1")
}

/// What each row's covariates add to θ and to λ, and the cells that it holds.
struct Shifts<'a> {
    rows: [View<'a, f64>; 2],
    gaps: &'a [Gaps],
}

impl Steering<f64> for Shifts<'_> {
    fn condition(
        &mut self,
        rows: &mut PairSlice<f64>,
        parameters: &Parameters<f64>,
        side: Side,
        _: &mut [Stream],
    ) {
        rows.condition(parameters, side);
        add_scaled(rows.batch_mut(side).eta.values, 1.0, self.rows[side as usize].values);
    }

    fn hold(
        &mut self,
        rows: &mut PairSlice<f64>,
        parameters: &Parameters<f64>,
        side: Side,
        streams: &mut [Stream],
        cells: &mut [f64],
    ) {
        if !self.gaps.is_empty() {
            self.gaps.hold(rows, parameters, side, streams, cells);
        }
    }
}

/// A batch's rows, and after them their chains.
struct Contrast {
    pair: Pair<f64>,
    rows: usize,
    sweeps: usize,
    gaps: Vec<Gaps>,
    shifts: [Rows<f64>; 2],
    jumps: Option<(Posteriors<f64>, Jumps<f64>)>,
    factors: Factors<f64>,
}

impl Contrast {
    fn new(parameters: &Parameters<f64>, rows: usize, settings: &Settings) -> Self {
        let (visible, hidden) = (&parameters.visible.layout, &parameters.hidden.layout);
        let factors = Factors::new(2 * rows, visible, hidden, &visible.segments);
        let jumps = settings.jumps.then(|| {
            let posteriors = Posteriors::new(parameters, rows);
            let jumps = Jumps::new(parameters, &posteriors, rows);
            (posteriors, jumps)
        });
        Self {
            pair: Pair::new(2 * rows, parameters),
            rows,
            sweeps: settings.sweeps,
            shifts: [visible, hidden].map(|layout| Rows::new(rows, layout.width)),
            jumps,
            gaps: vec![Gaps::new(visible); rows],
            factors,
        }
    }

    /// Reads the rows, which have the columns of `regressors`.
    fn read(
        &mut self,
        parameters: &Parameters<f64>,
        (source, batch): (&Source<'_>, &[usize]),
        (design, effects, regressors): (&Design, &Effects, &DMatrix<f64>),
    ) {
        let mut cells = vec![0.0; parameters.visible.layout.columns];
        self.rows = batch.len();
        for (place, (&row, gaps)) in batch.iter().zip(&mut self.gaps).enumerate() {
            source.read_cells(row, &mut cells);
            gaps.set(&parameters.visible, &cells);
            self.pair.visible.statistics.row_mut(place).copy_from_slice(&gaps.observed);
            for (side, shifts) in Side::BOTH.into_iter().zip(&mut self.shifts) {
                let (layout, shift) = (&parameters.layers(side).0.layout, shifts.row_mut(place));
                shift.fill(0.0);
                effects.shift(design, (side, layout), regressors.column(place).as_slice(), shift);
                // A total multiplies all of λ.
                if let Some(total) =
                    parameters.visible.layout.total.filter(|_| !layout.scaled_by_total().is_empty())
                {
                    shift.iter_mut().for_each(|shift| *shift *= gaps.observed[total]);
                }
            }
        }
    }

    /// Completes the rows, and leaves the hidden layer conditioned on them.
    fn observe(&mut self, parameters: &Parameters<f64>, has_gaps: bool, streams: &mut [Stream]) {
        let shifts = self.shifts.each_ref().map(|shifts| shifts.view(0..self.rows));
        let (mut rows, mut steering) =
            (self.pair.slice(0..self.rows), Shifts { rows: shifts, gaps: &self.gaps[..self.rows] });
        for _ in 0..if has_gaps { COMPLETING_SWEEPS } else { 0 } {
            rows.sweep(parameters, Side::Hidden, streams, &mut steering);
        }
        steering.condition(&mut rows, parameters, Side::Hidden, streams);
        rows.take_means(parameters, Side::Hidden);
    }

    /// Runs the chains, from where they were `kept` if they have begun, and else from their rows.
    fn run(
        &mut self,
        parameters: &Parameters<f64>,
        (kept, batch, have_begun): (&mut Rows<f64>, &[usize], bool),
        streams: &mut [Stream],
    ) {
        let shifts =
            &mut Shifts { rows: self.shifts.each_ref().map(|shifts| shifts.view(0..self.rows)), gaps: &[] };
        let (chains, persists) = (self.rows..2 * self.rows, kept.rows() > 0);
        let hidden = &mut self.pair.hidden;
        parameters.hidden.draws(
            hidden.eta.view(0..self.rows),
            streams,
            hidden.statistics.view_mut(chains.clone()),
            None,
        );
        for (chain, &row) in chains.clone().zip(batch).filter(|_| persists && have_begun) {
            hidden.statistics.row_mut(chain).copy_from_slice(kept.row(row));
        }
        let target = Target { coupling: Coupling { parameters, rounded: None }, shifts: Some(shifts.rows) };
        if let Some((posteriors, jumps)) = &mut self.jumps {
            let proposal = posteriors.propose(parameters, hidden.eta.view(0..self.rows));
            jumps.offer(target, &proposal, hidden.statistics.view_mut(chains.clone()), streams);
        }
        for _ in 0..self.sweeps {
            self.pair.slice(chains.clone()).sweep(parameters, Side::Visible, streams, shifts);
        }
        for (chain, &row) in chains.clone().zip(batch).filter(|_| persists) {
            kept.row_mut(row).copy_from_slice(self.pair.hidden.statistics.row(chain));
        }
        let mut chains = self.pair.slice(chains);
        shifts.condition(&mut chains, parameters, Side::Hidden, streams);
        chains.take_means(parameters, Side::Hidden);
    }

    fn sum(&mut self, shares: &[f64], gain: f64) {
        let weights = Vec::from_iter(
            [gain, -gain].into_iter().flat_map(|gain| shares.iter().map(move |share| gain * share)),
        );
        let [visible, hidden] =
            Side::BOTH.map(|side| self.pair.batch(side).statistics.view(0..2 * self.rows));
        self.factors.set(1, visible, hidden, &weights);
    }
}

impl Slope<f64> for Contrast {
    fn biases(&self) -> (&[f64], &[f64]) {
        (&self.factors.visible, &self.factors.hidden)
    }

    fn add_cross(&self, tile: Tile<'_, f64>) {
        self.factors.add_cross(self.pair.visible.statistics.view(0..2 * self.rows), tile);
    }

    fn hidden_means(&self) -> View<'_, f64> {
        self.pair.hidden.statistics.view(0..self.rows)
    }
}

/// RMSProp for U or for V, in units of each statistic's spread.
struct Stepper {
    side: Side,
    /// Each shifted position with its step size.
    scales: Vec<(usize, f64)>,
    squares: Vec<Vec<f64>>,
    /// The position of a total that multiplies the rows.
    total: Option<usize>,
}

impl Stepper {
    fn new(parameters: &Parameters<f64>, side: Side, inverse_spreads: &[f64], effects: &Effects) -> Self {
        let layer = parameters.layers(side).0;
        let shifted = layer.layout.units.iter().flat_map(shifted_positions);
        let scales = Vec::from_iter(shifted.map(|at| (at, inverse_spreads[at])));
        let total = layer.layout.total.filter(|_| !layer.layout.scaled_by_total().is_empty());
        Self { side, squares: vec![vec![0.0; scales.len()]; effects.of(side).len()], scales, total }
    }

    /// Each regressor comes as its values times the rows' shares.
    fn step(
        &mut self,
        pair: &Pair<f64>,
        regressors: impl Iterator<Item = Vec<f64>>,
        rows: &mut [Vec<f64>],
        (rate, updates): (f64, usize),
    ) {
        let (statistics, filled) =
            (&pair.batch(self.side).statistics, 1.0 - MEMORY.powf(updates as f64 + 1.0));
        for ((values, row), squares) in regressors.zip(rows).zip(&mut self.squares) {
            let (mut slope, mut largest) = (vec![0.0; row.len()], 1.0_f64);
            for (place, &value) in values.iter().enumerate() {
                let total = self.total.map_or(1.0, |at| statistics.row(place)[at]);
                add_scaled(&mut slope, value * total, statistics.row(place));
                add_scaled(&mut slope, -value * total, statistics.row(values.len() + place));
                largest = largest.max(total);
            }
            for (&(at, scale), square) in self.scales.iter().zip(squares) {
                *square += (1.0 - MEMORY) * ((scale * slope[at]).powi(2) - *square);
                row[at] += rate * scale * scale * slope[at] / ((*square / filled).sqrt() + 1e-8) / largest;
            }
        }
    }
}
