//! An axis for any finite numbers. plotters' own search for ticks may not end on a huge or a tiny range.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use super::{extremes, share};

/// Values that differ by less than this share of their size are drawn as equal.
const RESOLUTION: f64 = 1e-13;

/// So are values that differ by less than this, as the steps between them would underflow.
const LEAST_SPAN: f64 = 1e-300;

/// The share of the values' span that is left free at each end.
const MARGIN: f64 = 0.04;

const MOST_STEPS: f64 = 8.0;

#[derive(Clone)]
pub(super) struct Axis {
    low: f64,
    high: f64,
    /// Ticks are at the multiples of `digit` × 10^`exponent`.
    digit: i64,
    exponent: i32,
}

impl Axis {
    /// There is at least one value, and all are finite. Whole numbers get whole ticks.
    pub fn covering(values: impl Iterator<Item = f64> + Clone) -> Self {
        let (low, high) = extremes(values.clone());
        let size = low.abs().max(high.abs());
        let least_step = if values.into_iter().all(|value| value.fract() == 0.0) { 1.0 } else { 0.0 };
        let margin = match high - low > LEAST_SPAN.max(size * RESOLUTION) {
            true => high * MARGIN - low * MARGIN,
            false if size > LEAST_SPAN => size * MARGIN,
            false => 1.0,
        };
        let (low, high) = ((low - margin).max(f64::MIN), (high + margin).min(f64::MAX));
        let step = (high / MOST_STEPS - low / MOST_STEPS).max(least_step);
        let exponent = step.log10().floor() as i32;
        let digit = [1, 2, 5].into_iter().find(|&digit| decimal(digit, exponent) >= step);
        let (digit, exponent) = digit.map_or((1, exponent + 1), |digit| (digit, exponent));
        Self { low, high, digit, exponent }
    }

    /// Every `stride`th tick, counted from zero so that the round ones stay.
    fn ticks(&self, stride: i64) -> Vec<f64> {
        let step = decimal(self.digit, self.exponent);
        let multiples = (self.low / step).floor() as i64..=(self.high / step).ceil() as i64;
        let ticks = multiples
            .filter(|multiple| multiple % stride == 0)
            .map(|multiple| decimal(multiple * self.digit, self.exponent));
        ticks.filter(|tick| (self.low..=self.high).contains(tick)).collect()
    }

    fn label(&self, tick: f64) -> String {
        match self.exponent {
            exponent @ -5..=5 => format!("{tick:.*}", (-exponent).max(0) as usize),
            _ if tick == 0.0 => "0".to_owned(),
            _ => format!("{tick:e}"),
        }
    }

    /// The characters in the longest label.
    pub fn label_length(&self) -> usize {
        self.ticks(1).into_iter().map(|tick| self.label(tick).len()).max().unwrap_or(0)
    }
}

/// The `f64` nearest to a decimal number, which prints as that number. A product could be one bit off.
fn decimal(digits: i64, exponent: i32) -> f64 {
    format!("{digits}e{exponent}").parse().unwrap_or(f64::NAN)
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, &value: &f64, (start, end): (i32, i32)) -> i32 {
        start + (share(value, self.low, self.high) * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let most = hint.max_num_points();
        let stride = self.ticks(1).len().div_ceil(most.max(1)).max(1);
        self.ticks(stride as i64).into_iter().take(most).collect()
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, &tick: &f64) -> String {
        self.label(tick)
    }
}
