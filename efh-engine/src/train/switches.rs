//! The hidden units that have two values.

use efh_runtime::units::{Layout, Unit};

#[derive(Clone, Copy)]
pub(super) struct Switch {
    pub position: usize,
    /// Its statistic and its ln r, when off and when on.
    pub statistics: [f64; 2],
    pub log_bases: [f64; 2],
}

impl Switch {
    pub fn all(hidden: &Layout) -> Vec<Self> {
        hidden.units.iter().filter_map(Self::of).filter(|own| own.position < hidden.coupled).collect()
    }

    fn of(unit: &Unit) -> Option<Self> {
        let values = unit.family.support.two_values().filter(|_| unit.len() == 1)?;
        let statistics = values.map(|value| {
            let mut statistic = [0.0];
            unit.statistics(&[value], &mut statistic);
            statistic[0]
        });
        let (position, log_bases) =
            (unit.positions().next()?, values.map(|value| unit.family.log_base(&[value])));
        (statistics[0] != statistics[1]).then_some(Self { position, statistics, log_bases })
    }
}
