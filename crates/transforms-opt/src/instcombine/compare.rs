//! Folds of `icmp`, and in particular of comparisons of two variables.

use ir_analysis::{Fold, FoldCx, Query};
use ir_core::BinaryOp::*;
use ir_core::IntPredicate::{self, *};
use ir_core::{ApInt, CastOp, Inst, InstFlags, Intrinsic, Op, Type, Value};

use super::emit::{EXACT, Emit, NO_WRAP, NSW, NUW};
use super::patterns::{Patterns, get_no_wrap_flag, make_unsigned};
use super::{address, compare_constant, distribute};

pub(super) fn fold_icmp(cx: &mut FoldCx<'_>, inst: Inst, predicate: IntPredicate) -> Option<Fold> {
    let (q, left, right) = (cx.query(), cx.operand(inst, 0), cx.operand(inst, 1));
    if left.is_constant() && !right.is_constant() {
        return Fold::replace("ConstantSecond", cx.icmp(predicate.swapped(), right, left));
    }
    let by_shape: Option<Fold> = match q.int(right) {
        Some(constant) => compare_constant::fold_comparison(cx, inst, predicate, left, &constant),
        None if q.ty(left).is_ptr() => address::fold_pointer_comparison(cx, predicate, left, right),
        None if q.module.scalar_type(q.ty(left)).is_int() => fold_same_operation(cx, predicate, left, right)
            .or_else(|| fold_derived_operand(cx, predicate, left, right))
            .or_else(|| fold_derived_operand(cx, predicate.swapped(), right, left)),
        None => None,
    };
    by_shape.or_else(|| distribute::fold_into_operand(cx, inst)).or_else(|| {
        // The conditions on integers are left to `correlated-propagation`, which finds them all in one walk.
        let is_pointer: bool = cx.ty(left).is_ptr();
        let q = if is_pointer { cx.query() } else { Query::of(cx) };
        (is_pointer || q.may_have_known_bits(left) && q.may_have_known_bits(right)).then_some(())?;
        let result: bool = q.evaluate_icmp(predicate, left, right)?;
        Fold::replace("KnownComparison", cx.create_bool(cx.ty(inst), result))
    })
}

/// Returns whether adding a value with the no-wrap `flags` to both operands preserves `predicate`.
fn is_order_preserved(predicate: IntPredicate, flags: InstFlags) -> bool {
    predicate.is_equality() || flags.contains(get_no_wrap_flag(predicate.is_signed()))
}

/// f(a) P f(b) -> a P b, if `f` is injective or monotonic
fn fold_same_operation(cx: &mut FoldCx<'_>, predicate: IntPredicate, left: Value, right: Value) -> Option<Fold> {
    let q = cx.query();
    let ((op, left_operands), (other_op, right_operands)) =
        (q.function.defining_op(left)?, q.function.defining_op(right)?);
    let flags: InstFlags = q.flags(left) & q.flags(right);
    let (predicate, a, b) = match (op, left_operands, right_operands) {
        (Op::Cast(_), &[a], &[b]) if q.ty(a) == q.ty(b) => (compute_source_predicate(q, predicate, left, right)?, a, b),
        _ if op != other_op => return None,
        (Op::Binary(op @ (Add | Xor)), ..) => {
            let (common, a, b) = q
                .match_commutative(op, left)
                .find_map(|[a, x]| q.match_commutative(op, right).find(|&[_, y]| x == y).map(|[b, _]| (x, a, b)))?;
            match op == Xor && q.is_int(common, -1) {
                true => (predicate, b, a),
                false => is_order_preserved(predicate, flags).then_some((predicate, a, b))?,
            }
        }
        (Op::Binary(Sub), &[a, x], &[b, y]) | (Op::Binary(Sub), &[x, b], &[y, a]) if x == y => {
            is_order_preserved(predicate, flags).then_some((predicate, a, b))?
        }
        (Op::Binary(Mul | Shl), &[a, x], &[b, y]) if x == y => {
            let (_, factor, _) = q.match_scaled(left).filter(|found| !found.1.is_zero() && !found.1.is_negative())?;
            let is_injective: bool = flags.intersects(NO_WRAP) || factor.bit(0);
            (is_injective && is_order_preserved(predicate, flags)).then_some((predicate, a, b))?
        }
        (Op::Binary(LShr | AShr | UDiv | SDiv), &[a, x], &[b, y]) if x == y && flags.contains(EXACT) => {
            let (_, _, signed) = q.match_quotient(left)?;
            (predicate.is_equality() || predicate.is_signed() == signed).then_some((predicate, a, b))?
        }
        _ => return None,
    };
    Fold::replace("ComparedOperands", cx.icmp(predicate, a, b))
}

