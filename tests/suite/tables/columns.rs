//! What a table makes of columns as they come.

use efh::prelude::*;
use efh::{ColumnUnit, DateOrder, ErrorKind, Result, TableOptions};

use crate::common::{assert_mean, noise, refusal};
use crate::tables::{HEADER, STAFF, csv, numbers, quick, read};

fn line_of(table: &Table, name: &str) -> String {
    table.explain().lines().find_map(|line| line.strip_prefix(&format!("{name} "))).unwrap().trim().into()
}

/// For tests of the columns alone.
fn briefly() -> Automatic {
    Automatic::default().budget(120)
}

#[test]
fn each_column_gets_its_unit() {
    let expected = [
        "left out: it holds identifiers",
        "3 labels",
        "numbers in",
        "whole numbers in",
        "numbers in 24 bins, with 1 shared value",
        "dates or times from 2010-01-",
        "the first of 3 dummies",
        "a dummy of the same variable as north",
        "a dummy of the same variable as north",
        "1 label",
        "left out: it is empty",
    ];
    for (name, start) in HEADER.split(',').zip(expected) {
        assert!(line_of(&STAFF.1, name).starts_with(start), "{name} in\n{}", STAFF.1.explain());
    }
}

#[test]
fn drawn_rows_look_like_the_real_ones() -> Result<()> {
    let (data, table) = &*STAFF;
    let drawn = table.sample(600, &Sampling::default())?.visible;
    assert_eq!(drawn.names(), data.names());
    assert!(numbers(&drawn, 0).is_empty() && numbers(&drawn, 10).is_empty());
    assert!(numbers(&drawn, 3).iter().all(|hours| hours.fract() == 0.0 && (20.0..=42.0).contains(hours)));
    assert!(numbers(&drawn, 4).iter().all(|&bonus| bonus >= 0.0));
    for (column, shared) in [(3, 42.0), (4, 0.0)] {
        let [real, own] =
            [data, &drawn].map(|rows| numbers(rows, column).into_iter().map(move |x| f64::from(x == shared)));
        assert_mean("a shared value's excess", real.zip(own).map(|(real, own)| own - real), 0.0);
    }
    for row in 0..drawn.rows() {
        assert_eq!((6..9).filter_map(|column| drawn.get(row, column)).sum::<f64>(), 1.0);
        assert_eq!(drawn.label(row, "planet"), Some("Earth"));
        assert!(
            drawn
                .label(row, "joined")
                .is_some_and(|date| date.len() == 10 && ("2010".."2021").contains(&date))
        );
    }
    Ok(())
}

#[test]
fn dates_come_back_in_their_own_spelling() -> Result<()> {
    let spellings: [fn(usize) -> String; 9] = [
        |day| format!("2021-03-{day:02}"),
        |day| format!("{day:02}/03/2021"),
        |day| format!("03/{day:02}/2021"),
        |day| format!("{day:02}.03.2021"),
        |day| format!("{day:02} Mar 2021"),
        |day| format!("2021-03-04T{day:02}:30:00Z"),
        |day| format!("2021-03-04 10:{day:02}:00+02:00"),
        |day| format!("{day:02}:15"),
        |day| format!("20{day:02}-07"),
    ];
    for spell in spellings {
        let data = read(&csv("when,day", 200, |row| format!("{},{}", spell(1 + row % 20), row % 20)));
        let table = Table::fit(&data, &briefly())?;
        assert!(line_of(&table, "when").starts_with("dates"), "{}", table.explain());
        let (drawn, real) =
            (table.sample(50, &Sampling::default())?.visible, Vec::from_iter((1..=20).map(spell)));
        assert!(drawn.labels(0).unwrap().iter().all(|date| real.contains(date)), "{:?}", drawn.labels(0));
    }
    Ok(())
}

#[test]
fn amounts_are_numbers_inside_and_come_back_in_their_own_spelling() -> Result<()> {
    let columns = [
        [("$950.00", 950.0), ("$1,200.50", 1200.5), ("$1,000,000.25", 1_000_000.25)],
        [("950 €", 950.0), ("1.200 €", 1200.0), ("25.000 €", 25_000.0)],
        [("-£5", -5.0), ("£0", 0.0), ("£12", 12.0)],
        [("0,5%", 0.5), ("12,5%", 12.5), ("99,9%", 99.9)],
        [("R$ 3,50", 3.5), ("R$ 1.000,00", 1000.0), ("R$ 2.500,75", 2500.75)],
    ];
    for amounts in columns {
        let data = read(&csv("amount;kind", 300, |row| {
            format!("{};{}", amounts[row % 3].0, ["a", "b", "c"][row % 3])
        }));
        let saved = crate::files::file("");
        Table::fit(&data, &briefly())?.save(&saved)?;
        let table = Table::load(&saved)?;
        assert!(line_of(&table, "amount").starts_with("amounts"), "{}", table.explain());
        let prediction = &table.predict(&data.with_missing(|_, column| column == 1)?, "amount")?[0];
        for (level, (_, number)) in [0.1, 0.5, 0.9].into_iter().zip(amounts) {
            assert_eq!(prediction.quantile(level), Some(number));
        }
        let drawn = table.sample(50, &Sampling::default())?.visible;
        let texts = drawn.labels(0).unwrap();
        assert!(texts.len() == 3 && amounts.iter().all(|own| texts.contains(&own.0.into())), "{texts:?}");
    }
    Ok(())
}

