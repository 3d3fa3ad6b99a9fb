//! The entries of the journal. While a mark is open, each primitive edit logs its inverse.

use super::name_table::NameRef;
use super::record_table::{DebugRecord, DebugRecordOwner, RecordId, RecordList};
use super::{BundleShape, Function, InstData, Span};
use crate::{Block, Inst, Md, Value};

#[derive(Clone)]
pub(super) enum Undo {
    Created(Inst),
    Erased(Inst),
    Linked(Inst),
    Unlinked(Inst, Block, Option<Inst>),
    BlockLinked(Block),
    BlockUnlinked(Block, Option<Block>),
    Slot(usize, Value),
    Data(Inst, InstData),
    Name(Value, NameRef),
    Location(Inst, Md),
    Attachments(Inst, Span),
    Bundles(Inst, Option<Box<[BundleShape]>>),
    Records(DebugRecordOwner, RecordList),
    Record(RecordId, Box<DebugRecord>),
    RecordLink(RecordId, Option<RecordId>),
    RecordErased(RecordId, bool),
}

impl Function {
    #[inline]
    pub(super) fn log(&mut self, undo: Undo) {
        if let Some(journal) = &mut self.journal {
            journal.push(undo);
        }
    }
}
