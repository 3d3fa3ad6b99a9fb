//! Checks that the operands of a metadata node exist, and that its fields match their schema.

use ir_core::di::{compile_unit, enumerator, file, location, subprogram};
use ir_core::{DwarfSet, Field, FieldType, Md, Module, Node, NodeKind};

use super::constants::check_constant_tree;
use crate::verify::ErrorMessage;
use crate::verify::bit_set::BitSet;
use crate::verify::display::display_metadata;
use crate::verify::references::{self, Reference};
use crate::verify::values::is_md_int;
use crate::verify::versions::{is_llvm_23_or_later, require_version};
use crate::verify::{CheckResult, VerifyResult};

/// Finds the first malformed node or constant in the metadata that the module uses. `has_malformed_node` is whether
/// [`check_node`] has rejected any node, used or not.
pub(in crate::verify) fn check_used_metadata(module: &Module, has_malformed_node: bool) -> VerifyResult {
    let mut constants = BitSet::default();
    if !has_malformed_node
        && module.metadata_constants().all(|value| check_constant_tree(module, value, &mut constants).is_ok())
    {
        return Ok(());
    }
    references::check_all(module, |reference| match reference {
        Reference::Metadata(md) if let Some(value) = module.md_as_constant(md) => {
            check_constant_tree(module, value, &mut constants)
        }
        Reference::Metadata(md) if let Some(node) = module.node(md) => check_node(module, md, node),
        _ => Ok(()),
    })
}

/// Checks `node`, which `md` refers to.
#[inline]
pub(in crate::verify) fn check_node(module: &Module, md: Md, node: Node<'_>) -> CheckResult {
    if !is_llvm_23_or_later(module)
        && let Some(field) = node.get_fields_newer_than(module.llvm_version()).next()
    {
        require_version(
            module,
            field.first_version,
            format_args!("the field '{}' of a {}", field.name, node.kind().keyword()),
        )?;
    }
    if module.is_node_from_reader(md) { Ok(()) } else { check_built_node(module, node) }
}

fn check_built_node(module: &Module, node: Node<'_>) -> CheckResult {
    let (kind, operands) = (node.kind(), node.operands());
    let is_defined = |&operand: &Md| !operand.is_node() || module.node(operand).is_some();
    if let Some(index) = operands.iter().position(|operand| !is_defined(operand)) {
        bail!("operand {index} of a metadata node is an undefined node");
    }
    if matches!(kind, NodeKind::Tuple | NodeKind::Expression) {
        return Ok(());
    }
    let (name, expected_count) = (kind.keyword(), kind.schema().operands);
    ensure!(
        operands.len() == expected_count || kind == NodeKind::Generic,
        "{name} has {} operands, expected {expected_count}",
        operands.len()
    );
    // The bitcode reader creates many locations, and only their scope can be invalid.
    if kind == NodeKind::Location && !node.get(location::SCOPE).is_null() {
        return Ok(());
    }
    let (mut result, mut set_count) = (Ok(()), 0);
    kind.for_each_field(
        #[cfg_attr(not(debug_assertions), inline(always))]
        |_, field| {
            if let Some(expected) = find_field_mismatch(module, node, field) {
                result = Err(format_field_error(module, node, field, expected));
            }
            let index = field.operand_index().filter(|_| field.ty != FieldType::OperandList);
            set_count += usize::from(index.is_some_and(|index| !operands[index].is_null()));
        },
    );
    result?;
    let non_null_count = operands[..expected_count].iter().filter(|operand| !operand.is_null()).count();
    ensure!(
        non_null_count == set_count,
        "{name} has {non_null_count} non-null operands, but only {set_count} belong to its fields"
    );
    check_related_fields(module, node)
}

#[cold]
fn format_field_error(module: &Module, node: Node<'_>, field: Field, expected: &str) -> ErrorMessage {
    let actual = if field.ty.is_operand() {
        display_metadata(module, node.get(field)).to_string()
    } else {
        node.int(field).to_string()
    };
    error_message!("field '{}' of a {} is {actual}, expected {expected}", field.name, node.kind().keyword())
}

/// Returns a description of the valid values of `field`, if its value in `node` is invalid.
#[cfg_attr(not(debug_assertions), inline(always))]
fn find_field_mismatch(module: &Module, node: Node<'_>, field: Field) -> Option<&'static str> {
    let (is_valid, expected) = match field.ty {
        FieldType::OperandList | FieldType::Bool | FieldType::Uint(_) | FieldType::Int | FieldType::Flags(_) => {
            return None;
        }
        FieldType::Named(_) | FieldType::OptionalUint => {
            (node.int(field) <= field.max() || node.int(field) == field.default, "a value in the range of its type")
        }
        _ if node.get(field).is_null() => (!(field.required && field.non_null), "a non-null value"),
        FieldType::String => {
            (node.get(field).as_string().is_some_and(|text| !text.is_empty()), "a nonempty string or null")
        }
        FieldType::OptionalString => (node.get(field).as_string().is_some(), "a string or null"),
        FieldType::Bound | FieldType::TypedBound if node.get(field).is_constant() => {
            (is_md_int(module, node.get(field)), "an integer, if it is a constant")
        }
        FieldType::BigInt => (is_md_int(module, node.get(field)), "an integer constant"),
        _ => return None,
    };
    (!is_valid).then_some(expected)
}

fn check_related_fields(module: &Module, node: Node<'_>) -> CheckResult {
    const DEFINITION: u64 = DwarfSet::SpFlag.named("DISPFlagDefinition");
    let (is_valid, rule) = match node.kind() {
        NodeKind::Enumerator => {
            (is_md_int(module, node.get(enumerator::VALUE)), "requires an integer constant in the field 'value'")
        }
        NodeKind::File => (
            (node.int(file::CHECKSUM_KIND) == 0) == node.get(file::CHECKSUM).is_null(),
            "requires both checksumkind and checksum, or neither",
        ),
        NodeKind::Subprogram if is_llvm_23_or_later(module) && node.get(subprogram::TYPE).is_null() => {
            (false, "requires a type in LLVM 23")
        }
        NodeKind::Subprogram => (
            node.is_distinct() || node.int(subprogram::SP_FLAGS) & DEFINITION == 0,
            "that is a definition must be distinct",
        ),
        NodeKind::CompileUnit if node.is_distinct() => {
            let has_name = node.int(compile_unit::SOURCE_LANGUAGE_NAME) != 0;
            let excluded = if has_name { compile_unit::LANGUAGE } else { compile_unit::SOURCE_LANGUAGE_VERSION };
            (node.int(excluded) == 0, "requires either a language, or a sourceLanguageName and its version")
        }
        NodeKind::CompileUnit | NodeKind::AssignId => (node.is_distinct(), "must be distinct"),
        _ => return Ok(()),
    };
    ensure!(is_valid, "{} {rule}", node.kind().keyword());
    Ok(())
}