/// A table of these cells, each in as many rows.
fn of_cells(cells: &[&str], options: TableOptions) -> Result<(Table, Dataset)> {
    let text = csv("x\ty", 20 * cells.len(), |row| format!("{}\t{}", cells[row % cells.len()], row % 7));
    let data = Csv::new().categories(["x"]).read(crate::files::file(text))?;
    Ok((options.fit(&data, &briefly())?, data))
}

#[test]
fn amounts_have_the_values_that_their_writers_meant() -> Result<()> {
    let (plain, comma) = (TableOptions::new, |is_comma| TableOptions::new().decimal_comma(is_comma));
    for (cells, options, values) in [
        (["$(1,096.83)", "$ -", "$5.00"], plain(), [-1096.83, 0.0, 5.0]),
        (["($5)", "0", "$1,200"], plain(), [-5.0, 0.0, 1200.0]),
        (["(7.2)%", "-0.8%", "+14.6%"], plain(), [-7.2, -0.8, 14.6]),
        (["- €", "2,5 €", "1.200"], plain(), [0.0, 2.5, 1200.0]),
        (["CHF 5.50", "CHF 20.00", "CHF 1'200.00"], plain(), [5.5, 20.0, 1200.0]),
        (["$3.459", "$3.599", "$4"], comma(false), [3.459, 3.599, 4.0]),
        (["€ 950", "€ 1.200", "€ 35.000"], comma(true), [950.0, 1200.0, 35_000.0]),
        (["40%", "350%", "1,200%"], comma(false), [40.0, 350.0, 1200.0]),
        (["1.659 €", "1.729 €", "1.799 €"], comma(false), [1.659, 1.729, 1.799]),
    ] {
        let (table, data) = of_cells(&cells, options)?;
        let prediction = &table.predict(&data, "x")?[0];
        assert_eq!([0.1, 0.5, 0.9].map(|share| prediction.quantile(share)), values.map(Some), "{cells:?}");
    }
    let (table, _) = of_cells(&["$5.00", "$2,000.00"], plain())?;
    let drawn = table.sample(1, &Sampling::default().clamp_label("x", "1200"))?.visible;
    assert_eq!(drawn.label(0, "x"), Some("$1,200.00"));
    Ok(())
}

#[test]
fn amounts_that_read_both_ways_and_slips_among_amounts_are_asked_about() -> Result<()> {
    let message =
        |cells: &[&str]| refusal(of_cells(cells, TableOptions::new()), ErrorKind::Value).to_string();
    for cells in [["$3.459", "$4"], ["€ 1.200", "€ 35.000"], ["1,459 €", "2 €"], ["1,200%", "40%"]] {
        assert!(message(&cells).contains(cells[0]) && message(&cells).contains("decimal_comma"));
    }
    for slip in ["TBD", "€5"] {
        assert!(message(&["$1", "$2", "$3", "$4", "$5", slip]).contains(slip));
    }
    let (dollars, _) = of_cells(&["$1", "$2"], TableOptions::new())?;
    let error = refusal(dollars.surprise(&read("x,y\n€5,1\n")), ErrorKind::Value).to_string();
    assert!(error.contains("€5") && error.contains("$1200"), "{error}");
    for labels in [["$5", "€5"], ["$5", "free"], ["$0-$10", "$10-$20"], ["<5%", ">5%"], ["A1", "A2"]] {
        let (table, _) = of_cells(&labels, TableOptions::new())?;
        assert!(line_of(&table, "x").starts_with("2 labels"), "{}", table.explain());
    }
    Ok(())
}

#[test]
fn dates_that_read_both_ways_are_asked_about() -> Result<()> {
    let data = read(&csv("when,x", 40, |row| format!("0{}/04/2021,{}", 1 + row % 9, row % 2)));
    let error = refusal(Table::fit(&data, &briefly()), ErrorKind::Value).to_string();
    assert!(error.contains("when") && error.contains("the day may come first"), "{error}");
    let table = TableOptions::new().date_order(DateOrder::MonthFirst).fit(&data, &briefly())?;
    assert!(line_of(&table, "when").contains("%m/%d/%Y"));
    Ok(())
}

#[test]
fn two_digit_years_run_on_and_later_dates_are_not_guessed() -> Result<()> {
    let born = read(&csv("born,x", 80, |row| format!("15/03/{},{}", 50 + row % 40, row % 2)));
    assert!(line_of(&Table::fit(&born, &briefly())?, "born").starts_with("dates or times from 15/03/50"));
    let table =
        Table::fit(&read(&csv("when,x", 40, |row| format!("2021-04-{},1", 10 + row % 9))), &briefly())?;
    refusal(table.surprise(&read("when,x\n03/04/2021,1\n")), ErrorKind::Value);
    table.surprise(&read("when,x\n13/04/2021,1\n")).map(drop)
}

