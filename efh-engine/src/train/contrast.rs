//! The gradient from a batch's rows and from Gibbs chains, on threads.
//!
//! Each chain has its own streams, so how the rows are shared out changes nothing.

use std::ops::Range;

use efh_runtime::contract::Kernel;
use efh_runtime::error::damaged;
use efh_runtime::matrix::{Rows, Tile, View, add_scaled};
use efh_runtime::numeric::{Draws, Float, Level, on_lines};
use efh_runtime::parameters::Parameters;
use efh_runtime::units::{LARGEST_TOTAL, Layout};
use efh_runtime::{ErrorKind, Result};

use super::Report;
use super::ascent::Slope;
use super::epochs::Estimator;
use super::jumps::{Jumps, Posteriors, Target};
use super::replicas::Replicas;
use super::shard::Shard;
use super::sparse::SparseBatch;
use crate::batch::{Batch, Coupling, Purpose, conditional, row_work};
use crate::checkpoint::{Archive, Places};
use crate::kernels::Rounded;
use crate::missing::Route;
use crate::source::Source;
use crate::threads;
use crate::threads::runs;

/// Threads that share a shard each need all its weights, which fewer passes of a row than this do not repay.
const FEWEST_PASSES: usize = 48;

/// Rounding W after each update takes about as long as it saves in this many.
const ROUNDING_PASSES: usize = 80;

/// The chains of a run.
#[derive(Clone, Copy)]
pub(super) struct Chaining {
    pub chains: usize,
    /// The last so many of the persistent chains start again in each update.
    pub restarted: usize,
    pub sweeps: usize,
    pub temperatures: usize,
    /// The chains go on from update to update. Otherwise each starts at a row of the batch.
    pub persists: bool,
    pub jumps: bool,
    pub seed: u64,
}

/// A batch's rows followed by the chains, so that one product gives the difference of their moments.
pub(super) struct Contrast<T: Float> {
    chaining: Chaining,
    route: Option<Route>,
    threads: usize,
    shards: Vec<Shard<T>>,
    /// W in 16 bits, if the model suits that.
    rounded: Option<Rounded>,
    /// The batch's rows, while the data is sparse. The shards then hold only the chains.
    sparse: Option<SparseBatch<T>>,
    /// Each row's posterior.
    hidden: Batch<T>,
    /// The hidden states that the chains' next sweep starts from. Like the streams, they have spare places
    /// where a batch has more rows, so that any rows can be cut into bands beside them.
    states: Rows<T>,
    /// The moves between updates, for so many chains each.
    movers: (usize, Vec<Mover<T>>),
    posteriors: Option<Posteriors<T>>,
    theta: Vec<T>,
    weights: Vec<f64>,
    data_rows: usize,
    /// The persistent chains have states.
    is_started: bool,
    round: usize,
}

type Mover<T> = (Option<Jumps<T>>, Option<Replicas<T>>);

/// What is wanted of some rows' posteriors.
#[derive(Clone, Copy)]
struct Wanted {
    means: bool,
    /// A draw for each, as the first chains' states.
    states: bool,
}

