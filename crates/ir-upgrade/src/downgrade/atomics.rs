//! Rewrites the `atomicrmw` forms that LLVM 22 lacks, and the atomic accesses that its code generator cannot select.

use ir_core::{
    Access, Align, Atomic, AtomicKind, Attachment, AttrKind, Builder, CastOp, Editor, Inst, InstFlags, LlvmVersion,
    MdKind, Ordering, RmwOp, Type, Value,
};

/// Rewrites `inst`, an `atomicrmw` or an atomic vector load or store, unless LLVM 22 can compile it.
pub(super) fn downgrade_atomic(editor: &mut Editor<'_>, inst: Inst) {
    match Atomic::of(editor, inst) {
        Some(atomic @ Atomic { kind: AtomicKind::Load | AtomicKind::Store, .. }) => cast_vector_access(editor, &atomic),
        _ => downgrade_rmw(editor, inst),
    }
}

/// Replaces the vector load or store `atomic` with an integer access of the same size.
fn cast_vector_access(editor: &mut Editor<'_>, atomic: &Atomic) {
    let builder = &mut editor.builder_before(atomic.inst);
    if atomic.kind == AtomicKind::Load {
        let load = builder.load(Type::int(atomic.bits as u32), atomic.pointer, atomic.access);
        copy_attachments(builder, atomic, load);
        let result = builder.cast_from_integer(load.into(), atomic.ty);
        editor.take_name(result, atomic.inst);
        editor.replace_and_erase(atomic.inst, result);
    } else {
        // Without the `freeze`, the bitcast would propagate one `poison` element to all elements.
        let value = builder.freeze(atomic.value);
        let value = builder.cast_to_integer(value);
        let store = builder.store(value, atomic.pointer, atomic.access);
        copy_attachments(builder, atomic, store);
        editor.erase_unused(atomic.inst);
    }
}

fn downgrade_rmw(editor: &mut Editor<'_>, inst: Inst) {
    let (module, flags) = (editor.module, editor.flags(inst));
    let Some(atomic @ Atomic { kind: AtomicKind::Rmw(operation), .. }) = Atomic::of(editor, inst) else { return };
    if module.get_first_version_of_op(editor.op(inst), flags, atomic.ty) <= LlvmVersion::V22 {
        return;
    }
    // An element that is smaller than a byte has no address, so its vector is updated as a whole.
    let is_per_element =
        flags.contains(InstFlags::ELEMENTWISE) && module.size_in_bits(module.scalar_type(atomic.ty)).is_multiple_of(8);
    let (builder, mut elements) = (&mut editor.builder_before(inst), Vec::new());
    let result = match is_per_element {
        true => emit_per_element(builder, &atomic, operation, &mut elements),
        false => emit_cmpxchg_loop(builder, &atomic, operation),
    };
    editor.take_name(result, inst);
    editor.replace_and_erase(inst, result);
    elements.into_iter().rev().for_each(|element| downgrade_rmw(editor, element));
}

/// Copies the type-independent attachments of `atomic` to `new`.
fn copy_attachments(builder: &mut Builder<'_>, atomic: &Atomic, new: Inst) {
    let is_kept =
        |attachment: &&Attachment| !matches!(attachment.kind, MdKind::TBAA | MdKind::TBAA_STRUCT | MdKind::RANGE);
    let kept: Vec<Attachment> = builder.attachments(atomic.inst).iter().filter(is_kept).copied().collect();
    builder.set_attachments(new, &kept);
}

/// Emits one scalar `atomicrmw` for each element, adds them to `elements`, and returns the vector of their results.
fn emit_per_element(builder: &mut Builder<'_>, atomic: &Atomic, operation: RmwOp, elements: &mut Vec<Inst>) -> Value {
    let module = builder.module;
    let (element_size, index_type) =
        (module.store_size(module.scalar_type(atomic.ty)), module.index_type(builder.ty(atomic.pointer)));
    let mut result: Value = module.poison(atomic.ty);
    for index in 0..module.element_count(atomic.ty).unwrap_or(0) as u32 {
        let offset: u64 = u64::from(index) * element_size;
        let pointer = match offset {
            0 => atomic.pointer,
            _ => builder.gep(
                Type::I8,
                InstFlags::GEP_INBOUNDS,
                atomic.pointer,
                &[module.const_int(index_type, offset as i64)],
            ),
        };
        let align =
            Align::new(offset.isolate_lowest_one()).map_or(atomic.access.align, |align| align.min(atomic.access.align));
        let value = builder.extract_element(atomic.value, index);
        let element = builder.atomic_rmw(operation, pointer, value, Access { align, ..atomic.access });
        copy_attachments(builder, atomic, element);
        elements.push(element);
        result = builder.insert_element(result, element.into(), index);
    }
    result
}

/// Emits a `cmpxchg` loop on the integer of the size of `atomic`, and returns the replaced value.
fn emit_cmpxchg_loop(builder: &mut Builder<'_>, atomic: &Atomic, operation: RmwOp) -> Value {
    let word = Atomic { ty: Type::int(atomic.bits as u32), ..*atomic };
    let is_strict = builder.function_attributes().has(AttrKind::StrictFp);
    // Without the `freeze`, the bitcast would propagate one `poison` element to all elements.
    let value = builder.freeze(atomic.value);
    let update = |builder: &mut Builder<'_>, old: Value| {
        let old = builder.cast(CastOp::Bitcast, old, atomic.ty);
        let new = builder.emit_rmw_result(operation, old, value, is_strict);
        builder.cast(CastOp::Bitcast, new, word.ty)
    };
    let exchange = |builder: &mut Builder<'_>, old: Value, new: Value| {
        let pair = builder.cmpxchg(atomic.access, [atomic.pointer, old, new]);
        copy_attachments(builder, atomic, pair);
        builder.unpack_cmpxchg(pair.into())
    };
    let old = builder.emit_compare_exchange_loop(
        &word,
        Access { ordering: Ordering::Monotonic, ..atomic.access },
        update,
        exchange,
    );
    builder.cast(CastOp::Bitcast, old, atomic.ty)
}
