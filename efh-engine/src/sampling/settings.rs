//! The settings of `Model::sample`.

use efh_runtime::contract::Side;

use crate::data::{ColumnKey, Key};

/// How `Model::sample` draws. Setters never fail; `sample` checks them.
#[derive(Clone, Debug, PartialEq)]
pub struct Sampling {
    pub(super) seed: u64,
    pub(super) chains: Option<usize>,
    pub(super) burn_in: usize,
    pub(super) thinning: usize,
    pub(super) temperatures: usize,
    pub(super) gibbs: bool,
    pub(super) held: Vec<Held>,
}

impl Default for Sampling {
    fn default() -> Self {
        Self {
            seed: 0,
            chains: None,
            burn_in: 1000,
            thinning: 100,
            temperatures: 1,
            gibbs: false,
            held: Vec::new(),
        }
    }
}

impl Sampling {
    /// The seed; 0 by default.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The number of chains. By default 100, and up to 1,000 if those do not agree.
    #[must_use]
    pub fn chains(self, chains: usize) -> Self {
        Self { chains: Some(chains), ..self }
    }

    /// The sweeps before a chain's first sample; 1,000 by default.
    #[must_use]
    pub fn burn_in(self, burn_in: usize) -> Self {
        Self { burn_in, ..self }
    }

    /// The sweeps between a chain's samples; 100 by default.
    #[must_use]
    pub fn thinning(self, thinning: usize) -> Self {
        Self { thinning, ..self }
    }

    /// The rungs of each chain's tempering ladder; 1 by default, which is plain Gibbs sampling.
    #[must_use]
    pub fn temperatures(self, temperatures: usize) -> Self {
        Self { temperatures, ..self }
    }

    /// Whether to run chains even where exact draws exist; false by default.
    #[must_use]
    pub fn gibbs(self, gibbs: bool) -> Self {
        Self { gibbs, ..self }
    }

    /// Holds a column of either layer at a value, and draws the rest given it. The column is an index or a
    /// visible column's name. Where its labels are numbers, the value is one of them, and where none is, a
    /// code. The last value given for a column counts.
    #[must_use]
    pub fn clamp(mut self, side: Side, column: impl ColumnKey, value: f64) -> Self {
        self.held.push(Held { side, column: column.key().into_owned(), value: Value::Number(value) });
        self
    }

    /// Holds a visible column at one of its labels, or a column of two values at `yes` or `no`.
    #[must_use]
    pub fn clamp_label(mut self, column: impl ColumnKey, label: &str) -> Self {
        self.held.push(Held {
            side: Side::Visible,
            column: column.key().into_owned(),
            value: Value::Label(label.into()),
        });
        self
    }

    /// The settings without their clamps, the clamps, and the seed.
    #[doc(hidden)]
    pub fn parts(&self) -> (Self, &[Held], u64) {
        (Self { held: Vec::new(), ..self.clone() }, &self.held, self.seed)
    }
}

#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct Held {
    pub side: Side,
    pub column: Key<'static>,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub enum Value {
    Number(f64),
    Label(String),
}
