//! What the compiler found out about a family, as plain data.

use super::{Interval, Tail};

/// The structure of one family, as a model uses it.
#[derive(Debug, PartialEq)]
pub struct Family {
    /// The declaration's name and arguments, for messages only.
    pub name: String,
    /// The values that a unit takes.
    pub support: Support,
    /// The statistics with a free parameter, in declared order.
    pub statistics: Vec<Statistic>,
    /// The declaration also has a constant statistic, whose parameter is −A.
    pub has_constant: bool,
    /// The names of the family's usual parameters.
    pub terms: &'static [&'static str],
    /// The support is unbounded and the exponent, base measure included, is quadratic in x.
    /// The value is the base measure's coefficient of x².
    pub gaussian_tail: Option<f64>,
    /// A is quadratic in the coupled parameters.
    pub quadratic: bool,
    /// Moving x by a constant stays in the family, so a unit computes on x minus an origin.
    pub has_origin: bool,
    /// How the coupled statistics of a state multiply W.
    pub kernel: Kernel,
    /// What the order of its categories means.
    pub order: Order,
}

/// What the order of a unit's categories means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Nothing, or the unit has no categories.
    None,
    /// Neighbours are alike, and should have like weights.
    Ranks,
    /// So they are, being the bins of a number. The engine cuts those, and all else sees only their codes.
    Bins,
}

/// The values that a unit takes. An end belongs to the support if the exponent is finite there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Support {
    /// The real numbers in an interval.
    Reals(Interval),
    /// The positive numbers, and 0 as an atom: the base measure counts there, and is Lebesgue's elsewhere.
    Hurdle,
    /// Angles, in radians.
    Circle,
    /// The whole numbers in an interval.
    Integers(Interval),
    /// A list of values, in ascending order.
    List(&'static [f64]),
    /// One column that holds 0, 1, …, k − 1. Its one vector of statistics is one-hot.
    Categories,
    /// A count in each of the block's columns, given their total. Its one vector of statistics is x.
    Counts,
    /// A real number in each of the block's columns. Its statistics are x, then one of second order.
    Vector,
}

/// One statistic and its natural parameter.
#[derive(Debug, PartialEq)]
pub struct Statistic {
    /// The statistic as a person writes it, such as `x²`.
    pub formula: &'static str,
    /// The same as `couple` lists it, such as `x * x`.
    pub source: &'static str,
    /// The shape of the formula.
    pub form: Form,
    /// The values that the statistic takes over the support.
    pub range: Interval,
    /// The open interval in which its parameter must lie.
    pub domain: Interval,
    /// What the verdict on Z needs to know of it.
    pub tail: Tail,
    /// W touches it.
    pub coupled: bool,
}

/// The shapes of statistic that the runtime can make use of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// x itself.
    Identity,
    /// x².
    Square,
    /// x xᵀ: the products xᵢ xⱼ with i ≤ j, row by row.
    Outer,
    /// ‖x‖².
    SquaredNorm,
    /// Anything else.
    Other,
}

/// The matrix kernel that suits a state, from the most specialised to the most general.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kernel {
    /// Every entry is 0 or 1: sum the rows of W that the ones select.
    RowSums,
    /// Every entry is ±1: take the sum of all the rows from twice that of the rows with a 1.
    Signs,
    /// Many entries may be 0: sum multiples of rows.
    Sparse,
    /// A full matrix product, unless the entries turn out to be mostly 0.
    Dense,
}
