//! What the compiler states about block families, mixed layers and improper models.

#![forbid(warnings)]

mod real_vectors;
mod vector_formulas;

use efh::codegen::{Constraint, Count, CountList, Size};
use efh::prelude::*;

#[harmonium(
    visible = ([Categorical(K + 1); 2], Categorical(3), Categorical, [Categorical; 2], [Multinomial; 5]),
    hidden = [Categorical(4); 1]
)]
struct Blocks<const K: usize>;

#[harmonium(visible = ([Bernoulli; 1], [Gaussian(couple = [x * x]); 1]), hidden = [Gaussian(couple = [h * h]); 1])]
struct Signed;

#[harmonium(visible = Gaussian(couple = all), hidden = Gaussian, improper)]
struct Improper;

#[test]
fn categories_come_from_the_declaration_or_from_new() {
    let _: <Blocks<2> as Harmonium>::Sizes = (Count, CountList, CountList);
    let (fixed, open) = (Size::fixed, Size::AT_RUN_TIME);
    assert_eq!(Blocks::<6>::VISIBLE, [fixed(2).categories(7), open.categories(3), open, fixed(2), fixed(5)]);
    let model = Blocks::<6>::new(2, [2, 3, 4], [5, 6]).unwrap();
    assert_eq!(model.statistics(Side::Visible).len(), 14 + 6 + 9 + 11 + 5);
}

#[test]
fn a_sign_constraint_names_its_free_statistics() {
    assert_eq!(
        Signed::CONSTRAINTS,
        [Constraint::Sign { visible: (1, 1), hidden: (0, 1), signs_agree: true }]
    );
}

#[test]
fn an_improper_model_has_no_constraints() {
    assert_eq!((Improper::IS_PROPER, Improper::CONSTRAINTS, Signed::IS_PROPER), (false, &[][..], true));
}

#[harmonium(visible = (MultivariateGaussian, [IsotropicGaussian; 2], [Gaussian; 1], [Multinomial; 2]), hidden = Mixture)]
struct Mixed;

#[harmonium(visible = [MultivariateGaussian(couple = [x]); 2], hidden = [Mixture; K + 1])]
struct TiedMixture<const K: usize>;

#[test]
fn a_mixture_is_one_categorical_unit_in_f64_that_couples_everything() {
    let _: <Mixed as Harmonium>::Sizes = (Count, Count);
    assert_eq!(size_of::<<Mixed as Harmonium>::Storage<f32>>(), 8);
    assert_eq!(
        (Mixed::HIDDEN, TiedMixture::<2>::HIDDEN),
        (&[Size::fixed(1)][..], &[Size::fixed(1).categories(3)][..])
    );
    assert_eq!(Mixed::new(3, 4).unwrap().w().shape(), (9 + 3 + 2 + 2, 4));
    assert_eq!(TiedMixture::<2>::new().unwrap().w().shape(), (2, 3));
}
