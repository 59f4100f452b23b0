//! Most of the tests, in one program so that what they share is compiled once. Those that need a process, an
//! allocator or crate-wide lints of their own lie beside this folder.

#[path = "../common/mod.rs"]
mod common;
mod memory;

mod annealing;
mod assembly;
mod clustered;
mod covariates;
mod declarations;
mod defaults;
mod exactness;
mod excerpts;
mod families;
mod faults;
mod files;
mod imports;
mod labels;
mod missing;
mod mixtures;
mod narrow;
mod options;
mod own_families;
mod pictures;
mod retrieval;
mod rows;
mod sampling;
mod saving;
mod sequences;
mod sparse;
mod structures;
mod tables;
mod threads;
