//! No result depends on the number of threads.

#[allow(unused_macros, unused_imports)]
#[path = "../common/mod.rs"]
mod common;

mod scoring;
