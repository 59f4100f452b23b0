//! The states of a finite layer, by number.

use super::Layout;

/// The most terms in a sum for log Z: states times the other layer's statistics. It takes about a minute.
pub const MOST_TERMS: u64 = 1 << 34;

impl Layout {
    /// The number of states, if it is finite. It may be too large for an integer.
    pub fn states(&self) -> Option<f64> {
        self.units.iter().map(|unit| unit.states().map(|states| states as f64)).product::<Option<f64>>()
    }

    /// Writes the cells of a state. The first unit changes fastest.
    pub fn write_state(&self, mut number: usize, cells: &mut [f64]) {
        for (unit, cell) in self.units.iter().zip(cells) {
            let states = unit.states().unwrap_or(1);
            *cell = unit.state(number % states);
            number /= states;
        }
    }
}
