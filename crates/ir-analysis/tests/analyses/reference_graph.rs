//! The references between globals, and the components of the call graph, equal their definitions.

use std::fmt::Write;

use ir_core::{GlobalId, Module, ReadOptions, Threads};
use preisel_ir_analysis::{ReferenceGraph, ReferenceKind};
use proptest::prelude::*;

use crate::graphs::{Graph, reached, seeded};

fn parse_module(text: &str) -> Module {
    ir_text::read(text.as_bytes(), &ReadOptions::default()).unwrap().module
}

/// For each function, its targets and how it references each. Kinds below 3 are calls.
fn any_references() -> impl Strategy<Value = Vec<Vec<(usize, u8)>>> {
    (1..10usize).prop_flat_map(|count| prop::collection::vec(prop::collection::vec((0..count, 0..6u8), 0..4), count))
}

fn create_module(references: &[Vec<(usize, u8)>]) -> Module {
    let mut text = String::new();
    for (index, targets) in references.iter().enumerate() {
        writeln!(text, "define void @f{index}(ptr %p) {{").unwrap();
        for (target, kind) in targets {
            text += &match kind {
                0..3 => format!("call void @f{target}(ptr %p)\n"),
                3 => format!("call void %p(ptr @f{target})\n"),
                4 => format!("call void @f{target}()\n"),
                _ => format!("store {{ptr}} {{ptr getelementptr (i8, ptr @f{target}, i64 1)}}, ptr %p\n"),
            };
        }
        text += "ret void\n}\n";
    }
    parse_module(&text)
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn uses_and_components_match_the_generated_references(references in any_references()) {
        let module = create_module(&references);
        let (graph, ids) = (ReferenceGraph::new(&module, Threads::ONE), Vec::from_iter(module.bodies().map(|body| body.id())));
        for (index, &id) in ids.iter().enumerate() {
            let actual = graph.references(id).iter().map(|used| (used.user, used.target, used.kind == ReferenceKind::Call));
            prop_assert!(actual.eq(references[index].iter().map(|&(target, kind)| (id, ids[target], kind < 3))));
            let uses = Vec::from_iter(ids.iter().flat_map(|&user| graph.references(user)).filter(|used| used.target == id));
            prop_assert_eq!(&Vec::from_iter(graph.uses(id)), &uses);
            prop_assert_eq!(graph.is_used(id), !uses.is_empty());
            prop_assert_eq!(graph.has_address_taken(id), uses.iter().any(|used| used.kind == ReferenceKind::Address));
        }

        let select = |kind_count: u8| -> Graph {
            references.iter().map(|targets| targets.iter().filter(|used| used.1 < kind_count).map(|used| used.0).collect()).collect()
        };
        let (calls, all) = (select(3), select(6));
        let reaches = |graph: &Graph, from: usize, to: usize| reached(graph, from, |_| true)[to];
        let components: Vec<Vec<GlobalId>> = graph.compute_bottom_up_components();
        let get_rank = |index: usize| components.iter().position(|component| component.contains(&ids[index])).unwrap();
        prop_assert_eq!(components.concat().len(), ids.len());
        for (from, to) in (0..ids.len()).flat_map(|from| (0..ids.len()).map(move |to| (from, to))) {
            prop_assert_eq!(get_rank(from) == get_rank(to), reaches(&calls, from, to) && reaches(&calls, to, from));
            if calls[from].contains(&to) || all[from].contains(&to) && !reaches(&all, to, from) {
                prop_assert!(get_rank(to) <= get_rank(from));
            }
        }
    }
}

#[test]
fn the_operands_of_globals_are_references() {
    let module = parse_module(
        "@initialized = global {ptr, ptr} {ptr @target, ptr @target}
         @alias = alias void (), ptr @target
         @ifunc = ifunc void (), ptr @target
         @label = global ptr blockaddress(@target, %block)
         @equivalent = global ptr dso_local_equivalent @target
         @unchecked = global ptr no_cfi @target
         @annotated = global i8 0, !annotation !{ptr @target}
         declare void @prefixed() prefix ptr @target
         define void @target() personality ptr @target {
           br label %block
         block:
           ret void
         }",
    );
    let graph = ReferenceGraph::new(&module, Threads::ONE);
    let uses = graph.uses(module.find_global("target").unwrap());
    assert!(uses.clone().all(|used| used.inst.is_none() && used.kind == ReferenceKind::Address));
    let mut users = Vec::from_iter(uses.map(|used| module.global(used.user).display_name()));
    users.dedup();
    assert_eq!(users, ["initialized", "alias", "ifunc", "label", "equivalent", "unchecked", "prefixed", "target"]);
}

#[test]
fn a_long_call_chain_needs_no_stack() {
    let count = 10_000;
    let module = create_module(&Vec::from_iter((1..=count).map(|next| vec![(next.min(count - 1), 0)])));
    let order = ReferenceGraph::new(&module, Threads::ONE).compute_bottom_up_components().concat();
    assert!(order.into_iter().eq(module.bodies().rev().map(|body| body.id())));
}
