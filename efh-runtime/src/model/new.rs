//! `new`, whose arguments are the sizes that the declaration leaves to run time.

use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use super::{Given, Model};
use crate::contract::{Count, Harmonium, Side, Size};
use crate::layer::{Layer, Layout};
use crate::numeric::Float;
use crate::state::{Parameters, Schema};
use crate::{Error, ErrorKind, Result};

/// The most statistics in one layer.
const MOST_STATISTICS: usize = 1 << 22;
/// The most weights in one model.
const MOST_WEIGHTS: usize = 1 << 30;

/// A value that can stand for the kind of size `Kind`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a size of this block", label = "give a `usize`")]
pub trait SizeArgument<Kind> {
    fn sizes(&self) -> &[usize];
}

impl SizeArgument<Count> for usize {
    fn sizes(&self) -> &[usize] {
        std::slice::from_ref(self)
    }
}

/// A declaration, or a model of one: the things that `new` is called on.
pub trait Constructible {
    type Declaration: Harmonium;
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
        let mut arguments = arguments.iter().copied();
        let visible = layout::<H::Visible>(Side::Visible, H::VISIBLE, &mut arguments)?;
        let hidden = layout::<H::Hidden>(Side::Hidden, H::HIDDEN, &mut arguments)?;
        if visible.coupled.saturating_mul(hidden.coupled) > MOST_WEIGHTS {
            return Err(Error::new(
                ErrorKind::Limit,
                format!(
                    "W would be {} by {}, and the limit is {MOST_WEIGHTS} weights",
                    visible.coupled, hidden.coupled
                ),
                "use fewer units",
            ));
        }
        Ok(Self {
            parameters: Parameters::neutral(Arc::new(visible), Arc::new(hidden)),
            schema: Schema::default(),
            given: Given::default(),
            epochs: 0,
            log_z: OnceLock::new(),
            declaration: PhantomData,
        })
    }
}

fn layout<'a, L: Layer>(
    side: Side,
    sizes: &[Size],
    arguments: &mut impl Iterator<Item = &'a [usize]>,
) -> Result<Layout> {
    let mut blocks = Vec::new();
    let mut statistics = 0_usize;
    for (index, size) in sizes.iter().enumerate() {
        let family = L::family(index);
        let columns = size.columns.or_else(|| arguments.next()?.first().copied()).unwrap_or(0);
        if columns == 0 {
            let cause = format!("the {side} block of {} has a size of zero", family.name);
            return Err(Error::new(ErrorKind::Shape, cause, "give it at least one unit"));
        }
        statistics = statistics.saturating_add(columns.saturating_mul(family.statistics.len()));
        blocks.push((family, columns));
    }
    if statistics > MOST_STATISTICS {
        let cause = format!(
            "the {side} layer would have {statistics} statistics, and the limit is {MOST_STATISTICS}"
        );
        return Err(Error::new(ErrorKind::Limit, cause, "use fewer units"));
    }
    Ok(Layout::new(&blocks))
}
