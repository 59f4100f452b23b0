//! The states of some switches that stand for no island. Those of a few switches are listed, and others searched.

use std::collections::BTreeSet;

use efh_runtime::numeric::{Draws, Stream};

use crate::batch::Purpose;

/// The most switches whose states are all listed.
const LISTED: usize = 9;

/// A state has a bit for each switch.
pub(super) struct Strays<'a> {
    /// The islands' states.
    codes: &'a [u64],
    /// For each switch, those that go off when it goes on.
    rivals: Vec<u64>,
    known: BTreeSet<u64>,
    stream: Stream,
}

impl<'a> Strays<'a> {
    /// Each switch comes as the index of its unit.
    pub fn new(units: &[usize], codes: &'a [u64]) -> Self {
        let switches = || 0..units.len();
        let rivals = switches().map(|own| {
            switches()
                .filter(|&other| other != own && units[other] == units[own])
                .map(|other| 1_u64 << other)
                .sum()
        });
        let mut this = Self {
            codes,
            rivals: rivals.collect(),
            known: BTreeSet::new(),
            stream: Purpose::Start.stream(0, 0, 0),
        };
        if units.len() <= LISTED {
            this.known = (0..1 << units.len())
                .map(|state| this.possible(state))
                .filter(|state| !codes.contains(state))
                .collect();
        }
        this
    }

    /// Those that are known, from the highest log-mass down.
    pub fn ranked(&self, log_mass: &dyn Fn(u64) -> f64) -> Vec<(f64, u64)> {
        let mut ranked = Vec::from_iter(self.known.iter().map(|&state| (log_mass(state), state)));
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked
    }

    /// Climbs from so many blends of islands, one switch at a time, and keeps the summits. Returns whether any is new.
    pub fn search(&mut self, starts: usize, log_mass: &dyn Fn(u64) -> f64) -> bool {
        let (codes, count, before) = (self.codes, self.rivals.len(), self.known.len());
        let height = |state| if codes.contains(&state) { f64::NEG_INFINITY } else { log_mass(state) };
        for start in (0..starts).filter(|_| count > LISTED) {
            let mut pick = |among: usize| (self.stream.uniform() * among as f64) as usize;
            let blend =
                (0..=start % codes.len()).fold(1 << pick(count), |state, _| state ^ codes[pick(codes.len())]);
            let (mut switch, mut state, mut tried) = (pick(count), self.possible(blend), 0);
            let mut here = height(state);
            while tried < count {
                let next = self.turned(state, switch);
                let there = height(next);
                (state, here, tried) = if there > here { (next, there, 1) } else { (state, here, tried + 1) };
                switch = (switch + 1) % count;
            }
            self.known.extend((!codes.contains(&state)).then_some(state));
        }
        self.known.len() > before
    }

    fn turned(&self, state: u64, switch: usize) -> u64 {
        (state & !self.rivals[switch]) ^ (1 << switch)
    }

    /// Of the rivals that are on, the last stays so.
    fn possible(&self, state: u64) -> u64 {
        (0..self.rivals.len())
            .filter(|switch| state >> switch & 1 == 1)
            .fold(0, |state, switch| self.turned(state, switch))
    }
}
