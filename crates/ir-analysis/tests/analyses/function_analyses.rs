//! A cached analysis equals a fresh one after any edit.

use std::sync::Arc;

use ir_core::{Block, Function, InsertPoint, InstFlags, Op, Type, Value};
use preisel_ir_analysis::FunctionAnalyses;
use proptest::prelude::*;

use crate::graphs::{any_graph, function_of, seeded};

/// Describes the analyses whose bits are in `mask`.
fn describe_analyses(analyses: &FunctionAnalyses, function: &Function, mask: u8) -> Vec<Vec<Block>> {
    let describe = |analysis: u8, block: Block| -> Vec<Block> {
        match analysis {
            0 => analyses.cfg(function).successors(block).to_vec(),
            1 => analyses.cfg(function).predecessors(block).to_vec(),
            2 => Vec::from_iter(analyses.dominators(function).immediate_dominator(block)),
            3 => Vec::from_iter(analyses.post_dominators(function).immediate_post_dominator(block)),
            4 => analyses.dominance_frontiers(function).frontier(block).to_vec(),
            _ => {
                let loops = analyses.loops(function);
                loops.find_innermost_loop(block).map_or_default(|id| loops.blocks(id).to_vec())
            }
        }
    };
    let selected = (0..6).filter(|analysis| mask >> analysis & 1 == 1);
    selected.flat_map(|analysis| function.blocks().map(move |block| describe(analysis, block))).collect()
}

fn apply_edit(function: &mut Function, kind: u8, [first, second]: [usize; 2]) {
    let blocks = Vec::from_iter(function.blocks());
    let (block, target) = (blocks[first % blocks.len()], blocks[1 + second % (blocks.len() - 1)]);
    let (terminator, address) = (function.terminator(block).unwrap(), function.arg(0));
    let insert = |function: &mut Function, position, op, operands: &[Value]| {
        function.insert(position, op, InstFlags::empty(), Type::VOID, operands)
    };
    let (last_operand, is_indirect) =
        (function.operands(terminator).len() - 1, function.op(terminator) == Op::IndirectBr);
    match kind {
        0 if function.successors(block).next().is_some() => function.set_operand(terminator, last_operand, target),
        1 if is_indirect => function.push_operands(terminator, &[target.into()]),
        2 if is_indirect => function.set_operands(terminator, &[address]),
        3 => {
            insert(function, InsertPoint::Before(terminator), Op::Br, &[target.into()]);
            function.erase_unused(terminator);
        }
        4 => {
            insert(function, InsertPoint::End(block), Op::IndirectBr, &[address, target.into()]);
            function.erase_unused(terminator);
        }
        5 => {
            let tail = function.split_block(terminator, "");
            insert(function, InsertPoint::End(block), Op::Br, &[Value::TRUE, tail.into(), target.into()]);
        }
        6 => _ = function.split_edge(block, target, ""),
        7 if block != blocks[0] => function.replace_all_uses_with(block, target),
        8 => function.move_block_after(target, Some(block)),
        9 if block != blocks[0] && block != target && blocks.len() > 2 => {
            function.erase_unused(function.terminator(target).unwrap());
            function.splice_block(block, target);
        }
        10 if block != target => {
            let other = function.terminator(target).unwrap();
            function.move_inst(terminator, InsertPoint::End(target));
            function.move_inst(other, InsertPoint::End(block));
        }
        11 => function.drop_use_lists(),
        _ => {}
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn cached_analyses_follow_edits_roll_backs_clones_and_compaction(
        graph in any_graph(),
        edits in prop::collection::vec((0..18u8, any::<[usize; 2]>(), any::<u8>()), 0..30),
    ) {
        let (mut function, analyses, mut marks) = (function_of(&graph), FunctionAnalyses::default(), Vec::new());
        let (mut other, mut snapshots) = (function.clone(), Vec::new());
        for (kind, choices, mask) in edits {
            match kind {
                12 => marks.push(function.mark()),
                13 | 14 if let Some(mark) = marks.pop() => function.roll_back(mark),
                15 if marks.is_empty() => function.compact(),
                16 if marks.is_empty() => other = function.clone(),
                17 if marks.is_empty() => std::mem::swap(&mut function, &mut other),
                _ => apply_edit(&mut function, kind, choices),
            }
            let expected = describe_analyses(&FunctionAnalyses::default(), &function, mask);
            prop_assert_eq!(describe_analyses(&analyses, &function, mask), expected);
            if mask >= 192 {
                let cfg = analyses.cfg(&function);
                snapshots.push((cfg.preorder().to_vec(), cfg));
            }
        }
        prop_assert!(snapshots.iter().all(|(preorder, cfg)| cfg.preorder() == preorder));
    }
}

#[test]
fn an_edit_that_keeps_the_edges_keeps_the_analyses() {
    let (mut function, analyses) = (function_of(&vec![vec![1], vec![]]), FunctionAnalyses::default());
    let (tree, terminator) = (analyses.dominators(&function), function.terminator(function.entry().unwrap()).unwrap());
    let address = function.arg(0);
    let frozen =
        function.insert(InsertPoint::Before(terminator), Op::Freeze, InstFlags::empty(), Type::PTR, &[address]);
    function.set_operand(terminator, 0, frozen);
    function.insert_copy(InsertPoint::Before(terminator), terminator);
    function.erase_unused(terminator);
    assert!(Arc::ptr_eq(&tree, &analyses.dominators(&function)));
}
