//! Drawing a table's rows.

use efh_engine::internals::{DatasetBuilder, Value as Held};
use efh_engine::{Samples, Sampling};
use efh_runtime::numeric::{Draws, Stream};
use efh_runtime::{Error, ErrorKind, Result, Side};

use super::Table;
use super::variable::{Coding, Notation, Value};
use super::writer::Writer;

impl Table {
    /// Draws rows with the columns of the training data. Those that are left out of the model are empty.
    ///
    /// A [`clamp`](Sampling::clamp) or a [`clamp_label`](Sampling::clamp_label) holds a column at a value, and the
    /// others are drawn given it. A date is held by its text.
    ///
    /// # Errors
    /// A clamp does not suit its column, or as for [`Model::sample`](crate::Model::sample).
    pub fn sample(&self, count: usize, sampling: &Sampling) -> Result<Samples> {
        let (plan, (in_codes, held)) = (&self.plan, self.clamps(sampling)?);
        let mut samples = self.model.sample(count, &in_codes)?;
        let mut labels = vec![None; plan.columns.count];
        for variable in plan.variables.iter().filter(|variable| variable.is_text) {
            for (member, &column) in variable.columns.iter().enumerate() {
                labels[column] = Some(match &variable.coding {
                    Coding::Numbers(..) => Vec::new(),
                    Coding::Labels(vocabulary) => {
                        vocabulary.labels.iter().map(|label| label.0.clone()).collect()
                    }
                    Coding::Dummies(dummies) => dummies.words[member].to_vec(),
                });
            }
        }
        let (mut writer, mut builder) =
            (Writer::new(labels.into_iter()), DatasetBuilder::new(plan.columns.count)?);
        let (mut cells, mut stream) =
            (vec![f64::NAN; plan.columns.count], Stream::new(sampling.parts().2, [u64::MAX, 1, 0]));
        for row in 0..count {
            for (index, variable) in plan.variables.iter().enumerate() {
                let code = samples.visible.get(row, index).unwrap_or_default() as usize;
                for (member, &column) in variable.columns.iter().enumerate() {
                    let value = held[column]
                        .clone()
                        .unwrap_or_else(|| variable.coding.decode(member, code, stream.uniform()));
                    cells[column] = writer.cell(column, &value)?;
                }
            }
            builder.push_with_gaps(&cells)?;
        }
        samples.visible = writer.finish(builder, plan.columns.names.as_deref())?;
        Ok(samples)
    }

    /// The settings with their clamps in codes, and the value that each column is held at within its category.
    fn clamps<'s>(&'s self, sampling: &'s Sampling) -> Result<(Sampling, Vec<Option<Value<'s>>>)> {
        let (plan, (mut in_codes, clamps, _)) = (&self.plan, sampling.parts());
        let (mut held, mut flags) = (vec![None; plan.columns.count], vec![None; plan.columns.count]);
        for clamp in clamps {
            let value = match &clamp.value {
                &Held::Number(number) => Value::Number(number),
                Held::Label(label) => Value::Text(label.into()),
            };
            if clamp.side == Side::Hidden {
                let unit = clamp.column.find(None, self.model.columns(Side::Hidden))?;
                in_codes = in_codes.clamp(Side::Hidden, unit, value.number()?);
                continue;
            }
            let column = plan.columns.find(&clamp.column)?;
            let (index, placed) = (plan.variable_of(column)?.0, |error| plan.columns.at(error, column));
            let coding = &plan.variables[index].coding;
            let code = coding.encode(&value).map_err(placed)?.code.ok_or_else(|| {
                let cause = format!("{:?} is not a label that the table knows", value.text());
                placed(Error::new(ErrorKind::Value, cause, "give one that the training data has"))
            })?;
            held[column] = match coding {
                Coding::Numbers(_, Some(Notation::Dates(_))) => Some(value),
                Coding::Numbers(_, notation) => Some(coding.show(value.on_line(notation.as_ref())?)),
                Coding::Labels(vocabulary) => vocabulary
                    .find(&value.text())
                    .map(|label| Value::Text((&vocabulary.labels[label].0).into())),
                Coding::Dummies(_) => {
                    flags[column] = Some(code == 1);
                    continue;
                }
            };
            in_codes = in_codes.clamp(Side::Visible, index, code as f64);
        }
        for (index, variable) in plan.variables.iter().enumerate() {
            let flags = Vec::from_iter(variable.columns.iter().map(|&column| flags[column]));
            if let Coding::Dummies(dummies) = &variable.coding
                && flags.iter().any(Option::is_some)
            {
                let [only] = dummies.fitting(&flags)[..] else {
                    let error = Error::new(
                        ErrorKind::Setting,
                        "the clamped dummies do not leave exactly one category",
                        "hold one of them at 1",
                    );
                    return Err(plan.columns.at(error, variable.columns[0]));
                };
                in_codes = in_codes.clamp(Side::Visible, index, only as f64);
            }
        }
        Ok((in_codes, held))
    }
}
