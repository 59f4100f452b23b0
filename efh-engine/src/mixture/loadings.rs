//! Two quadratic layers as factor analysis: x = mean + loadings · z + noise, with z standard normal.

use efh_runtime::numeric::Precise;
use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::{DMatrix, DVector};

use super::component::covariance;
use crate::model::Model;

/// A model of two quadratic layers, as x = mean + loadings · z + noise with z standard normal.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FactorAnalysis {
    /// Each column's mean.
    pub mean: DVector<f64>,
    /// A row for each column and a column for each factor. The factors are rotated so that they are also
    /// independent given x, and come strongest first.
    pub loadings: DMatrix<f64>,
    /// Each column's variance given the factors.
    pub noise_variances: DVector<f64>,
    /// The mean of h, and what takes its deviations to z.
    hidden_mean: DVector<f64>,
    whitening: DMatrix<f64>,
}

impl Model {
    pub fn factor_analysis(&self) -> Result<FactorAnalysis> {
        self.factors().ok_or_else(|| {
            let cause = format!(
                "{} has no loadings, as its layers are not both normal with only x coupled",
                self.spec.finite_z.model
            );
            Error::new(ErrorKind::Unavailable, cause, "read its weights with `w` or `terms`")
        })
    }

    pub fn factor_scores(&self, data: &crate::Dataset) -> Result<DMatrix<f64>> {
        let (factors, mut features) =
            (self.factor_analysis()?, DMatrix::zeros(data.rows(), self.feature_count()));
        self.transform(data, Precise::Double(features.as_mut_slice()))?;
        features.row_iter_mut().for_each(|mut row| row -= factors.hidden_mean.transpose());
        Ok(features * factors.whitening.transpose())
    }

    fn factors(&self) -> Option<FactorAnalysis> {
        let parameters = self.parameters.converted::<f64>();
        let (visible, hidden) = (&parameters.visible, &parameters.hidden);
        (visible.layout.is_quadratic() && hidden.layout.is_quadratic() && parameters.finite_z.is_proper)
            .then_some(())?;
        let (noise, conditional) =
            (covariance(&visible.layout, &visible.bias)?, covariance(&hidden.layout, &hidden.bias)?);
        let (mut x, mut h) = (visible.bias.clone(), hidden.bias.clone());
        visible.write_means(&visible.bias, &mut x);
        hidden.write_means(&hidden.bias, &mut h);
        let [x, h] = [(visible, x), (hidden, h)].map(|(layer, means)| {
            DVector::from_iterator(layer.layout.columns, layer.layout.coupled_order.iter().map(|&p| means[p]))
        });
        let (w, precision) = (self.w(), conditional.cholesky()?.inverse());
        let response = &noise * &w;
        let marginal = (&precision - w.tr_mul(&response)).cholesky()?;
        let hidden_mean = marginal.solve(&(precision * h + w.tr_mul(&x)));
        let mean = &x + &response * &hidden_mean + DVector::from_column_slice(&visible.origin);
        let root = marginal.inverse().cholesky()?.unpack();
        let rotation = (root.transpose() * w.tr_mul(&response) * &root).symmetric_eigen();
        let mut order: Vec<usize> = (0..w.ncols()).collect();
        order.sort_by(|&a, &b| rotation.eigenvalues[b].total_cmp(&rotation.eigenvalues[a]));
        let colouring = root * rotation.eigenvectors.select_columns(&order);
        let (loadings, whitening) = (response * &colouring, colouring.try_inverse()?);
        let order = self.schema.order(mean.len());
        Some(FactorAnalysis {
            mean: mean.select_rows(&order),
            loadings: loadings.select_rows(&order),
            noise_variances: noise.diagonal().select_rows(&order),
            hidden_mean,
            whitening,
        })
    }
}
