//! A table that only some instructions, arguments or blocks have an entry in.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use cranelift_entity::EntityRef;

/// Like `SecondaryMap`, but inlines growth by one entry, which is the common case in a reader.
#[derive(Clone)]
pub(super) struct SideTable<K, V> {
    entries: Vec<V>,
    default: V,
    keys: PhantomData<K>,
}

impl<K, V: Default> Default for SideTable<K, V> {
    fn default() -> Self {
        SideTable { entries: Vec::new(), default: V::default(), keys: PhantomData }
    }
}

impl<K, V> SideTable<K, V> {
    pub(super) fn clear(&mut self) {
        self.entries.clear();
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &V> {
        self.entries.iter()
    }

    pub(super) fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.entries.iter_mut()
    }
}

impl<K: EntityRef, V> Index<K> for SideTable<K, V> {
    type Output = V;

    #[inline(always)]
    fn index(&self, key: K) -> &V {
        self.entries.get(key.index()).unwrap_or(&self.default)
    }
}

impl<K: EntityRef, V: Copy> IndexMut<K> for SideTable<K, V> {
    #[inline(always)]
    fn index_mut(&mut self, key: K) -> &mut V {
        while self.entries.len() <= key.index() {
            self.entries.push(self.default);
        }
        &mut self.entries[key.index()]
    }
}
