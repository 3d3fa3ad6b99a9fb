//! What the passes have changed, for the verifier and for the guard passes.

use cranelift_entity::EntitySet;
use ir_core::{Editor, FunctionPass, GlobalId, Module, PassContext, PassError, Report, Scheduling, Threads};

/// The changes since the verifier last ran.
#[derive(Default)]
pub(super) struct UnverifiedChanges<'a> {
    pass_names: Vec<&'a str>,
    functions: Vec<GlobalId>,
    function_set: EntitySet<GlobalId>,
    is_whole_module: bool,
}

impl<'a> UnverifiedChanges<'a> {
    /// Records that `pass_name` has changed `functions`, and maybe any global if `is_whole_module`.
    pub(super) fn record(&mut self, pass_name: &'a str, functions: &[GlobalId], is_whole_module: bool) {
        if !self.pass_names.contains(&pass_name) {
            self.pass_names.push(pass_name);
        }
        self.functions.extend(functions.iter().filter(|&&function| self.function_set.insert(function)));
        self.is_whole_module |= is_whole_module;
    }

    pub(super) fn is_empty(&self) -> bool {
        self.pass_names.is_empty()
    }

    pub(super) fn verify(self, module: &Module, threads: Threads) -> Result<(), PassError> {
        let result = match self.is_whole_module {
            true => ir_analysis::verify(module, threads),
            false => ir_analysis::verify_functions(module, &self.functions, threads),
        };
        result.map_err(|error| {
            let message = format!("the IR is invalid after {}: {}", self.pass_names.join(", "), error.message);
            PassError::new(error.place, message)
        })
    }
}

/// A guard pass, restricted to the functions that have changed since a pass of its name ran.
pub(super) struct Guard<'a> {
    pass: &'a dyn FunctionPass,
    changed_functions: EntitySet<GlobalId>,
}

impl<'a> Guard<'a> {
    pub(super) fn new(pass: &'a dyn FunctionPass) -> Guard<'a> {
        Guard { pass, changed_functions: EntitySet::new() }
    }

    pub(super) fn record_changes(&mut self, functions: impl Iterator<Item = GlobalId>) {
        self.changed_functions.extend(functions);
    }

    pub(super) fn clear_changes(&mut self) {
        self.changed_functions.clear();
    }

    pub(super) fn is_needed(&self) -> bool {
        !self.changed_functions.is_empty()
    }
}

impl FunctionPass for Guard<'_> {
    fn name(&self) -> &str {
        self.pass.name()
    }

    fn run(&self, editor: &mut Editor<'_>, report: &mut Report) -> Result<bool, PassError> {
        self.run_with_context(editor, report, PassContext::new(&mut Default::default()))
    }

    fn run_with_context(
        &self,
        editor: &mut Editor<'_>,
        report: &mut Report,
        context: PassContext<'_>,
    ) -> Result<bool, PassError> {
        Ok(self.changed_functions.contains(editor.id()) && editor.run_pass(self.pass, report, context)?)
    }

    fn scheduling(&self) -> Scheduling {
        self.pass.scheduling()
    }
}
