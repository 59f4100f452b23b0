//! AIS and RAISE against exact sums, and scikit-learn's files.

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;
use efh::{ErrorKind, Warning};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

#[harmonium(visible = Bernoulli, hidden = Bernoulli)]
struct Bits;
#[harmonium(visible = Gaussian, hidden = Gaussian)]
struct Factors;
#[harmonium(visible = Gaussian, hidden = Bernoulli)]
struct Reals;
#[harmonium(visible = Poisson, hidden = Bernoulli)]
struct Counts;
#[harmonium(visible = Multinomial, hidden = Bernoulli)]
struct Words;
#[harmonium(visible = [Bernoulli; 3], hidden = Bernoulli)]
struct ThreeBits;

/// The model with uneven parameters, and exact draws from it.
fn coupled<H: Harmonium>(model: efh::Result<Model<H>>, scale: f64) -> (Model<H>, Dataset) {
    let model = model.unwrap();
    let wave = |index: usize| (1.0 + 1.7 * (index * index) as f64).sin();
    let nudged = |bias: DVector<f64>| bias.map_with_location(|i, _, value| value + 0.2 * wave(i + 3));
    let w = model.w().map_with_location(|i, j, _| scale * wave(7 * i + j));
    let (theta, lambda) = (nudged(model.theta()), nudged(model.lambda()));
    let model = model.with_parameters(&theta, &lambda, &w).unwrap();
    let data = model.sample(200, &Sampling::default()).unwrap().visible;
    (model, data)
}

/// Checks both directions, and returns AIS's errors in units of its standard error, for twenty seeds.
fn check<H: Harmonium>((model, data): (Model<H>, Dataset), first_seed: u64) -> Vec<f64> {
    let (log_z, exact) = (model.log_z().unwrap(), model.log_likelihood(&data).unwrap());
    let reverse = model.reverse_anneal(&data, &data, &Ais::default().chains(400).steps(300)).unwrap();
    // Student's t with 39 degrees of freedom passes 4 less than once in 3,000.
    assert!((reverse.mean - exact).abs() < 4.0 * reverse.standard_error, "{model:?}: {reverse} for {exact}");
    assert!(reverse.standard_error < 0.05 && reverse.warnings.is_empty() && !reverse.is_exact, "{reverse}");
    let error = |seed| {
        let estimate = model.anneal(&data, &Ais::default().steps(200).seed(seed)).unwrap();
        assert!(estimate.warnings.is_empty() && !estimate.is_exact, "{model:?}: {estimate}");
        let likelihood = model.log_likelihood_given(&data, &estimate).unwrap();
        assert!((likelihood.mean + estimate.value - exact - log_z).abs() < 1e-4 && !likelihood.is_exact);
        (estimate.value - log_z).abs() / estimate.standard_error
    };
    (first_seed..first_seed + 20).map(error).collect()
}

#[test]
fn estimates_agree_with_exact_sums_within_honest_errors() {
    let errors = [
        check(coupled(Bits::new(12, 6), 1.0), 0),
        check(coupled(Factors::new(4, 2), 0.25), 20),
        check(coupled(Reals::new(5, 4), 0.8), 40),
        check(coupled(Counts::new(5, 4), 0.4), 60),
        check(coupled(Words::new(6, 4).unwrap().given_total(9), 0.5), 80),
    ]
    .concat();
    let within = |limit: f64| errors.iter().filter(|&&error| error <= limit).count();
    // Normal errors give 95 ± 2 and 38 ± 5 of 100; each limit is about 3.5 deviations away.
    println!("{} within 2 standard errors, {} within 0.5", within(2.0), within(0.5));
    assert!(within(2.0) >= 88 && within(0.5) <= 55);
}

#[test]
fn a_mode_that_the_chains_miss_is_counted() {
    let (theta, lambda) = (DVector::zeros(1), DVector::from_element(20, -5.0));
    let model = Counts::new(1, 20).unwrap();
    let model = model.with_parameters(&theta, &lambda, &DMatrix::from_element(1, 20, 0.3)).unwrap();
    let (data, ais) = (Dataset::from_rows([[0], [1], [1], [2]]).unwrap(), Ais::default().steps(300));
    let (forward, backward) =
        (model.anneal(&data, &ais).unwrap(), model.reverse_anneal(&data, &data, &ais).unwrap());
    // With every hidden unit on, the marginal is exp(e⁶ − 100).
    assert!((forward.value - 303.4288).abs() < 0.01, "{forward}");
    assert!((backward.mean - model.log_likelihood(&data).unwrap()).abs() < 0.01, "{backward}");
}

