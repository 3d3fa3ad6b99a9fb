//! The rules that relate a `DIExpression` to its variable.

use ir_core::di::{basic_type, derived_type, local_variable};
use ir_core::limits::MAX_NESTING;
use ir_core::{DwarfSet, Module, Node, NodeKind};

use super::classes::TYPE;
use crate::verify::CheckResult;

const fn get_opcode(name: &str) -> u64 {
    DwarfSet::Operation.named(name)
}

const FRAGMENT: u64 = get_opcode("DW_OP_LLVM_fragment");
const ENTRY_VALUE: u64 = get_opcode("DW_OP_LLVM_entry_value");
const ARG: u64 = get_opcode("DW_OP_LLVM_arg");

pub(super) fn is_entry_value(expression: Node<'_>) -> bool {
    let first = if expression.expression().take(2).eq([ARG, 0]) { 2 } else { 0 };
    expression.expression().nth(first) == Some(ENTRY_VALUE)
}

/// Checks that the fragment in `expression`, if any, is a proper part of `variable`.
pub(super) fn check_fragment(module: &Module, variable: Node<'_>, expression: Node<'_>) -> CheckResult {
    const ARTIFICIAL: u64 = DwarfSet::DiFlag.named("DIFlagArtificial");
    let is_artificial =
        variable.kind() == NodeKind::LocalVariable && variable.int(local_variable::FLAGS) & ARTIFICIAL != 0;
    if let Some(fragment) = expression.operations().find(|operation| operation.code == FRAGMENT && !is_artificial)
        && let [offset, size] = *fragment.arguments()
        && let Some(variable_size) = find_variable_size(module, variable)
    {
        ensure!(
            offset.wrapping_add(size) <= variable_size,
            "fragment of {size} bits at offset {offset} exceeds the variable size of {variable_size} bits"
        );
        ensure!(
            size != variable_size,
            "fragment of {size} bits covers the entire variable, expected a smaller fragment or none"
        );
    }
    Ok(())
}

/// Returns the size of `variable` in bits. All variable kinds share one type field, and all type kinds one size field.
pub fn find_variable_size(module: &Module, variable: Node<'_>) -> Option<u64> {
    let get_base_type =
        |ty: &Node<'_>| module.node((ty.kind() == NodeKind::DerivedType).then(|| ty.get(derived_type::BASE_TYPE))?);
    let types = std::iter::successors(module.node(variable.get(local_variable::TYPE)), get_base_type)
        .take(MAX_NESTING as usize);
    types
        .filter(|ty| TYPE.contains_kind(ty.kind()))
        .find_map(|ty| module.md_as_u64(ty.get(basic_type::SIZE)).filter(|&size| size > 0))
}
