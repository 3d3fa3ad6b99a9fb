//! Folds of `ctlz`, `cttz` and `ctpop`.

use ir_analysis::{Candidate, Fold, FoldCx, Query};
use ir_core::BinaryOp::*;
use ir_core::{CastOp, InstFlags, IntPredicate, Intrinsic, Value};

pub(super) fn fold_ctlz_cttz(cx: &mut FoldCx<'_>, call: &Candidate, intrinsic: Intrinsic) -> Option<Fold> {
    let (q, &[x, flag]) = (cx.query(), call.args.first_chunk()?);
    let (is_trailing, zero_is_poison) = (intrinsic == Intrinsic::CTTZ, flag == Value::TRUE);
    let width = cx.module.const_int(call.ty, q.width(x).into());
    if q.width(x) == 1 {
        return Fold::replace("CountOfOneBit", if zero_is_poison { cx.module.zero(call.ty) } else { cx.not(x) });
    } else if let Some(reversed) = q.match_intrinsic_operand(Intrinsic::BITREVERSE, x) {
        let opposite = if is_trailing { Intrinsic::CTLZ } else { Intrinsic::CTTZ };
        return Fold::replace("CountOfReversed", cx.intrinsic(opposite, &[call.ty], &[reversed, flag]));
    } else if is_trailing && let Some(source) = match_same_trailing_zeros(q, x) {
        cx.set_argument(0, source);
        return Fold::changed("SameTrailingZeros");
    } else if is_trailing && let Some(amount) = match_low_mask_plus_one(q, x) {
        return Fold::replace("CountOfShifted", cx.binary(Sub, width, amount));
    } else if !zero_is_poison {
        q.is_non_zero(x).then(|| cx.set_argument(1, Value::TRUE))?;
        return Fold::changed("CountOfNonZero");
    }
    let extended = q.cast(CastOp::ZExt, x).or_else(|| q.cast(CastOp::SExt, x));
    if let Some(narrow) = extended.filter(|_| is_trailing && q.has_one_use(x)) {
        let ty = cx.ty(narrow);
        let count = cx.intrinsic(intrinsic, &[ty], &[narrow, flag]);
        return Fold::replace("NarrowCount", cx.resize(count, call.ty, false));
    }
    // A shift away from the counted end adds zeros, and a lossless shift towards it removes them.
    let (away, towards, lossless) =
        if is_trailing { (Shl, LShr, InstFlags::EXACT) } else { (LShr, Shl, InstFlags::NUW) };
    let shift = q.binary(away, x).map(|operands| (Add, operands));
    let (op, [constant, amount]) =
        shift.or_else(|| Some((Sub, q.binary(towards, x).filter(|_| q.flags(x).contains(lossless))?)))?;
    let count = q.fold_intrinsic(intrinsic, call.ty, &[constant, flag])?;
    Fold::replace(
        "CountOfShifted",
        if op == Add { cx.binary(Add, amount, count) } else { cx.binary(Sub, count, amount) },
    )
}

/// Matches `value` against `-x`, `abs(x)` or `x & -x`, and returns `x`.
fn match_same_trailing_zeros(q: Query<'_>, value: Value) -> Option<Value> {
    q.match_neg(value)
        .or_else(|| q.match_intrinsic_operand(Intrinsic::ABS, value))
        .or_else(|| match_op_with_negation(q, And, value))
}

/// Matches `value` against `(-1 >> n) + 1`, and returns `n`.
fn match_low_mask_plus_one(q: Query<'_>, value: Value) -> Option<Value> {
    let (mask, _) = q.match_binary_with_int(Add, value).filter(|(_, step)| step.is_one())?;
    q.binary(LShr, mask).filter(|&[ones, _]| q.is_int(ones, -1)).map(|[_, amount]| amount)
}

/// Matches `value` against `x op -x`, and returns `x`.
fn match_op_with_negation(q: Query<'_>, op: ir_core::BinaryOp, value: Value) -> Option<Value> {
    q.match_commutative(op, value).find(|&[x, negation]| q.match_neg(negation) == Some(x)).map(|[x, _]| x)
}

/// Matches `value` against `x - 1`, and returns `x`.
fn match_decrement(q: Query<'_>, value: Value) -> Option<Value> {
    let match_sub = || q.match_binary_with_int(Sub, value).filter(|(_, step)| step.is_one());
    q.match_binary_with_int(Add, value).filter(|(_, step)| step.is_all_ones()).or_else(match_sub).map(|(x, _)| x)
}

pub(super) fn fold_ctpop(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (q, module, x) = (cx.query(), cx.module, call.args[0]);
    if let Some((Intrinsic::BSWAP | Intrinsic::BITREVERSE | Intrinsic::FSHL | Intrinsic::FSHR, args)) =
        q.match_intrinsic_call(x)
        && args.get(1).is_none_or(|&low| low == args[0])
    {
        let source = args[0];
        cx.set_argument(0, source);
        return Fold::changed("CountOfPermuted");
    }
    // ~x & (x - 1) and (x & -x) - 1 are masks of the trailing zeros of x, and x | -x is the complement.
    let low_mask_source = q
        .match_commutative(And, x)
        .find_map(|[a, b]| q.match_not(a).filter(|&source| match_decrement(q, b) == Some(source)));
    if let Some(source) = low_mask_source.or_else(|| match_op_with_negation(q, And, match_decrement(q, x)?)) {
        return Fold::replace("CountOfLowMask", cx.intrinsic(Intrinsic::CTTZ, &[call.ty], &[source, Value::FALSE]));
    } else if let Some(source) = match_op_with_negation(q, Or, x).filter(|_| q.has_one_use(x)) {
        let width = module.const_int(call.ty, q.width(x).into());
        let zeros = cx.intrinsic(Intrinsic::CTTZ, &[call.ty], &[source, Value::FALSE]);
        return Fold::replace("CountOfHighMask", cx.binary(Sub, width, zeros));
    }
    let possible = q.known_bits(x).max();
    if possible.is_power_of_two() {
        return Fold::replace("CountOfOneBit", cx.binary_imm(LShr, x, possible.trailing_zeros().into()));
    } else if q.is_power_of_two(x, true) {
        let is_set = cx.icmp(IntPredicate::Ne, x, module.zero(call.ty));
        return Fold::replace("CountOfOneBit", cx.resize(is_set, call.ty, false));
    }
    let narrow = q.cast(CastOp::ZExt, x).filter(|_| q.has_one_use(x))?;
    let ty = cx.ty(narrow);
    let count = cx.intrinsic(Intrinsic::CTPOP, &[ty], &[narrow]);
    Fold::replace("NarrowCount", cx.resize(count, call.ty, false))
}
