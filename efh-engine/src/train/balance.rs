//! The last step of training by chains, where they do not move between the data's clusters.
//!
//! A chain that stays in its cluster says nothing of the cluster's mass, which then ends some nats from the data's.
//! Annealing from the data's pieces does weigh the clusters. So θ takes the step along the pieces' differences that gives
//! the annealed states the data's shares, and the model keeps those states.

use efh_runtime::matrix::{Rows, View, dot};

use efh_runtime::parameters::{Layer, Parameters};
use efh_runtime::{ErrorKind, Result};
use nalgebra::DMatrix;

use super::settings::Settings;
use super::tilt::{Features, Tilt, whitening_if_slow};
use crate::annealing::{Ais, Annealer};
use crate::exact::{MOST_REPEATED_TERMS, Summation};
use crate::feed::{Feed, Passes};
use crate::model::{Model, stored};
use crate::progress::Task;

/// Annealing makes one sweep for so many of training's, with at least and at most so many chains and steps.
const THRIFT: usize = 4;
const CHAINS: (usize, usize) = (300, 1000);
const STEPS: (usize, usize) = (300, 5000);
/// The chains that look for a slow direction, their steps of annealing, and their sweeps after it.
const PILOT: (usize, usize, usize) = (192, 50, 150);
/// The most runs, and the most nats by which one of them moves a state against another.
const ROUNDS: usize = 5;
const FARTHEST: f64 = 7.0;
const FEWEST_EFFECTIVE: f64 = 50.0;
/// The runs of plain sweeps after annealing, each so many times shorter than it.
const SETTLING: (usize, usize) = (2, 4);

/// Training has made so many `sweeps` of one chain.
pub(super) fn balance(model: &mut Model, feed: &Feed<'_>, settings: &Settings, sweeps: usize) -> Result<()> {
    let is_wanted = settings.jumps && settings.frozen.is_empty() && model.reservoir.is_none();
    if !is_wanted || sweeps / THRIFT < CHAINS.0 * STEPS.0 {
        return Ok(());
    }
    let parameters = model.parameters.converted();
    if Summation::new(&parameters, MOST_REPEATED_TERMS).is_ok() {
        return Ok(());
    }
    match balanced(model, &parameters, feed, (sweeps / THRIFT, settings.seed)) {
        Ok(balanced) => _ = balanced.map(|balanced| *model = balanced),
        // The model is a valid one without this step, and `sample` then makes its own checks.
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::Stopped | ErrorKind::Diverged | ErrorKind::Constraint | ErrorKind::Value
            ) => {}
        Err(error) => return Err(error),
    }
    Ok(())
}

