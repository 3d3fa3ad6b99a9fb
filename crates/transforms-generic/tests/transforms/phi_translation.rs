use ir_analysis::{Cfg, DominatorTree};
use ir_core::{BinaryOp, Block, Editor, Inst, InstFlags, Module, Op, Threads, Value};
use preisel_transforms_generic::{PhiTranslation, PhiTranslationError};

use crate::{parse, print};

const TEXT: &str = r#"
declare ptr @make()
declare i32 @personality(...)
define void @f(i1 %c, ptr %x, ptr %y, i64 %n) personality ptr @personality !dbg !2 {
entry:
  %row = mul i64 %n, 3
  br i1 %c, label %left, label %right
left:
  %x.strict = getelementptr inbounds i8, ptr %x, i64 8
  %y.elsewhere = getelementptr i8, ptr %y, i64 8
  %made = invoke ptr @make() to label %join unwind label %pad
right:
  br label %join
dead:
  br label %join
join:
  %base = phi ptr [ %x, %left ], [ %y, %right ], [ %x, %dead ]
  %fresh = phi ptr [ %made, %left ], [ %y, %right ], [ %x, %dead ]
  %i = phi i64 [ 0, %left ], [ %n, %right ], [ 0, %dead ]
  %field = getelementptr i8, ptr %base, i64 8
  %outer = getelementptr nuw i32, ptr %base, i64 %row, !dbg !3
  %next = add nsw i64 %i, 1
  %element = getelementptr i32, ptr %outer, i64 %next
  %unchanged = getelementptr i8, ptr %y, i64 %row
  %loaded = load ptr, ptr %x
  br label %loop
loop:
  %p = phi ptr [ %x, %join ], [ %q, %loop ]
  %q = phi ptr [ %y, %join ], [ %p, %loop ]
  %k = phi i64 [ 1, %join ], [ %k.next, %loop ]
  %k.before = add i64 %k, -1
  %k.next = add i64 %k, 1
  br label %loop
pad:
  %caught = landingpad { ptr, i32 } cleanup
  ret void
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!4}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = distinct !DISubprogram(name: "f", type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!3 = !DILocation(line: 7, scope: !2)
!4 = !{i32 2, !"Debug Info Version", i32 3}
"#;

/// Runs `test` on the function, verifies the module, and returns it.
fn with_function(test: impl FnOnce(&mut Editor<'_>, &DominatorTree)) -> Module {
    let mut module = parse(TEXT);
    module.edit(module.find_global("f").unwrap(), |editor| {
        let dominators = DominatorTree::new(&Cfg::new(editor));
        test(editor, &dominators)
    });
    ir_analysis::verify(&module, Threads::ONE).unwrap();
    module
}

fn value(editor: &Editor<'_>, name: &str) -> Value {
    let mut all = editor
        .args()
        .map(Value::from)
        .chain(editor.blocks().map(Value::from))
        .chain(editor.all_insts().map(Value::from));
    all.find(|&value| editor.name(value) == name.as_bytes()).expect(name)
}

fn inst(editor: &Editor<'_>, name: &str) -> Inst {
    value(editor, name).as_inst().unwrap()
}

fn edge(editor: &Editor<'_>, to: &str, from: &str) -> [Block; 2] {
    [to, from].map(|name| value(editor, name).as_block().unwrap())
}

fn start(editor: &Editor<'_>, name: &str) -> PhiTranslation {
    PhiTranslation::new(value(editor, name))
}

#[test]
fn queries_follow_the_inputs() {
    with_function(|e, _| {
        let [join, entry] = edge(e, "join", "entry");
        let (field, argument) = (start(e, "field"), start(e, "x"));
        assert_eq!(field.inputs(), [inst(e, "field")]);
        assert!(field.needs_translation(e, join) && !field.needs_translation(e, entry));
        assert!(argument.inputs().is_empty() && !argument.needs_translation(e, entry));
        assert!(
            field.is_potentially_translatable(e)
                && argument.is_potentially_translatable(e)
                && start(e, "next").is_potentially_translatable(e)
        );
        assert!(!start(e, "loaded").is_potentially_translatable(e) && !start(e, "row").is_potentially_translatable(e));
        assert_eq!(field.display(e).to_string(), "address: %field\ninput 0: %field");
    });
}

#[test]
fn unchanged_address_is_valid_for_queries_but_does_not_dominate() {
    with_function(|e, tree| {
        let ([join, right], mut address) = (edge(e, "join", "right"), start(e, "unchanged"));
        assert_eq!(address.clone().translate_dominating(e, tree, join, right), None);
        assert_eq!(address.translate(e, tree, join, right), Some(value(e, "unchanged")));
        assert_eq!(address.inputs(), [inst(e, "row")]);

        let [_, entry] = edge(e, "right", "entry");
        assert!(!address.needs_translation(e, right) && address.needs_translation(e, entry));
    });
}

#[test]
fn a_failure_is_final() {
    with_function(|e, tree| {
        let [join, right] = edge(e, "join", "right");
        for (name, from) in [("loaded", right), ("field", right), ("x", edge(e, "join", "dead")[1])] {
            let mut address = start(e, name);
            assert_eq!(address.translate(e, tree, join, from), None, "{name}");
            assert_eq!((address.address(), address.check(e)), (None, Ok(())));
            assert_eq!(address.display(e).to_string(), "no address");
            assert_eq!(address.translate(e, tree, join, right), None);
        }
    });
}

#[test]
fn phis_change_together_and_adds_combine() {
    with_function(|e, tree| {
        let [header, latch] = edge(e, "loop", "loop");
        let (mut pointer, mut index) = (start(e, "p"), start(e, "k.before"));
        assert_eq!(pointer.translate(e, tree, header, latch), Some(value(e, "q")));
        assert_eq!(pointer.translate(e, tree, header, latch), Some(value(e, "p")));
        assert_eq!(index.translate(e, tree, header, latch), Some(value(e, "k")));
        assert_eq!(index.inputs(), [inst(e, "k")]);
    });
}

#[test]
fn the_result_of_an_invoke_is_not_usable_in_its_block() {
    with_function(|e, tree| {
        let ([join, left], address) = (edge(e, "join", "left"), start(e, "fresh"));
        assert_eq!(address.clone().translate(e, tree, join, left), Some(value(e, "made")));
        assert_eq!(address.clone().translate_dominating(e, tree, join, left), None);
        assert_eq!(address.clone().translate_inserting(e, tree, join, left, &mut Vec::new()), None);
    });
}

#[test]
fn a_stricter_instruction_loses_its_flags_only_by_insertion() {
    with_function(|e, tree| {
        let ([join, left], strict) = (edge(e, "join", "left"), inst(e, "x.strict"));
        let (mut queried, mut built, mut created) = (start(e, "field"), start(e, "field"), Vec::new());
        assert_eq!(queried.translate_dominating(e, tree, join, left), Some(strict.into()));
        assert!(queried.may_add_poison() && e.flags(strict) == InstFlags::GEP_INBOUNDS);
        assert_eq!(built.translate_inserting(e, tree, join, left, &mut created), Some(strict.into()));
        assert!(!built.may_add_poison() && built.has_dropped_flags());
        assert!(e.flags(strict).is_empty() && created.is_empty());
    });
}

#[test]
fn insertion_copies_flags_location_and_name() {
    with_function(|e, tree| {
        let ([join, right], earlier) = (edge(e, "join", "right"), inst(e, "row"));
        let (mut address, mut created) = (start(e, "element").with_add_rebuilding(true), vec![earlier]);
        let built = address.translate_inserting(e, tree, join, right, &mut created);
        let [outer, next, element] =
            ["outer", "next", "element"].map(|name| inst(e, &format!("{name}.phi.trans.insert")));
        assert_eq!((built, created), (Some(element.into()), vec![earlier, outer, next, element]));
        assert_eq!(e.insts(right).collect::<Vec<_>>(), [outer, next, element, e.terminator(right).unwrap()]);
        assert_eq!([e.flags(outer), e.flags(next)], [InstFlags::NUW, InstFlags::NSW]);
        assert_eq!(e.location(outer), e.attachment(inst(e, "outer"), ir_core::MdKind::DBG).unwrap());
        assert_eq!((address.inputs(), address.check(e)), (&[earlier][..], Ok(())));
    });
}

#[test]
fn a_failed_insertion_is_rolled_back() {
    let module = with_function(|e, tree| {
        let ([join, right], earlier, count) = (edge(e, "join", "right"), inst(e, "row"), e.inst_id_bound());
        let mut created = vec![earlier];
        assert_eq!(start(e, "element").translate_inserting(e, tree, join, right, &mut created), None);
        assert!(e.inst_id_bound() > count, "the inner address was built first");
        assert_eq!(created, [earlier]);
    });
    assert_eq!(print(&module), print(&parse(TEXT)));
}

#[test]
fn the_self_check_names_the_instruction() {
    with_function(|e, tree| {
        let ([join, right], mut address) = (edge(e, "join", "right"), start(e, "unchanged"));
        address.translate(e, tree, join, right);
        let (root, mark) = (inst(e, "unchanged"), e.mark());
        let n = value(e, "n");
        e.set_operand(root, 1, n);
        assert_eq!(address.check(e), Err(PhiTranslationError::UnusedInput(inst(e, "row"))));
        e.set_op(root, Op::Binary(BinaryOp::Mul));
        assert_eq!(address.check(e), Err(PhiTranslationError::Untranslatable(root)));
        e.roll_back(mark);
        assert_eq!(address.check(e), Ok(()));
    });
}
