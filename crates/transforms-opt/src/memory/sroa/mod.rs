//! `sroa`: scalar replacement of aggregates.
//!
//! If every access of an `alloca` has a constant byte range, the ranges divide it into partitions. A partition that is
//! loaded or stored becomes an SSA variable, and one that is only copied becomes a smaller `alloca`. Splitting a copy
//! gives the `alloca` at its other end typed accesses, so types propagate along a chain of copies.
//!
//! Poison in one store must not reach the bytes of another. So a partition ends wherever a write does. The exceptions
//! are vectors, whose lanes are poison independently, and pointers, into which only frozen values are merged.

mod aggregates;
mod bytes;
mod partitions;
mod rewrite;
mod slices;
mod speculation;
mod types;

use std::collections::VecDeque;

use ir_analysis::{FunctionAnalyses, Query};
use ir_core::{Editor, EntityRef, Inst, Op, RemarkKind, Report, Value};
use ir_transform_utils::{Optimization, OptimizationContext, SsaUpdater, erase_dead_recursively, impl_function_pass};

use self::partitions::Partitions;
use self::rewrite::Rewriter;
use self::slices::AllocaUses;
use super::intrinsics::get_static_alloca_size;
use super::mem2reg::{is_promotable, promote_alloca};

/// How many uses and parts of accesses the pass may visit for each instruction of the function.
const MAX_STEPS_PER_INST: usize = 128;
/// The steps that are allowed in addition, so that a small function can split large aggregates.
const BASE_STEPS: usize = 16384;

/// The pass `sroa`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sroa;

impl_function_pass!(Sroa);

/// The allocas to analyze, in first-in first-out order and without duplicates.
#[derive(Default)]
struct AllocaQueue {
    allocas: VecDeque<Inst>,
    /// Indexed by instruction. All entries are false while the queue is empty.
    is_queued: Vec<bool>,
}

impl AllocaQueue {
    fn push(&mut self, alloca: Inst) {
        if alloca.index() >= self.is_queued.len() {
            self.is_queued.resize(alloca.index() + 1, false);
        }
        if !std::mem::replace(&mut self.is_queued[alloca.index()], true) {
            self.allocas.push_back(alloca);
        }
    }

    /// Adds the `alloca` that `pointer` is based on, if there is one.
    fn push_underlying(&mut self, editor: &Editor<'_>, pointer: Value) {
        if let Some(object) = Query::of(editor).underlying_object(pointer).as_inst()
            && matches!(editor.op(object), Op::Alloca(_))
        {
            self.push(object);
        }
    }

    fn pop(&mut self) -> Option<Inst> {
        self.allocas.pop_front().inspect(|alloca| self.is_queued[alloca.index()] = false)
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    queue: AllocaQueue,
    /// Each `alloca` that cannot be split, with the user that prevents it.
    blocked: Vec<(Inst, Inst)>,
    /// The allocas that are only copied. Their type is guessed last, when no other `alloca` can supply one.
    untyped: Vec<Inst>,
    /// The instructions that may have become dead.
    dead_candidates: Vec<Inst>,
    uses: AllocaUses,
    partitions: Partitions,
    accesses: Vec<(u32, Inst)>,
    updater: SsaUpdater,
}

impl Optimization for Sroa {
    const NAME: &'static str = "sroa";
    type Scratch = Scratch;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, Scratch>) -> bool {
        let Some(entry) = editor.entry() else { return false };
        let OptimizationContext { report, analyses, scratch, .. } = context;
        let allocas = editor.insts(entry).filter(|&inst| matches!(editor.op(inst), Op::Alloca(_)));
        allocas.for_each(|alloca| scratch.queue.push(alloca));
        if scratch.queue.allocas.is_empty() {
            return false;
        }
        let remaining_steps: usize = BASE_STEPS + MAX_STEPS_PER_INST * editor.inst_id_bound();
        let mut driver = Driver { report, analyses, scratch, remaining_steps, is_changed: false };
        driver.run_to_fixed_point(editor);
        driver.is_changed
    }
}

struct Driver<'a> {
    report: &'a mut Report,
    analyses: &'a FunctionAnalyses,
    scratch: &'a mut Scratch,
    remaining_steps: usize,
    is_changed: bool,
}

