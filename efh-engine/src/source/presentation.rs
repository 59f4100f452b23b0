//! Visible rows as plain numbers, in the form that a program gives and gets them: in the order of the model's first
//! data, with labels that are numbers standing for themselves, and with a bin shown by its mean.

use efh_runtime::matrix::with_scratch;
use efh_runtime::units::Layout;
use efh_runtime::{Error, ErrorKind, Result};

use super::binding::Binding;
use super::schema::Schema;
use super::translation::{Translation, label_number};

#[derive(Clone, Default)]
pub(crate) struct Presentation {
    binding: Binding,
    /// For some of the layer's columns, the number that each code stands for.
    numbers: Vec<(usize, Vec<f64>)>,
    /// Some column has both numbers and words for labels, so plain numbers cannot hold it.
    refusal: Option<Error>,
}

impl Presentation {
    pub fn of(schema: &Schema, layout: &Layout) -> Self {
        let (mut this, mut translations) = (Self::default(), Vec::new());
        for (&column, labels) in schema.labels.iter().flatten().filter(|_| !schema.takes_codes) {
            let numbers = || labels.iter().map(|label| label_number(label));
            if numbers().zip(0..).all(|(number, code)| number.is_none_or(|number| number == f64::from(code)))
            {
                continue;
            }
            let (translation, unit) = (Translation::of_numbers(labels), layout.unit_of(column));
            let numbers =
                Vec::from_iter(numbers().flatten().filter(|&number| translation.get(number).is_some()));
            if Some(numbers.len()) == unit.states() {
                this.numbers.push((column, numbers));
            } else {
                let cause = "only some of the column's categories are numbers, so a slice's number may be a label or a code";
                let error = Error::new(
                    ErrorKind::Value,
                    cause,
                    "give a `Dataset`, or give codes to `model.in_codes()`",
                );
                this.refusal = Some(schema.at_column(error, column));
            }
            translations.resize(layout.columns, None);
            translations[column] = Some(translation);
        }
        let mut binding = Binding::new(&schema.places, layout.columns, translations);
        if !schema.takes_codes {
            binding = binding.with_bins(&schema.bins);
        }
        this.numbers.extend(
            binding
                .bins()
                .map(|(column, bins)| (column, (0..bins.count()).map(|bin| bins.mean(bin)).collect())),
        );
        Self { binding, ..this }
    }

    /// Rows are the layer's cells as they stand.
    pub fn is_plain(&self) -> bool {
        self.binding.is_identity()
    }

    /// How a slice is read.
    pub(super) fn binding(&self) -> Result<Binding> {
        self.refusal.clone().map_or_else(|| Ok(self.binding.clone()), Err)
    }

    /// What a number means in the layer's `column`.
    pub fn cell(&self, column: usize, number: f64) -> Option<f64> {
        self.binding.translated(column, number)
    }

    /// Rewrites rows of the layer's cells, each `columns` long.
    pub fn show(&self, cells: &mut [f64], columns: usize) {
        for row in cells.chunks_exact_mut(columns).filter(|_| !self.is_plain()) {
            for (column, numbers) in &self.numbers {
                row[*column] = numbers
                    .get(row[*column] as usize)
                    .copied()
                    .filter(|_| !row[*column].is_nan())
                    .unwrap_or(f64::NAN);
            }
            with_scratch(columns, |own| {
                own.copy_from_slice(row);
                own.iter().enumerate().for_each(|(column, &cell)| row[self.binding.column(column)] = cell);
            });
        }
    }
}
