//! Folds of integer functions, and of numbers that are parsed from constant strings.

use ir_analysis::{Candidate, Fold, FoldCx, LibFunc};
use ir_core::{Access, BinaryOp, CastOp, InstFlags, IntPredicate, Intrinsic, Value};

use super::emit;

pub(super) fn fold_to_arithmetic(cx: &mut FoldCx<'_>, call: &Candidate, function: LibFunc, x: Value) -> Option<Fold> {
    use LibFunc::*;
    let (module, ty) = (cx.module, cx.ty(x));
    let is_below = |cx: &mut FoldCx<'_>, x, limit| {
        let holds = cx.icmp(IntPredicate::Ult, x, module.const_int(ty, limit));
        cx.cast(CastOp::ZExt, holds, call.ty)
    };
    let result = match function {
        Abs | Labs | Llabs => cx.intrinsic(Intrinsic::ABS, &[ty], &[x, Value::TRUE]),
        Ffs | Ffsl | Ffsll => {
            let zeros = cx.intrinsic(Intrinsic::CTTZ, &[ty], &[x, Value::TRUE]);
            let position =
                cx.binary_with(BinaryOp::Add, InstFlags::NUW | InstFlags::NSW, zeros, module.const_int(ty, 1));
            let position = cx.resize(position, call.ty, false);
            let is_zero = cx.icmp(IntPredicate::Eq, x, module.zero(ty));
            cx.select(is_zero, module.zero(call.ty), position)
        }
        Fls | Flsl | Flsll => {
            let zeros = cx.intrinsic(Intrinsic::CTLZ, &[ty], &[x, Value::FALSE]);
            let position = cx.binary(BinaryOp::Sub, module.const_int(ty, ty.int_bits()?.into()), zeros);
            cx.resize(position, call.ty, false)
        }
        Isdigit => {
            let digit = cx.binary_imm(BinaryOp::Add, x, -i64::from(b'0'));
            is_below(cx, digit, 10)
        }
        Isascii => is_below(cx, x, 128),
        Toascii => cx.binary_imm(BinaryOp::And, x, 127),
        _ => return None,
    };
    Fold::replace("AsArithmetic", result)
}

/// Parses all of `text` as a number in `base` that is in range for `bits`. Returns `None` otherwise, because the result
/// then depends on the locale or the C version, or sets `errno`.
fn parse_integer(text: &[u8], base: u64, bits: u32, signed: bool) -> Option<i64> {
    let spaces = text.iter().take_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).count();
    let (is_negative, unsigned) = match &text[spaces..] {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        rest => (false, rest),
    };
    let (base, digits) = match (base, unsigned) {
        (0 | 16, [b'0', b'x' | b'X', digits @ ..]) => (16, digits),
        (0, [b'0', ..]) => (8, unsigned),
        (0, _) => (10, unsigned),
        (2..=36, _) => (base as u32, unsigned),
        _ => return None,
    };
    let add_digit =
        |sum: u64, &digit: &u8| sum.checked_mul(base.into())?.checked_add(char::from(digit).to_digit(base)?.into());
    let magnitude = digits.iter().try_fold(0, add_digit).filter(|_| !digits.is_empty())?;
    let limit = (u64::MAX >> (64 - bits + u32::from(signed))) + u64::from(signed && is_negative);
    (magnitude <= limit).then_some(if is_negative { magnitude.wrapping_neg() } else { magnitude } as i64)
}

pub(super) fn fold_atoi(cx: &mut FoldCx<'_>, call: &Candidate, text: Value) -> Option<Fold> {
    let value = parse_integer(&cx.query().constant_string(text)?, 10, call.ty.int_bits()?, true)?;
    Fold::replace("ParseConstant", cx.module.const_int(call.ty, value))
}

pub(super) fn fold_strtol(
    cx: &mut FoldCx<'_>,
    call: &Candidate,
    [text, end, base]: [Value; 3],
    signed: bool,
) -> Option<Fold> {
    let q = cx.query();
    let string = q.constant_string(text)?;
    let (value, length) = (parse_integer(&string, q.uint(base)?, call.ty.int_bits()?, signed)?, string.len() as u64);
    if !q.is_zero(end) {
        q.is_non_null(end).then_some(())?;
        let rest = emit::create_const_ptr_add(cx, text, length);
        let align = cx.module.abi_align(cx.ty(rest));
        cx.store(rest, end, Access::plain(align));
    }
    Fold::replace("ParseConstant", cx.module.const_int(call.ty, value))
}

#[cfg(test)]
mod tests {
    use super::parse_integer;

    #[test]
    fn parse_integer_requires_a_complete_number_in_range() {
        assert_eq!(parse_integer(b" \x0b-0x80000000", 0, 32, true), Some(-0x8000_0000));
        assert_eq!(parse_integer(b"-1", 10, 64, false), Some(-1));
        assert_eq!((parse_integer(b"017", 0, 32, true), parse_integer(b"+zZ", 36, 32, true)), (Some(15), Some(1295)));
        for text in ["", "-", "0x", "08", "1 ", "0b1", "2147483648", "-2147483649", "99999999999999999999"] {
            assert_eq!(parse_integer(text.as_bytes(), 0, 32, true), None, "{text}");
        }
        assert_eq!((parse_integer(b"0", 1, 32, true), parse_integer(b"4294967296", 10, 32, false)), (None, None));
    }
}
