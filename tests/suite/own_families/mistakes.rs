//! `verify()` names the line that is wrong.

use efh::ErrorKind;
use efh::codegen::{Draws, Family, Real, ScalarFamily, Scalars, verify};

/// Each case is a test that declares a family and expects one line to be blamed.
macro_rules! cases {
    ($($test:ident blames $line:literal $body:tt)*) => {$(
        #[test]
        fn $test() {
            efh::family! { Wrong $body }
            let error = Wrong::verify().unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Declaration);
            assert!(error.cause().starts_with(concat!("`", $line, "` of `Wrong`")), "{error}");
        }
    )*};
}

/// The same for a Gaussian of variance 1, less its log-partition and sampler.
macro_rules! gaussian_cases {
    ($($test:ident blames $line:literal { $($lines:tt)* })*) => {
        cases! {$($test blames $line {
            support: x in real,
            statistics: { a: x },
            log_base: -x * x / 2 - ln(2 * pi) / 2,
            $($lines)*
        })*}
    };
}

gaussian_cases! {
    a_wrong_sign blames "log_partition" { log_partition: -a * a / 2, sample: a + normal() }
    a_wrong_constant blames "log_partition" { log_partition: a * a / 2 + 0.0001, sample: a + normal() }
    a_scale_five_percent_too_large blames "sample" { log_partition: a * a / 2, sample: a + 1.05 * normal() }
    a_scale_five_percent_too_small blames "sample" { log_partition: a * a / 2, sample: a + 0.95 * normal() }
    the_right_moments_in_a_wrong_shape blames "sample" {
        log_partition: a * a / 2,
        sample: a + sqrt(6) * (uniform() - uniform()),
    }
    a_wrong_inverse_of_the_mean blames "from_moments" {
        log_partition: a * a / 2,
        from_moments: { a: -E[x] },
        sample: a + normal(),
    }
    a_wrong_inverse_of_the_terms blames "from_terms" {
        log_partition: a * a / 2,
        terms: { double: 2 * a },
        from_terms: { a: 2 * double },
        sample: a + normal(),
    }
    a_term_that_is_no_number blames "terms" {
        log_partition: a * a / 2,
        terms: { root: sqrt(a) },
        sample: a + normal(),
    }
}

cases! {
    a_waiting_time_five_percent_too_long blames "sample" {
        support: x in positive, statistics: { a: x }, domain: a < 0,
        log_partition: -ln(-a), sample: 1.05 * ln(uniform()) / a,
    }
    a_domain_that_is_too_wide blames "domain" {
        support: x in positive, statistics: { a: x }, domain: a < 0.1,
        log_partition: -ln(-a), sample: ln(uniform()) / a,
    }
    a_missing_domain blames "domain" {
        support: x in count, statistics: { a: x },
        log_partition: -ln(1 - exp(a)), sample: floor(ln(uniform()) / a),
    }
    a_count_that_is_not_whole blames "sample" {
        support: x in count, statistics: { a: x }, domain: a < 0,
        log_partition: -ln(1 - exp(a)), sample: ln(uniform()) / a,
    }
    a_coin_the_wrong_way_up blames "sample" {
        support: x in [0, 1], statistics: { a: x },
        sample: if uniform() < 1 / (1 + exp(a)) { 1 } else { 0 },
    }
    the_root_mean_square_for_the_mean blames "mean" {
        support: x in positive, statistics: { a: x * x }, log_base: ln(x), domain: a < 0,
        log_partition: -ln(-2 * a), mean: sqrt(-1 / a), sample: sqrt(ln(uniform()) / a),
    }
    a_statistic_outside_its_own_domain blames "statistics" {
        support: x in real, statistics: { a: sqrt(x) }, domain: a < 0,
        log_partition: -ln(-a), sample: normal(),
    }
}

/// No declaration can say this, since the compiler derives a draw's statistics from the draw.
#[test]
fn statistics_of_another_draw() {
    #[derive(Clone, Copy)]
    struct Crossed<F>(F);

    impl<F: ScalarFamily<1>> ScalarFamily<1> for Crossed<F> {
        const IDENTITY: Option<usize> = F::IDENTITY;

        fn family(self) -> Family {
            self.0.family()
        }

        fn statistics<R: Real>(self, x: R) -> [R; 1] {
            self.0.statistics(x)
        }

        fn log_partition<R: Real>(self, eta: [R; 1]) -> R {
            self.0.log_partition(eta)
        }

        fn mean<R: Real>(self, eta: [R; 1]) -> [R; 1] {
            self.0.mean(eta)
        }

        fn covariance(self, eta: [f64; 1]) -> [[f64; 1]; 1] {
            self.0.covariance(eta)
        }

        fn draw<R: Real>(self, eta: [R; 1], draws: &mut impl Draws<R>) -> (R, [R; 1]) {
            (self.0.draw(eta, draws).0, self.0.draw(eta, draws).1)
        }
    }

    #[expect(clippy::extra_unused_type_parameters, reason = "the model is what names its family")]
    fn verify_crossed<M: efh::Harmonium<Visible = Scalars<F, 1>>, F: ScalarFamily<1> + Default>()
    -> efh::Result<()> {
        verify(Crossed(F::default()))
    }

    #[efh::harmonium(visible = Bernoulli, hidden = Bernoulli)]
    struct Bits;

    let error = verify_crossed::<Bits, _>().unwrap_err();
    assert!(error.cause().starts_with("`sample`") && error.cause().contains("statistics"), "{error}");
}
