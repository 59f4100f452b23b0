//! Generated code compiles without a diagnostic, and computes the same, in unfriendly surroundings.

#![forbid(missing_docs, unsafe_code)]
#![deny(warnings, clippy::pedantic, unused_qualifications, unused_results)]

use efh::codegen::{Constraint, Count, Draws, ScalarFamily, Scalars, Size, Stream};
use efh::{Harmonium, harmonium};

/// Draws that are always the same number.
struct Fixed(f64);

impl Draws<f64> for Fixed {
    fn stream(&mut self) -> &mut Stream {
        unreachable!("these families draw only uniforms and normals")
    }

    fn uniform(&mut self) -> f64 {
        self.0
    }

    fn normal(&mut self) -> f64 {
        self.0
    }
}

/// Checks a Gaussian–Bernoulli model's formulas at μ = 3, σ = 2 and at p = 3/4.
fn assert_computes<M, V, H>()
where
    M: Harmonium<Visible = Scalars<V, 2>, Hidden = Scalars<H, 1>>,
    V: ScalarFamily<2> + Default,
    H: ScalarFamily<1> + Default,
{
    let (v, h) = (V::default(), H::default());
    let (theta, lambda) = ([0.75, -0.125], [3_f64.ln()]);
    let pairs: [(&[f64], &[f64]); 12] = [
        (&[v.log_partition(theta)], &[9.0 / 8.0 + (8.0 * std::f64::consts::PI).ln() / 2.0]),
        (&v.mean(theta), &[3.0, 13.0]),
        (&v.covariance(theta).concat(), &[4.0, 24.0, 24.0, 176.0]),
        (&v.draw(theta, &mut Fixed(0.5)).1, &[4.0, 16.0]),
        (&v.terms(theta), &[3.0, 2.0]),
        (&v.from_terms([3.0, 2.0]).unwrap(), &theta),
        (&v.from_moments([3.0, 13.0]).unwrap(), &theta),
        (&[h.log_partition(lambda)], &[4_f64.ln()]),
        (&h.mean(lambda), &[0.75]),
        (&h.covariance([200.0])[0], &[(-200_f64).exp()]),
        (&[0.74, 0.76].map(|coin| h.draw(lambda, &mut Fixed(coin)).0), &[1.0, 0.0]),
        (&h.from_moments([0.75]).unwrap(), &lambda),
    ];
    for (found, expected) in pairs {
        let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-12 * b.abs();
        assert!(found.iter().zip(expected).all(is_close), "{}: {found:?} is not {expected:?}", M::NAME);
    }
}

#[test]
fn both_spellings_mean_the_same() {
    #[harmonium(visible = Gaussian(3 stats), hidden = Bernoulli)]
    struct Attribute;

    #[derive(Harmonium)]
    #[harmonium(visible = Gaussian(3 stats), hidden = Bernoulli)]
    struct Derive;

    #[efh::harmonium(visible = Gaussian(3 stats))]
    #[derive(Clone, Harmonium)]
    #[harmonium(hidden = Bernoulli)]
    struct Reversed;

    assert_computes::<Attribute, _, _>();
    assert_computes::<Derive, _, _>();
    assert_computes::<Reversed, _, _>();
    assert_eq!(Attribute::EXPLANATION.replace("Attribute", "Derive"), Derive::EXPLANATION);
}

mod renamed {
    pub use efh as library;

    #[efh::harmonium(visible = Gaussian, hidden = Bernoulli, crate = self::library)]
    pub struct Beside;

    pub mod inner {
        #[derive(efh_macros::Harmonium)]
        #[harmonium(visible = Gaussian, hidden = Bernoulli, crate = super::library)]
        pub struct Below;
    }
}

#[test]
fn p1_the_runtime_may_go_by_any_path() {
    #[efh_macros::harmonium(visible = Gaussian, hidden = Bernoulli, crate = efh_runtime)]
    struct RuntimeOnly;

    macro_rules! declare {
        ($name:ident) => {
            #[harmonium(visible = Gaussian, hidden = Bernoulli, crate = $crate::renamed::library)]
            struct $name;
        };
    }
    declare!(FromMacro);

    assert_computes::<RuntimeOnly, _, _>();
    assert_computes::<FromMacro, _, _>();
    assert_computes::<renamed::Beside, _, _>();
    assert_computes::<renamed::inner::Below, _, _>();
}

#[no_implicit_prelude]
#[allow(dead_code, non_upper_case_globals)]
mod crowded {
    struct Result;
    struct Option;
    struct Some;
    struct None;
    struct Vec;
    struct Real;
    struct R;
    struct T;
    mod core {}
    mod efh {}
    mod derived {
        pub const UNITS: usize = 5;
    }
    const x: usize = 3;
    const variance: u8 = 0;
    const theta_2: u8 = 0;
    const draws: u8 = 0;

    #[::efh::harmonium(visible = [Gaussian; x], hidden = [Bernoulli; derived::UNITS])]
    pub struct Crowded;
}

#[test]
fn p2_the_users_names_change_nothing() {
    assert_computes::<crowded::Crowded, _, _>();
    assert_eq!([crowded::Crowded::VISIBLE, crowded::Crowded::HIDDEN], [[Size::fixed(3)], [Size::fixed(5)]]);
}

/// A public model with every built-in declaration, under this file's lints.
#[harmonium(
    visible = (Gaussian(1 stat), [Bernoulli; 2], Gaussian(2 stats, couple = [x * x, x])),
    hidden = Bernoulli
)]
pub struct Public;

#[harmonium(visible = Gaussian, hidden = (Bernoulli, Gaussian(1 stat)))]
struct NeverUsed;

#[test]
fn p3_a_public_model_states_its_sizes_and_constraints() {
    let _: <Public as Harmonium>::Sizes = (Count, Count, Count);
    assert_eq!(Public::VISIBLE, [Size::AT_RUN_TIME, Size::fixed(2), Size::AT_RUN_TIME]);
    assert_eq!(Public::CONSTRAINTS, []);
}

#[test]
fn p6_an_expression_from_a_macro_keeps_its_grouping() {
    macro_rules! declare {
        ($family:ident, $hidden:ty, $e:expr) => {
            // Without its grouping, the statistic would be 1 + x / 2.
            #[harmonium(visible = [$family(couple = [$e * x / 2]); $e], hidden = [$hidden; $e * 3])]
            struct Grouped;
        };
    }
    declare!(Gaussian, Bernoulli, 1 + 1);
    assert_eq!([Grouped::VISIBLE, Grouped::HIDDEN], [[Size::fixed(2)], [Size::fixed(6)]]);
    assert_computes::<Grouped, _, _>();
}

#[test]
fn p7_generics_raw_names_and_absent_fields_work() {
    #[harmonium(visible = [Gaussian; T], hidden = [Bernoulli; 2 * N])]
    struct Generic<const T: usize, const N: usize = 4>;

    #[derive(Harmonium)]
    #[harmonium(visible = Gaussian, hidden = Gaussian)]
    struct r#Raw {
        #[cfg(false)]
        absent: u8,
    }

    assert_eq!([Generic::<3>::VISIBLE, Generic::<3>::HIDDEN], [[Size::fixed(3)], [Size::fixed(8)]]);
    assert_eq!((Raw::NAME, Raw::CONSTRAINTS), ("Raw", &[Constraint::JointPrecision][..]));
}
