//! Folds of floating-point arithmetic, casts and comparisons. They are exact unless they test a fast-math flag.

use ir_analysis::{Fold, FoldCx, Query};
use ir_core::BinaryOp::{self, *};
use ir_core::CastOp::{self, *};
use ir_core::{ApFloat, FloatPredicate, Inst, InstFlags, Op, Type, Value};

use super::emit::{Emit, NO_FLAGS};
use super::patterns::Patterns;

/// Returns whether `ty` has IEEE arithmetic in the default environment of this function.
fn has_default_semantics(cx: &FoldCx<'_>, ty: Type) -> bool {
    matches!(cx.module.scalar_type(ty), Type::HALF | Type::FLOAT | Type::DOUBLE | Type::FP128)
        && !cx.is_strict_fp()
        && cx.query().has_ieee_denormal_mode()
}

fn match_negation(q: Query<'_>, value: Value) -> Option<Value> {
    q.function.defining_op(value).filter(|found| found.0 == Op::FNeg).map(|found| found.1[0])
}

fn create_float(cx: &FoldCx<'_>, ty: Type, value: ApFloat) -> Value {
    cx.module.splat(ty, cx.module.const_apfloat(value))
}

fn is_normal(value: ApFloat) -> bool {
    value.is_finite() && !value.is_zero() && !value.is_denormal()
}

pub(super) fn fold_binary(cx: &mut FoldCx<'_>, inst: Inst, op: BinaryOp) -> Option<Fold> {
    let (q, ty, flags) = (cx.query(), cx.ty(inst), cx.flags(inst));
    let (left, right) = (cx.operand(inst, 0), cx.operand(inst, 1));
    let negations: [Option<Value>; 2] = [left, right].map(|operand| match_negation(q, operand));
    let is_candidate: bool = left.is_constant() || right.is_constant() || left == right || negations != [None, None];
    (is_candidate && has_default_semantics(cx, ty)).then_some(())?;
    if let Some(constant) = q.float(right) {
        return fold_with_constant(cx, inst, op, constant);
    } else if let Some(x) = q.match_fneg(inst.into()) {
        return Fold::replace("SubIsNegation", cx.fold_or_create_inst(Op::FNeg, flags, ty, &[x]));
    }
    let (op, a, b) = match (op, negations) {
        (FSub, _) if left == right && flags.contains(InstFlags::NNAN) => {
            return Fold::replace("Cancelled", q.module.zero(ty));
        }
        (FAdd, [_, Some(y)]) => (FSub, left, y),
        (FAdd, [Some(x), _]) => (FSub, right, x),
        (FSub, [_, Some(y)]) => (FAdd, left, y),
        (FMul | FDiv, [Some(x), Some(y)]) => (op, x, y),
        _ => return None,
    };
    Fold::replace("AbsorbedNegation", cx.binary_with(op, flags, a, b))
}

fn fold_with_constant(cx: &mut FoldCx<'_>, inst: Inst, op: BinaryOp, constant: ApFloat) -> Option<Fold> {
    let (q, ty, flags, x) = (cx.query(), cx.ty(inst), cx.flags(inst), cx.operand(inst, 0));
    let negated: ApFloat = Some(constant).filter(|constant| !constant.is_nan())?.with_sign(!constant.is_negative());
    let (op, flags, x, constant) = match op {
        FSub => (FAdd, flags, x, negated),
        FMul if constant.is_exactly(-1.0) => {
            return Fold::replace("MulIsNegation", cx.fold_or_create_inst(Op::FNeg, flags, ty, &[x]));
        }
        FMul if constant.is_zero() && flags.contains(InstFlags::NNAN | InstFlags::NSZ) => {
            return Fold::replace("ZeroProduct", q.module.zero(ty));
        }
        FMul | FDiv if let Some(y) = match_negation(q, x) => (op, flags, y, negated),
        FDiv if is_normal(constant) => {
            let one: ApFloat = q.float(q.module.const_f64(ty, 1.0))?;
            let reciprocal: ApFloat = Some(one.arithmetic(FDiv, constant).0).filter(|&value| is_normal(value))?;
            let is_power_of_two: bool = constant.frexp().0.abs().is_exactly(0.5);
            (is_power_of_two || flags.contains(InstFlags::ARCP)).then_some((FMul, flags, x, reciprocal))?
        }
        FAdd | FMul => {
            let ([y, inner], flags) = (q.binary(op, x)?, flags & q.flags(x));
            flags.contains(InstFlags::REASSOC | InstFlags::NSZ).then_some(())?;
            (op, flags, y, Some(q.float(inner)?.arithmetic(op, constant).0).filter(|&value| is_normal(value))?)
        }
        _ => return None,
    };
    let constant: Value = create_float(cx, ty, constant);
    Fold::replace("FloatConstant", cx.binary_with(op, flags, x, constant))
}

