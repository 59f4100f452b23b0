//! A mixture's ellipses over its data, as SVG.

use std::f64::consts::TAU;
use std::path::Path;

use efh_engine::nalgebra::Matrix2;
use efh_engine::{ColumnKey, Dataset};
use efh_runtime::{Error, ErrorKind, Float, Result, Side};

use super::chart::{self, Group, Point, Words};
use crate::model::Model;

/// The most rows that are drawn.
const MOST_DOTS: usize = 5000;

/// The straight pieces in an ellipse.
const PIECES: usize = 120;

/// Two columns of data, coloured by each row's most likely component, under each component's ellipses, as SVG.
///
/// A row that lacks either column, or has a weight of zero, is left out. Of more than 5,000 other rows,
/// 5,000 are drawn: always the same ones, from all through the table.
///
/// ```no_run
/// # use efh::prelude::*;
/// #[harmonium(visible = MultivariateGaussian, hidden = Mixture)]
/// struct Irises;
///
/// let data = Csv::new().without(["species"]).read("data/iris.csv")?;
/// let mut model = Irises::new(4, 3)?;
/// model.fit(&data, &Em::default())?;
/// Ellipses::new(&model, &data, 0, 2)?.save("irises.svg")?;
/// # Ok::<(), efh::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Ellipses {
    words: Words,
    clusters: Vec<Cluster>,
    std_devs: Vec<f64>,
}

/// A component in the two columns, with the rows for which it is the most likely.
#[derive(Clone, Debug)]
struct Cluster {
    mean: Point,
    covariance: Matrix2<f64>,
    dots: Vec<Point>,
}

impl Ellipses {
    /// Plots the model's column `y` against its column `x`, each given by name or by index.
    ///
    /// # Errors
    /// The model is no mixture, the data does not suit it, a column is unknown or given twice, or no row has
    /// both. A column must have x among its statistics, and be neither a category nor a count with a total.
    pub fn new<H, T: Float>(
        model: &Model<H, T>,
        data: &Dataset,
        x: impl ColumnKey,
        y: impl ColumnKey,
    ) -> Result<Self> {
        let (means, count) = (model.engine.component_means()?, model.columns(Side::Visible));
        // A model without names reads the data's columns in order.
        let names = model.column_names().or(data.names().filter(|names| names.len() == count));
        let columns = [x.find(names, count)?, y.find(names, count)?];
        let name = |column: usize| names.map(|names| names[column].as_str());
        if columns[0] == columns[1] {
            let error = Error::new(ErrorKind::Setting, "both axes have this column", "choose two columns");
            return Err(error.at_column(columns[0], name(columns[0])));
        }
        let covariances = model.engine.component_covariances(columns)?.into_iter();
        let clusters = means.row_iter().zip(covariances).map(|(mean, covariance)| Cluster {
            mean: (mean[columns[0]], mean[columns[1]]),
            covariance,
            dots: Vec::new(),
        });
        let mut clusters: Vec<_> = clusters.collect();

        let pairs = model.engine.cell_pairs(data, columns)?;
        let rows = drawn_rows(&pairs, data.weights())?;
        for (&row, component) in rows.iter().zip(model.predict(&data.select_rows(rows.iter().copied())?)?) {
            clusters[component].dots.push(pairs[row].into());
        }
        let [x_label, y_label] = columns
            .map(|column| Some(name(column).map_or_else(|| format!("column {column}"), str::to_owned)));
        Ok(Self { words: Words { title: None, x_label, y_label }, clusters, std_devs: vec![1.0, 2.0] })
    }

    /// The Mahalanobis distances at which each component has an ellipse: 1 and 2 by default, which hold
    /// 39% and 86% of a normal component.
    pub fn std_devs(self, distances: impl IntoIterator<Item = f64>) -> Self {
        Self { std_devs: distances.into_iter().collect(), ..self }
    }

    /// The words above the plot.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.words.title = Some(title.into());
        self
    }

    /// The words under the horizontal axis, in place of the column's name.
    pub fn x_label(mut self, label: impl Into<String>) -> Self {
        self.words.x_label = Some(label.into());
        self
    }

    /// The words beside the vertical axis, in place of the column's name.
    pub fn y_label(mut self, label: impl Into<String>) -> Self {
        self.words.y_label = Some(label.into());
        self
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
    /// A distance is not a positive number, or an ellipse is too large for `f64`.
    pub fn to_svg(&self) -> Result<String> {
        if let Some(distance) =
            self.std_devs.iter().find(|distance| !(distance.is_finite() && **distance > 0.0))
        {
            let cause = format!("an ellipse is asked for at {distance} standard deviations");
            return Err(Error::new(ErrorKind::Setting, cause, "use positive numbers"));
        }
        let groups = self.clusters.iter().enumerate().map(|(index, cluster)| {
            let name = format!("component {index}");
            let lines: Vec<_> = self.std_devs.iter().map(|&distance| cluster.ellipse(distance)).collect();
            if lines.iter().flatten().any(|(x, y)| !x.is_finite() || !y.is_finite()) {
                let cause = format!("an ellipse of {name} is too large for f64");
                return Err(Error::new(
                    ErrorKind::Value,
                    cause,
                    "use fewer standard deviations, or rescale the columns",
                ));
            }
            Ok(Group { name, dots: cluster.dots.clone(), lines })
        });
        let dots: usize = self.clusters.iter().map(|cluster| cluster.dots.len()).sum();
        // Many dots are fainter, so that the ellipses show through them.
        let opacity = if dots > 1000 { 0.2 } else { 0.5 };
        chart::draw(&self.words, &groups.collect::<Result<Vec<_>>>()?, opacity)
    }
}

impl Cluster {
    /// A circle of this radius, mapped by the covariance's Cholesky factor.
    fn ellipse(&self, distance: f64) -> Vec<Point> {
        let (across, up, shared) =
            (self.covariance.m11.sqrt(), self.covariance.m22.sqrt(), self.covariance.m12);
        let correlation = if shared == 0.0 { 0.0 } else { (shared / across / up).clamp(-1.0, 1.0) };
        let rest = (1.0 - correlation * correlation).sqrt();
        let point = |piece| {
            let (sin, cos) = (TAU * piece as f64 / PIECES as f64).sin_cos();
            (
                self.mean.0 + distance * across * cos,
                self.mean.1 + distance * up * (correlation * cos + rest * sin),
            )
        };
        (0..=PIECES).map(point).collect()
    }
}

/// The rows that have both cells and some weight, or one from each of `MOST_DOTS` equal stretches of them.
fn drawn_rows(pairs: &[[f64; 2]], weights: Option<&[f64]>) -> Result<Vec<usize>> {
    let counts = |&row: &usize| {
        pairs[row].iter().all(|cell| cell.is_finite()) && weights.is_none_or(|weights| weights[row] > 0.0)
    };
    let rows: Vec<_> = (0..pairs.len()).filter(counts).collect();
    if rows.is_empty() {
        let remedy = "choose other columns, or impute the missing cells";
        return Err(Error::new(ErrorKind::Value, "no row has a value in both columns", remedy));
    }
    let stretches = rows.len().min(MOST_DOTS);
    let pick = |index: usize| {
        let [start, end] =
            [index, index + 1].map(|edge| (edge as u64 * rows.len() as u64 / stretches as u64) as usize);
        // A fixed place in each stretch would miss whole clusters of a table whose rows take turns.
        let place = (index as f64 * std::f64::consts::GOLDEN_RATIO).fract();
        rows[start + (place * (end - start) as f64) as usize]
    };
    Ok((0..stretches).map(pick).collect())
}
