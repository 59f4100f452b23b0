//! Comparisons that collect every miss, so that one run shows them all.

#[derive(Default)]
pub struct Misses {
    found: Vec<String>,
    compared: usize,
}

impl Misses {
    /// Allows an error of `tolerance` × max(1, |value|).
    pub fn compare(&mut self, what: &str, got: &[f64], expected: &[f64], tolerance: f64) {
        assert_eq!(got.len(), expected.len(), "{what}: the number of values");
        for (index, (&got, &expected)) in got.iter().zip(expected).enumerate() {
            self.within(&format!("{what}[{index}]"), got, expected, tolerance * expected.abs().max(1.0));
        }
    }

    pub fn within(&mut self, what: &str, got: f64, expected: f64, allowed: f64) {
        self.compared += 1;
        let agrees = (got - expected).abs() <= allowed;
        if !agrees {
            self.found.push(format!("{what} is {got:e}, not {expected:e} ± {allowed:e}"));
        }
    }

    pub fn assert_none(self) {
        assert!(self.compared > 0, "nothing was compared");
        assert!(self.found.is_empty(), "{} misses:\n{}", self.found.len(), self.found.join("\n"));
    }
}
