//! Runs consecutive function passes, on one function after another while it is in cache.
//!
//! A step is one pass on one level of the call graph; without bottom-up order there is one level. A sequence runs
//! either at once or step by step. Both give the same result, because the passes see the module as it was at the
//! start, and because deferred edits are ordered by step and then by function.

use std::ops::Range;

use ir_core::{
    CalleeProvider, DeferredModuleEdit, Editor, Function, FunctionPass, GlobalId, Module, PassContext, PassError,
    Report, ReportOptions, Task, Threads, WorkerState,
};

use super::bisection::check_bisection_limit;
use super::call_order::{CallOrder, CalleeAccess, FinishedSlot};

/// How many times the work of one lowering a bottom-up or long sequence typically does on an instruction.
const OPTIMIZATION_WORK_FACTOR: usize = 16;
/// From this many passes on, a sequence starts with its largest functions, so that none of them finishes last.
const MIN_LONG_SEQUENCE_LENGTH: usize = 8;

/// One pass on the functions of one level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Step {
    level: u32,
    pub(super) pass_index: u32,
}

/// The result of one pass on one function, unless it did nothing.
pub(super) struct Outcome {
    pub(super) step: Step,
    pub(super) function: GlobalId,
    pub(super) is_changed: bool,
    pub(super) details: Option<Box<OutcomeDetails>>,
}

pub(super) struct OutcomeDetails {
    pub(super) report: Report,
    pub(super) edits: Vec<DeferredModuleEdit>,
    pub(super) error: Option<PassError>,
}

/// One pass of a sequence.
pub(super) struct Entry<'a> {
    pub(super) pass: &'a dyn FunctionPass,
    /// What the pass records.
    pub(super) options: ReportOptions,
    /// See [`ScheduledPass::change_window`](super::ScheduledPass::change_window).
    change_window: Option<usize>,
}

impl<'a> Entry<'a> {
    pub(super) fn new(pass: &'a dyn FunctionPass, change_window: Option<usize>) -> Entry<'a> {
        Entry { pass, options: ReportOptions::default(), change_window }
    }
}

/// What a sequence keeps for one function from one step to the next.
#[derive(Default)]
struct Progress {
    level: u32,
    /// The number of earlier functions in its level.
    index_in_level: u32,
    /// The index of the last pass that changed it.
    last_change: Option<u32>,
}

pub(super) struct Sequence<'a> {
    pub(super) entries: Vec<Entry<'a>>,
    /// The bisection limit, and the number of optional runs before this sequence.
    pub(super) bisection: Option<(u64, u64)>,
    threads: Threads,
    /// In bottom-up order, or else in that of the module.
    progress: Vec<Progress>,
    /// For each level and one more, the number of functions in the lower levels.
    level_starts: Vec<u64>,
    /// For a bottom-up sequence, the order and the state of each rank.
    call_order: Option<(CallOrder, Vec<CalleeAccess>)>,
}

/// The part of a sequence that one call of [`Sequence::run`] executes.
struct Selection<'a> {
    entries: &'a [Entry<'a>],
    pass_indices: Range<usize>,
    /// `None` for all levels.
    level: Option<u32>,
    bisection: Option<(u64, u64)>,
    level_starts: &'a [u64],
    threads: Threads,
}

