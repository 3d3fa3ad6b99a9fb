//! Runs a list of passes on a module: scheduling, instrumentation and verification.

mod bisection;
mod call_order;
mod changes;
mod observer;
mod sequence;

use changes::{Guard, UnverifiedChanges};
use ir_core::{
    DeferredModuleEdit, FunctionPass, GlobalId, Module, ModulePass, Pass, PassError, Report, Scheduling, Threads,
};
pub use observer::Observer;
use sequence::{Entry, Outcome, Sequence};

/// When the changes of the passes are verified.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verify {
    /// Not at all.
    Never,
    /// Once, after the last pass.
    #[default]
    AtEnd,
    /// After each pass, so that an error names the pass that caused it.
    AfterEachPass,
}

/// One entry of a pipeline.
#[derive(Clone, Copy)]
pub struct ScheduledPass<'a> {
    /// The pass.
    pub pass: &'a Pass,
    /// Consecutive function passes with the same group, as in `cgscc(...)`, form one bottom-up sequence.
    pub call_graph_group: Option<usize>,
    /// If set, the function pass runs only on a function that one of this many preceding passes of its sequence has
    /// changed.
    pub change_window: Option<usize>,
}

impl<'a> From<&'a Pass> for ScheduledPass<'a> {
    fn from(pass: &'a Pass) -> ScheduledPass<'a> {
        ScheduledPass { pass, call_graph_group: None, change_window: None }
    }
}

impl ScheduledPass<'_> {
    fn get_scheduling(&self) -> Scheduling {
        match self.pass {
            Pass::Function(pass) => pass.scheduling(),
            Pass::Module(_) => Scheduling::Isolated,
        }
    }

    fn shares_sequence_with(&self, next: &ScheduledPass<'_>) -> bool {
        let schedulings: [Scheduling; 2] = [self.get_scheduling(), next.get_scheduling()];
        self.call_graph_group == next.call_graph_group
            && !schedulings.contains(&Scheduling::Isolated)
            && (self.call_graph_group.is_some() || !schedulings.contains(&Scheduling::BottomUp))
    }
}

/// Passes, with the settings of their run.
#[derive(Clone, Default)]
pub struct PassManager<'a> {
    /// The passes, in order.
    pub passes: Vec<ScheduledPass<'a>>,
    /// The passes that run last, on the functions that have changed since a pass of the same name ran.
    pub guard_passes: Vec<&'a dyn FunctionPass>,
    /// How many threads a pass may use.
    pub threads: Threads,
    /// When changes are verified.
    pub verify: Verify,
    /// If set, each run of a pass that is not required is numbered in [`Report::text`], and those after this number
    /// are skipped.
    pub bisection_limit: Option<u64>,
}

impl<'a> PassManager<'a> {
    /// Runs the passes on `module`, and returns whether any changed it. The error is that of the first step and the
    /// first function that has one; the module may then be partly transformed.
    pub fn run(&self, module: &mut Module, observer: &mut dyn Observer) -> Result<bool, PassError> {
        let guards: Vec<Guard<'_>> = self.guard_passes.iter().map(|&pass| Guard::new(pass)).collect();
        let (threads, verify) = (self.threads, self.verify);
        let mut run = Run {
            threads,
            verify,
            observer,
            bisection: self.bisection_limit.map(|limit| (limit, 0)),
            guards,
            unverified: Default::default(),
            is_changed: false,
        };
        for sequence in self.passes.chunk_by(ScheduledPass::shares_sequence_with) {
            let get_function_pass = |entry: &ScheduledPass<'a>| match entry.pass {
                Pass::Function(pass) => Some(Entry::new(&**pass, entry.change_window)),
                Pass::Module(_) => None,
            };
            let first: &ScheduledPass<'a> = &sequence[0];
            if let Pass::Module(pass) = first.pass {
                run.run_module_pass(module, &**pass)?;
            } else {
                let is_bottom_up = first.call_graph_group.is_some() || first.get_scheduling() == Scheduling::BottomUp;
                run.run_sequence(module, sequence.iter().filter_map(get_function_pass).collect(), is_bottom_up)?;
            }
        }
        let needed_guards: Vec<Guard<'_>> = run.guards.drain(..).filter(Guard::is_needed).collect();
        for guard in &needed_guards {
            run.run_sequence(module, vec![Entry::new(guard, None)], false)?;
        }
        run.verify_changes(module)?;
        Ok(run.is_changed)
    }
}

/// The state of one call of [`PassManager::run`].
struct Run<'a, 'o> {
    threads: Threads,
    verify: Verify,
    observer: &'o mut dyn Observer,
    /// The bisection limit, and the number of optional runs so far.
    bisection: Option<(u64, u64)>,
    guards: Vec<Guard<'a>>,
    unverified: UnverifiedChanges<'a>,
    is_changed: bool,
}

