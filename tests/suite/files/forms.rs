//! Each way in which people save a table, for a table of numbers and for the penguins.

use efh::Result;
use efh::prelude::*;

use crate::files::{Grade, Value, Visit, file, gzip, values};

const NUMBERS: &str = "width,height,depth\n1.5,-2,300\n0.25,NA,7\nNA,4.125,0\n8,9,NA\n";

/// Rewrites each cell of a file that has no quotes.
fn each_cell(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| line.split(',').map(&change).collect::<Vec<_>>().join(",") + "\n").collect()
}

fn forms(clean: &str) -> Vec<(&'static str, String)> {
    let columns = clean.lines().next().unwrap().split(',').count();
    let (semicolons, empty_row) = (clean.replace(',', ";"), ",".repeat(columns - 1));
    let excel = format!("\u{feff}Survey{}\n\n{semicolons}", empty_row.replace(',', ";"));
    let mut forms = vec![
        ("clean", clean.to_owned()),
        ("byte-order mark", format!("\u{feff}{clean}")),
        ("CRLF", clean.replace('\n', "\r\n")),
        ("CR", clean.replace('\n', "\r")),
        ("no last line end", clean.trim_end().to_owned()),
        ("TSV", clean.replace(',', "\t")),
        ("decimal commas", semicolons.replace('.', ",")),
        ("semicolons", semicolons),
        ("quotes", each_cell(clean, |cell| format!("\"{cell}\""))),
        ("decimal commas in quotes", each_cell(clean, |cell| format!("\"{}\"", cell.replace('.', ",")))),
        ("stray spaces", each_cell(clean, |cell| format!("  {cell}\u{a0}"))),
        ("blank lines", format!("\n{}", clean.replace('\n', "\n\n"))),
        ("empty rows", clean.replace('\n', &format!("\n{empty_row}\n"))),
        ("title", format!("Field survey 2024\n\n{clean}")),
        ("padded title", format!("Field survey{empty_row}\n{empty_row}\n{clean}")),
        ("upper case", clean.to_uppercase()),
        ("lower case", clean.to_lowercase()),
        ("all at once", excel.replace('.', ",").replace('\n', "\r\n")),
    ];
    for gap in ["", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL", "?", ".", "--", "\\N"] {
        forms.push((gap, each_cell(clean, |cell| if cell == "NA" { gap } else { cell }.to_owned())));
    }
    forms
}

/// Names, labels and codes, less their letter case.
fn summary(data: &Dataset) -> String {
    let labels: Vec<_> = (0..data.columns()).map(|column| data.labels(column)).collect();
    format!("{:?} {labels:?} {:?}", data.names(), data.to_matrix()).to_lowercase()
}

fn penguins() -> String {
    std::fs::read_to_string("data/penguins.csv").unwrap()
}

#[test]
fn the_clean_files_say_what_their_text_does() -> Result<()> {
    for text in [NUMBERS, &penguins()] {
        let value = |cell: &str| match cell.parse() {
            Ok(number) => Value::Number(number),
            Err(_) if cell == "NA" => Value::Missing,
            Err(_) => Value::Label(cell.to_owned()),
        };
        let split: Vec<Vec<_>> =
            text.lines().skip(1).map(|line| line.split(',').map(value).collect()).collect();
        assert_eq!(values(&Dataset::from_csv(file(text))?), split);
    }
    Ok(())
}

#[test]
fn every_form_reads_like_the_clean_file() -> Result<()> {
    for clean in [NUMBERS, &penguins()] {
        let expected = summary(&Dataset::from_csv(file(clean))?);
        for (form, text) in forms(clean) {
            for file in [file(&text), file(gzip(&text))] {
                assert!(summary(&Dataset::from_csv(&file)?) == expected, "{form:?}");
                let chunk = Chunks::from_csv(&file, 1000)?.iter().next().unwrap()?;
                assert!(summary(&chunk) == expected, "{form:?} in chunks");
            }
        }
    }
    Ok(())
}

