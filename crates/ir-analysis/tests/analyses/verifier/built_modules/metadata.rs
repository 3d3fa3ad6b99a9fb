//! Metadata nodes.

use ir_core::*;

use super::check_cases;

fn add_named_node(module: &mut Module, name: &str, node: Md) {
    module.named_metadata.push(NamedMetadata { name: name.as_bytes().into(), nodes: vec![node] });
}

fn create_definition() -> NodeBuf {
    let mut node = NodeBuf::new(NodeKind::Subprogram);
    node.set_int(di::subprogram::SP_FLAGS, DwarfSet::SpFlag.named("DISPFlagDefinition"));
    node
}

#[test]
fn malformed_nodes_are_rejected() {
    type Create = fn(&Module) -> Md;
    let cases: &[(Create, &str)] = &[
        (|module| module.md_string("text"), "!\"text\": is an operand of !nodes, expected a metadata node"),
        (
            |module| module.md_tuple(&[Md::loaded(99)]),
            "!{<undefined node>}: operand 0 of a metadata node is an undefined node",
        ),
        (
            |module| module.md_tuple(&[module.md_constant(Inst::new(0).into())]),
            "!{<function-local value>}: metadata refers to a function-local value, expected a constant",
        ),
        (
            |module| {
                let mut node = NodeBuf::new(NodeKind::File);
                node.push_operands(&[Md::NULL]);
                module.make_node(&node)
            },
            "!DIFile: DIFile has 5 operands, expected 4",
        ),
        (
            |module| module.make_node(NodeBuf::new(NodeKind::File).set(di::file::FILENAME, module.md_tuple(&[]))),
            "!DIFile: field 'filename' of a DIFile is !{}, expected a nonempty string or null",
        ),
        (
            |module| module.make_node(NodeBuf::new(NodeKind::File).set(di::file::CHECKSUM, module.md_string("0"))),
            "!DIFile: DIFile requires both checksumkind and checksum, or neither",
        ),
        (
            |module| {
                let mut node = NodeBuf::new(NodeKind::SubroutineType);
                node.operands_mut().fill(module.md_tuple(&[]));
                module.make_node(&node)
            },
            "!DISubroutineType: DISubroutineType has 6 non-null operands, but only 1 belong to its fields",
        ),
        (|module| module.make_node(&NodeBuf::new(NodeKind::AssignId)), "!DIAssignID: DIAssignID must be distinct"),
        (
            |module| module.make_node(&create_definition()),
            "!DISubprogram: DISubprogram that is a definition must be distinct",
        ),
    ];
    check_cases(cases, |module, create| add_named_node(module, "nodes", create(module)));
}

/// Nodes that are loaded as a reader loads them skip the schema checks, and so reach the debug info rules.
#[test]
fn invalid_loaded_nodes_are_rejected() {
    type Create = fn(&mut Module) -> NodeBuf;
    let cases: &[(Create, &str)] = &[
        (|_| NodeBuf::new(NodeKind::AssignId), "!DIAssignID: is uniqued, expected distinct"),
        (|_| create_definition(), "!DISubprogram: definition is uniqued, expected distinct"),
        (
            |module| {
                let mut node = NodeBuf::new(NodeKind::CompileUnit);
                node.set(di::compile_unit::FILE, module.make_node(&NodeBuf::new(NodeKind::File)));
                node
            },
            "!DICompileUnit: is uniqued, expected distinct",
        ),
        (
            |module| {
                module.set_llvm_version(LlvmVersion::V23);
                NodeBuf::new(NodeKind::Subprogram)
            },
            "!DISubprogram: has no type, which LLVM 23 requires",
        ),
    ];
    check_cases(cases, |module, create| {
        *module = Module::new("");
        module.set_llvm_version(LlvmVersion::V22);
        let mut batch = NodeBatch::default();
        batch.push(0, &create(module));
        module.load_nodes(vec![batch]).unwrap();
        add_named_node(module, "nodes", Md::loaded(0));
    });
}
