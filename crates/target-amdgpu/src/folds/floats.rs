//! Folds of floating-point intrinsics.

use ir_analysis::{Candidate, Fold, FoldCx};
use ir_core::{
    ApFloat, BinaryOp, CallingConv, CastOp, FloatKind, FloatStatus, FpClasses, InstFlags, Intrinsic, Round, Type, Value,
};

use super::get_gpu_generation;

const SQRT: Intrinsic = Intrinsic::named("amdgcn.sqrt");
const RSQ: Intrinsic = Intrinsic::named("amdgcn.rsq");

/// Returns the floating-point constant `value`, with zero for `undef`.
fn get_float_or_zero(cx: &FoldCx<'_>, value: Value) -> Option<ApFloat> {
    let module = cx.module;
    module.as_apfloat(if module.is_undef_or_poison(value) { module.zero(cx.ty(value)) } else { value })
}

/// Returns the `half` that the `float` `value` is extended from, or is exactly equal to.
pub(super) fn as_half(cx: &FoldCx<'_>, value: Value) -> Option<Value> {
    let exact = || {
        let (half, status) = cx.module.as_apfloat(value)?.convert(FloatKind::Half, Round::TowardZero);
        (status == FloatStatus::OK && !half.is_nan()).then(|| cx.module.const_apfloat(half))
    };
    cx.query().cast(CastOp::FpExt, value).filter(|&source| cx.ty(source) == Type::HALF).or_else(exact)
}

pub(super) fn fold_undefined(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let nan = ApFloat::nan(call.ty.float_kind()?);
    cx.module.is_undef_or_poison(call.args[0]).then(|| Fold::replace("AmdgpuUndef", cx.module.const_apfloat(nan)))?
}

fn compute_reciprocal(cx: &FoldCx<'_>, value: Value) -> Option<(Value, FloatStatus)> {
    let divisor = cx.module.as_apfloat(value).filter(|_| !cx.is_strict_fp())?;
    let (quotient, status) = ApFloat::from_f64(divisor.kind, 1.0).arithmetic(BinaryOp::FDiv, divisor);
    let is_flushed = matches!(divisor.kind, FloatKind::Float | FloatKind::BFloat)
        && (divisor.is_denormal() || quotient.is_denormal());
    (!is_flushed).then(|| (cx.module.const_apfloat(quotient), status))
}

pub(super) fn fold_reciprocal(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (query, operand) = (cx.query(), call.args[0]);
    if let Some((quotient, _)) = compute_reciprocal(cx, operand) {
        return Fold::replace("AmdgpuReciprocal", quotient);
    }
    // `llvm.sqrt` is correctly rounded, but the instruction is only for `half`.
    let may_approximate =
        call.ty == Type::HALF || call.ty == Type::FLOAT && query.flags(operand).contains(InstFlags::AFN);
    let root = query
        .match_intrinsic_operand(SQRT, operand)
        .or_else(|| query.match_intrinsic_operand(Intrinsic::SQRT, operand).filter(|_| may_approximate));
    let flags = call.flags & query.flags(operand);
    match root.filter(|_| flags.contains(InstFlags::CONTRACT) && query.has_one_use(operand) && !cx.is_strict_fp()) {
        Some(radicand) => {
            cx.fast_math = flags;
            Fold::replace("AmdgpuReciprocalRoot", cx.intrinsic(RSQ, &[call.ty], &[radicand]))
        }
        None => fold_undefined(cx, call),
    }
}

/// Folds `llvm.AMDGPU.rcp`. LLVM 22 does not know the name, so the verifier has not checked the call.
pub(super) fn fold_retired_reciprocal(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let is_retired_rcp = cx.module.global(call.callee.as_global()?).name().starts_with(b"llvm.AMDGPU.rcp.");
    let (&[operand], true) = (&call.args[..], is_retired_rcp) else { return None };
    let (quotient, status) = compute_reciprocal(cx, operand)?;
    (status == FloatStatus::OK && cx.ty(operand) == call.ty).then(|| Fold::replace("AmdgpuReciprocal", quotient))?
}

pub(super) fn fold_sqrt(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    fold_undefined(cx, call).or_else(|| {
        let is_exact = call.ty == Type::HALF && !cx.is_strict_fp();
        is_exact.then(|| Fold::replace("AmdgpuRoot", cx.intrinsic(Intrinsic::SQRT, &[call.ty], &call.args)))?
    })
}

