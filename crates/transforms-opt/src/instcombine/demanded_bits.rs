//! Removes the operations that only affect bits which a mask, a shift or a truncation discards.
//!
//! No existing instruction is modified. A rebuilt one has no flags, because its discarded bits may differ.

use ir_analysis::{Fold, FoldCx};
use ir_core::BinaryOp::*;
use ir_core::{ApInt, CastOp, Inst, Op, Type, Value};

use super::emit::{Emit, NO_FLAGS};
use super::patterns::Patterns;

/// The depth to which single-use operands are rebuilt.
const MAX_DEPTH: u32 = 4;

/// Simplifies the operand of `inst` for the bits that `inst` reads.
pub(super) fn fold_operand(cx: &mut FoldCx<'_>, inst: Inst) -> Option<Fold> {
    let demanded: ApInt = ApInt::all_ones(cx.query().width(inst.into()));
    Fold::replace("DemandedBits", rebuild_with_simpler_operand(cx, inst.into(), &demanded, MAX_DEPTH)?)
}

/// Returns a simpler value that equals `value` in the `demanded` bits.
fn simplify_for_bits(cx: &mut FoldCx<'_>, value: Value, demanded: &ApInt, depth: u32) -> Option<Value> {
    let (q, bits) = (cx.query(), demanded.bits());
    let (op, operands) = q.function.defining_op(value).filter(|_| depth > 0 && !demanded.is_all_ones())?;
    let is_zero_in = |operand: Value, mask: &ApInt| {
        q.may_have_known_bits(operand) && (&q.known_bits(operand).max() & mask).is_zero()
    };
    let carry_mask: ApInt = ApInt::low_bits(bits, demanded.active_bits());
    match (op, operands) {
        (Op::Binary(And), &[x, mask]) if q.int(mask).is_some_and(|mask| (demanded & &!&mask).is_zero()) => {
            return Some(x);
        }
        (Op::Binary(op @ (Or | Xor | Add | Sub)), &[a, b]) => {
            let mask: &ApInt = if matches!(op, Or | Xor) { demanded } else { &carry_mask };
            if !mask.is_all_ones() && is_zero_in(b, mask) {
                return Some(a);
            } else if !mask.is_all_ones() && op != Sub && is_zero_in(a, mask) {
                return Some(b);
            }
        }
        (Op::Binary(_) | Op::Cast(_), _) => {}
        _ => return None,
    }
    if !q.has_one_use(value) {
        return None;
    } else if let Some(x) = q.cast(CastOp::SExt, value).filter(|&x| demanded.active_bits() <= q.width(x)) {
        let ty: Type = q.ty(value);
        return Some(cx.resize(x, ty, false));
    } else if let Some((x, amount)) = q.match_shift(AShr, value).filter(|found| demanded.leading_zeros() >= found.1) {
        return Some(cx.emit_shift(LShr, NO_FLAGS, x, amount));
    }
    rebuild_with_simpler_operand(cx, value, demanded, depth - 1)
}

/// Recreates `value` with an operand that is simplified for the `demanded` bits of the result.
fn rebuild_with_simpler_operand(cx: &mut FoldCx<'_>, value: Value, demanded: &ApInt, depth: u32) -> Option<Value> {
    let (q, ty, bits) = (cx.query(), cx.ty(value), demanded.bits());
    match q.function.defining_op(value)? {
        (Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt)), &[x]) => {
            let operand_bits: ApInt = demanded.zext(q.width(x));
            let simpler: Value = simplify_for_bits(cx, x, &operand_bits, depth)?;
            Some(cx.cast(op, simpler, ty))
        }
        (Op::Binary(op), &[a, b]) => {
            let operand_bits: ApInt = match (op, q.int(b)) {
                (And, Some(mask)) => demanded & &mask,
                (Or, Some(mask)) => demanded & &!&mask,
                (And | Or | Xor, _) => demanded.clone(),
                (Add | Sub | Mul, _) => ApInt::low_bits(bits, demanded.active_bits()),
                (Shl, _) => demanded.lshr(q.match_shift(op, value)?.1),
                (LShr, _) => demanded.shl(q.match_shift(op, value)?.1),
                (AShr, _) => &demanded.shl(q.match_shift(op, value)?.1) | &ApInt::signed_min(bits),
                _ => return None,
            };
            if let Some(simpler) = simplify_for_bits(cx, a, &operand_bits, depth) {
                return Some(cx.binary(op, simpler, b));
            }
            let simpler: Value = simplify_for_bits(cx, b, &operand_bits, depth)?;
            Some(cx.binary(op, a, simpler))
        }
        _ => None,
    }
}
