//! Folds of overflow-checking and saturating arithmetic, `abs`, and the integer minima and maxima.

use ir_analysis::{Candidate, Fold, FoldCx, IntRange, OverflowResult, classify_int_min_max, get_checked_operation};
use ir_core::BinaryOp::*;
use ir_core::{ApInt, CastOp, InstFlags, IntPredicate, Intrinsic, Value};

fn get_no_wrap_flag(signed: bool) -> InstFlags {
    if signed { InstFlags::NSW } else { InstFlags::NUW }
}

/// Returns `a + b`, or `None` if it overflows as `signed` or unsigned.
fn checked_add(a: &ApInt, b: &ApInt, signed: bool) -> Option<ApInt> {
    (IntRange::inclusive(a, a).overflow(Add, signed, &IntRange::inclusive(b, b)) == OverflowResult::Never)
        .then(|| a + b)
}

/// sub(x, C) -> `addition`(x, -C), for a signed subtraction.
fn fold_sub_to_add(cx: &mut FoldCx<'_>, call: &Candidate, addition: Intrinsic) -> Option<Fold> {
    let (x, ty) = (call.args[0], cx.ty(call.args[0]));
    let constant = cx.query().int(call.args[1]).filter(|constant| *constant != ApInt::signed_min(constant.bits()))?;
    let negated = cx.module.splat(ty, cx.module.const_apint(-&constant));
    Fold::replace("AddOfNegated", cx.intrinsic(addition, &[ty], &[x, negated]))
}

pub(super) fn fold_with_overflow(cx: &mut FoldCx<'_>, call: &Candidate, intrinsic: Intrinsic) -> Option<Fold> {
    let (q, module, &[x, y]) = (cx.query(), cx.module, call.args.first_chunk()?);
    let ((op, signed), ty) = (get_checked_operation(intrinsic)?, cx.ty(x));
    let overflow = q.overflow(op, signed, x, y);
    if overflow != OverflowResult::Maybe {
        let never_overflows = overflow == OverflowResult::Never;
        let result =
            cx.binary_with(op, if never_overflows { get_no_wrap_flag(signed) } else { InstFlags::empty() }, x, y);
        let flag = module.splat(module.element_type(call.ty, 1)?, (!never_overflows).into());
        let pair = cx.insert_value(module.const_aggregate(call.ty, &[module.poison(ty), flag]), result, 0);
        return Fold::replace(if never_overflows { "NeverOverflows" } else { "AlwaysOverflows" }, pair);
    } else if intrinsic == Intrinsic::SSUB_WITH_OVERFLOW {
        return fold_sub_to_add(cx, call, Intrinsic::SADD_WITH_OVERFLOW);
    }
    // add(x + C1, C2) -> add(x, C1 + C2), where neither inner sum wraps
    let (inner, first) =
        q.match_binary_with_int(Add, x).filter(|_| op == Add && q.flags(x).contains(get_no_wrap_flag(signed)))?;
    let sum = module.splat(ty, module.const_apint(checked_add(&first, &q.int(y)?, signed)?));
    Fold::replace("MergedConstants", cx.intrinsic(intrinsic, &[ty], &[inner, sum]))
}

pub(super) fn fold_saturating(cx: &mut FoldCx<'_>, call: &Candidate, intrinsic: Intrinsic) -> Option<Fold> {
    let (q, module, &[x, y]) = (cx.query(), cx.module, call.args.first_chunk()?);
    let (op, signed) = get_checked_operation(intrinsic).filter(|&(op, _)| op != Shl)?;
    let (full_range, to_constant) =
        (IntRange::full(q.width(x)), |int: &ApInt| module.splat(call.ty, module.const_apint(int.clone())));
    match q.overflow(op, signed, x, y) {
        OverflowResult::Never => Fold::replace("NeverOverflows", cx.binary_with(op, get_no_wrap_flag(signed), x, y)),
        OverflowResult::AlwaysLow => Fold::replace("AlwaysOverflows", to_constant(full_range.range(signed).0)),
        OverflowResult::AlwaysHigh => Fold::replace("AlwaysOverflows", to_constant(full_range.range(signed).1)),
        OverflowResult::Maybe if intrinsic == Intrinsic::SSUB_SAT => fold_sub_to_add(cx, call, Intrinsic::SADD_SAT),
        // f(f(x, C1), C2) -> f(x, C1 + C2), if both saturate in the same direction
        OverflowResult::Maybe => {
            let &[inner, first] = q.match_intrinsic(intrinsic, x)? else { return None };
            let (first, second) = (q.int(first)?, q.int(y)?);
            let sum = checked_add(&first, &second, signed)
                .filter(|_| !signed || first.is_negative() == second.is_negative())?;
            Fold::replace("MergedConstants", cx.intrinsic(intrinsic, &[call.ty], &[inner, to_constant(&sum)]))
        }
    }
}

