//! What the engine asks of a progress bar.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::Progress;

/// A line on a terminal. Dropping it clears the line.
pub trait Bar: Send {
    /// Draws the line, or brings it up to date.
    fn show(&mut self, progress: &Progress);
    /// Clears the line until the next `show`.
    fn hide(&mut self);
}

/// Makes a hidden bar, if there is somewhere to draw it.
pub type Bars = fn() -> Option<Box<dyn Bar>>;

static INSTALLED: OnceLock<Bars> = OnceLock::new();

/// The engine draws nothing itself. `efh` gives it its bars before any model exists.
pub fn draw_bars_with(bars: Bars) {
    INSTALLED.get_or_init(|| bars);
}

pub(super) fn installed() -> Bars {
    INSTALLED.get().copied().unwrap_or(|| None)
}

static ARE_WANTED: AtomicBool = AtomicBool::new(true);

/// Switches progress bars off, or on again, for all work that the program begins afterwards.
///
/// They are on at first, and need the Cargo feature `progress` and a terminal on standard error.
pub fn show_progress_bars(show: bool) {
    ARE_WANTED.store(show, Relaxed);
}

pub(super) fn if_wanted(bars: Bars) -> Option<Box<dyn Bar>> {
    ARE_WANTED.load(Relaxed).then(bars).flatten()
}
