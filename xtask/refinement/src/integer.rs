//! The semantics of integer instructions and intrinsics, for widths up to 64.

use std::rc::Rc;

use ir_core::{BinaryOp, CastOp, InstFlags, IntPredicate};

use crate::value::{Limit, RuntimeValue, Stop, get_mask, map_integers, map_monotonic};

pub(crate) fn sign_extend(value: u64, width: u32) -> i128 {
    i128::from((value << (64 - width)) as i64 >> (64 - width))
}

fn is_signed_value(value: i128, width: u32) -> bool {
    sign_extend(value as u64, width) == value
}

/// The result, or `None` for poison. A division must be defined.
fn compute_binary(op: BinaryOp, flags: InstFlags, width: u32, [a, b]: [u64; 2]) -> Option<u64> {
    let (mask, signed_a, signed_b) = (get_mask(width), sign_extend(a, width), sign_extend(b, width));
    let check_wrap = |unsigned: Option<u128>, signed: i128| {
        let is_poison: bool = flags.contains(InstFlags::NUW) && unsigned.is_none_or(|value| value > mask.into())
            || flags.contains(InstFlags::NSW) && !is_signed_value(signed, width);
        (!is_poison).then_some(signed as u64)
    };
    let check_exact = |result: u64, is_exact: bool| (is_exact || !flags.contains(InstFlags::EXACT)).then_some(result);
    let result: Option<u64> = match op {
        BinaryOp::Add => check_wrap(Some(u128::from(a) + u128::from(b)), signed_a + signed_b),
        BinaryOp::Sub => check_wrap(a.checked_sub(b).map(u128::from), signed_a - signed_b),
        BinaryOp::Mul => check_wrap(Some(u128::from(a) * u128::from(b)), signed_a * signed_b),
        BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr if b >= width.into() => None,
        BinaryOp::Shl => check_wrap(Some(u128::from(a) << b), signed_a << b),
        BinaryOp::LShr => check_exact(a >> b, a >> b << b == a),
        BinaryOp::AShr => check_exact((signed_a >> b) as u64, a >> b << b == a),
        BinaryOp::UDiv => check_exact(a / b, a.is_multiple_of(b)),
        BinaryOp::SDiv => check_exact((signed_a / signed_b) as u64, signed_a % signed_b == 0),
        BinaryOp::URem => Some(a % b),
        BinaryOp::SRem => Some((signed_a % signed_b) as u64),
        BinaryOp::And => Some(a & b),
        BinaryOp::Or => (a & b == 0 || !flags.contains(InstFlags::DISJOINT)).then_some(a | b),
        BinaryOp::Xor => Some(a ^ b),
        _ => unreachable!("{op:?} has no integer result"),
    };
    result.map(|result| result & mask)
}

pub(crate) fn evaluate_binary(
    op: BinaryOp,
    flags: InstFlags,
    width: u32,
    [left, right]: [&RuntimeValue; 2],
) -> Result<RuntimeValue, Stop> {
    use BinaryOp::{Add, And, LShr, Or, SDiv, SRem, Shl, Sub, UDiv, URem, Xor};
    let may_equal = |operand: &RuntimeValue, value: u64| operand.allows(&RuntimeValue::from_integer(value));
    let compute = |operands: [u64; 2]| compute_binary(op, flags, width, operands);
    Ok(match (op, left, right) {
        (UDiv | URem | SDiv | SRem, ..) if may_equal(right, 0) => return Err(Stop::Undefined("division by zero")),
        (SDiv | SRem, ..) if may_equal(left, 1 << (width - 1)) && may_equal(right, get_mask(width)) => {
            return Err(Stop::Undefined("signed division overflow"));
        }
        (And | Or, ..) => map_monotonic([left, right], compute)?,
        (Shl | LShr, _, RuntimeValue::Bits { undef: 0, .. }) if !flags.contains(InstFlags::NSW) => {
            map_monotonic([left, right], compute)?
        }
        (Add | Sub | Xor, RuntimeValue::Bits { undef: a, .. }, RuntimeValue::Bits { undef: b, .. })
            if flags.is_empty() && *a.max(b) == get_mask(width) =>
        {
            RuntimeValue::create_undef(width)
        }
        _ => map_integers([left, right], compute)?,
    })
}

/// Evaluates `trunc`, `zext` or `sext` from the width `from` to the width `to`.
pub(crate) fn evaluate_cast(
    op: CastOp,
    flags: InstFlags,
    [from, to]: [u32; 2],
    operand: &RuntimeValue,
) -> Result<RuntimeValue, Limit> {
    let compute = |[value]: [u64; 1]| {
        let signed: i128 = sign_extend(value, from);
        let is_poison: bool = flags.contains(InstFlags::NUW) && value > get_mask(to)
            || flags.contains(InstFlags::NSW) && !is_signed_value(signed, to)
            || flags.contains(InstFlags::NNEG) && signed < 0;
        (!is_poison).then_some(if op == CastOp::SExt { signed as u64 } else { value } & get_mask(to))
    };
    let is_monotonic: bool = op != CastOp::SExt && !flags.contains(InstFlags::NSW);
    if is_monotonic { map_monotonic([operand], compute) } else { map_integers([operand], compute) }
}