impl<'a> Run<'a, '_> {
    fn run_module_pass(&mut self, module: &mut Module, pass: &'a dyn ModulePass) -> Result<(), PassError> {
        let _span = tracing::info_span!("pass", name = pass.name()).entered();
        let mut report = Report::new(self.observer.before_pass(pass.name(), module));
        let should_run: bool =
            self.bisection.as_mut().filter(|_| !pass.is_required()).is_none_or(|(limit, run_count)| {
                *run_count += 1;
                bisection::check_bisection_limit(*limit, *run_count, pass.name(), b"[module]", &mut report)
            });
        let is_changed: bool = should_run && pass.run(module, &mut report)?;
        if is_changed {
            self.unverified.record(pass.name(), &[], true);
            self.guards.iter_mut().for_each(|guard| guard.record_changes(module.bodies().map(|body| body.id())));
        }
        self.finish_pass(module, pass.name(), is_changed, report)
    }

    fn run_sequence(
        &mut self,
        module: &mut Module,
        entries: Vec<Entry<'a>>,
        is_bottom_up: bool,
    ) -> Result<(), PassError> {
        let mut sequence = Sequence::new(entries, module, self.threads, is_bottom_up);
        if let Some((limit, run_count)) = &mut self.bisection {
            sequence.bisection = Some((*limit, *run_count));
            *run_count += sequence.count_optional_runs();
        }
        let mut edits: Vec<DeferredModuleEdit> = Vec::new();
        if self.verify == Verify::AfterEachPass || self.observer.requires_single_steps() {
            let result = self.run_single_steps(module, &mut sequence, &mut edits);
            module.apply_deferred_edits(&edits);
            return result;
        }
        sequence
            .entries
            .iter_mut()
            .for_each(|entry| entry.options = self.observer.before_pass(entry.pass.name(), module));
        let outcomes: Vec<Outcome> = sequence.run(module, None);
        edits.extend(outcomes.iter().flat_map(|outcome| &outcome.details).flat_map(|details| &details.edits));
        module.apply_deferred_edits(&edits);
        let mut outcomes = outcomes.into_iter().peekable();
        for step in sequence.iter_steps() {
            let of_step = std::iter::from_fn(|| outcomes.next_if(|outcome| outcome.step == step));
            self.finish_step(module, &sequence, step.pass_index as usize, of_step)?;
        }
        Ok(())
    }

    /// Runs `sequence` with callbacks around each step, and appends its deferred edits to `edits`.
    fn run_single_steps(
        &mut self,
        module: &mut Module,
        sequence: &mut Sequence<'a>,
        edits: &mut Vec<DeferredModuleEdit>,
    ) -> Result<(), PassError> {
        for step in sequence.iter_steps() {
            let (index, pass) = (step.pass_index as usize, sequence.entries[step.pass_index as usize].pass);
            sequence.entries[index].options =
                inspect_module(module, edits, |module| self.observer.before_pass(pass.name(), module));
            let outcomes: Vec<Outcome> = sequence.run(module, Some(step));
            edits.extend(outcomes.iter().flat_map(|outcome| &outcome.details).flat_map(|details| &details.edits));
            inspect_module(module, edits, |module| self.finish_step(module, sequence, index, outcomes.into_iter()))?;
        }
        Ok(())
    }

    fn finish_step(
        &mut self,
        module: &Module,
        sequence: &Sequence<'a>,
        pass_index: usize,
        outcomes: impl Iterator<Item = Outcome>,
    ) -> Result<(), PassError> {
        let Entry { pass, options, .. } = sequence.entries[pass_index];
        let _span = tracing::info_span!("pass", name = pass.name()).entered();
        let mut report = Report::new(options);
        for outcome in outcomes {
            if let Some(details) = outcome.details {
                details.error.map_or(Ok(()), Err)?;
                report.append(details.report);
            }
            report.changed.extend(outcome.is_changed.then_some(outcome.function));
        }
        let is_changed: bool = !report.changed.is_empty();
        if is_changed {
            // An isolated pass may request any global, so checking its functions is not enough.
            self.unverified.record(pass.name(), &report.changed, pass.scheduling() == Scheduling::Isolated);
        }
        for guard in &mut self.guards {
            // A step of a bottom-up sequence covers only one level.
            if guard.name() == pass.name() && !sequence.is_bottom_up() {
                guard.clear_changes();
            } else {
                guard.record_changes(report.changed.iter().copied());
            }
        }
        self.finish_pass(module, pass.name(), is_changed, report)
    }

    fn finish_pass(&mut self, module: &Module, name: &str, is_changed: bool, report: Report) -> Result<(), PassError> {
        tracing::info!(changed = is_changed, "ran");
        for &id in &report.changed {
            tracing::debug!(function = %module.global(id).name().escape_ascii(), "changed");
        }
        self.is_changed |= is_changed;
        self.observer.after_pass(name, module, is_changed, report);
        if self.verify == Verify::AfterEachPass { self.verify_changes(module) } else { Ok(()) }
    }

    fn verify_changes(&mut self, module: &Module) -> Result<(), PassError> {
        if self.verify == Verify::Never || self.unverified.is_empty() {
            return Ok(());
        }
        let result = std::mem::take(&mut self.unverified).verify(module, self.threads);
        self.observer.after_verifying();
        result
    }
}

/// Calls `inspect` with `module` as it is after `edits`, and leaves no trace that a later pass could detect.
fn inspect_module<R>(module: &mut Module, edits: &[DeferredModuleEdit], inspect: impl FnOnce(&Module) -> R) -> R {
    // The order of a use list depends on when it was built.
    let without_use_lists: Vec<GlobalId> =
        module.bodies().filter(|body| !body.has_use_lists()).map(|body| body.id()).collect();
    let result: R = module.preview_deferred_edits(edits, inspect);
    for id in without_use_lists {
        module.body_mut(id).into_iter().for_each(|body| body.drop_use_lists());
    }
    result
}
