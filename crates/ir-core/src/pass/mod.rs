//! The interface of passes. The pass manager is in `ir-transform-utils`.

mod context;
mod report;

use std::fmt;

pub use context::{Callee, CalleeProvider, PassContext, WorkerState};
pub use report::{Remark, RemarkKind, Report, ReportOptions};

use crate::{AttrKind, Editor, GlobalId, Inst, Md, Module};

/// A pass that changes one function at a time. It runs on many functions in parallel, so it holds only settings.
pub trait FunctionPass: Send + Sync {
    /// The name in `-passes` and in remarks.
    fn name(&self) -> &str;

    /// Transforms the function of `editor`, and returns whether it changed.
    fn run(&self, editor: &mut Editor<'_>, report: &mut Report) -> Result<bool, PassError>;

    /// The method that the pass manager calls: [`FunctionPass::run`], with the worker's cached state and the bodies
    /// of callees in `context`.
    fn run_with_context(
        &self,
        editor: &mut Editor<'_>,
        report: &mut Report,
        _context: PassContext<'_>,
    ) -> Result<bool, PassError> {
        self.run(editor, report)
    }

    /// Whether the pass also runs on `optnone` functions and past a bisection limit, as a lowering must.
    fn is_required(&self) -> bool {
        true
    }

    /// How the pass manager may order this pass relative to its neighbours.
    fn scheduling(&self) -> Scheduling {
        Scheduling::Isolated
    }
}

/// How the pass manager orders a [`FunctionPass`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheduling {
    /// The pass starts when earlier passes have finished on all functions, and their deferred edits are applied.
    Isolated,
    /// Consecutive passes of this kind run on one function before the next. Their deferred edits are applied at the
    /// end of the sequence, and only the functions that changed are verified.
    Sequence,
    /// Like [`Scheduling::Sequence`], but callees are finished before their callers start, and the pass may read them.
    BottomUp,
}

impl Editor<'_> {
    /// Runs `pass` on this function unless `optnone` excludes it, and returns whether the function changed.
    pub fn run_pass(
        &mut self,
        pass: &dyn FunctionPass,
        report: &mut Report,
        context: PassContext<'_>,
    ) -> Result<bool, PassError> {
        if !pass.is_required() && self.function_attributes().has(AttrKind::OptNone) {
            return Ok(false);
        }
        let is_changed: bool = pass.run_with_context(self, report, context)?;
        if is_changed {
            self.add_missing_call_locations();
        }
        Ok(is_changed)
    }
}

/// A pass that needs the whole module.
pub trait ModulePass: Send + Sync {
    /// The name in `-passes` and in remarks.
    fn name(&self) -> &str;

    /// Transforms the module, and says whether it changed.
    fn run(&self, module: &mut Module, report: &mut Report) -> Result<bool, PassError>;

    /// False for an optimisation, which a bisection limit may skip.
    fn is_required(&self) -> bool {
        true
    }
}

/// Why a pass cannot do its job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassError {
    /// The cause; one line for each, if there are several.
    pub message: String,
    /// What it is about.
    pub place: Place,
}

impl PassError {
    /// An error about `place`.
    pub fn new(place: Place, message: impl Into<String>) -> PassError {
        PassError { message: message.into(), place }
    }
}

impl fmt::Display for PassError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for PassError {}

/// A part of a module that a message is about. The text reader can find its line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "DiagnosticLocation")]
pub enum Place {
    /// No part in particular.
    Module,
    /// A global.
    Global(GlobalId),
    /// An instruction of a function.
    Inst(GlobalId, Inst),
    /// A metadata node.
    Node(Md),
}
