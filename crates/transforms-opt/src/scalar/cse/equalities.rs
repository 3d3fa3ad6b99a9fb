//! The values that dominating branches, switches and assumptions make equal to a constant or to an earlier value.
//!
//! Branching on `undef` or poison is undefined behaviour, so an equality holds for every use in its scope.

use ir_analysis::Query;
use ir_core::{Block, EntityRef, Inst, IntPredicate, Op, Value};
use smallvec::SmallVec;

use super::CseContext;
use crate::scalar::dominator_walk::{decompose_condition, find_dominating_edge, get_branch_condition, get_value_index};

/// The longest chain of equalities that is followed.
const MAX_CHAIN_LENGTH: usize = 4;
/// Equalities are not applied to the PHIs of a block with more predecessors.
const MAX_PREDECESSORS: usize = 32;

#[derive(Default)]
pub(super) struct Equalities {
    /// The replacement of each value, by [`get_value_index`]. It is a constant, or it dominates the value.
    replacements: Vec<Option<Value>>,
    /// The indices of the entries of `replacements`, oldest first.
    undo_log: Vec<u32>,
    /// For each target of a visited `switch`, the value of a case that leads to it.
    case_values: Vec<Option<Value>>,
    argument_count: usize,
}

impl Equalities {
    pub(super) fn reset(&mut self, argument_count: usize, inst_count: usize, block_count: usize) {
        self.truncate(0);
        self.argument_count = argument_count;
        self.replacements.resize(argument_count + inst_count, None);
        self.case_values.clear();
        self.case_values.resize(block_count, None);
    }

    pub(super) fn entry_count(&self) -> usize {
        self.undo_log.len()
    }

    /// Removes all but the oldest `entry_count` equalities.
    pub(super) fn truncate(&mut self, entry_count: usize) {
        self.undo_log.drain(entry_count..).for_each(|index| self.replacements[index as usize] = None);
    }

    /// Finds the constant or the earliest value that is known to equal `value`, other than `value` itself.
    #[inline]
    pub(super) fn find_replacement(&self, value: Value) -> Option<Value> {
        let get_next = |value: &Value| self.replacements[get_value_index(*value, self.argument_count)?];
        std::iter::successors(get_next(&value), get_next).take(MAX_CHAIN_LENGTH).last()
    }

    fn insert(&mut self, value: Value, replacement: Value) {
        if let Some(index) = get_value_index(value, self.argument_count)
            && self.replacements[index].is_none()
        {
            self.replacements[index] = Some(replacement);
            self.undo_log.push(index as u32);
        }
    }
}

impl CseContext<'_, '_> {
    /// Records the condition of the edge that dominates `block`.
    pub(super) fn assume_edge_condition(&mut self, block: Block) {
        let source: Option<Block> = find_dominating_edge(self.cfg, self.dominators, block);
        let Some(terminator) = source.and_then(|source| self.editor.terminator(source)) else { return };
        if let Some((condition, is_true)) = get_branch_condition(self.editor, terminator, block) {
            self.assume_condition(condition, is_true);
        } else if self.editor.op(terminator) == Op::Switch
            && let Some(case) = self.tables.equalities.case_values[block.index()]
        {
            self.tables.equalities.insert(self.editor.operand(terminator, 0), case);
        }
    }

    /// Records the case values of `switch` for the blocks that it immediately dominates.
    pub(super) fn record_switch_cases(&mut self, switch: Inst) {
        for &[case, target] in &self.editor.operands(switch).as_chunks().0[1..] {
            if let Some(target) = target.as_block()
                && self.dominators.immediate_dominator(target) == Some(self.editor.block_of(switch))
            {
                self.tables.equalities.case_values[target.index()] = Some(case);
            }
        }
    }

    /// Records that `condition` has the value `is_true` until the current scope ends.
    pub(super) fn assume_condition(&mut self, condition: Value, is_true: bool) {
        for (term, is_true) in decompose_condition(Query::of(self.editor), condition, is_true) {
            self.tables.equalities.insert(term, is_true.into());
            if self.propagates_equalities
                && let Some((Op::ICmp(predicate), &[left, right])) = self.editor.defining_op(term)
                && predicate == if is_true { IntPredicate::Eq } else { IntPredicate::Ne }
            {
                self.assume_equal(left, right);
            }
        }
    }

    fn assume_equal(&mut self, left: Value, right: Value) {
        let module = self.editor.module;
        // Both values dominate the comparison, so these keys order them by dominance.
        let get_rank = |value: Value| match (value.as_inst(), value.as_arg()) {
            (Some(inst), _) => {
                let block_number: usize = self.cfg.reverse_postorder_number(self.editor.block_of(inst))?;
                Some((2 + block_number, self.editor.sequence_number(inst)))
            }
            (_, Some(argument)) => Some((1, argument.as_u32())),
            _ => (module.as_int(value).is_some() || module.is_zero(value)).then_some((0, 0)),
        };
        let [left, right] = [left, right].map(|value| self.tables.equalities.find_replacement(value).unwrap_or(value));
        match get_rank(left).zip(get_rank(right)) {
            Some((left_rank, right_rank)) if left_rank > right_rank => self.tables.equalities.insert(left, right),
            Some((left_rank, right_rank)) if left_rank < right_rank => self.tables.equalities.insert(right, left),
            _ => {}
        }
    }

    /// Replaces the operands of `inst`, which is not a PHI, by the values that they are known to equal.
    pub(super) fn rewrite_operands(&mut self, inst: Inst) {
        if self.tables.equalities.entry_count() > 0 {
            (0..self.editor.operands(inst).len()).for_each(|index| self.rewrite_operand(inst, index));
        }
    }

    /// Like [`CseContext::rewrite_operands`], for the PHI entries of the edges that leave `block`.
    pub(super) fn rewrite_outgoing_values(&mut self, block: Block) {
        if self.tables.equalities.entry_count() == 0 {
            return;
        }
        for &successor in self.cfg.successors(block) {
            let predecessor_count: usize = self.cfg.predecessors(successor).len();
            if predecessor_count > MAX_PREDECESSORS {
                continue;
            }
            for phi in self.editor.phis(successor).collect::<SmallVec<Inst, 16>>() {
                for entry in 0..predecessor_count {
                    if self.editor.operand(phi, 2 * entry + 1) == block.into() {
                        self.rewrite_operand(phi, 2 * entry);
                    }
                }
            }
        }
    }

    fn rewrite_operand(&mut self, inst: Inst, index: usize) {
        let operand: Value = self.editor.operand(inst, index);
        let Some(replacement) = self.tables.equalities.find_replacement(operand) else { return };
        // Equal pointers may differ in provenance, which only a comparison ignores.
        if !self.editor.ty(operand).is_ptr() || matches!(self.editor.op(inst), Op::ICmp(_)) {
            self.editor.set_operand(inst, index, replacement);
            self.tables.dead_candidates.extend(operand.as_inst());
            self.report.count("operands replaced");
            self.is_changed = true;
        }
    }
}
