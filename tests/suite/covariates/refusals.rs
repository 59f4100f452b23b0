//! Covariates that cannot be used get an error that names them.

use efh::prelude::*;
use efh::{ErrorKind, Result};

use crate::common::{BitsBits, refusal};
use crate::covariates::simulations::{Classes, survey};
use crate::covariates::{Counts, Lines, by_group, claims, table};
use crate::files::file;

fn message(data: &Dataset, covariates: &Covariates, kind: ErrorKind) -> String {
    refusal(Counts::new(1, 1).unwrap().given(covariates).fit(data, &MaximumLikelihood::default()), kind)
        .to_string()
}

#[test]
fn constant_and_collinear_covariates() {
    let row = |row: i32| {
        [f64::from(row % 3), 0.1, f64::from(row), f64::from(row % 2), 0.1 * f64::from(row - row % 2) + 7.0]
    };
    let data = table(["y", "flat", "a", "b", "sum"], (0..20).map(row));
    let given = |names: &[&str]| data.select_columns(["y"].iter().chain(names)).unwrap();
    let constant = message(&given(&["flat"]), &Covariates::new().visible(["flat"]), ErrorKind::Value);
    assert!(constant.contains("\"flat\" has one value"), "{constant}");
    for covariates in
        [Covariates::new().visible(["a", "b", "sum"]), Covariates::new().hidden(["a", "b", "sum"])]
    {
        let collinear = message(&given(&["a", "b", "sum"]), &covariates, ErrorKind::Value);
        assert!(collinear.contains("\"sum\" is collinear with") && collinear.contains('b'), "{collinear}");
    }
}

#[test]
fn a_gap_an_exposure_of_zero_and_a_new_label_name_their_cell() -> Result<()> {
    let mut model = Counts::new(1, 1)?.given(&by_group());
    refusal(model.log_likelihood(&claims()), ErrorKind::Unavailable);
    model.fit(&claims(), &MaximumLikelihood::default())?;
    for (row, column, cause) in
        [("0,NA,1", 1, "is missing"), ("0,a,0", 2, "exposure is 0"), ("0,c,1", 1, "has not seen")]
    {
        let data = Dataset::from_csv(file(format!("claims,group,years\n1,a,1\n2,b,1\n{row}\n")))?;
        let error = refusal(model.log_likelihood(&data), ErrorKind::Value);
        assert!(
            error.cause().contains(cause) && (error.row(), error.column()) == (Some(2), Some(column)),
            "{error}"
        );
        assert_eq!(error, refusal(model.fit(&data, &MaximumLikelihood::default()), ErrorKind::Value));
    }
    Ok(())
}

#[test]
fn a_role_or_a_trainer_that_does_not_suit_the_model() -> Result<()> {
    let (data, trainer) = (survey(100, 2, true, 0)?, MaximumLikelihood::default().starts(2));
    refusal(
        Classes::new(6, 2)?.given(&Covariates::new().offset("aeg")).fit(&data, &trainer),
        ErrorKind::Shape,
    );
    refusal(
        BitsBits::new(6, 2)?.given(&Covariates::new().by_component(["age"])).fit(&data, &trainer),
        ErrorKind::Setting,
    );
    let given = Covariates::new().hidden(["age"]);
    refusal(BitsBits::new(6, 13)?.given(&given).fit(&data, &trainer), ErrorKind::Limit);
    let mut model = Classes::new(6, 2)?.given(&given);
    refusal(model.fit(&data, &Pcd::default()), ErrorKind::Unavailable);
    model.fit(&data, &Em::default().smoothing(5.0))?;
    assert!(refusal(model.summary(&data), ErrorKind::Unavailable).remedy().contains("MaximumLikelihood"));
    refusal(
        efh::watch(|_| std::ops::ControlFlow::Break(()), || model.fit(&data, &trainer)),
        ErrorKind::Stopped,
    );
    Ok(())
}

#[test]
fn an_offset_that_would_not_mean_what_it_says() -> Result<()> {
    #[harmonium(visible = (NegativeBinomial(2), Gaussian), hidden = [Mixture; 1])]
    struct Others;

    let (data, trainer) = (
        table(["n", "y", "t"], (1..9).map(|row| [row % 3, row * row, row].map(f64::from))),
        MaximumLikelihood::default(),
    );
    refusal(
        Others::new(1, 1)?.given(&Covariates::new().exposure("t")).fit(&data, &trainer),
        ErrorKind::Setting,
    );
    refusal(Lines::new(2, 1)?.given(&Covariates::new().offset("t")).fit(&data, &trainer), ErrorKind::Setting);
    Ok(())
}

#[test]
fn a_summary_needs_a_maximum_of_its_own_rows() -> Result<()> {
    let rows = |ones: i32| table(["a", "b"], (0..40).map(|row| [f64::from(row % 2), f64::from(row < ones)]));
    let (mut model, mut collapsed) = (Classes::new(2, 1)?, Lines::new(2, 1)?);
    model.fit(&rows(0), &MaximumLikelihood::default())?;
    model.summary(&rows(0))?;
    refusal(model.summary(&rows(10)), ErrorKind::Unavailable);
    assert!(!collapsed.fit(&rows(0), &MaximumLikelihood::default())?.converged);
    refusal(collapsed.summary(&rows(0)), ErrorKind::Unavailable);
    Ok(())
}
