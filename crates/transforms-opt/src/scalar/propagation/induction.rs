//! Facts about the PHIs of a loop header with one entering edge and one back edge.
//!
//! A fact is proved by induction: it holds for the start value, and the conditions under which the back edge is taken
//! carry it to the next iteration.

use ir_analysis::Query;
use ir_core::{BinaryOp, Block, Inst, InstFlags, IntPredicate, Op, Value};
use smallvec::SmallVec;

use super::PropagationContext;
use super::facts::{Relation, RelationKind};
use super::prover::Prover;
use super::range::{Range, get_limits};
use super::transfer::{convert_signedness, get_wrap_flag, match_overflow_call};
use crate::scalar::dominator_walk::{decompose_condition, find_dominating_edge, get_branch_condition};

/// The most dominators of a latch whose conditions are collected.
const MAX_DOMINATOR_STEPS: usize = 64;
/// The most conditions that are collected for a back edge.
const MAX_CONDITIONS: usize = 32;

/// A loop, and the conditions that hold whenever its back edge is taken.
pub(super) struct SimpleLoop {
    header: Block,
    entering_block: Block,
    latch: Block,
    conditions: SmallVec<(Value, bool), 8>,
}

/// A PHI of a [`SimpleLoop`].
struct Recurrence {
    phi: Value,
    start: Value,
    start_range: Range,
    /// The constant that each iteration adds, or 0 if there is none.
    step: i64,
}

impl PropagationContext<'_, '_> {
    /// Returns the loop whose header is `header`, if it has one entering edge and one back edge.
    pub(super) fn find_simple_loop(&self, header: Block) -> Option<SimpleLoop> {
        let &[first, second] = self.cfg.predecessors(header) else { return None };
        let entering_block: Block = find_dominating_edge(self.cfg, self.dominators, header)?;
        let latch: Block = if first == entering_block { second } else { first };
        let mut conditions: SmallVec<(Value, bool), 8> = SmallVec::new();
        let dominators = std::iter::successors(Some(latch), |&block| self.dominators.immediate_dominator(block));
        let edges = dominators
            .take_while(|&block| block != header)
            .take(MAX_DOMINATOR_STEPS)
            .filter_map(|block| Some((find_dominating_edge(self.cfg, self.dominators, block)?, block)));
        for (source, target) in [(latch, header)].into_iter().chain(edges) {
            let terminator: Inst = self.editor.terminator(source)?;
            // The test in the header is the most likely bound, so it is never omitted.
            if let Some((condition, is_true)) = get_branch_condition(self.editor, terminator, target)
                && (conditions.len() < MAX_CONDITIONS || source == header)
            {
                conditions.extend(decompose_condition(Query::of(self.editor), condition, is_true));
            }
        }
        Some(SimpleLoop { header, entering_block, latch, conditions })
    }

    /// Records the relations of `phi`, whose start value is in `start_range`, and returns its range.
    pub(super) fn analyze_recurrence(
        &mut self,
        simple_loop: &SimpleLoop,
        phi: Inst,
        start_range: Range,
    ) -> Option<Range> {
        let query = Query::of(self.editor);
        let start: Value = self.editor.incoming_from(phi, simple_loop.entering_block)?;
        let next: Value = self.editor.incoming_from(phi, simple_loop.latch)?;
        if self.is_invariant(simple_loop, next) {
            return Some(start_range.union_with(self.facts.get_range(query.module, next)?));
        }
        let (step, flags) = match_step(query, simple_loop, phi, next).unwrap_or_default();
        let recurrence = Recurrence { phi: phi.into(), start, start_range, step };
        let mut range: Range = Range::full(start_range.bits);
        self.facts.define_range(phi.into(), range);
        for is_signed in [false, true] {
            if flags.contains(get_wrap_flag(is_signed)) && (is_signed || step > 0) {
                range = range.refine_with(self.record_monotonicity(&recurrence, is_signed));
            }
        }
        for &(condition, is_true) in &simple_loop.conditions {
            let Some((Op::ICmp(predicate), &[left, right])) = self.editor.defining_op(condition) else { continue };
            let predicate: IntPredicate = if is_true { predicate } else { predicate.inverse() };
            for (predicate, tested, bound) in [(predicate, left, right), (predicate.swapped(), right, left)] {
                if (tested == next || tested == phi.into()) && self.is_invariant(simple_loop, bound) {
                    for is_signed in [false, true] {
                        range =
                            range.refine_with(self.apply_loop_bound(&recurrence, predicate, tested, bound, is_signed));
                    }
                }
            }
        }
        Some(range)
    }

