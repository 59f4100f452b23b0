//! Filling a table's gaps.

use std::collections::HashMap;

use efh_engine::internals::DatasetBuilder;
use efh_engine::{Dataset, Imputation, Inference};
use efh_runtime::Result;
use efh_runtime::numeric::{Draws, Stream};

use super::Table;

use super::reader::{Reader, draw_among};
use super::variable::{Coding, Value, Variable};
use super::writer::Writer;

/// A draw has one chain where a mean has several, and can afford a longer one.
const DRAWING_SWEEPS: usize = 200;

impl Table {
    /// The data with every gap in a modelled column filled in from the rest of its row. All else stays as it is.
    ///
    /// `Mean` and `MostLikely` both give a number or a date its mean, rounded as the column is, and any other cell its
    /// most likely value.
    ///
    /// # Errors
    /// The data lacks a modelled column, or a cell is not of its column's kind.
    pub fn impute(&self, data: &Dataset, imputation: Imputation) -> Result<Dataset> {
        let places = Reader::new(&self.plan, data, None)?.places;
        // A column that has no words in this data must be able to take them.
        let texts =
            self.plan.variables.iter().filter(|own| own.is_text && !matches!(own.coding, Coding::Dummies(_)));
        let bare =
            texts.filter_map(|own| places[own.columns[0]]).filter(|&place| data.labels(place).is_none());
        let bare =
            Vec::from_iter(bare.filter(|&place| (0..data.rows()).any(|row| data.is_missing(row, place))));
        let data = &if bare.is_empty() { data.clone() } else { data.with_categories(bare)? };

        let reader = Reader::new(&self.plan, data, None)?;
        let mut filling = Filling::new(self, data, &reader);
        match imputation {
            Imputation::Draw { seed } => self.draw_gaps(&reader, seed, &mut filling)?,
            _ => self.guess_gaps(&reader, &mut filling)?,
        }
        filling.finish()
    }

    fn guess_gaps(&self, reader: &Reader<'_>, filling: &mut Filling<'_>) -> Result<()> {
        let (codes, mut outcome) = (reader.codes()?, Ok(()));
        self.model.engine.each_gap(&codes, &mut |row, index, probabilities| {
            let variable = &self.plan.variables[index];
            outcome = outcome.clone().and_then(|()| {
                let open = open_categories(reader, variable, row)?;
                let mut probabilities = probabilities.to_vec();
                open.iter().for_each(|open| {
                    (0..probabilities.len())
                        .filter(|code| !open.contains(code))
                        .for_each(|code| probabilities[code] = -1.0)
                });
                match open.as_deref() {
                    Some([]) => filling
                        .fill(variable, row, &mut |member| variable.coding.decode(member, usize::MAX, 0.0)),
                    _ => filling.fill(variable, row, &mut |member| {
                        variable.coding.best_guess(member, &probabilities)
                    }),
                }
            });
        })?;
        outcome?;
        // One dummy that is on settles the others.
        for (index, variable) in self.plan.variables.iter().enumerate().filter(|own| own.1.columns.len() > 1)
        {
            for (row, code) in (0..codes.rows()).filter_map(|row| Some((row, codes.get(row, index)?))) {
                filling
                    .fill(variable, row, &mut |member| variable.coding.decode(member, code as usize, 0.0))?;
            }
        }
        Ok(())
    }

