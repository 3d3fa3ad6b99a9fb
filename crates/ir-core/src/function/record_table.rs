//! The storage of debug records. They form a linked list on the instruction that they precede, or on the end of a
//! block that has no terminator yet.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};

use super::side_table::SideTable;
use crate::{Block, Inst, Md, MetadataAsValue};

keyword_enum! {
    /// The kind of a debug record.
    pub enum RecordKind {
        Value = "dbg_value", Declare = "dbg_declare", DeclareValue = "dbg_declare_value",
        Assign = "dbg_assign", Label = "dbg_label",
    }
}

/// A `#dbg_...` line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DebugRecord {
    /// Its kind.
    pub kind: RecordKind,
    /// The location operand of the variable; `None` for a label.
    pub value: Option<MetadataAsValue>,
    /// The variable or the label.
    pub variable: Md,
    /// The expression; null for a label.
    pub expression: Md,
    /// The additional operands of a `#dbg_assign`.
    pub assign: Option<Assignment>,
    /// The source location.
    pub location: Md,
}

/// The operands that only `#dbg_assign` has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assignment {
    /// The `DIAssignID`.
    pub id: Md,
    /// The address that is stored to.
    pub address: MetadataAsValue,
    /// The expression on the address.
    pub expression: Md,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct RecordId(u32);
entity_impl!(RecordId);

#[derive(Clone, Copy)]
pub(super) struct RecordNode {
    pub(super) record: DebugRecord,
    pub(super) next: PackedOption<RecordId>,
    /// An erased record may still be in a list, because it has no link to its predecessor or its owner.
    pub(super) is_erased: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct RecordList {
    pub(super) first: PackedOption<RecordId>,
    pub(super) last: PackedOption<RecordId>,
}

#[derive(Clone, Copy)]
pub(super) enum DebugRecordOwner {
    Inst(Inst),
    End(Block),
}

#[derive(Clone, Default)]
pub(super) struct Records {
    pub(super) pool: PrimaryMap<RecordId, RecordNode>,
    pub(super) before: SideTable<Inst, RecordList>,
    pub(super) trailing: SideTable<Block, RecordList>,
}

impl Records {
    pub(super) fn clear(&mut self) {
        self.pool.clear();
        self.before.clear();
        self.trailing.clear();
    }

    #[inline]
    pub(super) fn list(&self, owner: DebugRecordOwner) -> RecordList {
        match owner {
            DebugRecordOwner::Inst(inst) => self.before[inst],
            DebugRecordOwner::End(block) => self.trailing[block],
        }
    }
}
