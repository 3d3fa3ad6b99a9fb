//! The edits that need no module. [`Editor`](super::Editor) adds those that do.

use smallvec::SmallVec;

use super::record_table::{DebugRecordOwner, RecordNode};
use super::undo::Undo;
use super::{BlockAddressId, BlockData, Function, InstData, InstNode, Span, Use};
use crate::{Access, Attachment, Block, Inst, InstFlags, Md, MdKind, Op, Type, Value};

/// The point at which an instruction is inserted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InsertPoint {
    /// Just before this instruction, and so after its debug records.
    Before(Inst),
    /// Before this instruction and its debug records. PHIs must be put here.
    BeforeDebugRecords(Inst),
    /// At the end of this block.
    End(Block),
}

impl Function {
    /// Returns the insertion point at the start of `block`.
    pub fn start_of(&self, block: Block) -> InsertPoint {
        self.first_inst(block).map_or(InsertPoint::End(block), InsertPoint::BeforeDebugRecords)
    }

    /// Returns the insertion point immediately after `inst`.
    pub fn after(&self, inst: Inst) -> InsertPoint {
        self.next_inst(inst).map_or(InsertPoint::End(self.block_of(inst)), InsertPoint::BeforeDebugRecords)
    }

    /// Returns the block that `position` is in.
    #[inline]
    pub fn block_at(&self, position: InsertPoint) -> Block {
        match position {
            InsertPoint::Before(inst) | InsertPoint::BeforeDebugRecords(inst) => self.block_of(inst),
            InsertPoint::End(block) => block,
        }
    }

    /// Creates a block that is not yet in the layout.
    pub fn create_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Inserts or moves `block` immediately after `previous`, or to the start of the layout for `None`.
    pub fn move_block_after(&mut self, block: Block, previous: Option<Block>) {
        if previous != Some(block) {
            if self.is_in_layout(block) {
                self.unlink_block(block);
            }
            self.link_block(block, previous);
        }
    }

    /// Inserts an empty block called `name` immediately after `previous`.
    pub fn insert_block_after(&mut self, previous: Block, name: impl AsRef<[u8]>) -> Block {
        self.insert_block(Some(previous), name.as_ref())
    }

    /// Appends an empty block called `name`.
    pub fn append_block(&mut self, name: impl AsRef<[u8]>) -> Block {
        self.insert_block(self.last_block(), name.as_ref())
    }

    fn insert_block(&mut self, previous: Option<Block>, name: &[u8]) -> Block {
        let block = self.create_block();
        self.link_block(block, previous);
        self.set_name(block, name);
        block
    }

    /// Binds `label`, the id in a `blockaddress`, to `block`.
    pub fn bind_block_address(&mut self, label: BlockAddressId, block: Block) {
        self.labels.insert(label, block);
        self.blocks[block].has_address_taken = true;
    }

    /// Returns the id for a `blockaddress` of `block`, and creates it if necessary.
    pub fn get_or_create_block_address(&mut self, block: Block) -> BlockAddressId {
        let existing = self.block_addresses().find(|&(_, labelled)| labelled == block).map(|(label, _)| label);
        let label =
            existing.unwrap_or_else(|| BlockAddressId(self.labels.keys().map(|label| label.0 + 1).max().unwrap_or(0)));
        self.bind_block_address(label, block);
        label
    }

    /// Inserts an instruction with the result type `ty` at `position`, without any checks. [`Builder`](crate::Builder)
    /// infers types and folds constants.
    #[inline(always)]
    pub fn insert(&mut self, position: InsertPoint, op: Op, flags: InstFlags, ty: Type, operands: &[Value]) -> Inst {
        let operands = Span::append(&mut self.operands, operands);
        self.may_have_atomics |= op.access().is_some_and(Access::is_atomic);
        let inst = self.insts.push(InstData { op, ty, operands, flags, is_padded: false });
        match position {
            InsertPoint::End(block) if self.journal.is_none() && self.use_lists.get().is_none() => {
                self.append(inst, block)
            }
            _ => self.link_new_inst(inst, position),
        }
        inst
    }

