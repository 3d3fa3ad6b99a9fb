//! Generates memory transfers, masked accesses, constant data and allocations.

use super::case::Case;
use super::types::{DOUBLE, FLOAT, I1, I8, I32, I64, PTR, Type, Value};

const BUFFER_SIZE: u32 = 48;

/// Allocates output memory that is initialised with random bytes.
fn create_output_buffer(case: &mut Case) -> Value {
    let (start, bytes) = (case.allocate_output(BUFFER_SIZE), case.add_input(I8.with_lane_count(BUFFER_SIZE)));
    case.emit_line(&format!("store {bytes}, {start}, align 1"));
    start
}

fn emit_offset(case: &mut Case, base: &Value, bytes: u32) -> Value {
    case.emit(PTR, &format!("getelementptr inbounds i8, {base}, i64 {bytes}"))
}

fn emit_memory_intrinsic(case: &mut Case, name: &str, to: &Value, from: &Value, len: u32) {
    case.call_void(name, &[to, from, &I64.const_int(len.into()), &I1.const_int(0)]);
}

pub fn generate_transfer(case: &mut Case) {
    let (printed, local) =
        (create_output_buffer(case), case.emit(PTR, &format!("alloca [{BUFFER_SIZE} x i8], align 16")));
    let bytes = case.constant(I8.with_lane_count(BUFFER_SIZE));
    let constant = case.add_global(&format!("constant {bytes}"));
    let original = case.pick(&[&printed, &constant]);
    case.call_void("llvm.lifetime.start", &[&local]);
    emit_memory_intrinsic(case, "llvm.memcpy", &local, original, BUFFER_SIZE);
    for _ in 0..case.rng.u8(1..4) {
        let (len, to_base, from_base) = (
            case.pick(&[0, 1, 2, 3, 4, 8, 8, 16, 32]),
            case.pick(&[&printed, &local]),
            case.pick(&[&printed, &local, &constant]),
        );
        let [to, from] = [to_base, from_base].map(|base| {
            let bytes = case.pick(&[0, 0, 1, 2, 4, 7, 8, 16]);
            emit_offset(case, base, bytes)
        });
        match case.rng.u8(..3) {
            0 => {
                let byte = case.pick_operand(I8);
                emit_memory_intrinsic(case, "llvm.memset", &to, &byte, len);
            }
            1 if to_base != from_base => emit_memory_intrinsic(case, "llvm.memcpy", &to, &from, len),
            _ => emit_memory_intrinsic(case, "llvm.memmove", &to, &from, len),
        }
    }
    if case.rng.bool() {
        let second = case.allocate_output(BUFFER_SIZE);
        emit_memory_intrinsic(case, "llvm.memcpy", &second, &local, BUFFER_SIZE);
    }
    case.call_void("llvm.lifetime.end", &[&local]);
}

pub fn generate_masked_access(case: &mut Case) {
    let (ty, printed) = (case.pick(&[I8, I32, I64]).with_lane_count(4), create_output_buffer(case));
    let (any, lanes) = (case.add_input(ty), ty.with_element(I1));
    let variable = case.emit_binary("icmp slt", &any, &ty.const_int(0));
    let (constant, values) = (case.constant(lanes), case.pick_operand(ty));
    let mask = case.pick(&[variable, constant]);
    let global = case.constant(I8.with_lane_count(BUFFER_SIZE));
    let source = case.add_global(&format!("global {global}"));
    let is_load = case.rng.bool();
    let (base, bytes) = (if is_load { &source } else { &printed }, case.rng.u32(..9));
    let mut address = emit_offset(case, base, bytes);
    let is_scattered = case.rng.bool();
    if is_scattered {
        let first = case.emit(PTR.with_lane_count(4), &format!("insertelement <4 x ptr> poison, {address}, i64 0"));
        address = case.emit(first.ty, &format!("shufflevector {first}, <4 x ptr> poison, <4 x i32> zeroinitializer"));
    }
    if is_load {
        let loaded = case.call(
            ty,
            if is_scattered { "llvm.masked.gather" } else { "llvm.masked.load" },
            &[&address, &mask, &values],
        );
        case.emit_output(&loaded);
    } else {
        case.call_void(
            if is_scattered { "llvm.masked.scatter" } else { "llvm.masked.store" },
            &[&values, &address, &mask],
        );
    }
}

/// Loads from the middle of constants, and bitcasts of them: both depend on the byte order.
pub fn generate_constant_data(case: &mut Case) {
    let types = [
        I8,
        Type::int(16),
        I32,
        I64,
        FLOAT,
        DOUBLE,
        I8.with_lane_count(8),
        Type::int(16).with_lane_count(4),
        I32.with_lane_count(2),
        FLOAT.with_lane_count(2),
    ];
    let fields: Vec<Value> = (0..4)
        .map(|_| {
            let ty = case.pick(&types);
            case.constant(ty)
        })
        .collect();
    let joined = |format_field: fn(&Value) -> String| fields.iter().map(format_field).collect::<Vec<_>>().join(", ");
    let (record, values) = (joined(|field| field.ty.to_string()), joined(Value::to_string));
    let data = case.add_global(&format!(
        "constant [2 x <{{ {record} }}>] [<{{ {record} }}> <{{ {values} }}>, <{{ {record} }}> <{{ {values} }}>]"
    ));
    let size = |ty: Type| ty.bits() / 8 * ty.lanes.unwrap_or(1);
    let (ty, total) = (case.pick(&types), 2 * fields.iter().map(|field| size(field.ty)).sum::<u32>());
    // As integers, so that no register quiets a NaN.
    let (ty, start) = (ty.with_element(Type::int(ty.bits())), case.rng.u32(..=total - size(ty)));
    let address = emit_offset(case, &data, start);
    let loaded = case.emit(ty, &format!("load {ty}, {address}, align 1"));
    let others: Vec<Type> = types.into_iter().filter(|&other| size(other) == size(ty) && !other.is_float()).collect();
    let other = case.pick(&others);
    let recast = case.cast("bitcast", &loaded, other);
    let count = case.call_intrinsic("bitreverse", &[&recast]);
    case.emit_output(&count);
}

pub fn generate_allocation(case: &mut Case) {
    for text in ["ptr @malloc(i64)", "ptr @calloc(i64, i64)", "ptr @realloc(ptr, i64)", "void @free(ptr)"] {
        case.declare(&format!("declare {text}"));
    }
    let (size, null) = (I64.const_int(BUFFER_SIZE.into()), Value { ty: PTR, text: "null".into() });
    let mut object = match case.rng.u8(..3) {
        0 => case.call(PTR, "malloc", &[&size]),
        1 => case.call(PTR, "calloc", &[&I64.const_int(1), &size]),
        _ => case.call(PTR, "realloc", &[&null, &size]),
    };
    let (failed, value, inside) =
        (case.emit_binary("icmp eq", &object, &null), case.add_input(I32), emit_offset(case, &object, 8));
    case.emit_output(&failed);
    emit_memory_intrinsic(case, "llvm.memset", &object, &I8.const_int(7), BUFFER_SIZE);
    case.emit_line(&format!("store {value}, {inside}"));
    if case.rng.u8(..3) == 0 {
        object = case.call(PTR, "realloc", &[&object, &I64.const_int(4096)]);
    }
    if case.rng.u8(..3) == 0 {
        let printed = case.allocate_output(BUFFER_SIZE);
        emit_memory_intrinsic(case, "llvm.memcpy", &printed, &object, BUFFER_SIZE);
    }
    case.call_void("free", &[&object]);
    case.call_void("free", &[&null]);
}
