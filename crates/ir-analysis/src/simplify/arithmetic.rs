//! Simplification of binary operations.

use ir_core::BinaryOp::{self, *};
use ir_core::{ApInt, InstFlags, Type, Value};

use crate::Query;

impl Query<'_> {
    pub(super) fn simplify_binary(
        self,
        op: BinaryOp,
        flags: InstFlags,
        ty: Type,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        let (left, right) = if left.is_constant() && op.is_commutative() { (right, left) } else { (left, right) };
        if [left, right].into_iter().any(|operand| operand.interned_index().is_some() && self.module.is_poison(operand))
        {
            Some(self.module.poison(ty))
        } else if op.is_float() {
            self.simplify_float(op, flags, left, right)
        } else if let Some(constant) = self.int(right) {
            self.simplify_with_constant(op, ty, left, &constant)
        } else if left == right {
            match op {
                And | Or => Some(left),
                Sub | Xor | URem | SRem => Some(self.module.zero(ty)),
                UDiv | SDiv => Some(self.module.const_int(ty, 1)),
                _ => None,
            }
        } else if op != Sub && !op.is_commutative() && self.is_zero(left) {
            Some(self.module.zero(ty))
        } else {
            let swapped = || op.is_commutative().then(|| self.simplify_nested(op, ty, right, left))?;
            self.simplify_nested(op, ty, left, right).or_else(swapped)
        }
    }

    fn simplify_with_constant(self, op: BinaryOp, ty: Type, x: Value, constant: &ApInt) -> Option<Value> {
        let module = self.module;
        match op {
            Add | Sub | Or | Xor | Shl | LShr | AShr if constant.is_zero() => Some(x),
            Mul | And if constant.is_zero() => Some(module.zero(ty)),
            Mul | UDiv | SDiv if constant.is_one() => Some(x),
            URem | SRem if constant.is_one() => Some(module.zero(ty)),
            And if constant.is_all_ones() => Some(x),
            Or if constant.is_all_ones() => Some(module.const_int(ty, -1)),
            Shl | LShr | AShr if constant.to_u64().is_none_or(|amount| amount >= constant.bits().into()) => {
                Some(module.poison(ty))
            }
            Xor => self.match_binary_with_int(Xor, x).filter(|inner| inner.1 == *constant).map(|inner| inner.0),
            Add => self.match_binary_with_int(Add, x).filter(|inner| inner.1 == -constant).map(|inner| inner.0),
            _ => None,
        }
    }

    /// Simplifies `left op right`, where one operand is computed from the other.
    fn simplify_nested(self, op: BinaryOp, ty: Type, left: Value, right: Value) -> Option<Value> {
        let other_operand = |inner| self.match_commutative(inner, left).find(|&[_, b]| b == right).map(|[a, _]| a);
        match op {
            And | Or | Xor | Add if self.match_not(left) == Some(right) => {
                Some(self.module.const_int(ty, -i64::from(op != And)))
            }
            And => other_operand(And).map(|_| left).or_else(|| other_operand(Or).map(|_| right)),
            Or => other_operand(Or).map(|_| left).or_else(|| other_operand(And).map(|_| right)),
            Xor => other_operand(Xor),
            Add => other_operand(Sub),
            Sub => other_operand(Add)
                .or_else(|| self.binary(Sub, right).filter(|&[a, _]| a == left).map(|[_, b]| b))
                .or_else(|| self.fold_pointer_difference(left, right, ty)),
            _ => None,
        }
    }

    fn simplify_float(self, op: BinaryOp, flags: InstFlags, x: Value, right: Value) -> Option<Value> {
        let constant = self.float(right)?;
        let is_identity = match op {
            FAdd | FSub => {
                constant.is_zero() && (constant.is_negative() == (op == FAdd) || flags.contains(InstFlags::NSZ))
            }
            FMul | FDiv => constant.is_exactly(1.0),
            _ => false,
        };
        (is_identity && !self.function_attributes().has(ir_core::AttrKind::StrictFp)).then_some(x)
    }
}
