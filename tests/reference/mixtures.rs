//! EM from a given start, against scikit-learn's `GaussianMixture`.

use efh::nalgebra::DMatrix;
use efh::prelude::*;
use serde_json::Value;

use crate::json::{entries, numbers};

#[harmonium(visible = MultivariateGaussian, hidden = Mixture)]
struct Full;

#[harmonium(visible = MultivariateGaussian(couple = [x]), hidden = Mixture)]
struct Tied;

#[harmonium(visible = Gaussian, hidden = Mixture)]
struct Diagonal;

#[harmonium(visible = IsotropicGaussian, hidden = Mixture)]
struct Spherical;

const INPUTS: [&str; 6] = ["table", "columns", "covariance", "start_rows", "iterations", "ridge"];

/// `flatten` writes the components' covariances as the file does.
fn check<H: Harmonium>(
    name: &str,
    entry: &Value,
    new: fn(usize, usize) -> efh::Result<Model<H>>,
    flatten: fn(&[DMatrix<f64>]) -> Vec<f64>,
) {
    let number = |key: &str| numbers(&entry[key])[0];
    let (columns, starts) = (number("columns") as usize, numbers(&entry["start_rows"]));
    let path = format!("{}/data/{}", env!("CARGO_MANIFEST_DIR"), entry["table"].as_str().unwrap());
    let data = Csv::new().column_range(0..columns).read(path).unwrap();
    let start = |&row: &f64| {
        Component::normal(
            1.0,
            data.to_matrix().row(row as usize).transpose(),
            DMatrix::identity(columns, columns),
        )
    };
    let mut model = new(columns, starts.len())
        .unwrap()
        .with_components(&starts.iter().map(start).collect::<Vec<_>>())
        .unwrap();
    let em = Em::default().iterations(number("iterations") as usize).tolerance(0.0).ridge(number("ridge"));
    let report = model.fit(&data, &em).unwrap();
    let components = model.components().unwrap();
    for (key, expected) in
        entry.as_object().unwrap().iter().filter(|(key, _)| !INPUTS.contains(&key.as_str()))
    {
        let found: Vec<f64> = match key.as_str() {
            "weights" => components.iter().map(Component::weight).collect(),
            "means" => {
                components.iter().flat_map(|component| component.mean().unwrap().iter().copied()).collect()
            }
            "covariances" => flatten(
                &components
                    .iter()
                    .map(|component| component.covariance().unwrap().clone())
                    .collect::<Vec<_>>(),
            ),
            "mean_log_p_x" => vec![report.log_likelihood],
            "bic" => vec![model.bic(&data).unwrap()],
            _ => panic!("{name} has the unknown key {key}"),
        };
        assert_eq!(found.len(), numbers(expected).len(), "{name}: {key}");
        for (found, expected) in found.into_iter().zip(numbers(expected)) {
            assert!(
                (found - expected).abs() <= 1e-6 * expected.abs().max(1.0),
                "{name}: {key} is {found}, not {expected}"
            );
        }
    }
}

#[test]
fn every_mixture_matches() {
    let entries = entries("mixtures.json");
    assert!(!entries.is_empty());
    for (name, entry) in &entries {
        match entry["covariance"].as_str().unwrap() {
            "full" => check(name, entry, Full::new, |all| all.iter().flatten().copied().collect()),
            "tied" => check(name, entry, Tied::new, |all| all[0].as_slice().to_vec()),
            "diag" => check(name, entry, Diagonal::new, |all| {
                all.iter().flat_map(|each| each.diagonal().as_slice().to_vec()).collect()
            }),
            "spherical" => check(name, entry, Spherical::new, |all| all.iter().map(|each| each[0]).collect()),
            other => panic!("{name} has the unknown covariance {other}"),
        }
    }
}
