//! A step of CD or of PCD.

use std::fmt;

use super::{Gradient, Random, RowModel, State, Take};
use crate::contract::Side;
use crate::error::{counted, require};
use crate::numeric::Float;
use crate::{Error, ErrorKind, Harmonium, Result};

/// Plain contrastive training, a batch at a time: no centring, scaling, optimiser or schedule.
pub struct Contrastive<H: Harmonium, T: Float = f32> {
    sweeps: usize,
    persists: bool,
    /// Those of PCD, which start at the rows of the first batch.
    chains: Vec<State<H, T>>,
    state: State<H, T>,
    gradient: Gradient<H, T>,
}

impl<H: Harmonium, T: Float> Contrastive<H, T> {
    /// CD-k: each row starts a chain of `sweeps` sweeps.
    ///
    /// # Errors
    /// `sweeps` is zero, or the model is a mixture of counts.
    pub fn cd(model: &RowModel<H, T>, sweeps: usize) -> Result<Self> {
        model.parameters.expect_chains_can_train()?;
        require(sweeps > 0, "the number of sweeps", 0, "use at least 1")?;
        Ok(Self {
            sweeps,
            persists: false,
            chains: Vec::new(),
            state: model.state(),
            gradient: model.gradient(),
        })
    }

    /// PCD-k: each row of the first batch starts a chain, which goes on for `sweeps` sweeps at every step.
    ///
    /// # Errors
    /// As for [`cd`](Self::cd), or the model is improper.
    pub fn pcd(model: &RowModel<H, T>, sweeps: usize) -> Result<Self> {
        model.parameters.finite_z.require("a persistent chain")?;
        Ok(Self { persists: true, ..Self::cd(model, sweeps)? })
    }

    /// Moves the parameters by `rate` times the mean gradient of `rows`, which lie one after another.
    ///
    /// # Errors
    /// The rows do not suit the model, or as for [`RowModel::ascend`]. The model then stays as it was, and
    /// persistent chains start again at the next batch.
    pub fn step(
        &mut self,
        model: &mut RowModel<H, T>,
        rows: &[f64],
        rate: f64,
        random: &mut Random,
    ) -> Result<()> {
        self.estimate(model, rows, random)
            .and_then(|()| model.ascend(&mut self.gradient, rate))
            .inspect_err(|_| self.chains.clear())
    }

    fn estimate(&mut self, model: &RowModel<H, T>, rows: &[f64], random: &mut Random) -> Result<()> {
        let Self { sweeps, persists, chains, state, gradient } = self;
        if !gradient.suits(&model.parameters) {
            let cause = "the trainer was made for a model of another shape";
            return Err(Error::new(ErrorKind::Shape, cause, "make a `Contrastive` for this one"));
        }
        let columns = model.columns(Side::Visible);
        if rows.is_empty() || !rows.len().is_multiple_of(columns) {
            let cause =
                format!("one or more rows of {columns} cannot be made of {}", counted(rows.len(), "value"));
            return Err(Error::new(ErrorKind::Shape, cause, "give whole rows, one after another"));
        }
        let mut advance = |chain: &mut State<H, T>, weight: f64, gradient: &mut Gradient<H, T>| {
            (0..*sweeps).try_for_each(|_| model.sweep(chain, random))?;
            model.hidden_given_visible(chain, Take::Mean)?;
            model.add_gradient(chain, weight, gradient)
        };
        // Where rows have totals, the data and the chains must weigh the same in words.
        let size = |state: &State<H, T>| model.parameters.total(&state.visible.statistics).to_f64();
        let (share, starts, mut mass) =
            (columns as f64 / rows.len() as f64, *persists && chains.is_empty(), 0.0);
        gradient.clear();
        for (index, row) in rows.chunks_exact(columns).enumerate() {
            model.set(state, Side::Visible, row).map_err(|error| error.at_row(index))?;
            model.hidden_given_visible(state, Take::Mean)?;
            model.add_gradient(state, share, gradient)?;
            mass += share * size(state);
            if starts {
                chains.push(state.clone());
            } else if !*persists {
                advance(state, -share, gradient)?;
            }
        }
        let weight = -mass / chains.iter().map(size).sum::<f64>().max(1.0);
        chains.iter_mut().try_for_each(|chain| advance(chain, weight, gradient))
    }
}

impl<H: Harmonium, T: Float> fmt::Debug for Contrastive<H, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Contrastive");
        fields.field("sweeps", &self.sweeps).field("persists", &self.persists).finish_non_exhaustive()
    }
}
