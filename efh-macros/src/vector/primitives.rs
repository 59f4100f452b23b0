//! The table of functions of whole vectors. Each has the same name in the runtime's `primitives`.

/// A number computed from a vector.
#[derive(Debug, PartialEq)]
pub struct Reduction {
    pub name: &'static str,
    /// The formula in print, with `#` for the vector.
    pub notation: &'static str,
    /// Its gradient and Hessian in print, if the runtime has them.
    pub derivatives: Option<[&'static str; 2]>,
}

pub const REDUCTIONS: &[Reduction] = &[
    Reduction {
        name: "logsumexp",
        notation: "logsumexp(#)",
        derivatives: Some(["softmax(#)", "(diag(softmax(#)) − softmax(#) softmax(#)ᵀ)"]),
    },
    Reduction { name: "ln_orderings", notation: "ln(D! / ∏ #!)", derivatives: None },
];

/// A random vector, drawn from a vector of parameters and some numbers.
pub struct VectorDraw {
    /// The runtime's module.
    pub module: &'static str,
    pub name: &'static str,
    pub numbers: usize,
    /// The draw in print, with `#` for the vector and `$` for the numbers.
    pub notation: &'static str,
}

pub const DRAWS: &[VectorDraw] = &[
    VectorDraw { module: "softmax_draws", name: "one_hot", numbers: 0, notation: "one pick from softmax(#)" },
    VectorDraw {
        module: "softmax_draws",
        name: "tally",
        numbers: 1,
        notation: "the tally of $ picks from softmax(#)",
    },
];
