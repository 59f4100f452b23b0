//! The one error type: a kind, a place, a cause and a remedy.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use crate::numeric::Float;

/// The result of anything in efh that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read or written.
    Io,
    /// A file is not in the form that was asked for.
    Format,
    /// Sizes or columns do not fit each other.
    Shape,
    /// A value is not finite, is outside its column's support, or is too large for its type.
    Value,
    /// A setting is outside its range.
    Setting,
    /// Parameters are outside their domain, or would make Z infinite.
    Constraint,
    /// Training left the finite numbers. The model holds its last good parameters.
    Diverged,
    /// The work or the input is past a stated limit.
    Limit,
    /// The model's structure has no such quantity, or no exact way to it.
    Unavailable,
    /// A line of a family's declaration disagrees with the family's definition.
    Declaration,
    /// The callback of `watch` stopped work that has no partial result. Nothing has changed.
    Stopped,
    /// A program's own failure, from [`Error::other`].
    Other,
}

/// An error that names its place, its cause and its remedy.
///
/// The wording may change between releases: match on the [`kind`](Self::kind).
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    file: Option<PathBuf>,
    line: Option<u64>,
    row: Option<usize>,
    column: Option<usize>,
    column_name: Option<String>,
    cause: String,
    remedy: String,
    source: Option<Source>,
}

/// Errors are compared by their words, which include their source's.
#[derive(Clone)]
struct Source(Arc<dyn std::error::Error + Send + Sync>);

impl PartialEq for Source {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Source {}

impl Error {
    /// A program's own failure, for a callback or a source of `Chunks` to return. It takes
    /// a message or an error, which [`source`](std::error::Error::source) gives back.
    ///
    /// ```
    /// # use efh_runtime::{Error, ErrorKind};
    /// let error = "many".parse::<f64>().map_err(Error::other).unwrap_err();
    /// assert_eq!((error.kind(), error.to_string()), (ErrorKind::Other, "invalid float literal".into()));
    /// ```
    pub fn other(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::wrapping(ErrorKind::Other, cause.into())
    }

    fn wrapping(kind: ErrorKind, source: Box<dyn std::error::Error + Send + Sync>) -> Self {
        let mut error = Self::new(kind, source.to_string(), "");
        error.0.source = Some(Source(source.into()));
        error
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file at fault.
    pub fn file(&self) -> Option<&Path> {
        self.0.file.as_deref()
    }

    /// The line of the file at fault, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// The row of data at fault, counted from 0.
    pub fn row(&self) -> Option<usize> {
        self.0.row
    }

    /// The column of data at fault, counted from 0.
    pub fn column(&self) -> Option<usize> {
        self.0.column
    }

    /// Why the operation failed.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// What to do about it. It is empty in an error that was made from a program's own.
    pub fn remedy(&self) -> &str {
        &self.0.remedy
    }
}

/// Constructors, which the other crates share.
#[doc(hidden)]
impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            file: None,
            line: None,
            row: None,
            column: None,
            column_name: None,
            cause: cause.into(),
            remedy: remedy.into(),
            source: None,
        }))
    }

    pub fn in_file(mut self, file: &Path) -> Self {
        self.0.file = Some(file.to_owned());
        self
    }

    /// Says which part of the input the cause is about.
    pub fn concerning(mut self, part: &str) -> Self {
        self.0.cause = format!("in {part}, {}", self.0.cause);
        self
    }

    pub fn at_line(mut self, line: u64) -> Self {
        self.0.line = Some(line);
        self
    }

    pub fn at_row(mut self, row: usize) -> Self {
        self.0.row = Some(row);
        self
    }

    pub fn at_column(mut self, column: usize, name: Option<&str>) -> Self {
        self.0.column = Some(column);
        self.0.column_name = name.map(str::to_owned);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let details = &*self.0;
        let column = details.column.map(|column| match &details.column_name {
            Some(name) => format!("column {column} ({name:?})"),
            None => format!("column {column}"),
        });
        let place = [
            details.file.as_ref().map(|file| file.display().to_string()),
            details.line.map(|line| format!("line {line}")),
            details.row.map(|row| format!("row {row}")),
            column,
        ];
        let place: Vec<_> = place.into_iter().flatten().collect();
        if !place.is_empty() {
            write!(formatter, "{}: ", place.join(", "))?;
        }
        let joint = if details.remedy.is_empty() { "" } else { "; " };
        write!(formatter, "{}{joint}{}", details.cause, details.remedy)
    }
}

// `main` prints a returned error with `Debug`, so that too is the sentence.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{self} [{:?}]", self.0.kind)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&*self.0.source.as_ref()?.0)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::wrapping(ErrorKind::Io, error.into())
    }
}

/// "1 row" or "2 rows", for a message.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A number for a message, with an exponent in place of a long run of zeros.
pub fn shown(value: f64) -> String {
    if value == 0.0 || (1e-6..1e16).contains(&value.abs()) { value.to_string() } else { format!("{value:e}") }
}

/// Refuses a setting unless it is `valid`.
pub fn require(valid: bool, name: &str, value: impl fmt::Display, remedy: &str) -> Result<()> {
    if valid { Ok(()) } else { Err(Error::new(ErrorKind::Setting, format!("{name} is {value}"), remedy)) }
}

/// The error for a result that left the numbers of `T`.
pub fn too_large<T: Float>(what: &str) -> Error {
    let remedy = "rescale the data, make the parameters smaller, or, if the model is in f32, use f64";
    Error::new(ErrorKind::Value, format!("{what} is too large for {}", T::NAME), remedy)
}

/// The error for contents that no save has written.
pub fn damaged(kind: ErrorKind, cause: impl Into<String>) -> Error {
    Error::new(kind, cause, "get an undamaged copy, or save the model again")
}

/// Why `value`, which is `widened` as an `f64`, is no cell.
pub fn unfit(value: &dyn fmt::Debug, widened: f64) -> Error {
    let (cause, remedy) = if widened.is_finite() {
        ("has more digits than an f64 holds", "subtract an offset from the column, or round it with `as f64`")
    } else if widened.is_nan() {
        (
            "is not a finite number",
            "write a missing cell as `None` among `Option`s, or hide it with `with_missing`",
        )
    } else {
        ("is not a finite number", "replace it, or leave its row out")
    };
    Error::new(ErrorKind::Value, format!("{value:?} {cause}"), remedy)
}
