//! What is written reads back as the same table, and holds no formula.

use std::fs;

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;
use efh::{ErrorKind, Result};
use efh_engine::internals::DatasetBuilder;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use tempfile::tempdir;

use crate::files::{Grade, Visit, file, rows, values};

fn text(table: &(impl TableFiles + ?Sized)) -> Result<String> {
    let file = file("");
    table.write_csv(&file)?;
    Ok(fs::read_to_string(&file).unwrap())
}

/// Each row is a code for each column, all of which have these labels.
fn labelled(names: &[&str], labels: &[&str], codes: &[Vec<f64>]) -> Dataset {
    let mut builder = DatasetBuilder::new(names.len()).unwrap();
    for column in 0..names.len() {
        builder.set_labels(column, labels.iter().map(|&label| label.to_owned()).collect());
    }
    codes.iter().for_each(|row| builder.push_with_gaps(row).unwrap());
    builder.finish().unwrap().with_names(names).unwrap()
}

fn assert_round_trip(data: &Dataset) -> Result<()> {
    let folder = tempdir().unwrap();
    for name in ["table.csv", "table.TSV", "table.csv.gz", "table.tsv.gz"] {
        let path = folder.path().join(name);
        data.write_csv(&path)?;
        let read = Dataset::from_csv(&path)?;
        let numbered = Vec::from_iter((0..data.columns()).map(|column| format!("column_{column}")));
        assert_eq!((read.names(), values(&read)), (data.names().or(Some(&numbered)), values(data)), "{name}");
        assert_eq!(fs::read(&path).unwrap().starts_with(&[0x1f, 0x8b]), name.ends_with(".gz"));
    }
    Ok(())
}

#[test]
fn the_penguins_are_written_as_they_were_read() -> Result<()> {
    let penguins = Dataset::from_csv("data/penguins.csv")?;
    assert_eq!(text(&penguins)?, fs::read_to_string("data/penguins.csv").unwrap());
    let folder = tempdir().unwrap();
    penguins.write_csv(folder.path().join("a.tsv"))?;
    assert_eq!(fs::read_to_string(folder.path().join("a.tsv")).unwrap(), text(&penguins)?.replace(',', "\t"));
    assert_round_trip(&penguins)
}

#[test]
fn numbers_are_short_and_exact() -> Result<()> {
    let data = Dataset::from_rows([[0.1, -2.0, 1e300, 5e-324, 1e-5, 123_456_789.0]])?;
    assert_eq!(text(&data)?.lines().nth(1), Some("0.1,-2,1e300,5e-324,1e-5,123456789"));
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let numbers = std::iter::repeat_with(|| f64::from_bits(random.random())).filter(|x| x.is_finite());
    assert_round_trip(&Dataset::from_vec(numbers.take(600).collect(), 3)?)
}

#[test]
fn gaps_survive_in_one_column_in_whole_rows_and_without_names() -> Result<()> {
    let column = Dataset::from_rows([[None], [Some(1)], [None], [None]])?;
    let table = Dataset::from_rows([[None, None], [Some(1), Some(5)], [None, None]])?;
    let named = [column.clone().with_names(["x"])?, table.clone().with_names(["2024", "NA"])?];
    [column, table, Dataset::from_rows([[None::<u8>; 2]])?]
        .iter()
        .chain(&named)
        .try_for_each(assert_round_trip)
}

#[test]
fn a_formula_stays_text() -> Result<()> {
    let labels = ["=1+1", "+1", "-", "@SUM(A1)", "\t=1", "\r=2", " =3", "'=1", "NA", "7", "'90s", "cat"];
    let codes: Vec<_> = (0..labels.len()).map(|code| vec![code as f64]).collect();
    let data = labelled(&["=A1"], &labels, &codes);
    let written = text(&data)?;
    let cells: Vec<_> = written.split_terminator('\n').map(|line| line.trim_matches('"')).collect();
    let expected = [
        "'=A1",
        "'=1+1",
        "'+1",
        "'-",
        "'@SUM(A1)",
        "'\t=1",
        "'\r=2",
        "' =3",
        "''=1",
        "'NA",
        "'7",
        "'90s",
        "cat",
    ];
    assert_eq!(cells, expected);
    assert_round_trip(&data)
}

