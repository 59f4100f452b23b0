//! A model file of any kind, for a program that learns from the file what it holds.

use std::io::Cursor;
use std::path::Path;

use efh_engine::internals::{Conditional, Saved};
use efh_runtime::Result;
use efh_runtime::spec::ModelSpec;

use super::{CovariatesForm, Extra, TableForm, container, open, read, write, write_to};
use crate::table::Table;

/// Finds the spec for a file's blocks.
type FindSpec = fn(&Saved) -> Result<ModelSpec>;

/// What the Python package saves and opens. It is not for programs.
#[doc(hidden)]
pub enum AnyModel {
    /// With or without covariates.
    Harmonium(Box<Conditional>),
    Table(Box<Table>),
}

impl AnyModel {
    pub fn save(&self, path: &Path, notes: String) -> Result<()> {
        let (saved, extra) = self.parts(false)?;
        write(Ok(Saved { notes: Some(notes), ..saved }), extra, path)
    }

    /// The model and any notes.
    pub fn load(path: &Path, find_spec: FindSpec) -> Result<(Self, Option<String>)> {
        open(path, |mut saved, extra| {
            let notes = saved.notes.take();
            Ok((Self::restore(saved, extra, find_spec)?, notes))
        })
    }

    pub fn to_bytes(&self, with_run: bool) -> Result<Vec<u8>> {
        let (mut bytes, (saved, extra)) = (Vec::new(), self.parts(with_run)?);
        write_to(&mut bytes, &saved, extra).map(|()| bytes)
    }

    pub fn from_bytes(bytes: &[u8], find_spec: FindSpec) -> Result<Self> {
        let file = container::Reader::new(bytes.len() as u64, || Ok(Cursor::new(bytes)))?;
        read(file, |saved, extra| Self::restore(saved, extra, find_spec))
    }

    fn parts(&self, with_run: bool) -> Result<(Saved, Extra)> {
        let (model, extra) = match self {
            Self::Table(table) => (&table.model.engine, Extra::Table(TableForm::of(table))),
            Self::Harmonium(given) if !given.has_covariates() => (&given.model, Extra::None),
            Self::Harmonium(given) => (&given.model, Extra::Covariates(CovariatesForm::of(given)?)),
        };
        Ok((Saved::of(model, with_run)?, extra))
    }

    fn restore(saved: Saved, extra: Extra, find_spec: FindSpec) -> Result<Self> {
        let model = |saved: Saved| find_spec(&saved).and_then(|spec| saved.into_model(spec));
        Ok(match extra {
            Extra::Table(table) => Self::Table(Table::restore(saved, table)?.into()),
            Extra::Covariates(covariates) => Self::Harmonium(covariates.restore(model(saved)?)?.into()),
            Extra::None => Self::Harmonium(Conditional::plain(&model(saved)?).into()),
        })
    }
}

impl Table {
    /// The number of the training data's columns, and their names.
    #[doc(hidden)]
    pub fn columns(&self) -> (usize, Option<&[String]>) {
        (self.plan.columns.count, self.plan.columns.names.as_deref())
    }
}
