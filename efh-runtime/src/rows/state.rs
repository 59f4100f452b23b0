//! One row of each layer, and the conditionals that lead from one to the other.

use std::fmt;
use std::sync::Arc;

use super::RowModel;
use crate::contract::{Side, Support};
use crate::error::{counted, shown, too_large};
use crate::matrix::{are_finite, cast, with_scratch};
use crate::numeric::{Draws, Float, Stream};
use crate::parameters::{Layer, Parameters};
use crate::row_functions::{Output, RowFunctions};
use crate::units::{Layout, Unit, check_row_total};
use crate::{Error, ErrorKind, Harmonium, Result};

/// A seeded source of random draws.
#[derive(Clone, Debug)]
pub struct Random(Stream);

impl Random {
    /// The same seed gives the same draws.
    pub fn new(seed: u64) -> Self {
        Self(Stream::new(seed, [0; 3]))
    }

    /// A number between 0 and 1, and never either.
    pub fn uniform(&mut self) -> f64 {
        self.0.uniform()
    }

    /// A normal number with mean 0 and variance 1.
    pub fn normal(&mut self) -> f64 {
        self.0.normal()
    }
}

/// What a layer takes from its conditional distribution.
#[derive(Debug)]
#[non_exhaustive]
pub enum Take<'r> {
    /// The means of its statistics.
    Mean,
    /// A draw.
    Draw(&'r mut Random),
}

/// One row of each layer. A layer holds values, or the means of its statistics, or at first nothing.
pub struct State<H: Harmonium, T: Float = f32> {
    pub(super) visible: Row<H::Storage<T>>,
    pub(super) hidden: Row<H::Storage<T>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Contents {
    Nothing,
    Values,
    /// The means given the other layer, which go stale when that is set.
    Means,
    /// Means that the program gave.
    GivenMeans,
}

#[derive(Clone)]
pub(super) struct Row<T> {
    layout: Arc<Layout>,
    /// What the statistics are measured from.
    origin: Vec<f64>,
    contents: Contents,
    pub cells: Vec<f64>,
    pub statistics: Vec<T>,
    /// The shifted parameters.
    pub eta: Vec<T>,
}

impl<T: Float> Row<T> {
    fn new(layer: &Layer<T>) -> Self {
        Self {
            layout: layer.layout.clone(),
            origin: layer.origin.clone(),
            contents: Contents::Nothing,
            cells: vec![0.0; layer.layout.columns],
            statistics: vec![T::ZERO; layer.layout.width],
            eta: layer.bias.clone(),
        }
    }

    /// Follows the origins, which move when a model is given other parameters. Means would lose their digits, and go.
    fn align(&mut self, layer: &Layer<T>) -> Result<()> {
        if !Arc::ptr_eq(&self.layout, &layer.layout) && self.layout != layer.layout {
            let cause = "the state belongs to a model of another shape";
            return Err(Error::new(ErrorKind::Shape, cause, "make a new one with `state`"));
        }
        if self.origin != layer.origin {
            match self.contents {
                Contents::Values => layer.encode(&self.cells, &mut self.statistics),
                _ => self.contents = Contents::Nothing,
            }
            self.origin.copy_from_slice(&layer.origin);
        }
        Ok(())
    }

    fn set_total(&mut self, total: f64) {
        self.layout.total.into_iter().for_each(|position| self.statistics[position] = T::from_f64(total));
    }
}

impl<H: Harmonium, T: Float> State<H, T> {
    /// A layer's values, one for each column. `None` unless they were set or drawn last.
    pub fn values(&self, side: Side) -> Option<&[f64]> {
        let row = side.pick(&self.visible, &self.hidden);
        (row.contents == Contents::Values).then_some(&row.cells)
    }

    /// Writes a layer's statistics, or their means, in the order of θ or of λ. Those of a layer of bits or counts
    /// are its columns, and a Gaussian column has x and then x².
    ///
    /// # Errors
    /// The layer holds nothing yet, or `statistics` has another length.
    pub fn write_statistics(&self, side: Side, statistics: &mut [f64]) -> Result<()> {
        let row = self.filled(side)?;
        expect_length(side, "statistic", statistics.len(), row.layout.positions().count())?;
        with_scratch(row.layout.width, |wide| {
            cast(&row.statistics, wide);
            row.layout.move_moments(&row.origin, wide, 1.0);
            statistics
                .iter_mut()
                .zip(row.layout.positions())
                .for_each(|(out, position)| *out = wide[position]);
        });
        Ok(())
    }

