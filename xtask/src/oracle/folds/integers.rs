//! Generates cases for the integer intrinsics, and for the analyses that their folds use.

use super::case::Case;
use super::types::{I1, Type, Value};

const PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
const EXTREMA: [&str; 4] = ["umin", "umax", "smin", "smax"];
const SATURATING: [&str; 4] = ["uadd.sat", "sadd.sat", "usub.sat", "ssub.sat"];

fn pick_type(case: &mut Case) -> Type {
    match case.pick(&[1, 3, 8, 8, 8, 16, 16, 32, 33, 64, 128]) {
        bits @ (8 | 16 | 32) => case.pick_scalar_or_vector(Type::int(bits)),
        bits => Type::int(bits),
    }
}

/// Generates a shift amount below the width of `ty`.
fn generate_shift_amount(case: &mut Case, ty: Type) -> Value {
    if case.rng.bool() {
        return ty.const_int(case.rng.i128(0..ty.bits().into()));
    }
    let any = case.add_input(ty);
    case.emit_binary("and", &any, &ty.const_int((1 << ty.bits().ilog2()) - 1))
}

fn emit_compare(case: &mut Case, left: &Value, right: &Value) -> Value {
    let predicate = case.pick(&PREDICATES);
    case.emit_binary(&format!("icmp {predicate}"), left, right)
}

/// Emits the zero count `name` of `x`. If a zero input would be `poison`, a `select` replaces that result.
fn count_zeros(case: &mut Case, name: &str, x: &Value) -> Value {
    if case.rng.bool() {
        return case.call_intrinsic(name, &[x, &I1.const_int(0)]);
    }
    let (count, is_zero) =
        (case.call_intrinsic(name, &[x, &I1.const_int(1)]), case.emit_binary("icmp eq", x, &x.ty.const_int(0)));
    case.select(&is_zero, &x.ty.const_int(0), &count)
}

fn pick_reversal(case: &mut Case, ty: Type) -> &'static str {
    if ty.bits().is_multiple_of(16) && case.rng.bool() { "bswap" } else { "bitreverse" }
}

/// Emits one random operation on `x`, and possibly `y`.
fn emit_random_operation(case: &mut Case, x: &Value, y: &Value) -> Value {
    let ty = x.ty;
    match case.rng.u8(..16) {
        0..4 => {
            let op = case.pick(&["and", "and", "or", "or", "xor", "add", "sub", "mul"]);
            case.emit_binary(op, x, y)
        }
        4 | 5 => {
            let (op, amount) = (case.pick(&["shl", "lshr", "ashr"]), generate_shift_amount(case, ty));
            case.emit_binary(op, x, &amount)
        }
        6 if ty.bits() > 2 => {
            let (op, divisor) =
                (case.pick(&["udiv", "urem", "sdiv", "srem"]), case.rng.i128(1..1 << (ty.bits() - 1).min(7)));
            case.emit_binary(op, x, &ty.const_int(divisor))
        }
        7 if ty.bits() > 1 => {
            let narrow = case.cast("trunc", x, ty.with_element(Type::int(ty.bits() / 2)));
            let op = case.pick(&["zext", "sext"]);
            case.cast(op, &narrow, ty)
        }
        8 => {
            let (condition, other) = (emit_compare(case, x, y), case.constant(ty));
            let first = case.pick(&[x, y]);
            case.select(&condition, first, &other)
        }
        9 => {
            let name = case.pick(&["ctlz", "cttz"]);
            count_zeros(case, name, x)
        }
        10 => {
            let name = if case.rng.bool() { "ctpop" } else { pick_reversal(case, ty) };
            case.call_intrinsic(name, &[x])
        }
        11 => case.call_intrinsic("abs", &[x, &I1.const_int(0)]),
        12 => {
            let (name, amount) = (case.pick(&["fshl", "fshr"]), case.pick_operand(ty));
            case.call_intrinsic(name, &[x, y, &amount])
        }
        13 => case.emit_binary("sub", &ty.const_int(0), x),
        _ => {
            let name = case.pick(&[EXTREMA, SATURATING].concat());
            case.call_intrinsic(name, &[x, y])
        }
    }
}

/// Generates an operand that may have known bits or a known range.
fn generate_operand(case: &mut Case, ty: Type) -> Value {
    let first = case.pick_operand(ty);
    (0..case.rng.u8(..3)).fold(first, |x, _| {
        let y = case.constant(ty);
        emit_random_operation(case, &x, &y)
    })
}

