//! Maximum likelihood and inference, for any model whose hidden layer has few states, with or without covariates.
//!
//! The rows become `cases`, and the parameters a vector of `coordinates` in which every natural parameter is linear. The
//! `likelihood` has its gradient and `curvature` in those, and an `ascent` climbs it from several `starts`. The `covariance`
//! and the `checks` of a fit make its `summary`, and `resampling` refits it to other rows.

mod ascent;
mod cases;
mod checks;
mod coordinates;
mod covariance;
mod curvature;
mod likelihood;
mod maximum;
mod quantities;
mod report;
mod resampling;
mod starts;
mod summary;

pub use maximum::{Maximum, MaximumLikelihood};
pub use report::{Dependence, Parameter, Part, PatternFit, Standing, Summary};
pub use resampling::RatioTest;
