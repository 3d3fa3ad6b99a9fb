//! The rules for metadata nodes, which apply only to the nodes that are reachable from the module.
//!
//! Invalid nodes are rare, so all nodes are first scanned in parallel. Only if one fails does a serial traversal, in
//! LLVM's order, determine whether it is reachable and which error comes first.

use std::ops::Range;

use ir_core::{Function, GlobalKind, Md, MdKind, MetadataOperand, Module, Node, NodeKind, Place, RecordKind};

use super::bit_set::BitSet;
use super::values::md_as_int;
use super::{CheckResult, VerifierCache, VerifierDiagnostics, debug, locate_debug_info_error, locate_error, structure};

/// Checks the nodes at `indices`, reachable or not, and records in `diagnostics` whether any is invalid.
pub(super) fn scan_nodes(module: &Module, indices: Range<usize>, diagnostics: &mut VerifierDiagnostics) {
    for md in indices.map(|index| module.node_at(index)) {
        let Some(node) = module.node(md) else { continue };
        if structure::nodes::check_node(module, md, node).is_err() {
            diagnostics.has_malformed_metadata = true;
            diagnostics.has_suspect_metadata = true;
        } else if !diagnostics.has_suspect_metadata {
            diagnostics.has_suspect_metadata =
                check_tuple(module, node).is_err() || debug::check_node(module, node).is_err();
        }
    }
}

#[inline]
fn check_tuple(module: &Module, node: Node<'_>) -> CheckResult {
    const TRIP_COUNT: &[u8] = b"llvm.loop.estimated_trip_count";
    if node.kind() == NodeKind::Tuple
        && let [name, ref rest @ ..] = *node.operands()
        && module.md_as_bytes(name) == Some(TRIP_COUNT)
    {
        let is_valid = matches!(*rest, [count] if md_as_int(module, count).is_some_and(|count| count.bits() <= 32));
        ensure!(is_valid, "estimated trip count is invalid, expected exactly one integer of at most 32 bits");
    }
    Ok(())
}

fn has_location_operand(module: &Module, node: Node<'_>) -> bool {
    node.operands().iter().any(|&operand| module.node_of(NodeKind::Location, operand).is_some())
}

/// Whether `root`, or a tuple reachable from it, has a `DILocation` operand. Only `!dbg` and `!llvm.loop` may have one.
///
/// Each such node is reported once per `cache`, which is enough to trigger [`check_reachable`].
pub(super) fn may_reach_location(module: &Module, root: Md, cache: &mut VerifierCache) -> bool {
    let mut worklist: smallvec::SmallVec<Md, 16> = smallvec::SmallVec::from([root]);
    while let Some(md) = worklist.pop() {
        if let Some((index, node)) = module.node_index(md).zip(module.node(md))
            && matches!(node.kind(), NodeKind::Tuple | NodeKind::Location)
            && cache.nodes_scanned_for_locations.insert(index)
        {
            if has_location_operand(module, node) {
                return true;
            }
            worklist.extend_from_slice_copy(node.operands());
        }
    }
    false
}

/// Checks the nodes that are reachable from `module`, and records the errors in `diagnostics`.
pub(super) fn check_reachable(module: &Module, diagnostics: &mut VerifierDiagnostics) {
    let mut visitor = NodeVisitor { module, diagnostics, seen: BitSet::default(), worklist: Vec::new() };
    let (functions, others) = (module.globals().filter(|(_, global)| global.is_function()), module.globals());
    for (id, global) in functions {
        for attachment in &global.attachments {
            visitor.visit(attachment.node, attachment.kind == MdKind::DBG || global.is_declaration());
        }
        module.body(id).into_iter().for_each(|body| visitor.visit_body(body));
    }
    for (_, global) in
        others.filter(|(_, global)| matches!(global.kind, GlobalKind::Variable(_) | GlobalKind::IFunc(_)))
    {
        let is_checked = |kind| kind == MdKind::DBG || matches!(global.kind, GlobalKind::IFunc(_));
        global
            .attachments
            .iter()
            .filter(|attachment| is_checked(attachment.kind))
            .for_each(|attachment| visitor.visit(attachment.node, false));
    }
    module.named_metadata.iter().flat_map(|named| &named.nodes).for_each(|&node| visitor.visit(node, true));
}

struct NodeVisitor<'a> {
    module: &'a Module,
    diagnostics: &'a mut VerifierDiagnostics,
    seen: BitSet,
    worklist: Vec<Md>,
}

impl NodeVisitor<'_> {
    fn visit_body(&mut self, function: &Function) {
        for inst in function.all_insts() {
            // LLVM does not visit the nodes of a label record.
            for record in function.records(inst).filter(|record| record.kind != RecordKind::Label) {
                let assign = record.assign.iter().flat_map(|assign| [assign.id, assign.expression]);
                [record.variable, record.expression].into_iter().chain(assign).for_each(|md| self.visit(md, false));
                self.visit(record.location, true);
            }
            for wrapped in function.operands(inst).iter().filter_map(|operand| operand.as_wrapped()) {
                if let MetadataOperand::Md(md) = function.get_metadata_operand(wrapped) {
                    self.visit(md, false);
                }
            }
            self.visit(function.location(inst), true);
            function
                .attachments(inst)
                .iter()
                .for_each(|attachment| self.visit(attachment.node, attachment.kind == MdKind::LOOP));
        }
    }

    fn visit(&mut self, root: Md, allows_locations: bool) {
        let module = self.module;
        self.worklist.push(root);
        while let Some(md) = self.worklist.pop() {
            let Some((index, node)) = module.node_index(md).zip(module.node(md)) else { continue };
            if self.seen.insert(index) {
                self.diagnostics.record(check_tuple(module, node).map_err(locate_error(Place::Node(md))));
                let check = || -> CheckResult {
                    debug::check_node(module, node)?;
                    ensure!(
                        allows_locations || !has_location_operand(module, node),
                        "has a DILocation operand, which is valid only in !dbg and !llvm.loop"
                    );
                    Ok(())
                };
                self.diagnostics.record(check().map_err(locate_debug_info_error(Place::Node(md))));
                self.worklist.extend(node.operands().iter().rev());
            }
        }
    }
}
