//! Memoizes the parsing of types, attributes and expressions, whose source text repeats often.

use std::hash::BuildHasher;

const SLOT_COUNT: usize = 512;

/// A direct-mapped cache from source text to its parsed value.
pub(super) struct Memo<'a, T>(Vec<Option<(&'a [u8], T)>>);

impl<T> Default for Memo<'_, T> {
    fn default() -> Self {
        Memo(Vec::new())
    }
}

impl<'a, T: Copy> Memo<'a, T> {
    /// Returns the value in `slot` if it was parsed from `source_text`.
    #[inline(always)]
    pub fn get(&self, slot: usize, source_text: &[u8]) -> Option<T> {
        match self.0.get(slot) {
            Some(&Some((cached_text, value))) if cached_text == source_text => Some(value),
            _ => None,
        }
    }

    /// Replaces the entry in `slot` with `value`, which was parsed from `source_text`.
    #[inline(always)]
    pub fn insert(&mut self, slot: usize, source_text: &'a [u8], value: T) {
        self.0.resize(SLOT_COUNT, None);
        self.0[slot] = Some((source_text, value));
    }
}

/// Returns the cache slot of `source_text`.
#[inline(always)]
pub(super) fn get_slot(source_text: &[u8]) -> usize {
    foldhash::fast::FixedState::default().hash_one(source_text) as usize % SLOT_COUNT
}
