//! Reads and writes byte ranges of SSA values, as loads and stores would in memory.
//!
//! All types must be convertible to integers by casts. A vector is accessed by lanes, so that poison stays in its lane.

use ir_core::{ApInt, BinaryOp, Builder, CastOp, InstFlags, Module, Type, Value};
use smallvec::SmallVec;

pub(super) fn compute_gcd(mut first: u64, mut second: u64) -> u64 {
    while second != 0 {
        (first, second) = (second, first % second);
    }
    first
}

/// The integer type of `size` bytes.
pub(super) fn get_integer_type(size: u64) -> Type {
    Type::int(size as u32 * 8)
}

/// The natural type of the `size` bytes at `offset` of a value of `ty`: itself, some of its lanes, or an integer.
pub(super) fn get_part_type(module: &Module, ty: Type, offset: u64, size: u64) -> Type {
    if size == module.store_size(ty) {
        return ty;
    }
    if !ty.is_vector() {
        return get_integer_type(size);
    }
    let lane: Type = get_lane_type(module, ty, offset, size);
    match size / module.store_size(lane) {
        1 => lane,
        lane_count => module.vector_type(lane, lane_count as u32),
    }
}

/// The widest lane type into which both the vector `ty` and its `size` bytes at `offset` divide.
fn get_lane_type(module: &Module, ty: Type, offset: u64, size: u64) -> Type {
    let (lane, lane_size) = (module.scalar_type(ty), module.store_size(module.scalar_type(ty)));
    let granule_size: u64 = compute_gcd(compute_gcd(lane_size, offset), size);
    if granule_size == lane_size { lane } else { get_integer_type(granule_size) }
}

/// Reinterprets `value` as `ty`, which has the same size.
pub(super) fn convert_value(builder: &mut Builder<'_>, mut value: Value, ty: Type) -> Value {
    let (module, source_type) = (builder.module, builder.ty(value));
    if source_type == ty {
        return value;
    }
    if module.scalar_type(source_type).is_ptr() {
        value = builder.cast(CastOp::PtrToInt, value, module.int_ptr_type(source_type));
    }
    if !module.scalar_type(ty).is_ptr() {
        return builder.cast(CastOp::Bitcast, value, ty);
    }
    value = builder.cast(CastOp::Bitcast, value, module.int_ptr_type(ty));
    builder.cast(CastOp::IntToPtr, value, ty)
}

/// The position of the least significant bit of the `size` bytes at `offset` of an integer of `total_size` bytes.
fn get_shift_amount(module: &Module, total_size: u64, offset: u64, size: u64) -> u32 {
    8 * if module.layout().is_big_endian() { total_size - offset - size } else { offset } as u32
}

/// Converts the vector `value` to lanes of which the `size` bytes at `offset` are a range. Returns the vector, its
/// number of lanes, and that range.
fn convert_to_lanes(
    builder: &mut Builder<'_>,
    value: Value,
    offset: u64,
    size: u64,
) -> (Value, u32, std::ops::Range<u32>) {
    let (module, ty) = (builder.module, builder.ty(value));
    let lane: Type = get_lane_type(module, ty, offset, size);
    let [lane_count, start, end] =
        [module.store_size(ty), offset, offset + size].map(|bytes| (bytes / module.store_size(lane)) as u32);
    (convert_value(builder, value, module.vector_type(lane, lane_count)), lane_count, start..end)
}

/// The value of type `ty` at the byte `offset` of `value`.
pub(super) fn extract_bytes(builder: &mut Builder<'_>, value: Value, offset: u64, ty: Type) -> Value {
    let (module, source_type) = (builder.module, builder.ty(value));
    let (total_size, size) = (module.store_size(source_type), module.store_size(ty));
    let part: Value = if size == total_size {
        value
    } else if source_type.is_vector() {
        match convert_to_lanes(builder, value, offset, size) {
            (vector, _, lanes) if lanes.len() == 1 => builder.extract_element(vector, lanes.start),
            (vector, _, lanes) => builder.shuffle(vector, module.poison(builder.ty(vector)), lanes.map(Some)),
        }
    } else {
        let integer: Value = convert_value(builder, value, get_integer_type(total_size));
        let shifted: Value = match get_shift_amount(module, total_size, offset, size) {
            0 => integer,
            amount => builder.binary_imm(BinaryOp::LShr, integer, amount.into()),
        };
        builder.cast(CastOp::Trunc, shifted, get_integer_type(size))
    };
    convert_value(builder, part, ty)
}

