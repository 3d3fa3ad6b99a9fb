//! Folds of character and string searches. A character is an `int` that is converted to `unsigned char`.

use std::borrow::Cow;

use ir_analysis::{Candidate, Fold, FoldCx, LibFunc, Query};
use ir_core::{ApInt, BinaryOp, CastOp, IntPredicate, Type, Value};
use smallvec::SmallVec;

use super::emit::{self, create_const_ptr_add, create_ptr_add};
use super::length::find_string_length;
use super::{as_unsigned_char, emit_plain_call, is_only_compared, is_only_compared_with_zero, is_optimised_for_size};

/// The maximum length of an array that is converted to a character set.
const MAX_SET_LEN: usize = 1024;

fn get_null(cx: &FoldCx<'_>, pointer: Value) -> Value {
    cx.module.zero(cx.ty(pointer))
}

/// Emits `data + index`, or null if `index` is `None`.
fn emit_match_address(cx: &mut FoldCx<'_>, data: Value, index: Option<usize>) -> Value {
    let null = get_null(cx, data);
    index.map_or(null, |index| create_const_ptr_add(cx, data, index as u64))
}

fn emit_select_or_null(cx: &mut FoldCx<'_>, is_found: Value, address: Value) -> Value {
    let null = get_null(cx, address);
    cx.select(is_found, address, null)
}

fn emit_is_character(cx: &mut FoldCx<'_>, needle: Value, byte: Value) -> Value {
    let needle = cx.cast(CastOp::Trunc, needle, Type::I8);
    cx.icmp(IntPredicate::Eq, needle, byte)
}

/// Emits the condition `len > index && needle == byte`.
fn emit_is_match_at(cx: &mut FoldCx<'_>, needle: Value, byte: u8, index: usize, len: Value) -> Value {
    let module = cx.module;
    let index = emit::const_size_t(cx, index as u64);
    let is_within_len = cx.icmp(IntPredicate::Ugt, len, index);
    let is_equal = emit_is_character(cx, needle, module.const_int(Type::I8, byte.into()));
    if is_within_len == Value::TRUE { is_equal } else { cx.select(is_within_len, is_equal, Value::FALSE) }
}

/// Folds a search for `needle` that examines only the first byte of `data`.
fn fold_first_byte_search(cx: &mut FoldCx<'_>, data: Value, needle: Value) -> Option<Fold> {
    let first = emit::load(cx, Type::I8, data);
    let is_found = emit_is_character(cx, needle, first);
    Fold::replace("SearchFirstByte", emit_select_or_null(cx, is_found, data))
}

/// Returns whether the result of `call` is only compared for equality with `data`, the start of the searched memory.
fn is_only_compared_with_start(q: Query<'_>, call: &Candidate, data: Value) -> bool {
    !q.is_null_valid(call.ty) && is_only_compared(q, call, data, IntPredicate::is_equality)
}

pub(super) fn fold_strchr(cx: &mut FoldCx<'_>, call: &Candidate, text: Value, needle: Value) -> Option<Fold> {
    let q = cx.query();
    let constant = as_unsigned_char(q, needle);
    if let Some((byte, bytes)) = constant.zip(q.constant_bytes(text))
        && let Some(stop) = memchr::memchr2(byte, 0, &bytes)
    {
        let index = (bytes[stop] == byte).then_some(stop);
        return Fold::replace("SearchConstant", emit_match_address(cx, text, index));
    }
    match constant {
        _ if is_only_compared_with_start(q, call, text) => fold_first_byte_search(cx, text, needle),
        // The NUL is always found, so any address in the string has the same result in a null check.
        Some(0) if !q.is_null_valid(call.ty) && is_only_compared_with_zero(q, call) => Fold::replace("SearchNul", text),
        Some(0) => {
            let length = emit_plain_call(cx, LibFunc::Strlen, &[text])?;
            Fold::replace("SearchNul", create_ptr_add(cx, text, length))
        }
        Some(_) => None,
        None => {
            let len = emit::const_size_t(cx, find_string_length(q, text)? + 1);
            Fold::replace("SearchKnownLength", emit_plain_call(cx, LibFunc::Memchr, &[text, needle, len])?)
        }
    }
}

pub(super) fn fold_strrchr(cx: &mut FoldCx<'_>, call: &Candidate, text: Value, needle: Value) -> Option<Fold> {
    let q = cx.query();
    match (as_unsigned_char(q, needle), q.constant_string(text)) {
        (Some(0), _) => cx
            .try_fold(|cx| fold_strchr(cx, call, text, needle))
            .or_else(|| Fold::replace("SearchNul", emit_plain_call(cx, LibFunc::Strchr, &[text, needle])?)),
        (Some(byte), string) => {
            let index = string?.iter().rposition(|&other| other == byte);
            Fold::replace("SearchConstant", emit_match_address(cx, text, index))
        }
        (None, string) => {
            let len = emit::const_size_t(cx, string?.len() as u64 + 1);
            Fold::replace("SearchKnownLength", emit_plain_call(cx, LibFunc::Memrchr, &[text, needle, len])?)
        }
    }
}

