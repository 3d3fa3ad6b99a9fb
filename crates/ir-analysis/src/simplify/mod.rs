//! Simplification of instructions to an existing value or a constant. It never creates or modifies an instruction.

mod arithmetic;
mod intrinsics;

pub use intrinsics::{classify_int_min_max, is_commutative};
use ir_core::{AttrKind, AttrSlot, CastOp, Inst, InstFlags, IntPredicate, Op, TailCallKind, Type, Value};

use crate::Query;

impl Query<'_> {
    /// Returns a value that can replace `inst`, found by pattern matching on its operands. In an unreachable block the
    /// result may not dominate `inst`, but it is never `inst` itself.
    pub fn simplify(self, inst: Inst) -> Option<Value> {
        let function = self.function;
        let (op, flags, ty) = (function.op(inst), function.flags(inst), function.result_type(inst));
        let value = match op {
            Op::Phi => self.simplify_phi(inst),
            Op::Call(site) if ty != Type::VOID && site.tail != Some(TailCallKind::MustTail) => {
                let (intrinsic, args) = self.match_intrinsic_call(inst.into())?;
                let is_strict = self.module.attributes_at(site.attributes, AttrSlot::Function).has(AttrKind::StrictFp);
                let has_floats = || args.iter().any(|&arg| self.module.scalar_type(self.ty(arg)).is_float());
                (!is_strict || !has_floats()).then(|| self.simplify_intrinsic(intrinsic, flags, ty, args))?
            }
            _ => self.simplify_operation(op, flags, ty, function.operands(inst)),
        };
        value.filter(|&value| value != inst.into())
    }

    /// Returns a value that can replace the integer instruction `inst`, found from known bits and ranges. It is much
    /// slower than [`Query::simplify`].
    pub fn simplify_by_bits(self, inst: Inst) -> Option<Value> {
        let (value, ty) = (Value::from(inst), self.ty(inst));
        if !self.module.scalar_type(ty).is_int() || !self.would_be_trivially_dead(inst) {
            return None;
        }
        match self.function.op(inst) {
            Op::Load(_) | Op::Freeze => None,
            _ => self
                .simplify_demanded_bits(value, &ir_core::ApInt::all_ones(self.width(value)))
                .filter(|&other| other != value),
        }
    }

    /// Like [`Query::simplify`], for `op` on `operands` without an existing instruction. `ty` is the result type.
    pub fn simplify_operation(self, op: Op, flags: InstFlags, ty: Type, operands: &[Value]) -> Option<Value> {
        if ty != Type::VOID
            && operands.iter().all(|operand| operand.is_constant())
            && let Some(constant) = self.fold_constants(op, flags, ty, operands)
        {
            return Some(constant);
        }
        let module = self.module;
        match (op, operands) {
            (Op::Binary(op), &[left, right]) => self.simplify_binary(op, flags, ty, left, right),
            (Op::FNeg, &[value]) => {
                self.function.defining_op(value).filter(|inner| inner.0 == Op::FNeg).map(|inner| inner.1[0])
            }
            (Op::Cast(op), &[value]) => self.simplify_cast(op, value, ty),
            (Op::ICmp(predicate), &[left, right]) => self.simplify_icmp(predicate, ty, left, right),
            (Op::Select, &[condition, if_true, if_false]) => self.simplify_select(condition, if_true, if_false),
            (Op::Gep(_), [base, indices @ ..]) => {
                (indices.iter().rev().all(|&index| index.is_constant() && module.is_zero(index))
                    && self.ty(*base) == ty)
                    .then_some(*base)
            }
            (Op::Freeze, &[value]) => self.is_guaranteed_not_undef_or_poison(value).then_some(value),
            (Op::ExtractElement, &[vector, index]) => {
                let len = module.as_vector(self.ty(vector))?.len.into();
                self.find_splat_value(vector)
                    .or_else(|| self.lane(vector, self.uint(index).filter(|&index| index < len)?))
            }
            (Op::InsertElement, &[vector, lane, index]) => (module.is_poison(lane)
                || self.operation(lane) == Some((Op::ExtractElement, &[vector, index])))
            .then_some(vector),
            (Op::ShuffleVector, &[first, second, mask]) => self.simplify_shuffle(ty, first, second, mask),
            (Op::ExtractValue, [aggregate, indices @ ..]) => self.find_inserted_member(*aggregate, indices),
            _ => None,
        }
    }

    /// Returns whether `value` is guaranteed to be neither `undef` nor `poison`.
    pub fn is_guaranteed_not_undef_or_poison(self, value: Value) -> bool {
        let is_number = |value| {
            self.module.as_int(value).is_some() || self.module.as_float(value).is_some() || self.module.is_zero(value)
        };
        is_number(value)
            || value.as_global().is_some()
            || self.constant_lanes(value).is_some_and(|lanes| lanes.into_iter().all(is_number))
            || self.attribute_of(value, AttrKind::NoUndef).is_some()
            || matches!(self.function.defining_op(value), Some((Op::Freeze | Op::Alloca(_), _)))
    }

    /// Returns `pointer` without its enclosing `addrspacecast`s. Both refer to the same memory.
    pub fn strip_address_space_casts(self, pointer: Value) -> Value {
        const MAX_CASTS: usize = 8;
        let sources = std::iter::successors(Some(pointer), |&pointer| self.cast(CastOp::AddrSpaceCast, pointer));
        sources.take(1 + MAX_CASTS).last().unwrap_or(pointer)
    }

    fn simplify_phi(self, phi: Inst) -> Option<Value> {
        let mut others = self.function.incoming(phi).map(|entry| entry.0).filter(|&value| value != phi.into());
        // In a reachable block, a value that is incoming on every edge dominates the block.
        let value = others.next().filter(|&first| others.all(|value| value == first))?;
        value.as_inst().is_none_or(|inst| self.function.block_of(inst) != self.function.block_of(phi)).then_some(value)
    }

    fn simplify_cast(self, op: CastOp, value: Value, to: Type) -> Option<Value> {
        use CastOp::*;
        if self.ty(value) == to {
            return Some(value);
        }
        let (Op::Cast(first), &[source]) = self.function.defining_op(value)? else { return None };
        let is_lossless = || {
            let space = self.module.scalar_type(self.ty(value)).address_space().unwrap_or(0);
            self.width(source) <= self.width(value) && !self.module.layout().is_non_integral(space)
        };
        let is_inverse = matches!((first, op), (ZExt | SExt, Trunc) | (Bitcast, Bitcast))
            || (first, op) == (IntToPtr, PtrToInt) && is_lossless();
        (is_inverse && self.ty(source) == to).then_some(source)
    }

    fn simplify_icmp(self, predicate: IntPredicate, ty: Type, left: Value, right: Value) -> Option<Value> {
        let bool_constant = |holds: bool| self.module.splat(ty, holds.into());
        if left == right {
            return Some(bool_constant(predicate.holds(std::cmp::Ordering::Equal)));
        } else if left.is_constant() && !right.is_constant() {
            return self.simplify_icmp(predicate.swapped(), ty, right, left);
        }
        let constant = self.int(right)?;
        if predicate.is_equality() {
            // A test that an `i1`, possibly zero-extended, is true simplifies to the `i1`.
            let flag = self.cast(CastOp::ZExt, left).unwrap_or(left);
            let tests_for_true = if predicate == IntPredicate::Eq { constant.is_one() } else { constant.is_zero() };
            return (tests_for_true && self.ty(flag) == ty).then_some(flag);
        }
        crate::IntRange::full(constant.bits())
            .compare(predicate, &crate::IntRange::inclusive(&constant, &constant))
            .map(bool_constant)
    }

    fn simplify_select(self, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
        let module = self.module;
        if let Some(constant) = self.int(condition) {
            Some(if constant.is_one() { if_true } else { if_false })
        } else if if_true == if_false || module.is_poison(if_true) {
            Some(if_false)
        } else if module.is_poison(if_false) {
            Some(if_true)
        } else if self.ty(condition) == self.ty(if_true) && self.is_int(if_true, 1) && self.is_zero(if_false) {
            Some(condition)
        } else {
            let (predicate, a, b) = self.icmp(condition).filter(|found| found.0.is_equality())?;
            // Equal pointers may have different provenance.
            let selects_compared_operand = ([a, b] == [if_true, if_false] || [b, a] == [if_true, if_false])
                && module.scalar_type(self.ty(a)).is_int();
            selects_compared_operand.then_some(if predicate == IntPredicate::Eq { if_false } else { if_true })
        }
    }

    fn simplify_shuffle(self, ty: Type, first: Value, second: Value, mask: Value) -> Option<Value> {
        let (module, mask) = (self.module, self.shuffle_mask(mask)?);
        let len = module.as_vector(self.ty(first))?.len;
        let source = |lane: u32| (if lane < len { first } else { second }, lane % len);
        let is_identity_of =
            |&input: &Value| (0..).zip(&mask).all(|(at, lane)| lane.is_none_or(|lane| source(lane) == (input, at)));
        let constant_lane = |lane: &Option<u32>| match lane.map(source) {
            Some((vector, index)) => self.lane(vector, index.into()).filter(|lane| lane.is_constant()),
            None => Some(module.poison(module.scalar_type(ty))),
        };
        let constant =
            mask.iter().map(constant_lane).collect::<Option<Vec<_>>>().map(|lanes| module.const_aggregate(ty, &lanes));
        constant.or_else(|| [first, second].into_iter().filter(|_| self.ty(first) == ty).find(is_identity_of))
    }

    /// Finds the member at `indices` of an `aggregate` that is built by a chain of `insertvalue`s.
    fn find_inserted_member(self, mut aggregate: Value, indices: &[Value]) -> Option<Value> {
        const MAX_STEPS: usize = 32;
        for _ in 0..MAX_STEPS {
            let Some((Op::InsertValue, [rest, member, at @ ..])) = self.function.defining_op(aggregate) else {
                return indices
                    .iter()
                    .try_fold(aggregate, |value, &index| self.module.const_element(value, self.uint(index)?));
            };
            if at.iter().zip(indices).all(|(a, b)| a == b) {
                return (at.len() == indices.len()).then_some(*member);
            }
            aggregate = *rest;
        }
        None
    }
}