#[test]
fn words_for_truth_read_like_ones_and_zeros() -> Result<()> {
    let penguins = penguins();
    let numbers = each_cell(NUMBERS, |cell| if cell == "NA" { "male" } else { cell }.to_owned());
    let numbers = numbers.replace(",300", ",female").replace(",7", ",female").replace(",0\n", ",NA\n");
    for (text, column) in [(&penguins, 6), (&numbers, 2)] {
        let read = |yes: &str, no: &str| {
            let table = file(text.replace("female", no).replace("male", yes));
            let data = Csv::new().column_range(column..column + 1).read(table)?;
            Ok::<_, efh::Error>((0..data.rows()).map(|row| data.get(row, 0)).collect::<Vec<_>>())
        };
        for (yes, no) in [("yes", "no"), ("TRUE", "FALSE"), ("True", "false"), ("Y", "N")] {
            assert_eq!(read(yes, no)?, read("1", "0")?, "{yes}");
        }
    }
    Ok(())
}

#[test]
fn a_truth_word_means_the_same_without_its_opposite() -> Result<()> {
    for (word, insured) in [("yes", true), ("TRUE", true), ("no", false), ("FALSE", false)] {
        let read = Visit::read_csv(file(format!("weight,dose,grade,insured\n2,,+,{word}\n")))?;
        assert_eq!(read, [Visit { weight: 2.0, dose: None, grade: Grade::Plus, insured }]);
    }
    Ok(())
}

#[test]
fn a_column_of_truth_words_has_fixed_codes() -> Result<()> {
    let read = |cells: &str| Dataset::from_csv(file(format!("a\n{}\n", cells.replace(' ', "\n"))));
    for (words, numbers) in [("yes Yes", "1 1"), ("FALSE", "0"), ("yes TRUE no NA false", "1 1 0 NA 0")] {
        let [words, numbers] = [read(words)?, read(numbers)?];
        assert!((0..numbers.rows()).all(|row| words.get(row, 0) == numbers.get(row, 0)));
        assert_eq!(words.category_counts(), [2]);
    }
    assert_eq!(read("yes")?.labels(0).unwrap(), ["no", "yes"]);
    assert_eq!(read("yes maybe")?.labels(0).unwrap(), ["maybe", "yes"]);
    Ok(())
}

#[test]
fn the_header_that_pandas_gives_a_table_without_names_is_never_data() -> Result<()> {
    assert_eq!(
        Dataset::from_csv(file(",0,1\n0,1.5,2\n1,3,4\n"))?.to_matrix().as_slice(),
        [1.5, 3.0, 2.0, 4.0]
    );
    let unindexed = file("0,1,2\n5,6,7\n");
    assert!(Dataset::from_csv(&unindexed).unwrap_err().remedy().contains(".header(true)"));
    assert_eq!(
        [true, false].map(|header| Csv::new().header(header).read(&unindexed).unwrap().rows()),
        [1, 2]
    );
    Ok(())
}

#[test]
fn commas_and_letter_case_are_settled_by_options() -> Result<()> {
    let choices = file("a,b\n\"1,2\",0.5\n\"1,2,3\",1\n");
    assert_eq!(Csv::new().decimal_comma(false).read(&choices)?.labels("a").unwrap(), ["1,2", "1,2,3"]);
    assert_eq!(
        Csv::new().labels("a", ["AA", "Aa"]).read(file("a\nAa\nAA\n"))?.labels("a").unwrap(),
        ["AA", "Aa"]
    );
    Ok(())
}

#[test]
fn declared_labels_and_categories_do_not_depend_on_the_rows() -> Result<()> {
    let options = Csv::new().labels("s", ["c", "A", "b"]).categories(["year"]);
    let data = options.read(file("s,year\nb,2008\na,2007\n"))?;
    assert_eq!(
        (data.labels("s").unwrap(), data.get(0, 0)),
        (&["a", "b", "c"].map(String::from)[..], Some(1.0))
    );
    assert_eq!(data.labels("year").unwrap(), ["2007", "2008"]);
    Ok(())
}

#[test]
fn a_line_of_units_is_skipped_and_a_bad_encoding_is_named_first() -> Result<()> {
    let units = file("a,b\nmm,g\n1,2\n3,4\n5,6\n");
    assert!(Dataset::from_csv(&units).unwrap_err().remedy().contains("skip_rows(1)"));
    assert_eq!(Csv::new().skip_rows(1).read(&units)?.to_matrix().sum(), 21.0);
    assert_eq!(Csv::new().skip_rows(usize::MAX).read(&units).unwrap_err().kind(), efh::ErrorKind::Shape);
    let error = Dataset::from_csv(file(b"A title\n\na;b\nAd\xe9lie;1\n")).unwrap_err();
    assert!(error.cause().contains("UTF-8") && error.line() == Some(4), "{error}");
    Ok(())
}
