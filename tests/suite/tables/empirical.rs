//! The empirical unit is a proper density, and ordered units learn curves.

use efh::prelude::*;
use efh::{Result, with_threads};

use crate::common::{assert_close, assert_mean, column, noise, parameters};
use crate::saving::resuming::assert_resumes;
use crate::tables::numbers;

#[harmonium(visible = Empirical(8), hidden = [Bernoulli; 2])]
struct Amounts;

fn fitted(values: &[f64]) -> Result<Model<Amounts, f64>> {
    let mut model = Model::<Amounts, f64>::new(1)?;
    model.fit(&column(values), &Pcd::default().epochs(20))?;
    Ok(model)
}

fn densities(model: &Model<Amounts, f64>, points: &[f64]) -> Result<Vec<f64>> {
    Ok(model.log_probabilities(Side::Visible, &column(points))?.iter().map(|log| log.exp()).collect())
}

/// By the midpoint rule in t, where x = sinh t reaches far into both tails.
fn integral(model: &Model<Amounts, f64>) -> Result<f64> {
    const STEP: f64 = 2e-5;
    let times = Vec::from_iter((-700_000..700_000).map(|index| (f64::from(index) + 0.5) * STEP));
    let densities = densities(model, &Vec::from_iter(times.iter().map(|time| time.sinh())))?;
    Ok(times.iter().zip(densities).map(|(time, density)| density * time.cosh() * STEP).sum())
}

/// A third is zero, and a tenth is at a cap of 5.
fn capped() -> Vec<f64> {
    let mut noise = noise(2);
    (0..900).map(|_| (3.0 * noise() + 1.0).max(0.0).powf(1.3).min(5.0)).collect()
}

#[test]
fn the_density_and_the_shared_values_add_up_to_one() -> Result<()> {
    let mut noise = noise(1);
    let skewed = Vec::from_iter((0..500).map(|_| (3.0 * noise()).exp()));
    let apart = Vec::from_iter((0..60).map(|row| noise() + f64::from(row % 2) * 20.0));
    let rounded = Vec::from_iter((0..300).map(|_| (noise() * 400.0).round() / 100.0));
    // The few values of the last leave bins to spare.
    let cases = [
        (skewed, vec![]),
        (apart, vec![]),
        (rounded, vec![]),
        (capped(), vec![0.0, 5.0]),
        (vec![0.1_f64.sqrt(), 2.0], vec![]),
    ];
    for (values, shared) in cases {
        let model = fitted(&values)?;
        let atoms: f64 = shared.iter().map(|&value| densities(&model, &[value]).unwrap()[0]).sum();
        // Each jump of the density costs the rule up to half a step.
        assert_close(
            &format!("the mass of {} values", values.len()),
            &[integral(&model)? + atoms],
            &[1.0],
            1e-3,
        );
    }
    Ok(())
}

#[test]
fn the_probabilities_of_whole_numbers_add_up_to_one() -> Result<()> {
    let mut noise = noise(3);
    let counts = Vec::from_iter((0..400).map(|_| (2.0 * noise() + 1.0).exp().floor()));
    for values in [counts, vec![3.0; 20], vec![0.0, 1.0, 1.0, 900.0]] {
        let all = Vec::from_iter((-300_000..300_000).map(f64::from));
        assert_close("the sum", &[densities(&fitted(&values)?, &all)?.iter().sum()], &[1.0], 1e-3);
    }
    Ok(())
}

#[test]
fn draws_keep_the_shared_values_and_the_range() -> Result<()> {
    let (values, model) = (capped(), fitted(&capped())?);
    let drawn = numbers(&model.sample(20_000, &Sampling::default())?.visible, 0);
    assert!(drawn.iter().all(|value| (0.0..=5.0).contains(value)));
    for shared in [0.0, 5.0] {
        let chance = densities(&model, &[shared])?[0];
        assert_mean("a shared value", drawn.iter().map(|&value| f64::from(value == shared)), chance);
        assert_mean("the same in the data", values.iter().map(|&value| f64::from(value == shared)), chance);
    }
    assert!(
        model
            .log_probabilities(Side::Visible, &column(&[-1e300, 7.0, 1e300]))?
            .iter()
            .all(|log| log.is_finite())
    );
    Ok(())
}

#[harmonium(visible = ([Empirical(12); 2], [Ordinal(5); 1]), hidden = [Bernoulli; 6])]
struct Linked;