#[test]
fn too_few_steps_are_flagged() {
    // A few steps cannot bridge base rates that are far from the model, and no one mode holds its mass.
    let (model, _) = coupled(Bits::new(150, 150), 0.4);
    let data = Dataset::from_rows([[0; 150], [1; 150]]).unwrap();
    let estimate = model.anneal(&data, &Ais::default().steps(10)).unwrap();
    assert!(
        estimate.warnings.starts_with(&[Warning::FewEffectiveSamples, Warning::LargeError]),
        "{estimate}"
    );
}

#[test]
fn one_call_picks_exact_or_estimated_and_says_which() {
    let ((model, data), ais) = (coupled(Bits::new(40, 3), 0.5), Ais::default().steps(100));
    let exact = model.estimate_log_z(&data, &ais).unwrap();
    assert!(exact.is_exact && exact.value == model.log_z().unwrap());
    let likelihood = model.log_likelihood_given(&data, &exact).unwrap();
    assert!(likelihood.is_exact && (likelihood.mean - model.log_likelihood(&data).unwrap()).abs() < 1e-9);

    let large = Bits::new(40, 40).unwrap();
    assert!(large.log_z().unwrap_err().remedy().contains("estimate_log_z"));
    let estimate = large.estimate_log_z(&data, &ais).unwrap();
    assert!(!estimate.is_exact && (estimate.value - 80.0 * 2_f64.ln()).abs() < 4.0 * estimate.standard_error);
    assert_eq!(estimate, large.anneal(&data, &ais).unwrap());
    assert_eq!(model.log_likelihood_given(&data, &estimate).unwrap_err().kind(), ErrorKind::Setting);
    for bad in [ais.clone().chains(1), ais.clone().steps(0), ais.chains_per_row(0)] {
        assert_eq!(model.anneal(&data, &bad).unwrap_err().kind(), ErrorKind::Setting);
    }
}

#[test]
fn a_log_z_serves_only_rows_of_its_total() {
    let (model, data) = coupled(Words::new(3, 2).unwrap().given_total(4), 0.5);
    let (other, ais) = (Dataset::from_rows([[1, 2, 4]]).unwrap(), Ais::default().chains(400).steps(200));
    let log_z = model.estimate_log_z(&data, &ais).unwrap();
    assert_eq!(model.log_likelihood_given(&other, &log_z).unwrap_err().kind(), ErrorKind::Value);
    let reverse = model.reverse_anneal(&data, &other, &ais).unwrap();
    assert!((reverse.mean - model.log_likelihood(&other).unwrap()).abs() < 4.0 * reverse.standard_error);
}

/// A file for two hidden units, with its weights in F64 and its intercepts in F32.
fn stored(components: &[f64], visible: &[f32]) -> Vec<u8> {
    let weights: Vec<u8> = components.iter().flat_map(|value| value.to_le_bytes()).collect();
    let bytes = |values: &[f32]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>();
    let (theta, lambda) = (bytes(visible), bytes(&[-1.0, 2.0]));
    let tensors = [
        ("components_", TensorView::new(Dtype::F64, vec![2, components.len() / 2], &weights).unwrap()),
        ("intercept_visible_", TensorView::new(Dtype::F32, vec![visible.len()], &theta).unwrap()),
        ("intercept_hidden_", TensorView::new(Dtype::F32, vec![2], &lambda).unwrap()),
    ];
    safetensors::serialize(tensors, None).unwrap()
}

fn load<H: Harmonium>(bytes: &[u8]) -> Result<Model<H>, ErrorKind> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Model::from_sklearn(&file).map_err(|error| error.kind())
}

#[test]
fn scikit_learn_files_load_or_are_refused() {
    let whole = stored(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], &[0.5, 0.25, 0.0]);
    let model = load::<Bits>(&whole).unwrap();
    assert_eq!(model.w(), DMatrix::from_row_slice(3, 2, &[1.0, 4.0, 2.0, 5.0, 3.0, 6.0]));
    assert_eq!(model.theta().as_slice(), [0.5, 0.25, 0.0]);
    assert_eq!(model.lambda().as_slice(), [-1.0, 2.0]);
    assert_eq!(load::<ThreeBits>(&whole).unwrap().w(), model.w());

    assert_eq!(load::<Counts>(&whole).unwrap_err(), ErrorKind::Unavailable);
    assert_eq!(load::<ThreeBits>(&stored(&[0.0; 4], &[0.0; 2])).unwrap_err(), ErrorKind::Shape);
    assert_eq!(load::<Bits>(&stored(&[0.0; 4], &[0.0; 3])).unwrap_err(), ErrorKind::Shape);
    assert_eq!(load::<Bits>(&stored(&[0.0, f64::NAN], &[0.0])).unwrap_err(), ErrorKind::Value);
    for length in 0..whole.len() {
        assert_eq!(load::<Bits>(&whole[..length]).unwrap_err(), ErrorKind::Format);
    }
}
