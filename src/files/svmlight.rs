//! The svmlight format: on each line a label, then `index:value` for each value that is not zero.

use std::path::Path;

use efh_engine::internals::DatasetBuilder;
use efh_engine::{Chunks, Dataset};
use efh_runtime::{Error, ErrorKind, Result};

use super::bytes::Input;
use super::lines::{Lines, quoted};
use super::rows::{Rows, check_chunk, no_rows};

/// A chunk ends early with so many rows and values, which take some 200 MB.
const MAX_CHUNK_ENTRIES: usize = 1 << 24;

/// Reads svmlight (LIBSVM) files, gzipped or not, into sparse rows.
///
/// A file states neither its width nor its first index, and guesses would differ between the files of one
/// data set, so both are given.
#[derive(Clone, Copy, Debug)]
pub struct Svmlight {
    columns: usize,
    first_index: usize,
}

impl Svmlight {
    /// For files of `columns` columns, the first of which has the index `first_index`: 0 or 1.
    pub fn new(columns: usize, first_index: usize) -> Self {
        Self { columns, first_index }
    }

    /// Reads the rows and their labels. Comments, blank lines and `qid` are passed over, indices may come
    /// in any order, and a label alone is a row of zeros. A row with several labels or none has NaN for its
    /// label, and [`read_multilabel`](Self::read_multilabel) gives them all.
    ///
    /// # Errors
    /// The file cannot be read or has no rows, a label or value is not a finite number, or an index is
    /// repeated or out of range.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<(Dataset, Vec<f64>)> {
        self.read_labelled(path.as_ref(), |labels| if let &[only] = labels { only } else { f64::NAN })
    }

    /// The same with a list of labels for each row, as in `1,3 2:1`. It may be empty.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    pub fn read_multilabel(&self, path: impl AsRef<Path>) -> Result<(Dataset, Vec<Vec<f64>>)> {
        self.read_labelled(path.as_ref(), <[f64]>::to_vec)
    }

    fn read_labelled<L>(&self, path: &Path, keep: fn(&[f64]) -> L) -> Result<(Dataset, Vec<L>)> {
        self.check()?;
        Input::whole(path, |input| {
            let mut labels = Vec::new();
            let rows = self.read_while(&mut Lines::new(&input)?, |label, _| {
                labels.push(keep(label));
                true
            })?;
            Ok((rows.ok_or_else(no_rows)?, labels))
        })
    }

    /// Reads a file of any size, `rows` rows at a time and without their labels. A chunk ends early once its
    /// rows and values number 2²⁴.
    ///
    /// # Errors
    /// The file cannot be read or has no rows, `rows` is zero, or the first row is bad. A later bad row is an
    /// error in its chunk.
    pub fn chunks(&self, path: impl AsRef<Path>, rows: usize) -> Result<Chunks<'static>> {
        self.check()?;
        check_chunk(rows, 0)?;
        Input::streamed(path.as_ref(), |input| {
            self.read_while(&mut Lines::new(&input)?, |_, _| false)?.ok_or_else(no_rows)?;
            Ok(File { format: *self, input }.into_chunks(rows))
        })
    }

    fn check(&self) -> Result<()> {
        if self.first_index > 1 {
            let cause = format!("the first index is {}", self.first_index);
            return Err(Error::new(ErrorKind::Setting, cause, "give the number of columns, and then 0 or 1"));
        }
        DatasetBuilder::sparse(self.columns).map(drop)
    }

    /// Reads rows for as long as `wants_more` says, given the last one's labels and its number of values.
    fn read_while(
        &self,
        lines: &mut Lines,
        mut wants_more: impl FnMut(&[f64], usize) -> bool,
    ) -> Result<Option<Dataset>> {
        let (mut builder, mut cells, mut has_rows) =
            (DatasetBuilder::sparse(self.columns)?, Vec::new(), false);
        while lines.advance()? {
            // Only a comment can hold other text than ASCII without being refused.
            let label = self.parse_line(&String::from_utf8_lossy(lines.line()), &mut cells);
            let Some(label) = label.map_err(|error| error.at_line(lines.number()))? else { continue };
            builder.push_sparse(&cells);
            has_rows = true;
            if !wants_more(&label, cells.len()) {
                break;
            }
        }
        has_rows.then(|| builder.finish()).transpose()
    }

    /// Fills `cells` in ascending order and returns the labels, if the line holds a row.
    fn parse_line(&self, line: &str, cells: &mut Vec<(usize, f64)>) -> Result<Option<Vec<f64>>> {
        let mut words = line.split_once('#').map_or(line, |(row, _)| row).split_whitespace().peekable();
        if words.peek().is_none() {
            return Ok(None);
        }
        let label = |word| number(word, "label", "start each line with a number, and a comment with `#`");
        let labels = words.next_if(|word| !word.contains(':')).into_iter().flat_map(|list| list.split(','));
        let labels = labels.map(label).collect::<Result<_>>()?;
        words.next_if(|word| word.strip_prefix("qid:").is_some_and(|id| id.parse::<i64>().is_ok()));
        cells.clear();
        for word in words {
            cells.push(self.parse_cell(word)?);
            // A row with more cells than columns repeats an index.
            if cells.len() > self.columns {
                break;
            }
        }
        cells.sort_unstable_by_key(|cell| cell.0);
        if let Some(pair) = cells.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let cause = format!("the index {} is repeated", pair[0].0 + self.first_index);
            return Err(Error::new(ErrorKind::Format, cause, "give each index once in a line"));
        }
        Ok(Some(labels))
    }

    fn parse_cell(&self, word: &str) -> Result<(usize, f64)> {
        let parts =
            word.split_once(':').and_then(|(index, value)| Some((index.parse::<usize>().ok()?, value)));
        let Some((index, value)) = parts else {
            let cause = format!("{} is not an index and a value", quoted(word));
            return Err(Error::new(ErrorKind::Format, cause, "write cells as in `3:0.5`, between spaces"));
        };
        let indices = self.first_index..=self.first_index + self.columns - 1;
        if !indices.contains(&index) {
            let cause = format!("the index {index} is not from {} to {}", indices.start(), indices.end());
            let remedy = "check the number of columns and the first index given to `Svmlight::new`";
            return Err(Error::new(ErrorKind::Shape, cause, remedy));
        }
        Ok((
            index - self.first_index,
            number(value, "value", "write it as in `3:0.5`, with a decimal point")?,
        ))
    }
}

struct File {
    format: Svmlight,
    input: Input,
}

impl Rows for File {
    type Pass = Lines;

    fn input(&self) -> &Input {
        &self.input
    }

    fn start(&self) -> Result<Lines> {
        Lines::new(&self.input)
    }

    fn next(&self, lines: &mut Lines, rows: usize) -> Result<Option<Dataset>> {
        let (mut read, mut entries) = (0, 0);
        self.format.read_while(lines, |_, values| {
            (read, entries) = (read + 1, entries + 1 + values);
            read < rows && entries < MAX_CHUNK_ENTRIES
        })
    }
}

fn number(word: &str, role: &str, remedy: &str) -> Result<f64> {
    word.parse().ok().filter(|value: &f64| value.is_finite()).ok_or_else(|| {
        Error::new(ErrorKind::Value, format!("the {role} {} is not a finite number", quoted(word)), remedy)
    })
}
