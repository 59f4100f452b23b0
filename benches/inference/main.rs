//! `cargo bench --bench inference -- JOB`, where the job is one of these:
//!
//! - `coverage`: how often 95% intervals hold the truth, for three classes with a covariate.
//! - `ratio`: how often the ratio test rejects a true model of two classes.
//! - `classes FOLDER`: how many of 20 seeds reach poLCA's log-likelihoods, on its data sets as CSV files.
//! - `election FOLDER`: the time of 20 starts and 100 refits on one of those.
//! - `regressions FOLDER`: two Poisson regressions, on `dataCar.csv.gz` and `barents.csv`.
//! - `counts FILE`: the held-out scores of the six counts of NMES 1988, given its other columns.

mod simulations;

use std::time::Instant;

use efh::Result;
use efh::prelude::*;
use rayon::prelude::*;

#[harmonium(visible = Categorical, hidden = Mixture)]
struct Answers;

#[harmonium(visible = Poisson, hidden = Mixture)]
struct Counts;

#[harmonium(visible = NegativeBinomial(2), hidden = Mixture)]
struct SpreadCounts;

/// A file, its answers, a covariate, and each number of classes with the log-likelihood of Linzer and Lewis (2011).
type Reference = (&'static str, usize, Option<&'static str>, &'static [(usize, f64)]);

const REFERENCES: [Reference; 7] = [
    ("carcinoma", 7, None, &[(2, -317.2568), (3, -293.705), (4, -289.2858)]),
    ("values", 4, None, &[(2, -504.4677), (3, -503.3011)]),
    ("gss82", 4, None, &[(2, -2783.268), (3, -2754.545), (4, -2746.621)]),
    ("cheating", 4, None, &[(2, -440.0271)]),
    ("cheating", 4, Some("GPA"), &[(2, -429.6384)]),
    ("election", 12, None, &[(2, -17344.92), (3, -16714.66)]),
    ("election", 12, Some("PARTY"), &[(3, -16222.32)]),
];

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let words = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    match Vec::from_iter(words.iter().map(String::as_str))[..] {
        [] | ["coverage"] => coverage()?,
        ["ratio"] => {
            let values = (0..200).into_par_iter().map(|seed| efh::with_threads(1, || simulations::two_against_three(2, seed))?);
            let rejected = values.collect::<Result<Vec<_>>>()?.into_iter().filter(|&value| value <= 0.05);
            println!("{} of 200 tests reject at 5%", rejected.count());
        }
        ["classes", folder] => REFERENCES.iter().try_for_each(|reference| classes(folder, reference))?,
        ["election", folder] => {
            let ((data, counts), started) = (read(folder, &REFERENCES[5])?, Instant::now());
            let mut model = Answers::new(counts, 3)?;
            println!("{}", model.fit(&data, &MaximumLikelihood::default().starts(20))?);
            let summary = model.bootstrap(&data, 100, 0)?;
            println!("the largest share is {}, after {:.2?}", summary.parameters[0], started.elapsed());
        }
        ["regressions", folder] => regressions(folder)?,
        ["counts", file] => counts(&Dataset::from_csv(file)?)?,
        _ => return Err("give `coverage`, `ratio`, `classes FOLDER`, `election FOLDER`, `regressions FOLDER` or `counts FILE`".into()),
    }
    Ok(())
}

fn coverage() -> Result<()> {
    let all = (0..500)
        .into_par_iter()
        .map(|seed| efh::with_threads(1, || simulations::three_classes(seed))?)
        .collect::<Result<Vec<_>>>()?;
    let shares =
        Vec::from_iter((0..22).map(|index| all.iter().filter(|own| own[index]).count() as f64 / 5.0));
    println!(
        "per cent of 500 intervals that hold a probability: {:?}\na coefficient: {:?}",
        &shares[..18],
        &shares[18..]
    );
    Ok(())
}

