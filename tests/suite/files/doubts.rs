//! Files that give the table their author meant, or a message with the cells and the option that settles it.

use efh::prelude::*;
use efh::{ErrorKind, Result};

use crate::files::{Value, file, values};

/// The names, then the rows, as `a b / 1 x`.
fn shown(data: &Dataset) -> String {
    let cell = |value: &Value| match value {
        Value::Missing => "∅".to_owned(),
        Value::Number(number) => number.to_string(),
        Value::Label(label) => format!("<{label}>"),
    };
    let rows = values(data).into_iter().map(|row| Vec::from_iter(row.iter().map(cell)).join(" "));
    Vec::from_iter(data.names().map(|names| names.join(" ")).into_iter().chain(rows)).join(" / ")
}

/// Whole, and in chunks of one row.
#[track_caller]
fn assert_reads(options: Csv, text: &str, expected: &str) {
    let file = file(text);
    let whole = options.read(&file).unwrap_or_else(|error| panic!("{text:?}: {error}"));
    assert_eq!(shown(&whole), expected, "{text:?}");
    let chunks = options.chunks(&file, 1).unwrap();
    assert_eq!(
        Vec::from_iter(chunks.iter().flat_map(|chunk| values(&chunk.unwrap()))),
        values(&whole),
        "{text:?}"
    );
}

#[track_caller]
fn assert_plain(text: &str, expected: &str) {
    assert_reads(Csv::new(), text, expected);
}

/// The message is on this line, and has each of the `words`.
#[track_caller]
fn assert_asks(text: &str, line: u64, words: &[&str]) {
    let error = Dataset::from_csv(file(text)).map(|data| shown(&data)).expect_err(text);
    assert!(
        error.line() == Some(line) && words.iter().all(|word| error.to_string().contains(word)),
        "{text:?}: {error}"
    );
}

#[test]
fn whole_numbers_that_would_lose_digits_are_labels() {
    assert_plain(
        "id,x\n9007199254740993,1\n9007199254740992,2\n7,3\n",
        "id x / <9007199254740993> 1 / <9007199254740992> 2 / <7> 3",
    );
    assert_plain(
        "x,card\n1,12345678901234567890\n2,NA\n3,12345678901234567891\n",
        "x card / 1 <12345678901234567890> / 2 ∅ / 3 <12345678901234567891>",
    );
    assert_plain(
        "x\n9007199254740992\n6020000000000000000000000\n",
        "x / 9007199254740992 / 6020000000000000000000000",
    );
}

#[test]
fn a_negative_amount_is_written_as_it_is_and_a_formula_is_not() -> Result<()> {
    let (text, written) = ("x\n-$3.50\n-2.5%\n'-$3+1\n'-R$5\n'-5\n", file(""));
    Dataset::from_csv(file(text))?.write_csv(&written)?;
    assert_eq!(std::fs::read_to_string(written)?, text);
    Ok(())
}

#[test]
fn f4_letter_case_joins_words_and_never_codes() {
    for labels in [
        ["AA", "Aa", "aa"],
        ["AaBb", "AABB", "aabb"],
        ["Co", "CO", "Fe"],
        ["mPa", "MPa", "bar"],
        ["UK", "uk", "France"],
    ] {
        let text = format!("x\n{}\n", labels.join("\n"));
        assert_asks(&text, 3, &[labels[0], labels[1], ".labels(\"x\""]);
        assert_reads(Csv::new().labels("x", labels), &text, &format!("x / <{}>", labels.join("> / <")));
    }
    assert_reads(Csv::new().labels("x", ["UK"]), "x\nUK\nuk\n", "x / <UK> / <UK>");
    for words in [
        ["Male", "male", "MALE"],
        ["McKay", "MCKAY", "mckay"],
        ["No", "NO", "no"],
        ["Dream", "Dream.", "Ｄｒｅａｍ"],
    ] {
        assert_plain(
            &format!("x\n{}\n", words.join("\n")),
            &format!("x{}", format!(" / <{}>", words[0]).repeat(3)),
        );
    }
    assert_plain("sex\nM\nm\nF\nf\n", "sex / <M> / <M> / <F> / <F>");
}

