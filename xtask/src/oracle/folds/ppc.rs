//! Generates cases for AltiVec and VSX.

use super::case::Case;
use super::types::{DOUBLE, I8, I32, I64, PTR};

pub fn generate_altivec(case: &mut Case) {
    let ty = I32.with_lane_count(4);
    let (a, b, control) = (
        case.pick_operand(ty),
        case.pick_operand(ty),
        I8.with_lane_count(16).constant(|| I8.format_int(case.rng.i128(..))),
    );
    let permuted = case.call(ty, "llvm.ppc.altivec.vperm", &[&a, &b, &control]);
    case.emit_output(&permuted);

    // The instructions round an address down, so an offset that is not a multiple of 16 must not fold.
    let (slot, bytes) = (case.emit(PTR, "alloca [48 x i8], align 16"), case.add_input(I64.with_lane_count(6)));
    case.emit_line(&format!("store {bytes}, {slot}, align 16"));
    let [to, from] = [(); 2].map(|()| {
        let offset = case.pick(&[0, 16, 32, 4, 24]);
        case.emit(PTR, &format!("getelementptr i8, {slot}, i32 {offset}"))
    });
    let suffix = case.pick(&["", "l"]);
    case.call_void(&format!("llvm.ppc.altivec.stvx{suffix}"), &[&a, &to]);
    let loaded = case.call(ty, &format!("llvm.ppc.altivec.lvx{suffix}"), &[&from]);
    case.emit_output(&loaded);
}

pub fn generate_vsx(case: &mut Case) {
    let (ty, suffix) = case.pick(&[(I32.with_lane_count(4), "w4x"), (DOUBLE.with_lane_count(2), "d2x")]);
    let (memory, value) = (case.allocate_output(32), case.pick_operand(ty));
    let [to, from] = [(); 2].map(|()| {
        let offset = case.rng.u32(..=16);
        case.emit(PTR, &format!("getelementptr i8, {memory}, i32 {offset}"))
    });
    case.call_void(&format!("llvm.ppc.vsx.stxv{suffix}"), &[&value, &to]);
    let loaded = case.call(ty, &format!("llvm.ppc.vsx.lxv{suffix}"), &[&from]);
    case.emit_output_bits(&loaded);
}
