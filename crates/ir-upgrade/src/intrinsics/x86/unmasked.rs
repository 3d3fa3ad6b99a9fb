//! Upgrades masked AVX-512 intrinsics to an unmasked intrinsic, of any ISA extension, and a `select`.

use ir_core::{Type, Value};

use super::lookup::{call_by_stem, get_stem};
use super::{IntrinsicName, get_lane_bits, masks};
use crate::intrinsics::legacy_call::{LegacyCall, Rule, Values};

pub(super) fn find_rule(name: IntrinsicName<'_>) -> Option<Rule> {
    Some(match name.operation {
        "crc32" if name.rest == "64.8" => |call| {
            let [sum, byte] = call.get_args()?;
            let low = call.resize(sum, Type::I32, false);
            let (new, result) =
                (call.call_with_same_type(intrinsic!("x86.sse42.crc32.32.8"), &[low, byte])?, call.result);
            Some(call.resize(new, result, false))
        },
        _ if !name.is_masked() => return None,
        "add" | "sub" | "mul" | "div" | "max" | "min" | "pshuf" | "pmul" | "pmulh" | "pmulhu" | "pmaddw"
        | "pmaddubs" | "packsswb" | "packssdw" | "packuswb" | "packusdw" | "vpermilvar" | "permvar" | "pavg" => {
            |call| upgrade_with_passthrough(call, 2)
        }
        "pmultishift" => |call| upgrade_with_passthrough(call, 2),
        "cvtpd2dq" | "cvtpd2ps" | "cvttpd2dq" | "cvttps2dq" | "conflict" => |call| upgrade_with_passthrough(call, 1),
        "dbpsadbw" => |call| upgrade_with_passthrough(call, 3),
        "pternlog" => |call| upgrade_accumulating(call, 4),
        "vpmadd52l" | "vpmadd52h" | "vpdpbusd" | "vpdpbusds" | "vpdpwssd" | "vpdpwssds" => {
            |call| upgrade_accumulating(call, 3)
        }
        "vpermi2var" | "vpermt2var" => upgrade_two_table_permute,
        operation if ["psll", "psrl", "psra"].iter().any(|shift| operation.starts_with(shift)) => upgrade_shift,
        _ => return None,
    })
}

/// Returns the name that earlier ISA extensions use for the operation `stem`.
fn get_pre_avx512_stem(stem: &str) -> &str {
    match stem {
        "pmaddw.d" => "pmadd.wd",
        "pmaddubs.w" => "pmadd.ub.sw",
        "permvar.sf" => "permps",
        "permvar.si" => "permd",
        "cvtpd2dq" => "cvt.pd2dq",
        "cvtpd2ps" => "cvt.pd2.ps",
        "cvttpd2dq" => "cvtt.pd2dq",
        "cvttps2dq" => "cvtt.ps2dq",
        same => same,
    }
}

/// Upgrades a call whose `count` operands are followed by a passthrough, a mask and an optional rounding mode.
pub(super) fn upgrade_with_passthrough(old: &mut LegacyCall<'_>, count: usize) -> Option<Value> {
    let args: Values = old.args.get(..count)?.iter().copied().chain(old.arg(count + 2)).collect();
    let value = call_by_stem(old, &[get_stem(old), get_pre_avx512_stem(get_stem(old))], old.result, &args)?;
    masks::apply_mask(old, value, count)
}

/// Upgrades a call whose `count` operands are followed by a mask. The first operand is the passthrough.
fn upgrade_accumulating(old: &mut LegacyCall<'_>, count: usize) -> Option<Value> {
    let mut args = Values::from(old.args.get(..count)?);
    if let Some(product) = get_stem(old).strip_prefix("vpdp") {
        let lane = if product.starts_with('b') { 8 } else { 16 };
        let factor = old.module.vector_type(Type::int(lane), super::get_lane_count(old, old.result)? * 32 / lane);
        args[1..].iter_mut().for_each(|arg| *arg = old.bitcast(*arg, factor));
    }
    let value = call_by_stem(old, &[get_stem(old)], old.result, &args)?;
    masks::apply_mask_from_operand(old, value, 0, count)
}

/// `vpermt2var` has the indices first, and `vpermi2var` between the tables.
fn upgrade_two_table_permute(old: &mut LegacyCall<'_>) -> Option<Value> {
    let mut args = old.get_args::<3>()?;
    if IntrinsicName::new(old.callee_name).operation == "vpermt2var" {
        args.swap(0, 1);
    }
    let value = call_by_stem(old, &[&get_stem(old).replace("vpermt2", "vpermi2")], old.result, &args)?;
    masks::apply_mask_from_operand(old, value, 1, 3)
}

fn upgrade_shift(old: &mut LegacyCall<'_>) -> Option<Value> {
    let ([vector, amount], operation) = (old.get_args()?, IntrinsicName::new(old.callee_name).operation);
    let form = match operation.split_at_checked(4)? {
        _ if old.ty(amount).is_int() => "i",
        (_, rest) if rest.starts_with('v') => "v",
        _ => "",
    };
    let lane = [".b", ".w", ".d", ".q"][get_lane_bits(old)?.ilog2() as usize - 3];
    let value = call_by_stem(old, &[&[&operation[..4], form, lane].concat()], old.result, &[vector, amount])?;
    masks::apply_mask(old, value, 2)
}
