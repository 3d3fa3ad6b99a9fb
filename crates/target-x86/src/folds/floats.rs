//! Folds of floating-point arithmetic with a rounding mode, scalar operations on lane 0, and conversions to integers.

use ir_analysis::{Candidate, Fold, FoldCx};
use ir_core::{BinaryOp, CastOp, Round, Type, Value};

/// The rounding operand that selects the current rounding mode.
const CURRENT_MODE: u64 = 4;

/// The source of the upper lanes of a scalar operation.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum UpperLanes {
    First,
    /// The first operand, whose lane 0 is not read.
    FirstExceptLane0,
    Zero,
}

/// Returns whether `mode` selects the IR's default rounding, which is the current mode outside `strictfp` code.
fn is_default_rounding(cx: &FoldCx<'_>, mode: Value) -> bool {
    cx.query().uint(mode) == Some(CURRENT_MODE) && !cx.is_strict_fp()
}

pub(super) fn fold_rounded(cx: &mut FoldCx<'_>, call: &Candidate, op: BinaryOp) -> Option<Fold> {
    is_default_rounding(cx, call.args[2])
        .then(|| Fold::replace("X86Arithmetic", cx.binary(op, call.args[0], call.args[1])))?
}

/// Folds `addsub`, which subtracts in the even lanes and adds in the odd lanes.
pub(super) fn fold_add_subtract(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    const EVEN: u64 = 0x5555_5555_5555_5555;
    let op = match cx.demanded_lanes() {
        _ if cx.is_strict_fp() => return None,
        lanes if lanes & EVEN == 0 => BinaryOp::FAdd,
        lanes if lanes & !EVEN == 0 => BinaryOp::FSub,
        _ => return None,
    };
    Fold::replace("X86AddSubtract", cx.binary(op, call.args[0], call.args[1]))
}

pub(super) fn fold_scalar(
    cx: &mut FoldCx<'_>,
    call: &Candidate,
    upper: UpperLanes,
    op: Option<BinaryOp>,
) -> Option<Fold> {
    if cx.demanded_lanes() & 1 == 0 && !cx.is_strict_fp() {
        return Fold::replace(
            "X86UpperLanes",
            if upper == UpperLanes::Zero { cx.module.zero(call.ty) } else { call.args[0] },
        );
    }
    let (op, &[a, b, fallback, mask, mode]) = (op?, &call.args[..]) else { return None };
    if !is_default_rounding(cx, mode) {
        return None;
    }
    let [left, right] = [a, b].map(|vector| cx.extract_element(vector, 0));
    let mut lane = cx.binary(op, left, right);
    if cx.query().uint(mask).is_none_or(|mask| mask & 1 == 0) {
        let (is_enabled, fallback) = (cx.cast(CastOp::Trunc, mask, Type::I1), cx.extract_element(fallback, 0));
        lane = cx.select(is_enabled, lane, fallback);
    }
    Fold::replace("X86Arithmetic", cx.insert_element(a, lane, 0))
}

/// Folds a conversion of a constant. Unless it `truncates`, only an integral value is independent of the rounding mode.
pub(super) fn fold_convert(cx: &mut FoldCx<'_>, call: &Candidate, truncates: bool, signed: bool) -> Option<Fold> {
    let number = cx.module.as_apfloat(cx.query().lane(call.args[0], 0)?)?;
    let integer = number.to_int(call.ty.int_bits()?, signed, Round::TowardZero)?;
    let is_mode_independent = number.is_integer() || truncates && !cx.is_strict_fp();
    is_mode_independent.then(|| Fold::replace("X86Convert", cx.module.const_apint(integer)))?
}
