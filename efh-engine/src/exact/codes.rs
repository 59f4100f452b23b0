//! The E-step of latent classes. A row is a few codes, and each picks a row of a table of exponents, and one of sums.
//!
//! A code is a category, or the pattern of four bits. So every row takes the same steps, and none is guessed wrong.

use efh_runtime::matrix::{Panels, Rows, add_scaled};
use efh_runtime::numeric::{Level, padded};
use efh_runtime::parameters::{Parameters, Sums};

use super::piece::Task;
use crate::batch::CHUNK;
use crate::kernels::{add_coded, scatter_coded, softmax_rows};
use crate::source::{Coding, SPARE, Source};

pub(super) struct Codes {
    coding: Coding,
    codes: Vec<u32>,
    cells: Vec<f64>,
    /// For each code, the sum of θ + W over its statistics, and the sum of its rows' weighted responsibilities.
    exponents: Panels<f64>,
    sums: Panels<f64>,
    eta: Rows<f64>,
    pub means: Rows<f64>,
}

impl Codes {
    /// The way to read the rows, if the model is a mixture and they are codes.
    pub fn coding(parameters: &Parameters<f64>, source: &Source<'_>) -> Option<Coding> {
        source.coding(&parameters.visible.layout).filter(|_| parameters.hidden.layout.is_one_category())
    }

    pub fn new(parameters: &Parameters<f64>, coding: Coding) -> Self {
        let (visible, hidden) = (&parameters.visible.layout, &parameters.hidden.layout);
        let table = Panels::new(padded(coding.count(visible)), hidden.coupled);
        Self {
            coding,
            codes: vec![0; CHUNK * coding.in_a_row(visible) + SPARE],
            cells: vec![0.0; visible.columns],
            exponents: table.clone(),
            sums: table,
            eta: Rows::new(CHUNK, hidden.width),
            means: Rows::new(CHUNK, hidden.width),
        }
    }

    /// It must be called whenever the parameters have changed.
    pub fn prepare(&mut self, parameters: &Parameters<f64>) {
        for (table, w) in self.exponents.panels_mut().zip(parameters.w().panels()) {
            for (code, row) in table.values.chunks_exact_mut(w.width).enumerate() {
                row.fill(0.0);
                for position in
                    self.coding.positions(code).filter(|&position| position < parameters.w().rows())
                {
                    let theta = parameters.visible.bias[position];
                    row.iter_mut()
                        .zip(&w.values[position * w.width..])
                        .for_each(|(sum, weight)| *sum += theta + weight);
                }
            }
        }
    }

    /// Takes the moments of some rows, and returns the weighted sum of their log-marginals.
    pub fn add(&mut self, task: &Task<'_>, rows: &[usize]) -> f64 {
        let (&Task { parameters, source, scale, .. }, level, places) = (task, Level::best(), 0..rows.len());
        let (Parameters { visible, hidden, .. }, mut values, mut total) = (parameters, [0.0; CHUNK], 0.0);
        let length = self.coding.in_a_row(&visible.layout);
        source.read_codes((&visible.layout, self.coding), rows, &mut self.cells, &mut self.codes);
        let (codes, values) = (&self.codes[..rows.len() * length], &mut values[places.clone()]);
        add_coded(level, (codes, length), (&self.exponents, &hidden.bias), self.eta.view_mut(places.clone()));
        softmax_rows(
            level,
            (self.eta.view(places.clone()), hidden.layout.coupled_order.len()),
            self.means.view_mut(places.clone()),
            values,
        );
        for (value, &row) in values.iter_mut().zip(rows) {
            total += source.weight(row) * std::mem::replace(value, source.weight(row));
        }
        if scale.is_some() {
            scatter_coded(level, (codes, length), (self.means.view(places), values), &mut self.sums);
        }
        total
    }

    /// Moves `scale` times what was taken into `sums`.
    pub fn flush(&mut self, parameters: &Parameters<f64>, scale: f64, sums: &mut Sums) {
        // Every row has one of the first few codes.
        let (firsts, coupled) = (self.coding.first_codes(&parameters.visible.layout), sums.cross.rows());
        for (table, cross) in self.sums.panels().zip(sums.cross.panels_mut()) {
            for (code, row) in table.values.chunks_exact(table.width).enumerate() {
                let mass = scale * row.iter().sum::<f64>();
                for position in self.coding.positions(code).filter(|&position| position < coupled) {
                    add_scaled(&mut cross.values[position * table.width..][..table.width], scale, row);
                    sums.visible[position] += mass;
                }
                if code < firsts {
                    add_scaled(&mut sums.hidden[table.first_column..], scale, row);
                    sums.mass += mass;
                }
            }
        }
        self.sums.values_mut().fill(0.0);
    }
}
