//! The parameters of a declared model.

use std::fmt;
use std::sync::OnceLock;

use super::Random;
use crate::constraints::{check, settle};
use crate::contract::Side;
use crate::error::require;
use crate::numeric::Float;
use crate::parameters::{Parameters, cancels_in_f32};
use crate::spec::SizeArguments;
use crate::{Error, ErrorKind, Harmonium, Result};

/// The harmonium that `H` declares, with its sizes and parameters, in precision `T`.
pub struct RowModel<H: Harmonium, T: Float = f32> {
    pub(super) parameters: Parameters<H::Storage<T>>,
    pub(super) total: Option<f64>,
    /// [`Parameters::exponent_offset`], once it is needed.
    pub(super) offset: OnceLock<f64>,
}

impl<H: Harmonium, T: Float> RowModel<H, T> {
    /// A model with W = 0, in which a Gaussian unit is standard normal and a bit is fair. `sizes` is a tuple of
    /// those that the declaration leaves to run time, visible first: `(64, 16)`, `(16,)` or `()`.
    ///
    /// # Errors
    /// A size is zero, or the model is past the limits on its size.
    pub fn new(sizes: impl SizeArguments<H::Sizes>) -> Result<Self> {
        let spec = H::spec::<T>();
        Ok(Self::of(Parameters::neutral(spec.layouts(&sizes.sizes())?, spec.finite_z), None))
    }

    /// The number of columns in a row of the layer.
    pub fn columns(&self, side: Side) -> usize {
        self.parameters.layers(side).0.layout.columns
    }

    /// The number of the layer's statistics, which is the length of θ or of λ.
    pub fn statistic_count(&self, side: Side) -> usize {
        self.parameters.layers(side).0.layout.positions().count()
    }

    /// Every parameter: θ, then λ, then W row by row. A layer lists each unit's statistics in turn, and W has a
    /// row for each coupled visible statistic and a column for each coupled hidden one.
    pub fn parameters(&self) -> Vec<f64> {
        let parameters = self.parameters.about_zero();
        let layers = [&parameters.visible, &parameters.hidden].into_iter();
        let biases = layers.flat_map(|layer| layer.layout.positions().map(|position| layer.bias[position]));
        biases.chain(parameters.weight_positions().map(|(i, j)| parameters.w().get(i, j))).collect()
    }

    /// Replaces every parameter, in the order of [`parameters`](Self::parameters).
    ///
    /// # Errors
    /// Their number is wrong, one is not finite, a constraint fails, or they are too large for `f32`. The model then
    /// stays as it was.
    pub fn set_parameters(&mut self, values: &[f64]) -> Result<()> {
        let [thetas, lambdas] = Side::BOTH.map(|side| self.statistic_count(side));
        let needed = thetas + lambdas + self.parameters.weights();
        if values.len() != needed {
            let cause = format!("there are {} parameters, and the model has {needed}", values.len());
            return Err(Error::new(ErrorKind::Shape, cause, "give them as `parameters` returns them"));
        }
        let (mut given, mut values) = (self.parameters.neutral_like(), values.iter().copied());
        for layer in [&mut given.visible, &mut given.hidden] {
            layer
                .layout
                .positions()
                .zip(&mut values)
                .for_each(|(position, value)| layer.bias[position] = value);
        }
        for ((i, j), weight) in self.parameters.weight_positions().zip(values) {
            given.set_weight(Side::Visible, i, j, weight);
        }
        settle(&mut given)?;
        let rounded = given.converted();
        check(&rounded, None)?;
        if size_of::<H::Storage<T>>() == 4 && given.cancel_in_f32(None) {
            return Err(cancels_in_f32());
        }
        *self = Self::of(rounded, self.total);
        Ok(())
    }

    /// Draws each weight from a normal distribution with this standard deviation. While W is zero, the hidden
    /// units get the same gradient and stay alike.
    ///
    /// # Errors
    /// The weights break a constraint. The model then stays as it was.
    pub fn randomise_weights(&mut self, deviation: f64, random: &mut Random) -> Result<()> {
        require(
            deviation >= 0.0 && deviation.is_finite(),
            "the deviation",
            deviation,
            "use a positive number",
        )?;
        let mut drawn = self.parameters.clone();
        for (i, j) in self.parameters.weight_positions() {
            drawn.set_weight(Side::Visible, i, j, deviation * random.normal());
        }
        super::gradient::keep_form(&mut drawn);
        check(&drawn, None)?;
        *self = Self::of(drawn, self.total);
        Ok(())
    }

    /// A copy of a model with a block of counts, for rows whose counts add up to `total`. A visible row brings
    /// its own total, so only [`log_z`](Self::log_z) and a hidden layer that is set by hand need this one.
    ///
    /// # Errors
    /// The model has no such block, or `total` is above 2²⁴.
    pub fn given_total(&self, total: usize) -> Result<Self> {
        Ok(Self { total: Some(self.parameters.visible.layout.check_total(total)?), ..self.clone() })
    }

    pub(super) fn offset(&self) -> f64 {
        *self.offset.get_or_init(|| self.parameters.exponent_offset())
    }
}

/// The way to and from the engine.
#[doc(hidden)]
impl<H: Harmonium, T: Float> RowModel<H, T> {
    pub fn of(parameters: Parameters<H::Storage<T>>, total: Option<f64>) -> Self {
        Self { parameters, total, offset: OnceLock::new() }
    }

    pub fn stored(&self) -> &Parameters<H::Storage<T>> {
        &self.parameters
    }
}

impl<H: Harmonium, T: Float> Clone for RowModel<H, T> {
    fn clone(&self) -> Self {
        Self::of(self.parameters.clone(), self.total)
    }
}

impl<H: Harmonium, T: Float> fmt::Debug for RowModel<H, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "RowModel<{}, {}> {}", H::NAME, T::NAME, self.parameters)
    }
}
