//! Right declarations pass `verify()`, however awkward their densities are.

use efh::families;

macro_rules! built_in {
    ($($test:ident: $family:ident),* $(,)?) => {$(
        #[test]
        fn $test() -> efh::Result<()> {
            families::$family::verify()
        }
    )*};
}

built_in! {
    bernoulli: Bernoulli, beta: Beta, binomial: Binomial, continuous_bernoulli: ContinuousBernoulli,
    exponential: Exponential, gamma: Gamma, gaussian: Gaussian, negative_binomial: NegativeBinomial,
    poisson: Poisson, spin: Spin, truncated_gaussian: TruncatedGaussian, von_mises: VonMises,
}

#[test]
fn two_half_gaussians_back_to_back_pass() -> efh::Result<()> {
    efh::family! {
        DoubleRelu {
            support: x in real,
            statistics: { a: max(x, 0), b: powi(max(x, 0), 2), c: min(x, 0), d: powi(min(x, 0), 2) },
            domain: b < 0 && d < 0,
            couple: [a, c],
            log_partition: {
                let right = -a * a / (4 * b) + ln_erfc(-a / (2 * sqrt(-b))) - ln(-b) / 2;
                let left = -c * c / (4 * d) + ln_erfc(c / (2 * sqrt(-d))) - ln(-d) / 2;
                ln(exp(right) + exp(left)) + ln(pi / 4) / 2
            },
            sample: {
                let right = -a * a / (4 * b) + ln_erfc(-a / (2 * sqrt(-b))) - ln(-b) / 2;
                let left = -c * c / (4 * d) + ln_erfc(c / (2 * sqrt(-d))) - ln(-d) / 2;
                let side = if uniform() < sigmoid(right - left) { 1 } else { -1 };
                let scale = sqrt(-1 / (2 * if side > 0 { b } else { d }));
                let cut = scale * if side > 0 { -a } else { c };
                let spread = 2 / (cut + sqrt(cut * cut + 4));
                side * scale * loop {
                    let excess = spread * exponential();
                    if powi(excess - spread, 2) < 2 * exponential() { break excess }
                }
            },
        }
    }
    DoubleRelu::verify()
}

#[test]
fn a_heavy_tail_passes() -> efh::Result<()> {
    efh::family! {
        Pareto {
            support: x in 1.0..,
            statistics: { a: ln(x) },
            domain: a < -1,
            log_partition: -ln(-1 - a),
            mean: (a + 1) / (a + 2),
            sample: exp(ln(uniform()) / (a + 1)),
        }
    }
    Pareto::verify()
}

#[test]
fn a_singular_end_passes() -> efh::Result<()> {
    efh::family! {
        Power {
            support: x in unit_interval,
            statistics: { a: ln(x) },
            domain: a > -1,
            log_partition: -ln(a + 1),
            mean: (a + 1) / (a + 2),
            sample: exp(ln(uniform()) / (a + 1)),
        }
    }
    Power::verify()
}

#[test]
fn a_narrow_kink_far_from_zero_passes() -> efh::Result<()> {
    efh::family! {
        Laplace(centre = 300) {
            support: x in real,
            statistics: { a: abs(x - centre) },
            domain: a < 0,
            log_partition: ln(-2 / a),
            mean: centre,
            sample: centre + ln(uniform() / uniform()) / a,
        }
    }
    Laplace::verify()
}

#[test]
fn counts_pass() -> efh::Result<()> {
    efh::family! {
        Geometric(first) {
            support: x in first..,
            statistics: { a: x },
            domain: a < 0,
            log_partition: first * a - ln(1 - exp(a)),
            sample: first + floor(ln(uniform()) / a),
        }
    }
    Geometric::verify()
}

#[test]
fn a_constant_is_tried_at_more_than_one_value() {
    efh::family! {
        RightAtThree(n) {
            support: x in [0, n],
            statistics: { a: x },
            log_partition: ln(1 + exp(3 * a)),
        }
    }
    let error = RightAtThree::verify().unwrap_err();
    assert!(error.cause().starts_with("`log_partition` of `RightAtThree(n = 7)`"), "{error}");
}
