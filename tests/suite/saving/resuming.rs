//! A run that is saved, ended and resumed has the bits of one that ran through.

use std::fmt::Debug;
use std::ops::ControlFlow;

use efh::prelude::*;
use efh::{Data, Error, ErrorKind, Float, Trainer, with_threads};

use crate::common::{BitsBits, Kind, RealsReals, correlated_rows, parameters, plain, refusal};
use crate::saving::{
    Clusters, Table, Topics, checkpoint_bytes, documents, measurements, penguins, scratch, table,
};

/// Resumes from every epoch's or step's checkpoint, and from a stop at each.
#[track_caller]
pub fn assert_resumes<H: Harmonium, T: Float, M: Trainer<Report: PartialEq + Debug>>(
    new: &Model<H, T>,
    data: &impl Data,
    trainer: &M,
) {
    let ((_folder, path), mut through, mut checkpoints) = (scratch(), new.clone(), Vec::new());
    let report =
        through.fit_with(data, trainer, |_, model| checkpoints.push(checkpoint_bytes(model))).unwrap();
    assert!(checkpoints.len() >= 3, "there were {} checkpoints", checkpoints.len());
    let expected = checkpoint_bytes(&through);
    for (stop, checkpoint) in checkpoints.iter().enumerate() {
        let (mut stopped, mut calls) = (new.clone(), 0..);
        let verdict = |_: &_, _: &_| {
            if calls.next() == Some(stop) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        stopped.fit_with(data, trainer, verdict).unwrap();
        for checkpoint in [checkpoint, &checkpoint_bytes(&stopped), &expected] {
            std::fs::write(&path, checkpoint).unwrap();
            let mut resumed = Model::<H, T>::load(&path).unwrap();
            assert_eq!(resumed.resume(data, trainer).unwrap(), report, "from checkpoint {stop}");
            assert_eq!(parameters(&resumed), parameters(&through), "from checkpoint {stop}");
            assert!(checkpoint_bytes(&resumed) == expected, "the state differs, from checkpoint {stop}");
        }
    }
}

#[test]
fn every_gradient_trainer_resumes() {
    let data = penguins();
    assert_resumes(&table(), &data, &Pcd::default().epochs(4).seed(3));
    assert_resumes(&table(), &data, &Cd::default().epochs(3).optimiser(Optimiser::momentum(0.8)));
    assert_resumes(&table(), &data, &Tempered::default().temperatures(3).chains(5).epochs(3));
    assert_resumes(&table(), &data, &Exact::default().batch_size(50).epochs(4));
    assert_resumes(&Topics::new(5, 2).unwrap(), &documents(), &Tempered::default().temperatures(2).epochs(3));
}

#[test]
fn chains_of_every_kind_resume_in_double_precision() {
    #[harmonium(visible = MultivariateGaussian, hidden = ([Gaussian; 1], [Spin; 2], [Categorical(3); 1]))]
    struct Kinds;

    assert_resumes(&Model::<Kinds, f64>::new(3).unwrap(), &measurements(), &Pcd::new(1).epochs(3));
}

#[test]
fn a_run_without_an_end_resumes() {
    let (data, mut model) = (penguins(), table());
    let trainer = Pcd::new(1).epochs(usize::MAX).schedule(Schedule::Constant);
    model.fit_with(&data, &trainer, |_, _| ControlFlow::Break(())).unwrap();
    let report = model.resume_with(&data, &trainer, |_, _| ControlFlow::Break(())).unwrap();
    assert_eq!((report.epoch, report.epochs), (2, usize::MAX));
}

#[test]
fn a_callbacks_error_keeps_the_run() {
    fn check<H: Harmonium>(mut model: Model<H>, data: &Dataset, trainer: &impl Trainer) {
        let mut through = model.clone();
        through.fit(data, trainer).unwrap();
        assert!(
            model.fit_with(data, trainer, |_, _| Err::<(), _>(Error::other("the disk is full"))).is_err()
        );
        assert!(model.w().norm() > 0.0);
        model.resume(data, trainer).unwrap();
        assert!(checkpoint_bytes(&model) == checkpoint_bytes(&through));
    }
    check(table(), &penguins(), &Pcd::default().epochs(3));
    check(Clusters::new(3, 2).unwrap(), &measurements(), &Em::default().iterations(3));
}

#[test]
fn every_option_resumes() {
    let (train, held_out) = penguins().hold_out_every(4).unwrap();
    let trainer = Pcd::new(1).epochs(5);
    assert_resumes(&table(), &train, &trainer.clone().averaging(0.7).weight_decay(0.01).sparsity(0.2, 0.1));
    assert_resumes(&table(), &train, &trainer.clone().frozen([Frozen::Uncoupled(Side::Visible)]));
    assert_resumes(
        &table(),
        &train,
        &trainer.clone().epochs(30).learning_rate(0.5).early_stopping(&held_out, 2),
    );
    let mut by_chains = table();
    by_chains.set_inference(Inference::chains(2, 0)).unwrap();
    assert_resumes(&by_chains, &train, &trainer);
    let bits = correlated_rows(Kind::Bits, 70, 6);
    assert_resumes(&BitsBits::new(6, 3).unwrap(), &bits, &plain!(trainer));
}

#[test]
fn em_resumes_within_and_between_restarts() {
    let data = measurements();
    assert_resumes(
        &Clusters::new(3, 3).unwrap(),
        &data,
        &Em::default().restarts(3).iterations(6).tolerance(0.01),
    );
    assert_resumes(&Clusters::new(3, 2).unwrap(), &data, &Em::default().iterations(4).tolerance(0.0));
    assert_resumes(&RealsReals::new(3, 2).unwrap(), &data, &Em::default().restarts(2).iterations(3));
    let few = data.select_rows([0, 0, 1, 2, 4]).unwrap();
    assert_resumes(&Clusters::new(3, 3).unwrap(), &few, &Em::default().restarts(3).iterations(2));
}

/// The model is large enough to be cut in two, and to have several panels and tiles.
#[test]
fn a_checkpoint_resumes_on_any_number_of_threads() {
    let (data, trainer) =
        (correlated_rows(Kind::Bits, 128, 270), Tempered::new(1).temperatures(2).epochs(2).batch_size(64));
    let ((_folder, path), mut through) = (scratch(), BitsBits::new(270, 250).unwrap());
    let save = |report: &efh::Report, model: &Model<BitsBits>| {
        if report.epoch == 1 { model.save_checkpoint(&path) } else { Ok(()) }
    };
    with_threads(3, || through.fit_with(&data, &trainer, save)).unwrap().unwrap();
    for threads in [1, 2] {
        let mut resumed = BitsBits::load(&path).unwrap();
        with_threads(threads, || resumed.resume(&data, &trainer)).unwrap().unwrap();
        assert!(checkpoint_bytes(&resumed) == checkpoint_bytes(&through), "on {threads} threads");
    }
}

#[test]
fn a_run_at_a_constant_rate_can_be_made_longer() {
    let (data, trainer) = (penguins(), Pcd::default().schedule(Schedule::Constant));
    let (mut through, mut extended) = (table(), table());
    through.fit(&data, &trainer.clone().epochs(4)).unwrap();
    extended.resume(&data, &trainer.clone().epochs(2)).unwrap();
    extended.resume(&data, &trainer.clone().epochs(4)).unwrap();
    assert_eq!(parameters(&extended), parameters(&through));
    refusal(extended.resume(&data, &trainer.epochs(3)), ErrorKind::Setting);
}

#[test]
fn a_copy_made_in_the_callback_keeps_its_own_epoch() {
    let (data, trainer, mut through, mut copy) = (penguins(), Pcd::default().epochs(3), table(), None);
    through.fit_with(&data, &trainer, |_, model| _ = copy.get_or_insert_with(|| model.clone())).unwrap();
    let (mut copy, mut epochs) = (copy.unwrap(), Vec::new());
    copy.resume_with(&data, &trainer, |report, _| epochs.push(report.epoch)).unwrap();
    assert_eq!((epochs, parameters(&copy)), (vec![2, 3], parameters(&through)));
}

#[test]
fn another_run_is_not_resumed() {
    let ((_folder, path), data, trainer, mut model) =
        (scratch(), penguins(), Pcd::default().epochs(3), table());
    model.fit_with(&data, &trainer, |_, _| ControlFlow::Break(())).unwrap();
    let before = checkpoint_bytes(&model);
    let mut names = |data: &Dataset, trainer: Pcd, name: &str| {
        let error = refusal(model.resume(data, &trainer), ErrorKind::Setting);
        assert!(error.cause().contains(&format!("has {name} = ")), "{error}");
    };
    names(&data, trainer.clone().epochs(4), "epochs");
    names(&data, trainer.clone().seed(1), "seed");
    names(&data, trainer.clone().chains(7), "chains");
    names(&data.select_rows((0..data.rows()).rev()).unwrap(), trainer.clone(), "data");
    refusal(model.resume(&crate::saving::streams::in_chunks(&data, 120), &trainer), ErrorKind::Setting);
    refusal(model.resume(&data, &Independent::default()), ErrorKind::Setting);
    refusal(model.resume(&data, &Cd::default().epochs(3)), ErrorKind::Setting);
    assert!(checkpoint_bytes(&model) == before);

    model.save(&path).unwrap();
    refusal(Table::load(&path).unwrap().resume(&data, &trainer), ErrorKind::Unavailable);
    model.set_parameters(&model.theta(), &model.lambda(), &model.w()).unwrap();
    refusal(model.resume(&data, &trainer), ErrorKind::Unavailable);
}
