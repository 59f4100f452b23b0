//! The slices of a row that a kernel takes at a time.

use std::ops::Range;

use efh_runtime::units::Segment;

/// The rows of W that are used at a time. They stay in the first-level cache, and one word has a bit for each.
pub const DEPTH: usize = u64::BITS as usize;

/// The parts of `segments` inside `window`, cut at every multiple of [`DEPTH`].
#[inline]
pub fn slices(segments: &[Segment], window: Range<usize>) -> impl Iterator<Item = Segment> + Clone {
    segments.iter().filter_map(move |segment| segment.within(&window)).flat_map(
        |Segment { positions, kernel }| {
            let Range { start, end } = positions;
            let words = start / DEPTH..end.div_ceil(DEPTH);
            words.map(move |word| Segment {
                positions: start.max(word * DEPTH)..end.min((word + 1) * DEPTH),
                kernel,
            })
        },
    )
}
