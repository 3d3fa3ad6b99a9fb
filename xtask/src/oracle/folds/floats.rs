//! Generates cases for the floating-point intrinsics.

use super::case::Case;
use super::types::{DOUBLE, FLOAT, I1, I8, I32, I64, PTR, Type, Value};

const ROUNDINGS: [&str; 7] = ["floor", "ceil", "trunc", "round", "rint", "nearbyint", "roundeven"];
const PREDICATES: [&str; 12] = ["oeq", "ogt", "oge", "olt", "ole", "one", "ueq", "ugt", "uge", "ult", "ule", "une"];

fn pick_type(case: &mut Case) -> Type {
    let scalar = case.pick(&[FLOAT, DOUBLE]);
    case.pick_scalar_or_vector(scalar)
}

fn negate(case: &mut Case, x: &Value) -> Value {
    case.emit(x.ty, &format!("fneg {x}"))
}

/// Generates an operand that may be negated, made absolute, or extended from `float`.
fn generate_operand(case: &mut Case, ty: Type) -> Value {
    let x = case.pick_operand(ty);
    match case.rng.u8(..6) {
        0 | 1 => negate(case, &x),
        2 => case.call_intrinsic("fabs", &[&x]),
        3 if ty.bits() == 64 => {
            let narrow = case.add_input(ty.with_element(FLOAT));
            case.cast("fpext", &narrow, ty)
        }
        _ => x,
    }
}

/// These operations only move bits, so even the sign of a NaN is compared.
pub fn generate_signs(case: &mut Case) {
    let ty = pick_type(case);
    let mut values = vec![case.add_input(ty), case.pick_operand(ty)];
    for _ in 0..case.rng.u8(1..5) {
        let (x, y) = (case.pick(&values[values.len() - 2..]), case.pick(&values));
        values.push(match case.rng.u8(..7) {
            0 => negate(case, &x),
            1 | 2 => case.call_intrinsic("fabs", &[&x]),
            3 => {
                let (condition, other) = (case.add_input(I1), case.pick_operand(ty));
                let other = case.pick(&[&other, &y]);
                case.select(&condition, &x, other)
            }
            4 => {
                let (int, op) = (case.add_input(ty.with_element(I8)), case.pick(&["uitofp", "sitofp"]));
                case.cast(op, &int, ty)
            }
            5 => case.call_intrinsic("copysign", &[&y, &x]),
            _ => case.call_intrinsic("copysign", &[&x, &y]),
        });
    }
    case.emit_output_bits(&values[values.len() - 1]);
}

pub fn generate_extrema(case: &mut Case) {
    let (ty, names) = (pick_type(case), case.pick(&[["minnum", "maxnum"], ["minimum", "maximum"]]));
    let (x, y, constant) = (generate_operand(case, ty), generate_operand(case, ty), case.constant(ty));
    let (inner, outer) = (case.pick(&names), case.pick(&names));
    let (negated, nested) = (negate(case, &x), case.call_intrinsic(inner, &[&x, &y]));
    let choices = [&x, &y, &constant, &negated, &nested, &nested];
    let args = [case.pick(&choices), case.pick(&choices)];
    let result = case.call_intrinsic(outer, &args);
    // Processors differ in which zero `minnum` and `maxnum` return.
    let result = if names[0] == "minnum" { case.emit_binary("fadd", &result, &ty.const_float(0.0)) } else { result };
    case.emit_output(&result);
}

pub fn generate_arithmetic(case: &mut Case) {
    let ty = pick_type(case);
    let [x, y, z] = [(); 3].map(|()| generate_operand(case, ty));
    let scalar = ty.lanes.is_none();
    let result = match case.rng.u8(..10) {
        0 | 1 => {
            let y = case.pick(&[&x, &y, &y]);
            case.call_intrinsic("fma", &[&x, y, &z])
        }
        2 | 3 => (0..case.rng.u8(1..3)).fold(x, |x, _| {
            let name = case.pick(&ROUNDINGS);
            case.call_intrinsic(name, &[&x])
        }),
        4 => {
            let exponent = I32.const_int(case.rng.i128(-2..5));
            case.call_intrinsic("powi", &[&x, &exponent])
        }
        5 => case.call_intrinsic("sqrt", &[&x]),
        6 if scalar => {
            let exponent = I32.const_int(case.pick(&[0, 1, -1, 130, -140, -1060]));
            let scaled = case.call_intrinsic("ldexp", &[&x, &exponent]);
            case.emit_output(&scaled);
            // The intrinsic is compiled to the library function, which may set `errno`.
            case.declare("declare ptr @__errno_location()");
            let errno = case.call(PTR, "__errno_location", &[]);
            return case.emit_line(&format!("store i32 0, {errno}"));
        }
        7 if scalar => {
            let (name, int) = (case.pick(&["llvm.fptosi.sat", "llvm.fptoui.sat"]), case.pick(&[I8, I32, I64]));
            case.call(int, name, &[&x])
        }
        8 => {
            let (magnitude, predicate) = (case.call_intrinsic("fabs", &[&x]), case.pick(&PREDICATES));
            case.emit_binary(&format!("fcmp {predicate}"), &magnitude, &ty.const_float(0.0))
        }
        _ => {
            let (op, y) = (case.pick(&["fadd", "fsub", "fmul", "fdiv"]), case.pick(&[&x, &y]));
            let (value, classes) =
                (case.emit_binary(op, &x, y), I32.const_int(case.pick(&[0x3, 0x3c, 0x3c0, 0x204, 0x60, 0x90, 0x3fc])));
            let magnitude = case.call_intrinsic("fabs", &[&value]);
            case.emit_output(&magnitude);
            case.call(ty.with_element(I1), "llvm.is.fpclass", &[&value, &classes])
        }
    };
    case.emit_output(&result);
}
