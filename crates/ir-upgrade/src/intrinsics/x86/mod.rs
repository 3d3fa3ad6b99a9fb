//! Upgrades legacy x86 intrinsics. Most become plain instructions, or an unmasked intrinsic and a `select`.
//!
//! The members of a family differ in vector width and element type. The rules derive those from the types, so the name
//! only selects the operation.

mod arithmetic;
mod fused;
mod lookup;
mod masks;
mod memory;
mod shuffles;
mod unmasked;

use ir_core::{Intrinsic, Module, Type, Value};

use super::legacy_call::{LegacyCall, Rule};
use super::{LegacyDeclaration, Plan};

/// `x86.EXTENSION[.MASKING].OPERATION[.REST]`
#[derive(Clone, Copy)]
struct IntrinsicName<'a> {
    extension: &'a str,
    /// The source of masked-off lanes: `mask` uses the passthrough, `maskz` zero, and `mask3` the third argument.
    masking: &'a str,
    operation: &'a str,
    rest: &'a str,
}

impl<'a> IntrinsicName<'a> {
    fn new(name: &'a str) -> IntrinsicName<'a> {
        let split = |text: &'a str| text.split_once('.').unwrap_or((text, ""));
        let (extension, rest) = split(name.trim_start_matches("x86."));
        let (masking, rest) = if rest.starts_with("mask") { split(rest) } else { ("", rest) };
        let (operation, rest) = split(rest);
        IntrinsicName { extension, masking, operation, rest }
    }

    fn is_masked(self) -> bool {
        !self.masking.is_empty()
    }

    fn has_width(self) -> bool {
        ["128", "256", "512"].iter().any(|width| self.rest.ends_with(width))
    }

    /// Whether the intrinsic operates on the first lane only.
    fn is_scalar(self) -> bool {
        matches!(self.rest, "ss" | "sd")
    }
}

/// Plans the upgrade of `old`. `current` is the intrinsic that has its name in the module's release.
pub(super) fn find_plan(old: LegacyDeclaration<'_>, full_name: &str, current: Option<Intrinsic>) -> Option<Plan> {
    let name = IntrinsicName::new(full_name);
    match current {
        // The current intrinsics are overloaded; the legacy names had a letter for the element type.
        Some(intrinsic)
            if intrinsic.is_overloaded_in(old.module.llvm_version())
                && old.params.last()?.is_int()
                && name.masking == "mask" =>
        {
            matches!(name.operation, "compress" | "expand").then_some(Plan::Expand(memory::compress_or_expand))
        }
        Some(_) if name.operation.starts_with("broadcastm") => masks::find_rule(name).map(Plan::Expand),
        Some(intrinsic) => plan_changed_signature(old, name, intrinsic),
        None if full_name == "seh.recoverfp" => Some(Plan::Rename(Intrinsic::EH_RECOVERFP)),
        None => find_retired_rule(name).map(Plan::Expand),
    }
}

/// Whether the call of `name` with `args` selects its operation at run time. No instruction can, so it is not upgraded.
pub(super) fn has_variable_control(module: &Module, name: &[u8], args: &[Value]) -> bool {
    let families = ["llvm.x86.xop.vpcom", "llvm.x86.avx.vperm2f128", "llvm.x86.avx2.vperm2i128"];
    families.iter().any(|family| name.starts_with(family.as_bytes()))
        && args.get(2).is_some_and(|&control| module.as_int(control).is_none())
}

fn find_retired_rule(name: IntrinsicName<'_>) -> Option<Rule> {
    match name.extension {
        "addcarry" | "addcarryx" | "subborrow" if matches!(name.operation, "u32" | "u64") => {
            Some(memory::upgrade_carry)
        }
        "vcvtph2ps" => Some(arithmetic::extend_halves),
        "sse" | "sse2" | "ssse3" | "sse41" | "sse42" | "sse4a" | "avx" | "avx2" | "avx512" | "xop" | "fma" | "fma4" => {
            [
                memory::find_rule,
                masks::find_rule,
                shuffles::find_rule,
                fused::find_rule,
                arithmetic::find_rule,
                unmasked::find_rule,
            ]
            .iter()
            .find_map(|find| find(name))
        }
        _ => None,
    }
}

fn plan_changed_signature(old: LegacyDeclaration<'_>, name: IntrinsicName<'_>, intrinsic: Intrinsic) -> Option<Plan> {
    let rule: Rule = match (name.extension, name.operation) {
        ("rdtscp", _) if !old.params.is_empty() => memory::upgrade_rdtscp,
        ("avx512", "cmp") if name.rest.starts_with('p') && old.result.is_int() => masks::compare_floats,
        ("xop", "vfrcz") if old.params.len() == 2 => |call| call.call_replacement(&[call.arg(1)?]),
        // The immediate was an `i32`.
        ("sse41" | "avx" | "avx2", "insertps" | "dppd" | "dpps" | "dp" | "mpsadbw")
            if *old.params.last()? == Type::I32 =>
        {
            LegacyCall::convert_call
        }
        // The vectors had another element type.
        ("sse41", "ptestc" | "ptestz" | "ptestnzc")
            if *old.params.first()? == old.module.vector_type(Type::FLOAT, 4) =>
        {
            |call| {
                let ty = call.module.vector_type(Type::I64, 2);
                let args = call.get_args::<2>()?.map(|arg| {
                    let cast = call.bitcast(arg, ty);
                    if cast == arg { arg } else { call.named(cast, "cast") }
                });
                call.call_replacement(&args)
            }
        }
        ("xop", "vpermil2pd" | "vpermil2ps") | ("avx512bf16", _) => LegacyCall::convert_call,
        ("avx2" | "avx10" | "avx512", operation) if operation.starts_with("vpdp") => LegacyCall::convert_call,
        _ => return None,
    };
    let new = old.module.as_function(intrinsic.function_type(old.module, &[])?)?;
    let only_drops_arguments = matches!(name.extension, "rdtscp") || name.operation == "vfrcz";
    old.retype_if_changed(intrinsic, rule).filter(|_| only_drops_arguments || new.params.len() == old.params.len())
}

/// Returns the lane count of `ty` if it is valid for a vector register.
fn get_lane_count(call: &LegacyCall<'_>, ty: Type) -> Option<u32> {
    call.module.as_vector(ty).map(|vector| vector.len).filter(|len| len.is_power_of_two() && *len <= 64)
}

/// Returns the element width of the result.
fn get_lane_bits(call: &LegacyCall<'_>) -> Option<u32> {
    call.module.scalar_type(call.result).primitive_bits().filter(|bits| matches!(bits, 8 | 16 | 32 | 64))
}

/// Whether the argument at `index` exists and differs from the constant for the current rounding mode.
fn has_explicit_rounding(call: &LegacyCall<'_>, index: usize) -> bool {
    index < call.args.len() && call.get_immediate(index) != Some(4)
}

/// Emits a splat of `lane` with the result type.
fn emit_splat(call: &mut LegacyCall<'_>, lane: Value) -> Option<Value> {
    let count = get_lane_count(call, call.result)?;
    let poison = call.module.poison(call.result);
    let first = call.insert_element(poison, lane, 0);
    call.named(first, ".splatinsert");
    let all = call.shuffle(first, poison, (0..count).map(|_| Some(0)));
    Some(call.named(all, ".splat"))
}
