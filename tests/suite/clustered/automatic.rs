//! `Automatic` chooses by held-out likelihood, within its budget.

use std::ops::ControlFlow;

use efh::prelude::*;
use efh::{ErrorKind, Result};

use super::truth::{SHARES, bits, draw, in_chunks, shortfall};
use crate::common::{BitsBits, assert_close, noise, refusal};

#[test]
fn t8_few_rows_of_rare_events_share_what_they_know() -> Result<()> {
    let mut noise = noise(0);
    let mut rows = || {
        let row =
            |_| std::collections::BTreeMap::from_iter((0..3).map(|_| ((noise().abs() * 399.0) as usize, 1)));
        Dataset::from_sparse_rows((0..60).map(row), 400)
    };
    let (train, test, mut model) = (rows()?, rows()?, BitsBits::new(400, 4)?);
    let report = model.fit(&train, &Automatic::default().budget(3000))?;
    // The true rate gives 3 ln(3/400) − 3 = −17.7, and each column's own −20.
    let score = model.log_likelihood(&test)?;
    assert!(score > -18.2 && report.chosen.pooling > 0.5, "{score} by {report}");
    Ok(())
}

#[test]
fn it_keeps_its_best_trial_and_its_budget_in_memory_or_on_a_stream() -> Result<()> {
    let (truth, trainer) = (bits(&SHARES, 20, 0)?, Automatic::default().budget(4000));
    let (train, valid) = (draw(&truth, 2000, 0)?, draw(&truth, 300, 1)?);
    let [mut held, mut streamed, mut given] = [(); 3].map(|()| BitsBits::new(20, 6).unwrap());
    let reports = [
        held.fit(&train, &trainer)?,
        streamed.fit(&in_chunks(&train, 1000), &trainer)?,
        given.fit(&train, &trainer.clone().validation(&valid))?,
    ];
    for (report, model) in reports.iter().zip([&held, &streamed, &given]) {
        assert!(
            report.trials.len() > 3
                && report.trials.iter().all(|trial| trial.validation <= report.chosen.validation)
        );
        assert!(report.updates <= 4000 && shortfall(&truth, model)? < 0.25, "{report}");
    }
    assert_close("the score", &[reports[2].chosen.validation], &[given.log_likelihood(&valid)?], 1e-12);
    Ok(())
}

#[test]
fn it_stops_when_asked_and_refuses_what_it_cannot_do() -> Result<()> {
    let (data, trainer, mut model) =
        (draw(&bits(&SHARES, 20, 0)?, 200, 0)?, Automatic::default().budget(500), BitsBits::new(20, 2)?);
    refusal(model.fit(&data, &trainer.clone().budget(3)), ErrorKind::Setting);
    refusal(model.fit(&data.select_rows([0])?, &trainer), ErrorKind::Shape);
    refusal(model.partial_fit(&data, &trainer), ErrorKind::Unavailable);
    assert_eq!(model.fit_with(&data, &trainer, |_, _| ControlFlow::Break(()))?.trials.len(), 1);
    refusal(model.resume(&data, &trainer), ErrorKind::Unavailable);
    Ok(())
}

#[test]
fn small_chunks_keep_the_budget() -> Result<()> {
    let data = draw(&bits(&SHARES, 20, 0)?, 200, 0)?;
    for rows in [1, 7] {
        let report =
            BitsBits::new(20, 2)?.fit(&in_chunks(&data, rows), &Automatic::default().budget(3000))?;
        assert!(report.updates <= 3000, "{report}");
    }
    Ok(())
}
