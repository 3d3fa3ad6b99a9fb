//! The cleanup after a replacement: simplifies users and erases dead operands. Either may make a load redundant.

use ir_analysis::{Dominance, Query};
use ir_core::{Inst, Op, Value};
use ir_transform_utils::{erase_and_queue_operands, replace_and_queue_neighbors};

use super::LoadPreContext;

/// An instruction with more operands is not simplified again each time that one of them is replaced.
const MAX_OPERANDS: usize = 64;

impl LoadPreContext<'_, '_> {
    /// Replaces all uses of `inst` with `value`, and erases `inst`.
    pub(super) fn replace_inst(&mut self, inst: Inst, value: Value) {
        replace_and_queue_neighbors(self.editor, inst, value, &mut self.cleanup_worklist);
        self.changes += 1;
    }

    pub(super) fn drain_cleanup_worklist(&mut self) {
        while let Some(inst) = self.cleanup_worklist.pop() {
            if self.editor.is_erased(inst) || !self.flow.is_reachable(self.editor.block_of(inst)) {
                continue;
            }
            let (query, op) = (Query::of(self.editor), self.editor.op(inst));
            let is_wide = self.editor.operands(inst).len() > MAX_OPERANDS;
            if op.call_site().is_some() || matches!(op, Op::Alloca(_)) {
                continue;
            } else if query.is_trivially_dead(inst) {
                if matches!(op, Op::Load(_)) {
                    self.emit_passed_remark(inst, "LoadUnused", "unused loads deleted", |_| {
                        "it has no uses".to_owned()
                    });
                }
                erase_and_queue_operands(self.editor, inst, &mut self.cleanup_worklist);
                self.changes += 1;
            } else if !is_wide && let Some(simplified) = query.simplify(inst) {
                self.has_replaced_phi |= matches!(op, Op::Phi);
                self.replace_inst(inst, simplified);
            }
        }
    }
}
