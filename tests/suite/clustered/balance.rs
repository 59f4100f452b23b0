//! A model too large to sum ends its training with each cluster's share, and keeps draws that have it.

use efh::Result;
use efh::prelude::*;

use super::truth::{SHARES, bits, draw, share_error};
use crate::common::BitsBits;

/// A high rate that never falls leaves the clusters' masses anywhere.
fn restless() -> Pcd {
    Pcd::default().epochs(26).learning_rate(0.03).schedule(Schedule::Constant)
}

/// The same parameters with nothing that training has left, so its samples come from annealing of their own.
fn copy(model: &Model<BitsBits>) -> Result<Model<BitsBits>> {
    BitsBits::new(80, 32)?.with_parameters(&model.theta(), &model.lambda(), &model.w())
}

/// The bound is that of 3,000 training rows, 300 annealed chains and 500 draws together, at about two deviations.
#[test]
fn the_last_step_gives_each_cluster_its_share() -> Result<()> {
    let (truth, mut model, mut before) = (bits(&SHARES, 80, 0)?, BitsBits::new(80, 32)?, None);
    model.fit_with(&draw(&truth, 3000, 0)?, &restless(), |_, model| before = Some(model.clone()))?;
    let error = |model: &Model<BitsBits>| share_error(&truth, &draw(model, 500, 0)?);
    let errors = [error(&before.unwrap())?, error(&model)?, error(&copy(&model)?)?];
    assert!(errors[0] > 0.1 && errors[1] < 0.06 && errors[2] < 0.06, "{errors:?}");
    Ok(())
}

#[test]
fn the_reservoir_is_saved_and_belongs_to_its_parameters() -> Result<()> {
    let (data, file) = (draw(&bits(&SHARES, 80, 0)?, 3000, 0)?, tempfile::NamedTempFile::new()?);
    let (mut model, rows) =
        (BitsBits::new(80, 32)?, |model: &Model<BitsBits>| draw(model, 20, 1).unwrap().to_matrix());
    model.fit_with(&data, &restless(), |report, model| {
        if report.epoch == 24 { model.save_checkpoint(&file) } else { Ok(()) }
    })?;
    let mut resumed = BitsBits::load(&file)?;
    for _ in 0..2 {
        resumed.resume(&data, &restless())?;
        resumed.save_checkpoint(&file)?;
        resumed = BitsBits::load(&file)?;
        assert_eq!((resumed.theta(), rows(&resumed)), (model.theta(), rows(&model)));
    }
    model.set_parameters(&model.theta(), &model.lambda(), &model.w())?;
    assert_eq!(rows(&model), rows(&copy(&model)?));
    assert_ne!(rows(&model), rows(&resumed));
    Ok(())
}
