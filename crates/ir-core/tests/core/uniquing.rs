//! Tests that structurally equal entities have equal handles, regardless of how they were created.

use preisel_ir_core::{Md, Module, NamedMetadata, NodeBatch, NodeBuf, Threads, Type};
use proptest::prelude::*;

#[test]
fn loaded_nodes_are_merged_exactly_when_structurally_equal() {
    let graphs = prop::collection::vec(prop::collection::vec(any::<usize>(), 0..3), 1..30);
    super::check(500, graphs, |graph| {
        // Each node refers only to later ones, as forward references do.
        let count = graph.len();
        let operands =
            |node: usize| graph[node].iter().map(move |choice| node + 1 + choice % 4).filter(|&to| to < count);
        let mut shapes = vec![String::new(); count];
        let (mut module, mut batches) = (Module::new(""), vec![NodeBatch::default(), NodeBatch::default()]);
        for node in (0..count).rev() {
            shapes[node] = format!("{{{}}}", operands(node).map(|to| shapes[to].as_str()).collect::<String>());
            let references: Vec<Md> = operands(node).map(|to| Md::loaded(to as u32)).collect();
            batches[node % 2].push(node as u32, &NodeBuf::tuple(&references));
        }
        let nodes = (0..count as u32).map(Md::loaded).collect();
        module.named_metadata.push(NamedMetadata { name: b"all"[..].into(), nodes });
        if module.load_nodes(batches).unwrap().has_duplicates {
            module.unique_nodes();
        }
        let nodes = module.named_nodes("all");
        for (a, b) in (0..count).flat_map(|a| (0..a).map(move |b| (a, b))) {
            assert_eq!(nodes[a] == nodes[b], shapes[a] == shapes[b]);
        }
        assert!(nodes.iter().all(|&node| module.md_tuple(module.md_operands(node)) == node));
    });
}

#[test]
fn threads_intern_to_the_same_handles() {
    let module = Module::new("");
    let intern = |key: usize| {
        let ty = module.array_type(Type::I64, key as u64);
        (module.string(key.to_string()), ty, module.const_int(Type::I64, (key as i64) << 32), module.poison(ty))
    };
    let handles = Threads::new(4).map(0..20_000, || (), |(), index| intern(index % 3001));
    assert!(handles.iter().enumerate().all(|(index, handles)| *handles == intern(index % 3001)));
}

#[test]
fn constants_are_canonicalized() {
    let module = Module::new("");
    let (vector, one) = (module.vector_type(Type::I16, 2), module.const_int(Type::I16, 1));
    assert_eq!(module.const_aggregate(vector, &[one, one]), module.const_int(vector, 1));
    assert_eq!(module.const_data(vector, &[1, 0, 1, 0]), module.splat(vector, one));
    assert_eq!(
        module.const_aggregate(vector, &[one, module.zero(Type::I16)]),
        module.const_data(vector, &[1, 0, 0, 0])
    );
    assert_eq!(module.const_data(vector, &[0; 4]), module.zero(vector));
    assert_ne!(module.const_float(Type::FLOAT, 1 << 31), module.zero(Type::FLOAT));
}
