//! Folds of loads and stores. Volatile and atomic accesses are left unchanged.

use ir_analysis::{Fold, FoldCx, Query};
use ir_core::{Access, CastOp, Inst, InstFlags, MdKind, Op, Type, Value};
use ir_transform_utils::{is_safe_to_speculate_load, merge_for_replacement};
use smallvec::SmallVec;

use super::casts::is_numeric;
use super::emit::Emit;

/// The number of instructions before an access that are searched for an access of the same address.
const MAX_SCAN_DISTANCE: usize = 6;
/// An access of a struct with more fields is not split.
const MAX_FIELDS: usize = 4;
/// The attachments that hold for an access of any part of the same bytes, with any type.
const TYPE_INDEPENDENT_KINDS: &[MdKind] =
    &[MdKind::ALIAS_SCOPE, MdKind::NOALIAS, MdKind::NONTEMPORAL, MdKind::INVARIANT_LOAD, MdKind::ACCESS_GROUP];

fn is_plain(access: Access) -> bool {
    !access.volatile && !access.is_atomic()
}

/// Returns whether a `bitcast` between `from` and `to` equals a store and a load, and both are cheap to access.
fn is_reinterpretable(q: Query<'_>, from: Type, to: Type) -> bool {
    let is_byte_sized = |ty: Type| {
        is_numeric(q, ty)
            && !ty.is_scalable_vector()
            && q.module.scalar_bits(ty).is_some_and(|bits| matches!(bits, 8 | 16 | 32 | 64))
    };
    is_byte_sized(from) && is_byte_sized(to) && q.module.size_in_bits(from) == q.module.size_in_bits(to)
}

/// Returns whether `store` is known not to write any byte of the `ty` at `pointer`.
fn is_disjoint_store(q: Query<'_>, store: Inst, pointer: Value, ty: Type) -> bool {
    let &[value, address] = q.function.operands(store) else { return false };
    let ((base, offset), (other_base, other_offset)) = (q.strip_offsets(pointer), q.strip_offsets(address));
    if base != other_base {
        return [base, other_base]
            .into_iter()
            .all(|base| matches!(q.function.defining_op(base), Some((Op::Alloca(_), _))));
    }
    let ends_before = |start: i64, ty: Type, other_start: i64| {
        let size: Option<u64> = q.module.fixed_store_size(ty);
        size.is_some_and(|size| i128::from(start) + i128::from(size) <= other_start.into())
    };
    // Offsets that are far apart may wrap around a small address space.
    let index_bits: u32 = q.module.layout().index_bits(q.ty(pointer).address_space().unwrap_or(0));
    offset.abs_diff(other_offset).checked_shr(index_bits.saturating_sub(1)).unwrap_or(0) == 0
        && (ends_before(offset, ty, other_offset) || ends_before(other_offset, q.ty(value), offset))
}

/// Finds a plain load or store of `pointer` shortly before `inst`, after which the `ty` at `pointer` is not modified.
fn find_previous_access(q: Query<'_>, inst: Inst, pointer: Value, ty: Type) -> Option<Inst> {
    let function = q.function;
    let predecessors = std::iter::successors(function.previous_inst(inst), |&inst| function.previous_inst(inst));
    for previous in predecessors.take(MAX_SCAN_DISTANCE) {
        match function.op(previous) {
            Op::Load(access) | Op::Store(access) if !is_plain(access) => return None,
            Op::Load(_) | Op::Store(_) if function.address(previous) == Some(pointer) => return Some(previous),
            Op::Store(_) if is_disjoint_store(q, previous, pointer, ty) => {}
            Op::Load(_) | Op::Gep(_) | Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) => {}
            _ if q.may_write_memory(previous) => return None,
            _ => {}
        }
    }
    None
}

pub(super) fn fold_load(cx: &mut FoldCx<'_>, load: Inst, access: Access) -> Option<Fold> {
    is_plain(access).then_some(())?;
    forward_to_load(cx, load)
        .or_else(|| fold_load_of_select(cx, load, access))
        .or_else(|| fold_load_for_bitcast(cx, load, access))
        .or_else(|| split_struct_load(cx, load, access))
}

fn forward_to_load(cx: &mut FoldCx<'_>, load: Inst) -> Option<Fold> {
    let (q, ty) = (cx.query(), cx.ty(load));
    let previous: Inst = find_previous_access(q, load, cx.operand(load, 0), ty)?;
    if let Op::Load(_) = cx.op(previous) {
        (q.ty(previous) == ty).then(|| merge_for_replacement(cx, previous, load))?;
        return Fold::replace("RepeatedLoad", previous);
    }
    let value: Value = cx.operand(previous, 0);
    (q.ty(value) == ty || is_reinterpretable(q, q.ty(value), ty)).then_some(())?;
    Fold::replace("ForwardedStore", cx.cast(CastOp::Bitcast, value, ty))
}

