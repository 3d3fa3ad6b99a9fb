//! Folds of integer addition, subtraction, multiplication and division.

use ir_analysis::{Fold, FoldCx};
use ir_core::BinaryOp::*;
use ir_core::{ApInt, CastOp, InstFlags, IntPredicate, Value};

use super::emit::{EXACT, Emit, NO_FLAGS, NSW, NUW, select_flags};
use super::patterns::{
    BinaryInst, Patterns, compute_checked, divide_exactly, filter_no_wrap_flags, get_no_wrap_flag, truncate_losslessly,
};

pub(super) fn fold_add(cx: &mut FoldCx<'_>, add: &BinaryInst) -> Option<Fold> {
    if let Some(constant) = &add.constant {
        return fold_add_constant(cx, add, constant);
    } else if add.left == add.right {
        return Fold::replace("Doubled", cx.emit_shift(Shl, add.flags, add.left, 1));
    }
    let q = cx.query();
    for [a, b] in add.get_operand_orders() {
        if let Some(negated) = q.match_neg(b) {
            let flags: InstFlags = add.flags & q.flags(b) & NSW;
            return Fold::replace("AddOfNegated", cx.binary_with(Sub, flags, a, negated));
        } else if let Some(([x, y], [other_y, z])) = q.binary(Sub, a).zip(q.binary(Sub, b))
            && y == other_y
        {
            return Fold::replace("CancelledTerm", cx.binary(Sub, x, z));
        }
    }
    fold_common_factor(cx, add).or_else(|| fold_two_offsets(cx, add))
}

fn fold_add_constant(cx: &mut FoldCx<'_>, add: &BinaryInst, constant: &ApInt) -> Option<Fold> {
    let q = cx.query();
    if let Some((x, offset, flags)) = q.match_offset(add.left) {
        let flags: InstFlags = filter_no_wrap_flags(add.flags & flags, Add, &offset, constant);
        return Fold::replace("MergedConstants", cx.emit_binary_int(Add, flags, x, &offset + constant));
    }
    // (C1 - x) + C2 -> (C1 + C2) - x, where ~x is -1 - x
    let difference = q.binary(Sub, add.left).and_then(|[minuend, x]| Some((q.int(minuend)?, x)));
    if let Some((minuend, x)) = difference.or_else(|| Some((ApInt::all_ones(add.bits), q.match_not(add.left)?))) {
        let sum: Value = cx.create_int(add.ty, &minuend + constant);
        return Fold::replace("MergedConstants", cx.binary(Sub, sum, x));
    }
    // ext(x + C1) + C2 -> ext(x) + (C1 + C2), if the inner sum does not wrap
    let (narrow, signed) = q.match_extension(add.left).filter(|_| q.has_one_use(add.left))?;
    let (x, offset, _) = q.match_offset(narrow).filter(|found| found.2.contains(get_no_wrap_flag(signed)))?;
    let sum: ApInt = &super::patterns::resize_int(&offset, add.bits, signed) + constant;
    (sum.is_zero() || q.has_one_use(narrow)).then_some(())?;
    let wide: Value = cx.resize(x, add.ty, signed);
    Fold::replace("MergedConstants", cx.emit_binary_int(Add, NO_FLAGS, wide, sum))
}

/// x * C1 op x * C2 -> x * (C1 op C2), for `add` and `sub`. A factor may be an implicit one.
fn fold_common_factor(cx: &mut FoldCx<'_>, sum: &BinaryInst) -> Option<Fold> {
    let q = cx.query();
    let split_factor = |value: Value| match q.match_scaled(value).filter(|_| q.has_one_use(value)) {
        Some((x, factor, _)) => (x, factor),
        None => (value, ApInt::new(sum.bits, 1)),
    };
    let ((x, first), (y, second)) = (split_factor(sum.left), split_factor(sum.right));
    (x == y).then_some(())?;
    let factor: ApInt = if sum.op == Add { &first + &second } else { &first - &second };
    Fold::replace("CommonFactor", cx.emit_binary_int(Mul, NO_FLAGS, x, factor))
}

/// (x + C1) op (y + C2) -> (x op y) + (C1 op C2), for `add` and `sub`
fn fold_two_offsets(cx: &mut FoldCx<'_>, sum: &BinaryInst) -> Option<Fold> {
    let q = cx.query();
    let ((x, first, _), (y, second, _)) = (q.match_offset(sum.left)?, q.match_offset(sum.right)?);
    let offset: ApInt = if sum.op == Add { &first + &second } else { &first - &second };
    (offset.is_zero() || x == y && sum.op == Sub || q.has_one_use(sum.left) && q.has_one_use(sum.right))
        .then_some(())?;
    let variable: Value = cx.binary(sum.op, x, y);
    Fold::replace("MergedConstants", cx.emit_binary_int(Add, NO_FLAGS, variable, offset))
}

