//! A set of small indices.

/// A bit set that grows on insertion.
#[derive(Default)]
pub(super) struct BitSet(Vec<u64>);

impl BitSet {
    #[inline]
    pub(super) fn contains(&self, index: usize) -> bool {
        self.0.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    /// Inserts `index`, and returns whether it was absent.
    #[inline]
    pub(super) fn insert(&mut self, index: usize) -> bool {
        let is_new = !self.contains(index);
        self.0.resize(self.0.len().max(index / 64 + 1), 0);
        self.0[index / 64] |= 1 << (index % 64);
        is_new
    }
}