/// Returns the constant bytes at `data` that a search of `len` bytes can examine.
fn get_searched_bytes<'a>(q: Query<'a>, data: Value, len: Value) -> Option<Cow<'a, [u8]>> {
    let bytes = q.constant_bytes(data)?;
    let len = q.uint(len).map_or(bytes.len(), |len| len.min(bytes.len() as u64) as usize);
    Some(match bytes {
        Cow::Borrowed(bytes) => bytes[..len].into(),
        owned => owned[..len].to_vec().into(),
    })
}

pub(super) fn fold_memchr(
    cx: &mut FoldCx<'_>,
    call: &Candidate,
    data: Value,
    needle: Value,
    len: Value,
) -> Option<Fold> {
    let q = cx.query();
    if q.is_zero(len) {
        return Fold::replace("SearchNothing", get_null(cx, data));
    }
    let is_prefix_test = is_only_compared_with_start(q, call, data);
    if q.is_int(len, 1) || is_prefix_test && q.is_non_zero(len) {
        return fold_first_byte_search(cx, data, needle);
    }
    // Collect the first index of each byte that can match. There are few if the character is known or the data has few
    // distinct bytes.
    let (bytes, constant) = (get_searched_bytes(q, data, len)?, as_unsigned_char(q, needle));
    let (mut candidates, mut seen) = (SmallVec::<(usize, u8), 16>::new(), [false; 256]);
    let bytes = &bytes[..bytes.len().min(if is_prefix_test { 1 } else { usize::MAX })];
    match constant {
        Some(byte) => candidates.extend(memchr::memchr(byte, bytes).map(|index| (index, byte))),
        None if bytes.len() > MAX_SET_LEN => return None,
        None => {
            let is_new = |&(_, byte): &(usize, u8)| !std::mem::replace(&mut seen[usize::from(byte)], true);
            candidates.extend(bytes.iter().copied().enumerate().filter(is_new));
        }
    }
    if candidates.len() <= 2 {
        let result = candidates.into_iter().rfold(get_null(cx, data), |otherwise, (index, byte)| {
            let (is_found, address) =
                (emit_is_match_at(cx, needle, byte, index, len), create_const_ptr_add(cx, data, index as u64));
            cx.select(is_found, address, otherwise)
        });
        return Fold::replace("SearchConstant", result);
    }
    if q.uint(len).is_none()
        || q.is_null_valid(call.ty)
        || is_optimised_for_size(q)
        || !is_only_compared_with_zero(q, call)
    {
        return None;
    }
    let is_found = emit_is_in_set(cx, needle, &seen)?;
    Fold::replace("SearchSet", emit_select_or_null(cx, is_found, data))
}

/// Emits a test of whether `needle` is in `set`, as a bit test in a native integer or as at most two range checks.
fn emit_is_in_set(cx: &mut FoldCx<'_>, needle: Value, set: &[bool; 256]) -> Option<Value> {
    let (module, members) = (cx.module, (0..256).filter(|&byte| set[byte as usize]));
    let byte = cx.cast(CastOp::Trunc, needle, Type::I8);
    let bits = (members.clone().next_back()? + 1u32).next_power_of_two().max(8);
    if module.layout().native_int_widths().iter().any(|&width| width >= bits) {
        let ty = Type::int(bits);
        let mask = members.fold(ApInt::zero(bits), |mask, member| &mask | &ApInt::new(bits, 1).shl(member));
        let index = cx.cast(CastOp::ZExt, byte, ty);
        let is_in_range = if bits == 256 {
            Value::TRUE
        } else {
            cx.icmp(IntPredicate::Ult, index, module.const_int(ty, bits.into()))
        };
        let shifted = cx.binary(BinaryOp::LShr, module.const_apint(mask), index);
        let is_member = cx.cast(CastOp::Trunc, shifted, Type::I1);
        // A `select` rather than an `and`: the shift is poison if the index is out of range.
        return Some(cx.select(is_in_range, is_member, Value::FALSE));
    }
    let is_member = |byte: u32| set.get(byte as usize) == Some(&true);
    let starts = members.clone().filter(|&byte| !is_member(byte.wrapping_sub(1)));
    let ranges: SmallVec<_, 2> = starts.zip(members.filter(|&byte| !is_member(byte + 1))).collect();
    (ranges.len() <= 2).then(|| {
        ranges.into_iter().fold(Value::FALSE, |in_earlier, (first, last)| {
            let offset = cx.binary_imm(BinaryOp::Sub, byte, first.into());
            let in_range = cx.icmp(IntPredicate::Ule, offset, module.const_int(Type::I8, (last - first).into()));
            cx.binary(BinaryOp::Or, in_range, in_earlier)
        })
    })
}

