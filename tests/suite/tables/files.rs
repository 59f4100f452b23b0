//! A table in files, streams and pictures.

use efh::prelude::*;
use efh::{ErrorKind, Result};

use crate::common::{BitsBits, refusal};
use crate::files::file;
use crate::tables::{STAFF, csv, drawn, quick, read, staff};

#[test]
fn a_saved_table_does_the_same() -> Result<()> {
    let ((data, table), saved) = (&*STAFF, file(""));
    table.save(&saved)?;
    let loaded = Table::load(&saved)?;
    assert_eq!((loaded.explain(), loaded.report()), (table.explain(), table.report()));
    assert_eq!(
        loaded.surprise(data)?.to_matrix().columns(1, 9),
        table.surprise(data)?.to_matrix().columns(1, 9)
    );
    assert_eq!(drawn(&loaded)?, drawn(table)?);
    assert!(BitsBits::load(&saved).is_err());
    BitsBits::new(2, 2)?.save(&saved)?;
    assert!(Table::load(&saved).is_err());
    Ok(())
}

#[test]
fn a_stream_gives_the_units_and_the_quality_of_the_whole() -> Result<()> {
    let source = file(staff());
    let chunks = Csv::new().chunks(source.path(), 150)?;
    let (streamed, whole) = (Table::fit(&chunks, &quick())?, &STAFF.1);
    assert!(
        streamed.explain().lines().take(11).eq(whole.explain().lines().take(11)),
        "{}",
        streamed.explain()
    );
    let scores = [streamed.log_likelihood(&chunks)?.mean, whole.log_likelihood(&STAFF.0)?.mean];
    // Independent columns would lose 3.3 nats.
    assert!((scores[0] - scores[1]).abs() < 0.3, "{scores:?}");
    Ok(())
}

#[test]
fn a_gap_among_amounts_is_filled_with_an_amount() -> Result<()> {
    let whole = csv("id,price,kind", 120, |row| {
        format!("{},{}", 10_u64.pow(18) + row as u64, ["\"$1,200.50\",car", "-$3.00,tea"][row % 2])
    });
    let (source, target) =
        (file(whole.replace("008,\"$1,200.50\"", "008,").replace("007,-$3.00", "007,")), file(""));
    Csv::new().fill(&source, &target, |data| {
        Table::fit(data, &quick())?.impute(data, Imputation::Draw { seed: 0 })
    })?;
    assert_eq!(std::fs::read_to_string(target)?, whole);
    Ok(())
}

#[test]
fn filling_a_file_keeps_every_other_cell_as_it_was_written() -> Result<()> {
    let row = |row: usize| format!("00{row};{};{}", ["1,50", "2,250"][row % 2], ["\"a;b\"", "c"][row % 2]);
    let whole = csv("code;size;kind", 120, row);
    let gappy = whole.replace("007;2,250;c", "007;NA;c").replace("008;1,50;\"a;b\"", "008;1,50;");
    let (source, target) = (file(gappy), file(""));
    Csv::new().fill(&source, &target, |data| {
        Table::fit(data, &quick())?.impute(data, Imputation::Draw { seed: 0 })
    })?;
    assert_eq!(std::fs::read_to_string(&target)?, whole.replace("007;2,250", "007;2,25"));
    refusal(Csv::new().fill(&source, &target, |data| data.select_rows(0..5)), ErrorKind::Shape);
    Ok(())
}

#[test]
fn the_margins_name_each_column_as_text() -> Result<()> {
    let data = read(&csv("<b>,size", 50, |row| format!("{},{}", ["x&y", "z"][row % 2], row % 7)));
    let table = Table::fit(&data, &Automatic::default().budget(120))?;
    let svg = Margins::new(&table, &data, &table.sample(50, &Sampling::default())?.visible).to_svg()?;
    assert!(
        ["&lt;b&gt;", "x&amp;y", "size", "drawn"].iter().all(|text| svg.contains(text))
            && !svg.contains("<b>")
    );
    Ok(())
}
