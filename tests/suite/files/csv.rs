//! The CSV reader's rules and options, and what it refuses.

use efh::{Csv, Dataset, DatasetFiles, ErrorKind, Result};

use crate::files::{file, gzip, rows};

const CLEAN: &str = "size,count,pet\n1.5,2,dog\n-0.125,30,cat\n4,0,dog\n";

#[test]
fn files_as_people_save_them_read_like_the_clean_one() -> Result<()> {
    let variants = [
        CLEAN.to_owned(),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n  \n,,\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace("dog\n", "dog,\n"),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " ,\u{a0} "),
        CLEAN.replace(',', ",,"),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace("1.5", "\"1,5\"").replace("-0.125", "\"-0,125\""),
        CLEAN.replace("dog", "\"dog\"").replace("cat", " \"cat\""),
        CLEAN.replace("0,dog", "0,DOG").replace('-', "−").replace("30", "3E+1"),
        format!("Pets, by size\n\n{CLEAN}"),
        format!("Pets,,\nYear,2024,\n{CLEAN}"),
        format!("sep=;\n{}", CLEAN.replace(',', ";")),
        ",size,count,pet\n0,1.5,2,dog\n1,-0.125,30,cat\n2,4,0,dog\n".to_owned(),
    ];
    for text in variants {
        for file in [file(&text), file(gzip(&text))] {
            let data = Dataset::from_csv(file)?;
            assert_eq!(rows(&data), [[1.5, 2.0, 1.0], [-0.125, 30.0, 0.0], [4.0, 0.0, 1.0]], "{text:?}");
            assert_eq!(data.names().unwrap(), ["size", "count", "pet"], "{text:?}");
            assert_eq!((data.labels(1), data.labels(2).unwrap().join(" ")), (None, "cat dog".into()));
        }
    }
    Ok(())
}

#[test]
fn a_line_of_numbers_is_data_unless_pandas_wrote_it() -> Result<()> {
    for text in ["1.5,2,3\n4,5,6\n", "1,5;2;3\n4;5;6\n", "1.5,2,3,\n4,5,6,\n", ",0,1,2\n0,1.5,2,3\n1,4,5,6\n"]
    {
        assert_eq!(rows(&Dataset::from_csv(file(text))?), [[1.5, 2.0, 3.0], [4.0, 5.0, 6.0]], "{text:?}");
    }
    assert_eq!(rows(&Dataset::from_csv(file("1,5;2,5\n3,5;4,5\n"))?), [[1.5, 2.5], [3.5, 4.5]]);
    Ok(())
}

#[test]
fn an_ambiguous_file_names_the_option_that_then_reads_it() -> Result<()> {
    let csv = Csv::new;
    let cases = [
        ("1.234,a\n2,b\n", 1, ".header(false)", csv().header(false)),
        ("x,2024\n1.234,7\n2,8\n", 1, ".header(true)", csv().header(true)),
        ("x;y\n1,234;7\n2;8\n", 2, ".decimal_comma(true)", csv().decimal_comma(true)),
        ("x,y\n\"1,234\",7\n2,8\n", 2, ".decimal_comma(true)", csv().decimal_comma(true)),
        ("x\n1,234\n2,0\n", 2, ".decimal_comma(true)", csv().decimal_comma(true)),
        ("Title\r\r1.234,7\r2,8\r", 3, ".skip_lines(n)", csv().skip_lines(2)),
        ("Title,\n1.234,7\n2,8\n", 1, ".skip_lines(n)", csv().skip_lines(1)),
        ("Sizes, in cm\nx,y\n1.234,7\n2,8\n", 2, ".skip_lines(n)", csv().skip_lines(1)),
    ];
    for (text, line, option, options) in cases {
        let error = Dataset::from_csv(file(text)).unwrap_err();
        assert!(error.line() == Some(line) && error.remedy().contains(option), "{text:?}: {error}");
        assert_eq!(options.read(file(text))?.to_matrix().column(0).as_slice(), [1.234, 2.0], "{text:?}");
    }
    Ok(())
}

