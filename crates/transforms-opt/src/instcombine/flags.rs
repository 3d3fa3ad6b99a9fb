//! Infers `nuw`, `nsw`, `exact`, `disjoint` and `nneg` from the ranges and the known bits of operands.

use ir_analysis::{Fold, FoldCx, IntRange, KnownBits, OverflowResult, Query};
use ir_core::BinaryOp::*;
use ir_core::{ApInt, Inst, InstFlags};

use super::emit::{EXACT, Emit, NO_WRAP, NSW, NUW, select_flags};
use super::patterns::{BinaryInst, Patterns, get_no_wrap_flag};

/// Adds `flags` to `inst`, unless it has them all.
pub(super) fn add_flags(cx: &mut FoldCx<'_>, inst: Inst, flags: InstFlags) -> Option<Fold> {
    let old_flags: InstFlags = Some(cx.flags(inst)).filter(|old_flags| !old_flags.contains(flags))?;
    cx.set_flags(inst, old_flags | flags);
    Fold::changed("InferredFlags")
}

/// Infers the flags of `binary`, or replaces a right shift whose result is known.
pub(super) fn infer_binary_flags(cx: &mut FoldCx<'_>, binary: &BinaryInst) -> Option<Fold> {
    let (q, &BinaryInst { op, flags, left, right, bits, .. }) = (Query::of(cx), binary);
    (q.may_have_known_bits(left) && q.may_have_known_bits(right)).then_some(())?;
    let inferred: InstFlags = match op {
        Add | Sub | Mul if !flags.contains(NO_WRAP) => {
            let [a, b]: [IntRange; 2] = [left, right].map(|operand| q.bounds(operand));
            let infer_flag = |signed: bool| {
                let flag: InstFlags = get_no_wrap_flag(signed);
                select_flags(!flags.contains(flag) && a.overflow(op, signed, &b) == OverflowResult::Never, flag)
            };
            infer_flag(false) | infer_flag(true)
        }
        Shl if !flags.contains(NO_WRAP) => {
            let (amount, range) = (q.match_shift(Shl, binary.inst.into())?.1, q.bounds(left));
            let signed_bits: u32 = range.smin.signed_bits().max(range.smax.signed_bits());
            select_flags(range.umax.leading_zeros() >= amount, NUW) | select_flags(signed_bits + amount <= bits, NSW)
        }
        LShr | AShr => {
            let amount: u32 = q.match_shift(op, binary.inst.into())?.1;
            let known: KnownBits = q.known_bits(left);
            let amount_bits = KnownBits::from_constant(ApInt::new(bits, amount.into()));
            if let Some(result) = KnownBits::binary(op, InstFlags::empty(), &known, &amount_bits).constant() {
                return Fold::replace("KnownBits", cx.create_int(binary.ty, result));
            }
            select_flags(known.max().trailing_zeros() >= amount, EXACT)
        }
        Or if flags.is_empty() && binary.constant.is_none() && bits > 1 => {
            select_flags(q.have_no_common_bits(left, right), InstFlags::DISJOINT)
        }
        _ => return None,
    };
    add_flags(cx, binary.inst, inferred)
}
