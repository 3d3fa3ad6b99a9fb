//! Folds of `memcpy`, `memmove` and `memset`.

use ir_analysis::{Candidate, Fold, FoldCx};
use ir_core::{Access, Align, ApInt, AttrSlot, Inst, Intrinsic, MdKind, Ordering, Type, Value};

use super::copies::{fold_copy_of_constant, points_to_constant};

/// The metadata that a load or store inherits from the call that it replaces.
const INHERITED_METADATA: [MdKind; 5] =
    [MdKind::TBAA, MdKind::ALIAS_SCOPE, MdKind::NOALIAS, MdKind::ACCESS_GROUP, MdKind::MEM_PARALLEL_LOOP_ACCESS];

pub(super) fn fold(cx: &mut FoldCx<'_>, call: &Candidate, intrinsic: Intrinsic) -> Option<Fold> {
    let is_atomic = classify_memory_intrinsic(intrinsic)?;
    let (q, module, &[to, from, len, last]) = (cx.query(), cx.module, call.args.first_chunk()?);
    let is_transfer = cx.ty(from).is_ptr();
    if module.is_zero(len) {
        return Fold::erase("ZeroLength");
    } else if !is_atomic && last != Value::FALSE {
        return None;
    } else if is_transfer && q.strip_address_space_casts(to) == q.strip_address_space_casts(from) {
        return Fold::erase("OntoItself");
    } else if points_to_constant(q, to) {
        return Fold::erase("IntoConstant");
    } else if !is_transfer && module.is_poison(from) {
        return Fold::erase("FillWithPoison");
    }
    fold_to_single_access(cx, call, is_atomic).or_else(|| {
        let is_plain_transfer = is_transfer && !is_atomic;
        is_plain_transfer
            .then(|| fold_copy_of_constant(cx, call).or_else(|| fold_memmove_to_memcpy(cx, call, intrinsic)))?
    })
}

/// memmove -> memcpy, if the source is constant and so cannot overlap the destination.
fn fold_memmove_to_memcpy(cx: &mut FoldCx<'_>, call: &Candidate, intrinsic: Intrinsic) -> Option<Fold> {
    if intrinsic != Intrinsic::MEMMOVE || !points_to_constant(cx.query(), call.args[1]) {
        return None;
    }
    let types = [0, 1, 2].map(|index| cx.ty(call.args[index]));
    let memcpy = cx.declare_intrinsic(Intrinsic::MEMCPY, &types);
    cx.set_operand(call.inst, 0, memcpy);
    Fold::changed("MoveFromConstant")
}

/// Returns whether the memory `intrinsic` is element-wise atomic, or `None` if it is not a transfer or a `memset`.
pub(super) fn classify_memory_intrinsic(intrinsic: Intrinsic) -> Option<bool> {
    use Intrinsic as I;
    match intrinsic {
        I::MEMCPY | I::MEMCPY_INLINE | I::MEMMOVE | I::MEMSET | I::MEMSET_INLINE => Some(false),
        I::MEMCPY_ELEMENT_UNORDERED_ATOMIC
        | I::MEMMOVE_ELEMENT_UNORDERED_ATOMIC
        | I::MEMSET_ELEMENT_UNORDERED_ATOMIC => Some(true),
        _ => None,
    }
}

/// Returns the `align` attribute of argument `index` of `call`, or 1 if it has none.
pub(super) fn get_param_alignment(cx: &FoldCx<'_>, call: &Candidate, index: usize) -> Align {
    cx.module.attributes_at(call.site.attributes, AttrSlot::Param(index)).align().unwrap_or_default()
}

/// Replaces `call` by one store, preceded by one load if it is a transfer. That is also correct for overlapping memory.
fn fold_to_single_access(cx: &mut FoldCx<'_>, call: &Candidate, is_atomic: bool) -> Option<Fold> {
    let (module, [to, from]) = (cx.module, [call.args[0], call.args[1]]);
    let size = module.as_u64(call.args[2]).filter(|size| matches!(size, 1 | 2 | 4 | 8))?;
    let (ty, is_transfer) = (Type::int(8 * size as u32), cx.ty(from).is_ptr());
    let aligns = [0, 1].map(|index| {
        let known = cx.ty(call.args[index]).is_ptr().then(|| cx.query().known_alignment(call.args[index]));
        get_param_alignment(cx, call, index).max(known.unwrap_or_default())
    });
    if is_atomic && aligns[..1 + usize::from(is_transfer)].iter().any(|align| align.bytes() < size) {
        return None;
    }
    let access = |align| Access {
        ordering: if is_atomic { Ordering::Unordered } else { Ordering::NotAtomic },
        ..Access::plain(align)
    };
    let value = if is_transfer {
        let load = cx.load(ty, from, access(aligns[1]));
        inherit_metadata(cx, call, load, size);
        load.into()
    } else {
        module.const_apint(ApInt::new(8 * size as u32, module.as_u64(from)? * (u64::MAX / 255)))
    };
    let store = cx.store(value, to, access(aligns[0]));
    inherit_metadata(cx, call, store, size);
    cx.copy_attachments(call.inst, store, &[MdKind::DI_ASSIGN_ID]);
    Fold::erase("SingleAccess")
}

fn inherit_metadata(cx: &mut FoldCx<'_>, call: &Candidate, access: Inst, size: u64) {
    let module = cx.module;
    if let Some(&[offset, len, tag]) =
        cx.attachment(call.inst, MdKind::TBAA_STRUCT).map(|fields| module.md_operands(fields))
        && (module.md_as_u64(offset), module.md_as_u64(len)) == (Some(0), Some(size))
        && ir_analysis::is_tbaa_tag(module, tag)
    {
        cx.set_attachment(access, MdKind::TBAA, tag);
    }
    cx.copy_attachments(call.inst, access, &INHERITED_METADATA);
}