    /// Appends the new `inst` to `block`. This is the readers' fast path, without use lists or a journal.
    fn append(&mut self, inst: Inst, block: Block) {
        self.link_new_last(inst, block);
        if self.has_records() {
            self.move_records(DebugRecordOwner::End(block), DebugRecordOwner::Inst(inst));
        }
    }

    #[inline(never)]
    fn link_new_inst(&mut self, inst: Inst, position: InsertPoint) {
        self.inst_nodes.push(InstNode::default());
        self.link_inst(inst, position);
        self.attach(self.insts[inst].operands, Some(inst));
        self.log(Undo::Created(inst));
    }

    /// Inserts a copy of `inst` at `position`, with its flags, bundles, location and attachments, but without its name.
    pub fn insert_copy(&mut self, position: InsertPoint, inst: Inst) -> Inst {
        let InstData { op, ty, flags, .. } = self.insts[inst];
        let copy = self.insert(position, op, flags, ty, &SmallVec::<Value, 8>::from(self.operands(inst)));
        self.set_location(copy, self.location(inst));
        self.write_attachments(copy, self.attachment_spans[inst]);
        self.write_bundles(copy, self.bundles.get(&inst).cloned());
        copy
    }

    #[inline]
    fn link_inst(&mut self, inst: Inst, position: InsertPoint) {
        let block = self.block_at(position);
        let (next, records) = match position {
            InsertPoint::Before(next) => (Some(next), Some(DebugRecordOwner::Inst(next))),
            InsertPoint::BeforeDebugRecords(next) => (Some(next), None),
            InsertPoint::End(block) => (None, Some(DebugRecordOwner::End(block))),
        };
        self.link(inst, block, next);
        if let Some(records) = records {
            self.move_records(records, DebugRecordOwner::Inst(inst));
        }
    }

    /// Unlinks `inst` from its block. Its debug records remain in the block.
    fn unlink_inst(&mut self, inst: Inst) {
        let new_owner = self.next_inst(inst).map_or(DebugRecordOwner::End(self.block_of(inst)), DebugRecordOwner::Inst);
        self.move_records(DebugRecordOwner::Inst(inst), new_owner);
        self.unlink(inst);
    }

    /// Moves `inst` to `position`. Its debug records are not moved.
    pub fn move_inst(&mut self, inst: Inst, position: InsertPoint) {
        if position != InsertPoint::Before(inst) && position != InsertPoint::BeforeDebugRecords(inst) {
            self.unlink_inst(inst);
            self.link_inst(inst, position);
        }
    }

    /// Erases `inst`, which must have no uses, not even by metadata. It does not build use lists. For an instruction
    /// that may have uses, see [`Editor::erase`](super::Editor::erase).
    pub fn erase_unused(&mut self, inst: Inst) {
        self.write_name(inst.into(), Default::default());
        self.detach(self.insts[inst].operands);
        self.log(Undo::Erased(inst));
        self.unlink_inst(inst);
    }

    /// Sets the operation of `inst` to `op`. The result type is unchanged.
    pub fn set_op(&mut self, inst: Inst, op: Op) {
        self.may_have_atomics |= op.access().is_some_and(Access::is_atomic);
        self.write_data(inst, InstData { op, ..self.insts[inst] });
    }

    /// Changes the result type of the call `inst`, which must have no uses, to `void`.
    pub fn remove_result(&mut self, inst: Inst) {
        self.write_name(inst.into(), Default::default());
        self.write_data(inst, InstData { ty: Type::VOID, ..self.insts[inst] });
    }

    /// Changes the flags of `inst`.
    pub fn set_flags(&mut self, inst: Inst, flags: InstFlags) {
        self.write_data(inst, InstData { flags, ..self.insts[inst] });
    }

    /// Sets the operand of `inst` at `index` to `value`.
    pub fn set_operand(&mut self, inst: Inst, index: usize, value: impl Into<Value>) {
        let Some(slot) = self.insts[inst].operands.range().nth(index) else {
            panic!("{inst} has no operand at index {index}")
        };
        self.write_slot(slot, value.into());
    }