/// load(c ? p : q) -> c ? load(p) : load(q)
fn fold_load_of_select(cx: &mut FoldCx<'_>, load: Inst, access: Access) -> Option<Fold> {
    let (q, ty, select) = (cx.query(), cx.ty(load), cx.operand(load, 0));
    let [condition, arms @ ..] = q.select(select).filter(|_| q.has_one_use(select) && !ty.is_aggregate())?;
    let is_safe = |arm: Value| {
        let is_equal_load = |previous: Inst| cx.op(previous) == Op::Load(access) && cx.ty(previous) == ty;
        find_previous_access(q, load, arm, ty).is_some_and(is_equal_load)
            || is_safe_to_speculate_load(q, load, arm, load)
    };
    (q.allows_speculative_loads() && arms.into_iter().all(is_safe)).then_some(())?;
    let [if_true, if_false]: [Value; 2] = arms.map(|arm| cx.load(ty, arm, access).into());
    Fold::replace("LoadOfSelect", cx.emit_select_like(select, false, [condition, if_true, if_false]))
}

/// bitcast(load p) -> a load of the destination type
fn fold_load_for_bitcast(cx: &mut FoldCx<'_>, load: Inst, access: Access) -> Option<Fold> {
    let cast: Inst =
        cx.only_use(load).map(|only| only.user).filter(|&user| cx.op(user) == Op::Cast(CastOp::Bitcast))?;
    let (ty, pointer) = (cx.ty(cast), cx.operand(load, 0));
    is_reinterpretable(cx.query(), cx.ty(load), ty).then_some(())?;
    let new_load: Inst = cx.load(ty, pointer, access);
    cx.copy_attachments(load, new_load, TYPE_INDEPENDENT_KINDS);
    cx.copy_attachments(load, new_load, &[MdKind::TBAA, MdKind::NOUNDEF]);
    cx.take_name(new_load.into(), cast);
    cx.replace_and_requeue_users(cast, new_load.into());
    Fold::erase("LoadForBitcast")
}

/// Returns the type and the offset of each field of `ty`, if it is a small struct of scalars.
fn get_scalar_fields(q: Query<'_>, ty: Type) -> Option<SmallVec<(Type, u64), MAX_FIELDS>> {
    let count: u64 = ty.is_struct().then(|| q.module.element_count(ty))?.filter(|&count| count <= MAX_FIELDS as u64)?;
    let is_scalar = |field: &Type| field.is_int() || field.is_float() || field.is_ptr();
    let types: SmallVec<Type, MAX_FIELDS> =
        (0..count).map(|index| q.module.element_type(ty, index).filter(is_scalar)).collect::<Option<_>>()?;
    Some(types.into_iter().zip(q.module.struct_layout(ty).offsets.iter().copied()).collect())
}

fn emit_field_address(cx: &mut FoldCx<'_>, pointer: Value, offset: u64) -> Value {
    let index: Value = cx.module.const_int(cx.module.index_type(cx.ty(pointer)), offset as i64);
    cx.gep(Type::I8, InstFlags::GEP_INBOUNDS | InstFlags::NUW, pointer, &[index])
}

fn split_struct_load(cx: &mut FoldCx<'_>, load: Inst, access: Access) -> Option<Fold> {
    let (ty, pointer) = (cx.ty(load), cx.operand(load, 0));
    let mut aggregate: Option<Value> = None;
    for (index, (field, offset)) in (0..).zip(get_scalar_fields(cx.query(), ty)?) {
        let address: Value = emit_field_address(cx, pointer, offset);
        let member: Inst = cx.load(field, address, Access::plain(access.align.at_offset(offset)));
        cx.copy_attachments(load, member, TYPE_INDEPENDENT_KINDS);
        let rest: Value = aggregate.unwrap_or_else(|| cx.module.poison(ty));
        aggregate = Some(cx.insert_value(rest, member.into(), index));
    }
    Fold::replace("SplitAggregate", aggregate?)
}

pub(super) fn fold_store(cx: &mut FoldCx<'_>, store: Inst, access: Access) -> Option<Fold> {
    let (q, value, pointer) = (cx.query(), cx.operand(store, 0), cx.operand(store, 1));
    is_plain(access).then_some(())?;
    let is_unchanged: bool = matches!(cx.defining_op(value), Some((Op::Load(_), &[source])) if source == pointer)
        && find_previous_access(q, store, pointer, q.ty(value)) == value.as_inst();
    if is_unchanged || value.is_constant() && q.module.is_poison(value) {
        return Fold::erase("RedundantStore");
    } else if let Some(source) = q.cast(CastOp::Bitcast, value).filter(|&x| is_reinterpretable(q, q.ty(x), q.ty(value)))
    {
        cx.replace_operand(store, 0, source);
        return Fold::changed("StoreOfBitcast");
    }
    for (index, (_, offset)) in (0..).zip(get_scalar_fields(q, q.ty(value))?) {
        let (member, address) = (cx.extract_value(value, index), emit_field_address(cx, pointer, offset));
        let member_store: Inst = cx.store(member, address, Access::plain(access.align.at_offset(offset)));
        cx.copy_attachments(store, member_store, TYPE_INDEPENDENT_KINDS);
        cx.copy_attachments(store, member_store, &[MdKind::DI_ASSIGN_ID]);
    }
    Fold::erase("SplitAggregate")
}
