//! Gives each island of the data a state of some hidden switches, and keeps the mass from all other states.
//!
//! There is a switch for each branch of the islands' family tree, and more if need be. Many θ, λ and W then give
//! each island's state its parameters and its share. The log-mass of any other state is convex in them, so projecting
//! onto the worst state's tangent again and again (Polyak, 1969) brings them all down wherever that is possible.

use efh_runtime::constraints::check;
use efh_runtime::contract::{Interval, Side, Support};
use efh_runtime::matrix::{Rows, add_scaled, dot};
use efh_runtime::parameters::{Layer, Parameters};
use nalgebra::{DMatrix, DVector};

use super::scales::draws_in;
use super::strays::Strays;
use super::switches::Switch;
use crate::em::Islands;

/// More would need more switches than are tried.
const MOST_ISLANDS: usize = 12;
/// Each number of switches is tried in turn. Those that the tree leaves over go to other pairs of islands.
const SWITCHES: [usize; 5] = [7, 11, 16, 24, 40];
/// A round ranks the other states, and then works on the worst of them.
const ROUNDS: usize = 200;
/// The rounds in which the worst state must fall by a tenth.
const PATIENCE: usize = 20;
/// Those in search of worse states: in every round, and before a solution is believed.
const CLIMBS: (usize, usize) = (8, 200);
const WORST: usize = 24;
const PROJECTIONS: usize = 48;
/// The other states are pushed this far down, and by this share of the divergence between the nearest islands too.
const MARGIN: (f64, f64) = (5.0, 0.05);

/// Sets θ, and λ and W of the first hidden units. Where it must, it joins islands. Returns whether any were left.
pub(super) fn embed(islands: &mut Islands, parameters: &mut Parameters<f64>) -> bool {
    let switches = Switch::all(&parameters.hidden.layout);
    while islands.shares().len() > 1 {
        let (mut shares, mut etas) = (islands.shares(), islands.parameters(&parameters.visible));
        shares.iter_mut().for_each(coarsen);
        for eta in etas.view_mut(0..shares.len()).iter_mut() {
            // A vector's precision needs all its bits to stay definite.
            let scalars =
                parameters.visible.layout.units.iter().filter(|unit| unit.family.support != Support::Vector);
            scalars.flat_map(|unit| unit.positions()).for_each(|position| coarsen(&mut eta[position]));
        }
        let problem = Problem::new(&parameters.visible, &shares, &etas);
        let (branches, nearest) = problem.tree();
        let mut wirings =
            Vec::from_iter(SWITCHES.map(|most| wire(&branches, &switches, most.max(2 * shares.len() - 3))));
        wirings.dedup_by_key(|wiring| wiring.len());
        let mut fitting = wirings.iter().filter(|wiring| shares.len() <= MOST_ISLANDS.min(wiring.len() + 1));
        match fitting.find_map(|wiring| Some((problem.solve(wiring)?, wiring))) {
            Some((solution, wiring)) => return solution.write(wiring, parameters),
            None => islands.join(nearest),
        }
    }
    false
}

/// A switch, and as bits the islands that have it on.
type Wire = (Switch, usize);

/// Gives at most so many `branches` the first switch that is free, and whose unit no island of theirs has on already.
fn wire(branches: &[usize], switches: &[Switch], most: usize) -> Vec<Wire> {
    let mut wiring = Vec::<Wire>::new();
    for &branch in branches {
        let is_free = |switch: &&Switch| {
            let mut siblings = wiring.iter().filter(|(other, _)| other.unit == switch.unit);
            siblings.all(|(other, islands)| other.position != switch.position && islands & branch == 0)
        };
        let free = switches.iter().find(is_free).filter(|_| wiring.len() < most);
        wiring.extend(free.map(|&switch| (switch, branch)));
    }
    wiring
}

/// Drops the bits that depend on the order of a sum, as the projections would magnify them.
fn coarsen(value: &mut f64) {
    *value = f64::from_bits(value.to_bits() >> 28 << 28);
}

struct Problem<'a> {
    layer: &'a Layer<f64>,
    shares: &'a [f64],
    etas: &'a Rows<f64>,
    /// The symmetrised divergence of each two islands.
    divergences: DMatrix<f64>,
    /// The mean of the islands' mean statistics, and the inverse of each coupled one's variance within an island.
    centre: Vec<f64>,
    metric: Vec<f64>,
    /// The coupled positions whose parameter has a bound.
    bounded: Vec<(usize, Interval)>,
}

/// The visible parameters and the exponent's own term: first with every unit off, then what each unit adds.
#[derive(Clone)]
struct Solution {
    etas: Rows<f64>,
    terms: DVector<f64>,
}

