//! What a program's callback may return.

use std::ops::ControlFlow;

use efh_runtime::Result;

/// Programs cannot name this, and so cannot implement the trait that needs it.
pub trait Sealed {}

/// What a callback returns: `()` to go on, a [`ControlFlow`] to choose, or a [`Result`] of either.
pub trait Verdict: Sealed {
    #[doc(hidden)]
    fn flow(self) -> Result<ControlFlow<()>>;
}

impl Sealed for () {}
impl Verdict for () {
    fn flow(self) -> Result<ControlFlow<()>> {
        Ok(ControlFlow::Continue(()))
    }
}

impl Sealed for ControlFlow<()> {}
impl Verdict for ControlFlow<()> {
    fn flow(self) -> Result<Self> {
        Ok(self)
    }
}

impl<V: Verdict> Sealed for Result<V> {}
impl<V: Verdict> Verdict for Result<V> {
    fn flow(self) -> Result<ControlFlow<()>> {
        self?.flow()
    }
}
