//! The row API's steps, limits and refusals.

use efh::ErrorKind;
use efh::prelude::*;
use efh::rows::{Random, RowModel, Take};

use super::{at_random, holding, statistics};
use crate::common::{BitsBits, RealsBits, RealsReals, assert_close, refusal};

#[test]
fn a_mean_field_step_takes_real_valued_hidden_means() -> efh::Result<()> {
    let model = at_random(BitsBits::new(3, 2)?, 0);
    let (rows, means) = (model.to_row_model().unwrap(), [0.25, 0.9]);
    let mut state = rows.state();
    rows.set_hidden_means(&mut state, &means)?;
    rows.visible_given_hidden(&mut state, Take::Mean)?;
    let shifted = model.theta() + model.w() * efh::nalgebra::Vector2::from(means);
    let expected = shifted.map(|eta| 1.0 / (1.0 + (-eta).exp()));
    assert_close("a mean", &statistics(&rows, &state, Side::Visible), expected.as_slice(), 1e-6);
    assert_eq!(state.values(Side::Visible), None);
    refusal(rows.free_energy(&mut state), ErrorKind::Setting);
    assert_eq!(refusal(rows.set_hidden_means(&mut state, &[0.5, 1.5]), ErrorKind::Value).column(), Some(1));
    Ok(())
}

#[test]
fn a_state_follows_the_origins_when_parameters_are_replaced() -> efh::Result<()> {
    let mut rows = RowModel::<RealsBits>::new((1, 1))?;
    let (mut values, mut means) =
        (holding(&rows, Side::Visible, &[100_001.0]), holding(&rows, Side::Hidden, &[0.0]));
    rows.visible_given_hidden(&mut means, Take::Mean)?;
    let mut gradient = rows.gradient();
    rows.add_gradient(&mut means, 1.0, &mut gradient)?;

    // A mean of 100,000 and a deviation of 1, which `f32` can score only about an origin.
    rows.set_parameters(&[1e5, -0.5, 0.0, 0.0])?;
    let log_probability = -rows.free_energy(&mut values)? - rows.log_z()?;
    assert_close("log p", &[log_probability], &[-0.5 - std::f64::consts::TAU.ln() / 2.0], 1e-6);
    rows.hidden_given_visible(&mut values, Take::Mean)?;
    refusal(rows.add_gradient(&mut values, 1.0, &mut gradient), ErrorKind::Setting);
    gradient.clear();
    // About the new origin, `f32` has no room for the old E[x²].
    refusal(rows.add_gradient(&mut means, 1.0, &mut gradient), ErrorKind::Setting);
    rows.add_gradient(&mut values, 1.0, &mut gradient)
}

#[test]
fn a_step_does_not_depend_on_where_a_column_lies() -> efh::Result<()> {
    let after_a_step = |mean: f64| -> efh::Result<f64> {
        let mut rows = RowModel::<RealsBits>::new((1, 1))?;
        rows.set_parameters(&[mean, -0.5, 0.0, 0.0])?;
        let (mut state, mut gradient) = (holding(&rows, Side::Visible, &[mean + 1.0]), rows.gradient());
        rows.hidden_given_visible(&mut state, Take::Mean)?;
        rows.add_gradient(&mut state, 1.0, &mut gradient)?;
        rows.ascend(&mut gradient, 0.1)?;
        Ok(-rows.free_energy(&mut state)? - rows.log_z()?)
    };
    assert_close("log p", &[after_a_step(1e3)?], &[after_a_step(0.0)?], 1e-5);
    Ok(())
}

#[test]
fn the_means_of_categories_must_add_up_to_one() -> efh::Result<()> {
    #[harmonium(visible = [Exponential; 1], hidden = [Mixture; 3])]
    struct Waits;

    let rows = RowModel::<Waits>::new(())?;
    refusal(rows.set_hidden_means(&mut rows.state(), &[1.0; 3]), ErrorKind::Value);
    rows.set_hidden_means(&mut rows.state(), &[f64::from(1_f32 / 3.0); 3])
}

