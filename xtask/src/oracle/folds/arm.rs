//! Generates cases for NEON and AES, on ARM and AArch64.

use super::case::Case;
use super::types::{I8, I32, PTR, Type, Value};

pub fn generate_arm(case: &mut Case) {
    emit_multiply(case, &["llvm.arm.neon.vmulls", "llvm.arm.neon.vmullu"]);
    emit_table_lookup(case, "llvm.arm.neon.v", 8, 8);
    emit_aes_round(case, "llvm.arm.neon.");

    // An alignment argument that the address does not satisfy causes a fault.
    let (ty, offset, align) = (I32.with_lane_count(4), case.pick(&[0, 1, 4, 8, 16]), I32.const_int(1));
    let (slot, value) = (case.emit(PTR, "alloca [64 x i8], align 16"), case.pick_operand(ty));
    let address = case.emit(PTR, &format!("getelementptr i8, {slot}, i32 {offset}"));
    case.call_void("llvm.arm.neon.vst2", &[&address, &value, &value, &align]);
    let loaded = case.call(ty, "llvm.arm.neon.vld1", &[&address, &align]);
    case.emit_output(&loaded);
}

pub fn generate_aarch64(case: &mut Case) {
    emit_multiply(case, &["llvm.aarch64.neon.smull", "llvm.aarch64.neon.umull"]);
    let len = case.pick(&[8, 16]);
    emit_table_lookup(case, "llvm.aarch64.neon.", 16, len);
    emit_aes_round(case, "llvm.aarch64.crypto.");
}

fn emit_multiply(case: &mut Case, names: &[&str]) {
    let (bits, name) = (case.pick(&[8, 16, 32]), case.pick(names));
    let ty = Type::int(bits).with_lane_count(64 / bits);
    let (a, b) = (case.pick_operand(ty), case.constant(ty));
    let args = case.pick(&[[&a, &b], [&b, &a]]);
    let product = case.call(ty.with_element(Type::int(2 * bits)), name, &args);
    case.emit_output(&product);
}

fn emit_table_lookup(case: &mut Case, prefix: &str, table_len: u32, len: u32) {
    let (ty, count, stem) = (I8.with_lane_count(len), case.rng.u32(1..=4), case.pick(&["tbl", "tbx"]));
    let mut args: Vec<Value> = (stem == "tbx").then(|| case.pick_operand(ty)).into_iter().collect();
    args.extend((0..count).map(|_| case.pick_operand(I8.with_lane_count(table_len))));
    let starts = [(); 2].map(|()| case.pick(&[0, 1, 2, 3, 4, 15]) * table_len);
    args.push(ty.constant(|| I8.format_int((case.pick(&starts) + case.rng.u32(..table_len)).into())));
    let bytes = case.call(ty, &format!("{prefix}{stem}{count}"), &args.iter().collect::<Vec<_>>());
    case.emit_output(&bytes);
}

fn emit_aes_round(case: &mut Case, prefix: &str) {
    let (ty, stem) = (I8.with_lane_count(16), case.pick(&["aese", "aesd"]));
    let (data, key, zero) = (case.add_input(ty), case.pick_operand(ty), ty.const_int(0));
    let mixed = case.emit_binary("xor", &data, &key);
    let args = case.pick(&[[&mixed, &zero], [&zero, &mixed], [&mixed, &key]]);
    let state = case.call(ty, &format!("{prefix}{stem}"), &args);
    case.emit_output(&state);
}
