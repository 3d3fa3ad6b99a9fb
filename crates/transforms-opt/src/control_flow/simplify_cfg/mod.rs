//! `simplifycfg`: removes blocks and edges, and replaces branches by `select` and `switch`.
//!
//! One scan of the instructions finds the points that execution cannot pass. Every other transformation starts from
//! one terminator and examines a bounded number of instructions around it.

mod comparison_chains;
mod exceptions;
mod hoisting;
mod lookup_tables;
mod returns;
mod speculation;
mod switches;
mod unreachable;

use ir_core::{Block, Editor, Inst, Op};
use ir_transform_utils::{Optimization, OptimizationContext, impl_function_pass};

use super::implication::Precision;
use super::simplifier::{Simplifier, SimplifierScratch, match_branch};
use crate::OptSettings;

/// The most instructions that are duplicated to thread an edge.
const MAX_THREADING_COST: usize = 2;

/// The pass `simplifycfg`, or `simplifycfg<switch-to-lookup>` if `CREATES_TABLES` is true.
pub(crate) struct SimplifyCfg<const CREATES_TABLES: bool>(pub(super) OptSettings);

impl_function_pass!(SimplifyCfg<false>, SimplifyCfg<true>);

impl<const CREATES_TABLES: bool> Optimization for SimplifyCfg<CREATES_TABLES> {
    const NAME: &'static str = if CREATES_TABLES { "simplifycfg<switch-to-lookup>" } else { "simplifycfg" };
    type Scratch = SimplifierScratch;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, SimplifierScratch>) -> bool {
        let mut simplifier = Simplifier::new(editor, context, &self.0);
        simplifier.truncate_unreachable_code();
        if simplifier.is_changed || simplifier.editor.entry() != simplifier.editor.last_block() {
            simplifier.merge_returns();
            simplifier.queue_all_blocks();
            simplifier
                .run(|simplifier, block, terminator| simplifier.simplify_terminator(block, terminator, CREATES_TABLES));
        }
        simplifier.is_changed
    }
}

impl Simplifier<'_, '_> {
    fn simplify_terminator(&mut self, block: Block, terminator: Inst, creates_tables: bool) -> bool {
        if self.remove_empty_cleanup(block) {
            return true;
        }
        match self.editor.op(terminator) {
            Op::Unreachable => self.propagate_unreachable(block, terminator),
            Op::Invoke(_) => self.simplify_invoke(terminator),
            Op::Switch => {
                self.thread_block(terminator, Precision::Local, MAX_THREADING_COST)
                    || self.simplify_switch(terminator)
                    || creates_tables && self.convert_switch_to_lookup(terminator)
            }
            _ => match_branch(self.editor, terminator).is_some_and(|(condition, targets)| {
                self.remove_unreachable_edge(terminator, condition, targets)
                    || self.thread_block(terminator, Precision::Local, MAX_THREADING_COST)
                    || self.merge_comparison_successor(terminator)
                    || self.hoist_common_insts(terminator, targets)
                    || self.fold_into_common_target(terminator, condition, targets)
                    || self.convert_branch_to_selects(terminator, condition, targets)
                    || self.convert_condition_to_switch(terminator, condition, targets)
            }),
        }
    }
}
