//! Folds of shifts.

use ir_analysis::{Fold, FoldCx};
use ir_core::BinaryOp::*;
use ir_core::{ApInt, CastOp, InstFlags, Value};

use super::arithmetic::{fold_divided_product, fold_scaled};
use super::emit::{EXACT, Emit, NO_FLAGS, NSW, NUW};
use super::patterns::{BinaryInst, Patterns};

pub(super) fn fold_shift(cx: &mut FoldCx<'_>, shift: &BinaryInst) -> Option<Fold> {
    let by_constant = cx.query().match_shift(shift.op, shift.inst.into()).and_then(|(_, amount)| match shift.op {
        Shl => fold_left_shift(cx, shift, amount),
        _ => fold_right_shift(cx, shift, amount),
    });
    by_constant.or_else(|| {
        (shift.op == AShr && cx.query().known_bits(shift.left).is_non_negative()).then_some(())?;
        Fold::replace("UnsignedShift", cx.binary_with(LShr, shift.flags, shift.left, shift.right))
    })
}

fn fold_left_shift(cx: &mut FoldCx<'_>, shift: &BinaryInst, amount: u32) -> Option<Fold> {
    let q = cx.query();
    let (operand, factor, flags) = q.match_scaled(shift.inst.into())?;
    if let Some((op, (x, inner))) = [LShr, AShr].into_iter().find_map(|op| Some((op, q.match_shift(op, operand)?))) {
        let is_exact: bool = q.flags(operand).contains(EXACT);
        if is_exact && inner > amount {
            return Fold::replace("OppositeShifts", cx.emit_shift(op, EXACT, x, inner - amount));
        } else if !is_exact && inner == amount {
            return Fold::replace("ShiftsAreMask", cx.emit_binary_int(And, NO_FLAGS, x, -&factor));
        }
    }
    fold_scaled(cx, operand, &factor, flags)
}

fn fold_right_shift(cx: &mut FoldCx<'_>, shift: &BinaryInst, amount: u32) -> Option<Fold> {
    let (q, &BinaryInst { op, bits, left, .. }) = (cx.query(), shift);
    let signed: bool = op == AShr;
    if let Some((x, inner)) = q.match_shift(op, left) {
        let flags: InstFlags = shift.flags & q.flags(left);
        return Fold::replace(
            "MergedShifts",
            match inner + amount {
                total if total < bits => cx.emit_shift(op, flags, x, total),
                _ if signed => cx.emit_shift(AShr, NO_FLAGS, x, bits - 1),
                _ => cx.module.zero(shift.ty),
            },
        );
    } else if let Some((x, _)) = q.match_shift(AShr, left).filter(|_| amount == bits - 1) {
        return Fold::replace("SignBit", cx.emit_shift(op, NO_FLAGS, x, amount));
    } else if let Some((x, inner)) = q.match_shift(Shl, left) {
        let is_lossless: bool = q.flags(left).contains(if signed { NSW } else { NUW });
        if is_lossless && inner <= amount {
            return Fold::replace("OppositeShifts", cx.emit_shift(op, shift.flags, x, amount - inner));
        } else if inner == amount && !signed {
            return Fold::replace(
                "ShiftsAreMask",
                cx.emit_binary_int(And, NO_FLAGS, x, ApInt::low_bits(bits, bits - amount)),
            );
        } else if let Some(narrow) = q.cast(CastOp::ZExt, x)
            && inner == amount
            && q.width(narrow) + amount == bits
        {
            return Fold::replace("ShiftsAreExtension", cx.resize(narrow, shift.ty, true));
        }
    } else if let Some(narrow) = q.cast(CastOp::ZExt, left).filter(|_| q.has_one_use(left))
        && amount < q.width(narrow)
        && q.is_profitable_type_change(shift.ty, q.ty(narrow))
    {
        let shifted: Value = cx.emit_shift(LShr, shift.flags, narrow, amount);
        return Fold::replace("NarrowShift", cx.resize(shifted, shift.ty, false));
    }
    fold_divided_product(cx, left, &ApInt::new(bits, 1).shl(amount), signed)
}
