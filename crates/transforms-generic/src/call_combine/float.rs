//! Folds of floating-point intrinsics.

use ir_analysis::{Candidate, Fold, FoldCx, Query, classify_float_min_max};
use ir_core::BinaryOp::*;
use ir_core::{AttrKind, CastOp, InstFlags, Intrinsic, Value};

use super::integer::fold_nested_min_max;

/// Matches `value` against `fneg x`, `fabs(x)` or `copysign(x, y)`, and returns `x`.
fn match_sign_operation(q: Query<'_>, value: Value) -> Option<Value> {
    q.match_fneg(value)
        .or_else(|| q.match_intrinsic_operand(Intrinsic::FABS, value))
        .or_else(|| q.match_intrinsic_operand(Intrinsic::COPYSIGN, value))
}

/// Folds `call` of an even function, which ignores the sign of its first argument.
pub(super) fn fold_even_function(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let source = match_sign_operation(cx.query(), call.args[0])?;
    let declared = cx.get_declared_attributes(0);
    // Bits 2 to 9 of `nofpclass` run from negative to positive infinity.
    let excluded_classes = (declared.int(AttrKind::NoFpClass).unwrap_or(0) >> 2) as u8;
    if declared.has(AttrKind::Returned) || excluded_classes != excluded_classes.reverse_bits() {
        return None;
    }
    cx.set_argument(0, source);
    Fold::changed("IgnoredSign")
}

pub(super) fn fold_fabs(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let q = cx.query();
    let either_sign = q
        .select(call.args[0])
        .and_then(|[_, a, b]| [[a, b], [b, a]].into_iter().find(|&[a, b]| q.match_fneg(b) == Some(a)));
    let Some([source, _]) = either_sign else {
        return fold_even_function(cx, call).or_else(|| fold_extended_arguments(cx, call, Intrinsic::FABS));
    };
    cx.set_argument(0, source);
    Fold::changed("IgnoredSign")
}

/// f(fpext x) -> fpext f(x), for an `intrinsic` whose result is exact in the type of its arguments.
pub(super) fn fold_extended_arguments(cx: &mut FoldCx<'_>, call: &Candidate, intrinsic: Intrinsic) -> Option<Fold> {
    let q = cx.query();
    let source = |&arg: &Value| q.cast(CastOp::FpExt, arg).filter(|_| q.has_one_use(arg));
    let sources: Vec<Value> = call.args.iter().map(source).collect::<Option<_>>()?;
    let ty = Some(cx.ty(sources[0]))
        .filter(|&ty| sources.iter().all(|&source| cx.ty(source) == ty) && q.has_ieee_denormal_mode())?;
    let result = cx.intrinsic(intrinsic, &[ty], &sources);
    Fold::replace("NarrowFloat", cx.cast(CastOp::FpExt, result, call.ty))
}

fn create_signed_magnitude(cx: &mut FoldCx<'_>, call: &Candidate, x: Value, negative: bool) -> Value {
    let magnitude = cx.intrinsic(Intrinsic::FABS, &[call.ty], &[x]);
    if negative { cx.fneg(magnitude) } else { magnitude }
}

pub(super) fn fold_copysign(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (q, &[x, sign]) = (cx.query(), call.args.first_chunk()?);
    if let Some(negative) = q.compute_float_sign(sign) {
        return Fold::replace("KnownSign", create_signed_magnitude(cx, call, x, negative));
    } else if let Some(&[_, source]) = q.match_intrinsic(Intrinsic::COPYSIGN, sign) {
        // The flags constrain the arguments too, and `source` was not an argument of this call.
        let flags = call.flags & q.flags(sign);
        cx.set_flags(call.inst, flags);
        cx.set_argument(1, source);
        return Fold::changed("SignOfCopysign");
    }
    fold_even_function(cx, call)
}

pub(super) fn fold_fma(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (q, &[x, y, z]) = (cx.query(), call.args.first_chunk()?);
    let (factor, addend) = (q.float(y), q.float(z).filter(|addend| addend.is_zero()));
    if factor.is_some_and(|factor| factor.abs().is_exactly(1.0)) {
        return Fold::replace(
            "FactorOfOne",
            if factor?.is_negative() { cx.binary(FSub, z, x) } else { cx.binary(FAdd, x, z) },
        );
    } else if call.flags.contains(InstFlags::NNAN | InstFlags::NSZ) && factor.is_some_and(|factor| factor.is_zero()) {
        return Fold::replace("FactorOfZero", z);
    } else if addend.is_some_and(|zero| zero.is_negative() || call.flags.contains(InstFlags::NSZ)) {
        return Fold::replace("AddendOfZero", cx.binary(FMul, x, y));
    }
    let squared = || {
        q.match_intrinsic_operand(Intrinsic::FABS, x)
            .filter(|&source| q.match_intrinsic_operand(Intrinsic::FABS, y) == Some(source))
    };
    let (x, y) = q.match_fneg(x).zip(q.match_fneg(y)).or_else(|| squared().zip(squared()))?;
    cx.set_argument(0, x);
    cx.set_argument(1, y);
    Fold::changed("SignsCancel")
}

pub(super) fn fold_powi(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (module, x) = (cx.module, call.args[0]);
    match module.as_i64(call.args[1])? {
        -1 => Fold::replace("Reciprocal", cx.binary(FDiv, module.const_f64(call.ty, 1.0), x)),
        2 => Fold::replace("Square", cx.binary(FMul, x, x)),
        exponent => (exponent % 2 == 0).then(|| fold_even_function(cx, call))?,
    }
}

/// sqrt(x * x) -> fabs(x), where both are `fast`
pub(super) fn fold_sqrt(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (q, square) = (cx.query(), call.args[0]);
    let [x, _] =
        q.binary(FMul, square).filter(|&[a, b]| a == b && (call.flags & q.flags(square)).contains(InstFlags::FAST))?;
    Fold::replace("RootOfSquare", create_signed_magnitude(cx, call, x, false))
}

pub(super) fn fold_min_max(cx: &mut FoldCx<'_>, call: &Candidate, intrinsic: Intrinsic) -> Option<Fold> {
    const OPPOSITES: [[Intrinsic; 2]; 3] = [
        [Intrinsic::MINNUM, Intrinsic::MAXNUM],
        [Intrinsic::MINIMUM, Intrinsic::MAXIMUM],
        [Intrinsic::MINIMUMNUM, Intrinsic::MAXIMUMNUM],
    ];
    let (q, &[x, y], (is_max, _)) = (cx.query(), call.args.first_chunk()?, classify_float_min_max(intrinsic)?);
    match (q.match_fneg(x), q.match_fneg(y)) {
        (Some(source), _) | (_, Some(source)) if source == x || source == y => {
            Fold::replace("ExtremumWithNegation", create_signed_magnitude(cx, call, source, !is_max))
        }
        (Some(a), Some(b)) if q.has_one_use(x) || q.has_one_use(y) => {
            let opposite = OPPOSITES.iter().find(|pair| pair.contains(&intrinsic))?[usize::from(!is_max)];
            let inner = cx.intrinsic(opposite, &[call.ty], &[a, b]);
            Fold::replace("ExtremumOfNegations", cx.fneg(inner))
        }
        _ => fold_nested_min_max(cx, call, intrinsic).or_else(|| fold_extended_arguments(cx, call, intrinsic)),
    }
}
