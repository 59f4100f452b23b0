//! The joint precision of two layers' Gaussian-tailed units, through its Schur complement.

use super::{End, worst};
use crate::contract::{Form, Side};
use crate::matrix::definite;
use crate::numeric::Float;
use crate::parameters::Parameters;
use crate::units::Layout;

/// The units of a layer that take part, and the positions of their x.
pub struct Members {
    pub units: Vec<usize>,
    pub positions: Vec<usize>,
}

impl Members {
    fn of(layout: &Layout) -> Self {
        let mut members = Self { units: Vec::new(), positions: Vec::new() };
        for (index, unit) in
            layout.units.iter().enumerate().filter(|(_, unit)| unit.family.gaussian_tail.is_some())
        {
            if let Some((part, _)) = unit.part(Form::Identity).filter(|(_, statistic)| statistic.coupled) {
                members.units.push(index);
                members.positions.extend(part);
            }
        }
        members
    }
}

/// The precision that the smaller layer has left once the larger one is integrated out.
pub struct JointPrecision {
    /// The layer that is kept.
    pub side: Side,
    pub kept: Members,
    pub integrated: Members,
    /// The Cholesky factor of the Schur complement.
    pub factor: Vec<f64>,
    own: Vec<f64>,
    whitened: Vec<f64>,
}

impl JointPrecision {
    pub fn new<T: Float>(parameters: &Parameters<T>) -> Self {
        let layouts = [&parameters.visible.layout, &parameters.hidden.layout];
        let [visible, hidden] = layouts.map(|layout| Members::of(layout));
        let (side, kept, integrated) = if hidden.positions.len() <= visible.positions.len() {
            (Side::Hidden, hidden, visible)
        } else {
            (Side::Visible, visible, hidden)
        };
        let size = kept.positions.len();
        let widest = layouts
            .iter()
            .flat_map(|layout| &layout.units)
            .filter(|unit| unit.family.gaussian_tail.is_some())
            .map(|unit| unit.columns.len())
            .max()
            .unwrap_or(0);
        let (own, whitened) = (vec![0.0; widest * widest], vec![0.0; widest * size]);
        Self { side, kept, integrated, factor: vec![0.0; size * size], own, whitened }
    }

    /// Factors the complement with `margin` of the kept layer's precision held back, and tells whether it
    /// is positive definite.
    pub fn factor<T: Float>(&mut self, parameters: &Parameters<T>, margin: f64) -> bool {
        let (kept, integrated) = parameters.layers(self.side);
        let size = self.kept.positions.len();
        self.factor.fill(0.0);
        let mut corner = 0;
        for unit in self.kept.units.iter().map(|&index| &kept.layout.units[index]) {
            let columns = unit.columns.len();
            unit.precision(|position| worst(parameters, self.side, position, End::Upper), &mut self.own);
            for (index, precision) in self.own[..columns * columns].iter().enumerate() {
                self.factor[(corner + index / columns) * size + corner + index % columns] =
                    precision * (1.0 - margin);
            }
            corner += columns;
        }
        let mut positions = self.integrated.positions.as_slice();
        for unit in self.integrated.units.iter().map(|&index| &integrated.layout.units[index]) {
            let columns = unit.columns.len();
            let own = &mut self.own[..columns * columns];
            unit.precision(|position| worst(parameters, self.side.other(), position, End::Upper), own);
            if !definite::cholesky(own, columns) {
                return false;
            }
            let (unit_positions, later) = positions.split_at(columns);
            positions = later;
            let whitened = &mut self.whitened[..columns * size];
            for (row, &i) in unit_positions.iter().enumerate() {
                // Forward substitution, a whole row of W at a time.
                let (earlier, current) = whitened[..(row + 1) * size].split_at_mut(row * size);
                for (entry, &j) in current.iter_mut().zip(&self.kept.positions) {
                    *entry = parameters.weight(self.side.other(), i, j);
                }
                for (earlier, factor) in earlier.chunks_exact(size).zip(&own[row * columns..]) {
                    current.iter_mut().zip(earlier).for_each(|(entry, earlier)| *entry -= factor * earlier);
                }
                let inverse = own[row * columns + row].recip();
                current.iter_mut().for_each(|entry| *entry *= inverse);
                for (j, (lower, left)) in self.factor.chunks_exact_mut(size).zip(&*current).enumerate() {
                    lower[..=j].iter_mut().zip(&*current).for_each(|(entry, right)| *entry -= left * right);
                }
            }
        }
        definite::cholesky(&mut self.factor, size)
    }
}
