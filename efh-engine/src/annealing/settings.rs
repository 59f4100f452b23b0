//! The settings of an annealing run.

use efh_runtime::{Error, ErrorKind, Result};

const MOST_STEPS: usize = 100_000_000;

/// How `anneal` and `reverse_anneal` run.
#[derive(Clone, Debug, PartialEq)]
pub struct Ais {
    pub(super) chains: usize,
    pub(super) chains_per_row: usize,
    pub(super) steps: usize,
    pub(super) seed: u64,
    /// A run may be made again with more steps.
    pub(super) is_automatic: bool,
    /// Or with more chains.
    pub(super) adds_chains: bool,
}

impl Default for Ais {
    fn default() -> Self {
        Self {
            chains: 100,
            chains_per_row: 10,
            steps: 10_000,
            seed: 0,
            is_automatic: true,
            adds_chains: true,
        }
    }
}

impl Ais {
    /// The number of chains in all, at least 2; 100 by default, and then up to 3,000 where more steps do not help.
    #[must_use]
    pub fn chains(self, chains: usize) -> Self {
        Self { chains, adds_chains: false, ..self }
    }

    /// The chains that start from each chosen test row in reverse; 10 by default. At least two rows are
    /// chosen, so that the result has a standard error.
    #[must_use]
    pub fn chains_per_row(self, chains_per_row: usize) -> Self {
        Self { chains_per_row, ..self }
    }

    /// The steps from the base rates to the model, each one Gibbs sweep; 10,000 by default,
    /// and then up to 90,000 while the standard error is above 0.1.
    #[must_use]
    pub fn steps(self, steps: usize) -> Self {
        Self { steps, is_automatic: false, ..self }
    }

    /// The steps to begin with.
    pub(crate) fn first_steps(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    /// The seed; 0 by default.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        let refuse = |what: &str, value: usize, remedy: &str| {
            Err(Error::new(ErrorKind::Setting, format!("the number of {what} is {value}"), remedy))
        };
        if self.chains < 2 {
            return refuse("chains", self.chains, "use at least 2, which a standard error needs");
        }
        if self.chains_per_row == 0 {
            return refuse("chains for each row", 0, "use at least 1");
        }
        if !(1..=MOST_STEPS).contains(&self.steps) {
            return refuse("steps", self.steps, &format!("use from 1 to {MOST_STEPS}"));
        }
        Ok(())
    }
}
