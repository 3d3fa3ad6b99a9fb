//! Prepares an `alloca` for partitioning: afterwards no access has an aggregate type, and no copy has both ends in it.

use ir_core::{Access, Align, Alloca, Editor, Inst, InstFlags, MdKind, Module, Op, Type, TypeKind, Value};
use smallvec::SmallVec;

use super::AllocaQueue;
use super::slices::{AllocaUses, Slice};
use crate::memory::intrinsics::{AlignedPointer, MemoryIntrinsic, Source};

/// The most `insertvalue`s that are searched for one field.
const MAX_INSERTION_DEPTH: usize = 16;

/// The index, the type and the byte offset of each element of the aggregate `ty`.
fn get_fields(module: &Module, ty: Type) -> impl Iterator<Item = (u32, Type, u64)> {
    (0..module.element_count(ty).unwrap_or(0)).filter_map(move |index| {
        let offset: u64 = match module.type_kind(ty) {
            TypeKind::Array(element, _) => index * module.alloc_size(element),
            _ => module.struct_layout(ty).offsets[index as usize],
        };
        Some((index as u32, module.element_type(ty, index)?, offset))
    })
}

/// Replaces each load and store of an aggregate by one for each scalar in it. Returns whether there was one.
pub(super) fn split_aggregate_accesses(
    editor: &mut Editor<'_>,
    uses: &AllocaUses,
    dead_candidates: &mut Vec<Inst>,
) -> bool {
    let is_aggregate = |slice: &&Slice| slice.get_type().is_some_and(Type::is_aggregate);
    let mut pending: SmallVec<Inst, 8> = uses.slices.iter().filter(is_aggregate).map(|slice| slice.inst).collect();
    let is_changed: bool = !pending.is_empty();
    while let Some(inst) = pending.pop() {
        match (editor.op(inst), editor.operands(inst)) {
            (Op::Load(access), &[pointer]) => {
                split_load(
                    editor,
                    inst,
                    AlignedPointer { pointer, align: access.align },
                    &mut pending,
                    dead_candidates,
                );
            }
            (Op::Store(access), &[value, pointer]) => {
                split_store(editor, inst, AlignedPointer { pointer, align: access.align }, &mut pending);
                dead_candidates.extend(value.as_inst());
            }
            _ => unreachable!("{inst} is neither a load nor a store"),
        }
    }
    is_changed
}

fn split_load(
    editor: &mut Editor<'_>,
    load: Inst,
    base: AlignedPointer,
    pending: &mut SmallVec<Inst, 8>,
    dead_candidates: &mut Vec<Inst>,
) {
    let (module, ty) = (editor.module, editor.result_type(load));
    let mut builder = editor.builder_before(load);
    let mut fields: SmallVec<Value, 8> = SmallVec::new();
    for (_, field_type, offset) in get_fields(module, ty) {
        let address: AlignedPointer = base.add_offset(&mut builder, offset);
        let field: Inst = builder.load(field_type, address.pointer, Access::plain(address.align));
        pending.extend(field_type.is_aggregate().then_some(field));
        fields.push(field.into());
    }
    let users: SmallVec<Inst, 8> = builder.users(load).collect();
    for user in users {
        if let (Op::ExtractValue, &[_, index]) = (builder.op(user), builder.operands(user))
            && let Some(index) = module.as_u64(index)
        {
            builder.replace_and_erase(user, fields[index as usize]);
        }
    }
    if builder.is_used(load) {
        let initial: Value = if fields.is_empty() { module.zero(ty) } else { module.poison(ty) };
        let value: Value =
            (0..).zip(fields).fold(initial, |value, (index, field)| builder.insert_value(value, field, index));
        builder.replace_all_uses_with(load, value);
        dead_candidates.extend(value.as_inst());
    }
    editor.erase(load);
}

fn split_store(editor: &mut Editor<'_>, store: Inst, base: AlignedPointer, pending: &mut SmallVec<Inst, 8>) {
    let (module, value) = (editor.module, editor.operand(store, 0));
    let mut builder = editor.builder_before(store);
    for (index, field_type, offset) in get_fields(module, builder.ty(value)) {
        let field: Value =
            find_inserted_field(&builder, value, index).unwrap_or_else(|rest| builder.extract_value(rest, index));
        let address: AlignedPointer = base.add_offset(&mut builder, offset);
        let field_store: Inst = builder.store(field, address.pointer, Access::plain(address.align));
        pending.extend(field_type.is_aggregate().then_some(field_store));
    }
    editor.erase(store);
}

/// The value that was inserted at `index` of `aggregate`. The error is an aggregate with the same element there.
fn find_inserted_field(editor: &Editor<'_>, mut aggregate: Value, index: u32) -> Result<Value, Value> {
    for _ in 0..MAX_INSERTION_DEPTH {
        match editor.defining_op(aggregate) {
            Some((Op::InsertValue, &[base, _, first, ..])) if editor.module.as_u64(first) != Some(index.into()) => {
                aggregate = base;
            }
            Some((Op::InsertValue, &[_, field, _])) => return Ok(field),
            _ => break,
        }
    }
    Err(aggregate)
}

/// Routes each copy within `alloca` through a new `alloca`, so that all its reads precede its writes when it is
/// split. Returns whether there was one.
pub(super) fn split_internal_copies(
    editor: &mut Editor<'_>,
    alloca: Inst,
    uses: &AllocaUses,
    queue: &mut AllocaQueue,
) -> bool {
    let mut is_changed: bool = false;
    for [destination, source] in uses.slices.array_windows().filter(|[first, second]| first.inst == second.inst) {
        let copy: MemoryIntrinsic =
            MemoryIntrinsic::from_inst(editor, source.inst).expect("only a copy has two slices");
        if destination.range != source.range {
            let (size, align) = (source.range.len(), copy.destination.align);
            let temporary: Inst = create_alloca(editor, alloca, editor.module.array_type(Type::I8, size), align);
            let address = AlignedPointer { pointer: temporary.into(), align };
            let mut builder = editor.builder_before(copy.inst);
            copy.create_similar(&mut builder, address, copy.source, size);
            copy.create_similar(&mut builder, copy.destination, Source::Memory(address), size);
            queue.push(alloca);
            queue.push(temporary);
        }
        editor.erase(copy.inst);
        is_changed = true;
    }
    is_changed
}

/// Creates an `alloca` of `ty` just before `original`, in the same address space.
pub(super) fn create_alloca(editor: &mut Editor<'_>, original: Inst, ty: Type, align: Align) -> Inst {
    let op = Op::Alloca(Alloca { ty, align, inalloca: false, swifterror: false });
    let (pointer_type, count) = (editor.result_type(original), editor.module.const_int(Type::I32, 1));
    let alloca: Inst = editor.builder_before(original).create_inst(op, InstFlags::empty(), pointer_type, &[count]);
    editor.copy_attachments(original, alloca, &[MdKind::ANNOTATION]);
    alloca
}
