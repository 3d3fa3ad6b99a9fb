//! Upgrades legacy NVPTX intrinsics.

use ir_core::{
    Access, Align, BinaryOp, CastOp, InstFlags, IntPredicate, Intrinsic, MdKind, Op, Ordering, RmwOp, Type, Value,
};

use super::legacy_call::{LegacyCall, Rule, Values};
use super::{LegacyDeclaration, Plan};

const GLOBAL_ADDRESS_SPACE: u32 = 1;
const SHARED_POINTER: Type = Type::ptr(3);

/// Plans the upgrade of `old`. `current` is the intrinsic that has its name in the module's release.
pub(super) fn find_plan(old: LegacyDeclaration<'_>, name: &str, current: Option<Intrinsic>) -> Option<Plan> {
    Some(Plan::Rename(match (name, old.params.len()) {
        ("brev32" | "brev64", 1) => Intrinsic::BITREVERSE,
        ("clz.i", 1) => return old.append_params(Intrinsic::CTLZ, &[Type::I1]),
        ("popc.i", 1) => Intrinsic::CTPOP,
        ("max.s" | "max.i" | "max.ll", 2) => Intrinsic::SMAX,
        ("min.s" | "min.i" | "min.ll", 2) => Intrinsic::SMIN,
        ("max.us" | "max.ui" | "max.ull", 2) => Intrinsic::UMAX,
        ("min.us" | "min.ui" | "min.ull", 2) => Intrinsic::UMIN,
        _ => return find_retired_rule(name).map(Plan::Expand).or_else(|| plan_changed_signature(old, name, current?)),
    }))
}

fn plan_changed_signature(old: LegacyDeclaration<'_>, name: &str, intrinsic: Intrinsic) -> Option<Plan> {
    let is_arithmetic = ["fma.", "fmax.", "fmin.", "neg."].iter().any(|family| name.starts_with(family));
    let is_copy = name.starts_with("cp.async.bulk.")
        && ["global.to.shared.cluster", "shared.cta.to.cluster", "tensor.g2s.tile.", "tensor.g2s.im2col."]
            .iter()
            .any(|form| name.contains(form));
    let lacks_group = name.contains("g2s") && old.params.ends_with(&[Type::I64, Type::I1, Type::I1]);
    if is_arithmetic && name.contains("bf16") && old.result.is_int() {
        Some(Plan::Expand(|call| call_with_bfloats(call, call.find_replacement_by_name()?)))
    } else if is_copy && (old.params.first() == Some(&SHARED_POINTER) || lacks_group)
        || name == "mapa.shared.cluster" && old.result == SHARED_POINTER
    {
        old.retype_if_changed(intrinsic, LegacyCall::convert_call)
    } else {
        None
    }
}

fn find_retired_rule(name: &str) -> Option<Rule> {
    let words: Vec<&str> = name.split('.').collect();
    let is_space = |word: &str| matches!(word, "local" | "shared" | "global" | "constant" | "param");
    Some(match words[..] {
        ["abs", "i" | "ll"] => upgrade_abs,
        ["abs", "bf16" | "bf16x2"] => |call| call_with_bfloats(call, intrinsic!("nvvm.fabs")),
        ["fabs", "f" | "d"] => |call| call.call_with_same_type(intrinsic!("nvvm.fabs"), &call.get_args::<1>()?),
        ["fabs", "ftz", "f"] => |call| call.call_with_same_type(intrinsic!("nvvm.fabs.ftz"), &call.get_args::<1>()?),
        ["ex2", "approx", "f" | "d" | "f16x2"] => {
            |call| call.call_with_same_type(intrinsic!("nvvm.ex2.approx"), &call.get_args::<1>()?)
        }
        ["ex2", "approx", "ftz", "f"] => {
            |call| call.call_with_same_type(intrinsic!("nvvm.ex2.approx.ftz"), &call.get_args::<1>()?)
        }
        ["tanh", "approx", "f32"] => |call| {
            call.fast_math = InstFlags::AFN;
            call.call_with_same_type(Intrinsic::TANH, &call.get_args::<1>()?)
        },
        ["clz", "ll"] => |call| upgrade_bit_count(call, Intrinsic::CTLZ, &[call.arg(0)?, Value::FALSE]),
        ["popc", "ll"] => |call| upgrade_bit_count(call, Intrinsic::CTPOP, &call.get_args::<1>()?),
        ["h2f"] => |call| {
            let value = call.call(Intrinsic::CONVERT_FROM_FP16, call.result, &call.get_args::<1>()?)?;
            Some(call.named(value, "h2f"))
        },
        ["bitcast", "f2i" | "i2f" | "ll2d" | "d2ll"] => |call| Some(call.coerce(call.arg(0)?, call.result)),
        ["ptr", "gen", "to", space, ..] | ["ptr", space, "to", "gen", ..] if is_space(space) => {
            |call| Some(call.coerce(call.arg(0)?, call.result))
        }
        ["rotate", "b32" | "b64"] | ["rotate", "right", "b64"] | ["swap", "lo", "hi", "b64"] => upgrade_rotate,
        ["atomic", "load", "add", "f32" | "f64", _, ..] | ["atomic", "load", "inc" | "dec", "32", _, ..] => {
            upgrade_atomic
        }
        ["ldg", "global", "i" | "f" | "p", _, ..] => upgrade_invariant_load,
        ["barrier0"] | ["barrier"] | ["barrier", "n" | "sync"] | ["bar", "sync"] | ["barrier", "sync", "cnt"] => {
            upgrade_barrier
        }
        ["barrier0", "popc" | "and" | "or"] => upgrade_barrier_reduction,
        _ => return None,
    })
}

