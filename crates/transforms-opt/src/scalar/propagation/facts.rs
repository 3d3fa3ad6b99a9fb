//! The scoped facts about integers and pointers, and how conditions add to them.
//!
//! A fact holds for every value that a use of `undef` could observe: branching on a condition that could be either
//! true or false is undefined behaviour. A pointer has the range of its address, sign-extended to 64 bits.

use ir_analysis::Query;
use ir_core::{BinaryOp, CastOp, InstFlags, IntPredicate, Module, Op, Type, Value};

use super::range::Range;
use super::transfer::{
    WRAP_FLAGS, compute_binary_range, compute_cast_range, convert_signedness, get_constant_range, get_range_bits,
    get_wrap_flag, match_overflow_call,
};
use crate::scalar::dominator_walk::{decompose_condition, get_value_index};

/// How many of the newest relations of a value are used.
const MAX_RELATIONS: usize = 12;
/// Through how many instructions the range of a condition's operand is propagated backwards.
const MAX_BACKWARD_DEPTH: usize = 3;
const NO_RELATION: u32 = u32::MAX;

/// Why a relation holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RelationKind {
    /// A condition states it, so neither value is poison.
    Condition,
    /// It holds in each iteration of a loop, unless one of the values is poison.
    LoopBound,
    /// The other value is the start value of this monotonic PHI. It holds for the use by the PHI.
    LoopStart,
}

/// The fact `value predicate other`, in the list of `value`.
#[derive(Clone, Copy)]
pub(super) struct Relation {
    pub(super) predicate: IntPredicate,
    pub(super) other: Value,
    pub(super) kind: RelationKind,
}

#[derive(Clone, Copy)]
struct Slot {
    /// For a call of a `with.overflow` intrinsic, the range of the overflow bit.
    range: Option<Range>,
    newest_relation: u32,
    is_non_poison: bool,
}

const EMPTY_SLOT: Slot = Slot { range: None, newest_relation: NO_RELATION, is_non_poison: false };

/// The lengths of the undo log and of the list of relations.
pub(super) type FactsMark = (usize, usize);

#[derive(Default)]
pub(super) struct Facts {
    /// Indexed by [`get_value_index`].
    slots: Vec<Slot>,
    undo_log: Vec<(usize, Slot)>,
    /// Each relation, and the index of the next older one of the same value.
    relations: Vec<(Relation, u32)>,
    argument_count: usize,
}

/// Returns the width of the ranges of `ty`, if its values are tracked.
pub(super) fn get_tracked_bits(module: &Module, ty: Type) -> Option<u32> {
    let Some(space) = ty.address_space() else { return get_range_bits(ty) };
    (module.layout().pointer_bits(space) <= 64 && !module.layout().is_non_integral(space)).then_some(64)
}

pub(super) const NON_NULL: Range = Range { bits: 64, umin: 1, umax: u64::MAX, smin: i64::MIN, smax: i64::MAX };

impl Facts {
    pub(super) fn reset(&mut self, argument_count: usize, inst_count: usize) {
        self.argument_count = argument_count;
        self.slots.clear();
        self.slots.resize(argument_count + inst_count, EMPTY_SLOT);
        self.undo_log.clear();
        self.relations.clear();
    }

    pub(super) fn mark(&self) -> FactsMark {
        (self.undo_log.len(), self.relations.len())
    }

    /// Removes the facts that were assumed since `mark`.
    pub(super) fn roll_back(&mut self, mark: FactsMark) {
        self.undo_log.drain(mark.0..).rev().for_each(|(index, slot)| self.slots[index] = slot);
        self.relations.truncate(mark.1);
    }

    #[inline]
    fn get_slot(&self, value: Value) -> Option<&Slot> {
        self.slots.get(get_value_index(value, self.argument_count)?)
    }

    /// Sets the range that the instruction or argument `value` has wherever it is used.
    pub(super) fn define_range(&mut self, value: Value, range: Range) {
        let Some(index) = get_value_index(value, self.argument_count) else { return };
        if index >= self.slots.len() {
            self.slots.resize(index + 1, EMPTY_SLOT);
        }
        self.slots[index].range = Some(range);
    }

