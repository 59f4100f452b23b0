//! The states of a finite layer, by number.

use crate::layer::Layout;

impl Layout {
    /// The number of states, if it is finite. It may be too large for an integer.
    pub(crate) fn states(&self) -> Option<f64> {
        self.units.iter().map(|unit| unit.states().map(|states| states as f64)).product::<Option<f64>>()
    }

    /// Writes the cells of a state. The first unit changes fastest.
    pub(crate) fn write_state(&self, mut number: usize, cells: &mut [f64]) {
        for (unit, cell) in self.units.iter().zip(cells) {
            let states = unit.states().unwrap_or(1);
            *cell = unit.state(number % states);
            number /= states;
        }
    }
}