    pub(super) fn filled(&self, side: Side) -> Result<&Row<H::Storage<T>>> {
        let row = side.pick(&self.visible, &self.hidden);
        if row.contents == Contents::Nothing {
            let cause = format!("the state's {side} layer holds nothing");
            return Err(Error::new(ErrorKind::Setting, cause, "set it, or take it from its conditional"));
        }
        Ok(row)
    }

    pub(super) fn align(&mut self, parameters: &Parameters<H::Storage<T>>) -> Result<()> {
        self.visible.align(&parameters.visible).and_then(|()| self.hidden.align(&parameters.hidden))
    }
}

impl<H: Harmonium, T: Float> Clone for State<H, T> {
    fn clone(&self) -> Self {
        Self { visible: self.visible.clone(), hidden: self.hidden.clone() }
    }
}

impl<H: Harmonium, T: Float> fmt::Debug for State<H, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [visible, hidden] = Side::BOTH.map(|side| self.values(side));
        formatter.debug_struct("State").field("visible", &visible).field("hidden", &hidden).finish()
    }
}

/// Each of these that takes a state fails if that is of another shape of model, or a layer that it reads holds
/// nothing.
impl<H: Harmonium, T: Float> RowModel<H, T> {
    /// An empty state.
    pub fn state(&self) -> State<H, T> {
        State { visible: Row::new(&self.parameters.visible), hidden: Row::new(&self.parameters.hidden) }
    }

    /// Gives a layer a value for each column. A category's value is its code. The other layer keeps what it holds,
    /// unless that is its means given the old values.
    ///
    /// # Errors
    /// A value is outside its column's support or too large, or the row has another length. The state then stays
    /// as it was.
    pub fn set(&self, state: &mut State<H, T>, side: Side, values: &[f64]) -> Result<()> {
        state.align(&self.parameters)?;
        let (layer, (row, other)) =
            (self.parameters.layers(side).0, side.order(&mut state.visible, &mut state.hidden));
        expect_length(side, "column", values.len(), row.cells.len())?;
        for unit in &layer.layout.units {
            for column in unit.columns.clone() {
                let checked = unit.check_cell::<H::Storage<T>>(values[column], layer.origin[column]);
                checked.map_err(|error| error.at_column(column, None))?;
            }
        }
        let total = match layer.layout.blocks.iter().find(|block| block.total.is_some()) {
            Some(counts) => values[counts.columns.clone()].iter().sum(),
            None => layer.layout.chosen_total(self.total)?,
        };
        check_row_total(total)?;
        row.cells.copy_from_slice(values);
        layer.encode(values, &mut row.statistics);
        row.set_total(total);
        row.contents = Contents::Values;
        if other.contents == Contents::Means {
            other.contents = Contents::Nothing;
        }
        Ok(())
    }

    /// Gives the hidden layer real-valued means of its statistics, in the order of λ. Those of bits are the
    /// features. [`visible_given_hidden`](Self::visible_given_hidden) is then a mean-field step.
    ///
    /// # Errors
    /// A mean is outside the range of its statistic, those of a categorical unit do not add up to 1, or there is
    /// another number of them.
    pub fn set_hidden_means(&self, state: &mut State<H, T>, means: &[f64]) -> Result<()> {
        state.align(&self.parameters)?;
        let (layout, row) = (&self.parameters.hidden.layout, &mut state.hidden);
        expect_length(Side::Hidden, "statistic", means.len(), layout.positions().count())?;
        let mut rest = means;
        for unit in &layout.units {
            let own;
            (own, rest) = rest.split_at(unit.len());
            check_means::<H::Storage<T>>(unit, own)
                .map_err(|error| error.at_column(unit.columns.start, None))?;
        }
        row.set_total(layout.chosen_total(self.total)?);
        layout
            .positions()
            .zip(means)
            .for_each(|(position, &mean)| row.statistics[position] = Float::from_f64(mean));
        row.contents = Contents::GivenMeans;
        Ok(())
    }

    /// Replaces the hidden layer with its mean or a draw, given what the visible layer holds.
    ///
    /// # Errors
    /// A result is too large for the model's precision. The hidden layer then holds nothing.
    pub fn hidden_given_visible(&self, state: &mut State<H, T>, take: Take<'_>) -> Result<()> {
        self.take(state, Side::Hidden, take)
    }

