//! Converts AVX-512 masks, which legacy intrinsics took and returned as integers.

use ir_core::{BinaryOp, CastOp, IntPredicate, Type, Value};

use super::{IntrinsicName, emit_splat, get_lane_count, lookup};
use crate::intrinsics::legacy_call::{LegacyCall, Rule};

pub(super) fn find_rule(name: IntrinsicName<'_>) -> Option<Rule> {
    if name.extension != "avx512" {
        return None;
    }
    Some(match name.operation {
        "kand" | "kandn" | "kor" | "kxor" | "kxnor" | "knot" | "kortestc" | "kortestz" => upgrade_mask_logic,
        "kunpck" => concatenate_masks,
        "cmp" if !name.is_masked() => compare_floats_unmasked,
        "cmp" | "ucmp" | "pcmpeq" | "pcmpgt" => compare_ints,
        "ptestm" | "ptestnm" => upgrade_bit_test,
        "cvtb2mask" | "cvtw2mask" | "cvtd2mask" | "cvtq2mask" => |call| {
            let vector = call.arg(0)?;
            let zero = call.const_int(call.ty(vector), 0)?;
            let signs = call.icmp(IntPredicate::Slt, vector, zero);
            convert_to_integer(call, signs, None)
        },
        "cvtmask2b" | "cvtmask2w" | "cvtmask2d" | "cvtmask2q" => |call| {
            let (mask, result) = (convert_to_result_mask(call, call.arg(0)?)?, call.result);
            let wide = call.cast(CastOp::SExt, mask, result);
            Some(call.named(wide, "vpmovm2"))
        },
        "broadcastmb" | "broadcastmw" => |call| {
            let (mask, lane) = (call.arg(0)?, call.module.scalar_type(call.result));
            let wide = call.cast(CastOp::ZExt, mask, lane);
            emit_splat(call, wide)
        },
        "fpclass" | "vpshufbitqmb" if name.is_masked() => |call| {
            let [first, second, mask] = call.get_args()?;
            let result = call.module.with_scalar(call.ty(first), Type::I1);
            let bits = lookup::call_by_stem(call, &[lookup::get_stem(call)], result, &[first, second])?;
            convert_to_integer(call, bits, Some(mask))
        },
        "move" if name.is_scalar() => move_scalar,
        _ => return None,
    })
}

pub(super) fn is_all_ones(call: &LegacyCall<'_>, mask: Value) -> bool {
    call.module.as_int(mask).is_some_and(|bits| bits.is_all_ones())
}

/// Returns the lowest `count` bits of the integer `mask` as a vector of `i1`.
pub(super) fn convert_to_vector(call: &mut LegacyCall<'_>, mask: Value, count: u32) -> Option<Value> {
    let bits = call.ty(mask).int_bits()?;
    let ty = call.module.vector_type(Type::I1, bits);
    let all = call.bitcast(mask, ty);
    if count >= bits {
        return Some(all);
    }
    let low = call.shuffle(all, all, (0..count).map(Some));
    Some(call.named(low, "extract"))
}

/// Returns `mask` as a vector with one bit per lane of the result.
pub(super) fn convert_to_result_mask(call: &mut LegacyCall<'_>, mask: Value) -> Option<Value> {
    convert_to_vector(call, mask, get_lane_count(call, call.result)?)
}

/// Returns the vector `bits`, cleared where `mask` is zero, as an integer of at least eight bits.
fn convert_to_integer(call: &mut LegacyCall<'_>, mut bits: Value, mask: Option<Value>) -> Option<Value> {
    let count = get_lane_count(call, call.ty(bits))?;
    if let Some(mask) = mask.filter(|&mask| !is_all_ones(call, mask)) {
        let mask = convert_to_vector(call, mask, count)?;
        bits = call.binary(BinaryOp::And, bits, mask);
    }
    if count < 8 {
        let zero = call.module.zero(call.ty(bits));
        bits =
            call.shuffle(bits, zero, (0..8).map(|lane| Some(if lane < count { lane } else { count + lane % count })));
    }
    Some(call.bitcast(bits, Type::int(count.max(8))))
}

/// Selects `value` in the lanes where `mask` is set, and `passthrough` in the others.
pub(super) fn select(call: &mut LegacyCall<'_>, mask: Value, value: Value, passthrough: Value) -> Option<Value> {
    if is_all_ones(call, mask) {
        return Some(value);
    }
    let condition = match call.get_vector_type(value) {
        Some(_) => convert_to_result_mask(call, mask)?,
        None => {
            let all = convert_to_vector(call, mask, u32::MAX)?;
            call.extract_element(all, 0)
        }
    };
    Some(call.select(condition, value, passthrough))
}

/// Masks `value` if `call` has a passthrough and a mask after the `count` arguments of its unmasked form.
pub(super) fn apply_mask(call: &mut LegacyCall<'_>, value: Value, count: usize) -> Option<Value> {
    match call.args.get(count..) {
        Some(&[passthrough, mask, ..]) => select(call, mask, value, passthrough),
        _ => Some(value),
    }
}

