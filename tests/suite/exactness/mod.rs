//! The four classic models against brute force, finite differences and their textbook formulas.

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