/// Returns `value` in the narrower type `ty`, if it is an extension from that type or a constant that is exact in it.
fn find_narrow_value(q: Query<'_>, value: Value, ty: Type) -> Option<Value> {
    if q.float(value).is_none_or(ApFloat::is_nan) {
        return q.cast(FpExt, value).filter(|&x| q.ty(x) == ty);
    }
    let narrow: Value = q.fold_constants(Op::Cast(FpTrunc), NO_FLAGS, ty, &[value])?;
    (q.fold_constants(Op::Cast(FpExt), NO_FLAGS, q.ty(value), &[narrow])? == value).then_some(narrow)
}

pub(super) fn fold_cast(cx: &mut FoldCx<'_>, inst: Inst, op: CastOp) -> Option<Fold> {
    let (q, source, ty) = (cx.query(), cx.operand(inst, 0), cx.ty(inst));
    let (inner, operands) = cx.defining_op(source)?;
    (matches!(op, SiToFp | UiToFp | FpExt | FpTrunc) && has_default_semantics(cx, ty)).then_some(())?;
    match (op, inner, operands) {
        (SiToFp, ..) | (UiToFp, Op::Cast(ZExt), _) => {
            let (x, signed) =
                q.match_extension(source).filter(|found| q.is_profitable_type_change(q.ty(source), q.ty(found.0)))?;
            Fold::replace("MergedCasts", cx.emit_cast(if signed { SiToFp } else { UiToFp }, NO_FLAGS, x, ty))
        }
        (FpExt, Op::Cast(FpExt), &[x]) => Fold::replace("MergedCasts", cx.cast(FpExt, x, ty)),
        (FpTrunc, Op::Cast(FpExt), &[x]) if q.ty(x) == ty => Fold::replace("MergedCasts", x),
        // `double` has more than twice the precision of `float`, so rounding twice equals rounding once.
        (FpTrunc, Op::Binary(binary @ (FAdd | FSub | FMul | FDiv)), &[a, b]) if q.has_one_use(source) => {
            ([ty, q.ty(source)].map(|ty| q.module.scalar_type(ty)) == [Type::FLOAT, Type::DOUBLE]).then_some(())?;
            let (a, b) = (find_narrow_value(q, a, ty)?, find_narrow_value(q, b, ty)?);
            let flags: InstFlags = q.flags(source) - InstFlags::NINF;
            Fold::replace("NarrowFloat", cx.binary_with(binary, flags, a, b))
        }
        _ => None,
    }
}

fn swap_predicate(predicate: FloatPredicate) -> FloatPredicate {
    let (bits, greater, less) = (predicate as usize, FloatPredicate::Ogt as usize, FloatPredicate::Olt as usize);
    FloatPredicate::ALL[bits & !(greater | less) | (bits & greater) << 1 | (bits & less) >> 1]
}

pub(super) fn fold_fcmp(cx: &mut FoldCx<'_>, inst: Inst, predicate: FloatPredicate) -> Option<Fold> {
    let (q, ty, flags) = (cx.query(), cx.ty(inst), cx.flags(inst));
    let (left, right) = (cx.operand(inst, 0), cx.operand(inst, 1));
    let (predicate, a, b) = match cx.defining_op(left) {
        _ if left.is_constant() && !right.is_constant() => (swap_predicate(predicate), right, left),
        Some((Op::FNeg, &[x])) => {
            let negated_constant =
                || q.float(right).map(|value| create_float(cx, q.ty(x), value.with_sign(!value.is_negative())));
            (swap_predicate(predicate), x, match_negation(q, right).or_else(negated_constant)?)
        }
        Some((Op::Cast(FpExt), &[x])) if has_default_semantics(cx, q.ty(x)) => {
            (predicate, x, find_narrow_value(q, right, q.ty(x))?)
        }
        _ => return None,
    };
    has_default_semantics(cx, q.ty(left)).then_some(())?;
    Fold::replace("ComparedOperands", cx.fold_or_create_inst(Op::FCmp(predicate), flags, ty, &[a, b]))
}