impl<T: Float> Contrast<T> {
    /// `route` completes the rows with missing cells.
    pub fn new(
        parameters: &Parameters<T>,
        batch_size: usize,
        chaining: Chaining,
        route: Option<Route>,
    ) -> Self {
        let Chaining { chains, sweeps, temperatures, .. } = chaining;
        let (visible, hidden, rows) =
            (&parameters.visible.layout, &parameters.hidden.layout, batch_size + chains);
        let windows = Shard::windows(parameters, rows, route.is_some());
        let passes = batch_size.saturating_add(sweeps.saturating_mul(2 * chains * temperatures));
        let most = windows.len() * (passes / FEWEST_PASSES).max(1);
        let threads = threads::worth(passes.saturating_mul(row_work(parameters)) / 2)
            .min(most)
            .min(route.map_or(usize::MAX, |route| route.most_copies(parameters)));
        let sizes = [rows, chains.max(batch_size), (threads / windows.len()).max(1)];
        let posteriors = chaining.jumps.then(|| Posteriors::new(parameters, batch_size));
        let mover = |own: Range<usize>| {
            let jumps = posteriors.as_ref().map(|posteriors| Jumps::new(parameters, posteriors, own.len()));
            (jumps, (temperatures > 1).then(|| Replicas::new(parameters, chaining, own)))
        };
        // A ladder pairs its rungs by whether a chain's number is even.
        let share = (chains - chaining.restarted).div_ceil(threads).next_multiple_of(2);
        Self {
            chaining,
            route,
            threads,
            shards: windows.into_iter().map(|window| Shard::new(parameters, window, sizes, route)).collect(),
            // A ladder and the completion of rows read the transposed W.
            rounded: (route.is_none() && temperatures == 1 && passes >= ROUNDING_PASSES)
                .then(|| Rounded::suiting(parameters))
                .flatten(),
            sparse: None,
            hidden: Batch::new(rows, hidden),
            states: Rows::new(chains.max(batch_size), hidden.width),
            movers: (share, runs(0..chains - chaining.restarted, share).map(mover).collect()),
            posteriors,
            theta: vec![T::ZERO; visible.width],
            weights: Vec::with_capacity(rows),
            data_rows: 0,
            is_started: false,
            round: 0,
        }
    }

    /// Makes these rows of the data the first rows.
    fn observe(&mut self, parameters: &Parameters<T>, source: &Source<'_>, rows: &[usize], wanted: Wanted) {
        if let Some((sparse, data)) = self.sparse.as_mut().zip(source.sparse(&parameters.visible.layout)) {
            sparse.read(
                self.threads,
                &parameters.hidden,
                (data, rows),
                self.hidden.eta.view_mut(0..rows.len()),
            );
            return self.infer(parameters, (0..rows.len(), 0), wanted);
        }
        let (round, coupling) = ((self.chaining.seed, self.round), Coupling::new(parameters, &self.rounded));
        let readings = self.shards.iter_mut().flat_map(|shard| shard.readings(rows));
        threads::for_each(self.threads, readings, |((mut piece, rows), reader)| {
            piece.read(coupling, (source, rows), reader, round);
        });
        self.infer(parameters, (0..rows.len(), self.shards.len()), wanted);
    }

    /// Sweeps the chains, which have these rows.
    fn sweep(&mut self, parameters: &Parameters<T>, rows: Range<usize>, wanted: Wanted) {
        let (states, coupling) = (self.states.view(0..rows.len()), Coupling::new(parameters, &self.rounded));
        let sweepings = self.shards.iter_mut().flat_map(|shard| shard.sweepings(rows.clone(), states));
        threads::for_each(self.threads, sweepings, |((mut piece, states), streams)| {
            piece.sweep(coupling, states, streams);
        });
        self.infer(parameters, (rows, self.shards.len()), wanted);
    }

    /// Finds the posteriors of some rows, whose λ̂ is the sum of so many shards' terms, or else is there already.
    fn infer(&mut self, parameters: &Parameters<T>, (rows, shards): (Range<usize>, usize), wanted: Wanted) {
        let (layer, size) = (&parameters.hidden, rows.len().div_ceil(self.threads));
        let mut streams = std::mem::take(&mut self.shards[0].streams);
        let shards = &self.shards[..shards];
        let posteriors = self.hidden.eta.view_mut(rows.clone()).bands(size);
        let posteriors = posteriors.zip(self.hidden.statistics.view_mut(rows.clone()).bands(size));
        let draws = self.states.view_mut(0..rows.len()).bands(size).zip(streams.chunks_mut(size));
        threads::for_each(
            self.threads,
            posteriors.zip(draws).enumerate(),
            |(band, ((eta, means), (states, streams)))| {
                let own = rows.start + band * size..rows.start + band * size + eta.rows();
                if let [first, later @ ..] = shards {
                    eta.values.copy_from_slice(first.terms(own.clone()).values);
                    on_lines!(Level::best(), _ => for shard in later {
                        add_scaled(eta.values, T::ONE, shard.terms(own.clone()).values);
                    });
                }
                if wanted.means {
                    conditional::means(layer, eta.as_view(), means);
                }
                if wanted.states {
                    conditional::draws(layer, eta.as_view(), streams, states, None);
                }
            },
        );
        self.shards[0].streams = streams;
    }

