//! The data, as the plain arrays that the peers start from.

use std::path::Path;

use efh::prelude::*;

pub const PIXELS: usize = 784;

/// The first `rows` images of a split of MNIST, one after another, with `convert` applied to each pixel.
pub fn mnist<V>(data: &Path, split: &str, rows: usize, convert: impl Fn(f64) -> V) -> efh::Result<Vec<V>> {
    let images = Dataset::from_idx(data.join(format!("mnist/{split}-images-idx3-ubyte.gz")))?;
    let cells = (0..rows).flat_map(|row| (0..PIXELS).map(move |column| (row, column)));
    Ok(cells.map(|(row, column)| convert(images.get(row, column).expect("MNIST has this pixel"))).collect())
}
