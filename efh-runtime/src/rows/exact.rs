//! log Z, as a sum over every state of a layer.

use std::slice;

use super::RowModel;
use crate::contract::Side;
use crate::error::too_large;
use crate::matrix::View;
use crate::numeric::{Float, log_sum_exp};
use crate::row_functions::{Output, RowFunctions};
use crate::units::MOST_TERMS;
use crate::{Error, ErrorKind, Harmonium, Result};

impl<H: Harmonium, T: Float> RowModel<H, T> {
    /// The exact log Z, summed in `f64` over the finite layer with fewer states.
    ///
    /// # Errors
    /// The model is improper, needs [`given_total`](Self::given_total), has no finite layer, or the sum has more
    /// than 2³⁴ terms (states times the other layer's statistics). Each is refused at once.
    pub fn log_z(&self) -> Result<f64> {
        let p = self.parameters.converted::<f64>();
        p.finite_z.require("a likelihood")?;
        let total = p.visible.layout.chosen_total(self.total)?;
        let Some((side, states)) = p.layer_to_sum(MOST_TERMS)? else {
            let remedy = "use `log_z` or `estimate_log_z` of an `efh::Model`";
            return Err(Error::new(ErrorKind::Unavailable, "neither layer is finite", remedy));
        };
        let (own, other) = p.layers(side);
        let (mut cells, mut statistics) = (vec![0.0; own.layout.columns], vec![0.0; own.layout.width]);
        let (mut eta, mut log_z) = (other.bias.clone(), f64::NEG_INFINITY);
        own.layout.total.into_iter().for_each(|position| statistics[position] = total);
        for state in 0..states {
            own.layout.write_state(state, &mut cells);
            own.encode(&cells, &mut statistics);
            let log_marginal = match side {
                Side::Visible => -H::Functions::free_energy(&p, &cells, &statistics, &mut eta),
                Side::Hidden => {
                    let mut sum = own.log_base(&cells);
                    H::Functions::visible_given_hidden(&p, &statistics, &mut eta, Output::Nothing);
                    own.add_bias_terms(View::single(&statistics), slice::from_mut(&mut sum));
                    other.add_log_partitions(View::single(&eta), slice::from_mut(&mut sum));
                    sum
                }
            };
            log_z = log_sum_exp(&[log_z, log_marginal]);
        }
        Some(log_z + self.offset()).filter(|log_z| log_z.is_finite()).ok_or_else(|| too_large::<f64>("log Z"))
    }
}
