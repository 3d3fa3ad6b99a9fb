//! `adce`: assumes that every instruction is dead until a side effect depends on it.
//!
//! A conditional branch is live if a block with a live instruction lies between it and its immediate post-dominator.
//! Any other branch becomes a jump to that block. Back edges are live, so no loop is removed.

use ir_analysis::{Cfg, PostDominatorTree, Query};
use ir_core::{Block, Editor, EntityRef, Inst, MdKind, Op, RemarkKind};
use ir_transform_utils::{Optimization, OptimizationContext, impl_function_pass, remove_unreachable_blocks};
use smallvec::SmallVec;

use super::debug_values::invalidate_records;
use super::simplifier::is_conditional;

/// The most blocks between a dead branch and its immediate post-dominator.
const MAX_REGION_BLOCKS: usize = 32;

/// The pass `adce`.
pub(crate) struct Adce;

impl_function_pass!(Adce);

/// The live instructions and blocks of one function.
#[derive(Default)]
pub(crate) struct Liveness {
    live_insts: Vec<bool>,
    live_blocks: Vec<bool>,
    worklist: Vec<Inst>,
    /// The branches that become live with a block, sorted by the block's index.
    dependent_branches: Vec<(usize, Inst)>,
}

impl Optimization for Adce {
    const NAME: &'static str = "adce";
    type Scratch = Liveness;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, Liveness>) -> bool {
        let OptimizationContext { report, analyses, scratch: liveness, .. } = context;
        let cfg = analyses.cfg(editor);
        let mut is_changed: bool = remove_unreachable_blocks(editor, &cfg);
        drop(cfg);
        let cfg: &Cfg = &analyses.cfg(editor);
        liveness.mark_roots(editor, cfg);

        let terminators = cfg.reverse_postorder().iter().filter_map(|&block| editor.last_inst(block));
        let branches: Vec<Inst> =
            terminators.filter(|&inst| is_conditional(editor, inst) && !liveness.is_live(inst)).collect();
        let mut regions: Vec<(Inst, Region)> = Vec::new();
        if !branches.is_empty() {
            let post_dominators = analyses.post_dominators(editor);
            for branch in branches {
                match find_region(cfg, &post_dominators, editor.block_of(branch)) {
                    Some(region) if !region.blocks.iter().any(|block| liveness.live_blocks[block.index()]) => {
                        liveness.dependent_branches.extend(region.blocks.iter().map(|block| (block.index(), branch)));
                        regions.push((branch, region));
                    }
                    _ => liveness.mark(branch),
                }
            }
            liveness.dependent_branches.sort_by_key(|&(block_index, _)| block_index);
            liveness.propagate(editor, cfg);
        }

        // Users are erased before their operands, so that debug records are salvaged along a chain.
        for &block in cfg.reverse_postorder().iter().rev() {
            let mut next: Option<Inst> =
                editor.last_inst(block).and_then(|terminator| editor.previous_inst(terminator));
            while let Some(inst) = next {
                next = editor.previous_inst(inst);
                if !liveness.is_live(inst) {
                    editor.erase(inst);
                    report.count("instructions removed");
                    is_changed = true;
                }
            }
        }
        regions.retain(|&(branch, _)| !liveness.is_live(branch));
        for (branch, region) in &regions {
            // A live PHI in a successor or in the join block would have made the branch live.
            region.blocks.iter().for_each(|&block| invalidate_records(editor, block, &[region.join]));
            let jump: Inst = editor.builder_before(*branch).jump(region.join);
            editor.copy_attachments(*branch, jump, &[MdKind::LOOP]);
            report.remark(RemarkKind::Passed, "DeadBranch", editor, *branch, || {
                "removed a branch on which no side effect depends".into()
            });
            editor.erase(*branch);
            report.count("branches removed");
        }
        if !regions.is_empty() {
            let cfg = analyses.cfg(editor);
            remove_unreachable_blocks(editor, &cfg);
        }
        is_changed || !regions.is_empty()
    }
}

/// The blocks between a branch and `join`, its immediate post-dominator.
struct Region {
    blocks: SmallVec<Block, 4>,
    join: Block,
}

fn find_region(cfg: &Cfg, post_dominators: &PostDominatorTree, head: Block) -> Option<Region> {
    let mut region = Region { blocks: SmallVec::new(), join: post_dominators.immediate_post_dominator(head)? };
    let (mut next, mut next_index) = (Some(head), 0);
    while let Some(block) = next {
        for &successor in cfg.successors(block) {
            if successor != region.join && !region.blocks.contains(&successor) {
                if region.blocks.len() == MAX_REGION_BLOCKS {
                    return None;
                }
                region.blocks.push(successor);
            }
        }
        next = region.blocks.get(next_index).copied();
        next_index += 1;
    }
    Some(region)
}

impl Liveness {
    fn is_live(&self, inst: Inst) -> bool {
        self.live_insts[inst.index()]
    }

    fn mark(&mut self, inst: Inst) {
        if !std::mem::replace(&mut self.live_insts[inst.index()], true) {
            self.worklist.push(inst);
        }
    }

    fn mark_terminator(&mut self, editor: &Editor<'_>, block: Block) {
        editor.last_inst(block).into_iter().for_each(|terminator| self.mark(terminator));
    }

    /// Marks the side effects and the back edges, and what they depend on without post-dominators.
    fn mark_roots(&mut self, editor: &Editor<'_>, cfg: &Cfg) {
        for (table, length) in
            [(&mut self.live_insts, editor.inst_id_bound()), (&mut self.live_blocks, editor.block_id_bound())]
        {
            table.clear();
            table.resize(length, false);
        }
        self.dependent_branches.clear();
        for &block in cfg.reverse_postorder() {
            for inst in editor.insts(block) {
                let is_root: bool = match editor.op(inst) {
                    Op::Br | Op::Switch => cfg.successors(block).iter().any(|&to| cfg.is_dfs_ancestor(to, block)),
                    _ => !Query::of(editor).would_be_trivially_dead(inst),
                };
                if is_root {
                    self.mark(inst);
                }
            }
        }
        self.propagate(editor, cfg);
    }

    fn propagate(&mut self, editor: &Editor<'_>, cfg: &Cfg) {
        while let Some(inst) = self.worklist.pop() {
            editor.operands(inst).iter().filter_map(|operand| operand.as_inst()).for_each(|operand| self.mark(operand));
            if matches!(editor.op(inst), Op::Phi) {
                editor.incoming(inst).for_each(|(_, from)| self.mark_terminator(editor, from));
            }
            let block: Block = editor.block_of(inst);
            if std::mem::replace(&mut self.live_blocks[block.index()], true) {
                continue;
            }
            // This decides most branches, so that most functions need no post-dominators.
            if let &[predecessor] = cfg.predecessors(block) {
                self.mark_terminator(editor, predecessor);
            }
            let mut index: usize = self.dependent_branches.partition_point(|&(other, _)| other < block.index());
            while let Some(&(_, branch)) = self.dependent_branches.get(index).filter(|entry| entry.0 == block.index()) {
                self.mark(branch);
                index += 1;
            }
        }
    }
}
