//! The hybrid moments of one run of rows, on one thread.

use std::ops::Range;

use efh_runtime::contract::Side;
use efh_runtime::matrix::Rows;
use efh_runtime::parameters::{Parameters, Sums};

use super::codes::Codes;
use super::lists::Lists;
use crate::batch::{CHUNK, Factors, Pair};
use crate::lanes::{Exponents, Pass};
use crate::missing::StateSums;
use crate::source::{Picked, Source};
use crate::threads::runs;

/// What all the pieces of a sum have in common.
pub(super) struct Task<'a> {
    pub parameters: &'a Parameters<f64>,
    /// Those of `parameters`, if they suit the model.
    pub exponents: Option<&'a Exponents>,
    pub source: &'a Source<'a>,
    pub rows: Picked<'a>,
    /// What multiplies the moments, if they are wanted.
    pub scale: Option<f64>,
}

/// The workspace for rows without a missing cell, by the way that they take. Each is made when it is first needed.
#[derive(Default)]
struct Complete {
    lanes: Option<Box<Pass>>,
    codes: Option<Box<Codes>>,
    lists: Option<Box<Lists>>,
    products: Option<Box<Products>>,
}

pub(super) struct Piece {
    /// The hidden means of the whole sum's last chunk, if that came here. It has `filled` rows.
    pub means: Rows<f64>,
    pub filled: usize,
    /// The tables for codes or for incomplete rows are those of the present parameters.
    pub is_prepared: bool,
    rows: Vec<usize>,
    cells: Vec<f64>,
    complete: Complete,
    /// Made when the first incomplete row is met.
    incomplete: Option<Box<StateSums>>,
}

impl Piece {
    pub fn new(parameters: &Parameters<f64>, exponents: Option<&Exponents>) -> Self {
        let (visible, hidden) = (&parameters.visible.layout, &parameters.hidden.layout);
        let pass = exponents
            .map(|exponents| Box::new(Pass::new(&exponents.features, visible, exponents.components())));
        let chunk = pass.as_ref().map_or(CHUNK, |pass| pass.capacity().max(CHUNK));
        let complete = Complete { lanes: pass, ..Complete::default() };
        Self {
            means: Rows::new(chunk, hidden.width),
            filled: 0,
            is_prepared: false,
            rows: Vec::with_capacity(chunk),
            cells: vec![0.0; visible.columns],
            complete,
            incomplete: None,
        }
    }

