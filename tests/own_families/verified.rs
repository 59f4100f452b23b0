//! Right declarations pass `verify()`, however awkward their densities are.

use efh::families;

#[test]
fn built_in_families_pass() -> efh::Result<()> {
    families::Bernoulli::verify()?;
    families::Gaussian::verify()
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
