//! Training and annealing of models that are large enough to be cut in two, and to be shared out.

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;
use efh::{ErrorKind, Report, Trainer};

use crate::common::{BitsBits, Kind, assert_close, correlated_rows, noise, parameters, plain, refusal};
use crate::threads::on_any_threads;

const HIDDEN: usize = 200;

/// The cut falls inside the block of reals.
#[harmonium(visible = ([Spin; 90], [Gaussian; 250], [Categorical(3); 20]), hidden = [Bernoulli; HIDDEN])]
struct Mixed;

fn mixed_rows(rows: usize) -> Dataset {
    let mut noise = noise(3);
    let mut cell = |column| match column {
        ..90 => (noise() + 0.5).signum(),
        90..340 => 1.0 + 3.0 * noise(),
        _ => (1.0 + noise()).round(),
    };
    Dataset::from_rows((0..rows).map(|_| (0..360).map(&mut cell).collect::<Vec<_>>())).unwrap()
}

fn check<H: Harmonium>(model: &Model<H>, data: &Dataset, trainer: &(impl Trainer<Report = Report> + Sync)) {
    on_any_threads(|| {
        let mut model = model.clone();
        (model.fit(data, trainer).unwrap(), parameters(&model))
    });
}

#[test]
fn every_trainer_gives_the_same_model() {
    // The last batch is short. The first model is cut, and the second is not.
    for (visible, hidden) in [(500, 150), (101, 301)] {
        let (model, data) =
            (BitsBits::new(visible, hidden).unwrap(), correlated_rows(Kind::Bits, 250, visible));
        check(&model, &data, &Cd::new(2).epochs(2).batch_size(100));
        check(&model, &data, &plain!(Pcd::new(1)).epochs(2).batch_size(100).chains(77).jumps(false));
        check(&model, &data, &Pcd::new(2).epochs(1).batch_size(60).chains(101).averaging(0.5));
        check(&model, &data, &Tempered::default().temperatures(3).epochs(1).batch_size(100).chains(37));
    }
    check(
        &BitsBits::new(500, 300).unwrap(),
        &correlated_rows(Kind::Bits, 250, 500),
        &Cd::new(1).epochs(1).batch_size(11),
    );
    let gapped = correlated_rows(Kind::Bits, 250, 101).with_missing(|row, column| row % 9 == column).unwrap();
    check(&BitsBits::new(101, 301).unwrap(), &gapped, &Pcd::new(2).epochs(1).batch_size(100));
    check(&Mixed::new().unwrap(), &mixed_rows(200), &Pcd::new(2).epochs(1).batch_size(100));
}

#[test]
fn a_model_of_many_shards_is_the_same_on_any_threads() {
    let model = BitsBits::new(2100, 2000).unwrap();
    check(
        &model,
        &correlated_rows(Kind::Bits, 60, 2100),
        &plain!(Pcd::new(1)).epochs(1).batch_size(30).jumps(false),
    );
}

/// Each site's letter is certain given the hidden state, and that is certain given the letters.
#[test]
fn a_cut_through_a_categorical_unit_takes_the_textbook_step() {
    #[harmonium(visible = Categorical, hidden = Bernoulli)]
    struct Sites;

    let (sites, letters, rows, mut noise) = (30, 21, 40, noise(5));
    let w = DMatrix::from_fn(sites * letters, HIDDEN, |_, _| 1024.0 * noise().round());
    let (theta, lambda) = (
        DVector::from_fn(sites * letters, |i, _| 40.0 * (i % letters) as f64),
        DVector::from_element(HIDDEN, 512.0),
    );
    let codes = DMatrix::from_fn(rows, sites, |r, c| (r * 5 + c * r * r + c) % letters);
    let hidden = |x: &DMatrix<f64>| (x * &w).map(|eta| f64::from(eta + 512.0 > 0.0));
    let x = DMatrix::from_fn(rows, sites * letters, |r, i| f64::from(codes[(r, i / letters)] == i % letters));
    let eta = hidden(&x) * w.transpose() + DMatrix::from_fn(rows, sites * letters, |_, i| theta[i]);
    let chains = DMatrix::from_fn(rows, sites * letters, |r, i| {
        f64::from(eta[(r, i)] == eta.row(r).columns(i - i % letters, letters).max())
    });
    let mut model =
        Sites::new(vec![letters; sites], HIDDEN).unwrap().with_parameters(&theta, &lambda, &w).unwrap();
    model
        .fit(
            &Dataset::from_matrix(&codes).unwrap(),
            &plain!(Cd::new(1)).epochs(1).batch_size(rows).learning_rate(rows as f64),
        )
        .unwrap();
    assert_close("θ", (model.theta() - theta).as_slice(), (&x - &chains).row_sum().as_slice(), 1e-6);
    let cross = x.transpose() * hidden(&x) - chains.transpose() * hidden(&chains);
    assert_close("W", (model.w() - &w).as_slice(), cross.as_slice(), 1e-6);
}

