//! Dominance frontiers equal their definition.

use std::collections::BTreeSet;

use ir_core::{Block, EntityRef};
use preisel_ir_analysis::{Cfg, DominanceFrontiers, DominatorTree};
use proptest::prelude::*;

use crate::graphs::{any_graph, function_of, seeded};

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_frontier_has_the_blocks_where_dominance_ends(graph in any_graph(), definition_mask in any::<u16>()) {
        let cfg = Cfg::new(&function_of(&graph));
        let tree = DominatorTree::new(&cfg);
        let frontiers = DominanceFrontiers::new(&cfg, &tree);
        for &block in cfg.preorder() {
            let is_dominated = |&source: &Block| cfg.is_reachable(source) && tree.dominates(block, source);
            let is_in_frontier =
                |&join: &Block| cfg.predecessors(join).iter().any(is_dominated) && !tree.strictly_dominates(block, join);
            let expected = Vec::from_iter(cfg.reverse_postorder().iter().copied().filter(is_in_frontier));
            prop_assert_eq!(frontiers.frontier(block), expected);
        }

        let definitions = (0..graph.len()).filter(|index| definition_mask >> index & 1 == 1);
        let mut expected = BTreeSet::new();
        for _ in 0..graph.len() {
            let blocks = Vec::from_iter(definitions.clone().chain(expected.iter().copied()));
            expected.extend(blocks.into_iter().flat_map(|index| frontiers.frontier(Block::new(index))).map(|join| join.index()));
        }
        let mut actual = Vec::from_iter(frontiers.compute_iterated_frontier(definitions.map(Block::new)).iter().map(|join| join.index()));
        actual.sort_unstable();
        prop_assert_eq!(actual, Vec::from_iter(expected));
    }
}
