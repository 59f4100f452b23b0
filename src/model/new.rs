//! `new`, whose arguments are the sizes that the declaration leaves to run time.

use efh_engine::internals;
use efh_runtime::spec::SizeArgument;
use efh_runtime::{Float, Harmonium, Result};

use super::Model;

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
                let spec = Self::Declaration::spec::<Self::Precision>();
                internals::Model::new(spec, &[$($size.sizes()),*]).map(Model::of)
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
