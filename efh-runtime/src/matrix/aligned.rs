//! Storage that starts on a cache line.

use std::ops::{Deref, DerefMut};

use crate::numeric::Float;

const CACHE_LINE: usize = 64;

/// A slice on the heap whose first element starts a cache line.
#[derive(Debug)]
pub struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
}

impl<T: Float> Aligned<T> {
    pub fn zeros(length: usize) -> Self {
        let mut storage = vec![T::ZERO; length + CACHE_LINE / size_of::<T>()];
        let start = storage.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
        storage.truncate(start + length);
        Self { storage, start }
    }
}

impl<T: Float> Clone for Aligned<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.len());
        copy.copy_from_slice(self);
        copy
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..]
    }
}
