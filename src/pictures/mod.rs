//! Pictures of models, data and training: image grids as PNG, and plots as SVG.
//!
//! Setters never fail. `save`, `to_png` and `to_svg` check them.
//!
//! ```
//! use efh::prelude::*;
//!
//! let data = Dataset::from_rows([[0, 1, 1, 0], [1, 0, 0, 1]])?;
//! let png = ImageGrid::rows(&data, 2, 2).to_png()?;
//! let svg = Curves::new().series("loss", [(1, 0.9), (2, 0.4)]).to_svg()?;
//! # assert!(png.starts_with(b"\x89PNG") && svg.starts_with("<svg"));
//! # Ok::<(), efh::Error>(())
//! ```

mod axis;
mod chart;
mod colours;
mod curves;
mod ellipses;
mod grid;
mod margins;
mod profiles;

use std::path::Path;

use efh_runtime::{Error, ErrorKind, Result};

pub use curves::Curves;
pub use ellipses::Ellipses;
pub use grid::ImageGrid;
pub use margins::Margins;
pub use profiles::Profiles;

use crate::atomic;

/// Writes what `draw` returns, to a file whose name says what it holds.
fn save(path: &Path, extension: &str, draw: impl FnOnce() -> Result<Vec<u8>>) -> Result<()> {
    if !path.extension().is_some_and(|given| given.eq_ignore_ascii_case(extension)) {
        let cause = format!("this picture is written as {}", extension.to_uppercase());
        return Err(
            Error::new(ErrorKind::Format, cause, format!("end the name in .{extension}")).in_file(path)
        );
    }
    let bytes = draw().map_err(|error| error.in_file(path))?;
    atomic::write(path, |file| file.write_all(&bytes).map_err(atomic::unwritable))
}

/// An error of the library that encodes a picture.
fn undrawable(error: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format!("the picture cannot be drawn: {error}"), "draw less in one picture")
}

/// Where `value` lies from `low` (0) to `high` (1), even if their difference is too large for an `f64`.
fn share(value: f64, low: f64, high: f64) -> f64 {
    let scale = if (high - low).is_finite() { 1.0 } else { 0.5 };
    (value * scale - low * scale) / (high * scale - low * scale)
}

/// The least and the greatest value, passing over NaN. Without any, they are ∞ and −∞.
fn extremes(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)))
}
