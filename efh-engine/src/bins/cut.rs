//! From a column's values to pieces, and from those to bins.

use super::{Bins, Piece};

/// A value is a piece of its own if at least so many rows share it, and this share of them all.
pub(super) const SHARED: (usize, f64) = (5, 1.0 / 2000.0);
/// Other pieces have at least so many rows where those lie close, and a bin has about so many pieces.
const PIECE: (usize, usize) = (8, 3);

/// Adjacent values that make one piece.
#[derive(Clone, Copy)]
struct Run {
    first: f64,
    last: f64,
    count: usize,
    rows: f64,
    mean: f64,
    is_shared: bool,
    /// It has enough rows to be a bin by itself.
    is_common: bool,
}

/// `values` are sorted, with weights that average 1, and are in steps of the last decimal.
pub(super) fn bins(values: &[(f64, f64)], decimals: Option<u8>, (count, required): (usize, bool)) -> Bins {
    let distinct = distinct(values, count);
    let (half, outer) = (if decimals.is_some() { 0.5 } else { 0.0 }, distinct.len() / 100);
    let spread = distinct[distinct.len() - 1 - outer].first - distinct[outer].first;
    let spread = if spread > 0.0 { spread } else { distinct[0].first.abs().max(1.0) };
    // Values that lie further apart than this have empty space between them.
    let wide = (spread / (2 * count) as f64).max(2.0 * half).max(f64::MIN_POSITIVE);
    let runs = runs(distinct, (values.len() / (PIECE.1 * count)).max(PIECE.0), wide);

    let (bins, mut pieces) = (grouped(&runs, count), Vec::<Piece>::new());
    let edge_above = |at: f64| if half > 0.0 { at.floor() + half } else { at };
    for (index, run) in runs.iter().enumerate() {
        let (low, high) = if run.is_shared {
            let is_atom = run.is_common && decimals != Some(0);
            if is_atom { (run.first, run.first) } else { (run.first - half, run.first + half) }
        } else {
            let floor = index.checked_sub(1).map_or(run.first - half, |last| runs[last].last + half);
            let ceiling = runs.get(index + 1).map_or(run.last + half, |next| match next.is_shared {
                true => next.first - half,
                false => edge_above(run.last.midpoint(next.first)),
            });
            let low = (-edge_above(wide / 2.0 - run.first)).max(floor);
            (low, edge_above(run.last + wide / 2.0).min(ceiling).max(run.last.next_up()))
        };
        let low = pieces.last().map_or(low, |last| low.max(last.high));
        if let Some(&last) = pieces.last().filter(|last| last.high < low) {
            let bin = if runs[index - 1].is_common { bins[index] } else { last.bin };
            pieces.push(Piece { low: last.high, high: low, rows: 0.0, mean: low, bin });
        }
        pieces.push(Piece { low, high, rows: run.rows, mean: run.mean, bin: bins[index] });
    }
    while let Some(&Piece { high: low, bin, .. }) =
        pieces.last().filter(|last| required && last.bin + 1 < count)
    {
        pieces.push(Piece {
            low,
            high: edge_above(low + wide).max(low.next_up()),
            rows: 0.0,
            mean: low,
            bin: bin + 1,
        });
    }
    Bins::new(decimals, 2.0 * wide, pieces)
}

fn distinct(values: &[(f64, f64)], bins: usize) -> Vec<Run> {
    let all = values.len() as f64;
    let run = |same: &[(f64, f64)]| {
        let (at, count, rows) = (same[0].0, same.len(), same.iter().map(|value| value.1).sum::<f64>());
        let is_shared = count >= SHARED.0 && count as f64 >= SHARED.1 * all || count == values.len();
        Run {
            first: at,
            last: at,
            count,
            rows,
            mean: at,
            is_shared,
            is_common: is_shared && rows * bins as f64 >= all,
        }
    };
    values.chunk_by(|a, b| a.0 == b.0).map(run).collect()
}

/// Joins values into runs of about `size` rows.
fn runs(distinct: Vec<Run>, size: usize, wide: f64) -> Vec<Run> {
    let mut runs = Vec::<Run>::new();
    for value in distinct {
        let takes_it = |run: &&mut Run| {
            let is_near = value.first - run.last <= wide && value.first - run.first <= 2.0 * wide;
            !run.is_shared && !value.is_shared && run.count < size && is_near
        };
        let Some(run) = runs.last_mut().filter(takes_it) else {
            runs.push(value);
            continue;
        };
        (run.last, run.count, run.rows) = (value.last, run.count + value.count, run.rows + value.rows);
        run.mean += (value.mean - run.mean) * value.rows / run.rows;
    }
    runs
}

/// Each run's bin. Neighbours are joined by Ward's rule, on their standardised rank and value together: ranks alone
/// would leave a long tail in one bin, and values alone the bulk.
fn grouped(runs: &[Run], count: usize) -> Vec<usize> {
    #[derive(Clone, Copy)]
    struct Group {
        runs: usize,
        share: f64,
        centre: [f64; 2],
        is_common: bool,
    }
    let all: f64 = runs.iter().map(|run| run.rows).sum();
    let mean: f64 = runs.iter().map(|run| run.rows / all * run.mean).sum();
    let deviation = runs.iter().map(|run| run.rows / all * (run.mean - mean).powi(2)).sum::<f64>().sqrt();
    let mut rank = 0.0;
    let mut groups = Vec::from_iter(runs.iter().map(|run| {
        let share = run.rows / all;
        rank += share;
        let centre = [(rank - share / 2.0) * 12_f64.sqrt(), (run.mean - mean) / deviation.max(1e-150)];
        Group { runs: 1, share, centre, is_common: run.is_common }
    }));
    let cost = |pair: &[Group]| {
        let distance: f64 = (0..2).map(|axis| (pair[0].centre[axis] - pair[1].centre[axis]).powi(2)).sum();
        // No cost is above 2, which is all the variance.
        distance / (pair[0].share.recip() + pair[1].share.recip())
            + 2.0 * f64::from(pair[0].is_common || pair[1].is_common)
    };
    while groups.len() > count {
        let cheapest = groups.windows(2).map(cost).enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
        let place = cheapest.map_or(0, |cheapest| cheapest.0);
        let (next, own) = (groups.remove(place + 1), &mut groups[place]);
        (own.runs, own.share, own.is_common) =
            (own.runs + next.runs, own.share + next.share, own.is_common || next.is_common);
        (0..2).for_each(|axis| {
            own.centre[axis] += (next.centre[axis] - own.centre[axis]) * next.share / own.share
        });
    }
    groups.iter().enumerate().flat_map(|(bin, group)| std::iter::repeat_n(bin, group.runs)).collect()
}