/// Folds the results of `log` (if `is_log`) or `exp2` that do not depend on the instruction's precision.
pub(super) fn fold_special_values(cx: &mut FoldCx<'_>, call: &Candidate, is_log: bool) -> Option<Fold> {
    let Some(x) = cx.module.as_apfloat(call.args[0]) else { return fold_undefined(cx, call) };
    let constant = |value: f64| ApFloat::from_f64(x.kind, value);
    let result = match is_log {
        _ if x.is_infinite() && !x.is_negative() => x,
        false if x.is_infinite() => constant(0.0),
        _ if cx.is_strict_fp() => return None,
        _ if x.is_nan() => x.quieted(),
        _ if x.is_zero() || x.is_denormal() && x.kind == FloatKind::Float => {
            constant(if is_log { f64::NEG_INFINITY } else { 1.0 })
        }
        true if x.is_negative() && !x.is_denormal() => ApFloat::nan(x.kind),
        _ => return None,
    };
    Fold::replace("AmdgpuSpecialValue", cx.module.const_apfloat(result))
}

pub(super) fn fold_frexp(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (module, (fraction, exponent)) = (cx.module, get_float_or_zero(cx, call.args[0])?.frexp());
    Fold::replace(
        "AmdgpuFrexp",
        if call.ty.is_int() { module.const_int(call.ty, exponent.into()) } else { module.const_apfloat(fraction) },
    )
}

pub(super) fn fold_class(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (module, value, ty) = (cx.module, call.args[0], cx.ty(call.args[0]));
    let Some(mask) = cx.query().get_scalar_bits(call.args[1]) else {
        // An undefined value can be in any of the tested classes.
        let classes = cx.binary_imm(BinaryOp::And, call.args[1], FpClasses::ALL.bits().into());
        let any = cx.icmp(ir_core::IntPredicate::Ne, classes, module.zero(Type::I32));
        return module.is_undef_or_poison(value).then(|| Fold::replace("AmdgpuClass", any))?;
    };
    let classes = module.const_int(Type::I32, (mask & u64::from(FpClasses::ALL.bits())) as i64);
    Fold::replace("AmdgpuClass", cx.intrinsic(Intrinsic::IS_FPCLASS, &[ty], &[value, classes]))
}

/// Returns whether minima and maxima propagate a signalling NaN as a quiet one. The mode does not exist from gfx12 on.
fn is_in_ieee_mode(cx: &FoldCx<'_>) -> bool {
    use CallingConv as C;
    let conv = cx.global().as_function().map(|header| header.conv).unwrap_or_default();
    let stages = [C::AMDGPU_VS, C::AMDGPU_LS, C::AMDGPU_HS, C::AMDGPU_ES, C::AMDGPU_GS, C::AMDGPU_PS, C::AMDGPU_CS];
    let is_shader = stages.contains(&conv) || [C::AMDGPU_CS_CHAIN, C::AMDGPU_CS_CHAIN_PRESERVE].contains(&conv);
    cx.string_attribute("amdgpu-ieee").map_or(!is_shader, |mode| mode == b"true")
}

pub(super) fn fold_median(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (module, &[a, b, c]) = (cx.module, &call.args[..]) else { return None };
    let numbers = [a, b, c].map(|operand| module.as_apfloat(operand));
    let has_modes = get_gpu_generation(cx) < 12;
    let ignores_signaling_nans = has_modes && !is_in_ieee_mode(cx);
    let find_index = |predicate: fn(ApFloat) -> bool| numbers.iter().rposition(|number| number.is_some_and(predicate));
    let nan = find_index(ApFloat::is_nan)
        .or_else(|| [a, b, c].iter().position(|&operand| module.is_undef_or_poison(operand)));
    let result = if cx.is_strict_fp() {
        return None;
    } else if let Some(index) = find_index(ApFloat::is_signaling).filter(|_| !ignores_signaling_nans) {
        // With a NaN the result is min(min(a, b), c), where each minimum quiets and propagates a signalling NaN.
        match (index, numbers[2]) {
            _ if !has_modes => return None,
            (2, Some(last)) => module.const_apfloat(last.quieted()),
            _ => c,
        }
    } else if let Some(index) = nan {
        let minimum = if ignores_signaling_nans { Intrinsic::MINIMUMNUM } else { Intrinsic::MINNUM };
        cx.intrinsic(minimum, &[call.ty], &[[b, c], [a, c], [a, b]][index])
    } else if let [Some(a), Some(b), Some(c)] = numbers {
        let mut sorted = [a, b, c];
        sorted.sort_by(|a, b| a.to_f64().total_cmp(&b.to_f64()));
        module.const_apfloat(sorted[1])
    } else {
        let index = find_index(ApFloat::is_infinite).filter(|_| call.flags.contains(InstFlags::NNAN))?;
        let min_max = if numbers[index]?.is_negative() { Intrinsic::MINIMUM } else { Intrinsic::MAXIMUM };
        cx.intrinsic(min_max, &[call.ty], &[[b, c], [a, c], [a, b]][index])
    };
    Fold::replace("AmdgpuMedian", result)
}

