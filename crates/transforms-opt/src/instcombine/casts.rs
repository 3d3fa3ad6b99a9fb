//! Folds of integer and pointer casts.

use ir_analysis::{Fold, FoldCx, IntRange, Query};
use ir_core::BinaryOp::*;
use ir_core::CastOp::{self, *};
use ir_core::{ApInt, Inst, InstFlags, IntPredicate, Op, Type, Value};

use super::emit::{Emit, NO_FLAGS, NO_WRAP, NSW, NUW, select_flags};
use super::flags::add_flags;
use super::patterns::Patterns;

/// The depth of an expression that is evaluated in a narrower type.
const MAX_NARROWING_DEPTH: u32 = 4;

pub(super) fn fold_cast(cx: &mut FoldCx<'_>, inst: Inst, op: CastOp) -> Option<Fold> {
    let (source, ty) = (cx.operand(inst, 0), cx.ty(inst));
    match op {
        Trunc => fold_trunc(cx, inst, source, ty),
        ZExt => fold_zext(cx, inst, source, ty),
        SExt => fold_sext(cx, source, ty),
        PtrToInt => fold_ptrtoint(cx, source, ty),
        Bitcast => {
            let q = cx.query();
            let x: Value = q.cast(Bitcast, source)?;
            [q.ty(x), q.ty(source), ty].into_iter().all(|ty| is_numeric(q, ty)).then_some(())?;
            Fold::replace("MergedCasts", cx.cast(Bitcast, x, ty))
        }
        _ => super::float::fold_cast(cx, inst, op),
    }
}

/// Returns whether `ty` is an integer, a floating-point type or a vector of either.
pub(super) fn is_numeric(q: Query<'_>, ty: Type) -> bool {
    let scalar: Type = q.module.scalar_type(ty);
    scalar.is_int() || scalar.is_float()
}

fn fold_trunc(cx: &mut FoldCx<'_>, inst: Inst, source: Value, ty: Type) -> Option<Fold> {
    let (q, flags) = (cx.query(), cx.flags(inst));
    let bits: u32 = q.width(inst.into());
    if let Some(x) = q.cast(Trunc, source) {
        let flags: InstFlags = flags & q.flags(source);
        return Fold::replace("MergedCasts", cx.emit_cast(Trunc, flags, x, ty));
    } else if let Some((x, signed)) = q.match_extension(source) {
        return Fold::replace("MergedCasts", cx.resize(x, ty, signed));
    } else if q.function.defining_op(source).is_some()
        && q.is_profitable_type_change(q.ty(source), ty)
        && can_narrow(q, source, bits, MAX_NARROWING_DEPTH)
    {
        return Fold::replace("NarrowExpression", emit_narrow(cx, source, ty));
    }
    super::demanded_bits::fold_operand(cx, inst).or_else(|| {
        let q = Some(cx.query()).filter(|q| !flags.contains(NO_WRAP) && q.may_have_known_bits(source))?;
        if let Some(result) = q.known_bits(source).zext(bits).constant() {
            return Fold::replace("KnownBits", cx.create_int(ty, result));
        }
        let range: IntRange = q.bounds(source);
        let signed_bits: u32 = range.smin.signed_bits().max(range.smax.signed_bits());
        add_flags(
            cx,
            inst,
            select_flags(range.umax.active_bits() <= bits, NUW) | select_flags(signed_bits <= bits, NSW),
        )
    })
}

/// Returns whether the low `bits` of `value` can be computed in that width without an additional instruction.
fn can_narrow(q: Query<'_>, value: Value, bits: u32, depth: u32) -> bool {
    let Some((op, operands)) = q.function.defining_op(value) else { return q.int(value).is_some() };
    if let Op::Cast(ZExt | SExt | Trunc) = op {
        return q.width(operands[0]) == bits || q.has_one_use(value);
    } else if depth == 0 || !q.has_one_use(value) {
        return false;
    }
    let are_narrowable = |values: &[Value]| values.iter().all(|&operand| can_narrow(q, operand, bits, depth - 1));
    let has_small_amount = || q.uint(operands[1]).is_some_and(|amount| amount < bits.into());
    match op {
        Op::Binary(Add | Sub | Mul | And | Or | Xor) => are_narrowable(operands),
        Op::Binary(Shl) => has_small_amount() && are_narrowable(operands),
        Op::Binary(LShr) => {
            has_small_amount() && are_narrowable(operands) && q.known_bits(operands[0]).max().active_bits() <= bits
        }
        Op::Binary(AShr) => {
            has_small_amount()
                && q.cast(SExt, operands[0]).is_some_and(|x| q.width(x) <= bits)
                && are_narrowable(operands)
        }
        Op::Select => are_narrowable(&operands[1..]),
        _ => false,
    }
}