    /// Like [`Facts::get_range`], but `None` for a constant.
    #[inline]
    pub(super) fn get_variable_range(&self, value: Value) -> Option<Range> {
        self.get_slot(value)?.range
    }

    /// Returns the range of `value` in the current scope, if it is tracked.
    #[inline]
    pub(super) fn get_range(&self, module: &Module, value: Value) -> Option<Range> {
        if !value.is_constant() {
            return self.get_variable_range(value);
        }
        get_constant_range(module, value).or_else(|| {
            let bits: u32 = get_tracked_bits(module, module.type_of(value))?;
            Some(if module.is_zero(value) { Range::constant(bits, 0) } else { Range::full(bits) })
        })
    }

    /// Returns whether a condition in scope excludes that `value` is poison.
    pub(super) fn is_non_poison(&self, value: Value) -> bool {
        self.get_slot(value).is_some_and(|slot| slot.is_non_poison)
    }

    /// Iterates over the newest relations of `value`.
    pub(super) fn iter_relations(&self, value: Value) -> impl Iterator<Item = Relation> + Clone {
        let newest = self.get_slot(value).and_then(|slot| self.relations.get(slot.newest_relation as usize));
        let entries = std::iter::successors(newest, |entry| self.relations.get(entry.1 as usize));
        entries.take(MAX_RELATIONS).map(|entry| entry.0)
    }

    /// Returns the slot of the tracked `value` for a change that lasts until the current scope ends.
    fn edit_slot(&mut self, value: Value) -> Option<&mut Slot> {
        let index: usize = get_value_index(value, self.argument_count)?;
        let slot: &mut Slot = self.slots.get_mut(index).filter(|slot| slot.range.is_some())?;
        self.undo_log.push((index, *slot));
        Some(slot)
    }

    /// Adds `relation` to the list of `value`, but not its converse to that of the other value.
    pub(super) fn add_relation(&mut self, value: Value, relation: Relation) {
        let index: u32 = self.relations.len() as u32;
        if let Some(slot) = self.edit_slot(value) {
            let next: u32 = std::mem::replace(&mut slot.newest_relation, index);
            self.relations.push((relation, next));
        }
    }

    /// Adds `left predicate right` to the lists of both values.
    pub(super) fn relate_values(&mut self, left: Value, predicate: IntPredicate, right: Value, kind: RelationKind) {
        self.add_relation(left, Relation { predicate, other: right, kind });
        self.add_relation(right, Relation { predicate: predicate.swapped(), other: left, kind });
    }

    /// Assumes that `value` is not poison and is in `range`, and derives the ranges of its operands.
    pub(super) fn assume_range(&mut self, query: Query<'_>, value: Value, range: Range) {
        let mut next: Option<(Value, Range)> = Some((value, range));
        for _ in 0..=MAX_BACKWARD_DEPTH {
            let Some((value, range)) = next else { return };
            let Some(Slot { range: Some(previous), is_non_poison, .. }) = self.get_slot(value).copied() else { return };
            let range: Range = previous.refine_with(Some(range));
            if range == previous && is_non_poison {
                return;
            } else if let Some(slot) = self.edit_slot(value) {
                (slot.range, slot.is_non_poison) = (Some(range), true);
            }
            next = self.derive_operand_range(query, value, range);
        }
    }