    /// Replaces all operands of `inst` with `operands`, whose count may differ.
    pub fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        let operands = Span::append(&mut self.operands, operands);
        self.write_data(inst, InstData { operands, is_padded: false, ..self.insts[inst] });
    }

    /// Appends `more` to the operands of `inst`, in amortized constant time for each.
    pub fn push_operands(&mut self, inst: Inst, more: &[Value]) {
        let mut data = self.insts[inst];
        let (old, len) = (data.operands, data.operands.len + more.len() as u32);
        if !data.is_padded || len > old.len.next_power_of_two() || self.journal.is_some() {
            data.operands.start = self.operands.len() as u32;
            data.is_padded = true;
            self.operands.extend_from_within(old.range());
            self.operands.resize((data.operands.start + len.next_power_of_two()) as usize, Value::FALSE);
        }
        self.operands[data.operands.range().end..][..more.len()].copy_from_slice(more);
        data.operands.len = len;
        self.write_data(inst, data);
    }

    /// Adds `value` to `phi` as the incoming value for `predecessor`.
    pub fn add_incoming(&mut self, phi: Inst, value: Value, predecessor: Block) {
        self.push_operands(phi, &[value, predecessor.into()]);
    }

    /// Removes one entry for `predecessor` from `phi`, in place. The last entry takes its index.
    ///
    /// # Panics
    /// If `phi` has no such entry.
    pub fn remove_incoming(&mut self, phi: Inst, predecessor: Block) {
        let (entries, _) = self.operands(phi).as_chunks::<2>();
        let Some(index) = entries.iter().rposition(|entry| entry[1] == predecessor.into()) else {
            panic!("the PHI {phi} has no entry for {predecessor}")
        };
        let [value, block] = entries[entries.len() - 1];
        self.set_operand(phi, 2 * index, value);
        self.set_operand(phi, 2 * index + 1, block);
        let data: InstData = self.insts[phi];
        self.write_data(phi, InstData { operands: Span { len: data.operands.len - 2, ..data.operands }, ..data });
    }

    /// Removes the entries of `phi` whose value and predecessor `keep` rejects. The others keep their order.
    pub fn retain_incoming(&mut self, phi: Inst, mut keep: impl FnMut(Value, Block) -> bool) {
        let kept = self.incoming(phi).filter(|&(value, predecessor)| keep(value, predecessor));
        let operands: SmallVec<Value, 16> = kept.flat_map(|(value, block)| [value, block.into()]).collect();
        self.set_operands(phi, &operands);
    }

    pub(super) fn write_data(&mut self, inst: Inst, data: InstData) {
        let old = std::mem::replace(&mut self.insts[inst], data);
        let (from, to) = (old.operands, data.operands);
        let get_shape = |op: Op| (std::mem::discriminant(&op), op.call_target_count());
        if (old.op.is_terminator() || data.op.is_terminator())
            && (from.range() != to.range() || get_shape(old.op) != get_shape(data.op))
        {
            self.record_cfg_change();
        }
        let kept = if from.start == to.start { from.len.min(to.len) } else { 0 };
        self.detach(Span { start: from.start + kept, len: from.len - kept });
        self.attach(Span { start: to.start + kept, len: to.len - kept }, Some(inst));
        self.log(Undo::Data(inst, old));
    }

    /// Replaces all uses of `old` with `new`, including uses in debug records. A constant or global has no use list,
    /// so the function is scanned for operands that are equal to it.
    pub fn replace_all_uses_with(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        if old.is_constant() {
            return self.rewrite_operands(|operand| if operand == old { new } else { operand });
        }
        let slots: SmallVec<usize, 16> = self.use_slots(old, false).chain(self.use_slots(old, true)).collect();
        slots.into_iter().for_each(|slot| self.write_slot(slot, new));
    }

    /// Applies `map` to the operands of all instructions and debug records, as an edit that can be rolled back.
    pub(super) fn rewrite_operands(&mut self, mut map: impl FnMut(Value) -> Value) {
        let of_insts = self.insts_since(0).map(|inst| self.insts[inst].operands);
        let spans: Vec<Span> = of_insts.chain(self.wrapped.values().map(|wrapped| wrapped.values)).collect();
        for slot in spans.into_iter().flat_map(Span::range) {
            let new: Value = map(self.operands[slot]);
            if new != self.operands[slot] {
                self.write_slot(slot, new);
            }
        }
    }

    /// Sets the `!dbg` of `inst`; null removes it.
    #[inline]
    pub fn set_location(&mut self, inst: Inst, location: Md) {
        let old = self.location(inst);
        if old != location {
            self.log(Undo::Location(inst, old));
            self.locations[inst] = location;
        }
    }

    /// Replaces the attachments of `inst`. `attachments` must have distinct kinds, and must not contain `!dbg`.
    #[inline]
    pub fn set_attachments(&mut self, inst: Inst, attachments: &[Attachment]) {
        let span = Span::append(&mut self.attachment_pool, attachments);
        self.write_attachments(inst, span);
    }

    /// Sets the attachment of `inst` with `kind`, which may be `!dbg`, to `node`. A null `node` removes it.
    pub fn set_attachment(&mut self, inst: Inst, kind: MdKind, node: Md) {
        if kind == MdKind::DBG {
            self.set_location(inst, node);
        } else if self.attachment(inst, kind) != node.non_null() {
            let others = self.attachments(inst).iter().copied().filter(|attachment| attachment.kind != kind);
            let all: SmallVec<_, 8> = others.chain(node.non_null().map(|node| Attachment { kind, node })).collect();
            self.set_attachments(inst, &all);
        }
    }

    /// Copies the attachments of `from` that have one of `kinds` to `to`.
    pub fn copy_attachments(&mut self, from: Inst, to: Inst, kinds: &[MdKind]) {
        for &kind in kinds {
            if let Some(node) = self.attachment(from, kind) {
                self.set_attachment(to, kind, node);
            }
        }
    }

    #[inline]
    fn write_attachments(&mut self, inst: Inst, span: Span) {
        let old = self.attachment_spans[inst];
        if old.len + span.len > 0 {
            self.log(Undo::Attachments(inst, old));
            self.attachment_spans[inst] = span;
        }
    }

    /// Moves `inst` and the instructions after it to a new block called `name`, which is next in the layout, and
    /// returns that block. PHIs of the successors are updated. The debug records before `inst` remain at the end of the
    /// old block, which is left **without a terminator**.
    pub fn split_block(&mut self, inst: Inst, name: impl AsRef<[u8]>) -> Block {
        let head = self.block_of(inst);
        let tail = self.insert_block_after(head, name);
        self.move_records(DebugRecordOwner::End(head), DebugRecordOwner::End(tail));
        self.move_records(DebugRecordOwner::Inst(inst), DebugRecordOwner::End(head));
        let mut next = Some(inst);
        while let Some(moved) = next {
            next = self.next_inst(moved);
            self.unlink(moved);
            self.link(moved, tail, None);
        }
        // Either walk can be long: a block may have many predecessors, and its successors large PHIs.
        let entries =
            self.find_phi_entries_bounded(head, tail).unwrap_or_else(|| self.iter_phi_entries(head).collect());
        entries.into_iter().for_each(|entry| self.set_operand(entry.user, entry.index, tail));
        tail
    }

    /// Moves the instructions of `source` to the end of `destination`, which must have no terminator, and removes
    /// `source` from the layout. All uses of `source` become uses of `destination`. `source` must have no PHIs.
    pub fn splice_block(&mut self, source: Block, destination: Block) {
        let first = self.first_inst(source).map_or(DebugRecordOwner::End(source), DebugRecordOwner::Inst);
        self.move_records(DebugRecordOwner::End(destination), first);
        self.move_records(DebugRecordOwner::End(source), DebugRecordOwner::End(destination));
        while let Some(inst) = self.first_inst(source) {
            self.unlink(inst);
            self.link(inst, destination, None);
        }
        self.replace_all_uses_with(source, destination);
        self.write_name(source.into(), Default::default());
        self.unlink_block(source);
    }

    /// Returns the PHI operands in the successors of `block` that refer to `predecessor`; `None` if the search exceeds
    /// a small budget.
    fn find_phi_entries_bounded(&self, predecessor: Block, block: Block) -> Option<SmallVec<Use, 8>> {
        let (mut entries, mut budget) =
            (SmallVec::new(), 32usize.checked_sub(self.operands(self.terminator(block)?).len())?);
        for user in self.successors(block).flat_map(|successor| self.phis(successor)) {
            let operands = self.operands(user);
            budget = budget.checked_sub(1 + operands.len())?;
            let indices = (1..operands.len()).step_by(2).filter(|&index| operands[index] == predecessor.into());
            entries.extend(indices.map(|index| Use { user, index }));
        }
        Some(entries)
    }

    /// Returns the PHI operands that have `predecessor` as their incoming block.
    fn iter_phi_entries(&self, predecessor: Block) -> impl Iterator<Item = Use> {
        self.uses(predecessor).filter(|used| self.op(used.user) == Op::Phi && used.index % 2 == 1)
    }

    /// Inserts a block called `name` on the edges from `from` to `to`, immediately after `from` in the layout, and
    /// returns it. Each PHI of `to` has one entry for it. Returns `None` without a change if there is no such edge, if
    /// it leaves an `indirectbr`, or if it enters an exception pad.
    pub fn split_edge(&mut self, from: Block, to: Block, name: impl AsRef<[u8]>) -> Option<Block> {
        let terminator = self.terminator(from).filter(|&inst| self.op(inst) != Op::IndirectBr)?;
        let targets = self.get_first_target_index(terminator)..self.operands(terminator).len();
        let edges: SmallVec<usize, 2> = targets.filter(|&index| self.operand(terminator, index) == to.into()).collect();
        if edges.is_empty() || self.first_non_phi(to).is_some_and(|inst| self.op(inst).is_exception_pad()) {
            return None;
        }
        let middle = self.insert_block_after(from, name);
        let branch = self.insert(InsertPoint::End(middle), Op::Br, InstFlags::empty(), Type::VOID, &[to.into()]);
        self.set_location(branch, self.location(terminator));
        edges.iter().for_each(|&index| self.set_operand(terminator, index, middle));
        let entries: SmallVec<Use, 8> =
            self.iter_phi_entries(from).filter(|used| self.block_of(used.user) == to).collect();
        entries.into_iter().for_each(|entry| self.set_operand(entry.user, entry.index, middle));
        if edges.len() > 1 {
            for phi in self.phis(to).collect::<SmallVec<Inst, 8>>() {
                let mut has_entry = false;
                self.retain_incoming(phi, |_, block| block != middle || !std::mem::replace(&mut has_entry, true));
            }
        }
        Some(middle)
    }

    /// Applies `map` to every operand, those of debug records and stale ones included. It cannot be rolled back.
    #[inline]
    pub fn map_operands(&mut self, mut map: impl FnMut(Value) -> Value) {
        self.use_lists.take();
        self.record_cfg_change();
        self.operands.iter_mut().for_each(|operand| *operand = map(*operand));
    }

    /// Applies `map` to every reference to metadata, null and stale ones included. It cannot be rolled back.
    pub fn map_metadata(&mut self, mut map: impl FnMut(Md) -> Md) {
        let in_records = self.records.pool.values_mut().flat_map(|RecordNode { record, .. }| {
            let assign = record.assign.iter_mut().flat_map(|assign| [&mut assign.id, &mut assign.expression]);
            [&mut record.variable, &mut record.expression, &mut record.location].into_iter().chain(assign)
        });
        let attached = self.attachment_pool.iter_mut().map(|attachment| &mut attachment.node);
        let wrapped = self.wrapped.values_mut().map(|wrapped| &mut wrapped.md);
        self.locations.values_mut().chain(attached).chain(wrapped).chain(in_records).for_each(|md| *md = map(*md));
    }

    /// Returns whether the use lists are built.
    pub fn has_use_lists(&self) -> bool {
        self.use_lists.get().is_some()
    }

    /// Frees the use lists. They are rebuilt on demand.
    pub fn drop_use_lists(&mut self) {
        self.use_lists.take();
    }
}
