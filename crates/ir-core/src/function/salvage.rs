//! Salvaging: rewriting the debug records of an erased instruction in terms of its operands.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::dwarf_program::{self, DwarfProgram, op};
use super::record_table::RecordId;
use super::{Assignment, DebugRecord, Editor, Function, MetadataOperand, RecordKind};
use crate::{EntityRef, Inst, Md, MetadataAsValue, NodeBuf, NodeKind, Value};

/// The maximum element count of a salvaged `DIExpression`.
const MAX_EXPRESSION_LENGTH: usize = 128;
/// The maximum value count of a salvaged `DIArgList`.
const MAX_LOCATION_OPERANDS: usize = 16;
/// The maximum number of salvages of one record. Without it, erasing a chain would take quadratic time.
const MAX_SALVAGES_PER_RECORD: u8 = 32;

/// Maps `metadata` operands to the records that hold them. Entries may be stale.
#[derive(Clone, Default)]
pub(super) struct RecordIndex {
    owners: HashMap<MetadataAsValue, SmallVec<RecordId, 1>>,
    /// How often each indexed record was salvaged.
    salvage_counts: Vec<u8>,
}

impl RecordIndex {
    fn insert(&mut self, id: RecordId, record: &DebugRecord) {
        for wrapped in record.value.into_iter().chain(record.assign.map(|assign| assign.address)) {
            let owners = self.owners.entry(wrapped).or_default();
            if owners.last() != Some(&id) {
                owners.push(id);
            }
        }
    }
}

/// What the location operand of a record describes.
#[derive(Clone, Copy, PartialEq)]
enum LocationKind {
    /// The variable's value, which may be computed from a `DIArgList`.
    Value,
    /// The variable's value, from a single operand.
    SingleValue,
    /// The variable's address.
    Address,
}

impl Function {
    /// Returns the records that may refer to `inst`, in creation order.
    fn find_debug_users(&mut self, inst: Inst) -> SmallVec<RecordId, 4> {
        let mut index = std::mem::take(&mut self.caches().record_index);
        for id in (index.salvage_counts.len()..self.records.pool.len()).map(RecordId::new) {
            index.insert(id, &self.records.pool[id].record);
        }
        index.salvage_counts.resize(self.records.pool.len(), 0);
        let owners = self.use_slots(inst.into(), true).filter_map(|slot| index.owners.get(&self.find_wrapped(slot)));
        let mut users: SmallVec<RecordId, 4> =
            owners.flatten().copied().filter(|&id| !self.records.pool[id].is_erased).collect();
        users.sort_unstable_by_key(|id| id.index());
        users.dedup();
        self.caches().record_index = index;
        users
    }
}

