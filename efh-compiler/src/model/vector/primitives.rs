//! The table of functions of whole vectors. Each has the same name in the runtime's `primitives`.
//!
//! In a notation, `#1` and `#2` stand for the vectors.

/// A number computed from vectors.
#[derive(Debug, PartialEq)]
pub struct Reduction {
    pub name: &'static str,
    pub vectors: usize,
    pub notation: &'static str,
    pub derivatives: Derivatives,
    /// The argument in which it is a quadratic form.
    pub quadratic_in: Option<usize>,
    /// Leaving out the entries that are zero does not change it.
    pub skips_zeros: bool,
}

/// What the runtime has of a reduction's derivatives.
#[derive(Debug, PartialEq)]
pub enum Derivatives {
    Missing,
    /// It does not depend on the entries.
    Zero,
    /// They overwrite their result, so a log-partition must be linear in this reduction alone. In print: the
    /// gradient and the Hessian.
    Written([&'static str; 2]),
    /// They add to their result. In print: the gradient in each argument, as a multiple of a formula.
    Added(&'static [(i64, &'static str)]),
}

const fn reduction(name: &'static str, notation: &'static str, derivatives: Derivatives) -> Reduction {
    Reduction { name, vectors: 1, notation, derivatives, quadratic_in: None, skips_zeros: false }
}

pub const REDUCTIONS: &[Reduction] = &[
    reduction(
        "logsumexp",
        "logsumexp(#1)",
        Derivatives::Written(["softmax(#1)", "(diag(softmax(#1)) − softmax(#1) softmax(#1)ᵀ)"]),
    ),
    Reduction { skips_zeros: true, ..reduction("ln_orderings", "ln(D! / ∏ #1!)", Derivatives::Missing) },
    reduction("length", "d", Derivatives::Zero),
    reduction("positive", "#1", Derivatives::Missing),
    reduction("negative", "#1", Derivatives::Added(&[(1, "")])),
    reduction("ln_det", "ln|P(#1)|", Derivatives::Added(&[(-2, "P(#1)⁻¹")])),
    Reduction {
        quadratic_in: Some(0),
        skips_zeros: true,
        ..reduction("squared_norm", "‖#1‖²", Derivatives::Added(&[(2, "#1")]))
    },
    Reduction {
        name: "inverse_form",
        vectors: 2,
        notation: "#1ᵀ P(#2)⁻¹ #1",
        derivatives: Derivatives::Added(&[(2, "P(#2)⁻¹ #1"), (2, "P(#2)⁻¹ #1 #1ᵀ P(#2)⁻¹")]),
        quadratic_in: Some(0),
        skips_zeros: false,
    },
];

/// A vector computed or drawn from some vectors and then some numbers.
pub struct Function {
    /// The runtime's module.
    pub module: &'static str,
    pub name: &'static str,
    pub vectors: usize,
    pub numbers: usize,
    /// Here `$` stands for the numbers.
    pub notation: &'static str,
}

const fn function(
    module: &'static str,
    name: &'static str,
    [vectors, numbers]: [usize; 2],
    notation: &'static str,
) -> Function {
    Function { module, name, vectors, numbers, notation }
}

pub const MAPS: &[Function] = &[
    function("packed", "precision_solve", [2, 0], "P(#2)⁻¹ #1"),
    function("packed", "precision_inverse", [1, 0], "P(#1)⁻¹"),
    function("packed", "solve", [2, 0], "#2⁻¹ #1"),
    function("packed", "parameter_of_inverse", [1, 0], "the b with P(b) = #1⁻¹"),
    function("packed", "centred", [2, 0], "#2 − #1 #1ᵀ"),
];

pub const DRAWS: &[Function] = &[
    function("softmax_draws", "one_hot", [1, 0], "one pick from softmax(#1)"),
    function("softmax_draws", "tally", [1, 1], "the tally of $ picks from softmax(#1)"),
    function("normal_draws", "correlated", [2, 0], "normal with mean P(#2)⁻¹ #1 and covariance P(#2)⁻¹"),
    function("normal_draws", "spherical", [1, 1], "normal with mean v #1 and covariance v I, where v = $"),
];
