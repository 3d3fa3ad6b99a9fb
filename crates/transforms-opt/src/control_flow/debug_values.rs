//! Keeps debug records correct when their block is removed or duplicated.

use ir_core::{Block, DebugRecord, Editor, Inst, MetadataAsValue, MetadataOperand, RecordKind, Value};
use smallvec::SmallVec;

/// How many records at the start of a block are searched for one that already describes a variable.
const MAX_SEARCHED_RECORDS: usize = 64;

/// A copy of `operand` in which `map` has replaced each value.
pub(super) fn map_operand(
    editor: &mut Editor<'_>,
    operand: MetadataAsValue,
    map: impl Fn(Value) -> Value,
) -> MetadataAsValue {
    match editor.get_metadata_operand(operand) {
        MetadataOperand::Md(_) => operand,
        MetadataOperand::Value(value) => editor.create_metadata_operand(MetadataOperand::Value(map(value))),
        MetadataOperand::ArgList(values) => {
            let values: SmallVec<Value, 4> = values.iter().copied().map(map).collect();
            editor.create_metadata_operand(MetadataOperand::ArgList(&values))
        }
    }
}

/// Removes the records of `block`, whose edges are about to disappear. The variables that they assign become unknown
/// at the start of `successors`, where an older value would be stale. Declarations move to the first successor.
pub(super) fn invalidate_records(editor: &mut Editor<'_>, block: Block, successors: &[Block]) {
    if !editor.has_records() {
        return;
    }
    let unknown: Value = editor.module.poison(ir_core::Type::I1);
    let starts: SmallVec<Inst, 2> = successors.iter().filter_map(|&to| editor.first_non_phi(to)).collect();
    for inst in editor.insts(block).collect::<SmallVec<Inst, 8>>() {
        let records: SmallVec<DebugRecord, 4> = editor.records(inst).copied().collect();
        editor.clear_records(inst);
        for record in records {
            match record.kind {
                RecordKind::Label => {}
                RecordKind::Declare | RecordKind::DeclareValue => {
                    starts.iter().take(1).for_each(|&start| editor.prepend_record(start, record));
                }
                RecordKind::Value | RecordKind::Assign => {
                    let get_key = |record: &DebugRecord| (record.variable, record.expression, record.location);
                    for &start in &starts {
                        if !editor
                            .records(start)
                            .take(MAX_SEARCHED_RECORDS)
                            .any(|other| get_key(other) == get_key(&record))
                        {
                            let value = record.value.map(|value| map_operand(editor, value, |_| unknown));
                            editor.prepend_record(
                                start,
                                DebugRecord { kind: RecordKind::Value, value, assign: None, ..record },
                            );
                        }
                    }
                }
            }
        }
    }
}

/// Appends to the unfinished block `destination` a copy of the records of `inst`, with values replaced by `map`.
pub(super) fn copy_records(editor: &mut Editor<'_>, inst: Inst, destination: Block, map: impl Fn(Value) -> Value) {
    for mut record in editor.records(inst).copied().collect::<SmallVec<DebugRecord, 4>>() {
        record.value = record.value.map(|value| map_operand(editor, value, &map));
        if let Some(assign) = &mut record.assign {
            assign.address = map_operand(editor, assign.address, &map);
        }
        editor.append_record(destination, record);
    }
}

/// The `metadata` operands of the records in the first `max_inst_count` instructions of `block`.
pub(super) fn iter_record_operands(
    editor: &Editor<'_>,
    block: Block,
    max_inst_count: usize,
) -> impl Iterator<Item = MetadataAsValue> {
    let records = editor.insts(block).take(max_inst_count).flat_map(|inst| editor.records(inst));
    records.flat_map(|record| record.value.into_iter().chain(record.assign.map(|assign| assign.address)))
}
