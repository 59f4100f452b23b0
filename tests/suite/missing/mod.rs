//! Inference and training with missing cells.

#[allow(unused_macros, unused_imports)]
mod brute_force;
mod chains;
mod edges;
mod independence;
mod models;
mod training;
