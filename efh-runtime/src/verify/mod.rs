//! Checks each line of a family's declaration against its definition: support, statistics and base measure.

mod definition;
mod formulas;
mod points;
mod quadrature;
mod sampler;

use std::f64::consts::{PI, TAU};

pub use definition::Definition;
use formulas::{Formulas, Point};

use crate::contract::{ScalarFamily, Support};
use crate::numeric::Stream;
use crate::{Error, ErrorKind, Result};

/// Relative to 1 plus the size of the right value. The quadrature is good to about 1e-9.
const TOLERANCE: f64 = 1e-6;
/// The same near the ends of the domain, where a density is all but infinite and the quadrature less good.
const OUTER_TOLERANCE: f64 = 1e-4;
/// A mean that still gathers weight beyond this is infinite, or out of the quadrature's reach.
const FAR_TAIL: f64 = 1e30;
const SEED: u64 = 0;

/// The body of a family's `verify()`.
pub fn verify<F: ScalarFamily<K>, const K: usize>(family: F) -> Result<()> {
    Formulas::of(family).verify()
}

impl Formulas {
    /// A line is checked only after those that it may be written in.
    fn verify(&self) -> Result<()> {
        self.check_definition()?;
        let outer = points::towards_ends(&self.family).map(|eta| Ok((eta, self.define(eta)?)));
        let outer = outer.collect::<Result<Vec<_>>>()?;
        let members = points::inside(&self.family).map(|eta| Ok((eta, self.define(eta)?)));
        let members = members.collect::<Result<Vec<_>>>()?;
        let checks = [
            Self::check_terms,
            Self::check_log_partition,
            Self::check_moments,
            Self::check_mean,
            Self::check_sample,
        ];
        for check in checks {
            members.iter().try_for_each(|(eta, definition)| check(self, *eta, definition))?;
        }
        // A formula with a branch, or a series cut short, may be right only near the middle.
        let is_far = |(eta, Definition { log_partition: right, .. }): &&(Point, Definition)| {
            let error = ((self.log_partition)(*eta) - right).abs();
            error.is_nan() || error > OUTER_TOLERANCE * (1.0 + right.abs())
        };
        outer
            .iter()
            .filter(is_far)
            .try_for_each(|(eta, definition)| self.check_log_partition(*eta, definition))
    }

    fn check_definition(&self) -> Result<()> {
        for x in points::values(self.family.support) {
            let line = if (self.statistics)(x).iter().any(|statistic| !statistic.is_finite()) {
                "statistics"
            } else if (self.log_base)(x).is_nan() {
                "log_base"
            } else {
                continue;
            };
            let cause = format!("`{line}` of `{}` gives no finite number at x = {x}", self.family.name);
            return Err(Error::new(ErrorKind::Declaration, cause, "correct it, or narrow the support"));
        }
        Ok(())
    }

    fn define(&self, eta: Point) -> Result<Definition> {
        Definition::new(self.family.support, &|x| self.exponent(eta, x)).map_err(|_| {
            let remedy = "bound the parameters to where the total is finite";
            self.wrong("domain", eta, "admits a density whose total is infinite", remedy)
        })
    }

    fn check_terms(&self, eta: Point, _: &Definition) -> Result<()> {
        let terms = (self.terms)(eta);
        if terms.iter().any(|term| !term.is_finite()) {
            let problem = format!("gives {:?}", self.used(&terms));
            return Err(self.wrong("terms", eta, &problem, "make each term finite over the whole domain"));
        }
        self.check_inverse("from_terms", eta, (self.from_terms)(terms), "make it and `terms` undo each other")
    }

    fn check_log_partition(&self, eta: Point, definition: &Definition) -> Result<()> {
        let remedy = "write the logarithm of the total of exp(log_base + parameters · statistics)";
        self.compare("log_partition", eta, (self.log_partition)(eta), definition.log_partition, remedy)
    }

    fn check_moments(&self, eta: Point, _: &Definition) -> Result<()> {
        let remedy = "write the parameters at which the statistics have these means, or remove the line";
        self.check_inverse("from_moments", eta, (self.from_moments)((self.mean)(eta)), remedy)
    }

    fn check_mean(&self, eta: Point, definition: &Definition) -> Result<()> {
        let Some(declared) = (self.expected_value)(eta) else { return Ok(()) };
        if self.family.support == Support::Circle {
            let (sine, cosine) = (definition.expectation(f64::sin), definition.expectation(f64::cos));
            if sine.hypot(cosine) < TOLERANCE.sqrt() {
                return Ok(());
            }
            let nearest_turn = declared + (sine.atan2(cosine) - declared + PI).rem_euclid(TAU) - PI;
            return self.compare("mean", eta, declared, nearest_turn, "write the mean direction");
        }
        if definition.expectation(|x| if x.abs() > FAR_TAIL { x.abs() } else { 0.0 }) > TOLERANCE / 10.0 {
            return Ok(());
        }
        self.compare("mean", eta, declared, definition.expectation(|x| x), "write E[x], or remove the line")
    }

    fn check_sample(&self, eta: Point, definition: &Definition) -> Result<()> {
        let distribution = definition.distribution();
        for (place, sampler) in (0..).zip(&self.samplers) {
            let stream = Stream::new(SEED, [eta[0].to_bits(), place, 0]);
            sampler::test(self, sampler, eta, &distribution, stream).map_err(|problem| {
                let problem = format!("{problem} (in {})", sampler.lanes);
                self.wrong("sample", eta, &problem, "write an exact draw from the family")
            })?;
        }
        Ok(())
    }

    fn check_inverse(&self, line: &str, eta: Point, found: Option<Point>, remedy: &str) -> Result<()> {
        match found {
            Some(found) if !found.iter().zip(eta).all(|(&found, eta)| is_close(found, eta)) => {
                Err(self.wrong(line, eta, &format!("leads back to {:?}", self.used(&found)), remedy))
            }
            _ => Ok(()),
        }
    }

    fn compare(&self, line: &str, eta: Point, declared: f64, right: f64, remedy: &str) -> Result<()> {
        if is_close(declared, right) {
            return Ok(());
        }
        Err(self.wrong(line, eta, &format!("gives {declared:.7}, and the definition {right:.7}"), remedy))
    }

    fn wrong(&self, line: &str, eta: Point, problem: &str, remedy: &str) -> Error {
        let (name, eta) = (&self.family.name, self.used(&eta));
        let cause = format!("`{line}` of `{name}` is wrong: at the parameters {eta:.2?} it {problem}");
        Error::new(ErrorKind::Declaration, cause, remedy)
    }
}

fn is_close(found: f64, right: f64) -> bool {
    right.is_finite() && (found - right).abs() <= TOLERANCE * (1.0 + right.abs())
}
