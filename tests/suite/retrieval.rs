//! svmlight files, features of sparse rows, and nearest neighbours.

use std::io::Write;

use efh::nalgebra::DMatrix;
use efh::prelude::*;
use efh::{ErrorKind, Neighbours, Result, Svmlight};
use flate2::{Compression, write::GzEncoder};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

fn read(format: Svmlight, bytes: impl AsRef<[u8]>) -> Result<(Dataset, Vec<f64>)> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    format.read(file.path())
}

fn matrix<const COLUMNS: usize>(rows: &[[f64; COLUMNS]]) -> DMatrix<f64> {
    DMatrix::from_row_slice(rows.len(), COLUMNS, rows.as_flattened())
}

#[test]
fn the_width_and_the_first_index_are_never_guessed() -> Result<()> {
    for (first_index, row) in [(0, [0.0, 2.0, 0.0, 1.0, 0.0]), (1, [2.0, 0.0, 1.0, 0.0, 0.0])] {
        assert_eq!(read(Svmlight::new(5, first_index), "0 1:2 3:1")?.0.to_matrix().as_slice(), row);
    }
    Ok(())
}

#[test]
fn every_form_of_a_file_gives_the_same_rows() -> Result<()> {
    let clean = "1 1:2 3:0.5\n-1\n2.5 2:-4\n";
    let mut gzipped = GzEncoder::new(Vec::new(), Compression::fast());
    gzipped.write_all(clean.as_bytes()).unwrap();
    for bytes in [
        clean.as_bytes(),
        &gzipped.finish().unwrap(),
        clean.replace('\n', "\r").as_bytes(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).as_bytes(),
        b"# caf\xe9\n+1 qid:7 3:5e-1\t1:2 # 2:9\n\n -1 qid:7 \n2.5 1:0 2:-4#",
    ] {
        let (data, labels) = read(Svmlight::new(3, 1), bytes)?;
        assert_eq!(data.to_matrix(), matrix(&[[2.0, 0.0, 0.5], [0.0, 0.0, 0.0], [0.0, -4.0, 0.0]]));
        assert_eq!(labels, [1.0, -1.0, 2.5]);
    }
    Ok(())
}

#[test]
fn a_bad_line_is_refused_with_its_number() {
    use ErrorKind::{Format, Limit, Setting, Shape, Value};
    let cases: [(ErrorKind, &[&str]); 3] = [
        (Shape, &["1 0:1", "1 4:1"]),
        (
            Format,
            &["1 2:1 1:1 2:0", "1 1:1 2:1 3:1 1:1", "1 2", "1 -1:2", "1 qid:x", "1 99999999999999999999:1"],
        ),
        (Value, &["1 1:nan", "1 1:1e999", "1 1:0,5", "1 1:", "a 2:1", "1, 1:1", "inf"]),
    ];
    for (kind, lines) in cases {
        for line in lines {
            let error = read(Svmlight::new(3, 1), format!("# posts\r\n0 1:1\r\n{line}")).unwrap_err();
            assert_eq!(
                (error.kind(), error.line(), error.file().is_some()),
                (kind, Some(3), true),
                "{error}"
            );
        }
    }
    for (columns, first, text, kind) in
        [(3, 1, "#", Shape), (0, 1, "1", Shape), (1, 3, "1", Setting), (usize::MAX, 1, "1", Limit)]
    {
        assert_eq!(read(Svmlight::new(columns, first), text).unwrap_err().kind(), kind);
    }
}

#[harmonium(visible = Multinomial, hidden = Bernoulli)]
struct Topics;

#[test]
fn sparse_rows_have_the_features_of_dense_ones() -> Result<()> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let (rows, words) = (200, 13);
    let count = |cell| if cell < words { 0.0 } else { random.random_range(-4..4).max(0).into() };
    let dense: Vec<f64> = (0..rows * words).map(count).collect();
    let line =
        |row: &[f64]| row.iter().enumerate().fold("\n0".to_owned(), |line, (i, n)| format!("{line} {i}:{n}"));
    let (sparse, _) = read(Svmlight::new(words, 0), dense.chunks(words).map(line).collect::<String>())?;
    let mut model = Topics::new(words, 3)?;
    model.fit(&sparse, &Cd::default().epochs(10))?;
    let mut expected = vec![0.0; rows * 3];
    model.evaluator().transform(&dense, &mut expected)?;
    assert_eq!(model.transform(&sparse)?, DMatrix::from_row_slice(rows, 3, &expected));
    assert_ne!(expected[..3], expected[3..6]);
    assert_eq!(model.transform(&sparse.map(|count| -count)?).unwrap_err().kind(), ErrorKind::Value);
    Ok(())
}

#[test]
fn neighbours_are_those_of_a_plain_search() -> Result<()> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let [indexed, queries] = [211, 53].map(|rows| DMatrix::from_fn(rows, 11, |_, _| random.random::<f64>()));
    let mean = indexed.row_mean();
    for (index, centre) in
        [(Neighbours::new(&indexed)?, mean.clone()), (Neighbours::uncentred(&indexed)?, mean * 0.0)]
    {
        for (query, found) in queries.row_iter().zip(index.nearest(&queries, 7)?) {
            let query = (query - &centre).normalize();
            let cosines = indexed.row_iter().map(|row| (row - &centre).normalize().dot(&query));
            let mut expected: Vec<_> = cosines.enumerate().collect();
            expected.sort_by(|left, right| right.1.total_cmp(&left.1));
            assert_eq!(found.len(), 7);
            for (found, (row, cosine)) in found.iter().zip(expected) {
                assert!(found.row == row && (found.cosine - cosine).abs() < 1e-12);
            }
        }
    }
    Ok(())
}

#[test]
fn ties_go_by_row_and_zero_vectors_have_a_cosine_of_zero() -> Result<()> {
    let index =
        Neighbours::uncentred(&matrix(&[[-1.0, 0.0], [0.0, 0.0], [1e300, 0.0], [0.0, 1.0], [1e-300, 0.0]]))?;
    let found = index.nearest(&matrix(&[[2.0, 0.0], [0.0, 0.0]]), 5)?;
    let pairs = |query: usize| found[query].iter().map(|near| (near.row, near.cosine)).collect::<Vec<_>>();
    assert_eq!(pairs(0), [(2, 1.0), (4, 1.0), (1, 0.0), (3, 0.0), (0, -1.0)]);
    assert_eq!(pairs(1), [(0, 0.0), (1, 0.0), (2, 0.0), (3, 0.0), (4, 0.0)]);
    assert_eq!(index.nearest(&matrix(&[[2.0, 0.0]]), 1)?[0][0].row, 2);

    let error = Neighbours::new(&matrix(&[[1.0, 2.0], [f64::NAN, 0.0]])).unwrap_err();
    assert_eq!((error.kind(), error.row(), error.column()), (ErrorKind::Value, Some(1), Some(0)));
    assert_eq!(Neighbours::new(&DMatrix::<f64>::zeros(0, 2)).unwrap_err().kind(), ErrorKind::Shape);
    for (queries, k, kind) in [
        (matrix(&[[0.0, f64::INFINITY]]), 1, ErrorKind::Value),
        (matrix(&[[1.0]]), 1, ErrorKind::Shape),
        (matrix(&[[1.0, 0.0]]), 0, ErrorKind::Setting),
        (matrix(&[[1.0, 0.0]]), 6, ErrorKind::Setting),
    ] {
        assert_eq!(index.nearest(&queries, k).unwrap_err().kind(), kind);
    }
    Ok(())
}
