//! Downgrades the attachments, named metadata and debug info that LLVM 22 lacks or interprets differently.

use ir_core::di::subprogram;
use ir_core::{
    Attachment, AttrKind, Editor, EntityRef, Inst, LlvmVersion, Md, MdKind, Module, NodeKind, PassError, Place,
};
use smallvec::SmallVec;

use super::create_unsupported_error;
use crate::{flags, local_entities};

const SECTION_PROPERTIES: &str = "elf_section_properties";

/// Rejects `!elf_section_properties`, which is not a hint: LLVM 22 would ignore it and emit a different section.
pub(super) fn check_metadata(module: &Module) -> Result<(), PassError> {
    let kind: MdKind = module.md_kind(SECTION_PROPERTIES);
    match module.globals().find(|(_, global)| global.attachment(kind).is_some()) {
        Some((id, global)) => Err(create_unsupported_error(
            Place::Global(id),
            format_args!("'!{SECTION_PROPERTIES}' on '@{}'", global.name().escape_ascii()),
        )),
        None => Ok(()),
    }
}

/// Returns the attachment kinds that are hints and that LLVM 22 lacks or, like `!callee_type`, has in another format.
pub(super) fn get_dropped_kinds(module: &Module) -> Vec<MdKind> {
    MdKind::FIXED_SINCE_23.iter().map(|name| module.md_kind(name)).chain([MdKind::CALLEE_TYPE]).collect()
}

/// Removes `dropped_kinds` from the instructions of a function, and `!dereferenceable` unless it frees no memory.
pub(super) fn drop_attachments(editor: &mut Editor<'_>, dropped_kinds: &[MdKind]) {
    let may_free = !editor.function_attributes().has(AttrKind::NoFree);
    let is_dropped = |attachment: &Attachment| match attachment.kind {
        MdKind::DEREFERENCEABLE | MdKind::DEREFERENCEABLE_OR_NULL => may_free,
        kind => dropped_kinds.contains(&kind),
    };
    if !editor.attachment_pool().iter().any(is_dropped) {
        return;
    }
    for inst in (0..editor.inst_id_bound()).map(Inst::new) {
        if editor.attachments(inst).iter().any(is_dropped) {
            let kept: SmallVec<Attachment, 8> =
                editor.attachments(inst).iter().copied().filter(|attachment| !is_dropped(attachment)).collect();
            editor.set_attachments(inst, &kept);
        }
    }
}

/// Converts the attachments of globals, the named metadata and the debug info.
pub(super) fn downgrade_metadata(module: &mut Module, dropped_kinds: &[MdKind]) {
    for id in module.globals().map(|(id, _)| id).collect::<Vec<_>>() {
        module.global_mut(id).attachments.retain(|attachment| !dropped_kinds.contains(&attachment.kind));
    }
    flags::map_named_nodes(module, "cfi.functions", |module, entry| match module.md_operands(entry) {
        operands if flags::has_cfi_guid(module, entry) => module.md_tuple(&[&operands[..2], &operands[3..]].concat()),
        _ => entry,
    });

    let (mut with_new_fields, mut with_local_entities): (Vec<Md>, Vec<Md>) = Default::default();
    for (md, node) in module.nodes() {
        if node.kind() == NodeKind::Subprogram {
            let mut retained = module.md_operands(node.get(subprogram::RETAINED_NODES)).iter();
            with_local_entities
                .extend(retained.any(|&entity| local_entities::is_retained_since_23(module, entity)).then_some(md));
        } else if node.get_fields_newer_than(LlvmVersion::V22).next().is_some() {
            with_new_fields.push(md);
        }
    }
    local_entities::sort_subprograms(module, &mut with_local_entities);
    let mut has_changed_uniqued = local_entities::move_to_units(module, &with_local_entities);
    for md in with_new_fields {
        let Some(node) = module.node(md) else { continue };
        let mut cleared = node.to_buf();
        for field in node.get_fields_newer_than(LlvmVersion::V22) {
            if field.ty.is_operand() {
                cleared.set(field, Md::NULL)
            } else {
                cleared.set_int(field, field.default)
            };
        }
        has_changed_uniqued |= !node.is_distinct();
        module.replace_node(md, &cleared);
    }
    if has_changed_uniqued {
        module.unique_nodes();
    }
}
