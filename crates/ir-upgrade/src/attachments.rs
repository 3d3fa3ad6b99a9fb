//! Upgrades legacy metadata attachments of instructions.

use hashbrown::HashMap;
use ir_core::{Attachment, GlobalId, Inst, Md, MdKind, Module, Type};

/// Replaces each attachment that satisfies `is_legacy` with the result of `upgrade_node`, which is called once per kind
/// and node. A null result removes the attachment. Returns whether `module` changed.
pub(crate) fn replace_matching(
    module: &mut Module,
    is_legacy: impl Fn(&Module, Attachment) -> bool,
    mut upgrade_node: impl FnMut(&mut Module, Attachment) -> Md,
) -> bool {
    let mut legacy_attachments: Vec<(GlobalId, Inst, Attachment)> = Vec::new();
    for body in
        module.bodies().filter(|body| body.attachment_pool().iter().any(|&attachment| is_legacy(module, attachment)))
    {
        for inst in body.all_insts() {
            let old = body.attachments(inst).iter().filter(|&&attachment| is_legacy(module, attachment));
            legacy_attachments.extend(old.map(|&attachment| (body.id(), inst, attachment)));
        }
    }
    let (mut upgraded_nodes, mut changed) = (HashMap::new(), false);
    for (function, inst, old) in legacy_attachments {
        let node = *upgraded_nodes.entry((old.kind, old.node)).or_insert_with(|| upgrade_node(module, old));
        changed |= node != old.node;
        module.body_mut(function).into_iter().for_each(|body| body.set_attachment(inst, old.kind, node));
    }
    changed
}

/// Converts each scalar `!tbaa` type node to a struct-path access tag at offset zero.
pub(crate) fn upgrade_tbaa(module: &mut Module) {
    let is_scalar = |module: &Module, attachment: Attachment| {
        attachment.kind == MdKind::TBAA
            && matches!(module.md_operands(attachment.node), all @ [first, ..] if all.len() < 3 || !first.is_node())
    };
    replace_matching(module, is_scalar, |module, Attachment { node, .. }| {
        let offset = module.md_constant(module.zero(Type::I64));
        match *module.md_operands(node) {
            [name, parent, is_constant] => {
                let ty = module.md_tuple(&[name, parent]);
                module.md_tuple(&[ty, ty, offset, is_constant])
            }
            _ => module.md_tuple(&[node, node, offset]),
        }
    });
}

/// Renames the loop hints that have the legacy prefix `llvm.vectorizer.`.
pub(crate) fn upgrade_loop_hints(module: &mut Module) {
    fn get_legacy_name(module: &Module, hint: Md) -> Option<&[u8]> {
        module.md_as_bytes(*module.md_operands(hint).first()?)?.strip_prefix(b"llvm.vectorizer.")
    }
    let is_legacy = |module: &Module, Attachment { kind, node }| {
        kind == MdKind::LOOP && module.md_operands(node).iter().any(|&hint| get_legacy_name(module, hint).is_some())
    };
    replace_matching(module, is_legacy, |module, Attachment { node, .. }| {
        let rename_hint = |&hint: &Md| {
            let name = match get_legacy_name(module, hint) {
                None => return hint,
                Some(b"unroll") => module.md_string("llvm.loop.interleave.count"),
                Some(name) => module.md_string([b"llvm.loop.vectorize.", name].concat()),
            };
            module.md_tuple(&[&[name], &module.md_operands(hint)[1..]].concat())
        };
        module.md_tuple(&module.md_operands(node).iter().map(rename_hint).collect::<Vec<Md>>())
    });
}
