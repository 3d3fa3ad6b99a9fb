//! Globals, attributes, types and the fields of the module.

use ir_core::*;

use super::{check_cases, find_global, get_global};

fn add_comdat(module: &mut Module, global_name: &str, comdat_name: &str) {
    let comdat = module.add_comdat(Comdat { name: comdat_name.as_bytes().into(), kind: ComdatKind::Any });
    get_global(module, global_name).comdat = Some(comdat);
}

fn declare_variable(module: &mut Module, ty: Type) {
    module.add_global(Global::new("", ty, GlobalKind::Variable(Variable::default())));
}

fn add_named_metadata(module: &mut Module, name: &str) {
    module.named_metadata.push(NamedMetadata { name: name.as_bytes().into(), nodes: Vec::new() });
}

#[test]
fn invalid_fields_of_globals_are_rejected() {
    type Edit = (&'static str, fn(&mut Global));
    let cases: &[(Edit, &str)] = &[
        (
            ("variable", |global| global.value_type = Type::VOID),
            "variable @variable: a global cannot have the type void",
        ),
        (
            ("variable", |global| global.value_type = Type::I8),
            "variable @variable: initializer has type i32, expected i8",
        ),
        (
            ("variable", |global| global.value_type = Type::TOKEN),
            "variable @variable: type token is not valid for a global variable",
        ),
        (
            ("variable", |global| global.linkage = Linkage::ExternWeak),
            "variable @variable: has a definition, but only a declaration can have extern_weak linkage",
        ),
        (
            ("variable", |global| global.address_space = 1 << 24),
            "variable @variable: address space is 16777216, expected at most 16777215",
        ),
        (
            ("variable", |global| (global.linkage, global.visibility) = (Linkage::Internal, Visibility::Hidden)),
            "variable @variable: has internal linkage and hidden visibility, expected default visibility",
        ),
        (
            ("variable", |global| (global.linkage, global.dll_storage) = (Linkage::Private, Some(DllStorage::Export))),
            "variable @variable: has private linkage and is dllexport, expected no DLL storage class",
        ),
        (
            ("variable", |global| global.kind = GlobalKind::Alias(Inst::new(0).into())),
            "alias @variable: operand is a function-local value, expected a constant",
        ),
        (
            ("callee", |global| global.linkage = Linkage::Internal),
            "function @callee: declaration has internal linkage, expected external or extern_weak",
        ),
        (
            ("callee", |global| (global.dso_local, global.dll_storage) = (true, Some(DllStorage::Import))),
            "function @callee: is both dllimport and dso_local, expected at most one",
        ),
        (("callee", |global| global.value_type = Type::I8), "function @callee: type is i8, expected a function type"),
        (
            ("callee", |global| global.thread_local = Some(TlsModel::ALL[0])),
            "function @callee: is thread_local, which is not valid on a function",
        ),
        (
            ("callee", |global| {
                global.kind =
                    GlobalKind::Function(FunctionHeader { conv: CallingConv(1024), ..FunctionHeader::default() })
            }),
            "function @callee: calling convention is 1024, expected at most 1023",
        ),
        (
            ("f", |global| global.linkage = Linkage::Common),
            "function @f: has common linkage, which is valid only on a variable",
        ),
        (
            ("f", |global| (global.kind, global.value_type) = (GlobalKind::Variable(Variable::default()), Type::I8)),
            "variable @f: has a body and type i8, expected a function with a function type",
        ),
        (
            ("llvm.trap", |global| global.kind = GlobalKind::Variable(Variable::default())),
            "variable @llvm.trap: kind was changed to or from a function, which is not valid for the name of an \
             intrinsic",
        ),
        (("alias", |global| global.address_space = 1), "alias @alias: aliasee has type ptr, expected ptr addrspace(1)"),
        (
            ("alias", |global| global.align = Some(Align::ONE)),
            "alias @alias: has an alignment, which is not valid on an alias or ifunc",
        ),
        (
            ("alias", |global| global.attachments.push(Attachment { kind: MdKind::PROF, node: Md::NULL })),
            "alias @alias: an alias cannot have an attachment, found !prof",
        ),
        (("ifunc", |global| global.address_space = 1), "ifunc @ifunc: resolver is a ptr, expected ptr addrspace(1)"),
        (
            ("ifunc", |global| global.linkage = Linkage::AvailableExternally),
            "ifunc @ifunc: has available_externally linkage, which is not valid on an ifunc",
        ),
    ];
    check_cases(cases, |module, (name, edit)| edit(get_global(module, name)));
}

#[test]
fn invalid_attributes_are_rejected() {
    use AttrSlot::{Function, Param, Result};
    type Edit = (&'static str, AttrSlot, fn(&Module) -> Attribute);
    let cases: &[(Edit, &str)] = &[
        (
            ("callee", Result, |_| AttrKind::NoInline.into()),
            "function @callee: result: noinline is not a result attribute",
        ),
        (
            ("callee", Param(0), |_| AttrKind::NoInline.into()),
            "function @callee: parameter 1 has noinline, which is not a parameter attribute",
        ),
        (
            ("callee", Param(1), |_| AttrKind::InReg.into()),
            "function @callee: attributes are on parameter 2, but the parameter count is 1",
        ),
        (("callee", Function, |_| AttrKind::InReg.into()), "function @callee: inreg is not a function attribute"),
        (
            ("callee", Function, |_| AttrKind::NoIpa.into()),
            "function @callee: the attribute noipa requires LLVM 23, but the module follows LLVM 22",
        ),
        (
            ("callee", Function, |_| AttrKind::HybridPatchable.into()),
            "function @callee: bitcode cannot encode hybrid_patchable in a form that LLVM reads",
        ),
        (
            ("callee", Function, |module| Attribute::String(module.string("a\0"), Str::EMPTY)),
            "function @callee: bitcode cannot encode the NUL byte in the attribute \"a\\x00\"",
        ),
        (
            ("callee", Function, |_| Attribute::Int(AttrKind::Cold, 1)),
            "function @callee: attribute cold has a payload of kind Int, expected Flag",
        ),
        (
            ("callee", Function, |_| Attribute::Int(AttrKind::UwTable, 7)),
            "function @callee: the payload of uwtable is 7, expected 1 (sync) or 2 (async)",
        ),
        (
            ("callee", Param(0), |_| Attribute::Type(AttrKind::ByVal, Type::VOID)),
            "function @callee: attribute byval has the type void, expected a value type",
        ),
        (
            ("callee", Param(0), |module| Attribute::Range(module.poison(Type::I32), module.zero(Type::I32))),
            "function @callee: attribute range has the bounds i32 poison and i32 0, expected integer constants",
        ),
        (
            ("callee", Param(0), |module| {
                Attribute::Range(module.const_int(Type::I32, 1), module.const_int(Type::I32, 1))
            }),
            "function @callee: attribute range has both bounds equal to i32 1, expected different bounds or two \
             zeros",
        ),
        (
            ("f", Param(0), |module| {
                Attribute::Initializes(module.const_aggregate(
                    module.array_type(Type::I64, 2),
                    &[4, 2].map(|bound| module.const_int(Type::I64, bound)),
                ))
            }),
            "function @f: attribute initializes has the bounds (4, 2), expected one or more pairs in strictly \
             increasing order",
        ),
        (
            ("variable", Function, |_| AttrKind::InReg.into()),
            "variable @variable: inreg is not valid on a variable, expected a function attribute",
        ),
        (
            ("variable", Function, |_| Attribute::Int(AttrKind::Align, 1 << 32)),
            "variable @variable: attribute align is 4294967296, expected less than 2^32",
        ),
        (
            ("variable", Result, |_| AttrKind::InReg.into()),
            "variable @variable: has result or parameter attributes, which are not valid on a variable",
        ),
    ];
    check_cases(cases, |module, (name, slot, create_attribute)| {
        get_global(module, name).attributes = module.with_attribute(AttrList::EMPTY, slot, create_attribute(module));
    });
}

#[test]
fn invalid_module_tables_are_rejected() {
    type Edit = fn(&mut Module);
    let cases: &[(Edit, &str)] = &[
        (
            |module| module.rename_global(find_global(module, "variable"), "a\0"),
            "variable @a\\x00: name contains a NUL byte",
        ),
        (
            |module| *get_global(module, "alias") = get_global(module, "variable").clone(),
            "variable @variable: name is not in the symbol table: rename a global with Module::rename_global",
        ),
        (
            |module| {
                let body = module.take_body(find_global(module, "f")).unwrap();
                let declaration = module.global(body.id()).clone();
                module.set_body(body);
                *get_global(module, "f") = declaration;
            },
            "function @f: header and body disagree on whether it is a declaration: the header was copied from \
             another function",
        ),
        (
            |module| get_global(module, "f").value_type = module.function_type(Type::VOID, &[Type::I8]),
            "function @f: body has the argument types (ptr, i32), expected those of void (i8)",
        ),
        (
            |module| module.edit(find_global(module, "callee"), |_| ()),
            "function @callee: body has no blocks, expected at least 1",
        ),
        (
            |module| {
                let id = module.add_function("llvm.donothing", Type::VOID, &[Type::I32]);
                let function = find_global(module, "f");
                module.edit(function, |editor| {
                    let call = editor.all_insts().nth(1).unwrap();
                    editor.set_operand(call, 0, id);
                });
            },
            "call @llvm.donothing in block %entry: type void (i32) does not match the signature of llvm.donothing",
        ),
        (
            |module| {
                let attachment = Attachment { kind: module.md_kind(""), node: module.md_tuple(&[]) };
                get_global(module, "variable").attachments.push(attachment);
            },
            "variable @variable: attachment !{} has an empty kind name",
        ),
        (|module| add_comdat(module, "variable", "a\0"), "variable @variable: comdat name $a\\x00 contains a NUL byte"),
        (
            |module| {
                add_comdat(module, "variable", "");
                module.rename_global(find_global(module, "variable"), "");
            },
            "variable @0: both the global and its comdat are unnamed, expected a name for one of them",
        ),
        (
            |module| ["variable", "f"].into_iter().for_each(|name| add_comdat(module, name, "c")),
            "function @f: two comdats are named $c",
        ),
        (|module| add_named_metadata(module, ""), "named metadata with 0 operands has an empty name"),
        (
            |module| (0..2).for_each(|_| add_named_metadata(module, "list")),
            "two lists of named metadata are named !list",
        ),
        (
            |module| {
                module.set_llvm_version(LlvmVersion::V23);
                module.inline_asm_properties.push((5, AsmProperties::default()));
            },
            "inline_asm_properties has the offsets (5), expected non-decreasing offsets up to 0",
        ),
        (
            |module| declare_variable(module, module.vector_type(Type::I8, 0)),
            "variable @0: a vector must have at least one element, in <0 x i8>",
        ),
        (
            |module| declare_variable(module, module.new_struct(module.string("a\0"))),
            "variable @0: struct name %a\\x00 contains a NUL byte",
        ),
        (
            |module| (0..2).for_each(|_| declare_variable(module, module.new_struct(module.string("s")))),
            "variable @1: two structs are named %s",
        ),
        (
            |module| declare_variable(module, (0..1000).fold(Type::I8, |element, _| module.array_type(element, 1))),
            "variable @0: a type is nested deeper than the limit of 256, in [1 x [1 x [1 x ...]]]",
        ),
        (
            |module| {
                let opaque = module.new_struct(module.string("opaque"));
                module.add_variable("unsized", module.poison(module.struct_type(&[opaque])));
            },
            "variable @unsized: has an initializer and the unsized type { %opaque }, expected a sized type",
        ),
    ];
    check_cases(cases, |module, edit| edit(module));
}
