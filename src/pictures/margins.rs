//! Each column's drawn values beside the real ones.

use std::path::Path;

use efh_engine::Dataset;
use efh_runtime::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::chart::{Area, CHARACTER, Drawn, INK, LINE, PIXEL, colour, printable, svg, write};
use crate::table::{Histogram, Table};

const PANEL: (i32, i32) = (300 * PIXEL, 170 * PIXEL);
const PANELS_ACROSS: usize = 4;
const MARGIN: i32 = 14 * PIXEL;

/// A histogram of each column that a [`Table`] models, with bars for real rows and for drawn ones.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Margins<'a> {
    table: &'a Table,
    sets: [&'a Dataset; 2],
}

impl<'a> Margins<'a> {
    /// The table says how the columns of both sets of rows are read.
    pub fn new(table: &'a Table, real: &'a Dataset, drawn: &'a Dataset) -> Self {
        Self { table, sets: [real, drawn] }
    }

    /// Writes the picture to an `.svg` file, atomically.
    ///
    /// # Errors
    /// The name has another extension, the file cannot be written, or as for [`to_svg`](Self::to_svg).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        super::save(path.as_ref(), "svg", || self.to_svg().map(String::into_bytes))
    }

    /// The text of the SVG file.
    ///
    /// # Errors
    /// Some rows do not suit the table.
    pub fn to_svg(&self) -> Result<String> {
        let histograms = self.table.histograms(self.sets)?;
        let (across, down) = (histograms.len().min(PANELS_ACROSS), histograms.len().div_ceil(PANELS_ACROSS));
        svg((across as i32 * PANEL.0, down as i32 * PANEL.1 + 2 * LINE), |area| {
            for (set, name) in ["real", "drawn"].into_iter().enumerate() {
                let left = MARGIN + 80 * PIXEL * set as i32;
                area.draw(&Rectangle::new(
                    [(left, LINE - 5 * PIXEL), (left + 10 * PIXEL, LINE + 5 * PIXEL)],
                    colour(set).filled(),
                ))?;
                write(area, name, HPos::Left, (left + 15 * PIXEL, LINE))?;
            }
            let corner = |index: usize| {
                ((index % across) as i32 * PANEL.0 + MARGIN, (index / across) as i32 * PANEL.1 + 2 * LINE)
            };
            histograms
                .iter()
                .enumerate()
                .try_for_each(|(index, histogram)| panel(area, histogram, corner(index)))
        })
    }
}

fn panel(
    area: &Area<'_>,
    Histogram { name, bars, is_ordered }: &Histogram,
    (left, top): (i32, i32),
) -> Drawn<()> {
    let (width, floor) = (PANEL.0 - 2 * MARGIN, top + PANEL.1 - 2 * LINE);
    let (pitch, letters) = (width / bars.len() as i32, |room: i32| (room / CHARACTER).max(2) as usize);
    let tallest = bars.iter().flat_map(|bar| bar.1).fold(f64::MIN_POSITIVE, f64::max);
    write(area, &printable(name, letters(width)), HPos::Left, (left, top + LINE / 2))?;
    for (place, (caption, shares)) in (0..).zip(bars) {
        for (set, share) in (0..).zip(shares) {
            let (start, height) = (
                left + place * pitch + pitch / 10 + set * 2 * pitch / 5,
                share / tallest * f64::from(floor - top - LINE),
            );
            area.draw(&Rectangle::new(
                [(start, floor - height as i32), (start + 2 * pitch / 5, floor)],
                colour(set as usize).filled(),
            ))?;
        }
        if !is_ordered && pitch >= 3 * CHARACTER {
            write(
                area,
                &printable(caption, letters(pitch)),
                HPos::Center,
                (left + place * pitch + pitch / 2, floor + LINE / 2),
            )?;
        }
    }
    if *is_ordered || pitch < 3 * CHARACTER {
        let ends = [(0, HPos::Left, left), (bars.len() - 1, HPos::Right, left + pitch * bars.len() as i32)];
        for (bar, side, x) in ends.into_iter().take(bars.len()) {
            write(area, &printable(&bars[bar].0, letters(width / 2)), side, (x, floor + LINE / 2))?;
        }
    }
    area.draw(&PathElement::new([(left, floor), (left + width, floor)], INK.stroke_width(PIXEL as u32)))
}
