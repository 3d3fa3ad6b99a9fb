//! Constant folding of floating-point intrinsics on scalars.

use std::cmp::Ordering;

use ir_core::{ApFloat, ApInt, BinaryOp, FloatKind, FloatStatus, Intrinsic, Module, Round, Type, Value};
use smallvec::SmallVec;

use super::evaluate_math;

/// Returns the rounding mode of `intrinsic` in the default environment, if it rounds to an integral value.
pub fn get_rounding_mode(intrinsic: Intrinsic) -> Option<Round> {
    Some(match intrinsic {
        Intrinsic::FLOOR => Round::TowardNegative,
        Intrinsic::CEIL => Round::TowardPositive,
        Intrinsic::TRUNC => Round::TowardZero,
        Intrinsic::ROUND => Round::NearestTiesToAway,
        Intrinsic::RINT | Intrinsic::NEARBYINT | Intrinsic::ROUNDEVEN => Round::NearestTiesToEven,
        _ => return None,
    })
}

/// Classifies a minimum or maximum `intrinsic`: returns whether it is a maximum, and whether it propagates a NaN.
pub fn classify_float_min_max(intrinsic: Intrinsic) -> Option<(bool, bool)> {
    Some(match intrinsic {
        Intrinsic::MINNUM | Intrinsic::MINIMUMNUM => (false, false),
        Intrinsic::MAXNUM | Intrinsic::MAXIMUMNUM => (true, false),
        Intrinsic::MINIMUM => (false, true),
        Intrinsic::MAXIMUM => (true, true),
        _ => return None,
    })
}

/// Folds `intrinsic` on the scalar constants `args`. An `undef` argument is refined to zero.
pub(super) fn evaluate(module: &Module, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Option<Value> {
    let replace_undef =
        |&arg: &Value| if module.is_undef_or_poison(arg) { module.zero(module.type_of(arg)) } else { arg };
    module.type_of(*args.first()?).float_kind()?;
    let result =
        evaluate_defined(module, intrinsic, ty, &args.iter().map(replace_undef).collect::<SmallVec<Value, 3>>())?;
    Some(if args.iter().any(|&arg| module.is_poison(arg)) { module.poison(ty) } else { result })
}

fn evaluate_defined(module: &Module, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Option<Value> {
    let (float, int) =
        (|index: usize| module.as_apfloat(*args.get(index)?), |index: usize| module.as_int(*args.get(index)?));
    let x = float(0)?;
    let integer = |round| Some(module.const_apint(x.to_int(ty.int_bits()?, true, round)?));
    let result = match intrinsic {
        Intrinsic::FABS => x.abs(),
        Intrinsic::COPYSIGN => x.with_sign(float(1)?.is_negative()),
        Intrinsic::IS_FPCLASS => return Some((u64::from(x.class().bits()) & int(1)?.low_u64() != 0).into()),
        // `ppc_fp128` arithmetic has no uniquely defined rounding, so it is left to the target.
        _ if x.kind == FloatKind::PpcFp128 && classify_float_min_max(intrinsic).is_none() => return None,
        Intrinsic::FMA | Intrinsic::FMULADD => x.mul_add(float(1)?, float(2)?).0,
        Intrinsic::CANONICALIZE => Some(x).filter(|x| !x.is_nan() && x.kind != FloatKind::X86Fp80)?,
        Intrinsic::LDEXP => x.scale(int(1)?.to_i64()?.clamp(-(1 << 20), 1 << 20) as i32).quieted(),
        Intrinsic::POWI => compute_exact_power(x, int(1)?.to_i64()?)?,
        Intrinsic::FREXP => {
            let (fraction, exponent) = x.frexp();
            let exponent = module.const_int(module.element_type(ty, 1)?, exponent.into());
            return Some(module.const_aggregate(ty, &[module.const_apfloat(fraction), exponent]));
        }
        Intrinsic::LROUND | Intrinsic::LLROUND => return integer(Round::NearestTiesToAway),
        Intrinsic::LRINT | Intrinsic::LLRINT => return integer(Round::NearestTiesToEven),
        Intrinsic::FPTOSI_SAT | Intrinsic::FPTOUI_SAT => {
            return Some(module.const_apint(convert_saturating(x, ty.int_bits()?, intrinsic == Intrinsic::FPTOSI_SAT)));
        }
        _ => match (get_rounding_mode(intrinsic), classify_float_min_max(intrinsic)) {
            (Some(round), _) => x.round_to_integral(round),
            (_, Some((is_max, propagates_nan))) => evaluate_min_max(intrinsic, is_max, propagates_nan, x, float(1)?)?,
            _ => evaluate_math(intrinsic, &(0..args.len()).map(float).collect::<Option<SmallVec<ApFloat, 2>>>()?)?,
        },
    };
    Some(module.const_apfloat(result))
}

fn evaluate_min_max(
    intrinsic: Intrinsic,
    is_max: bool,
    propagates_nan: bool,
    a: ApFloat,
    b: ApFloat,
) -> Option<ApFloat> {
    match a.compare(b) {
        // The result of `minnum` and `maxnum` for a signalling NaN depends on the target.
        None if matches!(intrinsic, Intrinsic::MINNUM | Intrinsic::MAXNUM)
            && (a.is_signaling() || b.is_signaling()) =>
        {
            None
        }
        None => Some(if a.is_nan() == propagates_nan { a } else { b }.quieted()),
        Some(order) => {
            let order = order.then(b.is_negative().cmp(&a.is_negative()));
            Some(if (order == Ordering::Greater) == is_max { a } else { b })
        }
    }
}

/// Computes `base` to the power `exponent` if no multiplication rounds, because their order depends on the target.
fn compute_exact_power(base: ApFloat, exponent: i64) -> Option<ApFloat> {
    let exact = |op, a: ApFloat, b| {
        Some(a.arithmetic(op, b)).filter(|result| result.1 == FloatStatus::OK).map(|result| result.0)
    };
    let (one, count) = (ApFloat::from_f64(base.kind, 1.0), exponent.unsigned_abs());
    let power = (0..u64::BITS - count.leading_zeros()).rev().try_fold(one, |power, bit| {
        let square = exact(BinaryOp::FMul, power, power)?;
        if count >> bit & 1 == 1 { exact(BinaryOp::FMul, square, base) } else { Some(square) }
    })?;
    if exponent < 0 { exact(BinaryOp::FDiv, one, power) } else { Some(power) }
}

fn convert_saturating(x: ApFloat, bits: u32, signed: bool) -> ApInt {
    x.to_int(bits, signed, Round::TowardZero).unwrap_or_else(|| match (signed, x.is_negative()) {
        _ if x.is_nan() => ApInt::zero(bits),
        (true, true) => ApInt::signed_min(bits),
        (true, false) => ApInt::signed_max(bits),
        (false, true) => ApInt::zero(bits),
        (false, false) => ApInt::all_ones(bits),
    })
}
