//! The interface of a backend: its triples, CPUs and features, atomic lowering, costs and passes.

mod costs;
mod lowering;
mod processors;
mod sequences;

pub use costs::TargetCosts;
pub use lowering::{
    Atomic, AtomicKind, Decision, Exclusives, Strategy, TargetLowering, get_first_version_of_float_vector_load,
};
pub use processors::{Processors, Subtarget};
pub use sequences::CmpXchgResult;

use crate::{FunctionPass, ModulePass, PassOption, PassOptions, Triple};

/// A backend. It holds only settings, and one value serves all threads.
pub trait Target: Send + Sync {
    /// Returns the name in messages and in `targets.toml`.
    fn name(&self) -> &str;

    /// Returns whether it is the backend for `triple`.
    fn accepts(&self, triple: &Triple) -> bool;

    /// Returns the CPUs and features of an accepted `triple`; `None` if any name is valid.
    fn processors(&self, _triple: &Triple) -> Option<&Processors> {
        None
    }

    /// Returns an error message if `triple` excludes `cpu`. An empty or unknown `cpu` is accepted.
    fn check_triple_cpu(&self, _triple: &Triple, _cpu: &str) -> Result<(), String> {
        Ok(())
    }

    /// Creates the atomic lowering for `subtarget`. It is called once for each CPU and feature list in a module.
    fn lowering(&self, subtarget: &Subtarget) -> Box<dyn TargetLowering>;

    /// Returns the costs of `subtarget`.
    fn get_costs(&self, _subtarget: &Subtarget) -> TargetCosts {
        TargetCosts::default()
    }

    /// Returns whether code for `callee` can be compiled as part of a function for `caller`. It is queried only if
    /// their CPUs or features differ.
    ///
    /// It does not cover the calls in the callee's body. The features decide in which registers vectors are passed, so
    /// an inliner must not move a call that passes or returns a vector, other than of an intrinsic, between subtargets.
    #[doc(alias = "areInlineCompatible")]
    fn is_inline_compatible(&self, _caller: &Subtarget, _callee: &Subtarget) -> bool {
        false
    }

    /// Returns the target-specific passes.
    fn passes(&self) -> &[PassInfo] {
        &[]
    }

    /// Returns the names of the passes in the pipeline `default`.
    fn default_pipeline(&self) -> &[&str] {
        &["call-combine", "load-pre", "atomic-expand"]
    }

    /// Returns the names of the function passes that work around bugs of the code generator. Every pipeline ends by
    /// running them on the functions that it has changed since they last ran.
    fn guard_passes(&self, _subtarget: &Subtarget) -> &[&str] {
        &[]
    }
}

/// A pass of either kind.
pub enum Pass {
    /// A pass that runs on each function.
    Function(Box<dyn FunctionPass>),
    /// A pass that runs on the module.
    Module(Box<dyn ModulePass>),
}

/// The description of a target-specific pass.
#[derive(Clone, Copy, Debug)]
pub struct PassInfo {
    /// The name in `-passes`.
    pub name: &'static str,
    /// One line for `-print-passes`.
    pub summary: &'static str,
    /// Whether the module's triple must be one of the backend's.
    pub needs_target: bool,
    /// Its options.
    pub options: &'static [PassOption],
    /// Creates the pass.
    pub create: fn(&Subtarget, &PassOptions) -> Pass,
}

/// Returns up to three of `candidates` that are similar to `name`, by increasing edit distance.
pub fn find_similar_names<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let name = name.to_ascii_lowercase();
    let mut similar: Vec<(usize, &str)> = candidates
        .into_iter()
        // The distance is at least the difference in length, and is slow to compute for a long `name`.
        .filter(|candidate| name.len().saturating_sub(candidate.len()) <= name.len().div_ceil(3))
        .map(|candidate| (strsim::osa_distance(&name, candidate), candidate))
        .filter(|&(distance, candidate)| {
            distance <= name.len().div_ceil(3) || name.len() > 2 && candidate.contains(&name)
        })
        .collect();
    similar.sort_unstable();
    similar.dedup();
    similar.into_iter().take(3).map(|(_, candidate)| candidate).collect()
}

/// Formats `unknown KIND 'NAME'` from `kind` and `name`, and suggests the [`find_similar_names`] among `candidates`.
pub fn format_unknown_name_error<'a>(kind: &str, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let escaped = name.escape_debug();
    match find_similar_names(name, candidates).join("', '") {
        similar if similar.is_empty() => format!("unknown {kind} '{escaped}'"),
        similar => format!("unknown {kind} '{escaped}'; did you mean '{similar}'?"),
    }
}
