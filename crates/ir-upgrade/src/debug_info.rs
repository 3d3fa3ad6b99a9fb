//! Strips debug info.

use hashbrown::HashMap;
use ir_core::di::subprogram;
use ir_core::limits::MAX_NESTING;
use ir_core::{Attachment, GlobalId, Inst, Md, MdKind, Module, Node, NodeBuf, NodeKind};

use crate::attachments;

/// The only `Debug Info Version` that LLVM 22 reads.
const DEBUG_INFO_VERSION: u64 = 3;

/// Strips debug info of an unsupported version. Returns a warning if `module` had any.
pub(crate) fn strip_if_outdated(module: &mut Module) -> Option<String> {
    let version = module.flag("Debug Info Version").and_then(|flag| module.md_as_u64(flag));
    (version != Some(DEBUG_INFO_VERSION) && strip_debug_info(module)).then(|| match version {
        Some(version) => format!("removed the debug info, which has version {version} and not {DEBUG_INFO_VERSION}"),
        None => "removed the debug info, because the module has no \"Debug Info Version\" flag".to_owned(),
    })
}

/// Removes all debug info from `module`: locations, debug records, and the metadata that only they use.
/// Returns whether there was any.
pub fn strip_debug_info(module: &mut Module) -> bool {
    let named_count = module.named_metadata.len();
    module.named_metadata.retain(|named| !named.name.starts_with(b"llvm.dbg.") && *named.name != *b"llvm.gcov");
    let has_debug_info = |id: GlobalId| {
        module.global(id).attachment(MdKind::DBG).is_some()
            || module.body(id).is_some_and(|body| body.has_records() || body.has_locations())
    };
    let globals_with_debug_info: Vec<GlobalId> =
        module.globals().map(|(id, _)| id).filter(|&id| has_debug_info(id)).collect();
    let mut insts: Vec<Inst> = Vec::new();
    for &id in &globals_with_debug_info {
        module.global_mut(id).attachments.retain(|attachment| attachment.kind != MdKind::DBG);
        let Some(body) = module.body_mut(id) else { continue };
        insts.extend(body.insts_since(0));
        for inst in insts.drain(..) {
            body.set_location(inst, Md::NULL);
            body.clear_records(inst);
        }
    }
    strip_attachments(module) | !globals_with_debug_info.is_empty() | (module.named_metadata.len() < named_count)
}

/// Whether `node` is a `DISubprogram` without a type, which LLVM 23 rejects.
pub(crate) fn is_untyped_subprogram(node: Node<'_>) -> bool {
    node.kind() == NodeKind::Subprogram && node.get(subprogram::TYPE).is_null()
}

fn strip_attachments(module: &mut Module) -> bool {
    let has_locations = module.nodes().any(|(_, node)| node.kind() == NodeKind::Location);
    let is_affected = |module: &Module, Attachment { kind, .. }| match kind {
        MdKind::LOOP => has_locations,
        _ => {
            kind == MdKind::DI_ASSIGN_ID
                || kind.fixed_number().is_none() && module.md_kind_name(kind) == b"heapallocsite"
        }
    };
    let mut stripped = HashMap::new();
    attachments::replace_matching(module, is_affected, |module, Attachment { kind, node }| match kind {
        MdKind::LOOP => strip_locations(module, node, &mut stripped, 0).unwrap_or(Md::NULL),
        _ => Md::NULL,
    })
}

/// Returns the loop metadata `md` without its `DILocation`s, or `None` if it has no other operands. `cache` holds the
/// result for each visited node.
fn strip_locations(module: &mut Module, md: Md, cache: &mut HashMap<Md, Option<Md>>, depth: u32) -> Option<Md> {
    if let Some(&cached) = cache.get(&md) {
        return cached;
    }
    let (old, is_distinct) = match module.node(md) {
        Some(node) if node.kind() == NodeKind::Location => return None,
        Some(node) if node.kind() == NodeKind::Tuple && depth < MAX_NESTING => {
            (node.operands().to_vec(), node.is_distinct())
        }
        _ => return Some(md),
    };
    cache.insert(md, Some(md));
    let kept: Vec<Md> = old.iter().filter_map(|&operand| strip_locations(module, operand, cache, depth + 1)).collect();
    let new = match kept[..] {
        _ if kept == old => Some(md),
        _ if kept.iter().all(|&operand| operand == md) => None,
        _ => Some(rebuild_tuple(module, md, &kept, is_distinct)),
    };
    cache.insert(md, new);
    new
}

/// Creates a tuple of `operands`. If `is_distinct`, references to `old` become self-references.
fn rebuild_tuple(module: &mut Module, old: Md, operands: &[Md], is_distinct: bool) -> Md {
    let mut node = NodeBuf::tuple(operands);
    let new = module.make_node(node.set_distinct(is_distinct));
    if is_distinct {
        node.operands_mut().iter_mut().filter(|operand| **operand == old).for_each(|operand| *operand = new);
        module.replace_node(new, &node);
    }
    new
}
