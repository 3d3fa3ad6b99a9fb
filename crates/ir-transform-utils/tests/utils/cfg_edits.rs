//! The edits of the control-flow graph keep a module valid, and its behaviour.

use fastrand::Rng;
use ir_analysis::Cfg;
use ir_core::{Block, Editor, Op};
use preisel_ir_transform_utils::{
    convert_invoke_to_call, find_constant_successor, merge_into_predecessor, remove_edge, remove_unreachable_blocks,
    replace_terminator_with_branch, replace_with_unreachable,
};
use refinement::generate::{Family, generate_module};
use refinement::print_module;

use crate::support::{assert_contains, assert_equivalent, edit_f, find_block, find_inst, parse_valid};

fn choose_block(editor: &Editor<'_>, rng: &mut Rng) -> Block {
    rng.choice(Vec::from_iter(editor.blocks())).unwrap()
}

fn choose_edge(editor: &Editor<'_>, rng: &mut Rng) -> Option<(Block, Block)> {
    rng.choice(Vec::from_iter(editor.blocks().flat_map(|from| editor.successors(from).map(move |to| (from, to)))))
}

fn remove_unreachable(editor: &mut Editor<'_>) -> bool {
    let cfg = Cfg::new(editor);
    remove_unreachable_blocks(editor, &cfg)
}

#[test]
fn random_edits_keep_the_behavior() {
    let (mut change_counts, mut decided_count) = ([0; 4], 0);
    for seed in 0..60 {
        let family = [Family::Graph, Family::Graph, Family::Branches][seed as usize % 3];
        let (original, mut rng) = (parse_valid(&generate_module(family, seed)), Rng::with_seed(seed));
        let mut module = original.clone();
        for _ in 0..12 {
            let kind = rng.usize(..4);
            change_counts[kind] += usize::from(edit_f(&mut module, |editor| {
                let block = choose_block(editor, &mut rng);
                let terminator = editor.terminator(block).unwrap();
                match kind {
                    0 => merge_into_predecessor(editor, block).is_some(),
                    1 => choose_edge(editor, &mut rng).and_then(|(from, to)| editor.split_edge(from, to, "")).is_some(),
                    2 => find_constant_successor(editor.module, editor, terminator)
                        .map(|target| replace_terminator_with_branch(editor, terminator, target))
                        .is_some(),
                    _ => rng.u8(..4) == 0 && remove_unreachable(editor),
                }
            }));
        }
        decided_count += usize::from(assert_equivalent(&original, &module));
    }
    assert!(decided_count > 54 && change_counts.iter().all(|&count| count > 2), "{decided_count}, {change_counts:?}");
}

#[test]
fn removing_an_edge_equals_making_it_undefined() {
    let mut removed_count = 0;
    for seed in 0..80 {
        let (mut module, mut rng) = (parse_valid(&generate_module(Family::Graph, seed)), Rng::with_seed(seed));
        let (from, to) = edit_f(&mut module, |editor| choose_edge(editor, &mut rng)).unwrap();
        let (original, mut undefined) = (print_module(&module), module.clone());
        edit_f(&mut undefined, |editor| {
            let middle = editor.split_edge(from, to, "").unwrap();
            replace_with_unreachable(editor, editor.terminator(middle).unwrap());
        });
        if edit_f(&mut module, |editor| remove_edge(editor, from, to)) {
            edit_f(&mut module, |editor| assert!(editor.successors(from).all(|target| target != to)));
            let source =
                refinement::Specification::new(&undefined, "f", refinement::enumerate_inputs(&module, "f", 16));
            let verdict = source.check(&module);
            assert!(
                matches!(verdict, refinement::Verdict::Refines | refinement::Verdict::Undecided { .. }),
                "seed {seed}: {verdict:?}"
            );
            removed_count += 1;
        } else {
            assert_eq!(print_module(&module), original);
        }
    }
    assert!(removed_count > 60, "{removed_count}");
}

