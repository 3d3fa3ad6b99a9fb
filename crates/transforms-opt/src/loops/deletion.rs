//! `loop-deletion`: removes a loop that terminates and has no effect, and a back edge that is never taken.
//!
//! An infinite loop is defined unless it must make progress, so each cycle in a removed loop must provably end.

use ir_analysis::{FunctionAnalyses, Query};
use ir_core::{BinaryOp, Block, DebugRecord, Editor, InsertPoint, Inst, InstFlags, Op, RecordKind, RemarkKind, Value};
use ir_transform_utils::{
    Optimization, OptimizationContext, find_constant_successor, impl_function_pass, remove_unreachable_blocks,
    replace_terminator_with_branch,
};
use smallvec::SmallVec;

use super::canonical_form::{CanonicalLoop, canonicalize_loops, get_terminator, is_progress_required, redirect_edges};
use super::cloning::find_declared_scope;
use super::debug_uses::create_poison_operand;
use super::induction::{ExitTest, is_known_on_entry};
use super::memory_summary::is_optimizer_hint;

/// A removed loop may have been the only user of the results of another one, which the next round removes.
const MAX_ROUNDS: usize = 3;

/// The pass `loop-deletion`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LoopDeletion;

impl_function_pass!(LoopDeletion);

impl Optimization for LoopDeletion {
    const NAME: &'static str = "loop-deletion";
    type Scratch = ();

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, ()>) -> bool {
        let OptimizationContext { report, analyses, .. } = context;
        let mut is_changed: bool = false;
        for _ in 0..MAX_ROUNDS {
            let Some(loops) = canonicalize_loops(editor, analyses, &mut is_changed) else { break };
            let mut dead_loops: Vec<(CanonicalLoop<'_>, Block)> = Vec::new();
            let mut taken_exits: Vec<(Block, Block)> = Vec::new();
            for current in loops.iter().filter_map(|id| CanonicalLoop::new(editor, &loops, id)) {
                if let Some(exit) = find_exit_of_dead_loop(editor, analyses, &current) {
                    dead_loops.push((current, exit));
                } else {
                    taken_exits.extend(find_first_iteration_exit(editor, analyses, &current));
                }
            }
            if dead_loops.is_empty() && taken_exits.is_empty() {
                break;
            }
            for (current, exit) in dead_loops {
                let branch: Inst = get_terminator(editor, current.latch);
                report.remark(RemarkKind::Passed, "Deleted", editor, branch, || "deleted the loop".into());
                report.count("loops deleted");
                bypass_loop(editor, &current, exit);
            }
            for (block, exit) in taken_exits {
                let branch: Inst = get_terminator(editor, block);
                if editor.successors(block).any(|target| target == exit) {
                    let jump: Inst = replace_terminator_with_branch(editor, branch, exit);
                    editor.set_attachments(jump, &[]);
                    report.count("back edges removed");
                }
            }
            let cfg = analyses.cfg(editor);
            remove_unreachable_blocks(editor, &cfg);
            is_changed = true;
        }
        is_changed
    }
}

/// The only exit block of `current`, if the loop ends and neither has a side effect nor computes a result.
fn find_exit_of_dead_loop(
    editor: &Editor<'_>,
    analyses: &FunctionAnalyses,
    current: &CanonicalLoop<'_>,
) -> Option<Block> {
    let is_unobservable = |inst: Inst| match editor.op(inst) {
        Op::Br | Op::Switch => true,
        _ => {
            (Query::of(editor).would_be_trivially_dead(inst) || is_optimizer_hint(editor, inst))
                && editor.users(inst).all(|user| current.contains(editor.block_of(user)))
        }
    };
    if !current.iter_insts(editor).all(is_unobservable) {
        return None;
    }
    let &[exit] = &current.loops.find_exit_blocks(current.id)[..] else { return None };
    let has_one_input = |phi: Inst| {
        let mut inputs = editor.incoming(phi).filter(|entry| current.contains(entry.1)).map(|entry| entry.0);
        inputs.next().is_some_and(|first| inputs.all(|input| input == first))
    };
    (editor.phis(exit).all(has_one_input) && is_finite(editor, analyses, current)).then_some(exit)
}