    /// Draws the restarted chains from the posteriors of the batch's rows, evenly by their weights.
    fn restart(&mut self, parameters: &Parameters<T>, source: &Source<'_>, rows: &[usize]) {
        let Chaining { chains, restarted, .. } = self.chaining;
        let spacing = rows.iter().map(|&row| source.weight(row)).sum::<f64>() / restarted as f64;
        let (mut place, mut reached) = (0, source.weight(rows[0]));
        for (index, chain) in (chains - restarted..chains).enumerate() {
            while reached < (index as f64 + 0.5) * spacing && place + 1 < rows.len() {
                (place, reached) = (place + 1, reached + source.weight(rows[place + 1]));
            }
            let (eta, state) =
                (self.hidden.eta.view(place..place + 1), self.states.view_mut(chain..chain + 1));
            conditional::draws(
                &parameters.hidden,
                eta,
                &mut self.shards[0].streams[chain..=chain],
                state,
                None,
            );
        }
    }

    /// Offers each chain a jump, and sweeps its hotter copies.
    fn stir(&mut self, parameters: &Parameters<T>) {
        let (batch, (share, movers)) = (self.hidden.eta.view(0..self.data_rows), &mut self.movers);
        let coupling = Coupling::new(parameters, &self.rounded);
        let proposal = self.posteriors.as_mut().map(|posteriors| posteriors.propose(parameters, batch));
        let chains = self
            .states
            .view_mut(0..self.chaining.chains - self.chaining.restarted)
            .bands(*share)
            .zip(self.shards[0].streams.chunks_mut(*share));
        threads::for_each(
            self.threads,
            movers.iter_mut().zip(chains),
            |((jumps, replicas), (mut states, streams))| {
                if let (Some(jumps), Some(proposal)) = (jumps, &proposal) {
                    let streams = &mut streams[..states.rows()];
                    jumps.offer(Target { coupling, shifts: None }, proposal, states.reborrow(), streams);
                }
                replicas.iter_mut().for_each(|replicas| replicas.advance(parameters, states.reborrow()));
            },
        );
    }

    /// Gives the data's rows and the chains the same mass, counted in words where rows have totals.
    fn weigh(&mut self, total: Option<usize>, source: &Source<'_>, rows: &[usize], gain: f64) {
        let (data, weights) = (0..rows.len(), &mut self.weights);
        weights.clear();
        weights.extend(rows.iter().map(|&row| source.weight(row) * gain / data.len() as f64));
        if !self.chaining.persists {
            return data.for_each(|row| weights.push(-weights[row]));
        }
        let size = |row: usize| match (total, &self.sparse) {
            (None, _) => 1.0,
            (_, Some(sparse)) if row < rows.len() => sparse.totals[row].to_f64(),
            (Some(total), _) => self.shards[0].visible(row..row + 1).values[total].to_f64(),
        };
        let chains = data.end..data.end + self.chaining.chains;
        let mass: f64 = data.map(|row| weights[row] * size(row)).sum();
        weights.resize(chains.end, -mass / chains.map(size).sum::<f64>().max(1.0));
    }

    /// The rows that the shards hold.
    fn dense_rows(&self) -> Range<usize> {
        (if self.sparse.is_some() { self.data_rows } else { 0 })..self.weights.len()
    }