/// Outputs `value`, or a comparison or masked form of it.
fn output_result(case: &mut Case, value: &Value) {
    let small = value.ty.const_int(case.rng.i128(0..=value.ty.bits().into()));
    let constant = if case.rng.bool() { small } else { case.constant(value.ty) };
    let result = match case.rng.u8(..8) {
        0 => emit_compare(case, value, &constant),
        1 | 2 => case.emit_binary("icmp eq", value, &constant),
        3 => case.emit_binary("and", value, &constant),
        4 if case.rng.bool() => case.emit_binary("lshr", value, &value.ty.const_int(value.ty.bits().ilog2().into())),
        _ => value.clone(),
    };
    case.emit_output(&result);
}

pub fn generate_expression(case: &mut Case) {
    let ty = pick_type(case);
    let mut values = vec![case.add_input(ty), case.pick_operand(ty)];
    for _ in 0..case.rng.u8(2..7) {
        let y = if case.rng.bool() { case.constant(ty) } else { case.pick(&values) };
        let x = case.pick(&values[values.len() - 2..]);
        values.push(emit_random_operation(case, &x, &y));
    }
    output_result(case, &values[values.len() - 1]);
}

pub fn generate_bit_count(case: &mut Case) {
    let ty = pick_type(case);
    let (x, one) = (generate_operand(case, ty), ty.const_int(1));
    let negated = case.emit_binary("sub", &ty.const_int(0), &x);
    let operand = match case.rng.u8(..9) {
        0 => case.emit_binary("or", &x, &negated),
        1 => case.emit_binary("and", &negated, &x),
        2 => {
            let lowest = case.emit_binary("and", &x, &negated);
            case.emit_binary("sub", &lowest, &one)
        }
        3 => {
            let (complement, less) =
                (case.emit_binary("xor", &x, &ty.const_int(-1)), case.emit_binary("add", &x, &ty.const_int(-1)));
            case.emit_binary("and", &less, &complement)
        }
        4 | 5 => {
            let (constant, amount) = (case.constant(ty), generate_shift_amount(case, ty));
            let (op, back, flag) = case.pick(&[("shl", "lshr", "nuw"), ("lshr", "shl", "exact")]);
            let shifted = case.emit_binary(op, &constant, &amount);
            if case.rng.bool() {
                shifted
            } else {
                let restored = case.emit_binary(back, &shifted, &amount);
                let is_lossless = case.emit_binary("icmp eq", &restored, &constant);
                case.exit_unless(&is_lossless);
                case.emit_binary(&format!("{op} {flag}"), &constant, &amount)
            }
        }
        6 => case.call_intrinsic("bitreverse", &[&x]),
        7 => emit_random_operation(case, &x, &x),
        _ => x,
    };
    let count = match case.pick(&["ctpop", "ctlz", "cttz"]) {
        "ctpop" => case.call_intrinsic("ctpop", &[&operand]),
        name => count_zeros(case, name, &operand),
    };
    output_result(case, &count);
}

pub fn generate_bit_move(case: &mut Case) {
    let ty = pick_type(case);
    let (x, y, name) = (generate_operand(case, ty), generate_operand(case, ty), pick_reversal(case, ty));
    let operand = match case.rng.u8(..8) {
        0 if ty.bits() <= 32 => {
            let wide = case.add_input(ty.with_element(Type::int(2 * ty.bits())));
            let reversed = case.call_intrinsic(name, &[&wide]);
            case.cast("trunc", &reversed, ty)
        }
        1 | 2 => {
            let reversed = case.call_intrinsic(name, &[&x]);
            let bytes = ty.const_int(8 * case.rng.i128(0..ty.bits().div_ceil(8).into()));
            let (op, other) = case.pick(&[("and", &y), ("xor", &y), ("shl", &bytes), ("lshr", &bytes)]);
            case.emit_binary(op, &reversed, other)
        }
        3 => {
            let mask = ty.const_int(case.pick(&[1, 0xff]) << (case.rng.u32(..ty.bits()) & !case.pick(&[0, 7])));
            case.emit_binary("and", &x, &mask)
        }
        _ => {
            let (any, zero) = (generate_operand(case, ty), ty.const_int(0));
            let (negated, eight) = (case.emit_binary("sub", &zero, &any), ty.const_int(8));
            let (high, low, amount) = (
                case.pick(&[&x, &x, &x, &zero]),
                case.pick(&[&x, &y, &zero]),
                case.pick(&[&any, &any, &negated, &eight]),
            );
            let name = case.pick(&["fshl", "fshr"]);
            let result = case.call_intrinsic(name, &[high, low, amount]);
            return output_result(case, &result);
        }
    };
    let result = case.call_intrinsic(name, &[&operand]);
    output_result(case, &result);
}

