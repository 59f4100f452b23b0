//! Where a run of EM begins, and the search for the best such place.

use std::cmp::Reverse;

use efh_runtime::contract::Side;
use efh_runtime::numeric::Stream;
use efh_runtime::parameters::Parameters;
use efh_runtime::{ErrorKind, Result};

use super::divergence::Shape;
use super::moves::Moves;
use super::report::collapsed_columns;
use super::seeding::{Cluster, Points};
use super::steps::{Maximiser, Steps, failed};
use super::{Start, sample};
use crate::batch::Purpose;
use crate::data::Dataset;
use crate::feed::Passes;
use crate::missing::Inference;
use crate::model::Model;
use crate::source::{Schema, Source};

/// The short runs that a search begins with, and the most steps in one.
const STARTS: usize = 4;
const SHORT: usize = 25;
/// A short run ends when a step gains less than this, in nats a row, and a move must gain more.
const SETTLED: f64 = 1e-4;
const GAIN: f64 = 1e-3;
const MOST_MOVES: usize = 12;
/// A short run is given up when this many more steps like its last would still leave it behind.
const HOPE: f64 = 15.0;

/// Where a short run ended.
struct Outcome {
    parameters: Parameters<f64>,
    collapsed: usize,
    score: f64,
}

/// Sets the `parameters` for the run with this number. `model` has the shape, and is left alone.
pub(super) fn begin(
    steps: &mut Steps<'_>,
    model: &Model,
    parameters: &mut Parameters<f64>,
    (start, restart): (Start, usize),
) -> Result<()> {
    if start == Start::Given {
        return Ok(());
    }
    let searches = start == Start::Search && restart == 0;
    let mut search = Search {
        stream: Purpose::Start.stream(steps.settings.seed, restart, 0),
        model: model.clone(),
        steps,
        best: None,
    };
    search.model.inference = Inference::Exact;
    match search.steps.maximiser {
        Maximiser::Factors(_) => search.among_factors(parameters, searches)?,
        Maximiser::Mixture(_) => search.among_mixtures(parameters, start != Start::Random, searches)?,
    }
    search.best.iter().for_each(|best| parameters.copy_from(&best.parameters));
    Ok(())
}

struct Search<'s, 'a> {
    steps: &'s mut Steps<'a>,
    /// It takes whichever parameters rows are to be scored by.
    model: Model,
    stream: Stream,
    best: Option<Outcome>,
}

impl Search<'_, '_> {
    fn among_factors(&mut self, parameters: &mut Parameters<f64>, searches: bool) -> Result<()> {
        let independent = self.steps.independent.clone();
        self.model.adopt(&independent);
        let sample = searches.then(|| self.draw_sample()).transpose()?;
        for _ in 0..if searches { STARTS } else { 1 } {
            let Steps { maximiser: Maximiser::Factors(regression), matcher, independent, .. } = self.steps
            else {
                break;
            };
            parameters.visible.bias.copy_from_slice(&independent.visible.bias);
            regression
                .start(parameters, matcher, &mut self.stream)
                .map_err(|error| failed(0, error.cause()))?;
            if let Some(sample) = &sample {
                let source = Source::for_training(sample, &Schema::default(), &parameters.visible)?;
                self.try_out(parameters, &source)?;
            }
        }
        Ok(())
    }

    fn draw_sample(&mut self) -> Result<Dataset> {
        let columns = self.model.columns(Side::Visible);
        let shape = (sample::size(self.model.feature_count(), columns), &self.steps.independent.visible);
        sample::draw(
            (self.steps.feed, self.steps.feed.census.counted),
            shape,
            (&|rows| self.model.visible_log_probabilities(rows), Some(&self.model.parameters.converted())),
            &mut self.stream,
        )
    }

    fn among_mixtures(
        &mut self,
        parameters: &mut Parameters<f64>,
        greedy: bool,
        searches: bool,
    ) -> Result<()> {
        let (independent, count) = (self.steps.independent.clone(), self.model.feature_count());
        let (layer, searches) = (&independent.visible, searches && count > 1);
        self.model.adopt(&independent);
        let mut sample = self.draw_sample()?;
        let source = Source::for_training(&sample, &Schema::default(), layer)?;
        let (points, reference) =
            (Points::new(&source, layer, &self.steps.matcher), self.steps.matcher.reference.clone());
        let members = points.members();
        parameters.copy_from(&independent);
        for turn in 0..if searches { STARTS } else { 1 } {
            let (shape, matcher) = (Shape::new(layer, &reference, turn % 2 == 1), &self.steps.matcher);
            let labels = points.partition(&members, (&shape, matcher), (count, greedy), &mut self.stream);
            self.match_partition(parameters, &shape, points.clusters(&members, &labels, count))?;
            if searches {
                self.try_out(parameters, &source)?;
            }
        }
        if !searches {
            return Ok(());
        }
        // The rows that this fit misses are others than those that independent units miss.
        if let Some(best) = self.best.as_ref().filter(|_| self.steps.feed.census.counted > sample.rows()) {
            self.model.adopt(&best.parameters);
            sample = self.draw_sample()?;
        }
        let source = Source::for_training(&sample, &Schema::default(), layer)?;
        let (points, Some(first)) = (Points::new(&source, layer, &self.steps.matcher), self.best.take())
        else {
            return Ok(());
        };
        parameters.copy_from(&first.parameters);
        self.try_out(parameters, &source)?;
        self.move_components(parameters, &points)?;
        self.return_strays(parameters, &points, &Shape::new(layer, &reference, false))?;
        self.best.get_or_insert(first);
        Ok(())
    }

