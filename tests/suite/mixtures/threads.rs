//! Sums over rows give the same bits on any number of threads, and the same fit in any chunks. Each data set here is cut
//! into several pieces.

use efh::prelude::*;

use crate::mixtures::factors::Factors;
use crate::mixtures::{Full, Topics, assert_near, blobs};

fn on_any_threads<R: Send + PartialEq>(work: impl Fn() -> R + Sync) {
    let [one, two, five] = [1, 2, 5].map(|count| efh::with_threads(count, &work).unwrap());
    assert!(one == two && one == five && one == work());
}

fn check<H: Harmonium, T: efh::Float>(fresh: impl Fn() -> Model<H, T> + Sync, data: &Dataset) {
    on_any_threads(|| {
        let mut model = fresh();
        let report = model.fit(data, &Em::default().start(efh::Start::Random).iterations(2)).unwrap();
        let scores = model.log_probabilities(Side::Visible, data).unwrap();
        // Scoring is row by row, so it shows a piece that was lost or counted twice.
        assert_near(&[report.log_likelihood], &[scores.mean()], 1e-9);
        let gradient: Vec<f64> = model.gradient(data).unwrap().values().collect();
        (report, model.theta(), model.lambda(), model.w(), scores, gradient)
    });
}

#[test]
fn em_for_short_and_long_rows() {
    check(|| Full::new(4, 7).unwrap(), &blobs(25_003, 4, 1.0));
    check(|| Full::new(21, 5).unwrap(), &blobs(9_001, 21, 2.0));
}

#[test]
fn em_with_missing_cells() {
    let data = blobs(9_001, 13, 1.0).with_missing(|row, column| row % 97 == column).unwrap();
    check(|| Full::new(13, 5).unwrap(), &data);
}

#[test]
fn em_for_counts_and_for_factors() {
    let cells = blobs(6_007, 51, 1.0);
    let counts = Dataset::from_matrix(&cells.to_matrix().map(|cell| cell.abs().floor())).unwrap();
    check(|| Topics::new(51, 7).unwrap(), &counts);
    check(|| Model::<Factors, f64>::new(51, 7).unwrap(), &cells);
}

#[test]
fn exact_ascent() {
    let data = blobs(4_099, 21, 1.0);
    on_any_threads(|| {
        let mut model = Full::new(21, 5).unwrap();
        model.fit(&data, &Exact::default().epochs(3).batch_size(4_099)).unwrap();
        (model.theta(), model.lambda(), model.w())
    });
}

#[test]
fn the_start_does_not_depend_on_the_chunks() {
    // There are more rows than starts are tried on, and the cuts fall inside the blocks of random numbers.
    let (data, em) = (blobs(6_007, 3, 1.0), Em::default().iterations(1).seed(4));
    let stream = Chunks::new(|| [0..7, 7..2500, 2500..6007].map(|rows| data.select_rows(rows)));
    fn compare<H: Harmonium, T: efh::Float>(model: Model<H, T>, rows: (&Dataset, &Chunks<'_>), em: &Em) {
        let (mut whole, mut streamed) = (model.clone(), model);
        whole.fit(rows.0, em).and_then(|_| streamed.fit(rows.1, em)).unwrap();
        assert_near(streamed.w().as_slice(), whole.w().as_slice(), 1e-9);
    }
    compare(Full::new(3, 4).unwrap(), (&data, &stream), &em);
    compare(Factors::new(3, 1).unwrap(), (&data, &stream), &em);
}
