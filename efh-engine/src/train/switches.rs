//! The hidden units that can stand for a cluster, and that chains cannot change once they do.
//!
//! Strong weights hold a unit at an end of its range, or in one category.

use std::ops::Range;

use efh_runtime::contract::{Form, Interval, Support};
use efh_runtime::numeric::{Draws, Float, Stream};
use efh_runtime::units::{Layout, Unit};

/// A hidden statistic with two ends: that of a bounded unit, or one category of a unit.
#[derive(Clone, Copy)]
pub(super) struct Switch {
    /// No two switches of one unit are on together.
    pub unit: usize,
    pub position: usize,
    /// Its statistic and its ln r, when off and when on.
    pub statistics: [f64; 2],
    pub log_bases: [f64; 2],
}

impl Switch {
    /// A categorical unit is in its first category when all its switches are off.
    pub fn all(hidden: &Layout) -> Vec<Self> {
        let each = Turn::all(hidden).into_iter().flat_map(|turn| match turn {
            Turn::Over(switch) => vec![switch],
            Turn::Round(unit, categories) => Vec::from_iter(categories.skip(1).map(|position| Self {
                unit,
                position,
                statistics: [0.0, 1.0],
                log_bases: [0.0; 2],
            })),
        });
        each.collect()
    }

    fn of_ends(index: usize, unit: &Unit) -> Option<Self> {
        let is_x = unit.family.statistics[0].form == Form::Identity;
        let ends = unit.family.support.two_values().or(match unit.family.support {
            Support::Integers(Interval(low, high)) | Support::Reals(Interval(low, high)) if is_x => {
                Some([low, high])
            }
            Support::List(&[low, .., high]) if is_x => Some([low, high]),
            _ => None,
        });
        let ends = ends.filter(|ends| unit.len() == 1 && ends.iter().all(|end| end.is_finite()))?;
        let statistics = ends.map(|end| {
            let mut statistic = [0.0];
            unit.statistics(&[end], &mut statistic);
            statistic[0]
        });
        let log_bases = ends.map(|end| unit.family.log_base(&[end]));
        (statistics[0] != statistics[1] && log_bases.iter().all(|base| base.is_finite())).then_some(Self {
            unit: index,
            position: unit.parts[0].start,
            statistics,
            log_bases,
        })
    }
}

/// A change of one unit's state that is as likely as the change back.
#[derive(Clone)]
pub(super) enum Turn {
    /// To the other end, or as far from that as the state is from this one.
    Over(Switch),
    /// To another of the categories at these positions, for the unit with this index.
    Round(usize, Range<usize>),
}

impl Turn {
    pub fn all(hidden: &Layout) -> Vec<Self> {
        let coupled =
            hidden.units.iter().enumerate().filter(|(_, unit)| unit.parts[0].start < hidden.coupled);
        Vec::from_iter(coupled.filter_map(|(index, unit)| match unit.family.support {
            Support::Categories => (unit.len() > 1).then(|| Self::Round(index, unit.parts[0].clone())),
            _ => Switch::of_ends(index, unit).map(Self::Over),
        }))
    }

    /// The log-odds of the likeliest end or category against the next, in a row of hidden parameters.
    pub fn certainty<T: Float>(&self, eta: &[T]) -> f64 {
        match self {
            Self::Over(Switch { position, statistics: [off, on], .. }) => {
                (eta[*position].to_f64() * (on - off)).abs()
            }
            Self::Round(_, categories) => {
                let etas = eta[categories.clone()].iter().map(|eta| eta.to_f64());
                let [first, second] = etas.fold([f64::NEG_INFINITY; 2], |[first, second], eta| {
                    [first.max(eta), second.max(first.min(eta))]
                });
                first - second
            }
        }
    }

    /// Changes a row of hidden statistics, and returns the gain in its ln r.
    pub fn apply<T: Float>(&self, hidden: &Layout, state: &mut [T], stream: &mut Stream) -> f64 {
        let &Switch { unit, position, statistics, log_bases } = match self {
            Self::Over(switch) => switch,
            Self::Round(_, categories) => {
                let steps = 1 + (stream.uniform() * (categories.len() - 1) as f64) as usize;
                state[categories.clone()].rotate_right(steps);
                return 0.0;
            }
        };
        let (family, old) = (&hidden.units[unit].family, state[position]);
        let (new, gain) = match statistics.iter().position(|&end| old == T::from_f64(end)) {
            Some(end) => (statistics[1 - end], log_bases[1 - end] - log_bases[end]),
            // A list need not hold the mirror image of its inner values.
            None if matches!(family.support, Support::List(_)) => return 0.0,
            None => {
                let mirrored = statistics[0] + statistics[1] - old.to_f64();
                (mirrored, family.log_base(&[mirrored]) - family.log_base(&[old.to_f64()]))
            }
        };
        state[position] = T::from_f64(new);
        gain
    }
}
