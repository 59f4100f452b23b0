//! Learning curves, and any other named series, as SVG.

use std::path::Path;

use efh_engine::{Cell, EmReport, Report, Validation};
use efh_runtime::{Error, ErrorKind, Result};

use super::chart::{self, Group, Point, Words};

/// A series of up to this many points has a dot on each.
const MOST_DOTTED: usize = 30;

/// Named series of points, each joined by a line, as SVG.
///
/// ```no_run
/// # use efh::prelude::*;
/// # #[harmonium(visible = Bernoulli, hidden = Bernoulli)]
/// # struct Pairs;
/// # let (mut model, data) = (Pairs::new(2, 2)?, Dataset::from_rows([[0, 0], [1, 1]])?);
/// let mut curves = Curves::new().title("Training");
/// model.fit_with(&data, &Pcd::default(), |report, _| curves.push_report(report))?;
/// curves.save("training.svg")?;
/// # Ok::<(), efh::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Curves {
    words: Words,
    series: Vec<Series>,
}

#[derive(Clone, Debug)]
struct Series {
    name: String,
    points: Vec<Point>,
    /// The epoch or the step of the last report.
    step: usize,
}

impl Curves {
    /// A plot with no series yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The words above the plot.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.words.title = Some(title.into());
        self
    }

    /// The words under the horizontal axis.
    pub fn x_label(mut self, label: impl Into<String>) -> Self {
        self.words.x_label = Some(label.into());
        self
    }

    /// The words beside the vertical axis.
    pub fn y_label(mut self, label: impl Into<String>) -> Self {
        self.words.y_label = Some(label.into());
        self
    }

    /// Adds points (x, y), of any number types, to the series of this name.
    pub fn series(mut self, name: &str, points: impl IntoIterator<Item = (impl Cell, impl Cell)>) -> Self {
        self.named(name).points.extend(points.into_iter().map(|(x, y)| (x.widened(), y.widened())));
        self
    }

    /// Adds one point to the series of this name.
    pub fn push(&mut self, name: &str, x: impl Cell, y: impl Cell) {
        self.named(name).points.push((x.widened(), y.widened()));
    }

    /// Adds an epoch's training log-likelihood and its validation score, or its reconstruction error if it
    /// has neither. The epochs of a later `fit` go on from those before.
    pub fn push_report(&mut self, report: &Report) {
        self.words.x_label.get_or_insert_with(|| "epoch".to_owned());
        if let Some(score) = report.log_likelihood {
            self.push_step("training log-likelihood", report.epoch, score);
        }
        if let Some(score) = report.validation {
            let name = match score {
                Validation::LogLikelihood(_) | Validation::EstimatedLogLikelihood(_) => {
                    "validation log-likelihood"
                }
                Validation::PseudoLikelihood(_) => "validation pseudo-likelihood",
                _ => "validation score",
            };
            self.push_step(name, report.epoch, score.value());
        } else if report.log_likelihood.is_none() {
            self.push_step("reconstruction error", report.epoch, report.reconstruction_error);
        }
    }

    /// Adds the log-likelihood after a step of EM, with a series for each restart. The steps of a later
    /// `fit` go on from those before.
    pub fn push_em_report(&mut self, report: &EmReport) {
        self.words.x_label.get_or_insert_with(|| "step".to_owned());
        self.words.y_label.get_or_insert_with(|| "log-likelihood".to_owned());
        self.push_step(&format!("run {}", report.restart), report.iterations, report.log_likelihood);
    }

    /// Writes the plot to an `.svg` file, atomically.
    ///
    /// # Errors
    /// The name has another extension, the file cannot be written, or as for [`to_svg`](Self::to_svg).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        super::save(path.as_ref(), "svg", || self.to_svg().map(String::into_bytes))
    }

    /// The text of the SVG file.
    ///
    /// # Errors
    /// There is no series, or one is empty or has a point that is not finite.
    pub fn to_svg(&self) -> Result<String> {
        if self.series.is_empty() {
            return Err(Error::new(
                ErrorKind::Shape,
                "the plot has no series",
                "add one with `series` or `push`",
            ));
        }
        let groups = self.series.iter().map(Series::group).collect::<Result<Vec<_>>>()?;
        chart::draw(&self.words, &groups, 1.0)
    }

    fn named(&mut self, name: &str) -> &mut Series {
        let index = self.series.iter().rposition(|series| series.name == name).unwrap_or_else(|| {
            self.series.push(Series { name: name.to_owned(), points: Vec::new(), step: 0 });
            self.series.len() - 1
        });
        &mut self.series[index]
    }

    fn push_step(&mut self, name: &str, step: usize, y: f64) {
        let series = self.named(name);
        // A count that has not risen has started again.
        let advance = if step > series.step { step - series.step } else { step };
        series.points.push((series.points.last().map_or(0.0, |last| last.0) + advance as f64, y));
        series.step = step;
    }
}

impl Series {
    fn group(&self) -> Result<Group> {
        let Self { name, points, .. } = self;
        if points.is_empty() {
            let cause = format!("the series {name:?} has no points");
            return Err(Error::new(ErrorKind::Shape, cause, "give it some, or leave it out"));
        }
        if let Some(index) = points.iter().position(|(x, y)| !x.is_finite() || !y.is_finite()) {
            let cause = format!("point {index} of the series {name:?} is {:?}", points[index]);
            return Err(Error::new(ErrorKind::Value, cause, "leave out the points that are not finite"));
        }
        let dots = if points.len() <= MOST_DOTTED { points.clone() } else { Vec::new() };
        Ok(Group { name: name.clone(), dots, lines: vec![points.clone()] })
    }
}