/// Every shifted parameter is an odd multiple of 64, so each draw is certain but for a chance of e⁻⁶⁴.
#[test]
fn a_step_of_a_cut_model_is_the_textbook_step() {
    let (visible, rows, mut noise) = (500, 70, noise(4));
    let w = DMatrix::from_fn(visible, HIDDEN, |_, _| 128.0 * noise().round());
    let [theta, lambda] =
        [visible, HIDDEN].map(|units| DVector::from_fn(units, |_, _| 64.0 * noise().signum()));
    let on = |eta: DMatrix<f64>, bias: &DVector<f64>| {
        DMatrix::from_fn(rows, bias.len(), |r, c| f64::from(eta[(r, c)] + bias[c] > 0.0))
    };
    let x = DMatrix::from_fn(rows, visible, |_, _| f64::from(noise() > 0.5));
    let h = on(&x * &w, &lambda);
    let chains = on(&h * w.transpose(), &theta);
    let features = on(&chains * &w, &lambda);
    let mut model = BitsBits::new(visible, HIDDEN).unwrap().with_parameters(&theta, &lambda, &w).unwrap();
    let trainer = plain!(Cd::new(1)).epochs(1).batch_size(rows).learning_rate(rows as f64);
    model.fit(&Dataset::from_matrix(&x).unwrap(), &trainer).unwrap();
    let expected = [
        (theta + (&x - &chains).row_sum_tr()).as_slice(),
        (lambda + (&h - &features).row_sum_tr()).as_slice(),
        (w + x.transpose() * h - chains.transpose() * features).as_slice(),
    ]
    .concat();
    assert_close("the parameters", &parameters(&model), &expected, 1e-6);
}

#[test]
fn both_halves_of_a_mixed_layer_draw_from_their_own_parameters() {
    const ROWS: usize = 4000;
    let (data, start) = (mixed_rows(ROWS), Mixed::new().unwrap());
    let mut model = start.clone().with_parameters(&start.theta(), &start.lambda(), &start.w()).unwrap();
    // Without weights the units are independent, and the exact means of their statistics are known.
    let hidden = Dataset::from_slice(&[0; HIDDEN], HIDDEN).unwrap();
    let exact = model.conditional_means(Side::Visible, &hidden).unwrap();
    let means = data.to_matrix().row_mean();
    let rate = 1e-3;
    model.fit(&data, &plain!(Cd::new(1)).epochs(1).batch_size(ROWS).learning_rate(rate)).unwrap();
    let slope = (model.theta() - start.theta()) / rate;
    // No statistic has a variance above 2, so this is at least five standard errors of the chains' mean.
    let allowed = 5.0 * (2.0 / ROWS as f64).sqrt();
    let matrix = data.to_matrix();
    for column in 0..90 {
        assert!((slope[column] - (means[column] - exact[column])).abs() < allowed, "spin {column}");
    }
    for (column, square) in (90..340).map(|column| (column, 90 + 2 * (column - 90) + 1)) {
        // The step is taken about the data's mean.
        let expected = matrix.column(column).variance() - (exact[square] + means[column].powi(2));
        // (x − mean)² has a variance of 2 + 4 mean², which is about 6.
        assert!((slope[square] - expected).abs() < 2.0 * allowed, "x² of column {column}");
    }
}

#[test]
fn annealing_gives_the_same_estimates() {
    let (mut model, data) = (BitsBits::new(101, 301).unwrap(), correlated_rows(Kind::Bits, 100, 101));
    model.fit(&data, &Cd::default().epochs(1)).unwrap();
    let ais = Ais::default().chains(33).steps(40);
    on_any_threads(|| {
        (model.anneal(&data, &ais).unwrap().value, model.reverse_anneal(&data, &data, &ais).unwrap().mean)
    });
}

#[test]
fn a_large_table_is_packed_exactly_whatever_its_later_rows_hold() {
    const COLUMNS: usize = 700;
    let bits = |index: usize| f64::from(index.is_multiple_of(11));
    // The last rows keep the table in bits, or turn it into sparse rows, `f32` or `f64`.
    let endings: [&dyn Fn(usize) -> f64; 4] = [&bits, &|index| 3.0 * bits(index), &|_| 0.5, &|_| 0.1];
    for ending in endings {
        let values: Vec<_> = (0..2000 * COLUMNS)
            .map(|index| if index < 1500 * COLUMNS { bits(index) } else { ending(index) })
            .collect();
        let found = on_any_threads(|| Dataset::from_slice(&values, COLUMNS).unwrap().to_matrix());
        assert!(found == DMatrix::from_row_slice(2000, COLUMNS, &values));
        assert!(found == Dataset::from_vec(values, COLUMNS).unwrap().to_matrix());
    }
    let mut values = vec![0.5_f32; 2000 * COLUMNS];
    (values[1234 * COLUMNS + 5], values[1900 * COLUMNS]) = (f32::NAN, f32::INFINITY);
    let error = on_any_threads(|| refusal(Dataset::from_vec(values.clone(), COLUMNS), ErrorKind::Value));
    assert_eq!((error.row(), error.column()), (Some(1234), Some(5)));
}

#[test]
fn a_number_of_threads_out_of_range_is_refused() {
    for count in [0, 1025] {
        refusal(efh::with_threads(count, || ()), ErrorKind::Setting);
    }
}
