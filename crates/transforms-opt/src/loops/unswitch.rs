//! `simple-loop-unswitch`: moves an exit on an invariant condition from the start of a loop to its preheader.
//!
//! No instruction before the branch has a side effect, so the exit is taken at the start of the first iteration or
//! never. No code is duplicated. If the invariant value is only one operand of the condition, it is frozen.

use hashbrown::HashSet;
use ir_analysis::{Loop, Query};
use ir_core::{AttrKind, AttrSlot, Block, Editor, Inst, Intrinsic, MdKind, Op, RemarkKind, Use, Value};
use ir_transform_utils::{
    Optimization, OptimizationContext, SsaUpdater, erase_dead_recursively, impl_function_pass,
    replace_terminator_with_branch,
};
use smallvec::SmallVec;

use super::canonical_form::{CanonicalLoop, canonicalize_loops, get_terminator, get_use_block};
use super::debug_uses::poison_debug_uses_outside_loops;

/// Each round moves an exit out of one level of a loop nest.
const MAX_ROUNDS: usize = 3;
/// The maximum number of exits that are moved out of one loop in a round.
const MAX_EXITS_PER_LOOP: usize = 8;
/// How many blocks from the header on are searched for an invariant exit.
const MAX_PREFIX_BLOCKS: usize = 16;

/// The pass `simple-loop-unswitch`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LoopUnswitch;

impl_function_pass!(LoopUnswitch);

impl Optimization for LoopUnswitch {
    const NAME: &'static str = "simple-loop-unswitch";
    type Scratch = SsaUpdater;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, SsaUpdater>) -> bool {
        let OptimizationContext { report, analyses, scratch: updater, .. } = context;
        let mut is_changed: bool = false;
        for _ in 0..MAX_ROUNDS {
            let Some(loops) = canonicalize_loops(editor, analyses, &mut is_changed) else { break };
            // The loops that contain a changed loop, and so have blocks that the snapshot lacks.
            let mut stale_loops: HashSet<Loop> = HashSet::new();
            let mut bypassed: Vec<Inst> = Vec::new();
            for id in loops.iter() {
                for _ in 0..if stale_loops.contains(&id) { 0 } else { MAX_EXITS_PER_LOOP } {
                    let Some(current) = CanonicalLoop::new(editor, &loops, id) else { break };
                    let Some(exit) = find_invariant_exit(editor, &current) else { break };
                    let message = || String::from("moved the invariant exit out of the loop");
                    report.remark(RemarkKind::Passed, "Unswitched", editor, exit.branch, message);
                    report.count("exits unswitched");
                    unswitch_exit(editor, updater, &current, &exit);
                    bypassed.extend(exit.prefix);
                    stale_loops.extend(std::iter::successors(loops.parent(id), |&inner| loops.parent(inner)));
                    is_changed = true;
                }
            }
            poison_debug_uses_outside_loops(editor, analyses, &bypassed);
            if stale_loops.is_empty() {
                break;
            }
        }
        is_changed
    }
}

/// A branch that leaves the loop if `condition` equals `exits_if_true`.
struct InvariantExit {
    branch: Inst,
    target: Block,
    exits_if_true: bool,
    condition: Value,
    /// The other operand, if the branch is on a logical `and` or `or` of `condition`.
    remaining_condition: Option<Value>,
    /// The instructions from the start of the header to `branch`.
    prefix: SmallVec<Inst, 16>,
}

fn find_invariant_exit(editor: &Editor<'_>, current: &CanonicalLoop<'_>) -> Option<InvariantExit> {
    let mut block: Block = current.header;
    let mut prefix: SmallVec<Inst, 16> = SmallVec::new();
    for _ in 0..MAX_PREFIX_BLOCKS {
        let branch: Inst = get_terminator(editor, block);
        if editor.op(branch) != Op::Br || !editor.insts(block).all(|inst| is_skippable(editor, inst)) {
            return None;
        }
        prefix.extend(editor.insts(block).filter(|&inst| inst != branch));
        let &[next] = editor.operands(branch) else { return match_exit(editor, current, branch, prefix) };
        block = next.as_block().filter(|&next| next != current.header && current.contains_directly(next))?;
    }
    None
}

fn is_skippable(editor: &Editor<'_>, inst: Inst) -> bool {
    let call = editor.call(inst);
    call.as_ref().is_some_and(|call| call.intrinsic(editor.module) == Some(Intrinsic::ASSUME))
        || !Query::of(editor).has_side_effects(inst)
            && call.is_none_or(|call| {
                !call.has_attribute(editor.module, AttrSlot::Function, AttrKind::Convergent)
                    && !call.is_inline_asm(editor.module)
            })
}

