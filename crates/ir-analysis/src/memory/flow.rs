//! The control-flow information for memory queries, which is maintained while edges are split.

use std::sync::Arc;

use ir_core::{Block, EntityRef, Function};

use crate::{Cfg, DominatorTree, FunctionAnalyses};

/// The dominance queries that determine where a value can be used.
pub trait Dominance {
    /// Returns whether `block` is reachable from the entry.
    fn is_reachable(&self, block: Block) -> bool;

    /// Returns whether every path from the entry to `block` passes `dominator`. A block dominates itself.
    fn dominates(&self, dominator: Block, block: Block) -> bool;
}

impl Dominance for DominatorTree {
    fn is_reachable(&self, block: Block) -> bool {
        self.is_reachable(block)
    }

    fn dominates(&self, dominator: Block, block: Block) -> bool {
        self.dominates(dominator, block)
    }
}

/// The edges, dominators and cycles of a function. [`Flow::split_edge`] updates them in constant time; any other change
/// to the graph invalidates them.
#[doc(alias = "DominatorTree")]
pub struct Flow {
    cfg: Arc<Cfg>,
    dominators: Arc<DominatorTree>,
    nodes: Vec<Node>,
    predecessors: Vec<Block>,
}

#[derive(Clone, Copy)]
struct Node {
    predecessors: [u32; 2],
    /// Its number in reverse postorder.
    order: u32,
    /// No path from here reaches a block with a lower `order`.
    cycle_start: Option<u32>,
    /// The block of the dominator tree that has the same dominators: itself, or the source of the edge that it is on.
    dominated_proxy: Block,
    /// The block of the dominator tree that dominates the same blocks.
    dominator_proxy: Option<Block>,
}

impl Flow {
    /// Computes the flow of `function`.
    pub fn new(function: &Function) -> Flow {
        Flow::from_analyses(function, &FunctionAnalyses::default())
    }

    /// Like [`Flow::new`], but shares the graph and the dominator tree with `analyses`.
    pub fn from_analyses(function: &Function, analyses: &FunctionAnalyses) -> Flow {
        let (cfg, dominators) = (analyses.cfg(function), analyses.dominators(function));
        let (mut nodes, mut all_predecessors) =
            (Vec::with_capacity(cfg.block_count()), Vec::with_capacity(cfg.edge_count()));
        for block in (0..function.block_id_bound()).map(Block::new) {
            let order = cfg.reverse_postorder_number(block).map_or(u32::MAX, |number| number as u32);
            let start = all_predecessors.len() as u32;
            all_predecessors.extend_from_slice(cfg.predecessors(block));
            let predecessors = [start, all_predecessors.len() as u32];
            nodes.push(Node {
                predecessors,
                order,
                cycle_start: None,
                dominated_proxy: block,
                dominator_proxy: Some(block),
            });
        }
        let mut flow = Flow { cfg, dominators, nodes, predecessors: all_predecessors };
        flow.find_cycles();
        flow
    }

    /// Each back edge spans an interval of the reverse postorder. Intervals that overlap count as one cycle.
    fn find_cycles(&mut self) {
        let blocks = self.cfg.reverse_postorder();
        let (mut low, mut end) = (u32::MAX, 0);
        for (index, &block) in blocks.iter().enumerate().rev() {
            let earliest = self.cfg.successors(block).iter().map(|next| self.nodes[next.index()].order).min();
            if let Some(earliest) = earliest.filter(|&order| order as usize <= index) {
                if low == u32::MAX {
                    end = index;
                }
                low = low.min(earliest);
            }
            if low as usize == index {
                blocks[index..=end].iter().for_each(|block| self.nodes[block.index()].cycle_start = Some(low));
                low = u32::MAX;
            }
        }
    }

    /// Returns whether an edge was split since the flow was computed.
    pub fn has_split_edges(&self) -> bool {
        self.predecessors.len() > self.cfg.edge_count()
    }

    /// Returns the blocks that were reachable when the flow was computed, in reverse postorder.
    pub fn reverse_postorder(&self) -> &[Block] {
        self.cfg.reverse_postorder()
    }

    /// Returns the source of each edge into `block`, unreachable ones included.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        let [start, end] = self.nodes[block.index()].predecessors;
        &self.predecessors[start as usize..end as usize]
    }

    /// Returns whether the edge between the reachable blocks `from` and `to` is retreating in the reverse postorder.
    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.nodes[to.index()].dominated_proxy == to
            && self.order(to) <= self.order(self.nodes[from.index()].dominated_proxy)
    }

    /// Returns whether `block` may execute more than once.
    pub fn may_repeat(&self, block: Block) -> bool {
        self.cycle_start(block).is_some()
    }

    pub(super) fn order(&self, block: Block) -> u32 {
        self.nodes[block.index()].order
    }

    pub(super) fn cycle_start(&self, block: Block) -> Option<u32> {
        self.nodes[block.index()].cycle_start
    }

    /// Like [`Function::split_edge`], for the only edge from `from` to `to`. It also rejects a back edge.
    pub fn split_edge(&mut self, function: &mut Function, from: Block, to: Block, name: &[u8]) -> Option<Block> {
        if self.is_back_edge(from, to) || function.block_id_bound() != self.nodes.len() {
            return None;
        }
        let is_only_entry = self.predecessors(to).iter().all(|&source| source == from || self.dominates(to, source));
        let middle = function.split_edge(from, to, name)?;
        let target = self.nodes[to.index()];
        let sources = &mut self.predecessors[target.predecessors[0] as usize..target.predecessors[1] as usize];
        sources.iter_mut().filter(|source| **source == from).for_each(|source| *source = middle);
        let start = self.predecessors.len() as u32;
        self.predecessors.push(from);
        let (dominated_proxy, dominator_proxy) =
            (self.nodes[from.index()].dominated_proxy, target.dominator_proxy.filter(|_| is_only_entry));
        self.nodes.push(Node { predecessors: [start, start + 1], dominated_proxy, dominator_proxy, ..target });
        Some(middle)
    }
}

impl Dominance for Flow {
    #[inline]
    fn is_reachable(&self, block: Block) -> bool {
        self.order(block) != u32::MAX
    }

    #[inline]
    fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (dominator_proxy, dominated_proxy) =
            (self.nodes[dominator.index()].dominator_proxy, self.nodes[block.index()].dominated_proxy);
        dominator == block
            || dominator_proxy
                .is_some_and(|dominator_proxy| self.dominators.dominates(dominator_proxy, dominated_proxy))
    }
}
