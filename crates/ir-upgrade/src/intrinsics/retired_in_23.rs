//! Upgrades the intrinsics that LLVM 23 removes or retypes, and the older ones that it upgrades differently from LLVM
//! 22.

use ir_core::{Access, Align, CastOp, InstFlags, Intrinsic, LlvmVersion, Op, Ordering, RmwOp, Str, Type, Value};

use super::legacy_call::{LegacyCall, Values};
use super::{LegacyDeclaration, Plan};

/// Whether `intrinsic` is an `amdgcn.wmma` whose negation modifiers, arguments 0 and 2, are removed in LLVM 23.
pub(crate) fn has_wmma_modifiers_in_22(intrinsic: Intrinsic) -> bool {
    intrinsic.name().starts_with("amdgcn.wmma.")
        && !intrinsic.has_same_signature(LlvmVersion::V22, LlvmVersion::V23)
        && intrinsic.exists_in(LlvmVersion::V22)
}

pub(super) fn find_plan(old: LegacyDeclaration<'_>) -> Option<Plan> {
    let words: Vec<&str> = old.name.split('.').collect();
    Some(match (&words[..], old.params) {
        (["convert", "to", "fp16", ..] | ["aarch64", "neon", "vcvtfp2hf"], [_]) => Plan::Expand(truncate_to_half_bits),
        (["convert", "from", "fp16", ..] | ["aarch64", "neon", "vcvthf2fp"] | ["nvvm", "h2f"], [_]) => {
            Plan::Expand(extend_half_bits)
        }
        (["x86", "bmi", "pdep", "32" | "64"], [_, _]) => {
            Plan::Expand(|call| call.call_with_same_type(Intrinsic::PDEP, &call.get_args::<2>()?))
        }
        (["x86", "bmi", "pext", "32" | "64"], [_, _]) => {
            Plan::Expand(|call| call.call_with_same_type(Intrinsic::PEXT, &call.get_args::<2>()?))
        }
        (["riscv", "clmul", ..], _) => Plan::Rename(Intrinsic::CLMUL),
        (["aarch64", "sve", "bfmmla"], _) => Plan::Rename(intrinsic!("aarch64.sve.fmmla")),
        // The unused declaration that LLVM 22 leaves after it upgrades a sized marker.
        (["lifetime", "start" | "end", _], [size]) if size.is_int() => Plan::Expand(|_| None),
        (["nvvm", "abs", "i" | "ll"], [_]) => Plan::Expand(|call| {
            let magnitude = call.call_with_same_type(Intrinsic::ABS, &[call.arg(0)?, Value::TRUE])?;
            Some(call.named(magnitude, "abs"))
        }),
        (["nvvm", "atomic", _, "gen", "i" | "f", "cta" | "sys", ..], _)
        | (
            ["nvvm", "atomic", "load", "add", "f32" | "f64", _, ..]
            | ["nvvm", "atomic", "load", "inc" | "dec", "32", _, ..],
            _,
        ) => Plan::Expand(emit_nvvm_atomic),
        (["amdgcn", "wmma", ..], [Type::I1, _, Type::I1, ..]) => {
            let name = ["llvm.", old.name].concat();
            let intrinsic = Intrinsic::from_function_name(name.as_bytes())
                .filter(|&intrinsic| has_wmma_modifiers_in_22(intrinsic))?;
            old.retype(intrinsic, old.result, &[&old.params[1..2], &old.params[3..]].concat(), remove_wmma_modifiers)?
        }
        _ => return None,
    })
}

fn truncate_to_half_bits(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (value, result) = (call.arg(0)?, call.result);
    let half_type: Type = call.module.with_scalar(result, Type::HALF);
    let half = call.cast(CastOp::FpTrunc, value, half_type);
    Some(call.bitcast(half, result))
}

fn extend_half_bits(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (bits, result) = (call.arg(0)?, call.result);
    let half_type: Type = call.module.with_scalar(result, Type::HALF);
    let half = call.bitcast(bits, half_type);
    Some(call.cast(CastOp::FpExt, half, result))
}

fn emit_nvvm_atomic(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (module, ty) = (call.module, call.result);
    let words: Vec<&str> = call.callee_name.split('.').collect();
    let (name, scope) = match words[2..] {
        ["load", name, ..] => (name, module.string("device")),
        [name, _, _, "cta", ..] => (name, module.string("block")),
        _ => (words[2], Str::EMPTY),
    };
    let access = Access { scope, ..Access::atomic(Align::new(module.fixed_store_size(ty)?)?, Ordering::Monotonic) };
    let operation = match name {
        "cas" => {
            let (op, operands) =
                (Op::CmpXchg { access, failure: Ordering::Monotonic, weak: false }, call.get_args::<3>()?);
            let pair = call.create_inst(op, InstFlags::empty(), Type::VOID, &operands);
            return Some(call.extract_value(pair.into(), 0));
        }
        "add" if ty.is_float() => RmwOp::FAdd,
        "exch" => RmwOp::Xchg,
        "inc" => RmwOp::UIncWrap,
        "dec" => RmwOp::UDecWrap,
        _ => RmwOp::from_keyword(name.as_bytes())?,
    };
    let [pointer, value] = call.get_args()?;
    Some(call.atomic_rmw(operation, pointer, value, access).into())
}

/// Unlike in `opt`, a modifier that is set negates its matrix.
fn remove_wmma_modifiers(call: &mut LegacyCall<'_>) -> Option<Value> {
    let [negates_first, first, negates_second, second] = call.get_args()?;
    let mut args: Values = [(negates_first, first), (negates_second, second)]
        .into_iter()
        .map(|(negates, matrix)| if negates == Value::TRUE { call.fneg(matrix) } else { matrix })
        .collect();
    args.extend(&call.args[4..]);
    let new = call.call_replacement(&args)?;
    call.copy_call_properties(new)
}
