//! One walk over some state both saves and restores it, so the two cannot drift apart.

use efh_runtime::error::damaged;
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;
use efh_runtime::units::Layout;
use efh_runtime::{ErrorKind, Result};

use super::{Tensor, Tensors, Values};
use crate::kernels::mirror_w;

/// The largest count that an `f64` holds exactly, or that a `usize` can still count on from.
const LARGEST_COUNT: f64 = if usize::BITS < 64 { (u32::MAX / 2) as f64 } else { (1_u64 << 53) as f64 };

pub(crate) enum Archive<'a> {
    Saving(&'a mut Tensors),
    Restoring(&'a Tensors),
}

/// A tensor's values while a walk is at it.
pub(crate) struct Entries<T> {
    values: Vec<T>,
    is_restoring: bool,
}

impl<T: Copy> Entries<T> {
    /// Copies between the entry and the `place` where the state keeps it.
    #[inline]
    pub fn trade(&mut self, index: usize, place: &mut T) {
        match self.is_restoring {
            true => *place = self.values[index],
            false => self.values[index] = *place,
        }
    }

    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// Trades some `positions` of a row, which are the entries from `first` on.
    pub fn trade_row(&mut self, first: usize, positions: &[usize], row: &mut [T]) {
        (first..).zip(positions).for_each(|(index, &position)| self.trade(index, &mut row[position]));
    }

    /// Trades a block of a matrix that is laid out as W is, from its first row and column on, less its padding.
    pub fn trade_block<'v>(
        &mut self,
        [rows, columns]: [&Places; 2],
        [first_row, first_column]: [usize; 2],
        block: impl Iterator<Item: IntoIterator<Item = &'v mut T>>,
    ) where
        T: 'v,
    {
        for (i, row) in rows.in_w[first_row..].iter().zip(block) {
            for (j, value) in columns.in_w[first_column..].iter().zip(row) {
                if let (Some(i), Some(j)) = (i, j) {
                    self.trade(i * columns.coupled + j, value);
                }
            }
        }
    }
}

/// Where the entries that users see lie in a layer's rows.
pub(crate) struct Places {
    /// The position of each statistic.
    pub statistics: Vec<usize>,
    /// The same, followed by the total if rows carry one.
    pub state: Vec<usize>,
    /// For each position that W covers, its index in the users' W, unless it is padding.
    in_w: Vec<Option<usize>>,
    pub coupled: usize,
}

impl Places {
    pub fn of(layout: &Layout) -> Self {
        let mut in_w = vec![None; layout.coupled];
        layout.coupled_order.iter().enumerate().for_each(|(index, &position)| in_w[position] = Some(index));
        Self {
            statistics: layout.positions().collect(),
            state: layout.positions().chain(layout.total).collect(),
            in_w,
            coupled: layout.coupled_order.len(),
        }
    }

    pub fn of_both<T: Float>(parameters: &Parameters<T>) -> [Self; 2] {
        [&parameters.visible.layout, &parameters.hidden.layout].map(|layout| Self::of(layout))
    }
}

