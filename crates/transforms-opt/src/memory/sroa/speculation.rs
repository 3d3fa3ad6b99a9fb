//! Turns a load of a PHI or a select of addresses into a PHI or a select of loads.
//!
//! Each new load either executes exactly when the original did, or is known not to trap.

use ir_analysis::{FunctionAnalyses, Query};
use ir_core::{Access, Align, Block, Editor, Inst, MdKind, Op, Type, Value};
use ir_transform_utils::erase_dead_recursively;
use smallvec::SmallVec;

use super::AllocaQueue;
use super::slices::AllocaUses;
use crate::memory::intrinsics::AlignedPointer;

/// How deeply PHIs and selects may be nested in one address.
const MAX_MERGE_DEPTH: usize = 4;
/// The most addresses that one load is expanded into.
const MAX_ADDRESSES: usize = 32;
/// The most instructions between a PHI and its load.
const MAX_SCAN_DISTANCE: usize = 64;

/// A load, or the copy of it for one operand of a merge.
#[derive(Clone, Copy)]
struct PendingLoad {
    pointer: Value,
    offset: i64,
    /// The instruction before which the load executes.
    position: Inst,
    /// Whether the program may not load this address after `position`.
    is_speculative: bool,
    depth: usize,
}

struct LoadExpander<'a> {
    analyses: &'a FunctionAnalyses,
    merges: &'a [Inst],
    load: Inst,
    ty: Type,
    align: Align,
    address_count: usize,
}

/// Expands all the merged loads of `uses`, or none. Returns whether the function changed.
pub(super) fn speculate_loads(
    editor: &mut Editor<'_>,
    analyses: &FunctionAnalyses,
    uses: &AllocaUses,
    queue: &mut AllocaQueue,
) -> bool {
    let create_expander = |editor: &Editor<'_>, load: Inst| {
        let align: Align = editor.op(load).access().map_or(Align::ONE, |access| access.align);
        let ty: Type = editor.result_type(load);
        let root = PendingLoad {
            pointer: editor.operand(load, 0),
            offset: 0,
            position: load,
            is_speculative: false,
            depth: 0,
        };
        (LoadExpander { analyses, merges: &uses.merges, load, ty, align, address_count: 0 }, root)
    };
    let is_expandable = |&load: &Inst| {
        let (mut expander, root) = create_expander(editor, load);
        editor.op(load).access().is_some_and(|access| !access.is_atomic())
            && expander.find_merge(editor, root).is_some()
            && expander.is_expandable(editor, root)
    };
    if !uses.merged_loads.iter().all(is_expandable) {
        return false;
    }
    for &load in &uses.merged_loads {
        let (expander, root) = create_expander(editor, load);
        let value: Value = expander.expand_load(editor, root, queue);
        editor.take_name(value, load);
        editor.replace_and_erase(load, value);
    }
    let mut merged_addresses: Vec<Inst> =
        uses.addresses.iter().filter(|(_, offset)| offset.is_none()).map(|&(address, _)| address).collect();
    erase_dead_recursively(editor, &mut merged_addresses) > 0 || !uses.merged_loads.is_empty()
}

