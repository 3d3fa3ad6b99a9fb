//! The interner of types, constants, attributes, strings and metadata.
//!
//! Items are never moved or removed, so reading needs no lock. A lookup first tries a small lock-free cache of items
//! that were requested more than once, and only then locks one of several shards.
//!
//! An item may borrow slices from its interner's arenas, so the interner is self-referential. It stores the items with
//! the lifetime `'static`, which never leaves this module: other code only sees an [`Arena`] or an item inside a
//! function that is generic over that lifetime, and so cannot keep a slice for longer than it borrows the interner.

use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};

use bumpalo::Bump;
use hashbrown::HashTable;

use crate::shared_vec::SharedVec;
pub(crate) use crate::shared_vec::lock;

const SHARDS: usize = 16;
const CACHE_SLOTS: usize = 1024;

#[inline]
pub(crate) fn hash_of<T: Hash + ?Sized>(value: &T) -> u32 {
    (foldhash::fast::FixedState::default().hash_one(value) >> 16) as u32
}

/// Widens a stored `hash` for `hashbrown`, which reads both the highest and the lowest bits.
#[inline]
pub(crate) fn widen_hash(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// Describes the items of an [`Interner`].
pub(crate) trait Internable {
    /// An item whose slices are allocated in an arena that lives for `'arena`.
    type Item<'arena>;

    /// Returns a copy of `item` whose slices are allocated in `arena`.
    fn clone_in_arena<'arena>(item: &Self::Item<'_>, arena: &Arena<'arena>) -> Self::Item<'arena>;
}

impl<E: Copy + 'static> Internable for [E] {
    type Item<'arena> = &'arena [E];

    fn clone_in_arena<'arena>(item: &&[E], arena: &Arena<'arena>) -> &'arena [E] {
        arena.alloc_slice(item)
    }
}

/// Allocates the slices that interned items point to. They live for `'arena`, which is as long as the interner.
pub(crate) struct Arena<'arena> {
    bump: Bump,
    /// Makes `'arena` invariant.
    lifetime: PhantomData<fn(&'arena ()) -> &'arena ()>,
}

impl<'arena> Arena<'arena> {
    /// Returns a copy of `slice` in the arena.
    #[inline]
    pub(crate) fn alloc_slice<E: Copy>(&self, slice: &[E]) -> &'arena [E] {
        let copy: *const [E] = self.bump.alloc_slice_copy(slice);
        // SAFETY: every arena belongs to an interner, which never resets it and drops it after the items. A `Bump`
        // does not move its allocations. The interner passes the arena and the items only to functions that are
        // generic over `'arena`, so the slice can only be stored in an item of that interner, or be shortened to a
        // borrow of it.
        unsafe { &*copy }
    }
}

#[repr(align(64))]
struct Shard(Mutex<(HashTable<(u32, u32)>, Arena<'static>)>);

impl Default for Shard {
    fn default() -> Shard {
        Shard(Mutex::new((HashTable::new(), Arena { bump: Bump::new(), lifetime: PhantomData })))
    }
}

pub(crate) struct Interner<T: Internable + ?Sized> {
    // Declared before the shards, so that items are dropped before the arenas that they point into.
    items: SharedVec<T::Item<'static>>,
    shards: Box<[Shard; SHARDS]>,
    /// An item's index plus one, or zero for an empty slot.
    cache: Box<[AtomicU32; CACHE_SLOTS]>,
}

/// Every item has the same index in the copy.
impl<T: Internable + ?Sized> Clone for Interner<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        for (source, shard) in self.shards.iter().zip(&*copy.shards) {
            lock(&shard.0).0.clone_from(&lock(&source.0).0);
        }
        // The items are copied after the tables, so they include every index that another thread has added to those.
        let arena = &copy.shards[0].0.get_mut().unwrap_or_else(PoisonError::into_inner).1;
        for index in 0..self.len() {
            copy.items.push_mut(T::clone_in_arena(&self.items[index], arena));
        }
        copy
    }
}

impl<T: Internable + ?Sized> Default for Interner<T> {
    fn default() -> Self {
        let cache = Box::new([const { AtomicU32::new(0) }; CACHE_SLOTS]);
        Interner { items: SharedVec::new(), shards: Box::default(), cache }
    }
}

impl<T: Internable + ?Sized> Interner<T> {
    /// Returns the result of `read` for the item at `index`. The result may borrow from the item.
    #[inline(always)]
    pub(crate) fn with_item<'a, R>(&'a self, index: u32, read: impl for<'arena> FnOnce(&'a T::Item<'arena>) -> R) -> R {
        read(&self.items[index as usize])
    }

    /// Like [`Interner::with_item`], for the two items at `indices`.
    pub(crate) fn with_item_pair<R>(
        &self,
        indices: [u32; 2],
        read: impl for<'arena> FnOnce(&T::Item<'arena>, &T::Item<'arena>) -> R,
    ) -> R {
        read(&self.items[indices[0] as usize], &self.items[indices[1] as usize])
    }

    /// Calls `edit` on every item. It must not change whether a lookup matches the item.
    pub(crate) fn for_each_mut(&mut self, mut edit: impl for<'arena> FnMut(&mut T::Item<'arena>)) {
        for index in 0..self.len() {
            edit(&mut self.items[index]);
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.items.len()
    }

    /// Appends `item` without interning it, so that no lookup finds it. Returns its index.
    pub(crate) fn push(&self, item: T::Item<'static>) -> u32 {
        self.items.push(item) as u32
    }

    /// Returns the index of the item with `hash` that satisfies `is_match`. If there is none, appends the result of
    /// `create`.
    #[inline]
    pub(crate) fn intern(
        &self,
        hash: u32,
        is_match: impl for<'arena> Fn(&T::Item<'arena>) -> bool,
        create: impl for<'arena> FnOnce(&Arena<'arena>) -> T::Item<'arena>,
    ) -> u32 {
        let slot = &self.cache[hash as usize % CACHE_SLOTS];
        if let Some(index) = slot.load(Ordering::Acquire).checked_sub(1)
            && is_match(&self.items[index as usize])
        {
            return index;
        }
        let (table, arena) = &mut *lock(&self.shards[(hash >> 20) as usize % SHARDS].0);
        if let Some(&(_, index)) =
            table.find(widen_hash(hash), |&(other, index)| other == hash && is_match(&self.items[index as usize]))
        {
            slot.store(index + 1, Ordering::Release);
            return index;
        }
        let index = self.push(create(arena));
        table.insert_unique(widen_hash(hash), (hash, index), |&(hash, _)| widen_hash(hash));
        index
    }
}

/// Direct access to items that do not borrow from the arena.
impl<T: for<'arena> Internable<Item<'arena> = T>> Interner<T> {
    #[inline]
    pub(crate) fn get(&self, index: u32) -> &T {
        &self.items[index as usize]
    }

    pub(crate) fn items_mut(&mut self) -> &mut SharedVec<T> {
        &mut self.items
    }
}

impl<E: Copy + Hash + Eq + 'static> Interner<[E]> {
    /// Creates an interner in which the empty slice has index zero.
    pub(crate) fn with_empty_slice() -> Self {
        let interner = Self::default();
        interner.intern_slice(&[]);
        interner
    }

    #[inline]
    pub(crate) fn get_slice(&self, index: u32) -> &[E] {
        self.items[index as usize]
    }

    #[inline]
    pub(crate) fn intern_slice(&self, slice: &[E]) -> u32 {
        self.intern(hash_of(slice), |item| *item == slice, |arena| arena.alloc_slice(slice))
    }
}
