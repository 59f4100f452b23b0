//! Rows as their statistics and regressors, with equal rows joined and those of equal covariates adjacent.

use std::cmp::Ordering;

use efh_runtime::contract::Side;
use efh_runtime::parameters::Layer;
use efh_runtime::units::Layout;
use efh_runtime::{Error, ErrorKind, Result};

use crate::covariates::Conditional;
use crate::data::{Amount, Dataset, Supply};
use crate::missing::Gaps;
use crate::source::{Input, Source};

/// The order of the fields is that of sorting.
#[derive(Clone, PartialEq, PartialOrd)]
pub(super) struct Case {
    pub regressors: Box<[f64]>,
    /// That of its counts, or else 1.
    pub total: f64,
    /// The statistics that are not zero.
    pub entries: Box<[(usize, f64)]>,
    /// The units that are missing.
    pub missing: Box<[usize]>,
    pub log_base: f64,
}

impl Case {
    pub fn new(layout: &Layout, gaps: &Gaps, regressors: &[f64]) -> Self {
        let entries =
            gaps.observed[layout.statistics()].iter().copied().enumerate().filter(|entry| entry.1 != 0.0);
        Self {
            regressors: regressors.into(),
            total: layout.total.map_or(1.0, |at| gaps.observed[at]),
            entries: entries.collect(),
            missing: gaps.missing[..].into(),
            log_base: gaps.log_base,
        }
    }
}

pub(super) struct Cases {
    pub cases: Vec<Case>,
    /// The observations that each stands for.
    pub weights: Vec<f64>,
}

impl Cases {
    pub fn join(rows: &mut Vec<(Case, f64)>) {
        rows.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal));
        rows.dedup_by(|next, kept| {
            next.0 == kept.0 && {
                kept.1 += next.1;
                true
            }
        });
    }

    pub fn joined(mut rows: Vec<(Case, f64)>) -> Self {
        Self::join(&mut rows);
        let (cases, weights) = rows.into_iter().unzip();
        Self { cases, weights }
    }

    /// The `layer` has the origins, and the `scale` is that of [`frequency_scale`].
    pub fn of(given: &Conditional, layer: &Layer<f64>, data: &Dataset, scale: f64) -> Result<Self> {
        let (layout, regressors) = (given.model.layout(Side::Visible), given.design.read(data)?);
        let source = Source::new(data.raw(), (&given.model.schema, None), layer, Default::default())?;
        let (mut gaps, mut cells, mut rows) = (Gaps::new(layout), vec![0.0; layout.columns], Vec::new());
        for row in source.counted_rows() {
            source.read_cells(row, &mut cells);
            gaps.set(layer, &cells);
            if gaps.missing.len() == layout.units.len() {
                continue;
            }
            if let Some(unit) = gaps.partial.first().map(|&unit| &layout.units[unit]) {
                let cause =
                    "the row has only some cells of a vector, for which the information is not derived";
                let error =
                    Error::new(ErrorKind::Unavailable, cause, "leave such rows out with `complete_rows`");
                return Err(source.at_column(
                    error.at_row(row),
                    unit.columns.start + gaps.absent(unit).next().unwrap_or(0),
                ));
            }
            gaps.log_base += source.log_density_in_bins(row, layout.columns);
            rows.push((
                Case::new(layout, &gaps, regressors.column(row).as_slice()),
                scale * data.weight(row),
            ));
        }
        Ok(Self::joined(rows))
    }

    pub fn observations(&self) -> Observations<'_> {
        Observations::Held(&self.cases, &self.weights)
    }
}

/// Weights count observations, unless they add up to less than the rows and so are shares.
pub(super) fn frequency_scale(rows: Supply<'_>) -> Result<f64> {
    let Amount { weight, rows } = rows.mean(&|_| Ok(0.0))?.1;
    Ok((rows as f64 / weight).max(1.0))
}

pub(super) type Visit<'v> = &'v mut dyn FnMut(&[Case], &[f64]);

#[derive(Clone, Copy)]
pub(super) enum Observations<'a> {
    Held(&'a [Case], &'a [f64]),
    /// Each pass reads them again.
    Streamed(Supply<'a>, &'a (dyn Fn(&Dataset) -> Result<Cases> + Sync)),
}

impl Observations<'_> {
    pub fn each(self, visit: Visit<'_>) -> Result<()> {
        match self {
            Self::Held(cases, weights) => {
                visit(cases, weights);
                Ok(())
            }
            Self::Streamed(rows, read) => {
                rows.each(&mut |data| read(data).map(|own| visit(&own.cases, &own.weights)))
            }
        }
    }
}
