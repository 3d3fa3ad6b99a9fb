//! The rules that LLVM 23 adds for debug-info nodes.

use hashbrown::HashMap;
use ir_core::NodeKind::*;
use ir_core::di::{
    basic_type, compile_unit, composite_type, derived_type, fixed_point_type, local_variable, subprogram, subrange_type,
};
use ir_core::{Field, Module, Node};

use super::classes::{FILE, LOCAL_SCOPE, SCOPE, check_field};
use super::scopes::get_scope;
use crate::verify::CheckResult;
use crate::verify::display::display_metadata;

#[inline]
pub(super) fn check_node(module: &Module, node: Node<'_>) -> CheckResult {
    let check_position = |scope: Field, file: Field, line: Field| {
        check_field(module, node, &scope, SCOPE)?;
        check_field(module, node, &file, FILE)?;
        check_line(node, file, line)
    };
    match node.kind() {
        BasicType => check_position(basic_type::SCOPE, basic_type::FILE, basic_type::LINE),
        FixedPointType => check_position(fixed_point_type::SCOPE, fixed_point_type::FILE, fixed_point_type::LINE),
        SubrangeType => check_position(subrange_type::SCOPE, subrange_type::FILE, subrange_type::LINE),
        DerivedType => check_line(node, derived_type::FILE, derived_type::LINE),
        CompositeType => check_line(node, composite_type::FILE, composite_type::LINE),
        Subprogram => check_subprogram(module, node),
        CompileUnit => check_compile_unit(module, node),
        _ => Ok(()),
    }
}

#[inline]
fn check_line(node: Node<'_>, file: Field, line: Field) -> CheckResult {
    let line = node.int(line);
    ensure!(line == 0 || !node.get(file).is_null(), "has the line {line} but no file");
    Ok(())
}

fn check_subprogram(module: &Module, node: Node<'_>) -> CheckResult {
    ensure!(!node.get(subprogram::TYPE).is_null(), "has no type, which LLVM 23 requires");
    let get_parameter = |&md| Some((module.node_of(LocalVariable, md)?.int(local_variable::ARG), md));
    let retained = module.md_operands(node.get(subprogram::RETAINED_NODES)).iter();
    let parameters = retained.filter_map(get_parameter).filter(|&(number, _)| number != 0);
    // Compilers emit them in order, which avoids the hash table.
    if !parameters.clone().is_sorted_by(|first, second| first.0 < second.0) {
        let mut variables = HashMap::new();
        for (number, variable) in parameters {
            let is_unique = *variables.entry(number).or_insert(variable) == variable;
            ensure!(is_unique, "retainedNodes has two variables with arg: {number}, expected at most one");
        }
    }
    Ok(())
}

fn check_compile_unit(module: &Module, node: Node<'_>) -> CheckResult {
    for field in [compile_unit::ENUMS, compile_unit::GLOBALS, compile_unit::IMPORTS] {
        for &entity in module.md_operands(node.get(field)) {
            ensure!(
                !LOCAL_SCOPE.contains(module, get_scope(module, entity)),
                "field '{}' contains the function-local {}, which LLVM 23 expects in retainedNodes",
                field.name,
                display_metadata(module, entity)
            );
        }
    }
    Ok(())
}