pub(super) fn fold_abs(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (q, &[x, flag]) = (cx.query(), call.args.first_chunk()?);
    let zero = cx.module.zero(call.ty);
    let either_sign = || {
        q.select(x)
            .and_then(|[_, a, b]| [[a, b], [b, a]].into_iter().find(|&[a, b]| q.match_neg(b) == Some(a)))
            .map(|[a, _]| a)
    };
    if let Some(source) = q.match_neg(x).or_else(either_sign) {
        cx.set_argument(0, source);
        return Fold::changed("AbsOfNegated");
    }
    let bounds = q.bounds(x);
    if !bounds.smin.is_negative() {
        return Fold::replace("KnownSign", x);
    } else if bounds.smax.is_negative() || bounds.smax.is_zero() {
        return Fold::replace(
            "KnownSign",
            cx.binary_with(Sub, if flag == Value::TRUE { InstFlags::NSW } else { InstFlags::empty() }, zero, x),
        );
    }
    let narrow = q.cast(CastOp::SExt, x).filter(|_| q.has_one_use(x))?;
    let ty = cx.ty(narrow);
    let magnitude = cx.intrinsic(Intrinsic::ABS, &[ty], &[narrow, Value::FALSE]);
    Fold::replace("NarrowAbs", cx.resize(magnitude, call.ty, false))
}

pub(super) fn fold_min_max(cx: &mut FoldCx<'_>, call: &Candidate, intrinsic: Intrinsic) -> Option<Fold> {
    let (q, module, &[x, y]) = (cx.query(), cx.module, call.args.first_chunk()?);
    let (predicate, _) = classify_int_min_max(intrinsic)?;
    if q.width(x) == 1 {
        let op = if matches!(predicate, IntPredicate::Ule | IntPredicate::Sge) { And } else { Or };
        return Fold::replace("ExtremumOfBits", cx.binary(op, x, y));
    } else if intrinsic == Intrinsic::UMIN && q.is_int(y, 1) {
        let is_set = cx.icmp(IntPredicate::Ne, x, module.zero(call.ty));
        return Fold::replace("AtMostOne", cx.resize(is_set, call.ty, false));
    } else if intrinsic == Intrinsic::SMAX
        && let Some([source, _]) = [[x, y], [y, x]].into_iter().find(|&[a, b]| q.match_neg(b) == Some(a))
    {
        return Fold::replace("MaxWithNegation", cx.intrinsic(Intrinsic::ABS, &[call.ty], &[source, Value::FALSE]));
    }
    fold_nested_min_max(cx, call, intrinsic)
}

/// m(m(x, C1), C2) -> m(x, m(C1, C2)), for a minimum or maximum of integers or of floating-point numbers.
pub(super) fn fold_nested_min_max(cx: &mut FoldCx<'_>, call: &Candidate, intrinsic: Intrinsic) -> Option<Fold> {
    let (q, &[x, second]) = (cx.query(), call.args.first_chunk()?);
    let &[inner, first] = q.match_intrinsic(intrinsic, x)? else { return None };
    let (merged, flags) = (q.fold_intrinsic(intrinsic, call.ty, &[first, second])?, q.flags(x));
    cx.fast_math &= flags;
    Fold::replace("MergedConstants", cx.intrinsic(intrinsic, &[call.ty], &[inner, merged]))
}