#[test]
fn truncating_any_block_keeps_the_module_valid() {
    for seed in 0..60 {
        let family = [Family::Graph, Family::Loops][seed as usize % 2];
        let (mut module, mut rng) = (parse_valid(&generate_module(family, seed)), Rng::with_seed(seed));
        for _ in 0..3 {
            edit_f(&mut module, |editor| {
                let inst =
                    rng.choice(Vec::from_iter(editor.all_insts().filter(|&inst| editor.op(inst) != Op::Phi))).unwrap();
                let block = editor.block_of(inst);
                replace_with_unreachable(editor, inst);
                assert_eq!(editor.op(editor.terminator(block).unwrap()), Op::Unreachable);
            });
        }
        edit_f(&mut module, remove_unreachable);
        assert!(!edit_f(&mut module, remove_unreachable));
    }
}

#[test]
fn removing_switch_cases_removes_their_weights() {
    let mut module = parse_valid(
        "define void @f(i8 %x) {
         entry:
           switch i8 %x, label %default [i8 1, label %dead  i8 2, label %default  i8 3, label %dead], !prof !0
         dead:
           ret void
         default:
           ret void
         }
         !0 = !{!\"branch_weights\", !\"expected\", i32 10, i32 11, i32 12, i32 13}",
    );
    edit_f(&mut module, |editor| {
        let [entry, dead, default] = ["entry", "dead", "default"].map(|name| find_block(editor, name));
        assert!(!remove_edge(editor, entry, default) && !remove_edge(editor, dead, default));
        assert!(remove_edge(editor, entry, dead));
    });
    assert_contains(&module, "!{!\"branch_weights\", !\"expected\", i32 10, i32 12}");
}

#[test]
fn an_invoke_becomes_a_call_with_its_bundles_and_users() {
    let mut module = parse_valid(
        "declare i8 @g(i8)
         define i8 @f(i8 %x) personality ptr @g {
         entry:
           %result = invoke noundef i8 @g(i8 signext %x) [\"deopt\"(i8 1)] to label %normal unwind label %pad, !prof !0
         normal:
           %joined = phi i8 [%result, %entry], [%input, %pad]
           ret i8 %joined
         pad:
           %input = phi i8 [%x, %entry]
           %exception = landingpad i8 cleanup
           br label %normal
         }
         !0 = !{!\"branch_weights\", i32 1, i32 2}",
    );
    edit_f(&mut module, |editor| convert_invoke_to_call(editor, find_inst(editor, "result")));
    assert_contains(&module, "%result = call noundef i8 @g(i8 signext %x) [ \"deopt\"(i8 1) ]\n  br label %normal\n");
    assert!(edit_f(&mut module, remove_unreachable));
    assert_contains(&module, "%joined = phi i8 [ %result, %entry ]\n");
}

#[test]
fn unreachable_funclets_are_erased_and_addressed_blocks_are_kept() {
    let mut module = parse_valid(
        "@address = global [2 x ptr] [ptr blockaddress(@f, %addressed), ptr blockaddress(@f, %exit)]
         declare void @__CxxFrameHandler3()
         define void @f() personality ptr @__CxxFrameHandler3 {
         entry:
           br label %exit
         addressed:
           invoke void @f() to label %exit unwind label %dispatch
         dispatch:
           %switch = catchswitch within none [label %handler] unwind to caller
         handler:
           %pad = catchpad within %switch []
           catchret from %pad to label %exit
         exit:
           ret void
         }",
    );
    edit_f(&mut module, |editor| {
        assert!(remove_unreachable(editor) && !remove_unreachable(editor));
        assert_eq!(merge_into_predecessor(editor, find_block(editor, "exit")), None);
        assert_eq!(Vec::from_iter(editor.all_insts().map(|inst| editor.op(inst))), [Op::Br, Op::Unreachable, Op::Ret]);
    });
}
