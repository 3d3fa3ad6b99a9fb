//! Dominance frontiers, by the algorithm of Cooper, Harvey and Kennedy.

use cranelift_entity::{EntitySet, SecondaryMap};
use ir_core::Block;
use smallvec::SmallVec;

use crate::{Cfg, DominatorTree};

/// For each reachable block, the blocks that it does not strictly dominate, but of which it dominates a predecessor.
///
/// The time is linear in the total size of the frontiers, which is quadratic in the depth of a loop nest.
#[derive(Clone, Default)]
#[doc(alias = "DominanceFrontier")]
pub struct DominanceFrontiers {
    frontiers: SecondaryMap<Block, SmallVec<Block, 2>>,
}

impl DominanceFrontiers {
    /// The frontiers of `cfg`, whose dominator tree is `dominators`.
    pub fn new(cfg: &Cfg, dominators: &DominatorTree) -> DominanceFrontiers {
        let mut frontiers: SecondaryMap<Block, SmallVec<Block, 2>> = SecondaryMap::with_capacity(cfg.block_count());
        for &join in cfg.reverse_postorder() {
            let end: Option<Block> = dominators.immediate_dominator(join);
            for &source in cfg.predecessors(join).iter().filter(|&&source| cfg.is_reachable(source)) {
                let ancestors = std::iter::successors(Some(source), |&block| dominators.immediate_dominator(block));
                for block in ancestors.take_while(|&block| Some(block) != end) {
                    // The walk from another predecessor has covered the remaining ancestors.
                    if frontiers[block].last() == Some(&join) {
                        break;
                    }
                    frontiers[block].push(join);
                }
            }
        }
        DominanceFrontiers { frontiers }
    }

    /// The frontier of `block`, in reverse postorder.
    pub fn frontier(&self, block: Block) -> &[Block] {
        &self.frontiers[block]
    }

    /// The iterated frontier of `definitions`: the blocks that need a PHI for a variable which these assign.
    #[doc(alias = "IDFCalculator")]
    pub fn compute_iterated_frontier(&self, definitions: impl IntoIterator<Item = Block>) -> Vec<Block> {
        let (mut worklist, mut result) = (Vec::from_iter(definitions), Vec::<Block>::new());
        let mut is_in_result: EntitySet<Block> = EntitySet::new();
        while let Some(block) = worklist.pop() {
            for &join in self.frontier(block).iter().filter(|&&join| is_in_result.insert(join)) {
                result.push(join);
                worklist.push(join);
            }
        }
        result
    }
}
