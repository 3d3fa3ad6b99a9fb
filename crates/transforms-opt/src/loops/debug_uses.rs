//! Keeps debug records correct where a loop pass changes which value reaches them.

use hashbrown::HashSet;
use ir_analysis::FunctionAnalyses;
use ir_core::{DebugRecord, Editor, Inst, MetadataAsValue, MetadataOperand, Value};
use smallvec::SmallVec;

/// Replaces each of `definitions` by poison in the debug records outside its innermost loop. A pass calls it when
/// paths to the exits bypass the definitions, so that they no longer hold the value of the last iteration.
pub(super) fn poison_debug_uses_outside_loops(
    editor: &mut Editor<'_>,
    analyses: &FunctionAnalyses,
    definitions: &[Inst],
) {
    if !editor.has_records() {
        return;
    }
    let is_described = |&inst: &Inst| !editor.is_erased(inst) && editor.is_used_by_metadata(inst);
    let definitions: HashSet<Inst> = definitions.iter().copied().filter(is_described).collect();
    if definitions.is_empty() {
        return;
    }
    let loops = analyses.loops(editor);
    for inst in editor.all_insts().collect::<Vec<Inst>>() {
        let is_stale = |editor: &Editor<'_>, value: Value| {
            value.as_inst().filter(|definition| definitions.contains(definition)).is_some_and(|definition| {
                let owner = loops.find_innermost_loop(editor.block_of(definition));
                owner.is_none_or(|owner| !loops.contains(owner, editor.block_of(inst)))
            })
        };
        let has_stale_value = |editor: &Editor<'_>, operand: MetadataAsValue| match editor.get_metadata_operand(operand)
        {
            MetadataOperand::Md(_) => false,
            MetadataOperand::Value(value) => is_stale(editor, value),
            MetadataOperand::ArgList(values) => values.iter().any(|&value| is_stale(editor, value)),
        };
        if editor.records(inst).filter_map(|record| record.value).any(|operand| has_stale_value(editor, operand)) {
            let records: SmallVec<DebugRecord, 4> = editor.records(inst).copied().collect();
            editor.clear_records(inst);
            for mut record in records {
                if let Some(operand) = record.value.filter(|&operand| has_stale_value(editor, operand)) {
                    record.value = Some(create_poison_operand(editor, operand));
                }
                editor.add_record(inst, record);
            }
        }
    }
}

/// A location operand of the same shape as `operand`, whose values are poison.
pub(super) fn create_poison_operand(editor: &mut Editor<'_>, operand: MetadataAsValue) -> MetadataAsValue {
    let get_poison = |value: Value| editor.module.poison(editor.ty(value));
    match editor.get_metadata_operand(operand) {
        MetadataOperand::Md(_) => operand,
        MetadataOperand::Value(value) => {
            let poison: Value = get_poison(value);
            editor.create_metadata_operand(MetadataOperand::Value(poison))
        }
        MetadataOperand::ArgList(values) => {
            let poisons: SmallVec<Value, 4> = values.iter().copied().map(get_poison).collect();
            editor.create_metadata_operand(MetadataOperand::ArgList(&poisons))
        }
    }
}
