//! Merging the flags, attributes and metadata of two instructions, when one takes over the users of the other.

use ir_core::{Access, AttrKind, AttrList, AttrSlot, CallSite, Editor, Inst, Md, MdKind, Op};

use crate::speculation::{get_hoistable_metadata, get_poison_generating_kinds};

/// Weakens `kept`, which does not move, so that it is poison only where `replaced` is. Both compute the same value
/// from equal operands, or are loads of overlapping memory.
#[doc(alias("patchReplacementInstruction", "combineMetadataForCSE", "andIRFlags"))]
pub fn merge_for_replacement(editor: &mut Editor<'_>, kept: Inst, replaced: Inst) {
    if !editor.flags(replaced).contains(editor.flags(kept)) {
        let flags = editor.flags(kept) & editor.flags(replaced);
        editor.set_flags(kept, flags);
    }
    intersect_call_attributes(editor, kept, replaced);
    if editor.attachments(kept).is_empty() {
        return;
    }
    // With `!noundef`, a violation is undefined behaviour at `kept`, whoever uses the result.
    let may_be_poison: bool = editor.attachment(kept, MdKind::NOUNDEF).is_none();
    let poison_kinds = get_poison_generating_kinds(editor.module).into_iter().filter(|_| may_be_poison);
    let is_same_type: bool = editor.result_type(kept) == editor.result_type(replaced);
    for kind in poison_kinds.chain([MdKind::FPMATH]) {
        if !is_same_type || editor.attachment(kept, kind) != editor.attachment(replaced, kind) {
            editor.set_attachment(kept, kind, Md::NULL);
        }
    }
}

fn intersect_call_attributes(editor: &mut Editor<'_>, kept: Inst, replaced: Inst) {
    use AttrKind::{Align, ByVal, NoFpClass, NonNull, Range};
    let (module, Some(call), Some(other)) = (editor.module, editor.call(kept), editor.op(replaced).call_site()) else {
        return;
    };
    if call.site.attributes == other.attributes {
        return;
    }
    let slots = (0..call.args.len()).map(AttrSlot::Param).chain([AttrSlot::Result]);
    let attributes: AttrList = slots.fold(call.site.attributes, |list, slot| {
        // With `byval`, `align` is part of the ABI.
        let is_by_value: bool = module.attributes_at(list, slot).has(ByVal);
        module.without_attributes(list, slot, |attribute| {
            matches!(attribute.kind(), Some(Align | NoFpClass | NonNull | Range))
                && !is_by_value
                && !module.attributes_at(other.attributes, slot).all.contains(&attribute)
        })
    });
    let op: Op = editor.op(kept).with_call_site(CallSite { attributes, ..call.site });
    editor.set_op(kept, op);
}

/// Weakens the load `kept`, which moves to a point where it also serves the identical load `other`. `is_speculated`
/// is true unless one of them executes after that point on every path.
pub fn merge_for_hoisting(editor: &mut Editor<'_>, kept: Inst, other: Inst, is_speculated: bool) {
    let mut attachments = get_hoistable_metadata(editor, other, is_speculated);
    attachments.retain(|attachment| editor.attachments(kept).contains(attachment));
    editor.set_attachments(kept, &attachments);
    let op: Op = editor.op(kept);
    if let Some((access, other_access)) = op.access().zip(editor.op(other).access()) {
        editor.set_op(kept, op.with_access(Access { align: access.align.min(other_access.align), ..access }));
    }
    if editor.location(kept) != editor.location(other) {
        editor.set_location(kept, Md::NULL);
    }
}
