//! Random control-flow graphs.

use ir_core::{Block, EntityRef, Function, GlobalId, InsertPoint, InstFlags, Op, Type, Value};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The successors of each block. Block 0 is the entry, and no edge enters it.
pub type Graph = Vec<Vec<usize>>;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(22), failure_persistence: None, ..ProptestConfig::default() }
}

pub fn any_graph() -> impl Strategy<Value = Graph> {
    (2..14usize).prop_flat_map(|len| prop::collection::vec(prop::collection::vec(1..len, 0..4), len))
}

pub fn function_of(graph: &Graph) -> Function {
    let mut function = Function::new(GlobalId::new(0), &[Type::PTR]);
    let blocks: Vec<Block> = graph.iter().map(|_| function.append_block("")).collect();
    for (&block, targets) in blocks.iter().zip(graph) {
        let targets = targets.iter().map(|&target| blocks[target].into());
        let operands: Vec<Value> = std::iter::once(function.arg(0)).chain(targets).collect();
        function.insert(InsertPoint::End(block), Op::IndirectBr, InstFlags::empty(), Type::VOID, &operands);
    }
    function
}

/// The blocks that paths from `start` reach, when they enter only blocks for which `open` holds.
pub fn reached(graph: &Graph, start: usize, open: impl Fn(usize) -> bool) -> Vec<bool> {
    let (mut seen, mut stack) = (vec![false; graph.len()], vec![start]);
    while let Some(block) = stack.pop() {
        if open(block) && !std::mem::replace(&mut seen[block], true) {
            stack.extend(&graph[block]);
        }
    }
    seen
}
