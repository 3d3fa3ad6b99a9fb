//! Folding of comparisons and `select` on constants.

use std::cmp::Ordering;

use super::ConstantFolder;
use crate::{Constant, FloatPredicate, GlobalKind, InstFlags, IntPredicate, Linkage, Op, Type, UnnamedAddr, Value};

impl ConstantFolder<'_> {
    pub(super) fn compare(self, op: Op, ty: Type, left: Value, right: Value) -> Option<Value> {
        let module = self.0;
        let bool_constant = |holds: bool| Some(module.splat(ty, holds.into()));
        let has_undef = module.is_undef_or_poison(left) || module.is_undef_or_poison(right);
        match op {
            Op::FCmp(FloatPredicate::False) => bool_constant(false),
            Op::FCmp(FloatPredicate::True) => bool_constant(true),
            _ if module.is_poison(left) || module.is_poison(right) => Some(module.poison(ty)),
            Op::ICmp(predicate) if has_undef && (predicate.is_equality() || left == right) => Some(module.undef(ty)),
            Op::ICmp(predicate) if has_undef => bool_constant(predicate.holds(Ordering::Equal)),
            Op::FCmp(predicate) if has_undef => bool_constant(predicate.holds(None)),
            _ if ty.is_vector() => self.fold_lanewise(op, ty, &[left, right]),
            Op::FCmp(predicate) => {
                bool_constant(predicate.holds(module.as_apfloat(left)?.compare(module.as_apfloat(right)?)))
            }
            Op::ICmp(predicate) => bool_constant(self.compare_scalars(predicate, left, right)?),
            _ => None,
        }
    }

    fn compare_scalars(self, predicate: IntPredicate, left: Value, right: Value) -> Option<bool> {
        let module = self.0;
        if let (Some(a), Some(b)) = (module.as_int(left), module.as_int(right)) {
            Some(predicate.holds(if predicate.is_signed() { a.scmp(&b) } else { a.ucmp(&b) }))
        } else if left == right {
            Some(predicate.holds(Ordering::Equal))
        } else if module.is_zero(left) {
            self.compare_scalars(predicate.swapped(), right, left)
        } else if module.is_zero(right) {
            let is_known = matches!(predicate, IntPredicate::Uge | IntPredicate::Ult)
                || !predicate.is_signed() && self.is_known_non_null(left);
            is_known.then(|| predicate.holds(Ordering::Greater))
        } else {
            let are_distinct =
                predicate.is_equality() && self.has_unique_address(left) && self.has_unique_address(right);
            are_distinct.then_some(predicate == IntPredicate::Ne)
        }
    }

    fn is_known_non_null(self, pointer: Value) -> bool {
        let inbounds_gep = self.as_expr(pointer).filter(|gep| gep.flags.contains(InstFlags::INBOUNDS));
        match self.0.constant(inbounds_gep.map_or(pointer, |gep| gep.operands[0])) {
            Some(Constant::BlockAddress(..)) => true,
            Some(Constant::Global(id)) => {
                let global = self.0.global(id);
                global.linkage != Linkage::ExternWeak
                    && global.address_space == 0
                    && !matches!(global.kind, GlobalKind::Alias(_))
            }
            _ => false,
        }
    }

    /// Returns whether `value` is a global whose address differs from that of every other such global.
    fn has_unique_address(self, value: Value) -> bool {
        value.as_global().map(|id| self.0.global(id)).is_some_and(|global| {
            let has_nonzero_size = match global.kind {
                GlobalKind::Variable(_) => self.0.fixed_store_size(global.value_type).is_some_and(|size| size > 0),
                GlobalKind::Function(_) => true,
                GlobalKind::Alias(_) | GlobalKind::IFunc(_) => false,
            };
            has_nonzero_size && !global.linkage.is_interposable() && global.unnamed_addr != Some(UnnamedAddr::Global)
        })
    }

    pub(super) fn fold_select(self, ty: Type, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
        let module = self.0;
        let is_undef = |value| module.is_undef_or_poison(value);
        let is_number = |value| module.as_int(value).is_some() || module.as_float(value).is_some();
        let is_never_poison = |value: Value| match module.constant(value) {
            Some(Constant::Expr(_)) => false,
            Some(constant) => !ty.is_aggregate() && constant.operands().iter().all(|&lane| is_number(lane)),
            None => false,
        };
        match module.splat_value(condition) {
            Some(Value::TRUE) => Some(if_true),
            Some(Value::FALSE) => Some(if_false),
            None if self.as_expr(condition).is_none() => {
                self.fold_lanewise(Op::Select, ty, &[condition, if_true, if_false])
            }
            _ if module.is_poison(condition) => Some(module.poison(ty)),
            _ if is_undef(condition) => Some(if is_undef(if_true) { if_true } else { if_false }),
            _ if if_true == if_false || module.is_poison(if_true) => Some(if_false),
            _ if module.is_poison(if_false) => Some(if_true),
            _ if is_undef(if_true) && is_never_poison(if_false) => Some(if_false),
            _ => (is_undef(if_false) && is_never_poison(if_true)).then_some(if_true),
        }
    }
}
