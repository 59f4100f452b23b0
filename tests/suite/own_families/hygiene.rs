//! A family compiles without a diagnostic, and computes the same, in unfriendly surroundings.

#![forbid(missing_docs, unsafe_code)]
#![deny(warnings, clippy::pedantic, unused_qualifications, unused_results)]

use crate::own_families::{assert_close, log_partition};

#[expect(dead_code, non_upper_case_globals)]
mod crowded {
    #![no_implicit_prelude]

    struct Result;
    struct Some;
    struct Ok;
    struct Vec;
    struct R;
    mod core {}
    mod derived {}
    const x: u8 = 0;
    const a: u8 = 0;

    ::efh::family! {
        /// A waiting time.
        pub Wait {
            support: x in positive,
            statistics: { a: x },
            domain: a < 0,
            log_partition: -ln(-a),
            from_moments: { a: -1 / E[x] },
            sample: ln(uniform()) / a,
        }
    }

    #[::efh::harmonium(visible = self::Wait, hidden = Bernoulli)]
    pub struct Queue;
}

efh::family! {
    Unused { support: x in [0, 1], statistics: { a: x } }
}

#[test]
fn the_names_around_a_family_do_not_matter() {
    assert_close(log_partition::<crowded::Queue, _>(-2.0), -2f64.ln());
    crowded::Wait::verify().unwrap();
}

#[test]
fn an_expression_from_a_macro_keeps_its_precedence() {
    macro_rules! scaled {
        ($visibility:vis $name:ident, $e:expr) => {
            efh::family! {
                $visibility $name { support: x in [0, 1], statistics: { a: $e * x } }
            }
        };
    }
    scaled!(Doubled, 1 + 1);
    #[efh::harmonium(visible = self::Doubled, hidden = Bernoulli)]
    struct Twice;

    assert_close(log_partition::<Twice, _>(3f64.ln()), 10f64.ln());
}
