//! What one pass keeps of a column's numbers.

use efh_runtime::numeric::{Draws, Stream};
use efh_runtime::{Error, ErrorKind, Result};

use super::{Bins, MOST_DECIMALS, cut, scale};

/// The most values that bins are cut from.
const SAMPLE: usize = 1 << 15;
/// Steps of the last decimal can be counted, and halved, up to here.
const MOST_STEPS: f64 = (1_u64 << 50) as f64;
/// The squares of distances must be finite.
const LARGEST: f64 = 1e140;

/// An even sample of a column's numbers, with what holds for them all.
#[derive(Clone)]
#[doc(hidden)]
pub struct Tally {
    /// Each value with its weight.
    sample: Vec<(f64, f64)>,
    pub count: usize,
    pub least: f64,
    pub greatest: f64,
    decimals: u8,
    stream: Stream,
}

impl Default for Tally {
    fn default() -> Self {
        let (least, greatest) = (f64::INFINITY, f64::NEG_INFINITY);
        Self { sample: Vec::new(), count: 0, least, greatest, decimals: 0, stream: Stream::new(0, [0; 3]) }
    }
}

#[doc(hidden)]
impl Tally {
    pub fn add(&mut self, value: f64, weight: f64) {
        // Adding zero turns −0 into 0.
        let value = value + 0.0;
        (self.count, self.least, self.greatest) =
            (self.count + 1, self.least.min(value), self.greatest.max(value));
        let is_exact = |decimals| (value * scale(Some(decimals))).round() / scale(Some(decimals)) == value;
        while self.decimals <= MOST_DECIMALS && !is_exact(self.decimals) {
            self.decimals += 1;
        }
        if self.count <= SAMPLE {
            self.sample.push((value, weight));
        } else if let Some(kept) = self.sample.get_mut((self.stream.uniform() * self.count as f64) as usize) {
            *kept = (value, weight);
        }
    }

    /// The decimals that write every value exactly, if a few do.
    pub fn decimals(&self) -> Option<u8> {
        let largest = self.least.abs().max(self.greatest.abs());
        Some(self.decimals)
            .filter(|&decimals| decimals <= MOST_DECIMALS && largest * scale(Some(decimals)) < MOST_STEPS)
    }

    /// The sampled values in ascending order, each with its weight.
    pub fn sorted(&self) -> Vec<(f64, f64)> {
        let mut sorted = self.sample.clone();
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        sorted
    }

    /// At most `count` bins. If that many are `required`, those that the data does not fill lie above it.
    pub fn bins(&self, count: usize, required: bool) -> Result<Bins> {
        if self.count == 0 {
            let cause = "the column has no value to cut bins from";
            return Err(Error::new(ErrorKind::Value, cause, "leave it out"));
        }
        if self.least.abs().max(self.greatest.abs()) > LARGEST {
            let cause = format!("the column has a value beyond ±{LARGEST:e}");
            return Err(Error::new(ErrorKind::Value, cause, "rescale it, or make that cell missing"));
        }
        let mut values = self.sorted();
        let mean_weight = values.iter().map(|value| value.1 / values.len() as f64).sum::<f64>();
        values.iter_mut().for_each(|value| value.1 = (value.1 / mean_weight).max(1e-100));
        // The sample may have missed the ends.
        let missed = values.len() as f64 / self.count as f64;
        if values[0].0 > self.least {
            values.insert(0, (self.least, missed));
        }
        if values[values.len() - 1].0 < self.greatest {
            values.push((self.greatest, missed));
        }
        let decimals = self.decimals();
        for value in values.iter_mut().filter(|_| decimals.is_some()) {
            value.0 = (value.0 * scale(decimals)).round();
        }
        Ok(cut::bins(&values, decimals, (count, required)))
    }
}
