//! Fits a mixture of Gaussians with full covariances.
//!
//! `cargo run --release --example mixture -- FILE K` uses all the columns of a CSV file, and K components.
//! Without arguments it finds three components in the measurements of the bundled irises.
//! It draws the components over the first two columns, and the course of each run of EM.

#[path = "shared/pictures.rs"]
mod pictures;

use std::error::Error;
use std::process::ExitCode;

use efh::prelude::*;

#[harmonium(visible = MultivariateGaussian, hidden = Mixture)]
struct Clusters;

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let (data, count) = match arguments.as_slice() {
        [] => (
            Csv::new().without(["species"]).read(concat!(env!("CARGO_MANIFEST_DIR"), "/data/iris.csv"))?,
            3,
        ),
        [file, count] => {
            let parsed = count.to_str().and_then(|count| count.parse().ok());
            let count = parsed.ok_or_else(|| format!("K is {count:?}; give a whole number of components"))?;
            (Dataset::from_csv(file)?, count)
        }
        _ => return Err("give a CSV file and a number of components, or no arguments".into()),
    };

    let mut model = Model::<Clusters, f64>::new(data.columns(), count)?;
    let (em, mut curves) = (Em::default().restarts(10).seed(0).tolerance(1e-9), Curves::new());
    let report = model.fit_with(&data, &em, |report, _| curves.push_em_report(report))?;

    for (index, component) in model.components()?.iter().enumerate() {
        println!("component {index}: weight {:.4}", component.weight());
        if let (Some(mean), Some(covariance)) = (component.mean(), component.covariance()) {
            println!("  mean {:.4?}", mean.as_slice());
            covariance.column_iter().for_each(|row| println!("  covariance {:.4?}", row.as_slice()));
        }
    }
    println!("{report}");
    println!("mean log-likelihood: {:.6}", report.log_likelihood);

    curves.save(pictures::path("mixture-learning.svg")?)?;
    if data.columns() > 1 {
        let ellipses = Ellipses::new(&model, &data, 0, 1)?.title("Components at 1 and 2 standard deviations");
        ellipses.save(pictures::path("mixture-ellipses.svg")?)?;
    }
    Ok(())
}
