//! `dse`: dead store elimination.
//!
//! A write is dead if, on every path from it, its bytes are overwritten or deallocated before anything can read them.
//! The readers include the caller after a return, an unwind or a `longjmp`, and other threads after a synchronization.
//! Writes are visited backwards, so that erasing a copy exposes the writes of its source.

use std::ops::Range;

use ir_analysis::{AaMetadata, AliasResult, Location, LocationSize, Query};
use ir_core::{AllocKind, AttrKind, Attribute, Block, Editor, Inst, Op, RemarkKind, Value};
use ir_transform_utils::{
    Optimization, OptimizationContext, erase_and_queue_operands, erase_dead_recursively, impl_function_pass,
};
use smallvec::SmallVec;

use super::alloca_accesses::AllocaAccesses;
use super::intrinsics::{MemoryIntrinsic, PART_ATTACHMENTS, Source, get_static_alloca_size, is_lifetime_marker};
use super::search::{MAX_SEARCH_STEPS, MemorySearch, has_returns_twice_call};

/// A memory intrinsic is shortened by multiples of this many bytes, so that it is not lowered to narrower accesses.
const SHORTENING_GRANULE: u64 = 8;

/// The pass `dse`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct DeadStoreElimination;

impl_function_pass!(DeadStoreElimination);

#[derive(Default)]
pub(crate) struct Scratch {
    writes: Vec<Inst>,
    dead_candidates: Vec<Inst>,
}

impl Optimization for DeadStoreElimination {
    const NAME: &'static str = "dse";
    type Scratch = Scratch;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, Scratch>) -> bool {
        let OptimizationContext { report, analyses, scratch: Scratch { writes, dead_candidates }, .. } = context;
        if !editor.all_insts().any(|inst| is_removable_write(editor, inst)) || has_returns_twice_call(editor) {
            return false;
        }
        let mut search = MemorySearch::new(editor, analyses);
        let insts = search.flow.reverse_postorder().iter().flat_map(|&block| editor.insts(block));
        writes.extend(insts.clone().filter(|&inst| is_removable_write(editor, inst)));
        writes.extend(insts.filter(|&inst| matches!(editor.op(inst), Op::Alloca(_))));
        let mut is_changed: bool = false;
        while let Some(inst) = writes.pop() {
            if editor.is_erased(inst) {
                continue;
            }
            let dead_writes: SmallVec<Inst, 4> = if let Op::Alloca(_) = editor.op(inst) {
                find_unread_writes(editor, inst)
            } else {
                let mut write = Write::new(editor, inst);
                if write.is_dead(editor, &mut search) || is_redundant_store(editor, &mut search, inst) {
                    SmallVec::from([inst])
                } else {
                    if shorten_intrinsic(editor, &write) {
                        report.count("memory intrinsics shortened");
                        is_changed = true;
                    }
                    continue;
                }
            };
            for write in dead_writes {
                report.remark(RemarkKind::Passed, "DeadStore", editor, write, || "erased a dead write".to_owned());
                report.count("writes erased");
                erase_and_queue_operands(editor, write, dead_candidates);
                is_changed = true;
            }
            erase_dead_recursively(editor, dead_candidates);
        }
        is_changed
    }
}

fn is_removable_write(editor: &Editor<'_>, inst: Inst) -> bool {
    match editor.op(inst) {
        Op::Store(access) => !access.volatile && !access.is_atomic(),
        _ => MemoryIntrinsic::from_inst(editor, inst).is_some(),
    }
}

/// The bytes that `inst` writes, if it is a store or a memory intrinsic.
fn get_written_location(editor: &Editor<'_>, inst: Inst) -> Option<Location> {
    if let Op::Store(_) = editor.op(inst) {
        return Location::of(editor, inst);
    }
    let call: MemoryIntrinsic = MemoryIntrinsic::from_inst(editor, inst)?;
    Some(Location { tags: AaMetadata::of(editor, inst), ..call.get_location(call.destination) })
}

