//! `new`, whose arguments are the sizes that the declaration leaves to run time.

use std::marker::PhantomData;
use std::sync::Arc;

use super::normalisers::Normalisers;
use super::{Given, Model};
use crate::contract::{Count, CountList, Family, Harmonium, Side, Size, Support};
use crate::layer::{Extent, Layer, Layout};
use crate::numeric::{Float, padded};
use crate::record::record_columns;
use crate::state::{Parameters, Schema};
use crate::{Error, ErrorKind, Result};

/// The most statistics in one layer.
const MOST_STATISTICS: usize = 1 << 22;
/// The most weights in one model.
const MOST_WEIGHTS: usize = 1 << 30;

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

/// A declaration, or a model of one: the things that `new` is called on.
pub trait Constructible {
    /// The struct that declares the model.
    type Declaration: Harmonium;
    /// `f32` or `f64`.
    type Precision: Float;
}

impl<H: Harmonium> Constructible for H {
    type Declaration = H;
    type Precision = f32;
}

impl<H: Harmonium, T: Float> Constructible for Model<H, T> {
    type Declaration = H;
    type Precision = T;
}

macro_rules! new_traits {
    ($($name:ident $count:literal ($($size:ident: $kind:ident),*);)*) => {$(
        #[doc = concat!("`new` for a declaration that leaves ", $count, " to run time.")]
        pub trait $name<$($kind),*>: Constructible {
            /// A model with independent units, which the first `fit` starts from the data's moments.
            ///
            /// The sizes come in the order that the declaration writes its blocks, visible first.
            ///
            /// # Errors
            /// A size is zero, or the model is past the limits on its size.
            #[allow(clippy::too_many_arguments, clippy::new_ret_no_self)]
            fn new($($size: impl SizeArgument<$kind>),*) -> Result<Model<Self::Declaration, Self::Precision>> {
                Model::with_sizes(&[$($size.sizes()),*])
            }
        }

        impl<M, $($kind),*> $name<$($kind),*> for M where M: Constructible<Declaration: Harmonium<Sizes = ($($kind,)*)>> {}
    )*};
}

new_traits! {
    New0 "no size" ();
    New1 "one size" (a: A);
    New2 "two sizes" (a: A, b: B);
    New3 "three sizes" (a: A, b: B, c: C);
    New4 "four sizes" (a: A, b: B, c: C, d: D);
    New5 "five sizes" (a: A, b: B, c: C, d: D, e: E);
    New6 "six sizes" (a: A, b: B, c: C, d: D, e: E, f: F);
    New7 "seven sizes" (a: A, b: B, c: C, d: D, e: E, f: F, g: G);
    New8 "eight sizes" (a: A, b: B, c: C, d: D, e: E, f: F, g: G, h: H);
}

impl<H: Harmonium, T: Float> Model<H, T> {
    pub(crate) fn with_sizes(arguments: &[&[usize]]) -> Result<Self> {
        Self::layouts(arguments).map(Self::of_layouts)
    }

    /// The visible layer's, then the hidden one's.
    pub(crate) fn layouts(arguments: &[&[usize]]) -> Result<[Layout; 2]> {
        let mut arguments = arguments.iter().copied();
        let (visible, rows) = extents::<H::Visible>(Side::Visible, H::VISIBLE, &mut arguments)?;
        let (hidden, columns) = extents::<H::Hidden>(Side::Hidden, H::HIDDEN, &mut arguments)?;
        if rows.saturating_mul(columns) > MOST_WEIGHTS {
            let cause = format!("W would be {rows} by {columns}, and the limit is {MOST_WEIGHTS} weights");
            return Err(Error::new(ErrorKind::Limit, cause, "use fewer units"));
        }
        let carries_total = visible.iter().any(|(family, _)| family.support == Support::Counts);
        let (mut visible, mut hidden) =
            (Layout::new(&visible, carries_total), Layout::new(&hidden, carries_total));
        if hidden.is_one_category() {
            (visible.total_scales_lambda, hidden.total_scales_lambda) = (false, false);
        }
        if !H::IS_PROPER {
            visible.confine();
            hidden.confine();
        }
        Ok([visible, hidden])
    }

    pub(crate) fn of_layouts([visible, hidden]: [Layout; 2]) -> Self {
        Self {
            parameters: Parameters::neutral(Arc::new(visible), Arc::new(hidden)),
            schema: Schema::of_record(&record_columns::<H>()),
            given: Given::default(),
            rounds: 0,
            run: crate::saved::Run::None,
            streamed: 0.0,
            total: None,
            inference: crate::Inference::default(),
            odd_values: crate::OddValues::default(),
            normalisers: Normalisers::default(),
            declaration: PhantomData,
        }
    }
}

/// The blocks, and the width that W will have for them, known before any layout is built.
fn extents<'a, L: Layer>(
    side: Side,
    sizes: &[Size],
    arguments: &mut impl Iterator<Item = &'a [usize]>,
) -> Result<(Vec<(&'static Family, Extent)>, usize)> {
    let mut blocks = Vec::new();
    let (mut statistics, mut coupled) = (0_usize, 0);
    for (index, size) in sizes.iter().enumerate() {
        let family = L::family(index);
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
        blocks.push((family, counts.map_or(Extent::Columns(columns), Extent::Categories)));
    }
    Ok((blocks, coupled))
}
