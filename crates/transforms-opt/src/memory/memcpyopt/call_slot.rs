//! Makes the call that fills a temporary `alloca` write the destination of the temporary's only copy instead.
//!
//! The destination is then written earlier, and also on paths that do not reach the copy. Nothing may observe that.

use ir_analysis::{Location, LocationSize, Query};
use ir_core::{AttrKind, Attribute, Editor, InsertPoint, Inst, Intrinsic, Op, Value};

use super::{drop_alias_metadata, enforce_alignment};
use crate::memory::alloca_accesses::{AccessKind, AllocaAccesses};
use crate::memory::intrinsics::{AlignedPointer, MemoryIntrinsic, get_intrinsic, get_static_alloca_size};
use crate::memory::search::MemorySearch;

/// Redirects `call`, the last write of `source` before `copy`, so that `copy` can be erased.
pub(super) fn redirect_write(
    editor: &mut Editor<'_>,
    search: &mut MemorySearch,
    copy: &MemoryIntrinsic,
    source: AlignedPointer,
    call: Inst,
) -> Option<()> {
    let size: u64 = get_static_alloca_size(editor, source.pointer).filter(|&size| copy.size == Some(size))?;
    let (temporary, (Op::Alloca(alloca), _)) = (source.pointer.as_inst()?, editor.defining_op(source.pointer)?) else {
        return None;
    };
    let operand_index: usize = find_only_argument(editor, temporary, call, copy.inst)?;
    let (query, destination) = (Query::of(editor), copy.get_location(copy.destination));
    let (object, offset): (Value, i64) = query.strip_offsets(destination.address);
    let offset: u64 = u64::try_from(offset).ok()?;
    if editor.ty(destination.address) != editor.ty(source.pointer)
        || object.as_inst().is_some_and(|object| !search.strictly_dominates(editor, object, call))
        || search.may_access(editor, call, &destination)
        // In a loop, the call could read what it wrote in the previous iteration.
        || search.flow.may_repeat(editor.block_of(call)) && !search.is_uninitialized(editor, call, &copy.get_location(source))
    {
        return None;
    }

    let mut lifetime_start: Option<Inst> = None;
    let mut may_unwind: bool = !query.is_guaranteed_to_transfer_execution(call);
    let is_unaccessed: bool = search.holds_between(editor, call, copy.inst, |search, inst| {
        may_unwind |= !query.is_guaranteed_to_transfer_execution(inst);
        if get_intrinsic(editor, inst) == Some(Intrinsic::LIFETIME_START) && editor.operand(inst, 1) == object {
            return *lifetime_start.get_or_insert(inst) == inst;
        }
        !search.may_access(editor, inst, &destination)
    });
    let is_same_block: bool = editor.block_of(call) == editor.block_of(copy.inst);
    let is_writable: bool = get_writable_size(editor, object) >= Some(offset.checked_add(size)?);
    let is_dead_on_unwind: bool = object.as_inst().is_some()
        || [AttrKind::ByVal, AttrKind::DeadOnUnwind].into_iter().any(|kind| query.attribute_of(object, kind).is_some());
    let whole = Location::new(object, LocationSize::Anywhere);
    let is_unobservable: bool = is_unaccessed
        && match lifetime_start {
            // The copy always follows the call, so any valid destination can be written earlier.
            None if is_same_block && !may_unwind => true,
            _ if !is_writable => false,
            None if is_same_block => is_dead_on_unwind,
            None => search.is_uninitialized(editor, call, &destination),
            Some(marker) => [call, marker].iter().all(|&inst| search.is_uninitialized(editor, inst, &whole)),
        };
    if !is_unobservable {
        return None;
    }

    enforce_alignment(editor, copy.destination, alloca.align)?;
    if let Some(marker) = lifetime_start {
        editor.move_inst(marker, InsertPoint::Before(call));
    }
    let base = AlignedPointer { pointer: object, ..copy.destination };
    let address: AlignedPointer = base.add_wrapping_offset(&mut editor.builder_before(call), offset);
    editor.set_operand(call, operand_index, address.pointer);
    drop_alias_metadata(editor, call);
    Some(())
}

/// The operand of `call` that is `temporary`, if that and `copy` are its only accesses and its address is not observed.
fn find_only_argument(editor: &Editor<'_>, temporary: Inst, call: Inst, copy: Inst) -> Option<usize> {
    let accesses: AllocaAccesses =
        AllocaAccesses::collect(editor, temporary).filter(|accesses| !accesses.is_address_observed)?;
    let mut others = accesses
        .list
        .iter()
        .filter(|&&(used, kind)| kind != AccessKind::LifetimeMarker && (used.user, kind) != (copy, AccessKind::Read));
    let (&(used, _), None) = (others.next()?, others.next()) else { return None };
    (used.user == call && editor.operand(call, used.index) == temporary.into()).then_some(used.index)
}

/// How many bytes of `object` can be written anywhere in the function without a trap or a data race.
fn get_writable_size(editor: &Editor<'_>, object: Value) -> Option<u64> {
    if object.as_arg().is_none() {
        return get_static_alloca_size(editor, object);
    }
    let query: Query<'_> = Query::of(editor);
    let has = |kind: AttrKind| query.attribute_of(object, kind).is_some();
    let is_writable: bool =
        has(AttrKind::ByVal) && !has(AttrKind::ReadOnly) || has(AttrKind::Writable) && has(AttrKind::NoAlias);
    let get_size = |kind: AttrKind| match query.attribute_of(object, kind)? {
        Attribute::Int(_, size) => Some(size),
        Attribute::Type(_, ty) => editor.module.fixed_store_size(ty),
        _ => None,
    };
    [AttrKind::Dereferenceable, AttrKind::ByVal, AttrKind::SRet]
        .into_iter()
        .filter_map(get_size)
        .max()
        .filter(|_| is_writable)
}