    /// Returns an operand of `value`, and the range that it must have for `value` to be in `range`.
    fn derive_operand_range(&self, query: Query<'_>, value: Value, range: Range) -> Option<(Value, Range)> {
        let (op, operands) = query.function.defining_op(value)?;
        let (flags, operand) = (query.flags(value), *operands.first()?);
        let get_other = || self.get_range(query.module, operands[1]);
        let previous: Range = self.get_variable_range(operand)?;
        let derived: Range = match op {
            Op::Binary(BinaryOp::Add) => compute_binary_range(BinaryOp::Sub, flags, range, get_other()?)?,
            Op::Binary(BinaryOp::Sub) => compute_binary_range(BinaryOp::Add, flags, range, get_other()?)?,
            Op::Binary(BinaryOp::Xor) => compute_binary_range(BinaryOp::Xor, flags, range, get_other()?)?,
            Op::Binary(BinaryOp::Or) => previous.constrain(IntPredicate::Ule, range)?,
            Op::Binary(BinaryOp::And | BinaryOp::LShr | BinaryOp::UDiv | BinaryOp::URem) => {
                previous.constrain(IntPredicate::Uge, range)?
            }
            Op::Cast(CastOp::ZExt) => compute_cast_range(CastOp::Trunc, InstFlags::NUW, range, previous.bits)?,
            Op::Cast(CastOp::SExt) => compute_cast_range(CastOp::Trunc, InstFlags::NSW, range, previous.bits)?,
            Op::Cast(CastOp::Trunc) => {
                let is_lossless = |&(is_signed, flag): &(bool, InstFlags)| {
                    let (bounds, limits) =
                        (previous.get_bounds(is_signed), Range::full(range.bits).get_bounds(is_signed));
                    flags.contains(flag) || bounds.0 >= limits.0 && bounds.1 <= limits.1
                };
                let extension = if WRAP_FLAGS.into_iter().find(is_lossless)?.0 { CastOp::SExt } else { CastOp::ZExt };
                compute_cast_range(extension, InstFlags::empty(), range, previous.bits)?
            }
            Op::ExtractValue if query.is_int(operands[1], 1) => range,
            _ => return None,
        };
        Some((operand, derived))
    }

    /// Assumes that `condition` has the value `is_true`.
    pub(super) fn assume_condition(&mut self, query: Query<'_>, condition: Value, is_true: bool) {
        for (term, is_true) in decompose_condition(query, condition, is_true) {
            self.assume_range(query, term, Range::constant(1, is_true.into()));
            match query.function.defining_op(term) {
                Some((Op::ICmp(predicate), &[left, right])) => {
                    let predicate: IntPredicate = if is_true { predicate } else { predicate.inverse() };
                    self.assume_comparison(query, predicate, left, right);
                    if query.flags(term).contains(InstFlags::SAME_SIGN) && !predicate.is_equality() {
                        self.assume_comparison(
                            query,
                            convert_signedness(predicate, !predicate.is_signed()),
                            left,
                            right,
                        );
                    }
                }
                Some((Op::ExtractValue, &[call, index])) if query.is_int(index, 1) => {
                    if let Some((BinaryOp::Sub, false, [left, right])) = match_overflow_call(query, call) {
                        let predicate = if is_true { IntPredicate::Ult } else { IntPredicate::Uge };
                        self.assume_comparison(query, predicate, left, right);
                    }
                }
                _ => {}
            }
        }
    }

    /// Assumes `left predicate right`.
    pub(super) fn assume_comparison(&mut self, query: Query<'_>, predicate: IntPredicate, left: Value, right: Value) {
        let [Some(left_range), Some(right_range)] = [left, right].map(|value| self.get_range(query.module, value))
        else {
            return;
        };
        let constrained: Range = left_range.constrain(predicate, right_range).unwrap_or(left_range);
        self.assume_range(query, left, constrained);
        self.assume_range(query, right, right_range.constrain(predicate.swapped(), left_range).unwrap_or(right_range));
        // A range expresses every comparison with a number, except for some inequalities.
        if right_range.as_constant().is_none() || constrained.compare(predicate, right_range).is_none() {
            self.relate_values(left, predicate, right, RelationKind::Condition);
            self.relate_addends(query, predicate, left, right);
            self.relate_addends(query, predicate.swapped(), right, left);
        }
    }

    /// From `a + b < bound` without overflow and with a nonnegative `b`, derives `a < bound`.
    fn relate_addends(&mut self, query: Query<'_>, predicate: IntPredicate, sum: Value, bound: Value) {
        use IntPredicate::*;
        let is_signed: bool = predicate.is_signed();
        if matches!(predicate, Ult | Ule | Slt | Sle)
            && let Some((Op::Binary(BinaryOp::Add), &[left, right])) = query.function.defining_op(sum)
            && query.flags(sum).contains(get_wrap_flag(is_signed))
        {
            for (addend, other) in [(left, right), (right, left)] {
                let least: i128 = self.get_range(query.module, other).map_or(-1, |range| range.get_bounds(is_signed).0);
                if least >= 0 && !addend.is_constant() {
                    let predicate = if least > 0 { convert_signedness(Ult, is_signed) } else { predicate };
                    self.relate_values(addend, predicate, bound, RelationKind::Condition);
                }
            }
        }
    }
}
