//! Queries on the scope chains of debug info.

use ir_core::NodeKind::*;
use ir_core::di::*;
use ir_core::{Md, Module, Node};

/// Returns the parent of `scope` if it is a lexical block.
fn get_parent_scope(module: &Module, scope: Md) -> Option<Md> {
    let is_block = |node: &Node<'_>| matches!(node.kind(), LexicalBlock | LexicalBlockFile);
    module.node(scope).filter(is_block).map(|block| block.get(lexical_block::SCOPE))
}

/// Returns the scope of `entity`: a variable, label, import, type or `DIGlobalVariableExpression`.
pub(super) fn get_scope(module: &Module, entity: Md) -> Md {
    module.node(entity).map_or_default(|node| match node.kind() {
        LocalVariable => node.get(local_variable::SCOPE),
        GlobalVariableExpression => module
            .node_of(GlobalVariable, node.get(global_variable_expression::VAR))
            .map_or_default(|variable| variable.get(global_variable::SCOPE)),
        _ => node.get_named("scope"),
    })
}

/// Whether the scope chain of `retained` ends in `subprogram`. `get_cached_result` may return the result for a distant
/// scope: each Rust `let` opens a scope, so walking the whole chain for each variable would take quadratic time.
pub(super) fn is_in_subprogram(
    module: &Module,
    retained: Md,
    subprogram: Node<'_>,
    mut get_cached_result: impl FnMut(Md) -> Option<bool>,
) -> bool {
    const MIN_CACHED_DISTANCE: usize = 16;
    let (mut scope, mut distance) = (get_scope(module, retained), 0);
    while let Some(outer) = get_parent_scope(module, scope) {
        if distance >= MIN_CACHED_DISTANCE
            && let Some(result) = get_cached_result(scope)
        {
            return result;
        }
        (scope, distance) = (outer, distance + 1);
    }
    module.node(scope).is_some_and(|owner| std::ptr::eq(owner.operands(), subprogram.operands()))
}
