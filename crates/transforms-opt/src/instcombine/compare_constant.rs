//! Folds of `icmp` with an integer constant, which move the constant through the operation that is compared.

use ir_analysis::{Fold, FoldCx, Query};
use ir_core::BinaryOp::*;
use ir_core::IntPredicate::{self, *};
use ir_core::{ApInt, CastOp, Inst, Intrinsic, Op, Value};

use super::emit::{EXACT, Emit, NO_FLAGS, NSW, NUW};
use super::patterns::{
    Patterns, compare_ints, compute_checked, divide_exactly, get_no_wrap_flag, make_unsigned, resize_int,
    truncate_losslessly,
};
use super::range::WrappedRange;

/// `value predicate constant`
type Comparison = (IntPredicate, Value, ApInt);

/// Folds `inst`, which is `left predicate constant`.
pub(super) fn fold_comparison(
    cx: &mut FoldCx<'_>,
    inst: Inst,
    predicate: IntPredicate,
    left: Value,
    constant: &ApInt,
) -> Option<Fold> {
    if constant.bits() == 1 {
        return match [0, 1].map(|bit| compare_ints(predicate, &ApInt::new(1, bit), constant)) {
            [false, true] => Fold::replace("ComparedFlag", left),
            [true, false] => Fold::replace("ComparedFlag", cx.not(left)),
            [result, _] => Fold::replace("KnownComparison", cx.create_bool(cx.ty(inst), result)),
        };
    } else if !predicate.is_equality() {
        let range = WrappedRange::from_comparison(predicate, constant);
        if range.to_comparison().is_none_or(|canonical| canonical.0 != predicate) {
            return Fold::replace("CanonicalPredicate", range.emit_test(cx, left));
        }
    }
    // From here on, `predicate` is an equality or strict.
    let q = cx.query();
    let (op, operands) = q.function.defining_op(left)?;
    let (predicate, x, constant): Comparison = match (op, operands) {
        (Op::Binary(Sub | Xor), &[a, b]) if !a.is_constant() && !b.is_constant() => {
            return fold_difference(cx, predicate, left, [a, b], constant);
        }
        (Op::Binary(And), _) => return fold_masked(cx, predicate, left, constant),
        (Op::Binary(Add), _) => move_through_add(q, predicate, left, constant)?,
        (Op::Binary(Sub), &[minuend, x]) => {
            let (minuend, signed) = (q.int(minuend)?, predicate.is_signed());
            let difference: ApInt = match predicate.is_equality() {
                true => &minuend - constant,
                false => compute_checked(Sub, signed, &minuend, constant)
                    .filter(|_| q.flags(left).contains(get_no_wrap_flag(signed)))?,
            };
            (predicate.swapped(), x, difference)
        }
        (Op::Binary(Xor), &[x, mask]) => match q.int(mask)? {
            mask if mask.is_all_ones() => (predicate.swapped(), x, !constant),
            mask => predicate.is_equality().then(|| (predicate, x, constant ^ &mask))?,
        },
        (Op::Binary(Mul | Shl), _) => move_through_product(q, predicate, left, constant)?,
        (Op::Binary(UDiv | SDiv | LShr | AShr), _) => move_through_quotient(q, predicate, left, constant)?,
        (Op::Cast(op @ (CastOp::ZExt | CastOp::SExt)), &[x]) => {
            let signed: bool = op == CastOp::SExt;
            let narrow: ApInt = truncate_losslessly(constant, q.width(x), signed)?;
            (if signed { predicate } else { make_unsigned(predicate) }, x, narrow)
        }
        (Op::Cast(CastOp::Trunc), &[x]) if q.is_profitable_type_change(q.ty(left), q.ty(x)) => {
            let signed: bool = predicate.is_signed() || !q.flags(left).contains(NUW);
            q.flags(left).contains(get_no_wrap_flag(signed)).then_some(())?;
            (predicate, x, resize_int(constant, q.width(x), signed))
        }
        (Op::Cast(CastOp::PtrToInt), &[pointer]) if constant.is_zero() && predicate.is_equality() => {
            let is_lossless: bool = super::address::get_address_type(q, pointer) == Some(q.ty(left));
            (is_lossless && !q.module.layout().has_nonzero_null()).then_some(())?;
            let null: Value = q.module.zero(q.ty(pointer));
            return Fold::replace("ComparedOperands", cx.icmp(predicate, pointer, null));
        }
        (Op::Call(_) | Op::Select, _) => {
            return super::three_way::fold_comparison(cx, predicate, left, constant)
                .or_else(|| fold_clamped(cx, predicate, left, constant));
        }
        _ => return None,
    };
    Fold::replace("ComparedOperands", cx.emit_icmp_int(predicate, x, constant))
}

