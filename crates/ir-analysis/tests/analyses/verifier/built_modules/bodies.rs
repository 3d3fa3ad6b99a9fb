//! Blocks, instructions and debug records.

use ir_core::*;
use preisel_ir_analysis::verify;

use super::{check_cases, find_global};
use crate::verifier::parse_module;

// The indices of the instructions of `@f`.
const LOAD: usize = 0;
const CALL: usize = 1;
const INVOKE: usize = 2;
const LANDING_PAD: usize = 3;
const PHI: usize = 5;
const RET: usize = 6;

/// The index of an instruction, and an edit that receives that instruction.
type Edit = (usize, fn(&mut Editor<'_>, Inst));

fn check_body_cases(cases: &[(Edit, &str)]) {
    check_cases(cases, |module, (index, edit)| {
        module.edit(find_global(module, "f"), |editor| {
            let inst =
                editor.all_insts().nth(index).unwrap_or_else(|| panic!("@f has no instruction at index {index}"));
            edit(editor, inst);
        });
    });
}

fn insert_before(editor: &mut Editor<'_>, inst: Inst, op: Op, ty: Type, operands: &[Value]) -> Inst {
    editor.insert(InsertPoint::Before(inst), op, InstFlags::empty(), ty, operands)
}

/// Replaces the terminator `inst` with `op`.
fn replace_terminator(editor: &mut Editor<'_>, inst: Inst, op: Op, ty: Type, operands: &[Value]) {
    insert_before(editor, inst, op, ty, operands);
    editor.erase(inst);
}

fn edit_call_site(editor: &mut Editor<'_>, inst: Inst, edit: impl FnOnce(&Module, &mut CallSite)) {
    let mut site = editor.op(inst).call_site().unwrap();
    edit(editor.module, &mut site);
    let op = editor.op(inst).with_call_site(site);
    editor.set_op(inst, op);
}

/// Creates inline assembly whose value has `pointer_type`, and which takes no arguments and returns `result`.
pub(super) fn create_inline_asm(module: &Module, pointer_type: Type, result: Type) -> Value {
    let asm = InlineAsm {
        ty: module.function_type(result, &[]),
        text: Str::EMPTY,
        constraints: Str::EMPTY,
        side_effects: false,
        align_stack: false,
        intel_dialect: false,
        unwind: false,
    };
    module.make_constant(pointer_type, Constant::InlineAsm(asm))
}

fn freeze_metadata(editor: &mut Editor<'_>, inst: Inst, content: MetadataOperand<'_>) {
    let operand = editor.create_metadata_operand(content);
    insert_before(editor, inst, Op::Freeze, Type::METADATA, &[operand.into()]);
}

/// Adds a record of this `kind` before `inst`, with a value, and with an assignment if `has_assignment`.
fn add_record(editor: &mut Editor<'_>, inst: Inst, kind: RecordKind, has_assignment: bool) {
    let value = editor.create_metadata_operand(MetadataOperand::Value(Value::TRUE));
    let assign = has_assignment.then_some(Assignment { id: Md::NULL, address: value, expression: Md::NULL });
    editor.add_record(
        inst,
        DebugRecord { kind, value: Some(value), variable: Md::NULL, expression: Md::NULL, assign, location: Md::NULL },
    );
}

#[test]
fn invalid_blocks_and_operands_are_rejected() {
    check_body_cases(&[
        ((RET, |editor, _| _ = editor.append_block("empty")), "function @f: block %empty does not end in a terminator"),
        (
            (RET, |editor, inst| _ = insert_before(editor, inst, Op::Unreachable, Type::VOID, &[])),
            "unreachable in block %exit: terminator is followed by another instruction, expected it at the end of \
             the block",
        ),
        (
            (RET, |editor, inst| {
                let unplaced = editor.create_block();
                replace_terminator(editor, inst, Op::Br, Type::VOID, &[unplaced.into()]);
            }),
            "br in block %exit: successor %<unnamed> is not a block of the function",
        ),
        (
            (CALL, |editor, inst| {
                let unplaced = editor.create_block();
                editor.set_operand(inst, 1, unplaced);
            }),
            "call @callee in block %entry: operand %<unnamed> is a block outside the function",
        ),
        (
            (CALL, |editor, inst| {
                let argument = editor.arg(5);
                editor.set_operand(inst, 1, argument);
            }),
            "call @callee in block %entry: operand is the argument at index 5, expected an index less than 2",
        ),
        (
            (CALL, |editor, inst| {
                let erased = insert_before(editor, inst, Op::Freeze, Type::I1, &[Value::TRUE]);
                editor.set_operand(inst, 1, erased);
                editor.erase_unused(erased);
            }),
            "call @callee in block %entry: operand %<unnamed> is an instruction outside the function",
        ),
        (
            (CALL, |editor, inst| editor.set_operand(inst, 1, inst)),
            "call @callee in block %entry: operand is a call of type void, expected an instruction with a result",
        ),
        (
            (RET, |editor, inst| _ = insert_before(editor, inst, Op::Freeze, Type::PTR, &[Value::TRUE])),
            "%0 = freeze in block %exit: result has type ptr, expected i1 from the operands",
        ),
        (
            (LOAD, |editor, inst| editor.set_operand(inst, 0, Value::TRUE)),
            "%load = load in block %entry: the address must be a pointer: found the operand types (i1) and the \
             result type i32",
        ),
        (
            (RET, |editor, inst| freeze_metadata(editor, inst, MetadataOperand::Md(Md::NULL))),
            "%0 = freeze in block %exit: MetadataOperand::Md is null, expected a node or a string; a constant is \
             a MetadataOperand::Value",
        ),
        (
            (RET, |editor, inst| freeze_metadata(editor, inst, MetadataOperand::Value(Value::TRUE))),
            "%0 = freeze in block %exit: result has type metadata, expected a value type",
        ),
        (
            (RET, |editor, inst| {
                let inner = editor.create_metadata_operand(MetadataOperand::Value(Value::TRUE));
                freeze_metadata(editor, inst, MetadataOperand::Value(inner.into()));
            }),
            "%0 = freeze in block %exit: metadata operand wraps another metadata operand, expected a value",
        ),
    ]);
}

#[test]
fn invalid_operations_are_rejected() {
    check_body_cases(&[
        (
            (LOAD, |editor, inst| editor.set_flags(inst, InstFlags::NUW)),
            "%load = load in block %entry: flags 0x4 are not valid for load",
        ),
        (
            (PHI, |editor, inst| editor.set_flags(inst, InstFlags::FAST)),
            "%phi = phi in block %exit: has fast-math flags and type i32, expected a floating-point type",
        ),
        (
            (RET, |editor, inst| {
                let pointer = editor.arg(0);
                editor.insert(InsertPoint::Before(inst), Op::Gep(Type::I8), InstFlags::INBOUNDS, Type::PTR, &[pointer]);
            }),
            "%0 = getelementptr in block %exit: flags have inbounds without nusw, expected \
             InstFlags::GEP_INBOUNDS",
        ),
        (
            (LOAD, |editor, inst| editor.set_op(inst, Op::Load(Access::atomic(Align::ONE, Ordering::Release)))),
            "%load = load in block %entry: ordering is release, which is not valid for load",
        ),
        (
            (LOAD, |editor, inst| {
                let scope = editor.module.string("agent");
                editor.set_op(inst, Op::Load(Access { scope, ..Access::plain(Align::ONE) }));
            }),
            "%load = load in block %entry: non-atomic load has the syncscope \"agent\", expected none",
        ),
        (
            (RET, |editor, inst| {
                _ = insert_before(editor, inst, Op::Fence(Ordering::Monotonic, Str::EMPTY), Type::VOID, &[])
            }),
            "fence in block %exit: ordering is monotonic, expected acquire, release, acq_rel or seq_cst",
        ),
        (
            (RET, |editor, inst| {
                let (ty, operands) =
                    (editor.module.struct_type(&[Type::I32, Type::I1]), [0, 1, 1].map(|index| editor.arg(index)));
                let access = Access::atomic(Align::ONE, Ordering::SeqCst);
                insert_before(
                    editor,
                    inst,
                    Op::CmpXchg { access, failure: Ordering::Release, weak: false },
                    ty,
                    &operands,
                );
            }),
            "%0 = cmpxchg in block %exit: failure ordering is release, expected monotonic, acquire or seq_cst",
        ),
        (
            (RET, |editor, inst| {
                let (ty, pointer) = (
                    editor.module.struct_type(&[editor.module.make_type(TypeKind::Vector(VectorType {
                        element: Type::I8,
                        len: 1,
                        scalable: true,
                    }))]),
                    editor.arg(0),
                );
                insert_before(editor, inst, Op::Gep(ty), Type::PTR, &[pointer]);
            }),
            "%0 = getelementptr in block %exit: source type { <vscale x 1 x i8> } is a struct that contains a \
             scalable vector",
        ),
        (
            (RET, |editor, inst| editor.push_operands(inst, &[Value::TRUE])),
            "ret in block %exit: returns i1, expected the function's return type void",
        ),
        (
            (RET, |editor, inst| {
                let block = editor.block_of(inst).into();
                replace_terminator(
                    editor,
                    inst,
                    Op::Switch,
                    Type::VOID,
                    &[Value::TRUE, block, Value::TRUE, block, Value::TRUE, block],
                );
            }),
            "switch in block %exit: case i1 true is repeated, expected unique case values",
        ),
        (
            (RET, |editor, inst| {
                let (block, module) = (editor.block_of(inst).into(), editor.module);
                let operands: Vec<Value> =
                    (0..=20).chain([7]).flat_map(|case| [module.const_int(Type::I8, case), block]).collect();
                replace_terminator(editor, inst, Op::Switch, Type::VOID, &operands);
            }),
            "switch in block %exit: case i8 7 is repeated, expected unique case values",
        ),
        (
            (RET, |editor, inst| {
                let module = editor.module;
                let operands =
                    [module.poison(module.array_type(Type::I8, 1 << 33)), module.const_int(Type::I64, 1 << 32)];
                insert_before(editor, inst, Op::ExtractValue, Type::I8, &operands);
            }),
            "%0 = extractvalue in block %exit: index is 4294967296, expected less than 2^32",
        ),
        (
            (LANDING_PAD, |editor, inst| {
                let clause = editor.arg(0);
                editor.push_operands(inst, &[clause]);
            }),
            "%exception = landingpad in block %pad: clause is %p, expected a constant",
        ),
        (
            (RET, |editor, _| {
                let (end, parent) =
                    (InsertPoint::End(editor.append_block("dispatch")), editor.module.zero(Type::TOKEN));
                editor.insert(end, Op::CatchSwitch { has_unwind: false }, InstFlags::empty(), Type::TOKEN, &[parent]);
            }),
            "%0 = catchswitch in block %dispatch: handler count is 0, expected at least 1",
        ),
        (
            (LOAD, |editor, inst| {
                let module = editor.module;
                editor.set_attachment(inst, module.md_kind(""), module.md_tuple(&[]));
            }),
            "%load = load in block %entry: attachment !{} has an empty kind name",
        ),
        (
            (LOAD, |editor, inst| {
                let module = editor.module;
                editor.set_attachment(inst, module.md_kind("note"), module.md_string("text"));
            }),
            "%load = load in block %entry: !note is !\"text\", expected a metadata node",
        ),
    ]);
}

#[test]
fn invalid_calls_are_rejected() {
    check_body_cases(&[
        (
            (CALL, |editor, inst| editor.push_operands(inst, &[Value::TRUE])),
            "call @callee in block %entry: argument count is 2, expected 1 for type void (i32)",
        ),
        (
            (CALL, |editor, inst| editor.set_operand(inst, 1, Value::TRUE)),
            "call @callee in block %entry: argument 1 has type i1, expected i32",
        ),
        (
            (CALL, |editor, inst| editor.set_bundles(inst, &[BundleShape { tag: Str::EMPTY, len: 5 }])),
            "call @callee in block %entry: operand bundles have more operands than the call, which has 2",
        ),
        (
            (CALL, |editor, inst| {
                edit_call_site(editor, inst, |module, site| {
                    site.attributes = module.with_attribute(site.attributes, AttrSlot::Param(1), AttrKind::InReg)
                })
            }),
            "call @callee in block %entry: attributes are on argument 2, but the argument count is 1",
        ),
        (
            (INVOKE, |editor, inst| edit_call_site(editor, inst, |_, site| site.tail = Some(TailCallKind::MustTail))),
            "invoke @callee in block %entry: has a tail call marker, which is valid only on a call",
        ),
        (
            (CALL, |editor, inst| {
                let callee = create_inline_asm(editor.module, Type::ptr(1), Type::VOID);
                editor.set_operand(inst, 0, callee);
            }),
            "call inline assembly in block %entry: inline assembly has type ptr addrspace(1), expected ptr",
        ),
        (
            (CALL, |editor, inst| {
                let callee = create_inline_asm(editor.module, Type::PTR, Type::I8);
                editor.set_operand(inst, 0, callee);
            }),
            "call inline assembly in block %entry: call has type void (i32), expected the type of the inline \
             assembly, i8 ()",
        ),
    ]);
}

#[test]
fn invalid_debug_records_are_rejected() {
    check_body_cases(&[
        (
            (PHI, |editor, inst| add_record(editor, inst, RecordKind::Value, false)),
            "%phi = phi in block %exit: #dbg_value precedes a phi, expected it after all phis",
        ),
        (
            (RET, |editor, inst| add_record(editor, inst, RecordKind::Assign, false)),
            "ret in block %exit: #dbg_assign lacks its ID, address and address expression",
        ),
        (
            (RET, |editor, inst| add_record(editor, inst, RecordKind::Value, true)),
            "ret in block %exit: #dbg_value has an assignment ID and address, expected them only in #dbg_assign",
        ),
        (
            (RET, |editor, inst| add_record(editor, inst, RecordKind::Label, false)),
            "ret in block %exit: #dbg_label has a value or an expression, expected only a label and a location",
        ),
    ]);
}

#[test]
fn a_cycle_uses_an_outer_convergence_token_at_most_once() {
    let mut module = parse_module(
        r#"define void @f() {
           entry:
             %outer = call token @llvm.experimental.convergence.anchor()
             br label %loop
           loop:
             %first = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %outer) ]
             %second = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %outer) ]
             br label %loop
           }"#,
    );
    // With `convergent`, the second call would be rejected for its position.
    super::get_global(&mut module, "llvm.experimental.convergence.loop").attributes = AttrList::EMPTY;
    let message = verify(&module, Threads::ONE).unwrap_err().message;
    assert!(
        message.ends_with("cycle already uses an outer convergence token in %first, expected at most one such use"),
        "{message}"
    );
}
