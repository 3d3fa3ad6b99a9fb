//! Generates calls whose type differs from the callee's, calls of functions with a `returned` argument, and stack
//! saves.

use super::case::Case;
use super::types::{I8, I32, I64, PTR};

pub fn generate_call_site(case: &mut Case) {
    case.declare("define ptr @next(ptr %p) {\n  %q = getelementptr i8, ptr %p, i64 1\n  ret ptr %q\n}");
    case.declare("define i64 @second(i64 %a, i64 returned %b) {\n  ret i64 %b\n}");
    case.declare("define void @keep(ptr %p, i64 %x) {\n  store volatile i64 %x, ptr %p\n  ret void\n}");
    let (x, y, small) = (case.add_input(I64), case.pick_operand(I64), case.pick_operand(I32));
    // These arguments and results use the same registers under either type.
    let result = match case.rng.u8(..4) {
        0 => case.call(I64, "next", &[&x]),
        1 => case.call(I64, "second", &[&x, &y, &small]),
        2 => case.call(I64, "second", &[&x, &y]),
        _ => {
            let (len, saved) = (case.add_input(I8), case.call(PTR, "llvm.stacksave", &[]));
            let len = case.emit_binary("or", &len, &I8.const_int(1));
            let slot =
                if case.rng.bool() { case.emit(PTR, &format!("alloca i64, {len}")) } else { case.allocate_output(8) };
            if case.rng.bool() {
                case.call_void("keep", &[&slot, &x]);
            } else {
                case.emit_line(&format!("store {x}, {slot}"));
            }
            let kept = case.emit(I64, &format!("load i64, {slot}"));
            case.call_void("llvm.stackrestore", &[&saved]);
            kept
        }
    };
    case.emit_output(&result);
}
