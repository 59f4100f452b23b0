//! W and its transpose in [16 bits](super::narrow), for two layers whose statistics are 0 or 1.
//!
//! Both directions hold the same numbers, so the rounded W is a model in its own right.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use efh_runtime::contract::{Kernel, Side};
use efh_runtime::matrix::{Panels, View, ViewMut};
use efh_runtime::numeric::{Float, Level, LineDraws, Precise, Registers, Words, on_lines};
use efh_runtime::parameters::Parameters;

use super::marks::{LISTS, Marks};
use super::masks::differing;
use super::narrow::{Digest, Packed, Rounder, Scale, WIDTH, add_sums};
use super::segments::DEPTH;
use super::transpose;
use crate::threads::{self, runs};

/// The rows and the columns of a square of W. A strip of it stays in the first-level cache.
const SIDE: usize = 3 * WIDTH;
/// The rows that are transposed together.
const BAND: usize = 32;
/// The terms of a sum before it is widened: the most that the weights allow, and at least the last.
const TERMS: [usize; 6] = [64, 48, 32, 24, 16, 8];
/// The largest quantum times √units. With every unit on, a field then has an error of at most 0.025 nats, as a standard
/// deviation. It is typically a third of that.
const COARSEST: f32 = 0.05;
/// The largest quantum times √weights. With half of each layer on, an energy then errs by about a quarter of a nat.
const COARSEST_FOR_ENERGIES: f32 = 1.2;
/// A layer with fewer statistics gains nothing.
const FEWEST: usize = 48;

pub struct Rounded {
    /// Row by row.
    squares: Vec<Square>,
    /// The rows and the columns of W.
    sizes: [usize; 2],
    /// The largest quantum that is allowed.
    coarsest: f32,
    /// It holds the last W that it was given.
    is_set: bool,
}

struct Square {
    /// Its rows and its columns in W.
    spans: [Range<usize>; 2],
    scale: Scale,
    /// Strips with a row for each visible statistic, and strips with one for each hidden statistic.
    strips: [Vec<Packed>; 2],
}

/// The rows of a strip: a zero, and whole bands.
fn height(rows: usize) -> usize {
    1 + rows.next_multiple_of(BAND)
}

impl Rounded {
    /// Room for a model's W, if it has the structure and the size.
    pub fn suiting<T: Float>(parameters: &Parameters<T>) -> Option<Self> {
        let layouts = [&parameters.visible.layout, &parameters.hidden.layout];
        let suits = layouts.iter().all(|layout| {
            layout.coupled >= FEWEST
                && layout.segments.iter().all(|segment| segment.kernel == Kernel::RowSums)
        });
        (suits && size_of::<T>() == 4).then(|| Self::new(layouts.map(|layout| layout.coupled)))
    }

    pub fn new(sizes: [usize; 2]) -> Self {
        let spans = runs(0..sizes[0], SIDE)
            .flat_map(|rows| runs(0..sizes[1], SIDE).map(move |columns| [rows.clone(), columns]));
        let square = |spans: [Range<usize>; 2]| Square {
            strips: [0, 1].map(|own| {
                vec![
                    Packed::default();
                    height(spans[own].len()) * (spans[1 - own].len().div_ceil(WIDTH) - 1) + 256
                ]
            }),
            scale: Scale::default(),
            spans,
        };
        let coarsest = COARSEST / (sizes[0].max(sizes[1]) as f32).sqrt();
        Self { squares: spans.map(square).collect(), sizes, coarsest, is_set: false }
    }

    /// The same where whole energies matter, and not only fields.
    pub fn for_energies(self) -> Self {
        Self {
            coarsest: self
                .coarsest
                .min(COARSEST_FOR_ENERGIES / (self.sizes[0] as f32 * self.sizes[1] as f32).sqrt()),
            ..self
        }
    }

    pub fn is_set(&self) -> bool {
        self.is_set
    }

    /// Rounds `w`, and tells whether that is fine enough to use.
    pub fn set<T: Float>(&mut self, level: Level, threads: usize, w: &Panels<T>) -> bool {
        let Some(w) = (w as &dyn std::any::Any).downcast_ref::<Panels<f32>>() else { return false };
        let (coarsest, is_fine) = (self.coarsest, AtomicBool::new(true));
        threads::for_each(threads, self.squares.iter_mut(), |square| {
            if !(is_fine.load(Relaxed) && on_lines!(level, registers => square.set(registers, w, coarsest))) {
                is_fine.store(false, Relaxed);
            }
        });
        self.is_set = is_fine.into_inner();
        self.is_set
    }

