//! Rows of data, as models read them.
