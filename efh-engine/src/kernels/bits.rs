//! The conditional of units that are 0 or 1 with r(x) = 1, in whole lines of `f32`. Chains spend most of their time here.
//!
//! Each function takes the whole vectors of one row that hold the units.

use std::f64::consts::LN_2;

use efh_runtime::numeric::{Line, LineDraws, Registers, Stream, exp_within_range};

/// Odds past e⁸⁰ are beyond any draw, and their product with one still fits.
const SUREST: f32 = 80.0;
/// The lines that are taken together.
const ABREAST: usize = 4;
/// The factors of at most 2 that a product can take.
const FACTORS: usize = 120;

/// Evaluates `$body` for `$N` lines from `$first` of the `$length` numbers, whose pieces are `$size` long.
macro_rules! in_lines {
    ($length:expr, $first:ident, $size:ident, $N:ident => $body:expr) => {{
        let mut $first = 0;
        while $first + 16 * ABREAST <= $length {
            const $N: usize = ABREAST;
            let $size = 16 * ABREAST;
            $body;
            $first += $size;
        }
        while $first < $length {
            const $N: usize = 1;
            let $size = 16.min($length - $first);
            $body;
            $first += $size;
        }
    }};
}

/// The odds against each unit, e^−η.
#[inline(always)]
fn odds<R: Registers, const N: usize>(registers: R, eta: &[f32]) -> [R::Single; N] {
    let (zero, surest) = (R::Single::splat(registers, 0.0), R::Single::splat(registers, SUREST));
    let mut lines = [zero; N];
    for line in 0..N {
        lines[line] = surest.min(zero - R::Single::load(registers, &eta[16 * line..]));
    }
    exp_within_range::<R, f32, N>(registers, lines)
}

/// A unit is 1 when u (1 + e^−η) < 1, for a uniform u.
#[inline(always)]
pub fn draw<R: Registers>(registers: R, eta: &[f32], stream: &mut Stream, states: &mut [f32]) {
    let (one, mut draws) = (R::Single::splat(registers, 1.0), LineDraws::new(registers, stream));
    in_lines!(eta.len(), first, size, N => {
        let (odds, states) = (odds::<R, N>(registers, &eta[first..][..size]), &mut states[first..][..size]);
        for line in 0..N {
            let uniform = draws.uniform::<f32>(registers);
            uniform.mul_add(odds[line], uniform).below(one).store(&mut states[16 * line..]);
        }
    });
    draws.finish(stream);
}

#[inline(always)]
pub fn means<R: Registers>(registers: R, eta: &[f32], means: &mut [f32]) {
    let one = R::Single::splat(registers, 1.0);
    in_lines!(eta.len(), first, size, N => {
        let (odds, means) = (odds::<R, N>(registers, &eta[first..][..size]), &mut means[first..][..size]);
        for line in 0..N {
            (one / (one + odds[line])).store(&mut means[16 * line..]);
        }
    });
}

/// Σ ln(1 + e^η) over the first `units`, as Σ max(η, 0) + ln Π (1 + e^−|η|), which needs few logarithms.
#[inline(always)]
pub fn log_partition<R: Registers>(registers: R, eta: &[f32], units: usize) -> f64 {
    let (zero, mut total) = (R::Single::splat(registers, 0.0), 0.0);
    for eta in eta.chunks(16 * FACTORS) {
        let (mut sum, mut product) = (zero, R::Single::splat(registers, 1.0));
        in_lines!(eta.len(), first, size, N => {
            let (eta, mut lines) = (&eta[first..][..size], [zero; N]);
            for line in 0..N {
                let eta = R::Single::load(registers, &eta[16 * line..]);
                (sum, lines[line]) = (sum + zero.max(eta), eta.min(zero - eta));
            }
            for decay in exp_within_range::<R, f32, N>(registers, lines) {
                product = product.mul_add(decay, product);
            }
        });
        let (mut sums, mut products) = ([0.0; 16], [0.0; 16]);
        sum.store(&mut sums);
        product.store(&mut products);
        let (mut sum, mut halves) = (0.0, [1.0; 2]);
        for lane in 0..16 {
            (sum, halves[lane % 2]) =
                (sum + f64::from(sums[lane]), halves[lane % 2] * f64::from(products[lane]));
        }
        total += sum + halves[0].ln() + halves[1].ln();
    }
    // The padding has η = 0.
    total - (eta.len().next_multiple_of(16) - units) as f64 * LN_2
}
