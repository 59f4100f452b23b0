//! Long work reports its progress, can be stopped, and is silent off a terminal.

use std::ops::ControlFlow;
use std::process::Command;
use std::time::{Duration, Instant};

use efh::prelude::*;
use efh::{ErrorKind, Progress, Result, Work, watch, with_threads};

#[harmonium(visible = Bernoulli, hidden = Bernoulli)]
struct Bits;

const COLUMNS: usize = 40;

fn rows() -> Dataset {
    let row = |row: usize| (0..COLUMNS).map(|column| u8::from((row + column / 3) % 5 < 2)).collect();
    Dataset::from_rows((0..60).map(row).collect::<Vec<Vec<_>>>()).unwrap()
}

fn trained(hidden: usize) -> Model<Bits> {
    let mut model = Bits::new(COLUMNS, hidden).unwrap();
    model.fit(&rows(), &Cd::new(1).epochs(5)).unwrap();
    model
}

fn ais() -> Ais {
    Ais::default().chains(20).steps(1500)
}

/// The result and the reports of one piece of work, which must rise to its total.
fn watched<R: Send>(
    (kind, total): (Work, u64),
    threads: usize,
    work: impl FnOnce() -> Result<R> + Send,
) -> (R, Vec<Progress>) {
    let mut reports = Vec::new();
    let result = watch(|progress| reports.push(progress.clone()), || with_threads(threads, work)?).unwrap();
    assert!(reports.iter().all(|report| report.work() == kind && report.total() == Some(total)));
    assert!(reports.is_sorted_by_key(Progress::done) && reports.is_sorted_by_key(Progress::elapsed));
    assert!(reports[0].done() < total && reports[reports.len() - 1].done() == total, "{reports:?}");
    (result, reports)
}

fn last_score(reports: &[Progress]) -> f64 {
    reports.last().and_then(Progress::score).unwrap()
}

fn stop(_: &Progress) -> ControlFlow<()> {
    ControlFlow::Break(())
}

#[test]
fn annealing_reports_its_way_to_the_same_estimate() {
    let (model, data) = (trained(24), rows());
    let forwards = model.anneal(&data, &ais()).unwrap();
    let backwards = model.reverse_anneal(&data, &data, &ais()).unwrap();
    for threads in [1, 3] {
        let (log_z, reports) = watched((Work::Annealing, 1500), threads, || model.anneal(&data, &ais()));
        assert_eq!(log_z, forwards);
        assert_eq!(last_score(&reports), log_z.value);
        let reverse = || model.reverse_anneal(&data, &data, &ais());
        assert_eq!(watched((Work::Annealing, 1501), threads, reverse).0, backwards);
    }
}

#[test]
fn a_partial_sum_rises_to_the_same_log_z() {
    let (large, small) = (trained(20), trained(14));
    let (log_z, moments) = (large.clone().log_z().unwrap(), small.moments().unwrap());
    for threads in [1, 3] {
        let (found, reports) = watched((Work::Enumeration, 1 << 20), threads, || large.clone().log_z());
        assert_eq!(found, log_z);
        assert!(reports.is_sorted_by_key(Progress::score) && reports[0].score().unwrap() < log_z);
        // The score adds the same few terms in another order.
        assert!((last_score(&reports) - log_z).abs() < 1e-10);

        let (found, reports) = watched((Work::Enumeration, 1 << 14), threads, || small.moments());
        assert_eq!(found.cross(), moments.cross());
        assert!((last_score(&reports) - small.log_z().unwrap()).abs() < 1e-10);
    }
}

#[test]
fn training_reports_its_updates_and_the_last_epochs_score() {
    let (data, trainer) = (rows(), Cd::new(1).epochs(5));
    let mut model = Bits::new(COLUMNS, 3).unwrap();
    let (report, reports) = watched((Work::Training, 10), 2, || model.fit(&data, &trainer));
    assert_eq!((report.updates, model.w()), (10, trained(3).w()));
    let mut errors = Vec::new();
    Bits::new(COLUMNS, 3)
        .unwrap()
        .fit_with(&data, &trainer, |report, _| errors.push(report.reconstruction_error))
        .unwrap();
    assert_eq!(last_score(&reports), errors[3]);

    // In the first epoch it is the start's: nearly independent units explain nearly nothing.
    let mut model = Bits::new(COLUMNS, 3).unwrap();
    let (_, reports) = watched((Work::Training, 2), 1, || model.fit(&data, &trainer.epochs(1)));
    assert!((last_score(&reports) - 1.0).abs() < 0.05);
}

#[test]
fn stopped_training_keeps_a_model_that_can_resume() {
    let (data, trainer, mut model) = (rows(), Cd::new(1).epochs(5), Bits::new(COLUMNS, 3).unwrap());
    assert_eq!(watch(stop, || model.fit(&data, &trainer)).unwrap().epoch, 1);
    watched((Work::Training, 8), 1, || model.resume(&data, &trainer));
    assert_eq!(model.w(), trained(3).w());

    let choose =
        || efh::select_size(1..3, |size| Bits::new(COLUMNS, size), &data, &trainer, efh::Criterion::Bic);
    assert_eq!(watch(stop, choose).unwrap_err().kind(), ErrorKind::Stopped);
}