    /// Adds the moments of the rows at `places` to `sums`, and returns the weighted sum of their
    /// log-marginals but for log Z. Where Z depends on the total, `totals` gains each row's with its scaled weight.
    pub fn add(
        &mut self,
        task: &Task<'_>,
        places: Range<usize>,
        sums: &mut Sums,
        totals: &mut Vec<(f64, f64)>,
    ) -> f64 {
        let (&Task { parameters, source, .. }, scale) = (task, task.scale.unwrap_or(0.0));
        let layout = &parameters.visible.layout;
        let scaling_total = layout.total.filter(|_| layout.total_scales_lambda);
        let (is_listed, mut total) = (source.lists(layout), 0.0);
        let Complete { lanes, codes, lists, products } = &mut self.complete;
        let mut codes = Codes::coding(parameters, source)
            .map(|coding| codes.get_or_insert_with(|| Box::new(Codes::new(parameters, coding))));
        if let Some(codes) = codes.as_mut().filter(|_| !std::mem::replace(&mut self.is_prepared, true)) {
            codes.prepare(parameters);
        }
        let mut lanes = lanes.as_deref_mut().zip(task.exponents).filter(|_| !is_listed);
        for chunk in runs(places, lanes.as_ref().map_or(CHUNK, |(pass, _)| pass.capacity())) {
            let is_last = chunk.end == task.rows.places(source);
            task.rows.list(source, chunk, &mut self.rows);
            if is_last {
                self.filled = self.rows.len();
            }
            if source.has_gaps() {
                let mut place = self.filled;
                self.rows.retain(|&row| {
                    if !source.is_incomplete(row, &mut self.cells) {
                        return true;
                    }
                    let states = self.incomplete.get_or_insert_with(|| Box::new(StateSums::new(parameters)));
                    if !std::mem::replace(&mut self.is_prepared, true) {
                        states.posterior.prepare(parameters);
                    }
                    let weight = source.weight(row);
                    total += weight * states.add(parameters, &self.cells, weight * scale, sums);
                    if is_last {
                        place -= 1;
                        self.means.row_mut(place).copy_from_slice(&states.posterior.hidden_mean);
                    }
                    totals
                        .extend(scaling_total.map(|at| (states.posterior.gaps.observed[at], weight * scale)));
                    false
                });
            }
            let rows = 0..self.rows.len();
            match &mut lanes {
                _ if rows.is_empty() => {}
                Some((pass, exponents)) => {
                    pass.score(exponents, &parameters.visible, source, &self.rows);
                    total += pass.total();
                    if task.scale.is_some() {
                        pass.tally(&exponents.features, &parameters.visible);
                    }
                    if is_last {
                        pass.write_responsibilities(self.means.view_mut(rows));
                    }
                }
                None if let Some(codes) = &mut codes => {
                    total += codes.add(task, &self.rows);
                    if is_last {
                        self.means
                            .view_mut(rows.clone())
                            .values
                            .copy_from_slice(codes.means.view(rows).values);
                    }
                }
                None if is_listed => {
                    let lists = lists.get_or_insert_with(|| Box::new(Lists::new(parameters)));
                    total += lists.add(task, &self.rows, sums);
                    if scaling_total.is_some() {
                        totals.extend(lists.listed.totals.into_iter().zip(lists.values).take(rows.len()));
                    }
                    if is_last {
                        self.means
                            .view_mut(rows.clone())
                            .values
                            .copy_from_slice(lists.listed.means.view(rows).values);
                    }
                }
                None => {
                    let products = products.get_or_insert_with(|| Box::new(Products::new(parameters)));
                    total += products.add(task, &self.rows, &mut self.cells, sums);
                    let Pair { visible, hidden } = &products.pair;
                    if let Some(position) = scaling_total {
                        let own = visible.statistics.view(rows.clone()).iter().map(|row| row[position]);
                        totals.extend(own.zip(products.values.iter().copied()));
                    }
                    if is_last {
                        let means = hidden.statistics.view(rows.clone()).values;
                        self.means.view_mut(rows).values.copy_from_slice(means);
                    }
                }
            }
        }
        if let (Some((pass, exponents)), Some(scale)) = (lanes, task.scale) {
            pass.flush(&exponents.features, scale, sums);
        }
        if let (Some(codes), Some(scale)) = (codes, task.scale) {
            codes.flush(parameters, scale, sums);
        }
        if let (Some(states), true) = (&mut self.incomplete, self.is_prepared) {
            states.flush(sums);
        }
        total
    }
}

/// The way that suits every model: rows of statistics, and their products with W.
struct Products {
    pair: Pair<f64>,
    factors: Factors<f64>,
    /// The rows' log-marginals, and then their scaled weights.
    values: Vec<f64>,
}

impl Products {
    fn new(parameters: &Parameters<f64>) -> Self {
        let (visible, hidden) = (&parameters.visible.layout, &parameters.hidden.layout);
        Self {
            pair: Pair::new(CHUNK, parameters),
            factors: Factors::new(CHUNK, visible, hidden, &visible.segments),
            values: vec![0.0; CHUNK],
        }
    }
    /// Returns the weighted sum of the log-marginals. `cells` is scratch for one row.
    fn add(&mut self, task: &Task<'_>, picked: &[usize], cells: &mut [f64], sums: &mut Sums) -> f64 {
        let (&Task { parameters, source, scale, .. }, rows) = (task, 0..picked.len());
        let (values, mut total) = (&mut self.values[rows.clone()], 0.0);
        let statistics = self.pair.visible.statistics.view_mut(rows.clone());
        source.read(&parameters.visible, picked.iter().copied(), cells, statistics);
        source.log_bases(&parameters.visible, picked.iter().copied(), cells, values);
        self.pair.add_log_marginals(parameters, Side::Visible, values);
        for (value, &row) in values.iter_mut().zip(picked) {
            total += source.weight(row) * *value;
            *value = source.weight(row) * scale.unwrap_or(0.0);
        }
        if scale.is_some() {
            self.pair.take_means(parameters, Side::Hidden, rows.clone());
            let Pair { visible, hidden } = &self.pair;
            self.factors.add_to(
                sums,
                visible.statistics.view(rows.clone()),
                hidden.statistics.view(rows),
                values,
            );
        }
        total
    }
}
