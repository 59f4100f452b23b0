//! One thread's way through rows of complete data, a chunk at a time.

use efh_runtime::matrix::{Rows, View, ViewMut, dot};
use efh_runtime::numeric::{LANES, Level, padded};
use efh_runtime::parameters::{Layer, Sums};
use efh_runtime::units::Layout;

use super::exponents::Exponents;
use super::features::Features;
use super::tally::Tally;
use crate::kernels::strips;
use crate::source::Source;

pub(crate) struct Pass {
    /// The rows that are loaded. The last strip is filled up with copies that have no weight.
    rows: usize,
    cells: Vec<f64>,
    statistics: Vec<f64>,
    features: Rows<f64>,
    weights: Rows<f64>,
    scores: Rows<f64>,
    /// The components' exponents, and then their shares of each row's weight.
    shares: Rows<f64>,
    own: Tally,
    shared: Tally,
}

impl Pass {
    pub fn new(features: &Features, layout: &Layout, components: usize) -> Self {
        let width = features.positions.len();
        // A chunk should stay in cache, but each component's x xᵀ is summed over only some of its rows.
        let strips = if features.has_squares() { 32 } else { (4096 / width).clamp(4, 16) };
        // An odd number of cache lines keeps the strips from competing for a few cache sets.
        let mut values = Rows::new(strips, (width | 1) * LANES);
        values.view_mut(0..strips).iter_mut().for_each(|strip| strip[..LANES].fill(1.0));
        Self {
            rows: 0,
            cells: vec![0.0; strips * LANES * layout.columns],
            statistics: vec![0.0; layout.width],
            features: values,
            weights: Rows::new(strips, LANES),
            scores: Rows::new(strips, LANES),
            shares: Rows::new(strips, components * LANES),
            own: Tally::new(&features.own, components, strips * LANES),
            shared: Tally::new(&features.shared, 1, strips * LANES),
        }
    }

    /// The most rows in a chunk.
    pub fn capacity(&self) -> usize {
        self.features.rows() * LANES
    }

    /// Reads one or more rows.
    pub fn load(&mut self, features: &Features, layer: &Layer<f64>, source: &Source<'_>, rows: &[usize]) {
        let (stride, filled) = (layer.layout.columns, padded(rows.len()));
        self.rows = rows.len();
        source.read_many(rows, ViewMut { values: &mut self.cells, stride }, self.weights.values_mut());
        for row in rows.len()..filled {
            self.cells.copy_within(..stride, row * stride);
            self.weights.values_mut()[row] = 0.0;
        }
        let cells = View { values: &self.cells[..filled * stride], stride };
        features.write(layer, cells, &mut self.statistics, self.features.view_mut(0..filled / LANES));
    }

    /// Reads one or more rows, and returns their log-marginals but for log Z.
    pub fn score(
        &mut self,
        exponents: &Exponents,
        layer: &Layer<f64>,
        source: &Source<'_>,
        rows: &[usize],
    ) -> &[f64] {
        self.load(&exponents.features, layer, source, rows);
        let strips = 0..rows.len().div_ceil(LANES);
        let (mut scores, mut shares) =
            (self.scores.view_mut(strips.clone()), self.shares.view_mut(strips.clone()));
        scores.values.fill(0.0);
        shares.values.fill(0.0);
        let cells = View { values: &self.cells, stride: layer.layout.columns };
        layer.layout.blocks.iter().for_each(|block| block.add_log_bases(cells, scores.values));
        exponents.shared.add_values(self.features.view(strips.clone()), scores.reborrow());
        exponents.own.add_values(self.features.view(strips), shares.reborrow());
        strips::share_out(Level::best(), shares, self.weights.values(), scores.values);
        &scores.values[..rows.len()]
    }

    /// The weighted sum of the last scores.
    pub fn total(&self) -> f64 {
        dot(&self.scores.values()[..padded(self.rows)], self.weights.values())
    }

    /// Writes p(component given row) for the rows that were last scored.
    pub fn write_responsibilities(&self, mut out: ViewMut<'_, f64>) {
        for (row, (out, weight)) in out.iter_mut().zip(&self.weights.values()[..self.rows]).enumerate() {
            let shares = self.shares.row(row / LANES).as_chunks::<LANES>().0;
            out.iter_mut().zip(shares).for_each(|(out, shares)| *out = shares[row % LANES] / weight);
        }
    }

    /// Takes the moments of the rows that were last scored.
    pub fn tally(&mut self, features: &Features, layer: &Layer<f64>) {
        let (strips, cells) =
            (0..self.rows.div_ceil(LANES), View { values: &self.cells, stride: layer.layout.columns });
        let (values, shares) = (self.features.view(strips.clone()), self.shares.view(strips));
        self.own.add(&features.own, values, shares, (cells, &layer.origin));
        self.tally_shared(features, layer);
    }

    /// Takes only the shared statistics of the loaded rows, which need no scores.
    pub fn tally_shared(&mut self, features: &Features, layer: &Layer<f64>) {
        let (strips, cells) =
            (0..self.rows.div_ceil(LANES), View { values: &self.cells, stride: layer.layout.columns });
        let (values, weights) = (self.features.view(strips.clone()), self.weights.view(strips));
        self.shared.add(&features.shared, values, weights, (cells, &layer.origin));
    }

    /// Moves `scale` times what was taken into `sums`.
    pub fn flush(&mut self, features: &Features, scale: f64, sums: &mut Sums) {
        let add = |sums: &mut [f64], parts: &[f64]| {
            sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += scale * part)
        };
        self.own.drain(features, &features.own, |position, parts| {
            let whole = scale * parts.iter().sum::<f64>();
            let Some(position) = position else {
                sums.mass += whole;
                return add(&mut sums.hidden, parts);
            };
            sums.visible[position] += whole;
            for panel in sums.cross.panels_mut() {
                add(&mut panel.values[position * panel.width..][..panel.width], &parts[panel.first_column..]);
            }
        });
        self.flush_shared(features, scale, &mut sums.visible);
    }

    /// The same for the shared statistics alone.
    pub fn flush_shared(&mut self, features: &Features, scale: f64, sums: &mut [f64]) {
        self.shared.drain(features, &features.shared, |position, parts| {
            position.into_iter().for_each(|position| sums[position] += scale * parts[0]);
        });
    }
}