/// Computes `trunc value to ty`, where `value` satisfies [`can_narrow`].
fn emit_narrow(cx: &mut FoldCx<'_>, value: Value, ty: Type) -> Value {
    match cx.defining_op(value) {
        Some((Op::Cast(op), &[x])) => cx.resize(x, ty, op == SExt),
        Some((Op::Binary(op), &[a, b])) => {
            let [a, b] = [a, b].map(|operand| emit_narrow(cx, operand, ty));
            cx.binary(op, a, b)
        }
        Some((Op::Select, &[condition, a, b])) => {
            let [a, b] = [a, b].map(|arm| emit_narrow(cx, arm, ty));
            cx.emit_select_like(value, false, [condition, a, b])
        }
        _ => cx.cast(Trunc, value, ty),
    }
}

fn fold_zext(cx: &mut FoldCx<'_>, inst: Inst, source: Value, ty: Type) -> Option<Fold> {
    let (q, is_non_negative) = (cx.query(), cx.flags(inst).contains(InstFlags::NNEG));
    let (source_bits, bits) = (q.width(source), q.width(inst.into()));
    match q.function.defining_op(source) {
        Some((Op::Cast(ZExt), &[x])) => {
            let flags: InstFlags = q.flags(source);
            return Fold::replace("MergedCasts", cx.emit_cast(ZExt, flags, x, ty));
        }
        Some((Op::Cast(Trunc), &[x])) => {
            let flags: InstFlags = q.flags(source);
            if flags.contains(NUW) || flags.contains(NSW) && is_non_negative {
                return Fold::replace("MergedCasts", cx.resize(x, ty, false));
            } else if q.ty(x) == ty {
                return Fold::replace(
                    "CastsAreMask",
                    cx.emit_binary_int(And, NO_FLAGS, x, ApInt::low_bits(bits, source_bits)),
                );
            }
        }
        // zext(zext(x) + C) -> zext(x) + C, if the sum does not wrap
        Some((Op::Binary(Add), &[narrow, offset])) if q.flags(source).contains(NUW) && q.has_one_use(source) => {
            if let Some((x, offset)) = q.cast(ZExt, narrow).filter(|_| q.has_one_use(narrow)).zip(q.int(offset)) {
                let wide: Value = cx.resize(x, ty, false);
                return Fold::replace("WideExpression", cx.emit_binary_int(Add, NO_WRAP, wide, offset.zext(bits)));
            }
        }
        // zext(trunc(x) & C) -> x & C
        Some((Op::Binary(And), &[narrow, mask])) if q.has_one_use(source) => {
            if let Some((x, mask)) = q.cast(Trunc, narrow).filter(|&x| q.ty(x) == ty).zip(q.int(mask)) {
                return Fold::replace("WideExpression", cx.emit_binary_int(And, NO_FLAGS, x, mask.zext(bits)));
            }
        }
        Some((Op::ICmp(predicate), &[x, zero])) if q.is_zero(zero) && q.module.scalar_type(q.ty(x)).is_int() => {
            if predicate == IntPredicate::Slt && q.ty(x) == ty {
                return Fold::replace("SignBit", cx.emit_shift(LShr, NO_FLAGS, x, bits - 1));
            } else if predicate == IntPredicate::Ne && q.may_have_known_bits(x) && q.known_bits(x).is_below(2) {
                return Fold::replace("ValueIsFlag", cx.resize(x, ty, false));
            }
        }
        _ => {}
    }
    (!is_non_negative && source_bits > 1 && q.known_bits(source).is_non_negative()).then_some(())?;
    add_flags(cx, inst, InstFlags::NNEG)
}

fn fold_sext(cx: &mut FoldCx<'_>, source: Value, ty: Type) -> Option<Fold> {
    let q = cx.query();
    if let Some((x, signed)) = q.match_extension(source) {
        return Fold::replace("MergedCasts", cx.resize(x, ty, signed));
    } else if let Some(x) = q.cast(Trunc, source).filter(|_| q.flags(source).contains(NSW)) {
        return Fold::replace("MergedCasts", cx.resize(x, ty, true));
    } else if let Some((IntPredicate::Slt, x, zero)) = q.icmp(source)
        && q.is_zero(zero)
        && q.ty(x) == ty
    {
        let amount: u32 = q.width(x) - 1;
        return Fold::replace("SignBit", cx.emit_shift(AShr, NO_FLAGS, x, amount));
    }
    (q.width(source) > 1 && q.known_bits(source).is_non_negative()).then_some(())?;
    Fold::replace("UnsignedExtension", cx.emit_cast(ZExt, InstFlags::NNEG, source, ty))
}

/// ptrtoint(null + offset) -> offset
fn fold_ptrtoint(cx: &mut FoldCx<'_>, pointer: Value, ty: Type) -> Option<Fold> {
    let q = cx.query();
    let (Op::Gep(Type::I8), &[base, offset]) = q.function.defining_op(pointer)? else { return None };
    let is_null_based: bool = q.ty(base) == Type::PTR && q.is_zero(base) && !q.module.layout().has_nonzero_null();
    (is_null_based && super::address::get_address_type(q, pointer) == Some(q.ty(offset))).then_some(())?;
    Fold::replace("OffsetFromNull", cx.resize(offset, ty, false))
}
