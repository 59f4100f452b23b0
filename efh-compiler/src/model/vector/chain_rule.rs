//! The derivatives of a log-partition A = F(r₁, r₂, …), whose reductions rᵢ bring their own.
//!
//! A′ = Σ Fᵢ rᵢ′ and A″ = Σ Fᵢ rᵢ″ + Σ Fᵢⱼ rᵢ′ rⱼ′ᵀ.

use super::formula::{Input, Reduced, VectorFormulas};
use super::primitives::Derivatives;
use crate::algebra::{Id, Number, Symbol};

/// One reduction's share of the derivatives.
pub struct Link {
    pub symbol: Symbol,
    pub reduced: Reduced,
    /// Fᵢ.
    pub slope: Id,
    /// Fᵢⱼ where it is not zero, with j.
    pub curvatures: Vec<(usize, Id)>,
    /// Fᵢ rᵢ′ in each argument, for print: a number and a notation.
    pub gradient: Vec<(Id, &'static str)>,
}

pub fn links(formulas: &mut VectorFormulas, log_partition: Id) -> Result<Vec<Link>, &'static str> {
    let mut reductions = Vec::new();
    for (symbol, input) in formulas.inputs(log_partition) {
        match input {
            Input::Entry(_) => return Err("expected a log-partition in reductions of the parameters"),
            Input::Reduced(reduced) if reduced.reduction.derivatives != Derivatives::Zero => {
                reductions.push((symbol, reduced));
            }
            _ => {}
        }
    }
    let link = |(symbol, reduced): &(Symbol, Reduced)| {
        let slope = formulas.derivative(log_partition, *symbol);
        let mut curvatures: Vec<_> =
            reductions.iter().map(|other| formulas.derivative(slope, other.0)).enumerate().collect();
        curvatures.retain(|curvature| formulas.graph().as_number(curvature.1) != Some(Number::ZERO));
        let gradient = match reduced.reduction.derivatives {
            Derivatives::Added(parts) => {
                parts.iter().map(|&(times, notation)| (formulas.multiple(slope, times), notation)).collect()
            }
            Derivatives::Written([notation, _]) if reductions.len() == 1 && curvatures.is_empty() => {
                vec![(slope, notation)]
            }
            _ => return Err("expected reductions whose derivatives the runtime can combine"),
        };
        Ok(Link { symbol: *symbol, reduced: reduced.clone(), slope, curvatures, gradient })
    };
    reductions.iter().map(link).collect()
}
