//! One long chain of a small model.

use std::path::Path;
use std::time::Instant;

use efh::prelude::*;

use crate::Outcome;

const SWEEPS: usize = 1_000_000;

#[harmonium(visible = [Bernoulli; 64], hidden = [Bernoulli; 16])]
struct Digits;

pub fn small(data: &Path) -> efh::Result<Outcome> {
    let model = Model::<Digits>::from_sklearn(data.join("models/sklearn-rbm-64x16.safetensors"))?;
    let started = Instant::now();
    let mut chains = model.chains_from(Side::Visible, &[0.0_f32; 64], 0)?;
    let means = chains.mean_visible(SWEEPS)?;
    let seconds = started.elapsed().as_secs_f64();
    assert_eq!((chains.sweep_count(), means.len()), (SWEEPS as u64, 64));
    Ok(Outcome { seconds, check: means.iter().sum::<f64>() / 64.0 })
}
