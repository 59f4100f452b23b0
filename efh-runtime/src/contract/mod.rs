//! The contract between the compiler and the runtime: what generated code states and implements.

mod family;
mod harmonium;
mod scalar;
mod vector;

pub use family::{Family, Form, Interval, Kernel, Statistic, Support};
pub use harmonium::{Constraint, Count, CountList, Harmonium, Side, Size};
pub use scalar::ScalarFamily;
pub use vector::VectorFamily;
