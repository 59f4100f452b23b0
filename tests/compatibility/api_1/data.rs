//! Data sets, streams, data files and errors.

use std::path::Path;

use efh::nalgebra::DMatrix;
use efh::{Cell, ChunkFiles, Chunks, ColumnKey, Csv, Dataset, DatasetFiles, Error, ErrorKind};
use efh::{RecordFiles, Result, Svmlight, TableFiles};

use crate::format_1::declarations::Patient;
use crate::format_1::path;

#[test]
fn a_dataset_comes_from_memory() -> Result<()> {
    fn one(cell: impl Cell) -> Result<Option<f64>> {
        Ok(Dataset::from_slice(&[cell], 1)?.get(0, 0))
    }
    let ones =
        [one(true)?, one(1_u8)?, one(1_i8)?, one(1_u16)?, one(1_i16)?, one(1_u32)?, one(1_i32)?, one(1_u64)?];
    let more = [one(1_i64)?, one(1_usize)?, one(1_isize)?, one(1_f32)?, one(1_f64)?, one(Some(1))?];
    assert!(ones.iter().chain(&more).all(|&one| one == Some(1.0)));

    let matrix: DMatrix<f64> = DMatrix::from_row_slice(2, 2, &[1.0, 0.0, 3.0, 4.0]);
    for data in [
        Dataset::from_vec(vec![1_f32, 0.0, 3.0, 4.0], 2)?,
        Dataset::from_rows([[1, 0], [3, 4]])?,
        Dataset::from_matrix(&matrix)?,
        Dataset::from_sparse_rows([vec![(0, 1)], vec![(1, 4), (0, 3)]], 2)?,
    ] {
        assert_eq!(
            (data.rows(), data.columns(), data.clone().to_matrix()),
            (2, 2, matrix.clone()),
            "{data:?}"
        );
    }
    Ok(())
}

#[test]
fn a_dataset_is_reshaped() -> Result<()> {
    fn labels(data: &Dataset, column: impl ColumnKey) -> Option<&[String]> {
        data.labels(column)
    }
    let data = Dataset::from_rows([[1, 7], [2, 8], [3, 7]])?
        .with_names(["a", "b"])?
        .with_weights([1.0, 2.0, 0.0])?;
    let (names, weights): (Option<&[String]>, Option<&[f64]>) = (data.names(), data.weights());
    assert_eq!((names.unwrap()[1].as_str(), weights.unwrap()[1]), ("b", 2.0));
    let labelled = data.with_categories(["b"])?;
    assert_eq!(
        [labels(&labelled, 1), labels(&labelled, String::from("B"))].map(Option::unwrap),
        [["7", "8"]; 2]
    );
    assert_eq!(labelled.category_counts(), vec![2_usize]);
    let gapped = data.with_missing(|row: usize, column: usize| row == column)?;
    assert_eq!((gapped.is_missing(1, 1), gapped.missing_cells()), (true, 2_usize));
    assert_eq!(gapped.with_weights([1.0; 3])?.complete_rows()?.rows(), 1);
    assert_eq!(data.select_rows([1])?.select_columns([1])?.map(|x: f64| -x)?.get(0, 0), Some(-8.0));
    let (train, held_out): (Dataset, Dataset) = data.hold_out_every(2)?;
    assert_eq!((train.rows(), held_out.rows()), (2, 1));
    Ok(())
}

#[test]
fn files_are_written_and_read() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [csv, npy, idx, svm] = ["a.csv", "a.npy", "a.idx", "a.svm"].map(|name| folder.path().join(name));
    let patients: Vec<Patient> = Patient::read_csv(path("rows.csv"))?;
    patients.write_csv(&csv)?;
    assert_eq!(Csv::default().read_records::<Patient>(&csv)?, patients);

    let data = Dataset::from_rows([[0, 2], [3, 0], [5, 6]])?;
    data.write_csv(&csv)?;
    data.to_matrix().write_npy(&npy)?;
    std::fs::write(&idx, [0, 0, 8, 2, 0, 0, 0, 3, 0, 0, 0, 2, 0, 2, 3, 0, 5, 6])?;
    std::fs::write(&svm, "1 2:2\n0 1:3\n1 1:5 2:6\n")?;
    let (sparse, classes): (Dataset, Vec<f64>) = Svmlight::new(2, 1).read(&svm)?;
    assert_eq!(classes, [1.0, 0.0, 1.0]);
    for read in [Dataset::from_csv(&csv)?, Dataset::from_npy(&npy)?, Dataset::from_idx(&idx)?, sparse] {
        assert_eq!(read.to_matrix(), data.to_matrix());
    }
    let streams: [Chunks<'_>; 6] = [
        Chunks::from_csv(&csv, 2)?,
        Chunks::from_npy(&npy, 2)?,
        Chunks::from_idx(&idx, 2)?,
        Csv::new().chunks(&csv, 2)?,
        Svmlight::new(2, 1).chunks(&svm, 2)?,
        Chunks::new(move || [data.select_rows(0..2), data.select_rows([2])]),
    ];
    for stream in streams {
        let chunks: Vec<Dataset> = stream.clone().iter().collect::<Result<_>>()?;
        assert_eq!((&stream).into_iter().count(), 2);
        assert_eq!(
            (chunks[1].get(0, 1), stream.columns()?, stream.category_counts()?),
            (Some(6.0), 2, vec![])
        );
    }

    std::fs::write(&csv, "notes\nx:y:z\nm:-:-\n1,5:NA:7\n:EU:8\n")?;
    let options =
        Csv::new().skip_lines(1).header(true).delimiter(b':').decimal_comma(true).labels("y", ["NA"]);
    let options = options.drop_incomplete_rows().skip_rows(1).categories(["z"]);
    for options in
        [options.clone().columns(["x", "y"]), options.clone().column_range(0..2), options.without(["z"])]
    {
        let read = options.read(&csv)?;
        assert_eq!((read.rows(), read.columns(), read.get(0, 0)), (1, 2, Some(1.5)));
    }
    Ok(())
}

#[test]
fn an_error_has_a_kind_a_place_a_cause_and_a_remedy() {
    let error: Error = Dataset::from_rows([[0.0, f64::NAN]]).unwrap_err();
    let place: (Option<&Path>, Option<u64>, Option<usize>, Option<usize>) =
        (error.file(), error.line(), error.row(), error.column());
    assert_eq!((error.kind(), place), (ErrorKind::Value, (None, None, Some(0), Some(1))));
    let boxed: Box<dyn std::error::Error + Send + Sync> = Box::new(error.clone());
    assert!(boxed.to_string().contains(error.cause()) && boxed.to_string().contains(error.remedy()));
    let own: [Error; 2] = [Error::other("no"), std::io::Error::other("no").into()];
    assert!(std::error::Error::source(&own[1]).is_some_and(|source| source.is::<std::io::Error>()));
    assert_eq!(own.map(|error| error.kind()), [ErrorKind::Other, ErrorKind::Io]);
    use ErrorKind::{Constraint, Declaration, Diverged, Format, Limit, Setting, Shape, Stopped, Unavailable};
    let kinds = [Format, Shape, Setting, Constraint, Diverged, Limit, Unavailable, Declaration, Stopped];
    assert_eq!(std::collections::HashSet::from(kinds).len(), 9);
}
