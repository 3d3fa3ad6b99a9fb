use ir_core::{Block, EntityRef};
use preisel_ir_analysis::{Cfg, DominatorTree};
use proptest::prelude::*;

use crate::graphs::{Graph, any_graph, function_of, reached, seeded};

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_block_dominates_what_its_removal_cuts_off(graph in any_graph()) {
        let cfg = Cfg::new(&function_of(&graph));
        let dominators = DominatorTree::new(&cfg);
        for above in 0..graph.len() {
            for (below, still_reached) in reached(&graph, 0, |block| block != above).into_iter().enumerate() {
                let (above, below) = (Block::new(above), Block::new(below));
                prop_assert_eq!(dominators.dominates(above, below), !still_reached);
                let listed = dominators.dominated(above).contains(&below);
                prop_assert_eq!(listed, !still_reached && cfg.is_reachable(below));
                if let Some(parent) = dominators.immediate_dominator(below) {
                    prop_assert_eq!(dominators.dominates(above, parent), listed && above != below);
                }
            }
        }
    }
}

#[test]
fn a_long_chain_needs_no_stack() {
    let len = 100_000;
    let graph: Graph = (1..=len).map(|next| if next < len { vec![next, 1] } else { vec![] }).collect();
    let dominators = DominatorTree::new(&Cfg::new(&function_of(&graph)));
    assert_eq!(dominators.immediate_dominator(Block::new(len - 1)), Some(Block::new(len - 2)));
}
