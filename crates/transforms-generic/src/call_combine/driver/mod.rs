//! Visits instructions until a fixed point.
//!
//! An iteration visits the reachable blocks in reverse postorder, and drains the worklist after each change. Some folds
//! inspect more than operands and users, so an iteration that changed a value is followed by another.
//!
//! With [`InstructionFolds`] there is only one iteration, and the worklist skips the instructions that it has yet to reach.
//! A later run in the same sequence of passes starts only from what has changed since.

mod dispatch;
mod reachability;
mod use_summary;

use ir_analysis::{Action, Fold, FoldCx, FunctionAnalyses, Query, TargetCombine};
use ir_core::{Access, Align, AttrKind, AttrSlot, Editor, EntityRef, Inst, Op, RemarkKind, Report, Type, Value};
use ir_transform_utils::{OptimizationContext, Worklist, erase_and_queue_operands};
use reachability::ReachableBlocks;
use use_summary::{UseKinds, UseSummary};

use super::call_site;

/// More than three are needed only for a chain of folds that the worklist does not connect.
const MAX_ITERATIONS: usize = 16;
/// Bounds the work if two folds undo each other, which would be a bug.
const FOLDS_PER_INSTRUCTION: usize = 256;
/// A longer call or PHI waits for the next iteration, because each changed operand would queue it again.
const MAX_WORKLIST_OPERANDS: usize = 64;

/// Which transformations run. Each includes the previous one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scope {
    DeadCode,
    Simplification,
    Calls,
}

