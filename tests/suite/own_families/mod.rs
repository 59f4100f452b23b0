//! `family!` and `verify()`.

mod first_use;
mod hygiene;
mod mistakes;
mod reach;
mod verified;

use efh::Harmonium;
use efh::codegen::{ScalarFamily, Scalars};

efh::family! {
    HalfNormal {
        support: x in positive,
        statistics: { a: x * x },
        domain: a < 0,
        log_partition: ln(pi / -a) / 2 - ln(2),
        sample: abs(normal()) / sqrt(-2 * a),
    }
}

#[test]
fn a_gaussian_tail_without_x_itself_can_be_fitted() -> efh::Result<()> {
    use efh::prelude::*;

    #[harmonium(visible = [self::HalfNormal; 1], hidden = [Mixture; 1])]
    struct Sizes;

    let mut model = Model::<Sizes, f64>::new()?;
    model.fit(&Dataset::from_rows([[0.5], [1.0], [2.0], [2.5]])?, &Em::default())?;
    // The mean of x² is −1/(2a).
    assert!((model.theta()[0] + model.w()[0] + 4.0 / 23.0).abs() < 1e-8, "{}", model.theta());
    Ok(())
}

/// A(η) of a model's visible family, which has one statistic.
#[expect(clippy::extra_unused_type_parameters, reason = "the model is what names its family")]
fn log_partition<M: Harmonium<Visible = Scalars<V, 1>>, V: ScalarFamily<1> + Default>(eta: f64) -> f64 {
    V::default().log_partition([eta])
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-12, "{found} is not {expected}");
}
