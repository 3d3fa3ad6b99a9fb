//! Folds of string and memory comparisons. Only the sign of their result is defined.

use ir_analysis::{Candidate, Fold, FoldCx, LibFunc, Query};
use ir_core::{AttrKind, BinaryOp, CastOp, IntPredicate, Type, Value};

use super::length::find_string_length;
use super::{emit, emit_plain_call, is_only_compared, is_only_compared_with_zero};

/// Folds a comparison of `a` and `b` that covers no byte, one byte or two constants. If `is_string`, it ends at a NUL.
fn fold_trivial_comparison(
    cx: &mut FoldCx<'_>,
    ty: Type,
    [a, b]: [Value; 2],
    limit: Option<Value>,
    is_string: bool,
) -> Option<Fold> {
    let (q, module, zero) = (cx.query(), cx.module, cx.module.zero(ty));
    if a == b || limit.is_some_and(|limit| q.is_zero(limit)) {
        return Fold::replace("CompareNothing", zero);
    }
    if let (Some(left), Some(right)) = (q.constant_bytes(a), q.constant_bytes(b)) {
        let last = left.iter().zip(right.iter()).enumerate().find(|(_, (x, y))| x != y || is_string && **x == 0);
        // If an array ends before a difference, `limit` must end there too, or the call is undefined.
        let (index, order) = last.map_or((0, 0), |(index, (x, y))| (index as u64, x.cmp(y) as i64));
        let index = emit::const_size_t(cx, index);
        let is_within_limit = limit.map_or(Value::TRUE, |limit| cx.icmp(IntPredicate::Ugt, limit, index));
        return Fold::replace("CompareConstants", cx.select(is_within_limit, module.const_int(ty, order), zero));
    }
    limit.filter(|&limit| q.is_int(limit, 1)).and_then(|_| fold_first_byte_comparison(cx, ty, [a, b]))
}

fn fold_first_byte_comparison(cx: &mut FoldCx<'_>, ty: Type, pointers: [Value; 2]) -> Option<Fold> {
    let [left, right] = pointers.map(|pointer| emit::load_character(cx, pointer, ty));
    Fold::replace("CompareFirstBytes", cx.binary(BinaryOp::Sub, left, right))
}

/// Folds `strcmp`, or `strncmp` if there is a `limit`.
pub(super) fn fold_strcmp(
    cx: &mut FoldCx<'_>,
    call: &Candidate,
    [a, b]: [Value; 2],
    limit: Option<Value>,
) -> Option<Fold> {
    if let Some(fold) = fold_trivial_comparison(cx, call.ty, [a, b], limit, true) {
        return Some(fold);
    }
    let q = cx.query();
    let limit = limit.map_or(Some(u64::MAX), |limit| q.uint(limit))?;
    // An array needs no NUL if it has at least `limit` bytes.
    let bounded = |text| q.constant_bytes(text).filter(|bytes| bytes.len() as u64 >= limit).map(|_| limit);
    let lengths = [a, b].map(|text| find_string_length(q, text).or_else(|| bounded(text)));
    let len = limit.min(lengths.into_iter().flatten().min()? + 1);
    if len == 1 {
        return fold_first_byte_comparison(cx, call.ty, [a, b]);
    }
    let can_read = |(text, length): (Value, Option<u64>)| length.is_some() || can_read_past_nul(q, call, text, len);
    [a, b].into_iter().zip(lengths).all(can_read).then_some(())?;
    let len = emit::const_size_t(cx, len);
    Fold::replace("CompareKnownLength", emit_plain_call(cx, LibFunc::Memcmp, &[a, b, len])?)
}

/// Returns whether `memcmp` may read `len` bytes of the string `text`, which may be shorter. The rest may be
/// uninitialised.
fn can_read_past_nul(q: Query<'_>, call: &Candidate, text: Value, len: u64) -> bool {
    q.dereferenceable_bytes(text) >= len
        && !q.function_attributes().has(AttrKind::SanitizeMemory)
        && is_only_compared(q, call, q.module.zero(call.ty), |_| true)
}

/// Folds `memcmp`, or `bcmp` if `is_bcmp`.
pub(super) fn fold_memcmp(
    cx: &mut FoldCx<'_>,
    call: &Candidate,
    [a, b]: [Value; 2],
    len: Value,
    is_bcmp: bool,
) -> Option<Fold> {
    if let Some(fold) = fold_trivial_comparison(cx, call.ty, [a, b], Some(len), false) {
        return Some(fold);
    }
    let q = cx.query();
    if !is_bcmp && !is_only_compared_with_zero(q, call) {
        return None;
    }
    if let Some(ty) = find_native_int_type(q, [a, b], len) {
        let [left, right] = [a, b].map(|pointer| emit::load(cx, ty, pointer));
        let are_different = cx.icmp(IntPredicate::Ne, left, right);
        return Fold::replace("CompareAsIntegers", cx.cast(CastOp::ZExt, are_different, call.ty));
    }
    (!is_bcmp).then(|| Fold::replace("CompareForEquality", emit_plain_call(cx, LibFunc::Bcmp, &[a, b, len])?))?
}

/// Finds the native integer type of `len` bytes, if each of `pointers` is constant or aligned for it.
fn find_native_int_type(q: Query<'_>, pointers: [Value; 2], len: Value) -> Option<Type> {
    let bits = q.uint(len)?.checked_mul(8)?;
    let ty = Type::int(
        *q.module.layout().native_int_widths().iter().find(|&&width| u64::from(width) == bits && width <= 128)?,
    );
    let is_cheap = |pointer| {
        q.fold_constant_load(ty, pointer).is_some() || q.known_alignment(pointer) >= q.module.preferred_align(ty)
    };
    pointers.into_iter().all(is_cheap).then_some(ty)
}
