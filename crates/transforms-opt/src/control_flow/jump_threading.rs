//! `jump-threading`: redirects an edge past a block whose successor is known on that edge.
//!
//! The worklist threads what nearby conditions decide, without dominators. Then one dominator tree serves to evaluate
//! all remaining edges before any is changed. Such a result stays true while other edges are threaded, because
//! threading only removes paths from an edge. Loop headers are never duplicated, so no loop gains a second entry.

use ir_core::{AttrKind, Block, Editor, Inst, MdKind, Op, Value};
use ir_transform_utils::{Optimization, OptimizationContext, impl_function_pass};
use smallvec::SmallVec;

use super::implication::{EdgeTarget, Precision, find_value_target};
use super::simplifier::{Simplifier, SimplifierScratch, get_jump_target, is_conditional};
use crate::OptSettings;

/// The most instructions that are duplicated to thread an edge.
const MAX_COST: usize = 6;
/// The same limit in a function with `optsize` or `minsize`.
const MAX_COST_FOR_SIZE: usize = 3;
/// How often the edges are evaluated with a dominator tree.
const MAX_DOMINATOR_ROUNDS: usize = 2;
/// The most entries of a PHI that are searched for a `select`.
const MAX_UNFOLDED_ENTRIES: usize = 128;

/// The pass `jump-threading`.
pub(crate) struct JumpThreading(pub(super) OptSettings);

impl_function_pass!(JumpThreading);

impl Optimization for JumpThreading {
    const NAME: &'static str = "jump-threading";
    type Scratch = SimplifierScratch;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, SimplifierScratch>) -> bool {
        if editor.entry() == editor.last_block() {
            return false;
        }
        let attributes = editor.function_attributes();
        let is_for_size: bool = attributes.has(AttrKind::OptSize) || attributes.has(AttrKind::MinSize);
        let max_cost: usize = if is_for_size { MAX_COST_FOR_SIZE } else { MAX_COST };
        let transform = |simplifier: &mut Simplifier<'_, '_>, _: Block, terminator: Inst| {
            is_conditional(simplifier.editor, terminator)
                && (simplifier.thread_block(terminator, Precision::Ranges, max_cost)
                    || simplifier.unfold_select(terminator, max_cost).is_some())
        };
        let mut simplifier = Simplifier::new(editor, context, &self.0);
        simplifier.queue_all_blocks();
        simplifier.run(transform);
        for _ in 0..MAX_DOMINATOR_ROUNDS {
            if !simplifier.thread_with_dominators(max_cost) {
                break;
            }
            simplifier.run(transform);
        }
        simplifier.is_changed
    }
}

impl Simplifier<'_, '_> {
    fn thread_with_dominators(&mut self, max_cost: usize) -> bool {
        let cfg = self.analyses.cfg(self.editor);
        let joins = cfg.reverse_postorder().iter().filter(|&&block| cfg.predecessors(block).len() > 1);
        let candidates: Vec<_> = joins
            .filter_map(|&block| self.editor.last_inst(block).filter(|&inst| is_conditional(self.editor, inst)))
            .map(|inst| (inst, self.find_edge_targets(inst, Precision::Dominators(self.analyses), max_cost)))
            .filter(|(_, targets)| !targets.is_empty())
            .collect();
        drop(cfg);
        let mut is_changed: bool = false;
        for (terminator, targets) in candidates {
            is_changed |= self.thread_edges(terminator, &targets, max_cost);
        }
        is_changed
    }

    /// Replaces a `select` that feeds the PHI which `terminator` tests by a branch, if one of its arms decides
    /// `terminator`.
    fn unfold_select(&mut self, terminator: Inst, max_cost: usize) -> Option<()> {
        let (editor, query, block) = (&*self.editor, self.query(), self.editor.block_of(terminator));
        let tested: Value = editor.operand(terminator, 0);
        let comparison = query.icmp(tested).filter(|&(_, _, right)| right.is_constant());
        let phi: Inst = comparison.map_or(tested, |(_, left, _)| left).as_inst()?;
        if editor.op(phi) != Op::Phi || editor.block_of(phi) != block {
            return None;
        }
        let find_target = |arm: Value| {
            let value: Value = match comparison {
                Some((predicate, _, right)) if arm.is_constant() => query.evaluate_icmp(predicate, arm, right)?.into(),
                Some(_) => return None,
                None => arm,
            };
            Some(find_value_target(query, terminator, value)).filter(|target| matches!(target, EdgeTarget::Known(_)))
        };
        let (select, from, targets) = editor.incoming(phi).take(MAX_UNFOLDED_ENTRIES).find_map(|(input, from)| {
            let ([_, if_true, if_false], select) = (query.select(input)?, input.as_inst()?);
            let targets: [Option<EdgeTarget>; 2] = [if_true, if_false].map(find_target);
            (targets[0] != targets[1]
                && editor.block_of(select) == from
                && editor.only_use(select).is_some()
                && get_jump_target(editor, from) == Some(block))
            .then_some((select, from, targets))
        })?;
        let [mut condition, if_true, if_false] = query.select(select.into())?;
        if !self.can_duplicate(terminator, max_cost) {
            return None;
        }
        // If both arms decide `terminator`, a poison condition was already undefined behaviour there.
        let is_well_defined: bool = query.is_guaranteed_not_undef_or_poison(condition)
            || !targets.contains(&None)
                && editor.insts(block).all(|inst| query.is_guaranteed_to_transfer_execution(inst));
        let jump: Inst = editor.last_inst(from)?;
        if self.get_costs().has_branch_divergence {
            return None;
        }
        if !is_well_defined {
            condition = self.editor.builder_before(jump).freeze(condition);
        }
        let side: Block = self.editor.insert_block_after(from, "");
        let side_jump: Inst = self.editor.builder_at_end(side).jump(block);
        self.editor.copy_attachments(jump, side_jump, &[MdKind::DBG]);
        for other in self.editor.phis(block).collect::<SmallVec<Inst, 8>>() {
            let input: Option<Value> =
                if other == phi { Some(if_true) } else { self.editor.incoming_from(other, from) };
            self.editor.add_incoming(other, input.expect("a PHI has an entry for each predecessor"), side);
        }
        self.set_terminator(jump, Op::Br, &[condition, side.into(), block.into()], None);
        self.editor.copy_attachments(select, jump, &[MdKind::PROF, MdKind::UNPREDICTABLE]);
        self.set_phi_input(phi, from, if_false);
        self.erase_inst(select);
        self.report.count("selects unfolded");
        Some(())
    }
}