pub(crate) fn evaluate_comparison(
    predicate: IntPredicate,
    flags: InstFlags,
    width: u32,
    operands: [&RuntimeValue; 2],
) -> Result<RuntimeValue, Limit> {
    map_integers(operands, |[a, b]| {
        let (signed_a, signed_b) = (sign_extend(a, width), sign_extend(b, width));
        let result: bool = match predicate {
            IntPredicate::Eq => a == b,
            IntPredicate::Ne => a != b,
            IntPredicate::Ugt => a > b,
            IntPredicate::Uge => a >= b,
            IntPredicate::Ult => a < b,
            IntPredicate::Ule => a <= b,
            IntPredicate::Sgt => signed_a > signed_b,
            IntPredicate::Sge => signed_a >= signed_b,
            IntPredicate::Slt => signed_a < signed_b,
            IntPredicate::Sle => signed_a <= signed_b,
        };
        (!flags.contains(InstFlags::SAME_SIGN) || (signed_a < 0) == (signed_b < 0)).then_some(result.into())
    })
}

/// Evaluates the intrinsic `name`, without its prefix and type suffixes, on `args` of `width` bits.
pub(crate) fn evaluate_intrinsic(
    name: &str,
    [width, result_width]: [u32; 2],
    args: &[RuntimeValue],
) -> Result<RuntimeValue, Limit> {
    let (mask, signed) = (get_mask(width), |value: u64| sign_extend(value, width));
    let unary = |compute: &dyn Fn(u64) -> Option<u64>| map_integers([&args[0]], |[a]| compute(a));
    let binary = |compute: &dyn Fn(u64, u64) -> i128| {
        map_integers([&args[0], &args[1]], |[a, b]| Some(compute(a, b) as u64 & get_mask(result_width)))
    };
    let funnel = |get_amount: &dyn Fn(u32) -> u32| {
        map_integers([&args[0], &args[1], &args[2]], |[high, low, amount]| {
            let concatenated: u128 = u128::from(high) << width | u128::from(low);
            Some((concatenated >> get_amount((amount % u64::from(width)) as u32)) as u64 & mask)
        })
    };
    let saturate = |value: i128| value.clamp(-(1 << (width - 1)), (1 << (width - 1)) - 1);
    let has_poison_flag: bool = args.get(1).and_then(RuntimeValue::as_integer) == Some(1);
    match name {
        "umin" => binary(&|a, b| a.min(b).into()),
        "umax" => binary(&|a, b| a.max(b).into()),
        "smin" => binary(&|a, b| signed(a).min(signed(b))),
        "smax" => binary(&|a, b| signed(a).max(signed(b))),
        "ucmp" => binary(&|a, b| a.cmp(&b) as i128),
        "scmp" => binary(&|a, b| signed(a).cmp(&signed(b)) as i128),
        "uadd.sat" => binary(&|a, b| a.saturating_add(b).min(mask).into()),
        "usub.sat" => binary(&|a, b| a.saturating_sub(b).into()),
        "sadd.sat" => binary(&|a, b| saturate(signed(a) + signed(b))),
        "ssub.sat" => binary(&|a, b| saturate(signed(a) - signed(b))),
        "abs" => {
            unary(&|a| (!has_poison_flag || a != 1 << (width - 1)).then_some(signed(a).unsigned_abs() as u64 & mask))
        }
        "ctpop" => unary(&|a| Some(a.count_ones().into())),
        "ctlz" => unary(&|a| (!has_poison_flag || a != 0).then_some((a.leading_zeros() + width - 64).into())),
        "cttz" => unary(&|a| (!has_poison_flag || a != 0).then_some(a.trailing_zeros().min(width).into())),
        "bswap" => map_monotonic([&args[0]], |[a]| Some(a.swap_bytes() >> (64 - width))),
        "bitreverse" => map_monotonic([&args[0]], |[a]| Some(a.reverse_bits() >> (64 - width))),
        "fshl" => funnel(&|amount| width - amount),
        "fshr" => funnel(&|amount| amount),
        "expect" => Ok(args[0].clone()),
        _ => evaluate_checked_operation(name, width, args),
    }
}

fn evaluate_checked_operation(name: &str, width: u32, args: &[RuntimeValue]) -> Result<RuntimeValue, Limit> {
    let op: BinaryOp = match &name[1..] {
        "add.with.overflow" => BinaryOp::Add,
        "sub.with.overflow" => BinaryOp::Sub,
        "mul.with.overflow" => BinaryOp::Mul,
        _ => return Err(Limit::Unsupported("intrinsic")),
    };
    let flag: InstFlags = if name.starts_with('s') { InstFlags::NSW } else { InstFlags::NUW };
    let operands: [&RuntimeValue; 2] = [&args[0], &args[1]];
    Ok(RuntimeValue::Aggregate(Rc::new([
        map_integers(operands, |pair| compute_binary(op, InstFlags::empty(), width, pair))?,
        map_integers(operands, |pair| Some(compute_binary(op, flag, width, pair).is_none().into()))?,
    ])))
}
