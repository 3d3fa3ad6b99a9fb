use ir_core::{Block, EntityRef};
use preisel_ir_analysis::CycleInfo;
use proptest::prelude::*;

use crate::graphs::{Graph, any_graph, function_of, reached, seeded};

fn number_last_successor_first(graph: &Graph, block: usize, order: &mut Vec<usize>) {
    if !order.contains(&block) {
        order.push(block);
        graph[block].iter().rev().for_each(|&next| number_last_successor_first(graph, next, order));
    }
}

/// The depth, header and blocks of each cycle among `blocks`, which are in the order of the walk.
fn cycles_by_definition(graph: &Graph, blocks: &[usize], depth: u32, found: &mut Vec<(u32, usize, Vec<usize>)>) {
    let leads =
        |from: usize, to: usize| graph[from].iter().any(|&next| reached(graph, next, |b| blocks.contains(&b))[to]);
    for &header in blocks {
        let mut component: Vec<usize> =
            blocks.iter().copied().filter(|&b| leads(header, b) && leads(b, header)).collect();
        if component.first() == Some(&header) {
            cycles_by_definition(graph, &component[1..], depth + 1, found);
            component.sort_unstable();
            found.push((depth, header, component));
        }
    }
}

fn sorted(blocks: &[Block]) -> Vec<usize> {
    let mut indices: Vec<usize> = blocks.iter().map(|block| block.index()).collect();
    indices.sort_unstable();
    indices
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn cycles_are_nested_strongly_connected_components(graph in any_graph()) {
        let (mut order, mut expected, mut actual) = (Vec::new(), Vec::new(), Vec::new());
        number_last_successor_first(&graph, 0, &mut order);
        cycles_by_definition(&graph, &order, 1, &mut expected);
        let cycles = CycleInfo::new(&function_of(&graph));
        for cycle in cycles.all() {
            let blocks = sorted(cycles.blocks(cycle));
            for block in 0..graph.len() {
                prop_assert_eq!(cycles.contains(cycle, Block::new(block)), blocks.contains(&block));
                prop_assert_eq!(cycles.iter_enclosing(Block::new(block)).any(|other| other == cycle), blocks.contains(&block));
            }
            let is_entry = |block: &usize| order.iter().any(|from| !blocks.contains(from) && graph[*from].contains(block));
            prop_assert_eq!(sorted(cycles.entries(cycle)), blocks.iter().copied().filter(is_entry).collect::<Vec<_>>());
            prop_assert_eq!(cycles.blocks(cycle)[0], cycles.header(cycle));
            actual.push((cycles.depth(cycle), cycles.header(cycle).index(), blocks));
        }
        expected.sort();
        actual.sort();
        prop_assert_eq!(actual, expected);
    }
}
