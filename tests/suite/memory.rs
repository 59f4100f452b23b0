//! An allocator that measures the most memory held at once.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    /// Per thread, because tests run side by side.
    static HELD: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
}

struct Measuring;

// SAFETY: both calls go to `System` unchanged. The provided `realloc` and `alloc_zeroed` call them.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Measuring {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HELD.set(HELD.get().saturating_add_unsigned(layout.size()));
        PEAK.set(PEAK.get().max(HELD.get()));
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.set(HELD.get().saturating_sub_unsigned(layout.size()));
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Measuring = Measuring;

/// The result, and the most bytes that the work held at once, counting requests that were denied.
pub fn with_peak<T>(work: impl FnOnce() -> T) -> (T, usize) {
    HELD.set(0);
    PEAK.set(0);
    (work(), PEAK.get() as usize)
}

#[test]
fn the_peak_counts_what_is_held_together() {
    let block = || std::hint::black_box(vec![0_u8; 1000]);
    assert_eq!(with_peak(|| (0..3).for_each(|_| drop(block()))).1, 1000);
    assert_eq!(with_peak(|| [block(), block()]).1, 2000);
}
