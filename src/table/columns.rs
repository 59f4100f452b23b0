//! A table's columns, and where they are in some data.

use std::collections::HashMap;

use efh_engine::Dataset;
use efh_engine::internals::{Key, folded, listed, numbered_name};
use efh_runtime::{Error, ErrorKind, Result};

#[derive(Clone)]
pub(crate) struct Columns {
    pub names: Option<Vec<String>>,
    pub count: usize,
}

impl Columns {
    pub(super) fn of(data: &Dataset) -> Self {
        Self { names: data.names().map(<[String]>::to_vec), count: data.columns() }
    }

    pub(super) fn find(&self, key: &Key<'_>) -> Result<usize> {
        key.find(self.names.as_deref(), self.count)
    }

    pub(super) fn name(&self, column: usize) -> String {
        self.names.as_ref().map_or_else(|| numbered_name(column), |names| names[column].clone())
    }

    pub(super) fn at(&self, error: Error, column: usize) -> Error {
        error.at_column(column, self.names.as_ref().map(|names| &*names[column]))
    }

    /// The data's column for each: by name, or else by place. Only one that is not `needed` may be absent.
    pub(super) fn places_in(
        &self,
        data: &Dataset,
        needed: &dyn Fn(usize) -> bool,
    ) -> Result<Vec<Option<usize>>> {
        let is_numbered =
            |names: &[String]| names.iter().enumerate().all(|(column, name)| *name == numbered_name(column));
        let Some((own, theirs)) = self
            .names
            .as_deref()
            .zip(data.names())
            .filter(|(own, theirs)| own != theirs && !is_numbered(theirs))
        else {
            let cause = format!("the data has {} columns and the table has {}", data.columns(), self.count);
            let error =
                Error::new(ErrorKind::Shape, cause, "give the columns that it was fitted to, or name them");
            return if data.columns() == self.count {
                Ok((0..self.count).map(Some).collect())
            } else {
                Err(error)
            };
        };
        let mut places = HashMap::<String, Vec<usize>>::new();
        theirs
            .iter()
            .enumerate()
            .for_each(|(place, name)| places.entry(folded(name)).or_default().push(place));
        let place = |(column, name): (usize, &String)| {
            let found = match places.remove(&folded(name)).as_deref() {
                Some(&[place]) => return Ok(Some(place)),
                _ if !needed(column) => return Ok(None),
                Some(_) => "several",
                None => "none",
            };
            let cause = format!("the table has a column {name:?}, and the data has {found} of that name");
            Err(Error::new(
                ErrorKind::Shape,
                cause,
                format!(
                    "give every modelled column once, if only with gaps; the data's are {}",
                    listed(theirs)
                ),
            ))
        };
        own.iter().enumerate().map(place).collect()
    }
}
