//! Latent classes of a survey: `latent_class FILE CLASSES [--covariate NAME]…`.
//!
//! Every column but the covariates is a category. The covariates predict each row's class, and rows that lack one are left
//! out. It prints the summary, which ends with the total log-likelihood.

#[path = "shared/pictures.rs"]
mod pictures;

use efh::prelude::*;

#[harmonium(visible = Categorical, hidden = Mixture)]
struct Classes;

fn main() -> std::process::ExitCode {
    run()
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(std::process::ExitCode::FAILURE, |()| std::process::ExitCode::SUCCESS)
}

fn run() -> Result<(), Box<dyn std::error::Error>> {
    const USAGE: &str = "give FILE CLASSES [--covariate NAME]…";
    let (mut words, mut plain, mut covariates) = (std::env::args().skip(1), Vec::new(), Vec::new());
    while let Some(word) = words.next() {
        if word == "--covariate" { covariates.push(words.next().ok_or(USAGE)?) } else { plain.push(word) }
    }
    let [file, classes] = &plain[..] else { return Err(USAGE.into()) };
    let classes: usize = classes.parse().map_err(|_| USAGE)?;

    let mut data = Dataset::from_csv(file)?;
    let mut names = Vec::new();
    if !covariates.is_empty() {
        let given = data.select_columns(&covariates)?;
        let is_complete = |&row: &usize| (0..given.columns()).all(|column| !given.is_missing(row, column));
        names = given.names().unwrap_or_default().to_vec();
        let rows = Vec::from_iter((0..data.rows()).filter(is_complete));
        if rows.is_empty() {
            return Err(
                format!("no row has all of the covariates {names:?}; leave out one that is empty").into()
            );
        }
        data = data.select_rows(rows)?;
    }
    let is_answer = |&column: &usize| data.names().is_none_or(|all| !names.contains(&all[column]));
    let answers = Vec::from_iter((0..data.columns()).filter(is_answer));
    let data = data.with_categories(&answers)?;

    let counts = data.select_columns(&answers)?.category_counts();
    let mut model = Classes::new(counts, classes)?.given(&Covariates::new().hidden(&covariates));
    println!("{}\n", model.fit(&data, &MaximumLikelihood::default())?);
    let summary = model.summary(&data)?;
    Profiles::new(&summary).save(pictures::path("latent-class-profiles.svg")?)?;
    println!("{summary}");
    Ok(())
}
