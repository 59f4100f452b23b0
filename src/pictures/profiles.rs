//! Each class's terms, side by side.

use std::path::Path;

use efh_engine::{Parameter, Part, Summary};
use efh_runtime::Result;
use efh_runtime::error::require;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::chart::{Area, CHARACTER, Drawn, LINE, PIXEL, colour, printable, svg, write};

/// The characters of a line's label, and the width of its scale.
const LABEL: usize = 48;
const SCALE: i32 = 440 * PIXEL;
const LEFT: i32 = (LABEL as i32 + 10) * CHARACTER;

/// The class profiles of a mixture: a line for each term, with each class's estimate and 95% interval.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Profiles<'a> {
    summary: &'a Summary,
}

impl<'a> Profiles<'a> {
    /// A probability's line runs from 0 to 1, and any other's over its intervals.
    pub fn new(summary: &'a Summary) -> Self {
        Self { summary }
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
    /// The summary is not that of a mixture.
    pub fn to_svg(&self) -> Result<String> {
        let of = |part| self.summary.parameters.iter().filter(move |own| own.part == part);
        let mut lines = Vec::<Vec<&Parameter>>::new();
        for term in of(Part::Term) {
            match lines
                .iter_mut()
                .rfind(|line| (&line[0].column, &line[0].name) == (&term.column, &term.name))
            {
                Some(line) => line.push(term),
                None => lines.push(vec![term]),
            }
        }
        require(!lines.is_empty(), "the number of terms", 0, "give the summary of a mixture")?;
        let top = of(Part::Share).count() as i32 + 1;
        svg((LEFT + SCALE + 10 * CHARACTER, (top + lines.len() as i32 + 1) * LINE), |area| {
            for (class, share) in of(Part::Share).enumerate() {
                let y = (class as i32 + 1) * LINE;
                area.draw(&Circle::new((LEFT, y), 4 * PIXEL, colour(class).filled()))?;
                write(area, &format!("class {}: {share}", class + 1), HPos::Left, (LEFT + 2 * CHARACTER, y))?;
            }
            (top + 1..).zip(&lines).try_for_each(|(place, terms)| line(area, terms, place * LINE - LINE / 2))
        })
    }
}

fn line(area: &Area<'_>, terms: &[&Parameter], y: i32) -> Drawn<()> {
    let ends =
        |own: &Parameter| own.interval.clone().map(|own| own.into_inner()).or(own.estimate.zip(own.estimate));
    let span = terms.iter().filter_map(|own| ends(own)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let is_probability = terms[0].name == "probability";
    let (low, high) = span.filter(|_| !is_probability).unwrap_or((0.0, 1.0));
    let label = if is_probability {
        terms[0].column.clone()
    } else {
        format!("{}: {}", terms[0].column, terms[0].name)
    };
    let x =
        |value: f64| LEFT + ((value - low) / (high - low).max(f64::MIN_POSITIVE) * f64::from(SCALE)) as i32;
    let number = |value: f64| {
        if value == 0.0 || (0.01..1e5).contains(&value.abs()) {
            format!("{value:.2}")
        } else {
            format!("{value:.1e}")
        }
    };
    write(area, &printable(&label, LABEL), HPos::Left, (CHARACTER, y))?;
    write(area, &number(low), HPos::Right, (LEFT - CHARACTER, y))?;
    write(area, &number(high), HPos::Left, (LEFT + SCALE + CHARACTER, y))?;
    area.draw(&PathElement::new(
        [(LEFT, y), (LEFT + SCALE, y)],
        RGBColor(225, 225, 225).stroke_width(PIXEL as u32),
    ))?;
    for (class, term) in terms.iter().enumerate() {
        let Some((estimate, (from, to))) = term.estimate.zip(ends(term)) else { continue };
        area.draw(&PathElement::new(
            [(x(from), y), (x(to), y)],
            colour(class).mix(0.5).stroke_width(3 * PIXEL as u32),
        ))?;
        area.draw(&Circle::new((x(estimate), y), 4 * PIXEL, colour(class).filled()))?;
    }
    Ok(())
}
