//! Pattern matching and constant arithmetic that several families of folds share.

use ir_analysis::Query;
use ir_core::BinaryOp::{self, *};
use ir_core::{ApInt, CastOp, Inst, InstFlags, IntPredicate, Op, Type, Value};

use super::emit::{NO_WRAP, NSW, NUW, select_flags};

/// The depth to which the operands of a value are searched for a source of `poison`.
const MAX_POISON_DEPTH: u32 = 3;

/// The parts of an integer binary operation. A commutative one has any constant on the right.
pub(super) struct BinaryInst {
    pub(super) inst: Inst,
    pub(super) op: BinaryOp,
    pub(super) flags: InstFlags,
    pub(super) ty: Type,
    pub(super) bits: u32,
    pub(super) left: Value,
    pub(super) right: Value,
    /// The value of `right`, if it is an integer constant or a splat.
    pub(super) constant: Option<ApInt>,
}

impl BinaryInst {
    /// Returns the operands in both orders.
    pub(super) fn get_operand_orders(&self) -> [[Value; 2]; 2] {
        [[self.left, self.right], [self.right, self.left]]
    }
}

pub(super) fn is_division(op: BinaryOp) -> bool {
    matches!(op, UDiv | SDiv | URem | SRem)
}

pub(super) fn get_no_wrap_flag(signed: bool) -> InstFlags {
    if signed { NSW } else { NUW }
}

pub(super) fn make_unsigned(predicate: IntPredicate) -> IntPredicate {
    use IntPredicate::*;
    [Eq, Ne, Ugt, Uge, Ult, Ule, Ugt, Uge, Ult, Ule][predicate as usize]
}

pub(super) fn make_signed(predicate: IntPredicate) -> IntPredicate {
    use IntPredicate::*;
    [Eq, Ne, Sgt, Sge, Slt, Sle, Sgt, Sge, Slt, Sle][predicate as usize]
}

/// Evaluates `icmp predicate left, right`.
pub(super) fn compare_ints(predicate: IntPredicate, left: &ApInt, right: &ApInt) -> bool {
    predicate.holds(if predicate.is_signed() { left.scmp(right) } else { left.ucmp(right) })
}

/// Extends `value` as `signed` or unsigned, or truncates it, to `bits`.
pub(super) fn resize_int(value: &ApInt, bits: u32, signed: bool) -> ApInt {
    if signed { value.sext(bits) } else { value.zext(bits) }
}

/// Truncates `value` to `bits`, if extending it as `signed` or unsigned restores it.
pub(super) fn truncate_losslessly(value: &ApInt, bits: u32, signed: bool) -> Option<ApInt> {
    Some(value.zext(bits)).filter(|narrow| resize_int(narrow, value.bits(), signed) == *value)
}

/// Computes `left op right` for `add`, `sub` or `mul`, unless it overflows as `signed` or unsigned.
pub(super) fn compute_checked(op: BinaryOp, signed: bool, left: &ApInt, right: &ApInt) -> Option<ApInt> {
    let wide_bits: u32 = if op == Mul { 2 * left.bits() } else { left.bits() + 1 };
    let [a, b] = [left, right].map(|operand| resize_int(operand, wide_bits, signed));
    let exact: ApInt = match op {
        Add => &a + &b,
        Sub => &a - &b,
        _ => &a * &b,
    };
    truncate_losslessly(&exact, left.bits(), signed)
}

/// Returns those of the no-wrap `flags` for which `left op right` does not overflow.
pub(super) fn filter_no_wrap_flags(flags: InstFlags, op: BinaryOp, left: &ApInt, right: &ApInt) -> InstFlags {
    let keep_flag = |signed: bool| {
        let flag: InstFlags = get_no_wrap_flag(signed);
        select_flags(flags.contains(flag) && compute_checked(op, signed, left, right).is_some(), flag)
    };
    keep_flag(false) | keep_flag(true)
}

/// Divides `dividend` by `divisor`, if there is no remainder. A `signed` divisor must be positive.
pub(super) fn divide_exactly(dividend: &ApInt, divisor: &ApInt, signed: bool) -> Option<ApInt> {
    let (quotient, remainder) = match signed {
        true if divisor.is_negative() => return None,
        true => dividend.sdiv_rem(divisor)?,
        false => dividend.udiv_rem(divisor)?,
    };
    remainder.is_zero().then_some(quotient)
}

/// Extends [`Query`]. The methods match instructions only, and expect a constant on the right.
pub(super) trait Patterns: Copy {
    /// Matches `op x, C`.
    fn match_with_int(self, op: BinaryOp, value: Value) -> Option<(Value, ApInt)>;
    /// Matches the shift `op x, C`, where `C` is less than the width.
    fn match_shift(self, op: BinaryOp, value: Value) -> Option<(Value, u32)>;
    /// Matches `x + C` as `add` or `or disjoint`, and also returns the no-wrap flags.
    fn match_offset(self, value: Value) -> Option<(Value, ApInt, InstFlags)>;
    /// Matches `x * C` as `mul` or `shl`, and also returns the no-wrap flags of the `mul`.
    fn match_scaled(self, value: Value) -> Option<(Value, ApInt, InstFlags)>;
    /// Matches `x / C` with a positive `C`, as a division or a right shift, and also returns whether it is signed.
    /// `ashr` rounds down and `sdiv` towards zero, so the signed forms must be `exact`.
    fn match_quotient(self, value: Value) -> Option<(Value, ApInt, bool)>;
    /// Matches `zext x` or `sext x`, and also returns whether it is `sext`.
    fn match_extension(self, value: Value) -> Option<(Value, bool)>;
    /// Returns whether the definition of `value` is of a kind that usually has known bits. It is a cheap filter.
    fn may_have_known_bits(self, value: Value) -> bool;
    /// Returns whether `value` is neither `undef` nor `poison`, provided that the values in `assumed` are neither.
    fn is_well_defined(self, value: Value, assumed: &[Value]) -> bool;
    /// Returns whether arithmetic in the integer type `to` is no more expensive than in `from`.
    fn is_profitable_type_change(self, from: Type, to: Type) -> bool;
}

