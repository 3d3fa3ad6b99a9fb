//! Folding of arithmetic on constants.

use super::ConstantFolder;
use crate::BinaryOp::{self, *};
use crate::{ApFloat, ApInt, Op, Type, Value};

/// Computes the integer operation `a op b`. Returns `None` if the result is `poison` or undefined regardless of flags,
/// and for a floating-point `op`.
pub fn int_binary(op: BinaryOp, a: &ApInt, b: &ApInt) -> Option<ApInt> {
    let amount = || b.to_u64().filter(|&amount| amount < a.bits().into()).map(|amount| amount as u32);
    let signed_division = || a.sdiv_rem(b).filter(|_| !b.is_all_ones() || *a != ApInt::signed_min(a.bits()));
    Some(match op {
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        UDiv => a.udiv_rem(b)?.0,
        URem => a.udiv_rem(b)?.1,
        SDiv => signed_division()?.0,
        SRem => signed_division()?.1,
        Shl => a.shl(amount()?),
        LShr => a.lshr(amount()?),
        AShr => a.ashr(amount()?),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        FAdd | FSub | FMul | FDiv | FRem => return None,
    })
}

impl ConstantFolder<'_> {
    pub(super) fn fold_fneg(self, ty: Type, value: Value) -> Option<Value> {
        if self.0.is_undef_or_poison(value) {
            Some(value)
        } else if ty.is_vector() {
            self.fold_lanewise(Op::FNeg, ty, &[value])
        } else {
            Some(self.0.const_apfloat(-self.0.as_apfloat(value)?))
        }
    }

    /// Returns the right identity of `op` for the type `ty`.
    fn get_right_identity(self, op: BinaryOp, ty: Type) -> Option<Value> {
        Some(match op {
            Add | Or | Xor | Sub | Shl | LShr | AShr | FSub => self.0.zero(ty),
            Mul | UDiv | SDiv => self.0.const_int(ty, 1),
            And => self.0.const_int(ty, -1),
            FAdd => self.0.const_f64(ty, -0.0),
            FMul | FDiv => self.0.const_f64(ty, 1.0),
            URem | SRem | FRem => return None,
        })
    }

    pub(super) fn fold_binary(self, op: BinaryOp, ty: Type, left: Value, right: Value) -> Option<Value> {
        let module = self.0;
        let identity = self.get_right_identity(op, ty);
        if identity == Some(left) && op.is_commutative() {
            return Some(right);
        } else if identity == Some(right) {
            return Some(left);
        }
        let is_division = matches!(op, UDiv | SDiv | URem | SRem);
        if module.is_poison(left) || module.is_poison(right) || is_division && module.is_zero(right) {
            return Some(module.poison(ty));
        }
        let is_fixed_vector = ty.is_vector() && !ty.is_scalable_vector();
        if !is_fixed_vector && (module.is_undef_or_poison(left) || module.is_undef_or_poison(right)) {
            return self.fold_binary_with_undef(op, ty, left, right);
        }
        match (module.as_int(left), module.as_int(right)) {
            (Some(a), Some(b)) => {
                return Some(
                    int_binary(op, &a, &b).map_or_else(|| module.poison(ty), |value| module.const_apint(value)),
                );
            }
            (_, Some(b)) if matches!(op, And | Mul) && b.is_zero() || op == Or && b.is_all_ones() => {
                return Some(right);
            }
            (_, Some(b)) if matches!(op, URem | SRem) && b.is_one() => return Some(module.zero(ty)),
            (Some(_), _) if op.is_commutative() => return self.fold_or_create_expr(Op::Binary(op), ty, &[right, left]),
            (Some(a), _) if a.is_zero() && op != Sub => return Some(left),
            _ => {}
        }
        if let (Some(a), Some(b)) = (module.as_apfloat(left), module.as_apfloat(right)) {
            return Some(module.const_apfloat(a.arithmetic(op, b).0));
        }
        if ty.is_vector()
            && let Some(folded) = self.fold_lanewise(Op::Binary(op), ty, &[left, right])
        {
            return Some(folded);
        }
        self.fold_binary_of_expressions(op, ty, left, right)
    }

    fn fold_binary_with_undef(self, op: BinaryOp, ty: Type, left: Value, right: Value) -> Option<Value> {
        let module = self.0;
        let is_odd = |value| module.splat_value(value).and_then(|lane| module.as_int(lane)).is_some_and(|n| n.bit(0));
        Some(match op {
            Xor if left == right => module.zero(ty),
            Xor | Add | Sub => module.undef(ty),
            UDiv | SDiv | URem | SRem | Shl | LShr | AShr if module.is_undef_or_poison(right) => module.poison(ty),
            _ if left == right => left,
            Mul if is_odd(left) || is_odd(right) => module.undef(ty),
            Or => module.const_int(ty, -1),
            FSub if left == module.const_f64(ty, -0.0) => right,
            _ if op.is_float() => module.const_float(ty, ApFloat::nan(module.scalar_type(ty).float_kind()?).bits),
            _ => module.zero(ty),
        })
    }

    fn fold_binary_of_expressions(self, op: BinaryOp, ty: Type, left: Value, right: Value) -> Option<Value> {
        let same_op = Op::Binary(op);
        match self.as_expr(left) {
            Some(inner) if inner.op == same_op && matches!(op, Add | Xor) => {
                let rest = self.fold_or_create_expr(same_op, ty, &[inner.operands[1], right])?;
                if self.as_expr(rest).is_none_or(|rest| rest.op != same_op) {
                    return self.fold_or_create_expr(same_op, ty, &[inner.operands[0], rest]);
                }
            }
            None if op.is_commutative() && self.as_expr(right).is_some() => {
                return self.fold_binary(op, ty, right, left);
            }
            _ => {}
        }
        match op {
            _ if ty != Type::I1 => None,
            Add | Sub => self.fold_or_create_expr(Op::Binary(Xor), ty, &[left, right]),
            Shl | LShr | AShr | UDiv | SDiv => Some(left),
            URem | SRem => Some(Value::FALSE),
            _ => None,
        }
    }
}
