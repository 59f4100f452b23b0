//! Rubin's rules.

use std::f64::consts::FRAC_PI_2;
use std::fmt;
use std::ops::RangeInclusive;

use efh_runtime::Result;
use efh_runtime::error::require;

/// One estimate from those of several imputations, by Rubin's rules.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pooled {
    /// The mean of the estimates.
    pub estimate: f64,
    /// The root of their mean variance plus (1 + 1/m) times the variance between them.
    pub standard_error: f64,
    /// Those of Student's t. They are infinite if the estimates agree.
    pub degrees_of_freedom: f64,
    /// The share of the variance that is due to the gaps.
    pub share_from_gaps: f64,
}

impl Pooled {
    /// Pools each imputation's estimate and its standard error.
    ///
    /// # Errors
    /// There are fewer than two, a number is not finite, or a standard error is negative.
    pub fn of(estimates: impl IntoIterator<Item = (f64, f64)>) -> Result<Self> {
        let estimates = Vec::from_iter(estimates);
        require(
            estimates.len() > 1,
            "the number of estimates",
            estimates.len(),
            "give one for each of at least 2 imputations",
        )?;
        for &(estimate, error) in &estimates {
            require(estimate.powi(2).is_finite(), "an estimate", estimate, "give finite numbers")?;
            require(
                error >= 0.0 && error.powi(2).is_finite(),
                "a standard error",
                error,
                "give finite numbers from 0 up",
            )?;
        }
        let count = estimates.len() as f64;
        let mean =
            |term: &dyn Fn(&(f64, f64)) -> f64| estimates.iter().map(|own| term(own) / count).sum::<f64>();
        let estimate = mean(&|own| own.0);
        let between = mean(&|own| (own.0 - estimate).powi(2)) * (count + 1.0) / (count - 1.0);
        let variance = mean(&|own| own.1 * own.1) + between;
        let share_from_gaps = if between > 0.0 { between / variance } else { 0.0 };
        Ok(Self {
            estimate,
            standard_error: variance.sqrt(),
            degrees_of_freedom: (count - 1.0) / share_from_gaps.powi(2),
            share_from_gaps,
        })
    }

    /// The confidence interval at a level such as 0.95.
    ///
    /// # Errors
    /// The level is not between 0 and 1.
    pub fn interval(&self, level: f64) -> Result<RangeInclusive<f64>> {
        require(level > 0.0 && level < 1.0, "the level", level, "use a share between 0 and 1, such as 0.95")?;
        let reach = student_bound(level, self.degrees_of_freedom.min(1e8)) * self.standard_error;
        Ok(self.estimate - reach..=self.estimate + reach)
    }
}

impl fmt::Display for Pooled {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{1:.0$} ± {2:.0$}",
            formatter.precision().unwrap_or(4),
            self.estimate,
            self.standard_error
        )
    }
}

/// The value that |t| stays below with this probability. The angle atan(t/√ν) has a density in proportion to cos^(ν − 1).
fn student_bound(level: f64, freedom: f64) -> f64 {
    const PANELS: usize = 4096;
    let width = FRAC_PI_2.min(12.0 / freedom.sqrt()) / PANELS as f64;
    let masses =
        Vec::from_iter((0..PANELS).map(|panel| ((panel as f64 + 0.5) * width).cos().powf(freedom - 1.0)));
    let (mut left, mut panel) = (level * masses.iter().sum::<f64>(), 0);
    while panel + 1 < PANELS && left > masses[panel] {
        (left, panel) = (left - masses[panel], panel + 1);
    }
    freedom.sqrt() * ((panel as f64 + (left / masses[panel]).min(1.0)) * width).tan()
}