    /// Replaces the visible layer with its mean or a draw, given what the hidden layer holds.
    ///
    /// # Errors
    /// A result is too large for the model's precision. The visible layer then holds nothing.
    pub fn visible_given_hidden(&self, state: &mut State<H, T>, take: Take<'_>) -> Result<()> {
        self.take(state, Side::Visible, take)
    }

    /// One step of a Gibbs chain: draws the hidden layer given the visible one, and then the visible layer again.
    ///
    /// # Errors
    /// A drawn value is too large for the model's precision.
    pub fn sweep(&self, state: &mut State<H, T>, random: &mut Random) -> Result<()> {
        self.hidden_given_visible(state, Take::Draw(random))?;
        self.visible_given_hidden(state, Take::Draw(random))
    }

    /// The free energy of the visible values: −(log p(x) + log Z). Low is likely.
    ///
    /// # Errors
    /// The visible layer holds no values, their total is not the model's [`given_total`](Self::given_total), or the
    /// result is too large.
    pub fn free_energy(&self, state: &mut State<H, T>) -> Result<f64> {
        state.align(&self.parameters)?;
        let State { visible, hidden } = state;
        if visible.contents != Contents::Values {
            let cause = "a free energy needs visible values, and the state has none";
            return Err(Error::new(ErrorKind::Setting, cause, "set them, or draw them"));
        }
        // With the model's log Z, the free energy of another total would give a wrong probability.
        if let (Some(given), Some(position)) = (self.total, visible.layout.total)
            && visible.statistics[position].to_f64() != given
        {
            let cause = format!(
                "the counts add up to {}, and the model was given a total of {given}",
                visible.statistics[position].to_f64()
            );
            return Err(Error::new(ErrorKind::Value, cause, "use `given_total` with the row's own total"));
        }
        let energy =
            H::Functions::free_energy(&self.parameters, &visible.cells, &visible.statistics, &mut hidden.eta);
        Some(energy - self.offset())
            .filter(|energy| energy.is_finite())
            .ok_or_else(|| too_large::<H::Storage<T>>("the free energy"))
    }

    fn take(&self, state: &mut State<H, T>, side: Side, take: Take<'_>) -> Result<()> {
        state.align(&self.parameters)?;
        state.filled(side.other())?;
        let (own, given) = side.order(&mut state.visible, &mut state.hidden);
        let (contents, out) = match take {
            Take::Mean => (Contents::Means, Output::Mean(&mut own.statistics)),
            Take::Draw(random) => {
                (Contents::Values, Output::Draw(&mut own.statistics, &mut own.cells, &mut random.0))
            }
        };
        match side {
            Side::Visible => {
                H::Functions::visible_given_hidden(&self.parameters, &given.statistics, &mut own.eta, out)
            }
            Side::Hidden => {
                H::Functions::hidden_given_visible(&self.parameters, &given.statistics, &mut own.eta, out)
            }
        }
        let is_finite = are_finite(&own.statistics)
            && (contents == Contents::Means || self.parameters.layers(side).0.finish_cells(&mut own.cells));
        own.contents = if is_finite { contents } else { Contents::Nothing };
        if is_finite { Ok(()) } else { Err(too_large::<H::Storage<T>>("a mean or a draw")) }
    }
}

fn check_means<T: Float>(unit: &Unit, means: &[f64]) -> Result<()> {
    /// Means that were rounded to `f32`, or printed, still pass.
    const SLACK: f64 = 1e-4;
    for ((_, statistic), &mean) in unit.entries().zip(means) {
        if !(statistic.range.holds(mean) && mean.abs() <= T::LARGEST) {
            let cause =
                format!("{} is not a mean of {} in {}", shown(mean), statistic.formula, unit.family.name);
            return Err(Error::new(ErrorKind::Value, cause, "give a number within the statistic's range"));
        }
    }
    let sum: f64 = means.iter().sum();
    if unit.family.support == Support::Categories && (sum - 1.0).abs() > SLACK {
        let cause = format!("the means of the categories add up to {}", shown(sum));
        return Err(Error::new(ErrorKind::Value, cause, "give probabilities that add up to 1"));
    }
    Ok(())
}

fn expect_length(side: Side, noun: &str, given: usize, needed: usize) -> Result<()> {
    if given == needed {
        return Ok(());
    }
    let cause = format!("the {side} layer has {}, and the slice holds {given}", counted(needed, noun));
    Err(Error::new(ErrorKind::Shape, cause, format!("give one of {needed}")))
}