#[test]
fn what_only_looks_like_a_kind_is_not_taken_for_it() -> Result<()> {
    // Each question is put to one half of the rows.
    let answers = |row: usize| if row < 200 { format!("{},", row % 2) } else { format!(",{}", row % 2) };
    let row = |row: usize| format!("{},1.{}.1{},{}", 1700 + row, 1 + row % 3, row % 2, answers(row));
    let table = Table::fit(&read(&csv("year,version,a,b", 400, row)), &briefly())?;
    let lines = ["year", "version", "a"].map(|name| line_of(&table, name));
    assert!(
        lines[0].starts_with("whole") && lines[1] == "6 labels" && lines[2].starts_with("whole"),
        "{lines:?}"
    );
    let stores = Table::fit(&read(&csv("store", 3600, |row| format!("s{}", row % 300))), &briefly())?;
    assert!(line_of(&stores, "store").contains("45 are rare"));
    refusal(stores.impute_many(&read("store\ns1\nNA\n"), 2, 0), ErrorKind::Setting);
    Ok(())
}

#[test]
fn rare_labels_share_and_new_values_score() -> Result<()> {
    let mut noise = noise(1);
    let town = |row: usize| {
        if !row.is_multiple_of(10) { format!("city{}", row % 2) } else { format!("village{}", row / 20) }
    };
    let data = read(&csv("town,size", 600, |row| format!("{},{:.2}", town(row), noise())));
    let table = Table::fit(&data, &briefly())?;
    assert_eq!(line_of(&table, "town"), "32 labels, of which 30 are rare and share their weights");
    let score = |row: &str| table.log_likelihood(&read(&format!("town,size\n{row}\n"))).map(|own| own.mean);
    let scores = [score("city0,0.5")?, score("village3,0.5")?, score("hamlet,0.5")?, score("hamlet,1e9")?];
    assert!(scores.is_sorted_by(|a, b| a > b) && scores[3].is_finite(), "{scores:?}");
    let labels = table.predict(&data, "town")?[0].labels();
    assert!((labels.iter().map(|label| label.1).sum::<f64>() - 1.0).abs() < 1e-6);
    Ok(())
}

#[test]
fn a_program_may_override_a_column() -> Result<()> {
    let options = TableOptions::new()
        .column("job", ColumnUnit::ordered(["clerk", "chief", "owner"]))
        .column("hours", ColumnUnit::Labels)
        .column("pay", ColumnUnit::Bins(4))
        .column(4, ColumnUnit::LeftOut)
        .hidden_units(5);
    let table = options.fit(&STAFF.0, &briefly())?;
    let lines = ["job", "hours", "pay", "bonus", "5"].map(|name| line_of(&table, name));
    assert_eq!(lines[..4], ["3 ordered labels", "17 labels", "numbers in 4 bins", "left out: by choice"]);
    refusal(table.predict(&STAFF.0, "bonus"), ErrorKind::Unavailable);
    refusal(options.clone().column("job", ColumnUnit::Numbers).fit(&STAFF.0, &quick()), ErrorKind::Value);
    refusal(
        options.column("job", ColumnUnit::ordered(["clerk"])).fit(&STAFF.0, &quick()),
        ErrorKind::Setting,
    );
    Ok(())
}

#[test]
fn the_smallest_tables_get_a_result_or_an_error() -> Result<()> {
    refusal(Table::fit(&read("a,b\n1,x\n"), &quick()), ErrorKind::Shape);
    let serial = read(&csv("id,name", 200, |row| format!("{row},person{row}")));
    assert!(refusal(Table::fit(&serial, &quick()), ErrorKind::Shape).to_string().contains("identifiers"));
    for text in ["a\n1.5\n2.5\n1.5\n", "a,b\n1,x\n2,y\n", "a,b\n7,x\n7,x\n7,x\n", "a,b\n1,\n,y\n"] {
        let (data, table) = (read(text), Table::fit(&read(text), &Automatic::default())?);
        assert!(table.log_likelihood(&data)?.mean.is_finite(), "{text}");
        assert_eq!(table.sample(3, &Sampling::default())?.visible.missing_cells(), 0);
        assert_eq!(table.impute(&data, Imputation::Mean)?.missing_cells(), 0);
    }
    Ok(())
}

#[test]
fn a_table_of_bits_is_a_distribution_over_its_rows() -> Result<()> {
    // The first three are dummies.
    let bits = |row: usize| [row.is_multiple_of(4), row % 4 == 1, row % 4 == 2, row % 8 < 3].map(u8::from);
    let table = Table::fit(&Dataset::from_rows((0..400).map(bits))?, &briefly())?;
    assert!(table.explain().contains("the first of 3 dummies"), "{}", table.explain());
    let chance =
        |row: u8| table.log_likelihood(&Dataset::from_rows([[0, 1, 2, 3].map(|bit| row >> bit & 1)])?);
    let sum = (0..16).map(|row| chance(row).map(|own| own.mean.exp())).sum::<Result<f64>>()?;
    assert!((0.998..=1.0).contains(&sum), "{sum}");
    Ok(())
}
