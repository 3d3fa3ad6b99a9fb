//! A vector that threads read without a lock while others append to it.

use std::ops::{Index, IndexMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use append_only_vec::AppendOnlyVec;

/// Locks `mutex` and ignores poisoning: the tables that this crate guards remain consistent if a holder panics.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct SharedVec<T> {
    items: AppendOnlyVec<T>,
    /// Serializes pushes. Concurrent pushes to `items` spin until the earlier ones finish, which takes seconds if there
    /// are more threads than idle cores.
    push_lock: Mutex<()>,
}

impl<T> SharedVec<T> {
    pub(crate) fn new() -> Self {
        SharedVec { items: AppendOnlyVec::new(), push_lock: Mutex::default() }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.items.len()
    }

    pub(crate) fn push(&self, item: T) -> usize {
        let _guard = lock(&self.push_lock);
        self.items.push(item)
    }

    pub(crate) fn push_mut(&mut self, item: T) -> usize {
        self.items.push_mut(item)
    }
}

impl<T: Clone> Clone for SharedVec<T> {
    fn clone(&self) -> Self {
        SharedVec { items: self.items.iter().cloned().collect(), push_lock: Mutex::default() }
    }
}

impl<T> Index<usize> for SharedVec<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        &self.items[index]
    }
}

impl<T> IndexMut<usize> for SharedVec<T> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.items[index]
    }
}
