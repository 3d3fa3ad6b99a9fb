//! Upgrades legacy x86 arithmetic, comparisons and conversions to instructions or generic intrinsics.

use ir_core::{BinaryOp, CastOp, IntPredicate, Intrinsic, Type, Value};

use super::{
    IntrinsicName, emit_splat, get_lane_bits, get_lane_count, has_explicit_rounding, masks, shuffles, unmasked,
};
use crate::intrinsics::legacy_call::{LegacyCall, Rule};

pub(super) fn find_rule(name: IntrinsicName<'_>) -> Option<Rule> {
    let has_prefix = |prefix| name.operation.starts_with(prefix);
    Some(match name.operation {
        "add" | "sub" | "mul" | "div" if name.is_scalar() => upgrade_scalar_binary,
        // The forms with a rounding mode are still intrinsics.
        "add" | "sub" | "mul" | "div" if name.rest.ends_with("512") => return None,
        operation if name.is_masked() && name.has_width() && parse_binary_op(operation).is_some() => upgrade_binary,
        operation if find_generic_intrinsic(operation).is_some() => |call| {
            let value = call.call_with_same_type(
                find_generic_intrinsic(IntrinsicName::new(call.callee_name).operation)?,
                &call.get_args::<2>()?,
            )?;
            masks::apply_mask(call, value, 2)
        },
        "pabs" | "lzcnt" => |call| {
            let intrinsic = if call.callee_name.contains("pabs") { Intrinsic::ABS } else { Intrinsic::CTLZ };
            let value = call.call_with_same_type(intrinsic, &[call.arg(0)?, Value::FALSE])?;
            masks::apply_mask(call, value, 1)
        },
        "sqrt" => upgrade_sqrt,
        "pmuldq" => multiply_low_halves,
        "pmul" | "pmulu" if name.rest.starts_with("dq") => multiply_low_halves,
        "pcmpeq" | "pcmpgt" => |call| {
            emit_compare(call, if call.callee_name.contains("pcmpeq") { IntPredicate::Eq } else { IntPredicate::Sgt })
        },
        _ if has_prefix("vpcom") => upgrade_xop_compare,
        "vpcmov" => select_bits,
        _ if has_prefix("vprot") || has_prefix("prol") || has_prefix("pror") => upgrade_rotate,
        "vpshld" | "vpshrd" | "vpshldv" | "vpshrdv" => upgrade_concat_shift,
        _ if has_prefix("pmovsx") || has_prefix("pmovzx") => upgrade_extension,
        "pmov" if matches!(name.rest, "qd.256" | "qd.512" | "wb.256" | "wb.512") => |call| {
            let (vector, result) = (call.arg(0)?, call.result);
            let value = call.cast(CastOp::Trunc, vector, result);
            masks::apply_mask(call, value, 1)
        },
        "cvtsi2ss" | "cvtsi2sd" | "cvtsi642ss" | "cvtsi642sd" | "cvtusi2sd" | "cvtss2sd" => upgrade_scalar_conversion,
        "cvtdq2" | "cvtdq2pd" | "cvtdq2ps" | "cvtudq2pd" | "cvtudq2ps" | "cvtqq2pd" | "cvtqq2ps" | "cvtuqq2pd"
        | "cvtuqq2ps" | "cvtps2pd" => upgrade_conversion,
        "cvt" if name.rest == "ps2.pd.256" => upgrade_conversion,
        "vcvtph2ps" => extend_halves,
        _ => return None,
    })
}

fn parse_binary_op(operation: &str) -> Option<BinaryOp> {
    Some(match operation {
        "add" => BinaryOp::FAdd,
        "sub" => BinaryOp::FSub,
        "mul" => BinaryOp::FMul,
        "div" => BinaryOp::FDiv,
        "padd" => BinaryOp::Add,
        "psub" => BinaryOp::Sub,
        "pmull" => BinaryOp::Mul,
        "and" | "pand" | "andn" | "pandn" => BinaryOp::And,
        "or" | "por" => BinaryOp::Or,
        "xor" | "pxor" => BinaryOp::Xor,
        _ => return None,
    })
}

