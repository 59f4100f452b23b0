//! A model as a value: its blocks, its sizes and the verdict on its Z.

use std::borrow::Cow;
use std::sync::Arc;

use crate::contract::{Side, Support};
use crate::numeric::{Precise, padded};
use crate::parameters::FiniteZ;
use crate::record::{FieldInfo, RecordColumn};
use crate::row_functions::RowTable;
use crate::units::{CompiledFamily, Extent, Layout};
use crate::{Error, ErrorKind, Result};

/// The most statistics in one layer.
const MOST_STATISTICS: usize = 1 << 22;
/// The most weights in one model.
const MOST_WEIGHTS: usize = 1 << 30;

/// All that the engine knows of a model, whether it was declared or assembled at run time.
pub struct ModelSpec {
    /// Those of the visible blocks, then of the hidden ones.
    pub families: [Vec<CompiledFamily>; 2],
    pub sizes: [Vec<Size>; 2],
    /// Those of a record.
    pub fields: &'static [FieldInfo],
    pub finite_z: Arc<FiniteZ>,
    pub explanation: Cow<'static, str>,
    /// The name of the precision that the program asked for.
    pub precision: &'static str,
    /// The emitted functions, if the model was declared, in the precision that it keeps its parameters in.
    pub row_table: Precise<Option<RowTable<f32>>, Option<RowTable<f64>>>,
}

impl ModelSpec {
    pub fn blocks(&self, side: Side) -> impl Iterator<Item = (&CompiledFamily, Size)> + Clone {
        self.families[side as usize].iter().zip(self.sizes[side as usize].iter().copied())
    }

    /// The visible layer's, then the hidden one's. `arguments` are the sizes that are left to run time.
    pub fn layouts(&self, arguments: &[&[usize]]) -> Result<[Arc<Layout>; 2]> {
        self.families.iter().flatten().try_for_each(CompiledFamily::verify)?;
        let mut arguments = arguments.iter().copied();
        let (visible, rows) = extents(Side::Visible, self.blocks(Side::Visible), &mut arguments)?;
        let (hidden, columns) = extents(Side::Hidden, self.blocks(Side::Hidden), &mut arguments)?;
        if rows.saturating_mul(columns) > MOST_WEIGHTS {
            let cause = format!("W would be {rows} by {columns}, and the limit is {MOST_WEIGHTS} weights");
            return Err(Error::new(ErrorKind::Limit, cause, "use fewer units"));
        }
        let carries_total = visible.iter().any(|(family, _)| family.support == Support::Counts);
        let layouts = [Layout::new(&visible, carries_total), Layout::new(&hidden, carries_total)];
        let is_mixture = layouts[1].is_one_category();
        Ok(layouts.map(|mut layout| {
            layout.total_scales_lambda &= !is_mixture;
            if !self.finite_z.is_proper {
                layout.confine();
            }
            Arc::new(layout)
        }))
    }

    /// The columns of a record, and none for any other model.
    pub fn record_columns(&self) -> Vec<RecordColumn> {
        let columns = |field: &FieldInfo| {
            let categories = self.sizes[0][field.block].categories.unwrap_or(0);
            RecordColumn::of_field(field, &self.families[0][field.block], categories)
        };
        self.fields.iter().flat_map(columns).collect()
    }
}

/// Marks an argument of `new` that is one number.
pub struct Count;

/// Marks an argument of `new` that lists each column's number of categories.
pub struct CountList;

/// The size of a block, as far as the declaration gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub columns: Option<usize>,
    /// Without this, a block of categories takes a list from `new`, which also gives its columns.
    pub categories: Option<usize>,
}

impl Size {
    /// A size that `new` takes.
    pub const AT_RUN_TIME: Self = Self { columns: None, categories: None };

    /// A size that the declaration fixes.
    pub const fn fixed(columns: usize) -> Self {
        Self { columns: Some(columns), categories: None }
    }

    /// The same with the number of categories that every column has.
    pub const fn categories(self, categories: usize) -> Self {
        Self { categories: Some(categories), ..self }
    }
}

