//! Training, samples and likelihoods on clusters that no chain crosses.

mod automatic;
mod balance;
mod estimates;
mod training;
#[path = "../../../benches/clustered/truth.rs"]
mod truth;
