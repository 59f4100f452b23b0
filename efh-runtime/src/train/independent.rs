//! The baseline that training starts from.

use super::start::{Baseline, check_start};
use super::{Callback, Sealed, Trainer};
use crate::Result;
use crate::contract::Harmonium;
use crate::data::Dataset;
use crate::model::Model;
use crate::numeric::Float;
use crate::state::Source;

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
        data: &Dataset,
        _: Callback<'_, (), H, T>,
    ) -> Result<()> {
        let schema = model.schema.completed_from(data, &model.parameters.visible.layout);
        let source = Source::for_training(data, &schema, &model.parameters.visible)?;
        let baseline = Baseline::of::<H, _>(&model.parameters, &source)?;
        check_start::<H, T>(&baseline.independent, &source)?;
        model.adopt(&baseline.independent);
        // Weights of zero are a saddle, which a later `fit` must break.
        (model.schema, model.given.w) = (schema, false);
        Ok(())
    }
}
