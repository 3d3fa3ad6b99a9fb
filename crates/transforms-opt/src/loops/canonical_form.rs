//! The canonical form of a loop: a preheader, one latch, and exit blocks that only the loop branches to.
//!
//! All loops are brought into that form with one snapshot of the loop forest. An edge from `indirectbr` or `callbr`, or
//! into an exception pad, cannot be split, so a pass still checks the form with [`CanonicalLoop::new`].

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use ir_analysis::{Cfg, FunctionAnalyses, Loop, LoopInfo};
use ir_core::{AttrKind, Block, Editor, EntityRef, Function, Inst, Md, MdKind, Op, Use, Value};
use ir_transform_utils::remove_unreachable_blocks;
use smallvec::SmallVec;

/// Deeper loops are not transformed, which bounds the number of visits to a block.
const MAX_LOOP_DEPTH: u32 = 16;

/// A loop with a preheader and one back edge.
#[derive(Clone, Copy)]
pub(super) struct CanonicalLoop<'a> {
    pub(super) loops: &'a LoopInfo,
    pub(super) id: Loop,
    pub(super) header: Block,
    pub(super) preheader: Block,
    pub(super) latch: Block,
}

impl<'a> CanonicalLoop<'a> {
    /// The loop `id`, if the current predecessors of its header are a preheader and one latch.
    pub(super) fn new(function: &Function, loops: &'a LoopInfo, id: Loop) -> Option<CanonicalLoop<'a>> {
        let header: Block = loops.header(id);
        let mut predecessors = function.predecessors(header);
        let (first, second) = (predecessors.next()?, predecessors.next()?);
        let (preheader, latch) = if loops.contains(id, first) { (second, first) } else { (first, second) };
        let is_canonical: bool = predecessors.next().is_none()
            && loops.depth(id) <= MAX_LOOP_DEPTH
            && loops.contains(id, latch)
            && !loops.contains(id, preheader)
            && ends_in_jump(function, preheader);
        is_canonical.then_some(CanonicalLoop { loops, id, header, preheader, latch })
    }

    pub(super) fn blocks(&self) -> &'a [Block] {
        self.loops.blocks(self.id)
    }

    pub(super) fn contains(&self, block: Block) -> bool {
        self.loops.contains(self.id, block)
    }

    /// Whether `block` is in this loop and in none of its inner loops.
    pub(super) fn contains_directly(&self, block: Block) -> bool {
        self.loops.find_innermost_loop(block) == Some(self.id)
    }

    /// Whether `value` is defined outside the loop.
    pub(super) fn is_invariant(&self, function: &Function, value: Value) -> bool {
        value.as_inst().is_none_or(|inst| !self.contains(function.block_of(inst)))
    }

    pub(super) fn has_invariant_operands(&self, function: &Function, inst: Inst) -> bool {
        function.operands(inst).iter().all(|&operand| self.is_invariant(function, operand))
    }