/// Folds an instruction that is not a call. It must not change the control-flow graph. If it returns `None`, the driver
/// rolls its edits back.
pub type InstructionFolds = fn(&mut FoldCx<'_>, Inst) -> Option<Fold>;

/// The tables that a worker reuses for `call-combine`, `simplify`, `dce` and `instcombine`.
#[derive(Default)]
pub struct CombineTables {
    reachable: ReachableBlocks,
    use_summary: UseSummary,
    worklist: Worklist,
    block_insts: Vec<Inst>,
    calls: Vec<Inst>,
    /// By instruction index, whether the single iteration has yet to reach it. Empty without [`InstructionFolds`].
    is_pending: Vec<bool>,
    /// The queued instructions with more than [`MAX_WORKLIST_OPERANDS`], which are visited after the single iteration.
    deferred: Worklist,
}

pub(super) struct Driver<'a, 'm> {
    editor: &'a mut Editor<'m>,
    report: &'a mut Report,
    analyses: &'a FunctionAnalyses,
    tables: &'a mut CombineTables,
    scope: Scope,
    target: Option<&'a dyn TargetCombine>,
    instruction_folds: Option<InstructionFolds>,
    fold_budget: usize,
    is_changed: bool,
    needs_iteration: bool,
}

impl<'a, 'm> Driver<'a, 'm> {
    /// Returns whether the function changed.
    pub(super) fn run(
        editor: &'a mut Editor<'m>,
        context: OptimizationContext<'a, CombineTables>,
        scope: Scope,
        target: Option<&'a dyn TargetCombine>,
        instruction_folds: Option<InstructionFolds>,
    ) -> bool {
        let mut driver = Driver {
            fold_budget: FOLDS_PER_INSTRUCTION * editor.inst_id_bound(),
            editor,
            report: context.report,
            analyses: context.analyses,
            tables: context.scratch,
            scope,
            target,
            instruction_folds,
            is_changed: false,
            needs_iteration: true,
        };
        for _ in 0..if instruction_folds.is_some() { 1 } else { MAX_ITERATIONS } {
            if std::mem::take(&mut driver.needs_iteration) {
                driver.run_iteration();
            }
        }
        if instruction_folds.is_some() {
            driver.editor.mark_insts_unchanged();
        }
        debug_assert!(
            driver.fold_budget > 0 || !driver.is_changed,
            "two folds undo each other in {}",
            driver.editor.id()
        );
        driver.is_changed
    }

    fn run_iteration(&mut self) {
        self.tables.reachable.compute(self.editor, self.scope == Scope::Calls);
        let block_count: usize = self.tables.reachable.postorder.len();
        if self.scope == Scope::Calls && block_count < self.editor.block_id_bound() {
            for inst in self.tables.reachable.find_unreachable_insts(self.editor) {
                self.editor.erase(inst);
                self.report.count("unreachable instructions erased");
                self.is_changed = true;
            }
        }
        self.tables.use_summary.compute(self.editor.module, self.editor);
        let is_single_iteration: bool = self.instruction_folds.is_some();
        self.tables.is_pending.clear();
        self.tables.is_pending.resize(if is_single_iteration { self.editor.inst_id_bound() } else { 0 }, true);
        let (mut insts, mut calls) =
            (std::mem::take(&mut self.tables.block_insts), std::mem::take(&mut self.tables.calls));
        for index in (0..block_count).rev() {
            let block = self.tables.reachable.postorder[index];
            insts.extend(self.editor.insts(block).filter(|&inst| is_single_iteration || self.should_visit(inst)));
            for inst in insts.drain(..) {
                if let Some(is_pending) = self.tables.is_pending.get_mut(inst.index()) {
                    *is_pending = false;
                }
                if !self.editor.is_erased(inst) && (!is_single_iteration || self.has_changed_input(inst)) {
                    calls.extend(self.editor.op(inst).call_site().map(|_| inst));
                    self.visit(inst, self.tables.use_summary.get(inst));
                    self.drain_worklist();
                }
            }
        }
        self.visit_deferred(&mut insts);
        // Inferring attributes is most of the work in code with nothing to fold, so only the last iteration does it.
        if self.scope == Scope::Calls && (is_single_iteration || !self.needs_iteration) {
            calls.retain(|&call| !self.editor.is_erased(call));
            calls.iter().for_each(|&call| self.infer_attributes(call));
        }
        calls.clear();
        (self.tables.block_insts, self.tables.calls) = (insts, calls);
    }

    /// Skips the most common instructions. One that a change makes foldable is queued.
    #[inline]
    fn should_visit(&self, inst: Inst) -> bool {
        let is_used: bool = self.tables.use_summary.get(inst).is_some_and(UseKinds::is_used);
        match self.editor.op(inst) {
            Op::Store(_) | Op::Br | Op::Ret => false,
            Op::Load(_) => !is_used || self.editor.operand(inst, 0).is_constant(),
            _ => true,
        }
    }

    /// Returns whether `inst` or the definition of an operand has changed since the previous run.
    #[inline]
    fn has_changed_input(&self, inst: Inst) -> bool {
        let definitions = self.editor.operands(inst).iter().filter_map(|operand| operand.as_inst());
        std::iter::once(inst).chain(definitions).any(|input| self.editor.is_inst_changed(input))
    }

    /// Visits each deferred instruction once. `buffer` is empty before and after.
    fn visit_deferred(&mut self, buffer: &mut Vec<Inst>) {
        buffer.extend(std::iter::from_fn(|| self.tables.deferred.pop()));
        for inst in buffer.drain(..) {
            if !self.editor.is_erased(inst) && self.tables.reachable.contains(self.editor.block_of(inst)) {
                self.visit(inst, None);
                self.drain_worklist();
            }
        }
        while self.tables.deferred.pop().is_some() {}
    }

    fn drain_worklist(&mut self) {
        while let Some(inst) = self.tables.worklist.pop() {
            let editor: &Editor<'_> = self.editor;
            if self.tables.is_pending.get(inst.index()) == Some(&true) {
                continue;
            }
            if editor.operands(inst).len() > MAX_WORKLIST_OPERANDS
                && (editor.call(inst).is_some() || editor.is_used(inst))
            {
                self.needs_iteration = true;
                self.tables.deferred.extend(self.instruction_folds.map(|_| inst));
            } else if !editor.is_erased(inst) && self.tables.reachable.contains(editor.block_of(inst)) {
                self.visit(inst, None);
            }
        }
    }

    /// `use_kinds` is `None` if `inst` comes from the worklist.
    fn visit(&mut self, inst: Inst, use_kinds: Option<UseKinds>) {
        let first_new_index: usize = self.editor.inst_id_bound();
        let query = Query::of(self.editor).at(self.analyses, inst);
        if self.instruction_folds.is_some() && self.is_changed && matches!(self.editor.op(inst), Op::Br | Op::Call(_)) {
            // A fold may have replaced the condition of this branch or assumption.
            self.analyses.index_condition(query, inst);
        }
        // `use_kinds` may be stale, and a single iteration has no successor that would correct it.
        let is_known_used: bool = match self.instruction_folds {
            Some(_) => self.editor.is_used(inst),
            None => use_kinds.is_some_and(UseKinds::is_used),
        };
        if !is_known_used && query.is_trivially_dead(inst) {
            self.report.count("dead instructions erased");
            self.erase(inst);
        } else if self.scope > Scope::DeadCode
            && self.fold_budget > 0
            && let Some(fold) = self.find_fold(inst, use_kinds)
        {
            self.apply_fold(inst, fold, first_new_index);
        }
    }

    fn infer_attributes(&mut self, inst: Inst) {
        let query = Query::of(self.editor).at(self.analyses, inst);
        let Some(site) = call_site::infer_call_attributes(query, inst, self.target) else { return };
        let op: Op = self.editor.op(inst).with_call_site(site);
        let may_now_transfer_execution: bool = !query.is_guaranteed_to_transfer_execution(inst)
            && self
                .editor
                .call(inst)
                .is_some_and(|call| call.has_attribute(query.module, AttrSlot::Function, AttrKind::WillReturn));
        self.editor.set_op(inst, op);
        self.emit_remark(inst, "InferredAttributes");
        self.report.count("calls given attributes");
        self.is_changed = true;
        self.needs_iteration |= may_now_transfer_execution;
    }

    fn emit_remark(&mut self, inst: Inst, rule: &'static str) {
        let editor: &Editor<'_> = self.editor;
        self.report.remark(RemarkKind::Passed, rule, editor, inst, || {
            let callee =
                editor.call(inst).and_then(|call| call.callee.as_global()).map(|id| editor.module.global(id).name());
            match (editor.op(inst).keyword(), callee) {
                (keyword, Some(name)) => format!("{keyword} of {}: {rule}", String::from_utf8_lossy(name)),
                (keyword, None) => format!("{keyword}: {rule}"),
            }
        });
    }

    /// Applies `fold` to `inst`. The fold has created the instructions from `first_new_index` on.
    fn apply_fold(&mut self, inst: Inst, fold: Fold, first_new_index: usize) {
        self.emit_remark(inst, fold.rule);
        let is_call: bool = self.editor.op(inst).call_site().is_some();
        self.report.count(if is_call { "calls folded" } else { "other instructions simplified" });
        self.fold_budget -= 1;
        (self.is_changed, self.needs_iteration) = (true, true);
        let has_result: bool = self.editor.ty(inst) != Type::VOID;
        if has_result {
            self.tables.worklist.extend(self.editor.users(inst));
        }
        match fold.action {
            Action::Changed => self.tables.worklist.push(inst),
            Action::Replace(value) if has_result => {
                let is_new: bool = value.as_inst().is_some_and(|new| new.index() >= first_new_index);
                if is_new && self.editor.name(value).is_empty() {
                    self.editor.take_name(value, inst);
                }
                self.editor.replace_all_uses_with(inst, value);
                self.erase(inst);
            }
            Action::Replace(_) | Action::Erase => self.erase(inst),
            Action::Undefined => {
                let poison: Value = self.editor.module.poison(Type::PTR);
                self.editor.builder_before(inst).store(Value::TRUE, poison, Access::plain(Align::ONE));
                self.erase(inst);
            }
        }
        for new in self.editor.insts_since(first_new_index).rev() {
            self.analyses.index_condition(Query::of(self.editor), new);
            self.tables.worklist.push(new);
        }
    }

    /// Queues the other user of each operand of `inst` that has two uses, because many folds require a single use.
    fn queue_last_users(&mut self, inst: Inst) {
        for operand in self.editor.operands(inst).iter().filter_map(|operand| operand.as_inst()) {
            let mut users = self.editor.users(operand);
            if let (Some(first), Some(second), None) = (users.next(), users.next(), users.next()) {
                self.tables.worklist.push(if first == inst { second } else { first });
            }
        }
    }

    fn erase(&mut self, inst: Inst) {
        if self.instruction_folds.is_some() {
            self.queue_last_users(inst);
        }
        erase_and_queue_operands(self.editor, inst, &mut self.tables.worklist);
        self.is_changed = true;
        self.needs_iteration |= self.scope == Scope::Calls;
    }
}
