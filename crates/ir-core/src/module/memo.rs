//! A per-module cache, for values that are derived from interned data which many functions share.

use std::any::{Any, TypeId};
use std::hash::Hash;
use std::sync::{PoisonError, RwLock};

use hashbrown::HashMap;

use crate::Module;

/// One `HashMap<K, V>` for each pair of key and value types.
#[derive(Default)]
pub(super) struct MemoTables(RwLock<HashMap<TypeId, Box<dyn Any + Send + Sync>>>);

/// A clone of a module starts with an empty cache.
impl Clone for MemoTables {
    fn clone(&self) -> MemoTables {
        MemoTables::default()
    }
}

impl Module {
    /// Returns the value that `compute` first returned for `key` in this module. The types `K` and `V` select the
    /// table, so one of them should be private to the caller. `compute` must depend only on `key`.
    #[doc(hidden)]
    pub fn memoize<K, V>(&self, key: K, compute: impl FnOnce() -> V) -> V
    where
        K: Eq + Hash + Send + Sync + 'static,
        V: Clone + Send + Sync + 'static,
    {
        let table_id = TypeId::of::<HashMap<K, V>>();
        let tables = self.memo_tables.0.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = tables.get(&table_id).and_then(|table| table.downcast_ref::<HashMap<K, V>>()?.get(&key)) {
            return value.clone();
        }
        // `compute` may call `memoize`, so it runs without the lock.
        drop(tables);
        let value = compute();
        let mut tables = self.memo_tables.0.write().unwrap_or_else(PoisonError::into_inner);
        let table = tables.entry(table_id).or_insert_with(|| Box::new(HashMap::<K, V>::new()));
        let table =
            table.downcast_mut::<HashMap<K, V>>().expect("a memo table must have the type that its TypeId denotes");
        table.entry(key).or_insert(value).clone()
    }
}
