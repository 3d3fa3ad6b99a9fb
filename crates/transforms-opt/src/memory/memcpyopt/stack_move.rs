//! Merges two allocas of which one is copied to the other, as a register allocator coalesces a move.
//!
//! They can share memory if neither is written while the other is live, except by the copy. An `alloca` is live where
//! a read of it can follow without a lifetime marker or a write of all its bytes in between.

use ir_core::{Alloca, Block, Editor, EntityRef, Inst, Op, Use};
use smallvec::SmallVec;

use super::drop_alias_metadata;
use crate::memory::alloca_accesses::{AccessKind, AllocaAccesses};
use crate::memory::intrinsics::{AlignedPointer, MemoryIntrinsic, get_static_alloca_size};
use crate::memory::search::{MAX_SEARCH_STEPS, MemorySearch};

/// What an instruction does to the liveness of one `alloca`. The events of one instruction are searched in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    /// A write of the other `alloca`.
    OtherWrite,
    /// The end of a live range, as seen backwards.
    Definition,
    Read,
}

/// Makes the source and the destination of `copy` one `alloca`, so that `copy` can be erased.
pub(super) fn merge_allocas(
    editor: &mut Editor<'_>,
    search: &mut MemorySearch,
    copy: &MemoryIntrinsic,
    source: AlignedPointer,
) -> Option<()> {
    let size: u64 = copy.size?;
    let get_alloca = |address: AlignedPointer| {
        address.pointer.as_inst().filter(|_| get_static_alloca_size(editor, address.pointer) == Some(size))
    };
    let mut allocas: [Inst; 2] = [get_alloca(source)?, get_alloca(copy.destination)?];
    if editor.comes_before(allocas[1], allocas[0]) {
        allocas.reverse();
    }
    let [kept, replaced] = allocas;
    let accesses: [AllocaAccesses; 2] =
        [AllocaAccesses::collect(editor, kept)?, AllocaAccesses::collect(editor, replaced)?];
    if editor.ty(kept) != editor.ty(replaced)
        || accesses.iter().all(|accesses| accesses.is_address_observed)
        || [0, 1].iter().any(|&index| {
            is_written_while_live(editor, search, copy, allocas[index], &accesses[index], &accesses[1 - index])
        })
    {
        return None;
    }

    for &(Use { user, .. }, kind) in accesses.iter().flat_map(|accesses| accesses.list.iter()) {
        if kind == AccessKind::LifetimeMarker { editor.erase(user) } else { drop_alias_metadata(editor, user) }
    }
    if let (Op::Alloca(first), Op::Alloca(second)) = (editor.op(kept), editor.op(replaced)) {
        editor.set_op(kept, Op::Alloca(Alloca { align: first.align.max(second.align), ..first }));
    }
    editor.replace_and_erase(replaced, kept.into());
    search.alias.invalidate_pointers();
    Some(())
}

/// Whether one of `other_accesses` may write while `alloca`, which has `accesses`, is live or is accessed by the same
/// instruction. It is also true if the search exceeds its bound.
fn is_written_while_live(
    editor: &Editor<'_>,
    search: &MemorySearch,
    copy: &MemoryIntrinsic,
    alloca: Inst,
    accesses: &AllocaAccesses,
    other_accesses: &AllocaAccesses,
) -> bool {
    let mut events: SmallVec<(Inst, Event), 32> = SmallVec::new();
    for &(Use { user, index }, kind) in accesses.list.iter() {
        let is_overwritten: bool = editor.operand(user, index) == alloca.into()
            && MemoryIntrinsic::from_inst(editor, user).is_some_and(|call| call.size == copy.size);
        if kind.reads() {
            events.push((user, Event::Read));
        } else if kind == AccessKind::LifetimeMarker || is_overwritten {
            events.push((user, Event::Definition));
        }
    }
    // Another complete copy between the two becomes a no-op as well.
    let is_same_copy = |inst: Inst| {
        MemoryIntrinsic::from_inst(editor, inst).is_some_and(|other| {
            (other.destination.pointer, other.size) == (copy.destination.pointer, copy.size)
                && other.get_source_pointer().map(|source| source.pointer)
                    == copy.get_source_pointer().map(|source| source.pointer)
        })
    };
    for (used, _) in other_accesses.list.iter().filter(|(used, kind)| kind.writes() && !is_same_copy(used.user)) {
        if accesses.list.iter().any(|(own, _)| own.user == used.user) {
            return true;
        }
        events.push((used.user, Event::OtherWrite));
    }
    if !events.iter().any(|&(_, event)| event == Event::OtherWrite) {
        return false;
    }
    events.sort_unstable_by_key(|&(inst, event)| {
        (editor.block_of(inst).index(), editor.sequence_number(inst), std::cmp::Reverse(event))
    });
    let get_block = |&(inst, _): &(Inst, Event)| editor.block_of(inst);

    // Returns whether `alloca` is live at the start of the block, or `None` on a conflict.
    let propagate_liveness = |events: &[(Inst, Event)], is_live_out: bool| {
        events.iter().rev().try_fold(is_live_out, |is_live, &(_, event)| match event {
            Event::OtherWrite => (!is_live).then_some(false),
            Event::Definition => Some(false),
            Event::Read => Some(true),
        })
    };
    let mut live_in_blocks: SmallVec<Block, 16> = SmallVec::new();
    for group in events.chunk_by(|first, second| get_block(first) == get_block(second)) {
        let Some(is_live_in) = propagate_liveness(group, false) else { return true };
        live_in_blocks.extend(is_live_in.then(|| get_block(&group[0])));
    }
    let (mut next, mut step_count): (usize, usize) = (0, 0);
    while let Some(&block) = live_in_blocks.get(next) {
        next += 1;
        for &predecessor in search.flow.predecessors(block) {
            step_count += 1;
            let first: usize = events.partition_point(|event| get_block(event).index() < predecessor.index());
            let count: usize = events[first..].iter().take_while(|event| get_block(event) == predecessor).count();
            match propagate_liveness(&events[first..first + count], true) {
                _ if step_count > MAX_SEARCH_STEPS => return true,
                None => return true,
                Some(true) if !live_in_blocks.contains(&predecessor) => live_in_blocks.push(predecessor),
                Some(_) => {}
            }
        }
    }
    false
}
