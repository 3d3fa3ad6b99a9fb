//! The cycles of a control-flow graph, irreducible ones included.
//!
//! A cycle is a strongly connected component with an edge. Its header is the block that a depth-first walk, which
//! takes the last successor first, enters first; its children are the cycles that remain without the header.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use ir_core::{Block, Function};
use smallvec::SmallVec;

use crate::Cfg;

/// These limit the edges into the entries of all cycles, with an allowance for each operand in the function.
const BASE_STEPS: usize = 1 << 20;
const STEPS_PER_OPERAND: usize = 16;

/// One cycle of a function. A cycle's index is lower than its parent's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cycle(u32);
entity_impl!(Cycle, "cycle");

/// The forest of a function's cycles. Unreachable blocks are in none.
#[derive(Clone, Default)]
pub struct CycleInfo {
    cycles: PrimaryMap<Cycle, CycleData>,
    innermost: SecondaryMap<Block, Option<Cycle>>,
    /// The blocks of each cycle are contiguous.
    blocks: Vec<Block>,
}

#[derive(Clone)]
struct CycleData {
    entries: SmallVec<Block, 2>,
    parent: Option<Cycle>,
    /// The union-find link towards the outermost cycle found so far.
    shortcut: Cycle,
    depth: u32,
    start: u32,
    len: u32,
}

impl CycleInfo {
    /// Computes the cycles of `function`. Deeply nested irreducible cycles can have a quadratic number of entries.
    pub fn new(function: &Function) -> CycleInfo {
        CycleInfo::find(function, usize::MAX).expect("a search without a step limit cannot fail").0
    }

    /// Computes the cycles of `function`, and the graph with reversed successor lists whose traversal defines them.
    /// Returns `None` if that would take more than linear time.
    pub(crate) fn with_walk(function: &Function) -> Option<(CycleInfo, Cfg)> {
        CycleInfo::find(function, BASE_STEPS + STEPS_PER_OPERAND * function.operand_pool().len())
    }

    /// Returns the cycles that the depth-first order of `cfg` defines. `None` if they would take more than linear time.
    pub(crate) fn from_cfg(cfg: &Cfg) -> Option<CycleInfo> {
        CycleInfo::find_in_cfg(cfg, BASE_STEPS + STEPS_PER_OPERAND * cfg.edge_count())
    }

    fn find(function: &Function, step_limit: usize) -> Option<(CycleInfo, Cfg)> {
        let mut cfg = Cfg::default();
        cfg.compute_with(function, <[Block]>::reverse);
        Some((CycleInfo::find_in_cfg(&cfg, step_limit)?, cfg))
    }

    fn find_in_cfg(cfg: &Cfg, mut steps_left: usize) -> Option<CycleInfo> {
        let (mut cycles, mut pending) = (CycleInfo::default(), Vec::new());
        for &header in cfg.preorder().iter().rev() {
            pending.extend(cfg.predecessors(header).iter().filter(|&&source| cfg.is_dfs_ancestor(header, source)));
            if !pending.is_empty() {
                let cycle = cycles.collect(cfg, header, &mut pending);
                // The parent cycle visits these edges again.
                let edges = cycles.entries(cycle).iter().map(|&entry| cfg.predecessors(entry).len());
                steps_left = steps_left.checked_sub(edges.sum())?;
            }
        }
        cycles.assign_block_ranges(cfg);
        Some(cycles)
    }

