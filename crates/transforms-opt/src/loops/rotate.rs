//! `loop-rotate`: turns `while (c) body` into `if (c) do body while (c)`.
//!
//! The instructions of the header are cloned into a guard before the loop and into a new latch. The header keeps a PHI
//! of the two clones for each of its values. Every path executes the same instructions as before, in the same order.
//! Outer loops are rotated first and blocks are merged last, so one snapshot of the loop forest serves all loops.

use ir_analysis::Query;
use ir_core::{AttrKind, Block, Editor, InsertPoint, Inst, InstFlags, Md, MdKind, Op, RemarkKind, Type, Use, Value};
use ir_transform_utils::{
    Optimization, OptimizationContext, SsaUpdater, erase_dead_recursively, find_constant_successor, impl_function_pass,
    is_safe_to_speculate, merge_into_predecessor, replace_terminator_with_branch,
};
use smallvec::SmallVec;

use super::canonical_form::{
    CanonicalLoop, canonicalize_loops, ends_in_jump, get_terminator, get_use_block, redirect_edges,
    replace_incoming_block,
};
use super::cloning::{IterationCloner, find_declared_scope, get_clone_cost};
use super::debug_uses::poison_debug_uses_outside_loops;

/// The maximum cost of a header that is duplicated.
const MAX_HEADER_COST: u32 = 16;
/// The same under `minsize`: a comparison and a branch.
const MAX_HEADER_COST_FOR_MINSIZE: u32 = 2;
/// The maximum number of instructions of a latch that are speculated into the header.
const MAX_SPECULATED_LATCH_SIZE: usize = 2;

/// The pass `loop-rotate`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LoopRotate;

impl_function_pass!(LoopRotate);

impl Optimization for LoopRotate {
    const NAME: &'static str = "loop-rotate";
    type Scratch = SsaUpdater;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, SsaUpdater>) -> bool {
        let mut is_changed: bool = false;
        let Some(loops) = canonicalize_loops(editor, context.analyses, &mut is_changed) else { return false };
        let is_minsize: bool = editor.function_attributes().has(AttrKind::MinSize);
        let max_cost: u32 = if is_minsize { MAX_HEADER_COST_FOR_MINSIZE } else { MAX_HEADER_COST };
        let mut rotator = Rotator {
            cloner: IterationCloner::new(editor),
            updater: context.scratch,
            header_phis: Vec::new(),
            dead_candidates: Vec::new(),
            merge_candidates: Vec::new(),
        };
        for id in loops.iter().rev() {
            let Some(current) = CanonicalLoop::new(editor, &loops, id) else { continue };
            if editor.successors(current.latch).any(|target| !current.contains(target)) {
                continue;
            }
            if fold_latch(editor, &current) {
                context.report.count("latches folded");
                is_changed = true;
            } else if let Some([body, exit]) = find_header_targets(editor, &current, max_cost) {
                let branch: Inst = get_terminator(editor, current.header);
                context.report.remark(RemarkKind::Passed, "Rotated", editor, branch, || "rotated the loop".into());
                context.report.count("loops rotated");
                rotator.rotate_loop(editor, &current, body, exit);
                is_changed = true;
            }
        }
        drop(loops);
        erase_dead_recursively(editor, &mut rotator.dead_candidates);
        for block in rotator.merge_candidates {
            if editor.is_in_layout(block) {
                merge_into_predecessor(editor, block);
            }
        }
        poison_debug_uses_outside_loops(editor, context.analyses, &rotator.header_phis);
        is_changed
    }
}