/// Whether every cycle in `current`, which has no side effects, ends.
fn is_finite(editor: &Editor<'_>, analyses: &FunctionAnalyses, current: &CanonicalLoop<'_>) -> bool {
    let (cfg, dominators, loops) = (analyses.cfg(editor), analyses.dominators(editor), current.loops);
    let is_finite_edge = |source: Block, target: Block| {
        cfg.reverse_postorder_number(source) < cfg.reverse_postorder_number(target)
            || !current.contains(target)
            || loops.find_innermost_loop(target).and_then(|id| CanonicalLoop::new(editor, loops, id)).is_some_and(
                |inner| {
                    (inner.header, inner.latch) == (target, source)
                        && (inner.must_progress(editor)
                            || ExitTest::find_all(editor, &inner, &dominators)
                                .iter()
                                .any(|test| test.is_finite(editor)))
                },
            )
    };
    is_progress_required(editor)
        || current
            .blocks()
            .iter()
            .all(|&source| cfg.successors(source).iter().all(|&target| is_finite_edge(source, target)))
}

/// An exit edge that the first iteration takes if it has not left the loop before.
fn find_first_iteration_exit(
    editor: &Editor<'_>,
    analyses: &FunctionAnalyses,
    current: &CanonicalLoop<'_>,
) -> Option<(Block, Block)> {
    let constant_target = find_constant_successor(editor.module, editor, get_terminator(editor, current.latch));
    if let Some(exit) = constant_target.filter(|&target| !current.contains(target)) {
        return Some((current.latch, exit));
    }
    let fails_at_once = |test: &ExitTest| {
        let (start, add) = (test.variable.start, Op::Binary(BinaryOp::Add));
        let first: Option<Value> = match editor.ty(start) {
            _ if !test.is_incremented => Some(start),
            ty if ty.is_ptr() => None,
            ty => Query::of(editor).simplify_operation(add, InstFlags::empty(), ty, &[start, test.variable.step]),
        };
        first.is_some_and(|first| {
            is_known_on_entry(editor, analyses, current, (test.predicate.inverse(), first, test.bound))
        })
    };
    let tests = ExitTest::find_all(editor, current, &analyses.dominators(editor));
    tests.into_iter().find(fails_at_once).map(|test| (test.block, test.exit))
}

/// Makes the preheader branch to `exit`. The variables that the loop assigns become unknown to a debugger.
fn bypass_loop(editor: &mut Editor<'_>, current: &CanonicalLoop<'_>, exit: Block) {
    let entry_branch: Inst = current.get_entry_branch(editor);
    let mut assignments: Vec<DebugRecord> = Vec::new();
    for inst in current.iter_insts(editor).collect::<Vec<Inst>>() {
        assignments.extend(editor.records(inst).filter(|record| record.kind == RecordKind::Value));
        // An access after the loop may be in the scope.
        if find_declared_scope(editor, inst).is_some() {
            editor.move_inst(inst, InsertPoint::Before(entry_branch));
        }
    }
    for mut record in assignments {
        record.value = record.value.map(|operand| create_poison_operand(editor, operand));
        editor.add_record(entry_branch, record);
    }
    for phi in editor.phis(exit).collect::<SmallVec<Inst, 8>>() {
        let entry: Option<(Value, Block)> = editor.incoming(phi).find(|entry| current.contains(entry.1));
        editor.add_incoming(phi, entry.expect("the loop branches to its exit").0, current.preheader);
    }
    redirect_edges(editor, current.preheader, current.header, exit);
    for phi in editor.phis(current.header).collect::<SmallVec<Inst, 8>>() {
        editor.remove_incoming(phi, current.preheader);
    }
}
