use ir_core::{Block, Editor, Op, ReadOptions, Value};
use preisel_ir_analysis::{AliasAnalysis, AliasResult, Cfg, Dominance, DominatorTree, Flow, Location, LocationSize};
use proptest::prelude::*;

use crate::graphs::{any_graph, function_of, seeded};

pub fn with_function(text: &str, test: impl FnOnce(&Editor<'_>, &Flow, &mut AliasAnalysis)) {
    let mut module = ir_text::read(text.as_bytes(), &ReadOptions::default()).unwrap().module;
    module.edit(module.find_global("f").unwrap(), |editor| {
        test(editor, &Flow::new(editor), &mut AliasAnalysis::new(editor))
    });
}

fn at(editor: &Editor<'_>, name: &str, bytes: u64) -> Location {
    let mut values = editor.args().map(Value::from).chain(editor.all_insts().map(Value::from));
    Location::new(values.find(|&value| editor.name(value) == name.as_bytes()).unwrap(), LocationSize::Bytes(bytes))
}

#[test]
fn offsets_have_a_sign_and_wrap_at_the_index_width() {
    let text = r#"target datalayout = "p:64:64:64:16"
        define void @f(ptr %p) {
          %below = getelementptr i8, ptr %p, i64 -2
          %round = getelementptr i8, ptr %p, i64 65537
          ret void
        }"#;
    with_function(text, |e, flow, aliases| {
        assert_eq!(aliases.alias(e, flow, &at(e, "p", 4), &at(e, "below", 2)), AliasResult::No);
        assert_eq!(aliases.alias(e, flow, &at(e, "p", 4), &at(e, "below", 4)), AliasResult::At(-2));
        assert_eq!(aliases.alias(e, flow, &at(e, "p", 4), &at(e, "round", 1)), AliasResult::At(1));
    });
}

#[test]
fn a_stand_in_is_not_taken_at_its_flags() {
    let text = "define void @f(ptr %p, i8 %i) {
          %next = add nsw i8 %i, 1
          %here = getelementptr i8, ptr %p, i8 %i
          %after = getelementptr i8, ptr %p, i8 %next
          ret void
        }";
    with_function(text, |e, flow, aliases| {
        let (here, after) = (at(e, "here", 2), at(e, "after", 1));
        assert_eq!(aliases.alias(e, flow, &here, &after), AliasResult::At(1));
        assert_eq!(aliases.alias(e, flow, &here, &Location { trust_flags: false, ..after }), AliasResult::May);
    });
}

#[test]
fn a_call_writes_what_its_attributes_allow() {
    let text = "declare void @g(ptr, ptr readonly) memory(argmem: readwrite)
        define void @f(ptr noalias %written, ptr noalias %read, ptr noalias %other) {
          call void @g(ptr %written, ptr %read)
          ret void
        }";
    with_function(text, |e, flow, aliases| {
        let call = e.all_insts().next().unwrap();
        assert_eq!(
            ["written", "read", "other"].map(|name| aliases.may_write(e, flow, call, &at(e, name, 1))),
            [true, false, false]
        );
    });
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn tbaa_separates_accesses_exactly_if_they_can_be_disjoint(
        object_size in 8..20u64,
        sizes in [1..=8u64, 1..=8u64],
        offset_seed in 0..20u64,
    ) {
        let offset = offset_seed % (object_size - sizes[0] + 1);
        let [store_bits, load_bits] = sizes.map(|size| 8 * size);
        let text = format!(
            r#"define void @f(i64 %index) {{
              %object = alloca [{object_size} x i8], align 32
              %fixed = getelementptr i8, ptr %object, i64 {offset}
              %variable = getelementptr i8, ptr %object, i64 %index
              store i{store_bits} 0, ptr %fixed, align 1, !tbaa !3
              %value = load i{load_bits}, ptr %variable, align 1, !tbaa !4
              ret void
            }}
            !0 = !{{!"root"}}
            !1 = !{{!"first", !0, i64 0}}
            !2 = !{{!"second", !0, i64 0}}
            !3 = !{{!1, !1, i64 0}}
            !4 = !{{!2, !2, i64 0}}"#
        );
        let can_be_disjoint =
            (0..=object_size - sizes[1]).any(|index| index + sizes[1] <= offset || offset + sizes[0] <= index);
        with_function(&text, |editor, flow, aliases| {
            let locations: Vec<_> = editor.all_insts().filter_map(|inst| Location::of(editor, inst)).collect();
            for [first, second] in [[0, 1], [1, 0]] {
                let actual = aliases.alias(editor, flow, &locations[first], &locations[second]);
                assert_eq!(actual, if can_be_disjoint { AliasResult::No } else { AliasResult::May }, "{text}");
            }
        });
    }

    #[test]
    fn split_edges_leave_the_flow_as_if_computed_anew(graph in any_graph(), choice: u64) {
        let mut function = function_of(&graph);
        // The edges of an `indirectbr` cannot be split.
        function.all_insts().collect::<Vec<_>>().into_iter().for_each(|end| function.set_op(end, Op::Switch));
        let (cfg, mut flow) = (Cfg::new(&function), Flow::new(&function));
        let edges = cfg.reverse_postorder().iter().flat_map(|&from| cfg.successors(from).iter().map(move |&to| (from, to)));
        for (number, (from, to)) in (0..).zip(edges) {
            if choice.rotate_right(number) & 1 == 1 && cfg.successors(from).iter().filter(|&&other| other == to).count() == 1 {
                let is_back_edge = cfg.is_dfs_ancestor(to, from);
                prop_assert_eq!(flow.split_edge(&mut function, from, to, b"").is_none(), is_back_edge);
            }
        }
        let cfg = Cfg::new(&function);
        let (tree, blocks): (_, &[Block]) = (DominatorTree::new(&cfg), cfg.reverse_postorder());
        for &block in blocks {
            prop_assert!(cfg.predecessors(block).iter().all(|source| flow.predecessors(block).contains(source)));
            for &other in blocks {
                prop_assert_eq!(flow.dominates(block, other), tree.dominates(block, other), "{} over {}", block, other);
            }
        }
    }
}