/// Returns the predicate on the sources of the casts `left` and `right` that is equivalent to `predicate`.
fn compute_source_predicate(q: Query<'_>, predicate: IntPredicate, left: Value, right: Value) -> Option<IntPredicate> {
    let is_sign_extension =
        |value: Value| q.cast(CastOp::SExt, value).is_some() || q.flags(value).contains(InstFlags::NNEG);
    let are_both = |op: CastOp| q.cast(op, left).filter(|_| q.cast(op, right).is_some());
    if are_both(CastOp::ZExt).is_some() {
        Some(make_unsigned(predicate))
    } else if [left, right].into_iter().all(|value| q.match_extension(value).is_some() && is_sign_extension(value)) {
        Some(predicate)
    } else if let Some(source) = are_both(CastOp::Trunc) {
        let flags: InstFlags = q.flags(left) & q.flags(right);
        let is_lossless: bool = flags.contains(NSW) || flags.contains(NUW) && !predicate.is_signed();
        (is_lossless && q.is_profitable_type_change(q.ty(left), q.ty(source))).then_some(predicate)
    } else {
        (address::get_address_type(q, are_both(CastOp::PtrToInt)?) == Some(q.ty(left))).then_some(predicate)
    }
}

/// Folds `derived predicate x`, mainly where `derived` is computed from `x`.
fn fold_derived_operand(cx: &mut FoldCx<'_>, predicate: IntPredicate, derived: Value, x: Value) -> Option<Fold> {
    let q = cx.query();
    let (op, operands) = q.function.defining_op(derived)?;
    let (ty, flags) = (q.ty(x), q.flags(derived));
    let (predicate, a, b) = match (op, operands) {
        (Op::Binary(op @ (Add | Xor)), &[a, y] | &[y, a]) if a == x => match q.int(y) {
            _ if is_order_preserved(predicate, flags) => (predicate, y, q.module.zero(ty)),
            // x + C < x tests for overflow. The two are never equal.
            Some(offset) if op == Add && !predicate.is_signed() && !offset.is_zero() => {
                (if matches!(predicate, Ult | Ule) { Ugt } else { Ule }, x, cx.create_int(ty, !&offset))
            }
            _ => return None,
        },
        (Op::Binary(Sub), &[a, y]) if a == x && is_order_preserved(predicate, flags) => {
            (predicate, q.module.zero(ty), y)
        }
        (Op::Binary(Sub), &[a, y]) if a == x && matches!(predicate, Ugt | Ule) => (predicate, y, x),
        // a + 1 <= x -> a < x, and a - 1 < x -> a <= x. An increment that has other uses is usually that of a loop.
        (Op::Binary(Add), &[a, step])
            if is_order_preserved(predicate, flags) && q.has_one_use(derived) && q.width(x) > 1 =>
        {
            let step: ApInt = q.int(step)?;
            match predicate {
                Ule if step.is_one() => (Ult, a, x),
                Ugt if step.is_one() => (Uge, a, x),
                Sle if step.is_one() => (Slt, a, x),
                Sgt if step.is_one() => (Sge, a, x),
                Slt if step.is_all_ones() => (Sle, a, x),
                Sge if step.is_all_ones() => (Sgt, a, x),
                _ => return None,
            }
        }
        (Op::Call(_), _) => return fold_extremum_operand(cx, predicate, derived, x),
        (Op::Binary(op), &[a, b]) => {
            let known: IntPredicate = match op {
                URem if b == x => Ult,
                And if a == x || b == x => Ule,
                LShr | UDiv | URem if a == x => Ule,
                Or if a == x || b == x => Uge,
                _ => return None,
            };
            let is_implied = |other: IntPredicate| other == known || known == Ult && matches!(other, Ule | Ne);
            let result: bool = is_implied(predicate);
            (result || is_implied(predicate.inverse())).then_some(())?;
            return Fold::replace("KnownComparison", cx.create_bool(cx.module.with_scalar(ty, Type::I1), result));
        }
        _ => return None,
    };
    Fold::replace("ComparedOperands", cx.icmp(predicate, a, b))
}

/// min(x, y) P x -> a comparison of y and x, and likewise for a maximum
fn fold_extremum_operand(cx: &mut FoldCx<'_>, predicate: IntPredicate, extremum: Value, x: Value) -> Option<Fold> {
    use std::cmp::Ordering::{Equal, Greater, Less};
    let (intrinsic, &[a, b]) = cx.query().match_intrinsic_call(extremum)? else { return None };
    let y: Value = if a == x { b } else { (b == x).then_some(a)? };
    let orders = match intrinsic {
        Intrinsic::UMIN | Intrinsic::SMIN => [Less, Equal, Equal],
        Intrinsic::UMAX | Intrinsic::SMAX => [Equal, Equal, Greater],
        _ => return None,
    };
    let signed: bool = matches!(intrinsic, Intrinsic::SMIN | Intrinsic::SMAX);
    (predicate.is_equality() || predicate.is_signed() == signed).then_some(())?;
    let results: [bool; 3] = orders.map(|order| predicate.holds(order));
    Fold::replace("ComparedOperands", super::boolean::emit_comparison(cx, results, signed, y, x))
}
