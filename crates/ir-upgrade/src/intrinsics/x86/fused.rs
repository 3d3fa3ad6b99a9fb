//! Upgrades legacy x86 fused multiply-add intrinsics.

use ir_core::{Intrinsic, Value};

use super::{IntrinsicName, get_lane_count, has_explicit_rounding, lookup, masks};
use crate::intrinsics::legacy_call::{LegacyCall, Rule};

/// The argument index of the mask. The rounding mode, if any, follows it.
const MASK_INDEX: usize = 3;

pub(super) fn find_rule(name: IntrinsicName<'_>) -> Option<Rule> {
    match name.operation {
        "vfmadd" | "vfmsub" | "vfnmadd" | "vfnmsub" if name.is_scalar() => Some(upgrade_scalar),
        "vfmadd" | "vfmsub" | "vfnmadd" | "vfnmsub" if name.extension != "fma4" => Some(upgrade_packed),
        "vfmaddsub" | "vfmsubadd" if name.extension != "fma4" => Some(upgrade_alternating),
        _ => None,
    }
}

/// Negates the `operands` that the intrinsic name specifies, avoiding the factor that is also the passthrough.
fn negate_operands(call: &mut LegacyCall<'_>, mut operands: [Value; 3]) -> [Value; 3] {
    let name = IntrinsicName::new(call.callee_name);
    if name.operation.starts_with("vfn") {
        let factor = usize::from(name.masking == "mask" || !name.is_masked() && name.is_scalar());
        operands[factor] = call.fneg(operands[factor]);
    }
    if matches!(name.operation, "vfmsub" | "vfnmsub" | "vfmsubadd") {
        operands[2] = call.fneg(operands[2]);
    }
    operands
}

fn emit_fma(call: &mut LegacyCall<'_>, [a, b, c]: [Value; 3]) -> Option<Value> {
    if has_explicit_rounding(call, MASK_INDEX + 1) {
        let stems = ["vfmadd.f32", "vfmadd.f64", "vfmadd.ps", "vfmadd.pd"];
        lookup::call_by_stem(call, &stems, call.ty(a), &[a, b, c, call.arg(MASK_INDEX + 1)?])
    } else {
        call.call_with_same_type(Intrinsic::FMA, &[a, b, c])
    }
}

fn apply_optional_mask(call: &mut LegacyCall<'_>, value: Value) -> Option<Value> {
    if call.args.len() > MASK_INDEX { masks::apply_mask_from_operand(call, value, 0, MASK_INDEX) } else { Some(value) }
}

fn upgrade_packed(call: &mut LegacyCall<'_>) -> Option<Value> {
    let operands = negate_operands(call, call.get_args()?);
    let value = emit_fma(call, operands)?;
    apply_optional_mask(call, value)
}

fn upgrade_scalar(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (name, vectors) = (IntrinsicName::new(call.callee_name), call.get_args::<3>()?);
    if !name.is_masked() {
        let operands = vectors.map(|vector| call.extract_element(vector, 0));
        let operands = negate_operands(call, operands);
        let lane = emit_fma(call, operands)?;
        let upper = if name.extension == "fma4" { call.module.zero(call.result) } else { vectors[0] };
        return Some(call.insert_element(upper, lane, 0));
    }
    let negated = negate_operands(call, vectors);
    let operands = negated.map(|vector| call.extract_element(vector, 0));
    let (lane, passthrough_index) = (emit_fma(call, operands)?, if name.masking == "mask3" { 2 } else { 0 });
    let passthrough = match name.masking {
        "maskz" => call.module.zero(call.ty(lane)),
        _ if negated[passthrough_index] == vectors[passthrough_index] => operands[passthrough_index],
        _ => call.extract_element(vectors[passthrough_index], 0),
    };
    let lane = masks::select(call, call.arg(MASK_INDEX)?, lane, passthrough)?;
    Some(call.insert_element(vectors[passthrough_index], lane, 0))
}

/// `vfmaddsub` subtracts in the even lanes, and `vfmsubadd` in the odd ones.
fn upgrade_alternating(call: &mut LegacyCall<'_>) -> Option<Value> {
    let ([a, b, c], count) = (call.get_args()?, get_lane_count(call, call.result)?);
    let value = if call.args.len() == MASK_INDEX + 1 {
        let sum = call.call_with_same_type(Intrinsic::FMA, &[a, b, c])?;
        let negated = call.fneg(c);
        let difference = call.call_with_same_type(Intrinsic::FMA, &[a, b, negated])?;
        let (even, odd) = if call.callee_name.contains("vfmsubadd") { (sum, difference) } else { (difference, sum) };
        call.shuffle(even, odd, (0..count).map(|lane| Some(lane + lane % 2 * count)))
    } else {
        let args: Vec<Value> = negate_operands(call, [a, b, c]).into_iter().chain(call.arg(MASK_INDEX + 1)).collect();
        lookup::call_by_stem(call, &["vfmaddsub.ps", "vfmaddsub.pd"], call.result, &args)?
    };
    apply_optional_mask(call, value)
}
