//! `correlated-propagation` and `sccp`: one walk of the dominator tree with scoped ranges and relations.
//!
//! A value gets its range when its definition is visited, and conditions narrow it within their scope. A block is
//! visited after the sources of its forward edges, and only if one of those can be taken. Edges are only ever removed,
//! so the dominator tree from before the walk stays valid. `sccp` first runs an optimistic solver, whose results seed
//! the ranges.

mod edges;
mod facts;
mod induction;
mod inference;
mod prover;
mod range;
mod rewrite;
mod solver;
mod transfer;

use edges::{BlockState, MAX_PREDECESSORS};
use facts::{Facts, FactsMark, get_tracked_bits};
use induction::SimpleLoop;
use ir_analysis::{Cfg, DominatorTree, Query};
use ir_core::{Block, Editor, EntityRef, Inst, Op, Report, TailCallKind, Type, Value};
use ir_transform_utils::{
    Optimization, OptimizationContext, erase_and_queue_operands, erase_dead_recursively, impl_function_pass,
    remove_unreachable_blocks,
};
use range::Range;
use solver::{Lattice, Solver};
use transfer::get_declared_range;

use super::dominator_walk::{DominatorWalk, find_dominating_edge};

/// The pass `correlated-propagation`.
pub(super) struct CorrelatedPropagation;

/// The pass `sccp`.
pub(super) struct Sccp;

impl_function_pass!(CorrelatedPropagation, Sccp);

impl Optimization for CorrelatedPropagation {
    const NAME: &'static str = "correlated-propagation";
    type Scratch = PropagationTables;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, PropagationTables>) -> bool {
        propagate_facts(editor, context, false)
    }
}

impl Optimization for Sccp {
    const NAME: &'static str = "sccp";
    type Scratch = PropagationTables;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, PropagationTables>) -> bool {
        propagate_facts(editor, context, true)
    }
}

/// The tables that a worker reuses.
#[derive(Default)]
pub(super) struct PropagationTables {
    solver: Solver,
    walk: DominatorWalk<FactsMark>,
    facts: Facts,
    blocks: Vec<BlockState>,
    dead_candidates: Vec<Inst>,
}

/// The state of one walk.
struct PropagationContext<'r, 'a> {
    editor: &'r mut Editor<'a>,
    report: &'r mut Report,
    cfg: &'r Cfg,
    dominators: &'r DominatorTree,
    solver: Option<&'r Solver>,
    facts: &'r mut Facts,
    blocks: &'r mut [BlockState],
    /// Instructions that lost a use. They are erased after the walk, because facts may refer to them.
    dead_candidates: &'r mut Vec<Inst>,
    /// Whether memory at address 0 of address space 0 may be accessed.
    is_null_valid: bool,
    has_removed_edges: bool,
    is_changed: bool,
}

/// Walks the function once, and returns whether it changed.
fn propagate_facts(
    editor: &mut Editor<'_>,
    context: OptimizationContext<'_, PropagationTables>,
    runs_solver: bool,
) -> bool {
    let OptimizationContext { report, analyses, scratch, .. } = context;
    let PropagationTables { solver, walk, facts, blocks, dead_candidates } = scratch;
    let (cfg, dominators, query) = (analyses.cfg(editor), analyses.dominators(editor), Query::of(editor));
    if runs_solver {
        solver.solve(query, &cfg);
    }
    walk.start(&cfg, &dominators);
    blocks.clear();
    blocks.resize(editor.block_id_bound(), BlockState::default());
    facts.reset(editor.args().len(), editor.inst_id_bound());
    for argument in editor.args().map(Value::from) {
        if let Some(bits) = get_tracked_bits(query.module, query.ty(argument)) {
            facts.define_range(argument, get_declared_range(query, argument, bits));
        }
    }
    let mut context = PropagationContext {
        is_null_valid: query.is_null_valid(Type::ptr(0)),
        editor,
        report,
        cfg: &cfg,
        dominators: &dominators,
        solver: runs_solver.then_some(solver),
        facts,
        blocks,
        dead_candidates,
        has_removed_edges: false,
        is_changed: false,
    };
    while let Some(block) = walk.enter_next_block(context.facts.mark()) {
        context.visit_block(block);
        if let Some(mark) = walk.close_scopes() {
            context.facts.roll_back(mark);
        }
    }
    let PropagationContext { has_removed_edges, is_changed, .. } = context;
    if has_removed_edges {
        let cfg = analyses.cfg(editor);
        remove_unreachable_blocks(editor, &cfg);
    }
    erase_dead_recursively(editor, dead_candidates);
    is_changed
}

impl PropagationContext<'_, '_> {
    fn record_change(&mut self, counter: &'static str) {
        self.report.count(counter);
        self.is_changed = true;
    }

    fn visit_block(&mut self, block: Block) {
        let get_number = |block: Block| self.cfg.reverse_postorder_number(block);
        let mut retreating_sources =
            self.cfg.predecessors(block).iter().filter(|&&source| get_number(source) >= get_number(block)).peekable();
        let has_retreating_edge: bool = retreating_sources.peek().is_some();
        let is_live: bool = self.dominators.immediate_dominator(block).is_none_or(|dominator| {
            self.blocks[dominator.index()].is_visited
                && (self.blocks[block.index()].last_source.is_some()
                    || retreating_sources.any(|&source| !self.dominators.dominates(block, source)))
        });
        if !is_live {
            return;
        }
        self.blocks[block.index()].is_visited = true;
        let mut sources = self.cfg.predecessors(block).iter().copied();
        let only_source: Option<Block> = sources.next().filter(|&first| sources.all(|source| source == first));
        if let Some(source) = only_source.or_else(|| find_dominating_edge(self.cfg, self.dominators, block)) {
            self.assume_edge_condition(source, block);
        }
        let has_phis: bool = self.editor.phis(block).next().is_some();
        let simple_loop: Option<SimpleLoop> =
            (has_phis && has_retreating_edge).then(|| self.find_simple_loop(block)).flatten();
        let has_all_entries: bool = !has_retreating_edge && self.cfg.predecessors(block).len() <= MAX_PREDECESSORS;
        let mut next: Option<Inst> = self.editor.first_inst(block);
        while let Some(inst) = next {
            next = self.editor.next_inst(inst);
            if self.editor.op(inst) == Op::Phi {
                self.visit_phi(inst, has_all_entries, simple_loop.as_ref());
            } else {
                self.visit_inst(inst);
            }
        }
        self.visit_outgoing_edges(block);
    }

