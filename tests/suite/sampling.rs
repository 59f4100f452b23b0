//! Clamped draws, parallel tempering and the convergence diagnostic, against sums done by hand.

#[allow(unused_macros, unused_imports)]
use crate::common::{
    BitsBits, RealsBits, assert_close, assert_mean, noise, parameters, refusal, with_parameters,
};
use efh::ErrorKind;
use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;

/// Each comes from a chain of its own, so that they are independent.
const DRAWS: usize = 4000;

/// Exact draws, plain chains and tempered ones.
fn routes(sampling: Sampling) -> [(bool, Sampling); 3] {
    let chains = sampling.clone().gibbs(true).chains(DRAWS).burn_in(40);
    [(true, sampling), (false, chains.clone()), (false, chains.temperatures(3))]
}

#[test]
fn clamped_draws_follow_the_enumerated_conditional() {
    let (theta, lambda) = (DVector::from_vec(vec![0.3, -0.8, 0.5]), DVector::from_vec(vec![-0.4, 0.9, -1.2]));
    let w = DMatrix::from_row_slice(3, 3, &[1.5, -1.0, 0.7, -0.6, 1.2, 1.4, 0.9, -1.6, 0.4]);
    let model = BitsBits::new(3, 3).unwrap().with_parameters(&theta, &lambda, &w).unwrap();
    // A state's bits are the three visible units, then the three hidden ones.
    let bits = |state: usize| DVector::from_fn(3, |unit, _| (state >> unit & 1) as f64);
    let weight = |state: usize| {
        let (x, h) = (bits(state), bits(state >> 3));
        (theta.dot(&x) + lambda.dot(&h) + x.dot(&(&w * &h))).exp()
    };
    let cases: [&[(usize, usize)]; 5] =
        [&[], &[(0, 1)], &[(4, 0)], &[(1, 1), (5, 1)], &[(0, 1), (1, 0), (2, 1), (3, 0)]];
    for held in cases {
        let fits = |state: &usize| held.iter().all(|&(unit, value)| state >> unit & 1 == value);
        let z: f64 = (0..64).filter(fits).map(weight).sum();
        let sampling = held.iter().fold(Sampling::default(), |sampling, &(unit, value)| {
            sampling.clamp(if unit < 3 { Side::Visible } else { Side::Hidden }, unit % 3, value as f64)
        });
        for (is_exact, sampling) in routes(sampling) {
            let samples = model.sample(DRAWS, &sampling).unwrap();
            assert_eq!((samples.is_exact, samples.r_hat.is_none()), (is_exact, is_exact));
            let (x, h) = (samples.visible.to_matrix(), samples.hidden);
            let bit = |row, unit| (x[(row, unit)] as usize + 8 * h[(row, unit)] as usize) << unit;
            let states: Vec<usize> = (0..DRAWS).map(|row| (0..3).map(|unit| bit(row, unit)).sum()).collect();
            assert!(states.iter().all(fits));
            for set in (1..64_usize).filter(|set| set.count_ones() <= 2) {
                let expected =
                    (0..64).filter(fits).filter(|state| state & set == set).map(weight).sum::<f64>();
                let drawn = states.iter().map(|state| f64::from(state & set == set));
                assert_mean(&format!("units {set:06b} with {sampling:?}"), drawn, expected / z);
            }
        }
    }
}

#[test]
fn part_of_a_normal_vector_is_clamped_by_name() {
    #[harmonium(visible = [MultivariateGaussian; 2], hidden = [Bernoulli; 1])]
    struct Vector;

    // The means are (1, 2), the variances 1 and the covariance 0.6, so y given x = 3 is N(3.2, 0.64).
    let rows = [[2.0, 3.4], [2.0, 1.8], [0.0, 2.2], [0.0, 0.6]];
    let mut model = Vector::new().unwrap();
    model
        .fit(&Dataset::from_rows(rows).unwrap().with_names(["x", "y"]).unwrap(), &Independent::default())
        .unwrap();
    for (_, sampling) in routes(Sampling::default().clamp(Side::Visible, "x", 3.0)) {
        let drawn = model.sample(DRAWS, &sampling).unwrap().visible.to_matrix();
        assert!(drawn.column(0).iter().all(|&x| x == 3.0));
        assert_mean("y", drawn.column(1).iter().copied(), 3.2);
        assert_mean("its variance", drawn.column(1).iter().map(|y| (y - 3.2).powi(2)), 0.64);
    }
}