fn match_exit(
    editor: &Editor<'_>,
    current: &CanonicalLoop<'_>,
    branch: Inst,
    prefix: SmallVec<Inst, 16>,
) -> Option<InvariantExit> {
    let &[whole_condition, if_true, if_false] = editor.operands(branch) else { return None };
    let exits_if_true: bool = !current.contains(if_true.as_block()?);
    let target: Block = if exits_if_true { if_true } else { if_false }.as_block()?;
    let is_invariant = |value: Value| !value.is_constant() && current.is_invariant(editor, value);
    let (condition, remaining_condition) = if is_invariant(whole_condition) {
        (whole_condition, None)
    } else {
        let [left, right] = Query::of(editor).logical(!exits_if_true, whole_condition)?;
        [(left, Some(right)), (right, Some(left))].into_iter().find(|&(operand, _)| is_invariant(operand))?
    };
    // Before the loop, only the PHIs of the header have a value.
    let has_successors: bool = editor.successors(target).next().is_some();
    let may_follow_exit = |user: Inst| match editor.block_of(user) {
        block if has_successors => !current.contains(block),
        block => block == target,
    };
    let is_available = |&inst: &Inst| is_header_phi(editor, current, inst) || !editor.users(inst).any(may_follow_exit);
    (!current.contains(target) && prefix.iter().all(is_available)).then_some(InvariantExit {
        branch,
        target,
        exits_if_true,
        condition,
        remaining_condition,
        prefix,
    })
}

fn is_header_phi(editor: &Editor<'_>, current: &CanonicalLoop<'_>, inst: Inst) -> bool {
    editor.op(inst) == Op::Phi && editor.block_of(inst) == current.header
}

fn unswitch_exit(editor: &mut Editor<'_>, updater: &mut SsaUpdater, current: &CanonicalLoop<'_>, exit: &InvariantExit) {
    let InvariantExit { branch, target, exits_if_true, .. } = *exit;
    let (guard, block) = (current.preheader, editor.block_of(branch));
    for phi in editor.phis(target).collect::<SmallVec<Inst, 8>>() {
        let input: Value = editor.incoming_from(phi, block).expect("the block branches to the exit");
        let header_phi: Option<Inst> = input.as_inst().filter(|&inst| is_header_phi(editor, current, inst));
        let first_value: Value = header_phi.map_or(input, |header_phi| current.get_phi_inputs(editor, header_phi)[0]);
        editor.add_incoming(phi, first_value, guard);
    }
    let entry_branch: Inst = current.get_entry_branch(editor);
    let preheader: Block = editor.split_block(entry_branch, "");
    let is_partial: bool = exit.remaining_condition.is_some();
    let needs_freeze: bool = is_partial && !Query::of(editor).is_guaranteed_not_undef_or_poison(exit.condition);
    let mut builder = editor.builder_at_end(guard);
    let condition: Value = if needs_freeze { builder.freeze(exit.condition) } else { exit.condition };
    let [if_true, if_false] = if exits_if_true { [target, preheader] } else { [preheader, target] };
    let guard_branch: Inst = builder.branch(condition, if_true, if_false);
    editor.copy_attachments(branch, guard_branch, if is_partial { &[] } else { &[MdKind::PROF] });
    let location = editor.location(branch);
    editor.set_location(guard_branch, location);

    let mut dead_candidates: Vec<Inst> = editor.operand(branch, 0).as_inst().into_iter().collect();
    if let Some(remaining_condition) = exit.remaining_condition {
        editor.set_operand(branch, 0, remaining_condition);
    } else {
        let successor: Option<Block> = editor.successors(block).find(|&successor| successor != target);
        replace_terminator_with_branch(editor, branch, successor.expect("a block of a loop has a successor in it"));
    }
    updater.reuses_phis = false;
    for phi in editor.phis(current.header).collect::<SmallVec<Inst, 8>>() {
        let uses: SmallVec<Use, 4> =
            editor.uses(phi).filter(|&used| !current.contains(get_use_block(editor, used))).collect();
        updater.reset(editor.ty(phi), None);
        updater.add_definition(current.header, phi.into());
        updater.add_definition(guard, editor.incoming_from(phi, preheader).expect("the preheader enters the loop"));
        uses.into_iter().for_each(|used| updater.rewrite_use(editor, used));
    }
    erase_dead_recursively(editor, &mut dead_candidates);
}
