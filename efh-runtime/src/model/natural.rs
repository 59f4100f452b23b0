//! θ, λ and W as users see them: unit by unit, and about zero rather than the origins.

use nalgebra::{DMatrix, DVector};

use super::{Model, Storage};
use crate::constraints::check;
use crate::contract::{Form, Harmonium, Side, Support};
use crate::data::ColumnKey;
use crate::layer::{Layer, Layout};
use crate::numeric::Float;
use crate::state::{Half, Parameters, on_side};
use crate::{Error, ErrorKind, Result};

/// What one entry of θ or λ belongs to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct StatisticLabel {
    /// The column of the layer. A squared norm has its unit's first.
    pub column: usize,
    /// The column of xⱼ, in a product xᵢ xⱼ of two columns with i < j.
    pub second_column: Option<usize>,
    /// The category's code, in a categorical column.
    pub category: Option<usize>,
    /// The category's label, if the model has one for it.
    pub label: Option<String>,
    /// The statistic, such as `x²`.
    pub formula: &'static str,
    /// Its row of W on the visible side, or its column on the hidden side. `None` if it is not coupled.
    pub index_in_w: Option<usize>,
}

impl<H: Harmonium, T: Float> Model<H, T> {
    /// What each entry of θ, or of λ, belongs to: the free statistics of each unit in turn.
    pub fn statistics(&self, side: Side) -> Vec<StatisticLabel> {
        let mut indices = 0..;
        let mut labels = Vec::new();
        for unit in &self.parameters.halves(side).0.layout.units {
            let support = unit.family.support;
            let known = self.schema.labels(unit.columns.start).filter(|_| side == Side::Visible);
            for (part, statistic) in unit.parts.iter().zip(unit.family.statistics) {
                let mut columns = Vec::from_iter(
                    (0..part.len())
                        .map(|entry| if support.spans_columns() { (entry, entry) } else { (0, 0) }),
                );
                if statistic.form == Form::Outer {
                    statistic.form.products(unit.columns.len(), |entry, i, j| columns[entry] = (i, j));
                }
                labels.extend(columns.into_iter().enumerate().map(|(entry, (i, j))| StatisticLabel {
                    column: unit.columns.start + i,
                    second_column: (i < j).then_some(unit.columns.start + j),
                    category: (support == Support::Categories).then_some(entry),
                    label: known.and_then(|known| known.get(entry).cloned()),
                    formula: statistic.formula,
                    index_in_w: if statistic.coupled { indices.next() } else { None },
                }));
            }
        }
        labels
    }

    /// One visible column's rows of [`w`](Self::w): a row for each category of a categorical column, and
    /// otherwise one for each coupled statistic, products with other columns included.
    ///
    /// # Errors
    /// The model has no column of this name or index.
    pub fn weights_of(&self, column: impl ColumnKey) -> Result<DMatrix<f64>> {
        let column = column.find(self.column_names(), self.columns(Side::Visible))?;
        let own = self
            .statistics(Side::Visible)
            .into_iter()
            .filter(|entry| entry.column == column || entry.second_column == Some(column));
        let rows: Vec<_> = own.filter_map(|entry| entry.index_in_w).collect();
        Ok(self.w().select_rows(&rows))
    }

    /// θ, with an entry for each of the visible [`statistics`](Self::statistics).
    pub fn theta(&self) -> DVector<f64> {
        let visible = self.about_zero().visible;
        in_unit_order(&visible.layout, &visible.bias)
    }

    /// λ, with an entry for each of the hidden [`statistics`](Self::statistics).
    pub fn lambda(&self) -> DVector<f64> {
        let hidden = self.about_zero().hidden;
        in_unit_order(&hidden.layout, &hidden.bias)
    }

    /// W, with a row for each coupled visible statistic and a column for each coupled hidden one.
    pub fn w(&self) -> DMatrix<f64> {
        let parameters = self.about_zero();
        coupled_matrix(&parameters.visible.layout, &parameters.hidden.layout, |i, j| parameters.w().get(i, j))
    }

    /// The parameter −A of each constant statistic in the layer, in column order.
    pub fn constant_parameters(&self, side: Side) -> DVector<f64> {
        let parameters = self.about_zero();
        DVector::from_vec(on_side!(side, L => constants::<L<H>, _>(parameters.halves(side).0)))
    }

    /// The model with these parameters, laid out as [`theta`](Self::theta), [`lambda`](Self::lambda) and
    /// [`w`](Self::w) return them. `fit` continues from them.
    ///
    /// # Errors
    /// In the cases of [`set_parameters`](Self::set_parameters), which is the form that keeps the model.
    pub fn with_parameters(
        mut self,
        theta: &DVector<f64>,
        lambda: &DVector<f64>,
        w: &DMatrix<f64>,
    ) -> Result<Self> {
        self.set_parameters(theta, lambda, w)?;
        Ok(self)
    }