    fn draw_gaps(&self, reader: &Reader<'_>, seed: u64, filling: &mut Filling<'_>) -> Result<()> {
        let (mut stream, mut settled) = (Stream::new(seed, [u64::MAX, 0, 0]), HashMap::new());
        // The model knows nothing of dummies that are partly observed, so they are drawn first.
        if self.plan.variables.iter().any(|variable| variable.columns.len() > 1) {
            self.model.engine.each_gap(&reader.codes()?, &mut |row, index, probabilities| {
                match open_categories(reader, &self.plan.variables[index], row) {
                    Ok(Some(open)) if open.is_empty() => settled.insert((row, index), None),
                    Ok(Some(open)) if open.len() < probabilities.len() => {
                        settled.insert((row, index), Some(draw_among(&open, probabilities, &mut stream)))
                    }
                    _ => None,
                };
            })?;
        }
        let codes = reader.codes_with(None, &mut |row, index, coded| {
            coded.code = settled.get(&(row, index)).copied().unwrap_or(coded.code)
        })?;
        let mut model = self.model.clone();
        model.set_inference(Inference::chains(DRAWING_SWEEPS, 0))?;
        let drawn = model.impute(&codes, Imputation::Draw { seed })?;
        for row in 0..drawn.rows() {
            for (index, variable) in self.plan.variables.iter().enumerate() {
                let code = drawn.get(row, index).filter(|_| settled.get(&(row, index)) != Some(&None));
                filling.fill(variable, row, &mut |member| {
                    variable.coding.decode(
                        member,
                        code.map_or(usize::MAX, |code| code as usize),
                        stream.uniform(),
                    )
                })?;
            }
        }
        Ok(())
    }
}

/// Those that a row's dummies leave open, if the variable has dummies.
fn open_categories(reader: &Reader<'_>, variable: &Variable, row: usize) -> Result<Option<Vec<usize>>> {
    let Coding::Dummies(dummies) = &variable.coding else { return Ok(None) };
    reader.fitting(variable, dummies, row).map(Some)
}

/// The cells that are to be put in the data's gaps.
struct Filling<'a> {
    data: &'a Dataset,
    places: &'a [Option<usize>],
    writer: Writer,
    /// Each one's place in the data, row by row, and its value.
    cells: Vec<(usize, f64)>,
}

impl<'a> Filling<'a> {
    fn new(table: &Table, data: &'a Dataset, reader: &'a Reader<'_>) -> Self {
        let mut writer =
            Writer::new((0..data.columns()).map(|place| data.labels(place).map(<[String]>::to_vec)));
        for Variable { columns, coding, .. } in &table.plan.variables {
            for (member, place) in columns
                .iter()
                .enumerate()
                .filter_map(|(member, &column)| Some((member, reader.places[column]?)))
            {
                for (code, label) in data.labels(place).unwrap_or_default().iter().enumerate() {
                    let own = match coding {
                        Coding::Numbers(..) => None,
                        Coding::Labels(vocabulary) => {
                            vocabulary.find(label).map(|label| &vocabulary.labels[label].0)
                        }
                        Coding::Dummies(dummies) => Value::Text(label.into())
                            .flag()
                            .ok()
                            .map(|flag| &dummies.words[member][usize::from(flag)]),
                    };
                    own.into_iter().for_each(|own| writer.alias(place, own, code));
                }
            }
        }
        Self { data, places: &reader.places, writer, cells: Vec::new() }
    }

    /// Fills those of a variable's cells that are missing in a row.
    fn fill<'v>(
        &mut self,
        variable: &Variable,
        row: usize,
        value: &mut dyn FnMut(usize) -> Value<'v>,
    ) -> Result<()> {
        for (member, &column) in variable.columns.iter().enumerate() {
            if let Some(place) = self.places[column].filter(|&place| self.data.is_missing(row, place)) {
                let cell = self
                    .writer
                    .cell(place, &value(member))
                    .map_err(|error| self.data.at_cell(error, row, place))?;
                self.cells.push((row * self.data.columns() + place, cell));
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Dataset> {
        let (data, mut builder) = (self.data, DatasetBuilder::new(self.data.columns())?);
        self.cells.sort_unstable_by_key(|cell| cell.0);
        let (mut filled, mut cells) = (self.cells.into_iter().peekable(), vec![0.0; data.columns()]);
        for row in 0..data.rows() {
            for (place, cell) in cells.iter_mut().enumerate() {
                let own = filled.next_if(|cell| cell.0 == row * data.columns() + place);
                *cell = own.map(|own| own.1).or(data.get(row, place)).unwrap_or(f64::NAN);
            }
            builder.push_with_gaps(&cells)?;
        }
        data.weights().into_iter().try_fold(self.writer.finish(builder, data.names())?, Dataset::with_weights)
    }
}
