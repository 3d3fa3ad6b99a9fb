//! Folds of string lengths.

use ir_analysis::{Candidate, Fold, FoldCx, Query};
use ir_core::{BinaryOp, CastOp, IntPredicate, Intrinsic, Op, Type, Value};

use super::{emit, is_only_compared_with_zero};

/// The maximum number of `select`s and PHIs that are followed for one string.
const MAX_STEPS: u32 = 16;

/// Finds the index of the first NUL in `bytes`, whose characters have `width` bytes.
fn find_first_nul(bytes: &[u8], width: usize) -> Option<u64> {
    if width == 1 {
        return memchr::memchr(0, bytes).map(|index| index as u64);
    }
    bytes.chunks_exact(width).position(|character| character.iter().all(|&byte| byte == 0)).map(|index| index as u64)
}

/// Finds the length of `text`, if it is a constant string or a choice among strings of the same length.
pub(super) fn find_string_length(q: Query<'_>, text: Value) -> Option<u64> {
    find_common_length(q, text, 1, &mut { MAX_STEPS })
}

fn find_common_length(q: Query<'_>, text: Value, width: usize, steps: &mut u32) -> Option<u64> {
    *steps = steps.checked_sub(1)?;
    let (choices, stride) = match q.function.defining_op(text) {
        Some((Op::Select, [_, arms @ ..])) => (arms, 1),
        Some((Op::Phi, entries)) if entries.len() <= 2 * MAX_STEPS as usize => (entries, 2),
        _ => return find_first_nul(&q.constant_bytes(text)?, width),
    };
    let others = choices.iter().step_by(stride).filter(|&&choice| choice != text);
    let mut lengths = others.map(|&choice| find_common_length(q, choice, width, steps));
    lengths.next()?.filter(|&first| lengths.all(|length| length == Some(first)))
}

/// Emits the length of `text` as a `ty`, if it is constant except for a `select` or an index.
fn emit_length(cx: &mut FoldCx<'_>, text: Value, width: usize, ty: Type, steps: &mut u32) -> Option<Value> {
    let (q, module) = (cx.query(), cx.module);
    if let Some(length) = find_common_length(q, text, width, &mut { MAX_STEPS }) {
        return Some(module.const_int(ty, length as i64));
    }
    *steps = steps.checked_sub(1)?;
    if let Some([condition, if_true, if_false]) = q.select(text) {
        let if_true = emit_length(cx, if_true, width, ty, steps)?;
        let if_false = emit_length(cx, if_false, width, ty, steps)?;
        return Some(cx.select(condition, if_true, if_false));
    }
    let (index, length) = match_indexed_string(q, text, width)?;
    let index = cx.resize(index, ty, true);
    Some(cx.binary(BinaryOp::Sub, module.const_int(ty, length), index))
}

/// Matches `text` against `&string[index]`. Returns the index and the length at index zero, if every valid index
/// reaches the same NUL.
fn match_indexed_string(q: Query<'_>, text: Value, width: usize) -> Option<(Value, i64)> {
    let (text, after) = q.strip_offsets(text);
    let (Op::Gep(source), [base, indices @ ..]) = q.operation(text)? else { return None };
    let ((object, before), mut variable) = (q.strip_offsets(*base), None);
    let mut offset = before.checked_add(after)?;
    for term in q.module.gep_terms(source, indices) {
        let (index, stride) = term?;
        match q.module.as_i64(index) {
            Some(index) => offset = offset.checked_add(index.checked_mul(stride.try_into().ok()?)?)?,
            None if stride == width as u64 && variable.is_none() => variable = Some(index),
            None => return None,
        }
    }
    let (index, bytes) =
        (variable.filter(|&index| q.ty(index).is_int())?, q.constant_bytes(object.as_global()?.into())?);
    let start = usize::try_from(offset).ok().filter(|start| start % width == 0)?;
    let length = find_first_nul(bytes.get(start..)?, width)?;
    // An out-of-bounds index is undefined, so any index is valid if the only NUL is the last character.
    let has_one_nul = find_first_nul(&bytes, width)? as usize + 1 == bytes.len() / width;
    let known = q.known_bits(index);
    (has_one_nul || known.is_non_negative() && known.is_below(length + 1)).then_some((index, length as i64))
}

/// Emits 0 if `text` is empty and 1 otherwise, as a `ty`.
fn emit_is_not_empty(cx: &mut FoldCx<'_>, text: Value, width: usize, ty: Type) -> Value {
    let character = Type::int(8 * width as u32);
    let (first, nul) = (emit::load(cx, character, text), cx.module.zero(character));
    let is_non_empty = cx.icmp(IntPredicate::Ne, first, nul);
    cx.cast(CastOp::ZExt, is_non_empty, ty)
}

/// Folds `strlen` of `text`, whose characters have `width` bytes.
pub(super) fn fold_strlen(cx: &mut FoldCx<'_>, call: &Candidate, text: Value, width: usize) -> Option<Fold> {
    cx.try_fold(|cx| Fold::replace("KnownLength", emit_length(cx, text, width, call.ty, &mut { MAX_STEPS })?)).or_else(
        || {
            is_only_compared_with_zero(cx.query(), call)
                .then(|| Fold::replace("EmptyTest", emit_is_not_empty(cx, text, width, call.ty)))?
        },
    )
}

pub(super) fn fold_wcslen(cx: &mut FoldCx<'_>, call: &Candidate, text: Value) -> Option<Fold> {
    let width = cx.module.md_as_u64(cx.module.flag("wchar_size")?).filter(|width| matches!(width, 1 | 2 | 4))?;
    fold_strlen(cx, call, text, width as usize)
}

pub(super) fn fold_strnlen(cx: &mut FoldCx<'_>, call: &Candidate, text: Value, limit: Value) -> Option<Fold> {
    let (q, ty) = (cx.query(), call.ty);
    // If the array has no NUL, the call is only defined for a `limit` within it, which is then the result.
    let is_unterminated = q.constant_bytes(text).is_some_and(|bytes| !bytes.contains(&0));
    if q.is_zero(limit) || is_unterminated {
        Fold::replace("KnownLength", limit)
    } else if let Some(length) = find_string_length(q, text) {
        let length = cx.module.const_int(ty, length as i64);
        Fold::replace("KnownLength", cx.intrinsic(Intrinsic::UMIN, &[ty], &[limit, length]))
    } else if q.is_int(limit, 1) || q.is_non_zero(limit) && is_only_compared_with_zero(q, call) {
        Fold::replace("EmptyTest", emit_is_not_empty(cx, text, 1, ty))
    } else {
        None
    }
}