    /// Creates the cycle of `header` from the blocks that reach the sources of its back edges, which are in `pending`.
    fn collect(&mut self, cfg: &Cfg, header: Block, pending: &mut Vec<Block>) -> Cycle {
        let cycle = self.cycles.next_key();
        let entries = SmallVec::from([header]);
        self.cycles.push(CycleData { entries, parent: None, shortcut: cycle, depth: 1, start: 0, len: 1 });
        self.innermost[header] = Some(cycle);
        while let Some(block) = pending.pop() {
            let (joined, len) = match self.innermost[block].map(|inner| self.find_outermost(inner)) {
                Some(child) if child == cycle => continue,
                Some(child) => {
                    let child = &mut self.cycles[child];
                    (child.parent, child.shortcut) = (Some(cycle), cycle);
                    (child.entries.clone(), child.len)
                }
                None => {
                    self.innermost[block] = Some(cycle);
                    (SmallVec::from([block]), 1)
                }
            };
            self.cycles[cycle].len += len;
            for block in joined {
                let sources = cfg.predecessors(block).iter().copied().filter(|&source| cfg.is_reachable(source));
                pending.extend(sources.clone().filter(|&source| cfg.is_dfs_ancestor(header, source)));
                if sources.into_iter().any(|source| !cfg.is_dfs_ancestor(header, source)) {
                    self.cycles[cycle].entries.push(block);
                }
            }
        }
        cycle
    }

    fn find_outermost(&mut self, mut cycle: Cycle) -> Cycle {
        while self.cycles[cycle].shortcut != cycle {
            let grandparent = self.cycles[self.cycles[cycle].shortcut].shortcut;
            self.cycles[cycle].shortcut = grandparent;
            cycle = grandparent;
        }
        cycle
    }

    /// Assigns each cycle its depth and its range of blocks, in which the blocks of its children come last.
    fn assign_block_ranges(&mut self, cfg: &Cfg) {
        let (mut ends, mut total) = (SecondaryMap::<Cycle, u32>::new(), 0);
        for cycle in self.cycles.keys().rev() {
            let CycleData { parent, len, .. } = self.cycles[cycle];
            let start = match parent {
                Some(parent) => {
                    ends[parent] -= len;
                    ends[parent]
                }
                None => {
                    total += len;
                    total - len
                }
            };
            ends[cycle] = start + len;
            self.cycles[cycle].start = start;
            self.cycles[cycle].depth = 1 + parent.map_or(0, |parent| self.depth(parent));
        }
        self.blocks = cfg.preorder()[..total as usize].to_vec();
        for &block in cfg.preorder().iter().rev() {
            if let Some(cycle) = self.innermost[block] {
                ends[cycle] -= 1;
                self.blocks[ends[cycle] as usize] = block;
            }
        }
    }

    /// Returns all cycles, each before its parent.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Cycle> + use<> {
        self.cycles.keys()
    }

    /// Returns the innermost cycle that contains `block`.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Cycle> {
        self.innermost[block]
    }

    /// Returns the cycles that contain `block`, from the innermost to the outermost.
    pub fn iter_enclosing(&self, block: Block) -> impl Iterator<Item = Cycle> + Clone {
        std::iter::successors(self.innermost(block), |&cycle| self.parent(cycle))
    }

    /// Returns the cycle that directly contains `cycle`.
    pub fn parent(&self, cycle: Cycle) -> Option<Cycle> {
        self.cycles[cycle].parent
    }

    /// Returns the nesting depth of `cycle`, which is 1 for an outermost cycle.
    pub fn depth(&self, cycle: Cycle) -> u32 {
        self.cycles[cycle].depth
    }

    /// Returns the first entry of `cycle`.
    pub fn header(&self, cycle: Cycle) -> Block {
        self.entries(cycle)[0]
    }

    /// Returns the blocks of `cycle` that have a reachable predecessor outside it, the header first.
    pub fn entries(&self, cycle: Cycle) -> &[Block] {
        &self.cycles[cycle].entries
    }

    /// Returns whether the header is the only entry of `cycle`.
    pub fn is_reducible(&self, cycle: Cycle) -> bool {
        self.entries(cycle).len() == 1
    }

    /// Returns the blocks of `cycle` and of its children, the header first.
    pub fn blocks(&self, cycle: Cycle) -> &[Block] {
        let CycleData { start, len, .. } = self.cycles[cycle];
        &self.blocks[start as usize..][..len as usize]
    }

    /// Returns whether `block` is in `cycle` or in one of its children. It takes constant time.
    #[inline]
    pub fn contains(&self, cycle: Cycle, block: Block) -> bool {
        let CycleData { start, len, .. } = self.cycles[cycle];
        self.innermost(block).is_some_and(|inner| (start..start + len).contains(&self.cycles[inner].start))
    }
}
