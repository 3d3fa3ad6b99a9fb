//! Folds of C library calls.
//!
//! A fold may rely only on what C leaves undefined, such as reading past the end of an object. `errno` and the locale
//! are observable behaviour.

mod checked;
mod compare;
mod copy;
mod emit;
mod length;
mod math;
mod numbers;
mod print;
mod search;

pub(super) use emit::emit_library_call;
use ir_analysis::{Candidate, Fold, FoldCx, LibFunc, Precision, Query};
use ir_core::{IntPredicate, Op, Value};
pub(super) use math::fold_intrinsic;

pub(super) fn fold(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let view = cx.call(call.inst).filter(|view| view.targets.is_empty())?;
    match cx.query().library_function(&view)? {
        (function, precision) if function.is_math() => math::fold(cx, call, function, precision),
        (function, _) => cx
            .try_fold(|cx| fold_lib_func(cx, call, function))
            .or_else(|| print::fold_integer_printf(cx, call, function)),
    }
}

/// Folds `call` as a call of `function`, whose prototype its arguments match.
fn fold_lib_func(cx: &mut FoldCx<'_>, call: &Candidate, function: LibFunc) -> Option<Fold> {
    use LibFunc::*;
    match (function, &call.args[..]) {
        (Strlen, &[text]) => length::fold_strlen(cx, call, text, 1),
        (Wcslen, &[text]) => length::fold_wcslen(cx, call, text),
        (Strnlen, &[text, limit]) => length::fold_strnlen(cx, call, text, limit),
        (Strchr, &[text, needle]) => search::fold_strchr(cx, call, text, needle),
        (Strrchr, &[text, needle]) => search::fold_strrchr(cx, call, text, needle),
        (Memchr, &[data, needle, len]) => search::fold_memchr(cx, call, data, needle, len),
        (Memrchr, &[data, needle, len]) => search::fold_memrchr(cx, data, needle, len),
        (Strstr, &[text, part]) => search::fold_strstr(cx, call, text, part),
        (Strpbrk, &[text, set]) => search::fold_strpbrk(cx, text, set),
        (Strspn | Strcspn, &[text, set]) => search::fold_strspn(cx, call, text, set, function == Strspn),
        (Strcmp, &[a, b]) => compare::fold_strcmp(cx, call, [a, b], None),
        (Strncmp, &[a, b, limit]) => compare::fold_strcmp(cx, call, [a, b], Some(limit)),
        (Memcmp | Bcmp, &[a, b, len]) => compare::fold_memcmp(cx, call, [a, b], len, function == Bcmp),
        (Strcpy | Stpcpy, &[to, from]) => copy::fold_strcpy(cx, call, to, from, function == Stpcpy),
        (Strncpy | Stpncpy, &[to, from, len]) => copy::fold_strncpy(cx, to, from, len, function == Stpncpy),
        (Strlcpy, &[to, from, capacity]) => copy::fold_strlcpy(cx, call, to, from, capacity),
        (Strcat, &[to, from]) => copy::fold_strcat(cx, to, from, None),
        (Strncat, &[to, from, limit]) => copy::fold_strcat(cx, to, from, Some(limit)),
        (Memccpy, &[to, from, stop, limit]) => copy::fold_memccpy(cx, [to, from], stop, limit),
        (Memcpy | Mempcpy | Memmove | Memset | Bcopy, &[first, second, len]) => {
            copy::fold_to_intrinsic(cx, call, function, [first, second, len])
        }
        (Strndup, &[text, limit]) => copy::fold_strndup(cx, text, limit),
        (Printf, [format, args @ ..]) => print::fold_printf(cx, call, *format, args),
        (Fprintf, [file, format, args @ ..]) => print::fold_fprintf(cx, call, *file, *format, args),
        (Sprintf, [to, format, args @ ..]) => print::fold_sprintf(cx, call, *to, *format, args),
        (Snprintf, [to, capacity, format, args @ ..]) => {
            print::fold_snprintf(cx, call, [*to, *capacity, *format], args)
        }
        (Puts, &[text]) => print::fold_puts(cx, call, text),
        (Fputs, &[text, file]) => print::fold_fputs(cx, call, text, file),
        (Fwrite, &[data, size, count, file]) => print::fold_fwrite(cx, call, data, [size, count], file),
        (Atoi | Atol | Atoll, &[text]) => numbers::fold_atoi(cx, call, text),
        (Strtol | Strtoll, &[text, end, base]) => numbers::fold_strtol(cx, call, [text, end, base], true),
        (Strtoul | Strtoull, &[text, end, base]) => numbers::fold_strtol(cx, call, [text, end, base], false),
        (Abs | Labs | Llabs | Ffs | Ffsl | Ffsll | Fls | Flsl | Flsll | Isdigit | Isascii | Toascii, &[x]) => {
            numbers::fold_to_arithmetic(cx, call, function, x)
        }
        _ => checked::fold(cx, call, function),
    }
}

/// Emits a call of `function`, which has no floating-point variants, with `args`.
fn emit_plain_call(cx: &mut FoldCx<'_>, function: LibFunc, args: &[Value]) -> Option<Value> {
    emit_library_call(cx, function, Precision::Plain, args)
}

/// Returns whether every use of the result of `call` compares it with `other`, by a predicate that `allowed` accepts.
fn is_only_compared(q: Query<'_>, call: &Candidate, other: Value, allowed: fn(IntPredicate) -> bool) -> bool {
    /// The query is repeated after each change to a user, so its cost must not grow with the number of uses.
    const MAX_USES: usize = 32;
    q.function.uses(call.inst).enumerate().all(|(count, used)| {
        count < MAX_USES
            && matches!(q.function.op(used.user), Op::ICmp(predicate) if allowed(predicate))
            && q.function.operand(used.user, 1 - used.index) == other
    })
}

/// Returns whether the result of `call` is only tested for being zero or null.
fn is_only_compared_with_zero(q: Query<'_>, call: &Candidate) -> bool {
    // An unsigned comparison with zero depends only on equality.
    is_only_compared(q, call, q.module.zero(call.ty), |predicate| !predicate.is_signed())
}

/// Converts the constant `int` `value` to an `unsigned char`.
fn as_unsigned_char(q: Query<'_>, value: Value) -> Option<u8> {
    q.module.as_int(value).map(|value| value.low_u64() as u8)
}

fn is_optimised_for_size(q: Query<'_>) -> bool {
    [ir_core::AttrKind::OptSize, ir_core::AttrKind::MinSize].into_iter().any(|kind| q.function_attributes().has(kind))
}
