//! Models whose layers are both plain bits, which is what other libraries store.

use efh_runtime::contract::{Form, Interval, Side, Support};
use efh_runtime::spec::ModelSpec;
use efh_runtime::{Error, ErrorKind, Result};

use super::Model;

impl Model {
    /// A model of these sizes, if each layer is one block of 0/1 units whose size is free or the same.
    pub fn of_bits(spec: ModelSpec, visible: usize, hidden: usize) -> Result<Self> {
        let sizes = [free_size(&spec, Side::Visible, visible)?, free_size(&spec, Side::Hidden, hidden)?];
        Self::new(spec, &sizes.iter().flatten().map(std::slice::from_ref).collect::<Vec<_>>())
    }
}

/// The layer's argument to `new`, if it takes one.
fn free_size(spec: &ModelSpec, side: Side, units: usize) -> Result<Option<usize>> {
    let (family, sizes, name) =
        (&spec.families[side as usize][0], &spec.sizes[side as usize], &spec.finite_z.model);
    let is_bits = sizes.len() == 1
        && [Support::List(&[0.0, 1.0]), Support::Integers(Interval(0.0, 1.0))].contains(&family.support)
        && matches!(&family.statistics[..], [only] if only.form == Form::Identity && only.coupled)
        && (family.log_base(&[0.0]) - family.log_base(&[1.0])).abs() < 1e-12;
    if !is_bits {
        let cause = format!("the {side} layer of {name} is not one block of plain 0/1 units");
        let remedy = "declare both layers as one block with support [0, 1], statistic x and no base measure";
        return Err(Error::new(ErrorKind::Unavailable, cause, remedy));
    }
    match sizes[0].columns {
        Some(declared) if declared != units => {
            let cause = format!("the number of {side} units is {units}, and {name} declares {declared}");
            Err(Error::new(ErrorKind::Shape, cause, "declare that size, or leave it to run time"))
        }
        declared => Ok(declared.is_none().then_some(units)),
    }
}
