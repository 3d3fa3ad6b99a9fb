//! `loop-unroll`: replaces an innermost loop with a small constant trip count by a copy of each iteration.
//!
//! The iterations are peeled off one by one, which is valid for any trip count. Then the branches that the simulation
//! decided are folded, which makes the original loop unreachable.

mod runtime;
mod simulation;

use ir_analysis::FunctionAnalyses;
use ir_core::{Block, Editor, Inst, InstFlags, Md, MdKind, Op, RemarkKind, Use, Value};
use ir_transform_utils::{
    Optimization, OptimizationContext, SsaUpdater, erase_dead_recursively, impl_function_pass, merge_into_predecessor,
    remove_unreachable_blocks, replace_terminator_with_branch,
};
pub(super) use runtime::RuntimeUnroll;
use simulation::{Simulator, UnrollPlan};
use smallvec::SmallVec;

use super::canonical_form::{CanonicalLoop, canonicalize_loops, get_terminator, get_use_block, redirect_edges};
use super::cloning::IterationCloner;

/// Each round unrolls one level of a loop nest.
const MAX_ROUNDS: usize = 3;

/// The pass `loop-unroll`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LoopUnroll;

impl_function_pass!(LoopUnroll);

/// The tables of `loop-unroll`.
#[derive(Default)]
pub(crate) struct UnrollScratch {
    simulator: Simulator,
    updater: SsaUpdater,
}

impl Optimization for LoopUnroll {
    const NAME: &'static str = "loop-unroll";
    type Scratch = UnrollScratch;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, UnrollScratch>) -> bool {
        let OptimizationContext { report, analyses, scratch, .. } = context;
        let mut is_changed: bool = false;
        for _ in 0..MAX_ROUNDS {
            let Some(loops) = canonicalize_loops(editor, analyses, &mut is_changed) else { break };
            let (cfg, first_new_inst) = (analyses.cfg(editor), editor.inst_id_bound());
            let mut plans: Vec<(CanonicalLoop<'_>, UnrollPlan)> = Vec::new();
            for id in loops.iter() {
                if let Some(current) = CanonicalLoop::new(editor, &loops, id)
                    && let Some(plan) = scratch.simulator.plan_unrolling(editor, &cfg, &current)
                    && loops.has_dedicated_exits(id)
                {
                    create_exit_phis(editor, analyses, &mut scratch.updater, &current);
                    plans.push((current, plan));
                }
            }
            if plans.is_empty() {
                break;
            }
            let mut peeler =
                Peeler { cloner: IterationCloner::new(editor), decided_edges: Vec::new(), blocks: Vec::new() };
            for (current, plan) in &plans {
                let message = || format!("unrolled all {} iterations of the loop", plan.trip_count);
                report.remark(
                    RemarkKind::Passed,
                    "FullyUnrolled",
                    editor,
                    get_terminator(editor, current.latch),
                    message,
                );
                report.count("loops unrolled");
                peeler.peel_iterations(editor, current, plan);
            }
            peeler.fold_control_flow(editor, analyses);
            let mut dead_candidates: Vec<Inst> = editor.insts_since(first_new_inst).collect();
            erase_dead_recursively(editor, &mut dead_candidates);
            is_changed = true;
            if plans.iter().all(|(current, _)| loops.parent(current.id).is_none()) {
                break;
            }
        }
        is_changed
    }
}

