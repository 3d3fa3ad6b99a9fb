//! `early-cse` and `gvn`: one walk of the dominator tree that simplifies instructions and merges equal ones.
//!
//! The tables hold only what dominates the current instruction. An instruction is replaced when it is visited, before
//! any user but a PHI, so equal expressions have identical operands. The walk does not change the CFG.

mod equalities;
mod expressions;
mod memory;

use equalities::Equalities;
use expressions::{Expression, ExpressionTable};
use ir_analysis::{Cfg, DominatorTree, Flow, FunctionAnalyses, Query};
use ir_core::{AttrKind, Block, Editor, Inst, Op, RemarkKind, Report, Type, Value};
use ir_transform_utils::{
    Optimization, OptimizationContext, erase_and_queue_operands, erase_dead_recursively, impl_function_pass,
    merge_for_replacement,
};
use memory::{MAX_ALIAS_QUERIES, MemoryGenerations};
use transforms_generic::LoadPre;

use super::dominator_walk::DominatorWalk;

/// The pass `early-cse`.
pub(super) struct EarlyCse;

/// The pass `gvn`.
pub(super) struct Gvn {
    pub(super) load_pre: LoadPre,
}

impl_function_pass!(EarlyCse, Gvn);

impl Optimization for EarlyCse {
    const NAME: &'static str = "early-cse";
    type Scratch = CseTables;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, CseTables>) -> bool {
        eliminate_redundancies(editor, context.report, context.analyses, context.scratch, false)
    }
}

impl Optimization for Gvn {
    const NAME: &'static str = "gvn";
    type Scratch = (CseTables, <LoadPre as Optimization>::Scratch);

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, Self::Scratch>) -> bool {
        let OptimizationContext { report, analyses, scratch: (tables, scratch), callees } = context;
        // The loads come first, because the expressions that use them become equal.
        let has_eliminated_loads: bool =
            self.load_pre.optimize(editor, OptimizationContext { report, analyses, scratch, callees });
        eliminate_redundancies(editor, report, analyses, tables, true) || has_eliminated_loads
    }
}

/// The tables that a worker reuses.
#[derive(Default)]
pub(super) struct CseTables {
    /// Each mark holds the entry counts of `expressions` and `equalities`.
    walk: DominatorWalk<(usize, usize)>,
    expressions: ExpressionTable,
    equalities: Equalities,
    memory: MemoryGenerations,
    /// Instructions that lost a use. They are erased after the walk, because the other tables may refer to them.
    dead_candidates: Vec<Inst>,
}

/// The state of one walk.
struct CseContext<'r, 'a> {
    editor: &'r mut Editor<'a>,
    report: &'r mut Report,
    analyses: &'r FunctionAnalyses,
    cfg: &'r Cfg,
    dominators: &'r DominatorTree,
    tables: &'r mut CseTables,
    /// Computed for the first alias query.
    flow: Option<Flow>,
    remaining_alias_queries: u32,
    propagates_equalities: bool,
    is_coroutine: bool,
    is_changed: bool,
}

/// Walks the function once, and returns whether it changed. `is_gvn` enables equalities and the alias analysis.
fn eliminate_redundancies(
    editor: &mut Editor<'_>,
    report: &mut Report,
    analyses: &FunctionAnalyses,
    tables: &mut CseTables,
    is_gvn: bool,
) -> bool {
    let (cfg, dominators) = (analyses.cfg(editor), analyses.dominators(editor));
    tables.walk.start(&cfg, &dominators);
    tables.expressions.reset(editor.inst_id_bound());
    tables.equalities.reset(editor.args().len(), editor.inst_id_bound(), editor.block_id_bound());
    tables.memory.reset(editor.block_id_bound());
    let mut context = CseContext {
        is_coroutine: editor.function_attributes().has(AttrKind::PresplitCoroutine),
        editor,
        report,
        analyses,
        cfg: &cfg,
        dominators: &dominators,
        tables,
        flow: None,
        remaining_alias_queries: if is_gvn { MAX_ALIAS_QUERIES } else { 0 },
        propagates_equalities: is_gvn,
        is_changed: false,
    };
    while let Some(block) = context.enter_next_block() {
        context.visit_block(block);
    }
    let is_changed: bool = context.is_changed;
    erase_dead_recursively(editor, &mut tables.dead_candidates);
    is_changed
}

