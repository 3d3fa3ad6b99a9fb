//! Computes the final values of induction variables before the loop, from its trip count.
//!
//! That adds instructions, so it is done only if the result is constant or the loop has no side effects and may die.

use ir_analysis::Query;
use ir_core::{BinaryOp, Builder, Editor, InsertPoint, Inst, InstFlags, Type, Use, Value};
use smallvec::SmallVec;

use super::Simplifier;
use crate::loops::induction::{BackEdgeCount, InductionVariable};
use crate::loops::memory_summary::is_optimizer_hint;

impl Simplifier<'_> {
    pub(super) fn replace_exit_values(&mut self, editor: &mut Editor<'_>) -> bool {
        let current = self.current;
        let is_outside = |editor: &Editor<'_>, user: Inst| !current.contains(editor.block_of(user));
        let mut live_outs: SmallVec<(InductionVariable, Inst), 4> = SmallVec::new();
        for variable in InductionVariable::find_all(editor, &current) {
            let is_live_out = |&value: &Inst| editor.users(value).any(|user| is_outside(editor, user));
            live_outs.extend(
                [variable.phi, variable.increment].into_iter().filter(is_live_out).map(|value| (variable, value)),
            );
        }
        if live_outs.is_empty() {
            return false;
        }
        let Some(count) = BackEdgeCount::find(editor, self.analyses, &current) else { return false };
        let is_only_live_out = |inst: Inst| {
            live_outs.iter().any(|&(_, value)| value == inst)
                || !editor.users(inst).any(|user| is_outside(editor, user))
        };
        let may_die: bool = current.iter_insts(editor).all(|inst| {
            (!Query::of(editor).has_side_effects(inst) || is_optimizer_hint(editor, inst)) && is_only_live_out(inst)
        });
        if !may_die {
            let is_constant: bool = count.is_constant(editor);
            live_outs.retain(|(variable, _)| is_constant && variable.constant_step.is_some());
        }
        if live_outs.is_empty() {
            return false;
        }
        let count: Value = count.expand(editor, self.analyses, &current);
        for (variable, value) in live_outs {
            let final_value: Value = self.expand_final_value(editor, &variable, count, value == variable.increment);
            let uses: SmallVec<Use, 4> = editor.uses(value).filter(|used| is_outside(editor, used.user)).collect();
            uses.into_iter().for_each(|used| editor.set_operand(used.user, used.index, final_value));
            self.report.count("exit values replaced");
        }
        true
    }

    /// Computes the value of the PHI, or of the increment, after `count` back edges.
    fn expand_final_value(
        &self,
        editor: &mut Editor<'_>,
        variable: &InductionVariable,
        count: Value,
        is_incremented: bool,
    ) -> Value {
        let (ty, is_pointer) = (variable.get_step_type(editor), editor.ty(variable.phi).is_ptr());
        let position = InsertPoint::Before(self.current.get_entry_branch(editor));
        let mut builder: Builder<'_> = editor.builder(position);
        let mut offset: Value = builder.resize(count, ty, false);
        if is_incremented {
            offset = builder.binary_imm(BinaryOp::Add, offset, 1);
        }
        match variable.constant_step {
            Some(1) => {}
            Some(step) => offset = builder.binary_imm(BinaryOp::Mul, offset, step),
            None => {
                // Without a back edge, the PHI is `start` even if the step is poison.
                let step: Value = builder.freeze(variable.step);
                offset = builder.binary(BinaryOp::Mul, offset, step);
            }
        }
        match is_pointer {
            true => builder.gep(Type::I8, InstFlags::empty(), variable.start, &[offset]),
            false => builder.binary(BinaryOp::Add, variable.start, offset),
        }
    }
}
