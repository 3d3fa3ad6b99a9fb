//! Folds of marker intrinsics: `stackrestore`, `lifetime.end`, `va_end` and `gc.relocate`.

use std::iter::successors;

use ir_analysis::{Candidate, Fold, FoldCx, Query};
use ir_core::{AttrKind, AttrSlot, Inst, Intrinsic, Op};

/// The maximum number of instructions that a fold scans in a block.
const MAX_DISTANCE: usize = 256;

/// Returns the instructions before `inst` in its block, nearest first.
pub(super) fn iter_preceding_insts(q: Query<'_>, inst: Inst) -> impl Iterator<Item = Inst> {
    successors(q.function.previous_inst(inst), move |&inst| q.function.previous_inst(inst)).take(MAX_DISTANCE)
}

/// Erases a `stackrestore` that directly follows its `stacksave`, or directly precedes another restore or a return.
pub(super) fn fold_stack_restore(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (q, saved) = (cx.query(), call.args[0]);
    let intrinsic = |inst| q.function.call(inst).map(|call| call.intrinsic(q.module));
    // Instructions that may change or depend on the stack pointer.
    let uses_stack = |inst: Inst| match intrinsic(inst) {
        Some(intrinsic) => intrinsic.is_none() || q.has_side_effects(inst),
        None => matches!(q.function.op(inst), Op::Alloca(_)),
    };
    let is_same_restore = |inst: Inst| q.match_intrinsic_operand(Intrinsic::STACKRESTORE, inst.into()) == Some(saved);
    let before = iter_preceding_insts(q, call.inst)
        .find(|&inst| saved == inst.into() || uses_stack(inst) && !is_same_restore(inst));
    if before.is_some_and(|inst| saved == inst.into() && intrinsic(inst) == Some(Some(Intrinsic::STACKSAVE))) {
        return Fold::erase("RestoreAfterSave");
    }
    let mut after = successors(cx.next_inst(call.inst), |&inst| cx.next_inst(inst)).take(MAX_DISTANCE);
    let next = after.find(|&inst| uses_stack(inst) || cx.op(inst).is_terminator())?;
    let is_overridden =
        matches!(cx.op(next), Op::Ret | Op::Resume) || intrinsic(next) == Some(Some(Intrinsic::STACKRESTORE));
    is_overridden.then(|| Fold::erase("OverriddenRestore"))?
}

/// Erases a `lifetime.end` or a `va_end` together with its start, if only markers of other objects separate them.
pub(super) fn fold_empty_range(cx: &mut FoldCx<'_>, call: &Candidate, end: Intrinsic) -> Option<Fold> {
    const SANITIZERS: [AttrKind; 4] =
        [AttrKind::SanitizeAddress, AttrKind::SanitizeHwAddress, AttrKind::SanitizeMemory, AttrKind::SanitizeMemTag];
    let (q, object) = (cx.query(), call.args[0]);
    let start = if end == Intrinsic::VA_END { Intrinsic::VA_START } else { Intrinsic::LIFETIME_START };
    // Two `va_list` pointers may alias, but two `alloca`s cannot.
    let is_other_marker = |&inst: &Inst| {
        end == Intrinsic::LIFETIME_END
            && q.match_intrinsic_call(inst.into())
                .is_some_and(|(intrinsic, args)| (intrinsic == start || intrinsic == end) && args[0] != object)
    };
    let first = iter_preceding_insts(q, call.inst).find(|inst| !is_other_marker(inst))?;
    let is_sanitized =
        || end == Intrinsic::LIFETIME_END && SANITIZERS.iter().any(|&kind| cx.function_attributes().has(kind));
    if q.match_intrinsic_operand(start, first.into()) != Some(object) || is_sanitized() {
        return None;
    }
    cx.erase(first);
    Fold::erase("EmptyRange")
}

/// Folds `gc.relocate`. A collector moves objects, but never changes whether a pointer is null.
pub(super) fn fold_gc_relocate(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (q, module) = (cx.query(), cx.module);
    let token = call.args[0].as_inst()?;
    let statepoint = cx.call(token).or_else(|| cx.call(cx.terminator(cx.predecessors(cx.block_of(token)).next()?)?))?;
    let live = statepoint.bundles().find(|&(tag, _)| module.bytes(tag) == b"gc-live")?.1;
    let derived = *live.get(q.uint(call.args[2])? as usize)?;
    if module.is_undef_or_poison(derived) {
        return Fold::replace("RelocatedUndef", module.undef(call.ty));
    } else if module.is_zero(derived) {
        return Fold::replace("RelocatedNull", module.zero(call.ty));
    }
    let can_add_nonnull = q.attribute_of(call.inst.into(), AttrKind::NonNull).is_none() && q.is_non_null(derived);
    (can_add_nonnull && cx.allows_nonnull(call.ty))
        .then(|| cx.add_attribute(call.inst, AttrSlot::Result, AttrKind::NonNull))?;
    Fold::changed("RelocatedNonNull")
}