impl LoadExpander<'_> {
    /// The merge that the address of `pending` is based on, and the offset from it.
    fn find_merge(&self, editor: &Editor<'_>, pending: PendingLoad) -> Option<(Inst, i64)> {
        let (base, offset) = Query::of(editor).strip_offsets(pending.pointer);
        Some((base.as_inst().filter(|base| self.merges.contains(base))?, pending.offset.checked_add(offset)?))
    }

    fn is_expandable(&mut self, editor: &Editor<'_>, pending: PendingLoad) -> bool {
        self.address_count += 1;
        if self.address_count > MAX_ADDRESSES || pending.depth > MAX_MERGE_DEPTH {
            return false;
        }
        let Some((merge, offset)) = self.find_merge(editor, pending) else {
            let query: Query<'_> = Query::of(editor).at(self.analyses, pending.position);
            let is_dereferenceable = |size: u64| {
                query.allows_speculative_loads()
                    && size.saturating_add(pending.offset as u64) <= query.dereferenceable_bytes(pending.pointer)
            };
            return pending.offset >= 0
                && (!pending.is_speculative
                    || editor.module.fixed_store_size(self.ty).is_some_and(is_dereferenceable));
        };
        let inner = PendingLoad { offset, depth: pending.depth + 1, is_speculative: true, ..pending };
        if let (Op::Select, &[_, if_true, if_false]) = (editor.op(merge), editor.operands(merge)) {
            return [if_true, if_false]
                .into_iter()
                .all(|pointer| self.is_expandable(editor, PendingLoad { pointer, ..inner }));
        }
        is_free_of_side_effects(editor, merge, pending.position)
            && editor.incoming(merge).all(|(pointer, predecessor)| {
                get_incoming_load(editor, pending, offset, pointer, predecessor)
                    .is_some_and(|incoming| self.is_expandable(editor, incoming))
            })
    }

    /// Creates the value of `pending`, which is expandable.
    fn expand_load(&self, editor: &mut Editor<'_>, pending: PendingLoad, queue: &mut AllocaQueue) -> Value {
        let Some((merge, offset)) = self.find_merge(editor, pending) else {
            queue.push_underlying(editor, pending.pointer);
            let base =
                AlignedPointer { pointer: pending.pointer, align: Query::of(editor).known_alignment(pending.pointer) };
            let mut builder = editor.builder_before(pending.position);
            let address: AlignedPointer = base.add_wrapping_offset(&mut builder, pending.offset as u64);
            let align: Align = if pending.is_speculative { address.align.min(self.align) } else { self.align };
            let load: Inst = builder.load(self.ty, address.pointer, Access::plain(align));
            if !pending.is_speculative {
                editor.copy_attachments(self.load, load, &[MdKind::TBAA]);
            }
            return load.into();
        };
        if let (Op::Select, &[condition, if_true, if_false]) = (editor.op(merge), editor.operands(merge)) {
            let inner = PendingLoad { offset, is_speculative: true, ..pending };
            let [if_true, if_false] =
                [if_true, if_false].map(|pointer| self.expand_load(editor, PendingLoad { pointer, ..inner }, queue));
            let value: Value = editor.builder_before(pending.position).select(condition, if_true, if_false);
            if let Some(select) = value.as_inst() {
                editor.copy_attachments(merge, select, &[MdKind::PROF, MdKind::UNPREDICTABLE]);
            }
            return value;
        }
        let mut entries: SmallVec<(Value, Block), 4> = editor.incoming(merge).collect();
        for index in 0..entries.len() {
            let (pointer, predecessor) = entries[index];
            entries[index].0 = match entries[..index].iter().find(|entry| entry.1 == predecessor) {
                Some(&(value, _)) => value,
                None => {
                    let incoming = get_incoming_load(editor, pending, offset, pointer, predecessor);
                    self.expand_load(editor, incoming.expect("the PHI is expandable"), queue)
                }
            };
        }
        let start = editor.start_of(editor.block_of(merge));
        editor.builder(start).phi(self.ty, &entries).into()
    }
}

/// The copy of `pending` at the end of `predecessor`, unless that block's terminator may access memory.
fn get_incoming_load(
    editor: &Editor<'_>,
    pending: PendingLoad,
    offset: i64,
    pointer: Value,
    predecessor: Block,
) -> Option<PendingLoad> {
    let position: Inst =
        editor.terminator(predecessor).filter(|&last| matches!(editor.op(last), Op::Br | Op::Switch))?;
    let is_speculative: bool = pending.is_speculative || editor.successors(predecessor).nth(1).is_some();
    Some(PendingLoad { pointer, offset, position, is_speculative, depth: pending.depth + 1 })
}

/// Whether `position` follows `phi` in its block, without a side effect between them.
fn is_free_of_side_effects(editor: &Editor<'_>, phi: Inst, position: Inst) -> bool {
    let preceding = std::iter::successors(editor.previous_inst(position), |&inst| editor.previous_inst(inst));
    editor.block_of(phi) == editor.block_of(position)
        && (preceding.take_while(|&inst| editor.op(inst) != Op::Phi).enumerate())
            .all(|(distance, inst)| distance < MAX_SCAN_DISTANCE && !Query::of(editor).has_side_effects(inst))
}