#[test]
fn columns_are_chosen_by_name_or_place() -> Result<()> {
    let table = file("Body  Mass,note,AGE\n1,,2\n3,NA,4\n");
    let reversed = Csv::new().columns([" age", "body mass"]).read(&table)?;
    assert_eq!(rows(&reversed), [[2.0, 1.0], [4.0, 3.0]]);
    assert_eq!(reversed.names().unwrap(), ["AGE", "Body  Mass"]);
    assert_eq!(rows(&Csv::new().without(["Note"]).read(&table)?), [[1.0, 2.0], [3.0, 4.0]]);
    assert_eq!(rows(&Csv::new().column_range(2..3).read(&table)?), [[2.0], [4.0]]);

    for options in [Csv::new().columns(["height"]), Csv::new().without(["height"])] {
        assert_eq!(options.read(&table).unwrap_err().remedy(), r#"choose from "Body  Mass", "note", "AGE""#);
    }
    for range in [0..4, 0..usize::MAX, 1..1] {
        assert_eq!(Csv::new().column_range(range).read(&table).unwrap_err().kind(), ErrorKind::Shape);
    }
    let twice = Csv::new().columns(["a"]).read(file("a,A\n1,2\n")).unwrap_err();
    assert!(twice.cause().contains("both named"));
    assert_eq!(Csv::new().delimiter(b'"').read(&table).unwrap_err().kind(), ErrorKind::Setting);
    Ok(())
}

#[test]
fn a_column_of_numbers_and_words_may_be_text() -> Result<()> {
    let data = Csv::new().categories(["children"]).read(file("children\n2\n0\nMany\n2\nfew\n"))?;
    assert_eq!(data.labels(0).unwrap(), ["0", "2", "few", "Many"]);
    assert_eq!(data.to_matrix().as_slice(), [1.0, 0.0, 3.0, 1.0, 2.0]);
    Ok(())
}

#[test]
fn a_bad_cell_is_refused_with_its_line_and_column() {
    let cases = [("inf", "finite"), ("1e999", "finite"), ("1.234,5", "thousands"), ("2.5", "decimal mark")];
    for (cell, cause) in cases {
        for end in ["\n", "\r\n", "\r"] {
            let table = file(format!("a;b\n\"two\nlines\";0,5\n\nc;{cell}\n").replace('\n', end));
            let error = Dataset::from_csv(&table).unwrap_err();
            assert_eq!((error.file(), error.line(), error.column()), (Some(table.path()), Some(5), Some(1)));
            assert!(error.cause().contains(cause), "{error}");
        }
    }
}

fn column(data: &Dataset, column: usize) -> Vec<Option<f64>> {
    (0..data.rows()).map(|row| data.get(row, column)).collect()
}

#[test]
fn every_spelling_of_a_gap_is_a_missing_cell() -> Result<()> {
    for gap in ["", "NA", "n/a", "NaN", "null", "?", "#DIV/0!"] {
        let table = file(format!("size,pet,void\n{gap},dog,{gap}\n2,{gap},{gap}\n3,cat,{gap}\n"));
        let data = Dataset::from_csv(&table)?;
        assert_eq!(column(&data, 0), [None, Some(2.0), Some(3.0)], "{gap:?}");
        assert_eq!(column(&data, 1), [Some(1.0), None, Some(0.0)], "{gap:?}");
        assert_eq!((data.missing_cells(), data.category_counts()), (5, vec![2]));
        assert_eq!(rows(&Csv::new().without(["void"]).drop_incomplete_rows().read(&table)?), [[3.0, 0.0]]);
    }
    assert_eq!(column(&Dataset::from_csv(file("1,,2\n3,,4\n"))?, 1), [None, None]);
    Ok(())
}

#[test]
fn f1_declared_labels_are_not_missing_cells() -> Result<()> {
    let table = file("region,size\nNA,NA\nNone,1\n-,2\n,3\n");
    let data = Csv::new().labels("Region", ["NA"]).read(&table)?;
    assert_eq!(data.labels(0).unwrap(), ["-", "NA", "None"]);
    assert_eq!((column(&data, 0), data.get(0, 1)), (vec![Some(1.0), Some(2.0), Some(0.0), None], None));
    assert_eq!(Csv::new().labels("land", ["NA"]).read(&table).unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}

#[test]
fn a_blank_line_in_one_column_is_not_guessed_at() -> Result<()> {
    for end in ["\n", "\r\n", "\r"] {
        let file = |text: &str| file(text.replace('\n', end));
        for text in ["x\n1\n\n2\n", "x\n1\n \n2\n"] {
            assert_eq!(Dataset::from_csv(file(text)).unwrap_err().line(), Some(4));
            assert_eq!(rows(&Csv::new().drop_incomplete_rows().read(file(text))?), [[1.0], [2.0]]);
        }
        for text in ["\nx\n1\nNA\n2\n\n", "x\n1\n\"\"\n2\n", "\n1\nNA\n2"] {
            assert_eq!(column(&Dataset::from_csv(file(text))?, 0), [Some(1.0), None, Some(2.0)], "{text:?}");
        }
    }
    Ok(())
}

#[test]
fn broken_files_are_refused() {
    let zipped = gzip(CLEAN);
    let cases: [(&[u8], _, _); 9] = [
        (b"", None, "no rows"),
        (b"a,b\n", None, "no rows"),
        (b"a,b\n1,2\n3\n4,5\n", Some(3), "number of cells"),
        (b"a,b\n1,2\n3,4,5\n6,7\n", Some(3), "number of cells"),
        (b"a,b\n1,x\n2,\"y\n3,z\n", Some(3), "never closed"),
        (b"a,\"b\n1,2\n", Some(1), "never closed"),
        (b"a,b\n1,caf\xe9\n", Some(2), "UTF-8"),
        (b"1\0,\x002\0", Some(1), "UTF-8"),
        (&zipped[..zipped.len() - 5], None, "gzip"),
    ];
    for (bytes, line, cause) in cases {
        let error = Dataset::from_csv(file(bytes)).unwrap_err();
        assert!(error.line() == line && error.cause().contains(cause), "{error}");
    }
    let folder = tempfile::tempdir().unwrap();
    for path in [folder.path(), &folder.path().join("absent.csv")] {
        assert_eq!(Dataset::from_csv(path).unwrap_err().kind(), ErrorKind::Io);
    }
}

#[test]
fn no_short_file_panics_or_fails_without_naming_itself() {
    let pieces = ["1", "é", ",", ";", "\"", "\n", "\u{feff}"];
    for code in 0..pieces.len().pow(4) {
        let text: String =
            (0..4).map(|place| pieces[code / pieces.len().pow(place) % pieces.len()]).collect();
        let table = file(&text);
        if let Err(error) = Dataset::from_csv(&table) {
            assert_eq!(error.file(), Some(table.path()), "{text:?}");
        }
    }
}

#[test]
fn only_an_apostrophe_that_was_needed_is_taken_off() -> Result<()> {
    let data = Dataset::from_csv(file("'=x\n'90s\n'=1+1\n''-\n'NA\n'7\n'cat'\n"))?;
    assert_eq!(data.names().unwrap(), ["=x"]);
    assert_eq!(data.labels(0).unwrap(), ["'-", "'90s", "'cat'", "7", "=1+1", "NA"]);
    Ok(())
}

#[test]
fn quotes_tell_the_delimiter_from_one_inside_cells() -> Result<()> {
    let data = Dataset::from_csv(file("a,b,\"c;d\"\nx,y,\"p;q\"\n"))?;
    assert_eq!(data.names().unwrap(), ["a", "b", "c;d"]);
    Ok(())
}

/// Such a file is read in one pass of its own, and its chunks by the general reader.
#[test]
fn a_file_of_plain_numbers_gives_what_its_chunks_give() {
    let cells = [
        "-0",
        "+1.5",
        "1e5",
        "-.5E-3",
        "7.",
        "",
        "255",
        "0.1234567890123456789",
        "1e-320",
        "--1",
        "-+1",
        "-",
        "1e",
        "nan",
        "-inf",
        " 3",
        "0x1",
    ];
    for (cell, end) in cells.into_iter().flat_map(|cell| ["\n", "\r\n", "\r", ",\n"].map(|end| (cell, end))) {
        let text = file(
            [
                "a,b,c".into(),
                "1.25,2,3".into(),
                format!("{cell},4,-5"),
                String::new(),
                format!("6,{cell},{cell}"),
            ]
            .map(|line: String| line + end)
            .concat(),
        );
        let whole = Dataset::from_csv(text.path()).map(|data| format!("{:?}", rows(&data)));
        let chunk = Csv::new().chunks(text.path(), 9).and_then(|chunks| chunks.iter().next().unwrap());
        assert_eq!(whole, chunk.map(|data| format!("{:?}", rows(&data))), "{cell:?} and {end:?}");
    }
}
