//! The four classic models against brute force, finite differences and their textbook formulas.

#[path = "../common/mod.rs"]
mod common;

mod enumeration;
mod gradient;
mod limits;
mod sampling;
mod scores;
mod sizes;
mod steps;
mod terms;
mod textbook;
mod training;
