//! Means that are not A′, rows and columns with nothing observed, labels, and refusals.

use std::f64::consts::PI;

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;
use efh::{Csv, ErrorKind};

use crate::common::{assert_close, assert_mean, refusal};
use crate::missing::models::{Bits, GAP, factors, mixed, stirred, table};

efh::family! {
    Rayleigh {
        support: x in positive,
        statistics: { a: x * x },
        log_base: ln(x),
        domain: a < 0,
        log_partition: -ln(-2 * a),
        sample: sqrt(ln(uniform()) / a),
    }
}

#[harmonium(visible = ([self::Rayleigh; 1], [VonMises; 1]), hidden = [Bernoulli; 1])]
struct Radar;

#[test]
fn an_imputed_mean_is_that_of_x_and_an_angle_s_is_a_direction() {
    // The two hidden states are equally likely, and gather the angle about 179° and −179°.
    let (sine, cosine) = 179_f64.to_radians().sin_cos();
    let theta = DVector::from_vec(vec![-0.5, 5.0 * cosine, 5.0 * sine]);
    let w = DMatrix::from_vec(3, 1, vec![0.0, 0.0, -10.0 * sine]);
    let model = Model::<Radar, f64>::new().unwrap().with_parameters(&theta, &DVector::zeros(1), &w).unwrap();
    let filled = model.impute(&table(&[[GAP, GAP]]), Imputation::Mean).unwrap().to_matrix();
    assert_close("the means", &[filled[0], filled[1].abs()], &[(PI / 2.0).sqrt(), PI], 1e-7);
}

#[test]
fn a_row_with_nothing_observed_scores_zero_and_gets_the_marginal_features() {
    let mut model = stirred(Model::<Bits, f64>::new(3, 1), 1.0);
    let blank = table(&[[GAP; 3]]);
    let on = model.log_probabilities(Side::Hidden, &table(&[[1.0]])).unwrap()[0].exp();
    assert_close("the feature", model.transform(&blank).unwrap().as_slice(), &[on], 1e-12);
    assert_eq!(model.log_likelihood(&blank).unwrap(), 0.0);
    model.set_inference(Inference::chains(1, 0)).unwrap();
    assert_eq!(model.score(&blank).unwrap().mean, 0.0);
}

#[test]
fn the_start_uses_observed_cells_and_leaves_an_empty_column_neutral() {
    let mut model = Model::<Bits, f64>::new(2, 1).unwrap();
    model.fit(&table(&[[1.0, GAP], [1.0, GAP], [GAP, GAP], [0.0, GAP]]), &Independent::default()).unwrap();
    // Two ones in three cells, and one more cell that is half of each: 2.5 to 1.5.
    assert_close("θ", model.theta().as_slice(), &[(2.5_f64 / 1.5).ln(), 0.0], 1e-9);

    let mut model = factors().model;
    let data = table(&[[GAP, 0.0, 1.0, GAP, 5.0], [GAP, 1.0, 5.0, GAP, 5.0], [GAP, 2.0, GAP, GAP, 5.0]]);
    model.fit(&data, &Independent::default()).unwrap();
    let alone = table(&[[0.0, GAP, GAP, GAP, GAP], [GAP, GAP, 3.0, GAP, GAP], [GAP, GAP, GAP, 0.0, GAP]]);
    let peaks = [1.0, 4.0, 1.0].map(|variance: f64| -(2.0 * PI * variance).ln() / 2.0);
    assert_close("densities at the means", model.score(&alone).unwrap().rows.as_slice(), &peaks, 1e-8);
}

#[test]
fn what_needs_whole_rows_names_the_missing_cell() {
    let (model, data) = (Model::<Bits, f64>::new(2, 2).unwrap(), table(&[[0.0, 1.0], [1.0, GAP]]));
    let whole = table(&[[0.0; 2]; 2]);
    for outcome in [
        model.pseudo_likelihood(&data).map(drop),
        model.energies(&data, &whole).map(drop),
        model.energies(&whole, &data).map(drop),
        model.log_probabilities(Side::Hidden, &data).map(drop),
        model.chains_from(Side::Visible, &data, 0).map(drop),
    ] {
        let error = refusal(outcome, ErrorKind::Value);
        assert_eq!((error.row(), error.column()), (Some(1), Some(1)), "{error}");
    }
    refusal(mixed().model.class_probabilities(&mixed().data(), 0), ErrorKind::Unavailable);
}

#[test]
fn a_wide_hidden_layer_is_estimated_or_refused() {
    let mut model = stirred(Model::<Bits, f64>::new(3, 60), 0.3);
    let data = table(&[[1.0, GAP, 0.0]]);
    assert!(refusal(model.log_likelihood(&data), ErrorKind::Limit).remedy().contains("`score`"));
    refusal(model.fit(&data, &Exact::default()), ErrorKind::Limit);
    assert!(!model.score(&data).unwrap().is_exact);
    let estimates = Vec::from_iter((0..40).map(|seed| {
        model.set_inference(Inference::chains(100, seed)).and_then(|()| model.score(&data)).unwrap().mean
    }));
    refusal(model.set_inference(Inference::chains(0, 0)), ErrorKind::Setting);
    model.set_inference(Inference::Exact).unwrap();
    refusal(model.transform(&data), ErrorKind::Limit);

    let both = model.log_probabilities(Side::Visible, &table(&[[1.0, 0.0, 0.0], [1.0, 1.0, 0.0]])).unwrap();
    assert_mean("the score", estimates.iter().copied(), both.map(f64::exp).sum().ln());
    let expected = both.map(f64::exp) / both.map(f64::exp).sum();
    assert_close(
        "classes",
        model.class_probabilities(&data, 1).unwrap().as_slice(),
        expected.as_slice(),
        1e-12,
    );
}

#[harmonium(visible = ([Categorical(2); 1], [Bernoulli; 1]), hidden = [Bernoulli; 1])]
struct Pets;

#[test]
fn imputing_keeps_the_data_s_columns_labels_and_weights() {
    let read = |name: &str, text: &str| {
        let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        std::fs::write(&path, text).unwrap();
        Csv::new().read(path).unwrap()
    };
    let mut model = Model::<Pets, f64>::new().unwrap();
    model.fit(&read("pets.csv", "pet,tame\ncat,1\ncat,1\ndog,1\n"), &Independent::default()).unwrap();
    let data = read("more_pets.csv", "age,tame,pet\nNA,0,NA\n3,NA,dog\n").with_weights([1.0, 2.0]).unwrap();
    let filled = model.impute(&data, Imputation::MostLikely).unwrap();
    assert_eq!((filled.names(), filled.weights()), (data.names(), data.weights()));
    assert_eq!(filled.labels(2).unwrap(), ["dog", "cat"]);
    let cells = [0, 1].map(|row| [0, 1, 2].map(|column| filled.get(row, column)));
    assert_eq!(cells, [[None, Some(0.0), Some(1.0)], [Some(3.0), Some(1.0), Some(0.0)]]);
}