pub(super) fn fold_sub(cx: &mut FoldCx<'_>, sub: &BinaryInst) -> Option<Fold> {
    let (q, left, right) = (cx.query(), sub.left, sub.right);
    if let Some(constant) = &sub.constant {
        let flags: InstFlags = select_flags(*constant != ApInt::signed_min(sub.bits), sub.flags & NSW);
        return Fold::replace("AddOfNegated", cx.emit_binary_int(Add, flags, left, -constant));
    } else if let Some(negated) = q.match_neg(right) {
        let flags: InstFlags = sub.flags & q.flags(right) & NSW;
        return Fold::replace("SubOfNegated", cx.binary_with(Add, flags, left, negated));
    } else if let Some(minuend) = q.int(left) {
        return fold_sub_from_constant(cx, sub, &minuend);
    }
    // x - (x + y) -> -y, and (x - y) - x -> -y
    let added = q.match_commutative(Add, right).find(|&[x, _]| x == left);
    if let Some([_, y]) = added.or_else(|| q.binary(Sub, left).filter(|&[x, _]| x == right)) {
        return Fold::replace("CancelledTerm", cx.emit_neg(NO_FLAGS, y));
    }
    // (x + a) - (x + b) -> a - b, and (x - b) - (x - a) -> a - b
    let of_sums = q
        .match_commutative(Add, left)
        .find_map(|[x, a]| q.match_commutative(Add, right).find(|&[other_x, _]| other_x == x).map(|[_, b]| [a, b]));
    let of_differences = || match (q.binary(Sub, left)?, q.binary(Sub, right)?) {
        ([x, b], [other_x, a]) | ([a, x], [b, other_x]) if x == other_x => Some([a, b]),
        _ => None,
    };
    if let Some([a, b]) = of_sums.or_else(of_differences).or_else(|| Some([q.match_not(right)?, q.match_not(left)?])) {
        return Fold::replace("CancelledTerm", cx.binary(Sub, a, b));
    } else if let Some((_, mask)) = q.match_with_int(And, right).filter(|found| found.0 == left) {
        return Fold::replace("RemainingBits", cx.emit_binary_int(And, NO_FLAGS, left, !&mask));
    }
    super::address::fold_pointer_difference(cx, sub)
        .or_else(|| fold_common_factor(cx, sub))
        .or_else(|| fold_two_offsets(cx, sub))
        .or_else(|| super::three_way::fold_to_intrinsic(cx, sub.inst))
}

fn fold_sub_from_constant(cx: &mut FoldCx<'_>, sub: &BinaryInst, minuend: &ApInt) -> Option<Fold> {
    let q = cx.query();
    if minuend.is_all_ones() {
        return Fold::replace("SubIsNot", cx.not(sub.right));
    } else if let Some((x, offset, _)) = q.match_offset(sub.right) {
        let difference: Value = cx.create_int(sub.ty, minuend - &offset);
        return Fold::replace("MergedConstants", cx.binary(Sub, difference, x));
    } else if let Some(x) = q.match_not(sub.right) {
        return Fold::replace(
            "MergedConstants",
            cx.emit_binary_int(Add, NO_FLAGS, x, minuend + &ApInt::new(sub.bits, 1)),
        );
    }
    let [a, b] = q.binary(Sub, sub.right)?;
    if let Some(inner) = q.int(a) {
        return Fold::replace("MergedConstants", cx.emit_binary_int(Add, NO_FLAGS, b, minuend - &inner));
    }
    let flags: InstFlags = sub.flags & q.flags(sub.right) & NSW;
    (minuend.is_zero() && q.has_one_use(sub.right)).then_some(())?;
    Fold::replace("NegatedDifference", cx.binary_with(Sub, flags, b, a))
}

pub(super) fn fold_mul(cx: &mut FoldCx<'_>, mul: &BinaryInst) -> Option<Fold> {
    let q = cx.query();
    let Some(factor) = &mul.constant else {
        if let Some((a, b)) = q.match_neg(mul.left).zip(q.match_neg(mul.right)) {
            return Fold::replace("SignsCancel", cx.binary(Mul, a, b));
        }
        // x * (1 << n) -> x << n
        let (x, amount) = mul.get_operand_orders().into_iter().find_map(|[x, power]| {
            q.binary(Shl, power).filter(|&[one, _]| q.is_int(one, 1)).map(|[_, amount]| (x, amount))
        })?;
        return Fold::replace("MulIsShift", cx.binary_with(Shl, mul.flags & NUW, x, amount));
    };
    if factor.is_power_of_two() {
        let flags: InstFlags = mul.flags - select_flags(factor.is_negative(), NSW);
        return Fold::replace("MulIsShift", cx.emit_shift(Shl, flags, mul.left, factor.trailing_zeros()));
    } else if factor.is_all_ones() {
        return Fold::replace("MulIsNegation", cx.emit_neg(mul.flags & NSW, mul.left));
    }
    fold_scaled(cx, mul.left, factor, mul.flags)
}

