//! A mixture's parameters, as the coefficients of polynomials in the features.

use efh_runtime::contract::Kernel;
use efh_runtime::matrix::{View, ViewMut};
use efh_runtime::numeric::Level;
use efh_runtime::parameters::Parameters;
use efh_runtime::units::Layout;

use super::features::{Features, Part};
use crate::kernels::strips;
use crate::kernels::strips::Term;

/// The most features in a term, so that those of a few strips stay in the first-level cache.
const LONGEST_TERM: usize = 64;
/// Past this many statistics, it pays to list those that are not zero, if most may be.
const WIDEST_SPARSE: usize = 128;

pub(crate) struct Exponents {
    pub features: Features,

    /// One for each component.
    pub(super) own: Polynomials,
    /// One, for the uncoupled statistics.
    pub(super) shared: Polynomials,
}

impl Exponents {
    /// Whether the model is a mixture that lanes across rows are the fastest way through.
    pub fn suit(visible: &Layout, hidden: &Layout) -> bool {
        hidden.is_one_category()
            && visible.total.is_none()
            && visible.confined.is_empty()
            && (visible.segments.iter().any(|segment| segment.kernel == Kernel::Dense)
                || visible.coupled <= WIDEST_SPARSE)
    }

    /// For a model that they [`suit`](Self::suit). They are zero until they are [`set`](Self::set).
    pub fn new(parameters: &Parameters<f64>) -> Self {
        let layout = &parameters.visible.layout;
        let features = Features::new(layout, layout.coupled);
        Self {
            own: Polynomials::new(&features, &features.own, parameters.hidden.layout.coupled_order.len()),
            shared: Polynomials::new(&features, &features.shared, 1),
            features,
        }
    }

    pub fn components(&self) -> usize {
        self.own.count
    }

    pub fn set(&mut self, parameters: &Parameters<f64>) {
        let (theta, lambda, w) = (&parameters.visible.bias, &parameters.hidden.bias, parameters.w());
        self.own.set(|position, k| position.map_or(lambda[k], |at| theta[at] + w.get(at, k)));
        self.shared.set(|position, _| position.map_or(0.0, |at| theta[at]));
    }
}

pub(super) struct Polynomials {
    count: usize,
    terms: Vec<Term>,
    /// The statistic that each feature of each term stands for, unless it is the constant.
    positions: Vec<Option<usize>>,
    coefficients: Vec<f64>,
}

impl Polynomials {
    fn new(features: &Features, part: &Part, count: usize) -> Self {
        let (mut terms, mut positions) = (Vec::new(), features.positions[part.features.clone()].to_vec());
        let mut add = |factor, first, end: usize| {
            let starts = (first..end).step_by(LONGEST_TERM);
            terms.extend(starts.map(|start| Term { factor, features: start..end.min(start + LONGEST_TERM) }));
        };
        add(0, part.features.start, part.features.end);
        for square in &part.squares {
            // Σᵢ xᵢ (Σⱼ bᵢⱼ xⱼ) over j ≥ i, which is the order of the products' positions.
            square.features.clone().for_each(|x| add(x, x, square.features.end));
            positions.extend(square.positions.clone().map(Some));
        }
        Self { count, terms, coefficients: vec![0.0; positions.len() * count], positions }
    }

    fn set(&mut self, coefficient: impl Fn(Option<usize>, usize) -> f64) {
        for group in strips::groups(self.count) {
            let rows = self.coefficients[group.start * self.positions.len()..].chunks_exact_mut(group.len());
            for (row, &position) in rows.zip(&self.positions) {
                row.iter_mut().zip(group.clone()).for_each(|(own, k)| *own = coefficient(position, k));
            }
        }
    }

    pub fn add_values(&self, features: View<'_, f64>, out: ViewMut<'_, f64>) {
        if !self.terms.is_empty() {
            strips::add_polynomials(Level::best(), &self.terms, &self.coefficients, features, out);
        }
    }
}
