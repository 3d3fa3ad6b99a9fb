//! Folds of `select`. The arm that is not selected may be `poison`, so no fold makes the result depend on it.

use ir_analysis::{Fold, FoldCx, Query, classify_int_min_max};
use ir_core::BinaryOp::*;
use ir_core::IntPredicate::{self, *};
use ir_core::{ApInt, CastOp, Inst, InstFlags, Intrinsic, Op, Type, Value};

use super::emit::{Emit, NO_FLAGS, NSW, swap_branch_weights};
use super::logic::{emit_inverse, is_free_to_invert};
use super::patterns::{Patterns, compute_checked, is_division};

pub(super) fn fold_select(cx: &mut FoldCx<'_>, inst: Inst) -> Option<Fold> {
    let (q, ty) = (cx.query(), cx.ty(inst));
    let operands @ [condition, if_true, if_false] = q.select(inst.into())?;
    for (index, arm, other) in [(1, if_true, if_false), (2, if_false, if_true)] {
        if let Some(inner) = q.select(arm).filter(|inner| inner[0] == condition) {
            cx.replace_operand(inst, index, inner[index]);
            return Fold::changed("SameCondition");
        } else if arm == condition {
            let known: Value = cx.create_bool(ty, index == 1);
            cx.replace_operand(inst, index, known);
            return Fold::changed("SameCondition");
        } else if arm.is_constant() && q.module.is_undef_or_poison(arm) && q.is_well_defined(other, &[condition]) {
            return Fold::replace("UndefArm", other);
        }
    }
    if q.ty(condition) == ty && (q.int(if_true).is_some() || q.int(if_false).is_some()) {
        return fold_logical(cx, inst, operands);
    } else if let Some(inverse) = q.match_not(condition) {
        cx.replace_operand(inst, 0, inverse);
        cx.set_operand(inst, 1, if_false);
        cx.set_operand(inst, 2, if_true);
        swap_branch_weights(cx, inst);
        return Fold::changed("InvertedCondition");
    }
    // A pointer that equals null has at least the provenance of null.
    if let Some((predicate @ (Eq | Ne), pointer, null)) = q.icmp(condition)
        && ty.is_ptr()
        && q.is_zero(null)
        && [if_true, if_false] == if predicate == Eq { [null, pointer] } else { [pointer, null] }
    {
        return Fold::replace("RedundantSpecialCase", pointer);
    }
    let is_integer: bool = q.module.scalar_type(ty).is_int() && q.ty(condition) == q.module.with_scalar(ty, Type::I1);
    let integer_fold: Option<Fold> = is_integer
        .then(|| {
            fold_to_extension(cx, operands)
                .or_else(|| fold_compared_arms(cx, operands))
                .or_else(|| fold_equality_condition(cx, inst, operands))
                .or_else(|| super::three_way::fold_to_intrinsic(cx, inst))
        })
        .flatten();
    integer_fold.or_else(|| fold_same_operation(cx, inst, operands))
}

/// Folds a `select` of `i1` with a constant arm. The canonical forms are `c ? x : false` and `c ? true : x`.
fn fold_logical(cx: &mut FoldCx<'_>, inst: Inst, [condition, if_true, if_false]: [Value; 3]) -> Option<Fold> {
    let q = cx.query();
    let (is_and, other) = match () {
        _ if q.is_zero(if_false) => (true, if_true),
        _ if q.is_int(if_true, 1) => (false, if_false),
        _ => {
            let inverse: Value = cx.not(condition);
            return Fold::replace("LogicalForm", cx.emit_select_like(inst.into(), true, [inverse, if_false, if_true]));
        }
    };
    // If `other` is `poison` only when `condition` is, the operation needs no `select`.
    let compared: &[Value] = match q.function.defining_op(condition) {
        Some((Op::ICmp(_), operands)) if !operands[1].is_constant() || q.is_well_defined(operands[1], &[]) => operands,
        _ => &[],
    };
    let is_bitwise: bool = q.is_well_defined(other, compared);
    super::boolean::fold_comparison_pair(cx, is_and, true, [condition, other]).or_else(|| {
        is_bitwise.then(|| Fold::replace("BitwiseLogic", cx.binary(if is_and { And } else { Or }, condition, other)))?
    })
}

