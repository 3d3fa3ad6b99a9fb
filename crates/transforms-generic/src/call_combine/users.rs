//! Folds of instructions that use only part of the result of an intrinsic, or of a shuffled vector.

use ir_analysis::{Fold, FoldCx, Query, get_checked_operation};
use ir_core::{ApInt, BinaryOp, CastOp, FloatPredicate, Inst, InstFlags, IntPredicate, Intrinsic, Op, Use, Value};

/// Returns whether an instruction of `op` may be folded with an intrinsic call among its operands.
pub(super) fn may_fold(op: Op) -> bool {
    use BinaryOp::*;
    matches!(
        op,
        Op::ICmp(_) | Op::FCmp(_) | Op::ExtractValue | Op::Binary(And | LShr | FMul | FDiv) | Op::Cast(CastOp::FpTrunc)
    )
}

pub(super) fn has_intrinsic_operand(q: Query<'_>, inst: Inst) -> bool {
    q.function.operands(inst).iter().any(|&operand| q.match_intrinsic_call(operand).is_some())
}

/// Returns whether `inst` extracts part of a shuffled or assembled vector. Retired intrinsics that read only some lanes
/// of an argument are upgraded to such a shuffle.
pub(super) fn is_narrowing_shuffle(q: Query<'_>, inst: Inst) -> bool {
    let (Op::ShuffleVector, &[first, second, _]) = (q.function.op(inst), q.function.operands(inst)) else {
        return false;
    };
    (is_built_vector(q, first) || is_built_vector(q, second)) && q.get_all_lanes(inst.into()) < q.get_all_lanes(first)
}

fn is_built_vector(q: Query<'_>, value: Value) -> bool {
    matches!(q.function.defining_op(value), Some((Op::ShuffleVector | Op::InsertElement, _)))
}

/// Simplifies an operand of the shuffle `inst` for its demanded lanes.
fn fold_shuffle_operand(cx: &mut FoldCx<'_>, inst: Inst) -> Option<Fold> {
    let (index, simpler) = (0..2).find_map(|index| {
        let operand = Some(cx.operand(inst, index)).filter(|&operand| is_built_vector(cx.query(), operand))?;
        let lanes = cx.query().compute_demanded_lanes_of_use(Use { user: inst, index }, None);
        Some((index, cx.simplify_for_lanes(operand, lanes)?))
    })?;
    cx.set_operand(inst, index, simpler);
    Fold::changed("UnreadLanes")
}

/// Returns whether known bits are likely to simplify `inst`, a call or a user of an intrinsic.
pub(super) fn should_try_known_bits(q: Query<'_>, inst: Inst) -> bool {
    use Intrinsic as I;
    match q.function.op(inst) {
        Op::Call(_) => {
            matches!(
                q.match_intrinsic_call(inst.into()),
                Some((I::CTLZ | I::CTTZ | I::CTPOP | I::BSWAP | I::BITREVERSE, _))
            )
        }
        op => {
            may_fold(op)
                && q.function.operands(inst).iter().any(|&operand| q.int(operand).is_some() || q.is_zero(operand))
                && op != Op::ExtractValue
        }
    }
}

pub(super) fn fold(cx: &mut FoldCx<'_>, inst: Inst) -> Option<Fold> {
    match (cx.op(inst), cx.operands(inst)) {
        (Op::ICmp(_), _) => fold_equality(cx, inst).or_else(|| fold_count_comparison(cx, inst)),
        (Op::Binary(BinaryOp::LShr), &[count, amount]) => fold_count_top_bit(cx, count, amount),
        (Op::Binary(BinaryOp::FDiv), &[left, right]) if left != right => fold_div_by_magnitude(cx, left, right),
        (Op::ShuffleVector, _) => fold_shuffle_operand(cx, inst),
        (Op::ExtractValue, &[pair, index]) => fold_overflow_extract(cx, pair, index),
        (Op::FCmp(predicate), &[left, right]) => fold_fabs_comparison(cx, predicate, left, right),
        (Op::Binary(op @ (BinaryOp::FMul | BinaryOp::FDiv)), &[left, right]) => {
            let x = cx.query().match_intrinsic_operand(Intrinsic::FABS, left).filter(|_| left == right)?;
            Fold::replace("SignsCancel", cx.binary(op, x, x))
        }
        (Op::Cast(CastOp::FpTrunc), &[wide]) => {
            let (q, ty) = (cx.query(), cx.ty(inst));
            let x = q
                .match_intrinsic_operand(Intrinsic::FABS, wide)
                .filter(|_| q.has_one_use(wide) && q.has_ieee_denormal_mode())?;
            let narrow = cx.cast(CastOp::FpTrunc, x, ty);
            Fold::replace("NarrowFloat", cx.intrinsic(Intrinsic::FABS, &[ty], &[narrow]))
        }
        _ => None,
    }
}

