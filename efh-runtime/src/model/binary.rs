//! Models whose layers are both plain bits, which is what other libraries store.

use super::Model;
use crate::contract::{Form, Harmonium, Interval, Side, Size, Support};
use crate::layer::Layer;
use crate::numeric::Float;
use crate::{Error, ErrorKind, Result};

impl<H: Harmonium, T: Float> Model<H, T> {
    /// A model of these sizes, if each layer is one block of 0/1 units whose size is free or the same.
    #[doc(hidden)]
    pub fn of_bits(visible: usize, hidden: usize) -> Result<Self> {
        let sizes = [
            free_size::<H, H::Visible>(Side::Visible, H::VISIBLE, visible)?,
            free_size::<H, H::Hidden>(Side::Hidden, H::HIDDEN, hidden)?,
        ];
        Self::with_sizes(&sizes.iter().flatten().map(std::slice::from_ref).collect::<Vec<_>>())
    }
}

/// The layer's argument to `new`, if it takes one.
fn free_size<H: Harmonium, L: Layer>(side: Side, sizes: &[Size], units: usize) -> Result<Option<usize>> {
    let family = L::family(0);
    let is_bits = sizes.len() == 1
        && [Support::List(&[0.0, 1.0]), Support::Integers(Interval(0.0, 1.0))].contains(&family.support)
        && matches!(family.statistics, [only] if only.form == Form::Identity && only.coupled)
        && (L::log_base(0, &[0.0]) - L::log_base(0, &[1.0])).abs() < 1e-12;
    if !is_bits {
        let cause = format!("the {side} layer of {} is not one block of plain 0/1 units", H::NAME);
        let remedy = "declare both layers as one block with support [0, 1], statistic x and no base measure";
        return Err(Error::new(ErrorKind::Unavailable, cause, remedy));
    }
    match sizes[0].columns {
        Some(declared) if declared != units => {
            let cause = format!("the number of {side} units is {units}, and {} declares {declared}", H::NAME);
            Err(Error::new(ErrorKind::Shape, cause, "declare that size, or leave it to run time"))
        }
        declared => Ok(declared.is_none().then_some(units)),
    }
}
