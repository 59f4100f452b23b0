//! log Z of the stored 784×500 model by AIS.

use std::path::Path;
use std::time::Instant;

use efh::prelude::*;

use crate::Outcome;
use crate::inputs::{PIXELS, mnist};
use crate::training::Binary;

const CHAINS: usize = 100;
const STEPS: usize = 2000;

/// Finding the base rates is timed too, although the peer is given them.
pub fn ais(data: &Path) -> efh::Result<Outcome> {
    let pixels = mnist(data, "train", 60_000, |pixel| u8::from(pixel > 127.0));
    let model = Model::<Binary>::from_sklearn(data.join("models/sklearn-rbm-784x500.safetensors"))?;
    let started = Instant::now();
    let log_z =
        model.anneal(&Dataset::from_slice(&pixels, PIXELS)?, &Ais::default().chains(CHAINS).steps(STEPS))?;
    let seconds = started.elapsed().as_secs_f64();
    assert_eq!((model.columns(Side::Hidden), log_z.is_exact), (500, false));
    Ok(Outcome { seconds, check: log_z.value })
}