/// The second column is ten times the first, nearly, and the third is its grade.
fn linked() -> Dataset {
    let mut noise = noise(4);
    let row = |_| {
        let x = noise();
        [x, (10.0 * x + noise()).round(), (2.5 * (x + 1.0)).floor()]
    };
    Dataset::from_rows((0..500).map(row)).unwrap()
}

#[test]
fn a_declared_model_imputes_clamps_and_saves_numbers() -> Result<()> {
    let (data, mut model, file) = (linked(), Linked::new()?, tempfile::NamedTempFile::new()?);
    model.fit(&data, &Pcd::default().epochs(60))?;
    let gaps = Dataset::from_rows([[Some(0.5), None, None], [None, Some(-5.0), None]])?;
    let filled = model.impute(&gaps, Imputation::Mean)?.to_matrix();
    assert!((filled[(0, 1)] - 5.0).abs() <= 1.0 && (filled[(1, 0)] + 0.5).abs() < 0.15, "{filled}");
    assert_eq!((filled[(0, 0)], filled[(0, 1)].fract(), filled[(0, 2)]), (0.5, 0.0, 3.0));

    let drawn = model.sample(200, &Sampling::default().clamp(Side::Visible, 0, -0.77))?.visible;
    assert!(numbers(&drawn, 0).iter().all(|&value| value == -0.77));
    assert!(
        numbers(&drawn, 1).iter().all(|value| value.fract() == 0.0)
            && drawn.to_matrix().column(1).mean() < -6.0
    );

    let scores = model.log_probabilities(Side::Visible, &data)?;
    let by_energies = -model.free_energies(&data)?.add_scalar(model.log_z()?);
    assert_close("free energies", by_energies.as_slice(), scores.as_slice(), 1e-4);
    assert_close("the mean", &[model.score(&data)?.mean], &[scores.mean()], 1e-4);
    model.save(&file)?;
    assert_eq!(Linked::load(&file)?.log_probabilities(Side::Visible, &data)?, scores);
    Ok(())
}

#[test]
fn a_mixture_of_empirical_units_scores_a_gap_by_its_margin() -> Result<()> {
    #[harmonium(visible = [Empirical(6); 2], hidden = [Mixture; 3])]
    struct Classes;

    let mut model = Classes::new()?;
    model.fit(&linked().select_columns(0..2)?, &Em::default())?;
    let rows = Dataset::from_rows((-100_000..100_000).map(|whole| [0.3, f64::from(whole)]))?;
    let sum: f64 = model.log_probabilities(Side::Visible, &rows)?.iter().map(|log| log.exp()).sum();
    assert_close(
        "the margin",
        &[model.log_likelihood(&Dataset::from_rows([[Some(0.3), None]])?)?],
        &[sum.ln()],
        1e-4,
    );
    Ok(())
}

#[test]
fn curves_and_restarts_resume_and_ignore_the_threads() -> Result<()> {
    let (data, trainer) = (linked(), Pcd::default().restarts(0.5).epochs(3));
    assert_resumes(&Linked::new()?, &data, &trainer);
    let trained = |threads| {
        let mut model = Linked::new()?;
        with_threads(threads, || model.fit(&data, &trainer))?.map(|_| parameters(&model))
    };
    assert_eq!(trained(1)?, trained(3)?);
    assert!(Linked::new()?.fit(&data, &trainer.restarts(1.0)).is_err());
    Ok(())
}

#[test]
fn an_order_pays_where_rows_are_few() -> Result<()> {
    #[harmonium(visible = [Ordinal(30); 2], hidden = [Bernoulli; 4])]
    struct Ordered;
    #[harmonium(visible = [Categorical(30); 2], hidden = [Bernoulli; 4])]
    struct Unordered;

    let mut noise = noise(5);
    let row = |_| {
        let level = 15.0 + 11.0 * noise();
        [(); 2].map(|()| (level + 4.0 * noise()).floor())
    };
    let (test, train) = Dataset::from_rows((0..1200).map(row))?.hold_out_every(8)?;
    let (mut ordered, mut unordered, trainer) =
        (Ordered::new()?, Unordered::new()?, Pcd::default().epochs(200).l1(0.003));
    ordered.fit(&train, &trainer).and(unordered.fit(&train, &trainer))?;
    let gains = ordered.log_probabilities(Side::Visible, &test)?
        - unordered.log_probabilities(Side::Visible, &test)?;
    assert!(
        gains.mean() > 5.0 * (gains.variance() / gains.len() as f64).sqrt(),
        "the gain is {}",
        gains.mean()
    );
    Ok(())
}
