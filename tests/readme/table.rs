use efh::prelude::*;

fn main() -> efh::Result<()> {
    let data = Dataset::from_csv("data/penguins.csv")?;
    let table = Table::fit(&data, &Automatic::default())?;
    let filled = table.impute(&data, Imputation::Mean)?;
    let drawn = table.sample(1000, &Sampling::default())?.visible;
    println!("{} gaps are left, and {} rows are new", filled.missing_cells(), drawn.rows());
    Ok(())
}