/// a - b P 0 -> a P b, and a ^ b == 0 -> a == b
fn fold_difference(
    cx: &mut FoldCx<'_>,
    predicate: IntPredicate,
    difference: Value,
    [a, b]: [Value; 2],
    constant: &ApInt,
) -> Option<Fold> {
    let q = cx.query();
    let predicate: IntPredicate = match predicate {
        Eq | Ne if constant.is_zero() => predicate,
        _ if !q.flags(difference).contains(NSW) || !q.has_one_use(difference) => return None,
        Slt | Sgt if constant.is_zero() => predicate,
        Sgt if constant.is_all_ones() => Sge,
        Slt if constant.is_one() => Sle,
        _ => return None,
    };
    // The exit test of a loop that counts down reuses the flags of the subtraction.
    let is_loop_counter: bool = matches!(q.function.defining_op(a), Some((Op::Phi, incoming)) if incoming.len() == 4 && incoming.contains(&difference));
    (!is_loop_counter).then(|| Fold::replace("ComparedOperands", cx.icmp(predicate, a, b)))?
}

fn move_through_add(q: Query<'_>, predicate: IntPredicate, sum: Value, constant: &ApInt) -> Option<Comparison> {
    let (x, offset, flags) = q.match_offset(sum)?;
    // Testing the old value of an induction variable would keep it live together with the new one.
    if matches!(q.function.defining_op(x), Some((Op::Phi, _))) && !q.has_one_use(sum) {
        return None;
    }
    let signed: bool = predicate.is_signed();
    if !predicate.is_equality() && flags.contains(get_no_wrap_flag(signed)) {
        return Some((predicate, x, compute_checked(Sub, signed, constant, &offset)?));
    }
    let (predicate, constant) = WrappedRange::from_comparison(predicate, constant).subtract(&offset).to_comparison()?;
    Some((predicate, x, constant))
}

fn move_through_product(q: Query<'_>, predicate: IntPredicate, product: Value, constant: &ApInt) -> Option<Comparison> {
    let (x, factor, flags) = q.match_scaled(product)?;
    let signed: bool = predicate.is_signed() || predicate.is_equality() && !flags.contains(NUW);
    flags.contains(get_no_wrap_flag(signed)).then_some(())?;
    if let Some(quotient) = divide_exactly(constant, &factor, signed) {
        return Some((predicate, x, quotient));
    }
    (!predicate.is_equality() && !(signed && factor.is_negative())).then_some(())?;
    // The quotient is inexact and rounded towards zero: `<` needs its ceiling, and `>` its floor.
    let (quotient, _) = if signed { constant.sdiv_rem(&factor)? } else { constant.udiv_rem(&factor)? };
    let adjustment: i64 = i64::from(matches!(predicate, Ult | Slt)) - i64::from(signed && constant.is_negative());
    Some((predicate, x, &quotient + &ApInt::from_i64(constant.bits(), adjustment)))
}

