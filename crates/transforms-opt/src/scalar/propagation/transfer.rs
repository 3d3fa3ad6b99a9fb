//! The range of an instruction's result, given those of its operands. A range holds unless the value is poison.

use ir_analysis::{Query, classify_int_min_max, get_checked_operation};
use ir_core::{BinaryOp, CastOp, Inst, InstFlags, IntPredicate, Intrinsic, Module, Op, Type, Value};

use super::range::{Interval, Range, get_limits};

/// The signedness of each interpretation of an integer, and the flag that excludes its overflow.
pub(super) const WRAP_FLAGS: [(bool, InstFlags); 2] = [(false, InstFlags::NUW), (true, InstFlags::NSW)];

pub(super) fn get_wrap_flag(is_signed: bool) -> InstFlags {
    WRAP_FLAGS[usize::from(is_signed)].1
}

/// Returns the width of `ty`, if it is an integer type that a [`Range`] can represent.
#[inline]
pub(super) fn get_range_bits(ty: Type) -> Option<u32> {
    ty.int_bits().filter(|&bits| bits <= 64)
}

/// Returns the range of the integer `constant`. It is full for `undef` and for a constant expression.
#[inline]
pub(super) fn get_constant_range(module: &Module, constant: Value) -> Option<Range> {
    if let Some((ty, number)) = constant.as_small_int() {
        return Some(Range::constant(ty.int_bits()?, number));
    }
    let bits: u32 = get_range_bits(module.type_of(constant))?;
    Some(module.as_i64(constant).map_or(Range::full(bits), |number| Range::constant(bits, number)))
}

/// Returns the range that the attributes or metadata of the integer `value` of width `bits` allow.
pub(super) fn get_declared_range(query: Query<'_>, value: Value, bits: u32) -> Range {
    query.get_declared_range(value).and_then(|range| Range::from_int_range(&range)).unwrap_or(Range::full(bits))
}

/// Matches `value` against a call of a `with.overflow` intrinsic. Returns its operation, signedness and operands.
pub(super) fn match_overflow_call(query: Query<'_>, value: Value) -> Option<(BinaryOp, bool, [Value; 2])> {
    let (intrinsic, args) = query.match_intrinsic_call(value).filter(|_| query.ty(value).is_struct())?;
    get_checked_operation(intrinsic).map(|(op, is_signed)| (op, is_signed, [args[0], args[1]]))
}

/// Computes the range of `inst`, an integer of width `bits`, from the ranges that `get_range` returns for its operands.
pub(super) fn compute_range(
    query: Query<'_>,
    inst: Inst,
    bits: u32,
    get_range: impl Fn(Value) -> Option<Range>,
) -> Option<Range> {
    let flags: InstFlags = query.function.flags(inst);
    match (query.function.op(inst), query.function.operands(inst)) {
        (Op::Binary(op), &[left, right]) => compute_binary_range(op, flags, get_range(left)?, get_range(right)?),
        (Op::Cast(op @ (CastOp::ZExt | CastOp::SExt | CastOp::Trunc)), &[source]) => {
            compute_cast_range(op, flags, get_range(source)?, bits)
        }
        (Op::ICmp(predicate), &[left, right]) => {
            get_range(left)?.compare(predicate, get_range(right)?).map(|result| Range::constant(1, result.into()))
        }
        (Op::Select, &[condition, if_true, if_false]) => match get_range(condition)?.as_constant() {
            Some(number) => get_range(if number == 0 { if_false } else { if_true }),
            None => Some(get_range(if_true)?.union_with(get_range(if_false)?)),
        },
        (Op::Call(_), _) => {
            let (intrinsic, args) = query.match_intrinsic_call(inst.into())?;
            compute_intrinsic_range(intrinsic, bits, |index| get_range(*args.get(index)?))
        }
        _ => None,
    }
}

/// Computes the range of `left op right`. `None` if nothing is known.
pub(super) fn compute_binary_range(op: BinaryOp, flags: InstFlags, left: Range, right: Range) -> Option<Range> {
    use BinaryOp::*;
    let bits: u32 = left.bits;
    let unsigned = |low: u64, high: u64| Range::from_interval(bits, false, (low.into(), high.into()));
    let fill_low_bits = |value: u64| u64::MAX.checked_shr(value.leading_zeros()).unwrap_or(0);
    match (op, left.as_constant().zip(right.as_constant())) {
        (Add | Sub | Mul | Shl, _) => {
            let [as_unsigned, as_signed] = WRAP_FLAGS.map(|(is_signed, flag)| {
                let bounds: Interval = left.compute_exact_bounds(op, is_signed, right);
                match flags.contains(flag) {
                    true => Range::from_interval(bits, is_signed, bounds),
                    false => Some(Range::from_wrapping_interval(bits, bounds)),
                }
            });
            as_unsigned?.intersect_with(as_signed?)
        }
        (And, Some((a, b))) => Some(Range::constant(bits, a & b)),
        (Or, Some((a, b))) => Some(Range::constant(bits, a | b)),
        (Xor, Some((a, b))) => Some(Range::constant(bits, a ^ b)),
        (And, _) => unsigned(0, left.umax.min(right.umax)),
        (Or, _) => unsigned(left.umin.max(right.umin), fill_low_bits(left.umax | right.umax)),
        (Xor, _) if right.as_constant() == Some(-1) => Some(Range {
            umin: !left.umax & right.umax,
            umax: !left.umin & right.umax,
            smin: !left.smax,
            smax: !left.smin,
            bits,
        }),
        (Xor, _) if right.as_constant() == Some(Range::full(bits).smin) => {
            compute_binary_range(Add, flags, left, right)
        }
        (Xor, _) => unsigned(0, fill_low_bits(left.umax | right.umax)),
        (UDiv, _) => unsigned(left.umin / right.umax.max(1), left.umax / right.umin.max(1)),
        (URem, _) if left.umax < right.umin => Some(left),
        (URem, _) => unsigned(0, left.umax.min(right.umax.checked_sub(1)?)),
        (SDiv, _) if right.smin > 0 => {
            let divide = |dividend: i64| [right.smin, right.smax].map(|divisor| i128::from(dividend / divisor));
            let (lows, highs) = (divide(left.smin), divide(left.smax));
            Range::from_interval(bits, true, (lows[0].min(lows[1]), highs[0].max(highs[1])))
        }
        (SRem, _) => {
            let limit: i128 = i128::from(right.smin.unsigned_abs().max(right.smax.unsigned_abs())) - 1;
            Range::from_interval(
                bits,
                true,
                (i128::from(left.smin.min(0)).max(-limit), i128::from(left.smax.max(0)).min(limit)),
            )
        }
        (LShr, _) => {
            let [least, greatest] = right.get_shift_amounts();
            unsigned(left.umin >> greatest, left.umax >> least)
        }
        (AShr, _) => {
            let [least, greatest] = right.get_shift_amounts();
            let (low, high) =
                ((left.smin >> least).min(left.smin >> greatest), (left.smax >> least).max(left.smax >> greatest));
            Range::from_interval(bits, true, (low.into(), high.into()))
        }
        _ => None,
    }
}