/// Folds `operand * factor` with the no-wrap `flags`, which is a `mul` or a `shl`.
pub(super) fn fold_scaled(cx: &mut FoldCx<'_>, operand: Value, factor: &ApInt, flags: InstFlags) -> Option<Fold> {
    let q = cx.query();
    if let Some((x, inner, inner_flags)) = q.match_scaled(operand) {
        let flags: InstFlags = filter_no_wrap_flags(flags & inner_flags, Mul, &inner, factor);
        return Fold::replace("MergedConstants", cx.emit_binary_int(Mul, flags, x, &inner * factor));
    }
    let (x, divisor, signed) = q.match_quotient(operand).filter(|_| q.flags(operand).contains(EXACT))?;
    let quotient: ApInt = divide_exactly(factor, &divisor, signed)?;
    Fold::replace("CancelledFactor", cx.emit_binary_int(Mul, flags & get_no_wrap_flag(signed), x, quotient))
}

/// (x * C1) / C2 -> x * (C1 / C2), if the product does not wrap and `divisor` divides `C1`
pub(super) fn fold_divided_product(cx: &mut FoldCx<'_>, product: Value, divisor: &ApInt, signed: bool) -> Option<Fold> {
    let flag: InstFlags = get_no_wrap_flag(signed);
    let (x, factor, _) = cx.query().match_scaled(product).filter(|found| found.2.contains(flag))?;
    let quotient: ApInt = divide_exactly(&factor, divisor, signed)?;
    Fold::replace("CancelledFactor", cx.emit_binary_int(Mul, flag, x, quotient))
}

pub(super) fn fold_unsigned_division(cx: &mut FoldCx<'_>, division: &BinaryInst) -> Option<Fold> {
    let (q, &BinaryInst { op, flags, left, right, .. }) = (cx.query(), division);
    if op == URem && q.is_power_of_two(right, true) {
        let mask: Value = cx.binary_imm(Add, right, -1);
        return Fold::replace("RemainderIsMask", cx.binary(And, left, mask));
    } else if let Some([_, amount]) = q.binary(Shl, right).filter(|&[one, _]| op == UDiv && q.is_int(one, 1)) {
        return Fold::replace("DivisionIsShift", cx.binary_with(LShr, flags, left, amount));
    } else if q.may_have_known_bits(left) && q.evaluate_icmp(IntPredicate::Ult, left, right) == Some(true) {
        return Fold::replace("SmallDividend", if op == URem { left } else { cx.module.zero(division.ty) });
    }
    let Some(divisor) = division.constant.as_ref().filter(|_| op == UDiv) else { return narrow_division(cx, division) };
    if divisor.is_power_of_two() {
        return Fold::replace("DivisionIsShift", cx.emit_shift(LShr, flags, left, divisor.trailing_zeros()));
    } else if let Some((x, inner)) = q.match_with_int(UDiv, left)
        && let Some(product) = compute_checked(Mul, false, &inner, divisor)
    {
        let flags: InstFlags = flags & q.flags(left);
        return Fold::replace("MergedConstants", cx.emit_binary_int(UDiv, flags, x, product));
    }
    fold_divided_product(cx, left, divisor, false).or_else(|| narrow_division(cx, division))
}

/// zext(x) / zext(y) -> zext(x / y), and likewise for `urem` and for a constant divisor
fn narrow_division(cx: &mut FoldCx<'_>, division: &BinaryInst) -> Option<Fold> {
    let q = cx.query();
    let x: Value = q.cast(CastOp::ZExt, division.left).filter(|_| q.has_one_use(division.left))?;
    let y: Value = match &division.constant {
        Some(divisor) => cx.create_int(q.ty(x), truncate_losslessly(divisor, q.width(x), false)?),
        None => q.cast(CastOp::ZExt, division.right).filter(|&y| q.ty(y) == q.ty(x))?,
    };
    let narrow: Value = cx.binary_with(division.op, division.flags, x, y);
    Fold::replace("NarrowDivision", cx.resize(narrow, division.ty, false))
}

pub(super) fn fold_signed_division(cx: &mut FoldCx<'_>, division: &BinaryInst) -> Option<Fold> {
    let &BinaryInst { op, flags, left, right, .. } = division;
    match &division.constant {
        Some(divisor) if divisor.is_all_ones() && op == SRem => {
            return Fold::replace("NoRemainder", cx.module.zero(division.ty));
        }
        Some(divisor) if divisor.is_all_ones() => return Fold::replace("DivisionIsNegation", cx.emit_neg(NSW, left)),
        Some(divisor) if flags.contains(EXACT) && divisor.is_power_of_two() && !divisor.is_negative() => {
            return Fold::replace("DivisionIsShift", cx.emit_shift(AShr, EXACT, left, divisor.trailing_zeros()));
        }
        Some(divisor)
            if op == SDiv
                && let Some(fold) = fold_divided_product(cx, left, divisor, true) =>
        {
            return Some(fold);
        }
        _ => {}
    }
    let q = cx.query();
    let is_non_negative = |operand: Value| q.known_bits(operand).is_non_negative();
    // The only negative power of two exceeds every non-negative dividend, as signed and as unsigned.
    (is_non_negative(left) && (is_non_negative(right) || q.is_power_of_two(right, true))).then_some(())?;
    Fold::replace("UnsignedDivision", cx.binary_with(if op == SDiv { UDiv } else { URem }, flags, left, right))
}
