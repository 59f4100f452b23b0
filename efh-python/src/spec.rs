//! A saved model's blocks, from the compiled families.

use efh::{Assembly, Extent, Result, Side};
use efh_engine::internals::{Saved, SavedBlock, Values};
use efh_runtime::spec::ModelSpec;

use crate::families::find;

pub fn assembly(name: &str, improper: bool) -> Assembly {
    if improper { Assembly::new(name).improper() } else { Assembly::new(name) }
}

/// The spec that a file was saved from.
pub fn spec_of<const TAKES_MEANS: bool>(saved: &Saved) -> Result<ModelSpec> {
    let mut assembly = assembly(&saved.name, saved.improper);
    for (side, blocks) in Side::BOTH.into_iter().zip(&saved.layers) {
        for SavedBlock { family, coupled, columns, categories, .. } in blocks {
            let family = find(family, coupled)?;
            let size =
                if categories.is_empty() { Extent::Columns(*columns) } else { categories.clone().into() };
            assembly = match side {
                Side::Visible if TAKES_MEANS => assembly.visible(&family.taking_means(), size),
                Side::Visible => assembly.visible(&family, size),
                Side::Hidden => assembly.hidden(&family, size),
            };
        }
    }
    match saved.tensors.get("theta").map(|theta| &theta.values) {
        Some(Values::Double(_)) => assembly.spec::<f64>(),
        _ => assembly.spec::<f32>(),
    }
}
