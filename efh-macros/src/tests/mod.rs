//! The compiler's tests that run in process, from tokens to tokens.

mod snapshots;
