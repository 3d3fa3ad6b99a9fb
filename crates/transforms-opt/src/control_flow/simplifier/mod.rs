//! The worklist of blocks and the edits that `simplifycfg` and `jump-threading` share.
//!
//! Each block is visited once in reverse postorder, and again when it or a neighbour changes. No dominator tree is
//! kept. A cycle that becomes unreachable therefore stays until the end of the round, and every transformation must
//! terminate on the self-referential instructions that it may contain.

mod blocks;
mod threading;

use std::collections::VecDeque;

use ir_analysis::{Cfg, FunctionAnalyses, Query};
use ir_core::{Block, Editor, EntityRef, Function, Inst, MdKind, Op, Report, TargetCosts, Value};
use ir_transform_utils::{
    OptimizationContext, SsaUpdater, Worklist, erase_and_queue_operands, remove_unreachable_blocks,
    replace_and_queue_neighbors, replace_with_unreachable, set_phi_entry_count,
};
use smallvec::SmallVec;

use super::branch_weights::set_weights;
use crate::OptSettings;

/// How often the worklist is restarted after unreachable cycles were removed.
const MAX_ROUNDS: usize = 4;
/// The average number of visits of a block in one round.
const MAX_VISITS_PER_BLOCK: usize = 32;
/// How many predecessors of a changed block are visited again.
const MAX_REQUEUED_PREDECESSORS: usize = 4;
/// The work of threading for each block of the input, in blocks that the SSA updater searches.
const THREADING_BUDGET_PER_BLOCK: usize = 64;
/// The work of threading that every function gets in addition.
const BASE_THREADING_BUDGET: usize = 4096;

#[derive(Clone, Copy, Default)]
struct BlockState {
    is_queued: bool,
    is_loop_header: bool,
}

/// The tables of a [`Simplifier`].
#[derive(Default)]
pub(crate) struct SimplifierScratch {
    queue: VecDeque<Block>,
    states: Vec<BlockState>,
    /// Instructions that may be dead or may simplify.
    insts: Worklist,
    updater: SsaUpdater,
}

/// The state of one run on one function.
pub(super) struct Simplifier<'a, 'm> {
    pub(super) editor: &'a mut Editor<'m>,
    pub(super) report: &'a mut Report,
    pub(super) analyses: &'a FunctionAnalyses,
    pub(super) is_changed: bool,
    scratch: &'a mut SimplifierScratch,
    settings: &'a OptSettings,
    costs: Option<TargetCosts>,
    threading_budget: usize,
    /// Whether a block lost an edge, so that a cycle may be unreachable.
    has_removed_edges: bool,
}

/// The target of the unconditional branch that ends `block`.
pub(super) fn get_jump_target(function: &Function, block: Block) -> Option<Block> {
    let terminator: Inst = function.last_inst(block)?;
    if let (Op::Br, [target]) = (function.op(terminator), function.operands(terminator)) {
        target.as_block()
    } else {
        None
    }
}

/// The condition and the targets of `terminator`, if it is a conditional `br`.
pub(super) fn match_branch(function: &Function, terminator: Inst) -> Option<(Value, [Block; 2])> {
    let (Op::Br, &[condition, if_true, if_false]) = (function.op(terminator), function.operands(terminator)) else {
        return None;
    };
    Some((condition, [if_true.as_block()?, if_false.as_block()?]))
}

/// Whether `terminator` is a conditional `br` or a `switch`.
pub(super) fn is_conditional(function: &Function, terminator: Inst) -> bool {
    matches!(function.op(terminator), Op::Br | Op::Switch) && function.operands(terminator).len() > 1
}

impl<'a, 'm> Simplifier<'a, 'm> {
    pub(super) fn new(
        editor: &'a mut Editor<'m>,
        context: OptimizationContext<'a, SimplifierScratch>,
        settings: &'a OptSettings,
    ) -> Simplifier<'a, 'm> {
        let OptimizationContext { report, analyses, scratch, .. } = context;
        scratch.queue.clear();
        scratch.states.clear();
        let threading_budget: usize = BASE_THREADING_BUDGET + editor.blocks().count() * THREADING_BUDGET_PER_BLOCK;
        let (costs, is_changed, has_removed_edges) = (None, false, false);
        Simplifier {
            editor,
            report,
            analyses,
            is_changed,
            scratch,
            settings,
            costs,
            threading_budget,
            has_removed_edges,
        }
    }

