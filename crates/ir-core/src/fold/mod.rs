//! Constant folding without a data layout, as LLVM applies it whenever it creates a constant expression.
//!
//! The output of the readers depends on it, so it folds exactly what LLVM 22 folds. Flags never make a result `poison`
//! here.

mod binary;
mod cast;
mod compare;
mod lanes;
mod size;

pub use binary::int_binary;
pub use size::is_within_size_limit;
use smallvec::SmallVec;

use crate::{BinaryOp, CastOp, ConstExpr, Constant, InstFlags, Module, Op, Type, Value};

type Values = SmallVec<Value, 16>;

/// Folds the well-typed constant expression `expr` of type `ty`, as far as LLVM's readers fold it.
pub fn fold_const_expr(module: &Module, ty: Type, expr: ConstExpr<'_>) -> Value {
    let folder = ConstantFolder(module);
    match expr.op {
        Op::Gep(source) => folder.fold_gep(ty, source, expr),
        op => folder.fold(op, ty, expr.operands).unwrap_or_else(|| module.make_constant(ty, Constant::Expr(expr))),
    }
}

/// Folds the well-typed operation `op` on the constant `operands` to a constant of type `ty`, which may be an
/// expression. Returns `None` if the operation requires an instruction, or if the result fails
/// [`is_within_size_limit`].
pub fn fold_operation(module: &Module, op: Op, flags: InstFlags, ty: Type, operands: &[Value]) -> Option<Value> {
    fold_unbounded(module, op, flags, ty, operands).filter(|&result| is_within_size_limit(module, result))
}

fn fold_unbounded(module: &Module, op: Op, flags: InstFlags, ty: Type, operands: &[Value]) -> Option<Value> {
    use CastOp::*;
    let can_be_expression = match op {
        Op::Binary(op) => matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor),
        Op::Cast(op) => matches!(op, Trunc | PtrToInt | PtrToAddr | IntToPtr | Bitcast | AddrSpaceCast),
        Op::Gep(source) => !module.is_scalable(source),
        _ => matches!(op, Op::ExtractElement | Op::InsertElement | Op::ShuffleVector),
    };
    if can_be_expression {
        let flags = if matches!(op, Op::Cast(_)) { InstFlags::empty() } else { flags };
        Some(fold_const_expr(module, ty, ConstExpr { op, flags, operands, in_range: None }))
    } else {
        ConstantFolder(module).fold(op, ty, operands)
    }
}

#[derive(Clone, Copy)]
struct ConstantFolder<'a>(&'a Module);

impl<'a> ConstantFolder<'a> {
    /// Folds `op` on `operands` to a constant that is simpler than the expression itself.
    fn fold(self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        match (op, operands) {
            (Op::FNeg, &[value]) => self.fold_fneg(ty, value),
            (Op::Binary(op), &[left, right]) => self.fold_binary(op, ty, left, right),
            (Op::Cast(op), &[value]) => self.fold_cast(op, value, ty),
            (Op::ICmp(_) | Op::FCmp(_), &[left, right]) => self.compare(op, ty, left, right),
            (Op::Select, &[condition, if_true, if_false]) => self.fold_select(ty, condition, if_true, if_false),
            (Op::ExtractElement, &[vector, index]) => self.fold_extract_element(ty, vector, index),
            (Op::InsertElement, &[vector, lane, index]) => self.fold_insert_element(ty, vector, lane, index),
            (Op::ShuffleVector, &[first, second, mask]) => self.fold_shuffle(ty, first, second, mask),
            (Op::ExtractValue, [aggregate, indices @ ..]) => {
                indices.iter().try_fold(*aggregate, |value, &index| self.0.const_element(value, self.0.as_u64(index)?))
            }
            (Op::InsertValue, [aggregate, element, indices @ ..]) => {
                self.fold_insert_value(*aggregate, *element, indices)
            }
            _ => None,
        }
    }

    fn fold_or_create_expr(self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        fold_unbounded(self.0, op, InstFlags::empty(), ty, operands)
    }

    fn as_expr(self, value: Value) -> Option<ConstExpr<'a>> {
        if let Constant::Expr(expr) = self.0.constant(value)? { Some(expr) } else { None }
    }

    /// Returns the `undef` or `poison` of type `ty` if `value` is `undef` or `poison`, respectively.
    fn get_undef_or_poison_like(self, value: Value, ty: Type) -> Option<Value> {
        let undef_or_poison =
            self.0.constant(value).filter(|constant| matches!(constant, Constant::Undef | Constant::Poison))?;
        Some(self.0.make_constant(ty, undef_or_poison))
    }

    fn fold_gep(self, ty: Type, source: Type, expr: ConstExpr<'_>) -> Value {
        let module = self.0;
        let (base, indices) = (expr.operands[0], &expr.operands[1..]);
        let is_nonzero_index = |&index: &Value| !module.is_zero(index) && !module.is_undef_or_poison(index);
        if let Some(undef_or_poison) = self.get_undef_or_poison_like(base, ty) {
            return undef_or_poison;
        } else if indices.is_empty() || expr.in_range.is_none() && !indices.iter().any(is_nonzero_index) {
            return if module.type_of(base) == ty { base } else { module.splat(ty, base) };
        } else if !ty.is_vector() {
            return module.make_constant(ty, Constant::Expr(expr));
        }
        // In a vector expression, an index into a struct is a scalar and any other is a vector.
        let (mut operands, mut indexed) = (Values::from(expr.operands), None::<Type>);
        for index in &mut operands[1..] {
            let index_type = module.type_of(*index);
            if indexed.is_some_and(Type::is_struct) {
                *index = module.splat_value(*index).unwrap_or(*index);
            } else if !index_type.is_vector() {
                *index = module.splat(module.with_scalar(ty, index_type), *index);
            }
            indexed =
                indexed.map_or(Some(source), |outer| module.element_type(outer, module.as_u64(*index).unwrap_or(0)));
        }
        module.make_constant(ty, Constant::Expr(ConstExpr { operands: &operands, ..expr }))
    }

    fn fold_insert_value(self, aggregate: Value, element: Value, indices: &[Value]) -> Option<Value> {
        /// The maximum length of an array that is expanded. A longer one is cheaper as an instruction.
        const MAX_ELEMENTS: u64 = 1 << 10;
        let Some((&index, rest)) = indices.split_first() else { return Some(element) };
        let ty = self.0.type_of(aggregate);
        let count = self.0.element_count(ty).filter(|&count| count <= MAX_ELEMENTS)?;
        let mut elements: Values = (0..count).map(|i| self.0.const_element(aggregate, i)).collect::<Option<_>>()?;
        let changed = elements.get_mut(self.0.as_u64(index)? as usize)?;
        *changed = self.fold_insert_value(*changed, element, rest)?;
        Some(self.0.const_aggregate(ty, &elements))
    }
}