fn insert_lanes(builder: &mut Builder<'_>, vector: Value, offset: u64, part: Value) -> Value {
    let (module, ty, size) = (builder.module, builder.ty(vector), builder.module.store_size(builder.ty(part)));
    let part: Value = convert_value(builder, part, get_part_type(module, ty, offset, size));
    let (vector, lane_count, lanes) = convert_to_lanes(builder, vector, offset, size);
    let result: Value = if lanes.len() == 1 {
        builder.insert_element(vector, part, lanes.start)
    } else {
        let mask = (0..lane_count).map(|lane| lanes.contains(&lane).then(|| lane - lanes.start));
        let widened: Value = builder.shuffle(part, module.poison(builder.ty(part)), mask);
        let mask = (0..lane_count).map(|lane| Some(if lanes.contains(&lane) { lane + lane_count } else { lane }));
        builder.shuffle(vector, widened, mask)
    };
    convert_value(builder, result, ty)
}

/// An integer of `total_size` bytes that has `part` at `offset` and is zero elsewhere.
fn widen_part(builder: &mut Builder<'_>, part: Value, offset: u64, total_size: u64) -> Value {
    let size: u64 = builder.module.store_size(builder.ty(part));
    let integer: Value = convert_value(builder, part, get_integer_type(size));
    let widened: Value = builder.cast(CastOp::ZExt, integer, get_integer_type(total_size));
    match get_shift_amount(builder.module, total_size, offset, size) {
        0 => widened,
        amount => {
            let amount: Value = builder.module.const_int(get_integer_type(total_size), amount.into());
            builder.binary_with(BinaryOp::Shl, InstFlags::NUW, widened, amount)
        }
    }
}

/// `value` with `part`, which is smaller, at the byte `offset`. Poison in either does not affect the other's bytes,
/// if `part` consists of whole lanes or `value` is a scalar.
pub(super) fn insert_bytes(builder: &mut Builder<'_>, value: Value, offset: u64, part: Value) -> Value {
    let (module, ty) = (builder.module, builder.ty(value));
    if ty.is_vector() {
        return insert_lanes(builder, value, offset, part);
    }
    let (total_size, size) = (module.store_size(ty), module.store_size(builder.ty(part)));
    let is_defined: bool = ir_analysis::Query::of(builder).is_guaranteed_not_undef_or_poison(part);
    let part: Value = if is_defined { part } else { builder.freeze(part) };
    let widened: Value = widen_part(builder, part, offset, total_size);
    let frozen: Value = builder.freeze(value);
    let integer: Value = convert_value(builder, frozen, get_integer_type(total_size));
    let bits: u32 = total_size as u32 * 8;
    let mask: ApInt = ApInt::low_bits(bits, size as u32 * 8).shl(get_shift_amount(module, total_size, offset, size));
    let cleared: Value = builder.binary(BinaryOp::And, integer, module.const_apint(&mask ^ &ApInt::all_ones(bits)));
    let result: Value = builder.binary_with(BinaryOp::Or, InstFlags::DISJOINT, cleared, widened);
    convert_value(builder, result, ty)
}

/// The value of type `ty` that consists of `parts`, each with its byte offset. The other bytes are uninitialized.
pub(super) fn concatenate_parts(builder: &mut Builder<'_>, parts: &[(u64, Value)], ty: Type) -> Value {
    let (module, total_size) = (builder.module, builder.module.store_size(ty));
    if let &[(0, part)] = parts
        && module.store_size(builder.ty(part)) == total_size
    {
        return convert_value(builder, part, ty);
    }
    if ty.is_vector() {
        return parts
            .iter()
            .fold(module.undef(ty), |vector, &(offset, part)| insert_lanes(builder, vector, offset, part));
    }
    let mut result: Option<Value> = None;
    for &(offset, part) in parts {
        let widened: Value = widen_part(builder, part, offset, total_size);
        result =
            Some(result.map_or(widened, |low| builder.binary_with(BinaryOp::Or, InstFlags::DISJOINT, low, widened)));
    }
    result.map_or_else(|| module.undef(ty), |integer| convert_value(builder, integer, ty))
}

/// The value of type `ty` in which each byte is the `i8` `byte`.
pub(super) fn splat_byte(builder: &mut Builder<'_>, byte: Value, ty: Type) -> Value {
    let (module, size) = (builder.module, builder.module.store_size(ty));
    let create_constant = |byte: u8| {
        let bytes: SmallVec<u8, 16> = std::iter::repeat_n(byte, size as usize).collect();
        module.const_apint(ApInt::from_le_bytes(size as u32 * 8, &bytes))
    };
    let integer: Value = match module.as_u64(byte) {
        Some(0) if !module.layout().has_nonzero_null() => return module.zero(ty),
        Some(constant) => create_constant(constant as u8),
        None if size == 1 => byte,
        None => {
            let widened: Value = builder.cast(CastOp::ZExt, byte, get_integer_type(size));
            builder.binary(BinaryOp::Mul, widened, create_constant(1))
        }
    };
    convert_value(builder, integer, ty)
}