    pub(super) fn iter_insts(&self, function: &'a Function) -> impl Iterator<Item = Inst> + use<'a> {
        self.blocks().iter().flat_map(|&block| function.insts(block))
    }

    /// The blocks, each after its predecessors except for those on back edges.
    pub(super) fn sort_blocks(&self, cfg: &Cfg) -> Vec<Block> {
        let mut blocks: Vec<Block> = self.blocks().to_vec();
        blocks.sort_unstable_by_key(|&block| cfg.reverse_postorder_number(block));
        blocks
    }

    /// The terminator of the preheader.
    pub(super) fn get_entry_branch(&self, function: &Function) -> Inst {
        get_terminator(function, self.preheader)
    }

    /// The inputs of the header's `phi` from the preheader and from the latch.
    pub(super) fn get_phi_inputs(&self, function: &Function, phi: Inst) -> [Value; 2] {
        [self.preheader, self.latch]
            .map(|block| function.incoming_from(phi, block).expect("a PHI has an entry for each predecessor"))
    }

    /// Whether the `!llvm.loop` of the latch has the property `name`.
    pub(super) fn has_property(&self, editor: &Editor<'_>, name: &[u8]) -> bool {
        let module = editor.module;
        editor.attachment(get_terminator(editor, self.latch), MdKind::LOOP).is_some_and(|loop_id| {
            let keys = module.md_operands(loop_id).iter().filter_map(|&property| module.md_operands(property).first());
            keys.into_iter().any(|&key| module.md_as_bytes(key) == Some(name))
        })
    }

    /// Whether it is undefined behaviour for the loop to run forever without side effects.
    pub(super) fn must_progress(&self, editor: &Editor<'_>) -> bool {
        is_progress_required(editor) || self.has_property(editor, b"llvm.loop.mustprogress")
    }
}

/// Whether the attributes of the function exclude every infinite cycle without side effects.
pub(super) fn is_progress_required(editor: &Editor<'_>) -> bool {
    let attributes = editor.function_attributes();
    attributes.has(AttrKind::MustProgress) || attributes.has(AttrKind::WillReturn)
}

pub(super) fn get_terminator(function: &Function, block: Block) -> Inst {
    function.terminator(block).expect("every block has a terminator")
}

/// Whether `block` ends in an unconditional `br`.
pub(super) fn ends_in_jump(function: &Function, block: Block) -> bool {
    function.terminator(block).is_some_and(|inst| function.op(inst) == Op::Br && function.operands(inst).len() == 1)
}

/// The block in which `used` reads its value, which is the incoming block for a PHI.
pub(super) fn get_use_block(function: &Function, used: Use) -> Block {
    match function.op(used.user) {
        Op::Phi => function.operand(used.user, used.index + 1).as_block().expect("a PHI input has a block"),
        _ => function.block_of(used.user),
    }
}

/// Redirects the edges from `source` to `old_target` to `new_target`. No PHI is updated.
pub(super) fn redirect_edges(function: &mut Function, source: Block, old_target: Block, new_target: Block) {
    let terminator: Inst = get_terminator(function, source);
    for index in 0..function.operands(terminator).len() {
        if function.operand(terminator, index) == old_target.into() {
            function.set_operand(terminator, index, new_target);
        }
    }
}

/// Makes the PHIs of `block` name `new_source` in place of `old_source`.
pub(super) fn replace_incoming_block(function: &mut Function, block: Block, old_source: Block, new_source: Block) {
    for phi in function.phis(block).collect::<SmallVec<Inst, 8>>() {
        for index in (1..function.operands(phi).len()).step_by(2) {
            if function.operand(phi, index) == old_source.into() {
                function.set_operand(phi, index, new_source);
            }
        }
    }
}

/// Brings the loops into canonical form, removes unreachable blocks, and returns the loops. Sets `is_changed` if that
/// changes the function. A function without loops is not changed, and the result is `None`.
#[doc(alias = "simplifyLoop")]
pub(super) fn canonicalize_loops(
    editor: &mut Editor<'_>,
    analyses: &FunctionAnalyses,
    is_changed: &mut bool,
) -> Option<Arc<LoopInfo>> {
    editor.next_block(editor.entry()?)?;
    let loops: Arc<LoopInfo> = analyses.loops(editor);
    loops.iter().next()?;
    let cfg: Arc<Cfg> = analyses.cfg(editor);
    *is_changed |= remove_unreachable_blocks(editor, &cfg);
    let first_new_block: usize = editor.block_id_bound();
    let mut splitter = EdgeSplitter { loops: &loops, first_new_block, loops_of_new_blocks: SecondaryMap::new() };
    for id in loops.iter().filter(|&id| loops.depth(id) <= MAX_LOOP_DEPTH) {
        splitter.create_dedicated_exits(editor, id);
        splitter.create_preheader_and_latch(editor, id);
    }
    *is_changed |= editor.block_id_bound() != first_new_block;
    drop((loops, cfg));
    Some(analyses.loops(editor))
}

/// Inserts blocks on edges, and tracks their loops. No new block has an edge that leaves its loop.
struct EdgeSplitter<'a> {
    loops: &'a LoopInfo,
    first_new_block: usize,
    loops_of_new_blocks: SecondaryMap<Block, Option<Loop>>,
}