    /// Sums the moments of the batch and of the chains, which have their weights.
    fn sum(&mut self, parameters: &Parameters<T>) {
        let (rows, count) = (self.dense_rows(), self.shards.len());
        let (features, weights) = (self.hidden.statistics.view(rows.clone()), &self.weights[rows.clone()]);
        let is_narrow = self.rounded.as_ref().is_some_and(Rounded::is_set) && rows.len() >= ROUNDING_PASSES;
        threads::for_each(self.threads.min(count), self.shards.iter_mut(), |shard| {
            shard.factors.is_narrow = is_narrow;
            shard.set_factors(self.threads / count, rows.clone(), features, weights);
        });
        self.shards.iter().for_each(|shard| shard.write_bias(&mut self.theta));
        if let Some(sparse) = &mut self.sparse {
            let (features, lambda) =
                (self.hidden.statistics.view(0..rows.start), &mut self.shards[0].factors.hidden);
            sparse.weigh(
                &parameters.hidden.layout,
                features,
                &self.weights[..rows.start],
                [&mut self.theta, lambda],
            );
        }
    }

    fn replicas(&mut self) -> impl Iterator<Item = &mut Replicas<T>> {
        self.movers.1.iter_mut().filter_map(|mover| mover.1.as_mut())
    }
}

impl<T: Float> Estimator<T> for Contrast<T> {
    fn follow(&mut self, parameters: &Parameters<T>) -> bool {
        self.rounded.as_mut().is_some_and(|rounded| rounded.set(Level::best(), self.threads, parameters.w()))
    }
    fn threads(&self) -> usize {
        self.threads
    }

    fn sweeps(&self) -> usize {
        let Chaining { chains, sweeps, temperatures, persists, .. } = self.chaining;
        if persists { sweeps.saturating_mul(chains * temperatures) } else { 0 }
    }