impl<'a> Problem<'a> {
    fn new(layer: &'a Layer<f64>, shares: &'a [f64], etas: &'a Rows<f64>) -> Self {
        let (count, layout) = (shares.len(), &layer.layout);
        let (mut means, [mut centre, mut metric]) = (etas.clone(), [(); 2].map(|()| vec![0.0; layout.width]));
        let [mut eta, mut variances] = [(); 2].map(|()| vec![0.0; layout.largest_unit]);
        layer.means(etas.view(0..count), means.view_mut(0..count));
        for island in 0..count {
            add_scaled(&mut centre, 1.0 / count as f64, means.row(island));
            for unit in &layout.units {
                unit.variances(unit.gather(etas.row(island), &mut eta), &mut variances);
                let share = draws_in(layout, unit, etas.row(island)) / count as f64;
                unit.positions().zip(&variances).for_each(|(p, variance)| metric[p] += share * variance);
            }
        }
        for (position, entry) in metric.iter_mut().enumerate() {
            *entry = if position < layout.coupled && *entry > 0.0 { entry.recip() } else { 0.0 };
        }
        let divergences = DMatrix::from_fn(count, count, |a, b| {
            (0..layout.coupled)
                .map(|p| (etas.row(a)[p] - etas.row(b)[p]) * (means.row(a)[p] - means.row(b)[p]))
                .sum()
        });
        let entries = layout.units.iter().flat_map(|unit| unit.entries());
        let bounded = entries
            .filter(|(_, own)| own.coupled && own.domain != Interval::ALL)
            .map(|(at, own)| (at, own.domain))
            .collect();
        Self { layer, shares, etas, divergences, centre, metric, bounded }
    }

    /// The islands on each branch, as bits, with the branches that matter least last. Also the two nearest islands.
    fn tree(&self) -> (Vec<usize>, [usize; 2]) {
        let count = self.shares.len();
        let members = |group: usize| (0..count).filter(move |island| group >> island & 1 == 1);
        let distance = |&(one, other): &(usize, usize)| {
            let sum: f64 =
                members(one).flat_map(|a| members(other).map(move |b| self.divergences[(a, b)])).sum();
            sum / f64::from(one.count_ones() * other.count_ones())
        };
        let nearest = |groups: &[usize]| {
            let pairs = groups
                .iter()
                .enumerate()
                .flat_map(|(index, &one)| groups[index + 1..].iter().map(move |&other| (one, other)));
            pairs.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or((1, 2))
        };
        let mut groups = Vec::from_iter((0..count).map(|island| 1 << island));
        let (mut branches, first) = (groups[1..].to_vec(), nearest(&groups));
        branches.extend((count > 2).then_some(1));
        while groups.len() > 3 {
            let (one, other) = nearest(&groups);
            groups.retain(|&group| group != one && group != other);
            groups.push(one | other);
            branches.push(one | other);
        }
        let mut pairs = Vec::from_iter((0..count).flat_map(|a| (0..a).map(move |b| (1 << a, 1 << b))));
        pairs.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        for pair in pairs.into_iter().map(|(one, other)| one | other).filter(|_| count > 3) {
            if !branches.contains(&pair) && !branches.contains(&((1 << count) - 1 - pair)) {
                branches.push(pair);
            }
        }
        (branches, [first.0, first.1].map(|group| group.trailing_zeros() as usize))
    }

    /// The solution whose worst other state has the least mass, if that is less than all the islands have.
    fn solve(&self, wiring: &[Wire]) -> Option<Solution> {
        let (count, units) = (self.shares.len(), wiring.len());
        let codes = Vec::from_iter((0..count).map(|island| {
            (0..units).map(|unit| ((wiring[unit].1 >> island & 1) as u64) << unit).sum::<u64>()
        }));
        let switched = |state: u64| {
            DVector::from_fn(units + 1, |row, _| f64::from(row == 0 || state >> (row - 1) & 1 == 1))
        };
        let design = DMatrix::from_fn(count, units + 1, |island, row| switched(codes[island])[row]);
        let inverse = design.transpose() * (&design * design.transpose()).try_inverse()?;
        let free = DMatrix::identity(units + 1, units + 1) - &inverse * design;
        let own_terms = DVector::from_fn(count, |island, _| {
            self.shares[island].ln() - self.layer.log_partition(self.etas.row(island))
        });
        let mut solution =
            Solution { etas: Rows::new(units + 1, self.etas.stride()), terms: &inverse * own_terms };
        // Measured from the first island's, the parameters that W does not touch are zero.
        solution.etas.row_mut(0).copy_from_slice(self.etas.row(0));
        for island in 1..count {
            let mut offset = self.etas.row(island).to_vec();
            add_scaled(&mut offset, -1.0, self.etas.row(0));
            (0..=units)
                .for_each(|row| add_scaled(solution.etas.row_mut(row), inverse[(row, island)], &offset));
        }
        let mut strays = Strays::new(&Vec::from_iter(wiring.iter().map(|wire| wire.0.unit)), &codes);
        let nearest = self
            .divergences
            .iter()
            .copied()
            .filter(|&divergence| divergence > 0.0)
            .fold(f64::INFINITY, f64::min);
        let (mut target, mut best) = (-MARGIN.0 - MARGIN.1 * nearest, (0.0, None));
        let (mut record, mut due) = (f64::INFINITY, PATIENCE);
        for round in 0..ROUNDS {
            let log_mass = |state| self.log_mass(&solution, &switched(state));
            let top = |ranked: &[(f64, u64)]| ranked.first().map_or(f64::NEG_INFINITY, |state| state.0);
            strays.search(CLIMBS.0, &log_mass);
            let mut worst = strays.ranked(&log_mass);
            if top(&worst) < best.0 && strays.search(CLIMBS.1, &log_mass) {
                worst = strays.ranked(&log_mass);
            }
            let highest = top(&worst);
            match highest < best.0 {
                true => best = (highest, Some(solution.clone())),
                false => target = (0.7 * target).min(-MARGIN.0),
            }
            if highest < record - 0.1 * highest.abs() {
                (record, due) = (highest, round + PATIENCE);
            }
            if highest < target / 2.0 || round >= due {
                break;
            }
            for state in worst.iter().take(WORST).cycle().take(PROJECTIONS).map(|state| switched(state.1)) {
                self.project(&mut solution, &state, &(&free * &state), target);
            }
        }

        best.1
    }