/// The removable writes of `alloca`, if nothing reads it, and its lifetime markers if it has no other access. This needs
/// no search, so it works at any distance.
fn find_unread_writes(editor: &Editor<'_>, alloca: Inst) -> SmallVec<Inst, 4> {
    let is_unread =
        |accesses: &AllocaAccesses| !accesses.has_merges && accesses.list.iter().all(|(_, kind)| !kind.reads());
    let Some(accesses) = AllocaAccesses::collect(editor, alloca).filter(is_unread) else { return SmallVec::new() };
    let users = accesses.list.iter().map(|(used, _)| used.user);
    let is_unused: bool = !accesses.is_address_observed
        && users.clone().all(|user| is_removable_write(editor, user) || is_lifetime_marker(editor, user));
    users.filter(|&user| is_unused || is_removable_write(editor, user)).collect()
}

/// Whether `inst` stores a value that was loaded from the same address, which still holds it.
fn is_redundant_store(editor: &Editor<'_>, search: &mut MemorySearch, inst: Inst) -> bool {
    let (Op::Store(_), &[value, address]) = (editor.op(inst), editor.operands(inst)) else { return false };
    let (Some(load), Some((Op::Load(access), &[source]))) = (value.as_inst(), editor.defining_op(value)) else {
        return false;
    };
    let [written, read] =
        [address, source].map(|pointer| Location::new(pointer, LocationSize::of(editor.module, editor.ty(value))));
    access.is_unordered()
        && search.alias.alias(editor, &search.flow, &read, &written) == AliasResult::At(0)
        && search.is_unmodified_between(editor, load, inst, &read)
}

/// The effect of an instruction on the bytes of an earlier write.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    None,
    Killed,
    Observed,
}

/// The ranges of a write that are not yet overwritten, in ascending order.
type LiveRanges = SmallVec<Range<u64>, 2>;

/// A write that may be dead.
struct Write {
    inst: Inst,
    location: Location,
    object: Value,
    is_dead_on_return: bool,
    is_dead_on_unwind: bool,
    /// The bytes that are not overwritten in the write's own block. A write of unknown size has `0..u64::MAX`.
    live_ranges: LiveRanges,
}

impl Write {
    fn new(editor: &Editor<'_>, inst: Inst) -> Write {
        let query: Query<'_> = Query::of(editor);
        let location: Location = get_written_location(editor, inst).expect("the instruction is a removable write");
        let object: Value = query.underlying_object(location.address);
        let get_attribute = |kind: AttrKind| object.as_arg().and_then(|_| query.attribute_of(object, kind));
        let is_in_frame: bool = matches!(editor.defining_op(object), Some((Op::Alloca(alloca), _)) if !alloca.inalloca)
            || get_attribute(AttrKind::ByVal).is_some();
        let size: u64 = if let LocationSize::Bytes(size) = location.size { size } else { u64::MAX };
        Write {
            inst,
            location,
            object,
            is_dead_on_return: is_in_frame || get_attribute(AttrKind::DeadOnReturn) == Some(Attribute::DEAD_ON_RETURN),
            is_dead_on_unwind: is_in_frame || get_attribute(AttrKind::DeadOnUnwind).is_some(),
            live_ranges: std::iter::once(0..size).collect(),
        }
    }

    fn is_dead(&mut self, editor: &Editor<'_>, search: &mut MemorySearch) -> bool {
        let (own_block, mut remaining_steps) = (editor.block_of(self.inst), MAX_SEARCH_STEPS);
        let mut live_ranges: LiveRanges = self.live_ranges.clone();
        let effect: Effect =
            self.scan_block(editor, search, editor.next_inst(self.inst), &mut live_ranges, &mut remaining_steps);
        self.live_ranges = live_ranges;
        if effect != Effect::None {
            return effect == Effect::Killed;
        }

        // A back edge may recompute the address, redeclare an alias scope, or be taken forever. So it is followed only
        // for a constant offset in a static `alloca`, and then without scopes.
        let base: Value = Query::of(editor).strip_offsets(self.location.address).0;
        let may_follow_back_edges: bool = get_static_alloca_size(editor, base).is_some();
        if may_follow_back_edges {
            self.location.tags = self.location.tags.without_scopes();
        }
        let mut blocks: SmallVec<Block, 16> = SmallVec::new();
        let (mut block, mut next): (Block, usize) = (own_block, 0);
        loop {
            for successor in editor.successors(block) {
                remaining_steps = remaining_steps.saturating_sub(1);
                if remaining_steps == 0 || !may_follow_back_edges && search.flow.is_back_edge(block, successor) {
                    return false;
                }
                if !blocks.contains(&successor) {
                    blocks.push(successor);
                }
            }
            block = loop {
                let Some(&block) = blocks.get(next) else { return true };
                next += 1;
                let mut live_ranges: LiveRanges = self.live_ranges.clone();
                match self.scan_block(editor, search, editor.first_inst(block), &mut live_ranges, &mut remaining_steps)
                {
                    Effect::None => break block,
                    Effect::Killed => {}
                    Effect::Observed => return false,
                }
            };
        }
    }

