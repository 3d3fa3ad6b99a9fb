//! Folding of operations on the lanes of constant vectors.

use super::{ConstantFolder, Values, fold_const_expr};
use crate::{ConstExpr, Op, Type, Value};

/// The maximum length of a vector that is expanded lane by lane. A few bytes of input could otherwise allocate
/// gigabytes.
const MAX_LANES: u64 = 1 << 16;

impl ConstantFolder<'_> {
    /// Returns the fixed vector of type `ty` whose lane `i` is `lane(i)`.
    fn create_vector(self, ty: Type, lane: impl FnMut(u64) -> Option<Value>) -> Option<Value> {
        let len = self.0.element_count(ty).filter(|&len| len <= MAX_LANES)?;
        Some(self.0.const_aggregate(ty, &(0..len).map(lane).collect::<Option<Values>>()?))
    }

    /// Returns lane `index` of `vector`, which may be an `extractelement` expression.
    fn get_lane(self, vector: Value, index: u64) -> Option<Value> {
        self.0.const_element(vector, index).or_else(|| {
            let ty = self.0.scalar_type(self.0.type_of(vector));
            self.fold_or_create_expr(Op::ExtractElement, ty, &[vector, self.0.const_int(Type::I32, index as i64)])
        })
    }

    /// Applies `op` to each lane of `operands`.
    pub(super) fn fold_lanewise(self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        let scalar = self.0.scalar_type(ty);
        if let Some(lanes) = operands.iter().map(|&operand| self.0.splat_value(operand)).collect::<Option<Values>>() {
            return Some(self.0.splat(ty, self.fold_or_create_expr(op, scalar, &lanes)?));
        }
        self.create_vector(ty, |index| {
            self.fold_or_create_expr(
                op,
                scalar,
                &operands.iter().map(|&operand| self.get_lane(operand, index)).collect::<Option<Values>>()?,
            )
        })
    }

    fn is_out_of_range(self, vector: Value, index: Value) -> bool {
        let known = self.0.as_int(index).zip(self.0.element_count(self.0.type_of(vector)));
        self.0.is_undef_or_poison(index) || known.is_some_and(|(index, len)| index.to_u64().is_none_or(|i| i >= len))
    }

    pub(super) fn fold_extract_element(self, ty: Type, vector: Value, index: Value) -> Option<Value> {
        let module = self.0;
        if module.is_undef_or_poison(index) {
            return Some(module.poison(ty));
        } else if let Some(undef_or_poison) = self.get_undef_or_poison_like(vector, ty) {
            return Some(undef_or_poison);
        } else if self.is_out_of_range(vector, index) {
            return Some(module.poison(ty));
        }
        let position = module.as_u64(index)?;
        let extract_lane = |vector: Value| match module.as_vector(module.type_of(vector)) {
            Some(shape) => self.fold_or_create_expr(Op::ExtractElement, shape.element, &[vector, index]),
            None => Some(vector),
        };
        match self.as_expr(vector) {
            Some(gep @ ConstExpr { op: Op::Gep(_), .. }) => {
                let operands: Values =
                    gep.operands.iter().map(|&operand| extract_lane(operand)).collect::<Option<_>>()?;
                Some(fold_const_expr(module, ty, ConstExpr { operands: &operands, ..gep }))
            }
            Some(ConstExpr { op: Op::InsertElement, operands: &[rest, lane, lane_index], .. }) => {
                if module.as_u64(lane_index)? == position { Some(lane) } else { extract_lane(rest) }
            }
            _ => module.const_element(vector, position),
        }
    }

    pub(super) fn fold_insert_element(self, ty: Type, vector: Value, lane: Value, index: Value) -> Option<Value> {
        if self.0.is_zero(vector) && self.0.is_zero(lane) && !self.0.is_undef_or_poison(index) {
            return Some(vector);
        } else if self.is_out_of_range(vector, index) {
            return Some(self.0.poison(ty));
        }
        let position = self.0.as_u64(index)?;
        self.create_vector(
            ty,
            |lane_index| if lane_index == position { Some(lane) } else { self.get_lane(vector, lane_index) },
        )
    }

    pub(super) fn fold_shuffle(self, ty: Type, first: Value, second: Value, mask: Value) -> Option<Value> {
        let module = self.0;
        if module.is_undef_or_poison(mask) {
            return Some(module.poison(ty));
        } else if module.is_zero(mask) {
            let lane = self.get_lane(first, 0)?;
            let is_zero_or_undef = module.is_zero(lane) || module.is_undef_or_poison(lane);
            let is_splat = !ty.is_scalable_vector() || is_zero_or_undef || self.is_canonical_splat(ty, first, second);
            return is_splat.then(|| module.splat(ty, lane));
        }
        let len = module.element_count(module.type_of(first))?;
        self.create_vector(ty, |index| match module.as_u64(module.const_element(mask, index)?) {
            Some(source) if source < len => self.get_lane(first, source),
            Some(source) => self.get_lane(second, source - len),
            None => Some(module.undef(module.scalar_type(ty))),
        })
    }

    /// Returns whether a shuffle of lane 0 of `first` is the canonical expression for a splat of the scalable vector
    /// type `ty`.
    fn is_canonical_splat(self, ty: Type, first: Value, second: Value) -> bool {
        let module = self.0;
        let Some(ConstExpr { op: Op::InsertElement, operands: &[rest, lane, index], .. }) = self.as_expr(first) else {
            return false;
        };
        if module.as_int(lane).is_some() || module.as_float(lane).is_some() {
            module.is_undef_or_poison(rest) && module.is_undef_or_poison(second) && module.is_zero(index)
        } else {
            rest == module.poison(ty) && rest == second && index == module.zero(Type::I64)
        }
    }
}