/// Routes each use of a value of `current` outside the loop through a PHI in an exit block. The exits are dedicated.
#[doc(alias = "formLCSSA")]
fn create_exit_phis(
    editor: &mut Editor<'_>,
    analyses: &FunctionAnalyses,
    updater: &mut SsaUpdater,
    current: &CanonicalLoop<'_>,
) {
    let (cfg, dominators) = (analyses.cfg(editor), analyses.dominators(editor));
    let exits: Vec<Block> = current.loops.find_exit_blocks(current.id);
    for inst in current.iter_insts(editor).collect::<Vec<Inst>>() {
        let uses: SmallVec<Use, 4> =
            editor.uses(inst).filter(|&used| !current.contains(get_use_block(editor, used))).collect();
        if uses.is_empty() {
            continue;
        }
        let (ty, block) = (editor.ty(inst), editor.block_of(inst));
        updater.reset(ty, Some(cfg.clone()));
        updater.reuses_phis = false;
        for &exit in exits.iter().filter(|&&exit| dominators.dominates(block, exit)) {
            let operands: SmallVec<Value, 8> =
                cfg.predecessors(exit).iter().flat_map(|&source| [inst.into(), source.into()]).collect();
            let position = editor.start_of(exit);
            updater.add_definition(exit, editor.insert(position, Op::Phi, InstFlags::empty(), ty, &operands).into());
        }
        for used in uses {
            // Each definition is at the start of its block, so it also reaches the uses in that block.
            let use_block: Block = get_use_block(editor, used);
            let value: Value = updater.get_value_at_end(editor, use_block);
            editor.set_operand(used.user, used.index, value);
        }
    }
}

struct Peeler<'m> {
    cloner: IterationCloner<'m>,
    /// Each cloned terminator whose target is known, with the operand index of that target.
    decided_edges: Vec<(Inst, usize)>,
    /// The clones and the exit blocks, which may merge into their predecessors.
    blocks: Vec<Block>,
}

impl Peeler<'_> {
    fn peel_iterations(&mut self, editor: &mut Editor<'_>, current: &CanonicalLoop<'_>, plan: &UnrollPlan) {
        let header: Block = current.header;
        let exits: Vec<Block> = current.loops.find_exit_blocks(current.id);
        let exit_entries: Vec<(Inst, Value, Block)> = (exits.iter().flat_map(|&exit| editor.phis(exit)))
            .flat_map(|phi| editor.incoming(phi).map(move |(value, source)| (phi, value, source)))
            .collect();
        let phis: SmallVec<Inst, 8> = editor.phis(header).collect();
        let (mut source, mut previous) = (current.preheader, current.preheader);
        let mut decisions = plan.decisions.iter().peekable();
        for iteration in 0..plan.trip_count {
            let inputs: SmallVec<Value, 8> = phis.iter().filter_map(|&phi| editor.incoming_from(phi, source)).collect();
            // The code after the loop belongs to the alias scopes of the last iteration.
            let renames_scopes: bool = iteration + 1 < plan.trip_count;
            let clones: Vec<Block> =
                self.cloner.clone_iteration(editor, &plan.blocks, &inputs, previous, renames_scopes);
            let get_block =
                |block: Block| self.cloner.get_clone(block.into()).as_block().expect("a block maps to a block");
            let latch: Block = get_block(current.latch);
            redirect_edges(editor, latch, clones[0], header);
            redirect_edges(editor, source, header, clones[0]);
            let back_edge: Inst = get_terminator(editor, latch);
            editor.set_attachment(back_edge, MdKind::LOOP, Md::NULL);
            for &phi in &phis {
                let next: Value = editor.incoming_from(phi, current.latch).expect("the latch branches to the header");
                editor.remove_incoming(phi, source);
                editor.add_incoming(phi, self.cloner.get_clone(next), latch);
            }
            for &(phi, value, exiting) in &exit_entries {
                editor.add_incoming(phi, self.cloner.get_clone(value), get_block(exiting));
            }
            while let Some(decision) = decisions.next_if(|decision| decision.iteration == iteration) {
                self.decided_edges.push((get_terminator(editor, get_block(decision.block)), decision.operand_index));
            }
            (source, previous) = (latch, clones[clones.len() - 1]);
            self.blocks.extend(clones);
        }
        self.blocks.extend(exits);
    }

    fn fold_control_flow(self, editor: &mut Editor<'_>, analyses: &FunctionAnalyses) {
        for (terminator, index) in self.decided_edges {
            let target: Block = editor.operand(terminator, index).as_block().expect("the operand is a target");
            replace_terminator_with_branch(editor, terminator, target);
        }
        let cfg = analyses.cfg(editor);
        remove_unreachable_blocks(editor, &cfg);
        for block in self.blocks {
            if editor.is_in_layout(block) {
                merge_into_predecessor(editor, block);
            }
        }
    }
}
