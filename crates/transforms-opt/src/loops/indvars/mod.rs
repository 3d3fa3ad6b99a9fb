//! `indvars`: simplifies the induction variables of each loop and their users.
//!
//! Once the loops are canonical, the control-flow graph does not change: a decided branch keeps a constant condition.

mod comparisons;
mod exit_values;
mod widen;

use ir_analysis::FunctionAnalyses;
use ir_core::{Editor, Inst, InstFlags, Report};
use ir_transform_utils::{Optimization, OptimizationContext, erase_dead_recursively, impl_function_pass};

use super::canonical_form::{CanonicalLoop, canonicalize_loops};
use super::induction::InductionVariable;
use crate::OptSettings;

/// The pass `indvars`.
#[derive(Clone, Debug)]
pub(crate) struct IndVars(pub(crate) OptSettings);

impl_function_pass!(IndVars);

impl Optimization for IndVars {
    const NAME: &'static str = "indvars";
    type Scratch = ();

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, ()>) -> bool {
        let OptimizationContext { report, analyses, .. } = context;
        let mut is_changed: bool = false;
        let Some(loops) = canonicalize_loops(editor, analyses, &mut is_changed) else { return false };
        // On a GPU, a wide integer occupies two registers in every thread.
        let allows_widening: bool = !self.0.get_costs(editor).has_branch_divergence;
        let mut dead_candidates: Vec<Inst> = Vec::new();
        for id in loops.iter() {
            let Some(current) = CanonicalLoop::new(editor, &loops, id) else { continue };
            let mut simplifier = Simplifier { current, analyses, report, dead_candidates: &mut dead_candidates };
            is_changed |= simplifier.merge_congruent_variables(editor);
            is_changed |= simplifier.fold_comparisons(editor);
            is_changed |= simplifier.replace_exit_values(editor);
            is_changed |= allows_widening && simplifier.widen_variables(editor);
        }
        erase_dead_recursively(editor, &mut dead_candidates);
        is_changed
    }
}

/// The state for one loop. Each method returns whether it changed the function.
struct Simplifier<'a> {
    current: CanonicalLoop<'a>,
    analyses: &'a FunctionAnalyses,
    report: &'a mut Report,
    dead_candidates: &'a mut Vec<Inst>,
}

impl Simplifier<'_> {
    /// Replaces each variable by an earlier one with the same start and step.
    fn merge_congruent_variables(&mut self, editor: &mut Editor<'_>) -> bool {
        let variables = InductionVariable::find_all(editor, &self.current);
        let mut is_changed: bool = false;
        for (index, duplicate) in variables.iter().enumerate() {
            let is_congruent = |kept: &&InductionVariable| {
                (kept.start, kept.step, editor.op(kept.increment))
                    == (duplicate.start, duplicate.step, editor.op(duplicate.increment))
                    && editor.operands(kept.increment).len() == 2
            };
            let Some(kept) = variables[..index].iter().find(is_congruent) else { continue };
            let flags: InstFlags = editor.flags(kept.increment) & editor.flags(duplicate.increment);
            editor.set_flags(kept.increment, flags);
            editor.replace_and_erase(duplicate.phi, kept.phi.into());
            self.dead_candidates.push(duplicate.increment);
            self.report.count("congruent variables merged");
            is_changed = true;
        }
        is_changed
    }
}
