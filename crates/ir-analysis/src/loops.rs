//! Natural loops: the [cycles](crate::CycleInfo) whose header is their only entry.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use hashbrown::HashSet;
use ir_core::Block;

use crate::{Cfg, Cycle, CycleInfo};

/// One natural loop of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loop(Cycle);

/// The forest of a function's natural loops.
///
/// A loop that shares its header with an irreducible cycle is omitted. So are all loops of a function whose
/// irreducible cycles nest so deeply that finding them takes more than linear time.
#[derive(Clone, Default)]
pub struct LoopInfo {
    cfg: Arc<Cfg>,
    cycles: CycleInfo,
    /// The innermost loop that contains each cycle, which may be that cycle, and its depth.
    enclosing: SecondaryMap<Cycle, (Option<Loop>, u32)>,
}

impl LoopInfo {
    /// The loops of `cfg`.
    pub fn new(cfg: Arc<Cfg>) -> LoopInfo {
        let cycles: CycleInfo = CycleInfo::from_cfg(&cfg).unwrap_or_default();
        let mut enclosing: SecondaryMap<Cycle, (Option<Loop>, u32)> = SecondaryMap::new();
        for cycle in cycles.all().rev() {
            let (outer, depth) = cycles.parent(cycle).map_or_default(|parent| enclosing[parent]);
            enclosing[cycle] = if cycles.is_reducible(cycle) { (Some(Loop(cycle)), depth + 1) } else { (outer, depth) };
        }
        LoopInfo { cfg, cycles, enclosing }
    }

    /// All loops, each before its parent.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Loop> {
        self.cycles.all().filter(|&cycle| self.cycles.is_reducible(cycle)).map(Loop)
    }

    /// The innermost loop that contains `block`.
    #[doc(alias = "getLoopFor")]
    pub fn find_innermost_loop(&self, block: Block) -> Option<Loop> {
        self.enclosing[self.cycles.innermost(block)?].0
    }

    /// The innermost other loop that contains `inner`.
    pub fn parent(&self, inner: Loop) -> Option<Loop> {
        self.enclosing[self.cycles.parent(inner.0)?].0
    }

    /// The number of loops that contain `id`, including itself.
    pub fn depth(&self, id: Loop) -> u32 {
        self.enclosing[id.0].1
    }

    /// The only entry of `id`, which dominates its other blocks.
    pub fn header(&self, id: Loop) -> Block {
        self.cycles.header(id.0)
    }

    /// The blocks of `id` and of its inner loops, the header first.
    pub fn blocks(&self, id: Loop) -> &[Block] {
        self.cycles.blocks(id.0)
    }

    /// Whether `block` is one of [`LoopInfo::blocks`], in constant time.
    #[inline]
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.cycles.contains(id.0, block)
    }

    /// The source of each back edge of `id`.
    pub fn iter_latches(&self, id: Loop) -> impl Iterator<Item = Block> {
        self.cfg.predecessors(self.header(id)).iter().copied().filter(move |&source| self.contains(id, source))
    }

    /// The source of the edge into `id`, if there is one such edge and its source has no other.
    pub fn find_preheader(&self, id: Loop) -> Option<Block> {
        let mut sources = self.cfg.predecessors(self.header(id)).iter().filter(|&&source| !self.contains(id, source));
        sources.next().copied().filter(|&source| sources.next().is_none() && self.cfg.successors(source).len() == 1)
    }

    /// The source and the target of each edge that leaves `id`.
    pub fn iter_exit_edges(&self, id: Loop) -> impl Iterator<Item = (Block, Block)> {
        self.blocks(id).iter().flat_map(move |&source| {
            let targets = self.cfg.successors(source).iter().filter(move |&&target| !self.contains(id, target));
            targets.map(move |&target| (source, target))
        })
    }

    /// The targets of [`LoopInfo::iter_exit_edges`], each once.
    pub fn find_exit_blocks(&self, id: Loop) -> Vec<Block> {
        let mut seen: HashSet<Block> = HashSet::new();
        self.iter_exit_edges(id).map(|(_, target)| target).filter(|&target| seen.insert(target)).collect()
    }

    /// Whether all predecessors of each exit block are in `id`.
    pub fn has_dedicated_exits(&self, id: Loop) -> bool {
        let mut sources = self.find_exit_blocks(id).into_iter().flat_map(|exit| self.cfg.predecessors(exit));
        sources.all(|&source| self.contains(id, source))
    }
}
