//! Proves comparisons from ranges, relations and the definitions of their operands.
//!
//! Each goal is `left + gap <= right` over the mathematical integers, and a step replaces one side by a bound on it.
//! A step into a definition holds only for the value that this use of the operand observed. So `x <= x` closes a goal
//! only if `x` is not `undef`, if a relation has quantified over all its values, or if the caller may choose them.

use ir_analysis::{Query, classify_int_min_max};
use ir_core::{BinaryOp, CastOp, IntPredicate, Intrinsic, Op, Value};

use super::facts::{Facts, Relation, RelationKind};
use super::range::{Interval, Range, get_limits};
use super::transfer::{convert_signedness, get_wrap_flag, match_overflow_call};

/// The most goals that one proof visits.
const MAX_GOALS: u32 = 24;
/// The longest chain of steps in a proof.
const MAX_DEPTH: u32 = 4;

#[derive(Clone, Copy)]
struct Goal {
    left: Value,
    right: Value,
    gap: i128,
    /// Whether two uses of one value may be taken as equal.
    allows_identity: bool,
    depth: u32,
}

/// The definition `base + delta`, where the bounds of `delta` are known.
struct Offset {
    base: Value,
    delta: Interval,
    has_wrap_flag: bool,
}

pub(super) struct Prover<'a> {
    query: Query<'a>,
    facts: &'a Facts,
    allows_identity: bool,
    is_signed: bool,
    remaining_goals: u32,
}

