//! The contract between the compiler and the runtime for one family: what generated code states and implements.

mod family;
mod scalar;
mod vector;

pub use efh_theory::finite::{Constraint, Tail};
pub use efh_theory::{Interval, MAX_STATISTICS, Side};
pub use family::{Family, Form, Kernel, Order, Statistic, Support};
pub use scalar::ScalarFamily;
pub use vector::VectorFamily;