impl Driver<'_> {
    fn run_to_fixed_point(&mut self, editor: &mut Editor<'_>) {
        // The scalars come first, because many of them hold the address of an aggregate.
        for _ in 0..self.scratch.queue.allocas.len() {
            if let Some(alloca) = self.scratch.queue.pop()
                && !self.try_promote_scalar(editor, alloca)
            {
                self.scratch.queue.push(alloca);
            }
        }
        loop {
            while let Some(alloca) = self.scratch.queue.pop() {
                self.split_alloca(editor, alloca, false);
            }
            erase_dead_recursively(editor, &mut self.scratch.dead_candidates);
            if self.consume_steps(self.scratch.blocked.len()) {
                let Scratch { blocked, queue, .. } = self.scratch;
                blocked.extract_if(.., |entry| editor.is_erased(entry.1)).for_each(|entry| queue.push(entry.0));
            }
            if self.scratch.queue.allocas.is_empty() {
                if self.scratch.untyped.is_empty() {
                    break;
                }
                for alloca in std::mem::take(&mut self.scratch.untyped) {
                    self.split_alloca(editor, alloca, true);
                }
            }
        }
        self.scratch.blocked.clear();
    }

    /// Subtracts `step_count` from the budget, and returns whether any of it remains.
    fn consume_steps(&mut self, step_count: usize) -> bool {
        self.remaining_steps = self.remaining_steps.saturating_sub(step_count);
        self.remaining_steps > 0
    }

    fn try_promote_scalar(&mut self, editor: &mut Editor<'_>, alloca: Inst) -> bool {
        matches!(editor.op(alloca), Op::Alloca(allocation) if !allocation.ty.is_aggregate())
            && self.try_promote(editor, alloca)
    }

    fn try_promote(&mut self, editor: &mut Editor<'_>, alloca: Inst) -> bool {
        if Some(editor.block_of(alloca)) != editor.entry() || !is_promotable(editor, alloca) {
            return false;
        }
        let stores = editor.users(alloca).filter(|&user| matches!(editor.op(user), Op::Store(_)));
        self.scratch.dead_candidates.extend(stores.filter_map(|store| editor.operand(store, 0).as_inst()));
        promote_alloca(editor, self.analyses, &mut self.scratch.updater, alloca);
        self.report.count("allocas promoted");
        self.is_changed = true;
        true
    }

    /// Splits `alloca`, or prepares it for that and queues it again. With `may_guess_type`, an `alloca` that is only
    /// copied is promoted too.
    fn split_alloca(&mut self, editor: &mut Editor<'_>, alloca: Inst, may_guess_type: bool) {
        if editor.is_erased(alloca) || self.remaining_steps == 0 || self.try_promote_scalar(editor, alloca) {
            return;
        }
        let Some(size) = get_static_alloca_size(editor, alloca.into()) else {
            self.try_promote(editor, alloca);
            return;
        };
        let result: Result<(), Inst> = self.scratch.uses.collect(editor, alloca, size);
        self.consume_steps(self.scratch.uses.visited_count);
        if let Err(user) = result {
            if !self.try_promote(editor, alloca) {
                self.scratch.blocked.push((alloca, user));
            }
            return;
        }

        let Scratch { uses, queue, dead_candidates, blocked, .. } = self.scratch;
        if let Some(&merge) = uses.merges.first() {
            if !speculation::speculate_loads(editor, self.analyses, uses, queue) {
                blocked.push((alloca, merge));
                return;
            }
            self.report.count("address merges speculated");
        } else if !aggregates::split_aggregate_accesses(editor, uses, dead_candidates)
            && !aggregates::split_internal_copies(editor, alloca, uses, queue)
        {
            return self.rewrite_partitions(editor, alloca, size, may_guess_type);
        }
        queue.push(alloca);
        self.is_changed = true;
    }

    fn rewrite_partitions(&mut self, editor: &mut Editor<'_>, alloca: Inst, size: u64, may_guess_type: bool) {
        let Scratch { uses, partitions, .. } = self.scratch;
        let Some(step_count) = partitions.compute(editor.module, &uses.slices, self.remaining_steps) else { return };
        self.consume_steps(step_count);
        let Scratch { uses, partitions, queue, untyped, dead_candidates, accesses, updater, .. } = self.scratch;
        if let [partition] = &mut partitions.list[..]
            && partition.is_in_memory()
            && partition.range.len() == size
        {
            let ty = (!partition.is_typed()).then(|| types::guess_copied_type(editor, alloca, partition.range));
            let Some(ty) = ty.flatten() else { return };
            if !may_guess_type {
                return untyped.push(alloca);
            }
            partition.ty = Some(ty);
        }
        let partition_count: usize = partitions.list.len();
        self.report.remark(RemarkKind::Passed, "Split", editor, alloca, || {
            format!("split an alloca of {size} bytes into {partition_count} partitions")
        });
        self.report.count("allocas split");
        let rewriter = Rewriter { alloca, uses, partitions, queue, dead_candidates, accesses };
        rewriter.rewrite_alloca(editor, self.analyses, updater);
        self.is_changed = true;
    }
}
