//! The post-dominator tree: the dominator tree of the reversed control-flow graph.

use cranelift_entity::EntitySet;
use ir_core::{Block, EntityRef};

use crate::{Cfg, DominanceFrontiers, DominatorTree};

/// Which blocks are on every path from a block to an exit.
///
/// The exits are the blocks without successors and, for each region that reaches none of those, one of its blocks.
/// So no block after an infinite loop post-dominates a block that can enter it. Unreachable blocks are not in the tree.
#[derive(Clone, Default)]
pub struct PostDominatorTree {
    reversed: Cfg,
    tree: DominatorTree,
    exits: Vec<Block>,
}

impl PostDominatorTree {
    /// The post-dominators of `cfg`.
    pub fn new(cfg: &Cfg) -> PostDominatorTree {
        let mut tree = PostDominatorTree::default();
        tree.compute(cfg);
        tree
    }

    /// Like [`PostDominatorTree::new`], but reuses the allocations.
    pub fn compute(&mut self, cfg: &Cfg) {
        self.find_exits(cfg);
        self.reversed.compute_reversed(cfg, &self.exits);
        self.tree.compute(&self.reversed);
    }

    fn find_exits(&mut self, cfg: &Cfg) {
        self.exits.clear();
        let (mut reaches_exit, mut worklist) = (EntitySet::<Block>::new(), Vec::<Block>::new());
        let postorder = cfg.reverse_postorder().iter().copied().rev();
        for exit in postorder.clone().filter(|&block| cfg.successors(block).is_empty()).chain(postorder) {
            if reaches_exit.insert(exit) {
                self.exits.push(exit);
                worklist.push(exit);
            }
            while let Some(block) = worklist.pop() {
                worklist.extend(cfg.predecessors(block).iter().filter(|&&source| reaches_exit.insert(source)));
            }
        }
    }

    /// The exits: first the blocks without successors, then those that represent infinite loops.
    pub fn exits(&self) -> &[Block] {
        &self.exits
    }

    /// Whether every path from `block` to an exit contains `post_dominator`. A block post-dominates itself.
    pub fn post_dominates(&self, post_dominator: Block, block: Block) -> bool {
        post_dominator == block
            || self.contains(post_dominator) && self.contains(block) && self.tree.dominates(post_dominator, block)
    }

    /// The closest other block that post-dominates `block`; `None` if its paths to the exits have none in common.
    pub fn immediate_post_dominator(&self, block: Block) -> Option<Block> {
        self.tree.immediate_dominator(block).filter(|&parent| self.contains(parent))
    }

    /// The post-dominance frontiers: for each block, the blocks on whose terminators it is control dependent.
    pub fn compute_frontiers(&self) -> DominanceFrontiers {
        DominanceFrontiers::new(&self.reversed, &self.tree)
    }

    /// False for the virtual root, whose index a block that was created later may have.
    fn contains(&self, block: Block) -> bool {
        block.index() + 1 < self.reversed.block_count() && self.tree.is_reachable(block)
    }
}
