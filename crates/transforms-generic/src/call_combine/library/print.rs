//! Folds of output functions. Their return values differ, so most replacements require an unused result.

use ir_analysis::{Candidate, Fold, FoldCx, LibFunc, Query};
use ir_core::{BinaryOp, CastOp, Intrinsic, Op, Type, Value};

use super::length::find_string_length;
use super::{copy, emit, emit_plain_call, is_optimised_for_size};

/// The output of a format string that needs no conversion.
#[derive(Clone, Copy)]
enum Output {
    /// `"%s"`, or a format without `%` itself.
    String(Value),
    /// `"%s\n"`
    Line(Value),
    /// `"%c"`, or `"%%"`.
    Character(Value),
}

fn classify_format(q: Query<'_>, format: Value, args: &[Value]) -> Option<Output> {
    let first = args.first().map(|&arg| (arg, q.ty(arg)));
    match (&*q.constant_string(format)?, first) {
        (b"%s", Some((text, ty))) if ty.is_ptr() => Some(Output::String(text)),
        (b"%s\n", Some((text, ty))) if ty.is_ptr() => Some(Output::Line(text)),
        (b"%c", Some((character, ty))) if ty.is_int() => Some(Output::Character(character)),
        (b"%%", _) => Some(Output::Character(q.module.const_int(Type::I8, b'%'.into()))),
        (text, _) => (!text.contains(&b'%')).then_some(Output::String(format)),
    }
}

fn require_unused(cx: &FoldCx<'_>, call: &Candidate) -> Option<()> {
    (!cx.is_used(call.inst)).then_some(())
}

/// Replaces the unused folded call by a call of `function` with `args`.
fn replace_with_call(cx: &mut FoldCx<'_>, function: LibFunc, args: &[Value]) -> Option<Fold> {
    emit_plain_call(cx, function, args).and(Fold::erase("SimplerOutput"))
}

/// Emits `putchar(character)`, or `fputc` if there is a `file`.
fn put_character(cx: &mut FoldCx<'_>, character: Value, file: Option<Value>) -> Option<Fold> {
    let int = cx.query().library().int;
    let character = cx.resize(character, int, false);
    match file {
        Some(file) => replace_with_call(cx, LibFunc::Fputc, &[character, file]),
        None => replace_with_call(cx, LibFunc::Putchar, &[character]),
    }
}

fn put_byte(cx: &mut FoldCx<'_>, byte: u8) -> Option<Fold> {
    put_character(cx, cx.module.const_int(Type::I8, byte.into()), None)
}

pub(super) fn fold_printf(cx: &mut FoldCx<'_>, call: &Candidate, format: Value, args: &[Value]) -> Option<Fold> {
    let q = cx.query();
    let output = classify_format(q, format, args)?;
    if matches!(output, Output::String(text) if find_string_length(q, text) == Some(0)) {
        return Fold::replace("NoOutput", cx.module.zero(call.ty));
    }
    require_unused(cx, call)?;
    match output {
        Output::Character(character) => put_character(cx, character, None),
        Output::Line(text) => replace_with_call(cx, LibFunc::Puts, &[text]),
        Output::String(text) => match q.constant_string(text)?.into_owned()[..] {
            [byte] => put_byte(cx, byte),
            [ref line @ .., b'\n'] => {
                let line = emit::create_string_global(cx, line);
                replace_with_call(cx, LibFunc::Puts, &[line])
            }
            _ => None,
        },
    }
}

pub(super) fn fold_puts(cx: &mut FoldCx<'_>, call: &Candidate, text: Value) -> Option<Fold> {
    find_string_length(cx.query(), text).filter(|&length| length == 0)?;
    require_unused(cx, call).and_then(|()| put_byte(cx, b'\n'))
}

fn write_string(cx: &mut FoldCx<'_>, text: Value, file: Value) -> Option<Fold> {
    let length = find_string_length(cx.query(), text)?;
    replace_with_call(cx, LibFunc::Fwrite, &[text, emit::const_size_t(cx, length), emit::const_size_t(cx, 1), file])
}

pub(super) fn fold_fprintf(
    cx: &mut FoldCx<'_>,
    call: &Candidate,
    file: Value,
    format: Value,
    args: &[Value],
) -> Option<Fold> {
    let output = classify_format(cx.query(), format, args)?;
    require_unused(cx, call)?;
    match output {
        Output::Character(character) => put_character(cx, character, Some(file)),
        Output::String(text) if text == format => write_string(cx, text, file),
        Output::String(text) => replace_with_call(cx, LibFunc::Fputs, &[text, file]),
        Output::Line(_) => None,
    }
}

