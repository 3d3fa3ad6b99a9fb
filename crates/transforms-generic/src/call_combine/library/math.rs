//! Folds of math functions. A call that may set `errno` writes memory, so its replacement must set it in the same
//! cases.

use ir_analysis::{Candidate, Fold, FoldCx, LibFunc, Precision, evaluate_math};
use ir_core::{ApFloat, BinaryOp, CastOp, FloatPredicate, FpClasses, InstFlags, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::super::float::fold_even_function;
use super::emit_library_call;

/// Returns the intrinsic that is equivalent to `function`, and whether `function` never reports an error.
fn get_equivalent_intrinsic(function: LibFunc) -> Option<(Intrinsic, bool)> {
    use LibFunc::*;
    Some(match function {
        Fabs => (Intrinsic::FABS, true),
        Floor => (Intrinsic::FLOOR, true),
        Ceil => (Intrinsic::CEIL, true),
        Trunc => (Intrinsic::TRUNC, true),
        Round => (Intrinsic::ROUND, true),
        Roundeven => (Intrinsic::ROUNDEVEN, true),
        Rint => (Intrinsic::RINT, true),
        Nearbyint => (Intrinsic::NEARBYINT, true),
        Copysign => (Intrinsic::COPYSIGN, true),
        Fmin => (Intrinsic::MINNUM, true),
        Fmax => (Intrinsic::MAXNUM, true),
        Sqrt => (Intrinsic::SQRT, false),
        Pow => (Intrinsic::POW, false),
        Exp => (Intrinsic::EXP, false),
        Exp2 => (Intrinsic::EXP2, false),
        Log => (Intrinsic::LOG, false),
        Log2 => (Intrinsic::LOG2, false),
        Log10 => (Intrinsic::LOG10, false),
        Sin => (Intrinsic::SIN, false),
        Cos => (Intrinsic::COS, false),
        Tan => (Intrinsic::TAN, false),
        Asin => (Intrinsic::ASIN, false),
        Acos => (Intrinsic::ACOS, false),
        Atan => (Intrinsic::ATAN, false),
        Atan2 => (Intrinsic::ATAN2, false),
        Sinh => (Intrinsic::SINH, false),
        Cosh => (Intrinsic::COSH, false),
        Tanh => (Intrinsic::TANH, false),
        _ => return None,
    })
}

/// How a call reports errors, which restricts the calls that may replace it.
#[derive(Clone, Copy, PartialEq)]
enum ErrorReporting {
    /// It reports none: it is an intrinsic, or writes no memory.
    Silent,
    /// It sets `errno`, like the library functions of this precision.
    Errno(Precision),
}

pub(super) fn fold(cx: &mut FoldCx<'_>, call: &Candidate, function: LibFunc, precision: Precision) -> Option<Fold> {
    use LibFunc::*;
    let (q, module) = (cx.query(), cx.module);
    if cx.is_strict_fp() {
        return None;
    }
    let constants: Option<SmallVec<ApFloat, 2>> = call.args.iter().map(|&arg| module.as_apfloat(arg)).collect();
    let errors = if q.call_effects(&cx.call(call.inst)?).writes() {
        ErrorReporting::Errno(precision)
    } else {
        ErrorReporting::Silent
    };
    if let Some((intrinsic, never_fails)) = get_equivalent_intrinsic(function) {
        if never_fails {
            // C allows `fmin` and `fmax` to return either zero.
            cx.fast_math.set(InstFlags::NSZ, call.flags.contains(InstFlags::NSZ) || matches!(function, Fmin | Fmax));
            return Fold::replace("AsIntrinsic", cx.intrinsic(intrinsic, &[call.ty], &call.args));
        } else if let Some(result) = constants.and_then(|args| evaluate_math(intrinsic, &args)) {
            return Fold::replace("MathOfConstants", module.const_apfloat(result));
        }
    }
    match (function, &call.args[..]) {
        (Pow, &[base, exponent]) => fold_pow(cx, call, base, exponent, errors),
        (Exp2, &[exponent]) => fold_exp2(cx, call, exponent, errors),
        (Cos | Cosh, _) => fold_even_function(cx, call),
        (Fmod, &[x, y]) => {
            // It fails only for an infinite dividend and a zero divisor.
            let is_safe = !q.float_classes(x).intersects(FpClasses::INF)
                && !q.float_classes(y).intersects(FpClasses::ZERO | FpClasses::SUBNORMAL);
            (is_safe || errors == ErrorReporting::Silent)
                .then(|| Fold::replace("AsRemainder", cx.binary(BinaryOp::FRem, x, y)))?
        }
        _ => None,
    }
}

/// Folds `llvm.pow` and `llvm.exp2`.
pub(in super::super) fn fold_intrinsic(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    match call.args[..] {
        [base, exponent] => fold_pow(cx, call, base, exponent, ErrorReporting::Silent),
        [exponent] => fold_exp2(cx, call, exponent, ErrorReporting::Silent),
        _ => None,
    }
}

/// Emits a call of `function` that reports errors as `errors` specifies. The intrinsic also requires the library
/// function, to which it is lowered.
fn emit_math_call(cx: &mut FoldCx<'_>, errors: ErrorReporting, function: LibFunc, args: &[Value]) -> Option<Value> {
    if let ErrorReporting::Errno(precision) = errors {
        return emit_library_call(cx, function, precision, args);
    }
    let (q, types) = (cx.query(), args.iter().map(|&arg| cx.ty(arg)).collect::<SmallVec<Type, 2>>());
    let precision = match cx.module.scalar_type(types[0]) {
        Type::DOUBLE => Precision::Plain,
        ty if ty.primitive_bits() > Some(64) => Precision::Long(ty),
        _ => Precision::Float,
    };
    let name = function.name(precision);
    let is_available = q.library().has(function, precision)
        && q.allows_builtin(name.as_bytes())
        && cx.global().name() != name.as_bytes();
    let intrinsic = if function == LibFunc::Exp2 { Intrinsic::EXP2 } else { Intrinsic::LDEXP };
    is_available.then(|| cx.intrinsic(intrinsic, &types, args))
}

fn fold_pow(
    cx: &mut FoldCx<'_>,
    call: &Candidate,
    base: Value,
    exponent: Value,
    errors: ErrorReporting,
) -> Option<Fold> {
    let (q, ty) = (cx.query(), call.ty);
    let (one, exponent_is) = (cx.module.const_f64(ty, 1.0), |number| q.is_float(exponent, number));
    let result = match errors {
        _ if q.is_float(base, 1.0) || q.float(exponent).is_some_and(ApFloat::is_zero) => one,
        _ if exponent_is(1.0) => base,
        _ if q.is_float(base, 2.0) => emit_math_call(cx, errors, LibFunc::Exp2, &[exponent])?,
        ErrorReporting::Silent if exponent_is(2.0) => cx.binary(BinaryOp::FMul, base, base),
        ErrorReporting::Silent if exponent_is(-1.0) => cx.binary(BinaryOp::FDiv, one, base),
        ErrorReporting::Silent if exponent_is(0.5) => emit_pow_half(cx, call, base),
        _ => return None,
    };
    Fold::replace("SimplePower", result)
}

/// Emits `pow(x, 0.5)`, which unlike `sqrt` is +0 for -0, and +infinity for -infinity.
fn emit_pow_half(cx: &mut FoldCx<'_>, call: &Candidate, x: Value) -> Value {
    let (module, ty) = (cx.module, call.ty);
    let mut root = cx.intrinsic(Intrinsic::SQRT, &[ty], &[x]);
    if !call.flags.contains(InstFlags::NSZ) {
        root = cx.intrinsic(Intrinsic::FABS, &[ty], &[root]);
    }
    if call.flags.contains(InstFlags::NINF) {
        return root;
    }
    let is_negative_infinity = cx.fcmp(FloatPredicate::Oeq, x, module.const_f64(ty, f64::NEG_INFINITY));
    cx.select(is_negative_infinity, module.const_f64(ty, f64::INFINITY), root)
}

/// exp2(float(n)) -> ldexp(1.0, n)
fn fold_exp2(cx: &mut FoldCx<'_>, call: &Candidate, exponent: Value, errors: ErrorReporting) -> Option<Fold> {
    let (q, module) = (cx.query(), cx.module);
    let (Op::Cast(op @ (CastOp::SiToFp | CastOp::UiToFp)), &[n]) = cx.defining_op(exponent)? else { return None };
    let (int, signed) = (q.library().int, op == CastOp::SiToFp || q.flags(exponent).contains(InstFlags::NNEG));
    (q.width(n) + u32::from(!signed) <= int.int_bits()?).then_some(())?;
    let n = cx.resize(n, module.with_scalar(call.ty, int), op == CastOp::SiToFp);
    let one = module.const_f64(call.ty, 1.0);
    Fold::replace("PowerOfTwo", emit_math_call(cx, errors, LibFunc::Ldexp, &[one, n])?)
}