    /// Replaces θ, λ and W.
    ///
    /// # Errors
    /// A shape is wrong, a value is not finite, or a constraint fails. The model then stays as it was.
    pub fn set_parameters(
        &mut self,
        theta: &DVector<f64>,
        lambda: &DVector<f64>,
        w: &DMatrix<f64>,
    ) -> Result<()> {
        let (visible, hidden) =
            (self.parameters.visible.layout.clone(), self.parameters.hidden.layout.clone());
        let mut parameters = Parameters::neutral(visible, hidden);
        for (name, values, half) in
            [("θ", theta, &mut parameters.visible), ("λ", lambda, &mut parameters.hidden)]
        {
            expect_shape(name, values.shape(), (half.layout.positions().count(), 1))?;
            half.layout.positions().zip(values).for_each(|(position, &value)| half.bias[position] = value);
        }
        set_coupled_matrix(&mut parameters, "W", w)?;
        self.install(parameters)
    }

    /// The parameters in `f64`, for statistics measured from zero.
    pub(crate) fn about_zero(&self) -> Parameters<f64> {
        about_zero(&self.parameters)
    }

    /// Checks parameters about zero and takes them, with each origin at its unit's mean.
    pub(crate) fn install(&mut self, mut parameters: Parameters<f64>) -> Result<()> {
        check(&parameters, H::CONSTRAINTS, None)?;
        parameters.normalise_counts();
        parameters.move_origin(&parameters.visible.natural_origin::<H::Visible>());
        self.install_as_is(&parameters)
    }

    /// Rounds parameters to the model's precision, checks them and takes them.
    pub(crate) fn install_as_is(&mut self, parameters: &Parameters<f64>) -> Result<()> {
        let rounded = parameters.converted::<Storage<H, T>>();
        check(&rounded, H::CONSTRAINTS, None)?;
        self.adopt(&rounded);
        Ok(())
    }

    pub(crate) fn exponent_offset(&self) -> f64 {
        exponent_offset::<H, _>(&self.parameters)
    }
}

fn about_zero<T: Float>(parameters: &Parameters<T>) -> Parameters<f64> {
    let mut parameters = parameters.converted::<f64>();
    parameters.move_origin(&vec![0.0; parameters.visible.origin.len()]);
    parameters
}

/// What the exponent about zero, constant statistics included, has more than the one about the origins.
pub(crate) fn exponent_offset<H: Harmonium, T: Float>(parameters: &Parameters<T>) -> f64 {
    let Parameters { visible, hidden } = parameters;
    let mut offset = constants::<H::Visible, _>(visible).iter().sum::<f64>();
    // A constant statistic's parameter, −A, takes back exactly what its unit's origin adds.
    let back: Vec<f64> = visible.origin.iter().map(|origin| -origin).collect();
    for unit in visible.layout.units.iter().filter(|unit| !unit.family.has_constant) {
        unit.origin_terms(&back, |term| {
            if term.from.is_none() {
                offset -= term.factor * visible.bias[term.of].to_f64();
            }
        });
    }
    if hidden.layout.blocks.iter().any(|block| block.family.has_constant) {
        offset += DVector::from_vec(constants::<H::Hidden, _>(&about_zero(parameters).hidden)).sum();
    }
    offset
}

/// −A of each unit that has a constant statistic, or 0 where the bias alone is outside the domain.
fn constants<L: Layer, T: Float>(half: &Half<T>) -> Vec<f64> {
    let mut eta = vec![0.0; half.layout.largest_unit];
    let units = half.layout.units.iter().filter(|unit| unit.family.has_constant);
    let constants = units.map(|unit| {
        let inside = unit
            .entries()
            .all(|(position, statistic)| statistic.domain.holds_strictly(half.bias[position].to_f64()));
        if inside { -L::unit_log_partition(unit.block, unit, unit.gather(&half.bias, &mut eta)) } else { 0.0 }
    });
    constants.collect()
}

pub(super) fn in_unit_order(layout: &Layout, row: &[f64]) -> DVector<f64> {
    DVector::from_vec(layout.positions().map(|position| row[position]).collect())
}

pub(super) fn coupled_matrix(
    visible: &Layout,
    hidden: &Layout,
    entry: impl Fn(usize, usize) -> f64,
) -> DMatrix<f64> {
    let (rows, columns) = (&visible.coupled_order, &hidden.coupled_order);
    DMatrix::from_fn(rows.len(), columns.len(), |i, j| entry(rows[i], columns[j]))
}

pub(super) fn set_coupled_matrix(
    parameters: &mut Parameters<f64>,
    name: &str,
    w: &DMatrix<f64>,
) -> Result<()> {
    let halves = [&parameters.visible, &parameters.hidden];
    let [rows, columns] = halves.map(|half| half.layout.coupled_order.clone());
    expect_shape(name, w.shape(), (rows.len(), columns.len()))?;
    for (j, &column) in columns.iter().enumerate() {
        rows.iter()
            .enumerate()
            .for_each(|(i, &row)| parameters.set_weight(Side::Visible, row, column, w[(i, j)]));
    }
    Ok(())
}

pub(crate) fn expect_shape(name: &str, given: (usize, usize), needed: (usize, usize)) -> Result<()> {
    if given == needed {
        return Ok(());
    }
    let cause =
        format!("{name} is {} × {}, and the model needs {} × {}", given.0, given.1, needed.0, needed.1);
    Err(Error::new(ErrorKind::Shape, cause, "give it the shape in which the model returns it"))
}
