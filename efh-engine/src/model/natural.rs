//! θ, λ and W as users see them: unit by unit, and about zero rather than the origins.

use efh_runtime::constraints::settle;
use efh_runtime::contract::{Form, Side, Support};
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;
use efh_runtime::units::Layout;
use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::{DMatrix, DVector};

use super::{Model, stored};
use crate::data::ColumnKey;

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

impl Model {
    pub fn statistics(&self, side: Side) -> Vec<StatisticLabel> {
        let mut indices = 0..;
        let mut labels = Vec::new();
        for unit in &self.layout(side).units {
            let support = unit.family.support;
            let known = self.schema.labels(unit.columns.start).filter(|_| side == Side::Visible);
            for (part, statistic) in unit.parts.iter().zip(&unit.family.statistics) {
                let mut columns = Vec::from_iter(
                    (0..part.len())
                        .map(|entry| if support.spans_columns() { (entry, entry) } else { (0, 0) }),
                );
                if statistic.form == Form::Outer {
                    statistic.form.products(unit.columns.len(), |entry, i, j| columns[entry] = (i, j));
                }
                let place =
                    |own| side.pick(self.schema.place(unit.columns.start + own), unit.columns.start + own);
                labels.extend(columns.into_iter().enumerate().map(|(entry, (i, j))| StatisticLabel {
                    column: place(i),
                    second_column: (i < j).then(|| place(j)),
                    category: (support == Support::Categories).then_some(entry),
                    label: known.and_then(|known| known.get(entry).cloned()),
                    formula: statistic.formula,
                    index_in_w: if statistic.coupled { indices.next() } else { None },
                }));
            }
        }
        labels
    }

    pub fn weights_of(&self, column: &dyn ColumnKey) -> Result<DMatrix<f64>> {
        let column = column.find(self.column_names(), self.columns(Side::Visible))?;
        let own = self
            .statistics(Side::Visible)
            .into_iter()
            .filter(|entry| entry.column == column || entry.second_column == Some(column));
        let rows: Vec<_> = own.filter_map(|entry| entry.index_in_w).collect();
        Ok(self.w().select_rows(&rows))
    }

    pub fn theta(&self) -> DVector<f64> {
        self.natural_parameters().0
    }

    pub fn lambda(&self) -> DVector<f64> {
        self.natural_parameters().1
    }

    pub fn w(&self) -> DMatrix<f64> {
        self.natural_parameters().2
    }

    /// θ, λ and W together, without a copy of the model where it has no origins.
    pub fn natural_parameters(&self) -> (DVector<f64>, DVector<f64>, DMatrix<f64>) {
        fn read<T: Float>(own: &Parameters<T>) -> (DVector<f64>, DVector<f64>, DMatrix<f64>) {
            let [theta, lambda] = [&own.visible, &own.hidden].map(|layer| {
                DVector::from_vec(layer.layout.positions().map(|at| layer.bias[at].to_f64()).collect())
            });
            let weight = |i, j| own.weight(Side::Hidden, j, i);
            (theta, lambda, coupled_matrix(&own.visible.layout, &own.hidden.layout, weight))
        }
        match self.layout(Side::Visible).units_with_origins().next() {
            Some(_) => read(&self.parameters.about_zero()),
            None => stored!(&self.parameters, own => read(own)),
        }
    }

    pub fn constant_parameters(&self, side: Side) -> DVector<f64> {
        let parameters = self.parameters.about_zero();
        let layer = parameters.layers(side).0;
        DVector::from_vec(layer.layout.constants(&layer.bias).collect())
    }

    pub fn set_parameters(
        &mut self,
        theta: &DVector<f64>,
        lambda: &DVector<f64>,
        w: &DMatrix<f64>,
    ) -> Result<()> {
        let mut parameters = stored!(&self.parameters, own => own.neutral_like());
        for (name, values, layer) in
            [("θ", theta, &mut parameters.visible), ("λ", lambda, &mut parameters.hidden)]
        {
            expect_shape(name, values.shape(), (layer.layout.positions().count(), 1))?;
            layer.layout.positions().zip(values).for_each(|(position, &value)| layer.bias[position] = value);
        }
        set_coupled_matrix(&mut parameters, "W", w)?;
        self.install(parameters)
    }

    /// Checks parameters about zero and takes them, with each origin at its unit's mean.
    pub(crate) fn install(&mut self, mut parameters: Parameters<f64>) -> Result<()> {
        settle(&mut parameters)?;
        self.install_as_is(&parameters)
    }

    /// Rounds parameters to the model's precision, checks them and takes them.
    pub(crate) fn install_as_is(&mut self, parameters: &Parameters<f64>) -> Result<()> {
        self.rounded(parameters).check()?;
        self.adopt(parameters);
        Ok(())
    }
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
    let layers = [&parameters.visible, &parameters.hidden];
    let [rows, columns] = layers.map(|layer| layer.layout.coupled_order.clone());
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
