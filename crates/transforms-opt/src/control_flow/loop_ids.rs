//! Carries `!llvm.loop` over when two terminators are combined. With debug info, a loop without properties also has an
//! ID, which holds only source locations and must not prevent a transformation.

use ir_core::{Editor, Inst, Md, MdKind, NodeKind};

/// The loop ID of `terminator`, if it has a property other than a source location.
fn get_id_with_properties(editor: &Editor<'_>, terminator: Inst) -> Option<Md> {
    let is_property = |&operand: &Md| editor.module.node_of(NodeKind::Location, operand).is_none();
    editor
        .attachment(terminator, MdKind::LOOP)
        .filter(|&id| editor.module.md_operands(id).iter().skip(1).any(is_property))
}

/// Whether combining `first` and `second` would lose the properties of a loop.
pub(super) fn have_conflicting_loop_ids(editor: &Editor<'_>, first: Inst, second: Inst) -> bool {
    get_id_with_properties(editor, first).zip(get_id_with_properties(editor, second)).is_some_and(|(a, b)| a != b)
}

/// Copies the loop ID of `from` to `to`, which takes over its edges, unless `to` has one with properties.
pub(super) fn transfer_loop_id(editor: &mut Editor<'_>, from: Inst, to: Inst) {
    if get_id_with_properties(editor, to).is_none() {
        editor.copy_attachments(from, to, &[MdKind::LOOP]);
    }
}
