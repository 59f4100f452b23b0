//! The two layers.

use std::fmt;

/// One of the two layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The layer that the data fills.
    Visible,
    /// The latent layer.
    Hidden,
}

#[doc(hidden)]
impl Side {
    pub const BOTH: [Self; 2] = [Self::Visible, Self::Hidden];

    #[inline]
    pub fn other(self) -> Self {
        self.pick(Self::Hidden, Self::Visible)
    }

    /// This side's one of two things.
    #[inline]
    pub fn pick<T>(self, visible: T, hidden: T) -> T {
        self.order(visible, hidden).0
    }

    /// This side's one of two things, then the other's.
    #[inline]
    pub fn order<T>(self, visible: T, hidden: T) -> (T, T) {
        match self {
            Self::Visible => (visible, hidden),
            Self::Hidden => (hidden, visible),
        }
    }

    /// The letter for a unit's value.
    pub fn variable(self) -> &'static str {
        self.pick("x", "h")
    }
}

impl fmt::Display for Side {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.pick("visible", "hidden"))
    }
}
