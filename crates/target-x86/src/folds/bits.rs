//! Folds of bit-field and carry intrinsics on scalar integers.

use ir_analysis::{Candidate, Fold, FoldCx};
use ir_core::{BinaryOp, CastOp, Intrinsic, Type};

pub(super) fn low_bits_mask(count: u64) -> u64 {
    !u64::MAX.unbounded_shl(count as u32)
}

fn replace_with_constant(cx: &FoldCx<'_>, call: &Candidate, rule: &'static str, bits: u64) -> Option<Fold> {
    Fold::replace(rule, cx.module.const_int(call.ty, bits as i64))
}

pub(super) fn fold_extract(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let control = cx.query().get_scalar_bits(call.args[1])?;
    let (start, len) = (control & 0xff, control >> 8 & 0xff);
    let is_empty = len == 0 || start >= call.ty.int_bits()?.into();
    let field = if is_empty { 0 } else { cx.query().get_scalar_bits(call.args[0])? >> start & low_bits_mask(len) };
    replace_with_constant(cx, call, "X86ExtractBits", field)
}

pub(super) fn fold_clear_high(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    match cx.query().get_scalar_bits(call.args[1])? & 0xff {
        bit_count if bit_count >= call.ty.int_bits()?.into() => Fold::replace("X86ClearHighBits", call.args[0]),
        0 => replace_with_constant(cx, call, "X86ClearHighBits", 0),
        bit_count => replace_with_constant(
            cx,
            call,
            "X86ClearHighBits",
            cx.query().get_scalar_bits(call.args[0])? & low_bits_mask(bit_count),
        ),
    }
}

/// Folds `pext`, or `pdep` if `is_deposit`.
pub(super) fn fold_pext_pdep(cx: &mut FoldCx<'_>, call: &Candidate, is_deposit: bool) -> Option<Fold> {
    let (value, mask) = (call.args[0], cx.query().get_scalar_bits(call.args[1])?);
    let rule = if is_deposit { "X86ScatterBits" } else { "X86GatherBits" };
    if let Some(bits) = cx.query().get_scalar_bits(value).or((mask == 0).then_some(0)) {
        let bit_indices = (0..64).filter(|index| mask >> index & 1 == 1).zip(0..);
        let moves = bit_indices.map(
            |(mask_index, packed_index)| {
                if is_deposit { (packed_index, mask_index) } else { (mask_index, packed_index) }
            },
        );
        return replace_with_constant(
            cx,
            call,
            rule,
            moves.fold(0, |result, (from, to): (u32, u32)| result | (bits >> from & 1) << to),
        );
    }
    let start = mask.trailing_zeros();
    if mask >> start != low_bits_mask(mask.count_ones().into()) {
        return None;
    }
    let shifted = if is_deposit { cx.binary_imm(BinaryOp::Shl, value, start.into()) } else { value };
    let run = cx.binary_imm(BinaryOp::And, shifted, mask as i64);
    Fold::replace(rule, if is_deposit { run } else { cx.binary_imm(BinaryOp::LShr, run, start.into()) })
}

pub(super) fn fold_add_carry(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    cx.query().get_scalar_bits(call.args[0]).filter(|&carry| carry == 0)?;
    let (ty, poison) = (cx.ty(call.args[1]), cx.module.poison(call.ty));
    let checked = cx.intrinsic(Intrinsic::UADD_WITH_OVERFLOW, &[ty], &call.args[1..]);
    let [sum, overflows] = [0, 1].map(|field| cx.extract_value(checked, field));
    let carry = cx.cast(CastOp::ZExt, overflows, Type::I8);
    let partial = cx.insert_value(poison, carry, 0);
    Fold::replace("X86AddCarry", cx.insert_value(partial, sum, 1))
}
