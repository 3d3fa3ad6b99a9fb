//! A vector of unique keys, with a map from each key to its index.

use std::hash::Hash;

use hashbrown::HashMap;

/// Assigns consecutive IDs to unique keys, in insertion order.
pub(super) struct UniqueVector<K> {
    pub keys: Vec<K>,
    ids: HashMap<K, u32>,
}

impl<K> Default for UniqueVector<K> {
    fn default() -> Self {
        UniqueVector { keys: Vec::new(), ids: HashMap::new() }
    }
}

impl<K: Copy + Eq + Hash> UniqueVector<K> {
    /// Adds `key`, and returns whether it is new.
    #[inline]
    pub fn add(&mut self, key: K) -> bool {
        let next = self.keys.len() as u32;
        let is_new = *self.ids.entry(key).or_insert(next) == next;
        if is_new {
            self.keys.push(key);
        }
        is_new
    }

    #[inline]
    pub fn id(&self, key: K) -> u64 {
        self.ids[&key].into()
    }

    /// Sorts the keys stably by `sort_key`, and reassigns their IDs.
    pub fn sort_by_key<O: Ord>(&mut self, sort_key: impl Fn(K) -> O) {
        if !self.keys.is_sorted_by_key(|&key| sort_key(key)) {
            self.keys.sort_by_cached_key(|&key| sort_key(key));
            self.ids.extend(self.keys.iter().copied().zip(0..));
        }
    }

    /// Reserves capacity in the ID map for `additional` more keys.
    pub fn reserve(&mut self, additional: usize) {
        self.ids.reserve(additional);
    }

    pub fn clear(&mut self) {
        self.keys.clear();
        crate::clear_and_shrink(&mut self.ids);
    }
}
