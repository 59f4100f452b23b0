//! What `resume` takes from a checkpoint, and what it refuses.

use std::ops::ControlFlow;

use efh::prelude::*;
use efh::{ErrorKind, Result, Trainer};

use crate::common::{BitsBits, Kind, RealsBits, correlated_rows, parameters, refusal};

fn stopped<H: Harmonium>(mut model: Model<H>, data: &Dataset, trainer: &impl Trainer) -> Model<H> {
    model.fit_with(data, trainer, |_, _| ControlFlow::Break(())).map(|_| model).unwrap()
}

#[test]
fn h26_a_change_to_any_cell_or_weight_is_refused() -> Result<()> {
    let (data, trainer) = (correlated_rows(Kind::Bits, 3000, 50), Cd::new(1).epochs(2));
    let model = stopped(BitsBits::new(50, 2)?, &data, &trainer);
    let mut flipped = data.to_matrix();
    flipped[(1501, 7)] = 1.0 - flipped[(1501, 7)];
    let changed = [
        Dataset::from_matrix(&flipped)?,
        data.with_missing(|row, column| (row, column) == (2999, 0))?,
        data.select_rows([0, 2, 1].into_iter().chain(3..3000))?,
        data.clone().with_weights((0..3000).map(|row| [1.0, 0.5, 1.5].get(row).copied().unwrap_or(1.0)))?,
    ];
    for other in changed {
        refusal(model.clone().resume(&other, &trainer), ErrorKind::Setting);
    }
    let sparse = (0..3000).map(|row| Vec::from_iter((0..50).map(|column| (column, data.get(row, column)))));
    model.clone().resume(&Dataset::from_sparse_rows(sparse, 50)?, &trainer).map(drop)
}

#[test]
fn h26_other_validation_rows_and_another_penalty_are_refused() -> Result<()> {
    let data = correlated_rows(Kind::Bits, 40, 4);
    let trainer = |rows: std::ops::Range<usize>, cost: f64| {
        Cd::new(1)
            .epochs(3)
            .early_stopping(&data.select_rows(rows).unwrap(), 5)
            .penalty(move |weight| cost * weight)
    };
    let model = stopped(BitsBits::new(4, 2)?, &data, &trainer(0..9, 0.1));
    refusal(model.clone().resume(&data, &trainer(1..10, 0.1)), ErrorKind::Setting);
    refusal(model.clone().resume(&data, &trainer(0..9, 0.2)), ErrorKind::Setting);
    model.clone().resume(&data, &trainer(0..9, 0.1)).map(drop)
}

#[track_caller]
fn assert_defaults_resume<H: Harmonium, M: Trainer + Default>(mut model: Model<H>, trainer: M) {
    let data = correlated_rows(Kind::Reals, 40, 3);
    let mut resumed = stopped(model.clone(), &data, &trainer);
    resumed.resume(&data, &M::default()).unwrap();
    model.fit(&data, &trainer).unwrap();
    assert_eq!(parameters(&resumed), parameters(&model));
}

#[test]
fn a_setting_left_at_its_default_takes_the_checkpoints_value() -> Result<()> {
    #[harmonium(visible = Gaussian, hidden = Mixture)]
    struct Clusters;

    let frozen = [Frozen::Uncoupled(Side::Visible), Frozen::Unit(Side::Visible, 1)];
    let pcd =
        Pcd::new(2).epochs(4).batch_size(7).chains(5).jumps(false).learning_rate(0.02).seed(3).frozen(frozen);
    let pcd =
        pcd.optimiser(Optimiser::adam_with(0.8, 0.9)).schedule(Schedule::Exponential(0.5)).averaging(0.5);
    assert_defaults_resume(
        RealsBits::new(3, 2)?,
        pcd.weight_decay(0.01).l1(0.02).sparsity(0.2, 0.1).shuffled(false),
    );
    let plain = Cd::new(3).epochs(3).schedule(Schedule::Constant).optimiser(Optimiser::momentum(0.5));
    assert_defaults_resume(RealsBits::new(3, 2)?, plain.centred(false));
    assert_defaults_resume(RealsBits::new(3, 2)?, Tempered::new(2).temperatures(3).epochs(3));
    assert_defaults_resume(RealsBits::new(3, 2)?, Exact::default().epochs(3).schedule(Schedule::Cosine));
    let em = Em::default().iterations(3).tolerance(0.0).restarts(2).ridge(0.1).smoothing(1.0).seed(4);
    assert_defaults_resume(Clusters::new(3, 3)?, em.start(efh::Start::Random));
    Ok(())
}
