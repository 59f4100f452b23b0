//! Inner loops do not allocate once they are warm.

mod common;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;

use common::{Classic, Kind, correlated_rows, plain, test_classics};
use efh::prelude::*;
use efh::rows::{Contrastive, Random, Take};
use efh::{Float, Report, Trainer};

// More units than a vector has lanes, more rows than a chunk, and few enough bits to sum over.
const WIDE: usize = 21;
const NARROW: usize = 7;
const ROWS: usize = 130;

thread_local! {
    /// Per thread, because tests run side by side.
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static BYTES: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: both calls go to `System` unchanged. The provided `realloc` and `alloc_zeroed` call `alloc`.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        BYTES.set(BYTES.get() + layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The allocations of three calls that follow a first one.
fn when_warm(mut work: impl FnMut()) -> usize {
    work();
    let before = ALLOCATIONS.get();
    (0..3).for_each(|_| work());
    ALLOCATIONS.get() - before
}

fn trained<H: Classic, T: Float>() -> (Model<H, T>, Dataset) {
    let (visible, hidden) = if H::KINDS[0] == Kind::Bits { (NARROW, WIDE) } else { (WIDE, NARROW) };
    let (mut model, data) = (H::sized(visible, hidden), correlated_rows(H::KINDS[0], ROWS, visible));
    model.fit(&data, &Pcd::default().epochs(2)).unwrap();
    (model, data)
}

#[test]
fn the_counter_sees_allocations() {
    assert_eq!(when_warm(|| drop(black_box(vec![0_u8; 100]))), 3);
    let mut growing = vec![1_u8];
    assert_eq!(when_warm(|| growing.resize(black_box(4 * growing.capacity()), 1)), 3);
}

test_classics!(a_gibbs_sweep in f32);
fn a_gibbs_sweep<H: Classic, T: Float>() {
    let (model, _) = trained::<H, T>();
    let mut chains = model.chains(ROWS, 0).unwrap();
    assert_eq!(when_warm(|| chains.sweep().unwrap()), 0);
    let mut alone = model.chains(1, 0).unwrap();
    assert_eq!(when_warm(|| alone.sweeps(10).unwrap()), 0);
}

test_classics!(an_exact_gradient in f32);
fn an_exact_gradient<H: Classic, T: Float>() {
    let (model, data) = trained::<H, T>();
    let mut gradient = model.gradient(&data).unwrap();
    assert_eq!(when_warm(|| model.gradient_into(&data, &mut gradient).unwrap()), 0);
}

test_classics!(an_evaluators_calls in f32);
fn an_evaluators_calls<H: Classic, T: Float>() {
    let (model, data) = trained::<H, T>();
    let hidden = model.chains(ROWS, 0).unwrap().hidden().to_vec();
    let (mut scores, mut cells) = (vec![0.0; ROWS], vec![0.0; ROWS * data.columns()]);
    let mut features = vec![T::default(); ROWS * model.w().ncols()];
    let mut means = vec![0.0; ROWS * model.statistics(Side::Visible).len()];
    let mut evaluator = model.evaluator();
    let allocations = when_warm(|| {
        evaluator.transform(&data, &mut features).unwrap();
        evaluator.reconstruct(&data, &mut cells).unwrap();
        evaluator.conditional_means(Side::Visible, &hidden, &mut means).unwrap();
        evaluator.free_energies(&data, &mut scores).unwrap();
        evaluator.energies(&data, &hidden, &mut scores).unwrap();
        evaluator.log_probabilities(Side::Visible, &data, &mut scores).unwrap();
        evaluator.log_probabilities(Side::Hidden, &hidden, &mut scores).unwrap();
        if H::KINDS[0] == Kind::Bits {
            evaluator.pseudo_likelihoods(&data, &mut scores).unwrap();
        }
    });
    assert_eq!(allocations, 0);
}

#[test]
fn one_row_takes_no_allocation_and_no_hand_off() {
    #[harmonium(visible = [Bernoulli; 64], hidden = [Bernoulli; 16])]
    struct Small;

    let model = Small::new().unwrap();
    let (mut evaluator, mut features, mut energy) = (model.evaluator(), [0.0; 16], [0.0]);
    let (row, before) = (std::array::from_fn::<f32, 64, _>(|column| (column % 2) as f32), ALLOCATIONS.get());
    // A hand-off would show too: the pool's queue takes a new block from the caller for every 63 jobs.
    for _ in 0..2000 {
        evaluator.transform(&row, &mut features).unwrap();
        evaluator.free_energies(&row, &mut energy).unwrap();
    }
    assert_eq!(ALLOCATIONS.get(), before);
    assert_eq!(features, [0.5; 16]);
}

#[test]
fn sparse_rows_need_no_dense_chunk() {
    const COLUMNS: usize = 20_000;
    let model = common::BitsBits::new(COLUMNS, 8).unwrap();
    let data =
        Dataset::from_sparse_rows((0..ROWS).map(|row| [(row, 1), (COLUMNS - 1 - row, 1)]), COLUMNS).unwrap();
    let before = BYTES.get();
    model.free_energies(&data).unwrap();
    model.transform(&data).unwrap();
    // One dense copy of a chunk of 96 rows would take more.
    assert!(BYTES.get() - before < 96 * COLUMNS * size_of::<f32>(), "{} bytes", BYTES.get() - before);
}

/// The allocations from the end of the first epoch to the end of the last.
fn after_the_first_epoch<H: Classic, T: Float>(trainer: &impl Trainer<Report = Report>) -> usize {
    let (model, data) = trained::<H, T>();
    in_later_epochs(model, &data, trainer)
}

fn in_later_epochs<H: Harmonium, T: Float>(
    mut model: Model<H, T>,
    data: &Dataset,
    trainer: &impl Trainer<Report = Report>,
) -> usize {
    // On a terminal, a slow run would draw one.
    efh::show_progress_bars(false);
    let (mut first, mut last) = (None, 0);
    let report = model.fit_with(data, trainer, |_, _| {
        last = ALLOCATIONS.get();
        first.get_or_insert(last);
    });
    assert!(report.unwrap().epoch > 1);
    last - first.unwrap()
}

test_classics!(training_steps in f32);
fn training_steps<H: Classic, T: Float>() {
    macro_rules! check {
        ($($trainer:ident),*) => {$(
            let trainer = $trainer::default().epochs(20).batch_size(32);
            let with_momentum = trainer.clone().optimiser(Optimiser::momentum(0.9)).weight_decay(0.01);
            for trainer in [trainer.clone(), with_momentum, plain!(trainer).learning_rate(1e-5)] {
                assert_eq!(after_the_first_epoch::<H, T>(&trainer), 0, "{trainer:?}");
            }
        )*};
    }
    check!(Cd, Pcd, Tempered, Exact);
}

test_classics!(steps_and_scores_with_missing_cells in f32);
fn steps_and_scores_with_missing_cells<H: Classic, T: Float>() {
    let (mut model, data) = trained::<H, T>();
    let data = data.with_missing(|row, column| row % 3 != 0 && (row + column) % 5 == 0).unwrap();
    for inference in [Inference::Automatic, Inference::chains(2, 0)] {
        model.set_inference(inference).unwrap();
        let trainer = Pcd::default().epochs(3).batch_size(50);
        assert_eq!(in_later_epochs(model.clone(), &data, &trainer), 0, "{inference:?}");
        let (mut evaluator, mut features) = (model.evaluator(), model.transform(&data).unwrap());
        assert_eq!(when_warm(|| evaluator.transform(&data, features.as_mut_slice()).unwrap()), 0);
    }
    if H::KINDS[0] != Kind::Bits {
        assert_eq!(in_later_epochs(model, &data, &Exact::default().epochs(3).batch_size(50)), 0);
    }
}

efh::family! {
    Sign {
        support: x in [-1, 1],
        statistics: { a: x },
    }
}

#[derive(Category)]
enum Hand {
    Left,
    Right,
}

#[harmonium(hidden = [Bernoulli; NARROW])]
struct Person {
    #[unit(Gaussian)]
    height: f32,
    #[unit(Categorical)]
    hand: Hand,
    #[unit(self::Sign)]
    votes: bool,
}

#[test]
fn a_mixed_record_binds_scores_and_sweeps() {
    let person =
        |row: usize| Person { height: row as f32, hand: Hand::from_code(row % 2).unwrap(), votes: row < 50 };
    let data = Dataset::from_records(&(0..ROWS).map(person).collect::<Vec<_>>()).unwrap();
    let mut model = Person::new().unwrap();
    model.fit(&data, &Pcd::default().epochs(2)).unwrap();
    let (mut evaluator, mut scores) = (model.evaluator(), vec![0.0; ROWS]);
    let mut chains = model.chains(ROWS, 0).unwrap();
    assert_eq!(when_warm(|| evaluator.free_energies(&data, &mut scores).unwrap()), 0);
    assert_eq!(when_warm(|| chains.sweep().unwrap()), 0);
}

#[test]
fn a_step_of_em_does_not_allocate_and_needs_no_memory_for_more_rows() {
    #[harmonium(visible = ([MultivariateGaussian; 2], [Gamma(couple = [x]); 1], [Poisson; 1]), hidden = [Mixture; 3])]
    struct Clusters;
    #[harmonium(visible = [Gaussian; 4], hidden = [Gaussian; 2])]
    struct Factors;

    fn check<H: Harmonium>(mut model: Model<H>) {
        let rows = |count: u32| {
            let data =
                Dataset::from_rows((0..count).map(|row| [row % 7, row % 5 + row % 7, 1 + row % 3, row % 4]))
                    .unwrap();
            data.with_missing(|row, column| row % 9 == column).unwrap()
        };
        efh::show_progress_bars(false);
        let (em, mut counts) = (Em::default().iterations(5).tolerance(0.0), Vec::with_capacity(5));
        model.fit_with(&rows(130), &em, |_, _| counts.push(ALLOCATIONS.get())).unwrap();
        assert_eq!(counts[1], counts[4]);
        let [few, many] = [rows(130), rows(13_000)].map(|data| {
            let before = BYTES.get();
            model.fit(&data, &em).unwrap();
            BYTES.get() - before
        });
        // Keeping even one bit for each row would take more than this.
        assert!(many < few + 13_000 / 8, "{few} bytes, then {many}");
    }
    check(Clusters::new().unwrap());
    check(Factors::new().unwrap());
}

#[harmonium(
    visible = ([Gaussian; 9], [Categorical(3); 2], [Poisson; 2], [MultivariateGaussian; 2], [Multinomial; 3]),
    hidden = ([Bernoulli; 5], [Categorical(2); 1])
)]
struct ManyBlocks;

