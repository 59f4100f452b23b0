//! The probability of each value of one column, given the rest of its row.

use efh_runtime::contract::{MAX_STATISTICS, Side, Support};
use efh_runtime::error::too_large;
use efh_runtime::matrix::dot;
use efh_runtime::numeric::log_sum_exp;
use efh_runtime::parameters::Parameters;
use efh_runtime::units::Unit;
use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::DMatrix;

use super::Model;
use super::impute::PIECE;
use super::incomplete::Incomplete;
use crate::batch::{CHUNK, Pair};
use crate::data::{ColumnKey, Dataset};
use crate::missing::{Job, Posterior, add_probabilities};
use crate::source::Input;
use crate::threads;

/// The most entries in a table of class probabilities.
const MOST_PROBABILITIES: usize = 1 << 30;

impl Model {
    pub fn class_probabilities(&self, data: &Dataset, column: &dyn ColumnKey) -> Result<DMatrix<f64>> {
        let column = self.schema.find(column, self.layout(Side::Visible))?;
        let widened = self
            .column_names()
            .map(|names| data.with_column_for(names, self.schema.place(column)))
            .transpose()?;
        let data = widened.as_ref().unwrap_or(data);
        let (source, parameters) =
            (self.source(Side::Visible, data.raw())?, self.parameters.converted::<f64>());
        let unit = parameters.visible.layout.unit_of(column);
        let Some(values) = unit.states() else {
            let remedy = "choose a column of categories, or use `impute`";
            let error = Error::new(ErrorKind::Unavailable, "the column has no finite list of values", remedy);
            return Err(source.at_column(error, column));
        };
        if values.saturating_mul(data.rows()) > MOST_PROBABILITIES {
            let cause =
                format!("the table would be {} by {values}, and the limit is 2³⁰ probabilities", data.rows());
            return Err(Error::new(ErrorKind::Limit, cause, "give fewer rows at a time"));
        }
        let route = Job::of(&parameters, &source, Some(column)).route(self.inference)?;
        let workspace = |_| {
            let work = route.map(|route| Incomplete::new(self, route).posterior);
            (work, Pair::new(CHUNK.min(values), &parameters), vec![0.0; self.columns(Side::Visible)])
        };
        let mut workspaces: Vec<_> = (0..self.threads_to_infer(data.rows(), route)).map(workspace).collect();
        let (class, mut table) = (Class { parameters: &parameters, unit }, vec![0.0; data.rows() * values]);
        let pieces = table.chunks_mut(PIECE * values).enumerate();
        threads::for_each_with(&mut workspaces, pieces, |(posterior, pair, cells), (piece, table)| {
            for (row, shares) in (piece * PIECE..).zip(table.chunks_exact_mut(values)) {
                source.read_cells(row, cells);
                cells[column] = unit.state(0);
                match posterior.as_mut().filter(|_| cells.iter().any(|cell| cell.is_nan())) {
                    Some(posterior) => class.given_some(posterior, cells, shares),
                    None => class.given_all(pair, cells, shares),
                }
            }
        });
        if let Some(index) = table.iter().position(|share| !share.is_finite()) {
            return Err(too_large::<f64>("a result").at_row(index / values));
        }
        Ok(DMatrix::from_row_slice(data.rows(), values, &table))
    }
}

/// A row is read once, with the unit's first value. Every other value then only shifts λ̂.
struct Class<'a> {
    parameters: &'a Parameters<f64>,
    unit: &'a Unit,
}

impl Class<'_> {
    fn given_all(&self, pair: &mut Pair<f64>, cells: &[f64], shares: &mut [f64]) {
        let Parameters { visible, hidden, .. } = self.parameters;
        visible.encode(cells, pair.visible.statistics.row_mut(0));
        pair.condition(self.parameters, Side::Hidden, 0..1);
        // The hidden statistics are not needed, and keep that λ̂.
        pair.hidden.statistics.row_mut(0).copy_from_slice(pair.hidden.eta.row(0));
        for (chunk, shares) in shares.chunks_mut(CHUNK).enumerate() {
            for (row, share) in shares.iter_mut().enumerate() {
                let eta = pair.hidden.eta.row_mut(row);
                eta.copy_from_slice(pair.hidden.statistics.row(0));
                *share = self.shift(chunk * CHUNK + row, eta);
                hidden.confine(eta);
            }
            hidden.add_log_partitions(pair.hidden.eta.view(0..shares.len()), shares);
        }
        normalise(shares);
    }

    fn given_some(&self, posterior: &mut Posterior, cells: &mut [f64], shares: &mut [f64]) {
        let Parameters { visible, hidden, .. } = self.parameters;
        posterior.gaps.set(visible, cells);
        if !posterior.is_integrated(&visible.layout) {
            cells[self.unit.columns.start] = f64::NAN;
            posterior.infer(self.parameters, cells);
            return add_probabilities(posterior, self.unit, visible, shares);
        }
        // Under a Gaussian posterior, ln E[exp(shift · g)] is the mean of shift · g plus half its variance.
        posterior.infer(self.parameters, cells);
        let mut shift = vec![0.0; hidden.layout.width];
        for (value, share) in shares.iter_mut().enumerate() {
            shift.fill(0.0);
            let (own, along) = (self.shift(value, &mut shift), |g| dot(&shift, g));
            let mean = along(&posterior.hidden_mean);
            let squares = posterior
                .weighted_states()
                .map(|(state, weight)| weight * (along(posterior.hidden(state)) - mean).powi(2));
            *share = own + mean + squares.sum::<f64>() / 2.0;
        }
        normalise(shares);
    }

    /// Adds to `eta` what a value shifts it by more than the first does, and returns its ln r + θ·f.
    fn shift(&self, value: usize, eta: &mut [f64]) -> f64 {
        let Parameters { visible, hidden, .. } = self.parameters;
        let mut own = self.unit.family.log_base(&[self.unit.state(value)]);
        let mut add = |position: usize, statistic: f64| {
            own += visible.bias[position] * statistic;
            for j in (0..hidden.layout.coupled).filter(|_| position < visible.layout.coupled) {
                eta[j] += self.parameters.weight(Side::Visible, position, j) * statistic;
            }
        };
        for (value, sign) in [(value, 1.0), (0, -1.0)] {
            if self.unit.family.support == Support::Categories {
                add(self.unit.parts[0].start + value, sign);
            } else {
                let mut statistics = [0.0; MAX_STATISTICS];
                self.unit.statistics(&[self.unit.state(value)], &mut statistics);
                self.unit
                    .positions()
                    .zip(statistics)
                    .for_each(|(position, statistic)| add(position, sign * statistic));
            }
        }
        own
    }
}

fn normalise(exponents: &mut [f64]) {
    let total = log_sum_exp(exponents);
    exponents.iter_mut().for_each(|exponent| *exponent = (*exponent - total).exp());
}
