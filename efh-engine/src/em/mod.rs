//! EM: each step solves model moments = hybrid moments for the parameters.

mod components;
mod divergence;
mod factors;
mod islands;
mod matching;
mod moves;
mod report;
mod run;
mod sample;
mod seeding;
mod settings;
mod shared;
mod standing;
mod start;
mod steps;

pub(crate) use islands::Islands;
pub use report::{EmReport, Floor};
pub(crate) use sample::candidates;
pub use settings::{Em, Start};
pub(crate) use steps::moments;
