//! The macros and their languages. The models of `format_1` are part of this program.

use efh::constructors::{New0, New1, New2, New3, New4, New5, New6, New7, New8};
use efh::{Category, Harmonium, Model, Record, Result, Side, families, family, harmonium};

use crate::format_1::declarations::{Patient, Rayleigh, Region};

family! {
    crate = efh,
    /// Over a finite support, the rest is derived.
    pub Grade(top = 5) {
        support: x in 0..=top,
        statistics: { level: x, spread: x * x },
        couple: [level],
    }
}

family! {
    Wait {
        support: t in 0.0..,
        statistics: { a: t },
        log_base: 0,
        domain: a < 0,
        terms: { rate: -a },
        from_terms: { a: -rate },
        from_moments: { let mean = E[t]; a: -1 / mean },
        mean: 1 / rate,
        log_partition: -ln(rate),
        sample: loop { let y = exponential() / rate; if y <= 0 { continue } else { break y } },
    }
}

family! {
    Formulas {
        support: x in [-1, 0.5, 2],
        statistics: { a: if x < 0 || !(x != 2) && x >= 1 { abs(x) } else { min(x, 1e-1) + max(floor(x), 0) } },
        log_base: {
            let y = powi(x, 2);
            let plain = sqrt(y) + powf(y, 0.3) + exp(x) + ln(y) + sin(x) + cos(pi * x) + tanh(x) + acos(x / 3);
            let special = atan2(x, 1) + ln_gamma(y) + ln_erfc(x) + ln_bessel_i0(y) + ln_bessel_i0_sqrt(y);
            let stable = exp_m1(x) + ln_1p(y) + ln_1m_exp(-y) + softplus(x) + sigmoid(x) + ln_add_exp(x, y);
            (plain - special - stable + ln_erfcx(x) + ln_exprel(x)) / 10
        },
    }
}

mod supports {
    efh::family! { pub Line { support: x in real, statistics: { a: x }, log_base: -x * x / 2 - ln(2 * pi) / 2, log_partition: a * a / 2, sample: a + normal() } }
    efh::family! { pub Tally { support: x in count, statistics: { a: x }, log_base: -ln_gamma(x + 1), log_partition: exp(a), sample: poisson(exp(a)) } }
    efh::family! { pub Pair { support: x in 0..3, statistics: { a: x }, log_base: if x == 1 { ln(2) } else { 0 }, log_partition: 2 * softplus(a), sample: binomial(2, sigmoid(a)) } }
    efh::family! { pub Power { support: x in unit_interval, statistics: { a: ln(x) }, domain: a > -1, log_partition: -ln(a + 1), sample: exp(-gamma(1) / (a + 1)) } }
    efh::family! { pub Trials { support: x in 1.., statistics: { a: x }, domain: a < 0, log_partition: a - ln_1m_exp(a), sample: 1 + floor(ln(uniform()) / a) } }
    efh::family! { pub Turn { support: x in circle, statistics: { a: cos(x) }, log_partition: ln(2 * pi) + ln_bessel_i0(a), sample: loop { let y = pi * (2 * uniform() - 1); if ln(uniform()) < a * cos(y) - abs(a) { break y } } } }
}

#[test]
fn families_can_be_verified() {
    use families::{Bernoulli, Beta, Binomial, ContinuousBernoulli, Exponential, Gamma};
    use families::{Gaussian, NegativeBinomial, Poisson, Spin, TruncatedGaussian, VonMises};
    use supports::{Line, Pair, Power, Tally, Trials, Turn};

    // Naming them is enough, and costs nothing to build.
    #[expect(dead_code)]
    fn all() -> [fn() -> Result<()>; 20] {
        [
            Bernoulli::verify,
            Beta::verify,
            Binomial::verify,
            ContinuousBernoulli::verify,
            Exponential::verify,
            Gamma::verify,
            Gaussian::verify,
            NegativeBinomial::verify,
            Poisson::verify,
            Spin::verify,
            TruncatedGaussian::verify,
            VonMises::verify,
            Grade::verify,
            Rayleigh::verify,
            Line::verify,
            Pair::verify,
            Power::verify,
            Tally::verify,
            Trials::verify,
            Turn::verify,
        ]
    }
    assert_eq!([Wait::verify(), Formulas::verify()], [Ok(()), Ok(())]);
}

#[test]
fn sizes_are_fixed_or_left_to_new() -> Result<()> {
    #[derive(Harmonium)]
    #[harmonium(crate = efh, visible = [self::Grade(4, couple = all); N], hidden = [Spin; 1 + 1])]
    struct Generic<const N: usize>;

    #[harmonium(visible = MultivariateGaussian(couple = [x]), hidden = [Mixture; 3])]
    struct Tied;

    macro_rules! open {
        ($($name:ident: $($block:ident)*;)*) => {$(
            #[harmonium(visible = (Spin, $($block),*), hidden = Bernoulli)]
            struct $name;
        )*};
    }
    open! {
        Three: Bernoulli;
        Four: Bernoulli Spin;
        Five: Bernoulli Spin Bernoulli;
        Six: Bernoulli Spin Bernoulli Spin;
        Seven: Bernoulli Spin Bernoulli Spin Bernoulli;
        Eight: Bernoulli Spin Bernoulli Spin Bernoulli Categorical;
    }
    let fixed: Model<Generic<3>, f64> = Model::<Generic<3>, f64>::new()?;
    let widths = [
        fixed.columns(Side::Visible),
        Tied::new(2)?.columns(Side::Visible),
        crate::format_1::declarations::Bits::new(1, 2)?.columns(Side::Hidden),
        Three::new(1, 1, 3)?.columns(Side::Hidden),
        Four::new(1, 1, 1, 4)?.columns(Side::Hidden),
        Five::new(1, 1, 1, 1, 5)?.columns(Side::Hidden),
        Six::new(1, 1, 1, 1, 1, 6)?.columns(Side::Hidden),
        Seven::new(1, 1, 1, 1, 1, 1, 7)?.columns(Side::Hidden),
        Eight::new(1, 1, 1, 1, 1, 1, vec![2, 3], 8)?.columns(Side::Visible),
    ];
    assert_eq!(widths, [3, 2, 2, 3, 4, 5, 6, 7, 8]);
    assert_eq!(fixed.explain(), <Generic<3> as Harmonium>::explain());
    Ok(())
}

#[test]
fn records_take_arrays_codes_and_categories() -> Result<()> {
    #[derive(Category, Debug, PartialEq)]
    #[category(crate = efh)]
    enum Hand {
        Left,
        Right,
    }

    #[derive(Harmonium, Debug, PartialEq)]
    #[harmonium(hidden = Bernoulli)]
    struct Row {
        #[unit(Multinomial)]
        word: [u16; 2],
        #[unit(Gaussian(2 stats))]
        point: [Option<f64>; 2],
        #[unit(Categorical(3))]
        code: u8,
        #[unit(Categorical)]
        hand: Hand,
    }

    fn is_record<R: Record>() {}
    is_record::<Patient>();
    let rows = [Row { word: [1, 2], point: [None, Some(0.5)], code: 2, hand: Hand::Right }];
    let data = efh::Dataset::from_records(&rows)?;
    assert_eq!((data.names(), &data.to_records::<Row>()?[..]), (Row::new(4)?.column_names(), &rows[..]));
    assert_eq!(
        (Region::LABELS[2], Region::East.code(), Region::from_code(0)),
        ("=south", 1, Some(Region::North))
    );
    Ok(())
}