/// The model of these `first` parameters after the step, unless it needs none or the step does not settle.
fn balanced(
    model: &Model,
    first: &Parameters<f64>,
    feed: &Feed<'_>,
    (sweeps, seed): (usize, u64),
) -> Result<Option<Model>> {
    let (sketch, unseen) = (model.sketch(&feed.sample)?, Task::hidden());
    let Some((_, pieces)) = &sketch.pieces else { return Ok(None) };
    let (pieces, pilot) =
        (Contrasts::new(&first.visible, pieces), Ais::default().seed(seed).chains(PILOT.0).steps(PILOT.1));
    let ends = stored!(&model.parameters, own => Annealer::new(own, &sketch, 0.0).drift(&pilot, PILOT.2))?;
    drop(unseen);
    let Some(white) = whitening_if_slow(ends.map(|states| pieces.features(states.view(0..PILOT.0)).along))
    else {
        return Ok(None);
    };
    let Some(data) = pieces.mean_features(feed)? else { return Ok(None) };
    let (mut model, mut parameters, chains) =
        (model.clone(), first.clone(), (sweeps / STEPS.0).min(CHAINS.1));
    let steps = (sweeps / chains).min(STEPS.1);
    let ais = pilot.chains(chains).steps(steps);
    // Takes the step that annealed states ask for, or else those that go on from the model's reservoir.
    let mut step = |model: &mut Model, seed| -> Result<Option<Tilt>> {
        let (tilt, reservoir) = stored!(&model.parameters, own => {
            let annealer = Annealer::new(own, &sketch, 0.0);
            let mut population = match &model.reservoir {
                Some(cells) => annealer.onwards(cells, &ais.clone().seed(seed), steps / SETTLING.1),
                None => annealer.run_unchecked(&ais)?.0,
            };
            let states = pieces.features(population.states.converted().view(0..population.log_weights.len()));
            let Some(tilt) = Tilt::of([&states, &data], &white, &mut population.log_weights) else { return Ok(None) };
            population.basins = states.within.row_iter().map(|within| within.transpose().imax()).collect();
            (tilt, annealer.resample(&population, chains, seed).0)
        });
        let step = &pieces.slopes * &tilt.lengths * (FARTHEST / tilt.reach).min(1.0);
        parameters.visible.bias.iter_mut().zip(&step).for_each(|(bias, step)| *bias += step);
        model.install_as_is(&parameters)?;
        model.reservoir = (tilt.reach <= FARTHEST).then(|| reservoir.into());
        Ok(Some(tilt))
    };
    // Chains leave a cluster that has far too little mass, so a long step is cut short and measured again.
    for _ in 0..ROUNDS {
        let Some(tilt) = step(&mut model, seed)? else { break };
        if model.reservoir.is_none() {
            continue;
        }
        if tilt.effective_size <= FEWEST_EFFECTIVE {
            break;
        }
        // Between clusters that chains do cross, they measure the shares better than annealing's uneven weights.
        for run in 1..=SETTLING.0 {
            let mut settled = model.clone();
            if step(&mut settled, seed.wrapping_add(run as u64))?.is_none() || settled.reservoir.is_none() {
                break;
            }
            model = settled;
        }
        return Ok(Some(model));
    }
    Ok(None)
}

/// Each piece's log-density less the first one's.
struct Contrasts<'a> {
    layer: &'a Layer<f64>,
    slopes: DMatrix<f64>,
    partitions: Vec<f64>,
}

impl<'a> Contrasts<'a> {
    fn new(layer: &'a Layer<f64>, etas: &Rows<f64>) -> Self {
        let slopes =
            DMatrix::from_fn(etas.stride(), etas.rows(), |at, piece| etas.row(piece)[at] - etas.row(0)[at]);
        Self {
            layer,
            slopes,
            partitions: (0..etas.rows()).map(|piece| layer.log_partition(etas.row(piece))).collect(),
        }
    }

    fn features(&self, states: View<'_, f64>) -> Features {
        let slopes = Vec::from_iter(self.slopes.as_slice().chunks_exact(self.slopes.nrows()));
        let along = DMatrix::from_fn(states.rows(), slopes.len(), |state, piece| {
            dot(slopes[piece], states.row(state))
        });
        let mut within = DMatrix::zeros(states.rows(), slopes.len());
        for state in 0..states.rows() {
            let fit = |piece: &usize| along[(state, *piece)] - self.partitions[*piece];
            within[(state, (0..slopes.len()).max_by(|a, b| fit(a).total_cmp(&fit(b))).unwrap_or(0))] = 1.0;
        }
        Features { along, within }
    }

    /// Those of all the rows, unless any is incomplete.
    fn mean_features(&self, feed: &Feed<'_>) -> Result<Option<Features>> {
        let (layout, mut has_gaps) = (&self.layer.layout, false);
        let (mut cells, mut state) = (vec![0.0; layout.columns], Rows::new(1, layout.width));
        let [mut along, mut within] = [(); 2].map(|()| DMatrix::zeros(1, self.partitions.len()));
        feed.each(&mut |source, share| {
            has_gaps |= source.has_gaps();
            for row in source.counted_rows().take_while(|_| !has_gaps) {
                source.read::<f64>(self.layer, row..row + 1, &mut cells, state.view_mut(0..1));
                let (own, weight) =
                    (self.features(state.view(0..1)), share * source.weight(row) / source.counted() as f64);
                along += own.along * weight;
                within += own.within * weight;
            }
            Ok(())
        })?;
        Ok((!has_gaps).then_some(Features { along, within }))
    }
}
