//! Upgrades legacy ARM and AArch64 intrinsics.

use ir_core::{CastOp, Intrinsic, Type, TypeKind, Value, VectorType};

use super::legacy_call::LegacyCall;
use super::{LegacyDeclaration, Plan};

pub(super) fn find_arm_plan(old: LegacyDeclaration<'_>, name: &str) -> Option<Plan> {
    let (group, rest) = name.split_once('.').unwrap_or((name, ""));
    Some(Plan::Rename(match (group, rest.split('.').next()?) {
        ("neon", "vclz") => return old.append_params(Intrinsic::CTLZ, &[Type::I1]),
        ("neon", "vcnt") => Intrinsic::CTPOP,
        ("neon", "vqadds") => Intrinsic::SADD_SAT,
        ("neon", "vqaddu") => Intrinsic::UADD_SAT,
        ("neon", "vqsubs") => Intrinsic::SSUB_SAT,
        ("neon", "vqsubu") => Intrinsic::USUB_SAT,
        ("neon", "vrinta") => Intrinsic::ROUND,
        ("neon", "vrintm") => Intrinsic::FLOOR,
        ("neon", "vrintn") => Intrinsic::ROUNDEVEN,
        ("neon", "vrintp") => Intrinsic::CEIL,
        ("neon", "vrintx") => Intrinsic::RINT,
        ("neon", "vrintz") => Intrinsic::TRUNC,
        ("mve", "vrintn") if old.params.len() == 1 => Intrinsic::ROUNDEVEN,
        ("mve" | "cde", _) => return narrow_predicates(old, rest),
        _ => return find_common_plan(old, group, rest),
    }))
}

pub(super) fn find_aarch64_plan(old: LegacyDeclaration<'_>, name: &str) -> Option<Plan> {
    let (group, rest) = name.split_once('.').unwrap_or((name, ""));
    let returns_float_vector = old.result.is_vector() && old.module.scalar_type(old.result).is_float();
    Some(match (group, rest.split('.').next()?) {
        ("neon", "frintn") => Plan::Rename(Intrinsic::ROUNDEVEN),
        ("neon", "rbit") => Plan::Rename(Intrinsic::BITREVERSE),
        ("neon", "addp") if returns_float_vector && old.params.len() == 2 => {
            Plan::Rename(intrinsic!("aarch64.neon.faddp"))
        }
        ("neon", "bfcvt" | "bfcvtn" | "bfcvtn2") => Plan::Expand(truncate_to_bfloat),
        ("sve", "addqv") if returns_float_vector => Plan::Rename(intrinsic!("aarch64.sve.faddqv")),
        ("sve", _) => return find_sve_plan(old, rest),
        _ => return find_common_plan(old, group, rest),
    })
}

/// Plans the intrinsics that ARM and AArch64 share.
fn find_common_plan(old: LegacyDeclaration<'_>, group: &str, rest: &str) -> Option<Plan> {
    match (group, rest.split_once('.').unwrap_or((rest, ""))) {
        ("rbit", _) => Some(Plan::Rename(Intrinsic::BITREVERSE)),
        ("thread", ("pointer", "")) => Some(Plan::Rename(Intrinsic::THREAD_POINTER)),
        // Vectors of `bfloat` were written as vectors of bytes.
        ("neon", ("bfdot" | "bfmmla" | "bfmlalb" | "bfmlalt", types @ ("v2f32.v8i8" | "v4f32.v16i8"))) => {
            let intrinsic = Intrinsic::find(old.name.strip_suffix(types)?.strip_suffix('.')?.as_bytes())?;
            let factor = old.module.vector_type(Type::BFLOAT, if types == "v2f32.v8i8" { 4 } else { 8 });
            old.retype(intrinsic, old.result, &[old.result, factor, factor], LegacyCall::convert_call)
        }
        _ => None,
    }
}

fn truncate_to_bfloat(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (module, source) = (call.module, *call.args.last()?);
    let narrow = module.with_scalar(call.ty(source), Type::BFLOAT);
    let halves = match call.args[..] {
        [_] if !narrow.is_vector() => return Some(call.cast(CastOp::FpTrunc, source, narrow)),
        [_] => [call.cast(CastOp::FpTrunc, source, narrow), module.zero(narrow)],
        [low, _] => {
            let poison = module.poison(call.ty(low));
            [call.shuffle(low, poison, (0..4).map(Some)), call.cast(CastOp::FpTrunc, source, narrow)]
        }
        _ => return None,
    };
    Some(call.shuffle(halves[0], halves[1], (0..8).map(Some)))
}