#[test]
fn awkward_words_read_back_or_are_refused() {
    let pieces =
        ["a", "b", "1", "NA", "=", "-", "'", "\"", ",", ";", "|", "\t", " ", "\n", "\r", ".", "\u{feff}"];
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let (file, mut written) = (file(""), 0);
    for _ in 0..400 {
        let mut one_of = |choices: &[&'static str]| choices[random.random_range(0..choices.len())];
        let mut word = || [one_of(&pieces), one_of(&pieces), one_of(&["", "a", "1", "\"", ";"])].concat();
        let words = [word(), word(), word(), word(), word()];
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let columns = random.random_range(1..=3);
        let mut row = || (0..columns).map(|_| [0.0, 1.0, f64::NAN][random.random_range(0..3)]).collect();
        let data = labelled(&words[..columns], &words[3..], &[row(), row(), row()]);
        match data.write_csv(&file) {
            Ok(()) => {
                // Where a name is also a label, the reader asks whether the first line is a header.
                let is_label = words[..columns].iter().any(|name| words[3..].contains(name));
                let options = if is_label { Csv::new().header(true) } else { Csv::new() };
                let read = options.read(&file).unwrap_or_else(|error| panic!("{words:?}: {error}"));
                assert_eq!((read.names(), values(&read)), (data.names(), values(&data)), "{words:?}");
                written += 1;
            }
            Err(error) => assert_eq!(error.kind(), ErrorKind::Value, "{words:?}: {error}"),
        }
    }
    assert!(written > 200, "most are refused: {written}");
}

#[test]
fn what_cannot_read_back_is_refused_and_leaves_the_old_file() -> Result<()> {
    let old = file("old");
    let cases: [(&str, &[&str]); 5] =
        [("", &["a"]), ("x ", &["a"]), ("x", &[""]), ("x", &["a\0"]), ("x", &["cat", "Cat"])];
    for (name, labels) in cases {
        let error = labelled(&[name], labels, &[vec![0.0]]).write_csv(&old).unwrap_err();
        assert_eq!(
            (error.kind(), error.column(), error.file()),
            (ErrorKind::Value, Some(0), Some(old.path()))
        );
    }

    let infinite = DVector::from_vec(vec![1.0, f32::INFINITY]);
    for error in [infinite.write_csv(&old), infinite.write_npy(&old)].map(Result::unwrap_err) {
        assert_eq!((error.kind(), error.row()), (ErrorKind::Value, Some(1)));
    }
    assert_eq!(DMatrix::<f64>::zeros(0, 3).write_npy(&old).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(DMatrix::<f64>::zeros(1, 1_000_001).write_csv(&old).unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(fs::read(&old).unwrap(), b"old");
    Ok(())
}

#[test]
fn matrices_keep_their_precision_and_their_rows() -> Result<()> {
    let features = DMatrix::from_row_slice(2, 3, &[0.1_f32, 2.0, 3.0, 4.0, 5.0, 6.0]);
    let (expected, file) = ([[f64::from(0.1_f32), 2.0, 3.0], [4.0, 5.0, 6.0]], file(""));
    features.write_csv(&file)?;
    assert_eq!(fs::read_to_string(&file)?, "column_0,column_1,column_2\n0.1,2,3\n4,5,6\n");
    features.write_npy(&file)?;
    let body: Vec<u8> = features.transpose().iter().flat_map(|value| value.to_ne_bytes()).collect();
    assert!(fs::read(&file).unwrap().ends_with(&body));
    assert_eq!(rows(&Dataset::from_npy(&file)?), expected);
    features.cast::<f64>().rows(1, 1).write_npy(&file)?;
    assert_eq!(rows(&Dataset::from_npy(&file)?), expected[1..]);
    Ok(())
}

#[test]
fn npy_holds_gaps_and_the_codes_of_a_matrix() -> Result<()> {
    let (penguins, folder) = (Dataset::from_csv("data/penguins.csv")?, tempdir().unwrap());
    for path in ["a.npy", "a.npy.gz"].map(|name| folder.path().join(name)) {
        penguins.to_matrix().write_npy(&path)?;
        let bits = |data: &Dataset| data.to_matrix().map(f64::to_bits);
        assert_eq!(bits(&Dataset::from_npy(&path)?), bits(&penguins));
    }
    Ok(())
}

#[test]
fn records_are_written_in_one_call() -> Result<()> {
    let visits = vec![
        Visit { weight: 39.1, dose: Some(0.1_f32.into()), grade: Grade::NotAssessed, insured: true },
        Visit { weight: 2.0, dose: None, grade: Grade::Plus, insured: false },
    ];
    let written = text(&visits[..])?;
    assert_eq!(written, "weight,dose,grade,insured\n39.1,0.10000000149011612,'NA,1\n2,NA,'+,0\n");
    assert_eq!(Visit::read_csv(file(written))?, visits);
    let array = file("");
    visits.write_npy(&array)?;
    assert_eq!(Dataset::from_npy(&array)?.to_records::<Visit>()?, visits);
    Ok(())
}

#[test]
fn labels_that_are_numbers_are_written_as_numbers() -> Result<()> {
    let (folder, years) = (tempfile::tempdir()?, Dataset::from_rows([[2008], [2007]])?.with_names(["year"])?);
    let [csv, npy] = ["a.csv", "a.npy"].map(|name| folder.path().join(name));
    let labelled = years.with_categories(["year"])?;
    labelled.write_csv(&csv)?;
    labelled.write_npy(&npy)?;
    assert_eq!(std::fs::read_to_string(&csv)?, "year\n2008\n2007\n");
    assert_eq!(Dataset::from_npy(&npy)?.to_matrix(), years.to_matrix());
    for misnamed in [labelled.write_csv(&npy), labelled.write_npy(&csv)] {
        assert_eq!(misnamed.unwrap_err().kind(), ErrorKind::Setting);
    }
    Ok(())
}
