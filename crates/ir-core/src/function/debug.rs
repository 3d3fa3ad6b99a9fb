//! Reading and editing `metadata` operands and debug records.
//!
//! The values that they refer to are stored in the function's operand pool, so replacing a value updates them too.

use cranelift_entity::EntityRef;

use super::record_table::{DebugRecord, DebugRecordOwner, RecordId, RecordList, RecordNode};
use super::undo::Undo;
use super::{Function, Span};
use crate::{Block, Inst, Md, MetadataAsValue, Value};

/// The content of a `metadata` operand, or of the location operand of a debug record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetadataOperand<'a> {
    /// A node or a string. A constant is a [`MetadataOperand::Value`].
    Md(Md),
    /// A value of the function, or a constant.
    Value(Value),
    /// `!DIArgList(...)`
    ArgList(&'a [Value]),
}

#[derive(Clone, Copy)]
pub(super) struct MetadataOperandData {
    pub(super) md: Md,
    pub(super) values: Span,
    is_list: bool,
}

impl Function {
    /// Returns the content of the `metadata` operand `wrapped`.
    #[inline]
    pub fn get_metadata_operand(&self, wrapped: MetadataAsValue) -> MetadataOperand<'_> {
        let data = self.wrapped[wrapped];
        match &self.operands[data.values.range()] {
            values if data.is_list => MetadataOperand::ArgList(values),
            [value] => MetadataOperand::Value(*value),
            _ => MetadataOperand::Md(data.md),
        }
    }

    /// Creates a `metadata` operand with `content`. Each call returns a new handle.
    #[inline]
    pub fn create_metadata_operand(&mut self, content: MetadataOperand<'_>) -> MetadataAsValue {
        let (md, values) = match &content {
            MetadataOperand::Md(md) => (*md, &[][..]),
            MetadataOperand::Value(value) => (Md::NULL, std::slice::from_ref(value)),
            MetadataOperand::ArgList(values) => (Md::NULL, *values),
        };
        let values = Span::append(&mut self.operands, values);
        self.attach(values, None);
        self.wrapped.push(MetadataOperandData { md, values, is_list: matches!(content, MetadataOperand::ArgList(_)) })
    }

    /// Returns the `metadata` operand whose values include the operand `slot`. Spans are ordered by handle.
    pub(super) fn find_wrapped(&self, slot: usize) -> MetadataAsValue {
        let all = self.wrapped.values().as_slice();
        MetadataAsValue::new(all.partition_point(|data| data.values.start as usize <= slot) - 1)
    }

    /// Returns the values that debug records and `metadata` operands use, stale ones included.
    pub fn wrapped_values(&self) -> impl Iterator<Item = Value> {
        self.wrapped.values().flat_map(|data| &self.operands[data.values.range()]).copied()
    }

    /// Applies `map` to the values that debug records and `metadata` operands refer to.
    pub fn map_metadata_operand_values(&mut self, mut map: impl FnMut(Value) -> Value) {
        for wrapped in self.wrapped.keys() {
            for slot in self.wrapped[wrapped].values.range() {
                self.write_slot(slot, map(self.operands[slot]));
            }
        }
    }

    /// Replaces `old` in each `metadata` operand that names it by the result of `map` for that operand.
    pub fn replace_metadata_uses(&mut self, old: Inst, mut map: impl FnMut(MetadataAsValue) -> Value) {
        for slot in self.use_slots(old.into(), true).collect::<Vec<usize>>() {
            self.write_slot(slot, map(self.find_wrapped(slot)));
        }
    }

    /// Returns whether the function may have debug records.
    #[inline]
    pub fn has_records(&self) -> bool {
        !self.records.pool.is_empty()
    }

    /// Returns the debug records just before `inst`, in order.
    #[inline]
    pub fn records(&self, inst: Inst) -> impl Iterator<Item = &DebugRecord> + Clone {
        let nodes = self.iter_record_ids(DebugRecordOwner::Inst(inst)).map(|id| &self.records.pool[id]);
        nodes.filter(|node| !node.is_erased).map(|node| &node.record)
    }

    #[inline]
    fn iter_record_ids(&self, owner: DebugRecordOwner) -> impl Iterator<Item = RecordId> + Clone {
        std::iter::successors(self.records.list(owner).first.expand(), |&id| self.records.pool[id].next.expand())
    }

    /// Inserts `record` immediately before `inst`, after its existing records.
    pub fn add_record(&mut self, inst: Inst, record: DebugRecord) {
        self.push_record(DebugRecordOwner::Inst(inst), record);
    }

    /// Inserts `record` before `inst` and its existing records.
    pub fn prepend_record(&mut self, inst: Inst, record: DebugRecord) {
        let (owner, new) = (DebugRecordOwner::Inst(inst), self.create_record(record));
        let list: RecordList = self.concatenate(new, self.records.list(owner));
        self.write_records(owner, list);
    }

    /// Appends `record` to the unterminated `block`. It precedes the next instruction that is appended.
    #[inline]
    pub fn append_record(&mut self, block: Block, record: DebugRecord) {
        self.push_record(DebugRecordOwner::End(block), record);
    }

    /// Moves the records at the end of the unfinished `block` to the front of those before `inst`.
    pub fn move_trailing_records(&mut self, block: Block, inst: Inst) {
        self.move_records(DebugRecordOwner::End(block), DebugRecordOwner::Inst(inst));
    }

    /// Removes the records before `inst`.
    pub fn clear_records(&mut self, inst: Inst) {
        self.erase_records_of(DebugRecordOwner::Inst(inst));
    }

    pub(super) fn erase_records_of(&mut self, owner: DebugRecordOwner) {
        let Some(first) = self.records.list(owner).first.expand() else { return };
        let mut next = Some(first);
        while let Some(id) = next {
            self.write_record_erased(id, true);
            next = self.records.pool[id].next.expand();
        }
        self.write_records(owner, RecordList::default());
    }

    pub(super) fn write_record_erased(&mut self, id: RecordId, is_erased: bool) {
        let old = std::mem::replace(&mut self.records.pool[id].is_erased, is_erased);
        self.log(Undo::RecordErased(id, old));
    }

    #[inline]
    fn push_record(&mut self, owner: DebugRecordOwner, record: DebugRecord) {
        let new: RecordList = self.create_record(record);
        let list: RecordList = self.concatenate(self.records.list(owner), new);
        self.write_records(owner, list);
    }

    #[inline]
    fn create_record(&mut self, record: DebugRecord) -> RecordList {
        let id: RecordId = self.records.pool.push(RecordNode { record, next: None.into(), is_erased: false });
        self.log(Undo::RecordErased(id, true));
        RecordList { first: id.into(), last: id.into() }
    }

    /// Moves the records of `from` to the front of those of `to`.
    #[inline]
    pub(super) fn move_records(&mut self, from: DebugRecordOwner, to: DebugRecordOwner) {
        let moved = self.records.list(from);
        if moved.first.is_some() {
            self.write_records(from, RecordList::default());
            let list = self.concatenate(moved, self.records.list(to));
            self.write_records(to, list);
        }
    }

    #[inline]
    fn concatenate(&mut self, front: RecordList, back: RecordList) -> RecordList {
        match (front.last.expand(), back.first.expand()) {
            (None, _) => back,
            (_, None) => front,
            (Some(last), first) => {
                self.write_record_link(last, first);
                RecordList { first: front.first, last: back.last }
            }
        }
    }

    #[inline]
    pub(super) fn write_records(&mut self, owner: DebugRecordOwner, list: RecordList) {
        self.log(Undo::Records(owner, self.records.list(owner)));
        match owner {
            DebugRecordOwner::Inst(inst) => self.records.before[inst] = list,
            DebugRecordOwner::End(block) => self.records.trailing[block] = list,
        }
    }

    pub(super) fn write_record(&mut self, id: RecordId, record: DebugRecord) {
        let old = std::mem::replace(&mut self.records.pool[id].record, record);
        if self.journal.is_some() {
            self.log(Undo::Record(id, Box::new(old)));
        }
    }

    #[inline]
    pub(super) fn write_record_link(&mut self, record: RecordId, next: Option<RecordId>) {
        let old = std::mem::replace(&mut self.records.pool[record].next, next.into());
        self.log(Undo::RecordLink(record, old.expand()));
    }
}