/// Emits `llvm.{name}.with.overflow`, and returns the `fields` of its result.
fn emit_with_overflow(case: &mut Case, name: &str, x: &Value, y: &Value, fields: &[usize]) -> Vec<Value> {
    let types = [x.ty, x.ty.with_element(I1)];
    let pair_type = format!("{{ {}, {} }}", types[0], types[1]);
    let pair = case.emit_named(&format!("call {pair_type} @llvm.{name}.with.overflow({x}, {y})"));
    fields.iter().map(|&field| case.emit(types[field], &format!("extractvalue {pair_type} {pair}, {field}"))).collect()
}

pub fn generate_overflow(case: &mut Case) {
    let ty = pick_type(case);
    let (mut x, sign) = (generate_operand(case, ty), case.pick(&["u", "s"]));
    let y = if case.rng.bool() { case.constant(ty) } else { generate_operand(case, ty) };
    if case.rng.u8(..4) == 0 {
        let constant = case.constant(ty);
        let wraps = emit_with_overflow(case, &format!("{sign}add"), &x, &constant, &[1]);
        let has_no_overflow = case.emit_binary("xor", &wraps[0], &ty.with_element(I1).const_int(1));
        case.exit_unless(&has_no_overflow);
        x = case.emit_binary(&format!("add n{sign}w"), &x, &constant);
    }
    let (op, y) = (case.pick(&["add", "add", "sub", "mul"]), case.pick(&[&y, &y, &y, &y, &x]));
    if op != "mul" && case.rng.bool() {
        let (name, constant) = (format!("{sign}{op}.sat"), case.constant(ty));
        let inner = if case.rng.bool() { case.call_intrinsic(&name, &[&x, &constant]) } else { x.clone() };
        let result = case.call_intrinsic(&name, &[&inner, y]);
        return output_result(case, &result);
    }
    let fields = case.pick(&[&[0, 1][..], &[0, 1], &[0], &[1]]);
    emit_with_overflow(case, &format!("{sign}{op}"), &x, y, fields).iter().for_each(|field| case.emit_output(field));
}

pub fn generate_extremum(case: &mut Case) {
    let ty = pick_type(case);
    let (x, y, constant) = (generate_operand(case, ty), generate_operand(case, ty), case.constant(ty));
    let negated = case.emit_binary("sub", &ty.const_int(0), &x);
    let [inner, outer] = [(); 2].map(|()| case.pick(&EXTREMA));
    let nested = case.call_intrinsic(inner, &[&x, &y]);
    let result = match case.rng.u8(..6) {
        0 => {
            let operand = case.pick(&[&x, &negated]);
            case.call_intrinsic("abs", &[operand, &I1.const_int(0)])
        }
        1 => {
            let name = case.pick(&["llvm.scmp", "llvm.ucmp"]);
            case.call(ty.with_element(Type::int(8)), name, &[&x, &y])
        }
        _ => {
            let choices = [&x, &y, &constant, &nested, &nested, &negated];
            let args = [case.pick(&choices), case.pick(&choices)];
            case.call_intrinsic(outer, &args)
        }
    };
    output_result(case, &result);
}

/// Establishes a condition with a branch, optionally through a `freeze` so that only an `llvm.assume` exposes it.
pub fn generate_assumption(case: &mut Case) {
    let ty = Type::int(case.pick(&[3, 8, 32]));
    let x = case.add_input(ty);
    let [first, second] = [(); 2].map(|()| {
        let (mask, constant, op) = (case.constant(ty), case.constant(ty), case.pick(&["and", "or", "xor"]));
        let subject = if case.rng.bool() { case.emit_binary(op, &x, &mask) } else { x.clone() };
        emit_compare(case, &subject, &constant)
    });
    let op = case.pick(&["and", "or"]);
    let both = case.emit_binary(op, &first, &second);
    let negated = case.emit_binary("xor", &both, &I1.const_int(1));
    let condition = case.pick(&[first, both, negated]);
    let before = emit_random_operation(case, &x, &x);
    case.emit_output(&before);
    if case.rng.bool() {
        case.exit_unless(&condition);
    } else {
        let hidden = case.emit(I1, &format!("freeze {condition}"));
        case.exit_unless(&hidden);
        case.call_void("llvm.assume", &[&condition]);
    }
    let y = case.constant(ty);
    let after = emit_random_operation(case, &x, &y);
    let count = count_zeros(case, "cttz", &after);
    output_result(case, &after);
    output_result(case, &count);
}
