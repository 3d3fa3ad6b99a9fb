//! Constant folding of integer intrinsics on scalars.

use std::cmp::{max_by, min_by};

use ir_core::{ApInt, BinaryOp, Intrinsic, Module, Type, Value, fold};
use smallvec::SmallVec;

/// Returns the operation of an overflow-checking or saturating `intrinsic`, and whether it is signed.
pub fn get_checked_operation(intrinsic: Intrinsic) -> Option<(BinaryOp, bool)> {
    Some(match intrinsic {
        Intrinsic::UADD_WITH_OVERFLOW | Intrinsic::UADD_SAT => (BinaryOp::Add, false),
        Intrinsic::SADD_WITH_OVERFLOW | Intrinsic::SADD_SAT => (BinaryOp::Add, true),
        Intrinsic::USUB_WITH_OVERFLOW | Intrinsic::USUB_SAT => (BinaryOp::Sub, false),
        Intrinsic::SSUB_WITH_OVERFLOW | Intrinsic::SSUB_SAT => (BinaryOp::Sub, true),
        Intrinsic::UMUL_WITH_OVERFLOW => (BinaryOp::Mul, false),
        Intrinsic::SMUL_WITH_OVERFLOW => (BinaryOp::Mul, true),
        Intrinsic::USHL_SAT => (BinaryOp::Shl, false),
        Intrinsic::SSHL_SAT => (BinaryOp::Shl, true),
        _ => return None,
    })
}

pub(crate) fn swap_bytes(value: &ApInt) -> ApInt {
    let mut bytes = value.to_le_bytes();
    bytes.reverse();
    ApInt::from_le_bytes(value.bits(), &bytes)
}

/// Folds `intrinsic` on the scalar constants `args`. An `undef` argument is refined to zero.
pub(super) fn evaluate(module: &Module, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Option<Value> {
    let int = |&arg: &Value| {
        module
            .as_int(arg)
            .or_else(|| module.is_undef_or_poison(arg).then(|| module.type_of(arg).int_bits().map(ApInt::zero))?)
    };
    let ints: SmallVec<ApInt, 3> = args.iter().map(int).collect::<Option<_>>()?;
    let (bits, poison) = (ints.first()?.bits(), || Some(module.poison(ty)));
    let count = |count: u32| ApInt::new(bits, count.into());
    let result = match (intrinsic, &ints[..]) {
        (Intrinsic::BSWAP, [x]) => swap_bytes(x),
        (Intrinsic::BITREVERSE, [x]) => x.reverse_bits(),
        (Intrinsic::CTPOP, [x]) => count(x.count_ones()),
        (Intrinsic::CTLZ | Intrinsic::CTTZ, [x, flag]) if x.is_zero() && flag.is_one() => return poison(),
        (Intrinsic::CTLZ, [x, _]) => count(x.leading_zeros()),
        (Intrinsic::CTTZ, [x, _]) => count(x.trailing_zeros()),
        (Intrinsic::ABS, [x, flag]) if *x == ApInt::signed_min(bits) && flag.is_one() => return poison(),
        (Intrinsic::ABS, [x, _]) => x.abs(),
        (Intrinsic::UMIN, [a, b]) => min_by(a, b, |a, b| a.ucmp(b)).clone(),
        (Intrinsic::UMAX, [a, b]) => max_by(a, b, |a, b| a.ucmp(b)).clone(),
        (Intrinsic::SMIN, [a, b]) => min_by(a, b, |a, b| a.scmp(b)).clone(),
        (Intrinsic::SMAX, [a, b]) => max_by(a, b, |a, b| a.scmp(b)).clone(),
        (Intrinsic::UCMP, [a, b]) => ApInt::from_i64(ty.int_bits()?, a.ucmp(b) as i64),
        (Intrinsic::SCMP, [a, b]) => ApInt::from_i64(ty.int_bits()?, a.scmp(b) as i64),
        (Intrinsic::FSHL | Intrinsic::FSHR, [high, low, amount]) => {
            let amount = amount.udiv_rem(&count(bits))?.1.low_u64() as u32;
            let left = if intrinsic == Intrinsic::FSHL { amount } else { bits - amount };
            &high.shl(left) | &low.lshr(bits - left)
        }
        (_, [a, b]) => {
            let (op, signed) = get_checked_operation(intrinsic)?;
            if op == BinaryOp::Shl && b.ucmp(&count(bits)).is_ge() || args.iter().any(|&arg| module.is_poison(arg)) {
                return poison();
            }
            let widen = |x: &ApInt| if signed { x.sext(2 * bits + 1) } else { x.zext(2 * bits + 1) };
            let exact = fold::int_binary(op, &widen(a), &widen(b))?;
            let (wrapped, overflows) = (exact.zext(bits), widen(&exact.zext(bits)) != exact);
            match (overflows, signed, exact.is_negative()) {
                _ if ty.is_struct() => {
                    return Some(module.const_aggregate(ty, &[module.const_apint(wrapped), overflows.into()]));
                }
                (false, ..) => wrapped,
                (true, true, true) => ApInt::signed_min(bits),
                (true, true, false) => ApInt::signed_max(bits),
                (true, false, true) => ApInt::zero(bits),
                (true, false, false) => ApInt::all_ones(bits),
            }
        }
        _ => return None,
    };
    if args.iter().any(|&arg| module.is_poison(arg)) { poison() } else { Some(module.const_apint(result)) }
}