    /// A small component can stretch to hold a few rows of a far cluster, and then explains them too well to let go.
    fn return_strays(
        &mut self,
        parameters: &mut Parameters<f64>,
        points: &Points<'_>,
        shape: &Shape<'_>,
    ) -> Result<()> {
        let Some(best) = &self.best else { return Ok(()) };
        self.model.adopt(&best.parameters);
        let (members, count) = (points.members(), self.model.feature_count());
        let likeliest =
            |shares: &[f64]| (0..count).max_by(|&a, &b| shares[a].total_cmp(&shares[b])).unwrap_or(0);
        let before =
            Vec::from_iter(self.model.responsibilities_of(points.source)?.chunks_exact(count).map(likeliest));
        let labels = points.settle(&members, (shape, &self.steps.matcher), count, before.clone()).0;
        if labels != before {
            self.match_partition(parameters, shape, points.clusters(&members, &labels, count))?;
            self.try_out(parameters, points.source)?;
        }
        Ok(())
    }

    /// Takes moves for as long as one of the most promising pays.
    fn move_components(&mut self, parameters: &mut Parameters<f64>, points: &Points<'_>) -> Result<()> {
        'rounds: for _ in 0..MOST_MOVES {
            let Some(best) = self.best.as_ref().filter(|_| self.model.feature_count() > 2) else { break };
            self.steps.expect_on(points.source, &best.parameters, (0, false))?;
            self.model.adopt(&best.parameters);
            let (shares, pooled) =
                (self.model.responsibilities_of(points.source)?, self.steps.sums.visible.clone());
            let moves = Moves::new(
                points,
                &best.parameters,
                (&self.steps.sums, &shares),
                &mut self.steps.matcher,
                &mut self.stream,
            );
            for clusters in moves.outcomes() {
                self.steps.sums.visible.copy_from_slice(&pooled);
                self.match_clusters(parameters, &clusters)?;
                if self.try_out(parameters, points.source)? {
                    continue 'rounds;
                }
            }
            break;
        }
        Ok(())
    }

    /// The M-step for `clusters` that share out all the rows, each softened towards the `shape`.
    fn match_partition(
        &mut self,
        parameters: &mut Parameters<f64>,
        shape: &Shape<'_>,
        mut clusters: Vec<Cluster>,
    ) -> Result<()> {
        self.steps.sums.visible.fill(0.0);
        for Cluster { mass, rows, means } in clusters.iter_mut().filter(|cluster| cluster.mass > 0.0) {
            self.steps.sums.visible.iter_mut().zip(&*means).for_each(|(sum, mean)| *sum += *mass * mean);
            shape.soften(&self.steps.matcher, means, *rows);
        }
        self.match_clusters(parameters, &clusters)
    }

    /// The M-step for `clusters`, whose pooled statistics the sums hold already.
    fn match_clusters(&mut self, parameters: &mut Parameters<f64>, clusters: &[Cluster]) -> Result<()> {
        let sums = &mut self.steps.sums;
        sums.mass = 1.0;
        for (component, Cluster { mass, means, .. }) in clusters.iter().enumerate() {
            sums.hidden[component] = *mass;
            (0..sums.cross.rows())
                .for_each(|position| sums.cross.set(position, component, mass * means[position]));
        }
        self.steps.maximise(parameters)
    }

    /// Makes a short run, and keeps it if it clearly beats the best so far.
    fn try_out(&mut self, parameters: &mut Parameters<f64>, rows: &dyn Passes) -> Result<bool> {
        let (score, collapsed) = match self.short_run(parameters, rows) {
            Err(error) if error.kind() == ErrorKind::Diverged => return Ok(false),
            outcome => (outcome?, collapsed_columns(&self.steps.matcher.floors)),
        };
        let wins = self
            .best
            .as_ref()
            .is_none_or(|best| (Reverse(collapsed), score) > (Reverse(best.collapsed), best.score + GAIN));
        if wins {
            self.best = Some(Outcome { parameters: parameters.clone(), collapsed, score });
        }
        Ok(wins)
    }

    fn short_run(&mut self, parameters: &mut Parameters<f64>, rows: &dyn Passes) -> Result<f64> {
        let to_beat = self
            .best
            .as_ref()
            .filter(|best| best.collapsed == 0)
            .map_or(f64::NEG_INFINITY, |best| best.score);
        let mut score = self.steps.expect_on(rows, parameters, (0, false))?;
        for step in 1..=SHORT {
            self.steps.maximise(parameters)?;
            let before = std::mem::replace(&mut score, self.steps.expect_on(rows, parameters, (0, false))?);
            if (score - before).abs() < SETTLED || step > 2 && score + HOPE * (score - before).abs() < to_beat
            {
                break;
            }
        }
        Ok(score)
    }
}