/// Merges a latch into its only predecessor, if that exits the loop, and returns whether it did. The latch must be
/// empty, or be the whole body and only step induction variables.
fn fold_latch(editor: &mut Editor<'_>, current: &CanonicalLoop<'_>) -> bool {
    let CanonicalLoop { header, latch, .. } = *current;
    let &[source] = &editor.predecessors(latch).take(2).collect::<SmallVec<Block, 2>>()[..] else { return false };
    let (branch, jump) = (get_terminator(editor, source), get_terminator(editor, latch));
    let max_size: usize = if source == header { MAX_SPECULATED_LATCH_SIZE } else { 0 };
    let insts: SmallVec<Inst, 4> = editor.insts(latch).filter(|&inst| inst != jump).take(max_size + 1).collect();
    let is_step = |&inst: &Inst| {
        matches!(editor.op(inst), Op::Gep(_) | Op::Binary(_))
            && editor.operands(inst)[1..].iter().all(|operand| operand.is_constant())
            && !editor.ty(inst).is_float()
            && is_safe_to_speculate(Query::of(editor), inst, branch)
    };
    let is_foldable: bool = ends_in_jump(editor, latch)
        && !editor.has_address_taken(latch)
        && editor.op(branch) == Op::Br
        && current.contains_directly(source)
        && editor.successors(source).any(|target| !current.contains(target))
        && insts.len() <= max_size
        && insts.iter().all(is_step);
    if !is_foldable {
        return false;
    }
    for inst in insts {
        editor.move_inst(inst, InsertPoint::Before(branch));
        editor.set_location(inst, Md::NULL);
    }
    editor.copy_attachments(jump, branch, &[MdKind::LOOP]);
    redirect_edges(editor, source, latch, header);
    replace_incoming_block(editor, header, latch, source);
    editor.erase_block(latch);
    true
}

/// The successors of the header inside and outside the loop, if it has one of each and costs at most `max_cost`.
fn find_header_targets(editor: &Editor<'_>, current: &CanonicalLoop<'_>, max_cost: u32) -> Option<[Block; 2]> {
    let branch: Inst = get_terminator(editor, current.header);
    let (Op::Br, &[_, first, second]) = (editor.op(branch), editor.operands(branch)) else { return None };
    let (first, second) = (first.as_block()?, second.as_block()?);
    let [body, exit] = if current.contains(first) { [first, second] } else { [second, first] };
    if current.contains(exit) || editor.op(get_terminator(editor, current.latch)) != Op::Br {
        return None;
    }
    let add_cost = |cost: u32, inst: Inst| Some(cost + get_clone_cost(editor, inst)?).filter(|&cost| cost <= max_cost);
    editor.insts(current.header).try_fold(0, add_cost).map(|_| [body, exit])
}

struct Rotator<'a, 'm> {
    cloner: IterationCloner<'m>,
    updater: &'a mut SsaUpdater,
    header_phis: Vec<Inst>,
    dead_candidates: Vec<Inst>,
    merge_candidates: Vec<Block>,
}

impl Rotator<'_, '_> {
    fn rotate_loop(&mut self, editor: &mut Editor<'_>, current: &CanonicalLoop<'_>, body: Block, exit: Block) {
        let header: Block = current.header;
        hoist_invariant_arithmetic(editor, current);
        let branch: Inst = get_terminator(editor, header);
        let insts: SmallVec<Inst, 16> =
            editor.insts(header).filter(|&inst| editor.op(inst) != Op::Phi && inst != branch).collect();
        let (guard, guard_values) = self.clone_header(editor, header, current.preheader, [body, exit], &insts);
        let (latch, latch_values) = self.clone_header(editor, header, current.latch, [body, exit], &insts);
        let [old_back_edge, back_edge] = [current.latch, latch].map(|block| get_terminator(editor, block));
        let loop_id: Md = editor.attachment(old_back_edge, MdKind::LOOP).unwrap_or(Md::NULL);
        editor.set_attachment(back_edge, MdKind::LOOP, loop_id);
        editor.set_attachment(old_back_edge, MdKind::LOOP, Md::NULL);
        replace_terminator_with_branch(editor, branch, body);

        // A value of the latch may be an instruction of the header, so all PHIs exist before any is replaced.
        let mut replacements: SmallVec<(Inst, Inst), 16> = SmallVec::new();
        for (index, &inst) in insts.iter().enumerate() {
            let ty: Type = editor.ty(inst);
            if ty != Type::VOID {
                let operands: [Value; 4] = [guard_values[index], guard.into(), latch_values[index], latch.into()];
                let position = InsertPoint::BeforeDebugRecords(editor.first_non_phi(header).unwrap_or(inst));
                replacements.push((inst, editor.insert(position, Op::Phi, InstFlags::empty(), ty, &operands)));
            }
        }
        for (inst, phi) in replacements {
            editor.take_name(phi.into(), inst);
            editor.replace_all_uses_with(inst, phi);
            self.dead_candidates.push(phi);
        }
        for inst in insts {
            if find_declared_scope(editor, inst).is_some() {
                // The body keeps its declaration. Accesses after the exit belong to another instance of the scope.
                editor.insert_copy(InsertPoint::Before(back_edge), inst);
            } else {
                editor.erase(inst);
            }
        }

        let guard_branch: Inst = get_terminator(editor, guard);
        if find_constant_successor(editor.module, editor, guard_branch) == Some(header) {
            replace_terminator_with_branch(editor, guard_branch, header);
        }
        self.rewrite_outside_uses(editor, current, guard, latch);
        self.merge_candidates.extend([guard, latch, body]);
    }

