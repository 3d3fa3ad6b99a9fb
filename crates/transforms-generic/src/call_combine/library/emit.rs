//! Helpers that emit the calls, byte accesses, copies and strings of library call folds.

use ir_analysis::{FoldCx, LibFunc, Precision};
use ir_core::{
    Access, Align, AttrKind, AttrList, AttrSlot, Attribute, CastOp, Global, GlobalKind, InstFlags, Intrinsic, Linkage,
    MemoryEffects, MemoryLocation, ModRef, Module, Type, UnnamedAddr, Value, Variable,
};

/// Emits a call of `function` with `args` that replaces the folded call. Returns `None` unless the new call is itself
/// recognised as a library call.
pub(in super::super) fn emit_library_call(
    cx: &mut FoldCx<'_>,
    function: LibFunc,
    precision: Precision,
    args: &[Value],
) -> Option<Value> {
    let (module, library) = (cx.module, cx.query().library());
    let name = library.get_symbol_name(function, precision);
    library.has(function, precision).then_some(())?;
    // Pointer parameters use the address space of the folded call's pointers.
    let pointer = cx.folded_arguments().iter().map(|&arg| cx.ty(arg)).find(|ty| ty.is_ptr()).unwrap_or(Type::PTR);
    let ty = library.function_type(module, function, precision, pointer);
    let are_args_valid = module.as_function(ty)?.params.iter().zip(args).all(|(&param, &arg)| param == cx.ty(arg));
    // With `-mregparm`, only the front end knows which arguments go in registers.
    let uses_registers = module.flag("NumRegisterParameters").is_some_and(|count| module.md_as_u64(count) != Some(0));
    // `function` may be implemented in terms of the folded function, so it must not call itself.
    if !are_args_valid
        || uses_registers
        || library.get_c_name(cx.global().name()) == library.get_c_name(name.as_bytes())
    {
        return None;
    }
    let extensions = library.get_argument_extensions(module, function, ty);
    let callee = cx.declare_function(name, ty, add_library_attributes(module, function, extensions));
    module.global(callee).as_function().filter(|_| module.global(callee).value_type == ty)?;
    let call = cx.call_in_place_with(callee, extensions, args);
    cx.query().library_function(&cx.call(call)?).map(|_| call.into())
}

/// Returns `list` with the attributes that the C standard implies for `function`.
fn add_library_attributes(module: &Module, function: LibFunc, list: AttrList) -> AttrList {
    use LibFunc::*;
    let access = match function {
        Strlen | Strchr | Memchr | Memrchr | Strncmp | Memcmp | Bcmp => ModRef::Read,
        Strcpy | Stpcpy | Strncpy | Stpncpy | Strcat | Strncat => ModRef::ReadWrite,
        Malloc | Strdup => return module.with_attribute(list, AttrSlot::Result, AttrKind::NoAlias),
        _ => return list,
    };
    let memory = Attribute::Int(AttrKind::Memory, MemoryEffects::NONE.with(MemoryLocation::Arg, access).bits());
    let all = [AttrKind::NoFree.into(), AttrKind::NoUnwind.into(), AttrKind::WillReturn.into(), memory];
    module.with_attr_set(list, AttrSlot::Function, module.attr_set(&all))
}

/// Returns `value` as a `size_t` constant.
pub(super) fn const_size_t(cx: &FoldCx<'_>, value: u64) -> Value {
    cx.module.const_int(cx.query().library().size, value as i64)
}

/// Creates an `inbounds` offset of `bytes` from `pointer`.
pub(super) fn create_ptr_add(cx: &mut FoldCx<'_>, pointer: Value, bytes: Value) -> Value {
    cx.gep(Type::I8, InstFlags::GEP_INBOUNDS, pointer, &[bytes])
}

pub(super) fn create_const_ptr_add(cx: &mut FoldCx<'_>, pointer: Value, bytes: u64) -> Value {
    let bytes = cx.module.const_int(cx.module.index_type(cx.ty(pointer)), bytes as i64);
    create_ptr_add(cx, pointer, bytes)
}

/// Loads the integer of type `ty` from `pointer`, or folds the load.
pub(super) fn load(cx: &mut FoldCx<'_>, ty: Type, pointer: Value) -> Value {
    let access = Access::plain(if ty == Type::I8 { Align::ONE } else { cx.query().known_alignment(pointer) });
    cx.query().fold_constant_load(ty, pointer).unwrap_or_else(|| cx.load(ty, pointer, access).into())
}

/// Loads the byte at `pointer`, zero-extended to `ty`.
pub(super) fn load_character(cx: &mut FoldCx<'_>, pointer: Value, ty: Type) -> Value {
    let byte = load(cx, Type::I8, pointer);
    cx.cast(CastOp::ZExt, byte, ty)
}

/// Stores the low byte of the integer `value` to `pointer`.
pub(super) fn store_byte(cx: &mut FoldCx<'_>, value: Value, pointer: Value) {
    let byte = cx.resize(value, Type::I8, false);
    cx.store(byte, pointer, Access::plain(Align::ONE));
}

/// Stores a NUL, `offset` bytes after `pointer`.
pub(super) fn store_nul(cx: &mut FoldCx<'_>, pointer: Value, offset: u64) {
    let (end, nul) = (create_const_ptr_add(cx, pointer, offset), cx.module.zero(Type::I8));
    store_byte(cx, nul, end);
}

/// Creates a call of `intrinsic`, which is `llvm.memcpy`, `llvm.memmove` or `llvm.memset`.
pub(super) fn create_memory_intrinsic(
    cx: &mut FoldCx<'_>,
    intrinsic: Intrinsic,
    [to, source, len]: [Value; 3],
) -> ir_core::Inst {
    let types = [to, source, len].map(|value| cx.ty(value));
    let overloads = if intrinsic == Intrinsic::MEMSET { &[types[0], types[2]][..] } else { &types };
    let callee = cx.declare_intrinsic(intrinsic, overloads);
    let call = cx.call_in_place(callee, &[to, source, len, Value::FALSE]);
    for index in (0..2).filter(|&index| types[index].is_ptr()) {
        cx.add_attribute(call, AttrSlot::Param(index), Attribute::align(Align::ONE));
    }
    call
}

pub(super) fn create_memcpy(cx: &mut FoldCx<'_>, to: Value, from: Value, len: u64) {
    let len = const_size_t(cx, len);
    create_memory_intrinsic(cx, Intrinsic::MEMCPY, [to, from, len]);
}

/// Creates a private constant global with `bytes` and a terminating NUL.
pub(super) fn create_string_global(cx: &mut FoldCx<'_>, bytes: &[u8]) -> Value {
    let module = cx.module;
    let text = module.const_bytes(&[bytes, &[0]].concat());
    let variable = Variable { initializer: Some(text), is_constant: true, ..Variable::default() };
    let mut global = Global::new("str", module.type_of(text), GlobalKind::Variable(variable));
    global.address_space = module.layout().globals_address_space();
    (global.linkage, global.dso_local) = (Linkage::Private, true);
    (global.unnamed_addr, global.align) = (Some(UnnamedAddr::Global), Some(Align::ONE));
    cx.add_global(global).into()
}