/// Calls `intrinsic` with bitcast arguments: the legacy forms used `i16` for a `bfloat` and `i32` for a pair.
fn call_with_bfloats(call: &mut LegacyCall<'_>, intrinsic: Intrinsic) -> Option<Value> {
    let ty = if call.callee_name.ends_with("x2") { call.module.vector_type(Type::BFLOAT, 2) } else { Type::BFLOAT };
    let args: Values = call.args.clone().into_iter().map(|arg| call.bitcast(arg, ty)).collect();
    let value = call.call_with_same_type(intrinsic, &args)?;
    Some(call.coerce(value, call.result))
}

fn upgrade_abs(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (value, zero) = (call.arg(0)?, call.const_int(call.result, 0)?);
    let negated = call.binary(BinaryOp::Sub, zero, value);
    call.named(negated, "neg");
    let is_positive = call.icmp(IntPredicate::Sge, value, zero);
    call.named(is_positive, "abs.cond");
    let magnitude = call.select(is_positive, value, negated);
    Some(call.named(magnitude, "abs"))
}

fn upgrade_bit_count(call: &mut LegacyCall<'_>, intrinsic: Intrinsic, args: &[Value]) -> Option<Value> {
    let wide = call.call_with_same_type(intrinsic, args)?;
    call.named(wide, intrinsic.name());
    let narrow = call.coerce(wide, call.result);
    Some(call.named(narrow, &[intrinsic.name(), ".trunc"].concat()))
}

fn upgrade_rotate(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (value, ty) = (call.arg(0)?, call.result);
    let amount = call.arg(1).or_else(|| call.const_int(ty, 32))?;
    let amount = call.resize(amount, ty, false);
    call.call_with_same_type(
        if call.callee_name.contains("right") { Intrinsic::FSHR } else { Intrinsic::FSHL },
        &[value, value, amount],
    )
}

fn upgrade_atomic(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (operands, ty) = (call.get_args::<2>()?, call.result);
    let operation = match call.callee_name.split('.').nth(3)? {
        "inc" => RmwOp::UIncWrap,
        "dec" => RmwOp::UDecWrap,
        _ => RmwOp::FAdd,
    };
    let access = Access { ordering: Ordering::SeqCst, ..Access::plain(Align::new(call.module.fixed_store_size(ty)?)?) };
    Some(call.create_inst(Op::AtomicRmw(operation, access), InstFlags::empty(), ty, &operands).into())
}

fn upgrade_invariant_load(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (pointer, align, ty) = (call.arg(0)?, Align::new(call.get_immediate(1)?)?, call.result);
    let pointer = call.cast(CastOp::AddrSpaceCast, pointer, Type::ptr(GLOBAL_ADDRESS_SPACE));
    let (load, empty) = (call.load(ty, pointer, Access::plain(align)), call.module.md_tuple(&[]));
    call.set_attachment(load, MdKind::INVARIANT_LOAD, empty);
    Some(load.into())
}

fn upgrade_barrier(call: &mut LegacyCall<'_>) -> Option<Value> {
    let intrinsic = match call.callee_name {
        "nvvm.barrier" => intrinsic!("nvvm.barrier.cta.sync.aligned.count"),
        "nvvm.barrier.sync" => intrinsic!("nvvm.barrier.cta.sync.all"),
        "nvvm.barrier.sync.cnt" => intrinsic!("nvvm.barrier.cta.sync.count"),
        _ => intrinsic!("nvvm.barrier.cta.sync.aligned.all"),
    };
    let args = if call.args.is_empty() { Values::from([call.const_int(Type::I32, 0)?]) } else { call.args.clone() };
    call.call(intrinsic, Type::VOID, &args)
}

fn upgrade_barrier_reduction(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (value, zero, result) = (call.arg(0)?, call.const_int(Type::I32, 0)?, call.result);
    let (intrinsic, ty) = match call.callee_name {
        "nvvm.barrier0.popc" => (intrinsic!("nvvm.barrier.cta.red.popc.aligned.all"), Type::I32),
        "nvvm.barrier0.and" => (intrinsic!("nvvm.barrier.cta.red.and.aligned.all"), Type::I1),
        _ => (intrinsic!("nvvm.barrier.cta.red.or.aligned.all"), Type::I1),
    };
    let is_nonzero = call.icmp(IntPredicate::Ne, value, zero);
    let reduced = call.call(intrinsic, ty, &[zero, is_nonzero])?;
    Some(call.resize(reduced, result, false))
}