    /// It is infinite if a parameter is outside its domain.
    fn log_mass(&self, solution: &Solution, state: &DVector<f64>) -> f64 {
        let eta = solution.eta(state);
        let is_valid = self.bounded.iter().all(|&(position, domain)| domain.holds_strictly(eta[position]));
        Some(solution.terms.dot(state) + self.layer.log_partition(&eta))
            .filter(|mass| is_valid && !mass.is_nan())
            .unwrap_or(f64::INFINITY)
    }

    /// Moves along a `direction` that leaves the islands' states alone: first into each domain, then down to `target`.
    fn project(&self, solution: &mut Solution, state: &DVector<f64>, direction: &DVector<f64>, target: f64) {
        let (length, eta, mut slopes) = (direction.norm_squared(), solution.eta(state), self.centre.clone());
        if length < 1e-9 {
            return;
        }
        for &(p, domain) in &self.bounded {
            let own = || (0..self.shares.len()).map(|island| self.etas.row(island)[p]);
            let (low, high) = (
                own().fold(f64::INFINITY, f64::min).midpoint(domain.0),
                own().fold(f64::NEG_INFINITY, f64::max).midpoint(domain.1),
            );
            let excess = eta[p] - eta[p].max(low).min(high);
            direction
                .iter()
                .enumerate()
                .for_each(|(row, part)| solution.etas.row_mut(row)[p] -= part * excess / length);
        }
        let excess = self.log_mass(solution, state) - target;
        self.layer.write_means(&solution.eta(state), &mut slopes);
        add_scaled(&mut slopes, -1.0, &self.centre);
        let step = Vec::from_iter(slopes.iter().zip(&self.metric).map(|(slope, metric)| slope * metric));
        // A term of the exponent is as cheap to move as the parameters of a state a third of the way to an island.
        let price = self.divergences.mean() / 20.0;
        let size = excess / (length * (dot(&step, &slopes) + price));
        for (row, part) in direction.iter().enumerate().filter(|_| size > 0.0 && size.is_finite()) {
            add_scaled(solution.etas.row_mut(row), -size * part, &step);
            solution.terms[row] += size * part * (dot(&step, &self.centre) - price);
        }
    }
}

impl Solution {
    fn eta(&self, state: &DVector<f64>) -> Vec<f64> {
        let mut eta = vec![0.0; self.etas.stride()];
        state
            .iter()
            .enumerate()
            .filter(|entry| *entry.1 > 0.0)
            .for_each(|(row, _)| add_scaled(&mut eta, 1.0, self.etas.row(row)));
        eta
    }

    fn write(&self, wiring: &[Wire], parameters: &mut Parameters<f64>) -> bool {
        let (layout, mut solved) = (parameters.visible.layout.clone(), parameters.clone());
        layout.positions().for_each(|position| solved.visible.bias[position] = self.etas.row(0)[position]);
        let scaled = parameters.hidden.layout.scaled_by_total();
        for (row, &(switch, _)) in (1..).zip(wiring) {
            let Switch { position: unit, statistics: [off, on], log_bases: [off_base, on_base], .. } = switch;
            let total =
                layout.total.filter(|_| scaled.contains(&unit)).map_or(1.0, |at| self.etas.row(0)[at]);
            // Each category without a switch is one more copy of the unit's off state.
            let wired = wiring.iter().filter(|(other, _)| other.unit == switch.unit).count();
            let copies = (parameters.hidden.layout.units[switch.unit].len() - wired).max(1) as f64;
            solved.hidden.bias[unit] =
                (self.terms[row] + copies.ln() - on_base + off_base) / (on - off) / total;
            for &position in &layout.coupled_order {
                let weight = self.etas.row(row)[position] / (on - off);
                solved.set_weight(Side::Visible, position, unit, weight);
                solved.visible.bias[position] -= weight * off;
            }
        }
        let is_valid = check(&solved, None).is_ok();
        if is_valid {
            *parameters = solved;
        }
        is_valid
    }
}
