//! Rows that are scored and trained on from their non-zeros, against the same rows written out.

#[allow(unused_macros, unused_imports)]
use crate::common::{BitsBits, assert_close, noise, parameters, refusal, with_parameters};
use efh::prelude::*;
use efh::{ErrorKind, Trainer};

// A chunk of these rows has more non-zeros than are listed at a time.
const COLUMNS: usize = 1003;
const ROWS: usize = 110;

efh::family! {
    // Its ln r is not zero at zero.
    Rating {
        support: x in [0, 1, 2, 3],
        statistics: { a: x },
        log_base: 0.3 - x * x / 5,
    }
}

fn assert_matches_dense<H: Harmonium>(model: Model<H>, largest: f64) {
    let mut noise = noise(3);
    let all: Vec<f64> = parameters(&model).iter().map(|_| 0.1 * noise()).collect();
    let model = with_parameters(&model, &all).unwrap();
    let mut row = |row: usize| {
        // The first row is empty, and the second is full. The others have few totals.
        let present =
            (0..COLUMNS).rev().filter(|column| row == 1 || row > 1 && (column + row).is_multiple_of(4));
        let value = |column: usize| {
            if row < 5 { (noise().abs() * largest).ceil() } else { largest.min((1 + column % 3) as f64) }
        };
        present.clone().zip(present.map(value)).collect::<Vec<_>>()
    };
    let data = Dataset::from_sparse_rows((0..ROWS).map(&mut row), COLUMNS).unwrap();
    let dense = data.to_matrix().transpose();
    let (dense, mut evaluator, mut scores) = (dense.as_slice(), model.evaluator(), vec![0.0; ROWS]);
    // The second is stored as bits or as plain numbers.
    for data in [data, Dataset::from_slice(dense, COLUMNS).unwrap()] {
        evaluator.free_energies(dense, &mut scores).unwrap();
        assert_close("free energies", model.free_energies(&data).unwrap().as_slice(), &scores, 1e-10);
        evaluator.log_probabilities(Side::Visible, dense, &mut scores).unwrap();
        let found = model.log_probabilities(Side::Visible, &data).unwrap();
        assert_close("log-probabilities", found.as_slice(), &scores, 1e-10);
        let mut features = vec![0.0; ROWS * model.feature_count()];
        evaluator.transform(dense, &mut features).unwrap();
        assert!(model.transform(&data).unwrap().transpose().as_slice() == features);
    }
}

#[test]
fn sparse_rows_score_as_dense_ones_do() {
    #[harmonium(visible = [Poisson; COLUMNS], hidden = [Mixture; 3])]
    struct Counts;
    #[harmonium(visible = [Multinomial; COLUMNS], hidden = [Bernoulli; 3])]
    struct Words;
    #[harmonium(visible = [self::Rating; COLUMNS], hidden = [Bernoulli; 3])]
    struct Ratings;

    assert_matches_dense(BitsBits::new(COLUMNS, 3).unwrap(), 1.0);
    assert_matches_dense(Counts::new().unwrap(), 30.0);
    assert_matches_dense(Words::new().unwrap(), 30.0);
    assert_matches_dense(Ratings::new().unwrap(), 3.0);
}

/// The same counts as sparse rows and as bytes.
fn documents(rows: usize, columns: usize) -> [Dataset; 2] {
    let count = |row: usize, column: usize| {
        if (row % 3 + column * (1 + row % 7)).is_multiple_of(4) { 1 + (row + column) % 3 } else { 0 }
    };
    let listed = (0..rows).map(|row| (0..columns).map(move |column| (column, count(row, column))));
    let sparse = Dataset::from_sparse_rows(listed, columns).unwrap();
    let dense = Dataset::from_matrix(&sparse.to_matrix()).unwrap();
    assert!(format!("{sparse:?}").contains("Sparse") && format!("{dense:?}").contains("Bytes"));
    [sparse, dense]
}

fn assert_fits_alike<H: Harmonium>(model: &Model<H, f64>, data: &[Dataset; 2], trainer: &impl Trainer) {
    let [sparse, dense] = data.each_ref().map(|data| {
        let mut model = model.clone();
        model.fit(data, trainer).unwrap();
        parameters(&model)
    });
    assert_close("the parameters", &sparse, &dense, 1e-8);
}

#[test]
fn sparse_rows_train_as_dense_ones_do() {
    #[harmonium(visible = Poisson, hidden = Bernoulli)]
    struct Counts;
    #[harmonium(visible = Multinomial, hidden = Bernoulli)]
    struct Words;
    #[harmonium(visible = Multinomial, hidden = Mixture)]
    struct Topics;

    // The first model is cut into shards, and the last batch is short.
    let data = documents(130, COLUMNS);
    assert_fits_alike(
        &Model::<Counts, f64>::new(COLUMNS, 70).unwrap(),
        &data,
        &Pcd::new(1).epochs(2).batch_size(100),
    );
    assert_fits_alike(
        &Model::<Words, f64>::new(COLUMNS, 40).unwrap(),
        &data,
        &Cd::new(1).epochs(1).batch_size(100),
    );
    let words = Model::<Words, f64>::new(COLUMNS, 3).unwrap();
    assert_fits_alike(&words, &data, &Pcd::new(1).epochs(1).batch_size(50));
    assert_fits_alike(&words, &data, &Exact::default().epochs(2));
    assert_fits_alike(&Model::<Topics, f64>::new(COLUMNS, 3).unwrap(), &data, &Em::default().iterations(3));
}

#[test]
fn bad_sparse_rows_are_refused_at_their_place() {
    let cases =
        [((4, 1.0), ErrorKind::Shape), ((2, 1.0), ErrorKind::Value), ((3, f64::NAN), ErrorKind::Value)];
    for (cell, kind) in cases {
        let error = refusal(Dataset::from_sparse_rows([vec![], vec![cell, (2, 1.0)]], 4), kind);
        assert_eq!((error.row(), error.column()), (Some(1), Some(cell.0)));
    }
}

#[test]
fn the_first_bad_row_is_named_whatever_its_column() {
    let rows = [[(0, 1.0)], [(5, -1.0)], [(2, 0.5)]].map(std::collections::HashMap::from);
    let data = Dataset::from_sparse_rows(rows, 6).unwrap();
    let error = refusal(BitsBits::new(6, 2).unwrap().free_energies(&data), ErrorKind::Value);
    assert_eq!((error.row(), error.column()), (Some(1), Some(5)));
}
