//! Folds of string and memory copies.

use ir_analysis::{Candidate, Fold, FoldCx, LibFunc};
use ir_core::{AttrKind, AttrSlot, CastOp, IntPredicate, Intrinsic, Type, Value};

use super::emit::{self, create_const_ptr_add, create_ptr_add};
use super::length::find_string_length;
use super::{as_unsigned_char, emit_plain_call};

/// The maximum length of a constant that is created to pad a string.
const MAX_PADDED_LEN: u64 = 128;

/// Emits the address of the terminating NUL of `text`.
pub(super) fn emit_string_end(cx: &mut FoldCx<'_>, text: Value) -> Option<Value> {
    let length = emit_plain_call(cx, LibFunc::Strlen, &[text])?;
    Some(create_ptr_add(cx, text, length))
}

/// Folds `strcpy`, or `stpcpy` if `returns_end`.
pub(super) fn fold_strcpy(
    cx: &mut FoldCx<'_>,
    call: &Candidate,
    to: Value,
    from: Value,
    returns_end: bool,
) -> Option<Fold> {
    let needs_end = returns_end && cx.is_used(call.inst);
    if to == from {
        return Fold::replace("CopyToItself", if needs_end { emit_string_end(cx, to)? } else { to });
    }
    let Some(length) = find_string_length(cx.query(), from) else {
        return (returns_end && !needs_end)
            .then(|| Fold::replace("CopyEndUnused", emit_plain_call(cx, LibFunc::Strcpy, &[to, from])?))?;
    };
    emit::create_memcpy(cx, to, from, length + 1);
    Fold::replace("CopyKnownLength", create_const_ptr_add(cx, to, if returns_end { length } else { 0 }))
}

/// Folds `strncpy`, or `stpncpy` if `returns_end`. Both write exactly `len` bytes, padded with NULs.
pub(super) fn fold_strncpy(cx: &mut FoldCx<'_>, to: Value, from: Value, len: Value, returns_end: bool) -> Option<Fold> {
    let (q, nul) = (cx.query(), cx.module.zero(Type::I8));
    let (count, length) = (q.uint(len), find_string_length(q, from));
    // The length of an array without a NUL is its size: a larger count is undefined.
    let length = length.or_else(|| count.and(Some(q.constant_bytes(from)?.len() as u64)));
    let copied = match (count, length) {
        (Some(0), _) => 0,
        (_, Some(0)) => {
            emit::create_memory_intrinsic(cx, Intrinsic::MEMSET, [to, nul, len]);
            0
        }
        (Some(1), None) => {
            let byte = emit::load(cx, Type::I8, from);
            emit::store_byte(cx, byte, to);
            let ends = if returns_end { cx.icmp(IntPredicate::Eq, byte, nul) } else { Value::TRUE };
            let next = create_const_ptr_add(cx, to, 1);
            return Fold::replace("CopyOneByte", cx.select(ends, to, next));
        }
        (Some(count), Some(length)) if count <= length => {
            emit::create_memcpy(cx, to, from, count);
            count
        }
        (Some(count), Some(length)) if count == length + 1 && find_string_length(q, from).is_some() => {
            emit::create_memcpy(cx, to, from, count);
            length
        }
        (Some(count @ ..=MAX_PADDED_LEN), Some(length)) => {
            let mut padded = q.constant_bytes(from)?[..length as usize].to_vec();
            padded.resize(count as usize, 0);
            let padded = emit::create_string_global(cx, &padded);
            emit::create_memcpy(cx, to, padded, count);
            length
        }
        _ => return None,
    };
    Fold::replace("CopyKnownLength", create_const_ptr_add(cx, to, if returns_end { copied } else { 0 }))
}

/// Emits a copy of the string `from`, which has `length` bytes, truncated to `capacity` bytes including the NUL.
pub(super) fn emit_truncating_copy(cx: &mut FoldCx<'_>, to: Value, from: Value, length: u64, capacity: u64) {
    if capacity > length {
        emit::create_memcpy(cx, to, from, length + 1);
    } else if let Some(last) = capacity.checked_sub(1) {
        emit::create_memcpy(cx, to, from, last);
        emit::store_nul(cx, to, last);
    }
}

