//! `cargo bench --bench scoring`: the time and memory of scoring sparse documents, and of training on them.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use efh::Start;
use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const PRESENT: usize = 100;
const TOPICS: usize = 128;

#[harmonium(visible = Poisson, hidden = Bernoulli)]
struct Counts;

#[harmonium(visible = Multinomial, hidden = Bernoulli)]
struct Words;

#[harmonium(visible = Multinomial, hidden = Mixture)]
struct Classes;

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Measuring;

impl Measuring {
    fn count(taken: usize, freed: usize) {
        PEAK.fetch_max(HELD.fetch_add(taken, Relaxed) + taken - freed, Relaxed);
        HELD.fetch_sub(freed, Relaxed);
    }
}

// SAFETY: every call goes to `System` unchanged.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Measuring {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        Self::count(layout.size(), 0);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        Self::count(layout.size(), 0);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        Self::count(size, layout.size());
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        Self::count(0, layout.size());
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Measuring = Measuring;

/// Prints the time of `work`, and the most that it held on the heap at once, its result included.
fn measure<R>(name: &str, work: impl FnOnce() -> efh::Result<R>) -> efh::Result<R> {
    let (before, started) = (HELD.load(Relaxed), Instant::now());
    PEAK.store(before, Relaxed);
    let result = black_box(work()?);
    let (seconds, bytes) = (started.elapsed().as_secs_f64(), PEAK.load(Relaxed) - before);
    println!("  {name:<26} {seconds:7.3} s {:7.1} MB", bytes as f64 / 1e6);
    Ok(result)
}

fn at_random<H: Harmonium>(model: Model<H>, random: &mut Xoshiro256PlusPlus) -> efh::Result<Model<H>> {
    let (visible, hidden) = (model.columns(Side::Visible), model.feature_count());
    let w = DMatrix::from_fn(visible, hidden, |_, _| random.random_range(-0.1..0.1));
    model.with_parameters(&DVector::from_element(visible, -5.0), &DVector::zeros(hidden), &w)
}

/// The least time between two calls, in seconds.
fn shortest(times: &[Instant]) -> f64 {
    times.windows(2).map(|pair| (pair[1] - pair[0]).as_secs_f64()).fold(f64::INFINITY, f64::min)
}

fn documents(words: usize, random: &mut Xoshiro256PlusPlus) -> efh::Result<()> {
    let counts = at_random(Counts::new(words, TOPICS)?, random)?;
    let totals = at_random(Words::new(words, TOPICS)?, random)?;
    for rows in [10_000, 100_000] {
        println!("{rows} documents of {words} words, {PRESENT} of them present, and {TOPICS} hidden units");
        let band = words / PRESENT;
        let mut cell = |place| (place * band + random.random_range(0..band), random.random_range(1..=4_u8));
        let listed = (0..rows).map(|_| std::array::from_fn::<_, PRESENT, _>(&mut cell));
        let data = measure("drawing and building", || Dataset::from_sparse_rows(listed, words))?;
        measure("Poisson features", || counts.transform(&data))?;
        measure("Poisson free energies", || counts.free_energies(&data))?;
        measure("multinomial free energies", || totals.free_energies(&data))?;
        let mut classes = Classes::new(words, 16)?;
        let mut times = Vec::new();
        classes.fit_with(
            &data,
            &Em::default().start(Start::Random).iterations(6).tolerance(0.0),
            |_, _| times.push(Instant::now()),
        )?;
        println!("  {:<26} {:7.3} s", "a step of EM, 16 classes", shortest(&times));
        // With one chain and few updates, little is left but the data's side.
        let (mut model, mut times) = (counts.clone(), Vec::new());
        model.fit_with(&data, &Pcd::new(1).chains(1).jumps(false).batch_size(5000).epochs(4), |_, _| {
            times.push(Instant::now())
        })?;
        println!("  {:<26} {:7.3} s", "an epoch with one chain", shortest(&times));
    }
    Ok(())
}

fn main() -> efh::Result<()> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);

    [5_000, 50_000].into_iter().try_for_each(|words| documents(words, &mut random))
}