#[test]
fn em_reports_its_steps_and_can_be_stopped() {
    #[harmonium(visible = Bernoulli, hidden = Mixture)]
    struct Kinds;

    let (data, trainer) = (rows(), Em::default().iterations(4).tolerance(0.0));
    let mut model = Kinds::new(COLUMNS, 2).unwrap();
    let (report, reports) = watched((Work::Em, 4), 1, || model.clone().fit(&data, &trainer));
    assert_eq!(last_score(&reports), report.log_likelihood);
    assert_eq!(watch(stop, || model.fit(&data, &trainer)).unwrap().iterations, 1);
    assert_eq!(model.resume(&data, &trainer).unwrap(), report);
}

#[test]
fn a_stopped_sum_leaves_nothing_behind() {
    let (model, data) = (trained(20), rows());
    let log_z = model.clone().log_z().unwrap();
    let errors = [
        watch(stop, || model.log_z()).unwrap_err(),
        watch(stop, || model.log_likelihood(&data)).unwrap_err(),
        watch(stop, || model.estimate_log_z(&data, &ais())).unwrap_err(),
        watch(stop, || model.moments()).unwrap_err(),
    ];
    assert_eq!(errors.map(|error| error.kind()), [ErrorKind::Stopped; 4]);
    assert_eq!(model.log_z().unwrap(), log_z);
}

#[test]
fn annealing_stops_midway_on_every_thread() {
    let (model, data, endless) = (trained(24), rows(), ais().steps(100_000_000));
    for (threads, is_reverse) in [(1, false), (3, false), (3, true)] {
        let mut stops = 0;
        let once_under_way = |progress: &Progress| {
            if progress.score().is_none() {
                return ControlFlow::Continue(());
            }
            stops += 1;
            ControlFlow::Break(())
        };
        let anneal = || match is_reverse {
            false => model.anneal(&data, &endless).map(drop),
            true => model.reverse_anneal(&data, &data, &endless).map(drop),
        };
        let error = watch(once_under_way, || with_threads(threads, anneal)?).unwrap_err();
        assert_eq!((error.kind(), stops), (ErrorKind::Stopped, 1));
    }
}

#[test]
fn a_stop_at_the_total_keeps_the_result() {
    let (model, data) = (trained(24), rows());
    let at_the_end = |progress: &Progress| match progress.total() == Some(progress.done()) {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    assert_eq!(watch(at_the_end, || model.anneal(&data, &ais())), model.anneal(&data, &ais()));
}

#[test]
fn a_callbacks_error_or_panic_stops_the_work_and_is_passed_on() {
    let anneal = || trained(24).anneal(&rows(), &ais().steps(100_000_000));
    let error = watch(|_| Bits::new(0, 0).map(drop), anneal).unwrap_err();
    assert_eq!(error, Bits::new(0, 0).unwrap_err());
    let panic = std::panic::catch_unwind(|| watch(|_| -> () { panic!("enough") }, anneal)).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"enough"));
}

#[test]
fn nothing_is_written_off_a_terminal() {
    const IS_CHILD: &str = "EFH_PROGRESS_CHILD";
    if std::env::var_os(IS_CHILD).is_some() {
        // Until a run has lasted well past the half second after which a terminal gets a bar.
        let (model, data) = (trained(24), rows());
        let is_long = |steps| {
            let began = Instant::now();
            model.anneal(&data, &ais().steps(steps)).unwrap();
            began.elapsed() > Duration::from_millis(800)
        };
        assert!((12..26).any(|power| is_long(1 << power)));
        return;
    }
    let child = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "nothing_is_written_off_a_terminal", "--nocapture"])
        .envs([(IS_CHILD, "1"), ("TERM", "xterm")])
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&child.stdout);
    assert!(printed.contains("1 passed") && !printed.contains("steps/s"), "{printed}");
    assert_eq!(String::from_utf8_lossy(&child.stderr), "");
}

/// A thread that waits for a part of its own work takes up the pool's other jobs.
#[test]
fn h27_a_watcher_sees_and_stops_only_its_own_work() -> Result<()> {
    let data = rows();
    let others =
        || Vec::from_iter((0..40).map(|_| trained(4).fit(&data, &Cd::new(1).epochs(3)).unwrap().epoch));
    let mut seen = Vec::new();
    let stop_others = |progress: &Progress| {
        seen.push(progress.work());
        if progress.work() == Work::Annealing { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let model = trained(30);
    // One thread, which must run the other job while it waits for the second pool.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let (own, epochs) =
        pool.join(|| watch(stop_others, || with_threads(2, || model.anneal(&data, &ais()))?), others);
    assert!(own.is_ok() && epochs == [3; 40] && seen.iter().all(|&work| work == Work::Annealing), "{seen:?}");

    // The same inside one pool, where a part of the work is stolen by the other thread.
    let (pool, mut seen) = (rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap(), Vec::new());
    pool.scope(|scope| {
        (0..2).for_each(|_| scope.spawn(|_| _ = others()));
        (0..20).for_each(|_| scope.spawn(|_| _ = trained(4)));
        watch(|progress: &Progress| seen.push(progress.work()), || model.anneal(&data, &ais()))
    })?;
    assert!(seen.iter().all(|&work| work == Work::Annealing), "{seen:?}");
    Ok(())
}
