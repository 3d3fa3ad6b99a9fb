//! Erasing instructions, and the operands that this leaves dead. [`Editor::erase`] salvages their debug records.

use ir_analysis::Query;
use ir_core::{Editor, Inst, Value};

/// Erases `inst`, and adds its operands to `worklist` because they may now be dead.
pub fn erase_and_queue_operands(editor: &mut Editor<'_>, inst: Inst, worklist: &mut impl Extend<Inst>) {
    worklist.extend(editor.operands(inst).iter().filter_map(|operand| operand.as_inst()));
    editor.erase(inst);
}

/// Replaces `inst` by `value` and erases it. Adds its users, which may now simplify, and its operands to `worklist`.
pub fn replace_and_queue_neighbors(
    editor: &mut Editor<'_>,
    inst: Inst,
    value: Value,
    worklist: &mut impl Extend<Inst>,
) {
    worklist.extend(editor.users(inst));
    editor.replace_all_uses_with(inst, value);
    erase_and_queue_operands(editor, inst, worklist);
}

/// Drains `worklist`, and erases each trivially dead entry and the operands that become so. Returns their number.
#[doc(alias = "RecursivelyDeleteTriviallyDeadInstructions")]
pub fn erase_dead_recursively(editor: &mut Editor<'_>, worklist: &mut Vec<Inst>) -> usize {
    let mut erased_count: usize = 0;
    while let Some(inst) = worklist.pop() {
        if !editor.is_erased(inst) && Query::of(editor).is_trivially_dead(inst) {
            erase_and_queue_operands(editor, inst, worklist);
            erased_count += 1;
        }
    }
    erased_count
}