/// Masks `value` with the argument at index `mask`. The passthrough is the argument at `passthrough_index`, except in
/// the `maskz` and `mask3` forms.
pub(super) fn apply_mask_from_operand(
    call: &mut LegacyCall<'_>,
    value: Value,
    passthrough_index: usize,
    mask: usize,
) -> Option<Value> {
    let (mask, result) = (call.arg(mask)?, call.result);
    let passthrough = match IntrinsicName::new(call.callee_name).masking {
        "maskz" => call.module.zero(result),
        "mask3" => call.arg(2)?,
        _ => call.arg(passthrough_index)?,
    };
    let passthrough = call.bitcast(passthrough, result);
    select(call, mask, value, passthrough)
}

fn upgrade_mask_logic(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (operation, result) = (IntrinsicName::new(call.callee_name).operation, call.result);
    let mut bits = convert_to_vector(call, call.arg(0)?, 16)?;
    if operation != "knot" {
        let other = convert_to_vector(call, call.arg(1)?, 16)?;
        if matches!(operation, "kandn" | "kxnor") {
            bits = call.invert(bits)?;
        }
        let op = match operation {
            "kand" | "kandn" => BinaryOp::And,
            "kxor" | "kxnor" => BinaryOp::Xor,
            _ => BinaryOp::Or,
        };
        bits = call.binary(op, bits, other);
    } else {
        bits = call.invert(bits)?;
    }
    let value = call.bitcast(bits, Type::I16);
    let Some(flag) = operation.strip_prefix("kortest") else { return Some(value) };
    let expected = call.const_int(Type::I16, if flag == "c" { -1 } else { 0 })?;
    let is_equal = call.icmp(IntPredicate::Eq, value, expected);
    Some(call.cast(CastOp::ZExt, is_equal, result))
}

fn concatenate_masks(call: &mut LegacyCall<'_>) -> Option<Value> {
    let ([high, low], result) = (call.get_args()?, call.result);
    let count = super::get_lane_bits(call)?;
    let both = [convert_to_vector(call, high, count)?, convert_to_vector(call, low, count)?];
    let [high, low] = both.map(|bits| call.shuffle(bits, bits, (0..count / 2).map(Some)));
    let joined = call.shuffle(low, high, (0..count).map(Some));
    Some(call.bitcast(joined, result))
}

fn compare_ints(call: &mut LegacyCall<'_>) -> Option<Value> {
    use IntPredicate::*;
    let ([left, right], operation) = (call.get_args()?, IntrinsicName::new(call.callee_name).operation);
    let code = match operation {
        "pcmpeq" => 0,
        "pcmpgt" => 6,
        _ => call.get_immediate(2)? & 7,
    };
    let (less, at_most, at_least, greater) =
        if operation == "ucmp" { (Ult, Ule, Uge, Ugt) } else { (Slt, Sle, Sge, Sgt) };
    let bits = match [Some(Eq), Some(less), Some(at_most), None, Some(Ne), Some(at_least), Some(greater), None]
        [code as usize]
    {
        Some(predicate) => call.icmp(predicate, left, right),
        None => call.const_int(call.module.with_scalar(call.ty(left), Type::I1), (code == 7).into())?,
    };
    convert_to_integer(call, bits, call.args.last().copied())
}

pub(super) fn compare_floats(call: &mut LegacyCall<'_>) -> Option<Value> {
    let mut args = call.args.clone();
    args[3] = convert_to_vector(call, call.arg(3)?, get_lane_count(call, call.ty(call.arg(0)?))?)?;
    let (bits, old) = (call.call_replacement(&args)?, call.inst);
    let value = convert_to_integer(call, bits, None);
    call.take_name(bits, old);
    call.keeps_name = false;
    value
}

fn compare_floats_unmasked(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (mut args, stem) = (call.args.clone(), ["mask.", lookup::get_stem(call)].concat());
    args.insert(args.len().min(3), call.const_int(call.result, -1)?);
    lookup::call_by_stem(call, &[&stem], call.result, &args)
}

fn upgrade_bit_test(call: &mut LegacyCall<'_>) -> Option<Value> {
    let [left, right, mask] = call.get_args()?;
    let predicate =
        if IntrinsicName::new(call.callee_name).operation == "ptestm" { IntPredicate::Ne } else { IntPredicate::Eq };
    let (common, zero) = (call.binary(BinaryOp::And, left, right), call.const_int(call.ty(left), 0)?);
    let bits = call.icmp(predicate, common, zero);
    convert_to_integer(call, bits, Some(mask))
}

/// Clears all but the lowest bit of `mask`.
pub(super) fn extract_low_bit(call: &mut LegacyCall<'_>, mask: Value) -> Option<Value> {
    let one = call.const_int(call.ty(mask), 1)?;
    Some(call.binary(BinaryOp::And, mask, one))
}

fn move_scalar(call: &mut LegacyCall<'_>) -> Option<Value> {
    let [upper, value, passthrough, mask] = call.get_args()?;
    let (bit, zero) = (extract_low_bit(call, mask)?, call.const_int(call.ty(mask), 0)?);
    let is_selected = call.icmp(IntPredicate::Ne, bit, zero);
    let [value, passthrough] = [value, passthrough].map(|vector| call.extract_element(vector, 0));
    let lane = call.select(is_selected, value, passthrough);
    Some(call.insert_element(upper, lane, 0))
}
