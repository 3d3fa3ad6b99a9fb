//! A metadata node can be an operand before it is defined.

use preisel_ir_core::{Module, NamedMetadata, NodeBuf};

#[test]
fn threads_build_cycles_at_the_same_time() {
    let module = Module::new("");
    let build_cycles = || {
        for _ in 0..200 {
            let head = module.reserve_node();
            let tail = module.md_tuple(&[head]);
            module.define_node(head, NodeBuf::tuple(&[tail]).set_distinct(true));
            assert_eq!((module.md_operands(head), module.md_tuple(&[head])), (&[tail][..], tail));
            assert!(module.node(head).unwrap().is_distinct());
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(build_cycles)));
}

#[test]
fn a_uniqued_definition_is_merged_with_an_equal_node() {
    let mut module = Module::new("");
    let (text, reserved) = (module.md_string("text"), module.reserve_node());
    let users = [reserved, module.md_tuple(&[text])].map(|node| module.md_tuple(&[node]));
    module.define_node(reserved, &NodeBuf::tuple(&[text]));
    module.named_metadata.push(NamedMetadata { name: (*b"users").into(), nodes: users.into() });
    assert_ne!(users[0], users[1]);
    module.unique_nodes();
    assert_eq!(module.named_nodes("users"), [module.md_tuple(&[module.md_tuple(&[text])]); 2]);
}

#[test]
#[should_panic(expected = "is not a reserved, undefined node")]
fn a_node_is_defined_once() {
    let module = Module::new("");
    let reserved = module.reserve_node();
    (0..2).for_each(|_| module.define_node(reserved, &NodeBuf::tuple(&[])));
}
