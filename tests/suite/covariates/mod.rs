//! Covariates, maximum likelihood and inference.

mod derivatives;
mod inference;
mod jobs;
mod refusals;
#[path = "../../../benches/inference/simulations.rs"]
mod simulations;

use efh::prelude::*;
use efh::{Parameter, Summary};

#[harmonium(visible = Poisson, hidden = Mixture)]
struct Counts;

#[harmonium(visible = Gaussian, hidden = Mixture)]
struct Lines;

fn table<const N: usize>(names: [&str; N], rows: impl IntoIterator<Item = [f64; N]>) -> Dataset {
    Dataset::from_rows(rows).unwrap().with_names(names).unwrap()
}

/// Group a has 12 claims in 4 years, and group b has 9 in 1.
fn claims() -> Dataset {
    let text = "claims,group,years\n2,a,1\n7,a,2\n3,a,1\n5,b,0.5\n4,b,0.5\n";
    Dataset::from_csv(crate::files::file(text)).unwrap()
}

fn by_group() -> Covariates {
    Covariates::new().visible(["group"]).exposure("years")
}

/// An estimate and its standard error.
#[track_caller]
fn found(summary: &Summary, component: Option<usize>, column: &str, name: &str) -> [f64; 2] {
    let Some(&Parameter { estimate: Some(estimate), standard_error: Some(error), .. }) =
        summary.get(component, column, name)
    else {
        panic!("no {column} {name} in\n{summary}")
    };
    [estimate, error]
}
