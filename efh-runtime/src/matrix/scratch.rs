//! Working memory for code that has no workspace of its own.

use std::cell::RefCell;

thread_local! {
    /// A stack, so that calls can nest and each depth meets the buffer that it grew before.
    static SPARE: RefCell<Vec<Vec<f64>>> = const { RefCell::new(Vec::new()) };
}

/// Lends `length` zeros. It allocates only when this thread has not lent as many at this depth before.
pub fn with_scratch<R>(length: usize, work: impl FnOnce(&mut [f64]) -> R) -> R {
    let mut buffer = take(length);
    let result = work(&mut buffer);
    give_back(buffer);
    result
}

fn take(length: usize) -> Vec<f64> {
    let mut buffer = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
    buffer.clear();
    buffer.resize(length, 0.0);
    buffer
}

fn give_back(buffer: Vec<f64>) {
    SPARE.with_borrow_mut(|spare| spare.push(buffer));
}
