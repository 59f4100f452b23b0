//! The default `Pcd` comes near the truth. The runs are short, and the bound is a quarter of a nat.

use efh::prelude::*;
use efh::{Data, Result};

use super::truth::{
    Reals, SHARES, bits, components, counts, draw, in_chunks, many_reals, reals, shortfall, sorted, words,
};
use crate::common::{BitsBits, RealsBits};

#[track_caller]
fn assert_learns<H: Harmonium, M: Harmonium>(
    truth: &Model<H>,
    model: Result<Model<M>>,
    data: &impl Data,
    epochs: usize,
) {
    let mut model = model.unwrap();
    model.fit(data, &Pcd::default().epochs(epochs)).unwrap();
    let miss = shortfall(truth, &model).unwrap();
    assert!(miss < 0.25, "{model:?} is {miss} below the truth");
}

#[test]
fn t1_t2_t3_reals_shuffled_or_sorted() -> Result<()> {
    for (seed, (rows, hidden, epochs)) in (0..).zip([(30_000, 8, 3), (3000, 16, 25), (3000, 8, 25)]) {
        let truth = reals(&SHARES, seed)?;
        let data = draw(&truth, rows, seed)?;
        assert_learns(
            &truth,
            RealsBits::new(10, hidden),
            &if seed == 2 { sorted(&truth, &data)? } else { data },
            epochs,
        );
    }
    Ok(())
}

#[test]
fn clusters_that_need_more_switches_than_their_tree_has() -> Result<()> {
    for seed in 0..2 {
        let truth = many_reals(&SHARES, seed)?;
        assert_learns(&truth, RealsBits::new(10, 32), &draw(&truth, 3000, seed)?, 25);
    }
    Ok(())
}

#[test]
fn t4_counts_under_either_kind_of_switch() -> Result<()> {
    #[harmonium(visible = Poisson, hidden = Bernoulli)]
    struct Bits;
    #[harmonium(visible = Poisson, hidden = Spin)]
    struct Spins;

    let truth = counts(&SHARES, 0)?;
    assert_learns(&truth, Bits::new(10, 8), &draw(&truth, 3000, 0)?, 15);
    assert_learns(&truth, Spins::new(10, 8), &draw(&truth, 3000, 0)?, 15);
    Ok(())
}

#[test]
fn reals_under_hidden_units_of_more_than_two_values() -> Result<()> {
    #[harmonium(visible = Gaussian, hidden = Binomial(3))]
    struct Tallies;
    #[harmonium(visible = Gaussian, hidden = Categorical(3))]
    struct Choices;
    #[harmonium(visible = Gaussian, hidden = ContinuousBernoulli)]
    struct Levels;

    let truth = reals(&SHARES, 1)?;
    let data = draw(&truth, 3000, 0)?;
    assert_learns(&truth, Tallies::new(10, 8), &data, 25);
    assert_learns(&truth, Choices::new(10, 6), &data, 25);
    assert_learns(&truth, Levels::new(10, 8), &data, 25);
    assert_learns(&truth, Reals::new(10, 4), &data, 25);
    Ok(())
}

#[test]
fn documents_of_one_length_or_of_several() -> Result<()> {
    #[harmonium(visible = Multinomial, hidden = Bernoulli)]
    struct Topics;

    let truth = words(&SHARES, 0)?;
    assert_learns(&truth, Topics::new(30, 8)?.given_total(100), &draw(&truth, 3000, 0)?, 25);

    let mut rows = Vec::new();
    for total in [90, 100, 110] {
        let drawn = draw(&truth.given_total(total)?, 1000, total as u64)?.to_matrix();
        rows.extend(drawn.row_iter().map(|row| Vec::from_iter(row.iter().copied())));
    }
    assert_learns(&truth, Topics::new(30, 8)?.given_total(100), &Dataset::from_rows(rows)?, 25);
    Ok(())
}

#[test]
fn clusters_that_a_covariate_shifts() -> Result<()> {
    let truth = reals(&SHARES, 1)?;
    let [train, test] = [0, 1].map(|seed| draw(&truth, 3000, seed).unwrap());
    // A shift leaves each row's density as it is. V lets the model keep the shares while U moves the clusters.
    let shifted = |data: &Dataset| {
        let row = |row: usize| {
            let dose = (row % 3) as f64;
            Vec::from_iter((0..10).map(|column| data.get(row, column).unwrap() + dose / 2.0).chain([dose]))
        };
        let names = (0..10).map(|column| format!("x{column}")).chain(["dose".into()]);
        Dataset::from_rows((0..data.rows()).map(row))?.with_names(names)
    };
    let mut model = RealsBits::new(10, 8)?.given(&Covariates::new().visible(["dose"]).hidden(["dose"]));
    model.fit(&shifted(&train)?, &Pcd::default().epochs(40))?;
    let miss = truth.log_likelihood(&test)? - model.log_likelihood(&shifted(&test)?)?;
    assert!(miss < 0.25, "{miss} below the truth");
    Ok(())
}

#[test]
fn t5_a_sorted_stream() -> Result<()> {
    let truth = bits(&SHARES, 100, 0)?;
    assert_learns(
        &truth,
        BitsBits::new(100, 12),
        &in_chunks(&sorted(&truth, &draw(&truth, 10_000, 0)?)?, 1000),
        8,
    );
    Ok(())
}

#[test]
fn a_sorted_stream_resumes() -> Result<()> {
    let truth = bits(&SHARES, 30, 0)?;
    let data = sorted(&truth, &draw(&truth, 400, 0)?)?;
    crate::saving::resuming::assert_resumes(
        &BitsBits::new(30, 5)?,
        &in_chunks(&data, 100),
        &Pcd::default().epochs(3),
    );
    Ok(())
}

#[test]
fn other_families_gaps_and_distances() -> Result<()> {
    #[harmonium(visible = VonMises, hidden = Mixture)]
    struct Directions;
    #[harmonium(visible = VonMises, hidden = Bernoulli)]
    struct Angles;
    #[harmonium(visible = Exponential, hidden = Mixture)]
    struct Queues;
    #[harmonium(visible = Exponential, hidden = Bernoulli)]
    struct Waits;

    let directions = components(&SHARES, 10, 1, "mean_direction", |uniform| 6.0 * uniform - 3.0);
    let truth = Directions::new(10, 4)?.with_components(&Vec::from_iter(
        directions.into_iter().map(|own| own.term("concentration", [20.0; 10])),
    ))?;
    assert_learns(&truth, Angles::new(10, 8), &draw(&truth, 2000, 0)?, 3);

    let truth = Queues::new(40, 2)?
        .with_components(&components(&[0.9, 0.1], 40, 1, "rate", |uniform| (3.0 * uniform).exp()))?;
    assert_learns(&truth, Waits::new(40, 3), &draw(&truth, 2000, 0)?, 25);

    let truth = reals(&SHARES, 5)?;
    let gappy = draw(&truth, 3000, 0)?.with_missing(|row, column| (row + 3 * column) % 37 == 0)?;
    assert_learns(&truth, RealsBits::new(10, 8), &gappy, 25);

    let far = [(0.8, 0.0), (0.2, 1000.0)]
        .map(|(share, mean)| Component::new(share).term("mean", [mean; 2]).term("std_dev", [1.0; 2]));
    let truth = Reals::new(2, 2)?.with_components(&far)?;
    assert_learns(&truth, RealsBits::new(2, 2), &draw(&truth, 400, 0)?, 100);
    Ok(())
}
