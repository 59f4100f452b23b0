//! Which columns are covariates, and what each shifts.

/// What a covariate shifts. A row's regressors lie in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[doc(hidden)]
pub enum Role {
    Visible,
    ByComponent,
    Offset,
    Exposure,
    Hidden,
}

/// The columns that a model is given, by name. Setters never fail; `fit` checks them.
///
/// A column of numbers has one coefficient. A text column has one for each label but its first.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Covariates {
    pub(super) columns: Vec<(Role, String)>,
}

impl Covariates {
    /// None so far.
    pub fn new() -> Self {
        Self::default()
    }

    /// These shift the visible biases: θ + U c. In a mixture they leave the shares alone.
    pub fn visible(self, columns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.with(Role::Visible, columns)
    }

    /// These shift the hidden biases: λ + V c. In a mixture they are the regressors of the shares.
    pub fn hidden(self, columns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.with(Role::Hidden, columns)
    }

    /// These shift each component of a mixture by a U of its own, which makes a mixture of regressions.
    pub fn by_component(self, columns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.with(Role::ByComponent, columns)
    }

    /// This is added as it is to the parameter of x, in every unit whose only statistic is x.
    pub fn offset(self, column: &str) -> Self {
        self.with(Role::Offset, [column])
    }

    /// The logarithm of this is an offset of the counts whose parameter is a log-rate, so it multiplies a Poisson rate.
    pub fn exposure(self, column: &str) -> Self {
        self.with(Role::Exposure, [column])
    }

    fn with(mut self, role: Role, columns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.columns.extend(columns.into_iter().map(|name| (role, name.as_ref().to_owned())));
        self
    }
}