pub(super) fn fold_fputs(cx: &mut FoldCx<'_>, call: &Candidate, text: Value, file: Value) -> Option<Fold> {
    // `fwrite` has two more arguments to set up.
    find_string_length(cx.query(), text).filter(|_| !is_optimised_for_size(cx.query()))?;
    require_unused(cx, call).and_then(|()| write_string(cx, text, file))
}

pub(super) fn fold_fwrite(
    cx: &mut FoldCx<'_>,
    call: &Candidate,
    data: Value,
    factors: [Value; 2],
    file: Value,
) -> Option<Fold> {
    match factors.map(|factor| cx.query().uint(factor)) {
        [Some(0), Some(_)] | [Some(_), Some(0)] => Fold::replace("NoOutput", cx.module.zero(call.ty)),
        [Some(1), Some(1)] => {
            require_unused(cx, call)?;
            let byte = emit::load(cx, Type::I8, data);
            put_character(cx, byte, Some(file))
        }
        _ => None,
    }
}

/// Folds `snprintf` of `output` into the buffer `to` of `capacity` bytes, if the length of the output is known.
fn fold_format_to_buffer(
    cx: &mut FoldCx<'_>,
    call: &Candidate,
    to: Value,
    output: Output,
    capacity: u64,
) -> Option<Fold> {
    let length = match output {
        Output::String(text) => {
            let length = find_string_length(cx.query(), text).filter(|&length| length <= get_int_max(call.ty))?;
            copy::emit_truncating_copy(cx, to, text, length, capacity);
            length
        }
        Output::Character(character) => {
            if capacity > 1 {
                emit::store_byte(cx, character, to);
            }
            if capacity > 0 {
                emit::store_nul(cx, to, u64::from(capacity > 1));
            }
            1
        }
        Output::Line(_) => return None,
    };
    Fold::replace("FormatKnownLength", cx.module.const_int(call.ty, length as i64))
}

/// Returns the maximum of the type `int`. A longer output or a larger buffer is an error that sets `errno`.
fn get_int_max(int: Type) -> u64 {
    ir_core::ApInt::signed_max(int.int_bits().unwrap_or(1)).low_u64()
}

pub(super) fn fold_snprintf(
    cx: &mut FoldCx<'_>,
    call: &Candidate,
    [to, capacity, format]: [Value; 3],
    args: &[Value],
) -> Option<Fold> {
    let capacity = cx.query().uint(capacity).filter(|&capacity| capacity <= get_int_max(call.ty))?;
    fold_format_to_buffer(cx, call, to, classify_format(cx.query(), format, args)?, capacity)
}

pub(super) fn fold_sprintf(
    cx: &mut FoldCx<'_>,
    call: &Candidate,
    to: Value,
    format: Value,
    args: &[Value],
) -> Option<Fold> {
    let output = classify_format(cx.query(), format, args)?;
    fold_format_to_buffer(cx, call, to, output, u64::MAX).or_else(|| {
        let Output::String(text) = output else { return None };
        if require_unused(cx, call).is_some() {
            return replace_with_call(cx, LibFunc::Strcpy, &[to, text]);
        }
        cx.try_fold(|cx| {
            let end = emit_plain_call(cx, LibFunc::Stpcpy, &[to, text])?;
            let size = cx.query().library().size;
            let [end, start] = [end, to].map(|pointer| cx.cast(CastOp::PtrToInt, pointer, size));
            let length = cx.binary(BinaryOp::Sub, end, start);
            Fold::replace("FormatAsCopy", cx.resize(length, call.ty, false))
        })
        .or_else(|| {
            let length =
                (!is_optimised_for_size(cx.query())).then(|| emit_plain_call(cx, LibFunc::Strlen, &[text]))??;
            let with_nul = cx.binary_imm(BinaryOp::Add, length, 1);
            emit::create_memory_intrinsic(cx, Intrinsic::MEMCPY, [to, text, with_nul]);
            Fold::replace("FormatAsCopy", cx.resize(length, call.ty, false))
        })
    })
}

/// Replaces a `printf` variant without floating-point arguments by the smaller integer-only variant, if the library has
/// it.
pub(super) fn fold_integer_printf(cx: &mut FoldCx<'_>, call: &Candidate, function: LibFunc) -> Option<Fold> {
    let integer_variant = match function {
        LibFunc::Printf => LibFunc::Iprintf,
        LibFunc::Fprintf => LibFunc::Fiprintf,
        LibFunc::Sprintf => LibFunc::Siprintf,
        _ => return None,
    };
    let is_integral = |&arg: &Value| cx.ty(arg).is_int() || cx.ty(arg).is_ptr();
    if !cx.query().library().has(integer_variant, ir_analysis::Precision::Plain) || !call.args.iter().all(is_integral) {
        return None;
    }
    let new = emit_plain_call(cx, integer_variant, &call.args)?;
    cx.set_op(new.as_inst()?, Op::Call(call.site));
    Fold::replace("IntegerOutput", new)
}