    /// The first effect of `first` or a later instruction of its block.
    fn scan_block(
        &self,
        editor: &Editor<'_>,
        search: &mut MemorySearch,
        first: Option<Inst>,
        live_ranges: &mut LiveRanges,
        remaining_steps: &mut usize,
    ) -> Effect {
        for inst in std::iter::successors(first, |&inst| editor.next_inst(inst)) {
            let Some(remainder) = remaining_steps.checked_sub(1) else { return Effect::Observed };
            *remaining_steps = remainder;
            let effect: Effect = self.compute_effect(editor, search, inst, live_ranges);
            if effect != Effect::None {
                return effect;
            }
        }
        Effect::None
    }

    fn compute_effect(
        &self,
        editor: &Editor<'_>,
        search: &mut MemorySearch,
        inst: Inst,
        live_ranges: &mut LiveRanges,
    ) -> Effect {
        let query: Query<'_> = Query::of(editor);
        match editor.op(inst) {
            Op::Ret if self.is_dead_on_return => return Effect::Killed,
            Op::Ret => return Effect::Observed,
            Op::Unreachable => return Effect::Killed,
            Op::Gep(_) | Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::Phi | Op::Select | Op::Br => {
                return Effect::None;
            }
            Op::Call(_) if is_lifetime_marker(editor, inst) => {
                return if editor.operand(inst, 1) == self.object { Effect::Killed } else { Effect::None };
            }
            Op::Call(_) if self.is_freed_by(editor, inst) => return Effect::Killed,
            _ => {}
        }
        if !self.is_dead_on_unwind && !query.is_guaranteed_to_transfer_execution(inst)
            || search.alias.may_read(editor, &search.flow, inst, &self.location)
            || search.may_synchronize(editor, inst, &self.location)
        {
            return Effect::Observed;
        }
        if let Some(later) = get_written_location(editor, inst)
            && let (LocationSize::Bytes(_), LocationSize::Bytes(size)) = (self.location.size, later.size)
            && let AliasResult::At(offset) = search.alias.alias(editor, &search.flow, &self.location, &later)
        {
            let [start, end] =
                [0, size].map(|bytes| (i128::from(offset) + i128::from(bytes)).clamp(0, u64::MAX.into()) as u64);
            let remainders =
                live_ranges.iter().flat_map(|live| [live.start..live.end.min(start), live.start.max(end)..live.end]);
            *live_ranges = remainders.filter(|range| !range.is_empty()).collect();
        }
        if live_ranges.is_empty() { Effect::Killed } else { Effect::None }
    }

    /// Whether the call `inst` frees the written object.
    fn is_freed_by(&self, editor: &Editor<'_>, inst: Inst) -> bool {
        editor.operands(inst).contains(&self.object)
            && Query::of(editor).allocation(inst).is_some_and(|allocation| {
                allocation.kind == AllocKind::FREE && allocation.released == Some(self.object)
            })
    }
}

/// Removes the overwritten start and end of `write`, if it is a memory intrinsic. Returns whether it changed.
fn shorten_intrinsic(editor: &mut Editor<'_>, write: &Write) -> bool {
    let (Some(call), Some(first), Some(last)) =
        (MemoryIntrinsic::from_inst(editor, write.inst), write.live_ranges.first(), write.live_ranges.last())
    else {
        return false;
    };
    let Some(size) = call.size else { return false };
    let granule: u64 = call.destination.align.bytes().max(SHORTENING_GRANULE);
    let start: u64 = first.start - first.start % granule;
    let end: u64 = last.end.checked_next_multiple_of(granule).map_or(size, |end| end.min(size));
    if end - start == size {
        return false;
    }
    let mut builder = editor.builder_before(call.inst);
    let destination = call.destination.add_offset(&mut builder, start);
    let source: Source = call.source.add_offset(&mut builder, start);
    let shortened: Inst = call.create_similar(&mut builder, destination, source, end - start);
    editor.copy_attachments(call.inst, shortened, &PART_ATTACHMENTS);
    editor.erase(call.inst);
    true
}