/// Computes the range of the `zext`, `sext` or `trunc` of `source` to the width `bits`.
pub(super) fn compute_cast_range(op: CastOp, flags: InstFlags, source: Range, bits: u32) -> Option<Range> {
    let convert = |is_signed: bool| match flags.contains(get_wrap_flag(is_signed)) {
        true => Range::from_interval(bits, is_signed, source.get_bounds(is_signed)),
        false => Some(Range::from_wrapping_interval(bits, source.get_bounds(is_signed))),
    };
    match op {
        CastOp::ZExt if flags.contains(InstFlags::NNEG) => {
            Range::from_interval(bits, false, (source.umin.into(), source.smax.into()))
        }
        CastOp::ZExt => convert(false),
        // Sign extension preserves the unsigned order too.
        CastOp::SExt => {
            let extend = |bound: u64| Range::constant(bits, Range::constant(source.bits, bound as i64).smin).umin;
            Some(Range { bits, umin: extend(source.umin), umax: extend(source.umax), ..source })
        }
        _ => convert(false)?.intersect_with(convert(true)?),
    }
}

fn compute_intrinsic_range(
    intrinsic: Intrinsic,
    bits: u32,
    get_argument: impl Fn(usize) -> Option<Range>,
) -> Option<Range> {
    let first: Range = get_argument(0)?;
    if let Some((predicate, _)) = classify_int_min_max(intrinsic) {
        let second: Range = get_argument(1)?;
        return first.union_with(second).constrain(predicate, first)?.constrain(predicate, second);
    } else if let Some((op @ (BinaryOp::Add | BinaryOp::Sub), is_signed)) = get_checked_operation(intrinsic) {
        let ((low, high), (least, greatest)) =
            (first.compute_exact_bounds(op, is_signed, get_argument(1)?), get_limits(bits, is_signed));
        return Range::from_interval(bits, is_signed, (low.clamp(least, greatest), high.clamp(least, greatest)));
    }
    let count_leading_zeros = |value: u64| i128::from(value.leading_zeros() + bits - 64);
    let interval: Interval = match intrinsic {
        Intrinsic::CTPOP => ((first.umin > 0).into(), i128::from(bits) - count_leading_zeros(first.umax)),
        Intrinsic::CTLZ | Intrinsic::CTTZ => {
            let least: u64 = first.umin.max(get_argument(1)?.umin);
            match intrinsic {
                Intrinsic::CTLZ => (count_leading_zeros(first.umax), count_leading_zeros(least)),
                _ if least == 0 => (0, bits.into()),
                _ => (0, i128::from(bits) - 1 - count_leading_zeros(first.umax)),
            }
        }
        Intrinsic::ABS => {
            let greatest: i128 = first.smin.unsigned_abs().max(first.smax.unsigned_abs()).into();
            ((first.umin > 0).into(), greatest.min(get_limits(bits, get_argument(1)?.umin > 0).1))
        }
        Intrinsic::UCMP | Intrinsic::SCMP => {
            let (second, is_signed) = (get_argument(1)?, intrinsic == Intrinsic::SCMP);
            let ((low, high), (other_low, other_high)) = (first.get_bounds(is_signed), second.get_bounds(is_signed));
            return Range::from_interval(bits, true, (low.cmp(&other_high) as i128, high.cmp(&other_low) as i128));
        }
        _ => return None,
    };
    Range::from_interval(bits, false, interval)
}

/// Returns `predicate` for operands of the same sign, as `is_signed` or unsigned.
pub(super) fn convert_signedness(predicate: IntPredicate, is_signed: bool) -> IntPredicate {
    use IntPredicate::*;
    let forms: [IntPredicate; 2] = match predicate {
        Eq | Ne => return predicate,
        Ult | Slt => [Ult, Slt],
        Ule | Sle => [Ule, Sle],
        Ugt | Sgt => [Ugt, Sgt],
        Uge | Sge => [Uge, Sge],
    };
    forms[usize::from(is_signed)]
}
