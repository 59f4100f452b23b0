//! Rows of data as the categories of a table's variables.

use std::cell::RefCell;
use std::collections::hash_map::{Entry, HashMap};

use efh_engine::internals::{DatasetBuilder, Supply};
use efh_engine::{Chunks, Data, Dataset};
use efh_runtime::Result;
use efh_runtime::numeric::{Draws, Stream};

use super::dummies::Dummies;
use super::plan::Plan;
use super::variable::{Coded, Coding, Value, Variable};

pub(super) struct Reader<'a> {
    plan: &'a Plan,
    data: &'a Dataset,
    /// The data's column for each of the table's.
    pub places: Vec<Option<usize>>,
    /// For each of the table's columns that is text in the data, what each label that was met means.
    labels: Vec<Option<RefCell<HashMap<usize, Coded>>>>,
}

impl<'a> Reader<'a> {
    /// The `ignored` variable counts as missing, and need not be in the data.
    pub fn new(plan: &'a Plan, data: &'a Dataset, ignored: Option<usize>) -> Result<Self> {
        let mut codings = vec![None; plan.columns.count];
        for (_, variable) in plan.variables.iter().enumerate().filter(|own| Some(own.0) != ignored) {
            variable.columns.iter().for_each(|&column| codings[column] = Some(&variable.coding));
        }
        let mut places = plan.columns.places_in(data, &|column| codings[column].is_some())?;
        places.iter_mut().zip(&codings).for_each(|(place, coding)| *place = coding.and(*place));
        let labels = places.iter().map(|&place| data.labels(place?).map(|_| RefCell::default()));
        Ok(Self { plan, data, labels: labels.collect(), places })
    }

    /// `None` if the cell is missing.
    fn cell(&self, coding: &Coding, row: usize, column: usize) -> Result<Option<Coded>> {
        let Some((place, cell)) =
            self.places[column].and_then(|place| Some((place, self.data.get(row, place)?)))
        else {
            return Ok(None);
        };
        let coded = match &self.labels[column] {
            Some(known) => match known.borrow_mut().entry(cell as usize) {
                Entry::Occupied(known) => Ok(*known.get()),
                Entry::Vacant(new) => coding
                    .encode(&Value::Text(self.data.label(row, place).unwrap_or_default().into()))
                    .map(|coded| *new.insert(coded)),
            },
            None => coding.encode(&Value::Number(cell)),
        };
        coded.map(Some).map_err(|error| self.data.at_cell(error, row, place))
    }

    /// The categories that a row's dummies can be in.
    pub fn fitting(&self, variable: &Variable, dummies: &Dummies, row: usize) -> Result<Vec<usize>> {
        let flag = |&column: &usize| {
            Ok(self.cell(&variable.coding, row, column)?.map(|coded| coded.code == Some(1)))
        };
        Ok(dummies.fitting(&variable.columns.iter().map(flag).collect::<Result<Vec<_>>>()?))
    }

    /// Dummies that leave several categories open get a draw from the shares of those if there is a `stream`. To
    /// call them missing would tell against the categories that gaps hide most often.
    pub fn read(&self, variable: &Variable, row: usize, stream: Option<&mut Stream>) -> Result<Coded> {
        let Coding::Dummies(dummies) = &variable.coding else {
            return Ok(self.cell(&variable.coding, row, variable.columns[0])?.unwrap_or(Coded::MISSING));
        };
        let (fitting, known) = (self.fitting(variable, dummies, row)?, (-dummies.novelty).ln_1p());
        Ok(match (&fitting[..], stream) {
            ([], _) => Coded::new(None, dummies.novelty.ln() - variable.columns.len() as f64 * 2_f64.ln()),
            (&[only], _) => Coded::new(Some(only), known),
            (all, _) if all.len() == dummies.shares.len() => Coded::MISSING,
            (open, Some(stream)) => Coded::new(Some(draw_among(open, &dummies.shares, stream)), known),
            (open, None) => {
                Coded::new(None, known + open.iter().map(|&code| dummies.shares[code]).sum::<f64>().ln())
            }
        })
    }

    /// The model's rows, with the data's weights. `visit` sees each row's variables in turn, and may change them.
    pub fn codes_with(
        &self,
        mut stream: Option<Stream>,
        visit: &mut dyn FnMut(usize, usize, &mut Coded),
    ) -> Result<Dataset> {
        let variables = &self.plan.variables;
        let (mut builder, mut codes) = (DatasetBuilder::new(variables.len())?, vec![0.0; variables.len()]);
        for row in 0..self.data.rows() {
            for (index, (code, variable)) in codes.iter_mut().zip(variables).enumerate() {
                let mut coded = self.read(variable, row, stream.as_mut())?;
                visit(row, index, &mut coded);
                *code = coded.code.map_or(f64::NAN, |code| code as f64);
            }
            builder.push_with_gaps(&codes)?;
        }
        self.data.weights().into_iter().try_fold(builder.finish()?, Dataset::with_weights)
    }

    pub fn codes(&self) -> Result<Dataset> {
        self.codes_with(None, &mut |_, _, _| {})
    }

    /// The same for training.
    pub fn training_codes(&self) -> Result<Dataset> {
        self.codes_with(Some(Stream::new(0, [0; 3])), &mut |_, _, _| {})
    }
}

/// The codes of any rows. A stream stays one.
pub(super) fn coded<'d>(
    rows: Supply<'d>,
    code: impl Fn(&Dataset) -> Result<Dataset> + Send + Sync + Copy + 'd,
) -> Result<Box<dyn Data + 'd>> {
    Ok(match rows {
        Supply::Whole(data) => Box::new(code(data)?),
        Supply::Stream(chunks) => {
            Box::new(Chunks::new(move || chunks.reopen().map(move |chunk| code(&chunk?))))
        }
    })
}

/// One of the `open` categories, in proportion to its share.
pub(super) fn draw_among(open: &[usize], shares: &[f64], stream: &mut Stream) -> usize {
    let mut left = stream.uniform() * open.iter().map(|&code| shares[code]).sum::<f64>();
    let reached = open.iter().find(|&&code| {
        left -= shares[code];
        left < 0.0
    });
    *reached.unwrap_or(&open[open.len() - 1])
}