fn find_generic_intrinsic(operation: &str) -> Option<Intrinsic> {
    // SSE 4.1 names append the element type letter to the operation.
    Some(match operation.trim_end_matches(['b', 'w', 'd']) {
        "pmaxs" => Intrinsic::SMAX,
        "pmaxu" => Intrinsic::UMAX,
        "pmins" => Intrinsic::SMIN,
        "pminu" => Intrinsic::UMIN,
        "padds" => Intrinsic::SADD_SAT,
        "psubs" => Intrinsic::SSUB_SAT,
        "paddus" => Intrinsic::UADD_SAT,
        "psubus" => Intrinsic::USUB_SAT,
        _ => return None,
    })
}

fn upgrade_binary(call: &mut LegacyCall<'_>) -> Option<Value> {
    let ([left, right], operation, result) =
        (call.get_args()?, IntrinsicName::new(call.callee_name).operation, call.result);
    let op = parse_binary_op(operation)?;
    let ty = if op.is_float() { result } else { call.module.with_scalar(result, Type::int(get_lane_bits(call)?)) };
    let mut left = call.bitcast(left, ty);
    if operation.ends_with("andn") {
        left = call.invert(left)?;
    }
    let right = call.bitcast(right, ty);
    let value = call.binary(op, left, right);
    let value = call.bitcast(value, result);
    masks::apply_mask(call, value, 2)
}

fn upgrade_scalar_binary(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (vectors, op) = (call.get_args::<2>()?, parse_binary_op(IntrinsicName::new(call.callee_name).operation)?);
    // `opt` has an `i32` for the index here, and an `i64` elsewhere.
    let (first, ty) = (call.const_int(Type::I32, 0)?, call.result);
    let [left, right] = vectors
        .map(|vector| call.fold_or_create_inst(ir_core::Op::ExtractElement, Default::default(), ty, &[vector, first]));
    let lane = call.binary(op, left, right);
    Some(call.fold_or_create_inst(ir_core::Op::InsertElement, Default::default(), ty, &[vectors[0], lane, first]))
}

fn upgrade_sqrt(call: &mut LegacyCall<'_>) -> Option<Value> {
    let vector = call.arg(0)?;
    if IntrinsicName::new(call.callee_name).is_scalar() {
        let lane = call.extract_element(vector, 0);
        let root = call.call_with_same_type(Intrinsic::SQRT, &[lane])?;
        Some(call.insert_element(vector, root, 0))
    } else if has_explicit_rounding(call, 3) {
        unmasked::upgrade_with_passthrough(call, 1)
    } else {
        let root = call.call_with_same_type(Intrinsic::SQRT, &[vector])?;
        masks::apply_mask(call, root, 1)
    }
}

fn multiply_low_halves(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (ty, is_signed) = (call.result, !call.callee_name.contains("pmulu"));
    let (half, low) = (call.const_int(ty, 32)?, call.const_int(ty, u32::MAX.into())?);
    let [left, right] = call.get_args::<2>()?.map(|vector| call.bitcast(vector, ty)).map(|vector| {
        if is_signed {
            let high = call.binary(BinaryOp::Shl, vector, half);
            call.binary(BinaryOp::AShr, high, half)
        } else {
            call.binary(BinaryOp::And, vector, low)
        }
    });
    let product = call.binary(BinaryOp::Mul, left, right);
    masks::apply_mask(call, product, 2)
}

fn emit_compare(call: &mut LegacyCall<'_>, predicate: IntPredicate) -> Option<Value> {
    let ([left, right], result) = (call.get_args()?, call.result);
    let bits = call.icmp(predicate, left, right);
    Some(call.cast(CastOp::SExt, bits, result))
}

/// Parses the name as `vpcom`, the condition unless that is an argument, `u` if unsigned, and the element type letter.
fn upgrade_xop_compare(call: &mut LegacyCall<'_>) -> Option<Value> {
    use IntPredicate::*;
    let condition =
        IntrinsicName::new(call.callee_name).operation.strip_prefix("vpcom")?.strip_suffix(['b', 'w', 'd', 'q'])?;
    let (condition, predicates) = match condition.strip_suffix('u') {
        Some(condition) => (condition, [Ult, Ule, Ugt, Uge, Eq, Ne]),
        None => (condition, [Slt, Sle, Sgt, Sge, Eq, Ne]),
    };
    let code = match condition {
        "" => call.get_immediate(2)? as usize & 7,
        _ => ["lt", "le", "gt", "ge", "eq", "ne", "false", "true"].iter().position(|&word| word == condition)?,
    };
    match predicates.get(code) {
        Some(&predicate) => emit_compare(call, predicate),
        None => call.const_int(call.result, if code == 7 { -1 } else { 0 }),
    }
}

