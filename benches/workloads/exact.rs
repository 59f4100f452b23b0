//! The exact log Z of a stored model.

use std::path::Path;
use std::time::Instant;

use efh::prelude::*;

use crate::Outcome;
use crate::inputs::PIXELS;

#[harmonium(visible = Bernoulli, hidden = Bernoulli)]
struct Binary;

pub fn log_z(data: &Path) -> efh::Result<Outcome> {
    let model = Model::<Binary, f64>::from_sklearn(data.join("models/sklearn-rbm-784x20.safetensors"))?;
    assert_eq!(model.w().shape(), (PIXELS, 20));
    let started = Instant::now();
    let check = model.log_z()?;
    Ok(Outcome { seconds: started.elapsed().as_secs_f64(), check })
}
