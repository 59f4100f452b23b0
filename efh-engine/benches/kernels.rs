//! Times the matrix kernels on one thread: `cargo bench -p efh-engine --bench kernels`.
//!
//! A rate counts every multiply–add of the dense product as two operations, whether or not the kernel makes it.

use std::hint::black_box;
use std::time::{Duration, Instant};

use efh_engine::internals::{Operands, Outer, Rounded, multiply, transpose};
use efh_runtime::contract::{Kernel, Side};
use efh_runtime::matrix::{Panels, Rows};
use efh_runtime::numeric::{Draws, Float, Level, Line, Registers, Stream, on_lines};
use efh_runtime::units::Segment;

const VISIBLE: usize = 784;
const HIDDEN: usize = 512;
/// Inputs take turns, so that the branch predictor cannot learn one.
const INPUTS: usize = 8;

const CASES: [(&str, Kernel, f64); 8] = [
    ("dense", Kernel::Dense, 1.0),
    ("counts, 4%", Kernel::Sparse, 0.04),
    ("counts, 20%", Kernel::Sparse, 0.2),
    ("0/1, 13%", Kernel::RowSums, 0.13),
    ("0/1, 50%", Kernel::RowSums, 0.5),
    ("narrow, 13%", Kernel::RowSums, 0.13),
    ("narrow, 50%", Kernel::RowSums, 0.5),
    ("±1, 13%", Kernel::Signs, 0.13),
];

fn main() {
    let peak = peak();
    println!("peak: {peak:.0} GFLOP/s in f32, and half of that in f64");
    for rows in [100, 10] {
        products::<f32>(rows, peak);
    }
    products::<f64>(100, peak / 2.0);
    let (from, mut to) = (Panels::<f32>::new(VISIBLE, HIDDEN), Panels::new(HIDDEN, VISIBLE));
    println!("transpose of W in f32: {:.0} µs", 1e6 * best(|_| transpose(1, &from, &mut to)));
}

fn products<T: Float>(rows: usize, peak: f64) {
    println!("{rows} × {VISIBLE} × {HIDDEN} in {}", T::NAME);
    let mut stream = Stream::new(0, [0; 3]);
    let mut w = Panels::<T>::new(VISIBLE, HIDDEN);

    let (level, mut rounded) = (Level::best(), Rounded::new([VISIBLE, HIDDEN]));
    let (right, weights) =
        (random(rows, HIDDEN, Kernel::Dense, 1.0, &mut stream), vec![T::from_f64(1e-3); rows]);
    for (name, kernel, density) in CASES {
        // The outer products are added to it.
        w.values_mut().fill_with(|| T::from_f64(0.1 * stream.normal()));
        let is_narrow = name.starts_with("narrow");
        if is_narrow && !rounded.set(level, 1, &w) {
            continue;
        }
        let inputs = [(); INPUTS].map(|()| random::<T>(rows, VISIBLE, kernel, density, &mut stream));
        let (segments, mut out) = ([Segment { positions: 0..VISIBLE, kernel }], Rows::new(rows, HIDDEN));
        let product = best(|input| match (inputs[input].view(0..rows), out.view_mut(0..rows)) {
            (input, out) if is_narrow => {
                rounded.multiply(level, Side::Hidden, (input, 0..VISIBLE), (out, 0..HIDDEN))
            }
            (input, out) => multiply(input, &segments, &w, out),
        });
        let mut outer = Outer::new(rows, &segments, HIDDEN);
        let (mut theta, mut lambda) = (vec![T::ZERO; VISIBLE], vec![T::ZERO; HIDDEN]);
        let update = best(|input| {
            let left = inputs[input].view(0..rows);
            outer.prepare(
                level,
                1,
                Operands { left, weights: &weights, right: right.view(0..rows), is_narrow },
                [&mut theta, &mut lambda],
            );
            w.tiles_mut().for_each(|tile| outer.add_to(level, left, tile));
        });
        let [product, update] = [product, update].map(|seconds| {
            let rate = 2e-9 * (rows * VISIBLE * HIDDEN) as f64 / seconds;
            format!("{:5.0} µs, {rate:3.0} GFLOP/s, {:3.0}% of peak", 1e6 * seconds, 100.0 * rate / peak)
        });
        println!("  {name:12} product {product}   outer product {update}");
    }
}

fn random<T: Float>(
    rows: usize,
    columns: usize,
    kernel: Kernel,
    density: f64,
    stream: &mut Stream,
) -> Rows<T> {
    let mut matrix = Rows::new(rows, columns);
    matrix.values_mut().fill_with(|| {
        T::from_f64(match (kernel, stream.uniform() < density) {
            (Kernel::Signs, false) => -1.0,
            (_, false) => 0.0,
            (Kernel::RowSums | Kernel::Signs, true) => 1.0,
            (_, true) => stream.normal(),
        })
    });
    matrix
}

/// GFLOP/s of independent multiply–adds that stay in registers.
fn peak() -> f64 {
    const STEPS: usize = 100_000;
    #[inline(always)]
    fn run<R: Registers>(registers: R) -> usize {
        let (half, count) = (R::Single::splat(registers, black_box(0.5)), 12.min(3 * R::LINES / 4));
        let mut sums = black_box([half; 12]);
        for _ in 0..STEPS {
            for sum in &mut sums[..count] {
                *sum = sum.mul_add(half, half);
            }
        }
        black_box(sums);
        16 * count * STEPS
    }
    let mut products = 0;
    let seconds = best(|_| products = on_lines!(Level::best(), registers => run(registers)));
    2e-9 * products as f64 / seconds
}

/// The seconds of one call, in the best round of a tenth of a second.
fn best(mut work: impl FnMut(usize)) -> f64 {
    let (started, mut best) = (Instant::now(), Duration::MAX);
    while started.elapsed() < Duration::from_millis(100) {
        let round = Instant::now();
        (0..INPUTS).for_each(&mut work);
        best = best.min(round.elapsed());
    }
    best.as_secs_f64() / INPUTS as f64
}
