//! Combines equality comparisons of one value with constants into a `switch`.

use ir_core::{Block, Inst, IntPredicate, Op, Value};
use smallvec::SmallVec;

use super::switches::{Case, Switch};
use crate::control_flow::branch_weights::get_weights;
use crate::control_flow::debug_values::invalidate_records;
use crate::control_flow::implication::get_single_predecessor;
use crate::control_flow::loop_ids::{have_conflicting_loop_ids, transfer_loop_id};
use crate::control_flow::simplifier::{Simplifier, match_branch};

/// The most cases of a `switch` that is built by merging.
const MAX_MERGED_CASES: usize = 128;
/// The most instructions of a condition that becomes a `switch`.
const MAX_CONDITION_INSTS: usize = 64;
/// The fewest comparisons of a condition that becomes a `switch`.
const MIN_CONDITION_CASES: usize = 3;

impl Simplifier<'_, '_> {
    /// Matches `value` against an equality comparison of an integer with a constant. The flag is true for `eq`.
    fn match_equality(&self, value: Value) -> Option<(Value, Value, bool)> {
        let (predicate, left, right) = self.query().icmp(value)?;
        (predicate.is_equality()
            && !left.is_constant()
            && right.is_constant()
            && self.editor.module.as_int(right).is_some())
        .then_some((left, right, predicate == IntPredicate::Eq))
    }

    fn read_as_switch(&self, terminator: Inst) -> Option<Switch> {
        if self.editor.op(terminator) == Op::Switch {
            let is_small: bool = self.editor.operands(terminator).len() <= 2 * MAX_MERGED_CASES;
            return is_small.then(|| Switch::read(self.editor, terminator));
        }
        let (comparison, targets) = match_branch(self.editor, terminator)?;
        let (condition, value, is_equal) = self.match_equality(comparison)?;
        let (weights, default_index) = (get_weights(self.editor, terminator), usize::from(is_equal));
        let get_weight = |index: usize| weights.as_ref().map_or(1, |weights| weights[index]);
        let case = Case { value, target: targets[1 - default_index], weight: get_weight(1 - default_index) };
        let (default, default_weight) = (targets[default_index], get_weight(default_index));
        Some(Switch {
            condition,
            default,
            default_weight,
            cases: SmallVec::from([case]),
            has_weights: weights.is_some(),
        })
    }

    /// Merges the default successor of `terminator` into it, if that block only tests the same value.
    pub(super) fn merge_comparison_successor(&mut self, terminator: Inst) -> bool {
        let (editor, head) = (&*self.editor, self.editor.block_of(terminator));
        let Some(mut outer) = self.read_as_switch(terminator) else { return false };
        let block: Block = outer.default;
        let (Some(first), Some(inner_terminator)) = (editor.first_inst(block), editor.last_inst(block)) else {
            return false;
        };
        let is_only_test: bool = first == inner_terminator
            || editor.next_inst(first) == Some(inner_terminator)
                && matches!((editor.op(first), editor.op(inner_terminator)), (Op::ICmp(_), Op::Br))
                && editor.only_use(first).is_some_and(|used| used.user == inner_terminator);
        if !is_only_test
            || block == head
            || editor.has_address_taken(block)
            || get_single_predecessor(editor, block).is_none()
        {
            return false;
        }
        let Some(inner) = self.read_as_switch(inner_terminator).filter(|inner| inner.condition == outer.condition)
        else {
            return false;
        };
        let mut successors: SmallVec<Block, 4> = editor.successors(block).collect();
        successors.sort_unstable_by_key(|entity| entity.as_u32());
        successors.dedup();
        if have_conflicting_loop_ids(editor, terminator, inner_terminator)
            || !successors.iter().all(|&to| self.have_equal_inputs(to, head, block))
        {
            return false;
        }
        let inner_total: u128 = inner.default_weight + inner.cases.iter().map(|case| case.weight).sum::<u128>();
        outer.cases.iter_mut().for_each(|case| case.weight *= inner_total);
        for case in inner.cases {
            if outer.cases.iter().all(|known| known.value != case.value) {
                outer.cases.push(Case { weight: case.weight * outer.default_weight, ..case });
            }
        }
        (outer.default, outer.default_weight) = (inner.default, outer.default_weight * inner.default_weight);
        outer.has_weights |= inner.has_weights;
        invalidate_records(self.editor, block, &successors);
        for to in successors {
            if to == outer.default || outer.cases.iter().any(|case| case.target == to) {
                self.copy_phi_entries(to, block, head);
            }
        }
        transfer_loop_id(self.editor, inner_terminator, terminator);
        self.write_switch(terminator, &outer);
        self.remove_dead_block(block);
        self.report.count("comparisons merged into switches");
        true
    }

    /// Replaces a branch on `x == a || x == b || ...`, or on its negation, by a `switch`.
    pub(super) fn convert_condition_to_switch(&mut self, branch: Inst, condition: Value, targets: [Block; 2]) -> bool {
        let Some(is_and) = [false, true].into_iter().find(|&is_and| self.query().logical(is_and, condition).is_some())
        else {
            return false;
        };
        let (target, default) = (targets[usize::from(is_and)], targets[usize::from(!is_and)]);
        let mut stack: SmallVec<Value, 8> = SmallVec::from([condition]);
        let (mut subject, mut cases) = (None::<Value>, SmallVec::<Case, 4>::new());
        for _ in 0..MAX_CONDITION_INSTS {
            let Some(part) = stack.pop() else { break };
            if let Some([left, right]) = self.query().logical(is_and, part) {
                stack.extend([right, left]);
            } else if let Some((left, value, is_equal)) = self.match_equality(part)
                && is_equal != is_and
                && *subject.get_or_insert(left) == left
            {
                if cases.iter().all(|case| case.value != value) {
                    cases.push(Case { value, target, weight: 1 });
                }
            } else {
                return false;
            }
        }
        let Some(condition) = subject.filter(|_| stack.is_empty() && cases.len() >= MIN_CONDITION_CASES) else {
            return false;
        };
        let weights = get_weights(self.editor, branch);
        let default_weight: u128 =
            weights.as_ref().map_or(1, |weights| weights[usize::from(!is_and)] * cases.len() as u128);
        weights.iter().for_each(|weights| cases.iter_mut().for_each(|case| case.weight = weights[usize::from(is_and)]));
        self.write_switch(
            branch,
            &Switch { condition, default, default_weight, cases, has_weights: weights.is_some() },
        );
        self.report.count("conditions converted to switches");
        true
    }
}
