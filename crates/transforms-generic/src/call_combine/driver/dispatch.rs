//! Selects the folds to try on one instruction, by its opcode.

use ir_analysis::{Action, Candidate, Fold, FoldCx, Query};
use ir_core::{Inst, Op};

use super::use_summary::UseKinds;
use super::{Driver, Scope};
use crate::call_combine::{allocations, fold_call, users};

impl Driver<'_, '_> {
    /// Finds a fold of `inst`, which may have created instructions. `use_kinds` is `None` if `inst` comes from the
    /// worklist.
    #[inline]
    pub(super) fn find_fold(&mut self, inst: Inst, use_kinds: Option<UseKinds>) -> Option<Fold> {
        let (op, query) = (self.editor.op(inst), Query::of(self.editor).at(self.analyses, inst));
        let is_call: bool = op.call_site().is_some();
        let uses_intrinsic: bool = users::may_fold(op) && users::has_intrinsic_operand(query, inst);
        if let Some(value) = query.simplify(inst) {
            let rule: &str = if value.is_constant() { "Evaluated" } else { "Identity" };
            return Some(Fold { rule, action: Action::Replace(value) });
        }
        if (self.scope == Scope::Simplification
            || (is_call || uses_intrinsic) && users::should_try_known_bits(query, inst))
            && let Some(value) = query.simplify_by_bits(inst)
        {
            return Fold::replace("KnownBits", value);
        }
        let (target, is_sweep) = (self.target, use_kinds.is_some());
        let fold: Option<Fold> = match op {
            _ if self.scope < Scope::Calls => None,
            _ if let Some(call) = Candidate::new(query, inst) => self.run_fold(inst, |cx| {
                let fold: Option<Fold> = fold_call(cx, &call, target);
                fold.or_else(|| call.ty.is_ptr().then(|| allocations::remove_unread_allocation(cx, inst, is_sweep))?)
            }),
            Op::Alloca(_) if use_kinds.is_none_or(UseKinds::is_write_only) => {
                self.run_fold(inst, |cx| allocations::remove_unread_allocation(cx, inst, is_sweep))
            }
            _ if uses_intrinsic || users::is_narrowing_shuffle(query, inst) => {
                self.run_fold(inst, |cx| cx.try_fold(|cx| users::fold(cx, inst)))
            }
            _ => None,
        };
        fold.or_else(|| {
            let instruction_folds = self.instruction_folds.filter(|_| !is_call)?;
            self.run_fold(inst, |cx| cx.try_fold(|cx| instruction_folds(cx, inst)))
        })
    }

    fn run_fold(&mut self, inst: Inst, fold: impl FnOnce(&mut FoldCx<'_>) -> Option<Fold>) -> Option<Fold> {
        let mut cx = FoldCx::new(self.editor.reborrow(), self.analyses, self.target, inst);
        let fold: Fold = fold(&mut cx)?;
        self.tables.worklist.extend(cx.into_operands_to_revisit());
        Some(fold)
    }
}