pub(super) fn fold_strlcpy(
    cx: &mut FoldCx<'_>,
    call: &Candidate,
    to: Value,
    from: Value,
    capacity: Value,
) -> Option<Fold> {
    let capacity = cx.query().uint(capacity)?;
    if let Some(length) = find_string_length(cx.query(), from) {
        emit_truncating_copy(cx, to, from, length, capacity);
        return Fold::replace("CopyKnownLength", cx.module.const_int(call.ty, length as i64));
    }
    let length = (capacity <= 1).then(|| emit_plain_call(cx, LibFunc::Strlen, &[from]))??;
    if capacity == 1 {
        emit::store_nul(cx, to, 0);
    }
    Fold::replace("CopyNothing", length)
}

/// Folds `strcat`, or `strncat` if there is a `limit`.
pub(super) fn fold_strcat(cx: &mut FoldCx<'_>, to: Value, from: Value, limit: Option<Value>) -> Option<Fold> {
    let q = cx.query();
    let (limit, length) = (limit.map_or(Some(u64::MAX), |limit| q.uint(limit)), find_string_length(q, from));
    if limit == Some(0) || length == Some(0) {
        return Fold::replace("CopyNothing", to);
    }
    let length = length.filter(|&length| Some(length) <= limit)?;
    let end = emit_string_end(cx, to)?;
    emit::create_memcpy(cx, end, from, length + 1);
    Fold::replace("CopyKnownLength", to)
}

pub(super) fn fold_memccpy(cx: &mut FoldCx<'_>, [to, from]: [Value; 2], stop: Value, limit: Value) -> Option<Fold> {
    let (q, null) = (cx.query(), cx.module.zero(cx.ty(to)));
    let limit = q.uint(limit)?;
    if limit == 0 {
        return Fold::replace("CopyNothing", null);
    }
    let (bytes, stop) = (q.constant_bytes(from)?, as_unsigned_char(q, stop)?);
    let len_with_stop =
        bytes.iter().position(|&byte| byte == stop).map(|index| index as u64 + 1).filter(|&len| len <= limit);
    let len = len_with_stop.or((limit <= bytes.len() as u64).then_some(limit))?;
    emit::create_memcpy(cx, to, from, len);
    Fold::replace("CopyKnownLength", len_with_stop.map_or(null, |len| create_const_ptr_add(cx, to, len)))
}

/// Replaces `memcpy`, `mempcpy`, `memmove`, `memset` or `bcopy` by the intrinsic.
pub(super) fn fold_to_intrinsic(
    cx: &mut FoldCx<'_>,
    call: &Candidate,
    function: LibFunc,
    args: [Value; 3],
) -> Option<Fold> {
    let ([first, second, len], module) = (args, cx.module);
    let (intrinsic, args) = match function {
        LibFunc::Memset => (Intrinsic::MEMSET, [first, cx.cast(CastOp::Trunc, second, Type::I8), len]),
        LibFunc::Memmove => (Intrinsic::MEMMOVE, args),
        LibFunc::Bcopy => (Intrinsic::MEMMOVE, [second, first, len]),
        _ => (Intrinsic::MEMCPY, args),
    };
    // The code generator may lower the intrinsic to a call of the current function, which would recurse.
    if intrinsic.name().as_bytes() == cx.global().name() {
        return None;
    }
    let new = emit::create_memory_intrinsic(cx, intrinsic, args);
    for index in 0..2 {
        let old = if function == LibFunc::Bcopy { 1 - index } else { index };
        let attributes = module.attributes_at(call.site.attributes, AttrSlot::Param(old));
        for attribute in [AttrKind::Align, AttrKind::NonNull, AttrKind::Dereferenceable]
            .map(|kind| attributes.get(kind))
            .into_iter()
            .flatten()
        {
            cx.add_attribute(new, AttrSlot::Param(index), attribute);
        }
    }
    Fold::replace("AsIntrinsic", if function == LibFunc::Mempcpy { create_ptr_add(cx, first, len) } else { first })
}

pub(super) fn fold_strndup(cx: &mut FoldCx<'_>, text: Value, limit: Value) -> Option<Fold> {
    let is_within_limit = find_string_length(cx.query(), text)? <= cx.query().uint(limit)?;
    is_within_limit.then(|| Fold::replace("CopyKnownLength", emit_plain_call(cx, LibFunc::Strdup, &[text])?))?
}
