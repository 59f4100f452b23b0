//! Who watches the current thread's work, and which task it is part of.

use std::cell::RefCell;
use std::sync::Arc;

use super::task::Reporter;
use super::watch::Watcher;

thread_local! {
    static CURRENT: RefCell<Context> = const { RefCell::new(Context::NONE) };
}

/// What follows work from one thread to another.
#[derive(Clone)]
pub(crate) struct Context {
    pub(super) watcher: Option<Arc<Watcher>>,
    pub(super) is_in_task: bool,
    pub(super) reporter: Option<Arc<Reporter>>,
}

/// Puts the earlier context back when it is dropped.
pub(super) struct Entered(Context);

impl Context {
    pub const NONE: Self = Self { watcher: None, is_in_task: false, reporter: None };

    pub fn current() -> Self {
        CURRENT.try_with(|current| current.borrow().clone()).unwrap_or(Self::NONE)
    }

    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        let _entered = self.enter();
        work()
    }

    pub(super) fn enter(mut self) -> Entered {
        self.swap_with_current();
        Entered(self)
    }

    fn swap_with_current(&mut self) {
        // Work in the destructor of a program's own thread-local value may find this one gone.
        _ = CURRENT.try_with(|current| std::mem::swap(self, &mut current.borrow_mut()));
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        self.0.swap_with_current();
    }
}