    /// `has_all_entries` is whether the ranges of all executable entries of `phi` have been merged into its own.
    fn visit_phi(&mut self, phi: Inst, has_all_entries: bool, simple_loop: Option<&SimpleLoop>) {
        let range: Option<Range> = get_tracked_bits(self.editor.module, self.editor.ty(phi)).map(|bits| {
            let entry_range: Option<Range> = self.facts.get_variable_range(phi.into());
            let range: Option<Range> = match entry_range.zip(simple_loop) {
                Some((start_range, simple_loop)) => self.analyze_recurrence(simple_loop, phi, start_range),
                None => entry_range.filter(|_| has_all_entries),
            };
            range.unwrap_or(Range::full(bits))
        });
        self.define_result(phi, range);
    }

    fn visit_inst(&mut self, inst: Inst) {
        let op: Op = self.editor.op(inst);
        // The `ret` after such a call must return its result.
        if op.call_site().is_some_and(|site| site.tail == Some(TailCallKind::MustTail)) {
            return;
        }
        let has_new_operand: bool = self.rewrite_operands(inst);
        self.assume_side_conditions(inst);
        if self.editor.result_type(inst) == Type::VOID {
            return;
        }
        let (query, first_new_index) = (Query::of(self.editor), self.editor.inst_id_bound());
        let may_simplify: bool = has_new_operand
            || self.editor.operands(inst).iter().any(|&operand| matches!(operand, Value::TRUE | Value::FALSE))
            || self.editor.operands(inst).iter().all(|operand| operand.is_constant());
        let simplified: Option<Value> = may_simplify.then(|| query.simplify(inst)).flatten();
        let Some(value) = simplified.or_else(|| self.rewrite_inst(inst)) else {
            self.define_result(inst, self.compute_defined_range(inst));
            return;
        };
        for new_inst in (first_new_index..self.editor.inst_id_bound()).map(Inst::new) {
            if let Some(range) = self.compute_defined_range(new_inst) {
                self.facts.define_range(new_inst.into(), range);
            }
            self.dead_candidates.push(new_inst);
        }
        if value.as_inst().is_some_and(|replacement| replacement.index() >= first_new_index) {
            self.editor.take_name(value, inst);
        }
        // Other results of the solver depend on the constant that it chose for an `undef` operand.
        let value: Value = self.find_solved_constant(inst).unwrap_or(value);
        self.replace_inst(
            inst,
            value,
            if matches!(op, Op::ICmp(_)) { "comparisons folded" } else { "instructions simplified" },
        );
    }

    fn find_solved_constant(&self, inst: Inst) -> Option<Value> {
        self.solver?.get_result(Query::of(self.editor), inst).to_constant(self.editor.module)
    }

    /// Records `range` and the solver's result for `inst`, or replaces it if they make it a constant.
    fn define_result(&mut self, inst: Inst, range: Option<Range>) {
        let (query, ty) = (Query::of(self.editor), self.editor.ty(inst));
        let range: Option<Range> = match self.solver.map(|solver| solver.get_result(query, inst)) {
            Some(Lattice::Constant(constant)) => return self.replace_inst(inst, constant, "values made constant"),
            Some(Lattice::Range(solved)) => Some(solved.refine_with(range)),
            _ => range,
        };
        let Some(range) = range else { return };
        self.facts.define_range(inst.into(), range);
        if let Some(number) = range.as_constant().filter(|_| ty.is_int()) {
            self.replace_inst(inst, self.editor.module.const_int(ty, number), "values made constant");
        }
    }

    fn replace_inst(&mut self, inst: Inst, value: Value, counter: &'static str) {
        let is_removable: bool = Query::of(self.editor).would_be_trivially_dead(inst);
        if is_removable || self.editor.is_used(inst) {
            self.editor.replace_all_uses_with(inst, value);
            self.record_change(counter);
        }
        if is_removable {
            erase_and_queue_operands(self.editor, inst, self.dead_candidates);
        }
    }

    /// Replaces the integer operands of `inst` that are constant in this scope, and returns whether there were any.
    fn rewrite_operands(&mut self, inst: Inst) -> bool {
        let mut is_rewritten: bool = false;
        for index in 0..self.editor.operands(inst).len() {
            let operand: Value = self.editor.operand(inst, index);
            if let Some(number) = self.facts.get_variable_range(operand).and_then(Range::as_constant)
                && self.editor.ty(operand).is_int()
            {
                self.replace_operand(inst, index, self.editor.module.const_int(self.editor.ty(operand), number));
                is_rewritten = true;
            }
        }
        is_rewritten
    }

    fn replace_operand(&mut self, inst: Inst, index: usize, constant: Value) {
        self.dead_candidates.extend(self.editor.operand(inst, index).as_inst());
        self.editor.set_operand(inst, index, constant);
        self.record_change("operands replaced");
    }
}