/// c ? 1 : 0 -> zext c, c ? -1 : 0 -> sext c, and the same with an inverted condition
fn fold_to_extension(cx: &mut FoldCx<'_>, [condition, if_true, if_false]: [Value; 3]) -> Option<Fold> {
    let q = cx.query();
    let (a, b) = (q.int(if_true)?, q.int(if_false)?);
    let (non_zero, is_inverted) = if b.is_zero() { (a, false) } else { a.is_zero().then_some((b, true))? };
    (non_zero.is_one() || non_zero.is_all_ones()).then_some(())?;
    let flag: Value = match is_inverted {
        true if is_free_to_invert(q, condition) => emit_inverse(cx, condition),
        true => cx.not(condition),
        false => condition,
    };
    let ty: Type = cx.ty(if_true);
    Fold::replace("SelectIsExtension", cx.resize(flag, ty, !non_zero.is_one()))
}

/// Returns whether `x predicate bound` differs from `x predicate other` at most where `x` equals `other`.
fn is_equivalent_bound(q: Query<'_>, predicate: IntPredicate, bound: Value, other: Value) -> bool {
    let Some((bound, other)) = q.int(bound).zip(q.int(other)) else { return bound == other };
    let op = if matches!(predicate, Ult | Slt | Uge | Sge) { Sub } else { Add };
    bound == other
        || bound.bits() > 1
            && compute_checked(op, predicate.is_signed(), &bound, &ApInt::new(bound.bits(), 1)) == Some(other)
}

/// Recognises minima, maxima, `abs` and `usub.sat`.
fn fold_compared_arms(cx: &mut FoldCx<'_>, [condition, if_true, if_false]: [Value; 3]) -> Option<Fold> {
    let (q, ty) = (cx.query(), cx.ty(if_true));
    let (predicate, a, b) = q.icmp(condition).filter(|found| !found.0.is_equality() && q.ty(found.1) == ty)?;
    let forms = [(predicate, a, b), (predicate.swapped(), b, a)].into_iter().flat_map(|(predicate, x, bound)| {
        [(predicate, x, bound, if_true, if_false), (predicate.inverse(), x, bound, if_false, if_true)]
    });
    // Each form is `x predicate bound ? selected : other`.
    for (predicate, x, bound, selected, other) in forms {
        if selected == x && is_equivalent_bound(q, predicate, bound, other) {
            let minimum: Intrinsic = if predicate.is_signed() { Intrinsic::SMIN } else { Intrinsic::UMIN };
            let is_minimum: bool = matches!(predicate, Ult | Ule | Slt | Sle);
            let intrinsic: Intrinsic = if is_minimum { minimum } else { classify_int_min_max(minimum)?.1 };
            // A `poison` lane of a constant arm must not spread to the lanes that select `x`.
            let other: Value = q.int(other).map_or(other, |constant| cx.create_int(ty, constant));
            return Fold::replace("MinMax", cx.intrinsic(intrinsic, &[ty], &[x, other]));
        } else if selected == x
            && matches!(predicate, Sgt | Sge)
            && q.match_neg(other) == Some(x)
            && is_equivalent_bound(q, predicate, bound, q.module.zero(ty))
        {
            let is_minimum_poison: bool = q.flags(other).contains(NSW);
            return Fold::replace("Abs", cx.intrinsic(Intrinsic::ABS, &[ty], &[x, is_minimum_poison.into()]));
        } else if matches!(predicate, Ugt | Uge) && q.is_zero(other) {
            let subtrahend: Option<Value> = match q.match_with_int(Add, selected) {
                Some((minuend, offset)) => (minuend == x).then(|| cx.create_int(ty, -&offset)),
                None => q.binary(Sub, selected).filter(|&[minuend, _]| minuend == x).map(|[_, y]| y),
            };
            if let Some(y) = subtrahend.filter(|&y| is_equivalent_bound(q, predicate, bound, y)) {
                return Fold::replace("SaturatingSub", cx.intrinsic(Intrinsic::USUB_SAT, &[ty], &[x, y]));
            }
        }
    }
    None
}

