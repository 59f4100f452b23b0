//! Inference for rows with missing cells, which are more latent variables.
//!
//! Given the hidden layer, a missing unit adds A(θ̂) to the exponent and A′(θ̂) to the statistics. An
//! incomplete row's posterior is therefore a weighted set of hidden states: all those of a finite layer, a
//! few points of a Gaussian one, or those that clamped Gibbs chains visit. All of it is computed in `f64`.

mod clamped;
mod completer;
mod factorisations;
mod gaps;

mod moments;
mod normal;
mod posterior;
mod route;
mod sampler;
mod states;
mod summary;

pub(crate) use completer::Completer;
pub(crate) use gaps::Gaps;

pub(crate) use moments::StateSums;
pub(crate) use posterior::Posterior;
pub use route::Inference;
pub(crate) use route::{Gapped, Job, MOST_SWEEPS, Route};
pub(crate) use summary::{Means, add_probabilities};