fn move_through_quotient(
    q: Query<'_>,
    predicate: IntPredicate,
    quotient: Value,
    constant: &ApInt,
) -> Option<Comparison> {
    let (x, divisor, signed) = q.match_quotient(quotient)?;
    (predicate.is_equality() || predicate.is_signed() == signed).then_some(())?;
    let product: ApInt = compute_checked(Mul, signed, constant, &divisor)?;
    match predicate {
        _ if q.flags(quotient).contains(EXACT) => Some((predicate, x, product)),
        Ult => Some((Ult, x, product)),
        Ugt => Some((Ugt, x, compute_checked(Add, false, &product, &(&divisor - &ApInt::new(divisor.bits(), 1)))?)),
        _ => constant.is_zero().then(|| (if predicate == Eq { Ult } else { Uge }, x, divisor)),
    }
}

/// Folds `(x & mask) == constant`, where `masked` is the `and`.
fn fold_masked(cx: &mut FoldCx<'_>, predicate: IntPredicate, masked: Value, constant: &ApInt) -> Option<Fold> {
    let q = cx.query();
    let (x, mask) = q.match_with_int(And, masked).filter(|_| predicate.is_equality())?;
    if mask.is_power_of_two() && mask == *constant {
        return Fold::replace("BitTest", cx.emit_icmp_int(predicate.inverse(), masked, ApInt::zero(mask.bits())));
    }
    (q.has_one_use(masked) && (constant & &!&mask).is_zero()).then_some(())?;
    if (-&mask).is_power_of_two() && (constant.is_zero() || *constant == mask) {
        let range = WrappedRange::HalfOpen(constant.clone(), constant - &mask);
        return Fold::replace(
            "HighBitsTest",
            if predicate == Eq { range } else { range.complement() }.emit_test(cx, x),
        );
    }
    if let Some([_, amount]) = q.binary(Shl, x).filter(|&[one, _]| q.is_int(one, 1) && mask.is_power_of_two()) {
        let bit_index: ApInt = ApInt::new(mask.bits(), mask.trailing_zeros().into());
        return Fold::replace("BitTest", cx.emit_icmp_int(predicate.inverse(), amount, bit_index));
    }
    // Move the mask through a right shift or a zero extension.

    let (source, mask, constant) = match q.match_shift(LShr, x) {
        Some((source, amount)) => (q.has_one_use(x) && mask.leading_zeros() >= amount)
            .then(|| (source, mask.shl(amount), constant.shl(amount)))?,
        None => {
            let source: Value = q.cast(CastOp::ZExt, x)?;
            (source, mask.zext(q.width(source)), truncate_losslessly(constant, q.width(source), false)?)
        }
    };
    let masked: Value = cx.emit_binary_int(And, NO_FLAGS, source, mask);
    Fold::replace("ComparedOperands", cx.emit_icmp_int(predicate, masked, constant))
}

/// min(x, C1) P C2 -> a range test of x, and likewise for a maximum
fn fold_clamped(cx: &mut FoldCx<'_>, predicate: IntPredicate, clamped: Value, constant: &ApInt) -> Option<Fold> {
    let q = cx.query();
    let (intrinsic, &[x, limit]) = q.match_intrinsic_call(clamped)? else { return None };
    let unclamped_predicate: IntPredicate = match intrinsic {
        Intrinsic::UMIN => Ult,
        Intrinsic::UMAX => Ugt,
        Intrinsic::SMIN => Slt,
        Intrinsic::SMAX => Sgt,
        _ => return None,
    };
    let limit: ApInt = q.int(limit)?;
    let unclamped = WrappedRange::from_comparison(unclamped_predicate, &limit);
    let satisfying = WrappedRange::from_comparison(predicate, constant);
    let range: WrappedRange = match compare_ints(predicate, &limit, constant) {
        true => satisfying.union_with(unclamped.complement())?,
        false => satisfying.intersect_with(unclamped)?,
    };
    (!range.needs_offset()).then(|| Fold::replace("ComparedOperands", range.emit_test(cx, x)))?
}