#[test]
fn a_step_keeps_the_constraints() -> efh::Result<()> {
    let mut rows = RowModel::<RealsReals, f64>::new((1, 1))?;
    let (mut state, mut gradient) = (holding(&rows, Side::Visible, &[3.0]), rows.gradient());
    rows.set(&mut state, Side::Hidden, &[2.0])?;
    rows.add_gradient(&mut state, 1.0, &mut gradient)?;
    assert_eq!(gradient.values(), [3.0, 9.0, 2.0, 4.0, 6.0]);
    // At a rate of 1/32 the precisions are 7/16 and 3/4, and the weight is 3/16. At 1/16 the first is negative.
    rows.ascend(&mut gradient, 1.0)?;
    assert_eq!(rows.parameters(), [3.0, -7.0, 2.0, -12.0, 6.0].map(|value| value / 32.0));
    assert_eq!(gradient.values(), [0.0; 5]);

    rows.add_gradient(&mut state, 1e300, &mut gradient)?;
    refusal(rows.ascend(&mut gradient, 1.0), ErrorKind::Diverged);
    assert_eq!(rows.parameters()[4], 6.0 / 32.0);
    refusal(rows.randomise_weights(1e3, &mut Random::new(0)), ErrorKind::Constraint);
    Ok(())
}

#[test]
fn a_weight_that_must_keep_its_sign_stops_at_zero() -> efh::Result<()> {
    #[harmonium(visible = [Exponential; 1], hidden = [Exponential; 1])]
    struct Signed;

    let mut rows = RowModel::<Signed>::new(())?;
    let (mut state, mut gradient) = (holding(&rows, Side::Visible, &[1.0]), rows.gradient());
    rows.set(&mut state, Side::Hidden, &[1.0])?;
    rows.add_gradient(&mut state, 1.0, &mut gradient)?;
    rows.ascend(&mut gradient, 0.25)?;
    assert_eq!(rows.parameters(), [-0.75, -0.75, 0.0]);
    Ok(())
}

#[test]
fn mistakes_are_refused() -> efh::Result<()> {
    let (mut rows, other) = (RowModel::<BitsBits>::new((3, 2))?, RowModel::<BitsBits>::new((3, 4))?);
    let (mut state, mut gradient) = (rows.state(), rows.gradient());
    refusal(rows.hidden_given_visible(&mut state, Take::Mean), ErrorKind::Setting);
    refusal(rows.set(&mut state, Side::Visible, &[0.0, 1.0]), ErrorKind::Shape);
    assert_eq!(
        refusal(rows.set(&mut state, Side::Visible, &[0.0, 1.0, 0.5]), ErrorKind::Value).column(),
        Some(2)
    );
    rows.set(&mut state, Side::Visible, &[0.0, 1.0, 1.0])?;
    refusal(rows.add_gradient(&mut state, 1.0, &mut gradient), ErrorKind::Setting);
    refusal(state.write_statistics(Side::Visible, &mut [0.0; 2]), ErrorKind::Shape);
    refusal(other.free_energy(&mut state), ErrorKind::Shape);
    refusal(rows.ascend(&mut other.gradient(), 0.1), ErrorKind::Shape);
    refusal(rows.ascend(&mut gradient, f64::NAN), ErrorKind::Setting);
    refusal(rows.set_parameters(&[0.0; 10]), ErrorKind::Shape);
    refusal(rows.set_parameters(&[f64::INFINITY; 11]), ErrorKind::Value);
    refusal(rows.given_total(3), ErrorKind::Unavailable);
    refusal(RowModel::<BitsBits>::new((0, 2)), ErrorKind::Shape);
    refusal(BitsBits::new(3, 2)?.set_row_model(&other), ErrorKind::Shape);
    Ok(())
}

#[test]
fn means_do_not_outlive_the_values_that_they_came_from() -> efh::Result<()> {
    let rows = RowModel::<BitsBits>::new((1, 1))?;
    let (mut state, mut gradient) = (holding(&rows, Side::Visible, &[0.0]), rows.gradient());
    rows.hidden_given_visible(&mut state, Take::Mean)?;
    rows.set(&mut state, Side::Visible, &[1.0])?;
    refusal(rows.add_gradient(&mut state, 1.0, &mut gradient), ErrorKind::Setting);

    rows.set_hidden_means(&mut state, &[0.25])?;
    rows.set(&mut state, Side::Visible, &[1.0])?;
    rows.add_gradient(&mut state, 1.0, &mut gradient)?;
    assert_eq!(gradient.values(), [1.0, 0.25, 0.25]);
    Ok(())
}

#[test]
fn a_row_is_not_scored_under_another_total() -> efh::Result<()> {
    let rows = RowModel::<super::Topics>::new(())?;
    let mut state = holding(&rows, Side::Visible, &[1.0, 2.0, 0.0, 1.0]);
    refusal(rows.given_total(5)?.free_energy(&mut state), ErrorKind::Value);
    let rows = rows.given_total(3)?;
    // Three of the 27 sequences of words, and one of a bit's two values.
    assert_close("log p", &[-rows.free_energy(&mut state)? - rows.log_z()?], &[(1.0_f64 / 18.0).ln()], 1e-6);
    Ok(())
}