impl Editor<'_> {
    /// Rewrites the debug records that name `inst` to compute its result from its operands. A record is unchanged if
    /// DWARF cannot express the operation, or if it would exceed a size limit. [`Editor::erase`] calls this.
    pub fn salvage_debug_records(&mut self, inst: Inst) {
        if !self.has_records() || !self.is_used_by_metadata(inst) {
            return;
        }
        let Some(program) = dwarf_program::translate_inst(self, inst) else { return };
        for id in self.find_debug_users(inst) {
            let old = self.records.pool[id].record;
            if self.caches().record_index.salvage_counts[id.index()] == MAX_SALVAGES_PER_RECORD {
                continue;
            }
            let new = self.salvage_record(old, inst, &program);
            if new != old {
                self.write_record(id, new);
                let index = &mut self.caches().record_index;
                index.salvage_counts[id.index()] += 1;
                index.insert(id, &new);
            }
        }
    }

    /// Returns the `#dbg_declare` records whose address is `alloca`, in the order of their creation.
    pub fn find_declares(&mut self, alloca: Inst) -> SmallVec<DebugRecord, 1> {
        self.find_declare_ids(alloca).into_iter().map(|id| self.records.pool[id].record).collect()
    }

    /// Erases the records that [`Editor::find_declares`] returns.
    pub fn erase_declares(&mut self, alloca: Inst) {
        self.find_declare_ids(alloca).into_iter().for_each(|id| self.write_record_erased(id, true));
    }

    fn find_declare_ids(&mut self, alloca: Inst) -> SmallVec<RecordId, 4> {
        if !self.has_records() {
            return SmallVec::new();
        }
        let mut ids = self.find_debug_users(alloca);
        ids.retain(|id| {
            let record: &DebugRecord = &self.records.pool[*id].record;
            record.kind == RecordKind::Declare
                && record
                    .value
                    .is_some_and(|value| self.get_metadata_operand(value) == MetadataOperand::Value(alloca.into()))
        });
        ids
    }

    fn salvage_record(&mut self, mut record: DebugRecord, inst: Inst, program: &DwarfProgram) -> DebugRecord {
        let kind = match record.kind {
            RecordKind::Declare => LocationKind::Address,
            RecordKind::DeclareValue => LocationKind::SingleValue,
            _ => LocationKind::Value,
        };
        if let Some(value) = record.value
            && let Some((value, expression)) = self.salvage_location(value, record.expression, kind, inst, program)
        {
            (record.value, record.expression) = (Some(value), expression);
        }
        if let Some(assign) = record.assign
            && let Some((address, expression)) =
                self.salvage_location(assign.address, assign.expression, LocationKind::Address, inst, program)
        {
            record.assign = Some(Assignment { address, expression, ..assign });
        }
        record
    }

    /// Returns `location` and `expression` with `program` in place of each use of `inst`.
    fn salvage_location(
        &mut self,
        location: MetadataAsValue,
        expression: Md,
        kind: LocationKind,
        inst: Inst,
        program: &DwarfProgram,
    ) -> Option<(MetadataAsValue, Md)> {
        let expression = self.module.node_of(NodeKind::Expression, expression)?;
        let (old_values, was_list): (SmallVec<Value, 4>, _) = match self.get_metadata_operand(location) {
            MetadataOperand::Value(value) => (SmallVec::from([value]), false),
            MetadataOperand::ArgList(values) if values.len() <= MAX_LOCATION_OPERANDS => (values.into(), true),
            _ => return None,
        };
        if !old_values.contains(&inst.into()) || expression.expression().len() > MAX_EXPRESSION_LENGTH {
            return None;
        }
        let (operations, base_type) = (expression.operations(), self.ty(program.base));
        let has_code = |code| operations.clone().any(|found| found.code == code);
        // Without `DW_OP_stack_value`, an expression that computes anything yields the address of the variable.
        let is_direct = operations.clone().all(|found| matches!(found.code, op::FRAGMENT | op::TAG_OFFSET | op::ARG));
        let has_stack_value = has_code(op::STACK_VALUE);
        let allows_list = kind == LocationKind::Value && (is_direct || has_stack_value);
        if has_code(op::ENTRY_VALUE)
            || has_code(op::IMPLICIT_POINTER)
            || !program.extra_operands.is_empty() && !allows_list
            || kind == LocationKind::Address && !base_type.is_ptr() && !base_type.is_int()
        {
            return None;
        }

        let mut values: SmallVec<Value, 4> =
            old_values.iter().map(|&value| if value == inst.into() { program.base } else { value }).collect();
        let first_extra_index = values.len() as u64;
        values.extend_from_slice_copy(&program.extra_operands);
        let is_list = was_list || values.len() > 1;
        let mut writer = dwarf_program::ExpressionWriter::default();
        if !has_code(op::ARG) {
            if is_list {
                writer.push(op::ARG, &[0]);
            }
            writer.push_program(program, first_extra_index);
        }
        for operation in operations.clone().filter(|found| found.code != op::FRAGMENT) {
            writer.push(operation.code, operation.arguments());
            if let (op::ARG, &[index]) = (operation.code, operation.arguments())
                && old_values.get(index as usize) == Some(&inst.into())
            {
                writer.push_program(program, first_extra_index);
            }
        }
        if kind != LocationKind::Address && is_direct && !program.is_identity() {
            writer.push(op::STACK_VALUE, &[]);
        }
        if let Some(fragment) = operations.clone().find(|found| found.code == op::FRAGMENT) {
            writer.push(op::FRAGMENT, fragment.arguments());
        }
        if values.len() > MAX_LOCATION_OPERANDS || writer.elements().len() > MAX_EXPRESSION_LENGTH {
            return None;
        }
        let location = self.create_metadata_operand(if is_list {
            MetadataOperand::ArgList(&values)
        } else {
            MetadataOperand::Value(values[0])
        });
        Some((location, self.module.make_node(&NodeBuf::expression(writer.elements()))))
    }
}