test_classics!(the_row_path in f32);
fn the_row_path<H: Classic, T: Float>() {
    let (model, data) = trained::<H, T>();
    assert_rows_do_not_allocate(
        &model,
        &Vec::from_iter((0..data.columns()).map(|column| data.get(0, column).unwrap())),
    );
}

#[test]
fn the_row_path_of_many_blocks() {
    assert_rows_do_not_allocate(&ManyBlocks::new().unwrap().given_total(3).unwrap(), &[1.0; 18]);
}

fn assert_rows_do_not_allocate<H: Harmonium, T: Float>(model: &Model<H, T>, row: &[f64]) {
    let (mut rows, mut evaluator, mut random) =
        (model.to_row_model().unwrap(), model.evaluator(), Random::new(0));
    let (mut state, mut gradient, mut trainer) =
        (rows.state(), rows.gradient(), Contrastive::pcd(&rows, 1).unwrap());
    let (mut means, mut features) =
        (vec![0.0; rows.statistic_count(Side::Hidden)], vec![T::default(); model.feature_count()]);
    let mut work = || {
        rows.set(&mut state, Side::Visible, row)?;
        rows.free_energy(&mut state)?;
        rows.hidden_given_visible(&mut state, Take::Mean)?;
        rows.add_gradient(&mut state, 1.0, &mut gradient)?;
        state.write_statistics(Side::Hidden, &mut means)?;
        rows.set_hidden_means(&mut state, &means)?;
        rows.visible_given_hidden(&mut state, Take::Mean)?;
        rows.sweep(&mut state, &mut random)?;
        rows.add_gradient(&mut state, -1.0, &mut gradient)?;
        rows.ascend(&mut gradient, 1e-6)?;
        trainer.step(&mut rows, row, 1e-6, &mut random)?;
        evaluator.transform(row, &mut features)?;
        evaluator.free_energies(row, &mut [0.0])
    };
    assert_eq!(when_warm(|| work().unwrap()), 0);
}
