//! A model finds a family wherever Rust finds a name.

use efh::prelude::*;
use family_library::Rayleigh as Imported;

use crate::own_families::{assert_close, log_partition};

efh::family! {
    Steps(n) { support: x in 0..=n, statistics: { a: x } }
}

mod inner {
    efh::family! {
        pub(super) Level { support: x in [-1, 0, 1], statistics: { a: x, b: x * x }, couple: [a] }
    }

    #[efh::harmonium(visible = super::Steps(2), hidden = self::Level)]
    pub struct Upwards;
}

#[test]
fn a_family_is_found_across_modules_with_its_constants() {
    assert_close(log_partition::<inner::Upwards, _>(2f64.ln()), 7f64.ln());
}

#[test]
fn a_family_is_found_in_a_function_body() {
    efh::family! {
        Local { support: x in [1, 3], statistics: { a: x } }
    }
    #[derive(Harmonium)]
    #[harmonium(visible = self::Local, hidden = Bernoulli)]
    struct Near;

    assert_close(log_partition::<Near, _>(2f64.ln()), 10f64.ln());
}

#[test]
fn a_family_is_found_across_crates() {
    #[harmonium(visible = self::Imported, hidden = Bernoulli)]
    struct Renamed;
    #[harmonium(visible = family_library::small::Die, hidden = Bernoulli)]
    struct Small;
    #[harmonium(visible = ::family_library::large::Die, hidden = Bernoulli)]
    struct Large;

    assert_close(log_partition::<Renamed, _>(-2.0), -4f64.ln());
    assert_close(log_partition::<family_library::Radar, _>(-2.0), -4f64.ln());
    assert_close(log_partition::<Small, _>(0.0), 4f64.ln());
    assert_close(log_partition::<Large, _>(0.0), 6f64.ln());
    Imported::verify().unwrap();
}

#[test]
fn several_families_mix_on_both_sides() {
    #[harmonium(
        visible = (self::Steps(2), Bernoulli, inner::Level(couple = all), self::Steps(1)),
        hidden = ([inner::Level; 1], [family_library::small::Die; 1]),
    )]
    struct Mixed;

    let states = (0..36).map(|state| [state % 3, state / 3 % 2, state / 6 % 3 - 1, state / 18]);
    let all = Dataset::from_rows(states).unwrap();
    let data = Dataset::from_rows([[0, 0, -1, 0], [2, 1, 1, 1]]).unwrap();
    let mut model = Model::<Mixed, f64>::new(1, 1, 1, 1).unwrap();
    model.fit(&data, &Exact::default()).unwrap();

    let total: f64 =
        model.log_probabilities(Side::Visible, &all).unwrap().iter().map(|log_p| log_p.exp()).sum();
    assert_close(total, 1.0);
    // Independent units give each row a probability of at most 1/16.
    assert!(model.log_likelihood(&data).unwrap() > -2.0);
}
