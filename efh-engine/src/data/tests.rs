use efh_runtime::{ErrorKind, Result};
use nalgebra::DMatrix;

use super::storage::Layout;
use super::{ColumnSummary, Dataset, DatasetBuilder};

/// Builds `matrix` in both ways, and compares every way of reading with the matrix itself.
fn check(matrix: DMatrix<f64>, layout: Layout) {
    let (rows, columns) = matrix.shape();
    for data in [Dataset::from_matrix(&matrix), Dataset::from_slice(matrix.transpose().as_slice(), columns)] {
        let data = data.unwrap();
        assert_eq!(data.storage.layout(), layout);
        assert_eq!(data.to_matrix(), matrix);
        assert_eq!((data.get(rows, 0), data.get(0, columns)), (None, None));
        let (mut double, mut single) = (vec![9.0; columns], vec![9.0f32; columns]);
        for row in 0..rows {
            data.read_row(row, &mut double);
            data.read_row_as(row, &mut single);
            for (column, &value) in matrix.row(row).iter().enumerate() {
                let read = (data.get(row, column), double[column], single[column]);
                assert_eq!(read, (Some(value), value, value as f32));
            }
            let mut visited = Vec::new();
            data.for_each_nonzero(row, |column, value| visited.push((column, value)));
            assert!(double.iter().copied().enumerate().filter(|cell| cell.1 != 0.0).eq(visited));
        }
        for (column, values) in matrix.column_iter().enumerate() {
            let whole = values.iter().all(|value| value.fract() == 0.0);
            assert_eq!(
                data.summary(column),
                ColumnSummary { min: values.min(), max: values.max(), whole, has_gaps: false }
            );
        }
    }
}

fn scramble(row: usize, column: usize) -> usize {
    (row * 7919 + column * 104_729 + row * column) % 1009
}

#[test]
fn bits_read_back_at_every_width() {
    for columns in [1, 3, 63, 64, 65, 128, 131] {
        let cell = |row, column| f64::from(column == 1 || (column != 2 && scramble(row, column) < 400));
        check(DMatrix::from_fn(37, columns, cell), Layout::Bits);
    }
}

#[test]
fn the_layout_depends_on_the_values_and_not_on_their_order() {
    type Values = fn(usize, usize) -> f64;
    let cases: [(Values, Layout); 8] = [
        (|row, column| (scramble(row, column) % 256) as f64, Layout::Bytes),
        (|row, column| if (row, column) == (39, 3) { 256.0 } else { 7.0 }, Layout::Single),
        (|row, column| if (row, column) == (39, 3) { -1.0 } else { 7.0 }, Layout::Single),
        (|row, column| if row == 0 || column == 1 { column as f64 - 3.5 } else { 0.0 }, Layout::Sparse),
        (|row, column| if row == 0 { 2.0 } else { (scramble(row, column) % 2) as f64 }, Layout::Bytes),
        (|row, column| if row < 20 { 2.0 * f64::from(column == 0) } else { -0.25 }, Layout::Single),
        (|row, column| if (row, column) == (0, 69) { 0.1 } else { row as f64 }, Layout::Double),
        (|row, column| if row < 20 { 0.1 * f64::from(column == 0) } else { 3.0 }, Layout::Double),
    ];
    for (cell, layout) in cases {
        check(DMatrix::from_fn(40, 70, cell), layout);
        check(DMatrix::from_fn(40, 70, |row, column| cell(39 - row, column)), layout);
    }
}

#[test]
fn wholeness_is_right_where_fractions_run_out() {
    let row = |values: &[f64]| DMatrix::from_row_slice(1, values.len(), values);
    check(row(&[8_388_607.5, -8_388_607.5, 8_388_609.0, f32::MAX.into(), 2f64.powi(-140)]), Layout::Single);
    check(row(&[2f64.powi(52) - 0.5, 2f64.powi(52) + 1.0, f64::MAX, -1e-300]), Layout::Double);
}

#[test]
fn every_cell_type_is_exact() -> Result<()> {
    assert_eq!(Dataset::from_rows([[true, false]])?.to_matrix().as_slice(), [1.0, 0.0]);
    assert_eq!(Dataset::from_rows([[255u8, 2]])?.to_matrix().as_slice(), [255.0, 2.0]);
    assert_eq!(Dataset::from_rows([[-16_777_217i32]])?.get(0, 0), Some(-16_777_217.0));
    assert_eq!(Dataset::from_rows([[i64::MIN]])?.get(0, 0), Some(-(2f64.powi(63))));
    assert_eq!(Dataset::from_rows([[1u128 << 127]])?.get(0, 0), Some(2f64.powi(127)));
    Ok(())
}

