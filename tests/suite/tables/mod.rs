//! `Table`, and the units that it brought: the empirical one, `Ordinal` and the hurdles.

mod columns;
#[path = "../../../benches/tables/coverage.rs"]
mod coverage;
mod empirical;
mod files;
mod hurdles;
mod jobs;

use std::sync::LazyLock;

use efh::prelude::*;

use crate::common::noise;

/// Enough for a few columns that plainly go together.
fn quick() -> Automatic {
    Automatic::default().budget(2400)
}

fn csv(header: &str, rows: usize, row: impl FnMut(usize) -> String) -> String {
    format!("{header}\n{}\n", Vec::from_iter((0..rows).map(row)).join("\n"))
}

fn read(text: &str) -> Dataset {
    Dataset::from_csv(crate::files::file(text)).unwrap()
}

/// The cells of a column that are not missing.
fn numbers(data: &Dataset, column: usize) -> Vec<f64> {
    (0..data.rows()).filter_map(|row| data.get(row, column)).collect()
}

/// Some rows of a table, as a file.
fn drawn(table: &Table) -> efh::Result<String> {
    let file = crate::files::file("");
    table.sample(30, &Sampling::default())?.visible.write_csv(&file)?;
    Ok(std::fs::read_to_string(file)?)
}

const HEADER: &str = "name,job,pay,hours,bonus,joined,north,south,west,planet,notes";

/// A job sets the pay, the hours and the year of joining. Half of the bonuses are zero.
fn staff() -> String {
    let mut noise = noise(7);
    csv(HEADER, 600, |row| {
        let (rank, job) = (row % 3, ["clerk", "chief", "owner"][row % 3]);
        let (pay, hours) = (1000.0 * (rank + 1) as f64 + 300.0 * noise(), (20 + 10 * rank + row % 7).min(42));
        let (bonus, region) = (noise().max(0.0) * 90.0, (1.5 * (noise() + 1.0)) as usize);
        let [north, south, west] = [0, 1, 2].map(|own| usize::from(own == region));
        let joined = format!("{}-{:02}-{:02}", 2020 - 5 * rank, 1 + row % 11, 1 + row % 28);
        format!("p{row},{job},{pay:.2},{hours},{bonus:.3},{joined},{north},{south},{west},Earth,")
    })
}

static STAFF: LazyLock<(Dataset, Table)> = LazyLock::new(|| {
    let data = read(&staff());
    let table = Table::fit(&data, &quick()).unwrap();
    (data, table)
});
