//! Columns by name, and columns of labels.

use std::borrow::Cow;

use efh_runtime::{Error, ErrorKind, Result};

use super::dataset::Header;
use super::{Dataset, DatasetBuilder, Labels, folded};

/// `name0` for `name_0`: the other name under which an array's column is found.
pub fn without_underscore(name: &str) -> Option<String> {
    let (stem, index) = name.rsplit_once('_')?;
    // After a digit, `x1_0` would be taken for `x10`.
    let is_clear = index.parse::<usize>().is_ok() && !stem.ends_with(|letter: char| letter.is_ascii_digit());
    is_clear.then(|| format!("{stem}{index}"))
}

/// What a written file calls a column that has no name.
pub fn numbered_name(column: usize) -> String {
    format!("column_{column}")
}

/// A column's index as a `usize`, or its name in any letter case. Programs cannot implement it.
pub trait ColumnKey: Sealed {}

/// Programs cannot import it, so its `find` never hides that of a string.
pub trait Sealed {
    fn key(&self) -> Key<'_>;

    fn find(&self, names: Option<&[String]>, columns: usize) -> Result<usize> {
        self.key().find(names, columns)
    }
}

#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub enum Key<'a> {
    Index(usize),
    Name(Cow<'a, str>),
}

#[doc(hidden)]
impl Key<'_> {
    pub fn into_owned(self) -> Key<'static> {
        match self {
            Self::Index(index) => Key::Index(index),
            Self::Name(name) => Key::Name(name.into_owned().into()),
        }
    }

    #[inline]
    pub fn find(&self, names: Option<&[String]>, columns: usize) -> Result<usize> {
        match *self {
            Self::Index(index) if index < columns => Ok(index),
            Self::Index(index) => Err(super::select::outside("column", columns).at_column(index, None)),
            Self::Name(ref name) => find_name(name, names.unwrap_or_default()),
        }
    }
}

fn find_name(name: &str, names: &[String]) -> Result<usize> {
    let wanted = folded(name);
    let mut places = (0..names.len()).filter(|&column| folded(&names[column]) == wanted);
    let (found, remedy) = match (places.next(), places.next()) {
        (Some(column), None) => return Ok(column),
        (None, _) if !names.is_empty() => ("no column is", format!("choose from {}", listed(names))),
        (None, _) => ("no column is", "give the column's index, as the columns have no names".to_owned()),
        _ => ("several columns are", "give the column's index".to_owned()),
    };
    Err(Error::new(ErrorKind::Shape, format!("{found} named {name:?}"), remedy))
}

impl ColumnKey for usize {}
impl ColumnKey for str {}
impl ColumnKey for String {}
impl<K: ColumnKey + ?Sized> ColumnKey for &K {}

impl Sealed for usize {
    fn key(&self) -> Key<'_> {
        Key::Index(*self)
    }
}

impl Sealed for str {
    fn key(&self) -> Key<'_> {
        Key::Name(self.into())
    }
}

impl Sealed for String {
    fn key(&self) -> Key<'_> {
        self.as_str().key()
    }
}

impl<K: Sealed + ?Sized> Sealed for &K {
    fn key(&self) -> Key<'_> {
        K::key(self)
    }
}

/// The first few words, for a message.
pub fn listed(words: &[String]) -> String {
    const SHOWN: usize = 20;
    let shown: Vec<_> = words.iter().take(SHOWN).map(|word| format!("{word:?}")).collect();
    shown.join(", ") + if words.len() > SHOWN { ", …" } else { "" }
}

impl Dataset {
    /// The number of labels of each text column, from left to right: what `new` takes for categorical units.
    pub fn category_counts(&self) -> Vec<usize> {
        self.header.labels.values().map(|labels| labels.len()).collect()
    }

    /// The label in one cell, or `None` if the cell is missing, outside the table or not in a text column.
    pub fn label(&self, row: usize, column: impl ColumnKey) -> Option<&str> {
        let column = column.find(self.names(), self.columns).ok()?;
        Some(&self.labels(column)?[self.get(row, column)? as usize])
    }

    /// Makes text columns of columns whose numbers are really labels, such as years or postcodes.
    /// The labels are the distinct numbers in ascending order. A text column stays as it is.
    ///
    /// # Errors
    /// The data has no such column.
    pub fn with_categories(&self, columns: impl IntoIterator<Item = impl ColumnKey>) -> Result<Self> {
        let (mut header, mut distinct) = (self.header.clone(), Vec::new());
        for key in columns {
            let column = key.find(self.names(), self.columns)?;
            header.labels.entry(column).or_insert_with(|| {
                // Adding zero turns −0 into 0.
                let cell = |row| Some(self.get(row, column)? + 0.0);
                let mut values: Vec<f64> = (0..self.rows).filter_map(cell).collect();
                values.sort_by(f64::total_cmp);
                values.dedup();
                let labels = values.iter().map(f64::to_string).collect();
                distinct.push((column, values));
                labels
            });
        }
        self.rewritten(header, |cells| {
            for (column, values) in &distinct {
                if !cells[*column].is_nan() {
                    cells[*column] = values.partition_point(|&value| value < cells[*column]) as f64;
                }
            }
        })
    }

    /// Puts a text column's labels in this order, which an `Ordinal` unit then takes for theirs. Some need not occur.
    ///
    /// # Errors
    /// The data has no such text column, a label is listed twice, or one of the column's is not listed.
    pub fn with_label_order(
        &self,
        column: impl ColumnKey,
        order: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        let column = column.find(self.names(), self.columns)?;
        let (order, mut header) = (Vec::from_iter(order), self.header.clone());
        let refuse = |cause: String, remedy| {
            Error::new(ErrorKind::Value, cause, remedy).at_column(column, self.header.name(column))
        };
        let own = self
            .labels(column)
            .ok_or_else(|| refuse("the column has no labels".into(), "call `with_categories` first"))?;
        let wanted = Labels::declared(&order);
        if let Some((_, twice)) =
            order.iter().enumerate().find(|(code, label)| wanted.find(label.as_ref()) != Some(*code))
        {
            return Err(refuse(format!("the order has {:?} twice", twice.as_ref()), "list each label once"));
        }
        let code = |label: &String| {
            wanted.find(label).ok_or_else(|| refuse(format!("the order lacks {label:?}"), "list every label"))
        };
        let (codes, mut labels) =
            (own.iter().map(code).collect::<Result<Vec<_>>>()?, wanted.spellings().to_vec());
        codes.iter().zip(own).for_each(|(&code, label)| labels[code].clone_from(label));
        header.labels.insert(column, labels.into());
        self.rewritten(header, |cells| {
            if !cells[column].is_nan() {
                cells[column] = codes[cells[column] as usize] as f64;
            }
        })
    }

    fn rewritten(&self, header: Header, change: impl Fn(&mut [f64])) -> Result<Self> {
        let (mut builder, mut cells) =
            (DatasetBuilder::new(self.columns)?.with_header(header), vec![0.0; self.columns]);
        for row in 0..self.rows {
            self.read_row(row, &mut cells);
            change(&mut cells);
            builder.push_with_gaps(&cells)?;
        }
        Ok(Self { weights: self.weights.clone(), ..builder.finish()? })
    }

    #[doc(hidden)]
    pub fn at_cell(&self, error: Error, row: usize, column: usize) -> Error {
        error.at_row(row).at_column(column, self.header.name(column))
    }
}
