//! One model for any table.
//!
//! - `table impute IN.csv OUT.csv` fills every gap in a modelled column, and changes no other cell.
//! - `table sample IN.csv OUT.csv` draws as many rows as it has read.
//! - `table score TRAIN.csv TEST.csv` prints, last, the mean log-likelihood of the test rows.
//!
//! `--day-first` or `--month-first` settles dates such as 03/04/2021, and `--decimal-point` or `--decimal-comma`
//! amounts such as $3.459. With no file, it does a little of each for the penguins.

#[path = "shared/pictures.rs"]
mod pictures;

use efh::prelude::*;
use efh::{DateOrder, TableOptions};

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn main() -> std::process::ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("{error}");
            std::process::ExitCode::FAILURE
        },
        |()| std::process::ExitCode::SUCCESS,
    )
}

fn run() -> Outcome {
    let (mut options, mut words) = (TableOptions::new(), Vec::new());
    for word in std::env::args_os().skip(1) {
        match word.to_str() {
            Some("--day-first") => options = options.date_order(DateOrder::DayFirst),
            Some("--month-first") => options = options.date_order(DateOrder::MonthFirst),
            Some("--decimal-comma") => options = options.decimal_comma(true),
            Some("--decimal-point") => options = options.decimal_comma(false),
            _ => words.push(word),
        }
    }
    let fit = |data: &Dataset| {
        options.fit(data, &Automatic::default()).inspect(|table| println!("{}", table.explain()))
    };
    match &words[..] {
        [] => penguins()?,
        [job, source, target] if job == "impute" => {
            Csv::new().fill(source, target, |data| fit(data)?.impute(data, Imputation::Mean))?
        }
        [job, source, target] if job == "sample" => {
            let data = Dataset::from_csv(source)?;
            fit(&data)?.sample(data.rows(), &Sampling::default())?.visible.write_csv(target)?;
        }
        [job, train, test] if job == "score" => {
            let (train, test) = (Dataset::from_csv(train)?, Dataset::from_csv(test)?);
            let estimate = fit(&train)?.log_likelihood(&test)?;
            println!("{estimate}\ntest log-likelihood: {:.3}", estimate.mean);
        }
        _ => {
            return Err(
                "give `impute IN.csv OUT.csv`, `sample IN.csv OUT.csv` or `score TRAIN.csv TEST.csv`".into(),
            );
        }
    }
    Ok(())
}

fn penguins() -> Outcome {
    let data = Dataset::from_csv(concat!(env!("CARGO_MANIFEST_DIR"), "/data/penguins.csv"))?;
    let (train, test) = data.hold_out_every(5)?;
    let table = Table::fit(&train, &Automatic::default())?;
    println!("{}", table.explain());

    let filled = table.impute(&data, Imputation::Mean)?;
    println!("filled {} gaps", data.missing_cells() - filled.missing_cells());
    let guesses = table.predict(&test, "species")?;
    let right =
        (0..test.rows()).filter(|&row| test.label(row, "species") == Some(&guesses[row].best_guess()));
    println!("named the species of {} of {} held-out birds", right.count(), test.rows());
    let drawn = table.sample(data.rows(), &Sampling::default())?.visible;
    Margins::new(&table, &data, &drawn).save(pictures::path("table-margins.svg")?)?;
    println!("held-out log-likelihood: {:.3}", table.log_likelihood(&test)?.mean);
    Ok(())
}
