//! `efh._engine`, which the estimators in `python/efh` are written over. `_engine.pyi` documents its functions.
//!
//! Its objects never change, so threads may share them: a fit returns a new model.

mod arrays;
mod declaration;
mod errors;
mod families;
mod model;
mod opened;
mod partitions;
mod rows;
mod saved;
mod spec;
mod table;
mod trainers;
mod work;

#[pyo3::pymodule]
mod _engine {
    #[pymodule_export]
    use crate::declaration::Declaration;
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::opened::{from_bytes, load};
    #[pymodule_export]
    use crate::partitions::{answer, merge};
    #[pymodule_export]
    use crate::rows::{Rows, match_labels};
    #[pymodule_export]
    use crate::table::Table;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
