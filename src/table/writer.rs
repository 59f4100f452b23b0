//! Values as the cells of a data set.

use std::collections::HashMap;

use efh_engine::Dataset;
use efh_engine::internals::DatasetBuilder;
use efh_runtime::Result;

use super::variable::Value;

/// The labels of a text column, to which new ones are added.
#[derive(Clone)]
struct Words {
    labels: Vec<String>,
    codes: HashMap<String, usize>,
}

pub(super) struct Writer(Vec<Option<Words>>);

impl Writer {
    /// Columns without labels hold numbers.
    pub fn new(columns: impl Iterator<Item = Option<Vec<String>>>) -> Self {
        let words = |labels: Vec<String>| Words { codes: labels.iter().cloned().zip(0..).collect(), labels };
        Self(columns.map(|labels| labels.map(words)).collect())
    }

    /// Has a column write `text` as a label that it has already, in whatever spelling.
    pub fn alias(&mut self, column: usize, text: &str, code: usize) {
        self.0[column].iter_mut().for_each(|words| _ = words.codes.entry(text.into()).or_insert(code));
    }

    pub fn cell(&mut self, column: usize, value: &Value<'_>) -> Result<f64> {
        let Some(Words { labels, codes }) = &mut self.0[column] else {
            return value.number().or_else(|error| value.flag().map(f64::from).map_err(|_| error));
        };
        let text = value.text();
        let code = codes.get(&*text).copied().unwrap_or_else(|| {
            codes.insert(text.to_string(), labels.len());
            labels.push(text.to_string());
            labels.len() - 1
        });
        Ok(code as f64)
    }

    pub fn finish(self, mut builder: DatasetBuilder, names: Option<&[String]>) -> Result<Dataset> {
        for (column, words) in self.0.into_iter().enumerate() {
            words
                .into_iter()
                .filter(|words| !words.labels.is_empty())
                .for_each(|words| builder.set_labels(column, words.labels));
        }
        names.into_iter().try_fold(builder.finish()?, Dataset::with_names)
    }
}