    /// Adds the terms of the `inputs`, which are positions of the other layer, to the `outputs` of `side`. It takes
    /// whole strips, and so may add them to some neighbours too.
    pub fn multiply<T: Float>(
        &self,
        level: Level,
        side: Side,
        (states, inputs): (View<T>, Range<usize>),
        (out, outputs): (ViewMut<T>, Range<usize>),
    ) {
        let (Some(values), Precise::Single(sums)) = (T::as_single(states.values), T::precise(out.values))
        else {
            unreachable!("only f32 is rounded")
        };
        let (states, out) =
            (View { values, stride: states.stride }, ViewMut { values: sums, stride: out.stride });
        let (to, from) = (side as usize, side.other() as usize);
        let (mut marks, size) = (Marks::EMPTY, states.rows().div_ceil(states.rows().div_ceil(LISTS).max(1)));
        for (states, mut out) in states.bands(size).zip(out.bands(size)) {
            for slice in inputs.start / SIDE..inputs.end.div_ceil(SIDE) {
                let own = inputs.start.max(slice * SIDE)..inputs.end.min((slice + 1) * SIDE);
                marks.clear();
                on_lines!(level, registers => for row in states.iter() {
                    for (word, entries) in row[own.clone()].chunks(DEPTH).enumerate() {
                        marks.push(differing(registers, entries, 0.0), own.start % SIDE + word * DEPTH);
                    }
                    marks.end_list();
                });
                for column in (outputs.start / WIDTH * WIDTH..outputs.end).step_by(WIDTH) {
                    let (visible, hidden) = side.order(column / SIDE, slice);
                    let square = &self.squares[visible * self.sizes[1].div_ceil(SIDE) + hidden];
                    let rows = height(square.spans[from].len());
                    let strip = square.strips[from][column % SIDE / WIDTH * rows..]
                        .first_chunk()
                        .expect("the last strip is whole");
                    add_sums(
                        level,
                        (&marks, 0),
                        (strip, square.scale),
                        out.reborrow(),
                        column..self.sizes[to],
                    );
                }
            }
        }
    }
}

impl Square {
    #[inline(always)]
    fn set<R: Registers>(&mut self, registers: R, w: &Panels<f32>, coarsest: f32) -> bool {
        let (Self { spans: [rows, columns], strips: [forward, backward], scale: own }, mut digest) =
            (self, Digest::default());
        let panels = (columns.start / WIDTH..columns.end.div_ceil(WIDTH)).map(|panel| w.panel(panel));
        let parts = panels
            .map(|panel| (&panel.values[rows.start * panel.width..rows.end * panel.width], panel.width));
        for (values, _) in parts.clone() {
            digest = digest.with(values);
        }

        let mut scales = TERMS.into_iter().map(|terms| Scale::finest(digest.largest(), terms));
        let Some(scale) = scales.find(|scale| scale.quantum <= coarsest) else {
            return false;
        };
        let (mut draws, heights) = (
            LineDraws::new(registers, &digest.thresholds([rows.start, columns.start])),
            [height(rows.len()), height(columns.len())],
        );
        let mut band = [[R::Words::splat(registers, 0); 4]; BAND];
        for (panel, ((values, width), strip)) in parts.zip(forward.chunks_exact_mut(heights[0])).enumerate() {
            let rounder = Rounder::new(registers, scale, &mut draws);
            for (index, (values, strip)) in
                values.chunks(BAND * width).zip(strip[1..].chunks_exact_mut(BAND)).enumerate()
            {
                if let Ok(values) = <&[_; BAND * WIDTH]>::try_from(values) {
                    for row in 0..BAND {
                        band[row] = rounder.round(index * BAND + row, &values[row * WIDTH..][..WIDTH]);
                        strip[row].set(band[row]);
                    }
                } else {
                    for row in 0..BAND {
                        band[row] = rounder.round(
                            index * BAND + row,
                            values.get(row * width..(row + 1) * width).unwrap_or_default(),
                        );
                        strip[row].set(band[row]);
                    }
                }
                let turned = &mut backward[index / 2 * heights[1]..][1 + panel * WIDTH..heights[1]];
                for (line, turned) in turned.as_chunks_mut::<16>().0.iter_mut().enumerate().take(4) {
                    let mut words = [band[0][0]; 16];
                    for row in 0..16 {
                        words[row] = band[row][line] + band[row + 16][line].raised(16);
                    }
                    let words = transpose::of_words::<R>(words);
                    for row in 0..16 {
                        words[row].store(&mut turned[row].0[index % 2]);
                    }
                }
            }
        }
        *own = scale;
        true
    }
}

#[cfg(test)]
mod tests;