fn count_optional_passes(entries: &[Entry<'_>]) -> u64 {
    entries.iter().filter(|entry| !entry.pass.is_required()).count() as u64
}

impl<'a> Sequence<'a> {
    pub(super) fn new(entries: Vec<Entry<'a>>, module: &Module, threads: Threads, is_bottom_up: bool) -> Sequence<'a> {
        let order: Option<CallOrder> = is_bottom_up.then(|| CallOrder::new(module, threads));
        let mut level_sizes: Vec<u32> = vec![0];
        let create_progress = |rank: usize| {
            let level: u32 = order.as_ref().map_or(0, |order| order.levels[rank]);
            level_sizes.resize(level_sizes.len().max(level as usize + 1), 0);
            level_sizes[level as usize] += 1;
            Progress { level, index_in_level: level_sizes[level as usize] - 1, last_change: None }
        };
        let progress: Vec<Progress> = (0..module.bodies().count()).map(create_progress).collect();
        let mut level_starts: Vec<u64> = vec![0];
        level_sizes.iter().for_each(|&size| level_starts.push(level_starts[level_starts.len() - 1] + u64::from(size)));
        let call_order = order.map(|order| {
            let states: Vec<CalleeAccess> = order.dependencies.iter().map(|ranks| CalleeAccess::new(ranks)).collect();
            (order, states)
        });
        Sequence { entries, bisection: None, threads, progress, level_starts, call_order }
    }

    pub(super) fn is_bottom_up(&self) -> bool {
        self.call_order.is_some()
    }

    /// The number of pairs of a function and a pass that is not required.
    pub(super) fn count_optional_runs(&self) -> u64 {
        self.progress.len() as u64 * count_optional_passes(&self.entries)
    }

    /// All steps, in order.
    pub(super) fn iter_steps(&self) -> impl Iterator<Item = Step> + use<> {
        let (level_count, pass_count) = (self.level_starts.len() as u32 - 1, self.entries.len() as u32);
        (0..level_count).flat_map(move |level| (0..pass_count).map(move |pass_index| Step { level, pass_index }))
    }

    /// Runs `step`, or all steps for `None`, and returns the outcomes in order.
    pub(super) fn run(&mut self, module: &mut Module, step: Option<Step>) -> Vec<Outcome> {
        let selection = Selection {
            entries: &self.entries,
            pass_indices: step
                .map_or(0..self.entries.len(), |step| step.pass_index as usize..step.pass_index as usize + 1),
            level: step.map(|step| step.level),
            bisection: self.bisection,
            level_starts: &self.level_starts,
            threads: self.threads,
        };
        let outcomes: Vec<Vec<Outcome>> = module.with_detached_bodies(|module, bodies| match &mut self.call_order {
            Some((order, states)) => selection.run_bottom_up(module, bodies, &mut self.progress, order, states),
            None => selection.run_unordered(module, bodies, &mut self.progress),
        });
        let mut outcomes: Vec<Outcome> = outcomes.into_iter().flatten().collect();
        outcomes.sort_by_key(|outcome| outcome.step);
        outcomes
    }
}

impl Selection<'_> {
    fn includes_last_pass(&self) -> bool {
        self.pass_indices.end == self.entries.len()
    }

    fn run_unordered(
        &self,
        module: &Module,
        bodies: &mut [Box<Function>],
        progress: &mut [Progress],
    ) -> Vec<Vec<Outcome>> {
        let inst_count: usize = bodies.iter().map(|body| body.inst_id_bound()).sum();
        let items = bodies.iter_mut().zip(progress);
        let run = |state: &mut WorkerState, (body, progress): (&mut Box<Function>, &mut Progress)| {
            self.run_on_function(&mut Editor::new(module, body), progress, state, &())
        };
        if self.pass_indices.len() < MIN_LONG_SEQUENCE_LENGTH {
            return self.threads.for_instructions(inst_count).map(items, WorkerState::default, run);
        }
        let tasks = items.map(|item| Task { dependencies: &[], cost: item.0.inst_id_bound() as u64, item }).collect();
        self.threads.for_instructions(OPTIMIZATION_WORK_FACTOR * inst_count).map_tasks(tasks, WorkerState::default, run)
    }

    /// Runs the functions of the selected level. Those of lower levels are finished.
    fn run_bottom_up(
        &self,
        module: &Module,
        bodies: &mut [Box<Function>],
        progress: &mut [Progress],
        order: &CallOrder,
        states: &mut [CalleeAccess],
    ) -> Vec<Vec<Outcome>> {
        let mut bodies: Vec<&mut Function> = bodies.iter_mut().map(|body| &mut **body).collect();
        bodies.sort_unstable_by_key(|body| order.get_rank(body.id()));
        let finished: Vec<FinishedSlot<'_>> = bodies.iter().map(|_| FinishedSlot::new()).collect();
        let mut tasks: Vec<Task<'_, _>> = Vec::new();
        for (rank, ((body, access), progress)) in bodies.into_iter().zip(states).zip(progress).enumerate() {
            if self.level.is_some_and(|level| progress.level < level) {
                _ = finished[rank].set((body, access));
            } else if self.level.is_none_or(|level| progress.level == level) {
                let dependencies: &[u32] = if self.level.is_none() { &order.dependencies[rank] } else { &[] };
                tasks.push(Task {
                    dependencies,
                    cost: body.inst_id_bound() as u64,
                    item: (rank, body, access, progress),
                });
            }
        }
        let threads = self
            .threads
            .for_instructions(OPTIMIZATION_WORK_FACTOR * tasks.iter().map(|task| task.cost as usize).sum::<usize>());
        threads.map_tasks(tasks, WorkerState::default, |state, (rank, body, access, progress)| {
            let outcomes: Vec<Outcome> = access.with_provider(module, order, &finished, |callees| {
                self.run_on_function(&mut Editor::new(module, body), progress, state, callees)
            });
            if self.includes_last_pass() {
                // Callers scan and clone the body, so it pays to drop the erased instructions.
                if progress.last_change.is_some() && body.insts_since(0).count() <= body.inst_id_bound() / 2 {
                    body.compact();
                }
                access.finish(order, body);
                _ = finished[rank].set((body, access));
            }
            outcomes
        })
    }

    /// Runs the selected passes on one function, up to the first error.
    fn run_on_function(
        &self,
        editor: &mut Editor<'_>,
        progress: &mut Progress,
        state: &mut WorkerState,
        callees: &dyn CalleeProvider,
    ) -> Vec<Outcome> {
        let mut outcomes: Vec<Outcome> = Vec::new();
        for index in self.pass_indices.clone() {
            let Entry { pass, options, change_window } = self.entries[index];
            let mut report = Report::new(options);
            let is_in_window = |window: usize| progress.last_change.is_some_and(|last| last as usize + window >= index);
            let should_run: bool =
                self.check_bisection(editor, progress, index, &mut report) && change_window.is_none_or(is_in_window);
            let result =
                if should_run { editor.run_pass(pass, &mut report, PassContext { state, callees }) } else { Ok(false) };
            let (is_changed, error) = (result == Ok(true), result.err());
            let (edits, is_failed) = (editor.take_deferred_edits(), error.is_some());
            let has_details: bool = is_failed || !edits.is_empty() || !report.is_empty();
            if is_changed {
                progress.last_change = Some(index as u32);
            }
            if is_changed || has_details {
                let details = has_details.then(|| Box::new(OutcomeDetails { report, edits, error }));
                let step = Step { level: progress.level, pass_index: index as u32 };
                outcomes.push(Outcome { step, function: editor.id(), is_changed, details });
            }
            if is_failed {
                break;
            }
        }
        if self.includes_last_pass() {
            editor.drop_use_lists();
        }
        outcomes
    }

    /// Whether the bisection limit allows the pass at `index`. Runs are numbered by step, then by function.
    #[inline]
    fn check_bisection(&self, editor: &Editor<'_>, progress: &Progress, index: usize, report: &mut Report) -> bool {
        let pass: &dyn FunctionPass = self.entries[index].pass;
        let Some((limit, earlier_runs)) = self.bisection.filter(|_| !pass.is_required()) else { return true };
        let [start, end] = [0, 1].map(|offset| self.level_starts[progress.level as usize + offset]);
        let earlier_steps: u64 =
            start * count_optional_passes(self.entries) + (end - start) * count_optional_passes(&self.entries[..index]);
        let number: u64 = earlier_runs + earlier_steps + u64::from(progress.index_in_level) + 1;
        check_bisection_limit(limit, number, pass.name(), editor.global().name(), report)
    }
}