    pub(super) fn query(&self) -> Query<'_> {
        Query::of(self.editor)
    }

    pub(super) fn get_costs(&mut self) -> TargetCosts {
        *self.costs.get_or_insert_with(|| self.settings.get_costs(self.editor))
    }

    /// Removes the unreachable blocks, finds the loop headers, and queues every block.
    pub(super) fn queue_all_blocks(&mut self) {
        self.remove_unreachable_cycles();
        let cfg: &Cfg = &self.analyses.cfg(self.editor);
        self.scratch.queue.clear();
        self.scratch.states.clear();
        for &block in cfg.reverse_postorder() {
            let is_loop_header: bool = cfg.predecessors(block).iter().any(|&from| cfg.is_dfs_ancestor(block, from));
            *self.get_state(block) = BlockState { is_queued: true, is_loop_header };
            self.scratch.queue.push_back(block);
        }
    }

    /// Simplifies the queued blocks until none changes. `transform` gets the terminator of each block to which no
    /// shared transformation applies, and returns whether it changed anything.
    pub(super) fn run(&mut self, mut transform: impl FnMut(&mut Self, Block, Inst) -> bool) {
        for round in 1..=MAX_ROUNDS {
            let mut visit_budget: usize = self.scratch.states.len() * MAX_VISITS_PER_BLOCK;
            self.simplify_queued_insts();
            while let Some(block) = self.scratch.queue.pop_front() {
                while visit_budget > 0
                    && self.editor.is_in_layout(block)
                    && let Some(terminator) = self.editor.last_inst(block)
                {
                    visit_budget -= 1;
                    if !self.simplify_block(block, terminator) && !transform(self, block, terminator) {
                        break;
                    }
                    self.is_changed = true;
                    self.simplify_queued_insts();
                    self.queue_with_predecessors(block);
                }
                self.get_state(block).is_queued = false;
            }
            if !self.has_removed_edges || !self.remove_unreachable_cycles() || round == MAX_ROUNDS {
                return;
            }
            self.queue_all_blocks();
        }
    }

    fn remove_unreachable_cycles(&mut self) -> bool {
        self.has_removed_edges = false;
        let cfg: &Cfg = &self.analyses.cfg(self.editor);
        let is_changed: bool = remove_unreachable_blocks(self.editor, cfg);
        self.is_changed |= is_changed;
        is_changed
    }

    fn get_state(&mut self, block: Block) -> &mut BlockState {
        if block.index() >= self.scratch.states.len() {
            self.scratch.states.resize(self.editor.block_id_bound(), BlockState::default());
        }
        &mut self.scratch.states[block.index()]
    }

    /// Whether `block` was the target of a back edge when the round started.
    pub(super) fn is_loop_header(&self, block: Block) -> bool {
        self.scratch.states.get(block.index()).is_some_and(|state| state.is_loop_header)
    }

    pub(super) fn queue_block(&mut self, block: Block) {
        if !std::mem::replace(&mut self.get_state(block).is_queued, true) {
            self.scratch.queue.push_back(block);
        }
    }

    pub(super) fn queue_with_predecessors(&mut self, block: Block) {
        self.queue_block(block);
        let mut predecessors: SmallVec<Block, 8> =
            self.editor.predecessors(block).take(MAX_REQUEUED_PREDECESSORS + 1).collect();
        if predecessors.len() <= MAX_REQUEUED_PREDECESSORS {
            predecessors.sort_unstable_by_key(|entity| entity.as_u32());
            predecessors.into_iter().for_each(|predecessor| self.queue_block(predecessor));
        }
    }

    /// Queues `value`, which may be dead or may simplify.
    pub(super) fn queue_value(&mut self, value: Value) {
        self.scratch.insts.extend(value.as_inst());
    }

    pub(super) fn replace_inst(&mut self, inst: Inst, value: Value) {
        replace_and_queue_neighbors(self.editor, inst, value, &mut self.scratch.insts);
    }

    pub(super) fn erase_inst(&mut self, inst: Inst) {
        erase_and_queue_operands(self.editor, inst, &mut self.scratch.insts);
    }

    fn simplify_queued_insts(&mut self) {
        while let Some(inst) = self.scratch.insts.pop() {
            if self.editor.is_erased(inst) {
                continue;
            }
            let block: Block = self.editor.block_of(inst);
            if !self.query().would_be_trivially_dead(inst) {
                self.queue_block(block);
                continue;
            }
            if !self.editor.is_used(inst) {
                self.erase_inst(inst);
            } else if let Some(value) = self.query().simplify(inst) {
                self.replace_inst(inst, value);
            } else {
                continue;
            }
            self.is_changed = true;
            self.queue_with_predecessors(block);
        }
    }

    /// Updates the PHIs of `to` for a new number of edges from `from`, and queues what that may simplify.
    pub(super) fn set_edge_count(&mut self, from: Block, to: Block, edge_count: usize) {
        if edge_count == 0 {
            self.has_removed_edges = true;
            let inputs = self.editor.phis(to).filter_map(|phi| self.editor.incoming_from(phi, from)?.as_inst());
            self.scratch.insts.extend(inputs);
        }
        set_phi_entry_count(self.editor, from, to, edge_count);
        self.queue_with_predecessors(to);
    }

    /// Gives each PHI of `to` an entry for `new_source` with the value that it has for `source`, unless it has one.
    pub(super) fn copy_phi_entries(&mut self, to: Block, source: Block, new_source: Block) {
        for phi in self.editor.phis(to).collect::<SmallVec<Inst, 8>>() {
            if self.editor.incoming_from(phi, new_source).is_none()
                && let Some(value) = self.editor.incoming_from(phi, source)
            {
                self.editor.add_incoming(phi, value, new_source);
            }
        }
    }

    /// Sets the input of `phi` for `from` to `value`, and adds an entry if there is none.
    pub(super) fn set_phi_input(&mut self, phi: Inst, from: Block, value: Value) {
        let indices = self.editor.incoming(phi).enumerate().filter(|(_, entry)| entry.1 == from);
        let indices: SmallVec<usize, 2> = indices.map(|(index, _)| 2 * index).collect();
        if indices.is_empty() {
            self.editor.add_incoming(phi, value, from);
        }
        indices.into_iter().for_each(|index| self.editor.set_operand(phi, index, value));
    }

    /// Whether no PHI of `to` has different values for `first` and `second`.
    pub(super) fn have_equal_inputs(&self, to: Block, first: Block, second: Block) -> bool {
        self.editor.phis(to).all(|phi| {
            self.editor
                .incoming_from(phi, first)
                .zip(self.editor.incoming_from(phi, second))
                .is_none_or(|(a, b)| a == b)
        })
    }

    /// Changes `terminator`, a `br` or `switch`, to `op` with `operands` and `weights`. The PHIs of a new successor
    /// must already have an entry for its block.
    pub(super) fn set_terminator(&mut self, terminator: Inst, op: Op, operands: &[Value], weights: Option<&[u128]>) {
        let block: Block = self.editor.block_of(terminator);
        let mut edges: SmallVec<(Block, bool), 8> = self.editor.successors(block).map(|to| (to, false)).collect();
        self.queue_value(self.editor.operand(terminator, 0));
        self.editor.set_op(terminator, op);
        self.editor.set_operands(terminator, operands);
        self.editor.set_attachment(terminator, MdKind::MAKE_IMPLICIT, ir_core::Md::NULL);
        set_weights(self.editor, terminator, weights);
        edges.extend(self.editor.successors(block).map(|to| (to, true)));
        edges.sort_unstable_by_key(|(to, _)| to.index());
        for group in edges.chunk_by(|a, b| a.0 == b.0) {
            let new_count: usize = group.iter().filter(|(_, is_new)| *is_new).count();
            if 2 * new_count != group.len() {
                self.set_edge_count(block, group[0].0, new_count);
            }
        }
        self.is_changed = true;
        self.queue_with_predecessors(block);
    }

    /// Changes `terminator`, a `br` or `switch`, to an unconditional branch to `target`.
    pub(super) fn set_jump(&mut self, terminator: Inst, target: Block) {
        self.set_terminator(terminator, Op::Br, &[target.into()], None);
    }

    /// Replaces `first` and the rest of its block by `unreachable`.
    pub(super) fn truncate_block(&mut self, first: Inst) {
        let block: Block = self.editor.block_of(first);
        let removed = std::iter::successors(Some(first), |&inst| self.editor.next_inst(inst));
        self.scratch
            .insts
            .extend(removed.flat_map(|inst| self.editor.operands(inst)).filter_map(|value| value.as_inst()));
        let successors: SmallVec<Block, 4> = self.editor.successors(block).collect();
        replace_with_unreachable(self.editor, first);
        successors.into_iter().for_each(|successor| self.set_edge_count(block, successor, 0));
        self.is_changed = true;
        self.queue_block(block);
    }
}
