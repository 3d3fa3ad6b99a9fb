//! Folds of masked loads and stores.

use ir_analysis::{Candidate, Fold, FoldCx};
use ir_core::{Access, BinaryOp, Inst, InstFlags, Intrinsic, MdKind, Op, Type, Value};

use super::memory::get_param_alignment;

const INHERITED_METADATA: [MdKind; 5] =
    [MdKind::TBAA, MdKind::ALIAS_SCOPE, MdKind::NOALIAS, MdKind::NONTEMPORAL, MdKind::ACCESS_GROUP];

fn emit_unmasked_load(cx: &mut FoldCx<'_>, call: &Candidate, ty: Type, pointer: Value) -> Inst {
    let access = Access::plain(get_param_alignment(cx, call, 0));
    let load = cx.load(ty, pointer, access);
    cx.copy_attachments(call.inst, load, &INHERITED_METADATA);
    load
}

fn emit_unmasked_store(cx: &mut FoldCx<'_>, call: &Candidate, value: Value, pointer: Value) {
    let access = Access::plain(get_param_alignment(cx, call, 1));
    let store = cx.store(value, pointer, access);
    cx.copy_attachments(call.inst, store, &INHERITED_METADATA);
}

pub(super) fn fold_load(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (q, &[pointer, mask, passthrough]) = (cx.query(), call.args.first_chunk()?);
    if q.is_uniform_mask(mask, true) {
        return Fold::replace("FullMask", emit_unmasked_load(cx, call, call.ty, pointer));
    }
    // The call's `align` holds only if a lane is loaded. Otherwise a misaligned pointer is merely poison.
    let has_active_lane = q.constant_lanes(mask).is_some_and(|lanes| lanes.contains(&Value::TRUE));
    let declared = has_active_lane.then(|| get_param_alignment(cx, call, 0));
    let known = q.known_alignment(pointer);
    if !q.is_safe_to_load(call.ty, pointer, known, call.inst) {
        return None;
    }
    // The disabled lanes may have any type and alias scope, so the load inherits no metadata.
    let access = Access::plain(known.max(declared.unwrap_or_default()));
    let all = cx.load(call.ty, pointer, access);
    Fold::replace("DereferenceableVector", cx.select(mask, all.into(), passthrough))
}

pub(super) fn fold_store(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (q, &[value, pointer, mask]) = (cx.query(), call.args.first_chunk()?);
    if q.is_uniform_mask(mask, false) {
        return Fold::erase("EmptyMask");
    }
    q.is_uniform_mask(mask, true).then(|| emit_unmasked_store(cx, call, value, pointer))?;
    Fold::erase("FullMask")
}

/// Folds a gather of all lanes from one address to a load and a splat.
pub(super) fn fold_gather(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (q, module) = (cx.query(), cx.module);
    let pointer = q.find_splat_value(call.args[0]).filter(|_| q.is_int(call.args[1], 1))?;
    let lane = emit_unmasked_load(cx, call, module.scalar_type(call.ty), pointer);
    let (poison, zeros) = (module.poison(call.ty), module.zero(module.with_scalar(call.ty, Type::I32)));
    let first = cx.insert_element(poison, lane.into(), 0);
    Fold::replace(
        "OneAddress",
        cx.fold_or_create_inst(Op::ShuffleVector, InstFlags::empty(), call.ty, &[first, poison, zeros]),
    )
}

/// Folds a scatter to one address to a store of the last enabled lane.
pub(super) fn fold_scatter(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (q, module, &[values, pointers, mask]) = (cx.query(), cx.module, call.args.first_chunk()?);
    if q.is_uniform_mask(mask, false) {
        return Fold::erase("EmptyMask");
    }
    let (pointer, shape) = (q.find_splat_value(pointers)?, module.as_vector(cx.ty(values))?);
    let last = if q.is_int(mask, 1) {
        shape.len - 1
    } else {
        q.constant_lanes(mask)?.iter().rposition(|&lane| lane == Value::TRUE)? as u32
    };
    let value = match q.find_splat_value(values) {
        Some(value) => value,
        None if shape.scalable => {
            let scale = cx.intrinsic(Intrinsic::VSCALE, &[Type::I64], &[]);
            let len = cx.binary_imm(BinaryOp::Mul, scale, shape.len.into());
            let index = cx.binary_imm(BinaryOp::Add, len, -1);
            cx.fold_or_create_inst(Op::ExtractElement, InstFlags::empty(), shape.element, &[values, index])
        }
        None => cx.extract_element(values, last),
    };
    emit_unmasked_store(cx, call, value, pointer);
    Fold::erase("OneAddress")
}