/// The complete rows, and the answers' numbers of categories.
fn read(folder: &str, &(file, answers, covariate, _): &Reference) -> Result<(Dataset, Vec<usize>)> {
    let data = Dataset::from_csv(format!("{folder}/{file}.csv"))?;
    let names = data.names().unwrap_or_default()[..answers].iter().map(String::as_str);
    let data = data.select_columns(names.chain(covariate))?.complete_rows()?.with_categories(0..answers)?;
    Ok((data.clone(), data.category_counts()))
}

fn classes(folder: &str, reference: &Reference) -> Result<()> {
    let ((data, counts), &(file, _, covariate, sizes)) = (read(folder, reference)?, reference);
    for &(classes, best) in sizes {
        let (model, started) =
            (Answers::new(&counts[..], classes)?.given(&Covariates::new().hidden(covariate)), Instant::now());
        let fits = (0..20)
            .map(|seed| model.clone().fit(&data, &MaximumLikelihood::default().seed(seed)))
            .collect::<Result<Vec<_>>>()?;
        let reached = fits.iter().filter(|fit| (fit.total_log_likelihood - best).abs() <= 0.01).count();
        println!(
            "{file} {covariate:?}, {classes} classes: {reached} of 20 seeds, in {:.2?} each; {}",
            started.elapsed() / 20,
            fits[0]
        );
    }
    Ok(())
}

fn regressions(folder: &str) -> Result<()> {
    let given = ["veh_value", "veh_age", "gender", "area", "agecat"];
    let cars = Csv::new()
        .columns(given.into_iter().chain(["numclaims", "exposure"]))
        .categories(["veh_age", "agecat"]);
    let fish = Csv::new().columns(["Hi_pl", "Me_ae", "Ga_mo", "Depth", "Temperature", "Offset"]);
    let jobs = [
        (
            cars.read(format!("{folder}/dataCar.csv.gz"))?,
            1,
            Covariates::new().visible(given).exposure("exposure"),
        ),
        (
            fish.read(format!("{folder}/barents.csv"))?,
            3,
            Covariates::new().visible(["Depth", "Temperature"]).exposure("Offset"),
        ),
    ];
    for (data, columns, covariates) in jobs {
        let (mut model, started) = (Counts::new(columns, 1)?.given(&covariates), Instant::now());
        let total = model.fit(&data, &MaximumLikelihood::default())?.total_log_likelihood;
        let slope = model.summary(&data)?.parameters.remove(columns + 1);
        println!(
            "{total:.6}; {} has {:?} ± {:?}; {:.2?}",
            slope.name,
            slope.estimate,
            slope.standard_error,
            started.elapsed()
        );
    }
    Ok(())
}

/// Every fifth row is held out, and its score is printed last. A fifth of the others chooses the number of components.
fn counts(data: &Dataset) -> Result<()> {
    let (train, test) = data.hold_out_every(5)?;

    let covariates = Covariates::new().hidden(&data.names().unwrap_or_default()[6..]);
    let fit = |(size, smoothing): (usize, f64), rows: &Dataset| {
        let mut model = SpreadCounts::new(6, size)?.given(&covariates);
        model.fit(rows, &Em::default().smoothing(smoothing).iterations(150)).map(|_| model)
    };
    // One fifth of the training rows is too few to tell the sizes apart, so each fifth is held out in turn.
    let fold = |fold: usize, is_in: bool| {
        train.select_rows((0..train.rows()).filter(|row| (row % 5 == fold) == is_in))
    };
    let mut best = (f64::NEG_INFINITY, (0, 0.0));
    for setting in [8, 12, 18, 27].into_iter().flat_map(|size| [(size, 3.0), (size, 10.0)]) {
        let scores = (0..5).map(|own| fit(setting, &fold(own, false)?)?.log_likelihood(&fold(own, true)?));
        let score = scores.sum::<Result<f64>>()? / 5.0;
        println!("{} components, smoothing {}: {score:.4}", setting.0, setting.1);
        best = if score > best.0 { (score, setting) } else { best };
    }
    println!("{:?}", fit(best.1, &train)?.log_probabilities(&test)?.as_slice());
    Ok(())
}
