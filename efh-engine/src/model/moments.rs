//! The moments of the hybrid joint and of the model, and the two cross-entropies.

use efh_runtime::contract::Side;
use efh_runtime::error::too_large;
use efh_runtime::matrix::dot;
use efh_runtime::parameters::{Parameters, Sums};
use efh_runtime::units::MOST_TERMS;
use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::{DMatrix, DVector};

use super::natural::{coupled_matrix, in_unit_order};
use super::{Model, stored};
use crate::data::Dataset;
use crate::exact::{Hybrid, Summation};
use crate::source::{Input, Picked};

/// ⟨f⟩, ⟨g⟩ and ⟨f gᵀ⟩ under a joint distribution. The gradient is the hybrid joint's minus the model's.
#[derive(Clone)]
pub struct Moments {
    /// The model that they were taken under, for its layout and origins.
    parameters: Parameters<f64>,
    about_origins: Sums,
    about_zero: Sums,
    /// Each total with its share of the rows; one total of 0 in a model that needs none.
    totals: Vec<(f64, f64)>,
}

impl Moments {
    fn new(parameters: Parameters<f64>, about_origins: Sums, totals: Vec<(f64, f64)>) -> Result<Self> {
        let mut about_zero = about_origins.clone();
        about_zero.restore_origins(&parameters.visible);
        if !about_zero.visible.iter().chain(&about_zero.hidden).all(|moment| moment.is_finite()) {
            return Err(too_large::<f64>("a moment"));
        }
        Ok(Self { parameters, about_origins, about_zero, totals })
    }

    /// ⟨f⟩, laid out as `Model::theta`.
    pub fn visible(&self) -> DVector<f64> {
        in_unit_order(&self.parameters.visible.layout, &self.about_zero.visible)
    }

    /// ⟨g⟩, laid out as `Model::lambda`. Where a total multiplies λ, it is a factor here too.
    pub fn hidden(&self) -> DVector<f64> {
        in_unit_order(&self.parameters.hidden.layout, &self.about_zero.hidden)
    }

    /// ⟨f gᵀ⟩, laid out as `Model::w`.
    pub fn cross(&self) -> DMatrix<f64> {
        coupled_matrix(&self.parameters.visible.layout, &self.parameters.hidden.layout, |i, j| {
            self.about_zero.cross.get(i, j)
        })
    }
}

impl std::fmt::Debug for Moments {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Moments")
            .field("visible", &self.visible().as_slice())
            .field("hidden", &self.hidden().as_slice())
            .finish_non_exhaustive()
    }
}

impl Model {
    pub fn hybrid_moments(&self, data: &Dataset) -> Result<Moments> {
        let (source, parameters) = (self.source(Side::Visible, data.raw())?, self.parameters.converted());
        Hybrid::expect_exact(&parameters, &source)?;
        let (mut hybrid, mut sums) = (Hybrid::new(&parameters), Sums::new(&parameters));
        hybrid.add_moments(&parameters, &source, Picked::Counted, 1.0 / source.counted() as f64, &mut sums);
        hybrid.totals.sort_by(|a, b| a.0.total_cmp(&b.0));
        let equal = hybrid
            .totals
            .chunk_by(|a, b| a.0 == b.0)
            .map(|equal| (equal[0].0, equal.iter().map(|row| row.1).sum()));
        let totals =
            if parameters.visible.layout.total_scales_lambda { equal.collect() } else { vec![(0.0, 1.0)] };
        Moments::new(parameters, sums, totals)
    }

    pub fn moments(&self) -> Result<Moments> {
        let parameters = self.parameters.converted();
        let mut summation = Summation::new(&parameters, MOST_TERMS)?;
        let mut sums = Sums::new(&parameters);
        summation.total = self.chosen_total()?;
        summation.add_moments(&parameters, 1.0, &mut sums)?;
        Moments::new(parameters, sums, vec![(summation.total, 1.0)])
    }

    pub fn marginal_cross_entropy(&self, data: &Dataset) -> Result<f64> {
        Ok(-self.log_likelihood(data)?)
    }

    pub fn joint_cross_entropy(&self, moments: &Moments) -> Result<f64> {
        if !stored!(&self.parameters, own => own.has_layout_of(&moments.parameters)) {
            return Err(Error::new(
                ErrorKind::Shape,
                "the moments belong to a model of another shape",
                "take them from one like this",
            ));
        }
        let (mut parameters, sums) = (self.parameters.converted::<f64>(), &moments.about_origins);
        parameters.move_origin(&moments.parameters.visible.origin);
        let mut summation = Summation::new(&parameters, MOST_TERMS / moments.totals.len() as u64)?;
        let mut entropy = -dot(&parameters.visible.bias, &sums.visible)
            - dot(&parameters.hidden.bias, &sums.hidden)
            - dot(parameters.w().values(), sums.cross.values());
        for &(total, share) in &moments.totals {
            summation.total = total;
            entropy += share * summation.log_z(&parameters)?;
        }
        Ok(entropy)
    }
}
