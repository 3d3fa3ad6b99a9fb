//! Folds of intrinsics that read the sign bit of each lane of a mask.

use ir_analysis::{ALL_LANES, Candidate, Fold, FoldCx, Query};
use ir_core::{BinaryOp, CastOp, IntPredicate, Intrinsic, Op, Type, Value};

/// The maximum number of casts, shuffles and bitwise operations between a mask and its `i1` vector.
const MAX_DEPTH: u32 = 4;

fn get_constant_signs(query: Query<'_>, mask: Value) -> Option<Value> {
    let sign_index = query.get_lane_shape(mask).1 - 1;
    let signs = query.get_constant_lane_bits(mask, ALL_LANES)?.into_iter().map(|lane| lane >> sign_index);
    Some(query.create_constant_vector(query.module.with_scalar(query.ty(mask), Type::I1), signs))
}

/// Returns whether every lane of `mask` is known to be disabled.
pub(super) fn is_all_disabled(query: Query<'_>, mask: Value) -> bool {
    get_constant_signs(query, mask).is_some_and(|signs| query.is_zero(signs))
}

/// Emits the `i1` vector of the enabled lanes of `mask`.
fn emit_bool_mask(cx: &mut FoldCx<'_>, mask: Value) -> Option<Value> {
    get_constant_signs(cx.query(), mask).or_else(|| emit_unextended_mask(cx, mask, MAX_DEPTH))
}

/// Emits the `i1` vector of `mask`, if each of its lanes is all ones or all zeros.
fn emit_unextended_mask(cx: &mut FoldCx<'_>, mask: Value, depth: u32) -> Option<Value> {
    let (query, depth) = (cx.query(), depth.checked_sub(1)?);
    let (op, operands) = query.function.defining_op(mask)?;
    let source = *operands.first()?;
    let (len, source_len) = (query.get_all_lanes(mask)?.count_ones(), query.get_all_lanes(source)?.count_ones());
    match op {
        Op::Cast(CastOp::SExt) if query.get_lane_shape(source).1 == 1 => Some(source),
        // The booleans are repeated rather than the data bitcast, which would propagate poison between its lanes.
        Op::Cast(CastOp::Bitcast) if len % source_len == 0 => {
            let wide = emit_unextended_mask(cx, source, depth)?;
            cx.create_shuffle_of_lanes((0..len).map(|lane| Some((wide, lane / (len / source_len)))))
        }
        Op::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)) => {
            let other = operands[1];
            let (a, b) = (emit_unextended_mask(cx, source, depth)?, emit_unextended_mask(cx, other, depth)?);
            Some(cx.binary(op, a, b))
        }
        Op::ShuffleVector => {
            let indices = query
                .shuffle_mask(operands[2])
                .filter(|indices| indices.iter().flatten().all(|&lane| lane < source_len))?;
            let source_mask = emit_unextended_mask(cx, source, depth)?;
            cx.create_shuffle_of_lanes(indices.into_iter().map(|lane| Some((source_mask, lane.unwrap_or(0)))))
        }
        _ => None,
    }
}

pub(super) fn fold_blend(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let &[if_false, if_true, mask] = &call.args[..] else { return None };
    if if_false == if_true {
        return Fold::replace("X86Blend", if_false);
    }
    let condition = emit_bool_mask(cx, mask)?;
    Fold::replace("X86Blend", cx.select(condition, if_true, if_false))
}

pub(super) fn fold_load(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (pointer, mask, zero) = (call.args[0], emit_bool_mask(cx, call.args[1])?, cx.module.zero(call.ty));
    if cx.module.is_zero(mask) {
        return Fold::replace("X86MaskedLoad", zero);
    }
    let overloads = [call.ty, cx.ty(pointer)];
    Fold::replace("X86MaskedLoad", cx.intrinsic(Intrinsic::MASKED_LOAD, &overloads, &[pointer, mask, zero]))
}

pub(super) fn fold_store(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (pointer, mask, value) = (call.args[0], emit_bool_mask(cx, call.args[1])?, call.args[2]);
    if !cx.module.is_zero(mask) {
        let overloads = [cx.ty(value), cx.ty(pointer)];
        cx.intrinsic(Intrinsic::MASKED_STORE, &overloads, &[value, pointer, mask]);
    }
    Fold::erase("X86MaskedStore")
}

pub(super) fn fold_signs(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (module, vector) = (cx.module, call.args[0]);
    let (len, width) = cx.query().get_lane_shape(vector);
    let signs = get_constant_signs(cx.query(), vector).unwrap_or_else(|| {
        let ty = module.vector_type(Type::int(width), len);
        let integers = cx.cast(CastOp::Bitcast, vector, ty);
        cx.icmp(IntPredicate::Slt, integers, module.zero(ty))
    });
    let bits = cx.cast(CastOp::Bitcast, signs, Type::int(len));
    Fold::replace("X86SignBits", cx.cast(CastOp::ZExt, bits, call.ty))
}
