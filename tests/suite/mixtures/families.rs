//! For every family, plain EM climbs, stops at a zero of the gradient, and finds a planted mixture.

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;

use crate::mixtures::{Diagonal, Full, Tied, Topics, assert_near, plain_em};

const COLUMNS: usize = 6;

/// Two components between which the units' natural parameters swap from `one` to `other` and back.
fn plant<H: Harmonium>(mut model: Model<H>, one: &[f64], other: &[f64]) -> Model<H> {
    let statistics = model.statistics(Side::Visible);
    let (mut theta, mut w) = (DVector::zeros(statistics.len()), model.w());
    for (index, statistic) in statistics.iter().enumerate() {
        let (a, swapped) = (index % one.len(), index / one.len() % 2 == 1);
        let (from, to) = if swapped { (other[a], one[a]) } else { (one[a], other[a]) };
        theta[index] = from;
        statistic.index_in_w.into_iter().for_each(|row| w[(row, 1)] = to - from);
    }
    model.set_parameters(&theta, &DVector::from_vec(vec![0.0, 0.6]), &w).unwrap();
    model
}

fn check<H: Harmonium>(fresh: &Model<H>, planted: &Model<H>) {
    for seed in 0..3 {
        let rows = planted.sample(3000, &Sampling::default().seed(seed)).unwrap().visible;
        let (train, held_out) = rows.hold_out_every(3).unwrap();
        let (mut model, mut last) = (fresh.clone(), f64::NEG_INFINITY);
        let climbs = |report: &efh::EmReport, _: &Model<H>| {
            assert!(report.log_likelihood >= last - 1e-11, "seed {seed}: {report}, after {last}");
            last = report.log_likelihood;
        };
        let report = model.fit_with(&train, &plain_em().tolerance(1e-13).seed(seed), climbs).unwrap();
        assert!(report.converged && report.floors.is_empty(), "seed {seed}: {report}");
        assert_near(&[report.log_likelihood], &[model.log_likelihood(&train).unwrap()], 1e-9);
        // A change of 1e-13 in the likelihood leaves a gradient of about its square root.
        let steepest =
            model.gradient(&train).unwrap().values().fold(0.0, |most, slope| slope.abs().max(most));
        assert!(steepest < 2e-5, "seed {seed}: the gradient has an entry of {steepest}");
        assert_near(
            &[model.log_likelihood(&held_out).unwrap()],
            &[planted.log_likelihood(&held_out).unwrap()],
            0.05,
        );
    }
}

macro_rules! families {
    ($($test:ident: ($($family:tt)*), $one:expr, $other:expr;)*) => {$(
        #[test]
        fn $test() {
            #[harmonium(visible = $($family)*, hidden = Mixture)]
            struct Declared;
            let fresh = Declared::new(COLUMNS, 2).unwrap();
            check(&fresh, &plant(fresh.clone(), &$one, &$other));
        }
    )*};
}

efh::family! {
    /// A user's family, with no closed form for its M-step.
    Rayleigh {
        support: x in positive,
        statistics: { a: x * x },
        log_base: ln(x),
        domain: a < 0,
        log_partition: -ln(-2 * a),
        sample: sqrt(ln(uniform()) / a),
    }
}

families! {
    bernoulli: (Bernoulli), [-1.5], [1.5];
    spin: (Spin), [-0.8], [0.8];
    binomial: (Binomial(6)), [-0.8], [0.6];
    categorical: (Categorical(3)), [1.5, 0.0, -1.0], [-1.0, 0.0, 1.5];
    poisson: (Poisson), [0.5], [1.7];
    negative_binomial: (NegativeBinomial(3)), [-1.6], [-0.4];
    unit_gaussian: (Gaussian(1 stat)), [-1.0], [1.0];
    tied_gaussian: (Gaussian(couple = [x])), [-1.0, -0.5], [1.0, -0.5];
    truncated_gaussian: (TruncatedGaussian), [0.5, -1.0], [2.0, -0.5];
    tied_truncated_gaussian: (TruncatedGaussian(couple = [x])), [-1.0, -0.5], [2.0, -0.5];
    exponential: (Exponential), [-5.0], [-0.5];
    gamma: (Gamma), [1.0, -2.0], [4.0, -1.5];
    gamma_of_one_shape: (Gamma(couple = [x])), [2.0, -3.0], [2.0, -1.0];
    beta: (Beta), [1.0, 4.0], [4.0, 1.0];
    continuous_bernoulli: (ContinuousBernoulli), [-4.0], [4.0];
    von_mises: (VonMises), [2.0, 0.0], [-1.0, 2.0];
    users_own: (self::Rayleigh), [-2.0], [-0.2];
}

#[test]
fn gaussian() {
    let fresh = Diagonal::new(COLUMNS, 2).unwrap();
    check(&fresh, &plant(fresh.clone(), &[-1.0, -0.5], &[2.0, -1.0]));
}

#[test]
fn multinomial() {
    let fresh = Topics::new(COLUMNS, 2).unwrap();
    check(&fresh, &plant(fresh.clone(), &[-0.5], &[0.5]).given_total(10).unwrap());
}

fn normals<H: Harmonium>(fresh: &Model<H>, covariances: [[f64; 4]; 2]) {
    let component = |weight, mean: [f64; 2], covariance: [f64; 4]| {
        Component::normal(weight, DVector::from_row_slice(&mean), DMatrix::from_row_slice(2, 2, &covariance))
    };
    let components =
        [component(0.3, [0.0, 1.0], covariances[0]), component(0.7, [4.0, -2.0], covariances[1])];
    let planted = fresh.clone().with_components(&components).unwrap();
    for (read, given) in planted.components().unwrap().iter().zip(&components) {
        assert_near(&[read.weight()], &[given.weight()], 1e-12);
        assert_near(read.mean().unwrap().as_slice(), given.mean().unwrap().as_slice(), 1e-12);
        assert_near(read.covariance().unwrap().as_slice(), given.covariance().unwrap().as_slice(), 1e-12);
    }
    check(fresh, &planted);
}

#[test]
fn full_tied_and_spherical_covariances() {
    #[harmonium(visible = IsotropicGaussian, hidden = Mixture)]
    struct Spherical;
    normals(&Full::new(2, 2).unwrap(), [[1.0, 0.5, 0.5, 2.0], [0.5, -0.3, -0.3, 1.0]]);
    normals(&Tied::new(2, 2).unwrap(), [[1.0, 0.5, 0.5, 2.0]; 2]);
    normals(&Spherical::new(2, 2).unwrap(), [[1.0, 0.0, 0.0, 1.0], [0.5, 0.0, 0.0, 0.5]]);
}

#[test]
fn moments_that_no_parameters_have_stop_inside_the_domain() {
    #[harmonium(visible = TruncatedGaussian, hidden = Mixture)]
    struct Truncated;
    // The deviation exceeds the mean, which even the exponential limit cannot match.
    let data = Dataset::from_slice(&[0.1, 0.1, 0.2, 0.1, 0.3, 9.0], 1).unwrap();
    let mut model = Truncated::new(1, 1).unwrap();
    let report = model.fit(&data, &plain_em()).unwrap();
    assert!(
        matches!(report.floors[..], [efh::Floor::Domain { component: Some(0), column: 0, .. }]),
        "{report}"
    );
    assert_near(&[report.log_likelihood], &[-1.0 - (9.8_f64 / 6.0).ln()], 1e-4);
}
