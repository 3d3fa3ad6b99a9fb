//! Random edits keep use lists, order and names right, and can be rolled back.

use std::collections::HashSet;

use preisel_ir_core::{
    BinaryOp, Block, DebugRecord, Editor, Function, FunctionHeader, Global, GlobalKind, InsertPoint, Inst, InstFlags,
    Md, MetadataOperand, Module, Op, RecordKind, Type, Use, Value,
};
use proptest::prelude::*;

/// Which edit to make, and three choices for it.
type Edit = (u8, [usize; 3]);

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    prop::collection::vec((0..14u8, any::<[usize; 3]>()), 0..60)
}

fn with_function(test: impl FnOnce(&mut Editor<'_>)) {
    let mut module = Module::new("");
    let ty = module.function_type(Type::VOID, &[Type::I32; 2]);
    let id = module.add_global(Global::new("f", ty, GlobalKind::Function(FunctionHeader::default())));
    module.edit(id, |editor| {
        let entry = editor.append_block("entry");
        editor.insert(InsertPoint::End(entry), Op::Br, InstFlags::empty(), Type::VOID, &[entry.into()]);
        test(editor);
    });
}

fn values(function: &Function) -> Vec<Value> {
    let results = function.all_insts().filter(|&inst| function.result_type(inst) == Type::I32);
    function.args().map(Value::from).chain(results.map(Value::from)).collect()
}

fn apply(editor: &mut Editor<'_>, (kind, [a, b, c]): Edit) {
    let (insts, blocks): (Vec<Inst>, Vec<Block>) = (editor.all_insts().collect(), editor.blocks().collect());
    let values = values(editor);
    let (inst, block) = (insts[a % insts.len()], blocks[b % blocks.len()]);
    let (first, second) = (values[b % values.len()], values[c % values.len()]);
    let has_result = editor.result_type(inst) == Type::I32;
    match kind {
        0..=2 => {
            _ = editor.insert(
                InsertPoint::Before(inst),
                Op::Binary(BinaryOp::Add),
                InstFlags::NSW,
                Type::I32,
                &[first, second],
            )
        }
        3 => {
            let top = editor.start_of(block);
            editor.insert(top, Op::Phi, InstFlags::empty(), Type::I32, &[first, blocks[c % blocks.len()].into()]);
        }
        4 if editor.op(inst) == Op::Phi => editor.add_incoming(inst, first, block),
        5 if has_result => editor.set_operand(inst, 0, first),
        6 => editor.replace_all_uses_with(first, second),
        7 if has_result => editor.erase(inst),
        8 if has_result => editor.move_inst(inst, InsertPoint::Before(insts[b % insts.len()])),
        9 => {
            let (head, tail) = (editor.block_of(inst), editor.split_block(inst, "tail"));
            editor.insert(
                InsertPoint::End(head),
                Op::Br,
                InstFlags::empty(),
                Type::VOID,
                &[Value::TRUE, tail.into(), block.into()],
            );
        }
        10 => _ = editor.split_edge(blocks[a % blocks.len()], block, "edge"),
        11 => editor.set_name(first, ["", "x", "x1", "tail"][c % 4]),
        12 => {
            let value = Some(editor.create_metadata_operand(MetadataOperand::Value(first)));
            let (variable, kind) = (editor.module.md_string(c.to_string()), RecordKind::Value);
            editor.add_record(
                inst,
                DebugRecord { kind, value, variable, expression: Md::NULL, assign: None, location: Md::NULL },
            );
        }
        13 if has_result => _ = editor.insert_copy(InsertPoint::BeforeDebugRecords(inst), inst),
        _ => {}
    }
}

fn assert_consistent(function: &Function) {
    let mut names = HashSet::new();
    for value in values(function).into_iter().chain(function.blocks().map(Value::from)) {
        let uses_in = |user| (0..function.operands(user).len()).map(move |index| Use { user, index });
        let expected =
            function.all_insts().flat_map(uses_in).filter(|used| function.operand(used.user, used.index) == value);
        let expected: HashSet<Use> = expected.collect();
        assert_eq!(function.uses(value).count(), expected.len());
        assert_eq!(function.uses(value).collect::<HashSet<_>>(), expected);
        assert!(function.name(value).is_empty() || names.insert(function.name(value)), "a name is used twice");
    }
    for block in function.blocks() {
        let insts: Vec<Inst> = function.insts(block).collect();
        assert!(insts.iter().all(|&inst| function.block_of(inst) == block));
        assert!(insts.windows(2).all(|pair| function.comes_before(pair[0], pair[1])));
        assert!(insts.windows(2).all(|pair| function.previous_inst(pair[1]) == Some(pair[0])));
    }
    let in_records = function.all_insts().flat_map(|inst| function.records(inst)).filter_map(|record| record.value);
    for wrapped in in_records {
        let MetadataOperand::Value(value) = function.get_metadata_operand(wrapped) else {
            panic!("a record has lost its value")
        };
        assert!(value.as_inst().is_none_or(|inst| !function.is_erased(inst)));
    }
}

fn describe(function: &Function) -> Vec<String> {
    let line = |inst| {
        let records: Vec<_> =
            function.records(inst).map(|r| (r.variable, r.value.map(|v| function.get_metadata_operand(v)))).collect();
        let block = function.block_of(inst);
        let names = (function.name(block), function.name(inst));
        format!("{block} {inst} {names:?} {:?} {:?} {records:?}", function.op(inst), function.operands(inst))
    };
    function.all_insts().map(line).chain(function.args().map(|arg| format!("{:?}", function.name(arg)))).collect()
}

#[test]
fn use_lists_are_right_whenever_they_are_first_built() {
    super::check(300, (edits(), edits()), |(early, late)| {
        with_function(|editor| {
            early.iter().for_each(|&edit| apply(editor, edit));
            editor.drop_use_lists();
            for edit in late {
                apply(editor, edit);
                assert_consistent(editor);
            }
        });
    });
}

#[test]
fn rolling_back_restores_the_function() {
    super::check(300, (edits(), edits(), edits()), |(kept, outer, inner)| {
        with_function(|editor| {
            let mut marks = Vec::new();
            for edits in [kept, outer] {
                edits.iter().for_each(|&edit| apply(editor, edit));
                marks.push((describe(editor), editor.mark()));
            }
            inner.iter().for_each(|&edit| apply(editor, edit));
            for (before, mark) in marks.into_iter().rev() {
                editor.roll_back(mark);
                assert_eq!(describe(editor), before);
                assert_consistent(editor);
            }
        });
    });
}

#[test]
fn order_survives_many_insertions_at_one_place() {
    with_function(|editor| {
        let mut last = editor.all_insts().next().unwrap();
        for step in 0..3000 {
            let new =
                editor.insert(InsertPoint::Before(last), Op::Freeze, InstFlags::empty(), Type::I1, &[Value::TRUE]);
            last = if step % 3 == 0 { last } else { new };
        }
        assert_consistent(editor);
    });
}
