//! Vectors against scalar arithmetic, in both precisions and at every instruction set.

mod draws;
mod functions;

mod variates;
