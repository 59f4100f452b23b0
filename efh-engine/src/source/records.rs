//! Records to a data set, and back.

use efh_runtime::record::{RecordReader, RecordWriter};
use efh_runtime::{Record, Result};

use super::translation::Takes;
use super::{NewLabels, Schema};
use crate::data::{Dataset, DatasetBuilder};

impl Dataset {
    /// A row for each record, with the fields' names and the enums' labels. `None` is a missing cell.
    ///
    /// # Errors
    /// There is no record, or a field holds NaN, an infinity or an integer that an `f64` cannot hold exactly.
    pub fn from_records<'a, R: Record>(records: impl IntoIterator<Item = &'a R>) -> Result<Self> {
        let columns = R::spec::<f32>().record_columns();
        let mut builder = DatasetBuilder::new(columns.len())?;
        let mut writer = RecordWriter { columns: &columns, cells: Vec::new() };
        for (row, record) in records.into_iter().enumerate() {
            writer.cells.clear();
            record.write_fields(&mut writer).map_err(|error| {
                let column = writer.cells.len();
                error.at_row(row).at_column(column, Some(&columns[column].name))
            })?;
            builder.push_with_gaps(&writer.cells)?;
        }
        Schema::of_record(&columns).finish(builder)
    }

    /// The rows as records. Columns are found by name, or by place if they have none, and labels by their text.
    /// An integer field of a real-valued family is rounded. Rounding, to an integer or to an `f32`, never takes
    /// a value out of its family's support.
    ///
    /// # Errors
    /// A column is absent, a label is unknown, a value does not fit its field's type, or a cell is missing
    /// and its field is not an `Option`.
    pub fn to_records<R: Record>(&self) -> Result<Vec<R>> {
        self.records(true)
    }

    /// The same without rounding, for rows that were observed rather than drawn.
    #[doc(hidden)]
    pub fn to_exact_records<R: Record>(&self) -> Result<Vec<R>> {
        self.records(false)
    }

    fn records<R: Record>(&self, rounds: bool) -> Result<Vec<R>> {
        let columns = R::spec::<f32>().record_columns();
        let takes = columns.iter().map(|column| Takes::new(column.support, column.categories));
        let binding =
            Schema::of_record(&columns).bind_columns(self, columns.len(), takes, NewLabels::Refuse)?;
        let mut cells = vec![0.0; columns.len()];
        let record = |row| {
            cells.iter_mut().enumerate().for_each(|(column, cell)| *cell = binding.cell(self, row, column));
            let mut reader = RecordReader { columns: &columns, cells: &cells, taken: 0, rounds };
            R::read_fields(&mut reader)
                .map_err(|error| self.at_cell(error, row, binding.column(reader.taken - 1)))
        };
        (0..self.rows()).map(record).collect()
    }
}
