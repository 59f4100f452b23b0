//! A family's generated code behind a table, so that nothing above it depends on a model's type.

use std::any::TypeId;
use std::fmt;
use std::ops::Deref;
use std::slice;
use std::sync::{Arc, Mutex, PoisonError};

use super::{Block, Unit};
use crate::Result;
use crate::contract::{Family, Kernel};
use crate::matrix::{View, ViewMut};
use crate::numeric::{Float, Stream, of_precision};

/// A family's formulas for one unit, in `f64`. Slices list the unit's statistics in declared order.
pub trait UnitFormulas: Send + Sync + 'static {
    /// The family's structure.
    fn family(&self) -> Family;
    /// Checks formulas that a program declared against their definition.
    fn verify(&self) -> Result<()> {
        Ok(())
    }
    /// Tells families of one name apart.
    fn declaration(&self) -> TypeId {
        TypeId::of::<Self>()
    }
    /// ln r(x), summed over the units that `cells` fill.
    fn log_base(&self, family: &Family, cells: &[f64]) -> f64;
    /// The same from the cells that are not zero and the number of the others, if those are enough.
    fn listed_log_base(&self, family: &Family, nonzeros: &[f64], zeros: usize) -> Option<f64>;
    /// Adds ln r(x) of a block to the sum of each row of the layer's cells.
    fn add_log_bases(&self, block: &Block, cells: View<'_, f64>, sums: &mut [f64]) {
        for (cells, sum) in cells.iter().zip(sums) {
            *sum += self.log_base(&block.family, &cells[block.columns.clone()]);
        }
    }
    /// f(x).
    fn statistics(&self, unit: &Unit, cells: &[f64], statistics: &mut [f64]);
    /// A(η).
    fn log_partition(&self, unit: &Unit, eta: &[f64]) -> f64;
    /// A′(η).
    fn mean(&self, unit: &Unit, eta: &[f64], mean: &mut [f64]);
    /// A″(η), row by row.
    fn covariance(&self, unit: &Unit, eta: &[f64], covariance: &mut [f64]);
    /// The diagonal of A″(η).
    fn variances(&self, unit: &Unit, eta: &[f64], variances: &mut [f64]);
    /// The cells that stand for the distribution: `E[x]` wherever that is a value.
    fn expected_cells(&self, unit: &Unit, eta: &[f64], cells: &mut [f64]);
    /// Whether a formula gives those cells. An average of draws stands in for them otherwise.
    fn has_expected_cells(&self, unit: &Unit, eta: &[f64]) -> bool;
    /// Solves A′(η) = mean, if a formula gives a solution inside the domain.
    fn invert_mean(&self, unit: &Unit, mean: &[f64], eta: &mut [f64]) -> bool;
    /// The family's usual parameters.
    fn terms(&self, unit: &Unit, eta: &[f64], terms: &mut [f64]);
    /// The natural parameters for the usual ones, if the family declares the way back.
    fn invert_terms(&self, unit: &Unit, terms: &[f64], eta: &mut [f64]) -> bool;
}

/// A family's formulas for a whole block in many rows, so that one indirect call serves thousands of units.
pub trait RunFormulas<T: Float>: Send + Sync + 'static {
    /// Writes f(x − origin) for one row of cells.
    fn encode(&self, block: &Block, cells: &[f64], origin: &[f64], statistics: &mut [T]);
    /// Adds Σ A(η) to each row's sum.
    fn add_log_partitions(&self, block: &Block, eta: View<'_, T>, sums: &mut [f64]);
    /// Writes A′(η) for each row.
    fn means(&self, block: &Block, eta: View<'_, T>, means: ViewMut<'_, T>);
    /// Draws each row from its own stream, and writes its statistics and, if asked, its cells.
    fn draws(
        &self,
        block: &Block,
        eta: View<'_, T>,
        streams: &mut [Stream],
        statistics: ViewMut<'_, T>,
        cells: Option<ViewMut<'_, f64>>,
    );
    /// The same for one row, with less to set up. `cells` are the layer's, or none if they are not wanted.
    fn draw_row(
        &self,
        block: &Block,
        eta: &[T],
        stream: &mut Stream,
        statistics: &mut [T],
        cells: &mut [f64],
    ) {
        let cells = (!cells.is_empty()).then(|| ViewMut::single(cells));
        self.draws(block, View::single(eta), slice::from_mut(stream), ViewMut::single(statistics), cells);
    }
}

/// A family with its compiled formulas. `compiled_family!` makes one, and a copy is cheap.
#[derive(Clone)]
pub struct CompiledFamily(Arc<Table>);

struct Table {
    family: Family,
    unit: Box<dyn UnitFormulas>,
    single: Runs<f32>,
    double: Runs<f64>,
    takes_means: bool,
}

type Runs<T> = Option<Box<dyn RunFormulas<T>>>;

#[doc(hidden)]
impl CompiledFamily {
    /// For a model that keeps its parameters in `T`. Exact sums need `f64` in any case.
    pub fn new<T: Float>(formulas: impl UnitFormulas + RunFormulas<f32> + RunFormulas<f64> + Copy) -> Self {
        let single: Runs<f32> = if const { size_of::<T>() == 4 } { Some(Box::new(formulas)) } else { None };
        Self(Arc::new(Table {
            family: formulas.family(),
            unit: Box::new(formulas),
            single,
            double: Some(Box::new(formulas)),
            takes_means: false,
        }))
    }

