//! `licm`: hoists invariant instructions, keeps invariant memory locations in registers, and sinks the instructions
//! that only the exits use.
//!
//! Inner loops come first, so an instruction leaves a nest one loop at a time. Once the loops are canonical, the
//! control-flow graph does not change.

mod hoist;
mod promote;
mod sink;

use std::sync::Arc;

use ir_analysis::{Cfg, DominatorTree, FunctionAnalyses, Query};
use ir_core::{AttrKind, Block, Editor, InsertPoint, Inst, Op, Report};
use ir_transform_utils::{Optimization, OptimizationContext, SsaUpdater, impl_function_pass};

use super::canonical_form::{CanonicalLoop, canonicalize_loops, is_progress_required};
use super::memory_summary::{AliasContext, MemorySummary};

/// The pass `licm`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Licm;

impl_function_pass!(Licm);

impl Optimization for Licm {
    const NAME: &'static str = "licm";
    type Scratch = SsaUpdater;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, SsaUpdater>) -> bool {
        let OptimizationContext { report, analyses, scratch: updater, .. } = context;
        // A coroutine may resume on another thread, where the addresses of thread-local variables differ.
        if editor.function_attributes().has(AttrKind::PresplitCoroutine) {
            return false;
        }
        let mut is_changed: bool = false;
        let Some(loops) = canonicalize_loops(editor, analyses, &mut is_changed) else { return false };
        let (cfg, dominators) = (analyses.cfg(editor), analyses.dominators(editor));
        let mut aliases: AliasContext = AliasContext::new(editor, analyses);
        for id in loops.iter() {
            let Some(current) = CanonicalLoop::new(editor, &loops, id) else { continue };
            let mut motion = CodeMotion {
                current,
                blocks: current.sort_blocks(&cfg),
                exits: loops.find_exit_blocks(id),
                summary: MemorySummary::new(editor, &current),
                first_conditional: None,
                cfg: &cfg,
                dominators: &dominators,
                analyses,
                aliases: &mut aliases,
                report,
            };
            is_changed |= motion.hoist_invariants(editor);
            if motion.promote_locations(editor, updater) {
                motion.hoist_invariants(editor);
                is_changed = true;
            }
            is_changed |= motion.sink_to_exits(editor);
        }
        is_changed
    }
}

/// The state for one loop.
struct CodeMotion<'a> {
    current: CanonicalLoop<'a>,
    /// The blocks of the loop, in reverse postorder.
    blocks: Vec<Block>,
    exits: Vec<Block>,
    summary: MemorySummary,
    /// The first instruction in the order of `blocks` that may leave the loop, repeat it or not return.
    first_conditional: Option<Inst>,
    cfg: &'a Arc<Cfg>,
    dominators: &'a DominatorTree,
    analyses: &'a FunctionAnalyses,
    aliases: &'a mut AliasContext,
    report: &'a mut Report,
}

impl CodeMotion<'_> {
    fn find_first_conditional(&self, editor: &Editor<'_>) -> Option<Inst> {
        let query: Query<'_> = Query::of(editor);
        let get_number = |block: Block| self.cfg.reverse_postorder_number(block);
        let (mut furthest_target, mut last_terminator) = (None::<usize>, None::<Inst>);
        for &block in &self.blocks {
            // An inner cycle with a block that comes later may leave the loop before `block` executes.
            if furthest_target > get_number(block) && self.dominators.dominates(block, self.current.latch) {
                break;
            }
            if let Some(inst) = editor.insts(block).find(|&inst| !query.is_guaranteed_to_transfer_execution(inst)) {
                return Some(inst);
            }
            last_terminator = editor.terminator(block);
            for &target in self.cfg.successors(block) {
                if !self.current.contains(target)
                    || target == self.current.header
                    || get_number(target) <= get_number(block) && !self.is_finite_inner_cycle(editor, target)
                {
                    return last_terminator;
                }
                furthest_target = furthest_target.max(get_number(target));
            }
        }
        last_terminator
    }

    fn is_finite_inner_cycle(&self, editor: &Editor<'_>, header: Block) -> bool {
        let loops = self.current.loops;
        let inner = loops.find_innermost_loop(header).and_then(|id| CanonicalLoop::new(editor, loops, id));
        !self.summary.has_ordering
            && !self.summary.has_implicit_exit
            && (is_progress_required(editor)
                || inner.is_some_and(|inner| inner.header == header && inner.must_progress(editor)))
    }

    /// Whether `inst` executes whenever the loop is entered.
    fn is_guaranteed_to_execute(&self, editor: &Editor<'_>, inst: Inst) -> bool {
        // A block that dominates the latch and precedes all exits in reverse postorder is on every path to them.
        let block: Block = editor.block_of(inst);
        self.first_conditional.is_some_and(|limit| match editor.block_of(limit) {
            limit_block if limit_block == block && !editor.comes_before(inst, limit) => false,
            limit_block => {
                self.cfg.reverse_postorder_number(block) <= self.cfg.reverse_postorder_number(limit_block)
                    && self.dominators.dominates(block, self.current.latch)
            }
        })
    }

    /// The position for new instructions in `exit`, if only the loop branches to it and it starts no funclet.
    fn find_exit_position(&self, editor: &Editor<'_>, exit: Block) -> Option<InsertPoint> {
        let first: Inst = editor.first_non_phi(exit)?;
        match editor.op(first) {
            _ if !self.cfg.predecessors(exit).iter().all(|&source| self.current.contains(source)) => None,
            Op::LandingPad { .. } => Some(editor.after(first)),
            op => (!op.is_exception_pad()).then_some(InsertPoint::BeforeDebugRecords(first)),
        }
    }
}