/// Converts MVE's legacy `<4 x i1>` predicate for two 64-bit lanes to `<2 x i1>`.
fn narrow_predicates(old: LegacyDeclaration<'_>, name: &str) -> Option<Plan> {
    let is_old = match name {
        "vctp64" => old.module.element_count(old.result) == Some(4),
        _ => name.contains(".predicated.") && name.contains(".v2i64.") && name.ends_with(".v4i1"),
    };
    is_old.then_some(Plan::Expand(|call| {
        let module = call.module;
        let intrinsic = call.find_replacement_by_name()?;
        let [old, new] = [4, 2].map(|lanes| module.vector_type(Type::I1, lanes));
        let cast_predicate = |call: &mut LegacyCall<'_>, predicate: Value, to: Type| {
            let bits = call.call(intrinsic!("arm.mve.pred.v2i"), Type::I32, &[predicate])?;
            call.call(intrinsic!("arm.mve.pred.i2v"), to, &[bits])
        };
        let mut args = call.args.clone();
        for arg in &mut args {
            if call.ty(*arg) == old {
                *arg = cast_predicate(call, *arg, new)?;
            }
        }
        let returns_predicate = call.result == old;
        let value = call.call(intrinsic, if returns_predicate { new } else { call.result }, &args)?;
        call.copy_name_with_suffix(value);
        if returns_predicate { cast_predicate(call, value, old) } else { Some(value) }
    }))
}

fn find_sve_plan(old: LegacyDeclaration<'_>, name: &str) -> Option<Plan> {
    let words: Vec<&str> = name.split('.').collect();
    let find_with_suffix = |suffix: &str| Intrinsic::find([old.name, suffix].concat().as_bytes());
    match words[..] {
        ["bfdot" | "bfmlalb" | "bfmlalt", "lane"] => {
            old.retype_if_changed(find_with_suffix(".v2")?, LegacyCall::convert_call)
        }
        ["fcvt" | "fcvtnt", "bf16f32"] => Some(Plan::Expand(convert_to_bfloat)),
        ["rev", ty] if ty.starts_with("nxv") => Some(Plan::Rename(Intrinsic::VECTOR_REVERSE)),
        [load @ ("ld2" | "ld3" | "ld4"), ref rest @ ..] if rest.first().is_none_or(|ty| ty.starts_with("nxv")) => {
            let intrinsic = Intrinsic::find(format!("aarch64.sve.{load}.sret").as_bytes())?;
            let (vector, count) = (old.module.as_vector(old.result)?, load[2..].parse::<u32>().ok()?);
            let part =
                old.module.make_type(TypeKind::Vector(VectorType { len: (vector.len / count).max(1), ..vector }));
            old.retype(intrinsic, old.module.struct_type(&vec![part; count as usize]), old.params, load_tuple)
        }
        ["tuple", "get", ..] => {
            old.retype(Intrinsic::VECTOR_EXTRACT, old.result, &[*old.params.first()?, Type::I64], |call| {
                let lanes = call.module.as_vector(call.result)?.len;
                call.call_replacement(&[call.arg(0)?, compute_first_lane(call, call.get_immediate(1)?, lanes)?])
            })
        }
        ["tuple", "set", ..] => {
            old.retype(Intrinsic::VECTOR_INSERT, old.result, &[old.result, *old.params.get(2)?, Type::I64], |call| {
                let [vector, _, part] = call.get_args()?;
                call.call_replacement(&[
                    vector,
                    part,
                    compute_first_lane(call, call.get_immediate(1)?, call.get_vector_type(part)?.len)?,
                ])
            })
        }
        ["tuple", "create2" | "create3" | "create4", ..] => {
            old.retype(Intrinsic::VECTOR_INSERT, old.result, &[old.result, *old.params.first()?, Type::I64], |call| {
                let mut vector = call.module.poison(call.result);
                for (index, part) in call.args.clone().into_iter().enumerate() {
                    vector = insert_part(call, vector, part, index as u32)?;
                }
                Some(vector)
            })
        }
        _ => None,
    }
}

fn compute_first_lane(call: &LegacyCall<'_>, part: u64, lanes: u32) -> Option<Value> {
    call.const_int(Type::I64, part.checked_mul(lanes.into())? as i64)
}

fn insert_part(call: &mut LegacyCall<'_>, vector: Value, part: Value, index: u32) -> Option<Value> {
    call.call_with_same_type(
        Intrinsic::VECTOR_INSERT,
        &[vector, part, compute_first_lane(call, index.into(), call.get_vector_type(part)?.len)?],
    )
}

/// Rewrites a structured load whose legacy form returned its vectors concatenated.
fn load_tuple(call: &mut LegacyCall<'_>) -> Option<Value> {
    let parts = call.call_replacement(&call.args.clone())?;
    let mut vector = call.module.poison(call.result);
    for index in 0..call.module.element_count(call.ty(parts))? as u32 {
        let part = call.extract_value(parts, index);
        vector = insert_part(call, vector, part, index)?;
    }
    Some(vector)
}

/// Narrows the predicate from one lane per result element to one per source element.
fn convert_to_bfloat(call: &mut LegacyCall<'_>) -> Option<Value> {
    let ([merged, predicate, source], module) = (call.get_args()?, call.module);
    let intrinsic = Intrinsic::find([call.callee_name, ".v2"].concat().as_bytes())?;
    let vector = module.make_type(TypeKind::Vector(VectorType { element: Type::I1, len: 16, scalable: true }));
    let bits = call.call(intrinsic!("aarch64.sve.convert.to.svbool"), vector, &[predicate])?;
    let narrow = module.with_scalar(call.ty(source), Type::I1);
    let predicate = call.call(intrinsic!("aarch64.sve.convert.from.svbool"), narrow, &[bits])?;
    let value = call.call_with_same_type(intrinsic, &[merged, predicate, source])?;
    Some(call.copy_name_with_suffix(value))
}
