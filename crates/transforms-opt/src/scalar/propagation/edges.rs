//! Folds terminators, and carries facts over the remaining edges into blocks and PHIs.

use ir_analysis::Query;
use ir_core::{Block, EntityRef, Inst, IntPredicate, Op, RemarkKind, Type, Value};
use ir_transform_utils::{
    find_constant_successor, remove_phi_entries, replace_terminator_with_branch, retain_switch_cases,
};
use smallvec::SmallVec;

use super::PropagationContext;
use super::facts::{FactsMark, get_tracked_bits};
use super::prover::Prover;
use super::range::Range;
use super::transfer::get_constant_range;
use crate::scalar::dominator_walk::get_branch_condition;

/// The ranges of the PHIs of a block with more incoming edges are not computed.
pub(super) const MAX_PREDECESSORS: usize = 64;
/// The most cases of a `switch` whose values are recorded as excluded on its default edge.
const MAX_EXCLUDED_CASES: usize = 8;

#[derive(Clone, Copy, Default)]
pub(super) struct BlockState {
    /// The latest visited block with an edge to this one.
    pub(super) last_source: Option<Block>,
    /// The latest visited `switch` that targets this block, and the range of its operand on those edges.
    switch_range: Option<(Inst, Range)>,
    pub(super) is_visited: bool,
}

impl PropagationContext<'_, '_> {
    /// Assumes the condition under which `source`, which has been visited, branches to `target`.
    pub(super) fn assume_edge_condition(&mut self, source: Block, target: Block) {
        let (query, Some(terminator)) = (Query::of(self.editor), self.editor.terminator(source)) else { return };
        if let Some((condition, is_true)) = get_branch_condition(self.editor, terminator, target) {
            self.facts.assume_condition(query, condition, is_true);
        } else if let Some((_, range)) = self.blocks[target.index()].switch_range.filter(|entry| entry.0 == terminator)
        {
            let [[operand, default], cases @ ..] = self.editor.operands(terminator).as_chunks().0 else { return };
            self.facts.assume_range(query, *operand, range);
            if *default == target.into() {
                for &[case, _] in cases.iter().take(MAX_EXCLUDED_CASES).filter(|case| case[1] != *default) {
                    self.facts.assume_comparison(query, IntPredicate::Ne, *operand, case);
                }
            }
        }
    }

    /// Removes the edges out of `block` that are never taken, and propagates facts over the others.
    pub(super) fn visit_outgoing_edges(&mut self, block: Block) {
        let Some(terminator) = self.editor.terminator(block) else { return };
        if let Some(target) = find_constant_successor(self.editor.module, self.editor, terminator) {
            self.fold_terminator(terminator, target);
        } else if self.editor.op(terminator) == Op::Switch {
            self.visit_switch(terminator);
        }
        for target in self.editor.successors(block).collect::<SmallVec<Block, 8>>() {
            // A new default block has no state, and is not visited.
            let Some(state) = self.blocks.get_mut(target.index()) else { continue };
            if state.last_source.replace(block) != Some(block)
                && self.editor.phis(target).next().is_some()
                && self.cfg.predecessors(target).len() <= MAX_PREDECESSORS
            {
                let mark: FactsMark = self.facts.mark();
                self.assume_edge_condition(block, target);
                self.propagate_into_phis(block, target);
                self.facts.roll_back(mark);
            }
        }
    }

    fn fold_terminator(&mut self, terminator: Inst, target: Block) {
        self.report.remark(RemarkKind::Passed, "BranchFolded", self.editor, terminator, || {
            format!("folded the {}: only one of its successors can be taken", self.editor.op(terminator).keyword())
        });
        self.dead_candidates.extend(self.editor.operand(terminator, 0).as_inst());
        replace_terminator_with_branch(self.editor, terminator, target);
        self.record_cfg_change("branches folded");
    }

    fn record_cfg_change(&mut self, counter: &'static str) {
        self.record_change(counter);
        self.has_removed_edges = true;
    }

