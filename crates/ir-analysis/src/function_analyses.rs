//! The cache of a function's analyses.
//!
//! Each entry records the [`CfgVersion`] that it was computed at, and is recomputed when that of the function differs.
//! So no pass has to invalidate anything, and one cache can serve one function after another.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use ir_core::{CfgVersion, Function};

use crate::values::ConditionIndex;
use crate::{Cfg, DominanceFrontiers, DominatorTree, LoopInfo, PostDominatorTree, TargetLibraryInfo};

/// Computes analyses on demand, and reuses their allocations.
///
/// A result is a snapshot: it stays usable, but not current, while the control-flow graph is edited. Querying after
/// each such edit takes quadratic time.
#[derive(Default)]
#[doc(alias = "FunctionAnalysisManager")]
pub struct FunctionAnalyses {
    cfg: CacheEntry<Cfg>,
    dominators: CacheEntry<DominatorTree>,
    post_dominators: CacheEntry<PostDominatorTree>,
    dominance_frontiers: CacheEntry<DominanceFrontiers>,
    loops: CacheEntry<LoopInfo>,
    library: Cell<Option<(CfgVersion, TargetLibraryInfo)>>,
    pub(crate) conditions: ConditionIndex,
}

#[derive(Default)]
struct CacheEntry<T> {
    version: Cell<Option<CfgVersion>>,
    result: RefCell<Option<Arc<T>>>,
}

impl<T: Default> CacheEntry<T> {
    #[inline]
    fn get_or_compute(&self, function: &Function, compute: impl FnOnce(&mut T)) -> Arc<T> {
        let mut slot = self.result.borrow_mut();
        let result: &mut Arc<T> = slot.get_or_insert_default();
        if self.version.get() != Some(function.cfg_version()) {
            if Arc::get_mut(result).is_none() {
                *result = Arc::default();
            }
            compute(Arc::get_mut(result).expect("the result has no other owner"));
            self.version.set(Some(function.cfg_version()));
        }
        Arc::clone(result)
    }
}

impl FunctionAnalyses {
    /// The control-flow graph of `function`.
    pub fn cfg(&self, function: &Function) -> Arc<Cfg> {
        self.cfg.get_or_compute(function, |cfg| cfg.compute(function))
    }

    /// The dominator tree of `function`.
    pub fn dominators(&self, function: &Function) -> Arc<DominatorTree> {
        self.dominators.get_or_compute(function, |tree| tree.compute(&self.cfg(function)))
    }

    /// The post-dominator tree of `function`.
    pub fn post_dominators(&self, function: &Function) -> Arc<PostDominatorTree> {
        self.post_dominators.get_or_compute(function, |tree| tree.compute(&self.cfg(function)))
    }

    /// The dominance frontiers of `function`.
    pub fn dominance_frontiers(&self, function: &Function) -> Arc<DominanceFrontiers> {
        self.dominance_frontiers.get_or_compute(function, |frontiers| {
            *frontiers = DominanceFrontiers::new(&self.cfg(function), &self.dominators(function));
        })
    }

    /// The natural loops of `function`.
    pub fn loops(&self, function: &Function) -> Arc<LoopInfo> {
        self.loops.get_or_compute(function, |loops| *loops = LoopInfo::new(self.cfg(function)))
    }

    /// Drops the index of assumptions and branch conditions. A stale index is sound but incomplete, so this is called
    /// between passes to make their results independent of the cache.
    pub fn clear_conditions(&self) {
        self.conditions.clear();
    }

    pub(crate) fn get_library_info(
        &self,
        function: &Function,
        compute: impl FnOnce() -> TargetLibraryInfo,
    ) -> TargetLibraryInfo {
        let cached = self.library.get().filter(|(version, _)| version.is_same_body(function.cfg_version()));
        let entry = cached.unwrap_or_else(|| (function.cfg_version(), compute()));
        self.library.set(Some(entry));
        entry.1
    }
}