impl Archive<'_> {
    pub fn is_restoring(&self) -> bool {
        matches!(self, Self::Restoring(_))
    }

    /// Whether to walk an optional part: the state `has` it now, or `name` was saved.
    pub fn includes(&self, name: &str, has: bool) -> bool {
        if let Self::Restoring(tensors) = self { tensors.contains_key(name) } else { has }
    }

    /// `walk` trades each entry of a tensor of this shape.
    pub fn table<T: Float>(
        &mut self,
        name: &str,
        shape: &[usize],
        walk: impl FnOnce(&mut Entries<T>),
    ) -> Result<()> {
        let values = match self {
            Self::Saving(_) => vec![T::ZERO; shape.iter().product()],
            Self::Restoring(tensors) => expect_shape(tensors, name, shape)?.values.to_vec(),
        };
        let mut entries = Entries { values, is_restoring: self.is_restoring() };
        walk(&mut entries);
        if let Self::Saving(tensors) = self {
            tensors.insert(name.into(), Tensor { shape: shape.into(), values: Values::of(entries.values) });
        }
        Ok(())
    }

    pub fn row<T: Float>(&mut self, name: &str, positions: &[usize], row: &mut [T]) -> Result<()> {
        self.table(name, &[positions.len()], |entries| entries.trade_row(0, positions, row))
    }

    pub fn number(&mut self, name: &str, number: &mut f64) -> Result<()> {
        self.table(name, &[], |entries| entries.trade(0, number))
    }

    pub fn count(&mut self, name: &str, count: &mut usize) -> Result<()> {
        // Only a number of epochs that stands for "no end" is ever larger.
        let mut number = LARGEST_COUNT.min(*count as f64);
        self.number(name, &mut number)?;
        if !self.is_restoring() {
            return Ok(());
        }
        if number.fract() != 0.0 || !(0.0..=LARGEST_COUNT).contains(&number) {
            return Err(damaged(ErrorKind::Value, format!("`{name}` is {number:e}, which is no count")));
        }
        *count = number as usize;
        Ok(())
    }

    pub fn flag(&mut self, name: &str, flag: &mut bool) -> Result<()> {
        let mut count = usize::from(*flag);
        self.count(name, &mut count).map(|()| *flag = count > 0)
    }

    /// Numbers of any length. An empty list is left out.
    pub fn list(&mut self, name: &str, list: &mut Vec<f64>) -> Result<()> {
        if let Self::Restoring(tensors) = self {
            *list = tensors.get(name).map_or_else(Vec::new, |tensor| tensor.values.to_vec());
        }
        match list.len() {
            0 => Ok(()),
            length => self.row(name, &Vec::from_iter(0..length), list),
        }
    }

    pub fn optional(&mut self, name: &str, number: &mut Option<f64>) -> Result<()> {
        let mut list = Vec::from_iter(*number);
        self.list(name, &mut list).map(|()| *number = list.first().copied())
    }

    /// θ, λ, W and the origins, under names that begin with `prefix`. The caller checks what is restored.
    pub fn parameters<T: Float>(&mut self, prefix: &str, parameters: &mut Parameters<T>) -> Result<()> {
        let [rows, columns] = Places::of_both(parameters);
        let Parameters { visible, hidden, .. } = parameters;
        self.row(&format!("{prefix}theta"), &rows.statistics, &mut visible.bias)?;
        self.row(&format!("{prefix}lambda"), &columns.statistics, &mut hidden.bias)?;
        self.row(&format!("{prefix}origins"), &Vec::from_iter(0..visible.origin.len()), &mut visible.origin)?;
        self.table(&format!("{prefix}w"), &[rows.coupled, columns.coupled], |entries| {
            for panel in hidden.incoming.panels_mut() {
                let weights = panel.values.chunks_exact_mut(panel.width);
                entries.trade_block([&rows, &columns], [0, panel.first_column], weights);
            }
        })?;
        if self.is_restoring() {
            expect_origins(&parameters.visible.layout, &parameters.visible.origin)?;
            mirror_w(parameters, 1);
        }
        Ok(())
    }
}

pub(crate) fn expect_shape<'t>(tensors: &'t Tensors, name: &str, shape: &[usize]) -> Result<&'t Tensor> {
    let tensor =
        tensors.get(name).ok_or_else(|| damaged(ErrorKind::Format, format!("`{name}` is missing")))?;
    if tensor.shape != shape {
        let cause = format!("`{name}` has the shape {:?}, and the model needs {shape:?}", tensor.shape);
        return Err(damaged(ErrorKind::Shape, cause));
    }
    Ok(tensor)
}

fn expect_origins(layout: &Layout, origins: &[f64]) -> Result<()> {
    let mut stray = origins.to_vec();
    layout.units_with_origins().for_each(|unit| stray[unit.columns.clone()].fill(0.0));
    stray.iter().position(|&origin| origin != 0.0).map_or(Ok(()), |column| {
        Err(damaged(ErrorKind::Value, "the column has an origin, and its unit takes none")
            .at_column(column, None))
    })
}
