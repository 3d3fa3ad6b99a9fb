//! Folds of integer bit-field and conversion intrinsics.

use ir_analysis::{Candidate, Fold, FoldCx};
use ir_core::BinaryOp;

/// Folds an operation whose result is zero if all its operands are zero.
pub(super) fn fold_zeros(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let module = cx.module;
    let are_zero = call.args.iter().all(|&operand| module.is_zero(operand) || module.is_undef_or_poison(operand));
    are_zero.then(|| Fold::replace("AmdgpuZero", module.zero(call.ty)))?
}

/// Folds `cvt.off.f32.i4`, which interprets the low four bits as a signed number of sixteenths.
pub(super) fn fold_sixteenths(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let sixteenths = (cx.query().get_scalar_bits(call.args[0])? as i8) << 4 >> 4;
    Fold::replace("AmdgpuSixteenths", cx.module.const_f64(call.ty, f64::from(sixteenths) / 16.0))
}

pub(super) fn fold_field(cx: &mut FoldCx<'_>, call: &Candidate, signed: bool) -> Option<Fold> {
    let (module, value, bits) = (cx.module, call.args[0], i64::from(call.ty.int_bits()?));
    let get_masked_operand =
        |operand: usize| cx.query().get_scalar_bits(call.args[operand]).map(|number| number as i64 & (bits - 1));
    if get_masked_operand(2) == Some(0) || cx.query().get_scalar_bits(value) == Some(0) {
        return Fold::replace("AmdgpuField", module.zero(call.ty));
    }
    let (start, len) = (get_masked_operand(1)?, get_masked_operand(2)?);
    let high_bit_count = (bits - start - len).max(0);
    let left_aligned = cx.binary_imm(BinaryOp::Shl, value, high_bit_count);
    Fold::replace(
        "AmdgpuField",
        cx.binary_imm(if signed { BinaryOp::AShr } else { BinaryOp::LShr }, left_aligned, high_bit_count + start),
    )
}