impl<'a> Prover<'a> {
    /// Creates a prover whose results hold for all values that `undef` operands may have.
    pub(super) fn new(query: Query<'a>, facts: &'a Facts) -> Prover<'a> {
        Prover { query, facts, allows_identity: false, is_signed: false, remaining_goals: 0 }
    }

    /// Creates a prover whose results hold for some choice of `undef` values, which suffices to fold a comparison.
    pub(super) fn for_folding(query: Query<'a>, facts: &'a Facts) -> Prover<'a> {
        Prover { allows_identity: true, ..Prover::new(query, facts) }
    }

    /// Returns the result of `left predicate right`, if it can be proved.
    pub(super) fn evaluate(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Option<bool> {
        [(predicate, true), (predicate.inverse(), false)]
            .into_iter()
            .find(|&(predicate, _)| self.prove(predicate, left, right))
            .map(|(_, result)| result)
    }

    /// Returns whether `left predicate right` holds, unless one of the values is poison.
    pub(super) fn prove(&mut self, predicate: IntPredicate, left: Value, right: Value) -> bool {
        use IntPredicate::*;
        let (left, right, gap) = match predicate {
            Eq => return left == right && self.allows_identity || self.has_relation(left, right, |found| found == Eq),
            Ne => {
                return self.are_distinct(left, right)
                    || !right.is_constant() && (self.prove(Ult, left, right) || self.prove(Ugt, left, right));
            }
            Ult | Slt => (left, right, 1),
            Ule | Sle => (left, right, 0),
            Ugt | Sgt => (right, left, 1),
            Uge | Sge => (right, left, 0),
        };
        (self.is_signed, self.remaining_goals) = (predicate.is_signed(), MAX_GOALS);
        self.prove_goal(Goal { left, right, gap, allows_identity: self.allows_identity, depth: 0 })
    }

    fn get_range(&self, value: Value) -> Option<Range> {
        self.facts.get_range(self.query.module, value)
    }

    fn is_nonnegative(&self, value: Value) -> bool {
        self.get_range(value).is_some_and(Range::is_nonnegative)
    }

    fn is_well_defined(&self, value: Value) -> bool {
        self.query.has_noundef(value) || self.query.is_guaranteed_not_undef_or_poison(value)
    }

    fn has_relation(&self, left: Value, right: Value, is_accepted: impl Fn(IntPredicate) -> bool) -> bool {
        let mut relations = self.facts.iter_relations(left);
        relations.any(|relation| relation.other == right && is_accepted(relation.predicate))
    }

    fn are_distinct(&self, left: Value, right: Value) -> bool {
        self.has_relation(left, right, |predicate| !predicate.holds(std::cmp::Ordering::Equal))
    }

    /// Returns the `gap` for which `relation` of `value` implies `value + gap <= relation.other`.
    fn get_gap(&self, value: Value, relation: Relation) -> Option<i128> {
        let gap: i128 = match convert_signedness(relation.predicate, false) {
            IntPredicate::Eq => return Some(0),
            IntPredicate::Ule => 0,
            IntPredicate::Ult => 1,
            _ => return None,
        };
        let is_applicable: bool = relation.predicate.is_signed() == self.is_signed
            || self.is_nonnegative(value) && self.is_nonnegative(relation.other);
        is_applicable.then_some(gap)
    }

    fn prove_goal(&mut self, mut goal: Goal) -> bool {
        let Goal { left, right, .. } = goal;
        let Some((left_range, right_range)) = self.get_range(left).zip(self.get_range(right)) else { return false };
        let (left_bounds, right_bounds) =
            (left_range.get_bounds(self.is_signed), right_range.get_bounds(self.is_signed));
        if left_bounds.1 + goal.gap <= right_bounds.0 {
            return true;
        } else if left == right {
            return goal.gap <= 0 && (goal.allows_identity || self.is_well_defined(left));
        } else if left_bounds.0 + goal.gap > right_bounds.1 || self.remaining_goals == 0 {
            return false;
        }
        self.remaining_goals -= 1;
        if goal.gap == 1 && self.are_distinct(left, right) {
            goal.gap = 0;
        }
        let mut direct = self.facts.iter_relations(left).filter(|relation| relation.other == right);
        if direct.any(|relation| {
            self.get_gap(left, relation).is_some_and(|gap| gap >= goal.gap)
                && (relation.kind != RelationKind::LoopStart || goal.allows_identity || self.is_well_defined(right))
        }) {
            return true;
        }
        goal.depth += 1;
        goal.depth <= MAX_DEPTH
            && (self.prove_by_upper_bound(goal) || self.prove_by_lower_bound(goal) || self.prove_by_relations(goal))
    }

    fn prove_by_relations(&mut self, goal: Goal) -> bool {
        let facts: &Facts = self.facts;
        let is_proved: bool = facts.iter_relations(goal.left).any(|relation| {
            let Relation { other, kind, .. } = relation;
            let Some(gap) = self.get_gap(goal.left, relation).filter(|_| other != goal.right) else { return false };
            let allows_identity: bool = goal.allows_identity || kind != RelationKind::LoopStart;
            (kind != RelationKind::LoopBound || facts.is_non_poison(other) || self.is_well_defined(other))
                && self.prove_goal(Goal { left: other, gap: goal.gap - gap, allows_identity, ..goal })
        });
        is_proved
            || facts.iter_relations(goal.right).filter(|relation| relation.kind == RelationKind::LoopStart).any(
                |relation| {
                    let converse = Relation { predicate: relation.predicate.swapped(), other: goal.right, ..relation };
                    self.get_gap(relation.other, converse).is_some()
                        && self.prove_goal(Goal { right: relation.other, ..goal })
                },
            )
    }

    /// Matches `value` against an `add` or a `sub`, and returns it as an offset from each operand that is added.
    fn match_offsets(&self, value: Value) -> [Option<Offset>; 2] {
        let (op, [first, second], has_wrap_flag) = match self.query.function.defining_op(value) {
            Some((Op::Binary(op), &[first, second])) => {
                (op, [first, second], self.query.flags(value).contains(get_wrap_flag(self.is_signed)))
            }
            Some((Op::ExtractValue, &[call, index])) if self.query.is_zero(index) => {
                let Some((op, is_signed, operands)) = match_overflow_call(self.query, call) else {
                    return [None, None];
                };
                let never_overflows: bool = self.facts.get_variable_range(call).is_some_and(|bit| bit.umax == 0);
                (op, operands, never_overflows && is_signed == self.is_signed)
            }
            _ => return [None, None],
        };
        let create_offset = |base: Value, term: Value| {
            let range: Range = self.get_range(term).filter(|_| !base.is_constant())?;
            let (low, high) = range.get_bounds(self.is_signed);
            Some(match op {
                BinaryOp::Sub => Offset { base, delta: (-high, -low), has_wrap_flag },
                // An unsigned subtraction of a constant is written as an addition that wraps.
                _ if !self.is_signed && range.smax < 0 && !has_wrap_flag => {
                    Offset { base, delta: range.get_bounds(true), has_wrap_flag }
                }
                _ => Offset { base, delta: (low, high), has_wrap_flag },
            })
        };
        match op {
            BinaryOp::Add => [create_offset(first, second), create_offset(second, first)],
            BinaryOp::Sub => [create_offset(first, second), None],
            _ => [None, None],
        }
    }

    /// Returns whether `offset` cannot wrap below the minimum, and whether it cannot wrap above the maximum.
    fn check_wrapping(&self, offset: &Offset) -> (bool, bool) {
        let Some(base) = self.get_range(offset.base) else { return (false, false) };
        let ((low, high), (least, greatest)) = (base.get_bounds(self.is_signed), get_limits(base.bits, self.is_signed));
        (
            offset.has_wrap_flag || low + offset.delta.0 >= least,
            offset.has_wrap_flag || high + offset.delta.1 <= greatest,
        )
    }

    /// Matches `value` against a minimum or maximum of the current signedness. Returns whether it is a minimum.
    fn match_min_max(&self, value: Value) -> Option<(bool, [Value; 2])> {
        let (intrinsic, args) = self.query.match_intrinsic_call(value)?;
        let (predicate, _) = classify_int_min_max(intrinsic)?;
        (predicate.is_signed() == self.is_signed || args.iter().all(|&argument| self.is_nonnegative(argument)))
            .then(|| (matches!(predicate, IntPredicate::Ule | IntPredicate::Sle), [args[0], args[1]]))
    }

    /// Replaces `goal.left` by an upper bound from its definition.
    fn prove_by_upper_bound(&mut self, goal: Goal) -> bool {
        use BinaryOp::*;
        let Some((op, operands)) = self.query.function.defining_op(goal.left) else { return false };
        let prove = |prover: &mut Self, left: Value, delta: i128| {
            prover.prove_goal(Goal { left, gap: goal.gap + delta, ..goal })
        };
        let is_unsigned = |prover: &Self, value: Value| !prover.is_signed || prover.is_nonnegative(value);
        let is_nonzero = |prover: &Self, value: Value| prover.get_range(value).is_some_and(|range| range.umin > 0);
        match (op, operands) {
            (Op::Binary(Add | Sub) | Op::ExtractValue, _) => {
                self.match_offsets(goal.left).iter().flatten().any(|offset| {
                    // Wrapping above the maximum only makes the value smaller.
                    self.check_wrapping(offset).0 && prove(self, offset.base, offset.delta.1)
                })
            }
            (Op::Binary(op @ (LShr | UDiv)), &[dividend, amount]) => {
                let least: u64 = if op == LShr { 1 } else { 2 };
                let is_strict: bool =
                    is_nonzero(self, dividend) && self.get_range(amount).is_some_and(|range| range.umin >= least);
                is_unsigned(self, dividend) && prove(self, dividend, -i128::from(is_strict))
            }
            (Op::Binary(op @ (And | URem)), &[first, second]) => {
                is_unsigned(self, second) && prove(self, second, -i128::from(op == URem))
                    || is_unsigned(self, first) && prove(self, first, 0)
            }
            (Op::Select, &[_, if_true, if_false]) => prove(self, if_true, 0) && prove(self, if_false, 0),
            // The ranges of the narrower values are those of the same mathematical integers.
            (Op::Cast(CastOp::ZExt | CastOp::SExt), &[source]) => {
                self.is_value_preserving(op, source) && prove(self, source, 0)
            }
            (Op::Call(_), _) => match self.match_min_max(goal.left) {
                Some((true, [first, second])) => prove(self, first, 0) || prove(self, second, 0),
                Some((false, [first, second])) => prove(self, first, 0) && prove(self, second, 0),
                None => (self.query.match_intrinsic_operand(Intrinsic::USUB_SAT, goal.left))
                    .is_some_and(|minuend| is_unsigned(self, minuend) && prove(self, minuend, 0)),
            },
            _ => false,
        }
    }

    /// Replaces `goal.right` by a lower bound from its definition.
    fn prove_by_lower_bound(&mut self, goal: Goal) -> bool {
        let Some((op, operands)) = self.query.function.defining_op(goal.right) else { return false };
        let prove = |prover: &mut Self, right: Value, delta: i128| {
            prover.prove_goal(Goal { right, gap: goal.gap - delta, ..goal })
        };
        match (op, operands) {
            (Op::Binary(BinaryOp::Add | BinaryOp::Sub) | Op::ExtractValue, _) => {
                let offsets: [Option<Offset>; 2] = self.match_offsets(goal.right);
                offsets
                    .iter()
                    .flatten()
                    .any(|offset| self.check_wrapping(offset).1 && prove(self, offset.base, offset.delta.0))
            }
            (Op::Binary(BinaryOp::Or), &[first, second]) => {
                !self.is_signed && (prove(self, first, 0) || prove(self, second, 0))
            }
            (Op::Select, &[_, if_true, if_false]) => prove(self, if_true, 0) && prove(self, if_false, 0),
            (Op::Cast(CastOp::ZExt | CastOp::SExt), &[source]) => {
                self.is_value_preserving(op, source) && prove(self, source, 0)
            }
            (Op::Call(_), _) => match self.match_min_max(goal.right) {
                Some((true, [first, second])) => prove(self, first, 0) && prove(self, second, 0),
                Some((false, [first, second])) => prove(self, first, 0) || prove(self, second, 0),
                None => false,
            },
            _ => false,
        }
    }

    /// Returns whether the extension `op` preserves the mathematical value of `source` in the current signedness.
    fn is_value_preserving(&self, op: Op, source: Value) -> bool {
        (op == Op::Cast(CastOp::SExt)) == self.is_signed || self.is_nonnegative(source)
    }
}