    /// Refuses a family whose formulas are wrong. Each is checked once in a process.
    pub(crate) fn verify(&self) -> Result<()> {
        static VERDICTS: Mutex<Vec<(TypeId, String, Result<()>)>> = Mutex::new(Vec::new());
        let (mut verdicts, declaration) =
            (VERDICTS.lock().unwrap_or_else(PoisonError::into_inner), self.0.unit.declaration());
        let known = verdicts.iter().position(|(own, name, _)| *own == declaration && *name == self.name);
        let place = known.unwrap_or_else(|| {
            verdicts.push((declaration, self.name.clone(), self.0.unit.verify()));
            verdicts.len() - 1
        });
        verdicts[place].2.clone()
    }

    /// The same family of x alone, for cells that are any numbers and stand for their units' means. That is sound wherever
    /// only f(x) is used: in features, free energies, the pseudo-likelihood and the gradient of plain chains.
    ///
    /// # Panics
    /// The family has a copy already.
    pub fn taking_means(mut self) -> Self {
        let table = Arc::get_mut(&mut self.0).expect("the family is new");
        (table.takes_means, table.family.kernel) = (true, table.family.kernel.max(Kernel::Sparse));
        self
    }

    pub fn takes_means(&self) -> bool {
        self.0.takes_means
    }

    /// Only before it has a copy.
    pub(super) fn rename(&mut self, name: String) {
        Arc::get_mut(&mut self.0).expect("the family is new").family.name = name;
    }

    #[inline]
    pub fn log_base(&self, cells: &[f64]) -> f64 {
        self.0.unit.log_base(self, cells)
    }

    #[inline]
    pub fn listed_log_base(&self, nonzeros: &[f64], zeros: usize) -> Option<f64> {
        self.0.unit.listed_log_base(self, nonzeros, zeros)
    }

    #[inline]
    fn runs<T: Float>(&self) -> &dyn RunFormulas<T> {
        let runs: &Runs<T> = of_precision(&self.0.single, &self.0.double);
        runs.as_deref().expect("a model in f64 never computes in f32")
    }
}

#[doc(hidden)]
impl Deref for CompiledFamily {
    type Target = Family;

    #[inline]
    fn deref(&self) -> &Family {
        &self.0.family
    }
}

impl PartialEq for CompiledFamily {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

impl fmt::Debug for CompiledFamily {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

/// The blocks of a declared layer. A pair of them is the first one's blocks, then the second's.
pub trait Blocks: 'static {
    /// Each block's family, for parameters in `T`.
    fn families<T: Float>() -> Vec<CompiledFamily>;
}

impl<F: UnitFormulas + RunFormulas<f32> + RunFormulas<f64> + Copy + Default> Blocks for F {
    fn families<T: Float>() -> Vec<CompiledFamily> {
        vec![CompiledFamily::new::<T>(F::default())]
    }
}

impl<A: Blocks, B: Blocks> Blocks for (A, B) {
    fn families<T: Float>() -> Vec<CompiledFamily> {
        [A::families::<T>(), B::families::<T>()].concat()
    }
}

// The compiler uses this in place of a layer that it has reported an error for.
impl Blocks for () {
    fn families<T: Float>() -> Vec<CompiledFamily> {
        Vec::new()
    }
}

/// Gives a block or a unit some of its family's formulas as methods.
macro_rules! methods {
    ($owner:ty, |$family:ident| $table:expr; $(fn $name:ident $(<$float:ident>)? ($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        impl $owner {$(
            #[inline]
            pub fn $name $(<$float: Float>)? (&self, $($argument: $type),*) $(-> $result)? {
                let $family = &self.family;
                $table.$name(self, $($argument),*)
            }
        )*}
    };
}

methods! { Unit, |family| family.0.unit;
    fn statistics(cells: &[f64], statistics: &mut [f64]);
    fn log_partition(eta: &[f64]) -> f64;
    fn mean(eta: &[f64], mean: &mut [f64]);
    fn covariance(eta: &[f64], covariance: &mut [f64]);
    fn variances(eta: &[f64], variances: &mut [f64]);
    fn expected_cells(eta: &[f64], cells: &mut [f64]);
    fn has_expected_cells(eta: &[f64]) -> bool;
    fn invert_mean(mean: &[f64], eta: &mut [f64]) -> bool;
    fn terms(eta: &[f64], terms: &mut [f64]);
    fn invert_terms(terms: &[f64], eta: &mut [f64]) -> bool;
}

methods! { Block, |family| family.0.unit;
    fn add_log_bases(cells: View<f64>, sums: &mut [f64]);
}

methods! { Block, |family| family.runs();
    fn encode<T>(cells: &[f64], origin: &[f64], statistics: &mut [T]);
    fn add_log_partitions<T>(eta: View<T>, sums: &mut [f64]);
    fn means<T>(eta: View<T>, means: ViewMut<T>);
    fn draws<T>(eta: View<T>, streams: &mut [Stream], statistics: ViewMut<T>, cells: Option<ViewMut<f64>>);
    fn draw_row<T>(eta: &[T], stream: &mut Stream, statistics: &mut [T], cells: &mut [f64]);
}
