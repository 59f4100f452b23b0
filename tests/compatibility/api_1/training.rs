//! Trainers, their settings and their reports.

use std::ops::ControlFlow;

use efh::prelude::*;
use efh::{
    Criterion, Data, EmReport, Floor, Progress, Report, Result, Selection, Start, Trainer, Validation,
};
use efh::{Verdict, Work, select_size, show_progress_bars, watch, with_threads};

use super::{BITS, MEASURED, assert_near};
use crate::format_1::declarations::{Bits, Clusters};
use crate::format_1::rows;

fn trained<M: Trainer, V: Verdict>(
    data: &impl Data,
    trainer: &M,
    mut verdict: impl FnMut() -> V,
) -> Result<M::Report> {
    let mut model = Bits::new(3, 2)?;
    model.fit_with(data, trainer, |_: &M::Report, _: &Model<Bits>| verdict())?;
    model.resume_with(data, trainer, |_, _| verdict())?;
    model.resume(data, trainer)
}

#[test]
fn gradient_trainers_share_their_settings() -> Result<()> {
    let data = rows(&BITS);
    macro_rules! set {
        ($trainer:expr, $optimiser:expr, $schedule:expr) => {
            &$trainer
                .epochs(3)
                .batch_size(20)
                .learning_rate(0.01)
                .optimiser($optimiser)
                .schedule($schedule)
                .weight_decay(1e-3)
                .l1(1e-3)
                .penalty(|weight: f64| 1e-3 * weight)
                .sparsity(0.3, 0.1)
                .averaging(0.5)
                .frozen([
                    Frozen::Biases(Side::Hidden),
                    Frozen::Uncoupled(Side::Visible),
                    Frozen::Unit(Side::Visible, 0),
                ])
                .early_stopping(&data, 5)
                .seed(1)
                .shuffled(false)
                .centred(true)
                .scaled(true)
        };
    }
    let tempered = Tempered::new(1).temperatures(3).chains(4).jumps(false);
    let reports: [Report; 4] = [
        trained(&data, set!(Pcd::new(2).chains(4).jumps(true), Optimiser::adam(), Schedule::Linear), || ())?,
        trained(&data, set!(Cd::new(1), Optimiser::sgd(), Schedule::Cosine), || ControlFlow::Break(()))?,
        trained(&data, set!(tempered, Optimiser::momentum(0.5), Schedule::Constant), || Ok(()))?,
        trained(
            &data,
            set!(Exact::default(), Optimiser::adam_with(0.8, 0.9), Schedule::Exponential(0.1)),
            || Ok(ControlFlow::Continue(())),
        )?,
    ];
    for report in &reports {
        let Report { epoch, epochs, updates, rows, learning_rate, reconstruction_error, validation, .. } =
            *report;
        assert_eq!((epochs, updates, rows), (3, 3 * epoch, 60 * epoch), "{report}");
        assert!(learning_rate <= 0.01 && reconstruction_error > 0.0);
        assert_eq!(validation, validation.map(|score| Validation::LogLikelihood(score.value())));
    }
    assert_eq!((reports[2].swap_rates.len(), reports[3].log_likelihood.is_some()), (2, true));
    assert_eq!(
        [Validation::PseudoLikelihood(1.0), Validation::Reconstruction(1.0)].map(Validation::value),
        [1.0; 2]
    );

    let mut model = Bits::new(3, 2)?;
    let () = model.fit(&Chunks::new(|| [Ok(data.clone())]), &Independent::default())?;
    model.partial_fit(&data, &Tempered::default().frozen([Frozen::Weights]))?;
    model.partial_fit(&data, &Pcd::default().frozen([Frozen::Weights]))?;
    model.partial_fit(&data, &Cd::default().frozen([Frozen::Weights]))?;
    assert_eq!(model.w().norm(), 0.0);
    Ok(())
}

#[test]
fn em_fits_and_sizes_are_chosen() -> Result<()> {
    let (data, mut model) = (rows(&MEASURED), Clusters::new(2, 2)?);
    let em = Em::default()
        .iterations(200)
        .tolerance(1e-8)
        .restarts(2)
        .ridge(1e-6)
        .smoothing(0.1)
        .seed(1)
        .forgetting(1.0);
    for start in [Start::Random, Start::KMeans, Start::Given] {
        let report: EmReport = model.fit(&data, &em.clone().start(start))?;
        assert!(report.converged && report.restart < 2 && report.iterations < 200, "{report}");
        assert_near(report.log_likelihood, model.log_likelihood(&data)?);
    }
    let floors: Vec<Floor> = Clusters::new(2, 2)?.fit(&data.select_rows([0, 0])?, &em)?.floors;
    let is_placed = |floor: &Floor| match *floor {
        Floor::EmptyComponent { component, .. } => component < 2,
        Floor::Variance { component, column, .. } | Floor::Domain { component, column, .. } => {
            component < Some(2) && column == 0
        }
        _ => !floor.to_string().is_empty(),
    };
    assert!(!floors.is_empty() && floors.iter().all(is_placed));

    for criterion in [Criterion::Bic, Criterion::Aic, Criterion::Validation(&data)] {
        let chosen: Selection<Clusters, f32, EmReport> =
            select_size(1..=2, |size| Clusters::new(2, size), &data, &em, criterion)?;
        let scores: &[(usize, f64)] = &chosen.scores;
        assert!(
            chosen.size == 2
                && scores[1].1 < scores[0].1
                && chosen.report.converged
                && chosen.model.feature_count() == 2
        );
    }
    Ok(())
}

#[test]
fn work_is_watched() -> Result<()> {
    show_progress_bars(true);
    let (data, mut model, mut last) = (rows(&BITS), Bits::new(3, 2)?, None::<Progress>);
    let work = || with_threads(2, || model.fit(&data, &Exact::default().epochs(4)))?;
    let report: Report = watch(|progress: &Progress| last = Some(progress.clone()), work)?;
    let last = last.unwrap();
    assert_eq!(
        (last.work(), last.done(), last.total()),
        (Work::Training, report.updates as u64, Some(4)),
        "{last}"
    );
    let (score, name, time): (Option<f64>, Option<&str>, std::time::Duration) =
        (last.score(), last.score_name(), last.elapsed());
    assert!(score.is_some() && name.is_some() && !time.is_zero());
    assert!(
        [Work::Em, Work::Annealing, Work::Enumeration]
            .iter()
            .all(|work| work.to_string() != last.work().to_string())
    );
    Ok(())
}
