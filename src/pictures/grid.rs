//! A grid of small images, as PNG.

use std::path::Path;

use efh_engine::Dataset;
use efh_engine::nalgebra::DMatrix;
use efh_runtime::{Error, ErrorKind, Float, Result, Side};

use super::colours::{self, Colour};
use super::{extremes, share, undrawable};
use crate::model::Model;

/// The most pixels in a picture.
const MOST_PIXELS: usize = 1 << 25;

/// The default magnification brings the longer side near this many pixels.
const USUAL_SIDE: usize = 600;

/// A grid of images, as PNG: a model's filters, or rows of data.
///
/// Each image's cells run from left to right and then downwards, and so do the images. They share one
/// scale. A missing cell is orange.
///
/// ```no_run
/// # use efh::prelude::*;
/// let digits = Csv::new().without(["digit"]).read("data/digits.csv")?;
/// ImageGrid::rows(&digits.select_rows(0..50)?, 8, 8).per_row(10).save("digits.png")?;
/// # Ok::<(), efh::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ImageGrid {
    images: Images,
    width: usize,
    height: usize,
    channels: Channels,
    per_row: Option<usize>,
    magnification: Option<usize>,
    range: Option<(f64, f64)>,
}

/// A row for each image.
#[derive(Clone, Debug)]
enum Images {
    Rows(Dataset),
    Means(DMatrix<f64>),
    Weights(DMatrix<f64>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Channels {
    One,
    Interleaved,
    Planar,
}

/// Sizes that fit the images and the limit.
struct Arrangement {
    per_row: usize,
    magnification: usize,
    width: usize,
    height: usize,
}

impl ImageGrid {
    /// An image for each row of data or of samples, from black at the least value to white at the greatest.
    pub fn rows(data: &Dataset, width: usize, height: usize) -> Self {
        Self::of(Images::Rows(data.clone()), width, height)
    }

    /// An image for each of a model's features, of its weights to each visible column's first coupled
    /// statistic: blue below zero, white at zero and red above.
    ///
    /// The weights are the w of [`Model::terms`]. For a normal column that is the shift of its mean, so a
    /// nearly constant pixel, whose entries of W are huge, does not swamp the rest. A column with no coupled
    /// statistic is white. A mixture shows each component's mean instead, on the grey scale of data.
    pub fn filters<H, T: Float>(model: &Model<H, T>, width: usize, height: usize) -> Self {
        let images =
            model.engine.component_means().map_or_else(|_| Images::Weights(weights(model)), Images::Means);
        Self::of(images, width, height)
    }

    fn of(images: Images, width: usize, height: usize) -> Self {
        Self {
            images,
            width,
            height,
            channels: Channels::One,
            per_row: None,
            magnification: None,
            range: None,
        }
    }

    /// The number of images side by side. By default the picture is about square.
    pub fn per_row(self, images: usize) -> Self {
        Self { per_row: Some(images), ..self }
    }

    /// The side of a cell, in pixels. By default the picture grows to at most 600 pixels a side, and a
    /// larger one has a pixel for each cell.
    pub fn magnification(self, pixels: usize) -> Self {
        Self { magnification: Some(pixels), ..self }
    }

    /// The values at the two ends of the scale. Values beyond an end take its colour.
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { range: Some((low, high)), ..self }
    }

    /// Reads the columns as the red, green and blue of each pixel in turn. A weight of zero is then grey.
    pub fn rgb(self) -> Self {
        Self { channels: Channels::Interleaved, ..self }
    }

    /// Like [`rgb`](Self::rgb), for columns that hold all the red, then the green, then the blue.
    pub fn planar_rgb(self) -> Self {
        Self { channels: Channels::Planar, ..self }
    }

    /// Writes the picture to a `.png` file, atomically.
    ///
    /// # Errors
    /// The name has another extension, the file cannot be written, or as for [`to_png`](Self::to_png).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        super::save(path.as_ref(), "png", || self.to_png())
    }

