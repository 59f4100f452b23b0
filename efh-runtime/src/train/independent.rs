//! The baseline that training starts from.

use super::start::{Baseline, check_start};
use super::{Callback, Mode, Sealed, Trainer};
use crate::contract::Harmonium;
use crate::model::Model;
use crate::numeric::Float;
use crate::state::Feed;
use crate::{Error, ErrorKind, Result};

/// Sets W to zero, and each visible unit to match its column's moments: the baseline that a model must beat.
///
/// Discrete and constant columns count one more row of nearby values, so an unseen value has a finite score.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Independent {}

impl Sealed for Independent {}

impl Trainer for Independent {
    type Report = ();

    fn train<H: Harmonium, T: Float>(
        &self,
        model: &mut Model<H, T>,
        feed: &Feed<'_>,
        mode: Mode,
        _: Callback<'_, (), H, T>,
    ) -> Result<()> {
        if mode == Mode::Partial {
            let cause = "`Independent` needs all the rows, and `partial_fit` has one chunk";
            return Err(Error::new(ErrorKind::Unavailable, cause, "give `fit` a stream of `Chunks`"));
        }
        if mode == Mode::Resume && model.given.w {
            let cause = "`Independent` has no run to resume, and would discard the model's weights";
            return Err(Error::new(
                ErrorKind::Setting,
                cause,
                "give `resume` the trainer that began the run, or use `fit`",
            ));
        }
        let baseline = Baseline::of::<H, _>(&model.parameters, feed)?;
        check_start::<H, T>(&baseline.independent, &feed.sample)?;
        model.adopt(&baseline.independent);
        // Weights of zero are a saddle, which a later `fit` must break.
        (model.schema, model.given.w) = (feed.schema.clone(), false);
        Ok(())
    }
}
