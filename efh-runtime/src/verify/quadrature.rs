//! Adaptive quadrature of a density over an interval, given its logarithm.
//!
//! A change of variable to u turns a power law at either end into an exponential decay, whose remainder
//! past the last node has a closed form. Halving panels then deals with kinks and jumps.

use crate::contract::Interval;

/// |u| goes this far, which is e⁸⁰ towards an infinite end and e⁻⁸⁰ towards zero. A density that has not
/// fallen there gets a second try, where high powers of x would overflow.
const REACHES: [f64; 2] = [80.0, 300.0];
/// The nearest approach to any other end, relative to it. Nearer, the rounding of x would show.
const NEAREST: f64 = 1e-10;
const FIRST_PANELS: usize = 1024;
/// The error of one panel, relative to the density's peak in u.
const TOLERANCE: f64 = 1e-12;
/// Rounding noise in a formula would otherwise be halved without end.
const MOST_NODES: usize = 500_000;
/// An end that decays more slowly than this in u counts as divergent.
const SLOWEST_DECAY: f64 = 1e-3;
/// A term this many nats below the largest adds nothing.
pub const NEGLIGIBLE: f64 = 60.0;

/// One term of a sum or a quadrature rule.
pub struct Node {
    pub x: f64,
    pub log_weight: f64,
    /// A point below which lies the weight of just the nodes up to this one.
    pub edge: Option<f64>,
}

/// The total weight is infinite.
pub struct Divergent;

/// The nodes in ascending order.
pub fn integrate(interval: Interval, log_density: &dyn Fn(f64) -> f64) -> Result<Vec<Node>, Divergent> {
    let within = |reach| integrate_within(reach, Integrand { interval, log_density });
    within(REACHES[0]).or_else(|_| within(REACHES[1]))
}

fn integrate_within(reach: f64, integrand: Integrand<'_>) -> Result<Vec<Node>, Divergent> {
    let (first, last) = integrand.reach(reach);
    let step = (last - first) / FIRST_PANELS as f64;
    let mut cuts: Vec<f64> = (0..=FIRST_PANELS).map(|panel| first + step * panel as f64).collect();
    let summit = integrand.summit(&cuts, step).clamp(first, last);
    let peak = integrand.at(summit).1;
    if peak == f64::INFINITY {
        return Err(Divergent);
    }
    // Panels shrink towards the summit, so that a narrow peak is not stepped over.
    let offsets = (0..24).map(|halvings| step / f64::from(1 << halvings));
    cuts.extend(offsets.flat_map(|offset| [summit - offset, summit + offset]));
    cuts.iter_mut().for_each(|cut| *cut = cut.clamp(first, last));
    cuts.sort_by(f64::total_cmp);
    cuts.dedup();

    let ends = (integrand.remainder(first, 1.0, peak)?, integrand.remainder(last, -1.0, peak)?);
    let mut nodes = Vec::from_iter(ends.0);
    cuts.windows(2).for_each(|panel| integrand.panel(panel[0], panel[1], peak, &mut nodes));
    nodes.extend(ends.1);
    Ok(nodes)
}

struct Integrand<'a> {
    interval: Interval,
    log_density: &'a dyn Fn(f64) -> f64,
}

impl Integrand<'_> {
    /// x, and the logarithm of the density in u.
    fn at(&self, u: f64) -> (f64, f64) {
        let Interval(low, high) = self.interval;
        let (x, slope) = match (low.is_finite(), high.is_finite()) {
            (false, false) => (u.sinh(), u.cosh()),
            (true, false) => (low + u.exp(), u.exp()),
            (false, true) => (high - (-u).exp(), (-u).exp()),
            (true, true) => {
                let share = 1.0 / (1.0 + u.abs().exp());
                let gap = (high - low) * share;
                (if u < 0.0 { low + gap } else { high - gap }, gap * (1.0 - share))
            }
        };
        (x, (self.log_density)(x) + slope.ln())
    }

    fn reach(&self, most: f64) -> (f64, f64) {
        let Interval(low, high) = self.interval;
        let scale = if (high - low).is_finite() { high - low } else { 1.0 };
        let towards = |end: f64| {
            if end.is_finite() { (scale / (NEAREST * end.abs())).ln().clamp(2.0, most) } else { most }
        };
        (-towards(low), towards(high))
    }

    /// The highest of `cuts`, refined by a search that halves its step.
    fn summit(&self, cuts: &[f64], mut step: f64) -> f64 {
        let highest = |places: &[f64]| {
            let inside = places.iter().map(|u| u.clamp(cuts[0], cuts[cuts.len() - 1]));
            inside.map(|u| (u, self.at(u).1)).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |best| best.0)
        };
        let mut summit = highest(cuts);
        for _ in 0..32 {
            step /= 2.0;
            summit = highest(&[summit - step, summit + step, summit]);
        }
        summit
    }

    /// All that lies beyond `end`.
    fn remainder(&self, end: f64, inwards: f64, peak: f64) -> Result<Option<Node>, Divergent> {
        let (x, height) = self.at(end);
        let decay = self.at(end + inwards).1 - height;
        if height == f64::NEG_INFINITY || height < peak - NEGLIGIBLE && decay > 0.0 {
            Ok(None)
        } else if decay > SLOWEST_DECAY {
            Ok(Some(Node { x, log_weight: height - decay.ln(), edge: None }))
        } else {
            Err(Divergent)
        }
    }

    /// Boole's rule, on panels halved until their fourth difference is small.
    fn panel(&self, from: f64, to: f64, peak: f64, nodes: &mut Vec<Node>) {
        let width = to - from;
        let points = [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| self.at(from + share * width));
        if points.iter().all(|point| point.1 == f64::NEG_INFINITY) {
            return;
        }
        let [a, b, c, d, e] = points.map(|point| (point.1 - peak).min(NEGLIGIBLE).exp());
        let error = width * (a - 4.0 * b + 6.0 * c - 4.0 * d + e).abs() / 180.0;
        if error > TOLERANCE && width > TOLERANCE && nodes.len() < MOST_NODES {
            self.panel(from, from + width / 2.0, peak, nodes);
            return self.panel(from + width / 2.0, to, peak, nodes);
        }
        for (place, ((x, height), weight)) in points.into_iter().zip([7.0, 32.0, 12.0, 32.0, 7.0]).enumerate()
        {
            let log_weight = height + (width * weight / 90.0).ln();
            nodes.push(Node { x, log_weight, edge: (place == 4).then_some(x) });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_singularity_at_either_end_is_integrated_whole() {
        for (low, high) in [(0.0, 1.0), (-1.0, 0.0), (0.3, 1.7), (-2.0, 5.0)] {
            for end in [low, high] {
                let nodes = integrate(Interval(low, high), &|x| -0.6 * (x - end).abs().ln()).ok().unwrap();
                let total: f64 = nodes.iter().map(|node| node.log_weight.exp()).sum();
                assert!((total * 0.4 / (high - low).powf(0.4) - 1.0).abs() < 1e-9, "{total} up to {end}");
            }
        }
    }
}
