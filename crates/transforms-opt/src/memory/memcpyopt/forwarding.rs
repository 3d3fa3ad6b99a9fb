//! Makes a copy or a call read the original bytes instead of a copy of them.

use ir_analysis::{AliasResult, Location, LocationSize, Query};
use ir_core::{Align, AttrKind, AttrSlot, Attribute, Captures, Editor, Inst, Intrinsic, Op, TailCallKind, Value};

use super::{Rewrite, drop_alias_metadata, enforce_alignment, has_parameter_attribute};
use crate::memory::intrinsics::{
    AlignedPointer, MemoryIntrinsic, PART_ATTACHMENTS, Source, create_memory_intrinsic, get_static_alloca_size,
};
use crate::memory::search::MemorySearch;

/// Replaces a `memmove` by a `memcpy` if it cannot write its `source`.
pub(super) fn convert_memmove(
    editor: &mut Editor<'_>,
    search: &mut MemorySearch,
    copy: &MemoryIntrinsic,
    source: AlignedPointer,
) -> Option<Rewrite> {
    if copy.intrinsic != Intrinsic::MEMMOVE
        || search.alias.may_write(editor, &search.flow, copy.inst, &copy.get_location(source))
    {
        return None;
    }
    let mut builder = editor.builder_before(copy.inst);
    let memcpy: Inst =
        create_memory_intrinsic(&mut builder, Intrinsic::MEMCPY, copy.destination, copy.source, copy.length);
    editor.copy_attachments(copy.inst, memcpy, &PART_ATTACHMENTS);
    Some(Rewrite { description: "memmoves converted", replacement: Some(memcpy) })
}

/// Makes `copy` use the source of `write`, which is the last write of its own `source`.
pub(super) fn forward_source(
    editor: &mut Editor<'_>,
    search: &mut MemorySearch,
    copy: &MemoryIntrinsic,
    source: AlignedPointer,
    write: Inst,
) -> Option<Rewrite> {
    let write: MemoryIntrinsic = MemoryIntrinsic::from_inst(editor, write)?;
    let offset: u64 = if (write.destination.pointer, write.length) == (source.pointer, copy.length) {
        0
    } else {
        search.find_contained_offset(editor, &write.get_location(write.destination), &copy.get_location(source))?
    };
    let is_inline: bool = copy.intrinsic == Intrinsic::MEMCPY_INLINE;
    let intrinsic: Intrinsic = match write.source {
        Source::Byte(_) if is_inline => Intrinsic::MEMSET_INLINE,
        Source::Byte(_) => Intrinsic::MEMSET,
        Source::Memory(original) => {
            let original: Location = write.get_location(original);
            // A `memcpy` whose source and destination are equal would be forwarded to itself.
            if write.intrinsic == Intrinsic::MEMMOVE
                || original.address == write.destination.pointer
                || !search.is_unmodified_between(editor, write.inst, copy.inst, &original)
            {
                return None;
            }
            let query: Query<'_> = Query::of(editor);
            let is_temporary: bool = get_static_alloca_size(editor, query.underlying_object(source.pointer)).is_some();
            match search.alias.alias(editor, &search.flow, &original, &copy.get_location(copy.destination)) {
                AliasResult::At(distance) if u64::try_from(distance) == Ok(offset) => {
                    return Some(Rewrite { description: "no-op copies erased", replacement: None });
                }
                _ if !search.alias.may_write(editor, &search.flow, copy.inst, &original) => {
                    if is_inline {
                        Intrinsic::MEMCPY_INLINE
                    } else {
                        Intrinsic::MEMCPY
                    }
                }
                _ if is_temporary && !is_inline && super::stores::may_call(editor, "memmove") => Intrinsic::MEMMOVE,
                _ => return None,
            }
        }
    };
    if intrinsic == Intrinsic::MEMSET && !super::stores::may_call(editor, "memset") {
        return None;
    }
    let mut builder = editor.builder_before(copy.inst);
    let original: Source = write.source.add_offset(&mut builder, offset);
    let replacement: Inst = create_memory_intrinsic(&mut builder, intrinsic, copy.destination, original, copy.length);
    Some(Rewrite { description: "copies forwarded", replacement: Some(replacement) })
}

/// Passes the original bytes for each argument of `inst` that is a copy which the callee cannot modify or identify.
/// Returns whether one changed.
pub(super) fn forward_arguments(editor: &mut Editor<'_>, search: &mut MemorySearch, inst: Inst) -> bool {
    let call = editor.call(inst).filter(|call| call.intrinsic(editor.module).is_none());
    let argument_count: usize =
        call.filter(|call| call.site.tail != Some(TailCallKind::MustTail)).map_or(0, |call| call.args.len());
    (0..argument_count).filter(|&index| forward_argument(editor, search, inst, index).is_some()).count() > 0
}

fn forward_argument(editor: &mut Editor<'_>, search: &mut MemorySearch, inst: Inst, index: usize) -> Option<()> {
    let (module, call, slot) = (editor.module, editor.call(inst)?, AttrSlot::Param(index));
    let argument: Value = call.args[index];
    let (Op::Alloca(alloca), _) = editor.defining_op(argument)? else { return None };
    let has = |kind: AttrKind| has_parameter_attribute(editor, &call, index, kind);
    let by_value: Option<Attribute> = call.attribute(module, slot, AttrKind::ByVal);
    let (size, align): (u64, Align) = if let Some(Attribute::Type(_, ty)) = by_value {
        (module.fixed_alloc_size(ty)?, module.attributes_at(call.site.attributes, slot).align()?)
    } else {
        let not_captured = Attribute::Int(AttrKind::Captures, Captures::NONE.bits());
        let is_immutable: bool = has(AttrKind::NoAlias)
            && Query::of(editor).is_read_only_argument(&call, index)
            && call.attribute(module, slot, AttrKind::Captures) == Some(not_captured)
            && ![AttrKind::DeadOnReturn, AttrKind::DeadOnUnwind, AttrKind::Writable].into_iter().any(has);
        (get_static_alloca_size(editor, argument).filter(|_| is_immutable)?, alloca.align)
    };
    let location = Location::new(argument, LocationSize::Bytes(size));
    let copy: MemoryIntrinsic = MemoryIntrinsic::from_inst(editor, search.find_last_write(editor, inst, &location)?)?;
    let source: AlignedPointer = copy.get_source_pointer()?;
    let original = Location::new(source.pointer, LocationSize::Bytes(size));
    if copy.intrinsic == Intrinsic::MEMMOVE
        || copy.destination.pointer != argument
        || source.pointer == argument
        || copy.size? < size
        || editor.ty(source.pointer) != editor.ty(argument)
        || !search.is_unmodified_between(editor, copy.inst, inst, &original)
        || by_value.is_none() && search.may_modify(editor, inst, &original)
    {
        return None;
    }
    enforce_alignment(editor, source, align)?;
    editor.set_operand(inst, index + 1, source.pointer);
    drop_alias_metadata(editor, inst);
    Some(())
}
