//! Tables, covariates and summaries, used with their types written out.

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;
use efh::{
    ColumnUnit, DateOrder, Estimate, Maximum, Parameter, Part, Pooled, Prediction, RatioTest, Result,
    Standing, Summary, TableOptions,
};

use crate::format_1::rows;

#[test]
fn tables() -> Result<()> {
    let data = rows(&["height", "pulse", "visits", "region"]);
    let options = TableOptions::new()
        .column("visits", ColumnUnit::Bins(3))
        .date_order(DateOrder::DayFirst)
        .hidden_units(4);
    let table: Table = options.fit(&data, &Automatic::default().budget(120))?;
    assert!(table.explain().contains("4 hidden units") && table.report().updates <= 120);
    assert_eq!(table.impute(&data, Imputation::Mean)?.missing_cells(), 0);

    let predictions: Vec<Prediction<'_>> = table.predict(&data, "height")?;
    assert!(predictions[0].quantile(0.01) < predictions[0].mean() && predictions[0].labels().is_empty());
    let drawn: Dataset = table.sample(5, &Sampling::default().clamp_label("visits", "1"))?.visible;
    let score: Estimate = table.log_likelihood(&drawn)?;
    assert!(score.mean < 0.0 && table.surprise(&drawn)?.rows() == 5);

    let imputations: Vec<Dataset> = table.impute_many(&data, 2, 0)?;
    let pooled: Pooled = Pooled::of(imputations.iter().map(|each| (each.to_matrix().column(1).mean(), 1.0)))?;
    assert!(!pooled.interval(0.95)?.is_empty());
    Ok(())
}

#[test]
fn covariates_and_summaries() -> Result<()> {
    #[harmonium(visible = Poisson, hidden = Mixture)]
    struct Visits;

    let (data, trainer) =
        (rows(&["visits", "height"]), MaximumLikelihood::default().starts(3).iterations(500).seed(1));
    let covariates: Covariates = Covariates::new().visible(["height"]);
    let [mut one, mut two]: [Conditional<Visits>; 2] =
        [Visits::new(1, 1)?, Visits::new(1, 2)?].map(|plain| plain.given(&covariates));
    let maximum: Maximum = one.fit(&data, &trainer)?;
    two.fit(&data, &trainer)?;

    let summary: Summary = one.summary(&data)?;
    let slope: &Parameter = summary.get(None, "visits", "height").unwrap();
    assert!(maximum.converged && slope.part == Part::Coefficient && slope.standing == Standing::Estimated);
    assert_eq!(one.bootstrap(&data, 5, 0)?.to_dataset()?.rows(), summary.parameters.len());
    let test: RatioTest = one.ratio_test(&two, &data, 3, &trainer)?;
    assert!(test.p_value >= 0.25);

    let (gradient, information): (DVector<f64>, DMatrix<f64>) = one.derivatives(&data)?;
    one.set_coordinates(&one.coordinates()?)?;
    assert!(gradient.norm() < 1e-3 && information.is_square() && one.explain().contains("U c"));
    let first: Model<Visits> = one.at(&data, 0)?;
    assert!(
        (first.log_probabilities(Side::Visible, &data)?[0] - one.log_probabilities(&data)?[0]).abs() < 1e-9
    );
    assert_eq!((one.sample(&data, &Sampling::default())?.columns(), two.transform(&data)?.ncols()), (1, 2));
    Ok(())
}
