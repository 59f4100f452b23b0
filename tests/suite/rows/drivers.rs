//! The Gibbs chain, the steps of CD and PCD, and the exact sum.

use efh::prelude::*;
use efh::rows::{Contrastive, Random, RowModel};
use efh::{ErrorKind, Float};

use super::{Clusters, Improper, Topics, at_random, holding, some_rows, statistics};
use crate::common::{
    BitsBits, BitsReals, Kind, RealsBits, RealsReals, assert_close, assert_mean, correlated_rows, refusal,
};

#[test]
fn log_z_is_the_engines() {
    fn check<H: Harmonium, T: Float>(model: efh::Result<Model<H, T>>) {
        let model = at_random(model.unwrap(), 2);
        assert_close(
            "log Z",
            &[model.to_row_model().unwrap().log_z().unwrap()],
            &[model.log_z().unwrap()],
            1e-12,
        );
    }
    check(RealsBits::new(9, 5));
    check(BitsReals::new(5, 9));
    check(Topics::new());
    check(Clusters::new());
    check(super::EveryVisible::new(2));
}

#[test]
fn a_sum_that_cannot_be_made_is_refused() {
    refusal(RowModel::<BitsBits>::new((40, 40)).unwrap().log_z(), ErrorKind::Limit);
    refusal(RowModel::<RealsReals>::new((2, 2)).unwrap().log_z(), ErrorKind::Unavailable);
    refusal(RowModel::<Improper>::new(()).unwrap().log_z(), ErrorKind::Unavailable);
    refusal(RowModel::<Topics>::new(()).unwrap().log_z(), ErrorKind::Setting);
}

#[test]
fn chains_reach_the_models_moments() {
    let model = at_random(Topics::new().unwrap(), 3);
    let (rows, mut random) = (model.to_row_model().unwrap(), Random::new(1));
    let ends = Vec::from_iter((0..2000).map(|_| {
        let mut chain = holding(&rows, Side::Visible, &[4.0, 0.0, 0.0, 0.0]);
        (0..10).for_each(|_| rows.sweep(&mut chain, &mut random).unwrap());
        statistics(&rows, &chain, Side::Visible)
    }));
    for (index, &moment) in model.moments().unwrap().visible().iter().enumerate() {
        assert_mean("a moment", ends.iter().map(|end| end[index]), moment);
    }
}

#[test]
fn cd_and_pcd_come_near_the_exact_trainer() -> efh::Result<()> {
    let data = correlated_rows(Kind::Bits, 200, 6);
    let cells = Vec::from_iter((0..200 * 6).map(|at| data.get(at / 6, at % 6).unwrap()));
    let mut model = BitsBits::new(6, 2)?;
    let scores = [0, 1].map(|trained| {
        if trained == 0 {
            model.fit(&data, &Independent::default()).unwrap()
        } else {
            drop(model.fit(&data, &Exact::default()))
        }
        model.log_likelihood(&data).unwrap()
    });
    for persists in [false, true] {
        let (mut rows, mut random) = (RowModel::<BitsBits>::new((6, 2))?, Random::new(0));
        rows.randomise_weights(0.1, &mut random)?;
        let mut trainer = if persists { Contrastive::pcd(&rows, 3) } else { Contrastive::cd(&rows, 3) }?;
        for step in 0..1500 {
            trainer.step(
                &mut rows,
                &cells[step % 4 * 300..][..300],
                0.5 * (1.0 - step as f64 / 1500.0),
                &mut random,
            )?;
        }
        model.set_row_model(&rows)?;
        let share = (model.log_likelihood(&data)? - scores[0]) / (scores[1] - scores[0]);
        assert!(share > 0.9, "it gains {share} of what is possible");
    }
    Ok(())
}

#[test]
fn pcd_weighs_chains_and_rows_alike_in_words() -> efh::Result<()> {
    // The chains start at short documents, and all later ones are long.
    let (mut rows, mut random) = (RowModel::<Topics>::new(())?, Random::new(0));
    let mut trainer = Contrastive::pcd(&rows, 1)?;
    trainer.step(&mut rows, &[1.0, 1.0, 0.0, 1.0].repeat(8), 0.0, &mut random)?;
    trainer.step(&mut rows, &[30.0, 20.0, 10.0, 0.0].repeat(8), 0.01, &mut random)?;
    assert_close("the sum of the words' biases", &[rows.parameters()[..3].iter().sum()], &[0.0], 1e-6);
    Ok(())
}

#[test]
fn what_chains_cannot_train_is_refused() {
    refusal(Contrastive::cd(&RowModel::<Clusters>::new(()).unwrap(), 1), ErrorKind::Unavailable);
    refusal(Contrastive::pcd(&RowModel::<Improper>::new(()).unwrap(), 1), ErrorKind::Unavailable);
    let model = at_random(RealsBits::new(2, 2).unwrap(), 0);
    let (mut rows, [visible, _], random) =
        (model.to_row_model().unwrap(), some_rows(&model, 2), &mut Random::new(0));
    refusal(Contrastive::cd(&rows, 0), ErrorKind::Setting);
    let (mut trainer, before) = (Contrastive::cd(&rows, 1).unwrap(), rows.parameters());
    refusal(trainer.step(&mut rows, &visible.concat()[..3], 0.1, random), ErrorKind::Shape);
    let error = refusal(trainer.step(&mut rows, &[0.0, 1.0, 2.0, f64::NAN], 0.1, random), ErrorKind::Value);
    assert_eq!((error.row(), error.column(), rows.parameters()), (Some(1), Some(1), before));
}

#[test]
fn a_refused_batch_leaves_no_chains_behind() -> efh::Result<()> {
    let start = at_random(RealsBits::new(2, 2)?, 0).to_row_model().unwrap();
    let trained = |after_a_refusal: bool| -> efh::Result<_> {
        let (mut rows, mut trainer, random) =
            (start.clone(), Contrastive::pcd(&start, 1)?, &mut Random::new(0));
        if after_a_refusal {
            refusal(trainer.step(&mut rows, &[0.0, 1.0, 2.0, f64::NAN], 0.1, random), ErrorKind::Value);
        }
        trainer.step(&mut rows, &[0.0, 1.0, 2.0, 3.0], 0.1, random)?;
        Ok(rows.parameters())
    };
    assert_eq!(trained(true)?, trained(false)?);
    Ok(())
}
