//! Folds of the `_FORTIFY_SOURCE` functions, which take the size of the destination and abort instead of overflowing
//! it.

use ir_analysis::{Candidate, Fold, FoldCx, LibFunc};

use super::length::find_string_length;
use super::{emit, emit_plain_call, fold_lib_func};

/// The argument that determines how many bytes of the object are accessed.
#[derive(Clone, Copy)]
enum Extent {
    Count(usize),
    /// The length of the string at this index, including its NUL.
    String(usize),
    Unknown,
}

/// Returns the unchecked variant of `function`, the index of the object size argument, and the accessed extent.
fn get_unchecked_variant(function: LibFunc) -> Option<(LibFunc, usize, Extent)> {
    use LibFunc::*;
    Some(match function {
        StrlenChk => (Strlen, 1, Extent::String(0)),
        StrcpyChk => (Strcpy, 2, Extent::String(1)),
        StpcpyChk => (Stpcpy, 2, Extent::String(1)),
        StrncpyChk => (Strncpy, 3, Extent::Count(2)),
        StpncpyChk => (Stpncpy, 3, Extent::Count(2)),
        StrlcpyChk => (Strlcpy, 3, Extent::Unknown),
        StrcatChk => (Strcat, 2, Extent::Unknown),
        StrncatChk => (Strncat, 3, Extent::Unknown),
        StrlcatChk => (Strlcat, 3, Extent::Unknown),
        MemcpyChk => (Memcpy, 3, Extent::Count(2)),
        MempcpyChk => (Mempcpy, 3, Extent::Count(2)),
        MemccpyChk => (Memccpy, 4, Extent::Count(3)),
        MemmoveChk => (Memmove, 3, Extent::Count(2)),
        MemsetChk => (Memset, 3, Extent::Count(2)),
        SprintfChk => (Sprintf, 2, Extent::Unknown),
        VsprintfChk => (Vsprintf, 2, Extent::Unknown),
        SnprintfChk => (Snprintf, 3, Extent::Count(1)),
        VsnprintfChk => (Vsnprintf, 3, Extent::Count(1)),
        _ => return None,
    })
}

pub(super) fn fold(cx: &mut FoldCx<'_>, call: &Candidate, function: LibFunc) -> Option<Fold> {
    use LibFunc::*;
    let (q, (unchecked, position, extent)) = (cx.query(), get_unchecked_variant(function)?);
    let mut unchecked_call = call.clone();
    let capacity = unchecked_call.args.remove(position);
    // The argument before the size is a flag that requests further checks of the format.
    if matches!(unchecked, Sprintf | Vsprintf | Snprintf | Vsnprintf)
        && !q.is_zero(unchecked_call.args.remove(position - 1))
    {
        return None;
    }
    let (required_size, is_capacity) = match extent {
        Extent::Count(index) => (q.uint(call.args[index]), call.args[index] == capacity),
        Extent::String(index) => (find_string_length(q, call.args[index]).map(|length| length + 1), false),
        Extent::Unknown => (None, false),
    };
    let copies_string = matches!(unchecked, Strcpy | Stpcpy);
    if is_capacity || q.is_int(capacity, -1) || required_size.is_some() && required_size <= q.uint(capacity) {
        // The attributes of a variadic argument determine how it is passed, so they are preserved.
        let variadic = cx.module.as_function(call.site.ty)?.params.len()..call.args.len();
        let get_param_set = |index| cx.module.attr_set_at(call.site.attributes, ir_core::AttrSlot::Param(index));
        let sets: Vec<_> = variadic.map(get_param_set).collect();
        let allows_builtin = cx.query().allows_builtin(unchecked.name(ir_analysis::Precision::Plain).as_bytes());
        return allows_builtin.then(|| cx.try_fold(|cx| fold_lib_func(cx, &unchecked_call, unchecked)))?.or_else(
            || {
                let (module, new) = (cx.module, emit_plain_call(cx, unchecked, &unchecked_call.args)?);
                let slots = (unchecked_call.args.len() - sets.len()..).map(ir_core::AttrSlot::Param);
                cx.edit_attributes(new.as_inst()?, |list| {
                    slots.zip(sets).fold(list, |list, (slot, set)| module.with_attr_set(list, slot, set))
                });
                Fold::replace("CheckCannotFail", new)
            },
        );
    }
    // The check is kept, but the string's length is known.
    let (len, &[to, from, _]) = (required_size.filter(|_| copies_string)?, &call.args[..]) else { return None };
    let count = emit::const_size_t(cx, len);
    let start = emit_plain_call(cx, MemcpyChk, &[to, from, count, capacity])?;
    Fold::replace(
        "CheckKnownLength",
        if unchecked == Stpcpy { emit::create_const_ptr_add(cx, to, len - 1) } else { start },
    )
}