/// f(x) == C -> x == C', if only one `x` yields `C`
fn fold_equality(cx: &mut FoldCx<'_>, inst: Inst) -> Option<Fold> {
    let (q, module) = (cx.query(), cx.module);
    let (predicate, left, right) = q.icmp(inst.into()).filter(|found| found.0.is_equality())?;
    let (intrinsic, args) = q.match_intrinsic_call(left)?;
    let (x, ty) = (*args.first()?, cx.ty(left));
    let other = match intrinsic {
        Intrinsic::BSWAP | Intrinsic::BITREVERSE => {
            q.match_intrinsic_operand(intrinsic, right).or_else(|| q.fold_intrinsic(intrinsic, ty, &[right]))?
        }
        Intrinsic::ABS | Intrinsic::CTPOP if q.is_zero(right) => module.zero(ty),
        Intrinsic::CTPOP if q.uint(right) == Some(q.width(x).into()) => module.const_int(ty, -1),
        Intrinsic::CTLZ | Intrinsic::CTTZ if q.uint(right) == Some(q.width(x).into()) => module.zero(ty),
        Intrinsic::CTLZ | Intrinsic::CTTZ if q.has_one_use(left) => {
            // Test for `count` zeros followed by a one.
            let (bits, count) = (q.width(x), q.uint(right).filter(|&count| count < q.width(x).into())? as u32);
            let end = if intrinsic == Intrinsic::CTTZ { ApInt::low_bits } else { ApInt::high_bits };
            let [mask, one] = [end(bits, count + 1), &end(bits, count + 1) ^ &end(bits, count)]
                .map(|int| module.splat(ty, module.const_apint(int)));
            let masked = cx.binary(BinaryOp::And, x, mask);
            return Fold::replace("ComparedArgument", cx.icmp(predicate, masked, one));
        }
        Intrinsic::FSHL | Intrinsic::FSHR if args[1] == x => {
            let opposite = if intrinsic == Intrinsic::FSHL { Intrinsic::FSHR } else { Intrinsic::FSHL };
            q.int(right)
                .and_then(|_| q.simplify_intrinsic(opposite, InstFlags::empty(), ty, &[right, right, args[2]]))?
        }
        Intrinsic::USUB_SAT if q.is_zero(right) => {
            let y = args[1];
            let predicate = if predicate == IntPredicate::Eq { IntPredicate::Ule } else { IntPredicate::Ugt };
            return Fold::replace("ComparedArgument", cx.icmp(predicate, x, y));
        }
        _ => return None,
    };
    Fold::replace("ComparedArgument", cx.icmp(predicate, x, other))
}

/// Folds the `extractvalue` of field `index` that is the only user of the overflow intrinsic `pair`.
fn fold_overflow_extract(cx: &mut FoldCx<'_>, pair: Value, index: Value) -> Option<Fold> {
    let q = cx.query();
    let (intrinsic, &[x, y]) = q.match_intrinsic_call(pair)? else { return None };
    let (op, signed) = get_checked_operation(intrinsic).filter(|_| q.has_one_use(pair))?;
    if q.is_zero(index) {
        return Fold::replace("OnlyResult", cx.binary(op, x, y));
    } else if intrinsic == Intrinsic::USUB_WITH_OVERFLOW {
        return Fold::replace("OnlyFlag", cx.icmp(IntPredicate::Ult, x, y));
    }
    // With a constant operand, overflow is a comparison with one limit.
    let constant = q.int(y).filter(|constant| !constant.is_zero())?;
    let (predicate, limit) = match (op, signed) {
        (BinaryOp::Add, false) => (IntPredicate::Ugt, !&constant),
        (BinaryOp::Mul, false) => (IntPredicate::Ugt, ApInt::all_ones(constant.bits()).udiv_rem(&constant)?.0),
        (BinaryOp::Add, true) if constant.is_negative() => {
            (IntPredicate::Slt, &ApInt::signed_min(constant.bits()) - &constant)
        }
        (BinaryOp::Add, true) => (IntPredicate::Sgt, &ApInt::signed_max(constant.bits()) - &constant),
        _ => return None,
    };
    let limit = cx.module.splat(cx.ty(x), cx.module.const_apint(limit));
    Fold::replace("OnlyFlag", cx.icmp(predicate, x, limit))
}