/// Folds a legacy multiplication, which is +0 if either factor is zero, even if the other is an infinity or a NaN.
pub(super) fn fold_legacy_product(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (query, factors, addend) = (cx.query(), [call.args[0], call.args[1]], call.args.get(2).copied());
    let classes = factors.map(|factor| query.float_classes(factor));
    let is_finite = |classes: &FpClasses| !classes.intersects(FpClasses::NAN | FpClasses::INF);
    let is_normal = |classes: &FpClasses| FpClasses::NORMAL.contains(*classes);
    let is_not_zero = |classes: &FpClasses| !classes.intersects(FpClasses::ZERO | FpClasses::SUBNORMAL);
    let only_signs_differ = classes.iter().any(is_normal) || classes.iter().all(is_finite);
    let result = if cx.is_strict_fp() {
        return None;
    } else if factors.iter().any(|&factor| get_float_or_zero(cx, factor).is_some_and(ApFloat::is_zero)) {
        let zero = cx.module.zero(call.ty);
        addend.map_or(zero, |addend| cx.binary(BinaryOp::FAdd, zero, addend))
    } else if !(classes.iter().all(is_not_zero) || only_signs_differ && call.flags.contains(InstFlags::NSZ)) {
        return None;
    } else if addend.is_some() {
        cx.intrinsic(Intrinsic::FMA, &[call.ty], &call.args)
    } else {
        cx.binary(BinaryOp::FMul, factors[0], factors[1])
    };
    Fold::replace("AmdgpuLegacyProduct", result)
}

pub(super) fn fold_pack(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let rounded = |value| {
        Some(cx.module.const_apfloat(get_float_or_zero(cx, value)?.convert(FloatKind::Half, Round::TowardZero).0))
    };
    let [low, high] = [0, 1].map(|operand| rounded(call.args[operand]).or_else(|| as_half(cx, call.args[operand])));
    let (low, high, poison) = (low?, high.filter(|_| !cx.is_strict_fp())?, cx.module.poison(call.ty));
    let partial = cx.insert_element(poison, low, 0);
    Fold::replace("AmdgpuPack", cx.insert_element(partial, high, 1))
}

/// The hardware's 1201 fraction bits of 2/π, most significant first.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b0000,
];

/// Folds `trig.preop`, which returns a 53-bit segment of 2/π. It skips the bits that contribute only full periods for a
/// large argument.
pub(super) fn fold_trig_preop(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let Some(x) = cx.module.as_apfloat(call.args[0]) else { return fold_undefined(cx, call) };
    if x.kind != FloatKind::Double || cx.is_strict_fp() {
        return None;
    } else if x.is_nan() {
        return Fold::replace("AmdgpuSegment", cx.module.const_apfloat(x.quieted()));
    }
    let exponent = (x.bits >> 52) as usize & 0x7ff;
    let skipped = 53 * (cx.query().get_scalar_bits(call.args[1])? as usize & 31) + exponent.saturating_sub(1077);
    // The manuals do not specify the padding of the last segments.
    if (1120..1201).contains(&skipped) {
        return None;
    }
    let word = |index: usize| u128::from(TWO_OVER_PI.get(skipped / 64 + index).copied().unwrap_or(0));
    let segment = (word(0) << 64 | word(1)) << (skipped % 64) >> (128 - 53);
    let scale = if exponent >= 1968 { 128 } else { 0 } - 53 - skipped as i32;
    // A subnormal result is rounded toward zero.
    let lost_bits = (-1074 - scale).clamp(0, 53);
    let result = ApFloat::from_f64(x.kind, (segment >> lost_bits) as f64).scale(scale + lost_bits);
    Fold::replace("AmdgpuSegment", cx.module.const_apfloat(result))
}
