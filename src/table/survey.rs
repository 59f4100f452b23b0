//! One pass over the rows, which notes what each column holds.

use efh_engine::Dataset;
use efh_engine::internals::{Labels, Supply, Tally, truth};
use efh_runtime::Result;
use efh_runtime::numeric::{Draws, Stream};

use super::columns::Columns;
use super::dummies::Flags;

/// The most rows in which dummies are looked for.
const FLAGGED_ROWS: usize = 1 << 17;

pub(super) struct Survey {
    pub columns: Columns,
    pub contents: Vec<Contents>,
    pub rows: usize,
}

#[derive(Clone)]
pub(super) struct Contents {
    pub numbers: Tally,
    pub labels: Vec<String>,
    /// The number of rows of each label, and their weight.
    pub rows: Vec<(usize, f64)>,
    /// Once a chunk has had other labels than the first.
    known: Option<Labels>,
    /// While every value is off or on.
    pub flags: Option<Flags>,
}

impl Survey {
    pub fn of(rows: Supply<'_>) -> Result<Self> {
        let (mut found, mut stream) = (None, Stream::new(0, [0; 3]));
        rows.each(&mut |data| found.get_or_insert_with(|| Self::new(data)).add(data, &mut stream))?;
        Ok(found.expect("a pass without chunks is an error"))
    }

    fn new(data: &Dataset) -> Self {
        let empty = Contents {
            numbers: Tally::default(),
            labels: Vec::new(),
            rows: Vec::new(),
            known: None,
            flags: Some(Flags::default()),
        };
        Self { columns: Columns::of(data), contents: vec![empty; data.columns()], rows: 0 }
    }

    fn add(&mut self, data: &Dataset, stream: &mut Stream) -> Result<()> {
        let places = self.columns.places_in(data, &|_| true)?;
        let codes = self.contents.iter_mut().zip(&places).enumerate().map(|(column, (contents, place))| {
            let codes = place.and_then(|place| data.labels(place)).map(|labels| contents.take_labels(labels));
            codes.transpose().map_err(|error| self.columns.at(error, column))
        });
        let codes = codes.collect::<Result<Vec<_>>>()?;
        for row in 0..data.rows() {
            let weight = data.weight(row);
            if weight == 0.0 {
                continue;
            }
            self.rows += 1;
            let slot = if self.rows <= FLAGGED_ROWS {
                self.rows - 1
            } else {
                (stream.uniform() * self.rows as f64) as usize
            };
            for ((contents, place), codes) in self.contents.iter_mut().zip(&places).zip(&codes) {
                let cell = place.and_then(|place| data.get(row, place));
                let flag = cell.map(|cell| contents.add(cell, codes.as_deref(), weight));
                contents.flags.take_if(|_| flag == Some(None));
                if let Some(flags) = contents.flags.as_mut().filter(|_| slot < FLAGGED_ROWS) {
                    flags.set(slot, flag.flatten());
                }
            }
        }
        Ok(())
    }
}

impl Contents {
    /// The place of each of a chunk's labels among all so far.
    fn take_labels(&mut self, theirs: &[String]) -> Result<Vec<usize>> {
        let mut codes = Vec::from_iter(0..theirs.len());
        if self.labels.is_empty() {
            self.labels = theirs.to_vec();
        } else if !self.labels.starts_with(theirs) {
            let known = self.known.get_or_insert_with(|| Labels::declared(&self.labels));
            known.extend(theirs)?;
            codes = theirs.iter().map(|label| known.admit(label)).collect();
            self.labels.extend_from_slice(&known.spellings()[self.labels.len()..]);
        }
        self.rows.resize(self.labels.len(), (0, 0.0));
        Ok(codes)
    }

    /// Tells whether the cell is on or off, if it is either and that still matters.
    fn add(&mut self, cell: f64, codes: Option<&[usize]>, weight: f64) -> Option<bool> {
        let Some(code) = codes.map(|codes| codes[cell as usize]) else {
            self.numbers.add(cell, weight);
            return (cell == 0.0 || cell == 1.0).then_some(cell == 1.0);
        };
        self.rows[code] = (self.rows[code].0 + 1, self.rows[code].1 + weight);
        self.flags.as_ref().and_then(|_| truth(&self.labels[code])).map(|truth| truth == 1)
    }

    pub fn is_text(&self) -> bool {
        self.rows.iter().any(|rows| rows.0 > 0)
    }

    /// Each text that occurs, with its number of rows and their weight. Numbers are written out, from a sample of them.
    pub fn texts(&self) -> Vec<(String, usize, f64)> {
        let labelled = self.labels.iter().zip(&self.rows).filter(|own| own.1.0 > 0);
        let mut texts =
            Vec::from_iter(labelled.map(|(label, &(count, weight))| (label.clone(), count, weight)));
        let labels = texts.len();
        for same in self.numbers.sorted().chunk_by(|a, b| a.0 == b.0) {
            let (text, weight) = (same[0].0.to_string(), same.iter().map(|value| value.1).sum::<f64>());
            match texts[..labels].iter_mut().find(|own| own.0 == text) {
                Some(own) => (own.1, own.2) = (own.1 + same.len(), own.2 + weight),
                None => texts.push((text, same.len(), weight)),
            }
        }
        texts
    }
}