impl CseContext<'_, '_> {
    fn enter_next_block(&mut self) -> Option<Block> {
        let CseTables { walk, expressions, equalities, .. } = self.tables;
        if let Some((expression_count, equality_count)) = walk.close_scopes() {
            expressions.truncate(expression_count);
            equalities.truncate(equality_count);
        }
        walk.enter_next_block((expressions.entry_count(), equalities.entry_count()))
    }

    fn visit_block(&mut self, block: Block) {
        self.tables.memory.enter_block(self.cfg.predecessors(block));
        self.assume_edge_condition(block);
        let mut next: Option<Inst> = self.editor.first_inst(block);
        while let Some(inst) = next {
            next = self.editor.next_inst(inst);
            self.visit_inst(inst);
        }
        self.rewrite_outgoing_values(block);
        self.tables.memory.leave_block(block);
    }

    fn visit_inst(&mut self, inst: Inst) {
        let op: Op = self.editor.op(inst);
        if op != Op::Phi {
            self.rewrite_operands(inst);
        }
        let query = Query::of(self.editor);
        let has_result: bool = self.editor.result_type(inst) != Type::VOID;
        if !(has_result && self.editor.is_used(inst)) {
            if query.would_be_trivially_dead(inst) {
                return self.erase_inst(inst, "dead instructions erased");
            }
        } else if let Some(value) = query.simplify(inst).filter(|_| query.would_be_trivially_dead(inst)) {
            return self.replace_inst(inst, value, "instructions simplified");
        }
        match op {
            Op::Load(access) if !access.volatile && !access.is_atomic() => self.visit_load(inst),
            Op::Store(access) if !access.volatile && !access.is_atomic() => self.visit_store(inst),
            Op::Call(_) => self.visit_call(inst),
            Op::Switch => self.record_switch_cases(inst),
            Op::FNeg | Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Gep(_) => {
                self.visit_pure_inst(inst)
            }
            Op::Phi | Op::Select | Op::Freeze | Op::ExtractValue | Op::InsertValue => self.visit_pure_inst(inst),
            Op::ExtractElement | Op::InsertElement | Op::ShuffleVector => self.visit_pure_inst(inst),
            _ => self.visit_opaque_inst(inst),
        }
    }

    fn visit_pure_inst(&mut self, inst: Inst) {
        let (query, CseTables { expressions, equalities, memory, .. }) = (Query::of(self.editor), &mut *self.tables);
        let expression = Expression::new(query, inst);
        let hash: u64 = expressions.compute_hash(&expression);
        if let Some((earlier, _)) = expressions.find(query, &expression, hash) {
            return match equalities.find_replacement(earlier.into()).filter(|value| value.as_small_int().is_some()) {
                Some(constant) => self.replace_inst(inst, constant, "expressions eliminated"),
                None => self.merge_inst(inst, earlier, "expressions eliminated"),
            };
        }
        if equalities.entry_count() > 0
            && let Some(inverse) = expression.invert_comparison()
            && let Some((earlier, _)) = expressions.find(query, &inverse, expressions.compute_hash(&inverse))
            && let Some(known @ (Value::TRUE | Value::FALSE)) = equalities.find_replacement(earlier.into())
        {
            return self.replace_inst(inst, (known == Value::FALSE).into(), "expressions eliminated");
        }
        expressions.insert(hash, inst, memory.current);
    }

    /// Replaces `inst` by the equal instruction `earlier`, and increments the statistic `counter`.
    fn merge_inst(&mut self, inst: Inst, earlier: Inst, counter: &'static str) {
        merge_for_replacement(self.editor, earlier, inst);
        self.report.remark(RemarkKind::Passed, "Redundant", self.editor, inst, || {
            format!("replaced the {} by an equal instruction that dominates it", self.editor.op(inst).keyword())
        });
        self.replace_inst(inst, earlier.into(), counter);
    }

    fn replace_inst(&mut self, inst: Inst, value: Value, counter: &'static str) {
        self.editor.replace_all_uses_with(inst, value);
        self.erase_inst(inst, counter);
    }

    fn erase_inst(&mut self, inst: Inst, counter: &'static str) {
        erase_and_queue_operands(self.editor, inst, &mut self.tables.dead_candidates);
        self.report.count(counter);
        self.is_changed = true;
    }
}