/// A value that can stand for the kind of size `Kind`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a size of this block",
    label = "give a `usize`, or for categories a list of each column's count"
)]
pub trait SizeArgument<Kind> {
    fn sizes(&self) -> &[usize];
}

impl SizeArgument<Count> for usize {
    fn sizes(&self) -> &[usize] {
        std::slice::from_ref(self)
    }
}

impl<A: AsRef<[usize]>> SizeArgument<CountList> for A {
    fn sizes(&self) -> &[usize] {
        self.as_ref()
    }
}

/// A tuple with a value for each of the `Kinds` of size.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the sizes of this model",
    label = "give a tuple with each size that the declaration leaves to run time, visible first"
)]
pub trait SizeArguments<Kinds> {
    fn sizes(&self) -> Vec<&[usize]>;
}

macro_rules! tuples {
    ($(($($place:tt $value:ident $kind:ident),*))*) => {$(
        impl<$($kind, $value: SizeArgument<$kind>),*> SizeArguments<($($kind,)*)> for ($($value,)*) {
            fn sizes(&self) -> Vec<&[usize]> {
                vec![$(self.$place.sizes()),*]
            }
        }
    )*};
}

tuples! {
    ()
    (0 A K0)
    (0 A K0, 1 B K1)
    (0 A K0, 1 B K1, 2 C K2)
    (0 A K0, 1 B K1, 2 C K2, 3 D K3)
    (0 A K0, 1 B K1, 2 C K2, 3 D K3, 4 E K4)
    (0 A K0, 1 B K1, 2 C K2, 3 D K3, 4 E K4, 5 F K5)
    (0 A K0, 1 B K1, 2 C K2, 3 D K3, 4 E K4, 5 F K5, 6 G K6)
    (0 A K0, 1 B K1, 2 C K2, 3 D K3, 4 E K4, 5 F K5, 6 G K6, 7 H K7)
}

/// The blocks, and the width that W will have for them, known before any layout is built.
fn extents<'a>(
    side: Side,
    blocks: impl Iterator<Item = (&'a CompiledFamily, Size)>,
    arguments: &mut impl Iterator<Item = &'a [usize]>,
) -> Result<(Vec<(CompiledFamily, Extent)>, usize)> {
    let mut extents = Vec::new();
    let (mut statistics, mut coupled) = (0_usize, 0);
    for (family, size) in blocks {
        let misfit = |cause: &str, remedy| {
            Error::new(ErrorKind::Shape, format!("the {side} block of {} {cause}", family.name), remedy)
        };
        let listed = (family.support == Support::Categories && size.categories.is_none())
            .then(|| arguments.next().unwrap_or_default());
        let columns = listed
            .map(<[usize]>::len)
            .or(size.columns)
            .or_else(|| arguments.next()?.first().copied())
            .unwrap_or(0);
        if let Some(declared) = size.columns.filter(|&declared| declared != columns) {
            return Err(misfit(
                &format!("is declared with a size of {declared} and given {columns}"),
                "list one count for each column",
            ));
        }
        if columns == 0 || size.categories == Some(0) || listed.is_some_and(|counts| counts.contains(&0)) {
            return Err(misfit(
                "has a size of zero",
                "give it at least one column, and each column at least one category",
            ));
        }
        let length = match listed {
            Some(counts) => counts.iter().fold(0, |sum, &count| count.saturating_add(sum)),
            None => columns.saturating_mul(size.categories.unwrap_or(1)),
        };
        statistics = family
            .statistics
            .iter()
            .fold(statistics, |sum, statistic| sum.saturating_add(statistic.form.length(length)));
        if statistics > MOST_STATISTICS {
            let cause =
                format!("the {side} layer would have more statistics than the limit of {MOST_STATISTICS}");
            return Err(Error::new(ErrorKind::Limit, cause, "use fewer units"));
        }
        let runs = family.statistics.iter().filter(|statistic| statistic.coupled);
        coupled += runs.map(|statistic| padded(statistic.form.length(length))).sum::<usize>();
        let counts =
            listed.map(<[usize]>::to_vec).or_else(|| size.categories.map(|each| vec![each; columns]));
        extents.push((family.clone(), counts.map_or(Extent::Columns(columns), Extent::Categories)));
    }
    Ok((extents, coupled))
}