/// Folds `x == C ? a : b` by substituting `C` for `x` in an arm.
fn fold_equality_condition(cx: &mut FoldCx<'_>, inst: Inst, operands: [Value; 3]) -> Option<Fold> {
    let (q, ty) = (cx.query(), cx.ty(inst));
    let (predicate, x, constant) = q.icmp(operands[0]).filter(|found| found.0.is_equality() && ty.is_int())?;
    let number: ApInt = q.int(constant)?;
    let equal_index: usize = if predicate == Eq { 1 } else { 2 };
    let (if_equal, if_unequal) = (operands[equal_index], operands[3 - equal_index]);
    let evaluate_at_constant = |arm: Value| match q.function.defining_op(arm) {
        _ if arm == x => Some(constant),
        Some((op @ Op::Binary(binary), &[a, b])) if a == x && !is_division(binary) && q.int(b).is_some() => {
            q.fold_constants(op, NO_FLAGS, ty, &[constant, b])
        }
        Some((op @ Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc), &[a])) if a == x => {
            q.fold_constants(op, NO_FLAGS, ty, &[constant])
        }
        _ => None,
    };
    if let Some(value) = evaluate_at_constant(if_equal) {
        cx.replace_operand(inst, equal_index, value);
        return Fold::changed("KnownArm");
    } else if evaluate_at_constant(if_unequal) == Some(if_equal) {
        if let Some(arm) = if_unequal.as_inst().filter(|_| if_unequal != x) {
            cx.set_flags(arm, NO_FLAGS);
        }
        return Fold::replace("RedundantSpecialCase", if_unequal);
    } else if if_unequal == x && number.is_zero() && q.is_int(if_equal, 1) {
        return Fold::replace("MinMax", cx.intrinsic(Intrinsic::UMAX, &[ty], &[x, if_equal]));
    }
    // x == 0 ? W : count(x) -> count(x)
    let (intrinsic @ (Intrinsic::CTLZ | Intrinsic::CTTZ), &[counted, _]) = q.match_intrinsic_call(if_unequal)? else {
        return None;
    };
    (counted == x && number.is_zero() && q.uint(if_equal) == Some(number.bits().into())).then_some(())?;
    Fold::replace("RedundantSpecialCase", cx.intrinsic(intrinsic, &[ty], &[x, Value::FALSE]))
}

fn is_stack_address(q: Query<'_>, pointer: Value) -> bool {
    matches!(q.function.defining_op(q.underlying_object(pointer)), Some((Op::Alloca(_), _)))
}

/// c ? f(x, a) : f(x, b) -> f(x, c ? a : b)
fn fold_same_operation(cx: &mut FoldCx<'_>, inst: Inst, [condition, if_true, if_false]: [Value; 3]) -> Option<Fold> {
    let (q, ty) = (cx.query(), cx.ty(inst));
    let ((op, first), (other_op, second)) = (q.function.defining_op(if_true)?, q.function.defining_op(if_false)?);
    (op == other_op && q.ty(condition) == Type::I1 && q.has_one_use(if_true) && q.has_one_use(if_false))
        .then_some(())?;
    let flags: InstFlags = q.flags(if_true) & q.flags(if_false);
    let (mut operands, index, other): ([Value; 2], usize, Value) = match (op, first, second) {
        (Op::Binary(binary), ..) if is_division(binary) => return None,
        (Op::Cast(_), &[a], &[b]) if q.ty(a) == q.ty(b) && q.ty(a).is_int() => ([a, a], 0, b),
        (Op::Binary(_), &[a, x], &[b, y]) if x == y => ([a, x], 0, b),
        // A `select` of stack slots would prevent their promotion.
        (Op::Gep(_), &[a, x], &[b, y])
            if x == y && ty.is_ptr() && !is_stack_address(q, a) && !is_stack_address(q, b) =>
        {
            ([a, x], 0, b)
        }
        (Op::Binary(_), &[x, a], &[y, b]) if x == y => ([x, a], 1, b),
        _ => return None,
    };
    let operand_count: usize = first.len();
    operands[index] = cx.emit_select_like(inst.into(), false, [condition, operands[index], other]);
    Fold::replace("CommonOperation", cx.fold_or_create_inst(op, flags, ty, &operands[..operand_count]))
}
