//! Families in a crate of another edition, which depends on the compiler and the runtime but not on `efh`.

#![forbid(missing_docs, unsafe_code)]
#![deny(warnings, clippy::pedantic)]

efh_macros::family! {
    crate = efh_runtime,
    /// The length of a vector of two centred Gaussians.
    pub Rayleigh {
        support: x in positive,
        statistics: { a: x * x },
        log_base: ln(x),
        domain: a < 0,
        log_partition: -ln(-2 * a),
        sample: sqrt(ln(uniform()) / a),
    }
}

macro_rules! dice {
    ($($module:ident: $faces:expr),*) => {$(
        /// Holds a family with the same name as another, declared by the same tokens.
        pub mod $module {
            efh_macros::family! {
                crate = efh_runtime,
                /// A loaded die.
                pub Die { support: x in 1..=$faces, statistics: { a: x } }
            }
        }
    )*};
}

dice!(small: 4, large: 6);

/// A model of this crate's own families.
#[efh_macros::harmonium(visible = crate::Rayleigh, hidden = small::Die, crate = efh_runtime)]
pub struct Radar;
