//! The choice between exact inference and chains.

use efh_runtime::matrix::with_scratch;
use efh_runtime::numeric::Float;
use efh_runtime::parameters::{FiniteZ, Parameters};
use efh_runtime::units::Layout;
use efh_runtime::{Error, ErrorKind, Result};

use crate::source::Source;

/// The most states times statistics in the tables, which is also the work for one row. Training meets each row again
/// and again, and sums only what costs about as much as its chains would.
const LARGEST_TABLE: f64 = (1 << 23) as f64;
const LARGEST_TRAINING_TABLE: f64 = (1 << 14) as f64;
/// Summing over this many states costs no more than chains would, however wide the layers are.
const FEW_STATES: f64 = 256.0;
pub(crate) const MOST_SWEEPS: usize = 1_000_000;
/// The sweeps of `Automatic`. Training draws again in every epoch, so it makes do with fewer.
const SWEEPS: usize = 100;
const TRAINING_SWEEPS: usize = 10;

/// How a model infers the hidden layer and the missing cells of an incomplete row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Inference {
    /// Exactly where the model allows it for the row, and by chains elsewhere.
    #[default]
    Automatic,
    /// By summing over a finite hidden layer or integrating a Gaussian one, or else an error.
    Exact,
    /// By Gibbs chains with the observed cells clamped. [`Inference::chains`] makes it.
    #[non_exhaustive]
    Chains {
        /// The seed of scores, features and means. Training and draws use their own.
        seed: u64,
        /// The sweeps of each chain, from 1 to a million.
        sweeps: usize,
    },
}

impl Inference {
    /// By Gibbs chains of this many sweeps.
    #[must_use]
    pub const fn chains(sweeps: usize, seed: u64) -> Self {
        Self::Chains { seed, sweeps }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Route {
    Finite,
    Normal,
    /// If it `integrates`, a row whose own gaps allow it is still exact.
    Chains {
        seed: u64,
        sweeps: usize,
        integrates: bool,
    },
}

impl Route {
    /// The most threads that may each have the tables for this route.
    pub fn most_copies<T: Float>(self, parameters: &Parameters<T>) -> usize {
        /// The entries that all threads' tables of hidden states may hold together.
        const MOST_TABULATED: f64 = (1 << 24) as f64;
        let (visible, hidden) = (&parameters.visible.layout, &parameters.hidden.layout);
        let states = hidden.states().filter(|_| self == Self::Finite).unwrap_or(1.0);
        (MOST_TABULATED / (states * (visible.width + hidden.width) as f64)).max(1.0) as usize
    }

    /// The exact route that a hidden layer has, if it has one.
    pub fn exact_for(hidden: &Layout) -> Self {
        if hidden.states().is_some() { Self::Finite } else { Self::Normal }
    }

    pub fn is_exact(self) -> bool {
        !matches!(self, Self::Chains { .. })
    }
}

/// The incomplete rows of some data, as far as they decide the route.
#[derive(Clone, Copy)]
pub(crate) struct Gapped {
    pub rows: usize,
    /// Every missing cell belongs to a normal unit whose mean alone is coupled.
    pub normal: bool,
}

impl Gapped {
    pub const NONE: Self = Self { rows: 0, normal: true };

    /// Gaps in the `ignored` column do not count.
    pub fn of(visible: &Layout, source: &Source<'_>, ignored: Option<usize>) -> Self {
        let mut gapped = Self::NONE;
        with_scratch(visible.columns, |cells| {
            for row in (0..source.rows()).take_while(|_| source.has_gaps()) {
                source.read_cells(row, cells);
                ignored.into_iter().for_each(|column| cells[column] = 0.0);
                let blocks = visible.blocks.iter();
                let mut hit =
                    blocks.filter(|b| cells[b.columns.clone()].iter().any(|x| x.is_nan())).peekable();
                gapped.rows += usize::from(hit.peek().is_some());
                gapped.normal &= hit.all(|block| block.family.quadratic && block.family.is_normal());
            }
        });
        gapped
    }

    pub fn and(self, other: Self) -> Self {
        Self { rows: self.rows + other.rows, normal: self.normal && other.normal }
    }
}

/// Incomplete rows, and the model that is to infer them.
pub(crate) struct Job<'p> {
    visible: &'p Layout,
    hidden: &'p Layout,
    finite_z: &'p FiniteZ,
    gapped: Gapped,
    largest_table: f64,
    /// Those of `Automatic`.
    sweeps: usize,
}

impl<'p> Job<'p> {
    pub fn new<T: Float>(parameters: &'p Parameters<T>, gapped: Gapped) -> Self {
        Self {
            visible: &parameters.visible.layout,
            hidden: &parameters.hidden.layout,
            finite_z: &parameters.finite_z,
            gapped,
            largest_table: LARGEST_TABLE,
            sweeps: SWEEPS,
        }
    }

    /// Gaps in the `ignored` column do not count.
    pub fn of<T: Float>(parameters: &'p Parameters<T>, source: &Source<'_>, ignored: Option<usize>) -> Self {
        Self::new(parameters, Gapped::of(&parameters.visible.layout, source, ignored))
    }

    pub fn in_training(self) -> Self {
        Self { largest_table: LARGEST_TRAINING_TABLE, sweeps: TRAINING_SWEEPS, ..self }
    }

    /// `None` if every row is complete.
    pub fn route(&self, inference: Inference) -> Result<Option<Route>> {
        Ok(Some(match inference {
            _ if self.gapped.rows == 0 => return Ok(None),
            Inference::Chains { seed, sweeps } => Route::Chains { seed, sweeps, integrates: false },
            Inference::Exact => {
                self.finite_z.require("exact inference")?;
                self.exact(LARGEST_TABLE).ok_or_else(|| self.refusal())?
            }
            Inference::Automatic => {
                let integrates = self.finite_z.is_proper && self.hidden.is_quadratic();
                let chains = Route::Chains { seed: 0, sweeps: self.sweeps, integrates };
                self.exact(self.largest_table).filter(|_| self.finite_z.is_proper).unwrap_or(chains)
            }
        }))
    }

    fn exact(&self, largest_table: f64) -> Option<Route> {
        let Some(states) = self.hidden.states() else {
            return (self.gapped.normal && self.hidden.is_quadratic()).then_some(Route::Normal);
        };
        let table = states * (self.visible.width + self.hidden.width) as f64;
        (states <= FEW_STATES || self.hidden.is_one_category() || table <= largest_table)
            .then_some(Route::Finite)
    }

    fn refusal(&self) -> Error {
        let (kind, reason) = match self.hidden.states() {
            Some(_) => (ErrorKind::Limit, "the hidden layer has too many states to sum over for each"),
            None => (ErrorKind::Unavailable, "their hidden layer's posterior is neither finite nor Gaussian"),
        };
        Error::new(
            kind,
            format!("{} of the rows have missing cells, and {reason}", self.gapped.rows),
            "use `Inference::Automatic`, with `score` for an estimate of the likelihood and `Pcd` to train",
        )
    }
}
