//! A model one row at a time, for a training loop or a sampler of your own.
//!
//! A [`RowModel`] holds the parameters, and a [`State`] one row of each layer. The model's methods run the
//! functions that the macro emitted, on the calling thread. Once a state has been used, setting it, the conditionals,
//! the free energy and the steps along a gradient do not allocate.
//!
//! The short drivers over them are [`RowModel::sweep`], [`Contrastive`] and [`RowModel::log_z`].

mod contrastive;
mod exact;
mod gradient;
mod model;
mod state;

pub use contrastive::Contrastive;
pub use gradient::Gradient;
pub use model::RowModel;
pub use state::{Random, State, Take};