pub(super) fn fold_memrchr(cx: &mut FoldCx<'_>, data: Value, needle: Value, len: Value) -> Option<Fold> {
    let q = cx.query();
    if q.is_zero(len) {
        return Fold::replace("SearchNothing", get_null(cx, data));
    } else if q.is_int(len, 1) {
        return fold_first_byte_search(cx, data, needle);
    }
    let bytes =
        get_searched_bytes(q, data, len).filter(|bytes| q.uint(len).is_none_or(|len| len == bytes.len() as u64))?;
    if let Some(byte) = as_unsigned_char(q, needle) {
        let Some(last) = bytes.iter().rposition(|&other| other == byte) else {
            return Fold::replace("SearchConstant", get_null(cx, data));
        };
        if len.is_constant() || !bytes[..last].contains(&byte) {
            let (is_found, address) =
                (emit_is_match_at(cx, needle, byte, last, len), create_const_ptr_add(cx, data, last as u64));
            return Fold::replace("SearchConstant", emit_select_or_null(cx, is_found, address));
        }
    }
    // If all bytes are equal, the match is the last byte that is searched.
    let Some((&byte, rest)) = bytes.split_first() else { return Fold::replace("SearchNothing", get_null(cx, data)) };
    rest.iter().all(|&other| other == byte).then_some(())?;
    let (is_found, last) = (emit_is_match_at(cx, needle, byte, 0, len), cx.binary_imm(BinaryOp::Sub, len, 1));
    let address = create_ptr_add(cx, data, last);
    Fold::replace("SearchConstant", emit_select_or_null(cx, is_found, address))
}

fn fold_to_strchr(cx: &mut FoldCx<'_>, text: Value, byte: u8) -> Option<Fold> {
    let needle = cx.module.const_int(cx.query().library().int, byte.into());
    Fold::replace("SearchOneCharacter", emit_plain_call(cx, LibFunc::Strchr, &[text, needle])?)
}

pub(super) fn fold_strstr(cx: &mut FoldCx<'_>, call: &Candidate, text: Value, part: Value) -> Option<Fold> {
    let q = cx.query();
    match (q.constant_string(text).as_deref(), q.constant_string(part).as_deref()) {
        _ if text == part => Fold::replace("SearchItself", text),
        (_, Some([])) => Fold::replace("SearchNothing", text),
        (Some(string), Some(part)) => {
            let index = memchr::memmem::find(string, part);
            Fold::replace("SearchConstant", emit_match_address(cx, text, index))
        }
        (_, Some(&[byte])) => fold_to_strchr(cx, text, byte),
        _ if is_only_compared_with_start(q, call, text) => {
            let length = emit_plain_call(cx, LibFunc::Strlen, &[part])?;
            let order = emit_plain_call(cx, LibFunc::Strncmp, &[text, part, length])?;
            let zero = cx.module.zero(cx.ty(order));
            let is_prefix = cx.icmp(IntPredicate::Eq, order, zero);
            Fold::replace("SearchPrefix", emit_select_or_null(cx, is_prefix, text))
        }
        _ => None,
    }
}

/// Finds the index of the first byte of `string` whose membership in `set` equals `is_member`.
fn find_first_of(string: &[u8], set: &[u8], is_member: bool) -> Option<usize> {
    let mut members = [false; 256];
    set.iter().for_each(|&byte| members[usize::from(byte)] = true);
    string.iter().position(|&byte| members[usize::from(byte)] == is_member)
}

pub(super) fn fold_strpbrk(cx: &mut FoldCx<'_>, text: Value, set: Value) -> Option<Fold> {
    let q = cx.query();
    let index = match (q.constant_string(text).as_deref(), q.constant_string(set).as_deref()) {
        (Some([]), _) | (_, Some([])) => None,
        (Some(string), Some(set)) => find_first_of(string, set, true),
        (_, Some(&[byte])) => return fold_to_strchr(cx, text, byte),
        _ => return None,
    };
    Fold::replace("SearchConstant", emit_match_address(cx, text, index))
}

/// Folds `strspn` if `is_strspn`, and otherwise `strcspn`.
pub(super) fn fold_strspn(
    cx: &mut FoldCx<'_>,
    call: &Candidate,
    text: Value,
    set: Value,
    is_strspn: bool,
) -> Option<Fold> {
    let q = cx.query();
    let length = match (q.constant_string(text).as_deref(), q.constant_string(set).as_deref()) {
        (Some(string), Some(set)) => find_first_of(string, set, !is_strspn).unwrap_or(string.len()),
        (Some([]), _) => 0,
        (_, Some([])) if is_strspn => 0,
        (_, Some([])) => return Fold::replace("SearchNothing", emit_plain_call(cx, LibFunc::Strlen, &[text])?),
        _ => return None,
    };
    Fold::replace("SearchConstant", cx.module.const_int(call.ty, length as i64))
}