impl Patterns for Query<'_> {
    #[inline]
    fn match_with_int(self, op: BinaryOp, value: Value) -> Option<(Value, ApInt)> {
        match self.function.defining_op(value)? {
            (Op::Binary(found), &[x, constant]) if found == op => Some((x, self.int(constant)?)),
            _ => None,
        }
    }

    fn match_shift(self, op: BinaryOp, value: Value) -> Option<(Value, u32)> {
        let (x, amount) = self.match_with_int(op, value)?;
        Some((x, amount.to_u64().filter(|&number| number < amount.bits().into())? as u32))
    }

    fn match_offset(self, value: Value) -> Option<(Value, ApInt, InstFlags)> {
        match self.function.defining_op(value)? {
            (Op::Binary(Add), &[x, offset]) => Some((x, self.int(offset)?, self.flags(value))),
            (Op::Binary(Or), &[x, offset]) if self.flags(value).contains(InstFlags::DISJOINT) => {
                Some((x, self.int(offset)?, NO_WRAP))
            }
            _ => None,
        }
    }

    fn match_scaled(self, value: Value) -> Option<(Value, ApInt, InstFlags)> {
        if let Some((x, factor)) = self.match_with_int(Mul, value) {
            return Some((x, factor, self.flags(value)));
        }
        let (x, amount) = self.match_shift(Shl, value)?;
        let factor: ApInt = ApInt::new(self.width(x), 1).shl(amount);
        let flags: InstFlags = self.flags(value) - select_flags(factor.is_negative(), NSW);
        Some((x, factor, flags))
    }

    fn match_quotient(self, value: Value) -> Option<(Value, ApInt, bool)> {
        let (Op::Binary(op), _) = self.function.defining_op(value)? else { return None };
        let (x, divisor) = match op {
            UDiv | SDiv => self.match_with_int(op, value)?,
            LShr | AShr => {
                self.match_shift(op, value).map(|(x, amount)| (x, ApInt::new(self.width(x), 1).shl(amount)))?
            }
            _ => return None,
        };
        let signed: bool = matches!(op, SDiv | AShr);
        let is_valid: bool = !signed || self.flags(value).contains(InstFlags::EXACT) && !divisor.is_negative();
        (is_valid && !divisor.is_zero()).then_some((x, divisor, signed))
    }

    fn match_extension(self, value: Value) -> Option<(Value, bool)> {
        match self.function.defining_op(value)? {
            (Op::Cast(op @ (CastOp::ZExt | CastOp::SExt)), &[x]) => Some((x, op == CastOp::SExt)),
            _ => None,
        }
    }

    fn may_have_known_bits(self, value: Value) -> bool {
        let Some(inst) = value.as_inst() else {
            return value.is_constant() || self.attribute_of(value, ir_core::AttrKind::Range).is_some();
        };
        match self.function.op(inst) {
            Op::Binary(Add | Sub | Mul) => !self.function.flags(inst).is_empty(),
            Op::Binary(_) | Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc) | Op::Select | Op::Call(_) => true,
            Op::Load(_) => self.function.attachment(inst, ir_core::MdKind::RANGE).is_some(),
            _ => false,
        }
    }

    fn is_well_defined(self, value: Value, assumed: &[Value]) -> bool {
        is_well_defined_within(self, value, assumed, MAX_POISON_DEPTH)
    }

    fn is_profitable_type_change(self, from: Type, to: Type) -> bool {
        let Some((from_bits, to_bits)) = from.int_bits().zip(to.int_bits()) else { return true };
        let is_native =
            |bits: u32| matches!(bits, 1 | 8 | 16 | 32) || self.module.layout().native_int_widths().contains(&bits);
        is_native(to_bits) || !is_native(from_bits) && to_bits <= from_bits
    }
}

fn is_well_defined_within(q: Query<'_>, value: Value, assumed: &[Value], depth: u32) -> bool {
    if assumed.contains(&value) || q.is_guaranteed_not_undef_or_poison(value) || q.has_noundef(value) {
        return true;
    }
    let Some((op, operands)) = q.function.defining_op(value) else { return false };
    depth > 0
        && never_creates_poison(op)
        && q.flags(value).is_empty()
        && operands.iter().all(|&operand| is_well_defined_within(q, operand, assumed, depth - 1))
}

/// Returns whether `op` without flags is well defined for all well-defined operands.
pub(super) fn never_creates_poison(op: Op) -> bool {
    use CastOp::{SExt, Trunc, ZExt};
    matches!(
        op,
        Op::Binary(Add | Sub | Mul | And | Or | Xor) | Op::Cast(ZExt | SExt | Trunc) | Op::ICmp(_) | Op::Select
    )
}
