//! `Query::dereferenceable_bytes` against the evaluation of addresses, and against a forward search from each free.

use std::fmt::Write;

use ir_core::{Editor, Inst, Op};
use preisel_ir_analysis::{FunctionAnalyses, Query};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::graphs::{any_graph, reached, seeded};
use crate::memory::with_function;

const OBJECT_SIZE: i64 = 16;
const GEP_FLAGS: [&str; 5] = ["", "inbounds", "nusw", "nuw", "inbounds nuw"];

/// The dereferenceable bytes of the first operand of `inst`, just before `inst`.
fn query_operand_bytes(editor: &Editor<'_>, inst: Inst) -> u64 {
    Query::of(editor).at(&FunctionAnalyses::default(), inst).dereferenceable_bytes(editor.operand(inst, 0))
}

/// The result of `getelementptr FLAGS [4 x i8]` with 8-bit pointers, for an object at `start`; `None` is poison.
fn evaluate_gep(flags: &str, start: i64, mut address: i64, indices: [i64; 2]) -> Option<i64> {
    let is_in_bounds = |address| (start..=start + OBJECT_SIZE).contains(&address);
    for offset in [4 * indices[0], indices[1]] {
        let sum = address + offset;
        let is_poison = flags.contains("nuw") && (offset < 0 || sum > 255)
            || flags.contains("nusw") && !(0..256).contains(&sum)
            || flags.contains("inbounds") && indices != [0, 0] && !(is_in_bounds(address) && is_in_bounds(sum));
        address = (!is_poison).then_some(sum.rem_euclid(256))?;
    }
    Some(address)
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn dereferenceable_address_is_in_bounds_and_not_poison(geps in vec((0..5usize, [-2..4i64, -5..8i64]), 1..4)) {
        let mut text = format!("target datalayout = \"p:8:8\"\ndefine ptr @f(ptr dereferenceable({OBJECT_SIZE}) %p0) {{\n");
        for (number, (flags, [row, column])) in geps.iter().enumerate() {
            let (flags, next) = (GEP_FLAGS[*flags], number + 1);
            writeln!(text, "%p{next} = getelementptr {flags} [4 x i8], ptr %p{number}, i8 {row}, i8 {column}").unwrap();
        }
        writeln!(text, "ret ptr %p{}\n}}", geps.len()).unwrap();
        let remaining_bytes = [1, 100, 255 - OBJECT_SIZE].map(|start| {
            let evaluate = |address, &(flags, indices): &(usize, _)| evaluate_gep(GEP_FLAGS[flags], start, address, indices);
            let address = geps.iter().try_fold(start, evaluate).filter(|&address| address >= start);
            address.map_or(0, |address| (start + OBJECT_SIZE - address).max(0) as u64)
        });
        let expected = remaining_bytes.into_iter().min().unwrap();
        let is_exact = geps.iter().all(|(flags, _)| *flags == 0)
            || geps.iter().all(|(_, indices)| indices.iter().all(|&index| index >= 0));
        with_function(&text, |editor, _, _| {
            let actual = query_operand_bytes(editor, editor.all_insts().last().unwrap());
            assert!(actual == expected || actual == 0 && !is_exact, "expected {expected}, actual {actual}\n{text}");
        });
    }

    #[test]
    fn argument_is_dereferenceable_exactly_where_no_free_reaches(graph in any_graph(), free_seed in 0..64usize) {
        let free_block = free_seed % graph.len();
        let mut text = "declare void @free()\ndefine void @f(ptr dereferenceable(4) %p) {\nbr label %b0\n".to_owned();
        for (block, successors) in graph.iter().enumerate() {
            let call = if block == free_block { "call void @free()" } else { "" };
            let targets: Vec<_> = successors.iter().map(|successor| format!("label %b{successor}")).collect();
            writeln!(text, "b{block}:\nload i8, ptr %p\n{call}\nindirectbr ptr null, [{}]", targets.join(", ")).unwrap();
        }
        let is_reachable = reached(&graph, 0, |_| true);
        let after_free: Vec<_> = graph[free_block].iter().map(|&start| reached(&graph, start, |_| true)).collect();
        with_function(&(text + "}"), |editor, _, _| {
            let loads = editor.all_insts().filter(|&inst| matches!(editor.op(inst), Op::Load(_)));
            for (block, load) in loads.enumerate().filter(|&(block, _)| is_reachable[block]) {
                let expected = if after_free.iter().any(|reached| reached[block]) { 0 } else { 4 };
                assert_eq!(query_operand_bytes(editor, load), expected, "block {block}, free in {free_block}, {graph:?}");
            }
        });
    }
}

#[test]
fn query_without_context_counts_only_memory_that_cannot_be_freed() {
    let text = "define void @f(ptr dereferenceable(4) %heap, ptr byval(i64) %copy) { ret void }";
    with_function(text, |editor, _, _| {
        assert_eq!([0, 1].map(|index| Query::of(editor).dereferenceable_bytes(editor.arg(index))), [0, 8]);
    });
}
