//! The baseline that training starts from.

use efh_runtime::{Error, ErrorKind, Result};

use super::{Callback, Mode, Sealed, Trainer, check_start};
use crate::feed::Feed;
use crate::model::{Model, stored};

/// Sets W to zero, and each visible unit to match its column's moments: the baseline that a model must beat.
///
/// Discrete and constant columns count one more row of nearby values, so an unseen value has a finite score.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Independent {}

impl Sealed for Independent {}

impl Trainer for Independent {
    type Report = ();

    fn train(&self, model: &mut Model, feed: &Feed<'_>, mode: Mode, _: Callback<'_, ()>) -> Result<()> {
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
        let baseline = stored!(&model.parameters, own => feed.baseline(own))?;
        check_start(model, &baseline.independent, &feed.sample)?;
        model.adopt(&baseline.independent);
        // Weights of zero are a saddle, which a later `fit` must break.
        (model.schema, model.given.w) = (feed.schema.clone(), false);
        Ok(())
    }
}