    /// The bytes of the PNG file.
    ///
    /// # Errors
    /// The width and height do not fit the columns, a setting is zero, the range does not rise, or the
    /// picture would have more than 2²⁵ pixels.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        let arrangement = self.arrange()?;
        let pixels = self.paint(&arrangement, self.ends()?);
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, arrangement.width as u32, arrangement.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header().map_err(undrawable)?;
        writer.write_image_data(pixels.as_flattened()).map_err(undrawable)?;
        writer.finish().map_err(undrawable)?;
        Ok(bytes)
    }

    fn arrange(&self) -> Result<Arrangement> {
        let ((count, columns), width, height) = (self.images.shape(), self.width, self.height);
        let depth = if self.channels == Channels::One { 1 } else { 3 };
        if width.saturating_mul(height).saturating_mul(depth) != columns {
            let kind = if depth == 1 { "an image" } else { "an RGB image" };
            let cause = format!("{columns} columns are not {kind} of {width} × {height} pixels");
            let remedy = "give sizes whose product is the number of columns, or a third of it with `rgb`, \
                          and leave out any column of labels";
            return Err(Error::new(ErrorKind::Shape, cause, remedy));
        }
        for (name, setting) in [("per_row", self.per_row), ("magnification", self.magnification)] {
            if setting == Some(0) {
                return Err(Error::new(ErrorKind::Setting, format!("`{name}` is 0"), "use at least 1"));
            }
        }
        if count == 0 {
            return Err(Error::new(ErrorKind::Unavailable, "the model has no weights", "couple a statistic"));
        }
        let square = (count as f64 * height as f64 / width as f64).sqrt().ceil() as usize;
        let per_row = self.per_row.unwrap_or(square).min(count);
        let sides = [(per_row, width), (count.div_ceil(per_row), height)];
        let fitting = sides.map(|(images, cells)| USUAL_SIDE.saturating_sub(images + 1) / images / cells);
        let magnification = self.magnification.unwrap_or(fitting[0].min(fitting[1]).max(1));
        // A line of one pixel runs round each image.
        let [width, height] = sides.map(|(images, cells)| {
            cells.saturating_mul(magnification).saturating_add(1).saturating_mul(images).saturating_add(1)
        });
        if width.saturating_mul(height) > MOST_PIXELS {
            let cause = format!("a picture of {width} × {height} pixels is past the limit of {MOST_PIXELS}");
            let remedy = "lower the magnification, or choose fewer rows with `select_rows`";
            return Err(Error::new(ErrorKind::Limit, cause, remedy));
        }
        Ok(Arrangement { per_row, magnification, width, height })
    }

    /// The two ends of the scale, which differ.
    fn ends(&self) -> Result<(f64, f64)> {
        if let Some((low, high)) = self.range {
            if low.is_finite() && high.is_finite() && low < high {
                return Ok((low, high));
            }
            let cause = format!("the range is from {low:?} to {high:?}");
            return Err(Error::new(ErrorKind::Setting, cause, "give two finite numbers, the lower first"));
        }
        let (count, columns) = self.images.shape();
        let cells =
            (0..count).flat_map(|image| (0..columns).filter_map(move |at| self.images.get(image, at)));
        let (low, high) = match (extremes(cells), &self.images) {
            ((low, high), Images::Weights(_)) => (low.min(-high), high.max(-low)),
            // Constant data is measured from zero, so that an image of ones is white.
            ((low, high), _) if low == high => (low.min(0.0), high.max(0.0)),
            (ends, _) => ends,
        };
        let least = if matches!(self.images, Images::Weights(_)) { -1.0 } else { 0.0 };
        Ok(if low < high { (low, high) } else { (least, 1.0) })
    }

    fn paint(&self, arrangement: &Arrangement, ends: (f64, f64)) -> Vec<Colour> {
        let &Arrangement { per_row, magnification, width, height } = arrangement;
        let mut pixels = vec![colours::BACKGROUND; width * height];
        for image in 0..self.images.shape().0 {
            let left = 1 + image % per_row * (self.width * magnification + 1);
            let top = 1 + image / per_row * (self.height * magnification + 1);
            for cell in 0..self.width * self.height {
                let colour = self.colour(image, cell, ends).unwrap_or(colours::MISSING);
                let (x, y) =
                    (left + cell % self.width * magnification, top + cell / self.width * magnification);
                (y..y + magnification).for_each(|y| pixels[y * width + x..][..magnification].fill(colour));
            }
        }
        pixels
    }

    fn colour(&self, image: usize, cell: usize, (low, high): (f64, f64)) -> Option<Colour> {
        let share = |column| self.images.get(image, column).map(|value| share(value, low, high));
        let columns = match (self.channels, &self.images) {
            (Channels::One, Images::Weights(_)) => return share(cell).map(colours::diverging),
            (Channels::One, _) => return share(cell).map(|share| [colours::level(share); 3]),
            (Channels::Interleaved, _) => [0, 1, 2].map(|channel| 3 * cell + channel),
            (Channels::Planar, _) => [0, 1, 2].map(|channel| channel * self.width * self.height + cell),
        };
        let [red, green, blue] = columns.map(share);
        Some([red?, green?, blue?].map(colours::level))
    }
}

impl Images {
    fn shape(&self) -> (usize, usize) {
        match self {
            Self::Rows(data) => (data.rows(), data.columns()),
            Self::Means(matrix) | Self::Weights(matrix) => matrix.shape(),
        }
    }

    fn get(&self, image: usize, column: usize) -> Option<f64> {
        match self {
            Self::Rows(data) => data.get(image, column),
            Self::Means(matrix) | Self::Weights(matrix) => {
                Some(matrix[(image, column)]).filter(|x| x.is_finite())
            }
        }
    }
}

/// A row for each feature, with its weight to each visible column's first coupled statistic.
fn weights<H, T: Float>(model: &Model<H, T>) -> DMatrix<f64> {
    let mut rows = vec![None; model.columns(Side::Visible)];
    for statistic in model.statistics(Side::Visible) {
        if let Some(row @ None) = rows.get_mut(statistic.column) {
            *row = statistic.index_in_w;
        }
    }
    let terms = model.terms();
    DMatrix::from_fn(model.feature_count(), rows.len(), |feature, column| {
        terms.w().zip(rows[column]).map_or(0.0, |(w, row)| w[(row, feature)])
    })
}
