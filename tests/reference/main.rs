//! Checks the compiled families and models against values computed with mpmath at 60 digits.
//!
//! The files are read from this folder, or from the folder in `EFH_REFERENCE` when that is set.

mod answers;
mod catalogue;
mod compare;
mod families;
mod json;
mod mixtures;
mod models;
mod own_families;