    fn settings(&self) -> [Vec<(&'static str, String)>; 2] {
        let Chaining { chains, sweeps, temperatures, persists, jumps, .. } = self.chaining;
        let mut shaping = vec![(
            "trainer",
            if !persists {
                "Cd"
            } else if temperatures > 1 {
                "Tempered"
            } else {
                "Pcd"
            }
            .into(),
        )];
        if persists {
            shaping.extend([("chains", chains.to_string()), ("temperatures", temperatures.to_string())]);
        }
        let inference = match self.route {
            None => "none".into(),
            Some(Route::Chains { sweeps, .. }) => format!("{sweeps} sweeps"),
            Some(_) => "exact".into(),
        };
        [
            shaping,
            vec![("sweeps", sweeps.to_string()), ("jumps", jumps.to_string()), ("inference", inference)],
        ]
    }

    /// The streams are not saved, as each round has its own.
    fn exchange(&mut self, archive: &mut Archive<'_>, parameters: &Parameters<T>) -> Result<()> {
        let Chaining { chains, temperatures, persists, .. } = self.chaining;
        if !persists {
            return Ok(());
        }
        let (layout, mut are_states) = (&parameters.hidden.layout, true);
        let positions = Places::of(layout).state;
        archive.table("chains", &[temperatures, chains, positions.len()], |entries| {
            for chain in 0..chains {
                entries.trade_row(chain * positions.len(), &positions, self.states.row_mut(chain));
            }
            self.replicas().for_each(|replicas| replicas.trade(entries, &positions));
            are_states = entries.values().chunks_exact(positions.len()).all(|row| admits(layout, row));
        })?;
        if archive.is_restoring() && !are_states {
            return Err(damaged(
                ErrorKind::Value,
                "`chains` holds a state that the hidden layer cannot have",
            ));
        }
        self.is_started = true;
        let mut ladders = self.replicas().map(|replicas| &mut replicas.ladder);
        ladders.next().map_or(Ok(()), |first| first.exchange(ladders, archive))
    }

    fn begin_round(&mut self, parameters: &Parameters<T>, source: &Source<'_>, rows: &[usize], round: usize) {
        let Chaining { seed, chains, persists, .. } = self.chaining;
        self.round = round;
        for (index, shard) in self.shards.iter_mut().enumerate() {
            let (purpose, first) = if index == 0 {
                (Purpose::Training, 0)
            } else {
                (Purpose::Shards, (index - 1) * shard.streams.len())
            };
            shard
                .streams
                .iter_mut()
                .zip(first..)
                .for_each(|(stream, chain)| *stream = purpose.stream(seed, round, chain));
        }
        self.follow(parameters);
        let data = source.sparse(&parameters.visible.layout).filter(|_| self.route.is_none());
        self.sparse = data.map(|data| {
            let mut sparse = self
                .sparse
                .take()
                .unwrap_or_else(|| SparseBatch::new(parameters, self.states.rows(), self.threads));
            sparse.reserve(data);
            sparse
        });
        self.replicas().for_each(|replicas| replicas.reseed(seed, round));
        // The chains start at random rows.
        if persists && !std::mem::replace(&mut self.is_started, true) {
            let streams = self.shards[0].streams[..chains].iter_mut();
            let picked: Vec<_> =
                streams.map(|stream| rows[(stream.uniform() * rows.len() as f64) as usize]).collect();
            self.observe(parameters, source, &picked, Wanted { means: false, states: true });
            for ((_, replicas), states) in
                self.movers.1.iter_mut().zip(self.states.view(0..chains).bands(self.movers.0))
            {
                replicas.iter_mut().for_each(|replicas| replicas.start(states));
            }
        }
    }

    fn estimate(
        &mut self,
        parameters: &Parameters<T>,
        source: &Source<'_>,
        rows: &[usize],
        gain: f64,
    ) -> Result<Option<f64>> {
        let Chaining { persists, temperatures, .. } = self.chaining;
        let chains = rows.len()..rows.len() + if persists { self.chaining.chains } else { rows.len() };
        self.data_rows = rows.len();
        self.observe(parameters, source, rows, Wanted { means: true, states: !persists });
        if self.posteriors.is_some() || temperatures > 1 {
            self.stir(parameters);
        }
        if self.chaining.restarted > 0 {
            self.restart(parameters, source, rows);
        }
        // With a ladder, the sweeps are its own.
        for _ in 1..if temperatures > 1 { 1 } else { self.chaining.sweeps } {
            self.sweep(parameters, chains.clone(), Wanted { means: false, states: true });
        }
        self.sweep(parameters, chains.clone(), Wanted { means: true, states: persists });
        self.weigh(parameters.visible.layout.total, source, rows, gain);
        self.sum(parameters);
        Ok(None)
    }

    fn end_epoch(&mut self, report: &mut Report) {
        let mut ladders = self.replicas().map(|replicas| &mut replicas.ladder);
        if let Some(first) = ladders.next() {
            ladders.for_each(|other| first.take_swaps_of(other));
            first.take_swap_rates(&mut report.swap_rates);
        }
    }
}

impl<T: Float> Slope<T> for Contrast<T> {
    fn biases(&self) -> (&[T], &[T]) {
        (&self.theta, &self.shards[0].factors.hidden)
    }

    fn add_cross(&self, tile: Tile<'_, T>) {
        for shard in &self.shards {
            if shard.holds(&tile) {
                shard
                    .factors
                    .add_cross(shard.visible(self.dense_rows()), Tile { values: tile.values, ..tile });
            }
        }
        if let Some(sparse) = &self.sparse {
            sparse.add_cross(tile);
        }
    }

    fn hidden_means(&self) -> View<'_, T> {
        self.hidden.statistics.view(0..self.data_rows)
    }
}

/// Whether the kernels and the draws can take a state, given in the users' order and followed by any total.
fn admits<T: Float>(layout: &Layout, state: &[T]) -> bool {
    let mut values = state.iter().map(|value| value.to_f64());
    let entries =
        layout.units.iter().flat_map(|unit| unit.entries().map(move |entry| (unit.family.kernel, entry.1)));
    let are_statistics = entries.zip(values.by_ref()).all(|((kernel, statistic), value)| match kernel {
        Kernel::RowSums if statistic.coupled => value == 0.0 || value == 1.0,
        Kernel::Signs if statistic.coupled => value.abs() == 1.0,
        _ => true,
    });
    are_statistics && values.all(|total| total.fract() == 0.0 && (0.0..=LARGEST_TOTAL).contains(&total))
}