/// fcmp fabs(x), 0 -> fcmp x, 0
fn fold_fabs_comparison(cx: &mut FoldCx<'_>, predicate: FloatPredicate, left: Value, right: Value) -> Option<Fold> {
    let q = cx.query();
    let x = q
        .match_intrinsic_operand(Intrinsic::FABS, left)
        .filter(|_| q.float(right).is_some_and(|zero| zero.is_zero()))?;
    // A magnitude is never less than zero, and is greater if `x` is either less or greater.
    let (greater, less) = (FloatPredicate::Ogt as usize, FloatPredicate::Olt as usize);
    let bits = predicate as usize & !less | if predicate as usize & greater == 0 { 0 } else { less };
    Fold::replace("ComparedArgument", cx.fcmp(FloatPredicate::ALL[bits], x, right))
}

/// Folds a comparison of a bit count with a constant to a test of the counted bits.
fn fold_count_comparison(cx: &mut FoldCx<'_>, inst: Inst) -> Option<Fold> {
    let (q, module) = (cx.query(), cx.module);
    let (predicate, count, limit) = q.icmp(inst.into())?;
    let ((intrinsic, args), bits, limit) = (q.match_intrinsic_call(count)?, q.width(count), q.uint(limit)?);
    // Normalize the comparison to `count >= min_count` or its negation.
    let (min_count, is_reached) = match predicate {
        IntPredicate::Uge | IntPredicate::Ult => (limit, predicate == IntPredicate::Uge),
        IntPredicate::Ugt | IntPredicate::Ule => (limit.checked_add(1)?, predicate == IntPredicate::Ugt),
        _ => return None,
    };
    let (x, ty, min_count) = (
        *args.first()?,
        cx.ty(count),
        u32::try_from(min_count).ok().filter(|min_count| (1..=bits).contains(min_count))?,
    );
    let (mask, all_set, holds_if_equal) = match intrinsic {
        Intrinsic::CTTZ if q.has_one_use(count) => (ApInt::low_bits(bits, min_count), false, is_reached),
        Intrinsic::CTLZ if q.has_one_use(count) => (ApInt::high_bits(bits, min_count), false, is_reached),
        Intrinsic::CTPOP if min_count == bits => (ApInt::all_ones(bits), true, is_reached),
        Intrinsic::CTPOP if min_count == 1 => (ApInt::all_ones(bits), false, !is_reached),
        _ => return None,
    };
    let masked = cx.binary(BinaryOp::And, x, module.splat(ty, module.const_apint(mask)));
    let predicate = if holds_if_equal { IntPredicate::Eq } else { IntPredicate::Ne };
    Fold::replace("ComparedArgument", cx.icmp(predicate, masked, module.const_int(ty, -i64::from(all_set))))
}

/// count(x) >> log2(W) -> zext(count(x) == W), as a comparison of x
fn fold_count_top_bit(cx: &mut FoldCx<'_>, count: Value, amount: Value) -> Option<Fold> {
    let (q, ty) = (cx.query(), cx.ty(count));
    let bits =
        Some(q.width(count)).filter(|bits| bits.is_power_of_two() && q.uint(amount) == Some(bits.ilog2().into()))?;
    let (x, full) = match q.match_intrinsic_call(count).filter(|_| bits > 1 && q.has_one_use(count))? {
        (Intrinsic::CTLZ | Intrinsic::CTTZ, &[x, _]) => (x, cx.module.zero(ty)),
        (Intrinsic::CTPOP, &[x]) => (x, cx.module.const_int(ty, -1)),
        _ => return None,
    };
    let is_full = cx.icmp(IntPredicate::Eq, x, full);
    Fold::replace("ComparedArgument", cx.resize(is_full, ty, false))
}

/// x / fabs(x) -> copysign(1.0, x), where `x` is neither a NaN nor infinite, and so not zero either
fn fold_div_by_magnitude(cx: &mut FoldCx<'_>, left: Value, right: Value) -> Option<Fold> {
    let (q, ty) = (cx.query(), cx.ty(left));
    let [x, _] = [[left, right], [right, left]]
        .into_iter()
        .find(|&[x, magnitude]| q.match_intrinsic_operand(Intrinsic::FABS, magnitude) == Some(x))?;
    let one = cx.module.const_f64(ty, 1.0);
    cx.fast_math
        .contains(InstFlags::NNAN | InstFlags::NINF)
        .then(|| Fold::replace("QuotientIsSign", cx.intrinsic(Intrinsic::COPYSIGN, &[ty], &[one, x])))?
}
