//! Post-dominators and control dependences equal their definitions.

use ir_core::{Block, EntityRef};
use preisel_ir_analysis::{Cfg, PostDominatorTree};
use proptest::prelude::*;

use crate::graphs::{any_graph, function_of, reached, seeded};

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_post_dominator_is_on_every_path_to_an_exit(graph in any_graph()) {
        let cfg = Cfg::new(&function_of(&graph));
        let tree = PostDominatorTree::new(&cfg);
        let frontiers = tree.compute_frontiers();
        for &block in cfg.preorder() {
            let successors = reached(&graph, block.index(), |_| true);
            let can_return = (0..graph.len()).any(|index| successors[index] && graph[index].is_empty());
            prop_assert!(tree.exits().iter().any(|exit| successors[exit.index()]));
            prop_assert!(!can_return || tree.exits().contains(&block) == graph[block.index()].is_empty());
            for &other in cfg.preorder() {
                let bypassing = reached(&graph, block.index(), |index| index != other.index());
                let expected = tree.exits().iter().all(|exit| !bypassing[exit.index()]);
                prop_assert_eq!(tree.post_dominates(other, block), expected);
                let is_strict = expected && other != block;
                let parent = tree.immediate_post_dominator(block);
                prop_assert_eq!(parent.is_some_and(|parent| tree.post_dominates(other, parent)), is_strict);
                let is_dependent = !is_strict && cfg.successors(block).iter().any(|&target| tree.post_dominates(other, target));
                prop_assert_eq!(frontiers.frontier(other).contains(&block), is_dependent);
            }
        }
        for block in (0..graph.len()).map(Block::new).filter(|&block| !cfg.is_reachable(block)) {
            prop_assert_eq!(tree.immediate_post_dominator(block), None);
            prop_assert!(tree.exits().iter().all(|&exit| exit != block && !tree.post_dominates(exit, block)));
        }
    }
}
