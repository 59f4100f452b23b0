//! The M-step of a scalar unit whose components share some parameters, by Newton's method.
//!
//! For given shared parameters each component's own are a small problem of their own, so the outer
//! iteration runs on the shared ones alone, with the Schur complements as its Hessian.

use efh_runtime::contract::MAX_STATISTICS;
use efh_runtime::matrix::Rows;
use efh_runtime::units::Unit;

use crate::newton;
use crate::newton::{Expansion, Matched, Point};

/// `moments` has a row for each component, whose uncoupled entries are pooled over all of them.
pub(super) fn solve(unit: &Unit, weights: &[f64], moments: &Rows<f64>, etas: &mut Rows<f64>) -> Matched {
    let (statistics, size) = (&unit.family.statistics, unit.len());
    let is_own: [bool; MAX_STATISTICS] =
        std::array::from_fn(|a| statistics.get(a).is_some_and(|statistic| statistic.coupled));
    let domains = |own: bool| -> [_; MAX_STATISTICS] {
        std::array::from_fn(|a| {
            statistics.get(a).filter(|statistic| statistic.coupled == own).map(|statistic| statistic.domain)
        })
    };
    let point = |row: &[f64]| {
        let mut point = Point::default();
        unit.gather(row, &mut point);
        point
    };
    let mut shared = point(etas.row(0));
    let mut profile = |shared: &Point| {
        let mut total = Expansion::default();
        for (component, weight) in weights.iter().enumerate() {
            let (target, old) = (point(moments.row(component)), point(etas.row(component)));
            let mut eta: Point = std::array::from_fn(|a| if is_own[a] { old[a] } else { shared[a] });
            let mut expand = |eta: &Point| newton::cross_entropy(unit, eta, &target);
            newton::minimise(&mut eta, &domains(true), &mut expand);
            let here = expand(&eta);
            if here.value.is_finite() {
                unit.scatter(&eta, etas.row_mut(component));
            }
            total.value += weight * here.value;
            for a in (0..size).filter(|&a| !is_own[a]) {
                total.gradient[a] += weight * here.gradient[a];
                let response = newton::solve_free(&here.hessian, &is_own, &here.hessian[a]);
                for b in (0..size).filter(|&b| !is_own[b]) {
                    let explained: f64 =
                        response.iter().zip(&here.hessian[b]).map(|(left, right)| left * right).sum();
                    total.hessian[a][b] += weight * (here.hessian[a][b] - explained);
                }
            }
        }
        total
    };
    let matched = newton::minimise(&mut shared, &domains(false), &mut profile);
    // The last point that was tried need not be the one that was kept.
    profile(&shared);
    matched
}