#[test]
fn tempered_counts_keep_their_total_and_their_distribution() {
    #[harmonium(visible = ([Multinomial; 2], [Bernoulli; 1]), hidden = [Bernoulli; 1])]
    struct Words;

    let (theta, lambda, w) = (
        DVector::from_vec(vec![0.5, 0.0, 0.0]),
        DVector::from_vec(vec![-0.2]),
        DMatrix::from_row_slice(3, 1, &[-1.0, 0.8, -0.7]),
    );
    let model = Words::new().unwrap().with_parameters(&theta, &lambda, &w).unwrap().given_total(3).unwrap();
    let odds =
        (3.0 * -0.2 - 0.7_f64).exp() * (((-0.5_f64).exp() + 0.8_f64.exp()) / (0.5_f64.exp() + 1.0)).powi(3);
    for (_, sampling) in routes(Sampling::default().clamp(Side::Visible, 2, 1.0)) {
        let samples = model.sample(DRAWS, &sampling).unwrap();
        assert!(samples.visible.to_matrix().row_iter().all(|row| row[0] + row[1] == 3.0));
        assert_mean("the hidden unit", samples.hidden.iter().copied(), odds / (1.0 + odds));
    }
    refusal(model.sample(1, &Sampling::default().clamp(Side::Visible, 0, 1.0)), ErrorKind::Setting);
}

fn assert_a_run_is_its_sweeps<H: Harmonium>(model: Model<H>) {
    let (mut all, mut noise) = (parameters(&model), noise(4));
    all[model.theta().len()..].iter_mut().for_each(|value| *value += 0.3 * noise());
    let model = with_parameters(&model, &all).unwrap();
    for count in [1, 3, 40] {
        let [mut single, mut run, mut averaged] = [(); 3].map(|()| model.chains(count, 5).unwrap());
        let mut sums = DVector::zeros(single.visible().len());
        for _ in 0..25 {
            single.sweep().unwrap();
            sums += DVector::from_column_slice(single.visible());
        }
        run.sweeps(25).unwrap();
        assert_close("the means", &averaged.mean_visible(25).unwrap(), (sums / 25.0).as_slice(), 1e-12);
        for chains in [&run, &averaged] {
            assert_eq!((chains.visible(), chains.hidden()), (single.visible(), single.hidden()));
            assert_eq!(chains.sweep_count(), 25);
        }
        refusal(run.mean_visible(0), ErrorKind::Setting);
    }
}

#[test]
fn a_run_of_sweeps_makes_the_draws_of_single_ones() {
    #[harmonium(visible = ([Gaussian; 9], [Categorical(3); 2], [Poisson; 5]), hidden = [Spin; 3])]
    struct Mixed;

    assert_a_run_is_its_sweeps(BitsBits::new(21, 11).unwrap());
    assert_a_run_is_its_sweeps(BitsBits::new(150, 70).unwrap());
    assert_a_run_is_its_sweeps(Mixed::new().unwrap());
}

#[test]
fn bad_settings_are_refused() {
    let (mut model, sampling) = (BitsBits::new(2, 2).unwrap(), Sampling::default);
    for value in [0.5, f64::NAN, f64::INFINITY] {
        let error = refusal(model.sample(1, &sampling().clamp(Side::Hidden, 1, value)), ErrorKind::Value);
        assert_eq!(error.column(), Some(1));
    }
    refusal(model.sample(1, &sampling().clamp(Side::Visible, 2, 1.0)), ErrorKind::Shape);
    refusal(model.sample(1, &sampling().clamp(Side::Visible, "age", 1.0)), ErrorKind::Shape);
    refusal(model.sample(1, &sampling().temperatures(0)), ErrorKind::Setting);
    refusal(model.sample(1, &sampling().temperatures(usize::MAX)), ErrorKind::Limit);
    let data = Dataset::from_rows([[0, 1], [1, 0]]).unwrap();
    refusal(model.fit(&data, &Tempered::default().temperatures(1)), ErrorKind::Setting);
    refusal(model.fit(&data, &Tempered::default().temperatures(usize::MAX)), ErrorKind::Limit);
}

