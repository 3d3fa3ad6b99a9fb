//! Marks, and rolling edits back to them by replaying the journal in reverse.

use super::Function;
use super::undo::Undo;

/// A point that a function can be rolled back to. Marks nest, and must be closed newest first.
#[must_use = "close it with `keep` or `roll_back`"]
#[derive(Debug)]
pub struct Mark {
    /// The length of the journal; `None` for the outermost mark.
    position: Option<usize>,
    deferred_edit_count: usize,
    name_suffix: u32,
}

impl Function {
    /// Opens a mark.
    #[inline]
    #[doc(alias = "save")]
    pub fn mark(&mut self) -> Mark {
        let position = self.journal.as_ref().map(Vec::len);
        self.journal.get_or_insert_default();
        Mark { position, deferred_edit_count: self.deferred_edits.len(), name_suffix: self.names.last_suffix }
    }

    /// Closes `mark`, and keeps the edits.
    #[inline]
    pub fn keep(&mut self, mark: Mark) {
        if mark.position.is_none() {
            self.journal = None;
        }
    }

    /// Closes `mark`, and undoes all later edits, including deferred module edits. Entities that were created after
    /// `mark` are erased.
    #[inline]
    #[doc(alias = "revert")]
    pub fn roll_back(&mut self, mark: Mark) {
        let logged = self.journal.as_ref().map_or(0, Vec::len);
        if logged == mark.position.unwrap_or(0) && self.deferred_edits.len() == mark.deferred_edit_count {
            self.keep(mark)
        } else {
            self.undo(mark)
        }
    }

    fn undo(&mut self, mark: Mark) {
        let mut journal = self.journal.take().unwrap_or_default();
        for undo in journal.drain(mark.position.unwrap_or(0)..).rev() {
            match undo {
                Undo::Created(inst) => self.detach(self.insts[inst].operands),
                Undo::Erased(inst) => self.attach(self.insts[inst].operands, Some(inst)),
                Undo::Linked(inst) => self.unlink(inst),
                Undo::Unlinked(inst, block, next) => self.link(inst, block, next),
                Undo::BlockLinked(block) => self.unlink_block(block),
                Undo::BlockUnlinked(block, previous) => self.link_block(block, previous),
                Undo::Slot(slot, value) => self.write_slot(slot, value),
                Undo::Data(inst, data) => self.write_data(inst, data),
                Undo::Name(value, name) => self.write_name(value, name),
                Undo::Location(inst, location) => self.locations[inst] = location,
                Undo::Attachments(inst, span) => self.attachment_spans[inst] = span,
                Undo::Bundles(inst, shapes) => self.write_bundles(inst, shapes),
                Undo::Records(owner, list) => self.write_records(owner, list),
                Undo::Record(id, record) => self.write_record(id, *record),
                Undo::RecordLink(record, next) => self.write_record_link(record, next),
                Undo::RecordErased(record, is_erased) => self.write_record_erased(record, is_erased),
            }
        }
        self.journal = mark.position.map(|_| journal);
        self.deferred_edits.truncate(mark.deferred_edit_count);
        self.names.last_suffix = mark.name_suffix;
    }
}
