//! The engine's errors as exceptions.

use efh::{Error, ErrorKind};
use pyo3::exceptions::{PyFileNotFoundError, PyOSError, PyValueError};
use pyo3::prelude::*;

/// Parts of remedies that name Rust's methods, with what to do in Python.
const IN_PYTHON: [(&str, &str); 13] = [
    ("`TableOptions::new().decimal_comma(false)`", "`decimal_comma=False`"),
    ("`TableOptions::new().date_order(DateOrder::DayFirst)`", "`dayfirst=True`"),
    (", list it in `Csv::missing`,", ", make it NaN,"),
    ("`TableOptions::column`", "`units`"),
    (
        "declare it with `Csv::labels` for the first fit",
        "make the column categorical before the rows are split",
    ),
    ("as `Csv::labels` does", "as a categorical dtype does"),
    (
        "in a data set make its numbers labels with `with_categories` or `Csv::categories`",
        "leave the number of categories out",
    ),
    ("call this on `model.given_total(total)?`", "pass `total`"),
    (
        "if the columns are not in the blocks' order, list them in it with `model.set_column_names([…])`",
        "`visible` may be a dict with a family for each column",
    ),
    ("`Pcd`", "`trainer=\"pcd\"`"),
    ("`Cd`", "`trainer=\"cd\"`"),
    ("`Exact`", "`trainer=\"exact\"`"),
    ("`MaximumLikelihood`", "`trainer=\"maximum_likelihood\"`"),
];

/// How a message ends its cause if the system says that there is no such file.
const NOT_FOUND: &str = "(os error 2)";

pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    let remedy =
        IN_PYTHON.iter().fold(error.remedy().to_owned(), |text, (rust, python)| text.replace(rust, python));
    let message = message.strip_suffix(error.remedy()).unwrap_or(&message).to_owned() + &remedy;
    match error.kind() {
        ErrorKind::Io if error.cause().ends_with(NOT_FOUND) => PyFileNotFoundError::new_err(message),
        ErrorKind::Io => PyOSError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
