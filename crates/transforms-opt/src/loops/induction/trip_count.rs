//! The number of times that a loop with one exit takes its back edge, which is its trip count minus one.

use ir_analysis::FunctionAnalyses;
use ir_core::{BinaryOp, Builder, CastOp, Editor, InsertPoint, IntPredicate, Type, Value};

use super::{ExitTest, get_inclusive_predicate, get_strict_predicate, is_known_on_entry};
use crate::loops::canonical_form::CanonicalLoop;

/// The count of a loop that leaves through its only exit edge.
#[derive(Clone, Copy)]
#[doc(alias = "getBackedgeTakenCount")]
pub(in crate::loops) struct BackEdgeCount {
    pub(in crate::loops) test: ExitTest,
}

impl BackEdgeCount {
    pub(in crate::loops) fn find(
        editor: &Editor<'_>,
        analyses: &FunctionAnalyses,
        current: &CanonicalLoop<'_>,
    ) -> Option<BackEdgeCount> {
        if current.loops.iter_exit_edges(current.id).nth(1).is_some() {
            return None;
        }
        let test: ExitTest = *ExitTest::find_all(editor, current, &analyses.dominators(editor)).first()?;
        let is_monotonic = |is_signed: bool| test.variable.is_monotonic(editor, is_signed);
        let is_signed: bool = test.predicate.is_signed();
        let strict: IntPredicate = get_strict_predicate(test.step > 0, is_signed);
        let is_countable: bool = if test.predicate == IntPredicate::Ne {
            test.step.unsigned_abs() == 1 || is_monotonic(false) || is_monotonic(true)
        } else {
            test.is_strict_unit_step()
                || [strict, get_inclusive_predicate(strict)].contains(&test.predicate) && is_monotonic(is_signed)
        };
        is_countable.then_some(BackEdgeCount { test })
    }

    /// Whether [`BackEdgeCount::expand`] yields a constant.
    pub(in crate::loops) fn is_constant(&self, editor: &Editor<'_>) -> bool {
        [self.test.variable.start, self.test.bound].iter().all(|&value| editor.module.as_int(value).is_some())
    }

    /// Computes the count in the preheader, as an unsigned number of the type of the variable's step.
    pub(in crate::loops) fn expand(
        &self,
        editor: &mut Editor<'_>,
        analyses: &FunctionAnalyses,
        current: &CanonicalLoop<'_>,
    ) -> Value {
        let ExitTest { variable, step, is_incremented, predicate, bound, .. } = self.test;
        let (module, ty) = (editor.module, variable.get_step_type(editor));
        let is_unit_step: bool = step.unsigned_abs() == 1;
        // With a unit step, the formula also yields zero if the guard holds and the first test fails.
        let is_guarded: bool = predicate == IntPredicate::Ne
            || is_unit_step && is_known_on_entry(editor, analyses, current, (predicate, variable.start, bound));
        let position = InsertPoint::Before(current.get_entry_branch(editor));
        let mut builder: Builder<'_> = editor.builder(position);
        let [start, bound] = [variable.start, bound].map(|value| convert_to_integer(&mut builder, value, ty));
        let first: Value = if is_incremented { builder.binary(BinaryOp::Add, start, variable.step) } else { start };
        let [low, high] = if step > 0 { [first, bound] } else { [bound, first] };
        let mut count: Value = builder.binary(BinaryOp::Sub, high, low);
        let is_inclusive: bool = predicate != IntPredicate::Ne && predicate == get_inclusive_predicate(predicate);
        let rounds_up: bool = predicate != IntPredicate::Ne && !is_inclusive && !is_unit_step;
        if rounds_up {
            count = builder.binary_imm(BinaryOp::Add, count, -1);
        }
        if !is_unit_step {
            count = builder.binary_imm(BinaryOp::UDiv, count, step.wrapping_abs());
        }
        if rounds_up || is_inclusive {
            count = builder.binary_imm(BinaryOp::Add, count, 1);
        }
        if is_guarded {
            return count;
        }
        let is_repeated: Value = builder.icmp(predicate, first, bound);
        builder.select(is_repeated, count, module.zero(ty))
    }
}

fn convert_to_integer(builder: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    if builder.ty(value).is_ptr() { builder.cast(CastOp::PtrToInt, value, ty) } else { value }
}