#[test]
fn bad_input_is_refused_with_its_place() {
    use ErrorKind::{Limit, Shape, Value};
    let cases = [
        (Dataset::from_slice(&[0.0, 1.0, f32::NAN, 1.0], 2), Value, Some(1), Some(0)),
        (Dataset::from_slice(&[0.5, f64::NEG_INFINITY], 2), Value, Some(0), Some(1)),
        (Dataset::from_slice(&[3, u64::MAX], 1), Value, Some(1), Some(0)),
        (Dataset::from_slice(&[(1i64 << 53) + 1], 1), Value, Some(0), Some(0)),
        (Dataset::from_slice(&[1, 2, 3], 2), Shape, Some(1), Some(1)),
        (Dataset::from_rows([vec![1, 2], vec![1, 2, 3]]), Shape, Some(1), Some(2)),
        (Dataset::from_slice(&[1], 0), Shape, None, None),
        (Dataset::from_slice::<u8>(&[], 3), Shape, None, None),
        (Dataset::from_rows(Vec::<[u8; 2]>::new()), Shape, None, None),
        (Dataset::from_matrix(&DMatrix::<f64>::zeros(0, 3)), Shape, None, None),
        (Dataset::from_slice::<u8>(&[], usize::MAX), Limit, None, None),
    ];
    for (result, kind, row, column) in cases {
        let error = result.unwrap_err();
        assert_eq!((error.kind(), error.row(), error.column()), (kind, row, column), "{error}");
    }
}

#[test]
fn selections_keep_names_and_labels() -> Result<()> {
    let mut builder = DatasetBuilder::new(2)?;
    builder.set_labels(1, vec!["cat".into(), "dog".into()]);
    (0..7).try_for_each(|row| builder.push(&[row, row % 2]))?;
    let data = builder.finish()?.with_names(["age", "pet"])?;

    let (train, held_out) = data.hold_out_every(3)?;
    assert_eq!(train.to_matrix().column(0).as_slice(), [0.0, 1.0, 3.0, 4.0, 6.0]);
    assert_eq!(held_out.to_matrix().as_slice(), [2.0, 5.0, 0.0, 1.0]);
    assert_eq!(data.select_rows([2])?.labels(1), data.labels(1));

    let swapped = held_out.map(|age| age + 0.5)?.select_columns([1, 0])?;
    assert_eq!(swapped.to_matrix().as_slice(), [0.0, 1.0, 2.5, 5.5]);
    assert_eq!(swapped.names().unwrap(), ["pet", "age"]);
    assert_eq!((swapped.labels(0), swapped.labels(1)), (data.labels(1), None));

    assert!(data.map(f64::ln).unwrap_err().to_string().starts_with("row 0, column 0 (\"age\"): -inf"));
    assert_eq!(data.select_rows(0..).unwrap_err().row(), Some(7));
    assert_eq!(data.select_columns(0..).unwrap_err().column(), Some(2));
    for n in [0, 1, 8] {
        assert_eq!(data.hold_out_every(n).unwrap_err().kind(), ErrorKind::Setting);
    }
    assert_eq!(data.with_names(["age"]).unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}

#[test]
fn gaps_survive_every_layout_and_reshaping() -> Result<()> {
    for (value, zeros, layout) in
        [(1.0, 30, Layout::Sparse), (2.0, 0, Layout::Single), (0.1, 0, Layout::Double)]
    {
        let rows = [[None, Some(value)], [Some(value), None]].into_iter();
        let data = Dataset::from_rows(rows.chain(std::iter::repeat_n([Some(0.0); 2], zeros)))?;
        let masked = Dataset::from_slice(&[value; 4], 2)?.with_missing(|row, column| row == column)?;
        assert_eq!((data.storage.layout(), masked.get(0, 1), masked.get(1, 1)), (layout, Some(value), None));
        let min = if zeros > 0 { 0.0 } else { value };
        assert_eq!(data.summary(0), ColumnSummary { min, max: value, whole: value >= 1.0, has_gaps: true });
        for kept in [
            data.select_rows([0, 1])?,
            data.select_columns([0, 1])?,
            data.map(|_| 5.0)?,
            data.with_categories([0])?,
            masked,
        ] {
            assert_eq!(
                (kept.missing_cells(), kept.is_missing(0, 0), kept.is_missing(0, 2)),
                (2, true, false)
            );
            assert!(kept.to_matrix()[(1, 1)].is_nan());
        }
        assert_eq!(data.complete_rows().map_or(0, |complete| complete.rows()), zeros);
        assert_eq!(data.map(|_| f64::NAN).unwrap_err().column(), Some(1));
    }
    assert!(Dataset::from_slice(&[Some(f64::NAN)], 1).unwrap_err().remedy().contains("None"));
    Ok(())
}

#[test]
fn sparse_rows_stay_sparse_until_a_zero_changes() -> Result<()> {
    let mut builder = DatasetBuilder::sparse(2)?;
    builder.push_sparse(&[(0, 3.0), (1, 1.0)]);
    builder.push_sparse(&[(0, 0.0), (1, 2.0)]);
    let data = builder.finish()?;
    for (data, layout, by_column) in [
        (data.select_rows([1, 0])?, Layout::Sparse, [0.0, 3.0, 2.0, 1.0]),
        (data.map(|x| x.min(1.0))?, Layout::Sparse, [1.0, 0.0, 1.0, 1.0]),
        (data.map(|x| x + 1.0)?, Layout::Bytes, [4.0, 1.0, 2.0, 3.0]),
    ] {
        assert_eq!((data.storage.layout(), data.to_matrix().as_slice()), (layout, &by_column[..]));
    }
    Ok(())
}