    /// Puts a clone of `header` on the edge from `source`. Returns that block and the clones of `insts`.
    fn clone_header(
        &mut self,
        editor: &mut Editor<'_>,
        header: Block,
        source: Block,
        [body, exit]: [Block; 2],
        insts: &[Inst],
    ) -> (Block, SmallVec<Value, 16>) {
        let inputs: SmallVec<Value, 8> =
            editor.phis(header).filter_map(|phi| editor.incoming_from(phi, source)).collect();
        let clone: Block = self.cloner.clone_iteration(editor, &[header], &inputs, source, true)[0];
        redirect_edges(editor, source, header, clone);
        redirect_edges(editor, clone, body, header);
        replace_incoming_block(editor, header, source, clone);
        for phi in editor.phis(exit).collect::<SmallVec<Inst, 8>>() {
            let input: Value = editor.incoming_from(phi, header).expect("the header is a predecessor of its exit");
            editor.add_incoming(phi, self.cloner.get_clone(input), clone);
        }
        (clone, insts.iter().map(|&inst| self.cloner.get_clone(inst.into())).collect())
    }

    /// Gives each use of a header PHI outside the loop its input from `guard` or `latch`, where those exit the loop.
    fn rewrite_outside_uses(
        &mut self,
        editor: &mut Editor<'_>,
        current: &CanonicalLoop<'_>,
        guard: Block,
        latch: Block,
    ) {
        // A rewritten use may name another PHI of the header, so the uses are collected first.
        let mut uses: Vec<(Inst, Use)> = Vec::new();
        for phi in editor.phis(current.header) {
            let is_outside = |&used: &Use| {
                let block: Block = get_use_block(editor, used);
                block != latch && !current.contains(block)
            };
            uses.extend(editor.uses(phi).filter(is_outside).map(|used| (phi, used)));
            self.header_phis.push(phi);
        }
        self.updater.reuses_phis = false;
        for group in uses.chunk_by(|first, second| first.0 == second.0) {
            let phi: Inst = group[0].0;
            self.updater.reset(editor.ty(phi), None);
            self.updater.add_definition(current.header, phi.into());
            for block in [guard, latch] {
                self.updater.add_definition(block, editor.incoming_from(phi, block).expect("the PHI has two entries"));
            }
            group.iter().for_each(|&(_, used)| self.updater.rewrite_use(editor, used));
        }
    }
}

/// Moves invariant arithmetic from the header to the preheader, because a PHI of two clones would hide its invariance.
fn hoist_invariant_arithmetic(editor: &mut Editor<'_>, current: &CanonicalLoop<'_>) {
    let entry_branch: Inst = current.get_entry_branch(editor);
    for inst in editor.insts(current.header).collect::<SmallVec<Inst, 16>>() {
        if !matches!(editor.op(inst), Op::Load(_) | Op::Call(_))
            && current.has_invariant_operands(editor, inst)
            && is_safe_to_speculate(Query::of(editor), inst, entry_branch)
        {
            editor.move_inst(inst, InsertPoint::Before(entry_branch));
            editor.set_location(inst, Md::NULL);
        }
    }
}
