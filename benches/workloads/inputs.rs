//! The data, as the plain arrays that the peers start from.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::GzDecoder;

pub const PIXELS: usize = 784;
/// The bytes before the first pixel of an idx file of images.
const HEADER: usize = 16;

/// The first `rows` images of a split of MNIST, one after another, with `convert` applied to each pixel.
///
/// A `Dataset` of the grey levels would be the largest thing in a binary workload's memory.
pub fn mnist<V>(data: &Path, split: &str, rows: usize, convert: impl Fn(f64) -> V) -> Vec<V> {
    let (path, mut bytes) =
        (data.join(format!("mnist/{split}-images-idx3-ubyte.gz")), vec![0; HEADER + rows * PIXELS]);
    let read = File::open(&path).and_then(|file| GzDecoder::new(file).read_exact(&mut bytes));
    read.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    bytes[HEADER..].iter().map(|&pixel| convert(pixel.into())).collect()
}
