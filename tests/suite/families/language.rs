//! The formula language in a user's hands: loops, special functions and large finite supports.

use efh::codegen::{ScalarFamily, Scalars, Stream};
use efh::prelude::*;

efh::family! {
    /// Two half-Gaussians back to back.
    pub DoubleRelu {
        support: x in real,
        statistics: { a: max(x, 0), b: min(x, 0), c: powi(max(x, 0), 2), d: powi(min(x, 0), 2) },
        domain: c < 0 && d < 0,
        couple: [a, b],
        log_partition: {
            let right = -a * a / (4 * c) + ln_erfc(-a / (2 * sqrt(-c))) + ln(-pi / (4 * c)) / 2;
            let left = -b * b / (4 * d) + ln_erfc(b / (2 * sqrt(-d))) + ln(-pi / (4 * d)) / 2;
            ln(exp(right) + exp(left))
        },
        sample: {
            let right = -a * a / (4 * c) + ln_erfc(-a / (2 * sqrt(-c))) + ln(-pi / (4 * c)) / 2;
            let left = -b * b / (4 * d) + ln_erfc(b / (2 * sqrt(-d))) + ln(-pi / (4 * d)) / 2;
            let side = if uniform() < 1 / (1 + exp(left - right)) { 1 } else { -1 };
            let scale = sqrt(-1 / (2 * if side > 0 { c } else { d }));
            let cut = scale * if side > 0 { -a } else { b };
            let rate = (cut + sqrt(cut * cut + 4)) / 2;
            side * scale * loop {
                let excess = exponential() / rate;
                if cut < 0 {
                    let above = normal() - cut;
                    if above <= 0 { continue }
                    break above;
                } else if ln(uniform()) < -powi(cut + excess - rate, 2) / 2 {
                    break excess;
                }
            }
        },
    }
}

efh::family! {
    /// A count with a second parameter for its spread.
    pub ConwayMaxwell(most) {
        support: x in 0..=most,
        statistics: { a: x, b: ln_gamma(x + 1) },
        couple: [a],
    }
}

efh::family! {
    /// The time that a drifting Brownian motion takes to reach a level.
    pub InverseGaussian {
        support: x in positive,
        statistics: { a: x, b: 1 / x },
        log_base: -(3 * ln(x) + ln(2 * pi)) / 2,
        domain: a < 0 && b < 0,
        log_partition: -2 * sqrt(a * b) - ln(-2 * b) / 2,
        sample: {
            let centre = sqrt(b / a);
            let w = -centre * powi(normal(), 2) / (4 * b);
            let ratio = 1 + w + sqrt(w * (w + 2));
            if uniform() * (1 + ratio) < ratio { centre / ratio } else { centre * ratio }
        },
    }
}

efh::family! {
    /// A sampler that is no distribution's: it shows which draws are made anew, and which loops run.
    pub Probe {
        support: x in real,
        statistics: { a: x },
        log_partition: a * a,
        sample: if a < 0 && a > -2 {
            let once = uniform();
            loop { if uniform() < once * once + 0.01 { break once } }
        } else {
            loop { if uniform() > a { break 1 } }
        },
    }
}

#[test]
fn declared_families_agree_with_their_definitions() {
    DoubleRelu::verify().unwrap();
    InverseGaussian::verify().unwrap();
}

trait Unit<const K: usize> {
    type Family: ScalarFamily<K> + Default;
}

impl<F: ScalarFamily<K> + Default, const K: usize> Unit<K> for Scalars<F, K> {
    type Family = F;
}

type VisibleUnit<H, const K: usize> = <<H as Harmonium>::Visible as Unit<K>>::Family;

#[harmonium(visible = self::Probe, hidden = Bernoulli)]
struct Probed;

#[harmonium(visible = self::ConwayMaxwell(500), hidden = Bernoulli)]
struct LongTable;

#[harmonium(visible = Binomial(1000), hidden = Bernoulli)]
struct ManyTrials;

const DRAWS: u32 = 20_000;

/// The mean of some draws must lie within five standard errors.
fn assert_draws<F: ScalarFamily<K> + Default, const K: usize>(eta: [f64; K], mean: f64, variance: f64) {
    let mut stream = Stream::new(1, [0; 3]);
    let found = (0..DRAWS).map(|_| F::default().draw(eta, &mut stream).0).sum::<f64>() / f64::from(DRAWS);
    assert!((found - mean).abs() < 5.0 * (variance / f64::from(DRAWS)).sqrt(), "{found} is not {mean}");
}

#[test]
fn a_draw_written_before_a_loop_is_made_once() {
    // If it were made in every try, accepted values would lean towards 1.
    assert_draws::<VisibleUnit<Probed, 1>, 1>([-1.0], 0.5, 1.0 / 12.0);
}

#[test]
fn only_the_taken_branch_runs_its_loop() {
    let (mut stream, mut twin) = (Stream::new(1, [0; 3]), Stream::new(1, [0; 3]));
    let uniform = efh::codegen::Draws::<f64>::uniform;
    let (once, _) = VisibleUnit::<Probed, 1>::default().draw([-1.0], &mut stream);
    assert_eq!(once, uniform(&mut twin));
    while uniform(&mut twin) >= once * once + 0.01 {}
    assert_eq!(uniform(&mut stream), uniform(&mut twin));
}

#[test]
fn a_loop_that_never_accepts_gives_nan() {
    assert!(VisibleUnit::<Probed, 1>::default().draw([2.0_f64], &mut Stream::new(1, [0; 3])).0.is_nan());
}

#[test]
fn a_long_table_gives_the_poisson_that_it_holds() {
    type Counts = VisibleUnit<LongTable, 2>;
    let eta = [f64::ln(100.0), -1.0];
    for found in [
        Counts::default().log_partition(eta),
        Counts::default().mean(eta)[0],
        Counts::default().covariance(eta)[0][0],
    ] {
        assert!((found - 100.0).abs() < 1e-9, "{found}");
    }
    assert_draws::<Counts, 2>(eta, 100.0, 100.0);
}

#[test]
fn a_binomial_may_have_many_trials() {
    assert_draws::<VisibleUnit<ManyTrials, 1>, 1>([f64::ln(3.0)], 750.0, 187.5);
}
