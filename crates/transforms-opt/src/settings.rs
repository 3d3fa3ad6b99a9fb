//! What the passes of the optimiser are created from.

use ir_core::{Editor, OptLevel, Pass, PassOption, PassOptions, Subtarget, TargetCosts, Threads};
use ir_transform_utils::Backend;

/// The settings of one run on one module.
#[derive(Clone, Debug)]
pub struct OptSettings {
    /// The level of the pipeline; `O2` for a pass that is run by name.
    pub level: OptLevel,
    /// The hooks for the module's triple, if there is a backend for it.
    pub backend: Option<Backend>,
    /// The module's triple. The CPU and the features of a function are in its attributes.
    pub subtarget: Subtarget,
    /// The values of the passes' options.
    pub options: PassOptions,
    /// How many threads a module pass may use.
    pub threads: Threads,
}

impl OptSettings {
    /// The costs for the function of `editor`. It takes a lock, so a pass calls it at most once for a function.
    pub fn get_costs(&self, editor: &Editor<'_>) -> TargetCosts {
        self.backend.as_ref().map_or_default(|backend| {
            self.subtarget.derive_cached(editor.module, editor.id(), |subtarget| backend.target.get_costs(subtarget))
        })
    }
}

/// One row of the table of passes.
#[derive(Clone, Copy, Debug)]
pub struct OptPassInfo {
    /// The name in `-passes`.
    pub name: &'static str,
    /// One line for `-print-passes`.
    pub summary: &'static str,
    /// Its options.
    pub options: &'static [PassOption],
    /// Creates the pass.
    pub create: fn(&OptSettings) -> Pass,
}
