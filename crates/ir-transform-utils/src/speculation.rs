//! Executing an instruction on paths that did not execute it.

use ir_analysis::Query;
use ir_core::{
    Attachment, AttrKind, AttrList, AttrSlot, BinaryOp, Call, CallSite, Editor, Inst, MdKind, Module, Op, Type, Value,
    attribute_mask,
};
use smallvec::SmallVec;

/// The attributes whose violation is undefined behaviour, not poison.
const UB_IMPLYING_ATTRIBUTES: u128 =
    attribute_mask(&[AttrKind::NoUndef, AttrKind::Dereferenceable, AttrKind::DereferenceableOrNull]);

/// The attachments whose violation makes the result poison.
pub(crate) fn get_poison_generating_kinds(module: &Module) -> [MdKind; 4] {
    [MdKind::RANGE, MdKind::NONNULL, MdKind::ALIGN, module.md_kind("nofpclass")]
}

/// Whether `inst` can execute just before `insert_point` without effects or undefined behaviour, for any operands,
/// after [`drop_ub_implying_annotations`]. It does not check that the operands dominate `insert_point`.
#[doc(alias = "isSafeToSpeculativelyExecute")]
pub fn is_safe_to_speculate(query: Query<'_>, inst: Inst, insert_point: Inst) -> bool {
    let function = query.function;
    match function.op(inst) {
        Op::Binary(op @ (BinaryOp::UDiv | BinaryOp::URem | BinaryOp::SDiv | BinaryOp::SRem)) => {
            let divisor =
                query.module.splat_value(function.operand(inst, 1)).and_then(|lane| query.module.as_int(lane));
            let is_signed: bool = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
            divisor.is_some_and(|divisor| !(divisor.is_zero() || is_signed && divisor.is_all_ones()))
        }
        Op::FNeg | Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Gep(_) | Op::Select | Op::Freeze => {
            true
        }
        Op::ExtractElement | Op::InsertElement | Op::ShuffleVector | Op::ExtractValue | Op::InsertValue => true,
        Op::Load(access) => {
            access.is_unordered() && is_safe_to_speculate_load(query, inst, function.operand(inst, 0), insert_point)
        }
        Op::Call(_) => function.call(inst).is_some_and(|call| is_speculatable_call(query, &call)),
        _ => false,
    }
}

/// Whether a copy of `load` that reads `address` is safe just before `insert_point`.
pub fn is_safe_to_speculate_load(query: Query<'_>, load: Inst, address: Value, insert_point: Inst) -> bool {
    let access = query.function.op(load).access();
    access.is_some_and(|access| query.is_safe_to_load(query.ty(load), address, access.align, insert_point))
}

fn is_speculatable_call(query: Query<'_>, call: &Call<'_>) -> bool {
    let module: &Module = query.module;
    let Some(callee) = call.direct_callee(module) else { return false };
    // The attributes of a declaration cannot be dropped.
    let mut declared_sets = module.attr_sets(callee.attributes).iter();
    module.attributes_at(callee.attributes, AttrSlot::Function).has(AttrKind::Speculatable)
        && declared_sets.all(|&set| module.attributes(set).kind_mask() & UB_IMPLYING_ATTRIBUTES == 0)
        && !call.has_attribute(module, AttrSlot::Function, AttrKind::Convergent)
        && call.bundle_shapes.is_empty()
        && call.site.tail != Some(ir_core::TailCallKind::MustTail)
        && query.ty(call.inst) != Type::TOKEN
}

/// The attachments of `load` that hold for an earlier load of the same bytes. `is_speculated` is true unless `load`
/// executes whenever the earlier one does.
pub fn get_hoistable_metadata(editor: &Editor<'_>, load: Inst, is_speculated: bool) -> SmallVec<Attachment, 4> {
    let is_hoistable = |attachment: &Attachment| match attachment.kind {
        MdKind::TBAA => true,
        MdKind::NOUNDEF | MdKind::INVARIANT_LOAD => !is_speculated,
        kind => get_poison_generating_kinds(editor.module).contains(&kind),
    };
    editor.attachments(load).iter().copied().filter(is_hoistable).collect()
}

/// Removes the attributes and attachments of `inst` that may make it undefined behaviour on another path. Those that
/// can only make its result poison are kept, and so are its flags.
#[doc(alias = "dropUBImplyingAttrsAndMetadata")]
pub fn drop_ub_implying_annotations(editor: &mut Editor<'_>, inst: Inst) {
    let (module, op) = (editor.module, editor.op(inst));
    if !editor.attachments(inst).is_empty() {
        let poison_kinds: [MdKind; 4] = get_poison_generating_kinds(module);
        let mut attachments: SmallVec<Attachment, 4> = editor.attachments(inst).into();
        attachments.retain(|attachment| attachment.kind == MdKind::FPMATH || poison_kinds.contains(&attachment.kind));
        editor.set_attachments(inst, &attachments);
    }
    if let Some(call) = editor.call(inst) {
        let slots = (0..call.args.len()).map(AttrSlot::Param).chain([AttrSlot::Result]);
        let attributes: AttrList = slots.fold(call.site.attributes, |list, slot| {
            module.without_attributes(list, slot, |attribute| {
                attribute.kind().is_some_and(|kind| attribute_mask(&[kind]) & UB_IMPLYING_ATTRIBUTES != 0)
            })
        });
        let site = CallSite { attributes, ..call.site };
        editor.set_op(inst, op.with_call_site(site));
    }
}
