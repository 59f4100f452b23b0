//! EM: each step solves model moments = hybrid moments for the parameters.

mod components;
mod factors;
mod matching;
mod report;
mod run;
mod seeding;
mod settings;
mod shared;
mod standing;
mod steps;

pub use report::{EmReport, Floor};
pub use settings::{Em, Start};