    /// Replaces the incoming values from `source` that are constant, and adds their ranges to those of the PHIs.
    fn propagate_into_phis(&mut self, source: Block, target: Block) {
        for phi in self.editor.phis(target).collect::<SmallVec<Inst, 16>>() {
            let ty: Type = self.editor.result_type(phi);
            let Some(bits) = get_tracked_bits(self.editor.module, ty) else { continue };
            let Some(value) = self.editor.incoming_from(phi, source) else { continue };
            let range: Range = self.compute_operand_range(value).unwrap_or(Range::full(bits));
            if let Some(number) = range.as_constant().filter(|_| ty.is_int() && !value.is_constant()) {
                for index in (0..self.editor.operands(phi).len()).step_by(2) {
                    if self.editor.operand(phi, index + 1) == source.into() {
                        self.replace_operand(phi, index, self.editor.module.const_int(ty, number));
                    }
                }
            }
            if !self.blocks[target.index()].is_visited && !self.editor.module.is_poison(value) {
                let previous: Range = self.facts.get_variable_range(phi.into()).unwrap_or(range);
                self.facts.define_range(phi.into(), previous.union_with(range));
            }
        }
    }

    fn visit_switch(&mut self, switch: Inst) {
        let (module, operand) = (self.editor.module, self.editor.operand(switch, 0));
        let Some(range) = self.compute_operand_range(operand) else { return };
        let mut prover = Prover::new(Query::of(self.editor), self.facts);
        let mut is_dead = |&case: &Value| {
            get_constant_range(module, case).is_some_and(|case| range.intersect_with(case).is_none())
                || prover.prove(IntPredicate::Ne, operand, case)
        };
        let is_kept: SmallVec<bool, 32> = self.iter_cases(switch).map(|(case, _)| !is_dead(&case)).collect();
        if is_kept.contains(&false) {
            let mut is_kept = is_kept.iter();
            retain_switch_cases(self.editor, switch, |_, _| is_kept.next() == Some(&true));
            self.record_cfg_change("switches with dead cases");
        }
        let Some(default) = self.editor.operand(switch, 1).as_block() else { return };
        let case_count: usize = self.editor.operands(switch).len() / 2 - 1;
        if case_count == 0 {
            return self.fold_terminator(switch, default);
        }
        let cases: SmallVec<(Range, Block), 8> = self
            .iter_cases(switch)
            .filter_map(|(case, target)| Some((get_constant_range(module, case)?, target)))
            .collect();
        let mut default_edge: Option<(Range, Block)> = None;
        if range.count_members() > case_count as u128 {
            // Only a bound can be excluded, so the cases are tried in both directions.
            let exclude =
                |range: Range, case: &(Range, Block)| range.constrain(IntPredicate::Ne, case.0).unwrap_or(range);
            default_edge = Some((cases.iter().chain(cases.iter().rev()).fold(range, exclude), default));
        } else if case_count == 1 {
            return self.fold_terminator(switch, cases[0].1);
        } else if self.editor.first_non_phi(default).is_none_or(|first| self.editor.op(first) != Op::Unreachable) {
            self.make_default_unreachable(switch, default);
        } else {
            default_edge = Some((range, default));
        }
        for (range, target) in cases.into_iter().chain(default_edge) {
            let entry: &mut Option<(Inst, Range)> = &mut self.blocks[target.index()].switch_range;
            *entry = Some((
                switch,
                entry.filter(|entry| entry.0 == switch).map_or(range, |entry| entry.1.union_with(range)),
            ));
        }
    }

    fn iter_cases(&self, switch: Inst) -> impl Iterator<Item = (Value, Block)> {
        self.editor.operands(switch).as_chunks().0[1..]
            .iter()
            .filter_map(|&[case, target]| Some((case, target.as_block()?)))
    }

    fn make_default_unreachable(&mut self, switch: Inst, default: Block) {
        let block: Block = self.editor.block_of(switch);
        let name: &str = if self.editor.name(block).is_empty() { "" } else { "default.unreachable" };
        let unreachable: Block = self.editor.insert_block_after(block, name);
        self.editor.builder_at_end(unreachable).unreachable();
        self.editor.set_operand(switch, 1, unreachable);
        remove_phi_entries(self.editor, block, default);
        self.record_cfg_change("switch defaults removed");
    }
}