#[test]
fn f5_a_gap_that_may_be_a_label_is_asked_about() {
    for (one, gap, other) in [("K", "Na", "Cl"), ("EU", "NA", "AS"), ("Ann", "Nan", "Eve"), ("++", "--", "+")]
    {
        let text = format!("x\n{one}\n{gap}\n{other}\n");
        assert_asks(&text, 3, &[gap, ".labels(", ".missing("]);
        assert_reads(Csv::new().labels("x", [gap]), &text, &format!("x / <{one}> / <{gap}> / <{other}>"));
        assert_reads(Csv::new().missing([gap]), &text, &format!("x / <{one}> / ∅ / <{other}>"));
    }
    assert_reads(Csv::new().labels("x", ["Na"]), "x\nNa\nNA\nK\n", "x / <Na> / ∅ / <K>");
    // The numbers show how this file writes a gap.
    assert_plain("x,y\nEU,1\nNA,NA\n", "x y / <EU> 1 / ∅ ∅");
    assert_plain("x\nYES\nNA\nNO\n", "x / <YES> / ∅ / <NO>");
}

#[test]
fn f6_composed_and_decomposed_letters_are_one() -> Result<()> {
    assert_plain("x\nOrle\u{301}ans\nOrléans\n", "x / <Orléans> / <Orléans>");
    assert_plain("x\n한\n\u{1112}\u{1161}\u{11ab}\n", "x / <한> / <한>");
    assert_eq!(Csv::new().columns(["größe"]).read(file("a,Gro\u{308}ße\n1,2\n"))?.get(0, 0), Some(2.0));
    Ok(())
}

#[test]
fn f7_a_line_that_could_be_a_header_is_no_title() {
    for rows in ["Action|Comedy\nAction|Drama\nCrime|Drama", "red;green\nblue;pink\ngrey;tan"] {
        for name in ["genres", "what you like"] {
            let text = format!("{name}\n{rows}\n");
            assert_asks(&text, 2, &[".delimiter(b',')"]);
            assert_reads(
                Csv::new().delimiter(b','),
                &text,
                &format!("{name} / <{}>", rows.replace('\n', "> / <")),
            );
        }
    }
    for title in ["Our pets\n", "Pets\n\n", "Our pets,\n"] {
        assert_plain(
            &format!("{title}name,kind\nRex,dog\nTom,cat\n"),
            "name kind / <Rex> <dog> / <Tom> <cat>",
        );
    }
    assert_asks("name,\nbob,red\nann,blue\n", 1, &[".skip_lines(n)"]);
    assert_plain("Pets\nname,age\nRex,3\n", "name age / <Rex> 3");
}

#[test]
fn f8_row_names_without_a_header_cell_are_left_out() {
    for delimiter in [" ", "\t", ",", ";"] {
        let each = |text: &str| text.replace(' ', delimiter);
        assert_plain(
            &each("\"a\" \"b\"\n\"1\" 5 \"x y\"\n\"2\" 6 NA\n").replace(&each("x y"), "xy"),
            "a b / 5 <xy> / 6 ∅",
        );
        assert_plain(&each("a b\nr1 NA x\nr2 3 y\n"), "a b / ∅ <x> / 3 <y>");
        assert_plain(&each("\"a\"\n\"7\" 5\n\"3\" 6\n"), "a / 5 / 6");
    }
    assert_plain("a,b\n1,5,\n2,6,7\n", "a b / 5 ∅ / 6 7");
    assert_plain("\"a\",\"b\"\n\"1\",5,\n\"2\",6,\n", "a b / 5 ∅ / 6 ∅");
    for text in ["city,price\nParis,1,500\nLyon,2,300\n", "name,age\nSmith, Jo,34\nDoe, Al,29\n"] {
        assert_asks(text, 2, &["comma inside", ".row_names(true)"]);
    }
    let either = "a,b\n1,5,\n2,6,\n";
    assert_asks(either, 2, &[".row_names(true)"]);
    assert_reads(Csv::new().row_names(true), either, "a b / 5 ∅ / 6 ∅");
    assert_reads(Csv::new().row_names(false), either, "a b / 1 5 / 2 6");
}

#[test]
fn f9_columns_may_be_aligned_with_spaces() {
    for options in [Csv::new(), Csv::new().delimiter(b' ')] {
        assert_reads(options.clone(), "   1.5   20\n -12.25   3\n", "1.5 20 / -12.25 3");
        assert_reads(
            options.clone(),
            "name     x\t y\nann    1,5   2  \n\"b c\"  -3    NA\n",
            "name x y / <ann> 1.5 2 / <b c> -3 ∅",
        );
        assert_reads(options, "name age\nann 3\nbob 4\n", "name age / <ann> 3 / <bob> 4");
    }
    assert_reads(Csv::new().delimiter(b' '), "a b c\n1  3\n4 5 6\n7  9\n", "a b c / 1 ∅ 3 / 4 5 6 / 7 ∅ 9");
    assert_plain(&format!("a b c\n{}", "x y z\n".repeat(4)), &format!("a b c{}", " / <x> <y> <z>".repeat(4)));
    assert_plain("full name\nAnn Lee\nBo Ng\n", "full name / <Ann Lee> / <Bo Ng>");
    assert_plain("day\n1 May 2020\n2 May 2020\n", "day / <1 May 2020> / <2 May 2020>");
}