    fn is_invariant(&self, simple_loop: &SimpleLoop, value: Value) -> bool {
        value
            .as_inst()
            .is_none_or(|inst| self.dominators.strictly_dominates(self.editor.block_of(inst), simple_loop.header))
    }

    /// Records that `recurrence`, which does not wrap, never passes its start value backwards. Returns that range.
    fn record_monotonicity(&mut self, recurrence: &Recurrence, is_signed: bool) -> Option<Range> {
        let direction = if recurrence.step > 0 { IntPredicate::Uge } else { IntPredicate::Ule };
        let predicate: IntPredicate = convert_signedness(direction, is_signed);
        if !recurrence.start.is_constant() {
            let relation = Relation { predicate, other: recurrence.start, kind: RelationKind::LoopStart };
            self.facts.add_relation(recurrence.phi, relation);
        }
        Range::full(recurrence.start_range.bits).constrain(predicate, recurrence.start_range)
    }

    /// Records what `tested predicate bound` on the back edge implies in one signedness, and returns the PHI's range.
    /// `tested` is the PHI or its next value, and `bound` is invariant.
    fn apply_loop_bound(
        &mut self,
        recurrence: &Recurrence,
        predicate: IntPredicate,
        tested: Value,
        bound: Value,
        is_signed: bool,
    ) -> Option<Range> {
        use IntPredicate::*;
        let Recurrence { phi, start, start_range, step } = *recurrence;
        let (query, bits) = (Query::of(self.editor), start_range.bits);
        let bound_range: Range = self.facts.get_range(query.module, bound)?;
        let (strict, weak) = if step > 0 { (Ult, Ule) } else { (Ugt, Uge) };
        let (strict, weak) = (convert_signedness(strict, is_signed), convert_signedness(weak, is_signed));
        let is_unit_step: bool = matches!(step, 1 | -1);
        // `continuation` holds on the back edge. A counter with a unit step cannot pass its bound without meeting it.
        let continuation: IntPredicate = match predicate {
            Ne if is_unit_step => strict,
            _ if predicate.is_equality() || predicate.is_signed() != is_signed => return None,
            _ => predicate,
        };
        let invariant: Option<IntPredicate> =
            if tested == phi { (is_unit_step && continuation == strict).then_some(weak) } else { Some(continuation) };
        let invariant: Option<IntPredicate> =
            invariant.filter(|&invariant| Prover::new(query, self.facts).prove(invariant, start, bound));
        if predicate == Ne && invariant.is_none() {
            return None;
        } else if let Some(invariant) = invariant.filter(|_| !bound.is_constant()) {
            self.facts.relate_values(phi, invariant, bound, RelationKind::LoopBound);
        }

        // The bound may be poison in the first iteration, so the start range is always included.
        let tested_range: Range = Range::full(bits).constrain(continuation, bound_range)?;
        let (low, high) = tested_range.get_bounds(is_signed);
        let stepped: (i128, i128) = (low + i128::from(step), high + i128::from(step));
        let next_range: Range = match tested == phi {
            true if step == 0 => return None,
            true => Range::from_wrapping_interval(bits, stepped),
            false => tested_range,
        };
        let range: Range = start_range.union_with(next_range);
        let (least, greatest) = get_limits(bits, is_signed);
        let (before_low, before_high) = if tested == phi { (low, high) } else { range.get_bounds(is_signed) };
        let cannot_wrap: bool = step != 0
            && (before_low + i128::from(step) >= least && before_high + i128::from(step) <= greatest
                || is_unit_step && invariant == Some(strict));
        Some(range.refine_with(cannot_wrap.then(|| self.record_monotonicity(recurrence, is_signed)).flatten()))
    }
}

/// Matches `next` against `phi` plus a nonzero constant. Returns the constant and the back edge's wrap flags.
fn match_step(query: Query<'_>, simple_loop: &SimpleLoop, phi: Inst, next: Value) -> Option<(i64, InstFlags)> {
    let (base, step, flags) = match query.function.defining_op(next)? {
        (Op::Binary(BinaryOp::Add), &[base, step]) => (base, step, query.flags(next)),
        (Op::ExtractValue, &[call, index]) if query.is_zero(index) => {
            let (BinaryOp::Add, is_signed, [base, step]) = match_overflow_call(query, call)? else { return None };
            let is_checked: bool = simple_loop.conditions.iter().any(|&(condition, is_true)| {
                !is_true
                    && matches!(query.function.defining_op(condition),
                        Some((Op::ExtractValue, &[tested, index])) if tested == call && query.is_int(index, 1))
            });
            (base, step, if is_checked { get_wrap_flag(is_signed) } else { InstFlags::empty() })
        }
        _ => return None,
    };
    query.module.as_i64(step).filter(|&step| step != 0 && base == phi.into()).map(|step| (step, flags))
}
