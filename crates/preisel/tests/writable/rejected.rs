//! Modules that the API can build, but that the readers would reject.

use preisel::ir::*;

type Edit = fn(&mut Module);

fn declare_variable(module: &mut Module, ty: Type) -> GlobalId {
    module.add_global(Global::new("", ty, GlobalKind::Variable(Variable::default())))
}

fn add_named_node(module: &mut Module, node: &NodeBuf) {
    let nodes = vec![module.make_node(node)];
    module.named_metadata.push(NamedMetadata { name: (*b"nodes").into(), nodes });
}

fn add_function_with(module: &mut Module, attribute: Attribute) {
    let id = module.add_function("f", Type::VOID, &[]);
    module.global_mut(id).attributes = module.with_attribute(AttrList::EMPTY, AttrSlot::Function, attribute);
}

fn create_recursive_struct(module: &Module) -> Type {
    let ty = module.new_struct(module.string("list"));
    module.set_struct_body(ty, StructType { fields: &[Type::I8, ty], packed: false });
    ty
}

const CASES: &[(&str, Edit)] = &[
    ("a type contains itself, in %list", |module| _ = declare_variable(module, create_recursive_struct(module))),
    ("nested deeper than the limit", |module| {
        declare_variable(module, (0..100_000).fold(Type::I8, |element, _| module.array_type(element, 1)));
    }),
    ("nested more than 256 levels", |module| {
        let one = module.const_int(Type::I64, 1);
        let add_one = |sum, _| {
            let expression = ConstExpr {
                op: Op::Binary(BinaryOp::Add),
                flags: InstFlags::empty(),
                operands: &[sum, one],
                in_range: None,
            };
            module.make_constant(Type::I64, Constant::Expr(expression))
        };
        add_named_node(module, &NodeBuf::tuple(&[module.md_constant((0..100_000).fold(one, add_one))]));
    }),
    ("two structs are named %s", |module| {
        (0..2).for_each(|_| _ = declare_variable(module, module.new_struct(module.string("s"))))
    }),
    ("two comdats are named $c", |module| {
        for name in ["a", "b"] {
            let id = module.add_variable(name, Value::TRUE);
            module.global_mut(id).comdat =
                Some(module.add_comdat(Comdat { name: (*b"c").into(), kind: ComdatKind::Any }));
        }
    }),
    ("at least one element", |module| _ = declare_variable(module, module.vector_type(Type::I8, 0))),
    ("has type i1, expected i8", |module| {
        _ = module.add_variable("g", module.const_aggregate(module.array_type(Type::I8, 1), &[Value::TRUE]))
    }),
    ("does not match its type [2 x i1]", |module| {
        _ = module.add_variable("g", module.const_aggregate(module.array_type(Type::I1, 2), &[Value::FALSE]))
    }),
    ("expected a floating-point type", |module| _ = module.add_variable("g", module.const_float(Type::I32, 1))),
    ("field 'filename' of a DIFile", |module| {
        add_named_node(module, NodeBuf::new(NodeKind::File).set(di::file::FILENAME, module.md_tuple(&[])))
    }),
    ("@g is used, but is not part of the module", |module| {
        let id = module.add_variable("g", Value::TRUE);
        add_named_node(module, &NodeBuf::tuple(&[module.md_constant(id.into())]));
        module.remove_global(id);
    }),
    ("not in the symbol table", |module| {
        let [first, second] = ["a", "b"].map(|name| module.add_variable(name, Value::TRUE));
        *module.global_mut(second) = module.global(first).clone();
    }),
    ("the payload of uwtable is 7", |module| add_function_with(module, Attribute::Int(AttrKind::UwTable, 7))),
    ("NUL byte", |module| add_function_with(module, Attribute::String(module.string("a\0"), Str::EMPTY))),
];

const CONSTRUCTS_OF_23: &[(&str, Edit)] = &[
    ("the byte type 'b8'", |module| _ = declare_variable(module, module.array_type(module.byte_type(8), 2))),
    ("the attribute noipa", |module| add_function_with(module, AttrKind::NoIpa.into())),
    ("prefalign", |module| {
        let header = FunctionHeader { preferred_align: Some(Align::ONE), ..FunctionHeader::default() };
        module.add_global(Global::new("f", module.function_type(Type::VOID, &[]), GlobalKind::Function(header)));
    }),
    ("the data layout \"ve\"", |module| module.set_layout("ve".parse().unwrap())),
    ("module asm with properties", |module| {
        module
            .append_inline_asm(b"nop", AsmProperties { target_cpu: module.string("cpu"), ..AsmProperties::default() });
    }),
    ("the field 'scope' of a DIBasicType", |module| {
        let scope = module.make_node(&NodeBuf::new(NodeKind::File));
        add_named_node(module, NodeBuf::new(NodeKind::BasicType).set(di::basic_type::SCOPE, scope));
    }),
    ("atomicrmw add on a vector", |module| {
        let id = module.add_function("f", Type::VOID, &[Type::PTR, module.vector_type(Type::I8, 2)]);
        module.edit(id, |editor| {
            let (end, operands) = (InsertPoint::End(editor.append_block("")), [editor.arg(0), editor.arg(1)]);
            let (op, ty) =
                (Op::AtomicRmw(RmwOp::Add, Access::atomic(Align::ONE, Ordering::Monotonic)), editor.ty(operands[1]));
            editor.insert(end, op, InstFlags::empty(), ty, &operands);
            editor.builder(end).ret(None);
        });
    }),
];

fn verify_after(edit: Edit, version: LlvmVersion) -> Result<(), String> {
    let mut module = Module::new("");
    module.set_llvm_version(version);
    edit(&mut module);
    preisel::verify(&module).map_err(|error| error.message)
}

#[test]
fn malformed_modules_are_rejected() {
    for &(expected, edit) in CASES {
        let actual = verify_after(edit, LlvmVersion::V22).expect_err(expected);
        assert!(actual.contains(expected), "expected '{expected}', got '{actual}'");
    }
}

#[test]
fn constructs_of_llvm_23_require_that_release() {
    for &(construct, edit) in CONSTRUCTS_OF_23 {
        let actual = verify_after(edit, LlvmVersion::V22).expect_err(construct);
        assert!(actual.contains(&format!("{construct} requires LLVM 23")), "expected '{construct}', got '{actual}'");
        assert_eq!(verify_after(edit, LlvmVersion::V23), Ok(()));
    }
}

#[test]
fn unused_table_entries_may_be_malformed() {
    let edit: Edit = |module| {
        let constant = module.zero(module.struct_type(&[create_recursive_struct(module), module.byte_type(8)]));
        module.make_node(NodeBuf::new(NodeKind::File).set(di::file::FILENAME, module.md_constant(constant)));
    };
    assert_eq!(verify_after(edit, LlvmVersion::V22), Ok(()));
}