#[test]
fn annealed_starts_and_tempering_weigh_two_distant_modes() {
    // Flipping every unit leaves the energy as it is, but for ln 3 on the first hidden unit, which is
    // therefore on with probability 3/4. The modes are all off and all on.
    let (theta, mut lambda) = (DVector::from_element(12, -6.0), DVector::from_element(4, -18.0));
    lambda[0] += 3.0_f64.ln();
    let w = DMatrix::from_element(12, 4, 3.0);
    let model = BitsBits::new(12, 4).unwrap().with_parameters(&theta, &lambda, &w).unwrap();
    let sampling = Sampling::default().gibbs(true).burn_in(600);

    let one = model.sample(1000, &sampling.clone().chains(1).thinning(10)).unwrap();
    assert_eq!(one.hidden.column(0).variance(), 0.0);
    let annealed = model.sample(100, &sampling).unwrap();
    assert!((annealed.hidden.column(0).mean() - 0.75).abs() < 0.02 && annealed.swap_rates.is_empty());

    // Five standard errors are 0.068 here.
    let tempered = model.sample(1000, &sampling.chains(1000).temperatures(10)).unwrap();
    assert_mean("the heavier mode's weight", tempered.hidden.column(0).iter().copied(), 0.75);
    assert!(tempered.has_converged(), "{:?}", tempered.r_hat);
    assert_eq!(tempered.swap_rates.len(), 9);
    assert!(tempered.swap_rates.iter().all(|&rate| 0.0 < rate && rate < 1.0), "{:?}", tempered.swap_rates);
}

/// Trains without jumps on two clusters, a quarter of the weight in the lower one, and checks that share.
fn assert_learns_two_clusters<H: Harmonium>(
    mut model: Model<H>,
    value: impl Fn(bool, f64) -> f64,
    border: f64,
) {
    const ROWS: usize = 200;
    let columns = model.columns(Side::Visible);
    let cell = |row: usize, column: usize| {
        value(!row.is_multiple_of(4), ((row / 4 * [1, 7, 13, 19][column] % 50) as f64 + 0.5) / 50.0)
    };
    let data = Dataset::from_matrix(&DMatrix::from_fn(ROWS, columns, cell)).unwrap();
    let report = model.fit(&data, &Tempered::default().jumps(false).epochs(500)).unwrap();
    assert!(report.swap_rates.len() == 9 && report.swap_rates.iter().all(|&rate| rate > 0.0), "{report:?}");
    let low = |rows: DMatrix<f64>| rows.column_mean().map(|mean| f64::from(mean < border)).mean();
    let (drawn, given) =
        (low(model.sample(DRAWS, &Sampling::default()).unwrap().visible.to_matrix()), low(data.to_matrix()));
    // Two standard errors of the share in the data: a fit within them is as good as the data can tell.
    let allowed = 2.0 * (0.25 * 0.75 / ROWS as f64).sqrt();
    assert!((drawn - given).abs() < allowed, "{drawn} of the draws and {given} of the rows");
}

#[test]
fn tempered_training_learns_two_normal_clusters() {
    let value = |high, share: f64| if high { 4.0 } else { -4.0 } + 12.0_f64.sqrt() * (share - 0.5);
    assert_learns_two_clusters(RealsBits::new(2, 1).unwrap(), value, -2.0);
}

#[test]
fn tempered_training_learns_two_scales_of_a_bounded_family() {
    #[harmonium(visible = [Exponential; 4], hidden = [Bernoulli; 1])]
    struct Waits;

    let value = |high, share: f64| -share.ln() * if high { 20.0 } else { 1.0 };
    assert_learns_two_clusters(Waits::new().unwrap(), value, 3.0);
}
