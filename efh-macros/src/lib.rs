//! The compiler behind `#[harmonium]`.
