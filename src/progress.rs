//! The progress bar on standard error. The engine says when to show it.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};

use efh_engine::Progress;
use efh_engine::internals::{Bar, Bars};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Every model gives these to the engine.
pub const BARS: Bars = || io::stderr().is_terminal().then(|| Box::new(Line { drawn: None }) as _);

/// Work on several threads shares the terminal's last line: whichever finds it free draws there.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

struct Line {
    drawn: Option<ProgressBar>,
}

impl Bar for Line {
    fn show(&mut self, progress: &Progress) {
        let bar = match self.drawn.take() {
            Some(bar) => bar,
            None if IS_TAKEN.swap(true, Ordering::Acquire) => return,
            None => {
                let template = match progress.total() {
                    Some(_) => "{prefix} {bar:12} {percent:>2}% {wide_msg}",
                    None => "{prefix} {human_pos} done, {wide_msg}",
                };
                ProgressBar::with_draw_target(progress.total(), ProgressDrawTarget::stderr())
                    .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
                    .with_prefix(progress.work().to_string())
            }
        };
        // Unlike the setters, these do not each draw.
        let bar = bar.with_position(progress.done()).with_message(progress.to_string());
        self.drawn.insert(bar).force_draw();
    }

    fn hide(&mut self) {
        if let Some(bar) = self.drawn.take() {
            bar.finish_and_clear();
            IS_TAKEN.store(false, Ordering::Release);
        }
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        self.hide();
    }
}
