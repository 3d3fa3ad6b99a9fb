//! Folds of `bswap`, `bitreverse` and the funnel shifts.

use ir_analysis::{Candidate, Fold, FoldCx};
use ir_core::BinaryOp::*;
use ir_core::{ApInt, CastOp, Intrinsic, Op, Value};

pub(super) fn fold_reversal(cx: &mut FoldCx<'_>, call: &Candidate, intrinsic: Intrinsic) -> Option<Fold> {
    let (q, x) = (cx.query(), call.args[0]);
    let (bits, unit) = (q.width(x), if intrinsic == Intrinsic::BSWAP { 8 } else { 1 });
    if let Some(wide) = q.cast(CastOp::Trunc, x).and_then(|wide| q.match_intrinsic_operand(intrinsic, wide)) {
        let excess = q.width(wide) - bits;
        let top = cx.binary_imm(LShr, wide, excess.into());
        return Fold::replace("TopOfReversed", cx.resize(top, call.ty, false));
    }
    match q.function.defining_op(x).filter(|found| matches!(found.0, Op::Binary(_)) && q.has_one_use(x)) {
        // r(r(a) op b) -> a op r(b)
        Some((Op::Binary(op @ (And | Or | Xor)), _)) => {
            let inner = |reversed| q.match_intrinsic_operand(intrinsic, reversed).filter(|_| q.has_one_use(reversed));
            if let Some((a, b)) = q.match_commutative(op, x).find_map(|[a, b]| Some((inner(a)?, b))) {
                let b = cx.intrinsic(intrinsic, &[call.ty], &[b]);
                return Fold::replace("ReversedLogic", cx.binary(op, a, b));
            }
        }
        // r(r(a) << n) -> a >> n, if n is a multiple of the reversed unit
        Some((Op::Binary(op @ (Shl | LShr)), &[reversed, amount])) => {
            let source = q.match_intrinsic_operand(intrinsic, reversed);
            if let Some(source) = source.filter(|_| q.known_bits(amount).max().trailing_zeros() >= u32::ilog2(unit)) {
                return Fold::replace("ReversedShift", cx.binary(if op == Shl { LShr } else { Shl }, source, amount));
            }
        }
        _ => {}
    }
    // If only one byte or bit can be nonzero or is demanded, the reversal is a shift.
    let single_unit_shift = |mask: ApInt| {
        let [below, above] = [mask.trailing_zeros(), mask.leading_zeros()].map(|zeros| zeros / unit * unit);
        (below + unit + above == bits).then_some(i64::from(above) - i64::from(below))
    };
    let left = single_unit_shift(q.known_bits(x).max())
        .or_else(|| single_unit_shift(q.demanded_bits(call.inst)).map(|right| -right))?;
    Fold::replace("ReversedUnit", cx.binary_imm(if left > 0 { Shl } else { LShr }, x, left.abs()))
}

pub(super) fn fold_funnel_shift(cx: &mut FoldCx<'_>, call: &Candidate, intrinsic: Intrinsic) -> Option<Fold> {
    let (q, module, &[high, low, amount]) = (cx.query(), cx.module, call.args.first_chunk()?);
    let bits = q.width(high);
    let is_zero_or_undef = |value| q.is_zero(value) || module.is_undef_or_poison(value);
    let (is_high_zero, is_low_zero) = (is_zero_or_undef(high), is_zero_or_undef(low));
    if q.int(amount).is_none() && q.constant_lanes(amount).is_none() {
        return bits.is_power_of_two().then(|| fold_variable_funnel_shift(cx, call, intrinsic, is_low_zero))?;
    }
    let width = module.const_int(call.ty, bits.into());
    let reduced = cx.binary(URem, amount, width);
    if reduced != amount {
        cx.set_argument(2, reduced);
        return Fold::changed("ReducedAmount");
    } else if !cx.query().is_non_zero(amount) {
        return None;
    }
    let right_amount = cx.binary(Sub, width, amount);
    if intrinsic == Intrinsic::FSHR {
        return Fold::replace("FunnelToLeft", cx.intrinsic(Intrinsic::FSHL, &[call.ty], &[high, low, right_amount]));
    }
    let q = cx.query();
    let (left, demanded) = (q.uint(amount).map(|left| left as u32), q.demanded_bits(call.inst));
    let is_undemanded = |part: Option<ApInt>| part.is_some_and(|part| (&part & &demanded).is_zero());
    if is_low_zero || is_undemanded(left.map(|left| q.known_bits(low).max().lshr(bits - left))) {
        Fold::replace("HalfFunnel", cx.binary(Shl, high, amount))
    } else if is_high_zero || is_undemanded(left.map(|left| q.known_bits(high).max().shl(left))) {
        Fold::replace("HalfFunnel", cx.binary(LShr, low, right_amount))
    } else if high == low && bits == 16 && left == Some(8) {
        Fold::replace("RotateIsSwap", cx.intrinsic(Intrinsic::BSWAP, &[call.ty], &[high]))
    } else {
        None
    }
}

/// Folds a funnel shift by a variable amount. The width must be a power of two, so that only the amount's low bits
/// matter.
fn fold_variable_funnel_shift(
    cx: &mut FoldCx<'_>,
    call: &Candidate,
    intrinsic: Intrinsic,
    is_low_zero: bool,
) -> Option<Fold> {
    let (q, [high, low, amount]): (_, [Value; 3]) = (cx.query(), *call.args.first_chunk()?);
    let (bits, is_left) = (q.width(high), intrinsic == Intrinsic::FSHL);
    if let Some(negated) = q.match_neg(amount).filter(|_| high == low) {
        let opposite = if is_left { Intrinsic::FSHR } else { Intrinsic::FSHL };
        return Fold::replace("OppositeRotate", cx.intrinsic(opposite, &[call.ty], &[high, low, negated]));
    } else if is_left && is_low_zero {
        let amount = cx.binary_imm(And, amount, i64::from(bits) - 1);
        return Fold::replace("HalfFunnel", cx.binary(Shl, high, amount));
    }
    let simpler = q.simplify_demanded_bits(amount, &ApInt::low_bits(bits, bits.ilog2()))?;
    cx.set_argument(2, simpler);
    Fold::changed("ReducedAmount")
}