#[test]
fn f10_numpys_comments_hold_the_header() {
    for above in ["", "# Taken in May, by \"us\n#\n"] {
        assert_plain(
            &format!("{above}# height weight\n1.7e+02 6.5e+01\n1.8e+02 8.0e+01\n# end\n"),
            "height weight / 170 65 / 180 80",
        );
        assert_plain(&format!("{above}# height,weight\n170,65\n"), "height weight / 170 65");
        assert_plain(&format!("{above}# a, b\nheight,weight\n170,65\n"), "height weight / 170 65");
    }
    assert_plain("# made by a script\n1.5 2\n3 4\n", "1.5 2 / 3 4");
    assert_plain("#,# of rooms\n1,3\n", "# # of rooms / 1 3");
    assert_reads(Csv::new().header(true), "# by me, today\na,b\nx,y\n", "a b / <x> <y>");
    assert_asks("# a,b\nx,y\nz,w\n", 1, &["comment", ".header(true)"]);
}

#[test]
fn f11_a_stray_quote_swallows_no_rows() {
    let cases = [
        (
            "part,n\n\"big nail,1\nscrew,2\nbolt 5\",3\n",
            2,
            "part n / <\"big nail> 1 / <screw> 2 / <bolt 5\"> 3",
        ),
        ("n;town\n1;Ely\n2;\"\n3;\"\n", 3, "n town / 1 <Ely> / 2 <\"> / 3 <\">"),
        ("part\n\"big nail\nbolt 5\"\n", 2, "part / <\"big nail> / <bolt 5\">"),
    ];
    for (text, line, expected) in cases {
        assert_asks(text, line, &["split like rows", ".quotes(false)"]);
        assert_reads(Csv::new().quotes(false), text, expected);
    }
    assert_reads(Csv::new().quotes(true), "a,n\n\"x,1\ny\",2\n", "a n / <x,1\ny> 2");
    assert_plain("a,n\n\"two\nlines\",2\n", "a n / <two\nlines> 2");
}

#[test]
fn f12_a_word_among_numbers_is_asked_about() {
    for word in ["-", ".a", "5 cm", "<0.1", "unknown", "1.234.567"] {
        let text = format!("x,y\n1.5,1\n{word},2\n-99,4\n");
        assert_asks(&text, 3, &[word, ".missing([", ".categories([\"x\"])"]);
        assert_reads(Csv::new().missing([word]), &text, "x y / 1.5 1 / ∅ 2 / -99 4");
        assert_reads(
            Csv::new().missing([word, "-99"]),
            &text.replace("-99", "-99.0"),
            "x y / 1.5 1 / ∅ 2 / ∅ 4",
        );
    }
    assert_asks("x\n-\n-\n.a\n-\n7\n", 2, &["\"-\""]);
    assert_reads(Csv::new().categories(["column_1"]).header(false), "1,2\n3,many\n", "1 <2> / 3 <many>");
    assert_plain("x\nred\n7\nblue\n", "x / <red> / <7> / <blue>");
}

#[test]
fn f13_the_choice_of_columns_and_rows_changes_no_other_cell() {
    let (points, commas) =
        ("price;weight\n3.750;1,5\n2.100;2,5\n", "price;weight\n3,750;NA\n2,100;2\nNA;2,5\n");
    for options in
        [Csv::new().without(["weight"]), Csv::new().columns(["price"]), Csv::new().column_range(0..1)]
    {
        let points = file(points);
        assert_eq!(options.read(&points).unwrap_err(), Dataset::from_csv(&points).unwrap_err());
        assert_reads(options.drop_incomplete_rows(), commas, "price / 3.75 / 2.1");
    }
}

#[test]
fn f14_a_whole_number_is_one_label_with_or_without_a_point() -> Result<()> {
    #[harmonium(visible = Categorical, hidden = Mixture)]
    struct Grades;

    let options = Csv::new().categories(["x"]);
    assert_reads(options.clone(), "x\n1.0\n1\n-2.00\n-2\n1.5\n", "x / <1> / <1> / <-2> / <-2> / <1.5>");
    let files = [file("x\n1\n2\n1\n"), file("x\n2.0\nNA\n1.0\n")];
    let stream = Chunks::new(|| files.iter().map(|file| options.read(file)));
    let mut model = Grades::new(stream.category_counts()?, 1)?;
    model.fit(&stream, &Em::default().smoothing(0.0))?;
    assert_eq!(model.labels("x").unwrap(), ["1", "2"]);
    let score = model.log_likelihood(&Dataset::from_csv(file("x\n'1.0\n"))?)?;
    assert!((score - 0.6_f64.ln()).abs() < 1e-3, "{score}");
    Ok(())
}

