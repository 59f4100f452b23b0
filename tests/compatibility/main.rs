//! Programs and files from each release. See `README.md`: nothing here is ever edited.

// A later release may deprecate what it must keep.
#![allow(deprecated)]

mod api_1;
mod format_1;
