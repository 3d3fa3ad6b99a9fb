//! Natural loops equal their definition by back edges.

use std::collections::HashSet;
use std::sync::Arc;

use ir_core::{Block, EntityRef};
use preisel_ir_analysis::{Cfg, CycleInfo, DominatorTree, LoopInfo};
use proptest::prelude::*;

use crate::graphs::{any_graph, function_of, reached, seeded};

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_loop_has_the_blocks_that_reach_a_back_edge(graph in any_graph()) {
        let function = function_of(&graph);
        let (cfg, cycles) = (Arc::new(Cfg::new(&function)), CycleInfo::new(&function));
        let (tree, loops) = (DominatorTree::new(&cfg), LoopInfo::new(cfg.clone()));
        for &header in cfg.preorder() {
            let (latches, entries): (Vec<Block>, Vec<Block>) =
                cfg.predecessors(header).iter().partition(|&&source| cfg.is_reachable(source) && tree.dominates(header, source));
            let Some(id) = loops.iter().find(|&id| loops.header(id) == header) else {
                prop_assert!(latches.is_empty() || cycles.iter_enclosing(header).any(|cycle| !cycles.is_reducible(cycle)));
                continue;
            };
            let is_in_loop = |block: Block| {
                let successors = reached(&graph, block.index(), |index| index != header.index());
                block == header || cfg.is_reachable(block) && latches.iter().any(|latch| successors[latch.index()])
            };
            let blocks = HashSet::<Block>::from_iter(function.blocks().filter(|&block| is_in_loop(block)));
            prop_assert_eq!(&HashSet::from_iter(loops.blocks(id).iter().copied()), &blocks);
            prop_assert!(function.blocks().all(|block| loops.contains(id, block) == blocks.contains(&block)));
            prop_assert_eq!((loops.blocks(id)[0], loops.blocks(id).len()), (header, blocks.len()));
            prop_assert_eq!(Vec::from_iter(loops.iter_latches(id)), latches);
            let is_preheader = |source: &Block| entries.len() == 1 && graph[source.index()].len() == 1;
            prop_assert_eq!(loops.find_preheader(id), entries.first().copied().filter(is_preheader));

            let edges = blocks.iter().flat_map(|&source| cfg.successors(source).iter().map(move |&target| (source, target)));
            let exit_edges = HashSet::<(Block, Block)>::from_iter(edges.filter(|(_, target)| !blocks.contains(target)));
            let exits = HashSet::<Block>::from_iter(exit_edges.iter().map(|&(_, target)| target));
            prop_assert_eq!(HashSet::from_iter(loops.iter_exit_edges(id)), exit_edges);
            prop_assert_eq!(loops.find_exit_blocks(id).len(), exits.len());
            prop_assert_eq!(&HashSet::from_iter(loops.find_exit_blocks(id)), &exits);
            let is_dedicated = |&exit: &Block| cfg.predecessors(exit).iter().all(|source| blocks.contains(source));
            prop_assert_eq!(loops.has_dedicated_exits(id), exits.iter().all(is_dedicated));
        }
        for block in function.blocks() {
            let nest = Vec::from_iter(std::iter::successors(loops.find_innermost_loop(block), |&id| loops.parent(id)));
            prop_assert_eq!(&nest, &Vec::from_iter(loops.iter().filter(|&id| loops.contains(id, block))));
            prop_assert!(nest.iter().rev().map(|&id| loops.depth(id)).eq(1..=nest.len() as u32));
        }
    }
}