#[test]
fn a_sign_that_the_first_line_is_something_else_is_asked_about() {
    let cases = [
        ("2019,2020\n1.5,2.5\n", "years", true, "2019 2020 / 1.5 2.5"),
        ("400,450,500\n7,1,2\n", "equal steps", true, "400 450 500 / 7 1 2"),
        ("dog,red\ncat,blue\ndog,blue\n", "\"dog\"", false, "<dog> <red> / <cat> <blue> / <dog> <blue>"),
    ];
    for (text, sign, header, expected) in cases {
        assert_asks(text, 1, &[sign, ".header(true)"]);
        assert_reads(Csv::new().header(header), text, expected);
    }
    assert_plain("2019,2020\n2011,2012\n", "2019 2020 / 2011 2012");
}

#[test]
fn a_sign_that_a_point_or_comma_is_something_else_is_asked_about() {
    let cases = [
        ("1,5\n2,05\n", 2, true, "1.5 / 2.05"),
        ("a;b\n3.750;1\n", 2, false, "a b / 3.75 1"),
        ("a\n950\n3.750\n", 3, false, "a / 950 / 3.75"),
        ("a,b\n\"1,2\",1\n\"2,4\",2\n", 2, false, "a b / <1,2> 1 / <2,4> 2"),
    ];
    for (text, line, comma, expected) in cases {
        assert_asks(text, line, &[&format!(".decimal_comma({comma})")]);
        assert_reads(Csv::new().decimal_comma(comma), text, expected);
    }
    assert_plain("a;b\n3.750;0.25\n", "a b / 3.75 0.25");
    assert_plain("a\n1.000\n3.750\n", "a / 1 / 3.75");
}

#[test]
fn a_last_line_of_totals_or_notes_is_asked_about() {
    let rows = "who,x,y\nann,1,20\nbob,2,30\ncy,4,10\n";
    for last in ["all,7,60\n", "Total,7.0,20\n", ",,\nSource: us,,\n"] {
        let text = format!("{rows}{last}");
        assert_asks(&text, text.lines().count() as u64, &["last line", ".footer(1)"]);
        assert_reads(Csv::new().footer(1), &text, "who x y / <ann> 1 20 / <bob> 2 30 / <cy> 4 10");
        assert_eq!(Csv::new().footer(0).read(file(&text)).unwrap().rows(), 4);
    }
    assert_eq!(Csv::new().footer(9).read(file(rows)).unwrap_err().kind(), ErrorKind::Shape);
}

#[test]
fn text_in_utf_16_is_read_by_its_mark() -> Result<()> {
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let text = Vec::from_iter("\u{feff}town\tn\r\nOrléans\t2\r\n".encode_utf16().flat_map(bytes));
        assert_eq!(shown(&Dataset::from_csv(file(text))?), "town n / <Orléans> 2");
    }
    Ok(())
}

#[test]
fn a_quote_after_a_backslash_is_read_as_its_writer_meant() {
    assert_plain(
        "\"x\" \"y\"\n\"1\" 5 \"5\\\" disk\"\n\"2\" 6 \"say \\\"hi\\\"\"\n",
        "x y / 5 <5\" disk> / 6 <say \"hi\">",
    );
    assert_plain("path,n\n\"C:\\\",1\n", "path n / <C:\\> 1");
}

#[test]
fn a_comment_among_the_rows_never_becomes_one() {
    let text = "k,v\nA,2\n# checked, 2020\nB,9\n";
    assert_asks(text, 3, &["comment or a row"]);
    assert_plain(&format!("#\n{text}"), "k v / <A> 2 / <B> 9");
    assert_plain("k,v\nA,2\n# checked\n\"# 1\",9\n", "k v / <A> 2 / <# 1> 9");
    assert_plain("# made 2020-01-01\n1.5 2\n", "1.5 2");
}

#[test]
fn narrow_tables_show_their_headers_and_totals_too() {
    assert_asks("0,1\n1.5,2.0\n3.0,\n", 1, &[".header(true)"]);
    assert_asks("0\n1.5\n2.0\n", 1, &[".header(true)"]);
    assert_asks("v\n10\n15\n7\n21\n53\n", 6, &[".footer(1)"]);
}
