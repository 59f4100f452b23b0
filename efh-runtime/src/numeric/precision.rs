//! Passing between code that is generic over the precision and code that is compiled once for both.

use std::any::Any;

/// Something in one precision or the other.
#[derive(Clone, Copy, Debug)]
pub enum Precise<S, D> {
    Single(S),
    Double(D),
}

/// Whichever of the two has the type that is asked for. An optimised build decides that as it compiles.
#[inline(always)]
pub fn of_precision<'a, R: Any>(single: &'a dyn Any, double: &'a dyn Any) -> &'a R {
    single.downcast_ref().or(double.downcast_ref()).expect("there are only two precisions")
}