impl EdgeSplitter<'_> {
    fn contains(&self, id: Loop, block: Block) -> bool {
        if block.index() < self.first_new_block {
            return self.loops.contains(id, block);
        }
        self.loops_of_new_blocks[block].is_some_and(|inner| self.loops.contains(id, self.loops.header(inner)))
    }

    fn create_dedicated_exits(&mut self, editor: &mut Editor<'_>, id: Loop) {
        let mut edges: SmallVec<(Block, Block), 8> = SmallVec::new();
        for &source in self.loops.blocks(id) {
            let exits = editor.successors(source).filter(|&target| !self.contains(id, target));
            edges.extend(exits.map(|exit| (exit, source)));
        }
        edges.sort_unstable_by_key(|(exit, source)| (exit.index(), source.index()));
        for group in edges.chunk_by(|first, second| first.0 == second.0) {
            let exit: Block = group[0].0;
            if editor.predecessors(exit).nth(group.len()).is_some() {
                let mut ancestors = std::iter::successors(self.loops.parent(id), |&inner| self.loops.parent(inner));
                let outer: Option<Loop> = ancestors.find(|&outer| self.contains(outer, exit));
                let sources: SmallVec<Block, 4> = group.iter().map(|&(_, source)| source).collect();
                self.split_predecessors(editor, exit, &sources, outer, "loop.exit");
            }
        }
    }

    fn create_preheader_and_latch(&mut self, editor: &mut Editor<'_>, id: Loop) {
        let header: Block = self.loops.header(id);
        let mut sources: SmallVec<Block, 4> = editor.predecessors(header).collect();
        sources.sort_unstable_by_key(|&source| (self.contains(id, source), source.index()));
        let (entries, latches) = sources.split_at(sources.partition_point(|&source| !self.contains(id, source)));
        if !matches!(entries, &[entry] if ends_in_jump(editor, entry)) {
            self.split_predecessors(editor, header, entries, self.loops.parent(id), "loop.preheader");
        }
        if latches.len() > 1 {
            self.split_predecessors(editor, header, latches, Some(id), "loop.latch");
        }
    }

    /// Routes the edges from `sources`, which are sorted by index, to `target` through a new block in the loop `owner`.
    fn split_predecessors(
        &mut self,
        editor: &mut Editor<'_>,
        target: Block,
        sources: &[Block],
        owner: Option<Loop>,
        name: &str,
    ) {
        let is_fixed =
            |&source: &Block| matches!(editor.op(get_terminator(editor, source)), Op::IndirectBr | Op::CallBr(..));
        let is_pad: bool = editor.first_non_phi(target).is_some_and(|inst| editor.op(inst).is_exception_pad());
        let Some(&last_source) = sources.last().filter(|_| !is_pad && !sources.iter().any(is_fixed)) else { return };
        let is_back_edge: bool = owner.is_some_and(|owner| self.loops.header(owner) == target);
        let loop_id: Md = if is_back_edge { self.take_loop_id(editor, target, sources) } else { Md::NULL };
        let previous: Block = editor.previous_block(target).filter(|_| !is_back_edge).unwrap_or(last_source);
        let name: &str = if editor.name(target).is_empty() { "" } else { name };
        let block: Block = editor.insert_block_after(previous, name);
        self.loops_of_new_blocks[block] = owner;

        let is_source = |block: Block| sources.binary_search_by_key(&block.index(), |source| source.index()).is_ok();
        for phi in editor.phis(target).collect::<SmallVec<Inst, 8>>() {
            let entries: SmallVec<(Value, Block), 4> =
                editor.incoming(phi).filter(|entry| is_source(entry.1)).collect();
            let (mut input, ty) = (entries[0].0, editor.ty(phi));
            if entries.iter().any(|entry| entry.0 != input) {
                input = editor.builder_at_end(block).phi(ty, &entries).into();
            }
            editor.retain_incoming(phi, |_, source| !is_source(source));
            editor.add_incoming(phi, input, block);
        }
        let location: Md = editor.location(get_terminator(editor, last_source));
        let branch: Inst = editor.builder_at_end(block).jump(target);
        editor.set_location(branch, location);
        editor.set_attachment(branch, MdKind::LOOP, loop_id);
        sources.chunk_by(|a, b| a == b).for_each(|edges| redirect_edges(editor, edges[0], target, block));
    }

    /// Removes the `!llvm.loop` of the `latches` of `header`, and returns it if all have the same one. A latch that
    /// also closes an inner loop keeps it.
    fn take_loop_id(&self, editor: &mut Editor<'_>, header: Block, latches: &[Block]) -> Md {
        let mut loop_ids: SmallVec<Md, 4> = SmallVec::new();
        for edges in latches.chunk_by(|a, b| a == b) {
            let (latch, terminator) = (edges[0], get_terminator(editor, edges[0]));
            let inner_header: Option<Block> = self.loops.find_innermost_loop(latch).map(|id| self.loops.header(id));
            if editor.successors(latch).any(|target| target != header && Some(target) == inner_header) {
                loop_ids.push(Md::NULL);
            } else {
                loop_ids.push(editor.attachment(terminator, MdKind::LOOP).unwrap_or(Md::NULL));
                editor.set_attachment(terminator, MdKind::LOOP, Md::NULL);
            }
        }
        if loop_ids.iter().all(|&loop_id| loop_id == loop_ids[0]) { loop_ids[0] } else { Md::NULL }
    }
}
