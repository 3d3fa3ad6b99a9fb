//! Folds that apply to any call.

use ir_analysis::{Candidate, Fold, FoldCx, Query, TargetCombine};
use ir_core::{
    AttrKind, AttrSet, AttrSlot, Attribute, CallSite, CallingConv, Constant, Inst, Linkage, Op, Type, Value,
};
use smallvec::SmallVec;

use super::memory::classify_memory_intrinsic;

/// Folds a `call` of null or `undef`, or one whose calling convention is not the callee's. Both are undefined
/// behaviour.
pub(super) fn fold_undefined_callee(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (q, module, pointer) = (cx.query(), cx.module, cx.ty(call.callee));
    let is_invalid_callee =
        module.is_undef_or_poison(call.callee) || module.is_zero(call.callee) && !q.is_null_valid(pointer);
    let rule = if is_invalid_callee {
        "CallOfNothing"
    } else {
        has_convention_mismatch(q, call)?.then_some("OtherConvention")?
    };
    if matches!(cx.op(call.inst), Op::Call(_)) {
        return (call.ty != Type::TOKEN).then(|| Fold::undefined(rule))?;
    }
    // An `invoke` is kept, because the pass does not change the CFG.
    let has_users = call.ty != Type::TOKEN && cx.is_used(call.inst);
    if has_users {
        cx.replace_all_uses_with(call.inst, module.poison(call.ty));
    }
    if !is_invalid_callee {
        cx.set_operand(call.inst, 0, module.zero(pointer));
    }
    (has_users || !is_invalid_callee).then(|| Fold::changed(rule))?
}

fn has_convention_mismatch(q: Query<'_>, call: &Candidate) -> Option<bool> {
    let id = call.callee.as_global()?;
    let callee = q.module.global(id);
    let conv = callee.as_function().filter(|header| header.conv != call.site.conv)?.conv;
    let are_c_compatible = [conv, call.site.conv].contains(&CallingConv::C)
        && q.is_c_compatible_convention(conv, callee.value_type)
        && q.is_c_compatible_convention(call.site.conv, call.site.ty);
    Some(
        !are_c_compatible
            && !callee.is_declaration()
            && callee.linkage != Linkage::AvailableExternally
            && !q.is_interposable(id),
    )
}

/// Replaces the uses of `call` by its `returned` argument. The call is kept.
pub(super) fn fold_returned_argument(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let argument = (call.ty != Type::VOID).then(|| cx.query().returned_argument(call.inst.into()))??;
    cx.is_used(call.inst).then(|| cx.replace_all_uses_with(call.inst, argument))?;
    Fold::changed("ReturnedArgument")
}

/// Infers `nounwind`, `nonnull`, and `align` on memory intrinsics, for the call `inst`. Returns the new call site if an
/// attribute was added.
pub(super) fn infer_call_attributes(q: Query<'_>, inst: Inst, target: Option<&dyn TargetCombine>) -> Option<CallSite> {
    let (module, call) = (q.module, q.function.call(inst)?);
    // The list is interned once, however many arguments there are.
    let mut sets: SmallVec<AttrSet, 8> = SmallVec::new();
    let mut add = |slot: AttrSlot, attribute: Attribute| {
        if sets.is_empty() {
            sets.extend_from_slice_copy(module.attr_sets(call.site.attributes));
            sets.resize(sets.len().max(AttrSlot::Param(call.args.len()).index()), AttrSet::EMPTY);
        }
        let mut all: SmallVec<Attribute, 8> = module.attributes(sets[slot.index()]).all.into();
        all.push(attribute);
        sets[slot.index()] = module.attr_set(&all);
    };
    let cannot_unwind = matches!(q.function.op(inst), Op::Call(_)) && q.function_attributes().has(AttrKind::NoUnwind)
        || matches!(module.constant(call.callee), Some(Constant::InlineAsm(asm)) if !asm.unwind);
    if cannot_unwind && !call.has_attribute(module, AttrSlot::Function, AttrKind::NoUnwind) {
        add(AttrSlot::Function, AttrKind::NoUnwind.into());
    }
    let takes_alignment = call
        .intrinsic(module)
        .and_then(classify_memory_intrinsic)
        .is_some_and(|atomic| atomic || call.args[3] == Value::FALSE);
    for (index, &pointer) in call.args.iter().enumerate().filter(|&(_, &argument)| q.ty(argument).is_ptr()) {
        let slot = AttrSlot::Param(index);
        let allows_nonnull =
            target.zip(q.ty(pointer).address_space()).is_none_or(|(target, space)| target.allows_nonnull(space));
        if allows_nonnull && !call.has_attribute(module, slot, AttrKind::NonNull) && q.is_non_null(pointer) {
            add(slot, AttrKind::NonNull.into());
        }
        let known = takes_alignment.then(|| q.known_alignment(pointer));
        if let Some(align) =
            known.filter(|&known| known > module.attributes_at(call.site.attributes, slot).align().unwrap_or_default())
        {
            add(slot, Attribute::align(align));
        }
    }
    (!sets.is_empty()).then(|| CallSite { attributes: module.attr_list(&sets), ..call.site })
}
