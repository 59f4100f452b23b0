//! The settings of EM.

use efh_runtime::Result;
use efh_runtime::error::require;

use crate::checkpoint::{Chosen, SavedRun};

/// Expectation–maximisation, for a mixture or for two quadratic layers, which is factor analysis.
///
/// It computes in `f64`. A step does not allocate, and its memory does not depend on the number of rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Em {
    pub(crate) iterations: usize,
    pub(crate) tolerance: f64,
    pub(crate) restarts: usize,
    pub(crate) start: Option<Start>,
    pub(crate) ridge: Option<f64>,
    pub(crate) smoothing: f64,
    pub(crate) seed: u64,
    pub(super) forgetting: f64,
    pub(super) lag: Option<f64>,
    chosen: Chosen,
}

/// Where EM starts. Factor analysis takes random loadings for all but [`Given`](Self::Given).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Start {
    /// The best of several short runs from [`KMeans`](Self::KMeans), improved by merging two components and splitting
    /// a third (Ueda and others, 2000) for as long as that pays. Any further restarts are from `KMeans` alone.
    Search,
    /// Clusters from greedy k-means++ (Arthur and Vassilvitskii, 2007) in the families' own divergence.
    KMeans,
    /// Clusters around random rows.
    Random,
    /// The parameters that the model has.
    Given,
}

const STARTS: [(Start, &str); 4] = [
    (Start::Search, "search"),
    (Start::KMeans, "k-means"),
    (Start::Random, "random"),
    (Start::Given, "given"),
];

impl Default for Em {
    fn default() -> Self {
        Self {
            iterations: 1000,
            tolerance: 1e-6,
            restarts: 1,
            start: None,
            ridge: None,
            smoothing: 0.1,
            seed: 0,
            forgetting: 0.7,
            lag: None,
            chosen: Chosen::default(),
        }
    }
}

impl Em {
    /// The most steps in a run; 1,000 by default.
    #[must_use]
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations, chosen: self.chosen.with("iterations"), ..self }
    }

    /// A run has converged when a step changes the mean log-likelihood by less than this; 10⁻⁶ by default.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, chosen: self.chosen.with("tolerance"), ..self }
    }

    /// The number of runs, each from another start; 1 by default. The most likely one is kept, but one whose
    /// likelihood comes from a collapsed variance only if all have one.
    #[must_use]
    pub fn restarts(self, restarts: usize) -> Self {
        Self { restarts, chosen: self.chosen.with("restarts"), ..self }
    }

    /// Where runs start. By default a model that was given weights or trained goes on from them, unless
    /// there are restarts, and a new one uses [`Start::Search`].
    #[must_use]
    pub fn start(self, start: Start) -> Self {
        Self { start: Some(start), chosen: self.chosen.with("start"), ..self }
    }

    /// What is added to each learned variance at each step. By default 10⁻¹⁰ of that variance, or 10⁻⁶ of the whole
    /// column's where it has collapsed to nothing.
    #[must_use]
    pub fn ridge(self, ridge: f64) -> Self {
        Self { ridge: Some(ridge), chosen: self.chosen.with("ridge"), ..self }
    }

    /// How many rows' worth of the whole data's frequencies each component's discrete units also count; 0.1 by
    /// default. Those rows lie at most one count from the component's own mean, and weigh as the lightest row does.
    /// For counts with a total, it is words rather than rows.
    #[must_use]
    pub fn smoothing(self, smoothing: f64) -> Self {
        Self { smoothing, chosen: self.chosen.with("smoothing"), ..self }
    }

    /// The seed of the starts; 0 by default.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, chosen: self.chosen.with("seed"), ..self }
    }

    /// How `partial_fit` weighs a chunk, by stepwise EM (Cappé and Moulines, 2009):
    /// it moves the model's moments towards the chunk's by the chunk's share of all the rows so far, to the
    /// power `forgetting`. That is from 0.5 to 1, where all rows count alike; 0.7 by default.
    #[must_use]
    pub fn forgetting(self, forgetting: f64) -> Self {
        Self { forgetting, ..self }
    }

    /// Counts as scikit-learn does: a step reports the score from before it, the first is compared with an `earlier` score, and
    /// a run may have no steps.
    #[doc(hidden)]
    #[must_use]
    pub fn lagging(self, earlier: f64) -> Self {
        Self { lag: Some(earlier), ..self }
    }

    /// The same with the run's settings in place of the defaults.
    pub(super) fn resuming(mut self, run: &SavedRun) -> Self {
        macro_rules! fill {
            ($parse:expr => $($name:ident),*) => { $(run.fill(&self.chosen, stringify!($name), &mut self.$name, $parse);)* };
        }
        fill!(|text| text.parse().ok() => iterations, tolerance, restarts, smoothing, seed);
        fill!(|text| Some(text.parse().ok()) => ridge);
        fill!(|text| Some(STARTS.iter().find(|start| start.1 == text).map(|start| start.0)) => start);
        self
    }

    /// What decides where a run goes. Checkpoints hold these words.
    pub(super) fn named(&self) -> Vec<(&'static str, String)> {
        let start =
            STARTS.iter().find(|start| Some(start.0) == self.start).map_or("automatic", |start| start.1);
        vec![
            ("trainer", "Em".into()),
            ("iterations", self.iterations.to_string()),
            ("tolerance", self.tolerance.to_string()),
            ("restarts", self.restarts.to_string()),
            ("start", start.into()),
            ("ridge", self.ridge.map_or("automatic".into(), |ridge| ridge.to_string())),
            ("smoothing", self.smoothing.to_string()),
            ("seed", self.seed.to_string()),
        ]
    }

    pub(crate) fn check(&self) -> Result<()> {
        require(self.iterations > 0 || self.lag.is_some(), "the number of iterations", 0, "use at least 1")?;
        require(self.restarts > 0, "the number of restarts", 0, "use at least 1")?;
        for (name, value) in [
            ("the tolerance", self.tolerance),
            ("the ridge", self.ridge.unwrap_or(0.0)),
            ("the smoothing", self.smoothing),
        ] {
            require(value >= 0.0 && value.is_finite(), name, value, "use 0 or a positive number")?;
        }
        let forgetting = self.forgetting;
        require(
            (0.5..=1.0).contains(&forgetting),
            "the forgetting rate",
            forgetting,
            "use a number from 0.5 to 1",
        )
    }
}