fn select_bits(call: &mut LegacyCall<'_>) -> Option<Value> {
    let [if_set, if_clear, selector] = call.get_args()?;
    let inverse = call.invert(selector)?;
    let (if_set, if_clear) =
        (call.binary(BinaryOp::And, if_set, selector), call.binary(BinaryOp::And, if_clear, inverse));
    Some(call.binary(BinaryOp::Or, if_set, if_clear))
}

fn emit_funnel_shift(call: &mut LegacyCall<'_>, is_right: bool, [high, low, mut amount]: [Value; 3]) -> Option<Value> {
    if call.ty(amount) != call.result {
        let lane = call.module.scalar_type(call.result);
        amount = call.resize(amount, lane, false);
        amount = emit_splat(call, amount)?;
    }
    call.call_with_same_type(if is_right { Intrinsic::FSHR } else { Intrinsic::FSHL }, &[high, low, amount])
}

fn upgrade_rotate(call: &mut LegacyCall<'_>) -> Option<Value> {
    let [vector, amount] = call.get_args()?;
    let value = emit_funnel_shift(call, call.callee_name.contains("pror"), [vector, vector, amount])?;
    masks::apply_mask(call, value, 2)
}

fn upgrade_concat_shift(call: &mut LegacyCall<'_>) -> Option<Value> {
    let ([first, second, amount], is_right) = (call.get_args()?, call.callee_name.contains("vpshrd"));
    let value =
        emit_funnel_shift(call, is_right, if is_right { [second, first, amount] } else { [first, second, amount] })?;
    if call.args.len() == 4 {
        masks::apply_mask_from_operand(call, value, 0, 3)
    } else {
        masks::apply_mask(call, value, 3)
    }
}

fn upgrade_extension(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (low, result) = (shuffles::shuffle_with_poison(call, call.arg(0)?, |lane| lane)?, call.result);
    let op = if call.callee_name.contains("pmovsx") { CastOp::SExt } else { CastOp::ZExt };
    let value = call.cast(op, low, result);
    masks::apply_mask(call, value, 1)
}

fn upgrade_scalar_conversion(call: &mut LegacyCall<'_>) -> Option<Value> {
    let ([upper, source], lane) = (call.get_args()?, call.module.scalar_type(call.result));
    let (op, source) = match IntrinsicName::new(call.callee_name).operation {
        "cvtss2sd" => (CastOp::FpExt, call.extract_element(source, 0)),
        "cvtusi2sd" => (CastOp::UiToFp, source),
        _ => (CastOp::SiToFp, source),
    };
    let converted = call.cast(op, source, lane);
    Some(call.insert_element(upper, converted, 0))
}

/// Truncates the first argument to the lane count of the result.
fn extract_low_lanes(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (source, count) = (call.arg(0)?, get_lane_count(call, call.result)?);
    Some(if get_lane_count(call, call.ty(source))? > count {
        call.shuffle(source, source, (0..count).map(Some))
    } else {
        source
    })
}

fn upgrade_conversion(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (source, result, is_unsigned) = (extract_low_lanes(call)?, call.result, call.callee_name.contains("cvtu"));
    let (op, name) = match call.get_vector_type(source)?.element {
        Type::FLOAT => (CastOp::FpExt, "cvtps2pd"),
        _ if has_explicit_rounding(call, 3) => {
            let (signed, unsigned) = (intrinsic!("x86.avx512.sitofp.round"), intrinsic!("x86.avx512.uitofp.round"));
            let value = call.call(if is_unsigned { unsigned } else { signed }, result, &[source, call.arg(3)?])?;
            return masks::apply_mask(call, value, 1);
        }
        _ => (if is_unsigned { CastOp::UiToFp } else { CastOp::SiToFp }, "cvt"),
    };
    let value = call.cast(op, source, result);
    call.named(value, name);
    masks::apply_mask(call, value, 1)
}

pub(super) fn extend_halves(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (bits, result) = (extract_low_lanes(call)?, call.result);
    let halves = call.bitcast(bits, call.module.with_scalar(result, Type::HALF));
    let value = call.cast(CastOp::FpExt, halves, result);
    call.named(value, "cvtph2ps");
    masks::apply_mask(call, value, 1)
}
