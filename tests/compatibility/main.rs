//! Programs and files from each release. `README.md` says when one may change.

// A later release may deprecate what it must keep.
#![allow(deprecated)]

mod api_1;
mod api_2;
mod api_3;
mod format_1;
mod format_2;
mod saved;
